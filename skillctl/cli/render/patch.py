"""The results of `diff` and `patch`."""

from dataclasses import asdict
from typing import Any

from skillctl.cli.output import diff_json, print_result
from skillctl.cli.render.installing import draw_changes, draw_side_effects, plan_json, print_install
from skillctl.cli.render.page import Page, draw_diff
from skillctl.install.report import (
    Action,
    Condition,
    InstallResult,
)
from skillctl.operations.diff import DiffResult, LocalEdits
from skillctl.words import listed


def print_diff(result: DiffResult, *, as_json: bool) -> None:
    page, shorten = Page(), result.env.shorten
    lines = result.diff.lines
    if lines:
        draw_diff(page, lines)
    elif result.other:
        page.wrapped(f"{shorten(result.path)} and {shorten(result.other)} have the same files.")
    elif result.patch:
        page.wrapped(f"{result.name} has no edits beyond its patch, {shorten(result.patch)}.")
    else:
        page.wrapped(f"{result.name} has no local edits.")
    if result.lacks_pulled_change and page.stream.isatty():
        page.gap()
        page.wrapped(("The lock has changes that this copy lacks; patch merges them in.", "dim"))
    if lines and result.patch_command and page.stream.isatty():
        page.gap()
        page.advice("To keep these edits across updates", result.patch_command)
    print_result(page, _diff_json(result), as_json=as_json)


def print_local_edits(result: LocalEdits, *, as_json: bool) -> None:
    page = Page()
    for skill in result.skills:
        page.gap()
        page.line((skill.env.shorten(skill.path), "bold cyan"))
        draw_diff(page, skill.diff.lines)
        if skill.patch_command and page.stream.isatty():
            page.gap()
            page.advice("To keep these edits across updates", skill.patch_command)
    if not (result.skills or result.errors):
        page.wrapped("No installed skill has local edits.")
    data = {"skills": list(map(_diff_json, result.skills))}
    print_result(page, data, result.errors, as_json=as_json)


def _diff_json(result: DiffResult) -> dict[str, Any]:
    edits, lines = result.diff
    return {
        "name": result.name,
        "path": str(result.path),
        "other": result.other and str(result.other),
        "patch": result.patch and str(result.patch),
        "edits": asdict(edits),
        "diff": diff_json(lines),
    }


def print_patching(result: InstallResult, *, drop: bool, as_json: bool) -> None:
    page = Page()
    draw_changes(page, result, dry_run=result.dry_run)
    for report in result.having(Condition.UNCHANGED):
        fact = "no edits beyond its patch" if report.after and report.after.patch else "no edits"
        page.wrapped(f"{report.name} has {'no patch' if drop else fact}.")
    merged = [report.name for report in result.skills if report.writes]
    if merged or result.having(Action.PATCHED, Action.UNPATCHED):
        page.gap()
    if merged:
        verb = "Would merge" if result.dry_run else "Merged"
        page.wrapped(f"{verb} the lock's newer changes into your copy of {listed(merged)}.")
    draw_side_effects(page, result, dry_run=result.dry_run)
    if drop and result.having(Action.UNPATCHED):
        page.wrapped(("Your changes stay in the files, and count as edits.", "dim"))
    if result.having(Action.PATCHED) and not result.dry_run:
        commit = " Commit the patch with the lock." if result.target.project else ""
        page.wrapped((f"sync and update now keep these edits.{commit}", "dim"))
    print_install(page, plan_json(result), result, as_json=as_json)

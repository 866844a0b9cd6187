"""The result of `update`, and its question."""

import sys
from collections.abc import Mapping, Sequence
from typing import Any

import typer

from skillctl.catalog.capabilities import Capabilities
from skillctl.catalog.licences import LicenceChange
from skillctl.cli.editor import Drafts
from skillctl.cli.output import can_ask, confirm, declined, diff_json
from skillctl.cli.render.capabilities import (
    draw_capabilities,
    licence_change_json,
    licence_change_words,
)
from skillctl.cli.render.installing import (
    NOTHING_INSTALLED,
    draw_changes,
    draw_choices,
    draw_conflicts,
    draw_plan_or,
    draw_total,
    print_install,
    result_json,
)
from skillctl.cli.render.page import Page, draw_diff
from skillctl.install.patches.git import Conflict
from skillctl.install.patches.merge import ConflictResolver, OnConflict
from skillctl.install.report import (
    InstallResult,
)
from skillctl.operations.update import CHANGING, Diffs, UpdateQuestion, UpdateResult, needing_force
from skillctl.shell import Hint
from skillctl.words import first_few, plural


def ask_to_update(question: UpdateQuestion, *, as_json: bool) -> None:
    stream = sys.stderr if as_json else sys.stdout
    with Page(stream) as page:
        _draw_diffs(page, question.result, question.diffs)
        draw_changes(page, question.result, dry_run=True)
        _draw_new_capabilities(page, question.capabilities)
        _draw_licences(page, question.licences)
        if question.outside:
            page.gap()
            page.wrapped((f"{question.outside.message}.", "yellow"))
        page.gap()
    count = plural(len(question.result.having(*CHANGING)), "skill")
    if can_ask() and not question.diffs:
        answer = _ask_offering_diff(f"Update {count}?")
        if answer == "y":
            return
        if answer == "n":
            raise declined()
        with Page(stream) as page:
            _draw_diffs(page, question.result, question.make_diffs())
            page.gap()
    confirm(f"Update {count}?", f"updating {count} needs your consent")


def _ask_offering_diff(question: str) -> str:
    """The first letter of yes, no or diff."""
    while True:
        prompt = f"{question} (d shows the diff) [y/N/d]"
        answer = typer.prompt(prompt, "n", show_default=False, err=True).strip().lower()
        if answer in ("y", "yes", "n", "no", "d", "diff"):
            return str(answer[0])


def conflict_resolver(
    drafts: Drafts, on_conflict: str | None, *, may_ask: bool
) -> ConflictResolver | None:
    """How conflicts are settled: as `--on-conflict` says, or else by asking on a terminal."""
    if on_conflict:
        return ConflictResolver(lambda name, conflicts: OnConflict(on_conflict), drafts.edit)
    return ConflictResolver(_ask_how_to_resolve, drafts.edit) if may_ask and can_ask() else None


def _ask_how_to_resolve(name: str, conflicts: Sequence[Conflict]) -> OnConflict | None:
    with Page(sys.stderr) as page:
        page.wrapped((f"The patch of {name} conflicts with its source.", "bold"))
        draw_conflicts(page, conflicts)
    answers = {word: how for how in OnConflict for word in (how.value, how.value[0])}
    while True:
        prompt = "Keep mine, take theirs, edit, or skip this skill? [m/t/e/S]"
        answer = typer.prompt(prompt, "s", show_default=False, err=True).strip().lower()
        if answer in (*answers, "s", "skip"):
            return answers.get(answer)


def print_update(result: UpdateResult, *, as_json: bool) -> None:
    page = Page()
    if result.was_asked:
        draw_total(page, result, dry_run=False)
    elif result.skills:
        dry_run = result.dry_run and not result.is_check
        _draw_diffs(page, result, result.diffs)
        draw_changes(page, result, dry_run=dry_run)
        _draw_new_capabilities(page, result.capabilities)
        _draw_licences(page, result.licences)
        draw_total(page, result, dry_run=dry_run, if_unchanged="up to date")
    else:
        draw_plan_or(page, result, NOTHING_INSTALLED, dry_run=result.dry_run)
    draw_choices(page, result)
    _draw_new_skills(page, result)
    _draw_newer_releases(page, result)
    print_install(page, _update_json(result), result, as_json=as_json)


def _update_json(result: UpdateResult) -> dict[str, Any]:
    data = result_json(result)
    newer = {name: release.tag for release in result.newer for name in release.names}
    for skill in data["skills"]:
        skill["newer"] = newer.get(skill["name"])
        skill["capabilities"] = result.capabilities.get(skill["name"], Capabilities())._asdict()
        skill["license"] = licence_change_json(result.licences.get(skill["name"]))
        if skill["name"] in result.diffs:
            skill["diff"] = diff_json(result.diffs[skill["name"]])
    data["new_skills"] = [
        {"name": name, "source": str(new.source)} for new in result.new_skills for name in new.names
    ]
    return data


def _draw_diffs(page: Page, result: InstallResult, diffs: Diffs) -> None:
    refused = needing_force(result)
    for name, lines in diffs.items():
        remark = f"{name} is updated only with --force, which would do this:"
        draw_diff(page, [remark, *lines] if lines and name in refused else lines)


def _draw_new_capabilities(page: Page, capabilities: Mapping[str, Capabilities]) -> None:
    for name, new in capabilities.items():
        if any(new):
            page.gap()
            page.line((f"New in what {name} can do", "bold yellow"))
            draw_capabilities(page, new)


def _draw_licences(page: Page, licences: Mapping[str, LicenceChange]) -> None:
    names: dict[LicenceChange, list[str]] = {}
    for name, change in licences.items():
        names.setdefault(change, []).append(name)
    for change, changed in names.items():
        page.gap()
        page.wrapped((f"The licence of {first_few(changed)} changes", "bold yellow"))
        page.wrapped(licence_change_words(change), lead=["  "])


def _draw_newer_releases(page: Page, result: UpdateResult) -> None:
    for source, tag, names, command in result.newer:
        page.gap()
        where = result.target.env.shorten(str(source))
        page.wrapped(f"{where} has released {tag}; {source.ref} keeps {first_few(names)} from it.")
        page.line((Hint("hint: ", command, " moves there"), "dim"))


def _draw_new_skills(page: Page, result: UpdateResult) -> None:
    target = result.target
    for source, names, is_gain, command in result.new_skills:
        fact = "has gained" if is_gain else "also offers"
        page.gap()
        page.wrapped(f"{target.env.shorten(str(source))} {fact} {first_few(names)}.")
        page.line((Hint("hint: ", command), "dim"))

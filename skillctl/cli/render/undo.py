"""The result of `undo`, its question, and the history."""

import sys
from typing import Any

from skillctl.changes.history import Change
from skillctl.changes.steps import skills_of, visible
from skillctl.cli.output import confirm, error_json, print_result, print_warnings
from skillctl.cli.render.page import Page, Span
from skillctl.cli.render.steps import draw_steps, print_change, steps_json
from skillctl.operations.undo import History, UndoResult
from skillctl.shell import Hint, command_line, skillctl_command
from skillctl.state.target import Target
from skillctl.words import first_few


def ask_to_undo(result: UndoResult, *, as_json: bool) -> None:
    with Page(sys.stderr if as_json else sys.stdout) as page:
        _draw(page, result, "Would undo")
        page.gap()
    confirm("Undo it?", f"undoing {_command(result.change)} needs your consent")


def print_undo(result: UndoResult, *, as_json: bool) -> None:
    page = Page()
    if result.was_asked:
        page.wrapped(f"Undid {_command(result.change)}")
    else:
        _draw(page, result, "Would undo" if result.dry_run else "Undid")
    data = {
        "dry_run": result.dry_run,
        "change": _change_json(result.target, result.change),
        "changed_since": [{"path": str(path), "message": why} for path, why in result.obstacles],
    }
    print_change(page, data, result.plan, dry_run=result.dry_run, as_json=as_json)


def print_history(history: History, *, as_json: bool) -> None:
    page = Page()
    for target, change in history.entries:
        lead: list[Span] = [(_when(change), "dim"), "  ", f"{target.scope:<7}", "  "]
        page.wrapped((_command(change), "bold"), lead=lead, hang=27)
        names = skills_of(change.steps_made)
        what = first_few(names, 4) if names else "this project's trust"
        if not (names and set(names).issubset(change.command)):
            page.wrapped((f"changed {what}", "dim"), lead=[" " * 27])
    if history.is_first_next:
        page.gap()
        page.wrapped((Hint(skillctl_command("undo"), " takes back the first of these."), "dim"))
    elif not history.warnings:
        page.line("Nothing was changed here in the last 30 days.")
    print_warnings(history.warnings)
    entries = [
        {**_change_json(target, change), "steps": steps_json(change.steps_made)}
        for target, change in (history.entries if as_json else ())
    ]
    data = {"history": entries, "warnings": list(map(error_json, history.warnings))}
    print_result(page, data, as_json=as_json)


def _draw(page: Page, result: UndoResult, verb: str) -> None:
    env, change = result.target.env, result.change
    page.wrapped(
        f"{verb} ", (_command(change), "bold"), f" (run on {_when(change)}). The steps:", hang=2
    )
    draw_steps(page, env, result.plan.steps)
    if not visible(result.plan.steps):
        page.line("  no file changes; the command only leaves the history")
    for path, why in result.obstacles:
        page.wrapped(f"{env.shorten(path)} {why}", lead=["  ", ("warning: ", "yellow")], hang=4)


def _change_json(target: Target, change: Change) -> dict[str, Any]:
    return {
        "at": change.at.isoformat(timespec="seconds"),
        "scope": target.scope,
        "command": _command(change),
        "skills": skills_of(change.steps_made),
    }


def _command(change: Change) -> str:
    return command_line(*change.command)


def _when(change: Change) -> str:
    return f"{change.at.astimezone():%Y-%m-%d %H:%M}"

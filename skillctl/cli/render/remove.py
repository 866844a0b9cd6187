"""The result of `remove`."""

from skillctl.cli.output import can_ask, confirm
from skillctl.cli.render.installing import draw_plan, print_install, result_json
from skillctl.cli.render.page import Page
from skillctl.install.report import (
    InstallResult,
)
from skillctl.words import listed


def ask_to_remove_for_all(result: InstallResult) -> None:
    """Only on a terminal, so that a script goes on as it always has."""
    if can_ask():
        names = listed(report.name for report in result.skills)
        confirm(f"Remove {names} for every agent?", "nothing was changed")


def print_removal(result: InstallResult, *, as_json: bool) -> None:
    page, env = Page(), result.target.env
    draw_plan(page, result, dry_run=result.dry_run)
    drop, undo = ("Would drop", "undo") if result.dry_run else ("Dropped", "undid")
    for choice in result.choices.skills if result.choices else ():
        edited = dict.fromkeys(file for outcome in choice.outcomes for file in outcome.files)
        undone = f", and {undo} it in {listed(map(env.shorten, edited))}" if edited else ""
        page.wrapped((f"{drop} the {choice.scope} choice for {choice.name}{undone}.", "dim"))
    print_install(page, result_json(result), result, as_json=as_json)

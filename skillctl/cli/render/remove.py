"""The result of `remove`."""

from skillctl.choices import ChoiceReport
from skillctl.cli.render.choices import draw_limits
from skillctl.cli.render.installing import draw_plan, print_install, result_json
from skillctl.cli.render.page import Page
from skillctl.env import Env
from skillctl.install.report import (
    Action,
    InstallResult,
)
from skillctl.state.lock import NO_AGENT
from skillctl.words import first_few, listed


def _draw_limits(page: Page, env: Env, report: ChoiceReport) -> None:
    """A skill that has gone needs no rules that keep agents from it."""
    gone = [limit for limit in report.limits if limit.agents == NO_AGENT]
    files = dict.fromkeys(file for limit in gone for each in limit.outcomes for file in each.files)
    if files:
        rules = f"the rules for {first_few([limit.name for limit in gone])}"
        verb = "Would take" if report.dry_run else "Took"
        page.wrapped((f"{verb} {rules} out of {listed(map(env.shorten, files))}.", "dim"))
    staying = [limit for limit in report.limits if limit.agents != NO_AGENT]
    draw_limits(page, env, report._replace(limits=staying))


def print_removal(result: InstallResult, *, as_json: bool) -> None:
    page, env = Page(), result.target.env
    draw_plan(page, result, dry_run=result.dry_run)
    drop, undo = ("Would drop", "undo") if result.dry_run else ("Dropped", "undid")
    choices = result.choices.skills if result.choices else ()
    removed = result.having(Action.REMOVED)
    for choice in (it for it in choices if removed and it.choice == "reset"):
        edited = dict.fromkeys(file for outcome in choice.outcomes for file in outcome.files)
        undone = f", and {undo} it in {listed(map(env.shorten, edited))}" if edited else ""
        whose = f" in {listed(choice.for_agents)}" if choice.for_agents else ""
        page.wrapped((f"{drop} the {choice.scope} choice for {choice.name}{whose}{undone}.", "dim"))
    if result.choices:
        _draw_limits(page, env, result.choices)
    print_install(page, result_json(result), result, as_json=as_json)

"""The results of `update`, `sync` and `adopt`, and the questions that they ask."""

import sys
from collections.abc import Mapping
from typing import Any

import typer

from skillctl.catalog.capabilities import Capabilities
from skillctl.choices import ChoiceDrift
from skillctl.cli.output import can_ask, confirm, declined, diff_json, print_result
from skillctl.cli.render.capabilities import draw_capabilities
from skillctl.cli.render.page import Page, draw_diff
from skillctl.cli.render.plan import (
    TRY_GLOBAL,
    add_command,
    draw_changes,
    draw_choices,
    draw_plan,
    draw_total,
    plan_json,
    result_json,
)
from skillctl.install.plan import Plan, Status
from skillctl.install.sync import outside_folders, outside_sources
from skillctl.operations.installing import InstallResult
from skillctl.operations.update import Diffs, UpdateQuestion, UpdateResult
from skillctl.shell import Hint
from skillctl.words import first_few, listed, plural

_NOTHING_INSTALLED = "skillctl has installed nothing"


def ask_to_update(question: UpdateQuestion, *, as_json: bool) -> None:
    stream = sys.stderr if as_json else sys.stdout
    with Page(stream) as page:
        _draw_diffs(page, question.plan, question.diffs)
        draw_changes(page, question.plan, dry_run=True)
        _draw_new_capabilities(page, question.capabilities)
        if outside_sources(question.plan):
            page.gap()
            page.wrapped((f"{_from_outside(question.plan)}.", "yellow"))
        page.gap()
    count = plural(len(question.plan.having(Status.UPDATED)), "skill")
    if can_ask() and not question.diffs:
        answer = _ask_offering_diff(f"Update {count}?")
        if answer == "y":
            return
        if answer == "n":
            raise declined()
        with Page(stream) as page:
            _draw_diffs(page, question.plan, question.make_diffs())
            page.gap()
    confirm(f"Update {count}?", f"updating {count} needs your consent")


def _ask_offering_diff(question: str) -> str:
    """The first letter of yes, no or diff."""
    while True:
        prompt = f"{question} (d shows the diff) [y/N/d]"
        answer = typer.prompt(prompt, "n", show_default=False, err=True).strip().lower()
        if answer in ("y", "yes", "n", "no", "d", "diff"):
            return str(answer[0])


def print_update(result: UpdateResult, *, as_json: bool) -> None:
    page = Page()
    if result.was_asked:
        draw_total(page, result.plan, dry_run=False)
    else:
        _draw_diffs(page, result.plan, result.diffs)
        dry_run = result.dry_run and not result.is_check
        _draw_plan_or(page, result.plan, _NOTHING_INSTALLED, dry_run=dry_run)
        _draw_new_capabilities(page, result.capabilities)
    draw_choices(page, result)
    _draw_new_skills(page, result)
    print_result(page, _update_json(result), result.errors, as_json=as_json)


def _update_json(result: UpdateResult) -> dict[str, Any]:
    data = result_json(result)
    for skill in data["skills"]:
        skill["capabilities"] = result.capabilities.get(skill["name"], Capabilities())._asdict()
        if skill["name"] in result.diffs:
            skill["diff"] = diff_json(result.diffs[skill["name"]])
    data["new_skills"] = [
        {"name": name, "source": str(new.source)} for new in result.new_skills for name in new.names
    ]
    return data


def _draw_diffs(page: Page, plan: Plan, diffs: Diffs) -> None:
    not_updated = plan.having(Status.CONFLICT, Status.EDITED, Status.OUTDATED)
    refused = {change.name for change in not_updated if change.edits or change.conflicts}
    for name, lines in diffs.items():
        remark = f"{name} is updated only with --force, which would do this:"
        draw_diff(page, [remark, *lines] if lines and name in refused else lines)


def _draw_new_capabilities(page: Page, capabilities: Mapping[str, Capabilities]) -> None:
    for name, new in capabilities.items():
        if any(new):
            page.gap()
            page.line((f"New in what {name} can do", "bold yellow"))
            draw_capabilities(page, new)


def _draw_new_skills(page: Page, result: UpdateResult) -> None:
    target = result.plan.target
    for source, names, is_gain in result.new_skills:
        fact = "has gained" if is_gain else "also offers"
        page.gap()
        page.wrapped(f"{target.env.shorten(str(source))} {fact} {first_few(names)}.")
        page.line((Hint("hint: ", add_command(target, source, names[:1])), "dim"))


def ask_about_outside_folders(plan: Plan) -> None:
    """A script may fetch a `file:` URL unasked, like any other: the lock's hashes decide."""
    if can_ask() or outside_folders(plan):
        confirm(f"{_from_outside(plan)}. Go on?", _from_outside(plan))


def _from_outside(plan: Plan) -> str:
    sources = listed(outside_sources(plan))
    return f"{plan.target.lock_file} would bring files into the project from outside it: {sources}"


def print_sync(result: InstallResult, *, as_json: bool) -> None:
    page = Page()
    _draw_plan_or(page, result.plan, _NOTHING_INSTALLED, dry_run=result.dry_run)
    draw_choices(page, result)
    print_result(page, result_json(result), result.errors, as_json=as_json)


def print_sync_check(result: InstallResult, *, as_json: bool) -> None:
    page = Page()
    _draw_plan_or(page, result.plan, _NOTHING_INSTALLED, dry_run=False)
    data = {**result_json(result), "drift": [_drift_json(drift) for drift in result.drifts]}
    print_result(page, data, result.errors, as_json=as_json)


def _drift_json(drift: ChoiceDrift) -> dict[str, Any]:
    agent = drift.agent and drift.agent.id
    return {"name": drift.name, "choice": drift.choice, "agent": agent, "message": drift.message}


def print_adoption(result: InstallResult, *, as_json: bool) -> None:
    page = Page()
    _draw_plan_or(page, result.plan, "There is nothing to adopt", dry_run=result.dry_run)
    print_result(page, plan_json(result), result.errors, as_json=as_json)


def _draw_plan_or(page: Page, plan: Plan, if_empty: str, *, dry_run: bool) -> None:
    if plan.changes:
        draw_plan(page, plan, dry_run=dry_run)
    elif plan.target.project:
        page.wrapped(f"{if_empty} in this project.")
        page.hint(TRY_GLOBAL)
    else:
        page.wrapped(f"{if_empty} in the global scope.")

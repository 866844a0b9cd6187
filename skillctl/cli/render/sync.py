"""The result of `sync`, and its question."""

from typing import Any

from skillctl.choices import ChoiceDrift
from skillctl.cli.output import can_ask, confirm, print_result
from skillctl.cli.render.installing import (
    NOTHING_INSTALLED,
    draw_choices,
    draw_plan_or,
    print_install,
    result_json,
)
from skillctl.cli.render.labels import adopt_advice
from skillctl.cli.render.page import Page
from skillctl.install.outside import OutsideSources
from skillctl.install.report import Condition
from skillctl.operations.sync import SyncResult
from skillctl.words import first_few, plural


def ask_about_outside_folders(outside: OutsideSources) -> None:
    if can_ask() or outside.stops_a_script:
        confirm(f"{outside.message}. Go on?", outside.message)


def print_sync(result: SyncResult, *, as_json: bool) -> None:
    page = Page()
    draw_plan_or(page, result, NOTHING_INSTALLED, dry_run=result.dry_run)
    draw_choices(page, result)
    _draw_adopt_advice(page, result)
    _draw_not_in_lock(page, result)
    print_install(page, _sync_json(result), result, as_json=as_json)


def print_sync_check(result: SyncResult, *, as_json: bool) -> None:
    page = Page()
    draw_plan_or(page, result, NOTHING_INSTALLED, dry_run=False)
    _draw_adopt_advice(page, result)
    _draw_not_in_lock(page, result)
    is_verified = result.was_verified and not result.having(Condition.FAILED)
    if is_verified and result.skills:
        page.wrapped(("The lock file agrees with its sources.", "dim"))
    drifts = list(map(_drift_json, result.drifts))
    data = {**_sync_json(result), "drift": drifts, "verified": is_verified}
    print_result(page, data, result.errors, as_json=as_json)


def _draw_adopt_advice(page: Page, result: SyncResult) -> None:
    for file in result.to_adopt:
        page.advice(*adopt_advice(result.target.env, result.target.scope, file))


def _draw_not_in_lock(page: Page, result: SyncResult) -> None:
    if not (names := result.not_in_lock):
        return
    count = plural(len(names), "skill is", "skills are")
    page.gap()
    page.wrapped(
        f"{count} not in the lock file, and will not reach another machine: {first_few(names)}."
    )
    adopt, add = result.target.command("adopt"), result.target.command("add", "FOLDER", "--link")
    page.advice("If another tool installed one", adopt)
    page.advice("If it is your own, move it to a folder that you share, then", add)


def _sync_json(result: SyncResult) -> dict[str, Any]:
    to_adopt = list(map(str, result.to_adopt))
    return {**result_json(result), "to_adopt": to_adopt, "not_in_lock": list(result.not_in_lock)}


def _drift_json(drift: ChoiceDrift) -> dict[str, Any]:
    agent = drift.agent and drift.agent.id
    return {"name": drift.name, "choice": drift.choice, "agent": agent, "message": drift.message}

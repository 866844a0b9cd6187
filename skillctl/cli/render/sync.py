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
from skillctl.install.report import (
    InstallResult,
)


def ask_about_outside_folders(outside: OutsideSources) -> None:
    if can_ask() or outside.stops_a_script:
        confirm(f"{outside.message}. Go on?", outside.message)


def print_sync(result: InstallResult, *, as_json: bool) -> None:
    page = Page()
    draw_plan_or(page, result, NOTHING_INSTALLED, dry_run=result.dry_run)
    draw_choices(page, result)
    _draw_adopt_advice(page, result)
    print_install(page, _sync_json(result), result, as_json=as_json)


def print_sync_check(result: InstallResult, *, as_json: bool) -> None:
    page = Page()
    draw_plan_or(page, result, NOTHING_INSTALLED, dry_run=False)
    _draw_adopt_advice(page, result)
    data = {**_sync_json(result), "drift": [_drift_json(drift) for drift in result.drifts]}
    print_result(page, data, result.errors, as_json=as_json)


def _draw_adopt_advice(page: Page, result: InstallResult) -> None:
    for file in result.to_adopt:
        page.advice(*adopt_advice(result.target.env, result.target.scope, file))


def _sync_json(result: InstallResult) -> dict[str, Any]:
    return {**result_json(result), "to_adopt": list(map(str, result.to_adopt))}


def _drift_json(drift: ChoiceDrift) -> dict[str, Any]:
    agent = drift.agent and drift.agent.id
    return {"name": drift.name, "choice": drift.choice, "agent": agent, "message": drift.message}

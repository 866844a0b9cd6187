"""The result of `adopt`."""

from skillctl.cli.render.installing import draw_plan_or, plan_json, print_install
from skillctl.cli.render.page import Page
from skillctl.install.report import InstallResult


def print_adoption(result: InstallResult, *, as_json: bool) -> None:
    page = Page()
    draw_plan_or(page, result, "There is nothing to adopt", dry_run=result.dry_run)
    print_install(page, plan_json(result), result, as_json=as_json)

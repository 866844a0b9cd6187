"""The result of `remove`."""

from skillctl.cli.render.choices import draw_files, draw_limits
from skillctl.cli.render.installing import draw_plan, print_install, result_json
from skillctl.cli.render.page import Page
from skillctl.install.report import Action, InstallResult
from skillctl.state.lock import NO_AGENT
from skillctl.words import listed


def print_removal(result: InstallResult, *, as_json: bool) -> None:
    page = Page()
    draw_plan(page, result, dry_run=result.dry_run)
    if report := result.choices:
        dropped: dict[str, list[str]] = {}
        for choice in report.skills if result.having(Action.REMOVED) else ():
            if choice.choice == "reset" and choice.changed:
                whose = f"for {listed(choice.for_agents)} " if choice.for_agents else ""
                dropped.setdefault(whose + choice.scope.where, []).append(choice.name)
        for where, names in dropped.items():
            verb = "Would also forget" if result.dry_run else "Also forgot"
            which = f"{len(names):,} of them were" if names[1:] else f"{names[0]} was"
            page.wrapped((f"{verb} that {which} turned on or off {where}.", "dim"))
        # A removed skill's limit is not worth a line.
        staying = [limit for limit in report.limits if limit.agents != NO_AGENT]
        draw_limits(page, report._replace(limits=staying))
        draw_files(page, result.target.env, report)
    print_install(page, result_json(result), result, as_json=as_json)

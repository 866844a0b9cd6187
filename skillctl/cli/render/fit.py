"""`off --to-fit`: each agent's listing against its budget, and the skills that go."""

import sys
from itertools import groupby
from typing import Any

from skillctl.catalog.budget import ListingCost
from skillctl.cli.output import confirm, error_json, print_warnings
from skillctl.cli.render.choices import draw_report, report_json
from skillctl.cli.render.page import Page
from skillctl.cli.render.steps import print_change
from skillctl.cli.render.usage import time_json
from skillctl.operations.fit import AgentFit, FitReport, OffToFitResult
from skillctl.usage.fit import Candidate
from skillctl.words import listed, plural


def ask_to_fit(report: FitReport, *, agreed: bool, as_json: bool) -> None:
    """Show what would go off in each agent, and raise unless the user agrees."""
    print_warnings(report.warnings)
    going = [
        f"{plural(len(names), 'skill')} in {agent.title}"
        for agent, names in report.names.items()
        if names
    ]
    asks = bool(going) and not agreed
    if asks or not as_json:
        with Page(sys.stderr if as_json else None) as page:
            _draw_agents(page, report)
    if asks:
        confirm(f"Turn off {listed(going)}?", f"this would turn off {listed(going)}")


def print_fitted(result: OffToFitResult, *, as_json: bool) -> None:
    report, choices, page = result.fit, result.choices, Page()
    if choices.skills:
        page.line()
        draw_report(page, report.env, choices)
    data = {
        **report_json(choices),
        "since": time_json(report.window.since),
        "agents": [_agent_json(fit) for fit in report.agents],
        "warnings": [error_json(warning) for warning in report.warnings],
    }
    errors = [*choices.errors, *report.errors]
    print_change(page, data, choices.plan, errors, dry_run=choices.dry_run, as_json=as_json)


def _draw_agents(page: Page, report: FitReport) -> None:
    if not any(fit.chosen for fit in report.agents):
        page.wrapped(("Nothing to turn off.", "bold"))
    if not report.agents:
        page.wrapped("No agent was found here.")
    unlimited = []
    for fit in (fit for fit in report.agents if not fit.chosen):
        title, cost = fit.view.agent.title, fit.before
        if cost and cost.demand:
            state = "past" if cost.over_budget else "within"
            page.wrapped(f"{title} is {state} its budget ({cost.demand}).", hang=2)
        elif not fit.error:
            unlimited.append(title)
    if unlimited:
        page.wrapped((f"No budget is known for {listed(unlimited)}.", "dim"), hang=2)
    for fit in report.agents:
        if fit.chosen and fit.before and fit.after:
            page.gap()
            page.wrapped((fit.view.agent.title, "bold"), f" needs {fit.before.demand}.")
            skills = plural(len(fit.chosen), "skill")
            page.wrapped("Without ", (skills, "bold"), f" it needs {fit.after.demand}:")
            for uses, group in groupby(fit.chosen, key=_uses):
                page.wrapped((f"{uses}, costliest first:", "dim"), lead=["  "])
                page.wrapped(", ".join(skill.name for skill in group), lead=["    "])


def _uses(skill: Candidate) -> str:
    own = plural(skill.uses, "use") if skill.uses else "No recorded use"
    return f"{own} there, {skill.uses_elsewhere:,} in other agents" if skill.uses_elsewhere else own


def _agent_json(fit: AgentFit) -> dict[str, Any]:
    return {
        "id": fit.view.agent.id,
        "before": _demand_json(fit.before),
        "after": _demand_json(fit.after),
        "fits": not fit.after.over_budget if fit.after and fit.after.demand else None,
        "chosen": [
            {
                "name": skill.name,
                "uses": skill.uses,
                "uses_elsewhere": skill.uses_elsewhere,
                "characters": skill.characters,
            }
            for skill in fit.chosen
        ],
        "error": fit.error and error_json(fit.error),
    }


def _demand_json(cost: ListingCost | None) -> dict[str, Any] | None:
    return cost.demand._asdict() if cost and cost.demand else None

"""`agents`: one row each, with a bar for its catalog's share of its budget."""

from collections.abc import Iterator, Mapping, Sequence
from itertools import groupby
from typing import Any

from skillctl.agents.shared.profile import Evidence, Profile
from skillctl.agents.shared.verdict import Verdict
from skillctl.catalog.budget import Listed, ListingCost, fit_command
from skillctl.cli.output import error_json, print_json, print_warnings
from skillctl.cli.render.labels import NOBODY, past_budget
from skillctl.cli.render.page import Page, Span, Styled
from skillctl.cli.render.text import cut, token_count
from skillctl.operations.agents import AgentList, AgentSummary
from skillctl.shell import Command, Hint, skillctl_command
from skillctl.words import listed, plural

_BAR = 10
_LONGEST_VERSION = 11
_TITLES = (
    "Agent",
    "Skills\non",
    "Off",
    "Skipped",
    "Tokens in\nevery request",
    "Budget used",
    "Tested with\nversion",
)
_BUDGET = (
    "A budget is the room that an agent has to describe skills, its built-in ones included. "
    "Past it, descriptions are cut."
)
_CUTS = (Listed.SHORTENED, Listed.NAME_ONLY, Listed.DROPPED, Listed.UNKNOWN)


def print_agents(found: AgentList, *, as_json: bool) -> None:
    print_warnings(problem for summary in found.summaries for problem in summary.view.warnings)
    if as_json:
        print_json({"agents": [_summary_json(summary) for summary in found.summaries]})
        return
    with Page() as page:
        _draw_agents(page, found)


def _summary_json(summary: AgentSummary) -> dict[str, Any]:
    agent, cost = summary.view.agent, summary.cost
    return {
        "id": agent.id,
        "name": agent.title,
        "detected": summary.detected,
        "evidence": {"kind": agent.evidence, "version": agent.version},
        "installed": summary.installed
        and {"version": summary.installed, "same_major": not summary.is_other_major},
        "folders": list(dict.fromkeys(str(place.path) for place in summary.view.places)),
        "loaded": summary.loaded,
        "offered": summary.offered,
        "dropped": summary.verdicts[Verdict.SKIPPED],
        "verdicts": {v: summary.verdicts[v] for v in Verdict if v is not Verdict.UNSEEN},
        "catalog": cost
        and {
            "tokens": cost.tokens,
            "characters": cost.characters,
            "built_in_characters": cost.built_in_characters,
            "window": cost.listing.window and cost.listing.window._asdict(),
            "budget": cost.listing.budget,
            "over_budget": cost.over_budget,
            "past_budget": {cut.name.lower(): cost.names(cut) for cut in _CUTS},
        },
        "warnings": [error_json(problem) for problem in summary.view.warnings],
    }


def _draw_agents(page: Page, found: AgentList) -> None:
    rows: list[Sequence[Span] | str] = []
    for detected, summaries in groupby(found.summaries, lambda summary: summary.detected):
        rows += [] if detected else ["Not detected here; what each would load:"]
        rows += map(_row, summaries)
    page.table(rows, titles=_TITLES, right=range(1, 5))
    page.gap()
    for summary in found.summaries:
        if summary.detected:
            for remark, command in _remarks(summary):
                page.advice(f"{summary.view.agent.title} {remark}", command)
    page.gap()
    costs = {
        summary.view.agent: summary.cost
        for summary in found.summaries
        if summary.cost and summary.cost.demand
    }
    if costs:
        page.wrapped((" ".join([_BUDGET, *_assumed_windows(costs)]), "dim"))
    if found.folded:
        fact = f"{plural(len(found.folded), 'other agent was', 'other agents were')} not detected"
        page.advice(fact, skillctl_command("agents", flags=["--all"]))


def _assumed_windows(costs: Mapping[Profile, ListingCost]) -> Iterator[str]:
    windows = [
        f"{window.tokens:,} tokens for {window.model or agent.title}"
        for agent, cost in costs.items()
        if (window := cost.listing.window)
    ]
    if windows:
        yield f"It follows the model's context window, taken to be {listed(windows)}."


def _row(summary: AgentSummary) -> list[Span]:
    agent, cost = summary.view.agent, summary.cost
    dropped = summary.verdicts[Verdict.SKIPPED]
    version = cut(agent.version, _LONGEST_VERSION)
    cells: list[Styled] = [
        (agent.id, "bold"),
        (f"{summary.offered:,}", ""),
        (f"{summary.off:,}", ""),
        (f"{dropped:,}", "red" if dropped else ""),
        (token_count(cost.tokens) if cost else NOBODY, ""),
        _bar(cost),
        (version if agent.evidence is Evidence.RAN else "not tested", "dim"),
    ]
    return [cell if summary.detected else (cell[0], "dim") for cell in cells]


def _bar(cost: ListingCost | None) -> Styled:
    if not cost or not cost.demand:
        return "no limit" if cost else "unknown", "dim"
    share = cost.demand.share
    filled = min(max(round(share * _BAR), 1 if share else 0), _BAR)
    amount = f"{share:.0%}" if share < 9.995 else f"{share:.0f}×"
    style = "red" if cost.over_budget else "yellow" if share > 0.8 else "green"
    return f"{'█' * filled}{'░' * (_BAR - filled)} {amount:>4}", style


def _remarks(summary: AgentSummary) -> Iterator[tuple[str, Command | None]]:
    """Pairs of a fact and the command that shows more."""
    agent, cost = summary.view.agent, summary.cost
    own_list = skillctl_command("list", flags=("--agent", agent.id))
    if summary.is_other_major:
        fact = f"is at version {summary.installed}, but skillctl knows {agent.version}"
        yield f"{fact}, so it may behave differently.", None
    if dropped := summary.verdicts[Verdict.SKIPPED]:
        yield f"skips {plural(dropped, 'skill')}. To see why", own_list
    if (held := summary.verdicts[Verdict.UNTRUSTED]) and agent.trust:
        yield (
            Hint(f"ignores {plural(held, 'skill')} of this project: ", agent.trust.remedy, "."),
            None,
        )
    for plugin in summary.view.plugins:
        if plugin.enabled and plugin.has_start_hook:
            yield f"has a start hook from the plugin {plugin.id}; its text is not counted.", None
    if cost and cost.over_budget:
        fit = fit_command(agent)
        yield f"is {past_budget(cost)}{'. To make room' if fit else ''}", fit or own_list

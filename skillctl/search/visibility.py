"""How much of a skill an agent's model is shown when it picks one."""

from enum import StrEnum
from typing import NamedTuple

from skillctl.agents.shared.copies import AgentCopy, Copy
from skillctl.agents.shared.verdict import LOADED, OFFERED, Reason
from skillctl.catalog.budget import Listed, ListingCost
from skillctl.catalog.reasons import explain
from skillctl.catalog.views import View
from skillctl.shell import Hint, skillctl_command


class Shown(StrEnum):
    OFFERED = "offered"
    SHORTENED = "shortened"
    NAME_ONLY = "name-only"
    UNKNOWN = "unknown"
    NOT_OFFERED = "not-offered"
    """The agent loads it, and does not tell its model."""
    NOT_LOADED = "not-loaded"


class Visibility(NamedTuple):
    shown: Shown
    why: str | None = None
    remedy: str | None = None


_PAST_BUDGET = {
    Listed.SHORTENED: (Shown.SHORTENED, "it is past its budget, and cuts the description"),
    Listed.NAME_ONLY: (Shown.NAME_ONLY, "it is past its budget, and drops the description"),
    Listed.DROPPED: (Shown.NOT_OFFERED, "it is past its budget, and leaves the skill out"),
    Listed.UNKNOWN: (Shown.UNKNOWN, "it is past its budget, and what it cuts is not known"),
}


def visibility(view: View, cost: ListingCost | None, copy: Copy) -> Visibility:
    """How an agent's model sees a copy, or the same-named copy that the agent loads instead."""
    same_name = view.by_choice_name.get(copy.choice_name, ())
    loaded = [
        candidate
        for candidate in (view.copies.get(copy.real), *same_name)
        if candidate and candidate.verdict in LOADED
    ]
    if not loaded:
        return _because(Shown.NOT_LOADED, explain(view, copy.path, copy.real))
    own = next((candidate for candidate in loaded if _is_offered(candidate, cost)), loaded[0])
    if own.verdict not in OFFERED:
        return _because(Shown.NOT_OFFERED, explain(view, own.path, own.real))
    if cost and (cut := _cut(view, cost, own)):
        return cut
    if own.rival:
        return _because(Shown.OFFERED, explain(view, own.path, own.real))
    if own.skill.description != copy.skill.description:
        where = view.env.shorten(own.path)
        return Visibility(Shown.OFFERED, f"with the other description of {where}")
    return Visibility(Shown.OFFERED)


def _is_offered(copy: AgentCopy, cost: ListingCost | None) -> bool:
    """Whether the model is told of the copy. If copies share a name, the listing has only one."""
    return copy.real in cost.entries if cost else copy.verdict in OFFERED


def _because(shown: Shown, reason: Reason) -> Visibility:
    return Visibility(shown, reason.why, reason.remedy)


def _cut(view: View, cost: ListingCost, copy: AgentCopy) -> Visibility | None:
    entry = cost.entries.get(copy.real)
    if entry and entry.listed in _PAST_BUDGET:
        costliest = skillctl_command("list", flags=("--agent", view.agent.id, "--sort", "catalog"))
        return Visibility(
            *_PAST_BUDGET[entry.listed], Hint("turn some skills off; see ", costliest)
        )
    if copy.path_name in cost.listing.name_only:
        return Visibility(Shown.NAME_ONLY, "its settings ask for that")
    if "{description}" not in cost.listing.entry:
        return Visibility(Shown.NAME_ONLY, "it lists no skill's description")
    if (most := cost.listing.description_chars) and len(copy.description) > most:
        why = f"it cuts a description at {most:,} characters"
        return Visibility(Shown.SHORTENED, why, "shorten the description")
    return None

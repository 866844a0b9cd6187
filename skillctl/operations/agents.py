"""`agents`: what each agent loads, and its cost against its budget."""

from collections import Counter
from collections.abc import Sequence
from typing import NamedTuple

from skillctl.agents import is_detected
from skillctl.agents.shared.profile import Profile
from skillctl.agents.shared.program import installed_version, major
from skillctl.agents.shared.verdict import LOADED, Verdict
from skillctl.catalog.budget import ListingCost, listing_cost, offered_copies
from skillctl.catalog.snapshot import Snapshot
from skillctl.catalog.views import View


class AgentSummary(NamedTuple):
    view: View
    detected: bool
    verdicts: Counter[Verdict]
    cost: ListingCost | None
    installed: str | None
    """The version of its program, if a file on the disk shows it."""

    @property
    def is_other_major(self) -> bool:
        """Whether the installed program may behave unlike the one that was verified."""
        return self.installed is not None and major(self.installed) != major(
            self.view.agent.version
        )

    @property
    def loaded(self) -> int:
        return sum(self.verdicts[verdict] for verdict in LOADED)

    @property
    def offered(self) -> int:
        return len(offered_copies(self.view, self.cost))

    @property
    def off(self) -> int:
        """How many skills its settings keep from its model."""
        return sum(copy.block is not None for copy in self.view.copies.values())


class AgentList(NamedTuple):
    summaries: Sequence[AgentSummary]
    """The detected agents first."""
    folded: Sequence[Profile]
    """The agents that have no summary."""


def summarise_agents(snapshot: Snapshot, *, everything: bool) -> AgentList:
    """The agents that are detected or configured. With none of those, or `everything`, all."""
    known = snapshot.known_agents.values()
    detected = [agent for agent in known if is_detected(agent, snapshot.env)]
    shown = dict.fromkeys((*detected, *snapshot.agents))
    if everything or not shown:
        shown |= dict.fromkeys(known)
    summaries = [_summary(snapshot, agent, detected=agent in detected) for agent in shown]
    return AgentList(summaries, [agent for agent in known if agent not in shown])


def _summary(snapshot: Snapshot, agent: Profile, *, detected: bool) -> AgentSummary:
    view = snapshot.view(agent)
    verdicts = Counter(copy.verdict for copy in view.copies.values())
    installed = installed_version(agent.program, snapshot.env) if agent.program else None
    return AgentSummary(view, detected, verdicts, listing_cost(view), installed)

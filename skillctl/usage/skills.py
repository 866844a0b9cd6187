"""Each skill's uses in all agents, and whether the records can show that it had none."""

import os
from collections import Counter
from collections.abc import Mapping, Sequence
from datetime import datetime
from typing import NamedTuple

from skillctl.agents.shared.copies import Copy
from skillctl.agents.shared.profile import Profile
from skillctl.agents.shared.records import Asker
from skillctl.agents.shared.verdict import ENABLED, LOADED, Verdict
from skillctl.catalog.snapshot import Snapshot
from skillctl.usage.history import History
from skillctl.usage.window import Window


class SkillUsage(NamedTuple):
    name: str
    copy: Copy
    by_asker: Counter[Asker | None]
    by_agent: Mapping[str, int]
    last_used: datetime | None
    covered: bool
    """Whether an agent with records loads the skill, and no unreadable record can hide a use."""
    offered_by: Sequence[History]
    """The histories of the agents that offer the skill to their model, and that `off` reaches."""
    is_new: bool
    """Whether its SKILL.md changed within the window, so that it has had less time to be used."""

    @property
    def plugin(self) -> str | None:
        return self.copy.place.namespace or None

    @property
    def uses(self) -> int:
        return self.by_asker.total()

    @property
    def unused(self) -> bool:
        return self.covered and not self.uses

    @property
    def offered(self) -> bool:
        return bool(self.offered_by)

    @property
    def passed_over_by(self) -> list[Profile]:
        """If the skill is unused, the agents that could have used it within the window."""
        if not self.unused or self.is_new:
            return []
        return list(dict.fromkeys(h.view.agent for h in self.offered_by if h.has_recent))


def skill_usage(
    snapshot: Snapshot, histories: Sequence[History], window: Window
) -> list[SkillUsage]:
    """The usage of each name: the most used first, then the offered ones by cost."""
    copies: dict[str, list[Copy]] = {name: [c] for name, c in snapshot.catalog.winners.items()}
    loaders: dict[str, list[tuple[History, Verdict]]] = {}
    for history in histories:
        for copy in history.view.copies.values():
            if copy.verdict in LOADED:
                copies.setdefault(copy.choice_name, []).append(copy)
                loaders.setdefault(copy.choice_name, []).append((history, copy.verdict))

    def usage(name: str) -> SkillUsage:
        users = [history for history in histories if name in history.uses]
        loading = loaders.get(name, ())
        recorded = [(history, verdict) for history, verdict in loading if history.conversations]
        hidden = any(history.may_hide(name) for history, _ in loading)
        return SkillUsage(
            name,
            copies[name][0],
            by_asker=sum((history.uses[name] for history in users), Counter()),
            by_agent={history.view.agent.id: history.uses[name].total() for history in users},
            last_used=max((history.last_used[name] for history in users), default=None),
            covered=bool(recorded) and not hidden,
            offered_by=[h for h, v in recorded if v in ENABLED and h.view.agent in snapshot.agents],
            is_new=window.since is not None and _changed_within(window, copies[name]),
        )

    found = [usage(name) for name in copies]
    if snapshot.named_agents:
        found = [skill for skill in found if skill.uses or skill.name in loaders]
    return sorted(
        found, key=lambda s: (-s.uses, not s.offered, -s.copy.skill.tokens.catalog, s.name)
    )


def _changed_within(window: Window, copies: Sequence[Copy]) -> bool:
    return any(window.has_time(os.path.getmtime(copy.skill.origin)) for copy in copies)

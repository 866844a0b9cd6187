"""Which skills to turn off, so that an agent's listing fits its budget."""

from collections import Counter
from collections.abc import Collection, Iterable, Sequence
from typing import NamedTuple

from skillctl.agents.shared.profile import Profile
from skillctl.catalog.budget import ListingCost
from skillctl.usage.history import History


class Candidate(NamedTuple):
    """A skill that can be turned off in one agent, and the room that this frees."""

    name: str
    uses: int
    """The uses in this agent."""
    uses_elsewhere: int
    characters: int
    entries: int
    """Its entries in the listing: more than one if the agent lists several copies."""


def candidates(
    agent: Profile, cost: ListingCost, names: Collection[str], histories: Sequence[History]
) -> list[Candidate]:
    own = [history for history in histories if history.view.agent is agent]
    others = [history for history in histories if history.view.agent is not agent]
    characters, entries = Counter[str](), Counter[str]()
    for entry in cost.entries.values():
        characters[entry.copy.choice_name] += cost.listing.measure(entry.wanted)
        entries[entry.copy.choice_name] += 1

    def uses(name: str, among: Sequence[History]) -> int:
        return sum(history.uses[name].total() for history in among if name in history.uses)

    return [
        Candidate(name, uses(name, own), uses(name, others), characters[name], entries[name])
        for name in names
    ]


def fewest_to_fit(
    offered: Iterable[Candidate], characters: int, entries: int = 0
) -> list[Candidate] | None:
    """The skills to turn off to free that many characters and entries; None if that is impossible.

    The least used go first, then the costliest. A large skill may make it needless to turn off
    smaller ones that went before it. Those stay on, the most used first.
    """
    ranked = sorted(offered, key=lambda c: (c.uses, c.uses_elsewhere, -c.characters, c.name))
    spare_characters = sum(candidate.characters for candidate in ranked) - characters
    spare_entries = sum(candidate.entries for candidate in ranked) - entries
    if min(spare_characters, spare_entries) < 0:
        return None
    chosen = []
    for candidate in reversed(ranked):
        if candidate.characters <= spare_characters and candidate.entries <= spare_entries:
            spare_characters -= candidate.characters
            spare_entries -= candidate.entries
        else:
            chosen.append(candidate)
    return chosen[::-1]

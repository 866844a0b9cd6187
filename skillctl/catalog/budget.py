"""An agent's total: the text about skills that it sends with every request, within its budget."""

import os
from collections.abc import Iterator, Mapping, Sequence
from enum import StrEnum
from typing import NamedTuple

from skillctl.agents.shared.copies import AgentCopy
from skillctl.agents.shared.overflow import EntrySize
from skillctl.agents.shared.places import Holds, Layer
from skillctl.agents.shared.profile import Clash, Listing, Profile
from skillctl.agents.shared.verdict import LOADED, Verdict
from skillctl.catalog.views import View
from skillctl.errors import SkillctlError
from skillctl.shell import Command, skillctl_command
from skillctl.skillfile import SKILL_FILE


class Listed(StrEnum):
    """What the budget, or a setting, leaves of a skill's entry."""

    FULL = "full"
    SHORTENED = "shortened"
    NAME_ONLY = "name-only"
    DROPPED = "dropped"
    UNKNOWN = "unknown"
    """The listing is past its budget, and how the agent then chooses is not known."""


class ListingEntry(NamedTuple):
    """One skill in an agent's listing."""

    copy: AgentCopy
    description: str
    """The description as the agent would send it if there were no budget."""
    wanted: str
    """The entry's text with that description."""
    sent: str
    listed: Listed


class Demand(NamedTuple):
    """What a listing needs of one limit of its budget."""

    needed: int
    room: int
    unit: str

    @property
    def share(self) -> float:
        return self.needed / max(self.room, 1)

    def __str__(self) -> str:
        return f"{self.needed:,} of {self.room:,} {self.unit}"


class ListingCost(NamedTuple):
    """One agent's listing, filled in with the skills that it offers its model."""

    listing: Listing
    entries: Mapping[str, ListingEntry]
    """By real folder."""
    tokens: int
    """The total. It leaves out the agent's built-in skills, which only take up room."""
    characters: int
    """The room that the entries need before any is cut."""
    built_in_characters: int
    entry_count: int
    """The number of entries before any is dropped, including built-in skills."""

    @property
    def needed_characters(self) -> int:
        total = self.characters + self.built_in_characters
        return total if self.listing.last_line_end else max(total - 1, 0)

    @property
    def demand(self) -> Demand | None:
        """The demand on the tightest limit. None if there is no budget."""
        listing = self.listing
        if listing.budget is None:
            return None
        demands = [Demand(self.needed_characters, listing.budget, "characters")]
        if listing.max_entries is not None:
            demands.append(Demand(self.entry_count, listing.max_entries, "skills"))
        return max(demands, key=lambda demand: demand.share)

    @property
    def over_budget(self) -> bool:
        return self.demand is not None and self.demand.needed > self.demand.room

    @property
    def excess(self) -> tuple[int, int]:
        """The characters and the entries that must go for the listing to fit."""
        budget, most = self.listing.budget, self.listing.max_entries
        return (
            0 if budget is None else max(self.needed_characters - budget, 0),
            0 if most is None else max(self.entry_count - most, 0),
        )

    def names(self, listed: Listed) -> list[str]:
        """The names of the skills that the budget has cut in this way."""
        cut = (
            entry
            for entry in self.entries.values()
            if entry.sent != entry.wanted or listed is Listed.UNKNOWN
        )
        return [entry.copy.name for entry in cut if entry.listed is listed]


def fit_command(agent: Profile) -> Command | None:
    """The command that brings an agent within its budget. None if it cannot turn a skill off."""
    flags = ("--to-fit", "--agent", agent.id)
    return skillctl_command("off", flags=flags) if agent.switch else None


def offered_copies(view: View, cost: ListingCost | None) -> list[AgentCopy]:
    """The skills that the model is told of. A skill that the budget drops is not among them."""
    if cost is None:
        return view.offered()
    return [entry.copy for entry in cost.entries.values() if entry.listed is not Listed.DROPPED]


def listing_cost(view: View) -> ListingCost | None:
    """What the agent sends. None if the shape of its listing is unknown."""
    if view.agent.listing is None:
        return None
    try:
        listing = view.agent.listing(view.env)
    except SkillctlError:
        return None  # The view's problems name the damaged settings file.
    entries = {copy.real: _entry(copy, listing) for copy in view.offered()}
    wanted = [entry.wanted for entry in entries.values()]
    built_in = list(_built_in_sizes(view, listing))
    cost = ListingCost(
        listing,
        entries,
        tokens=listing.count_tokens("".join(wanted)),
        characters=sum(map(listing.measure, wanted)),
        built_in_characters=sum(size.full for size in built_in),
        entry_count=len(entries) + len(built_in),
    )
    return _within_budget(cost, view, built_in) if cost.over_budget else cost


def _entry(copy: AgentCopy, listing: Listing) -> ListingEntry:
    """A skill's entry before the budget cuts it."""
    if copy.path_name in listing.name_only:
        description, listed = "", Listed.NAME_ONLY
    else:
        description, listed = _description(copy, listing), Listed.FULL
    text = _text(copy, listing, description)
    return ListingEntry(copy, description, text, text, listed)


def replacing_built_ins(view: View) -> set[str]:
    """The names under which a skill would take the place of a built-in one."""
    replacing = () if view.agent.clash is Clash.LOADS_ALL else LOADED - {Verdict.CONDITIONAL}
    manual = view.agent.manual_only
    return {
        copy.path_name
        for copy in view.copies.values()
        if copy.verdict in replacing and not (manual and manual.applies(copy.parsed))
    }


def _built_in_sizes(view: View, listing: Listing) -> Iterator[EntrySize]:
    replaced = replacing_built_ins(view)
    for entry in listing.built_in:
        if entry.name not in replaced:
            sizes = entry.characters, entry.least_characters
            yield EntrySize(entry.name, entry.name, Layer.SYSTEM, len(view.places), *sizes)


def _within_budget(cost: ListingCost, view: View, built_in: Sequence[EntrySize]) -> ListingCost:
    listing, budget = cost.listing, cost.listing.budget or 0
    if listing.fit is None:
        unknown = {r: entry._replace(listed=Listed.UNKNOWN) for r, entry in cost.entries.items()}
        share = max(budget - cost.built_in_characters, 0) / max(cost.characters, 1)
        return cost._replace(entries=unknown, tokens=round(cost.tokens * share))

    rank = {place: n for n, place in enumerate(view.places)}
    own = list(cost.entries.values())
    names_alone = [_text(entry.copy, listing, "") for entry in own]
    sizes = [
        EntrySize(
            copy.name,
            copy.path_name,
            copy.place.layer,
            rank[copy.place],
            full=listing.measure(wanted),
            least=listing.measure(name_alone),
        )
        for (copy, _, wanted, *_), name_alone in zip(own, names_alone, strict=True)
    ] + list(built_in)
    order = sorted(range(len(sizes)), key=lambda n: listing.rank(sizes[n]))
    rooms = dict(zip(order, listing.fit([sizes[n] for n in order], budget), strict=True))
    entries = {
        entry.copy.real: _in_room(entry, listing, sizes[n], rooms[n], names_alone[n])
        for n, entry in enumerate(own)
    }
    sent = "".join(entry.sent for entry in entries.values())
    return cost._replace(entries=entries, tokens=listing.count_tokens(sent))


def _in_room(
    entry: ListingEntry, listing: Listing, size: EntrySize, room: int, name_alone: str
) -> ListingEntry:
    if room == size.full:
        return entry
    if room == 0:
        return entry._replace(sent="", listed=Listed.DROPPED)
    if kept := len(entry.description) * (room - size.least) // (size.full - size.least):
        sent = _text(entry.copy, listing, entry.description[:kept])
        return entry._replace(sent=sent, listed=Listed.SHORTENED)
    return entry._replace(sent=name_alone, listed=Listed.NAME_ONLY)


def _text(copy: AgentCopy, listing: Listing, description: str) -> str:
    name = copy.name
    if name != copy.path_name:
        name = listing.renamed.format(name=name, folder=copy.path_name)
    file = copy.path if copy.place.holds is Holds.COMMANDS else f"{copy.path}{os.sep}{SKILL_FILE}"
    template = listing.entry if description else listing.name_entry or listing.entry
    root = copy.place.path.parent if copy.place.holds is Holds.ONE_SKILL else copy.place.path
    below = file[len(str(root)) + 1 :].replace(os.sep, "/")
    return template.format(
        name=name, description=description, path=file, below=below, layer=copy.place.layer
    )


def _description(copy: AgentCopy, listing: Listing) -> str:
    appended = listing.appended(copy.parsed)
    text = f"{copy.description} - {appended}" if appended else copy.description
    return listing.escape(text)[: listing.description_chars]

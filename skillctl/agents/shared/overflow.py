"""What agents do with a listing that is past its budget."""

from collections.abc import Callable, Sequence
from typing import NamedTuple

from skillctl.agents.shared.places import Layer


class EntrySize(NamedTuple):
    """The room that one skill wants in a listing."""

    name: str
    folder: str
    layer: Layer
    """SYSTEM for a built-in skill."""
    place: int
    """The rank of its place among the agent's, from 0. Built-in skills come after all."""
    full: int
    least: int
    """The room that it needs without its description."""


Fit = Callable[[Sequence[EntrySize], int], list[int]]
"""Given the entries in rank order and the budget, the room that each gets. 0 drops an entry."""


def describe_those_that_fit(entries: Sequence[EntrySize], budget: int) -> list[int]:
    """Every name stays. Then each description in turn is kept, if there is still room for it."""
    left = budget - sum(entry.least for entry in entries) + 1  # The last entry has no line end.
    rooms = []
    for entry in entries:
        extra = entry.full - entry.least
        fits = extra <= left
        left -= extra if fits else 0
        rooms.append(entry.full if fits else entry.least)
    return rooms


def describe_until_full(entries: Sequence[EntrySize], budget: int) -> list[int]:
    """From the first entry that does not fit, only names are listed. They may pass the budget."""
    used, rooms = 0, []
    for entry in entries:
        used += entry.full
        rooms.append(entry.full if used <= budget else entry.least)
    return rooms


def shorten_evenly(entries: Sequence[EntrySize], budget: int) -> list[int]:
    """All descriptions are cut to one length. If even the names do not fit, entries drop out."""
    left = budget - sum(entry.least for entry in entries)
    if left < 0:
        rooms = []
        for entry in entries:
            rooms.append(entry.least if entry.least <= budget else 0)
            budget -= rooms[-1]
        return rooms
    extras = sorted(entry.full - entry.least for entry in entries)
    longest = 0
    for n, extra in enumerate(extras):
        longest = min(extra, left // (len(extras) - n))
        if longest < extra:
            break
        left -= extra
    return [min(entry.full, entry.least + longest) for entry in entries]

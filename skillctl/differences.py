"""Where two sequences differ, by a patience diff. difflib takes quadratic time on long ones."""

from bisect import bisect_left
from collections import Counter
from collections.abc import Hashable, Iterator, Sequence

Run = tuple[range, range]
"""Indices of the old sequence, and those of the new one that take their place."""

_CONTEXT = 3
"""The unchanged lines around each hunk."""


def differing_runs(old: Sequence[Hashable], new: Sequence[Hashable]) -> list[Run]:
    """The runs of indices in `old`, each with the run in `new` that replaces it, in order."""
    runs = []
    ahead = [(0, len(old), 0, len(new))]
    while ahead:
        old_start, old_end, new_start, new_end = ahead.pop()
        while old_start < old_end and new_start < new_end and old[old_start] == new[new_start]:
            old_start, new_start = old_start + 1, new_start + 1
        while old_start < old_end and new_start < new_end and old[old_end - 1] == new[new_end - 1]:
            old_end, new_end = old_end - 1, new_end - 1
        was, now = range(old_start, old_end), range(new_start, new_end)
        if was and now and (anchors := _anchors(old, was, new, now)):
            for old_index, new_index in reversed(anchors):
                ahead.append((old_index + 1, old_end, new_index + 1, new_end))
                old_end, new_end = old_index, new_index
            ahead.append((old_start, old_end, new_start, new_end))
        elif was or now:
            runs.append((was, now))
    return runs


def matching_pairs(old: Sequence[Hashable], new: Sequence[Hashable]) -> Iterator[tuple[int, int]]:
    """The old and the new index of each unchanged item."""
    old_start = new_start = 0
    ends = range(len(old), len(old)), range(len(new), len(new))
    for was, now in (*differing_runs(old, new), ends):
        yield from zip(range(old_start, was.start), range(new_start, now.start), strict=True)
        old_start, new_start = was.stop, now.stop


def unified_diff(
    old: Sequence[str], new: Sequence[str], labels: tuple[str, str], end: str = ""
) -> Iterator[str]:
    """The lines of a unified diff; none if the lines are equal. `end` ends each header line."""
    hunks: list[list[Run]] = []
    for was, now in differing_runs(old, new):
        if not hunks or was.start - hunks[-1][-1][0].stop > 2 * _CONTEXT:
            hunks.append([])
        hunks[-1].append((was, now))
    if hunks:
        yield from (f"--- {labels[0]}{end}", f"+++ {labels[1]}{end}")
    for hunk in hunks:
        (first_was, first_now), (last_was, last_now) = hunk[0], hunk[-1]
        above, below = min(_CONTEXT, first_was.start), min(_CONTEXT, len(old) - last_was.stop)
        old_lines = range(first_was.start - above, last_was.stop + below)
        yield hunk_header(old_lines, range(first_now.start - above, last_now.stop + below)) + end
        shown = old_lines.start
        for was, now in hunk:
            yield from (f" {line}" for line in old[shown : was.start])
            yield from (f"-{line}" for line in old[was.start : was.stop])
            yield from (f"+{line}" for line in new[now.start : now.stop])
            shown = was.stop
        yield from (f" {line}" for line in old[shown : old_lines.stop])


def hunk_header(old_lines: range, new_lines: range) -> str:
    return f"@@ -{_position(old_lines)} +{_position(new_lines)} @@"


def _position(lines: range) -> str:
    return f"{lines.start + 1}" if len(lines) == 1 else f"{lines.start + bool(lines)},{len(lines)}"


def _anchors(
    old: Sequence[Hashable], was: range, new: Sequence[Hashable], now: range
) -> list[tuple[int, int]]:
    """The old and new indices of items to treat as unchanged.

    Items that occur once are preferred.
    """
    unique = _in_same_order(_unique(old, was), _unique(new, now))
    return unique or _in_same_order(_numbered(old, was), _numbered(new, now))


def _unique(items: Sequence[Hashable], indices: range) -> dict[Hashable, int]:
    counts = Counter(items[indices.start : indices.stop])
    return {items[index]: index for index in indices if counts[items[index]] == 1}


def _numbered(items: Sequence[Hashable], indices: range) -> dict[Hashable, int]:
    """The index of each item, with its repeats told apart as the first, the second and so on."""
    seen: Counter[Hashable] = Counter()
    found: dict[Hashable, int] = {}
    for index in indices:
        seen[items[index]] += 1
        found[items[index], seen[items[index]]] = index
    return found


def _in_same_order(old: dict[Hashable, int], new: dict[Hashable, int]) -> list[tuple[int, int]]:
    """The old and new indices of the longest series of items that both sides have in order."""
    pairs = [(index, new[item]) for item, index in old.items() if item in new]
    lowest_ends: list[int] = []
    lengths = []
    for _, new_index in pairs:
        length = bisect_left(lowest_ends, new_index)
        lowest_ends[length : length + 1] = [new_index]
        lengths.append(length)
    chain: list[tuple[int, int]] = []
    for pair, length in zip(reversed(pairs), reversed(lengths), strict=True):
        if length == len(lowest_ends) - len(chain) - 1:
            chain.append(pair)
    return chain[::-1]

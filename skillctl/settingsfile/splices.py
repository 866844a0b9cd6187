"""The small splices that turn one text of a settings file into another.

Settings files hold secrets, so a patch spells out a key, a value or a comment only if the new text
has it more often than the old one. It finds all others by their place in the old text.

    back = TextPatch.between(written, original, syntax)
    assert back.apply(written) == original

To go both ways, keep a patch for each direction.
"""

from collections.abc import Iterator
from hashlib import sha256
from itertools import accumulate, groupby
from typing import NamedTuple, Self

from skillctl.differences import differing_runs
from skillctl.settingsfile.files import Syntax
from skillctl.settingsfile.tokens import is_word, split_tokens

Part = str | tuple[int, int]
"""New text, or the start and end of a stretch of the old text that has moved here."""


class Splice(NamedTuple):
    """Put `parts` in place of the old text's characters from `start` to `end`."""

    start: int
    end: int
    parts: tuple[Part, ...]


class TextPatch(NamedTuple):
    """The splices from one exact text to another. It is stored as a JSON array."""

    digest: str
    """The hash of the old text."""
    splices: tuple[Splice, ...]
    """In the order of the text."""

    @classmethod
    def between(cls, old: str, new: str, syntax: Syntax) -> Self:
        before, after = (split_tokens(text, syntax) for text in (old, new))
        offsets = [0, *accumulate(map(len, before))]
        runs = differing_runs(before, after)
        taken_out = {
            before[index]: (offsets[index], offsets[index + 1])
            for was, _ in runs
            for index in was
            if is_word(before[index])
        }
        splices = (
            Splice(offsets[was.start], offsets[was.stop], tuple(_parts(after, now, taken_out)))
            for was, now in runs
        )
        return cls(_digest(old), tuple(splices))

    def apply(self, old: str) -> str | None:
        """The new text; None if `old` is not the text that the patch was made for."""
        if _digest(old) != self.digest:
            return None
        pieces, done = [], 0
        for start, end, parts in self.splices:
            pieces.append(old[done:start])
            pieces += (part if isinstance(part, str) else old[slice(*part)] for part in parts)
            done = end
        return "".join(pieces) + old[done:]


def _parts(tokens: list[str], run: range, taken_out: dict[str, tuple[int, int]]) -> Iterator[Part]:
    for has_moved, group in groupby(tokens[run.start : run.stop], taken_out.__contains__):
        if has_moved:
            yield from (taken_out[token] for token in group)
        else:
            yield "".join(group)


def _digest(text: str) -> str:
    return sha256(text.encode()).hexdigest()

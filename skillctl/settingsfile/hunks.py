"""Show a change to a settings file as unified hunks, without the settings around it."""

import re
from collections import Counter
from collections.abc import Iterable, Iterator, Set
from itertools import chain

from skillctl.differences import differing_runs, hunk_header
from skillctl.settingsfile.edits import SettingsEdit
from skillctl.settingsfile.files import Syntax
from skillctl.settingsfile.tokens import is_word, split_tokens

_LEFT_OUT = "…"

_Line = tuple[str, ...]


def hunks(old: str, new: str, syntax: Syntax, edits: Iterable[SettingsEdit]) -> list[str]:
    """The lines that differ, with no context. Words that the edits leave alone are masked."""
    before, after = _lines(old, syntax), _lines(new, syntax)
    old_counts, new_counts = (Counter(chain.from_iterable(lines)) for lines in (before, after))
    named = {word for edit in edits for word in _strings([edit[:4]])}
    # A token that occurs equally often in both texts has at most moved. It is masked unless an edit
    # names it, since it may be a secret.
    ours = {
        token
        for token in old_counts.keys() | new_counts.keys()
        if old_counts[token] != new_counts[token] or token.strip("\"'") in named
    }
    result = []
    for was, now in differing_runs(before, after):
        sides = before[was.start : was.stop], after[now.start : now.stop]
        runs = differing_runs(*([*chain.from_iterable(lines)] for lines in sides))
        result.append(hunk_header(was, now))
        for side, sign in enumerate("-+"):
            changed, start = {index for run in runs for index in run[side]}, 0
            for line in sides[side]:
                shown = {
                    i for i, token in enumerate(line) if start + i in changed and token in ours
                }
                result.append(sign + _masked(line, shown, named))
                start += len(line)
    return result


def _lines(text: str, syntax: Syntax) -> list[_Line]:
    lines: list[list[str]] = [[]]
    for token in split_tokens(text.replace("\r\n", "\n"), syntax):
        for number, piece in enumerate(token.split("\n")):
            if number:
                lines.append([])
            if piece:
                lines[-1].append(piece)
    return [*map(tuple, lines if lines[-1] else lines[:-1])]


def _strings(values: Iterable[object]) -> Iterator[str]:
    """Every key and string in some values."""
    for value in values:
        if isinstance(value, str):
            yield value
        elif isinstance(value, dict):
            yield from _strings(value.items())
        elif isinstance(value, list | tuple):
            yield from _strings(value)


def _masked(line: _Line, shown: Set[int], named: Set[str]) -> str:
    """The line with only the `shown` words, and the edits' keys that lead straight to them."""
    pieces: list[str] = []
    between, next_is_shown, next_is_hidden = "", False, False
    for index, token in reversed([*enumerate(line)]):
        if not is_word(token):
            between = token + between
            continue
        is_key = next_is_shown and re.fullmatch(r"\s*[:=][\s{\[]*", between)
        if index in shown or (is_key and token.strip("\"'") in named):
            pieces += [between, token]
            next_is_shown, next_is_hidden = True, False
        elif not next_is_hidden:
            pieces += [between, _LEFT_OUT]
            next_is_shown, next_is_hidden = False, True
        between = ""
    return between + "".join(reversed(pieces))

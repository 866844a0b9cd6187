"""Ranking skills by words, with SQLite's FTS5 in memory."""

import re
import sqlite3
import unicodedata
from collections.abc import Iterator, Sequence
from typing import NamedTuple, Self

from skillctl.errors import SkillctlError

# Kana, Han and Hangul. FTS5 would take a whole run of them for one word.
_UNSPACED = re.compile(
    "([\u3005\u3041-\u30fa\u30fc-\u30ff\u3400-\u9fff\uac00-\ud7af\U00020000-\U000323af]+)"
)
_WORD = re.compile(r"[^\W_]+")
_COMMON_WORDS = """
a about an and are as at be but by can could do does for from has have how i if in into is it its
me my not of on or our please s should so t that the their them then there these this to us was we
what when where which why will with would you your
"""
_COMMON = frozenset(_COMMON_WORDS.split())

_CREATE = """
CREATE VIRTUAL TABLE skills USING fts5(name, description, body, content='', tokenize='porter')
"""
_INSERT = "INSERT INTO skills(rowid, name, description, body) VALUES (?, ?, ?, ?)"
_MATCHING = "SELECT rowid FROM skills WHERE skills MATCH ?"
_BEST_FIRST = f"{_MATCHING} ORDER BY bm25(skills, 10, 5, 1), rowid"


class SkillText(NamedTuple):
    name: str
    description: str
    body: str


class RankedSkill(NamedTuple):
    position: int
    """Its index among the texts that were ranked."""
    words: list[str]
    """The query's words that are in its name or description. A listing shows only those fields."""


class Ranking:
    """An index of some skills, which lasts until its `with` block ends."""

    def __init__(self, texts: Sequence[SkillText]) -> None:
        self._names = [text.name.casefold() for text in texts]
        self._database = sqlite3.connect(":memory:")
        try:
            self._database.execute(_CREATE)
        except sqlite3.OperationalError:
            self._database.close()
            message = "search needs SQLite's FTS5, which this Python lacks"
            raise SkillctlError("missing-extra", message, "use another build of Python") from None
        rows = ((position, *map(_indexed, text)) for position, text in enumerate(texts))
        self._database.executemany(_INSERT, rows)

    def __enter__(self) -> Self:
        return self

    def __exit__(self, *_: object) -> None:
        self._database.close()

    def closest(self, query: str, limit: int) -> list[RankedSkill]:
        """The skills with any of the words, best first. An exact match of the name comes first."""
        if not (terms := _terms(query)):
            return []
        # A term has only letters and digits, and between quotes it is no operator.
        best = self._positions(_BEST_FIRST, " OR ".join(f'"{term}"' for term in terms))
        name = query.strip().casefold()
        best.sort(key=lambda position: self._names[position] != name)
        described = {
            term: set(self._positions(_MATCHING, f'{{name description}}: "{term}"'))
            for term in terms
        }
        return [
            RankedSkill(position, [term for term in terms if position in described[term]])
            for position in best[:limit]
        ]

    def _positions(self, statement: str, expression: str) -> list[int]:
        return [position for (position,) in self._database.execute(statement, (expression,))]


def _indexed(text: str) -> bytes:
    """Unspaced text is indexed by each character and each pair, so that any word in it matches."""

    def spaced(run: re.Match[str]) -> str:
        return f" {' '.join((*run[0], *_pairs(run[0])))} "

    if not text.isascii():
        text = _UNSPACED.sub(spaced, unicodedata.normalize("NFKC", text))
    return text.encode(errors="replace")


def _terms(query: str) -> list[str]:
    """The query's search terms.

    Words such as "the" match every skill, so they count only if there is no other word.
    """
    terms: list[str] = []
    for part in _UNSPACED.split(unicodedata.normalize("NFKC", query)):
        is_unspaced = len(part) > 1 and _UNSPACED.match(part)
        terms += _pairs(part) if is_unspaced else map(str.lower, _WORD.findall(part))
    return list(dict.fromkeys([term for term in terms if term not in _COMMON] or terms))


def _pairs(run: str) -> Iterator[str]:
    return (run[start : start + 2] for start in range(len(run) - 1))

"""The `key: value` entries of a frontmatter, and a quick reader for plain ones.

About half of all frontmatter has only one-line values, and one level of map or list of them.
`plain_entries` reads that several times faster than PyYAML and declines the rest. A property test
checks that the two agree.
"""

import re
from enum import StrEnum
from typing import NamedTuple, TypeAlias

from skillctl.patterns import lazy_regex

Value: TypeAlias = "str | list[Value] | dict[str, Value]"
"""A YAML value with every scalar as it was written."""


class ValueKind(StrEnum):
    """What a YAML 1.2 parser, as the agents use, takes a value for."""

    TEXT = "text"
    NULL = "empty"
    BOOLEAN = "a boolean"
    NUMBER = "a number"
    LIST = "a list"
    MAP = "a map"
    BROKEN = "invalid YAML"
    """It does not parse, and is kept as text."""


class FrontmatterEntry(NamedTuple):
    """One `key: value`. The offsets are into the skill's text."""

    key: str
    value: Value
    kind: ValueKind
    start: int
    value_start: int
    end: int


_TYPED = lazy_regex(
    r"(?P<NULL>|~|null|Null|NULL)"
    r"|(?P<BOOLEAN>true|True|TRUE|false|False|FALSE)"
    r"|(?P<NUMBER>[-+]?(?:\d+(?:\.\d*)?|\.\d+)(?:[eE][-+]?\d+)?|0x[0-9a-fA-F]+|0o[0-7]+|0b[01]+"
    r"|[-+]?\.(?:inf|Inf|INF)|\.(?:nan|NaN|NAN))",
    re.ASCII,
)
_KEY = r"[A-Za-z][\w-]{0,99}"
# Quoted without escapes; or unquoted, with no indicator first and no ": " or " #" inside.
_SCALAR = (
    r""""[^"\\\n]*+"|'[^'\n]*+'"""
    r"""|[^-?:,[\]{}#&*!|>'"%@` \n][^:#\n]*+(?:(?::(?![ \n])|(?<! )#)[^:#\n]*+)*(?<! )"""
)
_ENTRY = lazy_regex(rf"({_KEY}):(?: ({_SCALAR})\n|\n( +))", re.ASCII)
_ITEM = lazy_regex(rf"( +)(?:({_KEY}):|-) ({_SCALAR})\n", re.ASCII)
_MOST_LINES = 200


def plain_kind(scalar: str) -> ValueKind:
    """The kind of an unquoted scalar."""
    typed = " " not in scalar and _TYPED.fullmatch(scalar)
    return ValueKind[str(typed.lastgroup)] if typed else ValueKind.TEXT


def plain_entries(text: str, start: int, end: int) -> dict[str, FrontmatterEntry] | None:
    """The entries of `text[start:end]`, or None if it takes a YAML parser to know them."""
    lines = text[start:end].split("\n")
    if len(lines) > _MOST_LINES or not all(map(str.isprintable, lines)):
        return None
    entries: dict[str, FrontmatterEntry] = {}
    while start < end:
        line = _ENTRY.match(text, start, end)
        if not line or line[1] in entries:
            return None
        key, scalar, indent = line.groups()
        if scalar:
            value = _unquoted(scalar)
            kind = plain_kind(scalar) if value == scalar else ValueKind.TEXT
            entries[key] = FrontmatterEntry(key, value, kind, start, *line.span(2))
            start = line.end()
        elif nested := _collection(text, line.start(3), end, indent):
            entries[key] = FrontmatterEntry(key, nested[0], nested[1], start, line.end(), nested[2])
            start = nested[2]
        else:
            return None
    return entries


def _collection(
    text: str, start: int, end: int, indent: str
) -> tuple[Value, ValueKind, int] | None:
    keys, values = [], []
    while (item := _ITEM.match(text, start, end)) and item[1] == indent:
        keys.append(item[2])
        values.append(_unquoted(item[3]))
        start = item.end()
    if keys and not any(keys):
        return list(values), ValueKind.LIST, start
    if keys and all(keys) and len(set(keys)) == len(keys):
        return dict(zip(keys, values, strict=True)), ValueKind.MAP, start
    return None


def _unquoted(scalar: str) -> str:
    return scalar[1:-1] if scalar[0] in "\"'" else scalar

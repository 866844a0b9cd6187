"""Parse YAML, and make it hold other values while keeping all other text.

A library that writes YAML back also changes its indentation, line ends and long lines. So PyYAML
only says where each value is, and the text is spliced there, one change at a time.
"""

import json
import re
from collections.abc import Iterator
from functools import lru_cache
from itertools import count
from typing import Any, NamedTuple

import yaml

from skillctl.settingsfile.edits import align

_MOST_VALUES = 100_000
"""Aliases let a few lines stand for billions of values."""

_COMMA = re.compile(r"(?:\s|#.*)*+,")
_BARE_WORD = re.compile(r"[A-Za-z][\w.-]*", re.A)

_Keys = tuple[str, ...]


@lru_cache(maxsize=4)
def loads(text: str) -> Any:
    """Parse YAML.

    The result is cached and shared. An error gives only a line number, since PyYAML's message may
    quote a secret.
    """
    try:
        value = yaml.load(text, yaml.CSafeLoader)
    except (yaml.YAMLError, ValueError, LookupError, AttributeError) as error:
        mark = getattr(error, "problem_mark", None)
        where = f" at line {mark.line + 1}" if mark else ""
        raise ValueError(f"it is not valid YAML{where}") from None
    return {} if value is None else _without_aliases(value, count())


def _without_aliases(value: Any, counter: Iterator[int]) -> Any:
    """A copy with text for keys, in which an edit of one value changes no other."""
    if next(counter) > _MOST_VALUES:
        raise ValueError(f"it passes the limit of {_MOST_VALUES:,} values")
    if isinstance(value, dict):
        return {str(key): _without_aliases(member, counter) for key, member in value.items()}
    if isinstance(value, list | tuple):
        return [_without_aliases(item, counter) for item in value]
    return value


def is_same(one: Any, other: Any) -> bool:
    """Whether two values are equal, apart from the order of keys."""
    return _spelled(one) == _spelled(other)


def _spelled(value: Any) -> str:
    return json.dumps(value, sort_keys=True, default=repr)


def rewrite(text: str, wanted: dict[str, Any]) -> str:
    """Make valid `text` hold `wanted`. The caller checks the result by parsing it."""
    newline = "\r\n" if "\r\n" in text else "\n"
    unfinished = bool(text) and not text.endswith("\n")
    document = _Document(text + newline if unfinished else text, newline)
    document.update((), loads(text), wanted)
    return document.text.removesuffix(newline) if unfinished else document.text


class _Node(NamedTuple):
    """Where a value is written. A block ends with its last value, and not with later comments."""

    start: int
    end: int
    scalar: str = ""
    is_map: bool = False
    is_block: bool = False
    children: tuple["_Node", ...] = ()
    """A list's items, or a map's keys and values in turn."""

    @property
    def entries(self) -> list[tuple["_Node", "_Node"]]:
        """Each key with its value, or each item twice."""
        if self.is_map:
            return list(zip(self.children[::2], self.children[1::2], strict=True))
        return [(item, item) for item in self.children]

    def position(self, key: str) -> int:
        """The index of a key's entry. If the key is written twice, the later entry counts."""
        return {name.scalar: n for n, (name, _) in enumerate(self.entries)}[key]


def _outline(text: str) -> _Node:
    levels: list[tuple[Any, list[_Node]]] = [(None, [])]
    try:
        events: list[Any] = list(yaml.parse(text, yaml.CSafeLoader))
    except yaml.YAMLError:
        raise ValueError("an earlier splice left invalid YAML") from None
    for event in events:
        if isinstance(event, yaml.CollectionStartEvent):
            levels.append((event, []))
            continue
        start, end = event.start_mark.index, event.end_mark.index
        if isinstance(event, yaml.CollectionEndEvent):
            opening, children = levels.pop()
            is_map, is_block = isinstance(event, yaml.MappingEndEvent), not opening.flow_style
            start, end = opening.start_mark.index, children[-1].end if is_block else end
            levels[-1][1].append(_Node(start, end, "", is_map, is_block, tuple(children)))
        elif isinstance(event, yaml.NodeEvent):
            levels[-1][1].append(_Node(start, end, getattr(event, "value", "")))
    return next(iter(levels[0][1]), _Node(0, 0))


class _Document:
    """A text being edited. It is always empty or ends with a line break."""

    def __init__(self, text: str, newline: str) -> None:
        self.text = text
        self.newline = newline

    def update(self, keys: _Keys, old: Any, new: Any) -> None:
        """Additions come before removals, so that a block is not emptied on the way."""
        if is_same(old, new):
            return
        if isinstance(old, dict) and isinstance(new, dict):
            if added := {key: value for key, value in new.items() if key not in old}:
                self._add(keys, len(self._find(keys).entries), added)
            for key in old:
                if key in new:
                    self.update((*keys, key), old[key], new[key])
                else:
                    self._remove(keys, self._find(keys).position(key))
        elif isinstance(old, list) and isinstance(new, list):
            for was, now, equal in reversed([*align([*map(repr, old)], [*map(repr, new)])]):
                if now and not equal:
                    self._add(keys, was.stop, new[now.start : now.stop])
                for index in () if equal else reversed(was):
                    self._remove(keys, index)
        else:
            self._replace(keys, new)

    def _find(self, keys: _Keys) -> _Node:
        node = _outline(self.text)
        for key in keys:
            node = node.entries[node.position(key)][1]
        return node

    def _add(self, keys: _Keys, index: int, added: list[Any] | dict[str, Any]) -> None:
        node = self._find(keys)
        if not keys and (node.is_block or not node.is_map):
            indent = self._column(self._entry_start(node, 0)) if node.is_block else 0
            self._insert_block(len(self.text), indent, added)
        elif node.is_block:
            first = self._entry_start(node, 0)
            at = self._line_end(node.entries[index - 1][1].end) if index else self._line(first)
            self._insert_block(at, self._column(first), added)
        elif index:
            end = node.entries[index - 1][1].end
            self._splice(end, end, f", {_inline(added)[1:-1]}")
        else:
            at = node.children[0].start if node.children else node.end - 1
            self._splice(at, at, _inline(added)[1:-1] + (", " if node.children else ""))

    def _remove(self, keys: _Keys, index: int) -> None:
        node = self._find(keys)
        entries = node.entries
        start, end = self._entry_start(node, index), entries[index][1].end
        if node.is_block:
            self._cut(start, end)
            if keys and len(entries) == 1:
                self._replace(keys, {} if node.is_map else [])
        elif comma := _COMMA.match(self.text, end):
            self._cut(comma.end() - 1, comma.end() + self.text.startswith(" ", comma.end()))
            self._cut(start, end)
        elif index and (comma := _COMMA.match(self.text, entries[index - 1][1].end)):
            is_adjacent = not self.text[comma.end() : start].strip(" ")
            self._cut(comma.end() if is_adjacent else start, end)
            self._cut(comma.end() - 1, comma.end())
        else:
            self._cut(start, end)

    def _replace(self, keys: _Keys, value: Any) -> None:
        parent = self._find(keys[:-1])
        key, node = parent.entries[parent.position(keys[-1])]
        if node.start < node.end:
            self._splice(node.start, node.end, _inline(value))
        elif parent.is_block and value and isinstance(value, dict | list):
            self._insert_block(self._line_end(key.end), self._column(key.start) + 2, value)
        else:
            self._splice(node.start, node.end, f" {_inline(value)}")

    def _entry_start(self, node: _Node, index: int) -> int:
        """An item of a block list starts at its dash."""
        start = node.entries[index][0].start
        return self.text.rindex("-", 0, start) if node.is_block and not node.is_map else start

    def _insert_block(self, at: int, indent: int, value: list[Any] | dict[str, Any]) -> None:
        self._splice(at, at, "".join(" " * indent + line + self.newline for line in _block(value)))

    def _cut(self, start: int, end: int) -> None:
        """Take out some text, and its line if nothing else is on it. A comment after it stays."""
        line, line_end = self._line(start), self._line_end(end)
        rest = self.text[end:line_end]
        if self.text[line:start].strip():
            self._splice(start, end, " " if rest.startswith("#") else "")
        elif rest.strip():
            self._splice(start, line_end, rest.lstrip(" \t"))
        else:
            self._splice(line, line_end, "")

    def _splice(self, start: int, end: int, new: str) -> None:
        self.text = self.text[:start] + new + self.text[end:]

    def _line(self, offset: int) -> int:
        """Where the line starts that holds an offset."""
        return self.text.rfind("\n", 0, offset) + 1

    def _line_end(self, end: int) -> int:
        """Where the line after a value starts. A block scalar already ends at that point."""
        return self.text.index("\n", end - 1) + 1

    def _column(self, offset: int) -> int:
        return offset - self._line(offset)


def _block(value: list[Any] | dict[str, Any]) -> Iterator[str]:
    if isinstance(value, list):
        yield from (f"- {_inline(item)}" for item in value)
        return
    for key, member in value.items():
        if member and isinstance(member, dict | list):
            yield f"{_inline(key)}:"
            yield from (f"  {line}" for line in _block(member))
        else:
            yield f"{_inline(key)}: {_inline(member)}"


def _inline(value: Any) -> str:
    """A value on one line. Text is quoted unless it is a word that YAML takes for text."""
    if isinstance(value, list):
        return f"[{', '.join(map(_inline, value))}]"
    if isinstance(value, dict):
        return "{" + ", ".join(f"{_inline(k)}: {_inline(v)}" for k, v in value.items()) + "}"
    if not isinstance(value, str):
        return json.dumps(value)
    if _BARE_WORD.fullmatch(value) and yaml.load(value, yaml.CSafeLoader) == value:
        return value
    return yaml.safe_dump(value, default_style='"', allow_unicode=True, width=2**30).strip()

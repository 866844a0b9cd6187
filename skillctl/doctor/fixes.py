"""Edits that make frontmatter valid YAML, where its meaning is not in doubt."""

import json
import re
from bisect import bisect_left
from collections.abc import Iterable, Sequence
from typing import Any, NamedTuple

from skillctl.doctor.rule import TextEdit, insert
from skillctl.patterns import lazy_regex
from skillctl.shell import Command
from skillctl.skillfile.entries import FrontmatterEntry, ValueKind, plain_kind
from skillctl.skillfile.frontmatter import Frontmatter
from skillctl.skillfile.reader import parse_header

TEXT_KEYS = ("name", "description", "argument-hint", "compatibility", "license", "when_to_use")

_BLOCK_HEADER = lazy_regex(r"[|>][-+0-9]{0,2}(?=\s|\Z)")
_UNINDENTED = lazy_regex(r"\n(?=[^\s#])")
# A line that may be a field with a typo in it, or the body under a forgotten fence.
_NOT_TEXT = lazy_regex(r"\n(?:[\w-]+(?: [\w-]+)?[:\uff1a=]|```|---|#)|\A.*\n\s*\n\S", re.ASCII)
_MARKDOWN = lazy_regex(r"\n(?:[-*+] |\d+\. |[ \t]*\n\S)")
_INDENTED_KEY = lazy_regex(r"\n[ \t]+[a-z][a-z_-]*:\s")
_NESTED_VALUE = lazy_regex(
    r"^[ \t]*(?:- +)?([\w.-]+): +(\S(?:.*\S)?)|^[ \t]*- +(\S(?:.*\S)?)", re.M
)
_NESTED_START = lazy_regex(r"- |[\w.-]+:\s")
_REMARK = lazy_regex(r"(?:(?<=[.!?\]])[ \t]|[ \t]{2})#(?:[ \t]|$)")
_SURROGATES = lazy_regex(r"(?<!\\)\\ud[89ab][0-9a-f]{2}\\ud[c-f][0-9a-f]{2}", re.I)


def apply_edits(data: bytes, edits: Iterable[TextEdit]) -> bytes:
    """Edit a UTF-8 file. Every other byte stays, and new lines end as the first line does."""
    raw = data.decode()
    mark = int(raw.startswith("\ufeff"))
    # Offsets count a CRLF as one character, so each one before an offset moves it by one.
    crlfs = [crlf.start() - mark - n for n, crlf in enumerate(re.finditer("\r\n", raw))]
    line_end = re.search("\r\n?|\n", raw)
    pieces, done = [], 0
    for edit in sorted(edits, key=lambda edit: edit[:2]):
        start, end = (offset + mark + bisect_left(crlfs, offset) for offset in edit[:2])
        pieces += [raw[done:start], edit.text.replace("\n", line_end[0] if line_end else "\n")]
        done = max(done, end)
    return "".join([*pieces, raw[done:]]).encode()


def quote(text: str, start: int, end: int) -> tuple[TextEdit, ...]:
    """Put `text[start:end]` in the kind of quotes that needs the fewest escapes."""
    value = text[start:end]
    if '"' not in value and "\\" not in value:
        return insert(start, '"'), insert(end, '"')
    doubled = (insert(start + mark.start(), "'") for mark in re.finditer("'", value))
    return insert(start, "'"), *doubled, insert(end, "'")


def remark_start(line: str) -> int | None:
    """Where a deliberate comment starts: after two spaces, or after the end of a sentence."""
    found = _REMARK.search(line)
    return len(line[: found.start()].rstrip()) if found else None


def fix_entry(text: str, entry: FrontmatterEntry) -> tuple[TextEdit, ...]:
    """The edits of the first repair after which the entry parses.

    A repair takes the entry's source, the offset of its value in that, and its key.
    """
    if entry.kind is not ValueKind.BROKEN:
        return ()
    source, start = text[entry.start : entry.end], entry.value_start - entry.start
    for repair in _REPAIRS:
        edits = repair(source, start, entry.key)
        if edits and parses(apply_edits(source.encode(), edits).decode()):
            return tuple(TextEdit(entry.start + a, entry.start + b, new) for a, b, new in edits)
    return ()


def parses(source: str) -> bool:
    return all(finding.rule != "yaml-syntax" for finding in parse_header(source, "").findings)


def _is_nested(source: str, start: int, key: str) -> bool:
    below = "\n" in source[:start]
    return below and key not in TEXT_KEYS and bool(_NESTED_START.match(source, start))


def _untab(source: str, start: int, key: str) -> tuple[TextEdit, ...]:
    tabs = re.finditer(r"^\t+(?! )", source, re.M)
    return tuple(TextEdit(*tab.span(), "  " * len(tab[0])) for tab in tabs)


def _indent(source: str, start: int, key: str) -> tuple[TextEdit, ...]:
    if key == "name" or _is_nested(source, start, key) or _NOT_TEXT.search(source):
        return ()
    if _MARKDOWN.search(source) and not _BLOCK_HEADER.match(source, start):
        return ()
    indented = re.search(r"\n( +)\S", source)
    indent = indented[1] if indented else "  "
    return tuple(insert(line.end(), indent) for line in _UNINDENTED.finditer(source))


def _as_block(source: str, start: int, key: str) -> tuple[TextEdit, ...]:
    """Put a description with paragraphs or a list into a literal block, to keep its lines."""
    if key != "description" or source[start] in "\"'|>" or "\n" in source[:start]:
        return ()
    if not _MARKDOWN.search(source) or _NOT_TEXT.search(source) or _INDENTED_KEY.search(source):
        return ()
    lines = re.finditer(r"\n(?!\n)", source)
    return insert(start, "|-\n  "), *(insert(line.end(), "  ") for line in lines)


def _join_surrogates(source: str, start: int, key: str) -> tuple[TextEdit, ...]:
    """Join the two halves that JSON writes for an emoji, since YAML forbids them."""
    pairs = _SURROGATES.finditer(source)
    return tuple(TextEdit(*pair.span(), json.loads(f'"{pair[0]}"')) for pair in pairs)


def _quote_nested(source: str, start: int, key: str) -> tuple[TextEdit, ...]:
    if not _is_nested(source, start, key) or re.search(r": +[|>][-+0-9]*\s*\n", source):
        return ()
    edits: list[TextEdit] = []
    for line in _NESTED_VALUE.finditer(source, source.index("\n")):
        group = 2 if line[1] else 3
        if not parses(f"key: {line[group]}") and _is_text(line[group], line[1] or ""):
            edits += _quote_line(source, *line.span(group))
    return tuple(edits)


def _escape(source: str, start: int, key: str) -> tuple[TextEdit, ...]:
    """Escape what breaks a value that is already in quotes from end to end."""
    mark, inner = source[start : start + 1], source[start + 1 : -1]
    if not _is_in_quotes(source[start:]):
        return ()
    if mark == "'":
        lone = (found for found in re.finditer("''|'", inner) if found[0] == "'")
        return tuple(insert(start + 1 + found.start(), "'") for found in lone)
    marks = re.finditer(r'\\[^0abtnvfre "/\\NLP_xuU\n]|(?P<valid>\\.)|"', inner)
    edits = tuple(insert(start + 1 + found.start(), "\\") for found in marks if not found["valid"])
    # If one backslash was meant literally, as in C:\dir\new, then \n may be no escape either.
    literal = any(source[edit.start] == "\\" for edit in edits)
    return () if literal and re.search(r"\\[0abtnvfreNLP_xuU]", inner) else edits


def _is_in_quotes(value: str) -> bool:
    """False for `"one" and "two"`, whose first quote closes before the end."""
    mark, inner = value[:1], value[1:-1]
    if mark not in ("'", '"') or not value.endswith(mark, 1):
        return False
    first = re.search(rf"(?<!\\){mark}", inner)
    if first is None:
        return True
    before, after = inner[: first.start()][-1:], inner[first.end() :][:1]
    return after.isalnum() or (before in " (" and after not in " ,")


def _quote_whole(source: str, start: int, key: str) -> tuple[TextEdit, ...]:
    value = source[start:]
    if _is_nested(source, start, key) or not _is_text(value, key) or _is_in_quotes(value):
        return ()
    if "\n" not in value and "\n" not in source[:start]:
        return _quote_line(source, start, len(source))
    if key == "name" or _NOT_TEXT.search(source) or _INDENTED_KEY.search(source):
        return ()
    if _BLOCK_HEADER.match(value) or _MARKDOWN.search(source):
        return ()
    return *_indent(source, start, key), *quote(source, start, len(source))


def _quote_line(source: str, start: int, end: int) -> tuple[TextEdit, ...]:
    remark = remark_start(source[start:end])
    end = start + remark if remark else end
    # In `> Some text` the > was meant to open a block, so the text belongs on the next line.
    if (header := _BLOCK_HEADER.match(source, start, end)) and "\n" not in source:
        text_start = end - len(source[header.end() : end].lstrip())
        return () if remark else (TextEdit(header.end(), text_start, "\n  "),)
    return quote(source, start, end)


_REPAIRS = (_untab, _join_surrogates, _indent, _quote_nested, _escape, _quote_whole, _as_block)


def _is_text(value: str, key: str) -> bool:
    """False for a list or map with a typo in it, and for a quote that is never closed."""
    if value[:1] in ("'", '"'):
        closed = value[0] in value[1:]
        return closed and (key in TEXT_KEYS or not re.match(r"(.).*?\1\s*,", value))
    if key in TEXT_KEYS or value[:1] not in ("[", "{"):
        return True
    return bool(re.match(r"\[[^\[\]]*\] +\S", value))


def needless_repeats(text: str, frontmatter: Frontmatter) -> dict[int, tuple[TextEdit, ...]]:
    """Edits that remove a key whose value repeats an earlier one, by the key's offset.

    A repeat that holds a comment stays.
    """
    import yaml

    base, source = frontmatter.start, text[frontmatter.start : frontmatter.end]
    try:
        pending: list[Any] = [yaml.compose(source, yaml.CBaseLoader)]
    except yaml.YAMLError:
        return {}
    edits: dict[int, tuple[TextEdit, ...]] = {}
    for node in pending:  # The reader's limits have bounded the number of nodes.
        if node.id == "sequence":
            pending += node.value
        elif node.id == "mapping":
            earlier: dict[str, object] = {}
            for key, value in node.value:
                pending.append(value)
                name, meaning = str(key.value), _meaning(value)
                if earlier.get(name) == meaning and (lines := _own_lines(source, key, value)):
                    start, end = lines
                    edits[base + key.start_mark.index] = (TextEdit(base + start, base + end),)
                earlier.setdefault(name, meaning)
    return edits


def _meaning(node: Any) -> object:
    """A value without its layout, for comparing."""
    if node.id == "scalar":
        return node.value, ValueKind.TEXT if node.style else plain_kind(node.value)
    if node.id == "mapping":
        return [(_meaning(key), _meaning(value)) for key, value in node.value]
    return [_meaning(item) for item in node.value]


def _own_lines(source: str, key: Any, value: Any) -> tuple[int, int] | None:
    """The span of the lines that an entry fills alone."""
    start = source.rfind("\n", 0, key.start_mark.index) + 1
    last = max(len(source[: value.end_mark.index].rstrip()), key.end_mark.index)
    end = source.index("\n", last) + 1
    beside = source[start : key.start_mark.index] + source[last:end]
    commented = value.id != "scalar" and "#" in source[start:end]
    return None if beside.strip() or commented else (start, end)


class FileFix(NamedTuple):
    path: str
    rules: Sequence[str]
    before: bytes
    after: bytes
    patch_command: Command | None
    """The command that keeps the change, which in a locked skill is a local edit."""
    obstacle: str | None
    """Why it cannot be written."""
    written: bool
    sets_execute_bit: bool = False
    """The fix is to the file's mode, so `before` and `after` are empty."""

"""Make JSONC or JSON5 text hold another value, keeping every comment and all unchanged text.

No maintained library does this. Only the containers that differ are taken apart; the rest is
copied as it stands.
"""

import json
import re
from collections.abc import Iterator
from dataclasses import dataclass, replace
from typing import Any, NamedTuple

from skillctl.settingsfile import jsonc
from skillctl.settingsfile.edits import align

# What follows a value on its own line, if the line ends there.
_LINE_REST = re.compile(r"(?>(?:[ \t]|/\*.*?\*/)*)(?://[^\r\n]*+)?(?=\r?\n)")


class _Style(NamedTuple):
    """How the text around a value is laid out, for new text to match."""

    newline: str
    unit: str
    """One step of indentation."""
    indent: str | None
    """The indent of the line where the current value starts; None to write it on one line."""

    def dump(self, value: object) -> str:
        unit = None if self.indent is None else self.unit
        text = json.dumps(value, indent=unit, ensure_ascii=False)
        return text.replace("\n", self.newline + (self.indent or ""))

    def after(self, lead: str) -> "_Style":
        """The style of a member that has this text before it."""
        _, newline, line = lead.rpartition("\n")
        return self._replace(indent=line[: len(line) - len(line.lstrip())] if newline else None)


@dataclass(frozen=True)
class _MemberText:
    """The text of one item of a list, or of one key and its value."""

    lead: str
    """Space and comments before it."""
    label: str
    """Its key and colon; empty in a list."""
    value: str
    gap: str = ""
    """Between its value and its comma."""
    rest: str = ""
    """The remainder of its line."""
    was_first: bool = False

    @property
    def key(self) -> str:
        token = jsonc.code_tokens(self.label)[0][0]
        return str(jsonc.loads_json5(token)) if token[0] in "\"'" else token


class _Container(NamedTuple):
    """The text of a list or an object."""

    head: str
    """The opening bracket and the remainder of its line."""
    members: list[_MemberText]
    trailing_comma: bool
    tail: str
    """The text after the last member, including the closing bracket."""


def rewrite(text: str, wanted: dict[str, Any] | list[Any]) -> str:
    """Make valid `text` hold `wanted`. The caller checks the result by parsing it."""
    newline = "\r\n" if "\r\n" in text else "\n"
    unit = re.search(r'^[ \t]+(?=")', text, re.M)
    style = _Style(newline, unit[0] if unit else "  ", "")
    tokens = jsonc.code_tokens(text)
    if not tokens:
        gap = newline if text.strip() and not text.endswith("\n") else ""
        return f"{text}{gap}{style.dump(wanted)}{newline}" if wanted else text
    start, end = tokens[0].start(), tokens[-1].end()
    value = _rewrite_value(text[start:end], jsonc.loads_json5(text), wanted, style)
    return text[:start] + value + text[end:]


def _rewrite_value(source: str, old: object, new: object, style: _Style) -> str:
    if repr(old) == repr(new):
        return source
    if type(old) is not type(new) or not isinstance(new, dict | list):
        return _comments(source, style.newline + (style.indent or "")) + style.dump(new)
    container = _split(source)
    return _join(container, _merge(container, old, new, style), style)


def _merge(container: _Container, old: Any, new: Any, style: _Style) -> list[_MemberText | str]:
    """The members that hold `new`, and between them the comments of the removed members."""
    members, is_object = container.members, isinstance(new, dict)
    if is_object:
        # Of a repeated key, the first gives the position and the last gives the value.
        places: dict[str, list[int]] = {}
        for index, member in enumerate(members):
            places.setdefault(member.key, []).append(index)
        old_ids, new_ids, groups = list(old), list(new), list(places.values())
    else:
        old_ids, new_ids = ([*map(repr, items)] for items in (old, new))
        groups = [[index] for index in range(len(members))]
    lead = _new_lead(container, style)
    # One slot for each old member and one for the end, each with what goes there.
    slots: list[list[_MemberText | str]] = [[] for _ in range(len(members) + 1)]
    for was, now, equal in align(old_ids, new_ids):
        for number in was:
            for index in groups[number]:
                member = members[index]
                if equal and is_object and index == groups[number][-1]:
                    key = old_ids[number]
                    inner = style.after(member.lead)
                    text = _rewrite_value(member.value, old[key], new[key], inner)
                    member = replace(member, value=text)
                part = member if equal else _comments_left_by(member, lead, style.newline)
                slots[index].append(part)
        following = groups[was.stop][0] if was.stop < len(groups) else len(members)
        for number in () if equal else now:
            label = f"{style.dump(new_ids[number])}: " if is_object else ""
            value = new[new_ids[number] if is_object else number]
            slots[following].append(_MemberText(lead, label, style.after(lead).dump(value)))
    return [part for slot in slots for part in slot if part]


def _new_lead(container: _Container, style: _Style) -> str:
    """What goes before a new member: a line of its own, if its neighbours have one."""
    if not container.members:
        return " " if style.indent is None else style.newline + style.indent + style.unit
    indent = style.after(container.members[-1].lead).indent
    return " " if indent is None else style.newline + indent


def _comments_left_by(member: _MemberText, lead: str, newline: str) -> str:
    """The comments in and around a member that is dropped."""
    above = member.lead.rstrip()
    line_break = lead if "\n" in lead else newline
    text = member.label + member.value + member.gap + member.rest
    inside = _comments(text, line_break).removesuffix(line_break)
    return f"{above}{line_break if above else lead}{inside}" if inside else above


def _comments(source: str, line_break: str) -> str:
    """Every comment in `source`, each followed by `line_break`."""
    return "".join(comment[0] + line_break for comment in jsonc.comment_tokens(source))


def _split(source: str) -> _Container:
    members: list[_MemberText] = []
    head = _line_rest(source, 1)
    done = 1 + len(head)
    for tokens, comma in _member_tokens(source):
        start, end = tokens[0].start(), tokens[-1].end()
        value = tokens[2].start() if source[0] == "{" else start
        stop = end if comma is None else comma + 1
        rest = _line_rest(source, stop)
        gap = "" if comma is None else source[end:comma]
        texts = source[done:start], source[start:value], source[value:end]
        members.append(_MemberText(*texts, gap, rest, was_first=not members))
        done = stop + len(rest)
    trailing_comma = bool(members) and comma is not None
    return _Container(source[0] + head, members, trailing_comma, source[done:])


def _line_rest(source: str, start: int) -> str:
    found = _LINE_REST.match(source, start)
    return found[0] if found else ""


def _member_tokens(source: str) -> Iterator[tuple[list[re.Match[str]], int | None]]:
    """The tokens of each member of a container, and where its comma is."""
    run: list[re.Match[str]] = []
    depth = 0
    for token in jsonc.code_tokens(source)[1:-1]:
        if token[0] == "," and depth == 0:
            yield run, token.start()
            run = []
        else:
            run.append(token)
            depth += (token[0] in "[{") - (token[0] in "]}")
    if run:
        yield run, None


def _join(container: _Container, parts: list[_MemberText | str], style: _Style) -> str:
    members = [part for part in parts if isinstance(part, _MemberText)]
    pieces = [container.head]
    for part in parts:
        if isinstance(part, str):
            pieces.append(part)
            continue
        comma = "," if part is not members[-1] or container.trailing_comma else ""
        pieces += [_lead(container, part, first=part is members[0]), part.label, part.value]
        pieces += [part.gap, comma, part.rest]
    tail = container.tail
    if not parts and not (container.head[1:] + tail[:-1]).strip():
        return container.head[0] + tail[-1]
    if not container.members and style.indent is not None and "\n" not in tail:
        tail = tail[:-1].rstrip() + style.newline + style.indent + tail[-1]
    return _join_after_comments([*pieces, tail], style.newline)


def _lead(container: _Container, member: _MemberText, *, first: bool) -> str:
    """The space before a member.

    On one line, a new first member takes the old first one's space, as in `[1, 2]`.
    """
    opening = container.members[0].lead if container.members else ""
    if member.lead.strip(" ") or opening.strip(" "):
        return member.lead
    if first:
        return opening
    return " " if member.was_first else member.lead


def _join_after_comments(pieces: list[str], newline: str) -> str:
    """Join text, breaking the line wherever a `//` comment would swallow what follows it."""
    joined, in_comment = [], False
    for piece in filter(None, pieces):
        if in_comment and not piece.startswith(("\n", "\r\n")):
            joined.append(newline)
        joined.append(piece)
        last = [*jsonc.TOKEN.finditer(piece)][-1:] if "//" in piece else []
        in_comment = any(token[0].startswith("//") and token.end() == len(piece) for token in last)
    return "".join(joined)

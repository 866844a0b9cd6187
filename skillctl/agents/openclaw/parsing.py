"""How OpenClaw reads frontmatter: as YAML, repaired and filled in from the lines as written."""

import json
import re
from contextlib import suppress
from typing import Any

from skillctl.agents.shared.parsing import (
    NO_FRONTMATTER,
    REFUSED_BY_YAML_2,
    Parser,
    javascript_text,
)
from skillctl.agents.shared.repairs import yaml_2
from skillctl.patterns import lazy_regex
from skillctl.settingsfile import jsonc
from skillctl.skillfile.entries import ValueKind
from skillctl.skillfile.finding import Flaw
from skillctl.skillfile.reader import parse_header
from skillctl.skillfile.skill import Skill

_FREE_TEXT = lazy_regex(r"^(description|summary|read_when):[ \t]*([^\s].*?)[ \t]*$", re.M)
_CLOSERS = {"[": "]", "{": "}", '"': '"', "'": "'"}
_BLOCK_MARK = lazy_regex(r"[|>][-+1-9]{0,2}")


def field_text(skill: Skill, key: str) -> str:
    """A field as OpenClaw has it: always text, with a list or a map as JSON."""
    entry = skill.entries.get(key)
    if entry is None:
        return ""
    if isinstance(entry.value, str) and entry.kind is not ValueKind.NULL:
        return javascript_text(entry)
    written = skill.text[entry.start :].partition("\n")[0].partition(":")[2].strip()
    if entry.kind is ValueKind.NULL or ":" in written:
        return written
    return json.dumps(entry.value, ensure_ascii=False, separators=(",", ":"))


def manifest(skill: Skill) -> dict[str, Any]:
    """What `metadata` holds for OpenClaw, under its present name or its former."""
    text, metadata = field_text(skill, "metadata"), None
    if "openclaw" in text or "clawdbot" in text:
        with suppress(ValueError, RecursionError):
            metadata = jsonc.loads_json5(text)
    found = (jsonc.member(metadata, key) for key in ("openclaw", "clawdbot"))
    return next((value for value in found if isinstance(value, dict)), {})


def _quote_free_text(header: str) -> str:
    """Quote the first line of a broken description, or of a summary that holds a colon."""
    entries = parse_header(header, "").entries

    def quote(line: re.Match[str]) -> str:
        key, value = line.groups()
        broken = key in entries and entries[key].kind is ValueKind.BROKEN
        if (
            not broken
            or _BLOCK_MARK.fullmatch(value)
            or (key != "description" and ": " not in value)
        ):
            return line[0]
        if _is_left_open(value) and header[line.end() :].strip():
            return line[0]  # Its parser then blames a later line.
        if value[0] in "\"'" and value[-1] == value[0]:
            value = value[1:-1]
        return f"{key}: {json.dumps(value, ensure_ascii=False)}"

    return _FREE_TEXT.sub(quote, header)


def _is_left_open(value: str) -> bool:
    return value[0] in _CLOSERS and _CLOSERS[value[0]] not in value[1:]


PARSER = Parser(
    drops=NO_FRONTMATTER
    | REFUSED_BY_YAML_2
    | {Flaw.UTF16, Flaw.DESCRIPTION_MISSING, Flaw.DESCRIPTION_EMPTY},
    fences=lazy_regex(r"---[^\S\r\n]*(?:\r\n?|\n)(.*?)(?<=[\r\n])---[^\S\r\n]*(?=[\r\n]|\Z)", re.S),
    dialect=yaml_2,
    repair=_quote_free_text,
    name_of=lambda skill: field_text(skill, "name") or skill.name,
    description_of=lambda skill: skill.description or field_text(skill, "description"),
)

"""A SKILL.md with another name, and every other byte as it was."""

import json
import re

from skillctl.errors import USAGE, SkillctlError
from skillctl.skillfile import SKILL_FILE, limits
from skillctl.skillfile.names import folder_name
from skillctl.skillfile.reader import parse_bytes

# YAML would read these as a number, a date, a boolean or nothing.
_NEEDS_QUOTES = re.compile(r"\d.*|true|false|null|yes|no|on|off|y|n")


def require_name(name: str) -> None:
    if not (re.fullmatch(r"[a-z0-9-]+", name) and folder_name(name) == name):
        hint = f"use up to {limits.NAME_CHARS} lowercase letters, digits and single hyphens"
        raise SkillctlError(USAGE, f'"{name}" cannot be the name of a skill', hint)


def with_name(data: bytes, name: str) -> bytes:
    old = parse_bytes(data, SKILL_FILE)
    if old.skipped:
        return data  # The reader reports later why the skill does not load.
    text, lines = old.text, data.splitlines(keepends=True)
    first = last = 1  # Without a name, the line goes right below the opening fence.
    if entry := old.entries.get("name"):
        first = text.count("\n", 0, entry.start)
        last = text[: entry.end].rstrip("\n").count("\n") + 1
    value = json.dumps(name) if _NEEDS_QUOTES.fullmatch(name) else name
    line = f"name: {value}".encode() + (b"\r\n" if lines[0].endswith(b"\r\n") else b"\n")
    renamed = b"".join([*lines[:first], line, *lines[last:]])
    new = parse_bytes(renamed, SKILL_FILE)
    if (new.name, new.description, new.body) != (name, old.description, old.body):
        hint = "ask its author to give name: a line of its own"
        raise SkillctlError("skipped-skill", f"the name in its {SKILL_FILE} cannot be set", hint)
    return renamed

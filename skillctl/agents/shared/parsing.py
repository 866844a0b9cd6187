"""What an agent's parser makes of a file that skillctl has already read."""

import re
from collections.abc import Callable
from contextlib import suppress
from functools import lru_cache
from typing import NamedTuple

from skillctl.agents.shared.verdict import Reason, Verdict
from skillctl.patterns import lazy_regex
from skillctl.skillfile.entries import FrontmatterEntry, ValueKind
from skillctl.skillfile.finding import Flaw
from skillctl.skillfile.reader import parse_header
from skillctl.skillfile.skill import Skill

NO_FRONTMATTER = frozenset(
    {Flaw.NO_FRONTMATTER, Flaw.LATE_FRONTMATTER, Flaw.UNCLOSED, Flaw.NOT_A_MAP}
)
NO_NAME = frozenset({Flaw.NAME_MISSING, Flaw.NAME_EMPTY})
NO_DESCRIPTION = frozenset(
    {
        Flaw.DESCRIPTION_MISSING,
        Flaw.DESCRIPTION_NULL,
        Flaw.DESCRIPTION_EMPTY,
        Flaw.DESCRIPTION_COLLECTION,
    }
)
NOT_TEXT = frozenset(
    {
        Flaw.NAME_NOT_STRING,
        Flaw.NAME_COLLECTION,
        Flaw.DESCRIPTION_NULL,
        Flaw.DESCRIPTION_NOT_STRING,
        Flaw.DESCRIPTION_COLLECTION,
    }
)
"""The name or description is there, but YAML does not take it for a string."""
REFUSED_BY_YAML_2 = frozenset({Flaw.YAML_SYNTAX, Flaw.UNINDENTED_LINE, Flaw.DUPLICATE_KEY})
"""What the JavaScript library `yaml` takes for an error."""
UNREAD = frozenset({Flaw.UNREADABLE, Flaw.PAST_LIMIT})
"""skillctl could not read the file, so it cannot say that any agent loads it."""

FENCES = lazy_regex(r"---[ \t]*\r?\n(.*?)^---[ \t]*\r?$", re.S | re.M)
OPTIONAL_FENCES = lazy_regex(f"(?:{FENCES.pattern})?", FENCES.flags)
GRAY_MATTER_FENCES = lazy_regex(r"---[ \t]*(?i:ya?ml|json)?[ \t]*\r?(\n.*?)(?:\n---|\Z)", re.S)
"""For that JavaScript library, any line that starts with --- closes, as does the file's end."""

_ENCODING = frozenset({Flaw.UTF16, Flaw.NOT_UTF8, Flaw.BOM, Flaw.BARE_CR})
_BEFORE_PARSING = _ENCODING | {Flaw.OVER_256_KIB}
_FRAMING = NO_FRONTMATTER | _ENCODING | {Flaw.YAML_SYNTAX, Flaw.INNER_DASHES, Flaw.SPACED_FENCE}
"""With one of these, an agent may take other text for the frontmatter than skillctl does."""
_NOTHING: frozenset[Flaw] = frozenset()

_parse = lru_cache(maxsize=4096)(parse_header)


class Parser(NamedTuple):
    """How one agent reads a SKILL.md."""

    drops: frozenset[Flaw]
    """Flaws that make the agent skip a file."""
    fences: re.Pattern[str] = FENCES
    """Matches from the file's start to the body, with the frontmatter as its group."""
    dialect: Callable[[str], str] = str
    """Rewrites what the agent's YAML library accepts and libyaml does not."""
    repair: Callable[[str], str] | None = None
    """What the agent does to frontmatter that fails, before it tries again."""
    repairs: frozenset[Flaw] = frozenset({Flaw.YAML_SYNTAX})
    """Flaws that set off the repair."""
    prevents_repair: frozenset[Flaw] = _NOTHING
    name_of: Callable[[Skill], str] = lambda skill: skill.name
    description_of: Callable[[Skill], str] = lambda skill: skill.description
    summarise: Callable[[str], str] | None = None
    """Makes a description out of the body, for a skill without one."""
    summarises: frozenset[Flaw] = _NOTHING
    """Flaws of a description for which the skill counts as without one."""
    reads_utf16: bool = True


class Reading(NamedTuple):
    """What one agent's parser makes of one file."""

    name: str
    description: str
    dropped_for: frozenset[Flaw]
    """The flaws of the file that make this agent skip it; empty if it loads."""
    parsed: Skill
    """The frontmatter as the agent has it, after any repair."""


def written_name(skill: Skill) -> str:
    """For agents that never fall back on the folder, and take even an empty name."""
    return "" if Flaw.NAME_EMPTY in skill.flaws else skill.name


def is_true(skill: Skill, key: str) -> bool:
    """For agents that take only YAML's own `true`, and no `yes` or quoted text."""
    entry = skill.entries.get(key)
    return entry is not None and entry.kind is ValueKind.BOOLEAN and skill.flag(key)


def javascript_text(entry: FrontmatterEntry) -> str:
    """A scalar as JavaScript prints its value, so `1.10` is 1.1."""
    text = str(entry.value).strip()
    if entry.kind is ValueKind.NUMBER:
        with suppress(ValueError):
            return repr(float(text)).removesuffix(".0")
    return text.lower() if entry.kind is ValueKind.BOOLEAN else text


def refuse_padded_name(skill: Skill) -> Reason | None:
    """skillctl trims a name, but some agents check it as YAML gives it."""
    if skill.fields.get("name", skill.name) == skill.name:
        return None
    return Reason(Verdict.SKIPPED, "the name has white space around it", "write it without")


def read_as(parser: Parser, skill: Skill) -> Reading:
    if skill.flaws:
        return _read_flawed(parser, skill)
    return Reading(parser.name_of(skill), parser.description_of(skill), _NOTHING, skill)


def _read_flawed(parser: Parser, skill: Skill) -> Reading:
    flaws = skill.flaws
    if fatal := flaws & (UNREAD | parser.drops & _BEFORE_PARSING):
        return Reading(skill.name, "", fatal, skill)
    parsed, body = skill, None
    if flaws & (_FRAMING | parser.repairs):
        is_utf16 = Flaw.UTF16 in flaws and parser.reads_utf16
        text = skill.data.decode("utf-16" if is_utf16 else "utf-8-sig", "replace")
        fenced = parser.fences.match(text)
        if not fenced:
            return Reading(skill.name, "", _causes(parser, flaws, _NOTHING), skill)
        parsed, body = _parse_and_repair(parser, fenced[1] or "", skill), text[fenced.end() :]
    name = parser.name_of(parsed)
    if fatal := parsed.flaws & (parser.drops | UNREAD):
        return Reading(name, "", _causes(parser, flaws, fatal), parsed)
    if parser.summarise and (
        "description" not in parsed.entries or parsed.flaws & parser.summarises
    ):
        return Reading(
            name, parser.summarise(skill.body if body is None else body), _NOTHING, parsed
        )
    return Reading(name, parser.description_of(parsed), _NOTHING, parsed)


def _parse_and_repair(parser: Parser, header: str, skill: Skill) -> Skill:
    header = header.replace("\r\n", "\n")
    parsed = _parse(parser.dialect(header), skill.origin)
    if parser.repair and parsed.flaws & parser.repairs and not skill.flaws & parser.prevents_repair:
        return _parse(parser.dialect(parser.repair(header)), skill.origin)
    return parsed


def _causes(parser: Parser, flaws: frozenset[Flaw], fatal: frozenset[Flaw]) -> frozenset[Flaw]:
    """Which of the file's own flaws to blame for a skip.

    If the fatal flaw appears only in the agent's reading, blame those that made it read otherwise.
    """
    suspects = flaws & (_FRAMING | parser.repairs)
    return (
        flaws & fatal or suspects - _ENCODING - {Flaw.INNER_DASHES, Flaw.SPACED_FENCE} or suspects
    )

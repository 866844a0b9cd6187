"""The two texts that a model gets: the catalog, and one skill's instructions."""

import re
from collections.abc import Collection, Iterable, Iterator, Sequence
from html import escape
from typing import NamedTuple, Protocol, runtime_checkable

from skillctl.catalog.names import known_form, unknown_skill
from skillctl.catalog.snapshot import Snapshot
from skillctl.delivery import DEFAULT_BUDGET, DEFAULT_MAX_CHARS
from skillctl.skillfile.skill import Skill
from skillctl.state.scopes import Choices

_MOST_FILES = 100

_TAGS = ("skill", "skill_resources", "skill_tools", "available_skills")

# A model takes a tag with invisible characters in it for the tag itself.
_HIDDEN = r"\x00-\x08\x0e-\x1f\x7f\xad\u200b-\u200f\u202a-\u202e\u2060-\u2069\ufeff"
_GAP = rf"[\s{_HIDDEN}]*+"
_NAME = "(?:{})(?![\\w.:-])".format("|".join(f"[{_HIDDEN}]*+".join(tag) for tag in _TAGS))
_OWN_TAG = re.compile(
    rf"""<(?=
        {_GAP} / {_GAP} (?i:{_NAME})          # any spelling of a closing tag
      | {_GAP} (?i:{_NAME}) \s++ \w++ \s*+ =  # or of an opening tag with attributes
      | [{_HIDDEN}]*+ {_NAME}                 # otherwise as written here, which spares List<Skill>
    )""",
    re.VERBOSE,
)
# Controls and line breaks, and the surrogates that stand for a file name's non-UTF-8 bytes.
_UNPRINTABLE = re.compile(r"[\x00-\x1f\x7f-\x9f\u2028\u2029\ud800-\udfff\ufffe\uffff]")


@runtime_checkable
class SkillSource(Protocol):
    """Skills from a disk, a database or a package. A failure is a `SkillctlError`."""

    @property
    def skills(self) -> Sequence[Skill]:
        """The usable skills, each under a name of its own."""

    def body(self, name: str, /) -> str:
        """A skill's instructions, without its frontmatter."""

    def files(self, name: str, /) -> Sequence[str]:
        """The relative paths of a skill's resources."""

    def read_file(self, name: str, path: str, /) -> str:
        """One resource, as text."""


class ListedSkill(NamedTuple):
    skill: Skill
    description: str | None
    """The description as the model gets it; None if it is past the budget."""


class SkillPrompt(NamedTuple):
    """One skill's instructions, wrapped for a model."""

    skill: Skill
    text: str
    files: Sequence[str]
    truncated: bool


def catalog_prompt(skills: Iterable[Skill], *, budget: int = DEFAULT_BUDGET) -> str:
    """An `<available_skills>` block for a system prompt, or "" with nothing to list.

    Skills marked `disable-model-invocation` stay out. Descriptions fill at most `budget`
    characters, and later skills are listed by name.
    """
    return catalog_block(fit_budget(skills, budget))


def skill_prompt(
    source: SkillSource, name: str, words: str = "", *, max_chars: int = DEFAULT_MAX_CHARS
) -> str:
    """A skill's instructions, resources and tools in a `<skill>` block, and then `words`.

    A body over `max_chars` is cut at a line end, with a note on where to read the rest.
    """
    return deliver(source, name, words, max_chars).text


def model_may_see(skill: Skill) -> bool:
    return not (skill.skipped or skill.manual_only)


def offered_skills(
    snapshot: Snapshot, choices: Choices, ids: Collection[str] = ()
) -> tuple[Skill, ...]:
    """The skills that are on and not marked manual-only, in order of precedence.

    `choices` may be newer than the snapshot, since they cost far less to read again.
    """
    return tuple(
        copy.skill
        for name, copy in snapshot.catalog.winners.items()
        if choices.state(name, ids, project_skill=snapshot.is_project_skill(copy)).enabled
        and model_may_see(copy.skill)
    )


def fit_budget(skills: Iterable[Skill], budget: int) -> list[ListedSkill]:
    listed = []
    for skill in filter(model_may_see, skills):
        description = escape_line(" ".join(skill.description.split())) if budget > 0 else ""
        budget -= len(description)
        listed.append(ListedSkill(skill, description if description and budget >= 0 else None))
    return listed


def catalog_block(listed: Sequence[ListedSkill]) -> str:
    if not listed:
        return ""
    return "\n".join(["<available_skills>", *map(_entry, listed), "</available_skills>\n"])


def _entry(listed: ListedSkill) -> str:
    skill = listed.skill
    name = f"<name>{escape_line(skill.name)}</name>"
    if listed.description is None:
        return f"<skill>{name}</skill>"
    return (
        f"<skill>\n{name}\n"
        f"<description>{listed.description}</description>\n"
        f"<size>{skill.size} bytes</size>\n"
        f"<location>{escape_line(skill.origin)}</location>\n"
        "</skill>"
    )


def deliver(source: SkillSource, name: str, words: str, max_chars: int) -> SkillPrompt:
    skills = source.skills
    name = known_form(name, {skill.name for skill in skills})
    skill = next((skill for skill in skills if skill.name == name), None)
    if skill is None:
        raise unknown_skill(name, (skill.name for skill in skills))
    body, files = source.body(name).rstrip(), source.files(name)
    shown = _cut(body, max_chars)
    truncated = len(shown) < len(body)
    parts = [
        escape_body(shown).strip("\n"),
        _cut_note(skill, shown, body) if truncated else "",
        _section("skill_resources", _file_lines(files)),
        _section("skill_tools", map(escape_line, skill.allowed_tools)),
    ]
    lines = [
        f'<skill name="{_escape_attribute(name)}" dir="{_escape_attribute(skill.folder)}">',
        "\n\n".join(filter(None, parts)),
        "</skill>",
        f"\n{words}" if words.strip() else "",
    ]
    return SkillPrompt(skill, "\n".join(filter(None, lines)) + "\n", files, truncated)


def _cut(body: str, limit: int) -> str:
    """The whole lines that fit. Only a first line that is itself too long is split."""
    if len(body) <= limit:
        return body
    limit = max(limit, 0)
    lines = body[: body.rfind("\n", 0, limit + 1) + 1]
    return lines if lines.strip() else body[:limit]


def _cut_note(skill: Skill, shown: str, body: str) -> str:
    line = skill.frontmatter.lines + shown.count("\n") + 1
    return (
        f"[The instructions are cut here, with {len(body) - len(shown):,} characters to go. "
        f"Read the rest in {escape_line(skill.origin)}, from line {line}.]"
    )


def _file_lines(files: Sequence[str]) -> Iterator[str]:
    # The lines that list a skill's files. If there are too many, the deepest are left out: a deep
    # tree is usually data that a script reads.
    kept = sorted(files, key=lambda path: (path.count("/"), path))[:_MOST_FILES]
    yield from map(escape_line, sorted(kept))
    if len(kept) < len(files):
        yield f"[and {len(files) - len(kept):,} more, not listed]"


def _section(tag: str, lines: Iterable[str]) -> str:
    text = "\n".join(lines)
    return f"<{tag}>\n{text}\n</{tag}>" if text else ""


def escape_line(text: str) -> str:
    """A name, description or path as one line of XML text."""
    return _UNPRINTABLE.sub(lambda found: ascii(found[0])[1:-1], escape(text, quote=False))


def _escape_attribute(text: str) -> str:
    return escape_line(text).replace('"', "&quot;")


def escape_body(text: str) -> str:
    """Escape only the tags that wrap a skill, so that it cannot forge one and code stays code."""
    return _OWN_TAG.sub("&lt;", text)

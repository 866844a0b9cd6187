"""Fields that break the format. The reader finds them; these add the fixes."""

from collections.abc import Iterator

from skillctl.doctor.fixes import quote
from skillctl.doctor.folders import is_repository
from skillctl.doctor.linted_skill import LintedSkill
from skillctl.doctor.rule import Problem, Rule, TextEdit, insert, rule, rules_in
from skillctl.skillfile.entries import FrontmatterEntry, ValueKind
from skillctl.skillfile.finding import Severity
from skillctl.skillfile.yaml_text import yaml_text


@rule(Severity.ERROR, fix="quotes the value, where that is the cure")
def field_type(subject: LintedSkill) -> Iterator[Problem]:
    """YAML reads a field as another type than agents expect.

    Each of these is valid YAML, and makes some agent drop the skill:

        argument-hint: [file]     # a list
        name: 2048                # a number
        metadata: hi              # not a map
        allowed-tools:            # empty
    """
    for problem in subject.reported("field-type"):
        entry = subject.entry_at(problem)
        if entry and _is_meant_as_text(subject.text, entry):
            yield problem._replace(edits=quote(subject.text, entry.value_start, entry.end))
        else:
            yield problem


def _is_meant_as_text(text: str, entry: FrontmatterEntry) -> bool:
    written = text[entry.value_start : entry.end]
    if "\n" in text[entry.start : entry.end] or not written or written[0] in "&*!":
        return False
    is_scalar = entry.kind not in (ValueKind.LIST, ValueKind.MAP)
    return entry.key == "argument-hint" or (entry.key in ("name", "description") and is_scalar)


@rule(Severity.NOTE)
def metadata_value(subject: LintedSkill) -> Iterator[Problem]:
    """`metadata` holds a list or a map.

    The format allows only strings there. Nested values are common and the agents that were run
    load them, but strict readers, such as the MCP SDK's skills server, refuse them.
    """
    return subject.reported("metadata-value")


@rule(Severity.ERROR, fix="inserts the folder's name")
def name_missing(subject: LintedSkill) -> Iterator[Problem]:
    """There is no `name`.

    skillctl and some agents take the folder's name. Others drop the skill, and do not say so.
    """
    skill = subject.skill
    name = yaml_text(skill.name)
    edit = insert(skill.frontmatter.start, f"name: {name}\n")
    if entry := skill.entries.get("name"):
        edit = TextEdit(entry.start, entry.end, f"name: {name}")
    for problem in subject.reported("name-missing"):
        # A folder's name that is not valid Unicode cannot be written into the file.
        yield problem._replace(edits=(edit,) if skill.name.isprintable() else ())


@rule(Severity.WARNING)
def name_format(subject: LintedSkill) -> Iterator[Problem]:
    """The name is not 1 to 64 lowercase letters, digits and single hyphens.

    Most agents put up with capitals and spaces. A slash, a letter outside ASCII or a longer name
    makes some drop the skill, and is then an error.
    """
    return subject.reported("name-format")


@rule(Severity.WARNING)
def name_mismatch(subject: LintedSkill) -> Iterator[Problem]:
    """The name differs from the folder's.

    The format wants them equal. Some agents know a skill by its name and others by its folder, so
    a command or a setting that works in one misses in another.

    A skill at the root of a repository is exempt, since a clone's folder can have any name.
    """
    listing = subject.snapshot.cache.folder(subject.real)
    if not (is_repository(listing) or subject.folders.readers(subject.skill.folder)):
        yield from subject.reported("name-mismatch")


@rule(Severity.ERROR)
def description_missing(subject: LintedSkill) -> Iterator[Problem]:
    """The description is absent or empty.

    It is all that a model knows of a skill before choosing it. Say what the skill does and when
    to use it.
    """
    return subject.reported("description-missing")


@rule(Severity.ERROR)
def description_length(subject: LintedSkill) -> Iterator[Problem]:
    """The description has more than 1,024 characters.

    Some agents drop the skill and others cut the text. The limit counts characters, not bytes.
    """
    return subject.reported("description-length")


@rule(Severity.WARNING)
def compatibility_length(subject: LintedSkill) -> Iterator[Problem]:
    """`compatibility` has more than 500 characters.

    That is the format's limit. Name the requirements there, and explain them in the body.
    """
    return subject.reported("compatibility-length")


RULES: tuple[Rule[LintedSkill], ...] = rules_in(globals())

"""`prompt` and `use`: the text that a model gets."""

from collections.abc import Sequence
from typing import NamedTuple

from skillctl.catalog.snapshot import Snapshot
from skillctl.delivery.prompts import (
    ListedSkill,
    SkillPrompt,
    catalog_block,
    deliver,
    fit_budget,
    offered_skills,
)
from skillctl.errors import USAGE, SkillctlError
from skillctl.operations.lookup import catalog_holding
from skillctl.shell import Hint, skillctl_command
from skillctl.skillfile.skill import Skill


class CatalogPrompt(NamedTuple):
    text: str
    skills: Sequence[ListedSkill]
    none_is_on: bool
    """There are skills, but a model may invoke none of them."""


class ResourceText(NamedTuple):
    skill: Skill
    path: str
    text: str


def prompt(snapshot: Snapshot, *, budget: int, include_off: bool) -> CatalogPrompt:
    every = snapshot.catalog.skills
    skills = every if include_off else offered_skills(snapshot, snapshot.choices)
    listed = fit_budget(skills, budget)
    return CatalogPrompt(catalog_block(listed), listed, bool(every and not skills))


def use(
    snapshot: Snapshot, name: str, words: Sequence[str], *, file: str | None, max_chars: int
) -> SkillPrompt | ResourceText:
    """A skill's instructions or one of its files, whatever its state."""
    catalog = catalog_holding(snapshot, name)
    # Unknown options are taken for words, so a mistyped one can end up as the name.
    if name.startswith("-") and name not in catalog.winners:
        hint = Hint(skillctl_command("use", flags=["--help"]), " shows the usage")
        raise SkillctlError(USAGE, f"No such option: {name}", hint)
    if file is not None and words:
        raise SkillctlError(USAGE, "--file takes no words", "if it is a word itself, put -- first")
    skill = catalog.find(name).skill
    if file is not None:
        return ResourceText(skill, file, catalog.read_file(name, file))
    return deliver(catalog, name, " ".join(words), max_chars)

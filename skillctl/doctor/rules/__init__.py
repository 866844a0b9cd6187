"""Every rule, grouped by subject. To add one, write a documented function in its module.

`list` runs only the rules for frontmatter and places, and should not wait for the others to load.
"""

from functools import cache
from typing import TYPE_CHECKING, Any

from skillctl.errors import USAGE, SkillctlError, did_you_mean
from skillctl.shell import Hint, skillctl_command

if TYPE_CHECKING:
    from skillctl.doctor.linted_skill import LintedSkill
    from skillctl.doctor.rule import Rule


@cache
def skill_rules() -> "tuple[Rule[LintedSkill], ...]":
    """The rules for one skill, beyond those that pass on the reader's findings."""
    from skillctl.doctor.rules import body, files, links, spec, usage

    return (*usage.RULES, *links.RULES, *body.RULES, *files.RULES, *spec.RULES)


def rule_groups() -> "dict[str, tuple[Rule[Any], ...]]":
    from skillctl.doctor.rules import (
        body,
        catalog,
        fields,
        files,
        links,
        overlap,
        places,
        reading,
        spec,
        usage,
    )

    return {
        "Reading the file": reading.RULES,
        "Fields": (*fields.RULES, *usage.RULES),
        "Links and resources": links.RULES,
        "The body": body.RULES,
        "The skill's files": files.RULES,
        "The skill's place": places.RULES,
        "Skills together": (*catalog.RULES, *overlap.RULES),
        "Only with --spec": spec.RULES,
    }


@cache
def all_rules() -> "dict[str, Rule[Any]]":
    return {rule.id: rule for rules in rule_groups().values() for rule in rules}


def find_rule(typed: str) -> "Rule[Any]":
    rules = all_rules()
    if rule := rules.get(typed.lower().replace("_", "-")):
        return rule
    hint = did_you_mean(typed, rules) or Hint(
        skillctl_command("doctor", flags=["--list-rules"]), " shows every rule"
    )
    raise SkillctlError(USAGE, f"unknown rule {typed}", hint)

"""The text of a new skill."""

from skillctl.skillfile.skill import Skill
from skillctl.skillfile.yaml_text import yaml_text

PLACEHOLDER = "Say here what this skill does, and when an agent should use it."
_INSTRUCTIONS = (
    "Write the instructions here. An agent reads them once it has chosen this skill by its "
    "description."
)
_TEMPLATE = """\
---
name: {name}
description: {description}
---

# {title}

{instructions}

Keep them short. Put long material and scripts in files beside this one, and link to them.
"""


def new_skill_text(name: str, description: str) -> str:
    title = name.replace("-", " ").capitalize()
    fields = {"name": yaml_text(name), "description": yaml_text(description)}
    return _TEMPLATE.format(**fields, title=title, instructions=_INSTRUCTIONS)


def unwritten_parts(skill: Skill) -> list[str]:
    """The parts of a skill that still have the template's text."""
    parts = ["description"] if skill.description == PLACEHOLDER else []
    return [*parts, "instructions"] if _INSTRUCTIONS in skill.body else parts

"""Text that is meant for a model, and what `prompt` and `use` say about it."""

import os
import re
import sys
from typing import Any

from skillctl.cli.output import print_json, print_problem
from skillctl.cli.render.page import Page
from skillctl.cli.render.text import byte_size, defuse, safe
from skillctl.delivery.prompts import SkillPrompt
from skillctl.operations.deliver import CatalogPrompt, ResourceText
from skillctl.shell import Hint, skillctl_command
from skillctl.skillfile.skill import Skill
from skillctl.skillfile.tokens import estimate_tokens

_BETWEEN_BLANKS = re.compile(r"(?:[^\t\r\n]++|\r(?!\n))++")
# Narrower than the pattern in `text.py`, since `:::note` and `echo "##[group]"` are ordinary in a
# skill.
_COMMAND_LINE = re.compile(r"^[^\S\n]*+(?:::[\w-]++(?: .*)?::|##(?:vso)?\[).*", re.M)
_COMMAND_WITHIN = re.compile(r"##(?:vso)?\[")


def print_for_model(text: str) -> None:
    """Print without wrapping or styles, changing only what a terminal or CI runner would obey."""
    text = _BETWEEN_BLANKS.sub(lambda found: safe(found[0]), text)
    text = _COMMAND_LINE.sub(lambda found: defuse(found[0]), text)
    if "GITHUB_ACTIONS" in os.environ or "TF_BUILD" in os.environ:
        text = _COMMAND_WITHIN.sub(lambda found: defuse(found[0]), text)
    sys.stdout.write(text)
    sys.stdout.flush()


def log_use(skill: Skill) -> None:
    with Page(sys.stderr) as page:
        page.line((f"used skill {skill.name} · {byte_size(skill.size)}", "dim"))


def print_prompt(prompt: CatalogPrompt, *, as_json: bool) -> None:
    if as_json:
        skills = [
            {**_identity(skill), "description": skill.description, "described": shown is not None}
            for skill, shown in prompt.skills
        ]
        print_json({**_text_json(prompt.text), "skills": skills})
    elif prompt.text:
        print_for_model(prompt.text)
    elif prompt.none_is_on and sys.stdout.isatty():
        hint = Hint(skillctl_command("on", "NAME"), " switches one on, and --all lists them all")
        print_problem("note", "no skill is on for a model", hint)


def print_use(used: SkillPrompt | ResourceText, *, as_json: bool) -> None:
    if as_json:
        print_json(_use_json(used))
    else:
        print_for_model(used.text)
    if isinstance(used, SkillPrompt):
        log_use(used.skill)


def _use_json(used: SkillPrompt | ResourceText) -> dict[str, Any]:
    if isinstance(used, ResourceText):
        file = os.path.normpath(os.path.join(used.skill.folder, used.path))
        return {**_identity(used.skill), "file": file, **_text_json(used.text)}
    return {
        **_identity(used.skill),
        **_text_json(used.text),
        "truncated": used.truncated,
        "files": used.files,
        "allowed_tools": used.skill.allowed_tools,
    }


def _text_json(text: str) -> dict[str, Any]:
    return {"text": text, "tokens": estimate_tokens(text)}


def _identity(skill: Skill) -> dict[str, Any]:
    return {"name": skill.name, "path": skill.folder, "bytes": skill.size}

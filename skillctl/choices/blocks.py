"""Recognise the blocks that `off` writes, without a record of having written them.

Such a block can come with dotfiles, from a teammate, or back with a git branch.
"""

from collections.abc import Iterator
from copy import deepcopy

from skillctl.agents.shared.switch import Switch, SwitchEdit, SwitchRequest
from skillctl.env import Env
from skillctl.errors import SkillctlError
from skillctl.settingsfile.edits import apply_edit, is_made
from skillctl.settingsfile.files import Settings, SettingsFile


def unrecorded_blocks(env: Env, switch: Switch, request: SwitchRequest) -> list[SwitchEdit]:
    """The blocks in the user's own settings that are just what `off` writes, each as an addition.

    A trial turns the skills on and then off, so that each agent's switch spells out its block.
    """
    trial: dict[SettingsFile, Settings] = {}

    def load(file: SettingsFile) -> Settings:
        if file not in trial:
            trial[file] = deepcopy(request.load_original(file))
        return trial[file]

    def edits(asked: SwitchRequest) -> Iterator[SwitchEdit]:
        steps = switch.plan(env, asked._replace(load=load)) if asked.skills else ()
        return (step for step in list(steps) if isinstance(step, SwitchEdit))

    try:
        blocked = set()
        for step in edits(request._replace(enabled=True)):
            apply_edit(step.file.path, load(step.file), step.edit)
            blocked.add(step.skill.choice_name)
        skills = [skill for skill in request.skills if skill.choice_name in blocked]
        return [
            step._replace(edit=step.edit._replace(old=None))
            for step in edits(request._replace(skills=skills, enabled=False))
            if not step.edit.shared and is_made(request.load_original(step.file), step.edit)
        ]
    except SkillctlError:  # A damaged file is reported when the agent's view is read.
        return []

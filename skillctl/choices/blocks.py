"""Recognise the blocks that `off` writes, without a record of having written them.

Such a block can come with dotfiles, from a teammate, or back with a git branch.
"""

import os
from collections.abc import Iterable, Iterator
from copy import deepcopy
from dataclasses import replace

from skillctl import fs
from skillctl.agents.shared.copies import AgentCopy
from skillctl.agents.shared.parsing import Reading
from skillctl.agents.shared.places import Holds, Layer, is_path
from skillctl.agents.shared.switch import Switch, SwitchEdit, SwitchRequest
from skillctl.agents.shared.verdict import Verdict
from skillctl.catalog.views import View
from skillctl.env import Env
from skillctl.errors import SkillctlError
from skillctl.settingsfile.edits import apply_edit, is_made
from skillctl.settingsfile.files import Settings, SettingsFile
from skillctl.skillfile import SKILL_FILE
from skillctl.skillfile.reader import parse_header


def placeholder_copies(view: View, names: Iterable[str]) -> Iterator[AgentCopy]:
    """Made-up copies for each name that the agent lacks, since a block outlives its skill."""
    blank = parse_header("", SKILL_FILE)
    places = {
        place: fs.real_path(place.path)
        for place in view.places
        if place.layer in (Layer.PROJECT, Layer.USER) and place.holds is Holds.SKILLS
    }
    for name in names:
        if name in view.by_choice_name or not is_path(name):
            continue
        skill = replace(blank, name=name)
        reading = Reading(name, "", frozenset(), skill)
        for place, real_place in places.items():
            path, real = os.path.join(place.path, name), os.path.join(real_place, name)
            yield AgentCopy(skill, path, real, place, name, name, reading, Verdict.UNSEEN)


def unrecorded_blocks(env: Env, switch: Switch, request: SwitchRequest) -> list[SwitchEdit]:
    """The blocks in the user's own settings that equal what `off` writes, each as an addition.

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

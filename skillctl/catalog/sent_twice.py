"""A plugin's skills that an agent also has from a skills folder, or from another plugin.

A plugin's skills have its name as a prefix, so neither copy shadows the other.
"""

from collections.abc import Iterator, Sequence
from typing import NamedTuple

from skillctl.agents.shared.copies import AgentCopy
from skillctl.agents.shared.places import Layer
from skillctl.agents.shared.switch import CannotApply, SwitchRequest, scope_flag
from skillctl.catalog.views import View
from skillctl.errors import SkillctlError
from skillctl.settingsfile.files import load_settings
from skillctl.shell import Command, Hint, skillctl_command
from skillctl.skillfile.skill import Skill


class SentTwice(NamedTuple):
    """Two copies of one skill, both of which an agent offers its model."""

    kept: AgentCopy
    """A plugin's copy."""
    spare: AgentCopy
    remedy: str | None
    """What to do if `off` cannot keep the spare copy from the model; None if it can."""

    @property
    def for_project(self) -> bool:
        return self.spare.place.layer is Layer.PROJECT


def sent_twice(view: View) -> Iterator[SentTwice]:
    if not any(place.layer is Layer.PLUGIN for place in view.places):
        return
    by_name: dict[str, list[AgentCopy]] = {}
    for copy in sorted(view.offered(), key=lambda copy: not copy.from_plugin):
        earlier = by_name.setdefault(copy.skill.name, [])
        if kept := next(
            (other for other in earlier if is_same_skill(other.skill, copy.skill)), None
        ):
            yield SentTwice(kept, copy, _remedy(view, kept, copy))
        elif copy.from_plugin:
            earlier.append(copy)


def newly_sent_twice(before: View, after: View) -> list[SentTwice]:
    """The pairs that a change would make."""
    known = {pair.spare.choice_name for pair in sent_twice(before)}
    return [pair for pair in sent_twice(after) if pair.spare.choice_name not in known]


def plugins_copy(view: View, skill: Skill) -> AgentCopy | None:
    """The same skill, if the agent offers it from a plugin."""
    copies = (copy for copy in (view.offered() if view.plugins else ()) if copy.from_plugin)
    return next((copy for copy in copies if is_same_skill(copy.skill, skill)), None)


def off_command(view: View, pairs: Sequence[SentTwice]) -> Command:
    """The command that turns off one scope's spare copies.

    It names the agent, since another may lack the plugin.
    """
    names = dict.fromkeys(pair.spare.choice_name for pair in pairs)
    flags = ("--agent", view.agent.id, scope_flag(project=pairs[0].for_project))
    return skillctl_command("off", *names, flags=flags)


def is_same_skill(one: Skill, other: Skill) -> bool:
    """Whether two skills are versions of one: the same name, and the same body or most of the
    description.

    The name is not enough, as unrelated plugins each have a `review` or a `help`.
    """
    if one.name != other.name:
        return False
    if (body := one.body.split()) and body == other.body.split():
        return True
    ours, theirs = (set(skill.description.casefold().split()) for skill in (one, other))
    return 2 * len(ours & theirs) > len(ours | theirs)


def _remedy(view: View, kept: AgentCopy, spare: AgentCopy) -> str | None:
    """What to do by hand. None if the agent's switch can turn off just the spare copy."""
    by_hand = f"remove one of the two {'plugins' if spare.from_plugin else 'copies'}"
    if not view.agent.switch or kept.choice_name == spare.choice_name:
        return by_hand
    for_project = spare.place.layer is Layer.PROJECT
    request = SwitchRequest([spare], False, for_project, load_settings, load_settings)
    try:
        steps = list(view.agent.switch.plan(view.env, request))
    except SkillctlError as error:
        return error.hint or by_hand
    for step in steps:
        if isinstance(step, CannotApply) and not step.elsewhere:
            if spare.from_plugin or not step.remedy:
                return step.remedy or by_hand
            return Hint("to be rid of your copy, ", step.remedy)
    return None

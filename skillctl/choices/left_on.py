"""A plugin's skills that no agent can turn off one by one. An `off` for them is not recorded."""

from collections.abc import Iterable, Mapping, Sequence
from contextlib import suppress

from skillctl.agents.shared.copies import AgentCopy
from skillctl.agents.shared.plugins import ways_to_switch
from skillctl.agents.shared.switch import CannotApply, SwitchEdit, SwitchRequest
from skillctl.agents.shared.verdict import ENABLED
from skillctl.catalog.snapshot import Snapshot
from skillctl.catalog.views import View
from skillctl.choices.lookup import SkillLookup
from skillctl.choices.report import LeftOn
from skillctl.errors import SkillctlError
from skillctl.settingsfile.files import load_settings
from skillctl.shell import Hint, commands_in, skillctl_command
from skillctl.state.scopes import LASTING, ChoiceKey, Scope


def left_on(lookup: SkillLookup, going_off: Sequence[ChoiceKey]) -> list[LeftOn]:
    """The plugins' skills that would stay on. Skills with the same obstacle share an entry."""
    groups: dict[LeftOn, list[str]] = {}
    own = lookup.snapshot.catalog.winners
    for scope in LASTING:
        keys = [key for key in going_off if key.scope is scope and key.name not in own]
        stuck: dict[str, list[LeftOn]] = {}
        switchable = set()
        for agent in lookup.snapshot.agents if keys else ():
            view = lookup.views(agent)[0]
            names = dict.fromkeys(key.name for key in keys if key.agent in (None, agent.id))
            copies = [copy for name in names for copy in view.by_choice_name.get(name, ())]
            obstacles = _obstacles(view, [copy for copy in copies if copy.from_plugin], scope)
            for copy in copies:
                if copy not in obstacles:
                    switchable.add(copy.choice_name)
                elif copy.verdict in ENABLED:
                    entry = _entry(view, obstacles[copy], scope)
                    stuck.setdefault(copy.choice_name, []).append(entry)
        for name in sorted(stuck.keys() - switchable):
            for entry in stuck[name]:
                groups.setdefault(entry, []).append(name)
    return [_with_names(entry, names) for entry, names in groups.items()]


def _with_names(entry: LeftOn, names: Sequence[str]) -> LeftOn:
    """For one skill, the remedy ends with the command that turns it off once it is adopted."""
    if entry.remedy and commands_in(entry.remedy) and not names[1:]:
        flags = ["--agent", entry.agent, *["--project"] * (entry.scope is Scope.PROJECT)]
        off = skillctl_command("off", names[0].partition(":")[2], flags=flags)
        entry = entry._replace(remedy=Hint(entry.remedy, " and then ", off))
    return entry._replace(names=tuple(names))


def way_to_turn_off(snapshot: Snapshot, name: str) -> str:
    """A hint on how to turn one skill off, which is true for each agent that has the skill."""
    lookup, key = SkillLookup(snapshot), ChoiceKey(Scope.GLOBAL, name)
    own = (key._replace(agent=agent.id) for agent in snapshot.agents)
    stuck = next((entry for each in own for entry in left_on(lookup, [each])), None)
    off = Hint(skillctl_command("off", name), " turns it off")
    if stuck is None:
        return off
    if left_on(lookup, [key]):
        return stuck.remedy or f"only {stuck.agent} itself can turn it off"
    but = Hint(off, f", but not in {stuck.agent}")
    return Hint(but, "; ", stuck.remedy) if stuck.remedy else but


def _obstacles(
    view: View, copies: Sequence[AgentCopy], scope: Scope
) -> Mapping[AgentCopy, CannotApply]:
    """The copies that the agent's switch cannot turn off, each with the reason."""
    if not (copies and view.agent.switch):
        return {copy: CannotApply(copy, "it has no such setting") for copy in copies}
    request = SwitchRequest(copies, False, scope is Scope.PROJECT, load_settings, load_settings)
    steps: Iterable[SwitchEdit | CannotApply] = ()
    with suppress(SkillctlError):  # A damaged file is reported when the edits are planned.
        steps = list(view.agent.switch.plan(view.env, request))
    edited = {step.skill for step in steps if isinstance(step, SwitchEdit)}
    return {
        step.skill: step
        for step in steps
        if isinstance(step, CannotApply) and not step.elsewhere and step.skill not in edited
    }


def _entry(view: View, obstacle: CannotApply, scope: Scope) -> LeftOn:
    remedy, plugin = obstacle.remedy, view.plugin_of(obstacle.skill)
    if plugin and not commands_in(remedy):
        ways = ways_to_switch(plugin.name, view.agent.id, for_project=scope is Scope.PROJECT)
        remedy = Hint(remedy, " or, ", ways) if remedy else ways
    return LeftOn((), scope, view.agent.id, obstacle.why, remedy)

"""A skill that is added, and that an agent already has from a plugin."""

from collections.abc import Iterable, Iterator, Mapping, Sequence
from pathlib import Path

from skillctl.agents import choice_ids
from skillctl.agents.shared.places import Layer
from skillctl.catalog.sent_twice import is_same_skill, newly_sent_twice, off_command, plugins_copy
from skillctl.catalog.snapshot import Snapshot
from skillctl.catalog.views import View
from skillctl.choices.toggles import is_project_plugin
from skillctl.errors import SkillctlError
from skillctl.install.report import Action, SkillReport
from skillctl.shell import Hint, skillctl_command
from skillctl.skillfile.skill import Skill
from skillctl.state.scopes import ChoiceKey, NewChoices, Scope
from skillctl.words import first_few


def off_beside_plugins(
    snapshot: Snapshot, reports: Sequence[SkillReport], skills: Mapping[str, Skill]
) -> NewChoices:
    """An `off` for each agent that has a new skill from a plugin.

    An agent that was named, or has a choice of its own, gets none. The `off` goes to the plugin's
    scope, so that a teammate without the plugin still gets the skill.
    """
    made: dict[ChoiceKey, bool | None] = {}
    new = [report for report in reports if report.status is Action.INSTALLED]
    for view in () if snapshot.named_agents else snapshot.views:
        ids = choice_ids(view.agent)
        for report in new if view.plugins and view.agent.switch else ():
            skill = skills[report.name]
            copy = plugins_copy(view, skill) if report.agents.includes(ids) else None
            # An off goes by name, so it would also hide another skill of this name.
            if not (copy and (plugin := view.plugin_of(copy))) or skill.name in view.by_choice_name:
                continue
            key = snapshot.choices.deciding(skill.name, ids, project_skill=False)
            if key is None or (key.agent is None and snapshot.choices.made[key]):
                scope = Scope.PROJECT if is_project_plugin(view, plugin) else Scope.GLOBAL
                made[ChoiceKey(scope, skill.name, view.agent.id)] = False
    return made


def global_offs_for(snapshot: Snapshot, name: str, folder: Path) -> Iterator[ChoiceKey]:
    """The global offs that only keep an agent from having a project's skill and a plugin's copy."""
    real = snapshot.cache.real(str(folder))
    for key, enabled in snapshot.choices.about(name, Scope.GLOBAL).items():
        agent = None if enabled else snapshot.known_agents.get(key.agent or "")
        if agent is None:
            continue
        view = snapshot.view(agent)
        copies = view.by_choice_name.get(name, ())
        skill = snapshot.cache.skill(str(folder), real)
        if plugins_copy(view, skill) and all(
            copy.place.layer is Layer.PROJECT and is_same_skill(copy.skill, skill)
            for copy in copies
        ):
            yield key


def duplicate_warnings(
    before: Sequence[View], after: Iterable[View], made: NewChoices
) -> Iterator[SkillctlError]:
    """Warnings about the offs in `made`, and about skills that are still sent twice."""
    later = {view.agent.id: view for view in after}
    for old in before:
        agent, new = old.agent, later.get(old.agent.id, old)
        own = [key for key in made if key.agent == agent.id]
        for scope in dict.fromkeys(key.scope for key in own):
            names = sorted(key.name for key in own if key.scope is scope)
            which = first_few(names, 3)
            message = f"{agent.title} has {which} from a plugin, so the new copy is off there"
            if scope is Scope.GLOBAL:
                message += ", as is any other skill of the same name, in every project"
            flags = ("--agent", agent.id, f"--{scope}")
            reset = skillctl_command("reset", "NAME" if names[1:] else names[0], flags=flags)
            yield SkillctlError("in-plugin", message, Hint(reset, " gives it both copies"))
        if pairs := newly_sent_twice(old, new):
            which = first_few([pair.spare.name for pair in pairs])
            message = f"{agent.title} also has {which} from a plugin, and sends both copies"
            hint = pairs[0].remedy or Hint(off_command(new, pairs), " leaves the plugin's")
            yield SkillctlError("sent-twice", message, hint)

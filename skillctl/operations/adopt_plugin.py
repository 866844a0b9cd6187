"""`adopt --plugin`: a plugin's skills are installed one by one, and the plugin is turned off."""

from collections.abc import Callable, Iterator, Mapping, Sequence
from dataclasses import dataclass, replace

from skillctl.agents import choice_ids
from skillctl.agents.shared.copies import AgentCopy
from skillctl.agents.shared.profile import Profile
from skillctl.agents.shared.verdict import ENABLED
from skillctl.catalog.sent_twice import is_same_skill
from skillctl.catalog.snapshot import Snapshot
from skillctl.catalog.views import View
from skillctl.changes.preview import planned_views
from skillctl.changes.recovery import recover
from skillctl.choices import ChoiceReport
from skillctl.choices.toggles import PLUGIN, is_project_plugin, plugins_named, select_plugins
from skillctl.errors import USAGE, SkillctlError
from skillctl.install.adding import AddRequest, plan_add
from skillctl.install.agent_links import LinkOptions, with_links
from skillctl.install.fetch import FetchedSkill, fetch_all
from skillctl.install.from_plugin import (
    CANNOT_ADOPT,
    HeldPlugin,
    at_installed_version,
    require_same_skills,
    side_effects,
)
from skillctl.install.installed import Installed
from skillctl.install.report import Action, InstallResult, SkillReport
from skillctl.operations.installing import InstallOptions, keeping_choices, run_install
from skillctl.shell import Hint, skillctl_command
from skillctl.skillfile import SKILL_FILE
from skillctl.skillfile.reader import read_skill
from skillctl.sources import Fetcher
from skillctl.state.scopes import ChoiceKey, NewChoices, Scope
from skillctl.state.target import Target


@dataclass(frozen=True, kw_only=True)
class PluginAdoption(InstallResult):
    held: Sequence[HeldPlugin]
    side_effects: Sequence[str]

    @property
    def needs_consent(self) -> bool:
        return bool(self.side_effects) or any(each.parts for each in self.held)


def adopt_plugin(
    snapshot: Snapshot,
    typed: str,
    options: InstallOptions,
    fetcher: Fetcher,
    ask: Callable[[PluginAdoption], None],
) -> PluginAdoption:
    """All or nothing: a skill that cannot be installed leaves the plugin as it is."""
    snapshot.validate()
    if not options.dry_run:
        recover(snapshot.env, options.notify)
    choice, held = _find_plugin(snapshot, typed)
    in_project = any(is_project_plugin(*each) for each in held)
    target = Target(snapshot.env, options.scope or (Scope.PROJECT if in_project else Scope.GLOBAL))
    target.check()
    adopter = _Adopter(snapshot, target, choice, held)
    # Of two agents that have a skill, the first one's source counts.
    owners = {name: each for each in reversed(held) for name in each.skills}
    origins = {name: owners[name].origin(owners[name].skills[name]) for name in adopter.wanted}

    def adoption(result: InstallResult) -> PluginAdoption:
        return PluginAdoption(**result.fields, held=held, side_effects=adopter.side_effects)

    with fetch_all(target, fetcher, origins) as results:
        fetched = {}
        for name in sorted(origins):
            skill = at_installed_version(held, name, results[name])
            # The lock follows the plugin's branch or tag, so that `update` can move on.
            fetched[name] = skill._replace(locked=replace(skill.locked, ref=owners[name].ref))
        result = run_install(
            target,
            lambda installed: adopter.plan_skills(installed, fetched),
            lambda installed, skills: adopter.plan_choices(installed, skills, options),
            options,
            lambda planned: ask(adoption(planned)),
            lambda planned: adoption(planned).needs_consent,
        )
    return adoption(result)


def _find_plugin(snapshot: Snapshot, typed: str) -> tuple[str, list[HeldPlugin]]:
    """The name of the plugin's choice, and the agents that have the plugin on."""
    choice, *others = select_plugins(snapshot.views, typed)
    if others:
        raise SkillctlError(USAGE, f"{typed} matches several plugins", "adopt one at a time")
    name = choice.removeprefix(PLUGIN)
    found = (
        HeldPlugin(view, plugin) for view in snapshot.views for plugin in plugins_named(view, name)
    )
    if not (held := [each for each in found if each.plugin.enabled]):
        flags = [word for agent in snapshot.named_agents for word in ("--agent", agent)]
        hint = Hint("first run ", skillctl_command("on", flags=["--plugin", name, *flags]))
        raise SkillctlError(CANNOT_ADOPT, f"the plugin {name} is off, so its skills are too", hint)
    for view, plugin in held:
        if fault := plugin.fault or next(iter(view.problems), None):
            raise fault
    if not any(each.skills for each in held):
        hint = Hint(skillctl_command("off", flags=["--plugin", name]), " turns it off")
        raise SkillctlError(CANNOT_ADOPT, f"the plugin {name} has no skill", hint)
    return choice, held


class _Adopter:
    """Decides who gets each skill, and checks what every agent ends up with."""

    def __init__(
        self, snapshot: Snapshot, target: Target, choice: str, held: Sequence[HeldPlugin]
    ) -> None:
        self._snapshot, self._target, self._choice, self._held = snapshot, target, choice, held
        self._views = [snapshot.view(agent) for agent in snapshot.every_agent]
        self.wanted: dict[str, dict[Profile, AgentCopy]] = {}
        """By skill, the agents that have it from this plugin alone, each with that copy."""
        for view, name, copy in self._plugins_copies():
            if not self._has_elsewhere(view, copy):
                self.wanted.setdefault(name, {})[view.agent] = copy
        self.side_effects: list[str] = []
        """The side effects of the newest plan."""

    def plan_skills(
        self, installed: Installed, fetched: Mapping[str, FetchedSkill]
    ) -> Iterator[SkillReport]:
        links = LinkOptions(self._snapshot.every_agent)
        new: dict[tuple[str, ...], list[FetchedSkill]] = {}
        widened = []
        for name, skill in fetched.items():
            agents, is_there = self.wanted[name], installed.is_present(name)
            if is_there or name in installed.lock:
                self._require_same_skill(name)
            if locked := installed.lock.get(name):
                meant = locked.agents
                for agent in agents:
                    meant = meant.adding(agent.id, choice_ids(agent))
                widened.append(SkillReport(name, Action.RECORDED, locked, locked, new_agents=meant))
            else:  # A folder that is there already stays with every agent that reads it.
                ids = () if is_there else tuple(agent.id for agent in agents)
                new.setdefault(ids, []).append(skill)
        yield from with_links(installed, widened, links)
        for ids, skills in new.items():
            naming = replace(self._snapshot, named_agents=ids)
            for report in plan_add(naming, installed, skills, AddRequest(""), links):
                if report.trashes:
                    raise self._name_taken(report.name)
                yield report

    def plan_choices(
        self, installed: Installed, skills: Sequence[SkillReport], options: InstallOptions
    ) -> ChoiceReport | None:
        """Raises unless every agent is left with the skills that it has."""
        snapshot, target = self._snapshot, self._target
        made = {**self._plugin_off(), **dict(self._carried_choices())}
        choose = keeping_choices(snapshot, target, options, made=lambda _: made, trust=True)
        result = InstallResult(target, skills, choices=choose(installed, skills))
        if result.errors:
            raise result.errors[0]
        after = planned_views(snapshot, result.plan, snapshot.every_agent)
        for old, new in zip(self._views, after, strict=True):
            going = self._going(old)
            skills_on = {
                copy.real
                for view, _, copy in self._plugins_copies()
                if view is old and not self._off_in(old.agent, copy)
            }
            may_lose = {copy.real for copy in going} - skills_on
            require_same_skills(old, new, going, may_lose)
        self.side_effects = list(side_effects(self._held, self._views, after))
        return result.choices

    def _plugins_copies(self) -> Iterator[tuple[View, str, AgentCopy]]:
        """Each agent's copy of each of the plugin's skills, with the folder to install it in."""
        for view in self._views:
            for each in self._held:
                for name, own in each.skills.items():
                    if view.agent == each.agent:
                        yield view, name, own
                    for copy in view.by_choice_name.get(own.choice_name, ()):
                        if each.lends(view, copy):
                            yield view, name, copy

    def _going(self, view: View) -> list[AgentCopy]:
        """All that an agent stops reading with the plugin, commands too."""
        own = [copy for each in self._held if each.agent == view.agent for copy in each.copies]
        lent = (
            copy for copy in view.copies.values() if any(h.lends(view, copy) for h in self._held)
        )
        return [*own, *lent]

    def _has_elsewhere(self, view: View, skill: AgentCopy) -> bool:
        same = [copy for copy in view.offered() if is_same_skill(copy.skill, skill.skill)]
        return bool({copy.real for copy in same} - {copy.real for copy in self._going(view)})

    def _plugin_off(self) -> NewChoices:
        """The choices that `off --plugin` would record."""
        snapshot, key = self._snapshot, ChoiceKey(self._target.scope, self._choice)
        if snapshot.named_agents:
            return {key._replace(agent=each.agent.id): False for each in self._held}
        return dict.fromkeys(snapshot.choices.about(key.name, key.scope)) | {key: False}

    def _carried_choices(self) -> Iterator[tuple[ChoiceKey, bool | None]]:
        """The choices that keep each skill on or off under its own name, as under the plugin's."""
        choices = self._snapshot.choices
        for agent, copy in (pair for agents in self.wanted.values() for pair in agents.items()):
            name = copy.skill.name
            key = choices.deciding(name, choice_ids(agent), project_skill=False)
            if scope := self._off_in(agent, copy):
                yield ChoiceKey(scope, name, agent.id), False
            elif key and not choices.made[key] and copy.verdict in ENABLED:
                # Dropping an agent's own off is enough, unless another off lies below it.
                rest = choices.changed({key: None}, trust=False)
                below = rest.deciding(name, choice_ids(agent), project_skill=False)
                is_enough = key.agent and (below is None or rest.made[below])
                yield (key, None) if is_enough else (key._replace(agent=agent.id), True)

    def _off_in(self, agent: Profile, copy: AgentCopy) -> Scope | None:
        """The scope that has a plugin's skill off, whether or not the agent could obey."""
        state = self._snapshot.choices.state(
            copy.choice_name, choice_ids(agent), project_skill=False
        )
        if state.scope and not state.enabled:
            return state.scope
        return self._target.scope if copy.block and copy.block.lifted_by else None

    def _require_same_skill(self, name: str) -> None:
        there = read_skill(str(self._target.folder / name / SKILL_FILE))
        if not all(is_same_skill(there, copy.skill) for copy in self.wanted[name].values()):
            raise self._name_taken(name)

    def _name_taken(self, name: str) -> SkillctlError:
        place = self._snapshot.env.shorten(self._target.folder / name)
        remove = self._target.command("remove", name, "--force")
        message = f"{place} is taken, and is not the plugin's {name}"
        return SkillctlError(CANNOT_ADOPT, message, Hint(remove, " moves it to the trash"))

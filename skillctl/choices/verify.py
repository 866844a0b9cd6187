"""Compare choices with what the agents really do: after a change, and later as drift."""

import os
from collections.abc import Iterator, Mapping, Sequence, Set
from dataclasses import replace
from pathlib import Path
from typing import NamedTuple

from skillctl.agents import choice_ids
from skillctl.agents.shared.copies import AgentCopy
from skillctl.agents.shared.profile import Profile
from skillctl.agents.shared.verdict import ENABLED, Verdict
from skillctl.catalog.budget import listing_cost, replacing_built_ins
from skillctl.catalog.reasons import explain
from skillctl.catalog.snapshot import Snapshot
from skillctl.catalog.views import View
from skillctl.choices.asked import Asked, Wishes
from skillctl.choices.limits import LimitLookup, LockKey, read_limits
from skillctl.choices.lookup import SkillLookup
from skillctl.choices.report import BLOCKED, CHOICE_OF, AgentResult, Choice, LimitResult
from skillctl.choices.switches import AgentPlan, plan_agent
from skillctl.choices.toggles import BUILT_IN, PLUGIN, Toggled, is_toggle, toggled_by
from skillctl.errors import SkillctlError
from skillctl.settingsfile.files import Load, load_settings
from skillctl.shell import Hint, skillctl_command
from skillctl.state.lock import ForAgents, lock_file
from skillctl.state.scopes import LASTING, Choices, Scope, scope_file
from skillctl.state.settings_edits import read_edit_records
from skillctl.words import listed, plural

_RANK = {verdict: rank for rank, verdict in enumerate(Verdict)} | {Verdict.AMBIGUOUS: 0}


def verify_agent(
    plan: AgentPlan,
    views: Sequence[View],
    written: Set[Path],
    error: SkillctlError | None,
    wishes: Wishes,
) -> dict[tuple[Scope, str], AgentResult]:
    """What an agent does with each chosen skill, and why.

    `views` and `wishes` are from after the writes.
    """
    problems = [problem for view in views for problem in view.problems]
    # An agent with no switch has nothing to fail at, whatever its other files hold.
    error = error or (problems[0] if problems and plan.agent.switch else None)

    load = load_settings if error else plan.load
    built_ins = _offered_built_ins(views[0], load)
    offered = {copy.name for copy in views[0].offered()}
    kept = {name for _, name in wishes.kept_from(plan.agent)}
    newly_hidden = _newly_hidden(wishes.skills.views(plan.agent)[0], views[0])

    def result(scope: Scope, name: str, enabled: bool | None) -> AgentResult:
        files = tuple(dict.fromkeys(f for f in plan.edited.get((scope, name), ()) if f in written))
        found = [(v, copy) for v in views if (copy := _most_visible(plan.copies(v, scope, name)))]
        base = AgentResult(plan.agent, None, files, error=error)
        if problems:
            return base._replace(why="its settings cannot be read")
        if toggled := toggled_by(views[0], name, load):
            return _toggle_result(plan, base, toggled, (scope, name))
        if not found:
            return base._replace(verdict=Verdict.UNSEEN, why=_why_unseen(plan.agent, name))
        (view, copy), (_, copy_at_root) = found[0], found[-1]
        base = base._replace(verdict=copy.verdict)
        if error:
            return base._replace(why="its settings could not be changed")
        if _is_as_chosen(copy_at_root, enabled) and not _is_as_chosen(copy, enabled):
            why = "the choice holds only when it is started in the project's root"
            return base._replace(why=why)
        why_not, remedy = _why_not_as_chosen(plan, view, copy, (scope, name), wishes.choices)
        if name in kept and copy.verdict in BLOCKED and enabled is not True:
            why_not, remedy = _why_excluded(plan, view, scope, name), None
        if not why_not and enabled is False and (inner := _offered_inside(view, name)):
            why_not = f"it still offers {plural(inner, 'skill')} inside this one"
            remedy = Hint(skillctl_command("off", f"{name}/*", flags=(f"--{scope}",)))
        if not why_not and enabled is False and copy.name in built_ins:
            why_not = "it offers its built-in skill of that name"
            flags = ("--agent", plan.agent.id, "--global")
            remedy = Hint(skillctl_command("off", BUILT_IN + copy.name, flags=flags))
        hidden = _hidden_by(plan, view, (scope, name), newly_hidden)
        if hidden[1:]:
            why_not = "; ".join(filter(None, (f"this hides {listed(hidden)} alike", why_not)))
        elif hidden and name in offered and name not in hidden:
            other = f"it calls this skill {hidden[0]}, and offers another as {name}"
            why_not = "; ".join(filter(None, (other, why_not)))
        return base._replace(why=why_not, remedy=remedy)

    return {
        (scope, name): result(scope, name, enabled)
        for scope, choices in plan.updates.items()
        for name, enabled in choices.items()
    }


def _offered_built_ins(view: View, load: Load) -> set[str]:
    if view.problems or not view.agent.built_ins:
        return set()
    skills = view.agent.built_ins.skills(view.env, load)
    return {skill.name for skill in skills if skill.enabled} - replacing_built_ins(view)


def _newly_hidden(before: View, after: View) -> dict[str, list[AgentCopy]]:
    """The copies that a change takes from the model, by the agent's name in lower case."""
    hidden: dict[str, list[AgentCopy]] = {}
    for real, copy in after.copies.items():
        if copy.block and (earlier := before.copies.get(real)) and earlier.verdict in ENABLED:
            hidden.setdefault(copy.name.lower(), []).append(copy)
    return hidden


def _hidden_by(
    plan: AgentPlan, view: View, key: tuple[Scope, str], hidden: Mapping[str, list[AgentCopy]]
) -> list[str]:
    """The agent's names for all that one choice hides.

    A setting can hit more than was meant, since it may ignore case or go by the folder's name.
    """
    if not hidden:
        return []
    scope, name = key
    spellings = {
        spelling.lower()
        for copy in plan.copies(view, scope, name)
        for spelling in (name, copy.name, os.path.basename(copy.path))
    }
    hit = (copy for spelling in spellings for copy in hidden.get(spelling, ()))
    chosen = plan.updates[scope]
    return sorted(
        {copy.name for copy in hit if copy.choice_name == name or copy.choice_name not in chosen}
    )


def _toggle_result(
    plan: AgentPlan, base: AgentResult, toggled: Sequence[Toggled], key: tuple[Scope, str]
) -> AgentResult:
    scope, name = key
    enabled, is_on = plan.updates[scope][name], any(each.enabled for each in toggled)
    plugins = [each.plugin for each in toggled if each.plugin]
    parts = tuple(dict.fromkeys(part for plugin in plugins for part in plugin.parts))
    base = base._replace(verdict=Verdict.ON if is_on else Verdict.OFF, parts=parts)
    obstacle = plan.cannot_apply.get(key)
    if base.error:
        return base._replace(why="its settings could not be changed")
    if fault := next((plugin.fault for plugin in plugins if plugin.enabled and plugin.fault), None):
        return base._replace(verdict=Verdict.SKIPPED, why=fault.message, remedy=fault.hint)
    if enabled is None and (file := plan.changed_since.get(key)):
        why = f"its value in {plan.env.shorten(file)} was changed since, and stays"
        return base._replace(why=why)
    if obstacle and (obstacle.elsewhere or is_on != enabled):
        return base._replace(why=obstacle.why, remedy=obstacle.remedy)
    if enabled is None and not is_on:
        file = next((plugin.decided_by for plugin in plugins), None)
        where = plan.env.shorten(file) if file else "another setting"
        return base._replace(why=f"{where} has it off")
    return base


def _why_unseen(agent: Profile, name: str) -> str:
    if not name.startswith(PLUGIN):
        return "it does not see this skill"
    return "it has no such plugin" if agent.plugin_manager else "skillctl cannot switch its plugins"


def _why_not_as_chosen(
    plan: AgentPlan, view: View, copy: AgentCopy, key: tuple[Scope, str], choices: Choices
) -> tuple[str | None, str | None]:
    """The reason and the remedy, where there are any."""
    scope, name = key
    enabled = plan.updates[scope][name]
    if enabled is None and (file := plan.changed_since.get(key)):
        return f"its value in {view.env.shorten(file)} was changed since, and stays", None
    obstacle = plan.cannot_apply.get(key)
    if _is_as_chosen(copy, enabled):
        if obstacle and obstacle.elsewhere:
            return obstacle.why, obstacle.remedy
        return (copy.reason.why if copy.reason and enabled else None), None
    offered = copy.verdict in ENABLED
    if (offered or copy.block) and obstacle:
        return obstacle.why, obstacle.remedy
    if offered and plan.agent.switch:
        if scope is Scope.GLOBAL and choices.in_scope(Scope.PROJECT, name, choice_ids(plan.agent)):
            return "this project has it on", None
        return f"it still offers {view.env.shorten(copy.path)}, and the reason is unknown", None
    if offered:
        return "it has no such setting", None
    reason = explain(view, copy.path, copy.real)
    return (f"{reason.why} blocks it", None) if copy.block else (reason.why, reason.remedy)


def _why_excluded(plan: AgentPlan, view: View, scope: Scope, name: str) -> str:
    """Why an agent does not get a skill.

    Most settings go by name, so they may hide other copies.
    """
    meant = plan.copies(view, scope, name)
    hit = [copy.path for copy in view.by_choice_name[name] if copy.block and copy not in meant]
    also = f", and the setting also hides {view.env.shorten(hit[0])}" if hit else ""
    return f"the skill is not installed for it{also}"


def limit_result(
    skill: LockKey,
    agents: ForAgents,
    results: Sequence[tuple[str, AgentResult]],
    views: Sequence[View],
) -> LimitResult:
    """What the agents do with a limited skill.

    `results` has one for each name that an agent has for the skill, or for a skill inside it.
    """
    outcomes, not_kept = [], []
    for view in views:
        agent = view.agent
        own = {name: result for name, result in results if result.agent is agent}
        if not own:
            continue
        files = tuple(dict.fromkeys(file for result in own.values() for file in result.files))
        worst = min(
            own.values(),
            key=lambda outcome: (not outcome.error, _RANK[outcome.verdict or Verdict.ON]),
        )
        is_meant = agents.includes({agent.id, agent.short})
        if not is_meant and worst.verdict in ENABLED:
            offered = [name for name, result in own.items() if result.verdict in ENABLED]
            not_kept.append((agent.id, _tokens(view, offered)))
            if agents.includes(choice_ids(agent)):
                worst = worst._replace(
                    why="it shares its settings with an agent that is to have it"
                )
        if files or worst.error or not is_meant:
            outcomes.append(worst._replace(files=files))
    return LimitResult(skill[1], skill[0], agents, tuple(outcomes), tuple(not_kept))


def _tokens(view: View, names: Sequence[str]) -> int:
    """What these skills cost the agent with every request."""
    copies = [
        copy for name in names for copy in view.by_choice_name.get(name, ()) if not copy.block
    ]
    if (cost := listing_cost(view)) is None:
        return sum(copy.skill.tokens.catalog for copy in copies)
    entries = (cost.entries[copy.real] for copy in copies if copy.real in cost.entries)
    return cost.listing.count_tokens("".join(entry.sent for entry in entries))


def _offered_inside(view: View, name: str) -> int:
    return sum(copy.verdict in ENABLED for copy in view.inner_copies.get(name, ()))


def _is_as_chosen(copy: AgentCopy, enabled: bool | None) -> bool:
    return copy.verdict in (BLOCKED if enabled is False else ENABLED)


def _most_visible(copies: Sequence[AgentCopy]) -> AgentCopy | None:
    """The copy that comes nearest to being offered to the model."""
    return min(copies, key=lambda copy: _RANK[copy.verdict], default=None)


class ChoiceDrift(NamedTuple):
    """A choice that names no skill, or that an agent's own setting contradicts."""

    name: str
    choice: Choice
    file: Path
    """The scope's file."""
    agent: Profile | None
    """The agent that contradicts the choice; None if the choice names no skill."""
    fact: str
    """What is at odds with the choice."""
    hint: str | None
    repairable: bool
    """Whether `reapply` would put it right."""
    installed_for: ForAgents | None = None
    """Set if the agent contradicts a lock's limit, and not a choice."""

    @property
    def message(self) -> str:
        if self.installed_for:
            return f"{self.name} is installed for {self.installed_for}, but {self.fact}"
        return f"{self.name} is turned {self.choice}, but {self.fact}"


def drift(snapshot: Snapshot, scope: Scope) -> list[ChoiceDrift]:
    """The drift of a scope's choices, and of the limits in its lock. Writes nothing.

    An agent that has no way to honour a choice does not drift from it, and one whose settings
    cannot be read is left out.
    """
    lasting = {key: on for key, on in snapshot.choices.made.items() if key.scope in LASTING}
    choices, lookup = replace(snapshot.choices, made=lasting), SkillLookup(snapshot)
    found: list[ChoiceDrift] = []
    names = []
    for name, enabled in sorted(
        {k.name: on for k, on in lasting.items() if k.scope is scope}.items()
    ):
        if lookup.exists(name):
            names.append(name)
            continue
        # A teammate may have a plugin or an agent that this machine lacks.
        if is_toggle(name) or lookup.is_in_disabled_plugin(name):
            continue
        fact = "no skill here has that name"
        hint = Hint(skillctl_command("reset", name, flags=[f"--{scope}"]))
        file = scope_file(snapshot.env, scope)
        found.append(ChoiceDrift(name, CHOICE_OF[enabled], file, None, fact, hint, False))
    limits = read_limits(snapshot.env)
    wishes = Wishes(choices, limits, lookup, LimitLookup(lookup, limits))
    agents = snapshot.every_agent if limits else snapshot.agents
    for agent in (agent for agent in agents if agent.switch):
        ids = choice_ids(agent)
        keys = [key for key in wishes.kept_from(agent) if key[0] is scope]
        for name in names if agent in snapshot.agents else ():
            own = lookup.is_project_skill(name)
            if choices.state(name, ids, project_skill=own).scope is scope:
                keys.append((scope, name))
        if keys:
            found += _contradictions(wishes, agent, scope, wishes.asked_of(agent, keys))
    return found


def _contradictions(
    wishes: Wishes, agent: Profile, scope: Scope, asked: Asked
) -> Iterator[ChoiceDrift]:
    lookup, choices = wishes.skills, asked.updates[scope]
    env, at_root = lookup.snapshot.env, lookup.views(agent)[-1]
    plan = AgentPlan(env, agent, asked.updates, only=asked.only)
    contrary: dict[str, AgentCopy | None] = {
        name: copy
        for name, enabled in choices.items()
        if enabled is not None
        and (copy := _most_visible(plan.copies(at_root, scope, name)))
        and (copy.block if enabled else copy.verdict in ENABLED)
    }
    for name, enabled in choices.items():
        if any(each.enabled != enabled for each in toggled_by(at_root, name)):
            contrary[name] = None
    if not contrary or at_root.problems:
        return
    records, updates = read_edit_records(env), {scope: {n: choices[n] for n in contrary}}
    try:
        plan = plan_agent(lookup, agent, records, updates, only=asked.only)
    except SkillctlError:
        return
    for name, copy in contrary.items():
        repairable, obstacle = (scope, name) in plan.edited, plan.cannot_apply.get((scope, name))
        if block := copy and copy.block:
            fact = f"{block.setting} in {env.shorten(block.file)} blocks it for {agent.title}"
        elif repairable or (obstacle and obstacle.contradicts):
            state = CHOICE_OF[not choices[name]]
            does = "still offers it to its model" if copy else f"has it {state}"
            fact = f"{agent.title} {does}"
        else:
            continue
        choice = CHOICE_OF[choices[name]]
        is_limit = choice == "off" and (scope, name) in asked.only
        limit = wishes.limits[wishes.limited.copies(agent)[scope, name].skill] if is_limit else None
        does = " keeps the other agents from it" if limit else " applies the choice"
        sync = Hint(skillctl_command("sync", flags=[f"--{scope}"]), does)
        hint = sync if repairable else obstacle and obstacle.why
        file = lock_file(env, scope) if limit else scope_file(env, scope)
        yield ChoiceDrift(name, choice, file, agent, fact, hint, repairable, limit)

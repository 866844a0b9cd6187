"""Plan choices: the steps for the scope files, and for each agent's settings.

Every change of a choice, from the command line, the ui or the library, is planned here.
"""

from collections import defaultdict
from collections.abc import Callable, Collection, Iterable, Iterator, Mapping, Set
from functools import partial
from pathlib import Path

from skillctl.agents import AGENTS, choice_ids, is_detected
from skillctl.agents.shared.profile import Profile
from skillctl.catalog.snapshot import Snapshot
from skillctl.catalog.views import View, resolve_view
from skillctl.changes.apply import RunOptions, run_plan
from skillctl.changes.recovery import recover
from skillctl.changes.settings import SettingsDraft
from skillctl.changes.steps import ChoiceStep, Plan, Step, TrustStep
from skillctl.choices.asked import Wishes, keys_for
from skillctl.choices.left_on import left_on
from skillctl.choices.limits import (
    LimitChange,
    LimitLookup,
    LockKey,
    keeps_from,
    not_installed_error,
    read_limits,
)
from skillctl.choices.lookup import SkillLookup, select_skills
from skillctl.choices.report import (
    CHOICE_OF,
    AgentResult,
    ChoiceReport,
    ChoiceResult,
    SettingsChange,
)
from skillctl.choices.switches import (
    AgentPlan,
    ChoiceUpdates,
    FinishedDraft,
    draft_after,
    finish_drafts,
    plan_agent,
    settings_steps,
)
from skillctl.choices.toggles import is_toggle
from skillctl.choices.verify import limit_result, verify_agent
from skillctl.errors import USAGE, SkillctlError, from_os_error
from skillctl.settingsfile.files import load_settings
from skillctl.state.scopes import (
    LASTING,
    UNSET,
    ChoiceKey,
    Choices,
    NewChoices,
    Scope,
    State,
    load_choices,
    scope_file,
)
from skillctl.state.settings_edits import (
    GoneProjectEdits,
    RecordedEdit,
    edited_skills,
    left_behind,
    read_edit_records,
)
from skillctl.state.target import Target, targets_here

_LimitOutcomes = dict[LockKey, list[tuple[str, AgentResult]]]
"""For each limited skill, the agents' results, each with the name that it is about."""


def make_choice(
    snapshot: Snapshot, decide: Callable[[], ChoiceReport], options: RunOptions
) -> ChoiceReport:
    """Apply the choice that `decide` plans. A dry run only plans it."""
    if not options.dry_run:
        recover(snapshot.env, options.notify)
        snapshot.catalog.copies()  # The scan is slow, so it is done before others have to wait.
    report, _ = run_plan(snapshot.env, decide, options)
    return report._replace(dry_run=options.dry_run)


def choose(
    snapshot: Snapshot,
    names: Iterable[str],
    enabled: bool | None,
    scope: Scope | None = None,
    *,
    only: bool = False,
    agents: bool = True,
) -> ChoiceReport:
    """Plan to turn skills on or off, or with None to drop their choice. Names may be globs.

    With no `scope`, each goes to its `default_scope`. An `on` for the project also trusts it.
    With `only`, every other skill that the scope reaches goes off.
    If the snapshot names agents, the choice is for them alone. Otherwise it is for every agent,
    and replaces the agents' own choices for that skill in that scope.
    A plugin's skill that no agent can turn off is left on. That raises if it was named, or if
    nothing else is chosen.
    An unknown name or a damaged state file raises. An agent's damaged file does not: see
    `ChoiceReport.errors`.
    """
    # Raise for a damaged lock, which may hide that a skill is not for every agent.
    if enabled is not False:
        for target in targets_here(snapshot.env):
            target.read_lock()
    whose = snapshot.agents if snapshot.named_agents else [None]
    typed = tuple(names)
    report = _choose(snapshot, dict.fromkeys(whose, typed), enabled, scope, only, agents)
    for entry in report.left_on:
        if not report.skills or set(typed).intersection(entry.names):
            raise SkillctlError("cannot-switch", entry.message, entry.remedy)
    return report


def choose_per_agent(
    snapshot: Snapshot,
    names: Mapping[Profile, Iterable[str]],
    enabled: bool | None,
    scope: Scope | None = None,
    *,
    agents: bool = True,
) -> ChoiceReport:
    """Like `choose`, with different names for each of the snapshot's agents, in one plan."""
    return _choose(
        snapshot, {agent: list(own) for agent, own in names.items()}, enabled, scope, False, agents
    )


def _choose(
    snapshot: Snapshot,
    names: Mapping[Profile | None, Collection[str]],
    enabled: bool | None,
    scope: Scope | None,
    only: bool,
    agents: bool,
) -> ChoiceReport:
    scope = scope or (Scope.CONVERSATION if snapshot.conversation else None)
    _check_scope(snapshot, scope)
    planner = _Planner(snapshot)
    updates: dict[ChoiceKey, bool | None] = {}
    replaced: dict[ChoiceKey, None] = {}
    for agent, patterns in names.items():
        chosen = dict.fromkeys(_with_scopes(planner, patterns, scope, enabled is None), enabled)
        if enabled and agent:
            planner.require_installed(agent, set(patterns).intersection(k.name for k in chosen))
        if only:
            chosen = _with_others_off(planner.lookup, chosen)
        for key, choice in chosen.items():
            updates[key._replace(agent=agent.id if agent else None)] = choice
            for old in planner.choices.about(key.name, key.scope):
                if agent is None or old.agent in choice_ids(agent):
                    replaced[old] = None
    going_off = [key for key, choice in updates.items() if choice is False]
    stuck = left_on(planner.lookup, going_off) if agents else []
    unreached = {(entry.scope, name) for entry in stuck for name in entry.names}
    updates = {key: on for key, on in updates.items() if key[:2] not in unreached}
    replaced = {key: None for key in replaced if key[:2] not in unreached}
    in_project = any(key.scope is Scope.PROJECT for key in updates)
    target = Target(snapshot.env, Scope.PROJECT if in_project else Scope.GLOBAL)
    if agents:
        updates |= _on_despite_global_off(planner.choices.changed(replaced, trust=False), updates)
    trust = enabled is True and in_project
    report = planner.report(target, updates, agents=agents, trust=trust, replaced=replaced)
    return report._replace(left_on=stuck)


def _with_scopes(
    planner: "_Planner", patterns: Iterable[str], scope: Scope | None, is_reset: bool
) -> Iterator[ChoiceKey]:
    """The skills that the patterns mean, each with the scope that its choice goes to."""
    snapshot, lookup = planner.snapshot, planner.lookup
    # A choice outlives its skill, and can still be reset: in the narrowest scope that has it.
    resettable: dict[str, Scope] = {}
    if is_reset:
        for each in [scope] if scope else reversed(list(planner.names)):
            resettable |= dict.fromkeys(planner.names[each], each)
    for name in select_skills(snapshot.catalog, lookup, patterns, also=resettable):
        if scope:
            where = scope
        elif lookup.exists(name):
            where = default_scope(snapshot, project_skill=lookup.is_project_skill(name))
        else:
            where = resettable[name]
        if where is Scope.CONVERSATION and is_toggle(name):
            message = f"{name} can be switched only in an agent's settings, not in a conversation"
            raise SkillctlError(USAGE, message, "give --global or --project")
        yield ChoiceKey(where, name)


def _on_despite_global_off(choices: Choices, updates: NewChoices) -> NewChoices:
    """The project's `on` choices for skills that go off globally.

    Its settings must lift the new block.
    """
    going_off = (key for key, on in updates.items() if key.scope is Scope.GLOBAL and on is False)
    return {
        key: True
        for off in (going_off if choices.trusted else ())
        for key, enabled in choices.about(off.name, Scope.PROJECT).items()
        if enabled and (None in (key.agent, off.agent) or key.agent == off.agent)
    }


def _with_others_off(lookup: SkillLookup, updates: NewChoices) -> dict[ChoiceKey, bool | None]:
    """The updates, and an `off` for every other skill, all in the narrowest scope among them."""
    scope = min((key.scope for key in updates), key=list(Scope).index)
    chosen = {key.name: enabled for key, enabled in updates.items()}
    others = {*lookup.snapshot.catalog.winners, *lookup.choice_names.values()} - chosen.keys()
    if scope is Scope.GLOBAL:
        others = {name for name in others if not lookup.is_project_skill(name)}
    chosen |= dict.fromkeys(sorted(others), False)
    return {ChoiceKey(scope, name): enabled for name, enabled in chosen.items()}


def default_scope(snapshot: Snapshot, *, project_skill: bool) -> Scope:
    """Where a choice with no scope goes: to the conversation, else to where its skill lives."""
    if snapshot.conversation:
        return Scope.CONVERSATION
    return Scope.PROJECT if project_skill else Scope.GLOBAL


def reapply(
    snapshot: Snapshot,
    target: Target,
    names: Mapping[Scope, Set[str] | None],
    made: NewChoices,
    *,
    trust: bool,
    agents: bool,
    limits: LimitChange,
    earlier: Snapshot,
) -> ChoiceReport:
    """Plan to give the agents the choices that the scopes hold, along with those in `made`.

    `names` has the skills for each scope, or None for all. If a scope has lost a choice, its edits
    are taken back. With all of the global scope, so are the edits of projects that are gone. An
    untrusted project's `on` list is skipped, unless `trust` is set.

    `snapshot` has the skills as the command leaves them, and `earlier` as it found them.
    """
    snapshot.validate()
    planner = _Planner(snapshot, limits, earlier)
    choices = planner.choices
    updates: dict[ChoiceKey, bool | None] = {}
    for scope, wanted in names.items() if agents else ():
        known = planner.names[scope]
        skips_on = scope is Scope.PROJECT and not (trust or choices.trusted)
        for name in sorted(known if wanted is None else known & wanted):
            held = {ChoiceKey(scope, name): None, **choices.about(name, scope)}
            updates |= {key: on for key, on in held.items() if not (on and skips_on)}
    for key, enabled in made.items():
        if enabled is not None or key.name in planner.names[key.scope]:
            updates[key] = enabled
    clears = agents and names.get(Scope.GLOBAL, set()) is None
    report = planner.report(target, updates, agents=agents, trust=trust, clears_gone=clears)
    own = {(chosen.scope, chosen.name) for chosen in report.skills if chosen.for_agents}
    # A skill that only has choices for some agents is not also reported as having none.
    skills = [
        chosen
        for chosen in report.skills
        if (chosen.scope, chosen.name) not in own
        or chosen.choice != "reset"
        or chosen.changed
        or any(outcome.files or outcome.error for outcome in chosen.outcomes)
    ]
    return report._replace(skills=skills, trusted_now=False)


def _check_scope(snapshot: Snapshot, scope: Scope | None) -> None:
    if scope is Scope.PROJECT:
        snapshot.env.require_project()
    if scope is Scope.CONVERSATION and not snapshot.conversation:
        raise SkillctlError(USAGE, "no conversation is set", "name one with --conversation")
    snapshot.validate()


class _Planner:
    """One change of choices, with what skillctl's own files hold before it."""

    def __init__(
        self, snapshot: Snapshot, limits: LimitChange | None = None, earlier: Snapshot | None = None
    ) -> None:
        self.snapshot, self.lookup = snapshot, SkillLookup(snapshot)
        self.choices = load_choices(snapshot.env, snapshot.conversation)
        self.records = read_edit_records(snapshot.env)
        self.names = {
            scope: {key.name for key in self.choices.made if key.scope is scope}.union(
                edited_skills(snapshot.env, self.records, scope)
            )
            for scope in self.choices.scopes
        }
        """The skills for which each scope has a choice, or an edit of some agent's settings."""
        self.limits = limits or LimitChange(held := read_limits(snapshot.env), held, set())
        limited = {**self.limits.before, **self.limits.after}
        self._limited = LimitLookup(self.lookup, limited)
        self._limited_earlier = (
            LimitLookup(SkillLookup(earlier), limited) if earlier else self._limited
        )
        self._finished: list[FinishedDraft] = []
        self._changes: list[SettingsChange] = []

    def require_installed(self, agent: Profile, names: Iterable[str]) -> None:
        """Refuse to turn on for an agent a skill that is installed only for others."""
        for skill in self.limits.after:
            target = Target(self.snapshot.env, skill[0])
            name = target.skill_name(skill[1])
            if name in names and keeps_from(self.limits.after, skill, agent):
                found = self._limited.copies(agent).get((skill[0], name))
                copies = self.lookup.views(agent)[0].by_choice_name.get(name, ())
                if all(found and copy.real in found.reals for copy in copies):
                    raise not_installed_error(target, skill[1], agent)

    def report(
        self,
        target: Target,
        updates: NewChoices,
        *,
        agents: bool,
        trust: bool,
        replaced: Mapping[ChoiceKey, None] | None = None,
        clears_gone: bool = False,
    ) -> ChoiceReport:
        """Plan the updates. `replaced` has the choices that are dropped to make way for them."""
        before, every = self.choices, {**(replaced or {}), **updates}
        after = before.changed(every, trust=trust)
        outcomes, by_skill, views = self._plan_agents(updates if agents else {}, after, agents)
        # Edits that serve a limit alone are reported with the limit, and not as a dropped choice.
        limited = {name for results in by_skill.values() for name, _ in results}
        chosen = {
            key: enabled
            for key, enabled in updates.items()
            if not (self.limits.skills and key.name in limited)
            or before.about(key.name, key.scope)
            or after.about(key.name, key.scope)
        }
        skills = self._results(chosen, outcomes, after)
        limits = [
            limit_result(skill, self.limits.agents_of(skill), by_skill[skill], views)
            for skill in sorted(self.limits.skills)
        ]
        cleared, warnings = self._clear_gone_projects() if clears_gone else ([], [])
        steps: list[Step] = [
            ChoiceStep(key.name, self._file(key.scope), old, enabled, key.agent)
            for key, enabled in every.items()
            if (old := before.made.get(key)) != enabled
        ]
        trusted_now = after.trusted and not before.trusted
        steps += [TrustStep(False, True)] * trusted_now
        steps += settings_steps(self._finished)
        return ChoiceReport(
            target,
            Plan(tuple(steps)),
            skills,
            self._changes,
            True,
            trusted_now,
            views,
            cleared,
            warnings,
            limits=limits,
        )

    def _plan_agents(
        self, updates: NewChoices, after: Choices, gives_limits: bool
    ) -> tuple[dict[ChoiceKey, list[AgentResult]], _LimitOutcomes, list[View]]:
        """Each agent's results, by choice and by limited skill, and its view afterwards."""
        lasting = [key for key in updates if key.scope in LASTING]
        reached = self._agents_to_change(lasting) if lasting else []
        # A limit is about the agents that were not named, so it goes to them all.
        every = self.snapshot.every_agent if gives_limits and self.limits.skills else ()
        outcomes: dict[ChoiceKey, list[AgentResult]] = defaultdict(list)
        by_skill: _LimitOutcomes = defaultdict(list)
        views = []
        for agent in self.snapshot.known_agents.values():
            keys = keys_for(agent, lasting) if agent in reached else {}
            limited = self._limited_names(agent) if agent in every or agent in reached else {}
            if not (keys or limited):
                continue
            results, view = self._plan_agent(agent, list({**keys, **limited}), after)
            views.append(view)
            for (scope, name), result in results.items():
                skill = limited.get((scope, name))
                if skill:
                    by_skill[skill].append((name, result))
                is_kept = skill and keeps_from(self.limits.after, skill, agent)
                if (key := keys.get((scope, name))) and not is_kept:
                    outcomes[key].append(result)
        return outcomes, by_skill, views

    def _limited_names(self, agent: Profile) -> dict[tuple[Scope, str], LockKey]:
        """The names that the agent has, or had, for the skills whose limits are being applied."""
        if not self.limits.skills:
            return {}
        found = self._limited_earlier.copies(agent) | self._limited.copies(agent)
        return {
            key: copies.skill for key, copies in found.items() if copies.skill in self.limits.skills
        }

    def _file(self, scope: Scope) -> Path:
        return scope_file(self.snapshot.env, scope, self.snapshot.conversation)

    def _results(
        self, updates: NewChoices, outcomes: Mapping[ChoiceKey, list[AgentResult]], after: Choices
    ) -> list[ChoiceResult]:
        """A result for each choice. Agents for which the same was chosen share one."""
        alike: dict[tuple[ChoiceResult, bool], list[ChoiceKey]] = {}
        for key, enabled in updates.items():
            agent = self.snapshot.known_agents.get(key.agent or "")
            ids = choice_ids(agent) if agent else [key.agent] if key.agent else []
            own = self.lookup.is_project_skill(key.name)
            deciding = after.deciding(key.name, ids, project_skill=own)
            old, new = (choices.about(key.name, key.scope) for choices in (self.choices, after))
            result = ChoiceResult(
                key.name,
                CHOICE_OF[enabled],
                key.scope,
                self._file(key.scope),
                changed=old.get(key) != enabled if key.agent else old != new,
                state=State(after.made[deciding], deciding.scope) if deciding else UNSET,
                withheld=after.withheld(key.name, ids, project_skill=own),
                outcomes=(),
                state_is_own=bool(deciding and deciding.agent),
            )
            alike.setdefault((result, key.agent is None), []).append(key)
        return [
            result._replace(
                outcomes=tuple(outcome for key in keys for outcome in outcomes[key]),
                for_agents=tuple(key.agent for key in keys if key.agent),
            )
            for (result, _), keys in alike.items()
        ]

    def _agents_to_change(self, keys: Iterable[ChoiceKey]) -> list[Profile]:
        """The agents whose settings these choices change.

        Besides the chosen agents, that is any detected agent that shares their settings. Unless
        agents were named, it is also any agent that holds an earlier edit.
        """
        snapshot = self.snapshot
        ids = {agent.id for agent in snapshot.agents}
        settings = {agent.settings_id for agent in snapshot.agents}
        sharing = [
            agent
            for agent in AGENTS.values()
            if agent.id not in ids
            and {agent.settings_id, agent.inherits_project_settings_of} & settings
        ]
        ids |= {agent.id for agent in sharing if is_detected(agent, snapshot.env)}
        if not snapshot.named_agents:
            edited = {s: edited_skills(snapshot.env, self.records, s) for s in self.choices.scopes}
            ids.update(*(edited[key.scope].get(key.name, set()) - settings for key in keys))
        return [agent for agent in snapshot.known_agents.values() if agent.id in ids]

    def _plan_agent(
        self, agent: Profile, keys: Collection[tuple[Scope, str]], after: Choices
    ) -> tuple[dict[tuple[Scope, str], AgentResult], View]:
        """Plan and verify. A failure goes into the results, so that it stops no other agent."""
        snapshot, earlier = self.snapshot, tuple(self._finished)
        wishes = Wishes(after, self.limits.after, self.lookup, self._limited)
        updates, only = wishes.asked_of(agent, keys)
        held = self._held_before(agent, keys)
        ids = choice_ids(agent)
        narrowed = {key for key in only if self.choices.in_scope(*key, ids) is False}
        plan, error = AgentPlan(snapshot.env, agent, updates, only=only), None
        written: set[Path] = set()
        try:
            plan = plan_agent(
                self.lookup, agent, self.records, updates, earlier, held, only, narrowed
            )
            written = self._finish(agent, plan.drafts.values())
        except (SkillctlError, OSError) as failure:
            error = from_os_error(failure)
        load = load_settings if error else plan.load
        views = [
            resolve_view(agent, view.env, snapshot.cache, load) for view in self.lookup.views(agent)
        ]
        return verify_agent(plan, views, written, error, wishes), views[0]

    def _held_before(self, agent: Profile, keys: Collection[tuple[Scope, str]]) -> ChoiceUpdates:
        """The choices before this change.

        A limit counts as an `off`, even if its skill was not on the disk, as in a fresh clone.
        """
        ids = choice_ids(agent)
        limited = self._limited_earlier.copies(agent) | self._limited.copies(agent)
        held: dict[Scope, dict[str, bool | None]] = defaultdict(dict)
        for scope, name in keys:
            found = limited.get((scope, name))
            was_kept = found and keeps_from(self.limits.before, found.skill, agent)
            held[scope][name] = False if was_kept else self.choices.in_scope(scope, name, ids)
        return held

    def _finish(self, agent: Profile, drafts: Iterable[SettingsDraft]) -> set[Path]:
        """Finish an agent's drafts, and return the files whose text changes."""
        written = set()
        for draft in finish_drafts(self.snapshot.env, drafts):
            self._finished.append(draft)
            before, after, unrecorded = draft
            if after.text != before.text:
                recorded = (entry.edit for entry in (*before.record.entries, *after.record.entries))
                edits = [*recorded, *(edit.inverted() for edit in unrecorded)]
                path, syntax = draft.file.path, draft.file.syntax
                self._changes.append(
                    SettingsChange(agent, path, before.text, after.text, syntax, edits)
                )
                written.add(path)
        return written

    def _clear_gone_projects(self) -> tuple[list[GoneProjectEdits], list[SkillctlError]]:
        """Take back what projects that are gone have left in the user's settings."""
        cleared, errors = [], []
        for left in left_behind(self.snapshot.env):
            planned = (
                done.after.record for done in self._finished[::-1] if done.file == left.record.file
            )
            try:
                draft = draft_after(self._finished, next(planned, left.record))
                draft.take_back(partial(_is_for_project, left.project))
                self._finish(self.snapshot.known_agents[left.record.agent], [draft])
                cleared.append(left)
            except (SkillctlError, OSError) as error:
                errors.append(from_os_error(error))
        return cleared, errors


def _is_for_project(key: str, entry: RecordedEdit) -> bool:
    return entry.project == key

"""Plan choices: the steps for the scope files, and for each agent's settings."""

from collections import defaultdict
from collections.abc import Collection, Iterable, Mapping
from functools import partial
from pathlib import Path

from skillctl.agents import AGENTS, choice_ids, is_detected
from skillctl.agents.shared.profile import Profile
from skillctl.catalog.snapshot import Snapshot
from skillctl.catalog.views import View, resolve_view
from skillctl.changes.settings import SettingsDraft
from skillctl.changes.steps import ChoiceStep, Plan, Step, TrustStep
from skillctl.choices.asked import Wishes, keys_for
from skillctl.choices.limits import (
    LimitChange,
    LimitLookup,
    LockKey,
    keeps_from,
    not_installed_error,
    read_limits,
)
from skillctl.choices.lookup import SkillLookup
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
from skillctl.choices.verify import limit_result, verify_agent
from skillctl.errors import SkillctlError, from_os_error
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
from skillctl.state.target import Target

_LimitOutcomes = dict[LockKey, list[tuple[str, AgentResult]]]
"""For each limited skill, the agents' results, each with the name that it is about."""


class Planner:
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

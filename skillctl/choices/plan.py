"""Plan choices: the steps for the scope files, and for each agent's settings.

Every change of a choice, from the command line, the ui or the library, is planned here.
"""

from collections.abc import Callable, Iterable, Mapping, Set
from functools import partial
from pathlib import Path

from skillctl.agents import AGENTS, is_detected
from skillctl.agents.shared.profile import Profile
from skillctl.catalog.snapshot import Snapshot
from skillctl.catalog.views import View, resolve_view
from skillctl.changes.apply import RunOptions, run_plan
from skillctl.changes.recovery import recover
from skillctl.changes.settings import SettingsDraft
from skillctl.changes.steps import ChoiceStep, Plan, Step, TrustStep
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
from skillctl.choices.verify import verify_agent
from skillctl.errors import USAGE, SkillctlError, from_os_error
from skillctl.settingsfile.files import load_settings
from skillctl.state.scopes import LASTING, Choices, Scope, load_choices, scope_file
from skillctl.state.settings_edits import (
    GoneProjectEdits,
    RecordedEdit,
    edited_skills,
    left_behind,
    read_edit_records,
)
from skillctl.state.target import Target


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
    An unknown name or a damaged state file raises. An agent's damaged file does not: see
    `ChoiceReport.errors`.
    """
    scope = scope or (Scope.CONVERSATION if snapshot.conversation else None)
    _check_scope(snapshot, scope)
    planner = _Planner(snapshot)
    lookup = planner.lookup
    # A choice outlives its skill, and can still be reset: in the narrowest scope that has it.
    resettable: dict[str, Scope] = {}
    if enabled is None:
        for each in [scope] if scope else reversed(list(planner.names)):
            resettable |= dict.fromkeys(planner.names[each], each)
    updates: dict[Scope, dict[str, bool | None]] = {}
    for name in select_skills(snapshot.catalog, lookup, names, also=resettable):
        if scope:
            where = scope
        elif lookup.exists(name):
            where = default_scope(snapshot, project_skill=lookup.is_project_skill(name))
        else:
            where = resettable[name]
        updates.setdefault(where, {})[name] = enabled
    if only:
        updates = _with_others_off(lookup, updates)
    trust = enabled is True and Scope.PROJECT in updates
    target = Target(snapshot.env, Scope.PROJECT if Scope.PROJECT in updates else Scope.GLOBAL)
    if agents and (kept_on := _on_despite_global_off(planner.choices, updates)):
        updates[Scope.PROJECT] = dict.fromkeys(kept_on, True) | updates.get(Scope.PROJECT, {})
    return planner.report(target, updates, agents=agents, trust=trust)


def _on_despite_global_off(choices: Choices, updates: ChoiceUpdates) -> list[str]:
    """What this project has on. Its settings must now lift the block that the user's get."""
    in_project = choices.by_scope.get(Scope.PROJECT, {}) if choices.trusted else {}
    going_off = (name for name, on in updates.get(Scope.GLOBAL, {}).items() if on is False)
    return [name for name in going_off if in_project.get(name)]


def _with_others_off(
    lookup: SkillLookup, updates: ChoiceUpdates
) -> dict[Scope, dict[str, bool | None]]:
    """All in one scope: the narrowest that any of the chosen skills needs."""
    scope = next(scope for scope in Scope if scope in updates)
    chosen = {name: enabled for choices in updates.values() for name, enabled in choices.items()}
    others = {*lookup.snapshot.catalog.winners, *lookup.choice_names.values()} - chosen.keys()
    if scope is Scope.GLOBAL:
        others = {name for name in others if not lookup.is_project_skill(name)}
    return {scope: chosen | dict.fromkeys(sorted(others), False)}


def default_scope(snapshot: Snapshot, *, project_skill: bool) -> Scope:
    """Where a choice with no scope goes: to the conversation, else to where its skill lives."""
    if snapshot.conversation:
        return Scope.CONVERSATION
    return Scope.PROJECT if project_skill else Scope.GLOBAL


def reapply(
    snapshot: Snapshot,
    target: Target,
    names: Mapping[Scope, Set[str] | None],
    made: ChoiceUpdates,
    *,
    trust: bool,
    agents: bool,
) -> ChoiceReport:
    """Plan to give the agents the choices that the scopes hold, along with those in `made`.

    `names` has the skills for each scope, or None for all. The edits of choices that a scope has
    lost are taken back. With all of the global scope, so is what projects that are gone have left.
    An untrusted project's `on` list is passed over, unless it gets `trust`.
    """
    snapshot.validate()
    planner, updates = _Planner(snapshot), {}
    for scope in dict.fromkeys((*names, *made)):
        known, wanted = planner.names[scope], names.get(scope, set()) if agents else set()
        held = planner.choices.by_scope[scope]
        choices = {
            name: held.get(name) for name in sorted(known if wanted is None else known & wanted)
        }
        if scope is Scope.PROJECT and not (trust or planner.choices.trusted):
            choices = {name: enabled for name, enabled in choices.items() if not enabled}
        new = made.get(scope, {}).items()
        updates[scope] = choices | {name: on for name, on in new if on is not None or name in known}
    clears = agents and names.get(Scope.GLOBAL, set()) is None
    report = planner.report(target, updates, agents=agents, trust=trust, clears_gone=clears)
    return report._replace(trusted_now=False)


def _check_scope(snapshot: Snapshot, scope: Scope | None) -> None:
    if scope is Scope.PROJECT:
        snapshot.env.require_project()
    if scope is Scope.CONVERSATION and not snapshot.conversation:
        raise SkillctlError(USAGE, "no conversation is set", "name one with --conversation")
    snapshot.validate()


class _Planner:
    """One change of choices, with what skillctl's own files hold before it."""

    def __init__(self, snapshot: Snapshot) -> None:
        self.snapshot, self.lookup = snapshot, SkillLookup(snapshot)
        self.choices = load_choices(snapshot.env, snapshot.conversation)
        self.records = read_edit_records(snapshot.env)
        self.names = {
            scope: {*chosen, *edited_skills(snapshot.env, self.records, scope)}
            for scope, chosen in self.choices.by_scope.items()
        }
        """The skills for which each scope has a choice, or an edit of some agent's settings."""
        self._finished: list[FinishedDraft] = []
        self._changes: list[SettingsChange] = []

    def report(
        self,
        target: Target,
        updates: ChoiceUpdates,
        *,
        agents: bool,
        trust: bool,
        clears_gone: bool = False,
    ) -> ChoiceReport:
        snapshot, lookup, before = self.snapshot, self.lookup, self.choices
        after = before.changed(updates, trust=trust)
        lasting = {scope: updates[scope] for scope in LASTING if updates.get(scope)}
        reached = self._agents_to_change(lasting) if agents and lasting else []
        planned = [self._plan_agent(agent, lasting) for agent in reached]
        files = {scope: scope_file(snapshot.env, scope, snapshot.conversation) for scope in updates}
        skills = [
            ChoiceResult(
                name,
                CHOICE_OF[enabled],
                scope,
                files[scope],
                changed=before.by_scope[scope].get(name) != enabled,
                state=after.state(name, project_skill=lookup.is_project_skill(name)),
                withheld=after.withheld(name, project_skill=lookup.is_project_skill(name)),
                outcomes=tuple(results[scope, name] for results, _ in planned if scope in lasting),
            )
            for scope, choices in updates.items()
            for name, enabled in choices.items()
        ]
        cleared, warnings = self._clear_gone_projects() if clears_gone else ([], [])
        steps: list[Step] = [
            ChoiceStep(name, files[scope], old, enabled)
            for scope, choices in updates.items()
            for name, enabled in choices.items()
            if (old := before.by_scope[scope].get(name)) != enabled
        ]
        trusted_now = after.trusted and not before.trusted
        steps += [TrustStep(False, True)] * trusted_now
        steps += settings_steps(self._finished)
        views = [view for _, view in planned]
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
        )

    def _agents_to_change(self, updates: ChoiceUpdates) -> list[Profile]:
        """A detected agent whose settings are changed anyway counts too.

        So does one that holds an earlier edit, unless agents were named.
        """
        snapshot = self.snapshot
        ids = {agent.id for agent in snapshot.agents}
        settings = {agent.settings_id for agent in snapshot.agents}
        sharing = (a for a in AGENTS.values() if a.settings_id in settings and a.id not in ids)
        ids |= {agent.id for agent in sharing if is_detected(agent, snapshot.env)}
        if not snapshot.named_agents:
            for scope, choices in updates.items():
                edited = edited_skills(snapshot.env, self.records, scope)
                ids.update(*(edited.get(name, set()) - settings for name in choices))
        return [agent for agent in snapshot.known_agents.values() if agent.id in ids]

    def _plan_agent(
        self, agent: Profile, updates: ChoiceUpdates
    ) -> tuple[dict[tuple[Scope, str], AgentResult], View]:
        """Plan and verify. A failure goes into the results, so that it stops no other agent."""
        snapshot, earlier = self.snapshot, tuple(self._finished)
        plan, error = AgentPlan(snapshot.env, agent, updates), None
        written: set[Path] = set()
        try:
            held = self.choices.by_scope
            plan = plan_agent(self.lookup, agent, self.records, updates, earlier, held)
            written = self._finish(agent, plan.drafts.values())
        except (SkillctlError, OSError) as failure:
            error = from_os_error(failure)
        load = load_settings if error else plan.load
        views = [
            resolve_view(agent, view.env, snapshot.cache, load) for view in self.lookup.views(agent)
        ]
        return verify_agent(plan, views, written, error), views[0]

    def _finish(self, agent: Profile, drafts: Iterable[SettingsDraft]) -> set[Path]:
        """Returns the files whose text changes."""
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
                it.after.record for it in self._finished[::-1] if it.file == left.record.file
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

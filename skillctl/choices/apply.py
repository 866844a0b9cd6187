"""Make choices: store them in the scope files, then write each agent's settings.

Every change of a choice, from the command line, the ui or the library, goes through here.
"""

import os
from collections.abc import Iterable, Iterator, Mapping, Sequence
from contextlib import contextmanager, nullcontext, suppress
from dataclasses import replace
from typing import NamedTuple

from skillctl import fs
from skillctl.agents import AGENTS, is_detected
from skillctl.agents.shared.profile import Profile
from skillctl.catalog.snapshot import Snapshot
from skillctl.catalog.views import View, resolve_view
from skillctl.choices.lookup import SkillLookup, select_skills
from skillctl.choices.plan import AgentPlan, ChoiceUpdates, SettingsDraft, finish_drafts, plan_agent
from skillctl.choices.report import (
    CHOICE_OF,
    AgentResult,
    ChoiceReport,
    ChoiceResult,
    SettingsChange,
)
from skillctl.choices.undo import (
    GoneProjectEdits,
    UndoRecord,
    edited_skills,
    left_behind,
    move_undo,
    read_undo,
    undo_mutex,
    write_undo,
)
from skillctl.choices.verify import verify_agent
from skillctl.env import Env
from skillctl.errors import USAGE, SkillctlError, from_os_error
from skillctl.settingsfile.files import has_bom, load_settings
from skillctl.state import scopes
from skillctl.state.drafts import write_users_file
from skillctl.state.projects import pending_move, remember_project
from skillctl.state.scopes import LASTING, Choices, Scope, scope_file


class _PendingChange(NamedTuple):
    """One change of choices, with what skillctl's own files hold before it."""

    lookup: SkillLookup
    dry_run: bool
    choices: Choices
    records: Sequence[UndoRecord]
    names: Mapping[Scope, set[str]]
    """The skills for which each scope has a choice, or an edit of some agent's settings."""


def choose(
    snapshot: Snapshot,
    names: Iterable[str],
    enabled: bool | None,
    scope: Scope | None = None,
    *,
    only: bool = False,
    agents: bool = True,
    dry_run: bool = False,
) -> ChoiceReport:
    """Turn skills on or off, or with None drop their choice. Names may be globs.

    With no `scope`, each goes to its `default_scope`. An `on` for the project also trusts it.
    With `only`, every other skill that the scope reaches goes off.
    An unknown name or a damaged state file raises before anything is written. An agent's damaged
    file does not raise: see `ChoiceReport.errors`.
    """
    scope = scope or (Scope.CONVERSATION if snapshot.conversation else None)
    _check_scope(snapshot, scope)
    # The scan is slow, so it is done before other commands are made to wait.
    catalog = snapshot.catalog
    with _pending_change(snapshot, dry_run=dry_run) as pending:
        lookup = pending.lookup
        # A choice outlives its skill, and can still be reset: in the narrowest scope that has it.
        resettable: dict[str, Scope] = {}
        if enabled is None:
            for each in [scope] if scope else reversed(list(pending.names)):
                resettable |= dict.fromkeys(pending.names[each], each)
        updates: dict[Scope, dict[str, bool | None]] = {}
        for name in select_skills(catalog, lookup, names, also=resettable):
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
        if agents and (kept_on := _on_despite_global_off(pending.choices, updates)):
            updates[Scope.PROJECT] = dict.fromkeys(kept_on, True) | updates.get(Scope.PROJECT, {})
        return _apply(pending, updates, agents=agents, trust=trust)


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


def forget(
    snapshot: Snapshot,
    names: Iterable[str],
    scope: Scope,
    *,
    agents: bool = True,
    dry_run: bool = False,
) -> ChoiceReport:
    """Drop one scope's choices about skills that may be gone, and undo their edits.

    The names are literal, and the report is empty if there was nothing to drop. A dry run checks
    every file involved: it raises for a damaged state file, and lists agents' in `errors`.
    """
    _check_scope(snapshot, scope)
    with _pending_change(snapshot, dry_run=dry_run) as pending:
        dropped = {name: None for name in names if name in pending.names[scope]}
        return _apply(pending, {scope: dropped}, agents=agents)


def reapply(
    snapshot: Snapshot, scope: Scope, *, names: Iterable[str] | None = None, dry_run: bool = False
) -> ChoiceReport:
    """Write a scope's choices to the agents, and undo the edits of choices that it has lost.

    The global scope also takes back what projects that are gone have left in the user's settings.
    `names` keeps it to those skills. Trust a project first, or its `on` list is passed over.
    """
    _check_scope(snapshot, scope)
    with _pending_change(snapshot, dry_run=dry_run) as pending:
        wanted = pending.names[scope] if names is None else pending.names[scope].intersection(names)
        choices = {name: pending.choices.by_scope[scope].get(name) for name in sorted(wanted)}
        if scope is Scope.PROJECT and not pending.choices.trusted:
            choices = {name: enabled for name, enabled in choices.items() if not enabled}
        report = _apply(pending, {scope: choices}, agents=True)
    if scope is Scope.GLOBAL and names is None:
        for left in left_behind(snapshot.env):
            report = _clear(snapshot, left, report)
    return report


def _clear(snapshot: Snapshot, left: GoneProjectEdits, report: ChoiceReport) -> ChoiceReport:
    """Take back what a project that is gone has left, as a reset in that project would."""
    there = replace(snapshot.env, cwd=left.project, project=left.project, repo=left.project)
    gone = Snapshot(there, named_agents=[left.agent])
    done = forget(gone, left.names, Scope.PROJECT, dry_run=report.dry_run)
    if done.errors:
        return report._replace(skills=[*report.skills, *done.skills])
    return report._replace(
        changes=[*report.changes, *done.changes], cleared=[*report.cleared, left]
    )


def _check_scope(snapshot: Snapshot, scope: Scope | None) -> None:
    if scope is Scope.PROJECT:
        snapshot.env.require_project()
    if scope is Scope.CONVERSATION and not snapshot.conversation:
        raise SkillctlError(USAGE, "no conversation is set", "name one with --conversation")
    snapshot.validate()


@contextmanager
def _pending_change(snapshot: Snapshot, *, dry_run: bool) -> Iterator[_PendingChange]:
    """Read skillctl's own files, and keep other commands from changing them meanwhile."""
    env = snapshot.env
    with nullcontext() if dry_run else undo_mutex(env):
        if not dry_run:
            move_undo(env, pending_move(env))
        choices, records = scopes.load_choices(env, snapshot.conversation), read_undo(env)
        names = {
            scope: {*chosen, *edited_skills(env, records, scope)}
            for scope, chosen in choices.by_scope.items()
        }
        yield _PendingChange(SkillLookup(snapshot), dry_run, choices, records, names)


def _apply(
    pending: _PendingChange, updates: ChoiceUpdates, *, agents: bool, trust: bool = False
) -> ChoiceReport:
    lookup, before, dry_run = pending.lookup, pending.choices, pending.dry_run
    snapshot = lookup.snapshot
    after = before.changed(updates, trust=trust)
    _write_scopes(snapshot, before, after, dry_run=dry_run)

    lasting = {scope: updates[scope] for scope in LASTING if updates.get(scope)}
    changes: list[SettingsChange] = []
    finished: list[SettingsDraft] = []
    per_agent, views = [], []
    for agent in _agents_to_change(pending, lasting) if agents and lasting else ():
        changed, results, view = _apply_to_agent(pending, agent, lasting, finished)
        changes += changed
        views.append(view)
        per_agent.append(results)

    skills = [
        ChoiceResult(
            name,
            CHOICE_OF[enabled],
            scope,
            scope_file(snapshot.env, scope, snapshot.conversation),
            changed=before.by_scope[scope].get(name) != enabled,
            state=after.state(name, project_skill=lookup.is_project_skill(name)),
            withheld=after.withheld(name, project_skill=lookup.is_project_skill(name)),
            outcomes=tuple(results[scope, name] for results in per_agent if scope in lasting),
        )
        for scope, choices in updates.items()
        for name, enabled in choices.items()
    ]
    trusted_now = after.trusted and not before.trusted
    return ChoiceReport(skills, changes, dry_run, trusted_now, views)


def _write_scopes(snapshot: Snapshot, before: Choices, after: Choices, *, dry_run: bool) -> None:
    env = snapshot.env
    changed = [scope for scope, new in after.by_scope.items() if new != before.by_scope[scope]]
    if Scope.PROJECT in changed:
        fs.require_inside(scope_file(env, Scope.PROJECT), env.require_project())
    for scope in changed:
        fs.require_writable(scope_file(env, scope, snapshot.conversation))
    if dry_run:
        return
    for scope in changed:
        scopes.write_scope(scope_file(env, scope, snapshot.conversation), after.by_scope[scope])
    if after.trusted and not before.trusted:
        scopes.trust_project(env)
    if Scope.PROJECT in changed:
        remember_project(env)


def _agents_to_change(pending: _PendingChange, updates: ChoiceUpdates) -> list[Profile]:
    """A detected agent whose settings are changed anyway counts too.

    So does one that holds an earlier edit, unless agents were named.
    """
    snapshot = pending.lookup.snapshot
    ids = {agent.id for agent in snapshot.agents}
    settings = {agent.settings_id for agent in snapshot.agents}
    sharing = (a for a in AGENTS.values() if a.settings_id in settings and a.id not in ids)
    ids |= {agent.id for agent in sharing if is_detected(agent, snapshot.env)}
    if not snapshot.named_agents:
        for scope, choices in updates.items():
            edited = edited_skills(snapshot.env, pending.records, scope)
            ids.update(*(edited.get(name, set()) - settings for name in choices))
    return [agent for agent in snapshot.known_agents.values() if agent.id in ids]


def _apply_to_agent(
    pending: _PendingChange, agent: Profile, updates: ChoiceUpdates, finished: list[SettingsDraft]
) -> tuple[list[SettingsChange], dict[tuple[Scope, str], AgentResult], View]:
    """Plan, write and verify. A failure goes into the results, so that it stops no other agent."""
    snapshot, views = pending.lookup.snapshot, pending.lookup.views(agent)
    plan, changes, error = AgentPlan(snapshot.env, agent, updates), [], None
    try:
        held = pending.choices.by_scope
        plan = plan_agent(pending.lookup, agent, pending.records, updates, tuple(finished), held)
        for draft in finish_drafts(plan):
            if not pending.dry_run:
                _write_with_record(snapshot.env, draft)
            finished.append(draft)
            file, before, after = draft.file, draft.on_disk, draft.new_text
            if after != before:
                changes.append(
                    SettingsChange(agent, file.path, before, after, file.syntax, draft.edits)
                )
    except (SkillctlError, OSError) as failure:
        error = from_os_error(failure)
    load = plan.load if pending.dry_run and not error else load_settings
    views = [resolve_view(agent, view.env, snapshot.cache, load) for view in views]
    results = verify_agent(plan, views, {change.path for change in changes}, error)
    return changes, results, views[0]


def _write_with_record(env: Env, draft: SettingsDraft) -> None:
    """Record both the old edits and the new ones first, so that after a crash either is undone."""
    old, new = draft.record, draft.new_record
    kept = set(map(id, old.entries))
    added = [entry for entry in new.entries if id(entry) not in kept]
    both = (new if new.entries else old)._replace(entries=(*old.entries, *added))
    write_undo(env, both)
    try:
        if draft.new_text != draft.on_disk:
            _write_settings(env, draft)
    except (OSError, SkillctlError):
        write_undo(env, old)
        raise
    if new != both:
        write_undo(env, new)


def _write_settings(env: Env, draft: SettingsDraft) -> None:
    file, text = draft.file, draft.new_text
    if fs.read_text(file.path) != draft.on_disk:
        message = f"{file.path} changed while skillctl was editing it"
        raise SkillctlError("cannot-edit", message, "repeat the command")
    if text is not None:
        write_users_file(env, file.path, text.encode("utf-8-sig" if has_bom(file) else "utf-8"))
        return
    real_file, *folders = draft.record.created
    os.unlink(real_file)
    # A leftover folder would make its agent count as detected.
    with suppress(OSError):
        for folder in folders:
            os.rmdir(folder)

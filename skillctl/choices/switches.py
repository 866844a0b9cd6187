"""Work out what one agent's settings files must hold for some choices.

Each function raises `SkillctlError` for a file that must be left alone.
"""

from collections.abc import Iterable, Mapping, Sequence, Set
from dataclasses import dataclass, field
from itertools import product
from pathlib import Path
from typing import NamedTuple

from skillctl import fs
from skillctl.agents.shared.copies import AgentCopy
from skillctl.agents.shared.profile import Profile
from skillctl.agents.shared.switch import CannotApply, Obstacle, SwitchEdit, SwitchRequest, Toggle
from skillctl.catalog.views import View
from skillctl.changes.preflight import require_writable_file
from skillctl.changes.settings import SettingsDraft, SettingsText, settings_step
from skillctl.changes.steps import SettingsStep
from skillctl.choices.blocks import placeholder_copies, unrecorded_blocks
from skillctl.choices.lookup import SkillLookup
from skillctl.choices.toggles import is_toggle, toggled_by
from skillctl.env import Env
from skillctl.settingsfile.edits import SettingsEdit
from skillctl.settingsfile.files import (
    Settings,
    SettingsFile,
    read_settings_text,
)
from skillctl.state.scopes import Scope
from skillctl.state.settings_edits import EditRecord, RecordedEdit, recorded_project

ChoiceUpdates = Mapping[Scope, Mapping[str, bool | None]]
"""What one agent is to do, by scope and skill: True for on, False for off, None for neither."""

SomeCopies = Mapping[tuple[Scope, str], Set[str]]
"""By scope and skill, the real folders of the only copies that an update is about."""


class FinishedDraft(NamedTuple):
    """One settings file before and after the edits for one agent."""

    before: SettingsText
    after: SettingsText
    unrecorded: Sequence[SettingsEdit]

    @property
    def file(self) -> SettingsFile:
        return self.before.record.file


@dataclass(frozen=True)
class AgentPlan:
    """The drafts of one agent's settings files, and how each choice fared, by scope and skill."""

    env: Env
    agent: Profile
    updates: ChoiceUpdates
    records: Sequence[EditRecord] = ()
    earlier: Sequence[FinishedDraft] = ()
    """What this command has finished for other agents, which may read the same files."""
    only: SomeCopies = field(default_factory=dict)
    drafts: dict[Path, SettingsDraft] = field(default_factory=dict)
    edited: dict[tuple[Scope, str], list[Path]] = field(default_factory=dict)
    cannot_apply: dict[tuple[Scope, str], CannotApply | Obstacle] = field(default_factory=dict)
    changed_since: dict[tuple[Scope, str], Path] = field(default_factory=dict)
    """The file in which an edit stays, because someone else has changed its value."""

    def load(self, file: SettingsFile) -> Settings:
        """What the file holds with the edits planned so far."""
        return _draft(self, file).settings

    def copies(self, view: View, scope: Scope, name: str) -> list[AgentCopy]:
        """The copies that an update is about."""
        only = self.only.get((scope, name))
        return [
            copy for copy in view.by_choice_name.get(name, ()) if only is None or copy.real in only
        ]


def plan_agent(
    lookup: SkillLookup,
    agent: Profile,
    records: Sequence[EditRecord],
    updates: ChoiceUpdates,
    earlier: Sequence[FinishedDraft] = (),
    before: ChoiceUpdates | None = None,
    only: SomeCopies | None = None,
    narrowed: Set[tuple[Scope, str]] = frozenset(),
) -> AgentPlan:
    """Take back the edits of the choices that change, then add those that the new ones need.

    `records` and `before` are the records and the scopes' choices from before this command. Without
    `before`, the updates are choices that the scopes already hold. `narrowed` has the skills that
    were off in every copy, and now stay off only in the copies in `only`.
    """
    newest = {r.file.path: r for r in (*records, *(draft.after.record for draft in earlier))}
    own = [r for r in newest.values() if r.agent == agent.settings_id and r.entries]
    plan = AgentPlan(lookup.snapshot.env, agent, updates, own, earlier, only or {})
    views = lookup.views(agent)
    for scope, choices in updates.items():
        _take_back(plan, scope, narrowed)
        held = (before or updates)[scope]
        was_off = {name for name in choices if held.get(name) is False}
        is_off = {name for name in choices if choices[name] is False}
        _remove_blocks(plan, scope, _blocks(plan, views, scope, was_off - is_off), records)
        _note_users_blocks(plan, scope, _blocks(plan, views, scope, is_off - was_off))
        for enabled, spares_others in product((True, False), (False, True)):
            _add_edits(plan, views, scope, enabled=enabled, spares_others=spares_others)
        for name, choice in choices.items():
            if choice is not None and is_toggle(name):
                _add_toggle_edits(plan, views, scope, name, enabled=choice)
    return plan


def finish_drafts(env: Env, drafts: Iterable[SettingsDraft]) -> list[FinishedDraft]:
    """The changed drafts, with their new text and record. If one cannot be written, none is."""
    changed = (draft for draft in dict.fromkeys(drafts) if draft.has_changes)
    finished = [FinishedDraft(draft.before, draft.finish(), draft.unrecorded) for draft in changed]
    for draft in finished:
        if draft.after.text != draft.before.text:
            if draft.file.in_project:
                fs.require_inside(draft.file.path, env.require_project())
            require_writable_file(draft.file.path)
    return finished


def draft_after(earlier: Sequence[FinishedDraft], record: EditRecord) -> SettingsDraft:
    """A draft that starts from what this command has already planned for the file."""
    for draft in reversed(earlier):
        if _is_same_file(draft.file, record.file):
            return SettingsDraft(SettingsText(draft.after.text, record))
    return SettingsDraft(SettingsText(read_settings_text(record.file), record))


def settings_steps(drafts: Iterable[FinishedDraft]) -> list[SettingsStep]:
    """One step for each file, however many agents share it."""
    by_file: dict[tuple[str, Path], FinishedDraft] = {}
    for draft in drafts:
        first = by_file.get(key := (draft.before.record.agent, draft.file.path))
        unrecorded = (*first.unrecorded, *draft.unrecorded) if first else draft.unrecorded
        by_file[key] = FinishedDraft((first or draft).before, draft.after, unrecorded)
    return [settings_step(*draft) for draft in by_file.values() if draft.before != draft.after]


def _take_back(plan: AgentPlan, scope: Scope, narrowed: Set[tuple[Scope, str]]) -> None:
    project = recorded_project(plan.env, scope)

    def is_outdated(entry: RecordedEdit) -> bool:
        changes = plan.updates[scope].get(entry.name, entry.enabled) != entry.enabled
        changes |= (scope, entry.name) in narrowed
        return changes and entry.project == project and not entry.edit.shared

    for record in plan.records:
        if any(map(is_outdated, record.entries)):
            draft = _draft(plan, record.file)
            for name, reverted in draft.take_back(is_outdated).items():
                if reverted:
                    plan.edited.setdefault((scope, name), []).append(draft.file.path)
                else:
                    plan.changed_since[scope, name] = draft.file.path


def _blocks(
    plan: AgentPlan, views: Sequence[View], scope: Scope, names: set[str]
) -> list[SwitchEdit]:
    names = {name for name in names if not is_toggle(name)}
    if not names or not plan.agent.switch:
        return []
    request = _request(plan, views, scope, sorted(names), enabled=False)
    skills = [*request.skills, *placeholder_copies(views[0], sorted(names))]
    return unrecorded_blocks(plan.env, plan.agent.switch, request._replace(skills=skills))


def _remove_blocks(
    plan: AgentPlan, scope: Scope, blocks: Sequence[SwitchEdit], records: Sequence[EditRecord]
) -> None:
    """Remove the blocks of a dropped `off`, except those that the user had before the `off`."""
    project = recorded_project(plan.env, scope)
    for file in dict.fromkeys(block.file for block in blocks):
        draft = _draft(plan, file)
        users = {
            entry.name
            for record in records
            if _is_same_file(record.file, file)
            for entry in record.entries
            if entry.is_users_block and entry.project == project
        }
        for block in blocks:
            name = block.skill.choice_name
            if block.file == file and name not in users and draft.remove_unrecorded(block.edit):
                plan.edited.setdefault((scope, name), []).append(draft.file.path)


def _note_users_blocks(plan: AgentPlan, scope: Scope, blocks: Sequence[SwitchEdit]) -> None:
    project = recorded_project(plan.env, scope)
    for skill, file, edit in blocks:
        entry = RecordedEdit(project, skill.choice_name, False, edit._replace(old=edit.new))
        _draft(plan, file).entries.append(entry)


def _request(
    plan: AgentPlan, views: Sequence[View], scope: Scope, names: Sequence[str], *, enabled: bool
) -> SwitchRequest:
    # The request for the agent's switch. A copy that is in several views is included once.
    copies = {
        (copy.place, copy.path, copy.name): copy
        for view in views
        for name in names
        for copy in plan.copies(view, scope, name)
        if copy.name
    }
    return SwitchRequest(
        list(copies.values()),
        enabled,
        for_project=scope is Scope.PROJECT,
        load=plan.load,
        load_original=lambda file: _draft(plan, file).original,
    )


def _add_edits(
    plan: AgentPlan, views: Sequence[View], scope: Scope, *, enabled: bool, spares_others: bool
) -> None:
    names = [
        name
        for name, choice in plan.updates[scope].items()
        if choice is enabled and ((scope, name) in plan.only) is spares_others
    ]
    request = _request(plan, views, scope, names, enabled=enabled)
    request = request._replace(spares_others=spares_others)
    if not request.skills or not plan.agent.switch:
        return
    project = recorded_project(plan.env, scope)
    # A list, so that the switch has finished reading before the drafts change.
    for step in list(plan.agent.switch.plan(plan.env, request)):
        name = step.skill.choice_name
        if isinstance(step, CannotApply):
            plan.cannot_apply.setdefault((scope, name), step)
            continue
        _add_edit(plan, views, scope, step.file, RecordedEdit(project, name, enabled, step.edit))


def _add_toggle_edits(
    plan: AgentPlan, views: Sequence[View], scope: Scope, name: str, *, enabled: bool
) -> None:
    project = recorded_project(plan.env, scope)
    for toggled in toggled_by(views[0], name):
        toggle = Toggle(toggled.key, enabled, scope is Scope.PROJECT, plan.load)
        for step in list(toggled.plan(plan.env, toggle)):
            if isinstance(step, Obstacle):
                plan.cannot_apply.setdefault((scope, name), step)
            else:
                entry = RecordedEdit(project, name, enabled, step.edit)
                _add_edit(plan, views, scope, step.file, entry)


def _add_edit(
    plan: AgentPlan, views: Sequence[View], scope: Scope, file: SettingsFile, entry: RecordedEdit
) -> None:
    ignored = {error.path: error for view in views for error in view.ignored}
    if file.path in ignored:
        raise ignored[file.path]
    draft = _draft(plan, file)
    draft.add(entry)
    plan.edited.setdefault((scope, entry.name), []).append(draft.file.path)


def _draft(plan: AgentPlan, file: SettingsFile) -> SettingsDraft:
    """The file's draft, which is read the first time that it is asked for."""
    if file.path not in plan.drafts:
        drafts = (draft for draft in plan.drafts.values() if _is_same_file(draft.file, file))
        plan.drafts[file.path] = next(drafts, None) or _new_draft(plan, file)
    return plan.drafts[file.path]


def _new_draft(plan: AgentPlan, file: SettingsFile) -> SettingsDraft:
    records = (record for record in plan.records if _is_same_file(record.file, file))
    return draft_after(plan.earlier, next(records, EditRecord(plan.agent.settings_id, file)))


def _is_same_file(one: SettingsFile, other: SettingsFile) -> bool:
    """Whether two paths are one settings file.

    A project's link to the user's file counts as another.
    """
    return one.in_project == other.in_project and fs.is_same(one.path, other.path)

"""Work out what one agent's settings files must hold for some choices. Nothing is written.

Each function raises `SkillctlError` for a file that must be left alone.
"""

from collections.abc import Callable, Mapping, Sequence
from copy import deepcopy
from dataclasses import dataclass, field
from functools import cached_property
from itertools import takewhile
from pathlib import Path

from skillctl import fs
from skillctl.agents.shared.profile import Profile
from skillctl.agents.shared.switch import CannotApply, SwitchEdit, SwitchRequest
from skillctl.catalog.views import View
from skillctl.choices.blocks import stand_ins, unrecorded_blocks
from skillctl.choices.lookup import SkillLookup
from skillctl.choices.undo import RecordedEdit, UndoRecord, recorded_project
from skillctl.env import Env
from skillctl.settingsfile.edits import SettingsEdit, apply_edit, remove_addition, revert_edit
from skillctl.settingsfile.files import (
    Settings,
    SettingsFile,
    parse_settings,
    read_settings_text,
    rewrite_settings,
)
from skillctl.settingsfile.splices import TextPatch
from skillctl.state.scopes import Scope

ChoiceUpdates = Mapping[Scope, Mapping[str, bool | None]]
"""By scope and skill: True for on, False for off, None to drop the choice."""


class SettingsDraft:
    """One settings file while it is edited in memory."""

    def __init__(self, record: UndoRecord, on_disk: str | None) -> None:
        self.record = record
        self.file = record.file
        self.on_disk = on_disk
        self.text = self.file.seed if self.on_disk is None else self.on_disk
        self.parsed = parse_settings(self.file, self.text)
        # These two change with each edit.
        self.settings = deepcopy(self.parsed)
        self.entries = list(record.entries)
        self.removed_blocks: list[SettingsEdit] = []
        """Blocks that had no record. They leave `original` too, so nothing puts them back."""
        # `finish_drafts` sets these two. A text of None is no file.
        self.new_text = self.on_disk
        self.new_record = record

    @cached_property
    def original(self) -> Settings:
        """What the file would hold without any of skillctl's edits."""
        settings = deepcopy(self.parsed)
        for entry in reversed(self.record.entries):
            revert_edit(settings, entry.edit)
        return settings

    @property
    def edits(self) -> list[SettingsEdit]:
        """The edits that the file had, and those that it gets."""
        recorded = (entry.edit for entry in (*self.record.entries, *self.entries))
        return [*recorded, *self.removed_blocks]


@dataclass(frozen=True)
class AgentPlan:
    """The drafts of one agent's settings files, and how each choice fared, by scope and skill."""

    env: Env
    agent: Profile
    updates: ChoiceUpdates
    records: Sequence[UndoRecord] = ()
    earlier: Sequence[SettingsDraft] = ()
    """What this command has finished for other agents, which may read the same files."""
    drafts: dict[Path, SettingsDraft] = field(default_factory=dict)
    edited: dict[tuple[Scope, str], list[Path]] = field(default_factory=dict)
    cannot_apply: dict[tuple[Scope, str], CannotApply] = field(default_factory=dict)
    changed_since: dict[tuple[Scope, str], Path] = field(default_factory=dict)
    """The file in which an edit stays, because someone else has changed its value."""

    def load(self, file: SettingsFile) -> Settings:
        """What the file holds with the edits planned so far."""
        return _draft(self, file).settings


def plan_agent(
    lookup: SkillLookup,
    agent: Profile,
    records: Sequence[UndoRecord],
    updates: ChoiceUpdates,
    earlier: Sequence[SettingsDraft] = (),
    before: ChoiceUpdates | None = None,
) -> AgentPlan:
    """Take back the edits of the choices that change, then add those that the new ones need.

    `records` and `before` are the records and the scopes' choices from before this command.
    Without `before`, the updates are choices that the scopes already hold.
    """
    newest = {r.file.path: r for r in (*records, *(draft.new_record for draft in earlier))}
    own = [r for r in newest.values() if r.agent == agent.settings_id and r.entries]
    plan, views = AgentPlan(lookup.snapshot.env, agent, updates, own, earlier), lookup.views(agent)
    for scope, choices in updates.items():
        _take_back(plan, scope)
        held = (before or updates)[scope]
        was_off = {name for name in choices if held.get(name) is False}
        is_off = {name for name in choices if choices[name] is False}
        _remove_blocks(plan, scope, _blocks(plan, views, scope, was_off - is_off), records)
        _note_users_blocks(plan, scope, _blocks(plan, views, scope, is_off - was_off))
        _add_edits(plan, views, scope, enabled=True)
        _add_edits(plan, views, scope, enabled=False)
    return plan


def finish_drafts(plan: AgentPlan) -> list[SettingsDraft]:
    """The changed drafts, with their new text and record. All are checked before any is written."""
    drafts = [
        draft
        for draft in dict.fromkeys(plan.drafts.values())
        if tuple(draft.entries) != draft.record.entries or draft.settings != draft.parsed
    ]
    for draft in drafts:
        draft.new_text = _new_text(draft)
        if draft.new_text != draft.on_disk:
            if draft.file.in_project:
                fs.require_inside(draft.file.path, plan.env.require_project())
            fs.require_writable(draft.file.path)
        draft.new_record = _new_record(draft)
    return drafts


def _take_back(plan: AgentPlan, scope: Scope) -> None:
    project = recorded_project(plan.env, scope)

    def is_outdated(entry: RecordedEdit) -> bool:
        changes = plan.updates[scope].get(entry.name, entry.enabled) != entry.enabled
        return changes and entry.project == project and not entry.edit.shared

    for record in plan.records:
        if any(map(is_outdated, record.entries)):
            draft = _draft(plan, record.file)
            for name, reverted in _revert(draft, is_outdated).items():
                if reverted:
                    plan.edited.setdefault((scope, name), []).append(draft.file.path)
                else:
                    plan.changed_since[scope, name] = draft.file.path


def _revert(draft: SettingsDraft, is_outdated: Callable[[RecordedEdit], bool]) -> dict[str, bool]:
    """Revert edits, newest first. Says for each skill whether any of them could be reverted."""
    reverted: dict[str, bool] = {}
    kept = []
    containers: set[tuple[str | None, ...]] = set()
    for entry in reversed(draft.entries):
        edit = entry.edit
        if is_outdated(entry):
            if entry.is_users_block:
                continue
            done = revert_edit(draft.settings, edit)
            containers.update(edit.container[: n + 1] for n in range(len(edit.container)))
            reverted[entry.name] = done or reverted.get(entry.name, False)
            continue
        # A list or object that was only added to hold these edits goes as soon as it is empty.
        held_them = edit.shared and (*edit.container, edit.key) in containers
        if not (held_them and revert_edit(draft.settings, edit)):
            kept.append(entry)
    draft.entries = kept[::-1] if any(not entry.edit.shared for entry in kept) else []
    return reverted


def _blocks(
    plan: AgentPlan, views: Sequence[View], scope: Scope, names: set[str]
) -> list[SwitchEdit]:
    if not names or not plan.agent.switch:
        return []
    request = _request(plan, views, scope, sorted(names), enabled=False)
    skills = [*request.skills, *stand_ins(views[0], sorted(names))]
    return unrecorded_blocks(plan.env, plan.agent.switch, request._replace(skills=skills))


def _remove_blocks(
    plan: AgentPlan, scope: Scope, blocks: Sequence[SwitchEdit], records: Sequence[UndoRecord]
) -> None:
    """The blocks of an `off` that is dropped go with it, unless they were there before it."""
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
            if (
                block.file == file
                and name not in users
                and remove_addition(draft.original, block.edit)
            ):
                remove_addition(draft.settings, block.edit)
                draft.removed_blocks.append(block.edit)
                plan.edited.setdefault((scope, name), []).append(draft.file.path)


def _note_users_blocks(plan: AgentPlan, scope: Scope, blocks: Sequence[SwitchEdit]) -> None:
    project = recorded_project(plan.env, scope)
    for skill, file, edit in blocks:
        entry = RecordedEdit(project, skill.choice_name, False, edit._replace(old=edit.new))
        _draft(plan, file).entries.append(entry)


def _request(
    plan: AgentPlan, views: Sequence[View], scope: Scope, names: Sequence[str], *, enabled: bool
) -> SwitchRequest:
    # A copy that is seen from both folders is planned for once.
    copies = {
        (copy.place, copy.path, copy.name): copy
        for view in views
        for name in names
        for copy in view.by_choice_name.get(name, ())
        if copy.name
    }
    return SwitchRequest(
        list(copies.values()),
        enabled,
        for_project=scope is Scope.PROJECT,
        load=plan.load,
        load_original=lambda file: _draft(plan, file).original,
    )


def _add_edits(plan: AgentPlan, views: Sequence[View], scope: Scope, enabled: bool) -> None:
    names = [name for name, choice in plan.updates[scope].items() if choice is enabled]
    request = _request(plan, views, scope, names, enabled=enabled)
    if not request.skills or not plan.agent.switch:
        return
    project = recorded_project(plan.env, scope)
    ignored = {error.path: error for view in views for error in view.ignored}
    # A list, so that the switch has finished reading before the drafts change.
    for step in list(plan.agent.switch.plan(plan.env, request)):
        name = step.skill.choice_name
        if isinstance(step, CannotApply):
            plan.cannot_apply.setdefault((scope, name), step)
            continue
        if step.file.path in ignored:
            raise ignored[step.file.path]
        draft = _draft(plan, step.file)
        done = apply_edit(draft.file.path, draft.settings, step.edit)
        draft.entries += [RecordedEdit(project, name, enabled, edit) for edit in done]
        plan.edited.setdefault((scope, name), []).append(draft.file.path)


def _draft(plan: AgentPlan, file: SettingsFile) -> SettingsDraft:
    """The file's draft, which is read the first time that it is asked for."""
    if file.path not in plan.drafts:
        drafts = (draft for draft in plan.drafts.values() if _is_same_file(draft.file, file))
        plan.drafts[file.path] = next(drafts, None) or _new_draft(plan, file)
    return plan.drafts[file.path]


def _new_draft(plan: AgentPlan, file: SettingsFile) -> SettingsDraft:
    records = (record for record in plan.records if _is_same_file(record.file, file))
    record = next(records, UndoRecord(plan.agent.settings_id, file))
    for draft in reversed(plan.earlier):
        if _is_same_file(draft.file, file):
            return SettingsDraft(record, draft.new_text)
    return SettingsDraft(record, read_settings_text(record.file))


def _is_same_file(one: SettingsFile, other: SettingsFile) -> bool:
    """Two spellings of a path are one file. A project's link to the user's file is kept apart."""
    return one.in_project == other.in_project and fs.is_same(one.path, other.path)


def _new_text(draft: SettingsDraft) -> str | None:
    """None if there is to be no file."""
    file = draft.file
    if draft.entries:
        same = repr(draft.settings) == repr(draft.parsed)  # Unlike ==, repr minds the keys' order.
        return draft.on_disk if same else rewrite_settings(file, draft.text, draft.settings)
    if not (draft.record.entries or draft.removed_blocks) or draft.on_disk is None:
        return draft.on_disk
    # The last edit is gone. So is the file, if skillctl made it and nobody has added to it.
    original = _original_text(draft)
    was_created = any(fs.is_same(path, file.path) for path in draft.record.created[:1])
    is_empty = "".join(original.split()) in ("", "{}", "".join(file.seed.split()))
    if not (was_created and is_empty):
        return original
    # Deleting one of a file's hard links would leave the edits in the others.
    has_links = file.path.is_file() and file.path.stat().st_nlink > 1
    return rewrite_settings(file, draft.text, draft.original) if has_links else None


def _new_record(draft: SettingsDraft) -> UndoRecord:
    if not draft.entries or draft.new_text is None:
        return UndoRecord(draft.record.agent, draft.file)
    created = draft.record.created
    if draft.on_disk is None:
        real = fs.real_path(draft.file.path)
        missing = takewhile(lambda path: not path.exists(), (real, *real.parents))
        created = tuple(dict.fromkeys((*map(str, missing), *created)))
    rewind = TextPatch.between(draft.new_text, _original_text(draft), draft.file.syntax)
    return draft.record._replace(entries=tuple(draft.entries), created=created, rewind=rewind)


def _original_text(draft: SettingsDraft) -> str:
    """The text without skillctl's edits: exactly as it was, unless someone has written since."""
    rewind = draft.record.rewind
    exact = rewind.apply(draft.text) if rewind else None
    if exact is None or draft.removed_blocks:
        return rewrite_settings(draft.file, draft.text if exact is None else exact, draft.original)
    return exact

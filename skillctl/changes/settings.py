"""An agent's settings file while it is edited in memory, and the step that results."""

from collections.abc import Callable, Sequence, Set
from copy import deepcopy
from functools import cached_property
from itertools import takewhile
from typing import NamedTuple

from skillctl import fs
from skillctl.changes.steps import SettingsState, SettingsStep
from skillctl.settingsfile.edits import (
    SettingsEdit,
    apply_edit,
    is_made,
    remove_addition,
    revert_edit,
)
from skillctl.settingsfile.files import Settings, parse_settings, rewrite_settings
from skillctl.settingsfile.splices import TextPatch
from skillctl.state.settings_edits import EditRecord, RecordedEdit


class SettingsText(NamedTuple):
    """A settings file's text, which is None if there is no file, and skillctl's edits in it."""

    text: str | None
    record: EditRecord


class SettingsDraft:
    """One settings file while it is edited in memory."""

    def __init__(self, before: SettingsText) -> None:
        self.before = before
        self.file = before.record.file
        self._text = self.file.seed if before.text is None else before.text
        self._parsed = parse_settings(self.file, self._text)
        # These three change with each edit.
        self.settings = deepcopy(self._parsed)
        self.entries = list(before.record.entries)
        self.unrecorded: list[SettingsEdit] = []
        """Edits that `original` gets too, so that `reset` does not take them back."""

    @cached_property
    def original(self) -> Settings:
        """What the file would hold without any of skillctl's edits."""
        settings = deepcopy(self._parsed)
        for entry in reversed(self.before.record.entries):
            revert_edit(settings, entry.edit)
        return settings

    @property
    def has_changes(self) -> bool:
        return tuple(self.entries) != self.before.record.entries or self.settings != self._parsed

    def add(self, entry: RecordedEdit) -> bool:
        """Make an edit and record it. False if the value that it replaces is not there."""
        done = apply_edit(self.file.path, self.settings, entry.edit)
        self.entries += [entry._replace(edit=edit) for edit in done]
        return any(not edit.shared for edit in done)

    def take_back(self, is_outdated: Callable[[RecordedEdit], bool]) -> dict[str, bool]:
        """Revert edits, newest first. Returns for each skill whether any could be reverted."""
        reverted: dict[str, bool] = {}
        kept = []
        containers: set[tuple[str | None, ...]] = set()
        for entry in reversed(self.entries):
            edit = entry.edit
            if not edit.shared and is_outdated(entry):
                if entry.is_users_block:
                    continue
                done = revert_edit(self.settings, edit)
                containers.update(edit.container[: n + 1] for n in range(len(edit.container)))
                reverted[entry.name] = done or reverted.get(entry.name, False)
                continue
            # A list or object that was only added to hold these edits goes as soon as it is empty.
            held_them = edit.shared and (*edit.container, edit.key) in containers
            if not (held_them and revert_edit(self.settings, edit)):
                kept.append(entry)
        self.entries = kept[::-1] if any(not entry.edit.shared for entry in kept) else []
        return reverted

    def remove_unrecorded(self, addition: SettingsEdit) -> bool:
        """Take away a value that no record has. False if it is not there."""
        if is_there := remove_addition(self.original, addition):
            remove_addition(self.settings, addition)
            self.unrecorded.append(addition.inverted())
        return is_there

    def add_unrecorded(self, addition: SettingsEdit) -> bool:
        if is_made(self.settings, addition):
            return True
        apply_edit(self.file.path, self.original, addition)
        self.unrecorded.append(addition)
        return bool(apply_edit(self.file.path, self.settings, addition))

    def finish(self) -> SettingsText:
        """The file's new text and record. Raises if the text cannot be edited faithfully."""
        record, text = self.before.record, self._new_text()
        if not self.entries or text is None:
            return SettingsText(text, EditRecord(record.agent, self.file))
        created = record.created
        if self.before.text is None:
            real = fs.real_path(self.file.path)
            missing = takewhile(lambda path: not path.exists(), (real, *real.parents))
            created = tuple(dict.fromkeys((*missing, *created)))
        rewind = TextPatch.between(text, self._original_text(), self.file.syntax)
        entries = tuple(self.entries)
        return SettingsText(text, record._replace(entries=entries, created=created, rewind=rewind))

    def _new_text(self) -> str | None:
        file, (on_disk, record) = self.file, self.before
        if self.entries or (on_disk is None and self.settings != self._parsed):
            is_same = repr(self.settings) == repr(self._parsed)  # Unlike ==, repr minds the order.
            return on_disk if is_same else rewrite_settings(file, self._text, self.settings)
        if not (record.entries or self.unrecorded) or on_disk is None:
            return on_disk
        # The last edit is gone. Delete the file too, if skillctl made it and nobody has added to
        # it.
        original = self._original_text()
        was_created = any(fs.is_same(path, file.path) for path in record.created[:1])
        is_empty = "".join(original.split()) in ("", "{}", "".join(file.seed.split()))
        if not (was_created and is_empty):
            return original
        # Deleting one of a file's hard links would leave the edits in the others.
        has_links = file.path.is_file() and file.path.stat().st_nlink > 1
        return rewrite_settings(file, self._text, self.original) if has_links else None

    def _original_text(self) -> str:
        """The text without skillctl's edits. It is exact unless someone has written to it since."""
        rewind = self.before.record.rewind
        exact = rewind.apply(self._text) if rewind else None
        if exact is None or self.unrecorded:
            return rewrite_settings(self.file, exact or self._text, self.original)
        return exact


def settings_step(
    before: SettingsText, after: SettingsText, unrecorded: Sequence[SettingsEdit]
) -> SettingsStep:
    """The step between two texts. It holds only the splices, since settings files hold secrets."""
    file = before.record.file

    def state(side: SettingsText, record: EditRecord, other: SettingsText) -> SettingsState:
        splices = TextPatch.between(side.text or "", other.text or "", file.syntax)
        return SettingsState(record, side.text is not None, splices)

    sides = state(before, _small_rewind(before), after), state(after, after.record, before)
    return SettingsStep(file.path, *sides, tuple(unrecorded))


def after_step(
    step: SettingsStep, present: SettingsText, except_for: Set[str] = frozenset()
) -> tuple[SettingsText, list[str]]:
    """Apply a step to a file's present text. Also returns the skills whose values are in the way.

    If nobody else has written to the file, the result is exact to the byte. Otherwise the step's
    own values are set, and everything else stays. A step that is already made changes nothing. The
    values of the skills in `except_for` stay too.
    """
    old, new = step.before.record, step.after.record
    if not except_for and present.record.entries in (old.entries, new.entries):
        if (text := _spliced(step.before, present.text)) is not None:
            return SettingsText(text if step.after.exists else None, new), []
        if _spliced(step.after, present.text) is not None:
            return SettingsText(present.text, new), []
    draft = SettingsDraft(present)
    dropped = {repr(entry) for entry in old.lacking_in(new) if entry.name not in except_for}
    in_the_way = [
        entry.name
        for entry in draft.entries
        if repr(entry) in dropped and _is_changed(draft.settings, entry.edit)
    ]
    draft.take_back(lambda entry: repr(entry) in dropped)
    recorded = set(map(repr, draft.entries))
    for entry in new.lacking_in(old):
        if entry.edit.shared or repr(entry) in recorded or entry.name in except_for:
            continue
        if entry.is_users_block or is_made(draft.settings, entry.edit):
            draft.entries.append(entry)
        elif not draft.add(entry):
            in_the_way.append(entry.name)
    for edit in step.unrecorded:
        if edit.new is None:
            draft.remove_unrecorded(edit.inverted())
        elif not draft.add_unrecorded(edit):
            in_the_way.append(edit.key or str(edit.new))
    return draft.finish(), in_the_way


def _is_changed(settings: Settings, edit: SettingsEdit) -> bool:
    """Whether the value is neither the one that the edit wrote nor the one that it replaced."""
    return not (edit.shared or edit.holds_new(settings) or edit.inverted().holds_new(settings))


def _spliced(side: SettingsState, text: str | None) -> str | None:
    return side.to_other_side.apply(text or "") if side.exists == (text is not None) else None


def _small_rewind(side: SettingsText) -> EditRecord:
    """The record with minimal splices. Version 0.1.0 stored all the text between its edits."""
    record, text = side.record, side.text or ""
    original = record.rewind.apply(text) if record.rewind else None
    if original is None:
        return record._replace(rewind=None)
    return record._replace(rewind=TextPatch.between(text, original, record.file.syntax))

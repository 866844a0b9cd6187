"""The rule of every change: delete a folder only if it is seen to be spare at that moment.

Anything may have happened since the plan was made. A folder is spare if it is a recorded version of
its skill, or if all its files are also in another folder. A second path to the same folder does not
count as another folder.
"""

import os
from collections import defaultdict
from collections.abc import Iterable, Iterator, Mapping, Sequence
from contextlib import suppress
from pathlib import Path

from skillctl import fs
from skillctl.changes import disk, trash
from skillctl.changes.moves import Move, put_back, set_aside, to_trash
from skillctl.changes.steps import (
    Copy,
    InstalledStep,
    InTrash,
    Link,
    LockStep,
    Step,
    StoredEntry,
    stand_in_of,
)
from skillctl.errors import SkillctlError
from skillctl.files.compare import FolderFiles
from skillctl.files.edits import (
    edits_of,
    has_same_files,
    holds_only,
    ignored_files,
    is_kept_in,
)
from skillctl.files.walk import fingerprint
from skillctl.shell import Hint
from skillctl.state.lock import LockEntry, parse_entry
from skillctl.state.machine import last_installed
from skillctl.state.target import Target


def _has_copy_in(original: Path, other: Path) -> bool:
    """Whether `other` holds all the files of `original`, and would survive its deletion."""
    is_itself = not fs.is_link(original) and fs.is_inside(other, original)
    return not is_itself and (
        is_kept_in(original, other) or has_same_files(FolderFiles(original), FolderFiles(other))
    )


def _is_as_made(move: Move, path: Path) -> bool:
    """Whether the path holds only a stand-in for a link, unchanged since it was made."""
    before = move.step.before
    if isinstance(before, Link):
        return before.is_stub and fs.stub_text(path) == before.text
    stand_in = stand_in_of(before)
    return bool(stand_in and stand_in.as_made == fingerprint(path))


class Safekeeper:
    """Takes away what one change displaces."""

    def __init__(
        self,
        target: Target,
        moves: Iterable[Move],
        steps: Sequence[Step],
        warnings: list[SkillctlError],
    ) -> None:
        self._target, self._warnings = target, warnings
        # By skill: its recorded versions, the places that change, and its items in the trash.
        self._places: dict[str, list[Path]] = defaultdict(list)
        self._items: dict[str, list[Path]] = defaultdict(list)
        self._entries: dict[str, list[StoredEntry | None]] = defaultdict(list)
        self._records: list[Mapping[str, LockEntry]] = []
        with suppress(SkillctlError):  # With fewer versions known, more goes to the trash.
            self._records += target.read_lock(), last_installed(target)
        for step in steps:
            if isinstance(step, LockStep | InstalledStep):
                self._entries[step.skill] += step.before, step.after
        for move in moves:
            self._places[move.name].append(move.target)
            for side in (move.step.before, move.step.after):
                if isinstance(side, InTrash) and side.item:
                    self._entries[move.name].append(side.locked)
                    self._items[move.name].append(side.item)

    def take_away(self, move: Move) -> None:
        """Clear a move's place. What must be kept is in the trash before it leaves."""
        place = move.target
        if move.trash_item and not move.trashed:
            to_trash(move, self._start_item(move, place, move.trash_item))
        else:
            self.copy_unless_spare(move, place)
        if not move.has_left:
            set_aside(move)

    def give_back(self, move: Move) -> None:
        """Undo `take_away`."""
        put_back(move)
        if move.trash_item and (not move.trashed or _has_copy_in(move.trashed, move.target)):
            trash.discard(move.trash_item)

    def delete_restored_item(self, item: Path) -> None:
        """Delete a restored item, if its files are seen in place."""
        files, places = trash.files_of(item), self._places[trash.name_of(item)]
        if not os.path.lexists(files) or any(_has_copy_in(files, place) for place in places):
            trash.discard(item)

    def trash_leftovers(self, move: Move, *, keep_for_undo: bool) -> None:
        """Copy to the trash any staged files that would be lost with the staging folder."""
        for aside in filter(os.path.lexists, (move.old, move.parts)):
            self.copy_unless_spare(move, aside)
        kept = move.step.before.of if isinstance(move.step.before, Copy) else None
        if keep_for_undo and kept and os.path.lexists(move.old) and not os.path.lexists(kept):
            with suppress(PermissionError):  # `undo` then says what it lacks.
                disk.keep_folder(kept, move.old)

    def copy_unless_spare(self, move: Move, path: Path) -> None:
        """Copy what is or was at a move's place to the trash, if deleting it would lose a file."""
        if self._is_spare(move.name, path) or _is_as_made(move, path):
            return
        trash.copy_in(item := self._start_item(move, path, planned=None), path)
        self._items[move.name].append(item)
        message = f"{move.target} had files with no other copy, so it was moved to the trash"
        hint = Hint(self._target.command("restore"), " lists the trash")
        self._warnings.append(SkillctlError("changed-meanwhile", message, hint))

    def _is_spare(self, name: str, path: Path) -> bool:
        if fs.is_link(path):  # A link holds no files.
            return True
        files, versions = FolderFiles(path), filter(None, self._versions(name))
        if any(holds_only(files, version.skill_files) for version in versions):
            return True
        skill, trashed = self._target.real_folder / name, map(trash.files_of, self._items[name])
        others = {skill, *self._places[name], *trashed}
        return any(_has_copy_in(path, other) for other in others)

    def _versions(self, name: str) -> Iterator[LockEntry | None]:
        yield from (record.get(name) for record in self._records)
        yield from (self._parsed(name, entry) for entry in self._entries[name])

    def _start_item(self, move: Move, files: Path, planned: Path | None) -> Path:
        item = planned or trash.new_item(self._target.env, move.name)
        going = move.step.before if isinstance(move.step.before, InTrash) else InTrash()
        if planned and going.record:
            trash.write_record(item, going.record)
            return item
        locked = self._parsed(move.name, going.locked)
        found, version = FolderFiles(files), locked.skill_files if locked else None
        is_whole = bool(version and holds_only(found, version))
        is_edited = not is_whole and bool(edits_of(found, version)) if version else not planned
        record = trash.new_record(
            self._target,
            move.name,
            move.target,
            going.reason if planned else "replaced",
            locked,
            edited=is_edited and not _is_as_made(move, files),
            is_replaceable=bool(is_whole and locked and locked.commit and not locked.patch),
            ignored=() if is_whole else ignored_files(found, version),
        )
        lost: dict[str, object] = {"choice": going.choice, "links": going.links} if planned else {}
        if planned and going.agent_choices:
            lost["agent_choices"] = going.agent_choices
        if planned and going.global_offs:
            lost["global_offs"] = going.global_offs
        trash.write_record(
            item, record | {key: value for key, value in lost.items() if value is not None}
        )
        return item

    def _parsed(self, name: str, entry: StoredEntry | None) -> LockEntry | None:
        return parse_entry(name, entry, self._target.state_dir) if entry else None

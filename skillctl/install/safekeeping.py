"""The rule of every change: delete nothing that is not seen, at that moment, to be spare.

Anything may have happened since the plan was made. A folder is spare if it is a recorded version
of its skill, or if all that it holds is also in another folder. Another path to the same folder is
not another folder.
"""

import os
from collections import defaultdict
from collections.abc import Iterable, Mapping
from contextlib import suppress
from pathlib import Path

from skillctl import fs
from skillctl.errors import SkillctlError
from skillctl.install import trash
from skillctl.install.edits import edits_of, has_same_files, holds_only, ignored_files, is_kept_in
from skillctl.install.last_installed import last_installed
from skillctl.install.linked import linked_folder
from skillctl.install.moves import Move, put_back, set_aside, to_trash
from skillctl.install.plan import MOVED_LINKS, Change, Plan, Status
from skillctl.install.target import InstallTarget
from skillctl.shell import Hint
from skillctl.state.lock import LockEntry, parse_entry


def require_kept_folders_stay(plan: Plan) -> None:
    """Refuse a plan that would take away, under any path, a folder that it keeps or links to."""
    for change in plan.changes:
        if change.status is not Status.REMOVED and (clash := _clash(plan.target, change)):
            going, kept = map(plan.target.env.shorten, clash)
            message = f"{change.name} needs {kept}, which would go if {going} were changed"
            hint = "nothing was done; look for a link or a mount that joins the two"
            raise SkillctlError("same-folder", message, hint)


def _clash(target: InstallTarget, change: Change) -> tuple[Path, Path] | None:
    """A path that the change clears, with the one that is to stay and would go along."""
    place = change.place(target)
    cleared = [*change.spares, *(link.path for link in change.links if link.status in MOVED_LINKS)]
    for path in cleared:
        if fs.place_identity(path) == fs.place_identity(place):
            return path, place
    if not (change.write or change.trashes):
        kept = place
    elif change.after and change.after.is_link:
        kept, cleared = linked_folder(target, change.after), [place, *cleared]
    else:
        kept = place.parent  # The skill is written anew.
    holders = (path for path in cleared if fs.is_real_folder(path) and fs.is_inside(kept, path))
    return next(((path, kept) for path in holders), None)


def _has_copy_in(original: Path, other: Path) -> bool:
    """Whether all its files are in a folder that stays when it goes."""
    is_itself = not fs.is_link(original) and fs.is_inside(other, original)
    return not is_itself and (is_kept_in(original, other) or has_same_files(original, other))


class Safekeeper:
    """Takes away what one change displaces."""

    def __init__(
        self,
        target: InstallTarget,
        moves: Iterable[Move],
        *,
        new_entries: Mapping[str, LockEntry | None],
        spent: Iterable[Path],
        warnings: list[SkillctlError],
    ) -> None:
        self._target, self._warnings = target, warnings
        # By skill: its recorded versions, the places that change, and its items in the trash.
        self._versions: dict[str, list[LockEntry | None]] = defaultdict(list)
        self._places: dict[str, list[Path]] = defaultdict(list)
        self._items: dict[str, list[Path]] = defaultdict(list)
        records: list[Mapping[str, LockEntry | None]] = [new_entries]
        with suppress(SkillctlError):  # With fewer versions known, more goes to the trash.
            records += target.read_lock(), last_installed(target)
        for move in moves:
            self._versions[move.name] += self._old_entry(move), *(r.get(move.name) for r in records)
            self._places[move.name].append(Path(move.target))
            if move.trash_item:
                self._items[move.name].append(Path(move.trash_item))
        for item in spent:
            self._items[trash.name_of(item)].append(item)

    def take_away(self, move: Move) -> None:
        """Clear a move's place. What must be kept is in the trash before it leaves."""
        place = Path(move.target)
        if move.trash_item and not move.trashed:
            to_trash(move, self._start_item(move, place, move.trash_item))
        else:
            self.copy_unless_spare(move, place)
        if not move.has_left:
            set_aside(move)

    def give_back(self, move: Move) -> None:
        """Undo `take_away`."""
        put_back(move)
        if move.trash_item and (not move.trashed or _has_copy_in(move.trashed, Path(move.target))):
            trash.discard(Path(move.trash_item))

    def spend(self, item: Path) -> None:
        """Delete a restored item, if its files are seen in place."""
        files, places = trash.files_of(item), self._places[trash.name_of(item)]
        if not os.path.lexists(files) or any(_has_copy_in(files, place) for place in places):
            trash.discard(item)

    def rescue(self, move: Move) -> None:
        """Take to the trash what must not go with the staging folder."""
        # An earlier release filled the trash from there.
        if move.trash_item and not move.trashed and os.path.lexists(move.old):
            item = self._start_item(move, move.old, move.trash_item)
            if not fs.try_rename(move.old, trash.files_of(item)):
                trash.copy_in(item, move.old)
        for aside in filter(os.path.lexists, (move.old, move.parts)):
            self.copy_unless_spare(move, aside)

    def copy_unless_spare(self, move: Move, path: Path) -> None:
        """Copy what is or was at a move's place to the trash, if deleting it would lose a file."""
        if self._is_spare(move.name, path):
            return
        trash.copy_in(item := self._start_item(move, path, planned=None), path)
        self._items[move.name].append(item)
        message = f"{move.target} held something that was nowhere else, so it is in the trash"
        hint = Hint(self._target.command("restore"), " lists the trash")
        self._warnings.append(SkillctlError("changed-meanwhile", message, hint))

    def _is_spare(self, name: str, path: Path) -> bool:
        if path.is_symlink():  # It holds no files.
            return True
        if any(version and holds_only(path, version) for version in self._versions[name]):
            return True
        skill, trashed = self._target.real_folder / name, map(trash.files_of, self._items[name])
        others = {skill, *self._places[name], *trashed}
        return any(_has_copy_in(path, other) for other in others)

    def _start_item(self, move: Move, files: Path, planned: str | None) -> Path:
        item = Path(planned) if planned else trash.new_item(self._target.env, move.name)
        locked = self._old_entry(move)
        fs.make_closed_folder(item.parent)
        trash.write_record(
            item,
            self._target,
            name=move.name,
            place=Path(move.target),
            reason=move.reason if planned else Status.REPLACED,
            locked=locked,
            is_replaceable=bool(
                locked and locked.commit and not locked.patch and holds_only(files, locked)
            ),
            edited=bool(edits_of(files, locked)) if locked else not planned,
            ignored=ignored_files(files, locked),
        )
        return item

    def _old_entry(self, move: Move) -> LockEntry | None:
        entry = move.old_entry
        return parse_entry(move.name, entry, self._target.state_dir) if entry else None

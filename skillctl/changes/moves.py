"""Replacing one folder or link by another, with renames. Nothing here deletes a file."""

import os
import shutil
from dataclasses import dataclass
from pathlib import Path

from skillctl import fs
from skillctl.changes import disk, trash
from skillctl.changes.steps import InTrash, PlaceStep
from skillctl.errors import SkillctlError
from skillctl.skillfile import SKILL_FILE


@dataclass(frozen=True)
class Move:
    """A step that replaces what is at a place, and how far it has got."""

    step: PlaceStep
    stage: Path
    """A path on the same mount. STAGE.new holds the new files, and STAGE.old the replaced ones."""

    @property
    def name(self) -> str:
        return self.step.skill

    @property
    def target(self) -> Path:
        return self.step.path

    @property
    def installs(self) -> bool:
        """Whether something new is put at `target`."""
        return self.step.after is not None

    @property
    def displaces(self) -> bool:
        """Whether the plan saw something at `target`. Anything else found there is never moved."""
        return self.step.before is not None

    @property
    def trash_item(self) -> Path | None:
        return self.step.before.item if isinstance(self.step.before, InTrash) else None

    @property
    def folder(self) -> Path:
        return self.target.parent

    @property
    def staging(self) -> Path:
        return self.stage.parent

    @property
    def new(self) -> Path:
        return Path(f"{self.stage}.new")

    @property
    def old(self) -> Path:
        return Path(f"{self.stage}.old")

    @property
    def parts(self) -> Path:
        """Where the files of `target` are gathered if they are moved one by one.

        The parent of this path is created as soon as one rename is known not to work. That tells a
        recovery that `target` may be only partly moved.
        """
        return Path(f"{self.stage}.parts", "files")

    @property
    def trashed(self) -> Path | None:
        """The files that went to the trash as planned; None until they are there."""
        files = trash.files_of(self.trash_item) if self.trash_item else None
        return files if files and os.path.lexists(files) else None

    @property
    def has_left(self) -> bool:
        """Whether all that was at `target` is gone from there."""
        return os.path.lexists(self.old) or bool(self.trashed and not self.parts.parent.exists())

    @property
    def has_arrived(self) -> bool:
        is_new = self.has_left or not self.displaces
        return is_new and os.path.lexists(self.target) and not os.path.lexists(self.new)


def to_trash(move: Move, item: Path) -> None:
    """Move `target` straight to the trash, since anyone may clean a staging folder away.

    Across devices it is copied, and `set_aside` must still take the original.
    """
    if move.parts.parent.exists() or not disk.try_rename(move.target, trash.files_of(item)):
        move.parts.parent.mkdir(exist_ok=True)
        trash.copy_in(item, move.target)


def set_aside(move: Move) -> None:
    """Take what is at `target` into the staging folder."""
    if not os.path.lexists(move.parts) and disk.try_rename(move.target, move.old):
        return
    move.parts.parent.mkdir(exist_ok=True)
    _move_by_file(move.target, move.parts, is_leaving=True)
    disk.rename(move.parts, move.old)


def put_in_place(move: Move) -> None:
    if os.path.lexists(move.target):
        message = f"{move.target} has appeared where a skill was about to be put"
        raise SkillctlError("in-the-way", message, "move it away, then try again")
    os.makedirs(move.folder, exist_ok=True)
    try:
        disk.rename(move.new, move.target)
    except OSError as error:
        raise OSError(error.errno, error.strerror, str(move.target)) from None


def put_back(move: Move) -> None:
    """Undo `to_trash` and `set_aside`, however far they got, unless the place has been taken."""
    if os.path.lexists(move.parts):
        _move_by_file(move.parts, move.target, is_leaving=False)
    elif not os.path.lexists(move.target) and os.path.isdir(move.folder):
        if os.path.lexists(move.old):
            disk.rename(move.old, move.target)
        elif move.trashed:
            disk.try_rename(move.trashed, move.target)


def _move_by_file(source: Path, destination: Path, *, is_leaving: bool) -> None:
    """Move a folder file by file. overlayfs renames a lower layer's files, but not its folders.

    SKILL.md leaves first and comes back last, so that no agent finds part of a skill.
    """
    paths = list(fs.walk(source))
    folders = [path for path in paths if fs.is_real_folder(path)]
    for folder in folders:
        (destination / folder.relative_to(source)).mkdir(exist_ok=True)
    files = sorted(
        set(paths).difference(folders),
        key=lambda path: (path.name != SKILL_FILE, len(path.parts)),
        reverse=not is_leaving,
    )
    for file in files:
        moved = destination / file.relative_to(source)
        if is_leaving or not os.path.lexists(moved):
            disk.rename(file, moved)
    for folder in reversed(folders) if is_leaving else ():
        shutil.copymode(folder, destination / folder.relative_to(source))
        folder.rmdir()

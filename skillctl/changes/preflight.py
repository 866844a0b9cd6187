"""What the disk would refuse, found before anything is changed and so in a dry run too."""

import errno
import os
import sys
from collections.abc import Mapping, Sequence
from functools import cache
from pathlib import Path

from skillctl import fs
from skillctl.changes import disk, trash
from skillctl.changes.permission import require_allowed
from skillctl.changes.staging import staging_parent
from skillctl.changes.steps import (
    ChoiceStep,
    Copy,
    FileStep,
    InTrash,
    Link,
    LockStep,
    NewFolder,
    PlaceStep,
    Plan,
    SettingsStep,
    Step,
    of_kind,
    visible,
)
from skillctl.errors import SkillctlError
from skillctl.files.walk import read_error, read_regular
from skillctl.state.target import Target

CHECK_PERMISSIONS = "check its permissions"
_LONGEST_NAME_ON_WINDOWS = 255


def check_plan(target: Target, plan: Plan) -> None:
    """Raise if the plan as a whole cannot be made, such as for a read-only lock."""
    steps, project = visible(plan.steps), target.env.project
    for path in {step.path for step in steps if isinstance(step, LockStep | ChoiceStep)}:
        if project and path.parent == project / ".skillctl":
            fs.require_inside(path, project)
        require_writable_file(path)
    for step in of_kind(steps, SettingsStep):
        if project and step.after.record.file.in_project:
            fs.require_inside(step.path, project)
    places = of_kind(steps, PlaceStep)
    for folder in {step.path.parent for step in places} if target.project else ():
        fs.require_inside(folder, target.base)
    _require_kept_folders_stay(target, places)
    require_allowed(target, plan)


def require_writable_file(path: Path) -> None:
    disk.require_writable(path)
    if not os.access(folder := fs.nearest_existing(fs.real_path(path).parent), os.W_OK):
        raise PermissionError(errno.EACCES, os.strerror(errno.EACCES), str(folder))


class Preflight:
    """Finds why one step cannot be made, so that a command can do the others."""

    def __init__(self, target: Target) -> None:
        self._target = target
        self._why_closed = cache(self._why_folder_is_closed)

    def obstacle(self, step: Step, plan: Plan) -> SkillctlError | None:
        if isinstance(step, FileStep):
            return _file_obstacle(step)
        if not isinstance(step, PlaceStep):
            return None
        # If the scope's own folder is read-only, the whole command fails.
        is_own = step.path.parent == self._target.real_folder
        if why := (None if is_own else self._why_closed(step.path.parent)) or _why_stuck(step.path):
            return _Obstacle("move", step.path, why)
        return _long_name(step, plan) or self._unreadable(step, plan)

    def _why_folder_is_closed(self, folder: Path) -> str | None:
        for needed in map(fs.nearest_existing, (folder, staging_parent(self._target, folder))):
            if not os.access(needed, os.W_OK):
                return f"{self._target.env.shorten(needed)} is read-only"
        return None

    def _unreadable(self, step: PlaceStep, plan: Plan) -> SkillctlError | None:
        """The error if something that the step must copy cannot be read."""
        copied, after = [], step.after
        if isinstance(step.before, InTrash) and fs.is_real_folder(step.path):
            is_renamed = disk.is_same_mount(step.path, trash.trash_folder(self._target.env))
            copied += [] if is_renamed else [step.path]
        if isinstance(after, NewFolder):
            copied += (step.path / path for path in after.carried)
        elif isinstance(after, InTrash) and after.item:
            copied.append(trash.files_of(after.item))
        elif isinstance(after, Copy) and after.of:
            copied += [] if step.is_extra and after.of in plan.places else [after.of]
        return next(filter(None, map(read_error, copied)), None)


class _Obstacle(SkillctlError):
    def __init__(self, verb: str, path: Path, why: str) -> None:
        super().__init__("io", f"cannot {verb} {path}: {why}", CHECK_PERMISSIONS)
        self.why = why


def cause_of(obstacle: SkillctlError) -> str:
    """The cause, for a line that already names the place."""
    return obstacle.why if isinstance(obstacle, _Obstacle) else obstacle.message


def _file_obstacle(step: FileStep) -> SkillctlError | None:
    """Why a file cannot be changed. An unreadable one cannot, since `undo` needs a copy."""
    file = step.path
    if os.path.lexists(file) and not file.is_symlink() and read_regular(file) is None:
        why = "it is not a readable file"
    elif fs.is_read_only(file):
        why = "it is read-only"
    elif not os.access(fs.nearest_existing(file.parent), os.W_OK):
        why = "its folder is read-only"
    else:
        return None
    return _Obstacle("change", file, why)


def _long_name(step: PlaceStep, plan: Plan) -> SkillctlError | None:
    """The error if a name is too long for this disk. Git and the lock have no such limit."""
    if not isinstance(files := plan.contents.get(step.path), Mapping):
        return None
    names = "/".join((step.path.name, *files)).split("/")
    longest = max(names, key=lambda name: len(name.encode(errors="replace")))
    if not _is_too_long(longest, fs.nearest_existing(step.path.parent)):
        return None
    message = f"the name {longest[:40]}... is too long for this disk"
    return SkillctlError("unsafe-path", message, "ask the skill's author to shorten it")


def _is_too_long(name: str, folder: Path) -> bool:
    if sys.platform == "win32":  # Windows would only say that there is no such file.
        return len(name.encode("utf-16-le", "replace")) // 2 > _LONGEST_NAME_ON_WINDOWS
    try:
        os.lstat(folder / name)
    except OSError as error:
        return error.errno == errno.ENAMETOOLONG
    return False


def _why_stuck(path: Path) -> str | None:
    if not fs.is_real_folder(path):
        return None
    can_move = os.access(path, os.W_OK) and disk.is_same_mount(path, path.parent)
    return None if can_move else "it is read-only, another user's or a mount point"


def _require_kept_folders_stay(target: Target, steps: Sequence[PlaceStep]) -> None:
    """Refuse to take away, under another path, a folder that the plan keeps or links to."""
    by_skill: dict[str, list[PlaceStep]] = {}
    for step in steps:
        by_skill.setdefault(step.skill, []).append(step)
    for name, own in by_skill.items():
        if clash := _clash(target, own):
            going, kept = map(target.env.shorten, clash)
            message = f"{name} needs {kept}, which would go if {going} were changed"
            hint = "nothing was done; look for a link or a mount that joins the two"
            raise SkillctlError("same-folder", message, hint)


def _clash(target: Target, steps: Sequence[PlaceStep]) -> tuple[Path, Path] | None:
    """Find a folder that the steps take away, and a path that must stay but would go with it."""
    cleared = [step.path for step in steps if step.before and fs.is_real_folder(step.path)]
    if not cleared:
        return None
    written = [step.path for step in steps if step.after and not step.is_extra]
    kept = [path.parent for path in written]
    for step in steps:
        if isinstance(step.after, Link):
            kept.append(Path(os.path.normpath(step.path.parent / step.after.text)))
        elif isinstance(step.before, InTrash) and step.before.spare_of:
            kept.append(step.before.spare_of)
    for going in cleared:
        for path in written:
            if going != path and fs.place_identity(going) == fs.place_identity(path):
                return going, path
        for path in kept:
            if path not in written and fs.is_inside(path, going):
                return going, path
    return None

"""Taking out of a plan what the disk would refuse, so that one skill stops no other."""

import errno
import os
from dataclasses import replace
from pathlib import Path

from skillctl import fs
from skillctl.errors import SkillctlError
from skillctl.install import trash
from skillctl.install.edits import read_error, read_regular, users_files
from skillctl.install.last_installed import stale_version
from skillctl.install.plan import MOVED_LINKS, Change, Link, LinkStatus, Plan, Status, kept
from skillctl.install.target import InstallTarget

_CHECK_PERMISSIONS = "check its permissions"


def without_obstacles(plan: Plan) -> Plan:
    """A skill that cannot be changed is `failed`, and a link that cannot be made `blocked`."""
    return replace(plan, changes=tuple(_possible(plan.target, it) for it in plan.changes))


def _possible(target: InstallTarget, change: Change) -> Change:
    for find in (_long_name_error, _trashing_error, _users_file_error, _patch_error):
        if error := find(target, change):
            return _failed(change, error)
    links = []
    for link in change.links:
        if not (why := _why_blocked(target, change, link)):
            links.append(link)
        elif change.spares or fs.is_real_folder(link.path):
            # Its agent would lose a copy for nothing, or go on loading one that is out of date.
            return _failed(change, SkillctlError("io", f"{link.path}: {why}", _CHECK_PERMISSIONS))
        else:
            links.append(link._replace(status=LinkStatus.BLOCKED, reason=why))
    return replace(change, links=tuple(links))


def _failed(change: Change, error: SkillctlError) -> Change:
    return replace(kept(change.name, Status.FAILED, change.before, error), path=change.path)


def _long_name_error(target: InstallTarget, change: Change) -> SkillctlError | None:
    """Git and the lock hold names of any length. Each file system has a limit of its own."""
    if not (change.write and change.after):
        return None
    names = "/".join((change.name, *change.after.files)).split("/")
    longest = max(names, key=lambda name: len(name.encode(errors="replace")))
    try:
        os.lstat(fs.nearest_existing(target.folder) / longest)
    except OSError as error:
        if error.errno == errno.ENAMETOOLONG:
            message = f"the name {longest[:40]}... is too long for this disk"
            return SkillctlError("unsafe-path", message, "ask the skill's author to shorten it")
    return None


def _trashing_error(target: InstallTarget, change: Change) -> SkillctlError | None:
    for path in (*([change.place(target)] if change.trashes else []), *change.spares):
        # If the scope's own folder is read-only, the whole command fails.
        why = None if path.parent == target.folder else _why_closed(target, path)
        if why := why or _why_stuck(path):
            return SkillctlError("io", f"cannot move {path}: {why}", _CHECK_PERMISSIONS)
        trash_folder = trash.trash_folder(target.env)
        is_copied = fs.is_real_folder(path) and not fs.is_same_mount(path, trash_folder)
        if is_copied and (error := read_error(path)):
            return error
    return None


def _users_file_error(target: InstallTarget, change: Change) -> SkillctlError | None:
    """A new version gets a copy of the user's ignored files, such as a `.env`."""
    if not (change.write and change.before) or change.from_trash:
        return None
    folder = change.place(target)
    installed = stale_version(target, change.name, change.before) or change.before
    errors = (read_error(folder / path) for path in users_files(folder, installed))
    return next(filter(None, errors), None)


def _patch_error(target: InstallTarget, change: Change) -> SkillctlError | None:
    """A patch that cannot be read cannot be copied to the trash, so it must stay."""
    if change.patch is None and not change.drops_patch:
        return None
    file = target.patch_file(change.name)
    if os.path.lexists(file) and not file.is_symlink() and read_regular(file) is None:
        why = "it is not a readable file"
    elif not os.access(fs.nearest_existing(file.parent), os.W_OK):
        why = "its folder is read-only"
    else:
        return None
    return SkillctlError("io", f"cannot change {file}: {why}", _CHECK_PERMISSIONS)


def _why_blocked(target: InstallTarget, change: Change, link: Link) -> str | None:
    if link.status not in MOVED_LINKS:
        return None
    is_copied_from_disk = link.status is LinkStatus.COPIED and not change.write
    if is_copied_from_disk and (error := read_error(change.place(target))):
        return error.message
    return _why_closed(target, link.path) or _why_stuck(link.path)


def _why_closed(target: InstallTarget, path: Path) -> str | None:
    """Why nothing can be put at a place, or taken from there."""
    folder = fs.real_place(path).parent
    for needed in map(fs.nearest_existing, (folder, target.staging_parent(folder))):
        if not os.access(needed, os.W_OK):
            return f"{target.env.shorten(needed)} is read-only"
    return None


def _why_stuck(path: Path) -> str | None:
    if not fs.is_real_folder(path):
        return None
    can_move = os.access(path, os.W_OK) and fs.is_same_mount(path, path.parent)
    return None if can_move else "it is read-only, another user's or a mount point"

"""Skills that `add --link` installed: a link to the author's folder lies in the skill's place."""

import os
from dataclasses import replace
from functools import partial
from pathlib import Path

from skillctl import fs
from skillctl.errors import USAGE, SkillctlError
from skillctl.install.plan import Change, Status, kept
from skillctl.install.sources import Source
from skillctl.install.target import InstallTarget
from skillctl.shell import Hint
from skillctl.skillfile import SKILL_FILE
from skillctl.state.lock import LockEntry


def require_folder(source: Source) -> None:
    if not (source.local_path and source.local_path.is_dir()):
        message = f"--link needs a folder on this machine, with no ref; {source} is not one"
        raise SkillctlError(USAGE, message, "clone or unpack it, and give that folder")


def linked_folder(target: InstallTarget, locked: LockEntry) -> Path:
    return fs.real_path(target.base / locked.source / locked.path)


def link_change(
    target: InstallTarget, name: str, before: LockEntry | None, after: LockEntry
) -> Change:
    """Make the link, unless it is there."""
    place, folder = target.folder / name, linked_folder(target, after)
    change = Change(name, Status.UNCHANGED if before == after else Status.RECORDED, before, after)
    if place.is_symlink() and fs.is_same(place, folder):
        return change
    # Inside a project it is relative, to hold in a clone and after a move.
    inner = target.project and fs.path_inside(folder, target.project)
    text = os.path.relpath(target.base / inner, target.real_folder) if inner else folder
    write = partial(Path.symlink_to, target=text, target_is_directory=True)
    if os.path.lexists(place):
        return replace(change, status=Status.REPLACED, write=write, trashes=True)
    return replace(change, status=Status.INSTALLED, write=write)


def lost_folder(target: InstallTarget, name: str, locked: LockEntry) -> Change | None:
    """The report of a link whose folder has gone."""
    folder = linked_folder(target, locked)
    if os.path.isfile(folder / SKILL_FILE):
        return None
    fact = f"has no {SKILL_FILE}" if folder.is_dir() else "has gone"
    message = f"{name} is a link to {target.env.shorten(folder)}, which {fact}"
    hint = Hint(
        "put it back, or add it again from where it is; ",
        target.command("remove", name),
        " drops it",
    )
    return kept(name, Status.GONE, locked, SkillctlError("gone", message, hint))

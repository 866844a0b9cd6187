"""Applying a plan, all of it or none of it."""

import errno
import os
import stat
from collections.abc import Iterator, Sequence
from contextlib import contextmanager, suppress
from dataclasses import replace
from functools import cache
from pathlib import Path
from typing import NamedTuple

from skillctl import fs
from skillctl.errors import SkillctlError, from_os_error
from skillctl.fs import copy_as_is
from skillctl.install import trash
from skillctl.install.edits import edits_of
from skillctl.install.journal import Journal, Phase
from skillctl.install.last_installed import (
    last_installed,
    made_from,
    record_installed,
    stale_version,
)
from skillctl.install.moves import Move
from skillctl.install.originals import keep_originals, lacks_originals
from skillctl.install.patch_file import plan_swap
from skillctl.install.plan import MOVED_LINKS, Change, Link, LinkStatus, Plan, Status
from skillctl.install.safekeeping import require_kept_folders_stay
from skillctl.install.target import InstallTarget
from skillctl.install.users_files import keep_copy_private
from skillctl.state.lock import LockEntry, entry_json

_STAGING = ".skillctl-staging-"


class Recovery(NamedTuple):
    was_needed: bool
    problems: list[SkillctlError]
    """What could not be finished or tidied away. None of it stops a command."""


@contextmanager
def exclusive(target: InstallTarget) -> Iterator[Recovery]:
    """Take the scope's mutex, and finish any journal left there."""
    target.check()
    with fs.mutex(target.mutex_file):
        if journal := Journal.left_at(target):
            journal.recover()
        yield Recovery(journal is not None, journal.warnings if journal else [])


def apply_plan(plan: Plan, warnings: Sequence[SkillctlError]) -> Plan:
    """Call it under `exclusive`. Returns what was done, with its own warnings after these."""
    target = plan.target
    require_kept_folders_stay(plan)
    journal = _journal_for(plan)
    if has_work := bool(journal.moves or journal.entries or journal.patches):
        try:
            journal.begin()
            plan = _stage(plan, journal)
            journal.enter(Phase.SWAPPING)
            journal.swap()
            journal.enter(Phase.DONE)
        except BaseException:
            if left := Journal.left_at(target):  # The disk knows the phase, even after Ctrl-C.
                left.roll_back()
            raise
        journal.tidy()
    # The change is made, and must not be reported as failed.
    with suppress(OSError):
        _record_installed(plan)
    if has_work:
        journal.end()
        trash.expire(target.env)
    target.remember()
    changes = tuple(_set_execute_bits(target, change) for change in plan.changes)
    return replace(plan, changes=changes, warnings=(*warnings, *journal.warnings))


def _set_execute_bits(target: InstallTarget, change: Change) -> Change:
    try:
        for path in change.make_executable:
            fs.make_executable(change.place(target) / path)
    except OSError as error:
        return replace(change, status=Status.FAILED, problem=from_os_error(error))
    return change


def _journal_for(plan: Plan) -> Journal:
    target = plan.target
    journal = Journal(target)
    staging_name = _STAGING + os.urandom(6).hex()
    staging_parent = cache(target.staging_parent)

    def move(change: Change, path: Path, *, installs: bool) -> Move:
        real = fs.real_place(path)
        if target.project:
            fs.require_inside(real.parent, target.project)
        stage = staging_parent(real.parent) / staging_name / str(len(journal.moves))
        made = Move(str(real), str(stage), installs, os.path.lexists(real), skill=change.name)
        if path == change.place(target):
            return _with_trash(made, target, change)
        # With the skill's own folder gone, an agent's copy may be the last one anywhere.
        is_last = change.status is Status.REMOVED and not change.trashes and fs.is_real_folder(real)
        is_trashed = is_last or path in change.spares
        item = str(trash.new_item(target.env, change.name)) if is_trashed else None
        return replace(made, is_link_place=True, trash_item=item, reason=Status.REMOVED)

    for change in plan.changes:
        # The skill comes first: a folder that it was copied from may go only after that.
        if change.write or change.trashes:
            journal.moves.append(move(change, change.place(target), installs=bool(change.write)))
        others = dict.fromkeys(change.spares, LinkStatus.REMOVED)
        others |= {link.path: link.status for link in change.links if link.status in MOVED_LINKS}
        for path, status in others.items():
            journal.moves.append(move(change, path, installs=status is not LinkStatus.REMOVED))
        if change.after != change.before:
            journal.entries[change.name] = entry_json(change.after) if change.after else None
        if change.patch is not None or change.drops_patch:
            journal.patches.append(plan_swap(target, change.name, change.patch))
        if change.from_trash:
            journal.spent.append(str(change.from_trash))
    written = {os.path.realpath(target.lock_file.parent), *(move.folder for move in journal.moves)}
    parents = {parent for folder in map(Path, written) for parent in (folder, *folder.parents)}
    journal.new_folders = [str(parent) for parent in parents if not os.path.lexists(parent)]
    return journal


def _with_trash(move: Move, target: InstallTarget, change: Change) -> Move:
    if not change.trashes:
        return replace(move, displaces=change.path is not None and change.path.is_symlink())
    locked = change.before and (
        stale_version(target, change.name, change.before)
        or made_from(target, change.name, change.before)
    )
    return replace(
        move,
        trash_item=str(trash.new_item(target.env, change.name)),
        reason=Status.REMOVED if change.status is Status.REMOVED else Status.REPLACED,
        old_entry=entry_json(locked) if locked else None,
    )


def _stage(plan: Plan, journal: Journal) -> Plan:
    """Write every new folder and link aside. Returns the plan, as a link may become a copy."""
    staged = {Path(move.target): move.new for move in journal.moves}
    for move in journal.moves:
        if not os.path.isdir(move.staging):
            with _errors_naming(Path(move.target)):
                os.makedirs(move.staging)
                # So that git neither commits it nor cleans away a part of it.
                Path(move.staging, ".gitignore").write_bytes(b"*\n")
    changes = []
    for change in plan.changes:
        destination = fs.real_place(change.place(plan.target))
        with _errors_naming(destination):
            if change.write:
                change.write(staged[destination])
            links = tuple(
                _stage_link(link, destination, staged, change.after) for link in change.links
            )
        changes.append(replace(change, links=links))
    for folder in filter(fs.is_real_folder, staged.values()):
        if not os.access(folder, os.W_OK):  # The copy of a read-only folder could not be renamed.
            folder.chmod(folder.stat().st_mode | stat.S_IWUSR)
    return replace(plan, changes=tuple(changes))


@contextmanager
def _errors_naming(destination: Path) -> Iterator[None]:
    """Name the skill's place in an error, since a staging folder means nothing to the user."""
    try:
        yield
    except OSError as error:
        if error.filename and _STAGING not in str(error.filename):
            raise
        raise OSError(error.errno, error.strerror or str(error), str(destination)) from None


def _stage_link(
    link: Link, skill: Path, staged: dict[Path, Path], locked: LockEntry | None
) -> Link:
    place = fs.real_place(link.path)
    if link.status is LinkStatus.LINKED:
        try:
            staged[place].symlink_to(os.path.relpath(skill, place.parent), target_is_directory=True)
        except (OSError, ValueError) as error:  # No right to make links, or another drive.
            if isinstance(error, OSError) and error.errno == errno.ENOSPC:
                raise
            link = link._replace(status=LinkStatus.COPIED, reason="no link can be made there")
    if link.status is LinkStatus.COPIED:
        copy_as_is(staged.get(skill, skill), staged[place])
        keep_copy_private(skill, staged[place], place, locked)
    return link


def _record_installed(plan: Plan) -> None:
    target, before = plan.target, last_installed(plan.target)
    entries = {
        it.name: it.after
        for it in plan.changes
        if it.path is None
        and (it.after != before.get(it.name) or lacks_originals(target, it.name, it.after))
        and _is_as_locked(target, it)
    }
    if entries:
        record_installed(target, entries)
    for change in plan.changes:
        if change.after and change.name in entries and change.status is not Status.UNPATCHED:
            keep_originals(target, change.name, change.after)


def _is_as_locked(target: InstallTarget, change: Change) -> bool:
    folder = target.folder / change.name
    if change.after is None:
        return change.trashes or not folder.exists()
    if change.status is Status.UNPATCHED:  # So that `sync` takes it for edited, and not for stale.
        return True
    if change.write or change.status is Status.ADOPTED:  # Any edits are edits to this version.
        return True
    is_unedited = bool(change.after.files) and not edits_of(folder, change.after)
    return is_unedited and not stale_version(target, change.name, change.after)

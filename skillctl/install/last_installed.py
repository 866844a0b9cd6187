"""Telling an edited skill from one that the lock has left behind.

A pull can move a lock on and leave an ignored skills folder behind. Against the lock alone, that
looks like an edit. So a second lock, in the state folder, has each skill's last installed version.
"""

from collections.abc import Mapping
from functools import lru_cache
from pathlib import Path

from skillctl.env import git_root
from skillctl.install.edits import Edits, edits_of, is_executable
from skillctl.install.target import InstallTarget
from skillctl.local_git import would_ignore
from skillctl.skillfile import SKILL_FILE
from skillctl.state.lock import LockEntry, read_entries, write_entries


def last_installed(target: InstallTarget) -> Mapping[str, LockEntry]:
    """The version of each skill that was last seen whole on this machine."""
    file = _last_installed_file(target)
    try:
        status = file.stat()
    except OSError:
        return read_entries(file)
    return _parse_once(file, (status.st_ino, status.st_size, status.st_ctime_ns))


def record_installed(target: InstallTarget, entries: Mapping[str, LockEntry | None]) -> None:
    write_entries(_last_installed_file(target), entries)
    _parse_once.cache_clear()


def stale_version(target: InstallTarget, name: str, locked: LockEntry) -> LockEntry | None:
    """The version at a skill's place, if that is unedited but no longer the locked one."""
    folder, installed = target.folder / name, last_installed(target).get(name)
    if installed is None:
        return None
    cleared = set(installed.executable).difference(locked.executable)
    has_old_bits = any(is_executable(folder / path) for path in cleared)
    if (installed.files == locked.files and not has_old_bits) or edits_of(folder, installed):
        return None
    return installed if has_old_bits or edits_of(folder, locked) else None


def is_partly_pulled(target: InstallTarget, name: str, locked: LockEntry) -> bool:
    """Whether a committed skill differs from the lock only in files that git could not bring.

    git ignores each of them, and each is still as this machine last saw it, or was never here.
    """
    folder, installed = target.real_folder / name, last_installed(target).get(name)
    edits = edits_of(folder, locked)
    touched = edits_of(folder, installed).paths if installed else (*edits.changed, *edits.added)
    if not edits or set(touched).intersection(edits.paths):
        return False
    if (repository := git_root(target.real_folder)) is None:
        return False
    behind, skill_file = {folder / path for path in edits.paths}, folder / SKILL_FILE
    ignored = would_ignore(repository, {*behind, skill_file})
    return behind <= ignored and skill_file not in ignored


def local_edits(target: InstallTarget, name: str, locked: LockEntry) -> Edits:
    """How a skill differs from the lock, unless it is the lock that moved."""
    edits = edits_of(target.folder / name, locked)
    return Edits() if edits and is_behind_lock(target, name, locked) else edits


def is_behind_lock(target: InstallTarget, name: str, locked: LockEntry) -> bool:
    """Whether a skill is unedited, and yet needs the locked version installed."""
    return bool(stale_version(target, name, locked)) or is_partly_pulled(target, name, locked)


def unlocked_names(target: InstallTarget) -> list[str]:
    """The skills that have left the lock, and still lie here as they were installed."""
    lock = target.read_lock()
    return [
        name
        for name, installed in last_installed(target).items()
        if name not in lock and not edits_of(target.folder / name, installed)
    ]


@lru_cache(maxsize=1)
def _parse_once(file: Path, stamp: tuple[int, ...]) -> Mapping[str, LockEntry]:
    """Every skill of a plan asks. `stamp` is only the cache's key, so that a change is seen."""
    return read_entries(file)


def _last_installed_file(target: InstallTarget) -> Path:
    return target.record_file("receipts.json")

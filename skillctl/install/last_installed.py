"""Telling an edited skill from one that the lock has left behind.

A pull can move a lock on and leave an ignored skills folder behind. Against the lock alone, that
looks like an edit. So a second lock, in the state folder, has each skill's last installed version.
"""

from collections.abc import Collection, Iterable, Mapping
from pathlib import Path

from skillctl.env import git_root
from skillctl.files.compare import Edits, FolderFiles
from skillctl.files.content import digest
from skillctl.files.edits import (
    edits_of,
)
from skillctl.files.line_ends import with_lf
from skillctl.files.walk import is_executable, read_regular
from skillctl.local_git import committed_versions, would_ignore
from skillctl.skillfile import SKILL_FILE
from skillctl.state.lock import LockEntry
from skillctl.state.machine import last_installed
from skillctl.state.target import Target


def stale_version(target: Target, name: str, locked: LockEntry) -> LockEntry | None:
    """The version at a skill's place, if that is unedited but no longer the locked one."""
    folder, installed = target.folder / name, last_installed(target).get(name)
    if installed is None:
        return None
    cleared = set(installed.executable).difference(locked.executable)
    has_old_bits = any(is_executable(folder / path) for path in cleared)
    if (installed.files == locked.files and not has_old_bits) or edits_of(
        FolderFiles(folder), installed.skill_files
    ):
        return None
    is_stale = (
        has_old_bits
        or edits_of(FolderFiles(folder), locked.skill_files)
        or _has_old_ends(folder, installed, locked)
    )
    return installed if is_stale else None


def made_from(target: Target, name: str, locked: LockEntry) -> LockEntry:
    """The version that the user's copy was made from.

    That is the one last installed here, unless the lock's changes came to the files too, as they
    do where git tracks the skill.
    """
    folder, installed = target.folder / name, last_installed(target).get(name)
    if installed is None or installed.is_link:
        return locked
    if all(_is_as_in(locked, folder, path) for path in differing_paths(installed, locked)):
        return locked
    paths = sorted({path for path, _ in installed.files.items() ^ locked.files.items()})
    for number, files in enumerate(committed_versions(folder, [SKILL_FILE, *paths])):
        if number == 0 and (SKILL_FILE not in files or _has_version(files, paths, installed)):
            break
        if _has_version(files, paths, locked):
            return locked
    return installed


def lacks_pulled_change(target: Target, name: str, locked: LockEntry) -> bool:
    """Whether the lock has changes that have not reached the user's copy."""
    return made_from(target, name, locked) != locked


def differing_paths(one: LockEntry, other: LockEntry) -> set[str]:
    """The files that differ between two versions, if only in line ends or the execute bit."""
    paths = {path for path, _ in one.files.items() ^ other.files.items()}
    return paths | (set(one.executable) ^ set(other.executable))


def is_partly_pulled(target: Target, name: str, locked: LockEntry) -> bool:
    """Whether a committed skill differs from the lock only in files that git could not bring.

    git ignores each of them, and each is still as this machine last saw it, or was never here.
    """
    folder, installed = target.real_folder / name, last_installed(target).get(name)
    edits = edits_of(FolderFiles(folder), locked.skill_files)
    touched = (
        edits_of(FolderFiles(folder), installed.skill_files).paths
        if installed
        else (*edits.changed, *edits.added)
    )
    if not edits or set(touched).intersection(edits.paths):
        return False
    return not_committed(target, name, edits.paths).issuperset(edits.paths)


def not_committed(target: Target, name: str, paths: Collection[str]) -> set[str]:
    """Those of a committed skill's files that git ignores, and so cannot bring to a clone."""
    folder = target.real_folder / name
    if not paths or (repository := git_root(target.real_folder)) is None:
        return set()
    ignored = would_ignore(repository, {folder / path for path in (SKILL_FILE, *paths)})
    return (
        set() if folder / SKILL_FILE in ignored else {it for it in paths if folder / it in ignored}
    )


def local_edits(target: Target, name: str, locked: LockEntry) -> Edits:
    """How a skill differs from the lock, unless it is the lock that moved."""
    edits = edits_of(FolderFiles(target.folder / name), locked.skill_files)
    return Edits() if edits and is_behind_lock(target, name, locked) else edits


def is_behind_lock(target: Target, name: str, locked: LockEntry) -> bool:
    """Whether a skill is unedited, and yet needs the locked version installed."""
    return bool(stale_version(target, name, locked)) or is_partly_pulled(target, name, locked)


def unlocked_names(target: Target) -> list[str]:
    """The skills that have left the lock, and still lie here as they were installed."""
    lock = target.read_lock()
    return [
        name
        for name, installed in last_installed(target).items()
        if name not in lock
        and not edits_of(FolderFiles(target.folder / name), installed.skill_files)
    ]


def _has_old_ends(folder: Path, installed: LockEntry, locked: LockEntry) -> bool:
    """Whether a patch has changed no more than a file's line ends, and the disk lacks that."""
    return any(
        installed.files.get(path) != locked.files.get(path)
        and installed.files.get(path) == digest(read_regular(folder / path) or b"")
        for path in (*installed.patched_paths, *locked.patched_paths)
    )


def _is_as_in(version: LockEntry, folder: Path, path: str) -> bool:
    data = read_regular(folder / path)
    has_bytes = version.files.get(path) == (None if data is None else digest(data))
    return has_bytes and is_executable(folder / path) == (path in version.executable)


def _has_version(files: Mapping[str, bytes], paths: Iterable[str], version: LockEntry) -> bool:
    return all(
        digest(with_lf(files[path])) in (version.files.get(path), version.equivalent.get(path))
        if path in files
        else path not in version.files
        for path in paths
    )

"""Carrying a user's private files, such as `.env`, into a skill's next version or into a copy.

One rule holds for `add`, `update` and `sync`: a private file stays where it is. If the new version
needs its path and the file could not stay private there, the skill is refused.
"""

import shutil
from collections.abc import Collection
from functools import partial
from pathlib import Path

from skillctl import fs
from skillctl.env import git_root
from skillctl.errors import SkillctlError
from skillctl.files.ignored import ignored_among, keep_ignored
from skillctl.files.private import NO_SOURCE, private_files, read_file
from skillctl.gitignore import folders_above
from skillctl.install.contents import FileRemark
from skillctl.install.edits import digest, files_in, users_files
from skillctl.install.plan import Writer
from skillctl.install.sources.base import steps_to
from skillctl.shell import Command, Hint
from skillctl.state.lock import LockEntry


def keeping_users_files(
    write: Writer, folder: Path, installed: LockEntry, displaced: Collection[str] = ()
) -> Writer:
    """A writer of the new version that also copies the private files from the old one's folder.

    They keep their modes, and what git ignored stays ignored. The `displaced` are left behind.
    """

    def write_with_users_files(staged: Path) -> None:
        write(staged)
        new_files = set(files_in(staged))
        paths = [path for path in users_files(folder, installed) if path not in displaced]
        paths = sorted(set(paths) - _clashing(paths, new_files))
        for path in paths:
            if fs.is_real_folder(staged / path):  # A `.git` that `write` has copied.
                continue
            (staged / path).parent.mkdir(parents=True, exist_ok=True)
            (staged / path).unlink(missing_ok=True)
            fs.copy_as_is(folder / path, staged / path)
        ignored = ignored_among(folder, paths, partial(read_file, folder))
        keep_ignored(staged, folder, _topmost(ignored, new_files), partial(read_file, staged))
        for above in sorted({above for path in paths for above in folders_above(path)})[::-1]:
            shutil.copymode(folder / above, staged / above)
        if paths:
            shutil.copymode(folder, staged)

    return write_with_users_files


def keep_copy_private(skill: Path, staged: Path, place: Path, locked: LockEntry | None) -> None:
    """Have git ignore the private files in `staged`, a copy of `skill` that goes to `place`."""
    files, read = set(files_in(staged)), partial(read_file, staged)
    source = locked.source_files if locked else NO_SOURCE
    private = private_files(skill, files, source, read=read).keys()
    keep_ignored(staged, place, _topmost(private, files - private), read)


def restore_privately(
    files: Path, place: Path, locked: LockEntry | None, ignored: Collection[str], staged: Path
) -> None:
    """Copy a skill from the trash. The rules that `ignored` some files may have gone since."""
    fs.copy_as_is(files, staged)
    if not git_root(fs.real_path(place.parent)):
        return
    paths, read = set(files_in(staged)), partial(read_file, staged)
    source = locked.source_files if locked else NO_SOURCE
    private = private_files(None, paths, source, read=read).keys() | paths.intersection(ignored)
    keep_ignored(staged, place, _topmost(private, paths - private), read)


def in_the_way(folder: Path, installed: LockEntry, new: LockEntry) -> tuple[str, ...]:
    """The private files that cannot stay, since the new version needs their paths."""
    paths = users_files(folder, installed)
    shared = new.files.keys() & paths
    exposed = shared - private_files(folder, shared, new.source_files).keys()
    exposed = {path for path in exposed if not _is_as_locked(folder, path, new)}
    return tuple(sorted(exposed | _clashing(paths, new.files)))


def in_the_way_error(name: str, paths: tuple[str, ...], *otherwise: str | Command) -> SkillctlError:
    message = f"the new version of {name} has its own {paths[0]}, so it is not installed"
    return SkillctlError("edited", message, Hint("move your private file away", *otherwise))


def private_remarks(
    folder: Path, installed: LockEntry, new: LockEntry, displaced: Collection[str]
) -> tuple[FileRemark, ...]:
    """For each private file at whose path the new version brings something new."""
    stays = "yours is private and stays, in place of the new version's"
    goes = "yours goes to the trash, since the new version has its own"
    return tuple(
        FileRemark(path, goes if path in displaced else stays)
        for path in users_files(folder, installed)
        if path in displaced or new.files.get(path) not in (None, installed.files.get(path))
    )


def _is_as_locked(folder: Path, path: str, locked: LockEntry) -> bool:
    data = read_file(folder, path)
    return data is not None and digest(data) == locked.files[path]


def _clashing(paths: Collection[str], files: Collection[str]) -> set[str]:
    """The paths for which one name would have to be both a file and a folder."""
    folders = {above for file in files for above in steps_to(file)[:-1]}
    return {
        path
        for path in paths
        if path in folders or any(above in files for above in steps_to(path)[:-1])
    }


def _topmost(private: Collection[str], others: Collection[str]) -> set[str]:
    """A folder that holds only private files stands for them all."""
    shared = {above for path in others for above in folders_above(path)}
    return {
        next((above for above in folders_above(path) if above not in shared), path)
        for path in private
    }

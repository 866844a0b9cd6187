"""Carrying a user's private files, such as `.env`, into a skill's next version.

One rule holds for `add`, `update` and `sync`: a private file stays where it is. If the new version
needs its path and the file could not stay private there, the skill is refused.
"""

from collections.abc import Collection
from functools import partial
from pathlib import Path

from skillctl import fs
from skillctl.changes.steps import NewFolder
from skillctl.changes.trash import TrashItem
from skillctl.env import git_root
from skillctl.errors import SkillctlError
from skillctl.files.ignored import ignored_among
from skillctl.files.paths import steps_to
from skillctl.files.private import private_files, read_file
from skillctl.files.source_files import NO_SOURCE
from skillctl.files.spelling import folded
from skillctl.files.walk import files_in
from skillctl.install.installed import InstalledSkill
from skillctl.shell import Command, Hint
from skillctl.sources.contents import FileRemark
from skillctl.state.lock import LockEntry


def new_folder(
    skill: InstalledSkill, new: Collection[str], displaced: Collection[str] = ()
) -> NewFolder:
    """The new version's folder, which gets the private files from the old one.

    What git ignored stays ignored. The `displaced` files are left behind.
    """
    paths = [path for path in skill.private if path not in displaced]
    carried = sorted(set(paths) - _clashing(paths, new))
    ignored = ignored_among(skill.folder, carried, partial(read_file, skill.folder))
    return NewFolder(tuple(carried), ignored=tuple(sorted(ignored)))


def private_in_trash(item: TrashItem, place: Path) -> tuple[str, ...]:
    """The files that git must ignore at `place`. The rules that it had for them may have gone."""
    if not git_root(fs.real_path(place.parent)):
        return ()
    paths, read = set(files_in(item.files)), partial(read_file, item.files)
    source = item.locked.source_files if item.locked else NO_SOURCE
    private = private_files(None, paths, source, read=read).keys()
    return tuple(sorted(private | paths.intersection(item.ignored)))


def in_the_way(skill: InstalledSkill, new: LockEntry) -> tuple[str, ...]:
    """The private files that cannot stay, since the new version needs their paths."""
    paths = skill.private
    shared = new.files.keys() & paths
    exposed = shared - private_files(skill.folder, shared, new.source_files).keys()
    exposed = {path for path in exposed if skill.files.sha256(path) != new.files[path]}
    return tuple(sorted(exposed | _clashing(paths, new.files)))


def in_the_way_error(name: str, paths: tuple[str, ...], *otherwise: str | Command) -> SkillctlError:
    message = f"the new version of {name} has its own {paths[0]}, so it is not installed"
    return SkillctlError("edited", message, Hint("move your private file away", *otherwise))


def private_remarks(
    skill: InstalledSkill, new: LockEntry, displaced: Collection[str]
) -> tuple[FileRemark, ...]:
    """A remark for each private file at whose path the new version has a new file."""
    stays = "yours is private and stays, in place of the new version's"
    goes = "yours goes to the trash, since the new version has its own"
    return tuple(
        FileRemark(path, goes if path in displaced else stays)
        for path in skill.private
        if path in displaced or new.files.get(path) not in (None, skill.version.files.get(path))
    )


def trashed_remarks(skill: InstalledSkill) -> tuple[FileRemark, ...]:
    """A remark for each private file of a skill that is removed unasked, since git has no copy."""
    reason = "it is private, and goes to the trash with the skill"
    own = skill.private if skill.is_present and not skill.version.is_link else ()
    return tuple(FileRemark(path, reason) for path in own)


def _clashing(paths: Collection[str], files: Collection[str]) -> set[str]:
    """The paths that clash with the files: as a folder, or in another case or Unicode form."""
    names = set(map(folded, files))
    folders = {above for name in names for above in steps_to(name)[:-1]}
    return {
        path
        for path in paths
        if path not in files
        and (folded(path) in folders or not names.isdisjoint(steps_to(folded(path))))
    }

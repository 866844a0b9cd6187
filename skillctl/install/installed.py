"""What is installed in a scope: read when first needed, and kept for one decision.

A pull can move a lock on and leave an ignored skills folder behind. Against the lock alone, that
looks like an edit. So a second lock, in the state folder, has each skill's last installed version.
"""

import os
from collections.abc import Collection, Iterable, Mapping
from functools import cache, cached_property

from skillctl import fs
from skillctl.catalog.stand_ins import StandIns
from skillctl.changes.linking import Ways
from skillctl.env import git_root
from skillctl.files.compare import Edits, FolderFiles
from skillctl.files.content import digest
from skillctl.files.edits import edits_of, private_in
from skillctl.files.line_ends import with_lf
from skillctl.local_git import committed_versions, would_ignore
from skillctl.skillfile import SKILL_FILE
from skillctl.state.lock import LockEntry
from skillctl.state.machine import last_installed
from skillctl.state.target import Target


class Installed:
    """One scope's installed skills.

    Everything is read once, so make a new one after waiting for the mutex or for an answer.
    """

    def __init__(self, target: Target) -> None:
        self.target = target
        self.stand_ins, self.ways = StandIns(target), Ways()
        self.real_folder = cache(fs.real_path)
        self._files: dict[str, FolderFiles] = {}
        self._skills: dict[str, list[InstalledSkill]] = {}

    @cached_property
    def lock(self) -> Mapping[str, LockEntry]:
        return self.target.read_lock()

    @cached_property
    def last_versions(self) -> Mapping[str, LockEntry]:
        """The version of each skill that was last seen whole on this machine."""
        return last_installed(self.target)

    def is_present(self, name: str) -> bool:
        return os.path.lexists(self.target.folder / name)

    def files(self, name: str) -> FolderFiles:
        if name not in self._files:
            self._files[name] = FolderFiles(self.target.folder / name)
        return self._files[name]

    def skill(self, name: str, version: LockEntry) -> "InstalledSkill":
        """What is at a skill's place, compared with a version: the lock's, or any other."""
        known = self._skills.setdefault(name, [])
        if not (skill := next((skill for skill in known if skill.version == version), None)):
            known.append(skill := InstalledSkill(self, name, version))
        return skill

    @cached_property
    def unlocked_names(self) -> list[str]:
        """The skills that have left the lock, and still lie here as they were installed."""
        return [
            name
            for name, version in self.last_versions.items()
            if name not in self.lock and self._is_as_installed(name, version)
        ]

    def _is_as_installed(self, name: str, version: LockEntry) -> bool:
        if self.skill(name, version).edits:
            return False
        source, place = self.target.base / version.source / version.path, self.target.folder / name
        copy = self.stand_ins.at(place)
        return not version.is_link or fs.real_path(copy.of if copy else place) == fs.real_path(
            source
        )


class InstalledSkill:
    """What is at a skill's place, compared with one version. Get one from `Installed.skill`."""

    def __init__(self, installed: Installed, name: str, version: LockEntry) -> None:
        self._installed, self.target = installed, installed.target
        self.name, self.version = name, version
        self.files, self.folder = installed.files(name), self.target.folder / name

    def against(self, version: LockEntry) -> "InstalledSkill":
        return self._installed.skill(self.name, version)

    @property
    def last_version(self) -> LockEntry | None:
        return self._installed.last_versions.get(self.name)

    @cached_property
    def is_present(self) -> bool:
        return self._installed.is_present(self.name)

    @cached_property
    def edits(self) -> Edits:
        """How its folder differs from the version, for whatever reason."""
        copies = self._installed.stand_ins
        if self.version.is_link and copies.at(self.folder):
            return Edits() if copies.is_unedited(self.folder) else copies.differences(self.folder)
        return edits_of(self.files, self.version.skill_files)

    @property
    def local_edits(self) -> Edits:
        """The user's edits. There are none if it is only the lock that has moved on."""
        return Edits() if self.edits and self.is_behind_lock else self.edits

    @cached_property
    def private(self) -> list[str]:
        """The private files in its folder, which do not count as edits."""
        return private_in(self.files, self.version.skill_files)

    @cached_property
    def is_behind_lock(self) -> bool:
        """Whether the folder is unedited, but older than the lock's version."""
        return bool(self.stale_version) or self._is_partly_pulled()

    @cached_property
    def stale_version(self) -> LockEntry | None:
        """The last installed version, if the folder is that one, unedited, and not `version`."""
        if (last := self.last_version) is None:
            return None
        cleared = set(last.executable).difference(self.version.executable)
        has_old_bits = any(self.files.file(path).is_executable for path in cleared)
        if (last.files == self.version.files and not has_old_bits) or self.against(last).edits:
            return None
        return last if has_old_bits or self.edits or self._has_old_ends(last) else None

    @cached_property
    def made_from(self) -> LockEntry:
        """The version that the user's copy was made from.

        That is the version last installed here. If git tracks the skill, a pull may have brought
        the lock's changes to the files too, and then it is the lock's version.
        """
        locked, last = self.version, self.last_version
        if (
            last is None
            or last.is_link
            or all(map(self._has_exactly, last.differing_paths(locked)))
        ):
            return locked
        paths = sorted({path for path, _ in last.files.items() ^ locked.files.items()})
        for number, files in enumerate(committed_versions(self.folder, [SKILL_FILE, *paths])):
            if number == 0 and (SKILL_FILE not in files or _has_version(files, paths, last)):
                break
            if _has_version(files, paths, locked):
                return locked
        return last

    @property
    def lacks_pulled_change(self) -> bool:
        """Whether the lock has changes that have not reached the user's copy."""
        return self.made_from is not self.version

    def not_committed(self, paths: Collection[str]) -> set[str]:
        """The paths in a committed skill that git ignores, and so cannot bring to a clone."""
        folder = self.target.real_folder / self.name
        if not paths or (repository := git_root(self.target.real_folder)) is None:
            return set()
        ignored = would_ignore(repository, {folder / path for path in (SKILL_FILE, *paths)})
        if folder / SKILL_FILE in ignored:
            return set()
        return {path for path in paths if folder / path in ignored}

    def _is_partly_pulled(self) -> bool:
        """Whether a committed skill differs from the lock only in files that git could not bring.

        git ignores each of them, and each is still as this machine last saw it, or was never here.
        """
        if not (edits := self.edits):
            return False
        last = self.last_version
        touched = self.against(last).edits.paths if last else (*edits.changed, *edits.added)
        if set(touched).intersection(edits.paths):
            return False
        return self.not_committed(edits.paths).issuperset(edits.paths)

    def _has_old_ends(self, last: LockEntry) -> bool:
        """Whether a patch changes only a file's line ends, and the disk has the old ones."""
        return any(
            self.version.files.get(path) != last.files[path] == self.files.sha256(path)
            for path in last.files.keys() & {*last.patched_paths, *self.version.patched_paths}
        )

    def _has_exactly(self, path: str) -> bool:
        has_bytes = self.version.files.get(path) == self.files.sha256(path)
        is_executable = self.files.file(path).is_executable
        return has_bytes and is_executable == (path in self.version.executable)


def _has_version(files: Mapping[str, bytes], paths: Iterable[str], version: LockEntry) -> bool:
    return all(
        digest(with_lf(files[path])) in (version.files.get(path), version.equivalent.get(path))
        if path in files
        else path not in version.files
        for path in paths
    )

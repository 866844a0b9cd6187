"""A skill's files as a value, and the one comparison of two such values."""

import os
import stat
from collections.abc import Callable, Hashable, Iterable, Mapping, Set
from contextlib import suppress
from dataclasses import dataclass
from functools import cached_property
from hashlib import file_digest, sha256
from pathlib import Path
from typing import NamedTuple

from skillctl import fs, limits
from skillctl.files.content import digest
from skillctl.files.ignored import IGNORE_FILE, without_added_rules
from skillctl.files.line_ends import with_lf
from skillctl.files.source_files import SourceFiles
from skillctl.files.spelling import composed, on_disk, respelled
from skillctl.files.system_files import is_system_file
from skillctl.files.walk import CLOSED_WHOLE, files_in, is_generated, walk

WHOLE = "."
"""The path that is reported as changed when a link or a file has replaced the whole folder."""

_EMPTY = b"", digest(b"")
_SMALL_BYTES = 64 * 1024


class Counts(NamedTuple):
    """Which differences count, besides a file's text.

    Ignore rules added by skillctl never count.
    """

    line_ends: bool = False
    execute_bits: bool = False
    generated: bool = False
    """Files such as those in `__pycache__`. System files never count."""


BETWEEN_COPIES = Counts(execute_bits=True)
"""What counts between two copies of a skill, for `list`, `diff`, `tidy` and `doctor` alike."""


TEXT_ONLY = Counts()


@dataclass(frozen=True)
class Edits:
    """Relative paths, sorted. False when there is no difference."""

    changed: tuple[str, ...] = ()
    added: tuple[str, ...] = ()
    deleted: tuple[str, ...] = ()

    def __bool__(self) -> bool:
        return bool(self.changed or self.added or self.deleted)

    @property
    def paths(self) -> list[str]:
        return sorted(self.changed + self.added + self.deleted)

    def without(self, paths: Set[str]) -> "Edits":
        groups = self.changed, self.added, self.deleted
        return _sorted_edits(*(set(group) - paths for group in groups))


class Hashes(NamedTuple):
    """A file's hashes: exact, with LF line ends, without skillctl's ignore rules, and with both."""

    exact: Hashable
    with_lf: Hashable
    without_rules: Hashable
    without_either: Hashable

    @classmethod
    def of(cls, path: str, data: bytes, key: Callable[[bytes], Hashable]) -> "Hashes":
        plain = with_lf(data)
        if plain is data and not path.endswith(IGNORE_FILE):
            return cls.only(key(data))
        forms = data, plain, without_added_rules(path, data), without_added_rules(path, plain)
        hashes = {form: key(form) for form in set(forms)}
        return cls(*(hashes[form] for form in forms))

    @classmethod
    def only(cls, key: Hashable) -> "Hashes":
        return cls(key, key, key, key)

    def accepted(self, counts: Counts) -> set[Hashable]:
        """Two files are the same if they have one of these in common."""
        return {self.exact, self.without_rules} if counts.line_ends else set(self)


class File(NamedTuple):
    hashes: Hashes | None = None
    """None if the file cannot be read. Such a file differs from every other."""
    is_executable: bool = False
    is_regular: bool = False


@dataclass(frozen=True)
class RecordedFiles:
    """A version of a skill, as a lock has it. `LockEntry.skill_files` gives it."""

    hashes: Mapping[str, str]
    equivalent: Mapping[str, str]
    executable: Set[str]
    source: SourceFiles
    is_link: bool

    @property
    def paths(self) -> Set[str]:
        return self.hashes.keys()

    @cached_property
    def _by_composed(self) -> dict[str, str]:
        return {composed(path): path for path in self.hashes}

    def file(self, path: str) -> File:
        if path not in self.hashes:
            path = self._by_composed[composed(path)]
        exact = self.hashes[path]
        plain = self.equivalent.get(path, exact)
        return File(Hashes(exact, plain, exact, plain), path in self.executable, is_regular=True)


class FolderFiles:
    """A skill's folder. It is listed once and each file is read once, when first needed.

    To see the disk again, make a new value.
    """

    def __init__(self, folder: fs.StrPath) -> None:
        self._folder = os.fspath(folder)
        self._files: dict[str, File] = {}

    @cached_property
    def folder(self) -> Path:
        return Path(self._folder)

    @cached_property
    def paths(self) -> Set[str]:
        """The relative paths that `files_in` gives."""
        return set(files_in(self.folder))

    def file(self, path: str) -> File:
        if path not in self._files:
            self._files[path] = File()
            with suppress(OSError):
                self._files[path] = self._read(path)
        return self._files[path]

    def sha256(self, path: str) -> Hashable:
        """The file's hash, or None if it is not a regular file."""
        file = self.file(path)
        return file.hashes.exact if file.hashes and file.is_regular else None

    def _read(self, path: str) -> File:
        place = self._folder if path == WHOLE else f"{self._folder}{os.sep}{path}"
        if not path.isascii():
            place = str(on_disk(self._folder, path))
        status = os.lstat(place)
        if not stat.S_ISREG(status.st_mode):
            key = None if path.endswith("/") else self._key_of_other(Path(place))
            return File(None if key is None else Hashes.only(key))
        with open(place, "rb", buffering=0) as stream:
            if status.st_size <= limits.SKILL_BYTES:
                hashes = Hashes.of(path, stream.read(), self._key)
            else:
                hashes = Hashes.only(file_digest(stream, sha256).hexdigest())
        return File(hashes, bool(status.st_mode & stat.S_IXUSR), is_regular=True)

    def _key(self, data: bytes) -> Hashable:
        return digest(data)

    def _key_of_other(self, place: Path) -> Hashable:
        """The key for something that is not a regular file. None makes it count as changed."""
        return None


class CopyFiles(FolderFiles):
    """A skill as an agent gets it: without `.git`, and with links compared by their targets."""

    def __init__(self, folder: fs.StrPath, known: Mapping[str, bytes]) -> None:
        """The `known` files are taken as given, and are not read."""
        super().__init__(folder)
        self._known = known.keys()
        for path, data in known.items():
            self._files[path] = File(Hashes.of(path, data, self._key), is_regular=True)

    @cached_property
    def paths(self) -> Set[str]:
        found = walk(self._folder, enters=lambda name: name != ".git")
        paths = {path for path, entry in found if not (entry and entry.name == ".git")}
        if CLOSED_WHOLE in paths and os.path.isfile(self._folder):
            return self._known  # A command that is one file has no others.
        return paths | self._known

    def _key(self, data: bytes) -> Hashable:
        """A small file is its own key, which spares `list` the hashing.

        Copies are only compared with other copies.
        """
        return data if len(data) <= _SMALL_BYTES else digest(data)

    def _key_of_other(self, place: Path) -> Hashable:
        """Two links are the same if they share a target, or a target's path inside their skills."""
        if not fs.is_link(place):
            return None
        target = fs.real_path(place)
        return fs.path_inside(target, self._folder) or fs.identity(target)


class WholeFiles(FolderFiles):
    """All that deleting a place would lose: `.git` and empty folders too, and each link's text."""

    @cached_property
    def paths(self) -> Set[str]:
        inside = walk(self._folder, with_folders=True) if fs.is_real_folder(self._folder) else ()
        return {WHOLE, *(path for path, _ in inside)}

    def _key_of_other(self, place: Path) -> Hashable:
        if fs.is_link(place):
            return "link", os.readlink(place)
        return ("folder",) if fs.is_real_folder(place) else None


SkillFiles = RecordedFiles | FolderFiles


def compare(old: SkillFiles, new: SkillFiles, counts: Counts = TEXT_ONLY) -> Edits:
    """How `new` differs from `old`. A file or folder that cannot be read counts as changed.

    A path has the Unicode form that it has in `old`. An added path has the composed form.
    """
    before, after = paths_that_count(old, new, counts), paths_that_count(new, old, counts)
    if before != after:
        after = set(respelled(after, like=before).values())
    if CLOSED_WHOLE in before or CLOSED_WHOLE in after:
        return Edits((CLOSED_WHOLE,))
    changed = [path for path in before & after if not is_same(old, new, path, counts)]
    if before == after:
        return Edits(tuple(sorted(changed)))
    closed = tuple(path for path in before | after if path.endswith("/"))
    added, deleted = (
        [path for path in paths if not path.startswith(closed)]
        for paths in (after - before, before - after)
    )
    return _sorted_edits({*changed, *closed}, added, deleted)


def is_same(old: SkillFiles, new: SkillFiles, path: str, counts: Counts = TEXT_ONLY) -> bool:
    """Whether the file at `path`, which both skills have, is the same in both."""
    one, other = old.file(path), new.file(path)
    if not (one.hashes and other.hashes):
        return False
    if counts.execute_bits and one.is_executable != other.is_executable:
        return False
    return one.hashes == other.hashes or bool(
        one.hashes.accepted(counts) & other.hashes.accepted(counts)
    )


def paths_that_count(files: SkillFiles, other: SkillFiles, counts: Counts = TEXT_ONLY) -> set[str]:
    """The paths to compare.

    A `.gitignore` that `other` lacks is left out if it has only skillctl's own rules.
    """
    paths = {
        path
        for path in files.paths
        if not is_generated(path) or (counts.generated and not is_system_file(path))
    }
    if IGNORE_FILE in paths and IGNORE_FILE not in other.paths:
        hashes = files.file(IGNORE_FILE).hashes
        if hashes and hashes.without_either in _EMPTY and hashes.exact not in _EMPTY:
            paths.remove(IGNORE_FILE)
    return paths


def _sorted_edits(*groups: Iterable[str]) -> Edits:
    return Edits(*(tuple(sorted(paths)) for paths in groups))

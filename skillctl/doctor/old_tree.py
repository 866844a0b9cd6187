"""The files that the rules need to see a revision as they would in a checkout on this machine.

What has not changed is copied from the disk. So it has the same line ends and Git LFS contents on
both sides, and what git ignores is on both sides too.
"""

import os
import posixpath
import re
from collections.abc import Collection, Iterable, Iterator, Mapping
from contextlib import suppress
from functools import cached_property
from pathlib import Path
from urllib.parse import unquote

from skillctl import fs
from skillctl.catalog.revision import LINK
from skillctl.catalog.roots import WhereToLook, catalog_roots
from skillctl.catalog.snapshot import Snapshot
from skillctl.doctor.changed_files import ChangedFiles
from skillctl.doctor.check import Check
from skillctl.errors import SkillctlError
from skillctl.gitignore import folders_above
from skillctl.skillfile import SKILL_FILE
from skillctl.state.lock import LockEntry, install_folder, lock_file, read_entries
from skillctl.state.scopes import Scope

_PATH = re.compile(r"(?<=<)[^<>\n]{1,300}(?=>)|[\w%@+./-]{1,300}")
_NOT_ENTERED = frozenset({".git", "node_modules", ".venv", "venv"})


def inner_path(path: str, top: Path) -> str:
    """A real path as git names it. One outside the repository stays absolute."""
    if not f"{path}{os.sep}".startswith(prefix := os.path.join(top, "")):
        return path
    return path[len(prefix) :].replace(os.sep, "/")


class OldTree:
    def __init__(self, changed: ChangedFiles, now: Check) -> None:
        self._changed, self._revision, self._top = changed, changed.revision, changed.top
        self._now, self._cache = now, now.snapshot.cache

    @cached_property
    def lock(self) -> Mapping[str, LockEntry]:
        """The project's lock at the revision."""
        path = self._inner(lock_file(self._now.snapshot.env, Scope.PROJECT))
        if path not in self._changed.paths:
            return _entries(self._top / path)
        self._revision.write({path} & self._revision.files.keys())
        return _entries(self._revision.root / path)

    def snapshot(self, skills: Collection[str], files: Iterable[str], *, whole: bool) -> Snapshot:
        """A snapshot of the revision, with these skills and whatever they and `files` name.

        If `whole`, it has every other skill too.
        """
        revision = self._revision
        texts = {*files, *(posixpath.join(skill, SKILL_FILE) for skill in skills)}
        named = set(self._named_by({path for path in texts if not os.path.isabs(path)}))
        wanted = named & revision.files.keys()
        named = wanted | named & self._folders | set(filter(self._is_on_disk, named - wanted))
        trees = {*skills, *(above[:-1] for path in named for above in self._skills_above(path))}
        if whole:
            wanted.update(revision.needed())
            trees.update(self._skills_and_their_folders())
        else:
            paths = (self._now.found.skills.get(str(self._top / skill), "") for skill in skills)
            ways = {
                above[:-1] for path in paths for above in folders_above(self._inner(path) + "/-")
            }
            for path in revision.needed():
                if holders := self._skills_above(path):
                    is_wanted = any(above[:-1] in trees for above in holders)
                else:
                    is_wanted = revision.files[path].mode != LINK or path in ways
                if is_wanted:
                    wanted.add(path)
        on_disk = {*named, *wanted, *self._settings_above(trees), *self._walk(trees)}
        on_disk -= self._committed_copies
        revision.borrow(filter(self._is_as_it_was, sorted(on_disk)))
        snapshot = revision.snapshot(path for path in wanted if self._needs_git(path))
        for folder in named & self._folders:
            revision.make_folder(revision.root / folder)
        if whole:
            self._stand_in_for_locked_skills()
        revision.copy_unmade_links(snapshot)
        return snapshot

    def _inner(self, path: fs.StrPath) -> str:
        return inner_path(os.fspath(path), self._top)

    def _is_on_disk(self, path: str) -> bool:
        return os.path.lexists(f"{self._top}{os.sep}{path}")

    def _skills_above(self, path: str) -> frozenset[str]:
        return self._revision.skill_folders.intersection(("", *folders_above(path)))

    @cached_property
    def _folders(self) -> set[str]:
        parents = {posixpath.dirname(path) for path in self._revision.files}
        return parents.union(above[:-1] for path in parents for above in folders_above(path))

    @cached_property
    def _copies(self) -> set[str]:
        """The copies that stand in for links. They hold today's files of their skills."""
        return set(map(self._inner, self._cache.stand_ins))

    @cached_property
    def _committed_copies(self) -> set[str]:
        return self._copies & self._folders if self._copies else set()

    def _named_by(self, files: set[str]) -> Iterator[str]:
        """Each place that a word in these files may mean to a rule.

        A path, or its end, may start at any folder above the file, or at a neighbour that is named.
        """
        edited = dict(self._revision.read(files & self._changed.paths - self._changed.added))
        for file in files:
            text = (edited.get(file) or self._changed.today(file)).decode(errors="replace")
            words = {
                *_PATH.findall(text.replace("\\", "")),
                *_PATH.findall(text.replace("\\", "/")),
            }
            split = [unquote(word).replace("\0", "").rstrip(".").split("/") for word in words]
            ends = {"/".join(parts[start:]) for parts in split for start in range(len(parts))}
            paths = {SKILL_FILE, *(end.lstrip("/") for end in ends if "." in end or "/" in end)}
            above = ["", *folders_above(file)]
            parent = above[max(len(above) - 2, 0)]
            beside = {parent + name for parts in split for name in parts if name.strip(".")}
            on_disk = self._cache.folder(str(self._top / parent)).subfolders
            neighbours = beside & self._folders | beside & {parent + name for name, _ in on_disk}
            yield from neighbours
            for start in (*above, *(f"{folder}/" for folder in neighbours)):
                places = (posixpath.normpath(start + path) for path in paths)
                yield from (place for place in places if place.partition("/")[0] != "..")

    def _skills_and_their_folders(self) -> Iterator[str]:
        snapshot, found = self._now.snapshot, self._now.found
        roots = catalog_roots(snapshot.env, snapshot.config, WhereToLook(user=False))
        folders = {*(str(root.path) for root in roots), *(each.root for each in found.contexts)}
        places = (str(fs.real_place(Path(folder))) for folder in folders if folder)
        yield from map(self._inner, (*found.skills, *places))

    def _settings_above(self, trees: Iterable[str]) -> Iterator[str]:
        """The files in dot-folders, which git may ignore or leave to a submodule."""
        for folder in {"", *(above for tree in trees for above in folders_above(tree))}:
            if os.path.isabs(folder):
                continue
            for name, real in self._cache.folder(str(self._top / folder)).subfolders:
                if name.startswith(".") and name not in _NOT_ENTERED:
                    yield from (f"{folder}{name}/{file}" for file in self._cache.folder(real).files)

    def _walk(self, trees: Iterable[str]) -> Iterator[str]:
        """The files, links and empty folders on the disk."""
        ahead = [tree for tree in trees if not os.path.isabs(tree)]
        seen = set(ahead)
        for folder in ahead:
            is_link = folder in self._copies and folder not in self._committed_copies
            is_link = is_link or not fs.is_real_folder(self._top / folder)
            if is_link or folder.split("/")[-1] in _NOT_ENTERED:
                yield folder
                continue
            listing = self._cache.folder(str(self._top / folder))
            below = {posixpath.join(folder, name) for name, _ in listing.subfolders}
            if not (listing.files or below):
                yield folder
            yield from (posixpath.join(folder, name) for name in listing.files)
            ahead += below - seen
            seen |= below

    def _is_as_it_was(self, path: str) -> bool:
        if self._changed.covers(path):
            return False
        if file := self._revision.files.get(path):
            # The revision cuts a link that leads out, but both sides must see the skill behind it.
            is_copy = path in self._copies
            return file.mode != LINK or is_copy or not fs.is_inside(self._top / path, self._top)
        if not self._relocked or not os.path.lexists(self._top / path):
            return True
        for above in folders_above(path):
            parent, name = posixpath.split(above[:-1])
            if name in self._relocked and self._now.linter.folders.readers(str(self._top / parent)):
                return path.removeprefix(above) in self._relocked[name]
        return True

    def _needs_git(self, path: str) -> bool:
        """A file that a sparse checkout leaves out is missing on both sides."""
        return self._changed.covers(path) or os.path.islink(self._top / path)

    @cached_property
    def _relocked(self) -> dict[str, set[str]]:
        """The skills whose locked files have changed, each with the files that have not."""
        today = _entries(lock_file(self._now.snapshot.env, Scope.PROJECT))
        changed = {}
        for name in today.keys() | self.lock.keys():
            old, new = (lock[name].files if name in lock else {} for lock in (self.lock, today))
            if old != new:
                changed[name] = {path for path, _ in old.items() & new.items()}
        return changed

    def _stand_in_for_locked_skills(self) -> None:
        """Fill in the locked skills that git ignores.

        Git lacks their old files, but other skills may need them to exist.
        """
        snapshot = self._now.snapshot
        folder = self._inner(fs.real_path(install_folder(snapshot.env, Scope.PROJECT)))
        today = _entries(lock_file(snapshot.env, Scope.PROJECT))
        for name in self._relocked.keys() & self.lock.keys():
            if name not in today or os.path.isdir(self._top / folder / name):
                text = f"---\nname: {name}\ndescription: {name}\n---\n".encode()
                for path in self.lock[name].files:
                    self._revision.put(f"{folder}/{name}/{path}", text * (path == SKILL_FILE))


def _entries(file: Path) -> Mapping[str, LockEntry]:
    with suppress(SkillctlError):  # `damaged-file` names a lock that cannot be read.
        return read_entries(file)
    return {}

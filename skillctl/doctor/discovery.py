"""Which skills and folders `doctor` checks."""

import os
from collections import deque
from collections.abc import Iterator, Sequence
from glob import glob
from itertools import filterfalse
from pathlib import Path
from typing import NamedTuple

from skillctl import fs
from skillctl.agents import BUNDLE_FOLDERS
from skillctl.catalog.roots import WhereToLook, catalog_roots
from skillctl.catalog.scan import Folder, holds_fixtures
from skillctl.doctor.folders import (
    MANIFEST_NAMES,
    FolderContext,
    SkillsFolders,
    folder_contexts,
    is_almost_skills,
)
from skillctl.doctor.settings import DoctorSettings
from skillctl.env import Env, git_root
from skillctl.errors import SkillctlError
from skillctl.skillfile import SKILL_FILE

_NEVER_SEARCHED = frozenset({".git", "node_modules"})


class _PendingFolder(NamedTuple):
    path: str
    real: str
    installed: bool
    """Whether this is a skills folder, or lies in one."""
    ignored: bool = False
    """Git-ignored or behind a link, so that only the skills folders directly in it count."""


class SkillFinder:
    """Collects each skill once, under the path with the fewest links."""

    def __init__(self, folders: SkillsFolders, settings: DoctorSettings) -> None:
        self.folders = folders
        self.settings = settings
        self.snapshot = folders.snapshot
        self.cache = folders.snapshot.cache
        self.skills: dict[str, str] = {}
        """Paths by real folder."""
        self.contexts: list[FolderContext] = []
        self.trees: list[str] = []
        """What was searched, which is also where a fix may be written."""
        self._visited: set[str] = set()

    def add_project(self, project: str) -> None:
        """Search the repository. Outside one, search only the skills folders.

        A project without a repository may be any folder, however large.
        """
        self.trees.append(project)
        roots = self._roots(WhereToLook(user=False))
        if self.snapshot.env.repo:
            self._search(project)
        else:
            if self.cache.folder(project).has_skill:
                self._add_skill(project)
            for root in roots:
                self._search(root)
        self._add_near_misses(roots)

    def add_user(self) -> None:
        roots = self._roots(WhereToLook(project=False))
        for root in roots:
            self.trees.append(root)
            self._search(root)
        self._add_near_misses(roots)

    def drop_stand_ins(self) -> None:
        """A copy that stands in for a link is not checked beside its original."""
        cache = self.cache
        for real in list(self.skills) if cache.stand_ins else ():
            originals = {cache.original(real), cache.stand_ins.get(real)} - {real}
            if not originals.isdisjoint(self.skills):
                del self.skills[real]

    def _add_near_misses(self, roots: Sequence[str]) -> None:
        """The skills beside the skills folders, and in folders of almost their name."""
        for owner in dict.fromkeys(map(os.path.dirname, filter(self.folders.readers, roots))):
            for path in filterfalse(self.folders.readers, self._subfolders(owner)):
                inner = path if is_almost_skills(path) else os.path.join(path, "skills")
                for skill in (path, *self._subfolders(inner)):
                    is_near = self.folders.meant_for(skill) and not self.settings.excludes(skill)
                    if is_near and os.path.isfile(os.path.join(skill, SKILL_FILE)):
                        self._add_skill(skill)

    def _subfolders(self, path: str) -> list[str]:
        listing = self.cache.folder(self.cache.real(path))
        return [os.path.join(path, name) for name, _ in listing.subfolders]

    def _roots(self, where: WhereToLook) -> list[str]:
        roots = catalog_roots(self.snapshot.env, self.snapshot.config, where)
        return [str(root.path) for root in roots]

    def add_paths(self, typed: Sequence[str]) -> None:
        env = self.snapshot.env
        names = (name for word in typed for name in _matching(env, word))
        for path in (str(env.expand(name, env.cwd)) for name in names):
            if not os.path.lexists(path):
                hint = "give a skill, a folder of skills, or a file inside a skill"
                raise SkillctlError("not-found", f"no such file or folder: {path}", hint)
            if not (os.path.isdir(path) and self._add_tree(path)):
                self._add_owner(path)

    def _add_tree(self, path: str) -> bool:
        """Search a folder, and return whether it holds anything to check."""
        self.trees.append(path)
        before = len(self.skills) + len(self.contexts)
        self._search(path, named=True)
        found_more = len(self.skills) + len(self.contexts) > before
        return found_more or self.cache.real(path) in self.skills

    def _add_owner(self, path: str) -> None:
        """Add the skill that a file belongs to, else check the folder that holds it."""
        parent = os.path.dirname(path)
        for folder, _, listing in self.folders.up_to_repository(parent):
            if not self.folders.is_skill(folder, listing):
                continue
            if folder == parent or not self.folders.readers(folder):
                if not self.settings.excludes(folder):
                    self.trees.append(folder)
                    self._add_skill(folder)
                return
        if not os.path.isdir(path) and not self.settings.excludes(path):
            real, name = self.cache.real(parent), os.path.basename(path)
            only_file = Folder([], [name], links=[name] if fs.is_link(path) else [])
            root = self.folders.around(parent)
            self.contexts.append(FolderContext(self.folders, root, parent, real, only_file))

    def _add_skill(self, path: str) -> None:
        if self.cache.real(path) not in self.skills:
            self.skills[self.cache.real(path)] = path
            if root := self.folders.around(path):
                self.contexts += folder_contexts(self.folders, root, path)
            else:
                self._note_near_miss(path, self.cache.real(path))

    def _note_near_miss(self, path: str, real: str) -> None:
        if self.folders.meant_for(path):
            listing = self.cache.folder(real)
            self.contexts.append(FolderContext(self.folders, None, path, real, listing))

    def _search(self, top: str, *, named: bool = False) -> None:
        # A folder that was asked for by name is checked although the config excludes it.
        settings = DoctorSettings() if named and self.settings.excludes(top) else self.settings
        root, real = self.folders.around(top), self.cache.real(top)
        repo = None if root else git_root(Path(real))
        ignored = self.folders.git.ignored_in(repo) if repo else frozenset()
        installed_trees = [(root, top)] if root else []
        direct = deque([_PendingFolder(top, real, installed=bool(root))])
        linked: deque[_PendingFolder] = deque()
        while direct or linked:
            visit = (direct or linked).popleft()
            if visit.real in self._visited or settings.excludes(visit.path):
                continue
            self._visited.add(visit.real)
            listing = self.cache.folder(visit.real)
            own_file = f"{visit.real}{os.sep}{SKILL_FILE}"
            if visit.path == top or visit.installed or not (visit.ignored or own_file in ignored):
                self._record(visit, listing, top)
            roots = self._roots_in(visit.path, listing)
            installed_trees += [(path, path) for path in roots]
            for child, is_link in self._children(visit, listing, roots, ignored):
                (linked if is_link else direct).append(child)
        for root, start in installed_trees:
            found = folder_contexts(self.folders, root, start)
            self.contexts += (context for context in found if not settings.excludes(context.path))

    def _record(self, visit: _PendingFolder, listing: Folder, top: str) -> None:
        path, real = visit.path, visit.real
        if listing.error:  # An unreadable folder counts only where a skill is expected.
            if visit.installed or path == top or _is_named_skills(os.path.dirname(path)):
                self.skills.setdefault(real, path)
        elif self.folders.is_skill(path, listing) or SKILL_FILE in dict(listing.subfolders):
            self.skills.setdefault(real, path)
            if not visit.installed:
                self._note_near_miss(path, real)
        has_other_case = SKILL_FILE.lower() in map(str.lower, listing.files)
        if has_other_case and not visit.installed and SKILL_FILE not in listing.files:
            self.contexts.append(FolderContext(self.folders, None, path, real, listing))
        if not visit.installed and (names := MANIFEST_NAMES.intersection(listing.files)):
            manifests = Folder([], sorted(names), [])
            self.contexts.append(FolderContext(self.folders, None, path, real, manifests))

    def _roots_in(self, path: str, listing: Folder) -> list[str]:
        """The skills folders in a folder, also those that are a mere file or a dead link."""
        names = [*listing.files, *(name for name, _ in listing.subfolders)]
        paths = (os.path.join(path, name) for name in names if name in self.folders.names)
        return [path for path in paths if self.folders.readers(path)]

    def _children(
        self, visit: _PendingFolder, listing: Folder, roots: list[str], ignored: frozenset[str]
    ) -> Iterator[tuple[_PendingFolder, bool]]:
        links = set(listing.links)
        for name, real in listing.subfolders:
            path, is_link = os.path.join(visit.path, name), name in links
            if visit.installed and name in BUNDLE_FOLDERS:
                continue
            if path in roots:
                yield _PendingFolder(path, real, installed=True), is_link
            elif visit.ignored or name in _NEVER_SEARCHED or self._is_fixture(path, real):
                continue
            elif visit.installed:
                yield _PendingFolder(path, real, installed=True), is_link
            else:
                # A link to anything but skills may lead to a whole disk.
                follow = not is_link or _is_named_skills(path) or self.cache.folder(real).has_skill
                skip = not follow or f"{visit.real}{os.sep}{name}" in ignored
                yield _PendingFolder(path, real, installed=False, ignored=skip), is_link

    def _is_fixture(self, path: str, real: str) -> bool:
        parent, name = os.path.split(path)
        named_so = holds_fixtures(os.path.basename(parent), name)
        return named_so and not self.cache.folder(real).has_skill


def _is_named_skills(path: str) -> bool:
    return os.path.basename(path) in ("skills", "skill")


def _matching(env: Env, typed: str) -> list[str]:
    """The paths that a pattern such as `skills/*` stands for, since Windows' shells leave it."""
    if os.path.lexists(env.expand(typed, env.cwd)):
        return [typed]
    return sorted(glob(os.path.expanduser(typed), root_dir=env.cwd)) or [typed]

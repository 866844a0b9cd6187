"""The disk as it would be after a change, so that a view can be resolved before the change."""

import os
from collections.abc import Mapping

from skillctl.catalog.scan import Folder, ScanCache
from skillctl.skillfile import SKILL_FILE
from skillctl.skillfile.skill import Skill


class PlannedCache(ScanCache):
    """The disk with a skill added at each of some paths."""

    def __init__(self, now: ScanCache, added: Mapping[str, Skill]) -> None:
        super().__init__()
        self._now = now
        self._children: dict[str, dict[str, str]] = {}
        self._unwritten: dict[str, Skill] = {}
        self._elsewhere: tuple[str, ...] = ()
        first_places: dict[int, str] = {}
        for path, skill in added.items():
            parent, name = now.real(os.path.dirname(path)), os.path.basename(path)
            # A skill that is on the disk brings the skills inside it along.
            if os.path.isabs(skill.origin) and os.path.isfile(skill.origin):
                real = now.real(skill.folder)
                self._elsewhere += (f"{real}{os.sep}",)
            else:
                real = first_places.setdefault(id(skill), os.path.join(parent, name))
                self._unwritten[real] = skill
            self._children.setdefault(parent, {})[name] = real

    def real(self, path: str) -> str:
        return self._now.real(path)

    def folder(self, real: str) -> Folder:
        if real in self._unwritten:
            return Folder([], [SKILL_FILE], [])
        folder = self._now.folder(real)
        subfolders = dict(folder.subfolders) | self._children.get(real, {})
        return folder._replace(subfolders=sorted(subfolders.items()))

    def skill(self, path: str, real: str) -> Skill:
        if real in self._unwritten:
            return self._unwritten[real]
        if f"{real}{os.sep}".startswith(self._elsewhere):
            return super().skill(real, real)  # It is not at `path` yet.
        return self._now.skill(path, real)


class RearrangedCache(ScanCache):
    """The disk after skills have moved, and links have been made.

    `entries` has, for each path that changes, the real folder that it will lead to, or None.
    `contents` has, for each of those real folders, the one that holds its files now.
    """

    def __init__(
        self, now: ScanCache, entries: Mapping[str, str | None], contents: Mapping[str, str]
    ) -> None:
        super().__init__()
        self._now, self._entries, self._contents = now, entries, contents
        self._children: dict[str, dict[str, str | None]] = {}
        for path, real in entries.items():
            parent, name = os.path.split(path)
            self._children.setdefault(parent, {})[name] = real

    def real(self, path: str) -> str:
        return self._now.real(path)

    def folder(self, real: str) -> Folder:
        folder = self._now.folder(self._contents.get(real, real))
        targets = {name: self._entries.get(target, target) for name, target in folder.subfolders}
        targets |= self._children.get(real, {})
        return folder._replace(subfolders=sorted((n, it) for n, it in targets.items() if it))

    def skill(self, path: str, real: str) -> Skill:
        source = self._contents.get(real, real)
        return self._now.skill(source, source)

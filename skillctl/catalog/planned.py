"""The disk as it would be after a change, so that a view can be resolved before the change."""

import os
from collections.abc import Mapping

from skillctl import fs
from skillctl.catalog.scan import Folder, ScanCache
from skillctl.skillfile.skill import Skill


class PlannedCache(ScanCache):
    """The disk after skills have come, moved or gone, and links have been made.

    `entries` has, for each path that changes, the real folder that it will lead to, or None.
    `contents` has, for each of those real folders, the one that holds its files now.
    `stand_ins` has the new copies that take the place of links.
    """

    def __init__(
        self,
        now: ScanCache,
        entries: Mapping[str, str | None],
        contents: Mapping[str, str],
        stand_ins: Mapping[str, str],
    ) -> None:
        super().__init__()
        self._now, self._entries, self._contents = now, entries, contents
        self.install_folders = now.install_folders
        staying = {path: of for path, of in now.stand_ins.items() if path not in entries}
        self.stand_ins = {**staying, **stand_ins}
        self._children: dict[str, dict[str, str | None]] = {}
        for path, real in entries.items():
            parent, name = os.path.split(path)
            self._children.setdefault(parent, {})[name] = real

    def real(self, path: str) -> str:
        return self._now.real(path)

    def _list(self, real: str) -> Folder:
        source = self._source(real)
        folder = self._now.folder(source)
        links = set(folder.links)
        targets: dict[str, str | None] = {
            name: self._entries.get(target, target) if name in links else f"{real}{os.sep}{name}"
            for name, target in folder.subfolders
        }
        for name in folder.links:  # A link that dangles now may lead to a new skill.
            first = os.path.join(real, fs.link_text(os.path.join(source, name)))
            parent, last = os.path.split(os.path.normpath(first))
            if (place := os.path.join(self.real(parent), last)) in self._entries:
                targets[name] = self._entries[place]
        targets |= self._children.get(real, {})
        subfolders = sorted((name, target) for name, target in targets.items() if target)
        return folder._replace(subfolders=subfolders)

    def skill(self, path: str, real: str) -> Skill:
        if real not in self._skills:
            source = self._source(real)
            is_there = source == real and os.path.isdir(path)
            self._skills[real] = self._now.skill(path if is_there else source, source)
        return self._skills[real]

    def _source(self, real: str) -> str:
        """The folder that has the files now."""
        top = real
        while top not in self._contents and (above := os.path.dirname(top)) != top:
            top = above
        return self._contents[top] + real[len(top) :] if top in self._contents else real

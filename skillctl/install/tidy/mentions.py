"""The paths in skills, settings and locks, which must lead to the same files after a tidy."""

import filecmp
import os
from collections.abc import Iterator, Mapping
from contextlib import suppress
from functools import cache, cached_property
from pathlib import Path

from skillctl import fs
from skillctl.agents.shared.copies import Copy
from skillctl.catalog.snapshot import Snapshot
from skillctl.files.walk import is_generated, walk_files
from skillctl.install.inventory import Inventory, take_inventory
from skillctl.install.planning import linked_folder
from skillctl.install.tidy.merges import MergedCopies, MergeObstacle
from skillctl.install.tidy.references import (
    CopyIndex,
    Mention,
    SkillReferences,
    WayOut,
    read_references,
    settings_mentions,
)
from skillctl.skillfile import SKILL_FILE
from skillctl.state.syntax import is_folder_path
from skillctl.state.target import Target, targets_here

_MODULE_SUFFIXES = ("", ".py", ".js", ".mjs", ".ts")

Merges = Mapping[str, MergedCopies]


class MentionCheck:
    """Reads the files once, and then checks any subset of the merges that it was given."""

    def __init__(
        self, snapshot: Snapshot, target: Target, inventory: Inventory, merges: Merges
    ) -> None:
        self._snapshot, self._target, self._inventory = snapshot, target, inventory
        copies = (copy for merge in merges.values() for copy in merge.same.folders)
        self._index = CopyIndex(copies, snapshot.catalog.places)
        self._read: dict[str, SkillReferences] = {}
        self._listing, self._is_same = cache(_listing), cache(_has_files_of)

    def obstacles(self, merges: Merges, *, in_others: bool) -> Iterator[MergeObstacle]:
        if not any(merge.vacated for merge in merges.values()):
            return
        for mention in self._lock_mentions:
            name = mention.copy.skill.name
            if (merge := merges.get(name)) and (merge.moves or mention.copy is not merge.keeper):
                yield MergeObstacle(name, mention.file)
        for mention in self._outside_mentions:
            yield from _broken(mention, self._snapshot.env.shorten(mention.file), merges)
        for name, same in self._inventory.items():
            if merge := merges.get(name):
                yield from self._broken_in_merged(merge, merges)
            elif in_others:
                for copy in same.copies:
                    yield from self._broken_in_staying(copy, merges)
        for copy in self._other_scope if in_others else ():
            yield from self._broken_in_staying(copy, merges)

    def _broken_in_staying(self, copy: Copy, merges: Merges) -> Iterator[MergeObstacle]:
        ways, mentions = self._references(copy)
        paths = [path for way in ways for path in self._targets(copy.real, way)]
        reached = (self._index.holder(path) for path in (copy.real, *paths))
        for mention in (*mentions, *filter(None, reached)):
            yield from _broken(mention, copy.skill.name, merges)

    def _broken_in_merged(self, merge: MergedCopies, merges: Merges) -> Iterator[MergeObstacle]:
        """The paths that break when a skill is run from the destination folder."""
        name = merge.same.name
        ways, mentions = self._references(merge.keeper)
        for mention in mentions:
            yield from _broken(mention, name, merges)
        for way in ways:
            new_top = _above(merge.destination, way.levels)
            for copy in merge.same.folders:
                old_top, targets = _above(copy.path, way.levels), self._targets(copy.path, way)
                for old in targets:
                    new = os.path.join(new_top, os.path.relpath(old, old_top))
                    if reached := self._index.holder(old):
                        yield from _broken(reached, name, merges, is_followed=old != new)
                    if old != new and not self._has_same_files(new, old, merges):
                        path = Path(os.path.relpath(old, copy.path)).as_posix()
                        why = f"its {way.file} uses {path}, which would not move with it"
                        yield MergeObstacle(name, why)
                if way.names is not None and old_top != new_top and not (way.rest and targets):
                    why = f"its {way.file} works out a path outside the skill's folder"
                    yield MergeObstacle(name, why, risk="reaches-outside")

    def _targets(self, folder: str, way: WayOut) -> list[str]:
        """What a path leads to from a copy's folder, as far down as it exists."""
        top = _above(folder, way.levels)
        names = self._listing(top)
        rests = [way.rest] if way.rest else sorted(way.names or ())
        targets = []
        for first, *steps in (rest.split("/") for rest in rests):
            for name in (first + end for end in _MODULE_SUFFIXES if first + end in names):
                path = os.path.normpath(os.path.join(top, name, *steps))
                targets.append(str(fs.nearest_existing(Path(path))))
        return targets

    def _has_same_files(self, new: str, old: str, merges: Merges) -> bool:
        """Whether the path `new` will have what `old` has now."""
        mention = self._index.holder(old) or self._index.holder(str(fs.real_path(old)))
        if mention and (merge := merges.get(mention.copy.skill.name)):
            places = (merge.destination, *merge.links)
            return any(Path(place, mention.inside) == Path(new) for place in places)
        return self._is_same(old, new)

    def _references(self, copy: Copy) -> SkillReferences:
        if copy.real not in self._read:
            self._read[copy.real] = read_references(copy, self._index)
        return self._read[copy.real]

    @cached_property
    def _other_scope(self) -> list[Copy]:
        other = self._target.other
        inventory = take_inventory(self._snapshot, other) if other else {}
        return [copy for same in inventory.values() for copy in same.copies]

    @cached_property
    def _outside_mentions(self) -> list[Mention]:
        """The mentions in settings.

        A rule that turns a copy off by its path is left to `effects`.
        """
        copies = (copy for view in self._snapshot.views for copy in view.copies.values())
        rules = {(str(copy.block.file), copy.real) for copy in copies if copy.block}
        return [
            mention
            for mention in dict.fromkeys(settings_mentions(self._snapshot, self._index))
            if mention.inside not in ("", SKILL_FILE)
            or (mention.file, mention.copy.path) not in rules
        ]

    @cached_property
    def _lock_mentions(self) -> list[Mention]:
        """The copies that a lock has as a source. Each mention's `file` holds the reason."""
        mentions = []
        for target in targets_here(self._snapshot.env):
            for locked in target.read_lock().values():
                if is_folder_path(locked.source):
                    how = "links to it" if locked.is_link else "has it as a source"
                    why = f"the {target.scope} lock {how}"
                    mentions.append(self._index.holder(str(linked_folder(target, locked)), why))
        return list(filter(None, mentions))


def _broken(
    mention: Mention, who: str, merges: Merges, *, is_followed: bool = False
) -> Iterator[MergeObstacle]:
    """The obstacle if a merge breaks a mention.

    `is_followed` is for a relative path whose skill moves, so that it needs no link.
    """
    copy, name = mention.copy, mention.copy.skill.name
    if (merge := merges.get(name)) is None:
        return
    had, has = (os.path.join(folder.path, mention.inside) for folder in (copy, merge.keeper))
    if who != name and os.path.exists(had) and not os.path.exists(has):
        yield MergeObstacle(name, f"{who} uses its {mention.inside}, which the kept copy lacks")
    elif not is_followed and copy.path != merge.destination and copy.path not in merge.links:
        why = "it names its own path" if who == name else f"{who} points into it"
        yield MergeObstacle(name, why, link=copy.path)


def _above(folder: str, levels: int) -> str:
    return os.path.normpath(os.path.join(folder, *[os.pardir] * levels))


def _listing(folder: str) -> frozenset[str]:
    with suppress(OSError):
        return frozenset(os.listdir(folder))
    return frozenset()


def _has_files_of(old: str, new: str) -> bool:
    """Whether `new` has each file of `old`, which is a file or a folder."""
    with suppress(OSError):
        if os.path.samefile(old, new):
            return True
        if not os.path.isdir(old):
            return filecmp.cmp(old, new, shallow=False)
        files = (path for path, _ in walk_files(old) if not is_generated(path))
        return all(filecmp.cmp(Path(old, path), Path(new, path), shallow=False) for path in files)
    return False

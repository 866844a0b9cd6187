"""Whether a copy that stands in for a link still has the skill's files, and if not, why."""

import os
from collections.abc import Iterator
from enum import Enum, auto
from functools import cached_property
from pathlib import Path

from skillctl import fs
from skillctl.files.compare import BETWEEN_COPIES, CopyFiles, Edits, FolderFiles, compare
from skillctl.files.edits import edits_of, private_in
from skillctl.files.walk import fingerprint, read_regular
from skillctl.shell import Hint
from skillctl.state.lock import LockEntry
from skillctl.state.machine import last_installed
from skillctl.state.stand_ins import StandIn, read_stand_ins
from skillctl.state.target import Target


class Freshness(Enum):
    FRESH = auto()
    STALE = auto()
    """The skill has changed or gone, and the copy is as it was made."""
    EDITED = auto()


class StandIns:
    """One scope's copies. Results are cached, so make a new one after a change."""

    def __init__(self, target: Target) -> None:
        self.target = target
        self._freshness: dict[Path, Freshness] = {}

    @cached_property
    def recorded(self) -> dict[Path, StandIn]:
        """The recorded copies by path, whether or not they are still there."""
        return read_stand_ins(self.target)

    def present(self) -> Iterator[tuple[Path, StandIn]]:
        return ((path, copy) for path, copy in self.recorded.items() if self.at(path))

    def at(self, path: Path) -> StandIn | None:
        """The record of the copy that is there."""
        known = self._known_path(path)
        return self.recorded[known] if known else None

    def copies_of(self, skill: Path) -> list[Path]:
        return self._by_original.get(fs.place_identity(skill), []) if self.recorded else []

    def differences(self, path: Path) -> Edits:
        """How the copy differs from its skill."""
        copy = self.at(path)
        assert copy
        return compare(CopyFiles(copy.of, {}), CopyFiles(path, {}), BETWEEN_COPIES)

    def freshness(self, path: Path) -> Freshness:
        if path not in self._freshness:
            found = Freshness.FRESH
            if self.differences(path):
                found = Freshness.STALE if self._is_as_made(path) else Freshness.EDITED
            self._freshness[path] = found
        return self._freshness[path]

    def is_unedited(self, path: Path) -> bool:
        """Whether one of the copies is there, with nothing in it that would be lost."""
        return bool(self.at(path)) and self.freshness(path) is not Freshness.EDITED

    def flaw(self, path: Path) -> tuple[str, Hint] | None:
        """What is wrong with a copy whose skill is still there, and what to do about it."""
        target, copy, own = self.target, self.at(path), self.target.env.shorten(path)
        if copy and not copy.of.is_dir() and path.parent == target.real_folder:
            hint = Hint("put it back, or run ", target.command("remove", path.name))
            return f"its linked folder has gone: {target.env.shorten(copy.of)}", hint
        if not (copy and copy.of.is_dir()) or self.freshness(path) is Freshness.FRESH:
            return None
        if self.freshness(path) is Freshness.EDITED:
            return f"its copy in {own} has edits that the skill lacks", self.edit_hint(path)
        return f"its copy in {own} is out of date", Hint(target.command("sync"))

    def edit_hint(self, path: Path) -> Hint:
        """How to bring the edits in a copy back to its skill."""
        target, copy = self.target, self.at(path)
        assert copy
        own, original = target.env.shorten(path), target.env.shorten(copy.of)
        if not (copy.of.parent == target.real_folder and fs.is_real_folder(copy.of)):
            start = f"make the same edits in {original}, delete the copy, then run "
            return Hint(start, target.command("sync"))
        name = target.skill_name(copy.of.name)
        keep, drop = (target.command("tidy", name, "--keep", kept) for kept in (own, original))
        return Hint("to keep the edits, run ", keep, "; to drop them, run ", drop)

    def _known_path(self, path: Path) -> Path | None:
        if not (self.recorded and fs.is_real_folder(path)):
            return None
        return self._by_identity.get(fs.identity(path))

    @cached_property
    def _by_identity(self) -> dict[fs.Identity, Path]:
        """The copies by identity.

        A folder that has become the skill itself, as through a link above it, is left out.
        """
        return {
            fs.identity(path): path
            for path, copy in self.recorded.items()
            if fs.is_real_folder(path) and not fs.is_same(path, copy.of)
        }

    @cached_property
    def _by_original(self) -> dict[fs.Identity, list[Path]]:
        found: dict[fs.Identity, list[Path]] = {}
        for path, copy in self.present():
            found.setdefault(fs.place_identity(copy.of), []).append(path)
        return found

    @cached_property
    def _versions(self) -> list[dict[str, LockEntry]]:
        return [self.target.read_lock(), dict(last_installed(self.target))]

    def _is_as_made(self, path: Path) -> bool:
        """Whether a copy is as it was made, or is a recorded version, as a pulled copy is."""
        copy, files = self.at(path), FolderFiles(path)
        assert copy
        if fingerprint(path) == copy.as_made:
            return True

        def is_in_skill(private: str) -> bool:
            if copy.as_made is None:
                return os.path.lexists(copy.of / private)
            return read_regular(copy.of / private) == read_regular(path / private)

        versions = (record.get(copy.of.name) for record in self._versions)
        return any(
            not edits_of(files, version.skill_files)
            and all(map(is_in_skill, private_in(files, version.skill_files)))
            for version in versions
            if version and not version.is_link
        )

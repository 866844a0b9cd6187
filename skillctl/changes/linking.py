"""How a place can lead to a skill on this machine: by a link, else a junction, else a copy."""

import errno
import os
import tempfile
from collections.abc import Callable
from enum import Enum, auto
from functools import cached_property
from pathlib import Path
from typing import TypeVar

from skillctl import fs
from skillctl.changes import disk
from skillctl.env import git_root
from skillctl.errors import SkillctlError
from skillctl.local_git import would_ignore

T = TypeVar("T")


class Way(Enum):
    LINK = auto()
    JUNCTION = auto()
    COPY = auto()


class LinkRefused(SkillctlError):
    """This folder's disk refuses a kind of link that the system can otherwise make."""

    def __init__(self, place: Path, way: Way, why: str) -> None:
        hint = "use a disk that has links; on Windows, turn on Developer Mode"
        super().__init__("io", f"cannot make a link at {place}: {why}", hint)
        self.refusal = place.parent, way


_refusals: set[tuple[Path, Way]] = set()


def until_links_work(attempt: Callable[[], T]) -> T:
    """Run `attempt`. Each time a disk refuses a kind of link, run it again without that kind."""
    try:
        while True:
            try:
                return attempt()
            except LinkRefused as error:
                if error.refusal in _refusals:  # The plan can do without no other kind of link.
                    raise
                _refusals.add(error.refusal)
    finally:
        _refusals.clear()


class Ways:
    """Finds which ways work. Each is tried in a temporary folder, so a dry run can tell too."""

    def __init__(self) -> None:
        self._is_committed: dict[Path, bool] = {}

    def at(self, place: Path) -> Way:
        """The best way for a place in a real folder."""
        if (place.parent, Way.LINK) not in _refusals and self._has_links:
            return Way.LINK
        if (place.parent, Way.JUNCTION) not in _refusals and self._has_junctions:
            is_exposed = self._would_commit(place.parent / "any-skill") or self._would_commit(place)
            return Way.COPY if is_exposed else Way.JUNCTION
        return Way.COPY

    def has_exposed_junction(self, place: Path) -> bool:
        """Whether a place holds a junction that git does not ignore.

        Git takes a junction for a folder, so it would commit and overwrite the skill's files.
        """
        return fs.is_junction(place) and self._would_commit(fs.real_place(place))

    def _would_commit(self, place: Path) -> bool:
        if place not in self._is_committed:
            asked = {place, *place.parent.glob("*")} - self._is_committed.keys()
            repository = git_root(place.parent)
            safe = would_ignore(repository, asked) if repository else asked
            self._is_committed |= {path: path not in safe for path in asked}
        return self._is_committed[place]

    @cached_property
    def _has_links(self) -> bool:
        return _can_make(is_junction=False)

    @cached_property
    def _has_junctions(self) -> bool:
        return _can_make(is_junction=True)


def _can_make(*, is_junction: bool) -> bool:
    with tempfile.TemporaryDirectory(prefix="skillctl-") as scratch:
        os.mkdir(folder := os.path.join(scratch, "folder"))
        try:
            disk.make_link(link := Path(scratch, "link"), folder, is_junction=is_junction)
            return link.samefile(folder)
        except OSError as error:
            if error.errno == errno.ENOSPC:
                raise
            return False

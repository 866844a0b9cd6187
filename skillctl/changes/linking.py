"""How a place can lead to a skill on this machine: by a link, else a junction, else a copy."""

import errno
import os
import tempfile
from collections.abc import Callable
from enum import Enum, auto
from functools import cache, cached_property
from pathlib import Path
from typing import TypeVar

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
    """The system makes such links, but this folder's disk does not."""

    def __init__(self, place: Path, way: Way, why: str) -> None:
        hint = "use a disk that has links; on Windows, turn on Developer Mode"
        super().__init__("io", f"cannot make a link at {place}: {why}", hint)
        self.refusal = place.parent, way


_refusals: set[tuple[Path, Way]] = set()


def until_links_work(attempt: Callable[[], T]) -> T:
    """Plan and apply again each time that a disk refuses a kind of link, without that kind."""
    try:
        while True:
            try:
                return attempt()
            except LinkRefused as error:
                if error.refusal in _refusals:  # This plan has no other way.
                    raise
                _refusals.add(error.refusal)
    finally:
        _refusals.clear()


class Ways:
    """It tries each way in a temporary folder, so that a dry run can tell what would be made."""

    def __init__(self) -> None:
        self.at = cache(self._at)

    def _at(self, folder: Path) -> Way:
        """The best way in a real folder."""
        if (folder, Way.LINK) not in _refusals and self._has_links:
            return Way.LINK
        if (folder, Way.JUNCTION) not in _refusals and self._has_junctions:
            return Way.COPY if _is_committed(folder) else Way.JUNCTION
        return Way.COPY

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


def _is_committed(folder: Path) -> bool:
    """Git takes a junction for a folder, so it would commit and overwrite the files behind it."""
    repository = git_root(folder)
    return bool(repository and not would_ignore(repository, [folder / "any-skill"]))

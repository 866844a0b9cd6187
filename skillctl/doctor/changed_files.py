"""Which files differ between a revision and the disk, and which of them were only moved."""

import hashlib
import os
import posixpath
from collections.abc import Iterable, Iterator, Mapping
from functools import cached_property
from pathlib import Path

from skillctl.catalog.revision import Revision, ask_offline, committed_link
from skillctl.errors import SkillctlError
from skillctl.git import GitError
from skillctl.gitignore import folders_above
from skillctl.skillfile import SKILL_FILE, limits

_ALIKE = 0.5
"""The share of its lines that a moved file keeps, as for git."""


class ChangedFiles:
    """Paths are relative to the repository's top, with forward slashes."""

    def __init__(self, revision: Revision, top: Path) -> None:
        self.revision, self.top = revision, top
        try:
            untracked = ask_offline(top, "ls-files", "-z", "--others", "--exclude-standard")
            names = (path.removesuffix("/") for path in untracked.split("\0")[:-1])
            self.paths = frozenset({*self._tracked(), *names})
            """The files that were added, deleted or edited, whether or not that is committed."""
        except GitError as refusal:
            revision.files  # noqa: B018  It has the better error, if the clone lacks objects.
            message = f"cannot tell what has changed since {revision.commit[:7]}: {refusal}"
            raise SkillctlError("git", message, "get git status to work here") from None

    def _tracked(self) -> Iterator[str]:
        keys = ask_offline(self.top, "config", "-z", "--list", "--name-only").split("\0")
        drivers = {key.rpartition(".")[0] for key in keys if key.startswith("filter.")}
        # Git would run a filter on a file that was written just as the index was.
        off = [f"{driver}.{key}=" for driver in drivers for key in ("clean", "process", "required")]
        listing = ask_offline(
            self.top,
            *(word for setting in off for word in ("-c", setting)),
            *("diff-index", "-z", "--raw", "--no-renames", "--ignore-submodules=dirty"),
            *(self.revision.commit, "--"),
        ).split("\0")[:-1]
        for details, path in zip(listing[::2], listing[1::2], strict=True):
            old_mode, mode, old_id, id_, _ = details.removeprefix(":").split(" ")
            # An id of zeros says only that the file's time is not the one in the index.
            if old_mode != mode or id_.strip("0") or not self._has_id(path, old_id):
                yield path

    def _has_id(self, path: str, id_: str) -> bool:
        data = self.today(path)
        algorithm = "sha1" if len(id_) == 40 else "sha256"
        return hashlib.new(algorithm, b"blob %d\0%s" % (len(data), data)).hexdigest() == id_

    def today(self, path: str) -> bytes:
        """The start of a file on the disk, or a link's target. Empty if it cannot be read."""
        file = self.top / path
        try:
            if file.is_symlink():
                return committed_link(file)
            if file.is_file():
                with file.open("rb") as stream:
                    return stream.read(limits.FILE_BYTES)
        except OSError:
            pass
        return b""

    def covers(self, path: str) -> bool:
        """Whether the path has changed, or lies in a submodule that has."""
        return not self.paths.isdisjoint((path, *(above[:-1] for above in folders_above(path))))

    @cached_property
    def added(self) -> frozenset[str]:
        return self.paths - self.revision.files.keys()

    @cached_property
    def deleted(self) -> frozenset[str]:
        """The files that are gone, even if a folder or a link now stands in their place."""
        return frozenset(
            path
            for path in self.paths - self.added
            if os.path.isdir(self.top / path)
            or not os.path.lexists(self.top / path)
            or any(above[:-1] in self.added for above in folders_above(path))
            or posixpath.dirname(path).casefold() in self._respelled
        )

    @cached_property
    def _respelled(self) -> set[str]:
        """Folders that have changed only in case, which some disks still find by the old name."""
        old = {posixpath.dirname(path) for path in self.paths - self.added}
        new = {posixpath.dirname(path) for path in self.added} - old
        return {*map(str.casefold, old)} & {*map(str.casefold, new)}

    def old_paths(self, paths: Iterable[str]) -> dict[str, str]:
        """Where each of these files or folders was. One that is new keeps its path."""
        found = {path: self._in_old_folder(path) for path in paths}
        strays = [path for path in found if path in self.added and not _is_skill_file(path)]
        strays = [path for path in strays if found[path] not in self.revision.files]
        gone = (path for path in self.deleted if not _is_skill_file(path))
        return found | (self._moves(strays, gone) if strays else {})

    def _in_old_folder(self, path: str) -> str:
        for folder in (path, *(above[:-1] for above in reversed(folders_above(path)))):
            if (old := self.moved_skills.get(folder)) is not None:
                return posixpath.normpath(posixpath.join(old, path[len(folder) + 1 :]))
        old = self.moved_skills.get("")
        return posixpath.join(old, path) if old and path not in self.revision.files else path

    @cached_property
    def moved_skills(self) -> dict[str, str]:
        """The old folder of each skill that was renamed or moved."""
        new, gone = (list(filter(_is_skill_file, side)) for side in (self.added, self.deleted))
        moves = self._moves(new, gone) if new and gone else {}
        return {posixpath.dirname(to): posixpath.dirname(old) for to, old in moves.items()}

    def _moves(self, new: Iterable[str], gone: Iterable[str]) -> dict[str, str]:
        """Pair new files with gone ones, the most alike first. Each file is used once."""
        before = {path: _lines(data) for path, data in self.revision.read(sorted(gone))}
        pairs = [
            (-score, path, old)
            for path in new
            for old, score in _likeness(path, _lines(self.today(path)), before)
        ]
        moves: dict[str, str] = {}
        for _, path, old in sorted(pairs):
            if path not in moves and before.pop(old, None) is not None:
                moves[path] = old
        return moves


def _likeness(
    path: str, lines: frozenset[bytes], before: Mapping[str, frozenset[bytes]]
) -> Iterator[tuple[str, float]]:
    """The old files that resemble this one, each with a score.

    The same name scores as much as sharing half of the lines.
    """
    name = _name(path)
    for old, old_lines in before.items():
        score = len(lines & old_lines) / max(len(lines), len(old_lines), 1)
        if (score := score + _ALIKE * (_name(old) == name)) >= _ALIKE:
            yield old, score


def _lines(data: bytes) -> frozenset[bytes]:
    """The lines to compare files by. Fences and `name:` say nothing about a move."""
    lines = map(bytes.strip, data.splitlines())
    return frozenset(line for line in lines if line.strip(b"-`") and not line.startswith(b"name:"))


def _name(path: str) -> str:
    return path.removesuffix(f"/{SKILL_FILE}").rpartition("/")[2]


def _is_skill_file(path: str) -> bool:
    return posixpath.basename(path) == SKILL_FILE

"""The files of a source, read the same way from a folder and from a commit."""

import os
import stat
from abc import ABC, abstractmethod
from collections.abc import Iterable, Mapping
from enum import Enum, auto
from pathlib import Path

from skillctl.install.edits import digest
from skillctl.install.source import Source

_MOST_HOPS = 40


class Kind(Enum):
    FILE = auto()
    EXECUTABLE = auto()
    FOLDER = auto()
    LINK = auto()
    SUBMODULE = auto()
    SPECIAL = auto()
    """A pipe, a socket or a device."""


REGULAR = (Kind.FILE, Kind.EXECUTABLE)


class DeadEnd(Exception):
    """A path that reaches nothing in the source. Its text says how."""


def join(folder: str, name: str) -> str:
    return f"{folder}/{name}" if folder else name


def is_below(path: str, folder: str) -> bool:
    """Whether `path` is `folder` or lies in it."""
    return not folder or path == folder or path.startswith(f"{folder}/")


class Tree(ABC):
    """Paths are relative, with forward slashes; the root is "". No `.git` is ever listed."""

    source: Source
    commit: str | None = None

    @abstractmethod
    def children(self, folder: str) -> Mapping[str, Kind]: ...

    @abstractmethod
    def link_target(self, path: str) -> str: ...

    @abstractmethod
    def size(self, path: str) -> int: ...

    @abstractmethod
    def read(self, path: str) -> bytes: ...

    @abstractmethod
    def identity(self, path: str) -> str:
        """Text that is equal for equal files."""

    @abstractmethod
    def expect(self, paths: Iterable[str]) -> None:
        """Announce files that will be read, so that one request can bring them all."""

    @abstractmethod
    def expect_search(
        self, folders: Iterable[str], paths: Iterable[str] = (), *, whole: bool = False
    ) -> None:
        """Announce a search for skills below `folders`, and any other files it will read.

        With `whole`, each of these folders that is itself a skill will be read in full.
        """

    @abstractmethod
    def close(self) -> None:
        """Let go of any process. A later read starts another."""

    def resolve(self, path: str) -> tuple[str, Kind]:
        """Follow every link in a path, without leaving the source."""
        here, kind, hops = "", Kind.FOLDER, 0
        ahead = path.split("/")[::-1]
        while ahead:
            name = ahead.pop()
            if name in ("", "."):
                continue
            if name == "..":
                if not here:
                    raise DeadEnd("leads out of the source")
                here, kind = here.rpartition("/")[0], Kind.FOLDER
                continue
            found = self.children(here).get(name) if kind is Kind.FOLDER else None
            if found is None:
                raise DeadEnd("leads nowhere")
            if found is not Kind.LINK:
                here, kind = join(here, name), found
                continue
            target = self.link_target(join(here, name))
            if target.startswith("/"):
                raise DeadEnd("leads out of the source")
            if (hops := hops + 1) > _MOST_HOPS:
                raise DeadEnd("loops")
            ahead += target.split("/")[::-1]
        return here, kind

    def find(self, path: str, *kinds: Kind) -> str | None:
        """Where a path leads, if that is something of one of these kinds."""
        try:
            real, kind = self.resolve(path)
        except DeadEnd:
            return None
        return real if kind in kinds else None


class FolderTree(Tree):
    def __init__(self, source: Source) -> None:
        self.source = source
        self._root = Path(source.address)
        self._listed: dict[str, dict[str, Kind]] = {}

    def children(self, folder: str) -> Mapping[str, Kind]:
        if folder not in self._listed:
            with os.scandir(self._root / folder) as entries:
                self._listed[folder] = {e.name: _kind(e) for e in entries if e.name != ".git"}
        return self._listed[folder]

    def link_target(self, path: str) -> str:
        # An absolute link may still lie inside the source.
        link = self._root / path
        target = Path(os.path.realpath(link))
        if not target.is_relative_to(self._root):
            return "/"
        return Path(os.path.relpath(target, link.parent)).as_posix()

    def size(self, path: str) -> int:
        return (self._root / path).stat().st_size

    def read(self, path: str) -> bytes:
        return (self._root / path).read_bytes()

    def identity(self, path: str) -> str:
        return digest(self.read(path))

    def expect(self, paths: Iterable[str]) -> None:
        """A folder's files are already here."""

    def expect_search(
        self, folders: Iterable[str], paths: Iterable[str] = (), *, whole: bool = False
    ) -> None:
        """A folder's files are already here."""

    def close(self) -> None:
        """A folder is read without any."""


def _kind(entry: os.DirEntry[str]) -> Kind:
    mode = entry.stat(follow_symlinks=False).st_mode
    if stat.S_ISREG(mode):
        return Kind.EXECUTABLE if mode & stat.S_IXUSR else Kind.FILE
    return Kind.FOLDER if stat.S_ISDIR(mode) else Kind.LINK if stat.S_ISLNK(mode) else Kind.SPECIAL

"""What every kind of source provides: an address that can be recorded, and a tree of files."""

import re
from abc import ABC, abstractmethod
from collections.abc import Callable, Iterable, Mapping
from contextlib import AbstractContextManager, suppress
from dataclasses import dataclass, field
from enum import Enum, auto
from hashlib import sha256
from pathlib import Path
from typing import TYPE_CHECKING, ClassVar, NamedTuple, final

from skillctl import fs, limits
from skillctl.env import Env
from skillctl.errors import USAGE, SkillctlError
from skillctl.files.paths import is_below, join
from skillctl.sources.policy import Policy
from skillctl.sources.releases import require_range
from skillctl.state import syntax
from skillctl.state.lock import LockEntry
from skillctl.state.target import Target
from skillctl.web.credentials import has_private_parameter, public_url, url_to_repeat

if TYPE_CHECKING:
    from skillctl.web.download import Download

FORMS = "give a folder, an archive, a URL, owner/repo, pypi:NAME or npm:NAME"
_MOST_SECONDS = 86_400
_MOST_LINKS = 40


class Fetcher(NamedTuple):
    """How this run may reach a server, and how it reports progress."""

    env: Env
    """Where the policy and the project's installed packages are looked for."""
    timeout: float = limits.GIT_SECONDS
    """The limit for each request, in seconds."""
    interactive: bool = False
    """Whether git and ssh may ask for a password."""
    progress: Callable[[str], None] = lambda message: None
    is_global: bool = False
    """Whether it fetches for the global scope, which a project's policy does not bind."""
    only_lists: bool = False
    """Whether it only shows what a source offers, for which no source needs a pin."""

    @property
    def policy(self) -> Policy:
        return Policy(self.env, with_project=not self.is_global, with_pins=not self.only_lists)

    def for_scope(self, target: Target) -> "Fetcher":
        return self._replace(is_global=target.project is None)

    def download(
        self, url: str, most_bytes: int = limits.ARCHIVE_BYTES, *, announce: bool = False
    ) -> "Download":
        from skillctl.web.download import download  # Slow to load, and most sources are git.

        if announce:
            self.progress(f"Fetching {public_url(url)}")
        check = self.policy.require_address
        return download(url, most_bytes=most_bytes, seconds=self.timeout, check=check)


def git_timeout(env: Env) -> float:
    typed = env.variables.get("SKILLCTL_GIT_TIMEOUT", "").strip()
    with suppress(ValueError):
        if 0 < (seconds := float(typed or limits.GIT_SECONDS)) <= _MOST_SECONDS:
            return seconds
    hint = f"give a number of seconds, up to {_MOST_SECONDS}"
    raise SkillctlError(USAGE, f"SKILLCTL_GIT_TIMEOUT cannot be {typed}", hint)


class Unpinned(NamedTuple):
    fact: str
    hint: str


@dataclass(frozen=True)
class Source(ABC):
    """Where skills come from, and the part of it that is meant. Each subclass is one kind."""

    address: str = field(repr=False)
    """A URL as given, credentials included, or a real path."""
    ref: str | None = None
    path: str = ""
    skill: str | None = None
    hides_ref: bool = field(default=False, compare=False, kw_only=True)
    """Whether to keep the ref out of messages. A URL's fragment may be a secret, not a ref."""

    is_for_projects: ClassVar[bool] = False
    """Whether only a project's lock can name it."""

    @classmethod
    @abstractmethod
    def from_typed(cls, env: Env, typed: str) -> "Source | None":
        """The source that a person typed; None leaves it to the next kind."""

    @classmethod
    @abstractmethod
    def recognizes(cls, locked: LockEntry) -> bool:
        """Whether a recorded source is of this kind; False leaves it to the next."""

    @classmethod
    def from_record(cls, recorded: str, ref: str | None, base: Path) -> "Source":
        return cls(recorded, ref)

    def recorded_address(self, project: Path | None) -> str:
        """Its address in a project's lock, or with None in the global one.

        A path in the project is recorded relative to it, to hold on a teammate's machine.
        """
        if (path := self.local_path) is None:
            return str(self)
        if project and (inner := fs.path_inside(path, project)):
            return "/".join((".", *inner.parts))
        return path.as_posix()

    @final
    def open(self, fetcher: Fetcher) -> AbstractContextManager["SourceTree"]:
        """Open the source for a `with` block. Raises if the policy refuses the source."""
        fetcher.policy.require_source(self)
        return self._open(fetcher)

    @abstractmethod
    def _open(self, fetcher: Fetcher) -> AbstractContextManager["SourceTree"]: ...

    @abstractmethod
    def why_unpinned(self, env: Env) -> Unpinned | None:
        """Why its files may change under one address, as far as that is known offline."""

    def standing_for(self, ref: str | None) -> "Source":
        """Note the lock's ref on a source at a locked commit, so that the policy judges it."""
        return self

    def _is_in_project(self, env: Env) -> bool:
        """Whether the source lies in the project, whose own history then pins its files."""
        return bool(self.local_path and env.project and fs.is_inside(self.local_path, env.project))

    @abstractmethod
    def with_ref(self, ref: str) -> "Source":
        """The source at a well-formed branch, tag, commit or range."""

    def as_locked(self, locked: LockEntry) -> "Source":
        """The source, with its ref meaning what it meant when this lock entry was made."""
        return self

    def at_latest(self) -> "Source":
        """The source with its pin or range moved to the newest release, if that is newer."""
        return self

    def covers(self, folder: str) -> bool:
        """Whether a skill's folder lies in the part of it that is meant."""
        return is_below(folder, self.path)

    def at_ref(self, ref: str | None) -> "Source":
        """The source at a ref that a person gave, if they gave one."""
        if ref is None:
            return self
        if syntax.is_range(ref):
            require_range(ref)
        elif not syntax.is_ref(ref):
            hint = "give a branch, a tag, a commit, latest, or a range such as ^1.2"
            raise SkillctlError(USAGE, f'"{ref}" cannot be a ref', hint)
        return self.with_ref(ref)

    def includes(self, other: "Source") -> bool:
        """Whether this source stands for several, as `npm:*` does, and `other` is one of them."""
        return False

    @property
    def local_path(self) -> Path | None:
        """Its folder or its archive, if that is read straight from this machine's disk."""
        return None

    def path_read(self, env: Env) -> Path | None:
        """Its folder, its archive or its package's checkout, if that is on this machine."""
        return self.local_path

    @property
    def name(self) -> str:
        """What a skill at its root is called if it gives itself no name."""
        return re.split(r"[/\\:]", str(self).rstrip("/"))[-1].removesuffix(".git")

    @property
    def is_shortened(self) -> bool:
        """Whether the lock and the output lack one of its parameters, which may be a secret."""
        return not self.local_path and has_private_parameter(self.address)

    @property
    def address_to_repeat(self) -> str:
        """Its address in a command that is printed."""
        return self.address if self.local_path else url_to_repeat(self.address)

    @property
    def address_warning(self) -> SkillctlError | None:
        """A warning, if part of its address is left out of the lock and the output."""
        if self.address == str(self):
            return None
        message = f"the address is kept as {self}, without its credentials or query"
        hint = "if the server needs those, give the whole address each time"
        if self.is_shortened:
            hint = "update and sync will not fetch it; add it again from the whole address"
        return SkillctlError("address-shortened", message, hint)

    def __str__(self) -> str:
        return self.address if self.local_path else public_url(self.address)


class FileType(Enum):
    FILE = auto()
    EXECUTABLE = auto()
    FOLDER = auto()
    LINK = auto()
    SUBMODULE = auto()
    SPECIAL = auto()
    """A pipe, a socket or a device."""


REGULAR = (FileType.FILE, FileType.EXECUTABLE)


class BrokenPath(Exception):
    """A path that reaches nothing in the source. Its text completes "a link that ..."."""


class SourceTree(ABC):
    """A source's files. Paths are relative, with forward slashes; the root is ""."""

    noun = "the source"
    """What a message calls the whole tree."""

    source: Source
    commit: str | None = None
    tag: str | None = None
    """The release that `latest` or a range gave."""
    version: str | None = None
    """The package's version, if the source is a package."""
    downloads_to_search: ClassVar[bool] = False
    """Whether finding its skills downloads every one of them."""

    @abstractmethod
    def children(self, folder: str) -> Mapping[str, FileType]:
        """What a folder holds, except for any `.git`."""

    def link_target(self, path: str) -> str:
        """Where a link leads. Only a tree that has links needs to implement this."""
        raise NotImplementedError

    @abstractmethod
    def read(self, path: str) -> bytes: ...

    def size(self, path: str) -> int:
        """A file's size.

        A tree that is not held in memory overrides this, to avoid reading the file.
        """
        return len(self.read(path))

    def content_id(self, path: str) -> str:
        """Text that is equal for equal files."""
        return sha256(self.read(path)).hexdigest()

    def newer_release(self) -> str | None:
        """The tag of a newer release that the source's pin or range excludes."""
        return None

    def on_disk(self, folder: str) -> Path | None:
        """Where one of its folders lies, if its files are read straight from the disk."""
        return None

    @property
    def may_hold_private_files(self) -> bool:
        """Whether its files are on this machine, where they may never have been published."""
        return self.source.local_path is not None

    @property
    def no_skills_hint(self) -> str:
        return "a skill is a folder with a SKILL.md; check the path and the ref"

    def as_locked(self, entry: LockEntry) -> LockEntry:
        """A skill's lock entry, completed with what only the tree knows about its origin."""
        return entry

    def path_of(self, locked: LockEntry) -> str:
        """Where a locked skill lies in the tree: the inverse of `as_locked`."""
        return locked.path

    def other_version_error(self) -> SkillctlError | None:
        """An error, if the locked version was wanted and the tree has another."""
        return None

    def working_copy(self, folder: str) -> Path | None:
        """Where one of its folders lies, if git's ignore rules there apply to it."""
        return self.on_disk(folder)

    def submodule_commit(self, path: str) -> str | None:
        """The commit at which the source holds a submodule, if it knows."""
        return None

    def repository_url(self) -> str | None:
        """The address from which git would read a submodule's relative URL."""
        return None

    def large_file(self, pointer: bytes) -> bytes:
        """The content that a Git LFS pointer stands for."""
        hint = "add the skill from its repository's URL"
        raise SkillctlError("not-found", f"{self.source} holds only the pointer", hint)

    def download_digest(self, folder: str) -> str | None:
        """The SHA-256 of the archive or download that holds a skill, if it came in one."""
        return None

    def download_failure(self, folder: str) -> SkillctlError | None:
        """Why a skill that the source lists could not be downloaded."""
        return None

    # The next three matter only to a tree whose files are still on a server.

    def prefetch(self, paths: Iterable[str]) -> None:  # noqa: B027
        """Get files that are about to be read, in one request."""

    def prefetch_search(  # noqa: B027
        self, folders: Iterable[str], paths: Iterable[str] = (), *, whole: bool = False
    ) -> None:
        """Get what a search for skills below `folders` reads, and any of `paths` that exist.

        With `whole`, also every file of each of these folders that is itself a skill.
        """

    def close(self) -> None:  # noqa: B027
        """End any process that serves the files. A later read starts another."""

    def resolve(self, path: str) -> tuple[str, FileType]:
        """Follow every link in a path, without leaving the source."""
        here, file_type, links = "", FileType.FOLDER, 0
        ahead = path.split("/")[::-1]
        while ahead:
            name = ahead.pop()
            if name in ("", "."):
                continue
            if name == "..":
                if not here:
                    raise BrokenPath(f"leads out of {self.noun}")
                here, file_type = here.rpartition("/")[0], FileType.FOLDER
                continue
            found = self.children(here).get(name) if file_type is FileType.FOLDER else None
            if found is None:
                raise BrokenPath("leads nowhere")
            if found is not FileType.LINK:
                here, file_type = join(here, name), found
                continue
            target = self.link_target(join(here, name))
            if target.startswith("/"):
                raise BrokenPath(f"leads out of {self.noun}")
            if (links := links + 1) > _MOST_LINKS:
                raise BrokenPath("loops")
            ahead += target.split("/")[::-1]
        return here, file_type

    def find(self, path: str, *types: FileType) -> str | None:
        """Where a path leads, if what is there has one of these types."""
        try:
            real, file_type = self.resolve(path)
        except BrokenPath:
            return None
        return real if file_type in types else None

"""A .zip, .skill or .tar.gz as a source: a file on this machine, or an address to download."""

import os
import re
from collections.abc import Iterator, Mapping
from contextlib import contextmanager
from dataclasses import dataclass, field, replace
from hashlib import sha256
from pathlib import Path
from urllib.parse import unquote, urlsplit

from skillctl import fs, limits
from skillctl.env import Env
from skillctl.errors import SkillctlError
from skillctl.files.content import Files
from skillctl.sources.base import Fetcher, FileType, Source, SourceTree
from skillctl.sources.git import GIT_HOSTS, GitSource
from skillctl.sources.unpack import too_large, unpack, without_wrapper
from skillctl.state import syntax
from skillctl.state.lock import LockEntry
from skillctl.web.credentials import public_url

_ENDING = re.compile(r"\.(?:zip|skill|tar\.gz|tgz)\Z", re.I)
_GITHUB_DOWNLOAD = re.compile(
    r"https://(?:codeload\.github\.com|api\.github\.com/repos)/[^/]+/[^/]+/(?:zip|tar)"
)
_GITHUB_PAGE = re.compile(r"\A(https://github\.com/[^/]+/[^/]+)/blob/")
_REPOSITORY = re.compile(rf"https?://(?:[^/]*@)?(?:{GIT_HOSTS})/[^/]+/[^/]+|.*/_git/[^/]+")


@dataclass(frozen=True)
class ArchiveSource(Source):
    wrapper: str = field(default="", compare=False)
    """The folder that holds all of its files, once that is known."""

    @classmethod
    def from_typed(cls, env: Env, typed: str) -> Source | None:
        if typed.startswith(("http://", "https://")):
            return cls._from_url(typed)
        if not _ENDING.search(typed):
            return None
        path = env.expand(typed, env.cwd)
        if os.path.isfile(path):
            return cls(str(fs.real_path(path)))
        is_path = syntax.is_folder_path(typed) or re.fullmatch(r"~.*|[^/:]*", typed)
        if is_path and not os.path.exists(path):
            raise SkillctlError("not-found", f"no such file: {path}", "check its name and folder")
        return None

    @classmethod
    def _from_url(cls, typed: str) -> Source | None:
        url, _, ref = typed.partition("#")
        file = public_url(url).partition("?")[0]
        is_archive = _GITHUB_DOWNLOAD.match(file) or (file.count("/") > 2 and _ENDING.search(file))
        # Many a repository is called NAME.skill.
        is_repository = _REPOSITORY.fullmatch(file) or (ref and url.endswith(".skill"))
        if is_repository or not (is_archive and syntax.is_git_url(file)):
            return None
        if ref:
            message = f"{public_url(url)} is an archive, so nothing can follow # in its address"
            raise SkillctlError("bad-source", message, "leave that out")
        return cls(_GITHUB_PAGE.sub(r"\1/raw/", url))

    @classmethod
    def recognizes(cls, locked: LockEntry) -> bool:
        return locked.is_download

    @classmethod
    def from_record(cls, recorded: str, ref: str | None, base: Path) -> Source:
        return cls(
            str(fs.real_path(base / recorded)) if syntax.is_folder_path(recorded) else recorded
        )

    @contextmanager
    def open(self, fetcher: Fetcher) -> Iterator[SourceTree]:
        data = self._read(fetcher)
        wrapper, files = without_wrapper(unpack(data, str(self)))
        yield ArchiveTree(replace(self, wrapper=wrapper), files, sha256(data).hexdigest())

    def with_ref(self, ref: str) -> Source:
        if self.as_repository:
            return self.as_repository.with_ref(ref)
        message = f"{self} is an archive, so it has no ref {ref}"
        raise SkillctlError("bad-source", message, "leave the ref out")

    @property
    def as_repository(self) -> Source | None:
        """The git repository that its address could also name."""
        is_ambiguous = not self.local_path and re.fullmatch(r"[^?;]*\.skill", self.address)
        return GitSource(self.address) if is_ambiguous else None

    @property
    def local_path(self) -> Path | None:
        return Path(self.address) if syntax.is_folder_path(self.address) else None

    @property
    def name(self) -> str:
        file = self.local_path.name if self.local_path else urlsplit(str(self)).path
        return self.wrapper or _ENDING.sub("", unquote(file.rpartition("/")[2]))

    def _read(self, fetcher: Fetcher) -> bytes:
        if (file := self.local_path) is None:
            return fetcher.download(self.address, announce=True).data
        if not file.is_file():
            hint = "put it back, or add the skill again from where it is now"
            raise SkillctlError("not-found", f"no such file: {self}", hint)
        if file.stat().st_size > limits.ARCHIVE_BYTES:
            raise too_large(str(self), f"{limits.ARCHIVE_BYTES >> 20} MiB for an archive")
        return file.read_bytes()


class ArchiveTree(SourceTree):
    def __init__(self, source: Source, files: Files, digest: str) -> None:
        self.source = source
        self._files, self._digest = files, digest
        self._folders: dict[str, dict[str, FileType]] = {}
        for path, file in files.items():
            self._add(path, FileType.EXECUTABLE if file.is_executable else FileType.FILE)

    def children(self, folder: str) -> Mapping[str, FileType]:
        return self._folders.get(folder, {})

    def read(self, path: str) -> bytes:
        return self._files[path].data

    def download_digest(self, folder: str) -> str:
        return self._digest

    def _add(self, path: str, file_type: FileType) -> None:
        while path:
            path, _, name = path.rpartition("/")
            is_known = path in self._folders
            self._folders.setdefault(path, {})[name] = file_type
            if is_known:
                return
            file_type = FileType.FOLDER

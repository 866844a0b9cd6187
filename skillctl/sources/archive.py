"""An archive as a source, on this machine or as a download; and the address of one SKILL.md."""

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
from skillctl.skillfile import SKILL_FILE
from skillctl.sources.base import Fetcher, FileType, Source, SourceTree, Unpinned
from skillctl.sources.git import (
    NAME_REF_AND_FOLDER,
    GitSource,
    has_download_query,
    is_web_page,
)
from skillctl.sources.git_repository import GIT_HOSTS
from skillctl.sources.unpack import Entries, Entry, NotAnArchive, too_large, unpack, without_wrapper
from skillctl.state import syntax
from skillctl.state.lock import LockEntry
from skillctl.web.credentials import public_url

_ENDING = re.compile(r"\.(?:zip|skill|tar\.gz|tgz)\Z", re.I)
# Addresses on a git host that are downloads, whatever their ending.
_HOSTED_DOWNLOAD = re.compile(
    r"https://(?:codeload\.github\.com|api\.github\.com/repos)/[^/]+/[^/]+/(?:zip|tar)"
    r"|https://github\.com/[^/]+/[^/]+/(?:(?:zip|tar)ball(?:/|\Z)|releases/(?:latest/)?download/)"
    r"|https?://[^/]+/api/v4/projects/[^/]+/repository/archive\Z"
)
_DIGEST = re.compile(r"sha256=[0-9a-f]{64}")
_ONE_SKILL = re.compile(r"/skill\.md\Z", re.I)
_WEB_PAGE = re.compile(rb"(?:\xef\xbb\xbf)?\s*<(?:!doctype html|html|\?xml)", re.I)
_GITHUB_PAGE = re.compile(r"\A(https://github\.com/[^/]+/[^/]+)/blob/")
_REPOSITORY = re.compile(rf"https?://(?:[^/]*@)?(?:{GIT_HOSTS})/[^/]+/[^/]+|.*/_git/[^/]+")


@dataclass(frozen=True)
class ArchiveSource(Source):
    """An archive. Its only kind of ref is `sha256=HEX`, which pins the bytes as a commit would."""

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
        if not (syntax.is_git_url(file) and file.count("/") > 2):
            return None
        if _is_one_skill(file) and not _REPOSITORY.fullmatch(file):
            # A repository's page is left to git, which gets the skill's other files too.
            return None if is_web_page(file) else cls(url, ref if _DIGEST.fullmatch(ref) else None)
        is_archive = _HOSTED_DOWNLOAD.match(file) or _ENDING.search(file) or has_download_query(url)
        # Many repositories are called NAME.skill.
        is_repository = _REPOSITORY.fullmatch(file) or (ref and url.endswith(".skill"))
        if not ref.startswith("sha256=") and (is_repository or not is_archive):
            return None
        if ref and not _DIGEST.fullmatch(ref):
            message = f"{public_url(url)} is an archive, so only sha256=DIGEST can follow #"
            raise SkillctlError("bad-source", message, "leave that out, or give 64 hex digits")
        return cls(_GITHUB_PAGE.sub(r"\1/raw/", url), ref or None)

    @classmethod
    def recognizes(cls, locked: LockEntry) -> bool:
        return locked.is_download

    @classmethod
    def from_record(cls, recorded: str, ref: str | None, base: Path) -> Source:
        is_path = syntax.is_folder_path(recorded)
        address = str(fs.real_path(base / recorded)) if is_path else recorded
        return cls(address, ref if is_digest(ref) else None)

    @contextmanager
    def _open(self, fetcher: Fetcher) -> Iterator[SourceTree]:
        data = self._read(fetcher)
        digest = sha256(data).hexdigest()
        if self.ref not in (None, f"sha256={digest}"):
            message = f"{self} has the SHA-256 {digest}, and not the one that it is pinned to"
            hint = "if its author has changed it, add it again with the new digest"
            raise SkillctlError("hash-mismatch", message, hint)
        wrapper, entries = self._unpack(data)
        yield ArchiveTree(replace(self, wrapper=wrapper), entries, digest)

    def why_unpinned(self, env: Env) -> Unpinned | None:
        if self.ref or self._is_in_project(env):
            return None
        return Unpinned(f"{self} has no digest", "give its SHA-256 with --ref sha256=DIGEST")

    def with_ref(self, ref: str) -> Source:
        if is_digest(ref):
            return replace(self, ref=ref)
        if self.as_repository:
            return self.as_repository.with_ref(ref)
        message = f"{self} is an archive, so it has no ref {ref}"
        raise SkillctlError("bad-source", message, "leave the ref out")

    @property
    def as_repository(self) -> Source | None:
        """The git repository that its address could also name."""
        is_ambiguous = not self.local_path and re.fullmatch(r"[^?;]*\.skill", self.address)
        return GitSource(self.address) if is_ambiguous and not self.ref else None

    @property
    def local_path(self) -> Path | None:
        return Path(self.address) if syntax.is_folder_path(self.address) else None

    @property
    def name(self) -> str:
        file = self.local_path.name if self.local_path else _ONE_SKILL.sub("", self._url_path)
        return self.wrapper or _ENDING.sub("", unquote(file.rpartition("/")[2]))

    @property
    def _url_path(self) -> str:
        return urlsplit(str(self)).path

    def _unpack(self, data: bytes) -> tuple[str, Entries]:
        if not self.local_path and _is_one_skill(self._url_path):
            if _WEB_PAGE.match(data):
                message = f"{self} is a web page, and not the file itself"
                raise SkillctlError("bad-source", message, "give the address of the raw file")
            return "", {SKILL_FILE: Entry(FileType.FILE, data)}
        try:
            return without_wrapper(unpack(data, str(self)))
        except NotAnArchive as error:
            if "?" in self.address and not _ENDING.search(self._url_path):
                error.hint = f"for a repository, drop what follows ?, and {NAME_REF_AND_FOLDER}"
            raise

    def _read(self, fetcher: Fetcher) -> bytes:
        if (file := self.local_path) is None:
            return fetcher.download(self.address, announce=True).data
        if not file.is_file():
            hint = "put it back, or add the skill again from where it is now"
            raise SkillctlError("not-found", f"no such file: {self}", hint)
        if file.stat().st_size > limits.ARCHIVE_BYTES:
            raise too_large(str(self), f"{limits.ARCHIVE_BYTES >> 20} MiB for an archive")
        return file.read_bytes()


def is_digest(ref: str | None) -> bool:
    return bool(ref and _DIGEST.fullmatch(ref))


def _is_one_skill(path: str) -> bool:
    return bool(_ONE_SKILL.search(path))


class ArchiveTree(SourceTree):
    def __init__(self, source: Source, entries: Entries, digest: str) -> None:
        self.source = source
        self._entries, self._digest = entries, digest
        self._folders: dict[str, dict[str, FileType]] = {}
        for path, entry in entries.items():
            self._add(path, entry.file_type)

    def children(self, folder: str) -> Mapping[str, FileType]:
        return self._folders.get(folder, {})

    def link_target(self, path: str) -> str:
        target = self.read(path)
        return target.decode(errors="replace") if len(target) <= limits.PATH_CHARACTERS else "/"

    def read(self, path: str) -> bytes:
        return self._entries[path].data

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

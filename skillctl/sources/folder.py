"""A folder on this machine as a source."""

import os
import stat
from collections.abc import Iterator, Mapping
from contextlib import contextmanager
from pathlib import Path

from skillctl import fs
from skillctl.env import Env
from skillctl.errors import SkillctlError
from skillctl.files.paths import join
from skillctl.files.spelling import forms_of
from skillctl.local_git import ask_git, recorded_executables
from skillctl.skillfile import SKILL_FILE
from skillctl.sources.base import FORMS, REGULAR, Fetcher, FileType, Source, SourceTree, Unpinned
from skillctl.sources.git import GitSource
from skillctl.state import syntax
from skillctl.state.lock import LockEntry


class FolderSource(Source):
    @classmethod
    def from_typed(cls, env: Env, typed: str) -> Source | None:
        """A folder, its SKILL.md, or `FOLDER#ref`."""
        path = env.expand(typed, env.cwd)
        if os.path.exists(path):
            return _source_at(path, None)
        before, _, ref = typed.rpartition("#")
        if before and os.path.isdir(folder := env.expand(before, env.cwd)):
            return _source_at(folder, ref or None)
        if syntax.is_folder_path(typed) or typed.startswith(("~", ".")):
            raise SkillctlError("not-found", f"no such folder: {path}", FORMS)
        return None

    @classmethod
    def recognizes(cls, locked: LockEntry) -> bool:
        return syntax.is_folder_path(locked.source)

    @classmethod
    def from_record(cls, recorded: str, ref: str | None, base: Path) -> Source:
        return cls(str(fs.real_path(base / recorded)))

    @contextmanager
    def _open(self, fetcher: Fetcher) -> Iterator[SourceTree]:
        if not os.path.isdir(self.address):
            hint = "put it back, or add the skill again from where it is now"
            raise SkillctlError("not-found", f"no such folder: {self}", hint)
        yield FolderTree(self)

    def why_unpinned(self, env: Env) -> Unpinned | None:
        if self._is_in_project(env):
            return None
        fact = f"{env.shorten(self.address)} is a folder outside the project"
        return Unpinned(fact, "add the skill from a repository, at a tag or a commit")

    def with_ref(self, ref: str) -> Source:
        """The folder as a git source, since only a repository has refs."""
        if not os.path.exists(self.local_path / ".git"):
            message = f"{self} is not the root of a git repository, so it has no ref {ref}"
            raise SkillctlError("bad-source", message, "leave the ref out")
        return GitSource(syntax.file_url(self.local_path)).with_ref(ref)

    @property
    def local_path(self) -> Path:
        return Path(self.address)


def _source_at(path: Path, ref: str | None) -> Source:
    if not path.is_dir():
        if path.name != SKILL_FILE:
            message = f"{path} is neither a folder, a {SKILL_FILE} nor a .zip, .skill or .tar.gz"
            raise SkillctlError("bad-source", message, FORMS)
        path = path.parent
    path = fs.real_path(path)
    is_bare_repository = (path / "HEAD").is_file() and (path / "objects").is_dir()
    if is_bare_repository:
        return GitSource(syntax.file_url(path), ref)
    return FolderSource(str(path), ref)


class FolderTree(SourceTree):
    def __init__(self, source: FolderSource) -> None:
        self.source = source
        self._root = source.local_path
        self._listed: dict[str, dict[str, FileType]] = {}
        # Windows keeps no execute bits, and teammates' locks must still agree.
        self._executables = recorded_executables(self._root)

    def children(self, folder: str) -> Mapping[str, FileType]:
        if folder not in self._listed:
            with os.scandir(self._root / folder) as entries:
                self._listed[folder] = {
                    entry.name: self._type_of(entry, join(folder, entry.name))
                    for entry in entries
                    if entry.name != ".git" and not fs.is_temporary(entry.name)
                }
        return self._listed[folder]

    def link_target(self, path: str) -> str:
        # A link's relative target. An absolute link may still lead to a place inside the source.
        link = self._root / path
        target = fs.real_path(link)
        if not target.is_relative_to(self._root):
            return "/"
        return Path(os.path.relpath(target, link.parent)).as_posix()

    def size(self, path: str) -> int:
        return (self._root / path).stat().st_size

    def read(self, path: str) -> bytes:
        return (self._root / path).read_bytes()

    def on_disk(self, folder: str) -> Path:
        return self._root / folder

    def submodule_commit(self, path: str) -> str | None:
        entries = ask_git(
            self._root, "--literal-pathspecs", "ls-files", "-z", "--stage", "--", path
        )
        return next((entry.split()[1] for entry in entries if entry.startswith("160000")), None)

    def repository_url(self) -> str:
        urls = ask_git(self._root, "config", "-z", "--local", "remote.origin.url")
        return urls[0] if urls else str(self.source)

    def _type_of(self, entry: os.DirEntry[str], path: str) -> FileType:
        file_type = type_on_disk(entry)
        if self._executables is None or file_type not in REGULAR:
            return file_type
        return FileType.EXECUTABLE if forms_of(path) & self._executables else FileType.FILE


def type_on_disk(entry: os.DirEntry[str], *, follow: bool = False) -> FileType:
    if not follow and fs.is_link(entry):
        return FileType.LINK
    mode = entry.stat(follow_symlinks=follow).st_mode
    if not stat.S_ISREG(mode):
        return FileType.FOLDER if stat.S_ISDIR(mode) else FileType.SPECIAL
    return FileType.EXECUTABLE if mode & stat.S_IXUSR else FileType.FILE

"""The project as it was at a git revision, written from git's objects to a temporary folder.

The user's repository is only read. Git runs no hook or filter, and fetches nothing.
"""

import errno
import os
import posixpath
import re
import shutil
import tempfile
from collections.abc import Iterable, Iterator
from contextlib import contextmanager, suppress
from dataclasses import replace
from functools import cache, cached_property
from pathlib import Path
from typing import NamedTuple

from skillctl import fs
from skillctl.catalog.snapshot import Snapshot
from skillctl.env import Env
from skillctl.errors import USAGE, SkillctlError
from skillctl.files.private import is_skill_file
from skillctl.git import USERS_SETTINGS, GitError, GitMissing, batch_contents, run_git
from skillctl.gitignore import folders_above
from skillctl.shell import Command, Hint
from skillctl.skillfile import SKILL_FILE

LINK, SUBMODULE, EXECUTABLE = "120000", "160000", "100755"

_OFFLINE = USERS_SETTINGS._replace(
    settings=(*USERS_SETTINGS.settings, f"core.hooksPath={os.devnull}", "protocol.allow=never"),
    variables={"GIT_NO_LAZY_FETCH": "1", "GIT_OPTIONAL_LOCKS": "0"},
)
_NOWHERE = ".git/outside"
"""Nothing is there, so a link to it dangles."""
_MOST_LINKS = 40
_FILES_PER_PROCESS = 5_000
"""A limit, since their contents are held in memory."""
_IN_SKILLS_FOLDER = re.compile(r"(?:^|/)(?:\.skillctl|\.[^/]+/(?:[^/]+/)?skil+s*)(?:/|$)", re.I)
_IN_DOT_FOLDER = re.compile(r"(?:^|/)\.[^/]+/.*\.(?:md|jsonc?|toml|ya?ml)$", re.I)
_SETTINGS_NAME = re.compile(r"\..*|(?:licen[cs]e|copying).*|.*\.(?:jsonc?|toml|ya?ml)", re.I)
# Windows reads a backslash as a separator, a colon as a drive, and `git~1` as `.git`.
_ODD_NAME = r"\.{0,2}|\.git" + (r"|[. ]+|(?:\.git|git~1)[. ]*|.*[\\:].*" if os.name == "nt" else "")
_ODD_PATH = re.compile(rf"(?:^|/)(?:{_ODD_NAME})(?:/|\Z)", re.I)


class CommittedFile(NamedTuple):
    mode: str
    id: str


class Revision:
    """One commit. Paths are relative to the repository's top, with forward slashes."""

    def __init__(self, now: Snapshot, commit: str, root: Path) -> None:
        self.commit = commit
        self.root = root
        """The temporary folder that stands for the project. No output should name it."""
        self._now = now
        self._top = now.env.require_project()
        self._written: set[str] = set()
        self._folders = {root}
        self.stubs: dict[Path, Path] = {}
        """The links that are text files here, as in a checkout, each with its target."""
        self._unmade: dict[Path, Path] = {}
        """The links and stand-ins that `borrow` could not make as links, each with its target."""

    @cached_property
    def files(self) -> dict[str, CommittedFile]:
        """Every file, link and submodule, but for paths that git would not check out."""
        try:
            listing = ask_offline(self._top, "ls-tree", "-r", "-z", self.commit)
        except GitError:
            raise self._incomplete() from None
        found = {}
        for record in listing.split("\0")[:-1]:
            details, _, path = record.partition("\t")
            if not _ODD_PATH.search(path):
                mode, _, id_ = details.split(" ")
                found[path] = CommittedFile(mode, id_)
        return found

    @cached_property
    def skill_folders(self) -> frozenset[str]:
        """The folders with a SKILL.md. Each ends in a slash, and the root is the empty string."""
        return frozenset(path[: path.rfind("/") + 1] for path in self.files if is_skill_file(path))

    def needed(self) -> list[str]:
        """The skills, the links, and the settings and manifests that say who loads them."""
        here = self._now.env.cwd.relative_to(self._top).as_posix()
        skills = self.skill_folders
        above = {"", f"{here}/"}.union(*map(folders_above, (*skills, here)))
        return [
            path
            for path, file in self.files.items()
            if not skills.isdisjoint(("", *folders_above(path)))
            or file.mode == LINK
            or _IN_SKILLS_FOLDER.search(path)
            or _IN_DOT_FOLDER.search(path)
            or (
                path[: path.rfind("/") + 1] in above
                and _SETTINGS_NAME.fullmatch(posixpath.basename(path))
            )
        ]

    def snapshot(self, paths: Iterable[str] | None = None) -> Snapshot:
        """The project with these files, or else with all that are `needed`.

        The user's own skills and settings are those of today.
        """
        env = self._now.env
        self.write(self.needed() if paths is None else paths)
        self._make_repository()
        cwd = self.root / env.cwd.relative_to(self._top)
        if not self.make_folder(cwd):
            cwd = self.root
        return replace(self._now, env=replace(env, cwd=cwd, repo=self.root, project=self.root))

    def read(self, paths: Iterable[str]) -> Iterator[tuple[str, bytes]]:
        """The committed bytes of each file. A link's bytes are its target."""
        wanted = [path for path in paths if self.files[path].mode != SUBMODULE]
        for start in range(0, len(wanted), _FILES_PER_PROCESS):
            batch = wanted[start : start + _FILES_PER_PROCESS]
            ids = "".join(f"{self.files[path].id}\n" for path in batch).encode()
            try:
                output = run_git(_OFFLINE, self._top, "cat-file", "--batch", stdin=ids)
            except GitError:
                raise self._incomplete() from None
            for path, data in zip(batch, batch_contents(output), strict=True):
                if data is None:
                    raise self._incomplete()
                yield path, data

    def write(self, paths: Iterable[str]) -> None:
        """Put these files in `root`, with the files that the links among them lead to."""
        while paths := [path for path in dict.fromkeys(paths) if path not in self._written]:
            self._written.update(paths)
            targets = set()
            for path, data in self.read(paths):
                if not (file := self._free_place(path)):
                    continue
                mode = self.files[path].mode
                if mode == LINK:
                    targets.add(self._link(path, data))
                else:
                    _write_file(file, data, executable=mode == EXECUTABLE)
            paths = self._at_or_below(targets - {".", ""})

    def put(self, path: str, data: bytes, *, replacing: bool = False) -> None:
        """Write a file that the commit does not have."""
        if replacing and self.make_folder((self.root / path).parent):
            (self.root / path).unlink(missing_ok=True)
        if file := self._free_place(path):
            _write_file(file, data, executable=False)

    def borrow(self, paths: Iterable[str]) -> None:
        """Copy today's files and links in place of the commit's. A folder comes empty.

        A link that leads out of the project leads to the same place as today. A copy that stands in
        for a link comes as that link. Call `copy_unmade_links` once their targets are written.
        """
        is_real = cache(lambda folder: os.path.realpath(folder) == str(folder))
        for path in paths:
            today = self._top / path
            if not (os.path.lexists(today) and is_real(today.parent)):
                continue
            if not (file := self._free_place(path)):
                continue
            self._written.add(path)
            if (original := self._now.cache.stand_ins.get(str(today))) or fs.is_link(today):
                real = target = fs.real_path(original or today)
                if (inner := fs.path_inside(real, self._top)) is not None:
                    target = self.root / inner
                    real = Path(os.path.relpath(target, file.parent))
                try:
                    os.symlink(real if today.exists() else os.readlink(today), file, today.is_dir())
                except OSError:
                    self._unmade[file] = target
            elif today.is_dir():
                self.make_folder(file)
            elif today.is_file():
                with suppress(PermissionError):
                    shutil.copy(today, file)

    def copy_unmade_links(self, snapshot: Snapshot) -> None:
        """Put a copy where a link could not be made, as `sync` would, and tell the snapshot."""
        copies = {}
        for place, target in self._unmade.items():
            if (target / SKILL_FILE).is_file() and not place.is_relative_to(target):
                with suppress(OSError):
                    shutil.copytree(target, place, symlinks=True, dirs_exist_ok=True)
                copies[str(place)] = str(target)
        snapshot.cache.stand_ins = {**snapshot.cache.stand_ins, **copies}

    def real(self, path: fs.StrPath) -> Path:
        """Where a path leads, through links and stubs alike."""
        real = fs.real_path(path)
        for _ in range(_MOST_LINKS):
            above = (real, *real.parents) if self.stubs else ()
            if not (stub := next(filter(self.stubs.__contains__, above), None)):
                return real
            real = fs.real_path(self.stubs[stub] / real.relative_to(stub))
        return self.root / _NOWHERE

    def _free_place(self, path: str) -> Path | None:
        """Where to write a file.

        None if the disk refuses the name or has it in another case, as in a checkout.
        """
        file = self.root / path
        is_free = not _ODD_PATH.search(path) and self.make_folder(file.parent)
        return file if is_free and not os.path.lexists(file) else None

    def _at_or_below(self, targets: set[str]) -> list[str]:
        """The targets, and the files directly in them.

        A target folder may hold the whole project, so nothing deeper is taken.
        """
        paths = self.files if targets else ()
        return [path for path in paths if not targets.isdisjoint((path, posixpath.dirname(path)))]

    def _link(self, path: str, data: bytes) -> str:
        """Make a link that stays inside `root`, or else its stub. Return its target."""
        folder = posixpath.dirname(path)
        target = posixpath.normpath(posixpath.join(folder, fs.decode_name(data)))
        if "\0" in target or (target != "." and _ODD_PATH.search(target)):
            target = _NOWHERE
        # `..` is only at the start of the path, so no other link can lead it out of the folder.
        way = posixpath.relpath(f"/{target}", f"/{folder}")
        if self._checks_out_links:
            with suppress(OSError):
                os.symlink(Path(way), self.root / path, target not in self.files)
                return target
        _write_file(self.root / path, data, executable=False)
        self.stubs[self.root / path] = self.root / target
        return target

    @cached_property
    def _checks_out_links(self) -> bool:
        setting = ("config", "--type=bool", "--default=true", "core.symlinks")
        return ask_offline(self._top, *setting).strip() == "true"

    def make_folder(self, folder: Path) -> bool:
        """Make a folder, and say whether it is a real one. Nothing is written through a link."""
        if folder not in self._folders and self.make_folder(folder.parent):
            with suppress(OSError):
                folder.mkdir(exist_ok=True)
                if not folder.is_symlink():
                    self._folders.add(folder)
        return folder in self._folders

    def _make_repository(self) -> None:
        """A repository that borrows the user's objects, so that git can say what is tracked."""
        git = self.root / ".git"
        if git.exists():
            return
        objects = ask_offline(self._top, "rev-parse", "--git-path", "objects").removesuffix("\n")
        sha256 = b"[core]\nrepositoryFormatVersion = 1\n[extensions]\nobjectFormat = sha256\n"
        (git / "refs").mkdir(parents=True)
        (git / "objects/info").mkdir(parents=True)
        way = Path(fs.relative_path(fs.real_path(self._top / objects), git / "objects"))
        (git / "objects/info/alternates").write_bytes(os.fsencode(way.as_posix()))
        (git / "config").write_bytes(sha256 if len(self.commit) == 64 else b"")
        (git / "HEAD").write_bytes(f"{self.commit}\n".encode())
        with suppress(GitError):  # git refuses a commit with an unsafe path.
            ask_offline(self.root, "read-tree", "--no-recurse-submodules", self.commit)

    def _incomplete(self) -> SkillctlError:
        message = f"this clone lacks some files of the commit {self.commit[:7]}"
        fetch = Command("git", "fetch", "--refetch", "--no-filter")
        return SkillctlError("no-base", message, Hint("clone without --filter, or run ", fetch))


@contextmanager
def project_at(now: Snapshot, ref: str) -> Iterator[Revision]:
    """The project at the merge base of `ref` and HEAD, or at `ref` itself if they have none."""
    commit = _base_commit(now.env, ref)
    with tempfile.TemporaryDirectory(prefix="skillctl-", ignore_cleanup_errors=True) as scratch:
        # A skill at the top is named after the project's folder.
        root = Path(scratch).resolve() / (now.env.require_project().name or "project")
        root.mkdir()
        yield Revision(now, commit, root)


def ask_offline(folder: Path, *args: str) -> str:
    """Run git without fetching, running hooks or writing the index, and return its output."""
    return fs.decode_name(run_git(_OFFLINE, folder, *args))


def committed_link(link: Path) -> bytes:
    """The bytes that git would commit for a link. It writes forward slashes on Windows too."""
    return os.fsencode(fs.link_text(link).replace(os.sep, "/"))


def _base_commit(env: Env, ref: str) -> str:
    if not ref or ref.startswith(("-", "^")) or not ref.isprintable():
        hint = "give a branch, a tag or a commit, as in --base origin/main"
        raise SkillctlError(USAGE, f"{ref or repr(ref)} is not a git revision", hint)
    if env.repo is None:
        hint = "run it inside a clone, or leave out --base"
        raise SkillctlError("no-base", "--base needs a git repository, and this is none", hint)
    top = env.require_project()
    try:
        return ask_offline(top, "merge-base", ref, "HEAD").strip()
    except GitMissing:
        raise SkillctlError("no-git", "--base needs git, which is missing", "install git") from None
    except GitError:
        pass
    try:
        named = ask_offline(top, "rev-parse", "--verify", ref).strip()
        commit = ask_offline(top, "rev-parse", "--verify", f"{named}^{{commit}}").strip()
        # In a shallow clone, the tip of a branch that has moved on is no base: its own changes
        # would look undone.
        if _is_shallow(top) and commit not in _parents_of_head(top):
            raise _too_shallow(f"lacks the commit where {ref} and HEAD meet")
    except GitError:
        raise _unknown(top, ref) from None
    return commit


def _is_shallow(top: Path) -> bool:
    return ask_offline(top, "rev-parse", "--is-shallow-repository").strip() == "true"


def _parents_of_head(top: Path) -> list[str]:
    """HEAD's parents, from the commit's own text, since a shallow clone's history hides them."""
    header = ask_offline(top, "cat-file", "commit", "HEAD").partition("\n\n")[0]
    return re.findall(r"^parent (\w+)$", header, re.M)


def _unknown(top: Path, ref: str) -> SkillctlError:
    try:
        is_shallow = _is_shallow(top)
    except GitError as refusal:
        hint = "get git to work in this repository; if another user owns it, see safe.directory"
        return SkillctlError("git", f"cannot read {ref}: {refusal}", hint)
    if not is_shallow:
        hint = Hint("check the name, or run ", Command("git", "fetch"))
        return SkillctlError("no-base", f"this repository has no commit {ref}", hint)
    return _too_shallow(f"has no commit {ref}")


def _too_shallow(fact: str) -> SkillctlError:
    branches = "+refs/heads/*:refs/remotes/origin/*"
    hint = Hint(
        "give actions/checkout fetch-depth: 0, or run ",
        Command("git", "fetch", "--unshallow", "origin", branches),
    )
    return SkillctlError("no-base", f"this clone is shallow, and {fact}", hint)


def _write_file(file: Path, data: bytes, *, executable: bool) -> None:
    try:
        file.write_bytes(data)
    except OSError as error:
        if error.errno in (errno.EINVAL, errno.EILSEQ, errno.ENAMETOOLONG):
            return
        raise
    if executable:
        file.chmod(0o755)

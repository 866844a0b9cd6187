"""Asking git about a folder on this machine."""

import os
import sys
import unicodedata
from collections.abc import Collection, Iterable, Iterator
from contextlib import suppress
from functools import cache
from pathlib import Path
from typing import NamedTuple

from skillctl.env import git_root
from skillctl.errors import SkillctlError
from skillctl.fs import StrPath, decode_name, real_path
from skillctl.git import USERS_SETTINGS, GitError, batch_contents, run_git
from skillctl.gitignore import folders_above


def ask_git(folder: StrPath, *args: str, stdin: bytes = b"") -> list[str]:
    """The NUL-ended records that a command prints; none if git is missing or refuses."""
    try:
        return _run(folder, *args, stdin=stdin).split("\0")[:-1]
    except GitError:
        return []


class Repository(NamedTuple):
    top: Path
    exclude_files: tuple[Path, ...] = ()
    """The ignore files that lie outside its work tree, weakest first."""
    ignores_case: bool = False
    has_index: bool = False


@cache
def repository_at(top: Path) -> Repository:
    """Where the folder with a `.git` keeps its rules. It is an error if git cannot say."""
    config = os.environ.get("XDG_CONFIG_HOME") or os.path.expanduser("~/.config")
    try:
        exclude = _run(top, "rev-parse", "--git-path", "info/exclude").removesuffix("\n")
        users = _setting(top, "core.excludesFile", "path", os.path.join(config, "git", "ignore"))
        ignores_case = _setting(top, "core.ignoreCase", "bool", "false") == "true"
    except GitError as refusal:
        if "not a git repository (or any" in str(refusal):  # Such as an empty `.git` folder.
            return Repository(top)
        raise _cannot_tell(top, refusal) from None
    return Repository(top, (top / users, top / exclude), ignores_case, has_index=True)


@cache
def tracked_paths(repository: Repository, below: str) -> frozenset[str]:
    """The tracked files below one of its folders, and their folders with a slash at the end."""
    if not repository.has_index:
        return frozenset()
    try:
        listed = _run(repository.top, "--literal-pathspecs", "ls-files", "-z", "--", below or ".")
    except GitError as refusal:
        raise _cannot_tell(repository.top, refusal) from None
    files = listed.split("\0")[:-1]
    return frozenset(files).union(*map(folders_above, files))


def forget_repositories() -> None:
    """Git's answers are kept for one command, or for one request to a program that stays open."""
    repository_at.cache_clear()
    tracked_paths.cache_clear()
    _executables_by_folder.cache_clear()


def _run(folder: StrPath, *args: str, stdin: bytes = b"") -> str:
    return decode_name(_output(folder, *args, stdin=stdin))


def _output(folder: StrPath, *args: str, stdin: bytes) -> bytes:
    try:
        return run_git(USERS_SETTINGS, folder, *args, stdin=stdin)
    except OSError as error:
        raise GitError(str(error.strerror)) from None


def _setting(folder: Path, key: str, kind: str, default: str) -> str:
    return _run(folder, "config", "-z", f"--type={kind}", f"--default={default}", key)[:-1]


def _cannot_tell(top: Path, refusal: GitError) -> SkillctlError:
    message = f"cannot tell which files in {top} are private: {refusal}"
    hint = "get git to work in that repository; if another user owns it, see git's safe.directory"
    return SkillctlError("git", message, hint)


def ignored_paths(folder: Path) -> frozenset[str]:
    """The topmost paths below a folder that git ignores."""
    untracked = ("ls-files", "-z", "--others", "--directory")
    names = ask_git(folder, *untracked, "--ignored", "--exclude-standard")
    return frozenset(str(folder / name) for name in names)


def would_ignore(repository: Path, files: Iterable[Path]) -> set[Path]:
    """The files that git ignores, whether or not they exist."""
    paths = b"".join(os.fsencode(file) + b"\0" for file in files)
    return set(map(Path, ask_git(repository, "check-ignore", "-z", "--stdin", stdin=paths)))


def tracked_links(repository: Path, places: Collection[Path]) -> set[Path]:
    """The places at which git's index has a link."""
    folders = {place.parent.relative_to(repository).as_posix() for place in places}
    entries = ask_git(
        repository, "--literal-pathspecs", "ls-files", "-z", "--stage", "--", *folders
    )
    links = (entry.partition("\t")[2] for entry in entries if entry.startswith("120000"))
    return {repository / path for path in links}.intersection(places)


def skip_in_work_tree(repository: Path, files: Collection[Path], *, skips: bool) -> None:
    """Set or clear git's skip-worktree flag, with which git takes a tracked file for unchanged."""
    paths = b"".join(os.fsencode(file.relative_to(repository).as_posix()) + b"\0" for file in files)
    flag = "--skip-worktree" if skips else "--no-skip-worktree"
    try:
        if paths:
            _run(repository, "update-index", flag, "-z", "--stdin", stdin=paths)
    except GitError as refusal:
        message = f"git cannot be told which links in {repository} have a copy in their place"
        hint = "look at git status before you commit"
        raise SkillctlError("git", f"{message}: {refusal}", hint) from None


def committed_versions(folder: Path, paths: Collection[str]) -> Iterator[dict[str, bytes]]:
    """The contents of these files at HEAD, then at each recent commit that changed the folder."""
    paths = [path for path in paths if "\n" not in path]

    def files_at(commit: str) -> dict[str, bytes]:
        wanted = os.fsencode("".join(f"{commit}:./{path}\n" for path in paths))
        contents = batch_contents(_output(folder, "cat-file", "--batch", stdin=wanted))
        return {path: data for path, data in zip(paths, contents, strict=True) if data is not None}

    log = ("log", "-z", "--format=%H", "--no-show-signature", "--full-history", "--max-count=100")
    with suppress(GitError):
        yield files_at("HEAD")
        yield from map(files_at, ask_git(folder, *log, "--", "."))


def recorded_executables(folder: Path) -> frozenset[str] | None:
    """The executable files below a folder by git's index; None if the disk keeps modes."""
    real = real_path(folder)
    top = git_root(real) or Path(real.anchor)
    if (by_folder := _executables_by_folder(top)) is None:
        return None
    return frozenset(by_folder.get(unicodedata.normalize("NFC", str(real)), ()))


@cache
def _executables_by_folder(top: Path) -> dict[str, list[str]] | None:
    """The executables of a whole repository, from one git call.

    Names are composed, as git on macOS does.
    """
    keeps_modes = ask_git(top, "config", "-z", "--type=bool", "core.fileMode") != ["false"]
    if keeps_modes and sys.platform != "win32":
        return None
    by_folder: dict[str, list[str]] = {}
    for entry in ask_git(top, "ls-files", "-z", "--stage"):
        if entry.startswith("100755"):
            file = entry.partition("\t")[2]
            for above in ("", *folders_above(file)):
                folder = unicodedata.normalize("NFC", str(top / above))
                by_folder.setdefault(folder, []).append(file.removeprefix(above))
    return by_folder


def settings_for_folder(folder: StrPath) -> dict[str, bool]:
    """The user's files under `includeIf "gitdir:…"`, and whether each applies in this folder."""
    records = ask_git(folder, "config", "-z", "--list", "--show-scope", "--show-origin")
    conditional, read = [], set()
    for scope, origin, setting in zip(records[::3], records[1::3], records[2::3], strict=True):
        if scope not in ("system", "global"):
            continue
        file = os.path.realpath(origin.removeprefix("file:"))
        read.add(file)
        key, _, value = setting.partition("\n")
        if key.startswith("includeif.gitdir") and key.endswith(".path"):
            beside = os.path.dirname(origin.removeprefix("file:"))
            conditional.append(os.path.realpath(os.path.join(beside, os.path.expanduser(value))))
    return {file: file in read for file in conditional}

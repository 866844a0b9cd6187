"""The skills folders below the start folder, which Claude Code reads once it works there.

Walking a large project would slow every command. So the folders near the top are looked at, and
deeper ones are known from the names in git's index.
"""

import os
from collections.abc import Iterator
from contextlib import suppress
from pathlib import Path

from skillctl import fs
from skillctl.agents.shared.places import Layer, Place
from skillctl.agents.shared.verdict import Reason, Verdict
from skillctl.env import Env, git_folder
from skillctl.errors import SkillctlError

_FOLDER = ".claude/skills"
_DEPTH, _MOST_FOLDERS = 3, 300


def package_places(env: Env) -> list[Place]:
    if not env.project:
        return []
    tracked = {package for package in _in_index(env) if env.cwd in package.parents}
    untracked = set(_near_the_top(env.cwd)) - tracked
    if untracked and env.repo:
        from skillctl.local_git import would_ignore  # Slow to load, and rarely needed.

        untracked -= would_ignore(env.repo, untracked)
    packages = sorted((tracked | untracked) - {env.home})
    return [Place(p / _FOLDER, Layer.PROJECT) for p in packages if os.path.isdir(p / _FOLDER)]


def why_waiting(env: Env, place: Place) -> Reason | None:
    if place.layer is not Layer.PROJECT:
        return None
    package = place.path.parent.parent
    if package == env.cwd or not package.is_relative_to(env.cwd):
        return None
    why = f"it waits until a file in {env.shorten(package)} is touched"
    return Reason(Verdict.CONDITIONAL, why, "start it in that folder")


def _near_the_top(start: Path) -> Iterator[Path]:
    pending = [(str(start), 0)]
    for folder, depth in pending:
        if depth and os.path.isdir(os.path.join(folder, _FOLDER)):
            yield Path(folder)
        if depth < _DEPTH and len(pending) < _MOST_FOLDERS:
            found = _subfolders(folder)[: _MOST_FOLDERS - len(pending)]
            pending += [(path, depth + 1) for path in found]


def _subfolders(folder: str) -> list[str]:
    with suppress(OSError), os.scandir(folder) as entries:
        return sorted(
            entry.path
            for entry in entries
            if entry.name[0] != "." and entry.name != "node_modules"
            if entry.is_dir(follow_symlinks=False)
        )
    return []


def _in_index(env: Env) -> Iterator[Path]:
    """The packages in git's index.

    Its bytes are searched first, since starting git takes longer.
    """
    if not env.repo:
        return
    try:
        index = git_folder(env.repo) / "index"
        if not os.path.isfile(index):
            return
        is_split = any(index.parent.glob("sharedindex.*"))
        files = None if is_split else _matching_names(index.read_bytes())
    except (OSError, ValueError, SkillctlError):
        return
    if files is None:
        from skillctl.local_git import ask_git

        patterns = (f":(glob)*/**/{_FOLDER}{below}" for below in ("", "/**"))
        files = ask_git(env.repo, "ls-files", "-z", "--", *patterns)
    packages = {file.partition(f"/{_FOLDER}")[0] for file in files if f"/{_FOLDER}" in file}
    yield from (env.repo / package for package in packages)


def _matching_names(index: bytes) -> list[str] | None:
    """The paths in an index that lead through such a folder; None if only git can tell.

    In version 2, a usual entry ends with a zero byte, the path's length, the path and a zero byte.
    Version 3 may have more flags before the path, and version 4 stores only parts of paths.
    """
    marker, version = f"/{_FOLDER}".encode(), int.from_bytes(index[4:8])
    if version not in (2, 3):
        return None
    names, end = [], 0
    while (found := index.find(marker, end)) != -1:
        start, end = index.rfind(b"\0", 0, found) + 2, index.find(b"\0", found)
        if version != 2 or index[start - 1] != end - start:
            return None
        names.append(fs.decode_name(index[start:end]))
    return names

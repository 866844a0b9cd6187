"""Recognising a project after its folder has moved.

A project has a random id in git's own folder, which a move keeps and a clone cannot bring.
`projects.json` gives each id a key: the path at which the project was first seen. Trust, the trash
and all other records name a project by its key, and its files by their paths below the key.
"""

import os
from collections.abc import Mapping
from contextlib import suppress
from pathlib import Path
from typing import Any, NamedTuple

from skillctl import fs
from skillctl.env import Env, git_folder
from skillctl.errors import SkillctlError
from skillctl.state.document import document_bytes, read_document

_VERSION = 1
WITHOUT_GIT = Path(".skillctl", "local")
"""The folder for the id of a project that is no repository."""


class KnownProject(NamedTuple):
    key: str
    path: str
    """Where it was at its last change."""


class Project(NamedTuple):
    root: Path
    key: str
    id: str | None
    """None until its first change."""

    def stored(self, path: Path) -> Path:
        """How a record spells a path that may be inside the project."""
        return _rebased(path, self.root, Path(self.key))

    def actual(self, stored: Path) -> Path:
        return _rebased(stored, Path(self.key), self.root)


def this_project(env: Env) -> Project:
    root, known = env.require_project(), known_projects(env)
    id_ = _read_id(root)
    if id_ in known and not _is_copy(root, id_, Path(known[id_].path)):
        return Project(root, known[id_].key, id_)
    taken = {project.key for project in known.values()}
    older = _key_from_older_release(env, taken)
    keys = (f"{root}#{number}" if number > 1 else str(root) for number in range(1, len(taken) + 2))
    return Project(root, older or next(key for key in keys if key not in taken), None)


def keys_here(env: Env, keys: set[str]) -> set[str]:
    """The keys that mean this project. Older releases stored its path as it was typed."""
    if env.project is None or not keys:
        return set()
    own = this_project(env).key
    others = {project.key for project in known_projects(env).values()} | {str(env.project)}
    return keys & {own} | set(filter(env.is_project, keys - others - {own}))


def place_of(env: Env, key: str) -> Path | None:
    """Where the project with a key is; None if it is gone, or has moved and not been seen since."""
    for id_, project in known_projects(env).items():
        if project.key == key:
            return Path(project.path) if _read_id(Path(project.path)) == id_ else None
    return Path(key) if os.path.isdir(key) else None


def projects_file(env: Env) -> Path:
    return env.state_dir / "projects.json"


def known_projects(env: Env) -> dict[str, KnownProject]:
    """The known projects, by id. A project without a readable entry is known by its path alone.

    The file is decoded without msgspec, because `list` reads it to check trust.
    """
    known = {}
    for id_, fields in _ids(_read(env)).items():
        match fields:
            case {"key": str(key), "path": str(path)}:
                known[id_] = KnownProject(key, path)
    return known


def projects_bytes(env: Env, changed: Mapping[str, KnownProject | None]) -> bytes:
    """The new bytes of `projects.json`. An id with None is removed, and everything else stays."""
    document = read_document(projects_file(env), _VERSION)
    ids = _ids(document)
    for id_, project in changed.items():
        old = ids.pop(id_, None)
        if project:
            ids[id_] = (old if isinstance(old, dict) else {}) | project._asdict()
    return document_bytes(document | {"ids": ids}, _VERSION)


def id_file(root: Path) -> Path:
    git = git_folder(root)
    return git / "skillctl-id" if git.is_dir() else root / WITHOUT_GIT / "id"


def _read_id(root: Path) -> str:
    """Also looks in `WITHOUT_GIT`, for a project that became a repository after it got its id."""
    with suppress(SkillctlError, OSError):
        for file in (id_file(root), root / WITHOUT_GIT / "id"):
            if not file.is_symlink() and (text := fs.read_text(file)):
                return text.strip()
    return ""


def _is_copy(root: Path, id_: str, last_seen: Path) -> bool:
    return not fs.is_same(root, last_seen) and _read_id(last_seen) == id_


def _read(env: Env) -> dict[str, Any]:
    try:
        return read_document(projects_file(env), _VERSION)
    except SkillctlError:
        return {}


def _ids(document: Mapping[str, Any]) -> dict[str, Any]:
    return ids if isinstance(ids := document.get("ids"), dict) else {}


def _rebased(path: Path, old: Path, new: Path) -> Path:
    return new / path.relative_to(old) if old != new and path.is_relative_to(old) else path


def _key_from_older_release(env: Env, taken: set[str]) -> str | None:
    """Version 0.1.0 knew a project by the modification times of some files, which a move keeps.

    If those show that another project was at this path, that path joins `taken`.
    """
    noted: Mapping[str, Any] = _read(env).get("projects") or {}
    root, moved = env.require_project(), dict[str, int]()
    for path, marks in noted.items() if isinstance(noted, dict) else ():
        if path in taken or not isinstance(marks, list):
            continue
        shared = _marks_at(root, marks)
        if env.is_project(path):
            # git writes its description once, when it makes a repository.
            if shared or not any(str(mark).startswith(".git/description ") for mark in marks):
                return str(path)
            taken.add(str(root))
        elif shared and not _marks_at(Path(path), marks):
            moved[path] = shared
    return max(moved, key=moved.__getitem__, default=None)


def _marks_at(root: Path, marks: list[Any]) -> int:
    """How many marks match the files in `root`.

    A mark is a path and a modification time, with an inode if the time is rounded.
    """
    count = 0
    for name, *numbers in (str(mark).split(" ") for mark in marks):
        with suppress(OSError, ValueError):
            status = (root / name).lstat()
            found = [str(status.st_mtime_ns), str(status.st_ino)][: len(numbers)]
            count += (
                bool(numbers) and numbers == found and not fs.is_link(root / name.split("/")[0])
            )
    return count

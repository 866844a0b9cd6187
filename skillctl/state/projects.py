"""Knowing a project again after its folder has moved, since its records are kept under its path.

A project is known by the modification times of a few of its files. A move keeps them, even to
another disk. A clone gets new ones, and nothing that it commits can set them.
"""

import os
from collections.abc import Iterator
from contextlib import contextmanager, suppress
from pathlib import Path
from typing import NamedTuple

from skillctl import fs
from skillctl.env import Env
from skillctl.errors import SkillctlError
from skillctl.state.document import read_document, write_document

_MARKED = (
    ".git",
    ".git/config",
    ".git/description",
    ".agents/skills",
    ".skillctl",
    ".skillctl/lock.json",
    ".skillctl/skills.json",
)
_WHILE_INSTALLING = ".agents/.skillctl-staging-*/.gitignore"
"""Without git, an install may change all the others."""


class ProjectMove(NamedTuple):
    old: Path
    new: Path

    def apply(self, path: str) -> str:
        """Where something that was at `path` is now."""
        is_inside = Path(path).is_relative_to(self.old)
        return str(self.new / Path(path).relative_to(self.old)) if is_inside else path


def pending_move(env: Env) -> ProjectMove | None:
    """The move that brought this project here, if its records still name the old place."""
    if env.project is None or not (known := _read(env)):
        return None
    # Records under another spelling of its path are taken over in the same way.
    if other := next(filter(env.is_project, sorted(known.keys() - {str(env.project)})), None):
        return ProjectMove(Path(other), env.project)
    marks = _marks(env.project)
    if marks.intersection(known.get(str(env.project), ())):
        return None
    shared = {
        path: len(marks.intersection(old_marks))
        for path, old_marks in known.items()
        # If the old place still has the same files, this is only a copy of it.
        if marks.intersection(old_marks) and _marks(Path(path)).isdisjoint(old_marks)
    }
    # A project that began as a copy shares some marks with its original, and more with itself.
    old = max(shared, key=shared.__getitem__, default=None)
    return ProjectMove(Path(old), env.project) if old else None


@contextmanager
def following_move(env: Env) -> Iterator[ProjectMove | None]:
    """The block renames the records, in steps that can be repeated. Then the move is over."""
    with fs.mutex(env.state_dir / "mutex" / "move"):
        yield (move := pending_move(env))
        if move:
            _store(env, move.new, _marks(move.new), instead_of=move.old)


def remember_project(env: Env) -> None:
    """Call it after changing a project. It is no reason for a command to fail."""
    if env.project:
        with suppress(OSError, SkillctlError):
            move = pending_move(env)
            _store(env, move.old if move else env.project, _marks(env.project))


def _marks(project: Path) -> set[str]:
    marks = set()
    for path in (*(project / name for name in _MARKED), *project.glob(_WHILE_INSTALLING)):
        name = path.relative_to(project).as_posix()
        with suppress(OSError):
            status = path.lstat()
            if os.path.realpath(path) == str(path):  # A link could borrow another project's file.
                # Archives and images round times to a second, which many projects may share.
                inode = "" if status.st_mtime_ns % 10**9 else f" {status.st_ino}"
                marks.add(f"{name} {status.st_mtime_ns}{inode}")
    return marks


def _file(env: Env) -> Path:
    return env.state_dir / "projects.json"


def _read(env: Env) -> dict[str, list[str]]:
    """The marks of each project, by path. Without them, a project is known by its path alone."""
    with suppress(SkillctlError, AttributeError, TypeError):
        known = read_document(_file(env)).get("projects", {})
        return {path: list(map(str, marks)) for path, marks in known.items()}
    return {}


def _store(env: Env, project: Path, marks: set[str], instead_of: Path | None = None) -> None:
    with fs.mutex(env.state_dir / "mutex" / "projects"):
        document, before = read_document(_file(env)), _read(env)
        after = {path: it for path, it in before.items() if path != str(instead_of)}
        after[str(project)] = sorted(marks)
        if after != before:
            write_document(_file(env), {**document, "projects": after})

"""Clearing away the temporary files that a command leaves when it is killed during a write."""

import os
from collections.abc import Callable, Iterable
from contextlib import AbstractContextManager, ExitStack, suppress
from pathlib import Path

from skillctl import fs
from skillctl.env import Env
from skillctl.state.projects import ProjectMove


def write_users_file(env: Env, path: Path, data: bytes) -> None:
    """Replace a file outside skillctl's own folders, noting where a draft may be left."""
    with ExitStack() as stack:
        with suppress(OSError):  # A home folder that is read-only stops no write elsewhere.
            stack.enter_context(_note_mutex(env))
            _clear_noted(env)
            _note(env).write_bytes(os.fsencode(os.path.realpath(path)))
            stack.callback(_note(env).unlink)
        fs.write_atomic(path, data)


def clear_drafts(env: Env, folders: Iterable[Path], mutexes: Iterable[Path]) -> None:
    """Clear the noted draft, and those in skillctl's own `folders`, which `mutexes` guard."""
    if _note(env).exists():
        with _note_mutex(env):
            _clear_noted(env)
    drafts = [draft for folder in folders for draft in fs.drafts_in(folder)]
    for mutex in mutexes if drafts else ():
        with fs.mutex(mutex):  # A draft that is still being written is gone after this wait.
            pass
    for draft in drafts:
        fs.clear_draft(draft)


def clear_moved_draft(env: Env, move: ProjectMove) -> None:
    """The note names the file where it was before its project moved."""
    with _note_mutex(env):
        _clear_noted(env, move.apply)


def _note_mutex(env: Env) -> AbstractContextManager[None]:
    return fs.mutex(env.state_dir / "mutex" / "draft")


def _note(env: Env) -> Path:
    return env.state_dir / "being-written"


def _clear_noted(env: Env, where_now: Callable[[str], str] = str) -> None:
    with suppress(FileNotFoundError):
        if noted := _note(env).read_bytes():
            fs.delete_drafts_of(Path(where_now(os.fsdecode(noted))))
        _note(env).unlink()

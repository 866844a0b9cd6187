"""Taking up what an earlier command left: a journal, a removal, or a moved project's records."""

import os
from collections.abc import Iterator, Mapping
from contextlib import AbstractContextManager, contextmanager, suppress
from pathlib import Path
from typing import Any

from skillctl import fs
from skillctl.catalog.snapshot import Snapshot
from skillctl.env import Env
from skillctl.errors import SkillctlError
from skillctl.install import trash
from skillctl.install.journal import Journal
from skillctl.install.originals import ORIGINALS
from skillctl.install.target import InstallTarget, state_folder
from skillctl.install.transaction import Recovery, exclusive
from skillctl.state.document import read_document, string_list, write_document
from skillctl.state.projects import ProjectMove
from skillctl.state.scopes import Scope

_NO_PATHS = ("skills", "entries", "old_entry", "patches")
"""The keys of the records that hold a lock's entries, which stay as the lock has them."""


def recover_target(target: InstallTarget) -> Recovery:
    """Finish what a killed command left: its files first, then the choices of removed skills."""
    recovery, file = _recover_files(target), _removal_file(target)
    if file.exists():
        with _removal_mutex(target):
            if file.exists():  # A removal that was still running has deleted it by now.
                return Recovery(True, [*recovery.problems, *_finish_removal(target)])
    return recovery


def follow_move(env: Env, move: ProjectMove) -> None:
    """Put a moved project's trash, journal, copies and last installed versions under its path."""

    def moved(value: Any) -> Any:
        if isinstance(value, dict):
            return {key: it if key in _NO_PATHS else moved(it) for key, it in value.items()}
        if isinstance(value, list):
            return list(map(moved, value))
        return move.apply(value) if isinstance(value, str) else value

    target, old_folder = InstallTarget(env, Scope.PROJECT), state_folder(env, move.old)
    # Under another spelling of the path, a command may be running, and both may have records.
    is_respelled = env.is_project(str(move.old))
    with fs.mutex(target.mutex_file), fs.mutex(old_folder / target.mutex_file.name):
        for file in sorted(old_folder.glob("*.json")):
            document, new_file = moved(read_document(file)), target.state_dir / file.name
            if is_respelled:
                document = _with_skills_and_copies_of(read_document(new_file), document)
            write_document(new_file, document)
            file.unlink()
        with suppress(OSError):  # Without these copies, the sources are asked.
            fs.rename(*(state_folder(env, project) / ORIGINALS for project in move))
        trash.follow_move(env, move)


def _with_skills_and_copies_of(other: dict[str, Any], document: dict[str, Any]) -> dict[str, Any]:
    if "skills" in other:
        return document | {"skills": document.get("skills", {}) | other["skills"]}
    if "copies" in other:
        return document | {"copies": sorted({*document.get("copies", ()), *other["copies"]})}
    return document


@contextmanager
def forgetting(
    snapshot: Snapshot, target: InstallTarget, names: Mapping[str, str], *, agents: bool
) -> Iterator[None]:
    """During a removal, record the skills whose choices it must drop: their names, by folder.

    The choices go last, so that no skill is ever left in place without its `off`. If the command
    is killed before it drops them, the next one does so from this record.
    """
    with _removal_mutex(target):
        _finish_removal(target)
        record = {
            "folders": list(names),
            "names": list(names.values()),
            "agents": agents,
            "named": list(snapshot.named_agents),
        }
        write_document(_removal_file(target), record)
        try:
            yield
        except BaseException:
            with suppress(SkillctlError, OSError):  # Then the next command tries again.
                _finish_removal(target)
            raise
        _removal_file(target).unlink()


def names_gone(target: InstallTarget, names: Mapping[str, str]) -> list[str]:
    """Of these names, by folder, those that have none of their folders left."""
    lock = target.read_lock()
    left = {names[it] for it in names if it in lock or os.path.lexists(target.folder / it)}
    return [name for name in dict.fromkeys(names.values()) if name not in left]


def _recover_files(target: InstallTarget) -> Recovery:
    if not Journal.left_at(target):
        return Recovery(False, [])
    with exclusive(target) as recovery:
        return recovery


def _finish_removal(target: InstallTarget) -> list[SkillctlError]:
    file = _removal_file(target)
    if not (record := read_document(file)):
        return []
    from skillctl.choices import forget  # Its editors of settings are slow to load.

    _recover_files(target)  # The remover may have been killed while this process waited.
    folders, names, named = (
        string_list(record, key, file) for key in ("folders", "names", "named")
    )
    gone = names_gone(target, dict(zip(folders, names, strict=False)))
    snapshot = Snapshot(target.env, named_agents=named)
    problems = forget(snapshot, gone, target.scope, agents=bool(record.get("agents"))).errors
    file.unlink()
    return problems


def _removal_mutex(target: InstallTarget) -> AbstractContextManager[None]:
    return fs.mutex(target.state_dir / "removal-mutex")


def _removal_file(target: InstallTarget) -> Path:
    return target.unfinished_file("removal")

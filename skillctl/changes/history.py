"""The changes of the last 30 days, for `undo`: a file each, in the scope's state folder.

A change holds no file's contents. What `undo` needs of those waits in the trash, under `for-undo`.
"""

import os
import re
from contextlib import suppress
from datetime import UTC, datetime, timedelta
from pathlib import Path
from typing import NamedTuple

from msgspec import Struct

from skillctl import fs, limits
from skillctl.changes import disk
from skillctl.changes.steps import FileStep, Step, visible
from skillctl.changes.trash import trash_folder
from skillctl.env import Env
from skillctl.state.records import read_record, record_bytes
from skillctl.state.target import Target, targets_here

_VERSION = 1
_STAMP = "%Y%m%dT%H%M%S%f"


class Change(Struct, omit_defaults=True):
    """A plan as it is applied. It is the journal first, and then an entry of the history."""

    id: str
    """The id starts with the time, so that changes sort by id."""
    command: list[str]
    steps: list[Step]
    stages: list[Path] = []
    """For each step that moves a folder or a link, where it is staged."""
    texts: list[FileStep] = []
    """The exact bytes of each lock and choices file.

    They are used while nobody else writes to it.
    """
    new_folders: list[Path] = []
    """Parent folders that did not exist. They are deleted again when they are empty."""
    given_up: list[int] = []
    """The steps that a recovery could not make, by position."""
    undoes: str | None = None

    def __post_init__(self) -> None:
        """Check the ids: each gives a time, and names a folder that gets deleted."""
        for change_id in (self.id, self.undoes or self.id):
            if not re.fullmatch(r"\d{8}T\d{12}-[0-9a-f]+", change_id):
                raise ValueError("it has a malformed id")
            _time_of(change_id)

    @property
    def at(self) -> datetime:
        return _time_of(self.id)

    @property
    def steps_made(self) -> list[Step]:
        given_up = set(self.given_up)
        return [step for number, step in enumerate(self.steps) if number not in given_up]


class PastChange(NamedTuple):
    target: Target
    file: Path

    def read(self) -> Change | None:
        """The change; None if another command has just undone it."""
        change = read_change(self.target, self.file)
        if change is None and os.path.lexists(self.file):
            raise fs.damaged(self.file, "it is empty")
        if change and change.id != self.file.stem:
            raise fs.damaged(self.file, "its id is not its name")
        return change


def new_id(env: Env) -> str:
    """An id that sorts after every earlier one, even if the clock has been put back."""
    at = datetime.now(UTC)
    for newest in past_changes(targets_here(env))[:1]:
        with suppress(ValueError):
            at = max(at, _time_of(newest.file.name) + timedelta(microseconds=1))
    return f"{at:{_STAMP}}-{os.urandom(3).hex()}"


def read_change(target: Target, file: Path) -> Change | None:
    return read_record(file, Change, _VERSION, root=target.project)


def change_bytes(target: Target, change: Change) -> bytes:
    return record_bytes(change, _VERSION, root=target.project)


def kept_folder(target: Target, change_id: str) -> Path:
    """The folder for the files that a change displaced and that the trash does not list."""
    return _for_undo(target.env) / change_id


def past_changes(targets: list[Target]) -> list[PastChange]:
    """The changes that can still be undone, newest first."""
    oldest = _oldest_id()
    found = [
        PastChange(target, file)
        for target in targets
        for file in _folder(target).glob("[0-9]*.json")
        if file.name >= oldest
    ]
    return sorted(found, key=lambda past: past.file.name, reverse=True)


def record(target: Target, change: Change, journal: Path) -> None:
    """Make a finished journal the newest entry of the history.

    An `undo` is not recorded, and the entry that it took back is deleted. If part of the `undo` was
    given up, that entry stays, so that the next `undo` tries it again.
    """
    if change.undoes and not change.given_up:
        discard(target, change.undoes, _folder(target) / f"{change.undoes}.json")
    if change.undoes or not visible(change.steps_made):
        discard(target, change.id, journal)
        return
    _folder(target).mkdir(exist_ok=True)
    disk.rename(journal, _folder(target) / f"{change.id}.json")
    with suppress(OSError):  # Anything missed here expires after 30 days.
        _delete_written_files(target, change)
        _expire(target.env)


def discard(target: Target, change_id: str, file: Path) -> None:
    file.unlink(missing_ok=True)
    disk.delete_folder(kept_folder(target, change_id))


def _delete_written_files(target: Target, change: Change) -> None:
    """Delete the kept new versions. Only a recovery needed them; `undo` needs the old ones."""
    steps = [step for step in (*change.steps, *change.texts) if isinstance(step, FileStep)]
    for digest in {step.after for step in steps} - {step.before for step in steps}:
        if digest:
            (kept_folder(target, change.id) / digest).unlink(missing_ok=True)


def _expire(env: Env) -> None:
    oldest = _oldest_id()
    for target in targets_here(env):
        for file in _folder(target).glob("[0-9]*.json"):
            if file.name < oldest:
                file.unlink()
    for folder in _for_undo(env).glob("[0-9]*"):
        if folder.name < oldest:
            disk.delete_folder(folder)


def _time_of(change_id: str) -> datetime:
    return datetime.strptime(change_id.partition("-")[0], _STAMP).replace(tzinfo=UTC)


def _oldest_id() -> str:
    return f"{datetime.now(UTC) - timedelta(days=limits.TRASH_DAYS):{_STAMP}}"


def _folder(target: Target) -> Path:
    return target.state_dir / "history"


def _for_undo(env: Env) -> Path:
    return trash_folder(env) / "for-undo"

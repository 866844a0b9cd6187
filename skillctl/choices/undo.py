"""The undo records: each edit that skillctl has made to an agent's settings, and why."""

import json
import os
from collections.abc import Iterable
from contextlib import AbstractContextManager
from hashlib import sha256
from pathlib import Path
from typing import Any, NamedTuple

from skillctl import fs
from skillctl.env import Env
from skillctl.settingsfile.edits import SettingsEdit
from skillctl.settingsfile.files import SettingsFile, Syntax
from skillctl.settingsfile.splices import TextPatch
from skillctl.state.document import VERSION, read_document
from skillctl.state.projects import ProjectMove, pending_move
from skillctl.state.scopes import LASTING, Scope


class RecordedEdit(NamedTuple):
    """One edit, and the choice that it serves. It is stored as a row: only add fields last."""

    project: str | None
    """None for a global choice."""
    name: str
    enabled: bool
    edit: SettingsEdit

    @property
    def is_users_block(self) -> bool:
        """It changes nothing: `off` found this block already there, so `reset` leaves it."""
        return bool(self.edit.old == self.edit.new)


class UndoRecord(NamedTuple):
    """What skillctl has done to one settings file."""

    agent: str
    file: SettingsFile
    entries: tuple[RecordedEdit, ...] = ()
    """Oldest first."""
    created: tuple[str, ...] = ()
    """The real paths of the file and of the folders above it, if skillctl made them."""
    rewind: TextPatch | None = None
    """From the text last written back to the text before any edit.

    Reverting the edits restores values. This restores spelling and spacing too.
    """


class GoneProjectEdits(NamedTuple):
    """The edits that a project which is gone has left in one of the user's settings files."""

    project: Path
    agent: str
    file: Path
    names: list[str]


def left_behind(env: Env) -> list[GoneProjectEdits]:
    found = []
    for record in read_undo(env):
        if record.file.in_project:
            continue
        by_project: dict[str, list[str]] = {}
        for entry in record.entries:
            is_rule = not entry.edit.shared and not entry.is_users_block
            if entry.project and is_rule and not os.path.lexists(entry.project):
                by_project.setdefault(entry.project, []).append(entry.name)
        for project, repeated in by_project.items():
            names = list(dict.fromkeys(repeated))
            found.append(GoneProjectEdits(Path(project), record.agent, record.file.path, names))
    return found


def recorded_project(env: Env, scope: Scope) -> str | None:
    """The `project` of the edits that a scope's choices make."""
    return str(env.require_project()) if scope is Scope.PROJECT else None


def edited_skills(env: Env, records: Iterable[UndoRecord], scope: Scope) -> dict[str, set[str]]:
    """The skills for which a scope has edits to take back, each with the agents' ids."""
    if scope not in LASTING:
        return {}
    project = recorded_project(env, scope)
    found: dict[str, set[str]] = {}
    for record in records:
        for entry in record.entries:
            if entry.project == project and not entry.edit.shared:
                found.setdefault(entry.name, set()).add(record.agent)
    return found


def undo_mutex(env: Env) -> AbstractContextManager[None]:
    """It guards the records, the settings that they are about, and the scope files."""
    return fs.mutex(env.state_dir / "mutex" / "choices")


def read_undo(env: Env) -> list[UndoRecord]:
    """The records of every settings file, in every project."""
    move, records = pending_move(env), _in_one_spelling(env, _read_all(env))
    return [_after_move(record, move) if move else record for record in records]


def move_undo(env: Env, move: ProjectMove | None) -> None:
    """Store the project's records under its present path. The caller holds the mutex."""
    stored = {record.file.path: record for record in _read_all(env)}
    records = {record.file.path: record for record in _in_one_spelling(env, stored.values())}
    for record in list(records.values()):
        if move and (moved := _after_move(record, move)) != record:
            del records[record.file.path]
            records[moved.file.path] = moved
    for path, record in records.items():
        if record != stored.get(path):
            write_undo(env, record)
    for path in stored.keys() - records.keys():
        write_undo(env, stored[path]._replace(entries=()))


def _in_one_spelling(env: Env, records: Iterable[UndoRecord]) -> list[UndoRecord]:
    """The records with the project's path as it is spelled here, and one record for each file."""
    by_path: dict[Path, UndoRecord] = {}
    for stored in records:
        record = stored
        for project in {entry.project for entry in stored.entries} - {str(env.project)}:
            if project and env.is_project(project):
                record = _after_move(record, ProjectMove(Path(project), env.require_project()))
        if other := by_path.get(record.file.path):
            entries = (*other.entries, *(it for it in record.entries if it not in other.entries))
            created = other.created or record.created
            record = record._replace(entries=entries, created=created, rewind=None)
        by_path[record.file.path] = record
    return list(by_path.values())


def write_undo(env: Env, record: UndoRecord) -> None:
    """Store a record, or delete it if it has no edits left."""
    file = record.file
    path = env.state_dir / "undo" / f"{sha256(os.fsencode(file.path)).hexdigest()[:32]}.json"
    if not record.entries:
        path.unlink(missing_ok=True)
        return
    fields = {
        "version": VERSION,
        "agent": record.agent,
        "file": {
            "path": str(file.path),
            "syntax": file.syntax,
            "in_project": file.in_project,
            "seed": file.seed,
        },
        "entries": record.entries,
        "created": record.created,
        # Older releases need this key. With null in it they revert the entries.
        "rewind": None,
        "splices": record.rewind,
    }
    # Not indented: a glob can make ten thousand entries, and indenting takes ten times as long.
    fs.write_atomic(path, json.dumps(fields).encode())


def _after_move(record: UndoRecord, move: ProjectMove) -> UndoRecord:
    old, new = map(str, move)
    if all(entry.project != old for entry in record.entries):
        return record
    entries = tuple(it._replace(project=new) if it.project == old else it for it in record.entries)
    if not record.file.in_project:
        return record._replace(entries=entries)
    file = record.file._replace(path=Path(move.apply(str(record.file.path))))
    created = tuple(map(move.apply, record.created))
    return record._replace(file=file, entries=entries, created=created)


def _read_all(env: Env) -> list[UndoRecord]:
    records = map(_read, sorted((env.state_dir / "undo").glob("[!.]*.json")))
    return [record for record in records if record]


def _read(path: Path) -> UndoRecord | None:
    fields = read_document(path)
    if not fields:  # Another command has just removed it.
        return None
    try:
        file = fields["file"]
        return UndoRecord(
            fields["agent"],
            SettingsFile(
                Path(file["path"]), Syntax(file["syntax"]), file["in_project"], file["seed"]
            ),
            tuple(
                RecordedEdit(project, name, enabled, SettingsEdit(tuple(container), *rest))
                for project, name, enabled, (container, *rest) in fields["entries"]
            ),
            tuple(fields["created"]),
            _read_rewind(fields),
        )
    except (LookupError, TypeError, ValueError):
        hint = "move it away; reset then leaves the edits that it recorded as they are"
        raise fs.damaged(path, "it is not an undo record", hint) from None


def _read_rewind(fields: dict[str, Any]) -> TextPatch | None:
    if fields["rewind"]:  # Older releases stored one splice, from the first edit to the last.
        digest, start, end, text = fields["rewind"]
        return TextPatch.from_json([digest, [[start, end, [text]]]])
    return TextPatch.from_json(fields["splices"]) if fields.get("splices") else None

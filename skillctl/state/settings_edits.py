"""Each edit that skillctl has made to an agent's settings, and why. `reset` takes them back."""

import os
from collections.abc import Callable, Iterable, Sequence
from functools import lru_cache, reduce
from hashlib import sha256
from pathlib import Path
from typing import Any, NamedTuple

from msgspec import Struct, ValidationError
from msgspec.structs import astuple

from skillctl import fs
from skillctl.env import Env
from skillctl.settingsfile.edits import SettingsEdit
from skillctl.settingsfile.files import SettingsFile, Syntax
from skillctl.settingsfile.splices import Splice, TextPatch
from skillctl.state.document import parse_document, read_document
from skillctl.state.projects import Project, keys_here, place_of, this_project
from skillctl.state.records import as_record
from skillctl.state.scopes import LASTING, Scope

_VERSION = 1


class RecordedEdit(NamedTuple):
    """One edit, and the choice that it serves. It is stored as a row: only add fields last."""

    project: str | None
    """The project's key; None for a global choice."""
    name: str
    enabled: bool
    edit: SettingsEdit

    @property
    def is_users_block(self) -> bool:
        """Whether `off` found the block already there. `reset` leaves such a block alone."""
        return bool(self.edit.old == self.edit.new)


class EditRecord(NamedTuple):
    """What skillctl has done to one settings file."""

    agent: str
    file: SettingsFile
    entries: tuple[RecordedEdit, ...] = ()
    """Oldest first."""
    created: tuple[Path, ...] = ()
    """The real paths of the file and of the folders above it, if skillctl made them."""
    rewind: TextPatch | None = None
    """From the text last written back to the text before any edit.

    Reverting the edits restores values. This restores spelling and spacing too.
    """

    @property
    def projects(self) -> set[str]:
        return {entry.project for entry in self.entries if entry.project}

    def lacking_in(self, other: "EditRecord") -> list[RecordedEdit]:
        """Its entries that the other record does not have."""
        theirs = set(map(repr, other.entries))  # An edit's value may be a dict, which has no hash.
        return [entry for entry in self.entries if repr(entry) not in theirs]


class _StoredFile(Struct):
    path: Path
    syntax: Syntax
    in_project: bool
    seed: str


class _StoredRecord(Struct):
    """An `EditRecord` as its file has it."""

    agent: str
    file: _StoredFile
    entries: tuple[RecordedEdit, ...]
    created: tuple[Path, ...]
    splices: TextPatch | None = None
    rewind: tuple[str, int, int, str] | None = None
    """What version 0.1.0 has in place of `splices`: one splice, from the first edit to the last."""


class GoneProjectEdits(NamedTuple):
    """The edits that a project which is gone has left in one of the user's settings files."""

    project: str
    record: EditRecord
    names: list[str]


def left_behind(env: Env) -> list[GoneProjectEdits]:
    found = []
    for record in read_edit_records(env):
        projects = () if record.file.in_project else sorted(record.projects)
        for key in set(projects) - keys_here(env, set(projects)):
            rules = (
                entry for entry in record.entries if not (entry.edit.shared or entry.is_users_block)
            )
            names = list(dict.fromkeys(rule.name for rule in rules if rule.project == key))
            if names and place_of(env, key) is None:
                found.append(GoneProjectEdits(key, record, names))
    return sorted(found, key=lambda left: left.project)


def recorded_project(env: Env, scope: Scope) -> str | None:
    """The `project` of the edits that a scope's choices make."""
    return this_project(env).key if scope is Scope.PROJECT else None


def edited_skills(env: Env, records: Iterable[EditRecord], scope: Scope) -> dict[str, set[str]]:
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


def records_folder(env: Env) -> Path:
    return env.state_dir / "undo"


def read_edit_records(env: Env, *, of_all_projects: bool = False) -> list[EditRecord]:
    """The records of the user's settings files, and of this project's."""
    here = {this_project(env).key} if env.project else set()
    by_file: dict[tuple[Path, bool], EditRecord] = {}
    for record in _stored_records(env).values():
        is_anothers = record.file.in_project and record.projects.isdisjoint(here)
        if of_all_projects or not is_anothers:
            key = record.file.path, is_anothers
            by_file[key] = _merged(by_file[key], record) if key in by_file else record
    return list(by_file.values())


def record_like(env: Env, *records: EditRecord) -> EditRecord:
    """What is stored now for the file that these records are about."""
    stored = _stored_like(env, records).values()
    return reduce(_merged, stored) if stored else EditRecord(records[0].agent, records[0].file)


def record_files(env: Env, old: EditRecord, new: EditRecord) -> dict[Path, dict[str, Any] | None]:
    """What the files of records must hold for `new` to replace `old`. None deletes one."""
    outdated: dict[Path, dict[str, Any] | None] = dict.fromkeys(_stored_like(env, (old, new)))
    if not new.entries:
        return outdated
    if new.file.in_project and env.project and this_project(env).key in new.projects:
        new = _with_paths(new, this_project(env).stored)
    name = f"{sha256(os.fsencode(new.file.path)).hexdigest()[:32]}.json"
    fields = {
        "version": _VERSION,
        "agent": new.agent,
        "file": {**new.file._asdict(), "path": str(new.file.path)},
        "entries": new.entries,
        "created": list(map(str, new.created)),
        "splices": new.rewind,
    }
    outdated.pop(file := records_folder(env) / name, None)
    stored = read_document(file, _VERSION)  # Its unknown keys stay.
    stored.pop("rewind", None)
    return {file: stored | fields, **outdated}


def _stored_like(env: Env, records: Sequence[EditRecord]) -> dict[Path, EditRecord]:
    file, projects = records[0].file, set[str]().union(*(record.projects for record in records))
    return {
        path: record
        for path, record in _stored_records(env).items()
        if record.file.path == file.path and (record.projects & projects or not file.in_project)
    }


def _stored_records(env: Env) -> dict[Path, EditRecord]:
    """The records, by the file that holds each.

    This project's records get its current key and paths.
    """
    files = sorted(records_folder(env).glob("[!.]*.json"))
    records = {file: record for file in files if (record := _parse(file, fs.read_text(file)))}
    for key in keys_here(env, set[str]().union(*(record.projects for record in records.values()))):
        project = this_project(env)
        for file, record in records.items():
            if key in record.projects:
                records[file] = _as_of(record, project._replace(key=key), project.key)
    return records


def _as_of(record: EditRecord, stored_as: Project, key: str) -> EditRecord:
    if record.file.in_project:
        record = _with_paths(record, stored_as.actual)
    if stored_as.key == key:
        return record
    entries = (
        entry._replace(project=key) if entry.project == stored_as.key else entry
        for entry in record.entries
    )
    return record._replace(entries=tuple(entries))


def _with_paths(record: EditRecord, spelled: Callable[[Path], Path]) -> EditRecord:
    file = record.file._replace(path=spelled(record.file.path))
    return record._replace(file=file, created=tuple(map(spelled, record.created)))


def _merged(one: EditRecord, other: EditRecord) -> EditRecord:
    """Version 0.1.0 kept a record for each spelling of a project's path."""
    entries = (*one.entries, *other.lacking_in(one))
    return one._replace(entries=entries, created=one.created or other.created, rewind=None)


@lru_cache(maxsize=32)
def _parse(path: Path, text: str | None) -> EditRecord | None:
    """Cached, since all records are read again for each settings file that a command writes."""
    fields = parse_document(path, text, _VERSION)
    if not fields:  # Another command has just removed it.
        return None
    try:
        stored = as_record(fields, _StoredRecord)
    except ValidationError as error:
        hint = "move it away; reset then leaves the edits that it recorded as they are"
        raise fs.damaged(path, f"it is not an undo record: {error}", hint) from None
    file = SettingsFile(*astuple(stored.file))
    rewind = stored.splices
    if stored.rewind:
        digest, start, end, text = stored.rewind
        rewind = TextPatch(digest, (Splice(start, end, (text,)),))
    return EditRecord(stored.agent, file, stored.entries, stored.created, rewind)

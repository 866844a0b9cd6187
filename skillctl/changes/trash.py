"""Where everything that is replaced or removed goes: a folder per item, with a record beside it."""

import os
from collections import Counter
from collections.abc import Mapping, Sequence
from contextlib import suppress
from dataclasses import dataclass, replace
from datetime import UTC, datetime, timedelta
from pathlib import Path
from typing import Any

import msgspec

from skillctl import fs, limits
from skillctl.changes import disk
from skillctl.env import Env
from skillctl.errors import SkillctlError
from skillctl.files.compare import FolderFiles
from skillctl.files.content import digest
from skillctl.files.edits import holds_only
from skillctl.skillfile.names import folder_name
from skillctl.state.document import document_bytes, read_document
from skillctl.state.lock import LockEntry, entry_json, parse_entry
from skillctl.state.patch_format import patch_digest
from skillctl.state.projects import keys_here, this_project
from skillctl.state.records import as_record, read_record
from skillctl.state.scopes import Scope
from skillctl.state.syntax import is_folder_name
from skillctl.state.target import Target

_VERSION = 1
_RECORD = "record.json"
_FILES = "files"
_DISCARDED = ".discarded"


class _StoredRecord(msgspec.Struct):
    """An item's record as its file has it. `TrashItem` explains the fields."""

    name: str
    project: str | None
    reason: str
    at: datetime
    expires: datetime | None
    locked: dict[str, Any] | None
    edited: bool = False
    choice: tuple[str, bool] | None = None
    links: dict[str, bool] | None = None
    path: str | None = None
    ignored: tuple[str, ...] = ()
    agent_choices: tuple[tuple[str, str, bool], ...] = ()
    global_offs: tuple[tuple[str, str], ...] = ()


@dataclass(frozen=True)
class TrashItem:
    folder: Path
    name: str
    project: str | None
    """The project's key; None for a global skill."""
    reason: str
    at: datetime
    expires: datetime | None
    locked: LockEntry | None
    edited: bool
    record: Mapping[str, Any]
    """The record as it is stored."""
    choice: tuple[str, bool] | None
    """The skill's name and the choice that was dropped with it."""
    links: Mapping[str, bool] | None
    """The agents whose links went with it, each with whether that was a copy; None if unknown."""
    path: str | None = None
    """Where it was, if not in the scope's skills folder. Inside a project it is relative."""
    ignored: Sequence[str] = ()
    """The private files that git ignored there."""
    agent_choices: Sequence[tuple[str, str, bool]] = ()
    """The choices for one agent that were dropped with it: the skill, the agent and the choice."""
    global_offs: Sequence[tuple[str, str]] = ()
    """The global offs that were dropped with a project's skill: the skill and the agent."""
    age_rank: int = 1
    """Among the items of its name and scope: 1 is the newest."""

    @property
    def label(self) -> str:
        """The name that `restore` takes for it."""
        return self.name if self.age_rank == 1 else f"{self.name}@{self.age_rank}"

    @property
    def files(self) -> Path:
        return files_of(self.folder)

    def place(self, env: Env) -> Path:
        """Where it was, and goes back to."""
        target = Target(env, Scope.PROJECT if self.project else Scope.GLOBAL)
        return target.base / self.path if self.path else target.folder / self.name

    def is_from(self, target: Target) -> bool:
        return self.project == (target.identity and target.identity.key)


def trash_folder(env: Env) -> Path:
    return env.data_dir / "trash"


def files_of(item: Path) -> Path:
    """The folder with an item's files. It exists only once the files are complete."""
    return item / _FILES


def name_of(item: Path) -> str:
    """The skill's name; empty if the item is gone, or its record cannot be read."""
    return record.name if (record := _read_record(item)) else ""


def ignored_in(item: Path) -> tuple[str, ...]:
    """The item's private files that git ignored where it was."""
    return record.ignored if (record := _read_record(item)) else ()


def new_item(env: Env, name: str) -> Path:
    stamp = f"{datetime.now(UTC):%Y%m%dT%H%M%S}-{os.urandom(3).hex()}"
    return trash_folder(env) / f"{stamp}-{folder_name(name)[:40]}"


def read_trash(env: Env) -> list[TrashItem]:
    """The items, newest first. One whose record cannot be read is left out, and never expires."""
    items = []
    for record in trash_folder(env).glob(f"*/{_RECORD}"):
        if os.path.lexists(record.with_name(_FILES)) and record.parent.suffix != _DISCARDED:
            with suppress(SkillctlError, msgspec.ValidationError, ValueError, OverflowError):
                items.append(_read_item(record))
    if here := keys_here(env, {item.project for item in items if item.project}):
        key = this_project(env).key
        items = [replace(item, project=key) if item.project in here else item for item in items]
    items.sort(key=lambda item: item.at, reverse=True)
    seen: Counter[tuple[str, str]] = Counter()
    for n, item in enumerate(items):
        seen[same := (item.name, str(item.project))] += 1
        items[n] = replace(item, age_rank=seen[same])
    return items


def new_record(
    target: Target,
    name: str,
    place: Path,
    reason: str,
    locked: LockEntry | None,
    *,
    edited: bool,
    is_replaceable: bool = False,
    ignored: Sequence[str] = (),
) -> dict[str, Any]:
    """The record of what was at `place`. It expires only if its source could give it all back."""
    now = datetime.now(UTC)
    expires = now + timedelta(days=limits.TRASH_DAYS)
    record: dict[str, object] = {
        "name": name,
        "project": target.identity and target.identity.key,
        "reason": reason,
        "edited": edited,
        "at": now.isoformat(),
        "expires": expires.isoformat() if is_replaceable else None,
        "locked": locked and entry_json(locked),
    }
    if ignored:
        record["ignored"] = ignored
    if place != target.real_folder / name:
        is_in_project = target.project and place.is_relative_to(target.project)
        record["path"] = str(place.relative_to(target.base) if is_in_project else place)
    return record


def write_record(item: Path, record: dict[str, Any]) -> None:
    """Start an item. It is not listed until it has its files."""
    disk.delete_folder(item)
    disk.make_hidden_folder(item)
    disk.write_atomic(item / _RECORD, document_bytes(record, _VERSION))


def keep_file(env: Env, skill: str, file: Path, data: bytes, *, is_patch: bool) -> None:
    """Put one file in the trash.

    It is not an item: `restore` does not list it, and it never expires.
    """
    if is_patch:
        kept = trashed_patch(env, skill, patch_digest(data))
    else:
        kept = _trashed_files(env) / f"{digest(data)[:12]}-{file.name}"
    disk.make_hidden_folder(kept.parent)
    disk.write_atomic(kept, data)


def single_file_folders(env: Env) -> list[Path]:
    """The folders in which `keep_file` has put something."""
    folders = (_trashed_files(env), trashed_patches(env))
    return [folder for folder in folders if any(folder.glob("*-*"))]


def _trashed_files(env: Env) -> Path:
    return trash_folder(env) / "files"


def trashed_patches(env: Env) -> Path:
    return trash_folder(env) / "patches"


def trashed_patch(env: Env, name: str, sha256: str) -> Path:
    return trashed_patches(env) / f"{folder_name(name)[:40]}-{sha256[:12]}.patch"


def copy_in(item: Path, source: Path) -> None:
    disk.copy_as_is(source, item / "partial")
    disk.flush(item / "partial")
    disk.rename(item / "partial", files_of(item))


def discard(item: Path) -> None:
    """Delete an item. It is renamed first, so that half of an item is never offered."""
    if os.path.lexists(item):
        disk.rename(item, discarded(item))
    disk.delete_folder(discarded(item))


def discarded(item: Path) -> Path:
    return item.with_name(item.name + _DISCARDED)


def expire(env: Env) -> None:
    """Delete the old items that a git source can give back, if they are still unedited."""
    now = datetime.now(UTC)
    for item in read_trash(env):
        is_due = item.expires and item.expires <= now
        if is_due and item.locked and holds_only(FolderFiles(item.files), item.locked.skill_files):
            with suppress(OSError):
                discard(item.folder)
    for leftover in trash_folder(env).glob(f"*{_DISCARDED}"):
        with suppress(OSError):
            disk.delete_folder(leftover)


def _read_record(item: Path) -> _StoredRecord | None:
    """None if the item is gone, or its record cannot be read."""
    with suppress(SkillctlError):
        return read_record(item / _RECORD, _StoredRecord, _VERSION)
    return None


def _read_item(file: Path) -> TrashItem:
    document = read_document(file, _VERSION)
    record = as_record(document, _StoredRecord)
    if not is_folder_name(record.name):
        raise fs.damaged(file, "it names no skill")
    return TrashItem(
        file.parent,
        record.name,
        record.project,
        record.reason,
        record.at.astimezone(UTC),
        record.expires and record.expires.astimezone(UTC),
        parse_entry(record.name, record.locked, file) if record.locked else None,
        record.edited,
        document,
        record.choice,
        record.links,
        record.path,
        record.ignored,
        record.agent_choices,
        record.global_offs,
    )

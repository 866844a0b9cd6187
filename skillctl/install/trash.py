"""Where everything that is replaced or removed goes: a folder per item, with a record beside it."""

import os
from collections import Counter
from collections.abc import Sequence
from contextlib import suppress
from dataclasses import dataclass, replace
from datetime import UTC, datetime, timedelta
from pathlib import Path

from skillctl import fs
from skillctl.env import Env
from skillctl.errors import SkillctlError
from skillctl.fs import copy_as_is, delete_folder
from skillctl.install import limits
from skillctl.install.edits import holds_only
from skillctl.install.target import InstallTarget, folder_name
from skillctl.state.document import read_document, string_list, write_document
from skillctl.state.lock import LockEntry, entry_json, parse_entry
from skillctl.state.projects import ProjectMove, pending_move
from skillctl.state.scopes import Scope
from skillctl.state.syntax import is_folder_name

_RECORD = "record.json"
_FILES = "files"
_DISCARDED = ".discarded"


@dataclass(frozen=True)
class TrashItem:
    folder: Path
    name: str
    project: str | None
    """None for a global skill."""
    reason: str
    at: datetime
    expires: datetime | None
    locked: LockEntry | None
    edited: bool
    path: str | None = None
    """Where it was, if not in the scope's skills folder. Inside a project it is relative."""
    ignored: Sequence[str] = ()
    """The private files that git ignored there."""
    age_rank: int = 1
    """Among the items of its name and scope: 1 is the newest."""

    @property
    def label(self) -> str:
        """What `restore` knows it by."""
        return self.name if self.age_rank == 1 else f"{self.name}@{self.age_rank}"

    @property
    def files(self) -> Path:
        return files_of(self.folder)

    def place(self, env: Env) -> Path:
        """Where it was, and goes back to."""
        target = InstallTarget(env, Scope.PROJECT if self.project else Scope.GLOBAL)
        return target.base / self.path if self.path else target.folder / self.name

    def is_from(self, target: InstallTarget) -> bool:
        return self.project == (target.project and str(target.project))


def trash_folder(env: Env) -> Path:
    return env.data_dir / "trash"


def files_of(item: Path) -> Path:
    """It exists only once it is whole."""
    return item / _FILES


def name_of(item: Path) -> str:
    """Empty if the item is gone, or its record cannot be read."""
    with suppress(SkillctlError):
        return str(read_document(item / _RECORD).get("name", ""))
    return ""


def new_item(env: Env, name: str) -> Path:
    stamp = f"{datetime.now(UTC):%Y%m%dT%H%M%S}-{os.urandom(3).hex()}"
    return trash_folder(env) / f"{stamp}-{folder_name(name)[:40]}"


def read_trash(env: Env) -> list[TrashItem]:
    """Newest first. An item whose record cannot be read is passed over, and never expires."""
    items = []
    for record in trash_folder(env).glob(f"*/{_RECORD}"):
        if os.path.lexists(record.with_name(_FILES)) and record.parent.suffix != _DISCARDED:
            with suppress(SkillctlError, LookupError, TypeError, ValueError):
                items.append(_read_item(record))
    if move := pending_move(env):
        old, new = map(str, move)
        items = [replace(it, project=new) if it.project == old else it for it in items]
    here = set(filter(env.is_project, {it.project for it in items if isinstance(it.project, str)}))
    items = [replace(it, project=str(env.project)) if it.project in here else it for it in items]
    items.sort(key=lambda item: item.at, reverse=True)
    seen: Counter[tuple[str, str]] = Counter()
    for n, item in enumerate(items):
        seen[key := (item.name, str(item.project))] += 1
        items[n] = replace(item, age_rank=seen[key])
    return items


def write_record(
    item: Path,
    target: InstallTarget,
    *,
    name: str,
    place: Path,
    reason: str,
    locked: LockEntry | None,
    edited: bool,
    is_replaceable: bool,
    ignored: Sequence[str],
) -> None:
    """Start an item for what was at `place`. It is not listed until it has its files.

    It expires only if its source could give all of it back.
    """
    now = datetime.now(UTC)
    expires = now + timedelta(days=limits.TRASH_DAYS)
    record: dict[str, object] = {
        "name": name,
        "project": target.project and str(target.project),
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
    delete_folder(item)
    write_document(item / _RECORD, record)
    (item / ".gitignore").write_bytes(b"*\n")  # The home folder may be a repository.


def copy_in(item: Path, source: Path) -> None:
    copy_as_is(source, item / "partial")
    fs.rename(item / "partial", files_of(item))


def discard(item: Path) -> None:
    """Renamed first, so that half of an item is never offered for restoring."""
    if os.path.lexists(item):
        fs.rename(item, discarded(item))
    delete_folder(discarded(item))


def discarded(item: Path) -> Path:
    return item.with_name(item.name + _DISCARDED)


def expire(env: Env) -> None:
    """Delete the old items that a git source can give back, if they are still unedited."""
    now = datetime.now(UTC)
    # Another scope's command may be doing the same; what is missed goes next time.
    for item in read_trash(env):
        is_due = item.expires and item.expires <= now
        if is_due and item.locked and holds_only(item.files, item.locked):
            with suppress(OSError):
                discard(item.folder)
    for leftover in trash_folder(env).glob(f"*{_DISCARDED}"):
        with suppress(OSError):
            delete_folder(leftover)


def follow_move(env: Env, move: ProjectMove) -> None:
    for file in trash_folder(env).glob(f"*/{_RECORD}"):
        with suppress(SkillctlError):
            if (record := read_document(file)).get("project") == str(move.old):
                write_document(file, {**record, "project": str(move.new)})


def _read_item(file: Path) -> TrashItem:
    record = read_document(file)
    name, expires, locked = record["name"], record["expires"], record["locked"]
    if not isinstance(name, str) or not is_folder_name(name):
        raise fs.damaged(file, "it names no skill")
    return TrashItem(
        file.parent,
        name,
        record["project"],
        str(record["reason"]),
        datetime.fromisoformat(record["at"]).astimezone(UTC),
        datetime.fromisoformat(expires).astimezone(UTC) if expires else None,
        parse_entry(name, locked, file) if locked else None,
        bool(record.get("edited")),
        record.get("path"),
        string_list(record, "ignored", file),
    )

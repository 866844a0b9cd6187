"""Cleaning up after version 0.1.0 was killed.

Its change is not finished. All that it had staged or displaced goes to the trash, where `restore`
finds it.
"""

import os
from collections.abc import Iterator
from contextlib import suppress
from datetime import UTC, datetime, timedelta
from pathlib import Path
from typing import Any

from skillctl import fs
from skillctl.changes import disk, trash
from skillctl.env import Env
from skillctl.errors import SkillctlError
from skillctl.files.compare import FolderFiles
from skillctl.files.edits import edits_of
from skillctl.files.walk import read_regular
from skillctl.shell import Hint
from skillctl.state.document import read_document
from skillctl.state.lock import parse_entry
from skillctl.state.patch_format import patch_digest
from skillctl.state.scopes import scope_file
from skillctl.state.settings_edits import records_folder
from skillctl.state.target import Target

PREFIX = "unfinished-"


def trash_leftovers(target: Target) -> list[SkillctlError]:
    """Move what the old journals name to the trash. Returns a warning for each skill."""
    names: dict[str, None] = {}
    for file in sorted(target.state_dir.glob(f"{PREFIX}*.json")):
        try:
            journal = read_document(file, version=1)
            for move in journal.get("moves", ()):
                names |= dict.fromkeys(_trash_move(target, move, journal, file))
            for move in journal.get("moves", ()):
                disk.delete_folder(_here(target, move["stage"]).parent)
                if (item := move.get("trash_item")) and not _has_files(item):
                    trash.discard(Path(item))
            for swap in journal.get("patches", ()):
                _take_back_patch(target, swap)
        except (KeyError, TypeError):
            raise fs.damaged(file, "it is not a journal") from None
        _delete_temporaries(target)
        file.unlink()
    hint = Hint(target.command("restore"), " lists the trash; then repeat the command")
    fact = "an older skillctl was cut short while it changed {}; what it set aside is in the trash"
    return [SkillctlError("changed-meanwhile", fact.format(name), hint) for name in names]


def temporary_note(env: Env) -> Path:
    """The file in which version 0.1.0 noted the path that it was writing."""
    return env.state_dir / "being-written"


def clear_noted_temporary(note: Path) -> None:
    if note.name == "being-written":
        with suppress(OSError):
            disk.delete_temporaries_of(Path(os.fsdecode(note.read_bytes())))


def _trash_move(
    target: Target, move: dict[str, Any], journal: dict[str, Any], file: Path
) -> Iterator[str]:
    """Copy a move's staged files to the trash. Yields the skill's name for each item there."""
    place, stage = _here(target, move["target"]), _here(target, move["stage"])
    name = move.get("skill") or place.name
    sides = {
        Path(f"{stage}.new"): journal["entries"].get(name),
        Path(f"{stage}.parts", "files"): move.get("old_entry"),
        Path(f"{stage}.old"): move.get("old_entry"),
    }
    items = (item.at for item in trash.read_trash(target.env) if item.name == name)
    began = datetime.fromtimestamp(file.stat().st_mtime, UTC)
    before_the_change = (min((began, *items)) - timedelta(seconds=1)).isoformat()
    for aside, entry in sides.items():
        if os.path.lexists(aside) and not aside.is_symlink():
            is_skill = entry and not move.get("is_link_place")
            locked = parse_entry(name, entry, file) if is_skill else None
            edited = bool(locked and edits_of(FolderFiles(aside), locked.skill_files))
            record = trash.new_record(target, name, place, "replaced", locked, edited=edited)
            # `restore` takes the newest item, which must be the user's own folder.
            if move.get("is_link_place") or aside.suffix == ".new":
                record["at"] = before_the_change
            item = trash.new_item(target.env, name)
            trash.write_record(item, record)
            trash.copy_in(item, aside)
            yield name
    if move.get("trash_item") and _has_files(move["trash_item"]):
        yield name


def _take_back_patch(target: Target, swap: dict[str, Any]) -> None:
    """Put the old patch back if the new one was written and the lock was not."""
    name, file = swap["name"], target.patch_file(swap["name"])
    if target.project:
        fs.require_inside(file, target.project)
    disk.delete_temporaries_of(file)
    # The journal has a character for each byte.
    old, new = (
        None if swap[key] is None else swap[key].encode("latin-1") for key in ("old", "new")
    )
    locked = target.read_lock().get(name)
    wanted = locked.patch.sha256 if locked and locked.patch else None
    if old == new or read_regular(file) != new or wanted != (patch_digest(old) if old else None):
        return
    if new is not None:
        trash.keep_file(target.env, name, file, new, is_patch=True)
    if old is None:
        file.unlink()
    else:
        disk.write_atomic(file, old)


def _delete_temporaries(target: Target) -> None:
    """Delete temporary files. Any beside the lock or the choices would be committed otherwise."""
    env = target.env
    for file in (target.lock_file, scope_file(env, target.scope)):
        disk.delete_temporaries_of(fs.real_path(file))
    for folder in (records_folder(env), trash.trashed_patches(env)):
        for temporary in disk.temporaries_in(folder):
            disk.clear_temporary(temporary)


def _has_files(item: str) -> bool:
    return os.path.lexists(trash.files_of(Path(item)))


def _here(target: Target, stored: str) -> Path:
    return target.identity.actual(Path(stored)) if target.identity else Path(stored)

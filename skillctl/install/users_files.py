"""Carrying a user's own ignored files, such as `.env`, into the next version of a skill."""

import os
from collections.abc import Collection
from pathlib import Path

from skillctl import fs
from skillctl.install.edits import users_files
from skillctl.install.plan import Writer
from skillctl.install.sources.base import steps_to
from skillctl.state.lock import LockEntry


def keeping_users_files(write: Writer, folder: Path, installed: LockEntry) -> Writer:
    """A writer of the new version that also copies the user's files from the old one's folder."""

    def write_with_users_files(staged: Path) -> None:
        write(staged)
        for path in users_files(folder, installed):
            copy = staged / path
            if not os.path.lexists(copy) and fs.nearest_existing(copy).is_dir():
                copy.parent.mkdir(parents=True, exist_ok=True)
                fs.copy_as_is(folder / path, copy)

    return write_with_users_files


def in_the_way(folder: Path, installed: LockEntry, new_files: Collection[str]) -> tuple[str, ...]:
    """The user's files at whose path the new version has something of its own."""
    taken = {step for path in new_files for step in steps_to(path)}
    return tuple(
        path
        for path in users_files(folder, installed)
        if path in taken or any(step in new_files for step in steps_to(path))
    )

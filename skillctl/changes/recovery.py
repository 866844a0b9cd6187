"""Taking turns with other commands, and finishing what a killed one has left."""

import os
from collections.abc import Callable, Iterator
from contextlib import contextmanager, suppress
from pathlib import Path

from skillctl.changes import disk, older_journals
from skillctl.changes.journal import Journal
from skillctl.env import Env
from skillctl.errors import SkillctlError, from_os_error
from skillctl.state.target import Target, targets_here

Notify = Callable[[str, str, str | None], None]
"""Tells the user something at once: a severity ("note" or "warning"), a message and a hint."""


def recover(env: Env, notify: Notify) -> None:
    """Finish any killed change. Call this before reading anything that a change writes."""
    if _leftovers(env) or has_unfinished_change(env):
        with exclusive(env, notify):
            pass


def has_unfinished_change(env: Env) -> bool:
    """Whether a command in this project or the global scope was killed, or is still running."""
    return any(map(_has_journal, targets_here(env)))


@contextmanager
def exclusive(env: Env, notify: Notify) -> Iterator[None]:
    """Wait for any other changing command, and finish any that was killed.

    A scope that cannot be recovered gives a warning here. It stops only a change to that scope.
    """
    with disk.mutex(env.state_dir / "mutex" / "changes"):
        # These folders hold copies of skills that other users may not have been able to read.
        disk.close_to_others(env.state_dir)
        disk.close_to_others(env.data_dir)
        for temporary in _leftovers(env):
            older_journals.clear_noted_temporary(temporary)
            disk.clear_temporary(temporary)
        for target in filter(_has_journal, targets_here(env)):
            _recover_scope(target, notify)
        yield


def finish_journal(target: Target) -> list[SkillctlError]:
    """Finish a scope's killed change, and return the warnings. The caller holds the mutex."""
    warnings = older_journals.trash_leftovers(target)
    if journal := Journal.left_at(target):
        journal.recover()
        warnings += journal.warnings
    return warnings


def _recover_scope(target: Target, notify: Notify) -> None:
    try:
        warnings = finish_journal(target)
    except (SkillctlError, OSError) as error:
        why = from_os_error(error)
        notify("warning", f"an install is unfinished: {why.message}", why.hint)
        return
    folder = target.env.shorten(target.folder)
    notify("note", f"a command was cut short; {folder} is in order again", None)
    for warning in warnings:
        notify("warning", warning.message, warning.hint)


def _has_journal(target: Target) -> bool:
    with suppress(OSError):
        names = os.listdir(target.state_dir)
        return any(name.startswith(("journal-", older_journals.PREFIX)) for name in names)
    return False


def _leftovers(env: Env) -> list[Path]:
    """The half-written files of a command that was killed before it had a journal."""
    folders = [env.state_dir, *(target.state_dir for target in targets_here(env))]
    temporaries = [temporary for folder in folders for temporary in disk.temporaries_in(folder)]
    return temporaries + [
        file for file in [older_journals.temporary_note(env)] if os.path.lexists(file)
    ]

"""What every changing command does first: follow a moved project, and finish a killed command."""

import os
from collections.abc import Callable
from contextlib import suppress
from pathlib import Path

from skillctl import fs
from skillctl.env import Env
from skillctl.errors import SkillctlError, from_os_error
from skillctl.install.target import any_unfinished, targets_here
from skillctl.state.drafts import clear_drafts, clear_moved_draft
from skillctl.state.projects import following_move, pending_move
from skillctl.state.scopes import scope_file

Notify = Callable[[str, str, str | None], None]
"""Tells the user something at once: a severity ("note" or "warning"), a message and a hint."""


def recover(env: Env, notify: Notify) -> None:
    """Call it before reading anything that an install changes.

    A scope that cannot be put in order is a warning here, and stops only a change to that scope.
    """
    # They hold whole skills and parts of settings, which a folder above may have protected.
    fs.close_to_others(env.state_dir)
    fs.close_to_others(env.data_dir)
    if pending_move(env):
        _follow_move(env, notify)
    _clear_drafts(env)
    if not any_unfinished(env):
        return
    from skillctl.install.recovery import recover_target  # Slow to load, and seldom needed.

    for target in targets_here(env):
        try:
            was_needed, problems = recover_target(target)
        except (SkillctlError, OSError) as error:
            _warn_unfinished(notify, error)
            continue
        if was_needed:
            folder = env.shorten(target.folder)
            notify("note", f"a command was cut short; {folder} is in order again", None)
        for problem in problems:
            notify("warning", problem.message, problem.hint)


def try_to_recover(env: Env, notify: Notify) -> None:
    """For a command that installs nothing, and so can go on if recovery fails."""
    try:
        recover(env, notify)
    except (SkillctlError, OSError) as error:
        _warn_unfinished(notify, error)


def _warn_unfinished(notify: Notify, error: SkillctlError | OSError) -> None:
    why = from_os_error(error)
    notify("warning", f"an install is unfinished: {why.message}", why.hint)


def _follow_move(env: Env, notify: Notify) -> None:
    # Slow to load, and seldom needed.
    from skillctl.choices.undo import move_undo, undo_mutex
    from skillctl.install.recovery import follow_move

    with following_move(env) as move:
        if move:
            follow_move(env, move)
            clear_moved_draft(env, move)
            with undo_mutex(env):
                move_undo(env, move)
        if move and not env.is_project(str(move.old)):
            old = env.shorten(move.old)
            notify("note", f"this project has moved from {old}; its records follow it", None)


def _clear_drafts(env: Env) -> None:
    targets = targets_here(env)
    states = [target.state_dir for target in targets]
    folders = {env.state_dir, env.state_dir / "undo", env.state_dir / "conversations", *states}
    for target in targets:
        for file in (target.lock_file, scope_file(env, target.scope)):
            with suppress(SkillctlError):
                checked = fs.require_inside(file, target.project) if target.project else file
                folders.add(Path(os.path.realpath(checked)).parent)
    mutexes = [*env.state_dir.glob("mutex/*"), *(m for it in states for m in it.glob("*mutex"))]
    clear_drafts(env, folders, mutexes)

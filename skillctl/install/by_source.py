"""The installed skills that came from a source, for commands that take a source as a name."""

import os
from contextlib import suppress

from skillctl import fs
from skillctl.env import Env
from skillctl.errors import SkillctlError
from skillctl.state.target import Target, targets_here


def folders_from_source(target: Target, typed: str) -> list[str]:
    """The scope's skills that came from the source, at whatever ref. Nothing is fetched."""
    env = target.env
    if not (_may_be_source(env, typed) and (lock := target.read_lock())):
        return []
    # Slow to load, and most words are names.
    from skillctl.sources import is_same_source, parse_source, recorded_source
    from skillctl.sources.folder import FolderSource

    try:
        source = parse_source(env, typed)
    except SkillctlError:  # A folder or an archive may be gone, and still be in the lock.
        source = FolderSource(str(fs.real_path(env.expand(typed, env.cwd))))
    return [
        folder
        for folder, locked in lock.items()
        if is_same_source(source, recorded_source(locked, target.base))
        and source.covers(locked.path)
        and source.skill in (None, folder, locked.source_name)
    ]


def names_from_source(env: Env, typed: str) -> list[str]:
    """The names that the source's skills give themselves, in the project and the global scope."""
    names: set[str] = set()
    for target in targets_here(env) if _may_be_source(env, typed) else ():
        with suppress(SkillctlError):  # A damaged lock stops neither a listing nor a choice.
            folders = folders_from_source(target, typed)
            names.update(
                target.skill_name(one) for one in folders if (target.folder / one).exists()
            )
    return sorted(names)


def _may_be_source(env: Env, typed: str) -> bool:
    return any(mark in typed for mark in "/\\:.") or bool(typed and os.path.exists(env.cwd / typed))

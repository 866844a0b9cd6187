"""What a new patch must not do: share a private file, or undo a teammate's change."""

import os
from collections.abc import Collection

from skillctl.errors import SkillctlError
from skillctl.install.edits import Edits, edits_of, files_between
from skillctl.install.ignored import why_not_shared
from skillctl.install.last_installed import last_installed
from skillctl.install.sources.base import steps_to
from skillctl.install.target import InstallTarget
from skillctl.local_git import would_ignore
from skillctl.shell import Hint
from skillctl.skillfile import SKILL_FILE
from skillctl.state.lock import LockEntry


def require_shareable(target: InstallTarget, name: str, locked: LockEntry, edits: Edits) -> None:
    """A patch is meant to be committed, so it takes in nothing that should stay out of git."""
    new = (path for path in edits.added if path not in locked.files)
    added = [path for path in new if os.path.basename(path) != ".gitignore"]
    rules = target.env.shorten(target.folder / name / ".gitignore")
    hint = f"name it in {rules}, and it stays yours"
    for step in (step for path in added for step in steps_to(path)):
        if why := why_not_shared(step):
            message = f"a patch does not take in {name}/{step}, since {why}"
            raise SkillctlError("cannot-patch", message, hint)
    if ignored := _ignored_by_project(target, name, added):
        message = f"a patch does not take in {name}/{ignored[0]}, since git ignores it"
        hint += "; or, to share it, make an exception in the project's .gitignore"
        raise SkillctlError("cannot-patch", message, hint)


def _ignored_by_project(target: InstallTarget, name: str, paths: Collection[str]) -> list[str]:
    """If git ignores the whole skill, they are judged as if they lay beside the lock."""
    if target.project and paths:
        for folder in (target.folder / name, target.lock_file.parent / name):
            ignored = would_ignore(target.project, (folder / it for it in (SKILL_FILE, *paths)))
            if folder / SKILL_FILE not in ignored:
                return [path for path in paths if folder / path in ignored]
    return []


def behind_lock(target: InstallTarget, name: str, locked: LockEntry) -> set[str]:
    """The files that the lock has changed since the skill was installed, and the disk lacks.

    After a pull, `sync` leaves an edited skill as it is. A patch of that would undo the pull.
    """
    installed = last_installed(target).get(name)
    if not (installed and (moved := files_between(installed, locked))):
        return set()
    return set(moved.paths).intersection(edits_of(target.folder / name, locked).paths)


def require_own_edits(target: InstallTarget, name: str, behind: set[str]) -> None:
    """Refuse if one of those files is not even edited, and so is surely just out of date."""
    edited = edits_of(target.folder / name, last_installed(target)[name]).paths
    if untouched := sorted(behind.difference(edited)):
        message = f"the lock has another {name}/{untouched[0]} by now, and a patch would undo that"
        diff, agree = target.command("diff", name), target.command("patch", name, "--yes")
        hint = Hint(
            diff, " shows the lines to put back; or ", agree, " records the files as they are"
        )
        raise SkillctlError("stale", message, hint)

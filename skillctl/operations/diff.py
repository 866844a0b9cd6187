"""`diff`: the local edits of one skill or of all, or how two copies differ."""

from collections.abc import Sequence
from pathlib import Path
from typing import NamedTuple

from skillctl.catalog.snapshot import Snapshot
from skillctl.env import Env
from skillctl.errors import USAGE, SkillctlError
from skillctl.install.diffs import SkillDiff, diff_with_lock, folder_diff
from skillctl.install.installed import Installed, InstalledSkill
from skillctl.install.lookup import managed_named, target_holding
from skillctl.operations.lookup import find_skill
from skillctl.operations.patch import locked_names
from skillctl.shell import Command
from skillctl.sources import Fetcher
from skillctl.state.scopes import Scope
from skillctl.state.target import Target, targets_here


class DiffResult(NamedTuple):
    env: Env
    name: str
    path: Path
    diff: SkillDiff
    other: Path | None = None
    """The copy that it was compared with, if not the locked version."""
    patch: Path | None = None
    patch_command: Command | None = None
    lacks_pulled_change: bool = False
    """Whether the lock has changes that the copy lacks. The diff leaves them out."""


class LocalEdits(NamedTuple):
    skills: Sequence[DiffResult]
    """Only the skills that are edited."""
    errors: Sequence[SkillctlError]


def diff_all(snapshot: Snapshot, scope: Scope | None, fetcher: Fetcher) -> LocalEdits:
    """Every edit in a scope, or in both. A skill that cannot be compared stops no other."""
    snapshot.validate()
    results, errors = [], []
    for target in [Target(snapshot.env, scope)] if scope else targets_here(snapshot.env):
        installed = Installed(target)
        for name, locked in sorted(installed.lock.items()):
            skill = installed.skill(name, locked)
            results += _edited_copies(installed, skill)
            if locked.is_link or not skill.is_present or skill.is_behind_lock:
                continue
            try:
                results.append(_against_lock(skill, fetcher))
            except SkillctlError as error:
                message = f"cannot show the edits of {name}: {error.message}"
                errors.append(SkillctlError(error.code, message, error.hint))
    return LocalEdits([result for result in results if result.diff.edits], errors)


def diff_skill(
    snapshot: Snapshot, name: str, other: str | None, scope: Scope | None, fetcher: Fetcher
) -> DiffResult:
    """Compare a skill with the version that it was made from, or with another copy."""
    env = snapshot.env
    snapshot.validate()
    if other is not None:
        if scope:
            path = _one_installed(snapshot, name, scope)[1].folder
        else:
            path = Path(find_skill(snapshot, name).path)
        copy = Path(find_skill(snapshot, other).path)
        diff = folder_diff(copy, path, labels=(env.shorten(copy), env.shorten(path)))
        return DiffResult(env, path.name, path, diff, copy)
    installed, skill = _one_installed(snapshot, name, scope)
    if (skill.version.is_link or not skill.edits) and (copies := _edited_copies(installed, skill)):
        return copies[0]
    return _against_lock(skill, fetcher)


def _edited_copies(installed: Installed, skill: InstalledSkill) -> list[DiffResult]:
    """The diffs of the edited copies that stand in for links. Their edits are the user's too."""
    env, copies = installed.target.env, installed.stand_ins
    own = copies.at(skill.folder)
    original, results = own.of if own else skill.folder, []
    for copy in copies.copies_of(original) if original.is_dir() else ():
        if not copies.is_unedited(copy):
            diff = folder_diff(original, copy, labels=(env.shorten(original), env.shorten(copy)))
            results.append(DiffResult(env, skill.name, copy, diff, original))
    return results


def _against_lock(skill: InstalledSkill, fetcher: Fetcher) -> DiffResult:
    return DiffResult(
        skill.target.env,
        skill.name,
        skill.folder,
        diff_with_lock(skill, fetcher),
        patch=skill.target.patch_file(skill.name) if skill.version.patch else None,
        patch_command=skill.target.command("patch", skill.name),
        lacks_pulled_change=skill.lacks_pulled_change,
    )


def _one_installed(
    snapshot: Snapshot, name: str, scope: Scope | None
) -> tuple[Installed, InstalledSkill]:
    installed = Installed(target_holding(snapshot.env, [name], scope, locked_names))
    (folder, locked), *others = managed_named(snapshot, installed, [name]).items()
    if others:
        raise SkillctlError(USAGE, f"{name} matches several skills", f"name one, such as {folder}")
    return installed, installed.skill(folder, locked)

"""`patches/NAME.patch`, beside the lock: reading it, and the steps that replace it."""

import os
import re
from pathlib import Path

from skillctl import fs
from skillctl.changes.steps import Plan
from skillctl.changes.trash import trashed_patch
from skillctl.env import git_root
from skillctl.errors import SkillctlError
from skillctl.files.walk import read_regular
from skillctl.install.installed import Installed
from skillctl.local_git import committed_versions, would_ignore
from skillctl.shell import Hint
from skillctl.state.lock import Patch
from skillctl.state.patch_format import as_written, patch_digest
from skillctl.state.target import Target

_NOT_IGNORED = b"# A clone needs the patches that lock.json names.\n!/patches/\n!/patches/*.patch\n"


def patch_plan(target: Target, name: str, patch: bytes | None) -> Plan:
    """Write a skill's patch file, or with None delete it. What it held goes to the trash."""
    file = fs.real_place(_checked_file(target, name))
    if file.is_symlink():  # It may lead anywhere, so nothing is written through it.
        message = f"{target.env.shorten(file)} is a link"
        raise SkillctlError("cannot-patch", message, "put the file itself in its place")
    before = read_regular(file)
    if before is None and os.path.lexists(file):
        before = b""  # The preflight names what cannot be read.
    plan = Plan.writing(name, file, before, patch, is_patch=True)
    return plan if patch is None else plan + _committed_with_lock(target, name, file)


def _committed_with_lock(target: Target, name: str, file: Path) -> Plan:
    """Plan a `.gitignore` exception if git would commit the lock but ignore its patches."""
    repository = git_root(target.lock_file.parent)
    if not repository or would_ignore(repository, (target.lock_file, file)) != {file}:
        return Plan()
    rules = fs.real_place(target.lock_file.with_name(".gitignore"))
    before = read_regular(rules)
    if (before is None and os.path.lexists(rules)) or _NOT_IGNORED in (before or b""):
        return Plan()  # It has the rule already, or is a link, which may lead anywhere.
    return Plan.writing(name, rules, before, b"\n".join(filter(None, (before, _NOT_IGNORED))))


def read_patch(target: Target, name: str, locked: Patch) -> bytes:
    """A skill's patch, if it is the one that the lock records."""
    file = _checked_file(target, name)
    data = read_regular(file)
    if data is not None and patch_digest(data) == locked.sha256:
        return as_written(data)
    if data is None:
        cause = "it is not a readable file" if os.path.lexists(file) else "it is missing"
    elif re.search(rb"^<{7} ", data, re.M):
        cause = "it holds a merge conflict"
    else:
        cause = "it is not the patch that the lock records"
    raise bad_patch(target, name, cause)


def bad_patch(target: Target, name: str, cause: str) -> SkillctlError:
    file = target.env.shorten(target.patch_file(name))
    again, drop = target.command("patch", name), target.command("patch", name, "--drop")
    hint = Hint("get it back from git; or ", drop, " forgets the patch")
    installed = Installed(target)
    locked = installed.lock.get(name)
    if (
        locked
        and (target.folder / name).is_dir()
        and not installed.skill(name, locked).lacks_pulled_change
    ):
        hint = Hint(hint, ", and ", again, " replaces it with only the edits on this disk")
    return SkillctlError("bad-patch", f"cannot use {file}: {cause}", hint)


def find_patch(target: Target, name: str, locked: Patch) -> bytes | None:
    """The patch of a version in the trash."""
    for file in (trashed_patch(target.env, name, locked.sha256), _checked_file(target, name)):
        if (data := read_regular(file)) is not None and patch_digest(data) == locked.sha256:
            return data
    return None


def earlier_patch(target: Target, name: str, locked: Patch) -> bytes | None:
    """The patch of any version, even if a pull has replaced its file."""
    if (data := find_patch(target, name, locked)) is not None:
        return as_written(data)
    folder = target.lock_file.parent
    path = target.patch_file(name).relative_to(folder).as_posix()
    versions = (files[path] for files in committed_versions(folder, [path]) if files)
    return next(
        (as_written(version) for version in versions if patch_digest(version) == locked.sha256),
        None,
    )


def _checked_file(target: Target, name: str) -> Path:
    file = target.patch_file(name)
    if target.project:
        fs.require_inside(file.parent, target.project)
    return file

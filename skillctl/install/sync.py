"""Planning `sync`: the disk is made to match the lock, which is never written."""

import os
from collections.abc import Mapping
from dataclasses import replace
from functools import partial
from pathlib import Path
from urllib.request import url2pathname

from skillctl import fs
from skillctl.errors import SkillctlError
from skillctl.files.ignored import keep_ignored
from skillctl.files.private import private_files, read_file
from skillctl.install.contents import FileRemark, SkillContents, list_contents
from skillctl.install.edits import edits_of, files_between, lost_execute_bits, read_error
from skillctl.install.fetch import (
    FetchedSkill,
    FetchFailure,
    FetchResults,
    RecordedOrigin,
    locked_location,
    require_same_lock,
)
from skillctl.install.last_installed import (
    is_behind_lock,
    last_installed,
    made_from,
    stale_version,
    unlocked_names,
)
from skillctl.install.linked import link_change, linked_folder, lost_folder
from skillctl.install.links import LinkOptions, linked_plan
from skillctl.install.own_edits import edit_hint
from skillctl.install.patches import patch_problem, with_locked_patch
from skillctl.install.plan import Change, LinkStatus, Plan, Status, Writer, kept
from skillctl.install.sources import recorded_source
from skillctl.install.sources.base import steps_to
from skillctl.install.target import InstallTarget
from skillctl.install.users_files import (
    in_the_way,
    in_the_way_error,
    keeping_users_files,
    private_remarks,
)
from skillctl.shell import Hint
from skillctl.state.lock import LockEntry


def locations_to_sync(
    target: InstallTarget, skills: Mapping[str, LockEntry]
) -> dict[str, RecordedOrigin]:
    """The skills that are missing or stale."""
    return {
        name: locked_location(target, locked)
        for name, locked in skills.items()
        if not locked.is_link and _needs_install(target, name, locked)
    }


def plan_sync(
    target: InstallTarget,
    skills: Mapping[str, LockEntry],
    results: FetchResults,
    link_options: LinkOptions,
) -> Plan:
    require_same_lock(target, skills)
    changes = [
        *_locked_skills(target, skills, results),
        *_unlocked_skills(target),
        *_leftover_links(target),
    ]
    return linked_plan(target, changes, link_options)


def check_sync(
    target: InstallTarget, skills: Mapping[str, LockEntry], link_options: LinkOptions
) -> Plan:
    """How the disk differs from the lock, found offline."""
    plan = linked_plan(
        target, [*_locked_skills(target, skills, None), *_unlocked_skills(target)], link_options
    )
    return replace(plan, changes=tuple(_as_drift(target, change) for change in plan.changes))


def outside_folders(plan: Plan) -> list[str]:
    """The folders and archives outside a project that its lock would have copied into it."""
    if (project := plan.target.project) is None:
        return []
    entries = (change.after for change in plan.changes if change.write and change.after)
    paths = {locked.source: recorded_source(locked, project).local_path for locked in entries}
    for change in plan.changes:
        if change.write and change.after and change.after.is_link:
            folder = linked_folder(plan.target, change.after)
            paths.pop(change.after.source, None)
            paths[str(folder)] = folder
    return sorted(it for it, path in paths.items() if path and not fs.is_inside(path, project))


def outside_sources(plan: Plan) -> list[str]:
    """As `outside_folders`, and the repositories outside the project that a `file:` URL names."""
    if (project := plan.target.project) is None:
        return []
    sources = {change.after.source for change in plan.changes if change.write and change.after}
    repositories = (
        url
        for url in sources
        if url.startswith("file://")
        and not fs.is_inside(url2pathname(url.removeprefix("file://")), project)
    )
    return [*outside_folders(plan), *sorted(repositories)]


def _needs_install(target: InstallTarget, name: str, locked: LockEntry) -> bool:
    return not os.path.lexists(target.folder / name) or is_behind_lock(target, name, locked)


def _locked_skills(
    target: InstallTarget, skills: Mapping[str, LockEntry], results: FetchResults | None
) -> list[Change]:
    """`results` is None for a check. What has not been fetched is only reported."""

    def change(name: str, locked: LockEntry) -> Change:
        if problem := patch_problem(target, name, locked):
            return kept(name, Status.FAILED, locked, problem)
        if locked.is_link:
            return _relink(target, name, locked, is_check=results is None)
        if not _needs_install(target, name, locked):
            return _verify(target, name, locked)
        if results and name in results:
            return _install(target, name, locked, results[name])
        return _not_installed(target, name, locked)

    return [_noting_stray_patch(target, change(name, locked)) for name, locked in skills.items()]


def _noting_stray_patch(target: InstallTarget, change: Change) -> Change:
    """A merge of two branches can keep a patch file and lose its record in the lock."""
    file = target.patch_file(change.name)
    if (change.after and change.after.patch) or not os.path.lexists(file):
        return change
    reason = f"the lock does not record {target.env.shorten(file)}, so it is not applied"
    return replace(change, remarks=(*change.remarks, FileRemark(".", reason)))


def _relink(target: InstallTarget, name: str, locked: LockEntry, *, is_check: bool) -> Change:
    if lost := lost_folder(target, name, locked):
        return lost
    if not (_needs_install(target, name, locked) or (target.folder / name).is_symlink()):
        message = f"{name} is locked as a link, but something else is in its place, and is kept"
        why = SkillctlError(
            "edited", message, Hint("move it away, then run ", target.command("sync"))
        )
        return kept(name, Status.EDITED, locked, why)
    change = link_change(target, name, locked, locked)
    if change.write and is_check:
        return _not_installed(target, name, locked)
    return replace(change, status=Status.UPDATED) if change.trashes else change


def _unlocked_skills(target: InstallTarget) -> list[Change]:
    """They are only reported: a lock may lose an entry by mistake, or on another branch."""
    return [kept(name, Status.UNLOCKED, None) for name in unlocked_names(target)]


def _leftover_links(target: InstallTarget) -> list[Change]:
    """The skills that a pull took from both the lock and the disk, whose links are left."""
    names = sorted(last_installed(target).keys() - target.read_lock().keys())
    gone = (kept(n, Status.REMOVED, None) for n in names if not os.path.lexists(target.folder / n))
    changes = linked_plan(target, gone, LinkOptions()).changes
    return [replace(change, links=()) for change in changes if change.links]


def _verify(target: InstallTarget, name: str, locked: LockEntry) -> Change:
    folder = target.folder / name
    if edits := edits_of(folder, locked):
        if error := read_error(folder):
            return kept(name, Status.FAILED, locked, error)
        edits = edits_of(folder, made_from(target, name, locked)) or edits
        hint = edit_hint(target, name, locked, edits)
        why = SkillctlError("edited", f"{name} differs from the lock, and is kept as it is", hint)
        return kept(name, Status.EDITED, locked, why, edits)
    lost = lost_execute_bits(folder, locked)
    status = Status.REPAIRED if lost else Status.UNCHANGED
    return Change(name, status, locked, locked, make_executable=lost)


def _not_installed(target: InstallTarget, name: str, locked: LockEntry) -> Change:
    if os.path.lexists(target.folder / name):
        status, message = Status.STALE, f"{name} is not at the locked version"
    else:
        status, message = Status.MISSING, f"{name} is not on the disk"
    why = SkillctlError(status, message, Hint(target.command("sync"), " installs it"))
    return kept(name, status, locked, why)


def _install(
    target: InstallTarget, name: str, locked: LockEntry, result: FetchedSkill | FetchFailure
) -> Change:
    """A skill that is missing or stale."""
    if isinstance(result, FetchFailure):
        return kept(name, Status.FAILED, locked, result.why)
    private = result.contents.private
    # An older lock may name private files. They are installed, but need not be as they were.
    listed = [path for path in locked.unpatched.files if private.intersection(steps_to(path))]
    if listed:
        found = list_contents(result.contents.tree, result.contents.path, wanted=listed)
        result = FetchedSkill(name, found, found.lock_entry(locked.source))
    differing = files_between(locked.unpatched, result.locked).paths
    # Judged by no rules of git, since the next `sync --check` must pass over them too.
    unsure = differing if result.contents.tree.source.local_path else []
    is_private = private_files(None, unsure, locked.source_files, read=partial(_read, result))
    if set(differing) - is_private.keys():
        message = f"the files of {name} in {locked.source} do not match the hashes in the lock"
        if locked.commit and result.locked.commit != locked.commit:
            message = f"{locked.source} has lost commit {locked.commit}, and {name} has changed"
        hint = Hint(target.command("update", name, "--diff"), " shows what the source has now")
        return kept(name, Status.FAILED, locked, SkillctlError("hash-mismatch", message, hint))
    if locked.patch:
        try:
            result = with_locked_patch(target, result, locked)
        except SkillctlError as error:
            return kept(name, Status.FAILED, locked, error)
    contents = replace(
        result.contents, executable=result.contents.executable | set(locked.executable)
    )
    is_stale = os.path.lexists(target.folder / name)
    status, remarks = Status.UPDATED if is_stale else Status.INSTALLED, tuple(contents.remarks)
    folder = target.folder / name
    write: Writer = partial(_write_privately, contents, listed, folder)
    if is_stale:
        installed = stale_version(target, name, locked) or locked
        if displaced := in_the_way(folder, installed, locked):
            return kept(name, Status.FAILED, locked, in_the_way_error(name, displaced))
        write = keeping_users_files(write, folder, installed)
        remarks += private_remarks(folder, installed, locked, ())
    return Change(name, status, locked, locked, write, trashes=is_stale, remarks=remarks)


def _read(skill: FetchedSkill, path: str) -> bytes | None:
    return skill.contents.read(path) if path in skill.contents.files else None


def _write_privately(
    contents: SkillContents, private: list[str], folder: Path, staged: Path
) -> None:
    contents.write(staged)
    paths = contents.files.keys() & private
    for path in paths:
        (staged / path).chmod(0o700 if path in contents.executable else 0o600)
    keep_ignored(staged, folder, paths, partial(read_file, staged))


def _as_drift(target: InstallTarget, change: Change) -> Change:
    made = (LinkStatus.LINKED, LinkStatus.COPIED)
    links = tuple(
        link._replace(status=LinkStatus.MISSING) if link.status in made else link
        for link in change.links
    )
    if change.problem or (links == change.links and not change.make_executable):
        return replace(change, links=links)
    lacks = "execute bits" if change.make_executable else "link"
    hint = Hint(target.command("sync"), " repairs that")
    why = SkillctlError("drift", f"{change.name} lacks its {lacks}", hint)
    return replace(change, status=Status.DRIFTED, links=links, problem=why)

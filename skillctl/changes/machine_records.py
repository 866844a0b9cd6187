"""Keeping this machine's records of a scope in step with a change, and giving a project its id."""

import os
from collections.abc import Sequence
from contextlib import suppress
from functools import cache
from pathlib import Path

from skillctl import fs
from skillctl.changes import disk
from skillctl.changes.history import Change, kept_folder
from skillctl.changes.steps import (
    ChoiceStep,
    Copy,
    InstalledStep,
    Link,
    LockStep,
    PlaceStep,
    Step,
    TrustStep,
    of_kind,
    stand_in_of,
)
from skillctl.env import git_root
from skillctl.errors import SkillctlError
from skillctl.local_git import skip_in_work_tree, tracked_links
from skillctl.state import machine, projects
from skillctl.state.lock import lock_bytes, parse_entry
from skillctl.state.stand_ins import StandIn, read_stand_ins, stand_ins_bytes, stand_ins_file
from skillctl.state.target import Target


def note(target: Target, change: Change) -> None:
    """Update this machine's records, once the change is made."""
    steps = change.steps_made
    _note_copies(target, of_kind(steps, PlaceStep), of_kind(steps, LockStep))
    versions, file = of_kind(steps, InstalledStep), machine.last_installed_file(target)
    if versions and (data := lock_bytes(file, {step.skill: step.after for step in versions})):
        disk.write_atomic(file, data)
    for step in versions:
        _keep_merge_base(target, change, step)
    _keep_committed_links(of_kind(steps, PlaceStep))


def register(target: Target, steps: Sequence[Step]) -> None:
    """Give a project its id, or note its new path. A failure here never fails the change."""
    if (project := target.identity) is None:
        return
    env, root = target.env, project.root
    with suppress(OSError, SkillctlError):
        file, known = projects.id_file(root), projects.known_projects(env)
        is_own_folder = file.is_relative_to(root / projects.WITHOUT_GIT)
        if is_own_folder and not (project.id or _needs_own_folder(root, steps)):
            return
        entry = projects.KnownProject(project.key, str(root))
        if project.id and known[project.id] == entry and file.exists():
            return
        if is_own_folder:
            disk.write_atomic(fs.require_inside(file.with_name(".gitignore"), root), b"*\n")
        elif _is_anothers(file, root, known):
            return
        id_ = project.id or os.urandom(16).hex()
        if not (project.id and file.exists()):
            disk.write_atomic(file, f"{id_}\n".encode())
        _write_ids(target, {id_: entry})


def unregister(target: Target, new_folders: Sequence[Path]) -> None:
    """Delete the id of a project without git, if the change made `.skillctl` and left it empty."""
    root = target.project
    if root is None or (own := root / projects.WITHOUT_GIT.parent) not in new_folders:
        return
    with suppress(OSError, SkillctlError):
        if os.listdir(own) == [projects.WITHOUT_GIT.name]:
            known = projects.known_projects(target.env)
            key = projects.this_project(target.env).key
            _write_ids(target, {id_: None for id_, entry in known.items() if entry.key == key})
            disk.delete_folder(root / projects.WITHOUT_GIT)


def _needs_own_folder(root: Path, steps: Sequence[Step]) -> bool:
    is_there = (root / projects.WITHOUT_GIT.parent).is_dir()
    return is_there or any(isinstance(step, LockStep | ChoiceStep | TrustStep) for step in steps)


def _is_anothers(file: Path, root: Path, known: dict[str, projects.KnownProject]) -> bool:
    """Whether the id file belongs to another project.

    A copied worktree shares git's folder with its original.
    """
    others = (Path(entry.path) for entry in known.values() if not fs.is_same(entry.path, root))
    return file.exists() and any(fs.is_same(projects.id_file(other), file) for other in others)


def _write_ids(target: Target, changed: dict[str, projects.KnownProject | None]) -> None:
    env = target.env
    disk.write_atomic(projects.projects_file(env), projects.projects_bytes(env, changed))


def _note_copies(target: Target, steps: Sequence[PlaceStep], entries: Sequence[LockStep]) -> None:
    if not (steps or entries):
        return
    before, changed = read_stand_ins(target), {fs.place_identity(step.path) for step in steps}
    after = {
        path: stand_in
        for path, stand_in in before.items()
        if fs.place_identity(path) not in changed
    }
    for step in steps:
        if copy := stand_in_of(step.after):
            is_new = isinstance(step.after, Copy) and step.after.hides_private
            after[step.path] = copy._replace(as_made=step.written) if is_new else copy
        elif isinstance(step.after, Copy) and step.after.is_agents:
            after[step.path] = StandIn(target.real_folder / step.path.name)
    # A copy that a skill is installed from is the user's own folder from now on.
    if after and (sources := _source_folders(target, entries)):
        after = {
            path: copy for path, copy in after.items() if fs.place_identity(path) not in sources
        }
    if after != before:
        disk.write_atomic(stand_ins_file(target), stand_ins_bytes(target, after))


def _source_folders(target: Target, entries: Sequence[LockStep]) -> set[fs.Identity]:
    """The folders on this machine that the new entries come from, and the folders above those."""
    from skillctl.sources import recorded_source  # Slow to load.

    folders: set[Path] = set()
    for step in entries:
        locked = parse_entry(step.skill, step.after, step.path) if step.after else None
        if locked and (root := recorded_source(locked, target.base).local_path):
            folders.update((folder := fs.real_path(root / locked.path), *folder.parents))
    return set(map(fs.place_identity, folders))


def _keep_committed_links(steps: Sequence[PlaceStep]) -> None:
    """Where a copy replaces a link that git tracks, keep git from committing the link's removal."""
    by_repository: dict[Path, list[Path]] = {}
    root_of = cache(git_root)
    for step in steps:
        sides = step.before, step.after
        is_stub = any(isinstance(side, Link) and side.is_stub for side in sides)
        is_hidden = any(copy and copy.is_hidden for copy in map(stand_in_of, sides))
        if (is_stub or is_hidden) and (repository := root_of(step.path.parent)):
            by_repository.setdefault(repository, []).append(step.path)
    for repository, places in by_repository.items():
        links = tracked_links(repository, places)
        copied = set(filter(fs.is_real_folder, links))
        skip_in_work_tree(repository, copied, skips=True)
        skip_in_work_tree(repository, links - copied, skips=False)


def _keep_merge_base(target: Target, change: Change, step: InstalledStep) -> None:
    """Save a skill's files for later merges. The ones that they replace are kept for `undo`."""
    file = machine.originals_file(target, step.skill)
    if change.undoes:
        with suppress(FileNotFoundError):
            disk.write_atomic(file, (kept_folder(target, change.undoes) / file.name).read_bytes())
        return
    locked = parse_entry(step.skill, step.after, file) if step.after else None
    if locked and machine.needs_originals(locked):
        data = machine.originals_bytes(target, step.skill, locked)
        kept = kept_folder(target, change.id) / file.name
        if file.exists() and not kept.exists():
            disk.keep_bytes(kept, file.read_bytes())
        disk.write_atomic(file, data)

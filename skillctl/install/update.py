"""Planning `update`, and the diff from the files on the disk to the source's."""

import os
from collections.abc import Iterator, Mapping
from dataclasses import replace
from pathlib import Path

from skillctl.errors import USAGE, SkillctlError
from skillctl.files.private import NO_SOURCE, private_files
from skillctl.install.contents import FileRemark
from skillctl.install.diffs import file_diff
from skillctl.install.edits import (
    WHOLE,
    Edits,
    changes_between,
    edits_of,
    files_in,
    read_regular,
    same_origin,
)
from skillctl.install.fetch import (
    FetchedSkill,
    FetchFailure,
    FetchResults,
    RecordedOrigin,
    require_same_lock,
)
from skillctl.install.last_installed import is_behind_lock, local_edits, stale_version
from skillctl.install.linked import lost_folder
from skillctl.install.links import LinkOptions, linked_plan
from skillctl.install.own_edits import edit_hint
from skillctl.install.plan import Change, Plan, Status, kept
from skillctl.install.sources import Source, is_same_source, parse_source, recorded_source
from skillctl.install.sources.base import is_below
from skillctl.install.target import InstallTarget
from skillctl.install.users_files import (
    in_the_way,
    in_the_way_error,
    keeping_users_files,
    private_remarks,
)
from skillctl.shell import Hint
from skillctl.skillfile import SKILL_FILE
from skillctl.skillfile.reader import parse_bytes
from skillctl.state.lock import LockEntry


def names_from_source(target: InstallTarget, typed: str) -> list[str]:
    """The installed skills that came from the source, if the word names one and no skill."""
    if target.folders_meant(typed, list(target.read_lock())):
        return []
    try:
        source = parse_source(target.env, typed)
    except SkillctlError:
        return []
    if names := _installed_from(target, source):
        return names
    if (other := target.other) and _installed_from(other, source):
        message = f"only the {other.scope} scope has skills from {source}"
        raise SkillctlError("not-managed", message, f"use --{other.scope}")
    return []


def _installed_from(target: InstallTarget, source: Source) -> list[str]:
    return [
        name
        for name, locked in target.read_lock().items()
        if is_same_source(source, recorded_source(locked, target.base))
        and is_below(locked.path, source.path)
        and source.skill in (None, name)
    ]


def locations_to_update(
    target: InstallTarget, skills: Mapping[str, LockEntry], ref: str | None
) -> dict[str, RecordedOrigin]:
    """Each skill at the tip of its ref, or at `ref` when a pin is being moved."""
    skills = {name: locked for name, locked in skills.items() if not locked.is_link}
    if ref is not None and len({locked.source for locked in skills.values()}) > 1:
        message = "--ref moves skills of one source, and these come from several"
        raise SkillctlError(USAGE, message, "name the skills to move")
    return {
        name: RecordedOrigin(recorded_source(old, target.base).at_ref(ref), old.path)
        for name, old in skills.items()
    }


def plan_update(
    target: InstallTarget, skills: Mapping[str, LockEntry], results: FetchResults, *, force: bool
) -> Plan:
    require_same_lock(target, skills)
    changes = []
    for name, before in skills.items():
        if before.is_link:
            changes.append(lost_folder(target, name, before) or kept(name, Status.LINKED, before))
        elif not isinstance(result := results[name], FetchFailure):
            changes.append(_change(target, result, before, force=force))
        elif result.status is Status.GONE:
            changes.append(kept(name, Status.GONE, before))
        else:
            changes.append(kept(name, result.status, before, result.why))
    return linked_plan(target, changes, LinkOptions())


def as_checked(plan: Plan) -> Plan:
    """A plan as `--check` reports it: what would be updated is outdated, and nothing is done."""
    return replace(plan, changes=tuple(map(_as_checked, plan.changes)))


def _change(target: InstallTarget, new: FetchedSkill, before: LockEntry, *, force: bool) -> Change:
    name, contents, after = new.name, new.contents, new.locked
    destination = target.folder / name
    present = os.path.lexists(destination)
    edits = local_edits(target, name, before) if present else None
    upstream = changes_between(before.unpatched, after.unpatched)
    if not upstream and not (edits and force):
        if not same_origin(before, after):
            return Change(name, Status.RECORDED, before, after.with_files_of(before), edits=edits)
        if is_behind_lock(target, name, before):
            return kept(name, Status.STALE, before)
        return kept(name, Status.UNCHANGED if present else Status.MISSING, before, edits=edits)
    change = Change(name, Status.UPDATED, before, after, upstream=upstream, conflicts=new.conflicts)
    installed = stale_version(target, name, before) or before
    if not edits_of(destination, after):
        edits = None  # The same edit was made upstream.
    elif not force and (edits or new.conflicts):
        return _refusal(target, change, before, edits)
    if (displaced := in_the_way(destination, installed, after)) and not force:
        return _refusal_for_users_files(target, change, displaced)
    remarks = (*contents.remarks, *(_new_name_remarks(target, new) if present else ()))
    remarks += private_remarks(destination, installed, after, displaced)
    write = keeping_users_files(contents.write, destination, installed, displaced)
    return replace(
        change, write=write, trashes=present, edits=edits, remarks=remarks, patch=new.patch
    )


def _refusal(
    target: InstallTarget, change: Change, before: LockEntry, edits: Edits | None
) -> Change:
    """For edits that no patch records, or else for a conflict."""
    name, change = change.name, replace(change, after=change.before)
    if edits:
        message = f"{name} has local edits, so it is not updated"
        why = SkillctlError("edited", message, edit_hint(target, name, before, edits))
        return replace(change, status=Status.EDITED, edits=edits, conflicts=(), problem=why)
    message = f"the patch of {name} conflicts with its source, so it is not updated"
    again, force = target.command("patch", name), target.command("update", name, "--force")
    steps = Hint("undo your lines that conflict, run ", again, ", update, and edit again")
    hint = Hint(force, " drops the whole patch, and moves your copy to the trash")
    if os.path.lexists(target.folder / name):
        hint = Hint(steps, "; or ", hint)
    return replace(change, status=Status.CONFLICT, problem=SkillctlError("conflict", message, hint))


def _refusal_for_users_files(
    target: InstallTarget, change: Change, paths: tuple[str, ...]
) -> Change:
    force = target.command("update", change.name, "--force")
    why = in_the_way_error(change.name, paths, "; or ", force, " trashes it")
    refused = replace(change, after=change.before, edits=Edits(added=paths))
    return replace(refused, status=Status.EDITED, problem=why)


def _new_name_remarks(target: InstallTarget, new: FetchedSkill) -> list[FileRemark]:
    old = target.skill_name(new.name)
    skill = parse_bytes(new.contents.read(SKILL_FILE), SKILL_FILE)
    if skill.name == old or "name" not in skill.fields:
        return []
    return [FileRemark(".", f"its name becomes {skill.name}")]


def _as_checked(change: Change) -> Change:
    change = replace(change, links=tuple(link for link in change.links if link.reason))
    if change.upstream:
        return replace(
            change, status=Status.OUTDATED, links=(), trashes=False, patch=None, problem=None
        )
    if change.status is Status.RECORDED:
        return kept(change.name, Status.UNCHANGED, change.before, edits=change.edits)
    return change


def diffs_of(plan: Plan, results: FetchResults) -> dict[str, list[str]]:
    """The lines of each skill that its source would change, by name."""
    return {
        change.name: list(_skill_diff(plan.target.folder / change.name, change, new))
        for change in plan.changes
        if change.upstream is not None and isinstance(new := results[change.name], FetchedSkill)
    }


def _skill_diff(folder: Path, change: Change, new: FetchedSkill) -> Iterator[str]:
    """A unified diff. Local edits show as lines that the update would take away."""
    on_disk = set(files_in(folder))
    paths = {path for edits in (change.upstream, change.edits) if edits for path in edits.paths}
    if change.before:
        paths.update(change.before.patched_paths, new.locked.patched_paths)
    if WHOLE in paths:
        paths = set(new.contents.files)
    source = change.before.source_files if change.before else NO_SOURCE
    private = private_files(folder, paths & on_disk, source)
    for path in sorted(paths):
        if path in private:
            yield f"{change.name}/{path} differs, and is private"
            continue
        old = read_regular(folder / path) if path in on_disk else None
        data = new.contents.read(path) if path in new.contents.files else None
        label = f"{change.name}/{path}"
        was_executable = bool(change.before and path in change.before.executable)
        if None not in (old, data) and was_executable != (path in new.locked.executable):
            yield f"{label} {'is no longer' if was_executable else 'becomes'} executable"
        if old != data:
            yield from file_diff(old, data, labels=(f"a/{label}", f"b/{label}"), name=label)

"""Planning `remove` and `restore`."""

import os
from collections.abc import Sequence
from dataclasses import replace
from functools import partial
from pathlib import Path

from skillctl.agents.shared.copies import Copy
from skillctl.catalog.names import looks_like_path, unknown_skill
from skillctl.catalog.snapshot import Snapshot
from skillctl.errors import SkillctlError, did_you_mean
from skillctl.fs import is_inside, place_identity
from skillctl.install.contents import FileRemark
from skillctl.install.edits import read_error
from skillctl.install.inventory import copies_meant, owner_of, take_inventory
from skillctl.install.last_installed import local_edits, unlocked_names
from skillctl.install.links import LinkOptions, linked_plan
from skillctl.install.patch_file import find_patch
from skillctl.install.plan import Change, Link, LinkStatus, Plan, Status, kept
from skillctl.install.target import InstallTarget, change_name, matching_folders
from skillctl.install.trash import TrashItem, read_trash
from skillctl.install.users_files import restore_privately
from skillctl.shell import Hint, skillctl_command
from skillctl.state.lock import LockEntry


def removable_names(target: InstallTarget) -> list[str]:
    return [*target.read_lock(), *unlocked_names(target)]


def plan_remove(target: InstallTarget, names: Sequence[str]) -> Plan:
    lock, changes = target.read_lock(), []
    for name in names:
        locked, present = lock.get(name), os.path.lexists(target.folder / name)
        edits = local_edits(target, name, locked) if locked and present else None
        changes.append(Change(name, Status.REMOVED, locked, None, trashes=present, edits=edits))
    return linked_plan(target, changes, LinkOptions())


def plan_forced_remove(snapshot: Snapshot, target: InstallTarget, typed: Sequence[str]) -> Plan:
    """Every copy that the words stand for, whoever installed it, with the links that lead to it."""
    inventory, known = take_inventory(snapshot, target), removable_names(target)
    managed: set[str] = set()
    copies: dict[Path, Copy] = {}
    for word in typed:
        found = copies_meant(inventory, target.env, word)
        # Where `pdf/` is a copy in the current folder, it does not also stand for the name.
        folders = [] if found and looks_like_path(word) else target.folders_meant(word, known)
        if not (folders or found):
            raise _cannot_force(snapshot, target, word)
        managed.update(folders)
        copies |= {Path(copy.path): copy for copy in found}
    chosen = set(map(place_identity, copies))
    managed.update(name for name in known if place_identity(target.folder / name) in chosen)
    changes = list(plan_remove(target, sorted(managed)).changes)
    # The lock's skills take their own links and copies along.
    covered = {place_identity(target.folder / name) for name in managed}
    covered.update(place_identity(it.path) for c in changes for it in c.links if not it.reason)
    for path, copy in copies.items():
        goes_with_its_folder = copy.path != copy.real and Path(copy.real) in copies
        if goes_with_its_folder or place_identity(path) in covered:
            continue
        links = [
            Link(owner_of(snapshot, link.place), Path(link.path), LinkStatus.REMOVED)
            for link in inventory[copy.skill.name].links
            if link.real == copy.path
        ]
        removal = Change(change_name(path), Status.REMOVED, None, None, trashes=True, path=path)
        changes.append(replace(removal, links=tuple(links)))
    return Plan(target, tuple(changes))


def _cannot_force(snapshot: Snapshot, target: InstallTarget, typed: str) -> SkillctlError:
    env = snapshot.env
    if (other := target.other) and copies_meant(take_inventory(snapshot, other), env, typed):
        message = f"{typed} is in the {other.scope} scope, not the {target.scope} one"
        return SkillctlError(
            "unknown-skill", message, Hint(other.command("remove", typed, "--force"))
        )
    path = env.expand(typed, env.cwd)
    for copy in (copy for view in snapshot.views for copy in view.copies.values()):
        if typed in (copy.name, copy.choice_name) or copy.path == str(path):
            message = f"{copy.path} is no skill folder of your own, so it is left alone"
            hint = Hint(skillctl_command("off", copy.choice_name), " turns it off")
            return SkillctlError("not-managed", message, hint)
    if looks_like_path(typed):
        message = f"{path} is not a skill in one of the agents' skills folders"
        return SkillctlError(
            "not-found",
            message,
            Hint(skillctl_command("list", flags=["--all"]), " shows every copy"),
        )
    return unknown_skill(typed, snapshot.catalog.winners)


def trashed_names(target: InstallTarget) -> list[str]:
    return sorted(item.label for item in read_trash(target.env) if item.is_from(target))


def plan_restore(target: InstallTarget, typed: str, link_options: LinkOptions) -> Plan:
    lock = target.read_lock()
    changes = [_restoration(target, it, lock.get(it.name)) for it in _items_named(target, typed)]
    return linked_plan(target, changes, link_options)


def _restoration(target: InstallTarget, item: TrashItem, before: LockEntry | None) -> Change:
    if error := read_error(item.files):
        return kept(item.name, Status.FAILED, before, error)
    path = item.place(target.env)
    write = partial(restore_privately, item.files, path, item.locked, item.ignored)
    change = Change(item.name, Status.RESTORED, None, None, write, from_trash=item.folder)
    if item.path:
        is_link_to_skill = path.is_symlink() and is_inside(path, target.folder)
        return replace(change, path=path, trashes=os.path.lexists(path) and not is_link_to_skill)
    present = os.path.lexists(change.place(target))
    edits = local_edits(target, item.name, before) if before and present else None
    change = replace(change, before=before, after=item.locked, trashes=present, edits=edits)
    if not (item.locked and item.locked.patch):
        return change
    if (patch := find_patch(target, item.name, item.locked.patch)) is not None:
        return replace(change, patch=patch)
    remark = FileRemark(".", "its patch file is not in the trash, so it now counts as edited")
    return replace(change, after=item.locked.unpatched, remarks=(remark,))


def _items_named(target: InstallTarget, typed: str) -> list[TrashItem]:
    """The copy with that label, or the newest of each skill that a name or glob stands for."""
    items = {item.label: item for item in read_trash(target.env) if item.is_from(target)}
    newest = sorted(item.name for item in items.values() if item.age_rank == 1)
    if labels := [typed] if typed in items else matching_folders(typed, newest):
        return [items[label] for label in labels]
    if (other := target.other) and matching_folders(typed, trashed_names(other)):
        message = f"the trash has {typed} from the {other.scope} scope only"
        raise SkillctlError("unknown-skill", message, f"use --{other.scope}")
    for item in read_trash(target.env):
        if item.name == typed and item.project:
            which = "another project" if os.path.exists(item.project) else "no longer there"
            message = f"the trash has {typed} only from {item.project}, which is {which}"
            raise SkillctlError("unknown-skill", message, f"its files are in {item.files}")
    hint = did_you_mean(typed, newest) or Hint(skillctl_command("restore"), " lists the trash")
    raise SkillctlError("unknown-skill", f"the trash has no skill named {typed}", hint)

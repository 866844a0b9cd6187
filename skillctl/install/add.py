"""Planning `add`, and previewing a skill before it is added."""

import os
import tempfile
from collections.abc import Iterator, Sequence
from contextlib import contextmanager, suppress
from dataclasses import replace
from pathlib import Path

from skillctl.env import Env
from skillctl.errors import SkillctlError, from_os_error
from skillctl.files.ignored import ignored_among
from skillctl.install.contents import FileRemark, SkillContents, prefetch_all
from skillctl.install.edits import (
    changes_between,
    edits_of,
    lost_execute_bits,
    same_origin,
    users_files,
)
from skillctl.install.fetch import FetchedSkill, fetch_skill
from skillctl.install.large_files import fetch_large_files
from skillctl.install.last_installed import local_edits
from skillctl.install.linked import link_change
from skillctl.install.links import LinkOptions, linked_plan
from skillctl.install.offer import read_offer
from skillctl.install.patches import with_locked_patch
from skillctl.install.plan import Change, Plan, Status, Writer, kept
from skillctl.install.selection import Selection, select
from skillctl.install.sources import Fetcher, open_typed, parse_source
from skillctl.install.sources.base import SourceTree
from skillctl.install.target import InstallTarget
from skillctl.install.users_files import (
    in_the_way,
    in_the_way_error,
    keeping_users_files,
    private_remarks,
)
from skillctl.state.lock import LockEntry
from skillctl.words import first_few


def fetch_selected(
    target: InstallTarget, tree: SourceTree, selection: Selection
) -> list[FetchedSkill]:
    """Fetch and hash the selected skills. One that cannot be taken moves to `left_out`."""
    prefetch_all(tree, (chosen.contents for chosen in selection.selected))
    fetched = []
    for chosen in list(selection.selected):
        found, contents = chosen
        try:
            fetched.append(fetch_skill(target, found.name, contents))
        except (SkillctlError, PermissionError) as error:
            selection.selected.remove(chosen)
            selection.leave(found, from_os_error(error))
    return fetched


def plan_add(
    target: InstallTarget, fetched: Sequence[FetchedSkill], link_options: LinkOptions, *, link: bool
) -> Plan:
    """With `link`, each skill's place gets a link to its folder, as for `add --link`."""
    lock, plan_one = target.read_lock(), _as_link if link else _as_copy
    changes = [plan_one(target, new, lock.get(new.name)) for new in fetched]
    return linked_plan(target, changes, link_options)


def _as_link(target: InstallTarget, new: FetchedSkill, before: LockEntry | None) -> Change:
    """Its entry records no files, since they are meant to change."""
    after = LockEntry(new.locked.source, None, None, new.locked.path, {}, is_link=True)
    return link_change(target, new.name, before, after)


def _as_copy(target: InstallTarget, new: FetchedSkill, before: LockEntry | None) -> Change:
    if before and before.patch and not changes_between(before.unpatched, new.locked):
        with suppress(SkillctlError):  # A patch that cannot be used is dropped, as the plan says.
            new = with_locked_patch(target, new, before)
    name, contents, after = new.name, new.contents, new.locked
    destination = target.folder / name
    remarks = (*contents.remarks, *(_never_committed(contents) if target.project else ()))
    change = Change(name, Status.INSTALLED, before, after, remarks=remarks)
    if not os.path.lexists(destination):
        return replace(change, write=contents.write)
    edits = local_edits(target, name, before) if before else None
    is_same = before is not None and not changes_between(before, after)
    # Hashes that differ may be a line-end fix upstream, which the disk's comparison would miss.
    is_new_release = before and not edits and not is_same
    if is_new_release or edits_of(destination, after):
        write: Writer = contents.write
        if before and before.source == after.source:  # They may be secrets, for this source alone.
            if displaced := in_the_way(destination, before, after):
                return kept(name, Status.FAILED, before, in_the_way_error(name, displaced))
            write = keeping_users_files(write, destination, before)
            remarks += private_remarks(destination, before, after, ())
        elif before:
            reason = "yours is private and goes to the trash, since this is another source"
            remarks += tuple(FileRemark(path, reason) for path in users_files(destination, before))
        change = replace(change, remarks=remarks)
        return replace(change, status=Status.REPLACED, write=write, trashes=True, edits=edits)
    change = replace(change, make_executable=lost_execute_bits(destination, after))
    if before and is_same and same_origin(before, after):
        status = Status.REPAIRED if change.make_executable else Status.UNCHANGED
        return replace(change, status=status, after=before)
    return replace(change, status=Status.RECORDED)


def _never_committed(contents: SkillContents) -> list[FileRemark]:
    """A clone would lack these files, which the lock records."""

    def read_rules(path: str) -> bytes | None:
        return contents.read(path) if path in contents.files else None

    ignored = sorted(ignored_among(None, contents.files, read_rules))
    reason = f"its own .gitignore names {first_few(ignored, 3)}, which a clone gets from sync"
    return [FileRemark(".", reason)] if ignored else []


@contextmanager
def preview(
    env: Env, source: str, name: str, ref: str | None, fetcher: Fetcher
) -> Iterator[tuple[Path, LockEntry]]:
    """A temporary folder with what `add` would install, and what the lock would record."""
    with open_typed(parse_source(env, source, ref), fetcher) as tree:
        selection = select(read_offer(tree, tree.source.path), [name])
        if not selection.selected:
            raise selection.left_out[0].why
        if len(selection.selected) > 1:
            hint = f"name one, such as {selection.selected[0].found.name}"
            raise SkillctlError("ambiguous", f"{name} matches several skills", hint)
        found, contents = selection.selected[0]
        fetch_large_files(contents)
        locked = contents.lock_entry(str(tree.source))
        with tempfile.TemporaryDirectory(prefix="skillctl-") as scratch:
            folder = Path(scratch).resolve() / found.name
            contents.write(folder)
            yield folder, locked

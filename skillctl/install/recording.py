"""Planning `patch`: the user's edits are merged with any pulled change, and then recorded."""

from collections.abc import Collection
from dataclasses import replace
from pathlib import Path

from skillctl import fs
from skillctl.catalog.resources import is_generated
from skillctl.errors import SkillctlError, from_os_error
from skillctl.files.private import Why, is_skill_file, private_files
from skillctl.install.contents import FileRemark, check_paths
from skillctl.install.edits import Edits, changes_between, users_files
from skillctl.install.fetch import require_same_lock
from skillctl.install.git_patch import Conflict, Sides, merge
from skillctl.install.last_installed import differing_paths, made_from
from skillctl.install.links import LinkOptions, linked_plan
from skillctl.install.originals import force_hint, original_files, version_files
from skillctl.install.own_edits import OwnEdits, generated_among, own_edits, require_own_files
from skillctl.install.patches import new_faults, patch_problem, private_among, record_patch
from skillctl.install.plan import Change, Plan, Status, Writer, kept
from skillctl.install.sources import Fetcher
from skillctl.install.sources.base import Files
from skillctl.install.target import InstallTarget
from skillctl.install.users_files import in_the_way, keeping_users_files
from skillctl.shell import Hint
from skillctl.skillfile import SKILL_FILE
from skillctl.state.lock import LockEntry

_SIDES = Sides("your copy", "the lock")


class _Conflicts(Exception):
    def __init__(self, conflicts: tuple[Conflict, ...], edits: Edits) -> None:
        self.conflicts, self.edits = conflicts, edits


def patch_change(
    target: InstallTarget, name: str, locked: LockEntry, fetcher: Fetcher, *, drop: bool
) -> Change:
    """What `patch` does to one skill. It may fetch, so it runs before the scope's mutex is held."""
    try:
        return (_drop if drop else _record)(target, name, locked, fetcher)
    except _Conflicts as found:
        message = f"your edits to {name} conflict with the lock's newer changes"
        again = target.command("patch", name, *(["--drop"] if drop else []))
        steps = Hint("undo your lines that conflict, run ", again, ", and edit again")
        why = SkillctlError("conflict", message, Hint(steps, "; or ", force_hint(target, name)))
        refused = kept(name, Status.CONFLICT, locked, why, found.edits)
        return replace(refused, conflicts=found.conflicts)
    except (SkillctlError, OSError) as error:
        return kept(name, Status.FAILED, locked, from_os_error(error))


def plan_patch(target: InstallTarget, changes: Collection[Change]) -> Plan:
    """An agent that has a copy in place of a link gets the patched files."""
    require_same_lock(target, {change.name: change.before for change in changes if change.before})
    return linked_plan(target, changes, LinkOptions())


def _record(target: InstallTarget, name: str, locked: LockEntry, fetcher: Fetcher) -> Change:
    require_own_files(target, name, locked)
    base, source = made_from(target, name, locked), locked.unpatched
    own = _recordable_edits(target, name, base, fetcher)
    paths, files, write = _merge_pulled(target, name, base, locked, own, fetcher)
    untouched = set(locked.patched_paths) - paths
    files = {**files, **version_files(target, name, locked, untouched, fetcher)}
    paths |= untouched
    original = original_files(target, name, locked, paths, fetcher)
    private = private_among(locked, paths, original, files)
    after, patch = record_patch(source, original, files, paths - private)
    reason = "left out of the patch, since it is private"
    remarks = tuple(FileRemark(path, reason) for path in sorted(private))
    change = Change(name, Status.PATCHED, locked, after, write, bool(write), remarks=remarks)
    if after == locked and not patch_problem(target, name, locked):
        return replace(change, status=Status.UPDATED if write else Status.UNCHANGED)
    if patch is None:
        return replace(change, status=Status.UNPATCHED)
    return replace(change, edits=changes_between(source, after), patch=patch)


def _drop(target: InstallTarget, name: str, locked: LockEntry, fetcher: Fetcher) -> Change:
    """What is left counts as edits to the locked source, so it must not lack a pulled version."""
    if not locked.patch:
        return kept(name, Status.UNCHANGED, locked)
    base, source, write = made_from(target, name, locked).unpatched, locked.unpatched, None
    if differing_paths(base, source) and fs.is_real_folder(target.folder / name):
        own = _recordable_edits(target, name, base, fetcher)
        *_, write = _merge_pulled(target, name, base, source, own, fetcher)
    return Change(name, Status.UNPATCHED, locked, source, write, bool(write))


def _recordable_edits(
    target: InstallTarget, name: str, base: LockEntry, fetcher: Fetcher
) -> OwnEdits:
    edits, files = own = own_edits(target, name, base, fetcher)
    if SKILL_FILE in edits.deleted:
        hint = Hint(target.command("remove", name), " moves the rest of it to the trash")
        raise SkillctlError("cannot-patch", f"{name} has no {SKILL_FILE}", hint)
    if private := sorted(private_files(target.folder / name, edits.changed, base.source_files)):
        message = f"a patch cannot hold {name}/{private[0]}, since {Why.KEY}"
        raise SkillctlError("cannot-patch", message, "move the key to a file of its own")
    advice = "take it away, or name it in the skill's .gitignore"
    if odd := sorted({*edits.changed, *edits.added} - files.keys()):
        message = f"a patch cannot hold {name}/{odd[0]}, which is not a readable, regular file"
        raise SkillctlError("cannot-patch", message, advice)
    if step := generated_among(edits.added):
        message = f"a patch does not take in {name}/{step}, since it is generated"
        if any(is_skill_file(path) and path.startswith(f"{step}/") for path in edits.added):
            advice = f"take it away: the {SKILL_FILE} in it counts even if git ignores it"
        raise SkillctlError("cannot-patch", message, advice)
    return own


def _merge_pulled(
    target: InstallTarget,
    name: str,
    base: LockEntry,
    locked: LockEntry,
    own: OwnEdits,
    fetcher: Fetcher,
) -> tuple[set[str], Files, Writer | None]:
    """The user's edits to `base`, as edits to `locked`.

    Returns the paths that may differ from `locked`, the files that are left at those paths, and a
    writer if the skill's folder lacks any of that.
    """
    folder, edited = target.folder / name, set(own.edits.paths)
    pulled = {path for path in differing_paths(base, locked) if not is_generated(path)}
    pulled -= private_files(folder, pulled.intersection(base.files), base.source_files).keys()
    if not pulled:
        return edited, own.files, None
    if blocked := in_the_way(folder, base, locked):
        message = f"the locked version of {name} has a file in the place of your {blocked[0]}"
        hint = Hint("move yours away, then run ", target.command("patch", name))
        raise SkillctlError("conflict", message, hint)
    pulled.difference_update(users_files(folder, base))
    paths = edited | pulled
    theirs = version_files(target, name, locked, paths, fetcher)
    old = {path: file for path, file in theirs.items() if path not in pulled}
    old |= version_files(target, name, base, pulled, fetcher)
    ours = {path: file for path, file in old.items() if path not in edited} | dict(own.files)
    merged, conflicts = merge(old, ours, theirs, _SIDES)
    if conflicts := conflicts or new_faults(merged, ours, theirs):
        raise _Conflicts(conflicts, own.edits)
    check_paths((locked.files.keys() - paths) | merged.keys())
    if merged == ours:
        return paths, merged, None
    return paths, merged, keeping_users_files(_changed_copy(folder, ours, merged), folder, base)


def _changed_copy(folder: Path, old: Files, new: Files) -> Writer:
    """A writer of the folder as it is, but with the `new` files in the place of the `old`."""

    def write(staged: Path) -> None:
        fs.copy_as_is(folder, staged)
        for path in (path for path in old if old[path] != new.get(path)):
            (staged / path).unlink()
            for parent in Path(path).parents[:-1]:
                if not any((staged / parent).iterdir()):
                    (staged / parent).rmdir()
        for path in (path for path in new if new[path] != old.get(path)):
            fs.require_inside(staged / path, staged)
            (staged / path).parent.mkdir(parents=True, exist_ok=True)
            with (staged / path).open("xb") as file:
                file.write(new[path].data)
            if new[path].is_executable:
                fs.make_executable(staged / path)

    return write

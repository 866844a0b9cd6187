"""`patch`: a skill's local edits are merged with any pulled change, and then recorded."""

from collections.abc import Collection, Sequence
from dataclasses import replace
from typing import NamedTuple

from skillctl import fs
from skillctl.catalog.snapshot import Snapshot
from skillctl.changes.steps import NewFolder
from skillctl.errors import SkillctlError, from_os_error
from skillctl.files.compare import Edits
from skillctl.files.content import Files
from skillctl.files.private import Why, is_skill_file, private_files
from skillctl.files.spelling import respelled
from skillctl.files.walk import is_generated
from skillctl.install.agent_links import LinkOptions, with_links
from skillctl.install.fetch import require_same_lock
from skillctl.install.installed import Installed, InstalledSkill
from skillctl.install.lookup import managed_named
from skillctl.install.patches.git import Conflict, Sides, merge
from skillctl.install.patches.merge import new_faults, patch_problem, private_among, record_patch
from skillctl.install.patches.merge_base import force_hint, original_files, version_files
from skillctl.install.patches.own_edits import (
    OwnEdits,
    generated_among,
    own_edits,
    require_own_files,
)
from skillctl.install.planning import placing, with_patch
from skillctl.install.private import in_the_way, new_folder
from skillctl.install.report import (
    Action,
    Condition,
    InstallResult,
    SkillReport,
    no_change,
)
from skillctl.operations.installing import (
    InstallOptions,
    keeping_choices,
    open_scope_with_names,
    run_install,
)
from skillctl.shell import Hint
from skillctl.skillfile import SKILL_FILE
from skillctl.skillfile.reader import UTF16_HINT, utf16_start
from skillctl.sources import Fetcher
from skillctl.sources.contents import FileRemark, check_paths
from skillctl.state.lock import LockEntry
from skillctl.state.target import Target

_SIDES = Sides("your copy", "the lock")


def patch_skills(
    snapshot: Snapshot,
    patterns: Sequence[str],
    options: InstallOptions,
    fetcher: Fetcher,
    *,
    drop: bool,
) -> InstallResult:
    """Record the skills' edits, or forget their patches. A pulled change is merged in first."""
    target = open_scope_with_names(snapshot, patterns, options, locked_names)
    target.check()
    installed = Installed(target)
    reports = [
        _plan_skill(installed, name, locked, fetcher, drop=drop)
        for name, locked in managed_named(snapshot, installed, patterns).items()
    ]
    choose = keeping_choices(snapshot, target, options, only_changed=True)
    return run_install(target, lambda now: plan_patch(now, reports), choose, options)


def locked_names(target: Target) -> list[str]:
    return list(target.read_lock())


class _Merged(NamedTuple):
    folder: NewFolder
    files: Files


class _Conflicts(Exception):
    def __init__(self, conflicts: tuple[Conflict, ...], edits: Edits) -> None:
        self.conflicts, self.edits = conflicts, edits


def _plan_skill(
    installed: Installed, name: str, locked: LockEntry, fetcher: Fetcher, *, drop: bool
) -> SkillReport:
    """What `patch` does to one skill. It may fetch, so it runs before the scope's mutex is held."""
    try:
        return (_drop if drop else _record)(installed, name, locked, fetcher)
    except _Conflicts as found:
        message = f"your edits to {name} conflict with the lock's newer changes"
        again = installed.target.command("patch", name, *(["--drop"] if drop else []))
        steps = Hint("undo your lines that conflict, run ", again, ", and edit again")
        why = SkillctlError(
            "conflict", message, Hint(steps, "; or ", force_hint(installed.target, name))
        )
        refused = no_change(name, Condition.CONFLICT, locked, why, found.edits)
        return replace(refused, conflicts=found.conflicts)
    except (SkillctlError, OSError) as error:
        return no_change(name, Condition.FAILED, locked, from_os_error(error))


def plan_patch(installed: Installed, reports: Collection[SkillReport]) -> list[SkillReport]:
    """Add the links' steps, so that a copy in place of a link gets the patched files."""
    require_same_lock(
        installed, {report.name: report.before for report in reports if report.before}
    )
    return with_links(installed, reports, LinkOptions())


def _record(installed: Installed, name: str, locked: LockEntry, fetcher: Fetcher) -> SkillReport:
    target = installed.target
    skill = installed.skill(name, locked)
    require_own_files(skill)
    base, source = skill.against(skill.made_from), locked.unpatched
    own = _recordable_edits(base, fetcher)
    paths, files, merged_folder = _merge_pulled(base, locked, own, fetcher)
    untouched = set(locked.patched_paths) - paths
    files = {**files, **version_files(target, name, locked, untouched, fetcher)}
    paths |= untouched
    original = original_files(target, name, locked, paths, fetcher)
    private = private_among(locked, paths, original, files)
    _require_no_new_utf16(name, own.files.keys() & files.keys() - private, original, files)
    after, patch = record_patch(source, original, files, paths - private)
    reason = "left out of the patch, since it is private"
    remarks = tuple(FileRemark(path, reason) for path in sorted(private))
    report = _with_merged(
        installed, SkillReport(name, Action.PATCHED, locked, after, remarks=remarks), merged_folder
    )
    if after == locked and not patch_problem(target, name, locked):
        return replace(report, status=Action.UPDATED if merged_folder else Condition.UNCHANGED)
    if patch is None:
        return replace(report, status=Action.UNPATCHED)
    return with_patch(target, replace(report, edits=source.changes_to(after)), patch)


def _require_no_new_utf16(name: str, paths: Collection[str], old: Files, new: Files) -> None:
    """Refuse an edit that adds UTF-16 to a text file.

    No agent can read it, and no patch can show it.
    """
    for path in sorted(paths):
        was_text = b"\0" not in old[path].data if path in old else path.endswith(".md")
        if was_text and (start := utf16_start(data := new[path].data)) is not None:
            line = data.count(b"\n", 0, start) + 1
            message = f"{name}/{path} is UTF-16 from line {line} on, and must be UTF-8"
            raise SkillctlError("encoding", message, UTF16_HINT if start else "save it as UTF-8")


def _drop(installed: Installed, name: str, locked: LockEntry, fetcher: Fetcher) -> SkillReport:
    """Forget a skill's patch.

    A pulled version is merged in first, or its lack would count as edits.
    """
    if not locked.patch:
        return no_change(name, Condition.UNCHANGED, locked)
    base = installed.skill(name, installed.skill(name, locked).made_from.unpatched)
    source, merged_folder = locked.unpatched, None
    if base.version.differing_paths(source) and fs.is_real_folder(base.folder):
        own = _recordable_edits(base, fetcher)
        *_, merged_folder = _merge_pulled(base, source, own, fetcher)
    return _with_merged(
        installed, SkillReport(name, Action.UNPATCHED, locked, source), merged_folder
    )


def _recordable_edits(skill: InstalledSkill, fetcher: Fetcher) -> OwnEdits:
    target, name = skill.target, skill.name
    edits, files = own = own_edits(skill, fetcher)
    if SKILL_FILE in edits.deleted:
        hint = Hint(target.command("remove", name), " moves the rest of it to the trash")
        raise SkillctlError("cannot-patch", f"{name} has no {SKILL_FILE}", hint)
    if private := sorted(private_files(skill.folder, edits.changed, skill.version.source_files)):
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
    try:
        paths = (skill.version.files.keys() - set(edits.deleted)).union(edits.added)
        check_paths(sorted(path for path in paths if not is_generated(path)))
    except SkillctlError as error:
        message = f"a patch cannot hold the files of {name}: {error.message}"
        raise SkillctlError("cannot-patch", message, "rename the file, or take it away") from None
    return own


def _merge_pulled(
    skill: InstalledSkill, locked: LockEntry, own: OwnEdits, fetcher: Fetcher
) -> tuple[set[str], Files, _Merged | None]:
    """Merge the user's edits to the skill's own version into the `locked` version.

    Returns the paths that may differ from `locked`, the merged files at those paths, and the
    skill's new folder if the present one must change.
    """
    target, name, base = skill.target, skill.name, skill.version
    folder, edited = skill.folder, set(own.edits.paths)
    pulled = {path for path in base.differing_paths(locked) if not is_generated(path)}
    pulled -= private_files(folder, pulled.intersection(base.files), base.source_files).keys()
    if not pulled:
        return edited, own.files, None
    if blocked := in_the_way(skill, locked):
        message = f"the locked version of {name} has a file in the place of your {blocked[0]}"
        hint = Hint("move yours away, then run ", target.command("patch", name))
        raise SkillctlError("conflict", message, hint)
    pulled.difference_update(skill.private)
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
    return paths, merged, _merged_folder(skill, ours, merged)


def _merged_folder(skill: InstalledSkill, old: Files, new: Files) -> _Merged:
    """The folder as it is, but with the `new` files in the place of the `old`."""
    changed = {path: file for path, file in new.items() if file != old.get(path)}
    private = new_folder(skill, changed)
    dropped = {path for path in old if old[path] != new.get(path)}
    replaced = dropped.union(changed)
    spelled = respelled(skill.files.paths, like=replaced)
    carried = {path for path in spelled if spelled[path] not in replaced}.union(private.carried)
    return _Merged(NewFolder(tuple(sorted(carried)), ignored=private.ignored), changed)


def _with_merged(installed: Installed, report: SkillReport, merged: _Merged | None) -> SkillReport:
    return placing(installed, report, *merged) if merged else report

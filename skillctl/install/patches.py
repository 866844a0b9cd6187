"""A patch's life: recorded from edits, applied to the locked version, merged into a newer one."""

import os
import re
from collections.abc import Collection, Mapping, Sequence
from contextlib import suppress
from dataclasses import replace
from pathlib import Path

from skillctl.catalog.resources import with_crlf, with_lf
from skillctl.errors import SkillctlError, from_os_error
from skillctl.install.contents import FileRemark, SkillContents, check_paths
from skillctl.install.edits import (
    WHOLE,
    Edits,
    changes_between,
    digest,
    edits_of,
    is_executable,
    read_regular,
    users_among,
)
from skillctl.install.fetch import FetchedSkill, FetchFailure, FetchResults, require_same_lock
from skillctl.install.git_patch import Conflict, PatchRefused, apply_patch, make_patch, merge
from skillctl.install.last_installed import stale_version
from skillctl.install.links import LinkOptions, linked_plan
from skillctl.install.originals import OriginalLost, original_files
from skillctl.install.patch_checks import behind_lock, require_own_edits, require_shareable
from skillctl.install.patch_file import bad_patch, patch_digest, read_patch, with_originals
from skillctl.install.plan import Change, Plan, Status, kept
from skillctl.install.sources import Fetcher
from skillctl.install.sources.base import FileContent, Files
from skillctl.install.target import InstallTarget
from skillctl.local_git import recorded_executables
from skillctl.shell import Hint
from skillctl.skillfile import SKILL_FILE
from skillctl.skillfile.reader import parse_bytes
from skillctl.state.lock import LockEntry, Patch


def record_edits(
    target: InstallTarget, name: str, locked: LockEntry, fetcher: Fetcher, *, agreed: bool
) -> Change:
    """What `patch` does to one skill. It may fetch, so it runs before the scope's mutex is held."""
    try:
        require_own_files(target, name, locked)
        folder, source = target.folder / name, locked.unpatched
        if not (edits := edits_to_record(folder, source)):
            return drop_patch(name, locked)
        if (behind := behind_lock(target, name, locked)) and not agreed:
            require_own_edits(target, name, behind)
        require_shareable(target, name, locked, edits)
        edited = _edited_files(target, name, source, edits)
        original = original_files(target, name, locked, edits.paths, fetcher)
        # In a CRLF checkout, a new file's line ends say nothing about what its author meant.
        is_crlf_checkout = b"\r\n" in (read_regular(folder / SKILL_FILE) or b"")
        edited = _with_line_ends(edited, original, {} if is_crlf_checkout else edited)
        after, patch = _record(source, original, edited)
    except (SkillctlError, OSError) as error:
        return kept(name, Status.FAILED, locked, from_os_error(error))
    if after == locked and not patch_problem(target, name, locked):
        return kept(name, Status.UNCHANGED, locked)
    reason = "the lock has moved on since this was installed; see that the patch undoes nothing"
    remarks = tuple(FileRemark(path, reason) for path in sorted(behind))
    return Change(name, Status.PATCHED, locked, after, edits=edits, patch=patch, remarks=remarks)


def drop_patch(name: str, locked: LockEntry) -> Change:
    status = Status.UNPATCHED if locked.patch else Status.UNCHANGED
    return Change(name, status, locked, locked.unpatched)


def plan_patch(target: InstallTarget, changes: Collection[Change]) -> Plan:
    """An agent that has a copy in place of a link gets the patched files."""
    require_same_lock(target, {change.name: change.before for change in changes if change.before})
    return linked_plan(target, changes, LinkOptions())


def patch_problem(target: InstallTarget, name: str, locked: LockEntry) -> SkillctlError | None:
    """Why the skill's patch file cannot be used, if it has one."""
    try:
        if locked.patch:
            read_patch(target, name, locked.patch)
    except SkillctlError as error:
        return error
    return None


def with_locked_patch(target: InstallTarget, new: FetchedSkill, locked: LockEntry) -> FetchedSkill:
    """The locked version, fetched again, with its patch applied."""
    original = _read(new.contents, locked.patched_paths)
    patched = patched_files(target, new.name, locked, original)
    try:
        contents = new.contents.with_files(patched, original)
    except SkillctlError as error:
        raise bad_patch(target, new.name, error.message) from None
    return FetchedSkill(new.name, contents, new.locked.with_files_of(locked))


def patched_files(target: InstallTarget, name: str, locked: LockEntry, original: Files) -> Files:
    """What the patch makes of the originals, checked against the lock, with its line ends."""
    if locked.patch is None:
        return original
    patch = read_patch(target, name, locked.patch)
    try:
        applied = apply_patch(patch, original)
    except PatchRefused as error:
        raise bad_patch(target, name, f"it does not apply: {error}") from None
    files = {}
    expected = locked.files.keys() & {*original, *locked.patched_paths}
    for path in sorted(expected.union(applied)):
        forms = [applied[path].data, with_crlf(applied[path].data)] if path in applied else []
        if path in applied and path in original and with_lf(original[path].data) == forms[0]:
            forms.append(original[path].data)
        data = next((form for form in forms if digest(form) == locked.files.get(path)), None)
        if data is None:
            raise bad_patch(target, name, f"it does not give the {path} that the lock records")
        files[path] = FileContent(data, path in locked.executable)
    return files


def carry_patches(
    target: InstallTarget, skills: Mapping[str, LockEntry], results: FetchResults, fetcher: Fetcher
) -> FetchResults:
    """Each fetched skill with its patch merged in, or else with the conflicts."""
    carried = dict(results)
    for name, locked in skills.items():
        if locked.patch and isinstance(new := results.get(name), FetchedSkill):
            try:
                if changes_between(locked.unpatched, new.locked):
                    patch = read_patch(target, name, locked.patch)
                    carried[name] = _merge(target, new, locked, patch, fetcher)
                else:
                    carried[name] = with_locked_patch(target, new, locked)
            except (SkillctlError, OSError) as error:
                carried[name] = FetchFailure(Status.FAILED, from_os_error(error))
    return carried


def edit_hint(target: InstallTarget, name: str, edits: Edits) -> str:
    """The ways out for an edited skill."""
    force = target.command("update", name, "--force")
    if edits.changed == (WHOLE,):
        return Hint(force, " moves it to the trash and replaces it")
    return Hint(
        target.command("patch", name), " keeps the edits; ", force, " moves them to the trash"
    )


def require_own_files(target: InstallTarget, name: str, locked: LockEntry) -> None:
    """Refuse a skill whose folder cannot be taken for the locked version and some edits."""
    folder, sync = (
        target.folder / name,
        Hint(target.command("sync"), " installs the locked version"),
    )
    if locked.is_link:
        message = f"{name} is a link to its source, so it has no edits of its own"
        raise SkillctlError("cannot-patch", message, "edit it where it is")
    if not os.path.lexists(folder):
        raise SkillctlError("missing", f"{name} is not on the disk", sync)
    if stale_version(target, name, locked):
        raise SkillctlError("stale", f"{name} is unedited, and the lock has moved on", sync)
    if (edits := edits_of(folder, locked)).changed == (WHOLE,):
        message = f"a link or a file has taken the place of {name}'s folder"
        raise SkillctlError("cannot-patch", message, edit_hint(target, name, edits))


def edits_to_record(folder: Path, locked: LockEntry) -> Edits:
    """As `edits_of`, and a file whose execute bit differs has changed.

    A new `.gitignore` is recorded, even if it names itself, and the other files that it names
    are not: they may be secrets.
    """
    edits = edits_of(folder, locked)
    # A `.gitignore` is left out only with its whole folder.
    judged_as = {path: re.sub(r"(^|/)\.gitignore$", r"\1", path) for path in edits.added}
    ignored = users_among(folder, filter(None, judged_as.values()), {*locked.files, *edits.added})
    added = tuple(path for path in edits.added if judged_as[path] not in ignored)
    same = locked.files.keys() - edits.paths
    modes = executables(folder, same, locked) ^ same.intersection(locked.executable)
    return Edits(tuple(sorted({*edits.changed, *modes})), added, edits.deleted)


def executables(folder: Path, paths: Collection[str], locked: LockEntry) -> set[str]:
    """Where the disk keeps no execute bits, the lock and git's index have them."""
    if (recorded := recorded_executables(folder)) is not None:
        return {path for path in paths if path in recorded or path in locked.executable}
    present = {path for path in paths if os.path.isfile(folder / path)}
    absent = set(paths).difference(present).intersection(locked.executable)
    return absent | {path for path in present if is_executable(folder / path)}


def _edited_files(target: InstallTarget, name: str, source: LockEntry, edits: Edits) -> Files:
    folder, paths = target.folder / name, (*edits.changed, *edits.added)
    if SKILL_FILE in edits.deleted:
        hint: str = Hint(target.command("remove", name), " takes a skill away")
        raise SkillctlError("cannot-patch", f"{name} has no {SKILL_FILE}", hint)
    executable, files = executables(folder, paths, source), {}
    for path in paths:
        if (data := read_regular(folder / path)) is None:
            message = f"a patch cannot hold {name}/{path}, which is not a readable, regular file"
            hint = "take it away, or name it in the skill's .gitignore"
            raise SkillctlError("cannot-patch", message, hint)
        files[path] = FileContent(data, path in executable)
    return files


def _merge(
    target: InstallTarget, new: FetchedSkill, locked: LockEntry, patch: bytes, fetcher: Fetcher
) -> FetchedSkill:
    # A file that is new in the source may be a patched one under another name.
    gained = new.locked.files.keys() - locked.unpatched.files.keys()
    source = _read(new.contents, {*locked.patched_paths, *gained})
    try:
        base = original_files(target, new.name, locked, locked.patched_paths, fetcher)
        patched = patched_files(target, new.name, locked, base)
        merged, conflicts = merge(base, patched, source)
    except OriginalLost:
        merged, conflicts = _apply_without_base(patch, source, locked.patched_paths)
        patched = merged
    except PatchRefused as error:
        raise bad_patch(target, new.name, f"git cannot merge it: {error}") from None
    if conflicts := conflicts or _new_faults(merged, patched, source):
        return new._replace(conflicts=conflicts)
    merged = _with_line_ends(merged, source, patched)
    differing = {path for path in {*source, *merged} if source.get(path) != merged.get(path)}
    if not differing:
        return new
    source, merged = ({p: it[p] for p in differing if p in it} for it in (source, merged))
    after, carried = _record(new.locked, source, merged)
    return FetchedSkill(new.name, new.contents.with_files(merged, source), after, carried)


def _apply_without_base(
    patch: bytes, source: Files, paths: Sequence[str]
) -> tuple[Files, tuple[Conflict, ...]]:
    """After a rewritten history, only the patch's own lines say where it belongs."""
    try:
        return apply_patch(patch, source), ()
    except PatchRefused as error:
        path = next((it for it in paths if f" {it}:" in f" {error.message}"), paths[0])
    with suppress(PatchRefused):
        apply_patch(patch, source, reverse=True)
        return source, ()  # The source has taken the patch in.
    why = "the patch does not fit, and the source has lost the version that it was made for"
    return {}, (Conflict(path, why),)


def _new_faults(merged: Files, *sides: Files) -> tuple[Conflict, ...]:
    """Lines that merge cleanly can still break the frontmatter, as when both sides add one key."""

    def faults(files: Files) -> dict[str, str]:
        found = parse_bytes(files[SKILL_FILE].data, SKILL_FILE).findings
        return {it.rule: it.message for it in found if it.flaws}

    if any(SKILL_FILE not in files for files in (merged, *sides)):
        return ()
    known = {rule for side in sides for rule in faults(side)}
    new = (message for rule, message in faults(merged).items() if rule not in known)
    return tuple(Conflict(SKILL_FILE, f"once merged, {message}") for message in new)


def _record(source: LockEntry, original: Files, edited: Files) -> tuple[LockEntry, bytes]:
    """The entry and the patch of a skill in which `edited` takes the place of `original`."""
    files = {path: it for path, it in source.files.items() if path not in original}
    equivalent = {path: it for path, it in source.equivalent.items() if path in files}
    executable = [path for path in source.executable if path in files]
    for path, file in edited.items():
        files[path] = digest(file.data)
        if with_lf(file.data) != file.data:
            equivalent[path] = digest(with_lf(file.data))
        if file.is_executable:
            executable.append(path)
    check_paths(files)
    patch = make_patch(original, edited)
    if source.commit is None:
        patch = with_originals(patch, (original[path].data for path in sorted(original)))
    after = replace(
        source, files=files, executable=tuple(sorted(executable)), equivalent=equivalent
    )
    noted = Patch(patch_digest(patch), source.files, source.executable, source.equivalent)
    return replace(after, patch=noted), patch


def _with_line_ends(files: Files, source: Files, own: Files) -> Files:
    """Each file with the line ends that it has in the source, or else in `own`, or else LF."""
    restored = {}
    for path, file in files.items():
        plain, model = with_lf(file.data), source.get(path) or own.get(path) or FileContent(b"")
        if path in source and with_lf(model.data) == plain:
            data = model.data
        elif with_lf(model.data) != model.data or with_lf(plain) != plain:  # Or a doubled CR.
            data = with_crlf(plain)
        else:
            data = plain
        restored[path] = file._replace(data=data)
    return restored


def _read(contents: SkillContents, paths: Collection[str]) -> Files:
    return {
        path: FileContent(contents.read(path), path in contents.executable)
        for path in paths
        if path in contents.files
    }

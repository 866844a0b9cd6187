"""A patch: made from two sets of files, applied to the locked version, merged into a newer one."""

from collections.abc import Callable, Collection, Mapping, Sequence
from contextlib import suppress
from dataclasses import replace
from enum import StrEnum
from functools import partial
from typing import NamedTuple

from skillctl.errors import SkillctlError, from_os_error
from skillctl.files.content import FileContent, Files, digest
from skillctl.files.line_ends import with_crlf, with_ends, with_ends_like, with_lf
from skillctl.files.private import private_files
from skillctl.install.fetch import FetchedSkill, FetchFailure, FetchResults
from skillctl.install.patches.file import bad_patch, read_patch
from skillctl.install.patches.git import (
    Conflict,
    Edit,
    PatchRefused,
    Sides,
    apply_patch,
    make_patch,
    merge,
    merge_by_hand,
    merge_preferring,
)
from skillctl.install.patches.merge_base import OriginalLost, original_files, patched_files
from skillctl.install.report import (
    Condition,
)
from skillctl.skillfile import SKILL_FILE
from skillctl.skillfile.reader import parse_bytes
from skillctl.sources import Fetcher
from skillctl.sources.contents import SkillContents, check_paths
from skillctl.state.lock import LockEntry, Patch
from skillctl.state.patch_format import line_ends_in, patch_digest, with_line_ends, with_originals
from skillctl.state.target import Target

_SIDES = Sides("the patch", "the source")
LOST_BASE = "the patch does not fit, and the source has lost the version that it was made for"
"""The one conflict that cannot be resolved, since there is no base to merge from."""


class OnConflict(StrEnum):
    MINE = "mine"
    THEIRS = "theirs"
    EDIT = "edit"


_RESOLUTIONS = {
    OnConflict.MINE: "your patch won each conflict",
    OnConflict.THEIRS: "the source won each conflict",
    OnConflict.EDIT: "each conflict is as you edited it",
}


class ConflictResolver(NamedTuple):
    """How the user resolves conflicts."""

    choose: Callable[[str, Sequence[Conflict]], OnConflict | None]
    """Gets a skill's name and conflicts. None leaves them."""
    edit: Callable[[str, str, bytes], bytes | None]
    """Like `Edit`, with the skill's name as its first argument."""


def patch_problem(target: Target, name: str, locked: LockEntry) -> SkillctlError | None:
    """Why the skill's patch file cannot be used, if it has one."""
    try:
        if locked.patch:
            read_patch(target, name, locked.patch)
    except SkillctlError as error:
        return error
    return None


def with_locked_patch(target: Target, new: FetchedSkill, locked: LockEntry) -> FetchedSkill:
    """The locked version, fetched again, with its patch applied."""
    assert locked.patch
    original = _read(new.contents, locked.patched_paths)
    patch = read_patch(target, new.name, locked.patch)
    patched = patched_files(target, new.name, locked, patch, original)
    try:
        contents = new.contents.with_files(patched, original)
    except SkillctlError as error:
        raise bad_patch(target, new.name, error.message) from None
    return FetchedSkill(new.name, contents, new.locked.with_files_of(locked))


def carry_patches(
    target: Target,
    skills: Mapping[str, LockEntry],
    results: FetchResults,
    fetcher: Fetcher,
    resolver: ConflictResolver | None = None,
) -> FetchResults:
    """Each fetched skill with its patch merged in, or else with the conflicts."""
    carried = dict(results)
    for name, locked in skills.items():
        if locked.patch and isinstance(new := results.get(name), FetchedSkill):
            try:
                if locked.unpatched.changes_to(new.locked):
                    patch = read_patch(target, name, locked.patch)
                    carried[name] = _merge(target, new, locked, patch, fetcher, resolver)
                else:
                    carried[name] = with_locked_patch(target, new, locked)
            except (SkillctlError, OSError) as error:
                carried[name] = FetchFailure(Condition.FAILED, from_os_error(error))
    return carried


def private_among(locked: LockEntry, paths: Collection[str], *sides: Files) -> set[str]:
    """The private files among `paths`. A patch shows both sides, so either side counts."""
    # Skip git's rules: a file that git ignores never counted as an edit.
    source = locked.source_files._replace(paths=paths)

    def private_in(files: Files) -> Collection[str]:
        contents = {path: file.data for path, file in files.items()}
        return private_files(None, contents.keys() & paths, source, read=contents.get)

    return {path for files in sides for path in private_in(files)}


def record_patch(
    source: LockEntry, original: Files, edited: Files, paths: Collection[str]
) -> tuple[LockEntry, bytes | None]:
    """The lock entry and the patch for a skill in which `edited` replaces `original`."""
    differing = {path for path in paths if original.get(path) != edited.get(path)}
    if not differing:
        return source, None
    original, edited = _only(original, differing), _only(edited, differing)
    after = with_changed_files(source, original, edited)
    patch = with_line_ends(make_patch(original, edited), original, edited)
    if source.commit is None:
        patch = with_originals(patch, (original[path].data for path in sorted(original)))
    noted = Patch(patch_digest(patch), source.files, source.executable, source.equivalent)
    return replace(after, patch=noted), patch


def with_changed_files(source: LockEntry, original: Collection[str], edited: Files) -> LockEntry:
    """The entry, with the `edited` files in the place of the `original` ones."""
    files = {path: sha256 for path, sha256 in source.files.items() if path not in original}
    equivalent = {path: sha256 for path, sha256 in source.equivalent.items() if path in files}
    executable = [path for path in source.executable if path in files]
    for path, file in edited.items():
        files[path] = digest(file.data)
        if with_lf(file.data) != file.data:
            equivalent[path] = digest(with_lf(file.data))
        if file.is_executable:
            executable.append(path)
    check_paths(files)
    return replace(source, files=files, executable=tuple(sorted(executable)), equivalent=equivalent)


def new_faults(merged: Files, *sides: Files) -> tuple[Conflict, ...]:
    """The faults that only the merged SKILL.md has, as when both sides add the same key."""

    def faults(files: Files) -> dict[str, str]:
        found = parse_bytes(files[SKILL_FILE].data, SKILL_FILE).findings
        return {finding.rule: finding.message for finding in found if finding.flaws}

    if any(SKILL_FILE not in files for files in (merged, *sides)):
        return ()
    known = {rule for side in sides for rule in faults(side)}
    new = (message for rule, message in faults(merged).items() if rule not in known)
    return tuple(Conflict(SKILL_FILE, f"once merged, {message}") for message in new)


def _merge(
    target: Target,
    new: FetchedSkill,
    locked: LockEntry,
    patch: bytes,
    fetcher: Fetcher,
    resolver: ConflictResolver | None,
) -> FetchedSkill:
    # Merge a patch into a new version. The source's new files take part, since one may be a renamed
    # patched file.
    paths = {*locked.patched_paths, *(new.locked.files.keys() - locked.unpatched.files.keys())}
    source = _read(new.contents, paths)
    try:
        base = original_files(target, new.name, locked, locked.patched_paths, fetcher)
        patched = patched_files(target, new.name, locked, patch, base)
        # An earlier release may have recorded a private file, which no conflict may show.
        paths -= private_among(locked, locked.patched_paths, base, patched)
        base, patched, source = (_only(files, paths) for files in (base, patched, source))
        merged, conflicts = merge(base, patched, source, _SIDES)
        conflicts = conflicts or new_faults(merged, patched, source)
        if conflicts and resolver and (how := resolver.choose(new.name, conflicts)):
            resolved = _resolve_conflicts(
                base, patched, source, how, partial(resolver.edit, new.name)
            )
            if resolved is not None:
                faults = new_faults(resolved, patched, source)
                new = new._replace(
                    conflicts=conflicts, resolution=None if faults else _RESOLUTIONS[how]
                )
                merged, conflicts = resolved, faults
    except OriginalLost:
        merged, conflicts = _apply_without_base(patch, source, locked)
        conflicts = conflicts or new_faults(merged, source)
    except PatchRefused as error:
        raise bad_patch(target, new.name, f"git cannot merge it: {error}") from None
    if conflicts:
        return new._replace(conflicts=conflicts)
    paths -= private_among(new.locked, paths, source, merged)
    after, carried = record_patch(new.locked, source, merged, paths)
    contents = new.contents.with_files(_only(merged, paths), _only(source, paths))
    return new._replace(contents=contents, locked=after, patch=carried)


def _resolve_conflicts(
    base: Files, patched: Files, source: Files, how: OnConflict, edit: Edit
) -> Files | None:
    if how is not OnConflict.EDIT:
        return merge_preferring(base, patched, source, ours_wins=how is OnConflict.MINE)
    merged = merge_by_hand(base, patched, source, _SIDES, edit)
    if merged is None or (SKILL_FILE in source and SKILL_FILE not in merged):
        return None
    if not new_faults(merged, patched, source):
        return merged
    file = merged[SKILL_FILE]
    saved = edit(SKILL_FILE, file.data)
    return {**merged, SKILL_FILE: file._replace(data=saved)} if saved else None


def _apply_without_base(
    patch: bytes, source: Files, locked: LockEntry
) -> tuple[Files, tuple[Conflict, ...]]:
    """Apply a patch by its context lines alone, since a rewritten history has lost its base."""

    def restored(path: str, file: FileContent) -> FileContent:
        if ends := line_ends_in(patch, path):
            return file._replace(data=with_ends(file.data, ends))
        if path in source:
            return file._replace(data=with_ends_like(file.data, source[path].data))
        return file._replace(data=with_crlf(file.data)) if path in locked.equivalent else file

    try:
        return {path: restored(path, file) for path, file in apply_patch(patch, source).items()}, ()
    except PatchRefused as error:
        paths = locked.patched_paths
        path = next((path for path in paths if f" {path}:" in f" {error.message}"), paths[0])
    with suppress(PatchRefused):
        apply_patch(patch, source, reverse=True)
        return source, ()  # The source has made the same change.
    return {}, (Conflict(path, LOST_BASE),)


def _only(files: Files, paths: Collection[str]) -> Files:
    return {path: file for path, file in files.items() if path in paths}


def _read(contents: SkillContents, paths: Collection[str]) -> Files:
    return {
        path: FileContent(contents.read(path), path in contents.executable)
        for path in paths
        if path in contents.files
    }

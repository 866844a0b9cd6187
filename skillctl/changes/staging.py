"""Writing aside all that a plan puts in place, so that each step is then a single rename."""

import errno
import os
import shutil
import stat
from collections.abc import Callable, Iterable, Iterator, Mapping, Sequence
from contextlib import contextmanager
from functools import cache, partial
from pathlib import Path

from msgspec.structs import replace

from skillctl import fs
from skillctl.changes import disk, trash
from skillctl.changes.linking import LinkRefused, Way
from skillctl.changes.moves import Move
from skillctl.changes.steps import (
    Contents,
    Copy,
    FileStep,
    InTrash,
    Link,
    ModeStep,
    NewFolder,
    PlaceStep,
    Plan,
)
from skillctl.files.content import Files
from skillctl.files.ignored import HIDE_ALL, IGNORE_FILE, rules_to_keep_ignored
from skillctl.files.private import private_files, read_file
from skillctl.files.source_files import NO_SOURCE
from skillctl.files.walk import files_in, fingerprint
from skillctl.gitignore import folders_above
from skillctl.state.lock import LockEntry
from skillctl.state.target import Target

STAGING = ".skillctl-staging-"

EntryOf = Callable[[str], LockEntry | None]
"""A skill's entry in the lock, once the plan is applied."""


def staging_parent(target: Target, folder: Path) -> Path:
    """Stage beside a skills folder, where no agent looks, if a rename works from there."""
    is_mount = not disk.is_same_mount(folder.parent, folder)
    return folder if is_mount or folder == target.project else folder.parent


def stages_for(target: Target, steps: Iterable[PlaceStep]) -> list[Path]:
    name = STAGING + os.urandom(6).hex()
    folder_for = cache(lambda folder: staging_parent(target, folder) / name)
    return [folder_for(step.path.parent) / str(number) for number, step in enumerate(steps)]


def stage(moves: Sequence[Move], plan: Plan, entry_of: EntryOf) -> list[PlaceStep]:
    """Write each move's new folder or link. Returns the steps, with those fingerprints."""
    for folder, move in {move.staging: move for move in moves}.items():
        with _errors_naming(move.target):
            os.makedirs(folder)
            # Keep git from committing the folder, or cleaning away part of it.
            (folder / ".gitignore").write_bytes(b"*\n")
    staged: dict[Path, Path] = {}
    steps = []
    file_steps = [step for step in plan.steps if isinstance(step, FileStep | ModeStep)]
    for move in moves:
        step = move.step
        if step.after:
            with _errors_naming(step.path):
                if isinstance(step.after, Link):
                    _write_link(step.after, move.new, step.path)
                else:
                    write_folder(step, move.new, plan.contents, staged)
                if isinstance(copy := step.after, Copy) and copy.of and _is_new_stand_in(copy):
                    _make_file_steps(file_steps, plan, copy.of, move.new)
                    _hide_private(move.new, step.path, copy.of, entry_of(step.skill))
                    _hide_all(move.new, is_hidden=bool(copy.stand_in and copy.stand_in.is_hidden))
            staged[step.path] = move.new
            step = replace(step, written=fingerprint(move.new))
        steps.append(step)
    # Flush after all are written, so that many copies share one wait for the disk.
    for step in filter(_brings_a_copy, steps):
        with _errors_naming(step.path):
            disk.flush(staged[step.path])
    for folder in filter(fs.is_real_folder, staged.values()):
        if not os.access(folder, os.W_OK):  # The copy of a read-only folder could not be renamed.
            folder.chmod(folder.stat().st_mode | stat.S_IWUSR)
    return steps


def write_folder(
    step: PlaceStep, folder: Path, contents: Contents, staged: Mapping[Path, Path]
) -> None:
    """Write what a step brings. `staged` has the new folders of the steps before it, by place."""
    after = step.after
    if isinstance(after, NewFolder):
        files = contents[step.path]
        assert isinstance(files, Mapping)
        write_files(files, folder)
        _carry(step.path, folder, after.carried)
        for path in after.closed:
            (folder / path).chmod(0o700 if files[path].is_executable else 0o600)
    elif isinstance(after, Copy) and after.of:
        left_out = [".git"] if _is_new_stand_in(after) else []
        disk.copy_as_is(staged.get(after.of, after.of), folder, left_out)
        if _is_new_stand_in(after) or not step.is_extra:
            _hide_all(folder, is_hidden=False)  # It may have been copied from a hidden copy.
    elif isinstance(after, InTrash) and after.item:
        disk.copy_as_is(trash.files_of(after.item), folder)
    if isinstance(after, NewFolder | InTrash) and after.ignored:
        _keep_ignored(folder, step.path, after.ignored)


def write_files(files: Files, folder: Path) -> None:
    for parent in sorted({"", *(path.rpartition("/")[0] for path in files)}):
        (folder / parent).mkdir(parents=True, exist_ok=True)
    for path, file in files.items():
        with (folder / path).open("xb") as stream:
            stream.write(file.data)
        if file.is_executable:
            disk.make_executable(folder / path)


def _write_link(link: Link, new: Path, place: Path) -> None:
    if link.is_stub:
        new.write_bytes(link.text.encode())
        return
    try:
        disk.make_link(new, link.text, is_junction=link.is_junction)
    except OSError as error:
        if error.errno == errno.ENOSPC:
            raise
        way = Way.JUNCTION if link.is_junction else Way.LINK
        raise LinkRefused(place, way, str(error.strerror)) from None


def _is_new_stand_in(copy: Copy) -> bool:
    """Whether a stand-in is being made anew. One that `undo` brings back is left as it was."""
    return copy.hides_private


def _make_file_steps(
    steps: Sequence[FileStep | ModeStep], plan: Plan, original: Path, copy: Path
) -> None:
    """Make in a copy the changes that the same plan makes in its original."""
    for step in steps:
        if step.path.is_relative_to(original):
            file = copy / step.path.relative_to(original)
            if isinstance(step, ModeStep):
                file.chmod(step.after)
            elif (data := plan.file_bytes(step.path)) is not None:
                file.parent.mkdir(parents=True, exist_ok=True)
                file.write_bytes(data)


def _hide_all(folder: Path, *, is_hidden: bool) -> None:
    """Add the rule by which git ignores a whole copy, or take it out."""
    old = read_file(folder, IGNORE_FILE) or b""
    new = old.replace(HIDE_ALL, b"") + (HIDE_ALL if is_hidden else b"")
    if new != old:
        (folder / IGNORE_FILE).unlink(missing_ok=True)  # It may be read-only, or a link.
        if new:
            (folder / IGNORE_FILE).write_bytes(new)


def _brings_a_copy(step: PlaceStep) -> bool:
    """Whether a step copies files whose originals may be deleted next."""
    after = step.after
    return (
        bool(after.carried) if isinstance(after, NewFolder) else isinstance(after, Copy | InTrash)
    )


def _carry(old: Path, new: Path, paths: Sequence[str]) -> None:
    """Copy the user's files from `old` to `new`, with their modes and their folders' modes."""
    for path in paths:
        if "/.git/" in f"/{path}" and os.path.lexists(new / path):  # It was copied with its `.git`.
            continue
        (new / path).parent.mkdir(parents=True, exist_ok=True)
        (new / path).unlink(missing_ok=True)
        disk.copy_as_is(old / path, new / path)
    for above in sorted({above for path in paths for above in ("", *folders_above(path))})[::-1]:
        shutil.copymode(old / above, new / above)


def _hide_private(staged: Path, place: Path, skill: Path | None, locked: LockEntry | None) -> None:
    source, read = locked.source_files if locked else NO_SOURCE, partial(read_file, staged)
    _keep_ignored(staged, place, list(private_files(skill, files_in(staged), source, read=read)))


def _keep_ignored(staged: Path, place: Path, private: Sequence[str]) -> None:
    others = set(files_in(staged)).difference(private)
    rules = rules_to_keep_ignored(place, private, others, partial(read_file, staged))
    for path, data in rules.items():
        (staged / path).unlink(missing_ok=True)  # It may be read-only, or a link.
        (staged / path).write_bytes(data)


@contextmanager
def _errors_naming(destination: Path) -> Iterator[None]:
    """Name the skill's place in an error, since a staging folder means nothing to the user."""
    try:
        yield
    except OSError as error:
        if error.filename and STAGING not in f"{error.filename} {error.filename2}":
            raise
        raise OSError(error.errno, error.strerror or str(error), str(destination)) from None

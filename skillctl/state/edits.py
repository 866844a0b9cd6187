"""How a skill's folder differs from what the lock records."""

import os
from collections.abc import Container, Iterable
from contextlib import suppress
from dataclasses import dataclass
from pathlib import Path

from skillctl import fs
from skillctl.errors import SkillctlError
from skillctl.files.content import digest
from skillctl.files.ignored import IGNORE_FILE, without_added_rules
from skillctl.files.line_ends import with_lf
from skillctl.files.private import Why, is_key_file, is_skill_file, private_files
from skillctl.files.walk import CLOSED_WHOLE, files_in, is_executable, is_generated, read_regular
from skillctl.state.lock import LockEntry

WHOLE = "."
"""The path that has changed when a link or a file has taken the folder's own place."""


@dataclass(frozen=True)
class Edits:
    """Relative paths, sorted. False when there is no difference."""

    changed: tuple[str, ...] = ()
    added: tuple[str, ...] = ()
    deleted: tuple[str, ...] = ()

    def __bool__(self) -> bool:
        return bool(self.changed or self.added or self.deleted)

    @property
    def paths(self) -> list[str]:
        return sorted(self.changed + self.added + self.deleted)


def edits_of(folder: Path, locked: LockEntry) -> Edits:
    """How a folder differs from an entry, line ends and private files aside.

    A link in a file's place is a change, and so is a file or a subfolder that cannot be read.
    """
    found = _differences(folder, locked)
    if not found or found.changed in ((WHOLE,), (CLOSED_WHOLE,)):
        return found
    private = _private_and_no_edit(folder, found.paths, locked)
    hidden = {path for path in private if not _links_to_skill(folder / path)}
    groups = found.changed, found.added, found.deleted
    return _sorted_edits(*(set(paths) - hidden for paths in groups))


def _private_and_no_edit(folder: Path, paths: Iterable[str], locked: LockEntry) -> set[str]:
    """A key that is pasted into a locked file makes its text private, but hides no edit."""

    def has_pasted_key(path: str) -> bool:
        return (
            path in locked.files
            and not _is_as_locked(folder, path, locked)
            and not is_key_file(read_regular(folder / path) or b"")
        )

    private = private_files(folder, paths, locked.source_files)
    return {path for path, why in private.items() if not (why is Why.KEY and has_pasted_key(path))}


def _is_as_locked(folder: Path, path: str, locked: LockEntry) -> bool:
    return bool({locked.files[path], locked.equivalent.get(path)} & _digests(folder / path))


def _differences(folder: Path, locked: LockEntry) -> Edits:
    if locked.is_link:
        return Edits() if os.path.islink(folder) else Edits((WHOLE,))
    if os.path.islink(folder) or os.path.isfile(folder):
        return Edits((WHOLE,))
    present, recorded = _files_that_count(folder, locked), _without_generated(locked.files)
    closed = tuple(path for path in present if path.endswith("/"))
    if CLOSED_WHOLE in closed:
        return Edits(closed)
    changed = (path for path in present & recorded if not _is_as_locked(folder, path, locked))
    deleted = (path for path in recorded - present if not path.startswith(closed))
    return _sorted_edits((*changed, *closed), present.difference(recorded, closed), deleted)


def _files_that_count(folder: Path, locked: LockEntry) -> set[str]:
    """All but generated files, and a `.gitignore` that holds nothing but skillctl's own rules."""
    present = _without_generated(files_in(folder))
    return present - _only_added_rules(folder, present - locked.files.keys())


def _only_added_rules(folder: Path, paths: Container[str]) -> set[str]:
    data = read_regular(folder / IGNORE_FILE) if IGNORE_FILE in paths else None
    return {IGNORE_FILE} if data and not without_added_rules(IGNORE_FILE, with_lf(data)) else set()


def _links_to_skill(path: Path) -> bool:
    """Whether it is a link to a folder in which an agent could find a SKILL.md."""
    folders = os.walk(path) if fs.is_link(path) else ()
    return any(is_skill_file(name) for _, _, names in folders for name in names)


def users_files(folder: Path, locked: LockEntry) -> list[str]:
    """The private files that are in an installed skill's folder, and are no edit."""
    present = _files_that_count(folder, locked) - {CLOSED_WHOLE}
    return sorted(_private_and_no_edit(folder, present, locked))


def holds_only(folder: Path, locked: LockEntry) -> bool:
    """Whether a folder is that version and nothing more, so that nothing would be lost with it."""
    found = _differences(folder, locked)
    if locked.is_link or found.changed or found.added:
        return False
    return len(private_files(folder, found.deleted, locked.source_files)) == len(found.deleted)


def files_between(old: LockEntry, new: LockEntry) -> Edits:
    """How two entries' files differ. From a folder, line ends and generated files do not count."""
    is_exact = old.has_exact_files and new.has_exact_files
    before, after = (
        set(it.files) if is_exact else _without_generated(it.files) for it in (old, new)
    )

    def forms(locked: LockEntry, path: str) -> set[str]:
        sha = locked.files[path]
        return {sha} if is_exact else {sha, locked.equivalent.get(path, sha)}

    changed = (path for path in before & after if not forms(old, path) & forms(new, path))
    return _sorted_edits(changed, after - before, before - after)


def changes_between(old: LockEntry, new: LockEntry) -> Edits:
    """As `files_between`, and a file whose execute bit differs has changed."""
    files = files_between(old, new)
    modes = (set(old.executable) ^ set(new.executable)) & old.files.keys() & new.files.keys()
    return _sorted_edits({*files.changed, *modes}, files.added, files.deleted)


def same_origin(one: LockEntry, other: LockEntry) -> bool:
    """Whether source, ref and path agree. A new commit alone is no reason to touch the lock."""
    places = {(it.address.removesuffix(".git"), it.ref, it.path) for it in (one, other)}
    return len(places) == 1


def has_same_files(copy: Path, folder: Path) -> bool:
    def files_of(root: Path) -> dict[str, bytes | None]:
        paths = _without_generated(files_in(root))
        found = {path: read_regular(root / path) for path in paths - _only_added_rules(root, paths)}
        return {path: data and without_added_rules(path, data) for path, data in found.items()}

    files = files_of(copy)
    return bool(files) and None not in files.values() and files == files_of(folder)


def lost_execute_bits(folder: Path, locked: LockEntry) -> tuple[str, ...]:
    """The files of an unedited skill that should be executable and are not."""
    if os.name == "nt":
        return ()
    paths = sorted(_without_generated(locked.files).intersection(locked.executable))
    lost = (path for path in paths if not is_executable(folder / path))
    return tuple(path for path in lost if os.path.isfile(folder / path))


def _without_generated(paths: Iterable[str]) -> set[str]:
    return {path for path in paths if not is_generated(path)}


def _sorted_edits(*groups: Iterable[str]) -> Edits:
    return Edits(*(tuple(sorted(paths)) for paths in groups))


def _digests(path: Path) -> set[str]:
    data = read_regular(path)
    if data is None:
        return set()
    forms = {data, with_lf(data), with_lf(without_added_rules(path.name, data))}
    return set(map(digest, {*forms, without_added_rules(path.name, with_lf(data))}))


def ignored_files(folder: Path, locked: LockEntry | None) -> list[str]:
    """The files that only a rule makes private. None are known if git cannot answer."""
    added = _without_generated(files_in(folder)).difference(locked.files if locked else ())
    with suppress(SkillctlError):
        found = private_files(folder, added)
        return sorted(path for path, why in found.items() if why is Why.IGNORED)
    return []

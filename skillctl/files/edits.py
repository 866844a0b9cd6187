"""The questions that commands ask about a skill's files. Each is `compare` with its own options."""

import os
from collections.abc import Iterable
from contextlib import suppress
from pathlib import Path

from skillctl import fs
from skillctl.errors import SkillctlError
from skillctl.files.compare import (
    WHOLE,
    Counts,
    Edits,
    FolderFiles,
    RecordedFiles,
    WholeFiles,
    compare,
    is_same,
    paths_that_count,
)
from skillctl.files.keys import is_key_file
from skillctl.files.private import Why, is_skill_file, private_files
from skillctl.files.spelling import on_disk
from skillctl.files.walk import CLOSED_WHOLE, is_executable, is_generated, read_regular


def edits_of(files: FolderFiles, version: RecordedFiles) -> Edits:
    """How a folder differs from a version, line ends and private files aside.

    A link in a file's place is a change, and so is a file or a subfolder that cannot be read.
    """
    found = _differences(files, version)
    if not found or found.changed in ((WHOLE,), (CLOSED_WHOLE,)):
        return found
    private = _private_except_edits(files, found.paths, version)
    return found.without({p for p in private if not _links_to_skill(on_disk(files.folder, p))})


def private_in(files: FolderFiles, version: RecordedFiles) -> list[str]:
    """The private files in an installed skill's folder that do not count as edits."""
    present = paths_that_count(files, version) - {CLOSED_WHOLE}
    return sorted(_private_except_edits(files, present, version))


def holds_only(files: FolderFiles, version: RecordedFiles) -> bool:
    """Whether a folder is that version and nothing more, so that nothing would be lost with it."""
    found = _differences(files, version)
    if version.is_link or found.changed or found.added:
        return False
    return len(private_files(files.folder, found.deleted, version.source)) == len(found.deleted)


def has_same_files(copy: FolderFiles, original: FolderFiles) -> bool:
    """Whether both hold the same regular files, and nothing else."""
    paths = paths_that_count(copy, original)
    return bool(paths) and not compare(original, copy, Counts(line_ends=True))


def is_kept_in(original: Path, copy: Path) -> bool:
    """Whether `copy` is seen to hold every file and link of `original`, generated ones aside."""
    ours = WholeFiles(original)
    if any(path.endswith("/") for path in ours.paths):  # A folder cannot be read.
        return False
    found = compare(ours, WholeFiles(copy), Counts(line_ends=True))
    try:
        return all(fs.is_special(original / path) for path in (*found.changed, *found.deleted))
    except OSError:
        return False


def lost_execute_bits(folder: Path, version: RecordedFiles) -> tuple[str, ...]:
    """An unedited skill's files that should be executable and are not, as the disk spells them."""
    if os.name == "nt":
        return ()
    paths = sorted(path for path in version.paths & version.executable if not is_generated(path))
    files = (on_disk(folder, path) for path in paths)
    lost = (file for file in files if os.path.isfile(file) and not is_executable(file))
    return tuple(file.relative_to(folder).as_posix() for file in lost)


def ignored_files(files: FolderFiles, version: RecordedFiles | None) -> list[str]:
    """The files that only a rule makes private. None are known if git cannot answer."""
    added = files.paths - version.paths if version else files.paths
    with suppress(SkillctlError):
        found = private_files(files.folder, (path for path in added if not is_generated(path)))
        return sorted(path for path, why in found.items() if why is Why.IGNORED)
    return []


def _differences(files: FolderFiles, version: RecordedFiles) -> Edits:
    if version.is_link:
        return Edits() if fs.is_link(files.folder) else Edits((WHOLE,))
    if fs.is_link(files.folder) or os.path.isfile(files.folder):
        return Edits((WHOLE,))
    return compare(version, files)


def _private_except_edits(
    files: FolderFiles, paths: Iterable[str], version: RecordedFiles
) -> set[str]:
    """The private files among `paths`, except locked files that a key was pasted into.

    Those still count as edits.
    """

    def has_pasted_key(path: str) -> bool:
        return (
            path in version.paths
            and not is_same(version, files, path)
            and not is_key_file(read_regular(on_disk(files.folder, path)) or b"")
        )

    private = private_files(files.folder, paths, version.source)
    return {path for path, why in private.items() if not (why is Why.KEY and has_pasted_key(path))}


def _links_to_skill(path: Path) -> bool:
    """Whether it is a link to a folder in which an agent could find a SKILL.md."""
    folders = os.walk(path) if fs.is_link(path) else ()
    return any(is_skill_file(name) for _, _, names in folders for name in names)

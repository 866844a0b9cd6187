"""Whether two copies of a skill can stand in for each other."""

import filecmp
import os
import stat
from pathlib import Path

from skillctl import fs
from skillctl.agents.shared.copies import Copy
from skillctl.files.line_ends import with_lf
from skillctl.files.walk import is_generated, walk_files
from skillctl.skillfile import SKILL_FILE, limits


def is_identical(one: Copy, other: Copy) -> bool:
    """Whether their folders hold the same files, links and execute bits.

    Line ends, `.git` and generated files do not count. What cannot be read is a difference.
    """
    if one is other:
        return True
    if one.skill.data != other.skill.data and one.skill.text != other.skill.text:
        return False
    try:
        ours, theirs = _resources(one), _resources(other)
        return ours.keys() == theirs.keys() and all(
            _is_same_link(path, one, other)
            if fs.is_link(ours[path]) or fs.is_link(theirs[path])
            else _is_same_file(ours[path], theirs[path])
            for path in ours
        )
    except OSError:
        return False


def _resources(copy: Copy) -> dict[str, os.DirEntry[str]]:
    def fail(error: OSError) -> None:
        if not isinstance(error, NotADirectoryError):  # A one-file command has no resources.
            raise error

    return {
        path: entry
        for path, entry in walk_files(copy.real, fail)
        if path != SKILL_FILE and not is_generated(path)
    }


def _is_same_link(path: str, one: Copy, other: Copy) -> bool:
    """Whether two links have one target, or the same target within their own skills."""
    targets = set()
    for folder in (one.real, other.real):
        target = fs.real_path(os.path.join(folder, path))
        targets.add(fs.path_inside(target, folder) or fs.identity(target))
    return len(targets) == 1


def _is_same_file(one: os.DirEntry[str], other: os.DirEntry[str]) -> bool:
    ours, theirs = one.stat(), other.stat()
    if (ours.st_mode ^ theirs.st_mode) & stat.S_IXUSR or not (one.is_file() and other.is_file()):
        return False
    if max(ours.st_size, theirs.st_size) > limits.FILE_BYTES:
        return filecmp.cmp(one.path, other.path, shallow=False)
    first, second = Path(one).read_bytes(), Path(other).read_bytes()
    return first == second or with_lf(first) == with_lf(second)

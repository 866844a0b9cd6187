"""Unified diffs for a person to read: of a file, of a skill's edits, and of two copies."""

import os
from collections.abc import Container, Iterator, Mapping
from pathlib import Path
from typing import NamedTuple

from skillctl import fs
from skillctl.differences import unified_diff
from skillctl.files.compare import BETWEEN_COPIES, CopyFiles, Edits, compare
from skillctl.files.content import FileContent
from skillctl.files.line_ends import with_lf
from skillctl.files.private import private_files
from skillctl.files.spelling import on_disk, respelled
from skillctl.files.walk import read_regular
from skillctl.install.installed import InstalledSkill
from skillctl.install.patches.merge_base import version_files
from skillctl.install.patches.own_edits import own_edits, require_own_files
from skillctl.skillfile import SKILL_FILE
from skillctl.sources import Fetcher

_MOST_BYTES = 1024 * 1024

_Side = Mapping[str, FileContent | None]
"""One version's files. None stands for a link, or anything else that cannot be read."""


class SkillDiff(NamedTuple):
    edits: Edits
    lines: list[str]


def diff_with_lock(skill: InstalledSkill, fetcher: Fetcher) -> SkillDiff:
    """The diff from the version that the copy was made from, with its patch, to the disk."""
    require_own_files(skill)
    name, base = skill.name, skill.made_from
    edits, files = own_edits(skill.against(base), fetcher)
    old = version_files(skill.target, name, base, edits.paths, fetcher)
    new = {path: files.get(path) for path in (*edits.changed, *edits.added)}
    private = private_files(skill.folder, edits.changed, base.source_files)
    return SkillDiff(edits, list(_lines(edits, old, new, (f"a/{name}", f"b/{name}"), private)))


def folder_diff(old: Path, new: Path, *, labels: tuple[str, str]) -> SkillDiff:
    """How two copies of a skill differ. There is no difference if `list` calls them identical."""
    sides = [(folder, _copy_files(folder)) for folder in (old, new)]
    edits = compare(sides[0][1], sides[1][1], BETWEEN_COPIES)
    before, after = (
        {
            path: _to_show(folder, files, path)
            for path in set(edits.paths).intersection(respelled(files.paths, edits.paths).values())
        }
        for folder, files in sides
    )
    # A link can look the same as a file that has the text shown for that link.
    before |= {path: None for path in edits.changed if before.get(path) == after.get(path)}
    private = {*private_files(old, before), *private_files(new, after)}
    return SkillDiff(edits, list(_lines(edits, before, after, labels, private)))


def file_diff(
    old: bytes | None, new: bytes | None, *, labels: tuple[str, str], name: str
) -> Iterator[str]:
    """The diff of one file. None stands for a file that is not there."""
    sides = [with_lf(data or b"") for data in (old, new)]
    if any(b"\0" in data or len(data) > _MOST_BYTES for data in sides):
        yield f"{name} differs, and is binary or too large to show"
        return
    names = "/dev/null" if old is None else labels[0], "/dev/null" if new is None else labels[1]
    # Only LF ends a line: `splitlines` would hide a control character that the page should show.
    before, after = (
        data.decode(errors="backslashreplace").removesuffix("\n").split("\n") if data else []
        for data in sides
    )
    lines = list(unified_diff(before, after, names))
    yield from lines or [f"{name} differs only in line ends, or is empty"]


def _lines(
    edits: Edits, old: _Side, new: _Side, labels: tuple[str, str], private: Container[str] = ()
) -> Iterator[str]:
    for path in edits.paths:
        if path in private:
            yield f"{path} differs, and is private"
            continue
        before, after = old.get(path), new.get(path)
        if (path in old and before is None) or (path in new and after is None):
            yield f"{path} differs, and is not a readable, regular file"
            continue
        if before and after and before.is_executable != after.is_executable:
            yield f"{path} {'becomes' if after.is_executable else 'is no longer'} executable"
        if not (before and after and before.data == after.data):
            names = f"{labels[0]}/{path}", f"{labels[1]}/{path}"
            sides = before.data if before else None, after.data if after else None
            yield from file_diff(*sides, labels=names, name=path)


def _skill_file(folder: Path) -> bytes | None:
    """The bytes of a SKILL.md, which may be a link, or of a command that is one file."""
    return read_regular(fs.real_path(folder if os.path.isfile(folder) else folder / SKILL_FILE))


def _copy_files(folder: Path) -> CopyFiles:
    data = _skill_file(folder)
    return CopyFiles(folder, {} if data is None else {SKILL_FILE: data})


def _to_show(folder: Path, files: CopyFiles, path: str) -> FileContent | None:
    file = on_disk(folder, path)
    if path != SKILL_FILE and fs.is_link(file):
        # Links with the same text may lead to different files.
        target = fs.path_inside(file, folder) or fs.real_path(file)
        return FileContent(b"a link to %s\n" % os.fsencode(target))
    data = _skill_file(folder) if path == SKILL_FILE else read_regular(file)
    return None if data is None else FileContent(with_lf(data), files.file(path).is_executable)

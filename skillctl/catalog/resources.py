"""The files of a skill, read without leaving its folder."""

import os
from pathlib import Path
from typing import NamedTuple

from skillctl import fs
from skillctl.errors import SkillctlError, did_you_mean
from skillctl.files.private import Why, private_files
from skillctl.files.source_files import NO_SOURCE, SourceFiles
from skillctl.files.spelling import on_disk
from skillctl.files.walk import walk_files
from skillctl.skillfile import SKILL_FILE, limits
from skillctl.skillfile.skill import normalise

_LONGEST_PATH = 4096
"""Following a path's links takes time that grows with the square of its length."""


class Resource(NamedTuple):
    path: str
    """Relative to the skill's folder, with forward slashes."""
    size: int
    executable: bool


def list_resources(
    folder: str,
    source: SourceFiles = NO_SOURCE,
    *,
    follow_links: bool = True,
    skill_file: str = SKILL_FILE,
) -> list[Resource]:
    """Every regular file beside SKILL.md, sorted, except private files and links that lead out."""
    found = []
    for path, entry in walk_files(folder):
        if path == skill_file or not os.path.isfile(entry):
            continue
        if not fs.is_link(entry) or (follow_links and fs.is_inside(entry, folder)):
            status = entry.stat()
            found.append(Resource(path, status.st_size, bool(status.st_mode & 0o100)))
    private = _private_through_links(folder, [resource.path for resource in found], source)
    return sorted(resource for resource in found if resource.path not in private)


def _private_through_links(folder: str, paths: list[str], source: SourceFiles) -> dict[str, Why]:
    """A link inside the skill is as private as the file that it leads to."""
    root = fs.real_path(folder)
    real = {
        path: Path(fs.relative_path(fs.real_path(root / path), root)).as_posix() for path in paths
    }
    private = private_files(root, {*paths, *real.values()}, source)
    return {path: why for path in paths if (why := private.get(path) or private.get(real[path]))}


def read_resource(
    folder: str,
    path: str,
    source: SourceFiles = NO_SOURCE,
    *,
    follow_links: bool = True,
    label: str | None = None,
    as_written: bool = False,
) -> str:
    """The text of one file of a skill. An absolute `path` must lie in the folder too.

    An error calls the folder by its `label`, if it has one. With `as_written`, the text keeps its
    line ends and any byte-order mark.
    """
    label = label or folder
    if len(path) > _LONGEST_PATH:
        message = f"{label} has no file with a path of over {_LONGEST_PATH:,} characters"
        raise SkillctlError("not-found", message)
    file = on_disk(folder, path)
    if "\0" in path or ".." in Path(path).parts or not fs.is_inside(file, folder):
        raise _refused(f"{path} is outside the skill's folder")
    if not follow_links:
        require_no_link(str(file))
    if not os.path.isfile(file):
        known = (
            resource.path for resource in list_resources(folder, source, follow_links=follow_links)
        )
        raise SkillctlError("not-found", f"{label} has no file {path}", did_you_mean(path, known))
    inner = Path(fs.relative_path(fs.real_place(file), fs.real_path(folder))).as_posix()
    if why := _private_through_links(folder, [inner], source).get(inner):
        message = f"{path} is private, since {why}"
        raise SkillctlError("private-file", message, "skillctl passes on no private file")
    return read_as_text(file, Path(label, path), as_written=as_written)


def read_as_text(file: Path, label: Path | None = None, *, as_written: bool = False) -> str:
    """The text of a file that is already known to be a resource."""
    try:
        with file.open("rb") as stream:
            data = stream.read(limits.FILE_BYTES + 1)
    except OSError as error:
        raise SkillctlError("io", f"{error.strerror}: {label or file}") from None
    text = _as_text(data, label or file)
    return text if as_written else plain_text(text)


def plain_text(text: str) -> str:
    """The text with LF line ends and no byte-order mark."""
    return normalise(text.removeprefix("\ufeff"))


def require_no_link(path: str) -> None:
    """Refuse a path in a workspace that has become a link since it was listed."""
    if os.path.realpath(path) != path:
        raise _refused(f"{path} is behind a link, and no link is followed in a workspace")


def _as_text(data: bytes, file: Path) -> str:
    hint = "open it from the disk instead"
    if len(data) > limits.FILE_BYTES:
        message = f"{file} is larger than the limit of {limits.FILE_BYTES >> 20} MiB"
        raise SkillctlError("limit", message, hint)
    try:
        if b"\0" not in data:
            return data.decode()
    except UnicodeDecodeError:
        pass
    raise SkillctlError("not-text", f"{file} is not UTF-8 text", hint)


def _refused(message: str) -> SkillctlError:
    return SkillctlError("outside-skill", message, "give the path of a file inside the skill")

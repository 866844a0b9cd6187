"""Reading the files in a skill's folder on the disk."""

import os
import stat
from collections.abc import Callable, Iterator
from contextlib import suppress
from pathlib import Path

from skillctl import fs, limits
from skillctl.errors import SkillctlError, access_hint
from skillctl.files.private import is_skill_file
from skillctl.files.system_files import is_system_file

CLOSED_WHOLE = "./"

TOOL_FOLDERS = frozenset(
    {".venv", "venv", ".tox", ".hypothesis", ".mypy_cache", ".pytest_cache", ".ruff_cache"}
    | {"node_modules"}
)


def walk(
    folder: str, *, enters: Callable[[str], bool] = lambda name: True, with_folders: bool = False
) -> Iterator[tuple[str, os.DirEntry[str] | None]]:
    """Everything below a folder, with its relative path. No link is followed.

    A folder that cannot be read has None for its entry, and its path ends in a slash. A folder
    whose name `enters` refuses is given as one entry. Other subfolders are given only with
    `with_folders`.
    """
    ahead = [("", folder)]
    while ahead:
        prefix, parent = ahead.pop()
        try:
            with os.scandir(parent) as listing:
                entries = list(listing)
        except OSError:
            yield prefix or CLOSED_WHOLE, None
            continue
        for entry in entries:
            if is_entered := not fs.is_link(entry) and entry.is_dir() and enters(entry.name):
                ahead.append((f"{prefix}{entry.name}/", entry.path))
            if with_folders or not is_entered:
                yield prefix + entry.name, entry


def walk_files(folder: str) -> Iterator[tuple[str, os.DirEntry[str]]]:
    """The files and links below a folder, except `.git`, temporary files and system files."""

    def counts(name: str) -> bool:
        return name != ".git" and not fs.is_temporary(name)

    found = walk(folder, enters=counts)
    return (
        (path, entry)
        for path, entry in found
        if entry and counts(entry.name) and not is_system_file(path)
    )


def is_generated(path: str) -> bool:
    """Whether a file was made by the system or by running a skill's scripts.

    `path` is a name, or a relative path with forward slashes. A SKILL.md never counts as generated.
    """
    if is_skill_file(path):
        return False
    names = path.split("/")
    return "__pycache__" in names or any(map(fs.is_temporary, names)) or is_system_file(path)


def is_made_by_tool(name: str) -> bool:
    """Whether a file or a folder can be made again, and so belongs in no pack and no patch."""
    return is_generated(name) or name in TOOL_FOLDERS or name.endswith(".pyc")


def read_error(folder: Path) -> SkillctlError | None:
    """The error for the first part of a folder that cannot be read, if there is one."""
    try:
        for path in fs.walk(folder):
            if stat.S_ISREG(path.lstat().st_mode):
                path.open("rb").close()
    except OSError as error:
        message = f"cannot read {error.filename}: {error.strerror}"
        return SkillctlError("io", message, access_hint())
    return None


def is_executable(file: Path) -> bool:
    return os.path.isfile(file) and bool(file.stat().st_mode & stat.S_IXUSR)


def files_in(folder: Path) -> Iterator[str]:
    """The paths of everything below a real folder, without the subfolders themselves.

    A `.git` counts as one file, but any SKILL.md in it is listed too. A folder that cannot be read
    also counts as one file, and its path ends in a slash.
    """
    if not fs.is_real_folder(folder):
        return
    for path, entry in walk(str(folder), enters=lambda name: name != ".git"):
        yield path
        if entry and entry.name == ".git":
            yield from (f"{path}/{inner}" for inner in filter(is_skill_file, files_in(Path(entry))))


def read_regular(path: Path) -> bytes | None:
    """A file's bytes; None for a link, a pipe, or anything else that no skill is installed with."""
    with suppress(OSError):
        status = path.lstat()
        if stat.S_ISREG(status.st_mode) and status.st_size <= limits.SKILL_BYTES:
            return path.read_bytes()
    return None


def fingerprint(place: Path) -> str:
    """A hash of the files, links and execute bits at a place. Generated files do not count."""
    from hashlib import file_digest, sha256  # Loads OpenSSL, which `list` does not need.

    found = sha256()
    inside = sorted(files_in(place)) if fs.is_real_folder(place) else [""]
    for path in (path for path in inside if not is_generated(path)):
        file = place / path
        try:
            status = file.lstat()
            if stat.S_ISLNK(status.st_mode) or fs.is_junction(file):
                content = b"link " + os.fsencode(os.readlink(file))
            elif stat.S_ISREG(status.st_mode):
                with file.open("rb") as stream:
                    content = file_digest(stream, sha256).digest()
                content += b"x" if status.st_mode & stat.S_IXUSR else b""
            else:  # A `.git` has files of its own.
                content = b"".join(fingerprint(entry).encode() for entry in sorted(file.glob("*")))
        except OSError:
            content = b"unreadable"
        found.update(b"%s\0%d\0%s" % (os.fsencode(path), len(content), content))
    return found.hexdigest()

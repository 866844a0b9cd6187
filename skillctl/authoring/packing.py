"""A skill's folder as a zip to upload: which files go in, and its bytes."""

import io
import stat
import zipfile
from collections.abc import Collection, Mapping
from pathlib import Path

from skillctl import fs, limits
from skillctl.errors import SkillctlError
from skillctl.files.paths import join
from skillctl.files.source_files import SourceFiles
from skillctl.files.walk import is_made_by_tool
from skillctl.local_git import recorded_executables
from skillctl.skillfile import SKILL_FILE
from skillctl.sources.base import FileType
from skillctl.sources.contents import SkillContents, list_contents
from skillctl.sources.folder import FolderSource, FolderTree

_MARK = b"skillctl pack"
"""The zip's comment. It tells a later run that the file may be replaced."""
_NO_DATE = (1980, 1, 1, 0, 0, 0)
_UNIX = 3


def files_to_pack(
    folder: Path, source: SourceFiles, locked_executables: Collection[str]
) -> SkillContents:
    """The files of the skill in a real folder, and why each other path is left out.

    Where the disk keeps no execute bits, the lock and git's index have them.
    """
    tree = _TreeToPack(folder)
    contents = list_contents(tree, "", source=source)
    for path, why in tree.left_out.items():
        contents.leave_out(path, why)
    if locked_executables and recorded_executables(folder) is not None:
        contents.executable.update(locked_executables)
    _check(folder, contents)
    return contents


def _check(folder: Path, contents: SkillContents) -> None:
    if SKILL_FILE not in contents.files:
        if (name := fs.name_on_disk(folder, SKILL_FILE)) != SKILL_FILE:
            message = f"{folder / name} cannot be packed, since it is not named {SKILL_FILE}"
            raise SkillctlError("skipped-skill", message, "rename it")
        why = contents.left_out.get(SKILL_FILE, "it is not there")
        message = f"{folder / SKILL_FILE} cannot be packed: {why}"
        raise SkillctlError("outside-skill", message, "put the file itself in the skill's folder")
    if sum(map(contents.tree.size, contents.files.values())) > limits.SKILL_BYTES:
        message = f"{folder} passes the limit of {limits.SKILL_BYTES >> 20} MiB for one skill"
        raise SkillctlError("limit", message, "name its large files in its .gitignore")
    for path in contents.files:
        if path.encode(errors="replace").decode() != path:
            raise SkillctlError("unsafe-path", f"the name of {path} is not UTF-8", "rename it")


class _TreeToPack(FolderTree):
    """A folder without its generated files and earlier packs, which no link can reach either."""

    noun = "the skill"

    def __init__(self, folder: Path) -> None:
        super().__init__(FolderSource(str(folder)))
        self.left_out: dict[str, str] = {}

    def children(self, folder: str) -> Mapping[str, FileType]:
        children = super().children(folder)
        for name in children:
            path = join(folder, name)
            if is_made_by_tool(name):
                self.left_out[path] = "it is generated"
            elif is_pack(self._root / path):
                self.left_out[path] = "it is an earlier pack"
        return {
            name: child
            for name, child in children.items()
            if join(folder, name) not in self.left_out
        }


def zip_bytes(name: str, contents: SkillContents) -> bytes:
    """One folder, named as the skill. Nothing in it depends on the time or the user."""
    stream = io.BytesIO()
    with zipfile.ZipFile(stream, "w") as archive:
        archive.comment = _MARK
        for path in sorted(contents.files):
            entry = zipfile.ZipInfo(f"{name}/{path}", _NO_DATE)
            mode = 0o755 if path in contents.executable else 0o644
            entry.create_system, entry.external_attr = _UNIX, (stat.S_IFREG | mode) << 16
            archive.writestr(entry, contents.read(path), zipfile.ZIP_DEFLATED)
    return stream.getvalue()


def is_pack(path: Path, name: str | None = None) -> bool:
    """Whether `pack` wrote the file, for the skill `name`, and nobody has added to it since."""
    if path.is_symlink() or not path.is_file():
        return False
    try:
        with zipfile.ZipFile(path) as archive:
            comment, entries = archive.comment, archive.infolist()
    except (zipfile.BadZipFile, NotImplementedError, ValueError):
        return False
    prefix = f"{name}/" if name else ""
    is_as_written = all(
        entry.date_time == _NO_DATE and entry.filename.startswith(prefix) for entry in entries
    )
    return comment == _MARK and is_as_written

"""Reading the file system: text, real paths, identity and containment."""

import os
import shutil
import stat
import sys
import unicodedata
from collections.abc import Container, Iterator
from contextlib import suppress
from functools import cache, lru_cache
from pathlib import Path

from skillctl.errors import FileError, SkillctlError, access_hint

StrPath = str | os.PathLike[str]
Identity = tuple[int | str, ...]

_JUNCTION = 0xA0000003  # IO_REPARSE_TAG_MOUNT_POINT
_LONGEST_LINK = 1024


def read_text(path: Path) -> str | None:
    """A settings or state file's text with its line ends as they are; None if there is no file."""
    try:
        if not stat.S_ISREG(path.stat().st_mode):
            raise damaged(path, "it is not a regular file")
        return path.read_bytes().decode("utf-8-sig")
    except (FileNotFoundError, NotADirectoryError):
        return None
    except UnicodeDecodeError:
        raise damaged(path, "it is not UTF-8", "save it as UTF-8") from None
    except ValueError:  # A path from a JSON file can hold a NUL, which no file's path does.
        return None
    except OSError as error:
        raise damaged(path, str(error.strerror), access_hint()) from None


def decode_name(data: bytes) -> str:
    """Paths as git gives them. On Windows, `os.fsdecode` would raise for one that is not UTF-8."""
    return data.decode(sys.getfilesystemencoding(), "surrogateescape")


def damaged(path: Path, why: str, hint: str = "repair the file, or move it away") -> SkillctlError:
    """The error for a file that cannot be understood, and so must not be overwritten."""
    return FileError("damaged-file", "cannot read ", path, f": {why}", hint=hint)


def is_read_only(path: StrPath) -> bool:
    """Whether a file is read-only. The mode counts too, since root may write to any file."""
    return os.path.isfile(path) and not (os.stat(path).st_mode & 0o222 and os.access(path, os.W_OK))


def is_temporary(name: str) -> bool:
    """Whether a file's name is one that `write_atomic` uses until the file is whole."""
    return name.startswith(".skillctl-") and name.endswith(".tmp")


def find_program(name: str) -> str | None:
    """Its full path on PATH. Windows would look for a bare name in the current folder first."""
    endings = [""]
    if sys.platform == "win32" and not os.path.splitext(name)[1]:
        endings = [".exe", ".com", ".cmd", ".bat"]
    folders = filter(os.path.isabs, os.get_exec_path())
    paths = (os.path.join(folder, name + ending) for folder in folders for ending in endings)
    return next(filter(shutil.which, paths), None)


def nearest_existing(path: Path) -> Path:
    return next(each for each in (path, *path.parents) if os.path.lexists(each))


def is_link(path: StrPath) -> bool:
    """Whether it is a symbolic link, or a junction, which Python takes for a plain folder."""
    is_symlink = path.is_symlink() if isinstance(path, os.DirEntry) else os.path.islink(path)
    return is_symlink or is_junction(path)


def is_junction(path: StrPath) -> bool:
    if sys.platform == "win32":
        with suppress(OSError, ValueError):
            return os.lstat(path).st_reparse_tag == _JUNCTION
    return False


def link_text(path: StrPath) -> str:
    """Where a link says that it leads, without the prefix that Windows gives an absolute path."""
    text = os.readlink(path)
    if sys.platform == "win32":
        text = text.replace("\\\\?\\UNC\\", "\\\\", 1).removeprefix("\\\\?\\")
    return text


def stub_text(path: Path) -> str | None:
    """The text of a file that may be a link, as git checks one out with `core.symlinks` off."""
    with suppress(OSError, ValueError):
        status = path.lstat()
        if stat.S_ISREG(status.st_mode) and 0 < status.st_size <= _LONGEST_LINK:
            text = path.read_bytes().decode()
            return text if text.isprintable() else None
    return None


def real_path(path: StrPath) -> Path:
    """A path with every link followed, and each name in the case and Unicode form on the disk.

    A folder that is mounted in two places still has two real paths. Compare those by `identity`.
    """
    real = Path(os.path.realpath(path))
    if sys.platform == "win32":  # On Windows, realpath already gives the spelling on the disk.
        return real
    spelled = real.anchor
    for name in real.parts[1:]:
        spelled = os.path.join(spelled, name_on_disk(spelled, name))
    return Path(spelled)


class RealPaths:
    """`real_path` for many paths, while the disk stays as it is. Each folder is resolved once."""

    def __init__(self) -> None:
        self._folder, self._target_folder = cache(self.of), cache(real_path)

    def of(self, path: str) -> str:
        parent, name = os.path.split(path)
        # Windows may also know a name by a short form, which only realpath can lengthen.
        if sys.platform == "win32" or name in ("", os.curdir, os.pardir) or is_link(path):
            parent, name = os.path.split(os.path.realpath(path))
            folder = str(self._target_folder(parent))
        else:
            folder = self._folder(parent)
        return os.path.join(folder, name_on_disk(folder, name))


def real_place(path: Path) -> Path:
    """The real path of its parent, with its last component as it is."""
    return real_path(path.parent) / path.name


def name_on_disk(folder: StrPath, name: str) -> str:
    """The spelling of `name` in its folder's listing.

    On some disks, `Code` and `code` are one name.
    """
    if name.isascii() and not os.path.lexists(os.path.join(folder, name.swapcase())):
        return name
    try:
        status = os.stat(folder)
        names = _names_in(os.fspath(folder), (status.st_ino, status.st_ctime_ns))
    except (OSError, ValueError):
        return name
    if name in names or not os.path.lexists(os.path.join(folder, name)):
        return name
    return next((listed for listed in names if _folded(listed) == _folded(name)), name)


@lru_cache(maxsize=64)
def _names_in(folder: str, _version: tuple[int, int]) -> frozenset[str]:
    """Cached, or a folder of a thousand skills would be listed once for each."""
    return frozenset(os.listdir(folder))


def _folded(name: str) -> str:
    return unicodedata.normalize("NFD", unicodedata.normalize("NFD", name).casefold())


def identity(path: StrPath) -> Identity:
    """What all the spellings of a path have in common. For a folder, that is its device and inode.

    A file, or what does not exist yet, is known by its folder and its name. So two hard links are
    two files, and a file that is replaced stays the same.
    """
    with suppress(OSError):
        status = os.stat(path)
        if stat.S_ISDIR(status.st_mode) and status.st_ino:  # On some network disks it is always 0.
            return status.st_dev, status.st_ino
    parent, name = os.path.split(path)
    # On Windows, realpath asks the disk about each missing parent, which the next call does again.
    if not parent or not name or name.endswith((".", " ")) or os.path.lexists(path):
        parent, name = os.path.split(os.path.realpath(path))
    return (*identity(parent), name_on_disk(parent, name)) if name else (parent,)


def place_identity(path: Path) -> Identity:
    """Like `identity`, but a link stands for itself and not for what it leads to."""
    if is_link(path):
        return *identity(path.parent), name_on_disk(path.parent, path.name)
    return identity(path)


def is_same(one: StrPath, other: StrPath) -> bool:
    """Whether two paths lead to one folder or file."""
    return identity(one) == identity(other)


def path_inside(path: StrPath, folder: StrPath) -> Path | None:
    """`path` relative to `folder`, once every link is followed; None if it lies outside."""
    real, root = Path(os.path.realpath(path)), os.path.realpath(folder)
    if real.is_relative_to(root):
        return real.relative_to(root)
    wanted = identity(root)
    top = next((parent for parent in (real, *real.parents) if identity(parent) == wanted), None)
    return real.relative_to(top) if top else None


def relative_path(path: StrPath, start: StrPath) -> str:
    """`path` relative to `start`, or an absolute path if the two lie on different drives."""
    try:
        return os.path.relpath(path, start)
    except ValueError:
        return os.path.abspath(path)


def is_inside(path: StrPath, folder: StrPath) -> bool:
    """Whether `path` is `folder` or lies below it, once every link is followed."""
    return path_inside(path, folder) is not None


def goes_through(path: Path, folder: Path) -> bool:
    """Whether a path names `folder` on its way, wherever the links below that may lead."""
    return identity(folder) in map(place_identity, (path, *path.parents))


def require_inside(path: Path, project: Path) -> Path:
    """Return `path`, unless a link would carry a write to it out of the project or into `.git`.

    Every write whose place a cloned project can choose must pass this check.
    """
    if (inner := path_inside(path, project)) is None:
        raise SkillctlError(
            "outside-project",
            f"{path} leads out of the project, to {real_path(path)}",
            "skillctl changes nothing outside a project on its behalf; replace the link",
        )
    if ".git" in (part.lower() for part in inner.parts):
        message = f"{path} leads into git's own folder, to {real_path(path)}"
        raise SkillctlError("outside-project", message, "use another place, or replace the link")
    return path


def is_real_folder(path: StrPath) -> bool:
    return os.path.isdir(path) and not is_link(path)


def walk(root: Path, leaving_out: Container[str] = ()) -> Iterator[Path]:
    """`root` and all below it, at any depth, following no link.

    A folder comes before what it holds, and is read only when the next path is asked for.
    """
    ahead = [root]
    while ahead:
        yield (path := ahead.pop())
        if is_real_folder(path):
            ahead += (inner for inner in path.iterdir() if inner.name not in leaving_out)


def is_special(path: Path) -> bool:
    """Whether it is a pipe, a socket or a device, none of which holds anything to keep."""
    return stat.S_IFMT(path.lstat().st_mode) not in (stat.S_IFREG, stat.S_IFDIR, stat.S_IFLNK)

"""File operations with guarantees: atomic writes, mutexes, identity and containment."""

import errno
import operator
import os
import shutil
import stat
import sys
import time
import unicodedata
from collections.abc import Iterator
from contextlib import contextmanager, suppress
from functools import lru_cache
from itertools import takewhile
from pathlib import Path

from skillctl.errors import FileError, SkillctlError

StrPath = str | os.PathLike[str]
Identity = tuple[int | str, ...]

_MUTEX_WAIT_SECONDS = 600
_IN_PLACE = ".in-place.tmp"
"""Ends the name of a draft with a file's name, the old size, the old bytes and the new ones."""
_JUNCTION = 0xA0000003  # IO_REPARSE_TAG_MOUNT_POINT
_RENAME_PAUSES = (0.05, 0.1, 0.2, 0.4, 0.8, 1.6)
_OPEN_ELSEWHERE = (5, 32, 33)
"""Windows' codes for a denied access, a sharing violation and a lock violation."""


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
        raise damaged(path, str(error.strerror), "check its permissions") from None


def damaged(path: Path, why: str, hint: str = "repair the file, or move it away") -> SkillctlError:
    """The error for a file that cannot be understood, and so must not be overwritten."""
    return FileError("damaged-file", "cannot read ", path, f": {why}", hint=hint)


def write_atomic(path: Path, data: bytes) -> None:
    """Replace a file in one step, keeping its mode, its owner and every link to it.

    A read-only file is refused. A file that a rename would part from its hard links or its owner
    is overwritten instead, beside a draft from which `clear_draft` finishes a write that was cut.
    The caller holds the file's mutex, so any other draft of it was left by a killed process.
    """
    require_writable(path)
    target = real_path(path)
    _make_folders(target.parent)
    delete_drafts_of(target)
    temporary = target.with_name(f"{_draft_prefix(target)}{os.urandom(6).hex()}.tmp")
    try:
        old = target.stat() if target.exists() else None
        with temporary.open("xb") as file:
            if old:
                can_rename = _give_owner(file.fileno(), old) and old.st_nlink <= 1
                temporary.chmod(stat.S_IMODE(old.st_mode) if can_rename else 0o600)
            else:
                can_rename = True
                _give_folders_owner(file.fileno(), target.parent)
            file.write(data if can_rename else _both_versions(target, data))
            file.flush()
            os.fsync(file.fileno())
        if can_rename:
            rename(temporary, target)
        else:
            _overwrite_with_draft(target, data, temporary)
    except OSError as error:
        raise OSError(error.errno, error.strerror, str(path)) from None
    finally:
        temporary.unlink(missing_ok=True)


def is_read_only(path: StrPath) -> bool:
    """The mode counts too, since the system lets root write to any file."""
    return os.path.isfile(path) and not (os.stat(path).st_mode & 0o222 and os.access(path, os.W_OK))


def require_writable(path: Path) -> None:
    if is_read_only(path):
        raise PermissionError(errno.EACCES, "the file is read-only", str(path))


def _make_folders(folder: Path) -> None:
    for each in reversed((folder, *folder.parents)):
        if not each.is_dir():
            each.mkdir(exist_ok=True)
            _give_folders_owner(each, each.parent)


def _give_folders_owner(new: Path | int, folder: Path) -> None:
    """What root makes in a user's folder is that user's, or they could not change it."""
    if sys.platform != "win32" and os.geteuid() == 0 and (status := folder.stat()).st_uid:
        _give_owner(new, status)


def _give_owner(new: Path | int, model: os.stat_result) -> bool:
    """Give it the owner and group of `model`. False if the system refuses."""
    status = os.stat(new)
    if sys.platform != "win32" and (status.st_uid, status.st_gid) != (model.st_uid, model.st_gid):
        try:
            os.chown(new, model.st_uid, model.st_gid, follow_symlinks=isinstance(new, int))
        except OSError:
            return False
    return True


def _both_versions(file: Path, new: bytes) -> bytes:
    old = file.read_bytes()
    return b"%s\0%d\0%s%s" % (os.fsencode(file.name), len(old), old, new)


def _overwrite_with_draft(file: Path, data: bytes, both_versions: Path) -> None:
    draft = both_versions.with_suffix(_IN_PLACE)
    rename(both_versions, draft)
    try:
        _overwrite(file, data)
    except BaseException:
        with suppress(OSError):
            _repair(draft, finish=False)
            draft.unlink()
        raise
    draft.unlink()


def _overwrite(path: Path, data: bytes) -> None:
    with path.open("r+b") as file:  # Not emptied first, so that no reader finds it empty.
        file.write(data)
        file.truncate()
        os.fsync(file.fileno())


def _repair(draft: Path, *, finish: bool) -> None:
    """Make a half-overwritten file whole. One that someone has written to since stays."""
    name, old_size, versions = draft.read_bytes().split(b"\0", 2)
    old, new = versions[: int(old_size)], versions[int(old_size) :]
    file = draft.with_name(os.fsdecode(name))
    # A cloned project can ship a draft, and a link that leads out of it.
    if is_link(file) or not file.is_file() or (present := file.read_bytes()) == old:
        return
    written = sum(takewhile(bool, map(operator.eq, present, new)))  # How far the two agree.
    if present == new[:written] + old[written:] or present == new:
        _overwrite(file, new if finish else old)


def make_executable(path: Path) -> None:
    """For everyone who may read it."""
    mode = path.stat().st_mode
    path.chmod(mode | (mode & 0o444) >> 2)


def is_draft(name: str) -> bool:
    """Whether a file's name is one that `write_atomic` uses until the file is whole."""
    return name.startswith(".skillctl-") and name.endswith(".tmp")


def drafts_in(folder: Path) -> list[Path]:
    with suppress(OSError):
        return [folder / name for name in os.listdir(folder) if is_draft(name)]
    return []


def delete_drafts_of(file: Path) -> None:
    for draft in drafts_in(file.parent):
        if draft.name.startswith(_draft_prefix(file)):
            clear_draft(draft)


def clear_draft(draft: Path) -> None:
    """Delete a killed command's draft, once the file that it was written for is whole."""
    with suppress(OSError):
        if draft.name.endswith(_IN_PLACE) and draft.is_file() and not is_link(draft):
            with suppress(ValueError):  # It is not a draft that skillctl wrote.
                _repair(draft, finish=True)
        draft.unlink()


def _draft_prefix(file: Path) -> str:
    return f".skillctl-{file.name[:50]}-"


def rename(source: StrPath, destination: StrPath) -> None:
    """Rename in one step. Windows refuses while a virus scanner has a file open, so wait a bit."""
    for pause in _RENAME_PAUSES:
        try:
            return os.replace(source, destination)
        except PermissionError as error:
            if getattr(error, "winerror", None) not in _OPEN_ELSEWHERE:
                raise
            time.sleep(pause)
    return os.replace(source, destination)


def try_rename(source: StrPath, destination: StrPath) -> bool:
    """False if it would cross devices, or move a folder out of a lower layer of overlayfs."""
    try:
        rename(source, destination)
    except OSError as error:
        if error.errno != errno.EXDEV:
            raise
        return False
    return True


def is_same_mount(one: Path, other: Path) -> bool:
    """Whether a file can be renamed from one folder into the other, which need not exist yet."""
    one, other = nearest_existing(one), nearest_existing(other)
    if one.stat().st_dev != other.stat().st_dev:
        return False
    # A bind mount has its device's number. Linux compares mounts before it looks for the file.
    absent = f".skillctl-{os.urandom(6).hex()}"
    with suppress(OSError):
        return try_rename(one / absent, other / absent)
    return True


def nearest_existing(path: Path) -> Path:
    return next(each for each in (path, *path.parents) if os.path.lexists(each))


def make_closed_folder(folder: Path) -> None:
    """Make a folder and those missing above it, which only their owner can enter."""
    for each in reversed((folder, *folder.parents)):
        if not each.exists():
            each.mkdir(stat.S_IRWXU, exist_ok=True)


def close_to_others(folder: Path) -> None:
    """Leave only its owner's rights on a folder, if it is there and is ours to change."""
    with suppress(OSError):
        if (mode := folder.stat().st_mode) & (stat.S_IRWXG | stat.S_IRWXO):
            folder.chmod(mode & stat.S_IRWXU)


@contextmanager
def mutex(path: Path) -> Iterator[None]:
    """Hold a lock between processes. The system frees it if its holder is killed."""
    from filelock import FileLock, Timeout

    make_closed_folder(path.parent)  # The state folder is first made here.
    try:
        held = FileLock(path, timeout=_MUTEX_WAIT_SECONDS).acquire()
    except Timeout:
        raise SkillctlError(
            "busy", f"another skillctl still holds {path}", "let it finish, then try again"
        ) from None
    with held:
        yield


def is_link(path: Path | os.DirEntry[str]) -> bool:
    """Whether it is a symbolic link, or a junction, which Python takes for a plain folder."""
    if sys.platform == "win32":
        with suppress(OSError):
            if os.lstat(path).st_reparse_tag == _JUNCTION:
                return True
    return path.is_symlink()


def real_path(path: StrPath) -> Path:
    """A path with every link followed, and each name in the case and Unicode form on the disk.

    A folder that is mounted in two places still has two real paths. Compare those by `identity`.
    """
    real = Path(os.path.realpath(path))
    if sys.platform == "win32":  # There, realpath has asked the disk for its spelling.
        return real
    spelled = real.anchor
    for name in real.parts[1:]:
        spelled = os.path.join(spelled, name_on_disk(spelled, name))
    return Path(spelled)


def real_place(path: Path) -> Path:
    """The real path of its parent, with its last component as it is."""
    return real_path(path.parent) / path.name


def name_on_disk(folder: StrPath, name: str) -> str:
    """How a folder lists what `name` leads to. On some disks, `Code` and `code` are one name."""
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
    """The way from `folder` down to `path`, once every link is followed; None if there is none."""
    real, root = Path(os.path.realpath(path)), os.path.realpath(folder)
    if real.is_relative_to(root):
        return real.relative_to(root)
    wanted = identity(root)
    top = next((parent for parent in (real, *real.parents) if identity(parent) == wanted), None)
    return real.relative_to(top) if top else None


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
    return os.path.isdir(path) and not is_link(Path(path))


def walk(root: Path) -> Iterator[Path]:
    """`root` and all below it, at any depth, following no link.

    A folder comes before what it holds, and is read only when the next path is asked for.
    """
    ahead = [root]
    while ahead:
        yield (path := ahead.pop())
        if is_real_folder(path):
            ahead += path.iterdir()


def is_special(path: Path) -> bool:
    """Whether it is a pipe, a socket or a device, none of which holds anything to keep."""
    return stat.S_IFMT(path.lstat().st_mode) not in (stat.S_IFREG, stat.S_IFDIR, stat.S_IFLNK)


def copy_as_is(source: Path, destination: Path) -> None:
    """Copy a file, a link or a folder with its modes, following no link. Special files stay out.

    The copy is flushed to the disk, since the original may be the next thing to be deleted.
    """
    # Unlike copytree, this stops at the first error and keeps its cause.
    folders = []
    for path in walk(source):
        copy = destination / path.relative_to(source)
        if is_real_folder(path):
            copy.mkdir()
            folders.append((path, copy))
        elif not is_special(path):
            shutil.copyfile(path, copy, follow_symlinks=False)
            if not copy.is_symlink():
                _flush(copy, os.O_WRONLY)
            shutil.copystat(path, copy, follow_symlinks=False)
    for path, copy in reversed(folders):
        with suppress(OSError):  # Windows and some network disks cannot flush a folder.
            _flush(copy, os.O_RDONLY)
        shutil.copystat(path, copy)


def _flush(path: Path, access: int) -> None:
    descriptor = os.open(path, access)
    try:
        os.fsync(descriptor)
    finally:
        os.close(descriptor)


def delete_folder(folder: Path) -> None:
    """Delete one of skillctl's own folders, read-only parts included, if it is there."""
    with suppress(RecursionError):
        shutil.rmtree(folder, ignore_errors=True)
    if not os.path.lexists(folder):
        return
    left = []
    for path in walk(folder):
        left.append(path)
        if not is_link(path):
            with suppress(PermissionError):  # Another user's may still be ours to delete.
                path.chmod(stat.S_IRWXU)
    for path in reversed(left):
        (os.rmdir if is_real_folder(path) else os.unlink)(path)

"""Writing with guarantees: atomic files, flushed copies, renames and the mutex."""

import errno
import operator
import os
import shutil
import stat
import sys
import time
from collections.abc import Container, Iterator
from contextlib import contextmanager, suppress
from itertools import takewhile
from pathlib import Path

from skillctl.errors import SkillctlError
from skillctl.fs import (
    StrPath,
    is_junction,
    is_link,
    is_read_only,
    is_real_folder,
    is_special,
    is_temporary,
    link_text,
    nearest_existing,
    real_path,
    walk,
)

_MUTEX_WAIT_SECONDS = 600
_IN_PLACE = ".in-place.tmp"
"""The ending of a temporary file that holds a file's name, old size, old bytes and new bytes."""
_RENAME_PAUSES = (0.05, 0.1, 0.2, 0.4, 0.8, 1.6)
_OPEN_ELSEWHERE = (5, 32, 33)
"""Windows' codes for a denied access, a sharing violation and a lock violation."""


def write_atomic(path: Path, data: bytes) -> None:
    """Replace a file in one step, keeping its mode, its owner and every link to it.

    A read-only file is refused. If a rename would break the file's hard links or change its owner,
    the file is overwritten in place. A temporary file then holds both versions, so that
    `clear_temporary` can finish an interrupted write.

    The caller holds the mutex, so any other temporary file for it was left by a killed process.
    """
    require_writable(path)
    target = real_path(path)
    _make_folders(target.parent)
    delete_temporaries_of(target)
    temporary = target.with_name(f"{_temporary_prefix(target)}{os.urandom(6).hex()}.tmp")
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
            _overwrite_in_place(target, data, temporary)
    except OSError as error:
        raise OSError(error.errno, error.strerror, str(path)) from None
    finally:
        temporary.unlink(missing_ok=True)


def require_writable(path: Path) -> None:
    if is_read_only(path):
        raise PermissionError(errno.EACCES, "the file is read-only", str(path))


def _make_folders(folder: Path) -> None:
    if not folder.is_dir():
        if folder.parent != folder:
            _make_folders(folder.parent)
        folder.mkdir(exist_ok=True)
        _give_folders_owner(folder, folder.parent)


def _give_folders_owner(new: Path | int, folder: Path) -> None:
    """If root makes a file in a user's folder, give it to that user, so that they can change it."""
    if sys.platform != "win32" and os.geteuid() == 0 and (status := folder.stat()).st_uid:
        _give_owner(new, status)


def _give_owner(new: Path | int, model: os.stat_result) -> bool:
    """Give `new` the owner and group of `model`. False if the system refuses."""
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


def _overwrite_in_place(file: Path, data: bytes, both_versions: Path) -> None:
    temporary = both_versions.with_suffix(_IN_PLACE)
    rename(both_versions, temporary)
    try:
        _overwrite(file, data)
    except BaseException:
        with suppress(OSError):
            _repair(temporary, finish=False)
            temporary.unlink()
        raise
    temporary.unlink()


def _overwrite(path: Path, data: bytes) -> None:
    with path.open("r+b") as file:  # Not emptied first, so that no reader finds it empty.
        file.write(data)
        file.truncate()
        os.fsync(file.fileno())


def _repair(temporary: Path, *, finish: bool) -> None:
    """Make a half-overwritten file whole, unless someone has written to it since."""
    name, old_size, versions = temporary.read_bytes().split(b"\0", 2)
    old, new = versions[: int(old_size)], versions[int(old_size) :]
    file = temporary.with_name(os.fsdecode(name))
    # A cloned project can ship such a temporary file, beside a link that leads out.
    if is_link(file) or not file.is_file() or (present := file.read_bytes()) == old:
        return
    # The length of their common start.
    written = sum(takewhile(bool, map(operator.eq, present, new)))
    if present == new[:written] + old[written:] or present == new:
        _overwrite(file, new if finish else old)


def make_executable(path: Path) -> None:
    """Make a file executable for everyone who may read it."""
    mode = path.stat().st_mode
    path.chmod(mode | (mode & 0o444) >> 2)


def temporaries_in(folder: Path) -> list[Path]:
    with suppress(OSError):
        return [folder / name for name in os.listdir(folder) if is_temporary(name)]
    return []


def delete_temporaries_of(file: Path) -> None:
    for temporary in temporaries_in(file.parent):
        if temporary.name.startswith(_temporary_prefix(file)):
            clear_temporary(temporary)


def clear_temporary(temporary: Path) -> None:
    """Delete a killed command's temporary file, after finishing any write in place."""
    with suppress(OSError):
        if temporary.name.endswith(_IN_PLACE) and temporary.is_file() and not is_link(temporary):
            with suppress(ValueError):  # skillctl did not write this file.
                _repair(temporary, finish=True)
        temporary.unlink()


def _temporary_prefix(file: Path) -> str:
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
    """Rename, or return False if that would cross devices or move an overlayfs lower folder."""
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
    # A bind mount has the same device number, so try a rename. Linux compares the mounts before it
    # looks for the file.
    absent = f".skillctl-{os.urandom(6).hex()}"
    with suppress(OSError):
        return try_rename(one / absent, other / absent)
    return True


def make_closed_folder(folder: Path) -> None:
    """Make a folder and those missing above it, which only their owner can enter."""
    if not folder.exists():
        if folder.parent != folder:
            make_closed_folder(folder.parent)
        folder.mkdir(stat.S_IRWXU, exist_ok=True)


def close_to_others(folder: Path) -> None:
    """Take away other users' rights on a folder, if it exists and we may change it."""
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


def make_link(link: Path, text: str, *, is_junction: bool = False) -> None:
    """Make a link to a folder, which need not exist yet. A junction's text is absolute."""
    if is_junction:
        _make_junction(link, Path(text))
    else:
        os.symlink(text, link, target_is_directory=True)
    # Some systems report success, and make nothing.
    if not (is_link(link) and Path(link_text(link)) == Path(text)):
        raise OSError(errno.EOPNOTSUPP, "the system made no link", str(link))


def _make_junction(link: Path, folder: Path) -> None:
    """Python makes a junction only to a folder that exists, so a missing one is made briefly."""
    missing = [path for path in (folder, *folder.parents) if not os.path.lexists(path)]
    try:
        for path in reversed(missing):
            path.mkdir()
        create_junction(str(folder), str(link))
    finally:
        for path in missing:
            with suppress(OSError):
                path.rmdir()


def create_junction(folder: str, link: str) -> None:
    if sys.platform == "win32":
        import _winapi

        _winapi.CreateJunction(folder, link)
    else:
        raise OSError(errno.EOPNOTSUPP, "only Windows has junctions", link)


def copy_as_is(source: Path, destination: Path, leaving_out: Container[str] = ()) -> None:
    """Copy a file, a link or a folder with its modes, following no link. Special files stay out.

    `flush` the copy before the original is deleted.
    """
    # Unlike copytree, this stops at the first error and keeps its cause.
    folders = []
    for path in walk(source, leaving_out):
        copy = destination / path.relative_to(source)
        if is_real_folder(path):
            copy.mkdir()
            folders.append((path, copy))
        elif is_junction(path):
            make_link(copy, link_text(path), is_junction=True)
        elif not is_special(path):
            shutil.copyfile(path, copy, follow_symlinks=False)
            shutil.copystat(path, copy, follow_symlinks=False)
    for path, copy in reversed(folders):
        shutil.copystat(path, copy)


def flush(copy: Path) -> None:
    """Wait until a file, or a folder and all in it, would outlast a power cut."""
    for path in walk(copy):
        if is_real_folder(path):
            with suppress(OSError):  # Windows and some network disks cannot flush a folder.
                _flush(path, os.O_RDONLY)
        elif not is_link(path):
            with suppress(PermissionError):  # Windows cannot flush a read-only file.
                _flush(path, os.O_WRONLY if os.name == "nt" else os.O_RDONLY)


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
            # We may be able to delete another user's file all the same.
            with suppress(PermissionError):
                path.chmod(stat.S_IRWXU)
    for path in reversed(left):
        (os.rmdir if is_real_folder(path) else os.unlink)(path)


def keep_bytes(file: Path, data: bytes) -> None:
    """Write a file that only skillctl reads. The write is not atomic: readers check the hash."""
    make_hidden_folder(file.parent)
    file.write_bytes(data)


def keep_folder(kept: Path, folder: Path) -> None:
    """Move or copy a folder into skillctl's own folders. It arrives whole or not at all."""
    make_hidden_folder(kept.parent)
    if not try_rename(folder, kept):
        delete_folder(partial := kept.with_suffix(".partial"))
        copy_as_is(folder, partial)
        flush(partial)
        rename(partial, kept)


def make_hidden_folder(folder: Path) -> None:
    """Make a folder that neither other users nor git can see into."""
    if not folder.is_dir():
        make_closed_folder(folder)
        (folder / ".gitignore").write_bytes(b"*\n")  # The home folder may be a repository.

"""What one machine remembers of a scope: the versions that it installed."""

import zlib
from collections.abc import Iterator, Mapping, Set
from contextlib import suppress
from io import BytesIO
from pathlib import Path
from zipfile import BadZipFile, ZipFile

from skillctl.files.content import digest
from skillctl.files.line_ends import with_crlf, with_lf
from skillctl.files.walk import read_regular
from skillctl.state.lock import LockEntry, read_entries
from skillctl.state.patch_format import as_written, originals_in
from skillctl.state.target import Target


def last_installed(target: Target) -> Mapping[str, LockEntry]:
    """The version of each skill that was last seen whole on this machine."""
    return read_entries(last_installed_file(target))


def last_installed_file(target: Target) -> Path:
    """The file behind `last_installed`, which has the format of a lock."""
    return target.state_dir / "receipts.json"


def originals_file(target: Target, name: str) -> Path:
    """A zip of the files that no source could give back, from which edits are merged."""
    return target.state_dir / "originals" / f"{name}.zip"


def needs_originals(locked: LockEntry) -> Set[str]:
    """The paths whose contents must be saved for a later merge.

    Git can fetch a commit again, so a skill from git needs only its patched files.
    """
    return locked.files.keys() & locked.patched_paths if locked.commit else locked.files.keys()


def kept_originals(target: Target, name: str) -> Iterator[bytes]:
    file = originals_file(target, name)
    with suppress(OSError, BadZipFile, EOFError, zlib.error), ZipFile(file) as archive:
        yield from map(archive.read, archive.namelist())


def originals_bytes(target: Target, name: str, locked: LockEntry) -> bytes:
    """The zip for `originals_file`.

    It holds only contents with a hash in the lock, so never an edit or a private file.
    """

    def candidates() -> Iterator[bytes]:
        on_disk = (read_regular(target.folder / name / path) for path in needs_originals(locked))
        yield from (data for data in on_disk if data is not None)
        yield from kept_originals(target, name)
        yield from originals_in(as_written(read_regular(target.patch_file(name)) or b""))

    versions = (locked,) if locked.commit else (locked, locked.unpatched)
    hashes = {sha256 for version in versions for sha256 in version.files.values()}
    with ZipFile(content := BytesIO(), "w") as archive:
        for sha256, data in with_hashes(hashes, candidates()).items():
            archive.writestr(sha256, data)
    return content.getvalue()


def with_hashes(hashes: Set[str], candidates: Iterator[bytes]) -> dict[str, bytes]:
    """The candidates that have these hashes, with any line ends. It reads no more than it needs."""
    found: dict[str, bytes] = {}
    while len(found) < len(hashes) and (data := next(candidates, None)) is not None:
        for form in {with_lf(data), with_crlf(with_lf(data)), data}:
            if (sha256 := digest(form)) in hashes:
                found[sha256] = form
    return found

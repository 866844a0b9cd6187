"""A skill's files as its source had them when it was locked: the base of a diff, patch or merge.

A folder or an archive has no history, so each machine keeps a copy of what it installed from one.
Whatever is found counts only if it has the hash in the lock.
"""

import zlib
from collections.abc import Collection, Iterator
from contextlib import suppress
from pathlib import Path
from zipfile import BadZipFile, ZipFile

from skillctl.catalog.resources import with_crlf, with_lf
from skillctl.errors import SkillctlError
from skillctl.install.edits import digest, read_regular
from skillctl.install.fetch import FetchFailure, fetch_all, locked_location
from skillctl.install.git_patch import apply_patch
from skillctl.install.patch_file import originals_in, read_patch
from skillctl.install.sources import Fetcher
from skillctl.install.sources.base import FileContent, Files
from skillctl.install.target import InstallTarget
from skillctl.shell import Hint
from skillctl.state.lock import LockEntry

ORIGINALS = "originals"
"""The folder of those copies, among a scope's records."""


class OriginalLost(SkillctlError):
    """Neither this machine nor the source has a file as it was locked."""


def lacks_originals(target: InstallTarget, name: str, locked: LockEntry | None) -> bool:
    """As for a skill that was installed by a release that kept no copy."""
    return locked is not None and _needs_copy(locked) and not _kept_file(target, name).exists()


def keep_originals(target: InstallTarget, name: str, locked: LockEntry) -> None:
    """Call it while the skill is seen to be as locked."""
    if not _needs_copy(locked):
        return
    file = _kept_file(target, name)
    file.parent.mkdir(parents=True, exist_ok=True)
    found = [*_on_disk(target, name, locked.files), *originals_in(_patch(target, name, locked))]
    with ZipFile(file, "w") as archive:
        for number, data in enumerate(found):
            archive.writestr(str(number), data)


def original_files(
    target: InstallTarget, name: str, locked: LockEntry, paths: Collection[str], fetcher: Fetcher
) -> Files:
    """Those of `paths` that the source had. It is asked only for what this machine lacks."""
    source = locked.unpatched
    lacking = {path: source.files[path] for path in paths if path in source.files}
    wanted, found = list(lacking), {}
    candidates = _candidates(target, name, locked, wanted, fetcher)
    while lacking:
        if (data := next(candidates, None)) is None:
            message = f"{locked.source} no longer has the locked version of {name}/{min(lacking)}"
            command = target.command("update", name, "--force", "--diff")
            hint = Hint(
                command, " takes its new version, and shows the edits that you must make again"
            )
            raise OriginalLost("hash-mismatch", message, hint)
        forms = {digest(form): form for form in (with_lf(data), with_crlf(with_lf(data)), data)}
        for path in [path for path, sha256 in lacking.items() if sha256 in forms]:
            found[path] = FileContent(forms[lacking.pop(path)], path in source.executable)
    return found


def _needs_copy(locked: LockEntry) -> bool:
    """Git can give a commit back, and a linked skill has no edits to compare."""
    return not (locked.commit or locked.is_link)


def _candidates(
    target: InstallTarget, name: str, locked: LockEntry, paths: Collection[str], fetcher: Fetcher
) -> Iterator[bytes]:
    """Bytes that may be one of the originals, the cheapest first."""
    patch = _patch(target, name, locked)
    yield from _on_disk(target, name, paths)
    yield from originals_in(patch)
    kept = _kept_file(target, name)
    with suppress(OSError, BadZipFile, EOFError, zlib.error), ZipFile(kept) as archive:
        yield from map(archive.read, archive.namelist())
    if patch:
        present = {path: read_regular(target.folder / name / path) for path in locked.patched_paths}
        files = {
            path: FileContent(data, path in locked.executable)
            for path, data in present.items()
            if data is not None
        }
        with suppress(SkillctlError):
            yield from (file.data for file in apply_patch(patch, files, reverse=True).values())
    with fetch_all(target, fetcher, {name: locked_location(target, locked)}) as results:
        if isinstance(result := results[name], FetchFailure):
            raise result.why
        fetched = [result.contents.read(path) for path in paths if path in result.contents.files]
    yield from fetched


def _on_disk(target: InstallTarget, name: str, paths: Collection[str]) -> Iterator[bytes]:
    found = (read_regular(target.folder / name / path) for path in paths)
    return (data for data in found if data is not None)


def _patch(target: InstallTarget, name: str, locked: LockEntry) -> bytes:
    with suppress(SkillctlError):
        if locked.patch:
            return read_patch(target, name, locked.patch)
    return b""


def _kept_file(target: InstallTarget, name: str) -> Path:
    return target.record_file(ORIGINALS) / f"{name}.zip"

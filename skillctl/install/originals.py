"""The files of a version of a skill, with or without its patch: the base of a diff or a merge.

A folder or an archive has no history, and a pull replaces a patch file. So each machine keeps a
copy of what it installed from such a source, and of each patched file. Whatever is found counts
only if it has the hash in the lock.
"""

import zlib
from collections.abc import Collection, Iterator, Set
from contextlib import suppress
from io import BytesIO
from pathlib import Path
from zipfile import BadZipFile, ZipFile

from skillctl import fs
from skillctl.catalog.resources import with_crlf, with_lf
from skillctl.errors import SkillctlError
from skillctl.install.edits import digest, read_regular
from skillctl.install.fetch import FetchFailure, fetch_all, locked_location
from skillctl.install.git_patch import PatchRefused, apply_patch
from skillctl.install.line_ends import with_ends
from skillctl.install.patch_file import (
    bad_patch,
    earlier_patch,
    line_ends_in,
    originals_in,
    read_patch,
)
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
    return bool(locked and _paths_to_keep(locked)) and not _kept_file(target, name).exists()


def keep_originals(target: InstallTarget, name: str, locked: LockEntry) -> None:
    """Only what has a hash in the lock is kept, so no edit and no private file is."""
    if not (paths := _paths_to_keep(locked)):
        return
    versions = (locked,) if locked.commit else (locked, locked.unpatched)
    hashes = {hash_ for version in versions for hash_ in version.files.values()}
    found = _with_hashes(hashes, _on_this_machine(target, name, locked, paths))
    with ZipFile(content := BytesIO(), "w") as archive:
        for sha256, data in found.items():
            archive.writestr(sha256, data)
    fs.write_atomic(_kept_file(target, name), content.getvalue())


def original_files(
    target: InstallTarget, name: str, locked: LockEntry, paths: Collection[str], fetcher: Fetcher
) -> Files:
    """Those of `paths` that the source had. It is asked only for what this machine lacks."""
    source = locked.unpatched
    wanted = source.files.keys() & paths
    found = _as_files(source, wanted, _candidates(target, name, locked, wanted, fetcher))
    if lacking := wanted - found.keys():
        message = f"{locked.source} no longer has the locked version of {name}/{min(lacking)}"
        raise OriginalLost("hash-mismatch", message, _start_again(target, name))
    return found


def version_files(
    target: InstallTarget, name: str, version: LockEntry, paths: Collection[str], fetcher: Fetcher
) -> Files:
    """Those of `paths` that a version has, with its patch. The lock may have moved on from it."""
    wanted = version.files.keys() & paths
    found = _as_files(version, wanted, _on_this_machine(target, name, version, wanted))
    lacking, patched = wanted - found.keys(), version.patched_paths
    if not (version.patch and lacking.intersection(patched)):
        return {**found, **original_files(target, name, version, lacking, fetcher)}
    if (patch := earlier_patch(target, name, version.patch)) is None:
        if version != target.read_lock().get(name):
            message = f"the patch that {name} was installed with is gone, so your edits are unknown"
            raise OriginalLost("stale", message, _start_again(target, name))
        patch = read_patch(target, name, version.patch)
    original = original_files(target, name, version, lacking.union(patched), fetcher)
    files = {**original, **patched_files(target, name, version, patch, original)}
    return {**found, **{path: files[path] for path in lacking}}


def patched_files(
    target: InstallTarget, name: str, locked: LockEntry, patch: bytes, original: Files
) -> Files:
    """What the patch makes of the originals, checked against the lock, with its line ends."""
    try:
        applied = apply_patch(patch, original)
    except PatchRefused as error:
        raise bad_patch(target, name, f"it does not apply: {error}") from None
    files = {}
    expected = locked.files.keys() & {*original, *locked.patched_paths}
    for path in sorted(expected.union(applied)):
        forms = [applied[path].data, with_crlf(applied[path].data)] if path in applied else []
        if forms and (ends := line_ends_in(patch, path)):
            forms.append(with_ends(forms[0], ends))
        if forms and path in original and with_lf(original[path].data) == forms[0]:
            forms.append(original[path].data)
        data = next((form for form in forms if digest(form) == locked.files.get(path)), None)
        if data is None:
            raise bad_patch(target, name, f"it does not give the {path} that the lock records")
        files[path] = FileContent(data, path in locked.executable)
    return files


def force_hint(target: InstallTarget, name: str, *flags: str) -> Hint:
    """All that `update --force` may take away, for when the source's new version is unknown."""
    force = target.command("update", name, "--force", *flags)
    hint = Hint(force, " moves your copy to the trash and takes the source's newest version")
    if target.patch_file(name).exists():
        return Hint(hint, ", dropping the whole patch if it conflicts")
    return hint


def _start_again(target: InstallTarget, name: str) -> Hint:
    return Hint(force_hint(target, name, "--diff"), "; it shows the edits that you must make again")


def _paths_to_keep(locked: LockEntry) -> Collection[str]:
    """Git can give a commit back, and a linked skill has no files to compare."""
    return locked.files.keys() & locked.patched_paths if locked.commit else locked.files


def _as_files(version: LockEntry, paths: Collection[str], candidates: Iterator[bytes]) -> Files:
    found = _with_hashes({version.files[path] for path in paths}, candidates)
    return {
        path: FileContent(found[version.files[path]], path in version.executable)
        for path in paths
        if version.files[path] in found
    }


def _with_hashes(hashes: Set[str], candidates: Iterator[bytes]) -> dict[str, bytes]:
    """The candidates that have these hashes, with any line ends. It reads no more than it needs."""
    found: dict[str, bytes] = {}
    while len(found) < len(hashes) and (data := next(candidates, None)) is not None:
        for form in {with_lf(data), with_crlf(with_lf(data)), data}:
            if (sha256 := digest(form)) in hashes:
                found[sha256] = form
    return found


def _on_this_machine(
    target: InstallTarget, name: str, version: LockEntry, paths: Collection[str]
) -> Iterator[bytes]:
    yield from _on_disk(target, name, paths)
    kept = _kept_file(target, name)
    with suppress(OSError, BadZipFile, EOFError, zlib.error), ZipFile(kept) as archive:
        yield from map(archive.read, archive.namelist())
    yield from originals_in(_patch(target, name, version))


def _candidates(
    target: InstallTarget, name: str, locked: LockEntry, paths: Collection[str], fetcher: Fetcher
) -> Iterator[bytes]:
    """Bytes that may be one of the originals, the cheapest first."""
    yield from _on_this_machine(target, name, locked, paths)
    if patch := _patch(target, name, locked):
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
            return earlier_patch(target, name, locked.patch) or b""
    return b""


def _kept_file(target: InstallTarget, name: str) -> Path:
    return target.record_file(ORIGINALS) / f"{name}.zip"

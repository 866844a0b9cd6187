"""The files of a version of a skill, with or without its patch: the base of a diff or a merge.

A folder or an archive has no history, and a pull replaces a patch file. So each machine keeps a
copy of what it installed from such a source, and of each patched file. Whatever is found counts
only if it has the hash in the lock.
"""

from collections.abc import Collection, Iterator
from contextlib import suppress

from skillctl.errors import SkillctlError
from skillctl.files.content import FileContent, Files, digest
from skillctl.files.line_ends import with_crlf, with_ends, with_lf
from skillctl.files.spelling import on_disk
from skillctl.files.walk import read_regular
from skillctl.install.fetch import FetchFailure, fetch_all, locked_location
from skillctl.install.patches.file import bad_patch, earlier_patch, read_patch
from skillctl.install.patches.git import PatchRefused, apply_patch
from skillctl.shell import Hint
from skillctl.sources import Fetcher
from skillctl.state.lock import LockEntry
from skillctl.state.machine import kept_originals, with_hashes
from skillctl.state.patch_format import line_ends_in, originals_in
from skillctl.state.target import Target


class OriginalLost(SkillctlError):
    """Neither this machine nor the source has a file as it was locked."""


def original_files(
    target: Target, name: str, locked: LockEntry, paths: Collection[str], fetcher: Fetcher
) -> Files:
    """The source's version of the files at `paths`.

    It is fetched only if this machine lacks one.
    """
    source = locked.unpatched
    wanted = source.files.keys() & paths
    found = _as_files(source, wanted, _candidates(target, name, locked, wanted, fetcher))
    if lacking := wanted - found.keys():
        message = f"{locked.source} no longer has the locked version of {name}/{min(lacking)}"
        raise OriginalLost("hash-mismatch", message, _start_again(target, name))
    return found


def version_files(
    target: Target, name: str, version: LockEntry, paths: Collection[str], fetcher: Fetcher
) -> Files:
    """A version's files at `paths`, with its patch.

    The lock may have moved on from that version.
    """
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
    target: Target, name: str, locked: LockEntry, patch: bytes, original: Files
) -> Files:
    """The patched files with their line ends restored, checked against the lock."""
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


def force_hint(target: Target, name: str, *flags: str) -> Hint:
    """The hint for `update --force`, naming all that it may take away."""
    force = target.command("update", name, "--force", *flags)
    hint = Hint(force, " moves your copy to the trash and takes the source's newest version")
    if target.patch_file(name).exists():
        return Hint(hint, ", dropping the whole patch if it conflicts")
    return hint


def _start_again(target: Target, name: str) -> Hint:
    return Hint(force_hint(target, name, "--diff"), "; it shows the edits that you must make again")


def _as_files(version: LockEntry, paths: Collection[str], candidates: Iterator[bytes]) -> Files:
    found = with_hashes({version.files[path] for path in paths}, candidates)
    return {
        path: FileContent(found[version.files[path]], path in version.executable)
        for path in paths
        if version.files[path] in found
    }


def _on_this_machine(
    target: Target, name: str, version: LockEntry, paths: Collection[str]
) -> Iterator[bytes]:
    yield from _on_disk(target, name, paths)
    yield from kept_originals(target, name)
    yield from originals_in(_patch(target, name, version))


def _candidates(
    target: Target, name: str, locked: LockEntry, paths: Collection[str], fetcher: Fetcher
) -> Iterator[bytes]:
    """Bytes that may be one of the originals, the cheapest first."""
    yield from _on_this_machine(target, name, locked, paths)
    if patch := _patch(target, name, locked):
        present = {
            path: read_regular(on_disk(target.folder / name, path)) for path in locked.patched_paths
        }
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


def _on_disk(target: Target, name: str, paths: Collection[str]) -> Iterator[bytes]:
    found = (read_regular(on_disk(target.folder / name, path)) for path in paths)
    return (data for data in found if data is not None)


def _patch(target: Target, name: str, locked: LockEntry) -> bytes:
    with suppress(SkillctlError):
        if locked.patch:
            return earlier_patch(target, name, locked.patch) or b""
    return b""

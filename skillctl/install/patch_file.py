"""`patches/NAME.patch`, beside the lock: reading it, and replacing it without losing it.

It is a patch in git's format, between texts with LF line ends. Lines that git takes for comments
follow it. `# line ends of` gives the ends of a file in which they change or are mixed. Where the
source has no history, `# original:` holds the source's version of each file that the patch changes.
"""

import json
import os
import re
import zlib
from base64 import b64decode, b64encode
from codecs import BOM_UTF8
from collections.abc import Iterable, Iterator
from contextlib import suppress
from dataclasses import dataclass
from itertools import chain, groupby, repeat
from pathlib import Path

from skillctl import fs
from skillctl.catalog.resources import with_lf
from skillctl.env import git_root
from skillctl.errors import SkillctlError
from skillctl.install import limits
from skillctl.install.edits import digest, read_regular
from skillctl.install.last_installed import lacks_pulled_change
from skillctl.install.line_ends import MIXED, ends_of, style_of
from skillctl.install.sources.base import Files
from skillctl.install.target import InstallTarget, folder_name
from skillctl.install.trash import trash_folder
from skillctl.local_git import committed_versions, would_ignore
from skillctl.shell import Hint
from skillctl.state.lock import Patch

_ORIGINAL = b"# original: "
_BYTES_AS_TEXT = "latin-1"
_NOT_IGNORED = b"# A clone needs the patches that lock.json names.\n!/patches/\n!/patches/*.patch\n"


@dataclass(frozen=True)
class PatchSwap:
    """One step of a change: a skill's patch file is written or deleted.

    The names of the fields are the journal's stored keys.
    """

    name: str
    old: str | None
    new: str | None
    """The file's bytes, a character each. None stands for no file."""


def plan_swap(target: InstallTarget, name: str, new: bytes | None) -> PatchSwap:
    sides = read_regular(_checked_file(target, name)), new
    return PatchSwap(name, *(None if it is None else it.decode(_BYTES_AS_TEXT) for it in sides))


def put_patch(target: InstallTarget, name: str, text: str | None) -> None:
    """Make the file hold one side of a swap. What it held goes to the trash first."""
    file = _checked_file(target, name)
    present, wanted = read_regular(file), None if text is None else text.encode(_BYTES_AS_TEXT)
    fs.delete_drafts_of(file)
    if present is not None and present != wanted:
        fs.make_closed_folder(trashed_patches(target))
        fs.write_atomic(_in_trash(target, name, patch_digest(present)), present)
    if wanted is None or file.is_symlink():
        file.unlink(missing_ok=True)
    if wanted is None:
        with suppress(OSError):
            file.parent.rmdir()
    elif present != wanted:
        fs.write_atomic(file, wanted)
        _commit_with_lock(target, file)


def _commit_with_lock(target: InstallTarget, file: Path) -> None:
    """Many a repository ignores `*.patch`. A clone that gets the lock needs its patches too."""
    repository = git_root(target.lock_file.parent)
    if not repository or would_ignore(repository, (target.lock_file, file)) != {file}:
        return
    rules = target.lock_file.with_name(".gitignore")
    before = read_regular(rules) if os.path.lexists(rules) else b""
    if before is not None and _NOT_IGNORED not in before:  # A link may lead anywhere, and stays.
        fs.write_atomic(rules, b"\n".join(filter(None, (before, _NOT_IGNORED))))


def read_patch(target: InstallTarget, name: str, locked: Patch) -> bytes:
    """A skill's patch, if it is the one that the lock records."""
    file = _checked_file(target, name)
    data = read_regular(file)
    if data is not None and patch_digest(data) == locked.sha256:
        return _as_written(data)
    if data is None:
        cause = "it is not a readable file" if os.path.lexists(file) else "it is missing"
    elif re.search(rb"^<{7} ", data, re.M):
        cause = "it holds a merge conflict"
    else:
        cause = "it is not the patch that the lock records"
    raise bad_patch(target, name, cause)


def bad_patch(target: InstallTarget, name: str, cause: str) -> SkillctlError:
    file = target.env.shorten(target.patch_file(name))
    again, drop = target.command("patch", name), target.command("patch", name, "--drop")
    hint = Hint("get it back from git; or ", drop, " forgets the patch")
    locked = target.read_lock().get(name)
    if locked and (target.folder / name).is_dir() and not lacks_pulled_change(target, name, locked):
        hint = Hint(hint, ", and ", again, " replaces it with only the edits on this disk")
    return SkillctlError("bad-patch", f"cannot use {file}: {cause}", hint)


def find_patch(target: InstallTarget, name: str, locked: Patch) -> bytes | None:
    """The patch of a version in the trash."""
    for file in (_in_trash(target, name, locked.sha256), _checked_file(target, name)):
        if (data := read_regular(file)) is not None and patch_digest(data) == locked.sha256:
            return data
    return None


def earlier_patch(target: InstallTarget, name: str, locked: Patch) -> bytes | None:
    """The patch of any version, even if a pull has replaced its file."""
    if (data := find_patch(target, name, locked)) is not None:
        return _as_written(data)
    folder = target.lock_file.parent
    path = target.patch_file(name).relative_to(folder).as_posix()
    versions = (files[path] for files in committed_versions(folder, [path]) if files)
    return next((_as_written(it) for it in versions if patch_digest(it) == locked.sha256), None)


def patch_digest(data: bytes) -> str:
    return digest(_as_written(data))


def trashed_patches(target: InstallTarget) -> Path:
    return trash_folder(target.env) / "patches"


def with_line_ends(patch: bytes, before: Files, after: Files) -> bytes:
    """Adds lines such as `# line ends of "run.sh": 3 lf, 1 crlf`."""
    for path, file in sorted(after.items()):
        style = style_of(file.data)
        if style == MIXED or (path in before and style != style_of(before[path].data)):
            runs = groupby(ends_of(file.data))
            counts = (f"{len(list(run))} {'crlf' if is_crlf else 'lf'}" for is_crlf, run in runs)
            patch += _line_ends_label(path) + (", ".join(counts) or "0 lf").encode() + b"\n"
    return patch


def line_ends_in(patch: bytes, path: str) -> Iterator[bool] | None:
    """Whether each line of a file ends in CRLF, if the patch says. The last run has no end."""
    found = re.search(b"^%s(.*)" % re.escape(_line_ends_label(path)), patch, re.M)
    if not (found and (runs := re.findall(rb"(\d{1,9}) (cr)?lf", found[1]))):
        return None
    counted = (bool(cr) for count, cr in runs for _ in range(int(count)))
    return chain(counted, repeat(bool(runs[-1][1])))


def with_originals(patch: bytes, originals: Iterable[bytes]) -> bytes:
    return patch + b"".join(_ORIGINAL + b64encode(zlib.compress(it)) + b"\n" for it in originals)


def originals_in(patch: bytes) -> Iterator[bytes]:
    room = limits.SKILL_BYTES
    for line in patch.split(b"\n"):
        if line.startswith(_ORIGINAL) and room > 0:
            with suppress(ValueError, zlib.error):
                data = zlib.decompressobj().decompress(b64decode(line[len(_ORIGINAL) :]), room)
                room -= len(data)
                yield data


def _line_ends_label(path: str) -> bytes:
    return f"# line ends of {json.dumps(path)}: ".encode()


def _as_written(data: bytes) -> bytes:
    return with_lf(data.removeprefix(BOM_UTF8))


def _checked_file(target: InstallTarget, name: str) -> Path:
    file = target.patch_file(name)
    if target.project:
        fs.require_inside(file.parent, target.project)
    return file


def _in_trash(target: InstallTarget, name: str, sha256: str) -> Path:
    return trashed_patches(target) / f"{folder_name(name)[:40]}-{sha256[:12]}.patch"

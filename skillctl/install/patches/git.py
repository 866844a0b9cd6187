"""Making, applying and merging patches, by git in a temporary repository.

Git is given text with LF line ends, and reads no settings or attributes but those named here.
"""

import os
import re
import tempfile
from collections.abc import Callable, Iterable, Iterator, Mapping
from contextlib import contextmanager
from pathlib import Path
from typing import NamedTuple

from skillctl import limits
from skillctl.errors import SkillctlError
from skillctl.files.content import FileContent, Files
from skillctl.files.line_ends import with_lf, with_merged_ends
from skillctl.files.system_files import is_system_file
from skillctl.fs import decode_name
from skillctl.git import GitError, GitMissing, batch_contents, isolated, run_git

_SETTINGS = ("core.quotePath=false", "core.fsync=none", "merge.directoryRenames=false")
# These win over any .gitattributes among the files.
_ATTRIBUTES = (
    "* -text -filter -ident !eol !working-tree-encoding !diff !merge !conflict-marker-size\n"
)
_MODES = {False: b"100644", True: b"100755"}
_FILE_START = re.compile(rb"^(?=diff --git )", re.M)
_MARKED = re.compile(rb"^<{7} .*?^>{7} [^\n]*", re.M | re.S)
# Newer versions of git give this name to a file that a folder is in the way of.
_MOVED_ASIDE = re.compile(rb"~(?:ours|theirs|patch|source)\Z")
# The reason for a conflict, by who has the file: the base (1), our side (2), their side (3).
_CONFLICTS = {
    "123": "{ours} and {theirs} both change it",
    "23": "{ours} and {theirs} both add it",
    "12": "{ours} changes it, and {theirs} has deleted it",
    "13": "{ours} deletes it, and {theirs} has changed it",
}


class Sides(NamedTuple):
    """What a conflict calls the two sides of a merge. The last word of each labels its lines."""

    ours: str
    theirs: str


class Conflict(NamedTuple):
    path: str
    reason: str
    lines: tuple[str, ...] = ()
    """The lines in question, between git's markers."""


class _Entry(NamedTuple):
    mode: bytes
    blob: bytes


Edit = Callable[[str, bytes], bytes | None]
"""Gets a file's path and text, and returns what the user made of it; None if they gave up."""


class PatchRefused(SkillctlError):
    """Git, or the check of its result, refused. The message is the cause alone."""

    def __init__(self, cause: str) -> None:
        super().__init__("bad-patch", cause)


def make_patch(before: Files, after: Files) -> bytes:
    with _repository(before=before, after=after) as folder:
        command = ("diff", "--binary", "--no-renames", "before", "after", "--")
        patch = _git(folder, *command)
        if b"\r\n" in patch or b"\0" in patch:  # As text, it would not survive a CRLF checkout.
            _set_attributes(folder, "* -diff\n")
            patch = _git(folder, *command)
        return patch


def apply_patch(patch: bytes, files: Files, *, reverse: bool = False) -> Files:
    """The files with a patch applied.

    Only git's index is used, so no path in it reaches the disk.
    """
    patch = b"".join(part for part in _FILE_START.split(patch) if not _is_for_system_file(part))
    with _repository(before=files) as folder:
        _git(folder, "read-tree", "before")
        flags = ["--reverse"] if reverse else []
        if re.search(rb"^[^#\n]", patch, re.M):  # A change of line ends alone is only comments.
            _git(folder, "apply", "--cached", "--whitespace=nowarn", *flags, stdin=patch)
        return _read_index(folder)


def _is_for_system_file(part: bytes) -> bool:
    """Whether this part of a patch is for a system file.

    An earlier release may have recorded one.
    """
    header = re.match(rb'diff --git "?a/(.{1,4096}?)"? "?b/\1"?\r?\n', part)
    return bool(header and is_system_file(header[1].decode(errors="replace").replace("\\r", "\r")))


def merge(
    base: Files, ours: Files, theirs: Files, sides: Sides
) -> tuple[Files, tuple[Conflict, ...]]:
    """The three-way merge, which follows a renamed file; or no files, and the conflicts."""
    our_branch, their_branch = (side.split()[-1] for side in sides)
    with _repository(base=base, **{our_branch: ours, their_branch: theirs}) as folder:
        if unmerged := _start_merge(folder, our_branch, their_branch):
            return {}, tuple(_conflicts(folder, unmerged, sides))
        return with_merged_ends(_read_index(folder), base, ours, theirs), ()


def merge_preferring(base: Files, ours: Files, theirs: Files, *, ours_wins: bool) -> Files:
    """The merge in which one side wins each conflict. The other side's other changes are kept."""
    winner, stage = ("ours", b"2") if ours_wins else ("theirs", b"3")
    with _repository(base=base, ours=ours, theirs=theirs) as folder:
        unmerged = _start_merge(folder, "ours", "theirs", f"--{winner}")
        _resolve_in_index(
            folder, unmerged, {path: stages.get(stage) for path, stages in unmerged.items()}
        )
        return with_merged_ends(_read_index(folder), base, ours, theirs)


def merge_by_hand(
    base: Files, ours: Files, theirs: Files, sides: Sides, edit: Edit
) -> Files | None:
    """The merge, with each conflicting file as the user saves it. An empty file is deleted.

    None if a file is no text, or the user gives up or leaves a marker.
    """
    our_branch, their_branch = (side.split()[-1] for side in sides)
    start, end = f"<<<<<<< {our_branch}".encode(), f">>>>>>> {their_branch}".encode()
    marker = re.compile(b"^(?:%s|%s)" % (start, end), re.M)
    with _repository(base=base, **{our_branch: ours, their_branch: theirs}) as folder:
        unmerged = _start_merge(folder, our_branch, their_branch)
        resolved: dict[bytes, _Entry | None] = dict.fromkeys(unmerged)
        for path, stages in unmerged.items():
            if not (entry := stages.get(b"2") or stages.get(b"3")):
                continue
            file = folder / decode_name(path)
            data = file.read_bytes() if file.is_file() else b""
            if not marker.search(data):  # Git marks nothing in a file that one side lacks.
                our, their = (_whole_lines(folder, stages.get(stage)) for stage in (b"2", b"3"))
                data = b"%s\n%s=======\n%s%s\n" % (start, our, their, end)
            saved = None if b"\0" in data else edit(decode_name(path), data)
            if saved is None or marker.search(saved):
                return None
            if saved.strip():
                blob = _git(folder, "hash-object", "-w", "--stdin", stdin=with_lf(saved))
                resolved[path] = entry._replace(blob=blob.strip())
        _resolve_in_index(folder, unmerged, resolved)
        return with_merged_ends(_read_index(folder), base, ours, theirs)


def _start_merge(
    folder: Path, ours: str, theirs: str, *flags: str
) -> dict[bytes, dict[bytes, _Entry]]:
    """The files that git could not merge, each with its versions by stage."""
    _git(folder, "read-tree", "--reset", "-u", ours)
    unmerged: dict[bytes, dict[bytes, _Entry]] = {}
    try:
        _git(folder, "merge-recursive", *flags, "base", "--", ours, theirs)
    except PatchRefused:
        for record in _git(folder, "ls-files", "--unmerged", "-z").split(b"\0")[:-1]:
            details, _, path = record.partition(b"\t")
            mode, blob, stage = details.split()
            unmerged.setdefault(path, {})[stage] = _Entry(mode, blob)
        if not unmerged:
            raise
    return unmerged


def _resolve_in_index(
    folder: Path, unmerged: Iterable[bytes], kept: Mapping[bytes, _Entry | None]
) -> None:
    lines = [b"0 %s\t%s\0" % (b"0" * 40, path) for path in unmerged]
    for path, entry in kept.items():
        if entry:
            lines.append(b"%s %s\t%s\0" % (*entry, _MOVED_ASIDE.sub(b"", path)))
    _git(folder, "update-index", "-z", "--index-info", stdin=b"".join(lines))


def _whole_lines(folder: Path, entry: _Entry | None) -> bytes:
    data = _git(folder, "cat-file", "blob", entry.blob.decode()) if entry else b""
    return data.removesuffix(b"\n") + b"\n" if data else b""


@contextmanager
def _repository(**branches: Files) -> Iterator[Path]:
    with tempfile.TemporaryDirectory(prefix="skillctl-") as scratch:
        folder = Path(scratch, "work")
        folder.mkdir()
        _git(folder, "init", "--quiet", "--template=")
        _set_attributes(folder)
        commits = (part for name, files in branches.items() for part in _commit(name, files))
        _git(folder, "fast-import", "--quiet", stdin=b"".join(commits))
        yield folder


def _set_attributes(folder: Path, more: str = "") -> None:
    (folder / ".git/info").mkdir(exist_ok=True)
    (folder / ".git/info/attributes").write_bytes((_ATTRIBUTES + more).encode())


def _commit(branch: str, files: Files) -> Iterator[bytes]:
    """In the format of `git fast-import`."""
    yield f"commit refs/heads/{branch}\ncommitter skillctl <> 0 +0000\ndata 0\n".encode()
    for path, file in files.items():
        quoted, data = b"".join(b"\\%03o" % byte for byte in os.fsencode(path)), with_lf(file.data)
        mode = _MODES[file.is_executable]
        yield b'M %s inline "%s"\ndata %d\n%s\n' % (mode, quoted, len(data), data)


def _read_index(folder: Path) -> Files:
    tree = _git(folder, "write-tree").decode().strip()
    records = _git(folder, "ls-tree", "-r", "-l", "-z", tree).split(b"\0")[:-1]
    entries = {}
    for record in records:
        details, _, path = record.partition(b"\t")
        mode, _, blob, size = details.split()
        if mode not in _MODES.values():
            raise PatchRefused(f"it makes {decode_name(path)} a link or a submodule")
        entries[decode_name(path)] = (blob, int(size), mode == _MODES[True])
    if sum(size for _, size, _ in entries.values()) > limits.SKILL_BYTES:
        raise PatchRefused(f"it passes the limit of {limits.SKILL_BYTES >> 20} MiB for one skill")
    wanted = b"".join(blob + b"\n" for blob, _, _ in entries.values())
    contents = batch_contents(_git(folder, "cat-file", "--batch", stdin=wanted))
    files = {}
    for (name, (*_, is_executable)), data in zip(entries.items(), contents, strict=True):
        assert data is not None  # git has just listed it, with its size.
        files[name] = FileContent(data, is_executable)
    return files


def _conflicts(
    folder: Path, unmerged: Mapping[bytes, Iterable[bytes]], sides: Sides
) -> Iterator[Conflict]:
    for name, stages in unmerged.items():
        path, present = decode_name(name), b"".join(stages).decode()
        data = (folder / path).read_bytes() if (folder / path).is_file() else b""
        marked = b"\n".join(_MARKED.findall(data)).decode(errors="backslashreplace")
        reason = _CONFLICTS.get(present, "{ours} and {theirs} disagree on what lies there")
        reason = reason.format_map(sides._asdict())
        yield Conflict(path, reason, tuple(marked.split("\n")) if marked else ())


def _git(folder: Path, *args: str, stdin: bytes = b"") -> bytes:
    mode = isolated(
        folder.parent, *_SETTINGS, seconds=limits.PATCH_SECONDS, memory=limits.PATCH_MEMORY
    )
    try:
        return run_git(mode, folder, *args, stdin=stdin)
    except GitMissing:
        hint = "install git and put it on PATH"
        raise SkillctlError("no-git", "git is needed for a patch", hint) from None
    except GitError as error:
        raise PatchRefused(str(error)) from None

"""Line ends, which a patch keeps apart from the text that git compares and merges."""

from collections.abc import Collection, Iterable, Mapping, Sequence
from pathlib import Path

from skillctl.differences import matching_pairs
from skillctl.files.content import Files
from skillctl.files.spelling import respelled
from skillctl.local_git import ask_git

Ends = Sequence[bool]
"""For each complete line of a file, whether it ends in CRLF. Empty for a binary file."""

LF, CRLF, MIXED = frozenset({False}), frozenset({True}), frozenset({False, True})


def ends_of(data: bytes) -> Ends:
    return [] if b"\0" in data else [line.endswith(b"\r") for line in data.split(b"\n")[:-1]]


def style_of(data: bytes) -> frozenset[bool]:
    return frozenset(ends_of(data)) or LF


def with_ends(plain: bytes, ends: Iterable[bool]) -> bytes:
    """The inverse of `with_lf`. Lines beyond `ends` keep their LF."""
    if b"\0" in plain:
        return plain
    (*lines, last), remaining = plain.split(b"\n"), iter(ends)
    return b"".join(line + (b"\r\n" if next(remaining, False) else b"\n") for line in lines) + last


def with_ends_like(plain: bytes, model: bytes, *others: bytes) -> bytes:
    """Text with the line ends of `model`.

    If those are mixed, each line ends as it does in the first version that has the line.
    """
    if (style := style_of(model)) != MIXED:
        return with_crlf(plain) if style == CRLF else plain
    lines, known = plain.split(b"\n")[:-1], dict[int, bool]()
    for version in reversed((model, *others)):
        ends = ends_of(version)
        pairs = matching_pairs(with_lf(version).split(b"\n")[: len(ends)], lines)
        known.update((new, ends[old]) for old, new in pairs)
    ends = []
    for number in range(len(lines)):
        ends.append(known.get(number, bool(ends) and ends[-1]))
    return with_ends(plain, ends)


def with_merged_ends(merged: Files, base: Files, ours: Files, theirs: Files) -> Files:
    """Put line ends back into git's merge: theirs, unless our side has changed the file's."""
    restored = {}
    for path, file in merged.items():
        old, our, their = (_version_in(side, path, merged) for side in (base, ours, theirs))
        models = [version for version in (our, their) if version is not None]
        if old is not None and our is not None and their is not None:
            is_kept = style_of(our) == style_of(old)
            if our == old or (is_kept and style_of(their) != style_of(old)):
                models.reverse()
        restored[path] = file._replace(data=with_ends_like(file.data, *models or [b""]))
    return restored


def converted_by_git(folder: Path, files: Mapping[str, bytes]) -> set[str]:
    """The files whose line ends git may have converted when it checked them out."""
    records = ask_git(folder, "ls-files", "-z", "--eol") if files else []
    if not records:
        return set()
    setting = ask_git(folder, "config", "-z", "--type=bool-or-str", "core.autocrlf")
    modified = set(ask_git(folder, "ls-files", "-z", "--modified"))
    converted = set()
    listed = {path: details for details, _, path in (record.partition("\t") for record in records)}
    for in_git, path in respelled(listed, like=files).items():
        rules = listed[in_git].partition("attr/")[2].split()
        if path not in files or "-text" in rules:
            continue
        if "eol=crlf" in rules or (setting == ["true"] and "eol=lf" not in rules):
            is_converted = style_of(files[path]) == CRLF
        else:
            is_converted = bool(rules or setting == ["input"]) and in_git not in modified
        if is_converted:
            converted.add(path)
    return converted


def _version_in(side: Files, path: str, merged: Files) -> bytes | None:
    """A side's version of a merged file, which may have been renamed."""
    if path in side:
        return side[path].data
    lines = set(merged[path].data.split(b"\n"))

    def shared(data: bytes) -> Collection[bytes]:
        return lines.intersection(with_lf(data).split(b"\n"))

    gone = (file.data for name, file in side.items() if name not in merged)
    closest = max(gone, key=lambda data: len(shared(data)), default=None)
    return closest if closest is not None and 2 * len(shared(closest)) > len(lines) else None


def with_lf(data: bytes) -> bytes:
    """A text file with LF line ends; a binary file as it is."""
    return data.replace(b"\r\n", b"\n") if b"\r" in data and b"\0" not in data else data


def with_crlf(data: bytes) -> bytes:
    """The inverse of `with_lf`."""
    return data if b"\0" in data else data.replace(b"\n", b"\r\n")

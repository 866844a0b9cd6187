"""Records with one JSON object a line. They are large, so most lines are searched, not parsed."""

import json
import os
from collections.abc import Callable, Collection, Iterable, Iterator
from contextlib import suppress
from fnmatch import fnmatchcase
from functools import partial
from pathlib import Path
from typing import Any, BinaryIO, TypeVar

from skillctl.agents.shared.records import BAD_SHAPE, Damage, UnreadableRecord

T = TypeVar("T")

LONGEST_LINE = 8 * 1024**2
"""A longer line is never parsed, since that can take eight times its size in memory."""
_OVERLAP = 4096
"""Of a long line's pieces, so that a marker and the name beside it are whole in one."""
_BUFFER = 1024**2
_COMPRESSED = (".zst", ".gz")


def files_below(folder: Path, pattern: str) -> Iterator[Path]:
    """By name, at any depth. Unlike a glob, it raises for a folder that cannot be listed."""

    def fail(error: OSError) -> None:
        if not isinstance(error, FileNotFoundError | NotADirectoryError):
            raise error

    visited = set()
    for parent, folders, names in os.walk(folder, onerror=fail, followlinks=True):
        if (real := os.path.realpath(parent)) in visited:
            folders.clear()
            continue
        visited.add(real)
        folders.sort()
        records = (name for name in names if name.endswith((".jsonl", ".json", *_COMPRESSED)))
        yield from (Path(parent, name) for name in sorted(records) if fnmatchcase(name, pattern))


def leading_rows(file: Path) -> Iterator[Any]:
    """The lines that can be parsed, for a reader that stops once it knows the conversation."""
    if file.suffix != ".jsonl":
        raise UnreadableRecord("compressed" if file.suffix in _COMPRESSED else "unknown shape")
    with file.open("rb") as stream:
        for line in iter(partial(stream.readline, LONGEST_LINE), b""):
            with suppress(ValueError, RecursionError):
                yield json.loads(line)


def first_row(file: Path) -> Any:
    for row in leading_rows(file):
        return row
    raise UnreadableRecord("cut off or unknown shape")


def header_row(file: Path, kind: str) -> Any:
    """The first row, for records that open with one of a certain `type`."""
    row = first_row(file)
    if row["type"] != kind:
        raise UnreadableRecord("unknown shape")
    return row


def scan(
    file: Path, markers: Collection[bytes], parse: Callable[[Any], Iterable[T]]
) -> Iterator[T | Damage]:
    """What `parse` finds in each line that holds a marker. It may add to the markers as it goes."""
    with file.open("rb", buffering=_BUFFER) as stream:
        while line := stream.readline(LONGEST_LINE):
            if line.endswith(b"}\n"):
                if not any(map(line.__contains__, markers)):
                    continue
            elif len(line) == LONGEST_LINE:
                yield from _search_long_line(stream, line, markers)
                continue
            elif line.isspace():
                continue
            try:
                yield from parse(json.loads(line))
            except BAD_SHAPE:
                yield Damage(line)


def _search_long_line(
    stream: BinaryIO, piece: bytes, markers: Collection[bytes]
) -> Iterator[Damage]:
    """Read the rest of it in pieces. It is damage only if it has a marker or no end."""
    while True:
        if any(marker in piece for marker in markers):
            yield Damage(piece)
        if piece.endswith(b"\n") or not (following := stream.readline(LONGEST_LINE)):
            break
        piece = piece[-_OVERLAP:] + following
    if not piece.rstrip().endswith(b"}"):
        yield Damage(piece)

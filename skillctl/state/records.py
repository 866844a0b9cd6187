"""Versioned JSON files that only skillctl writes, read and written as typed records.

A path inside `root` is stored relative to it, so that a project's records hold after it moves.
"""

import json
from pathlib import Path
from typing import TypeVar

import msgspec

from skillctl import fs
from skillctl.state.document import read_document

R = TypeVar("R")


def as_record(fields: object, shape: type[R], *, root: Path | None = None) -> R:
    """Parsed JSON as a typed record. Raises `msgspec.ValidationError`, which names the place."""

    def decode_path(_: type, text: str) -> Path:
        return root / text if root else Path(text)

    try:
        return msgspec.convert(fields, shape, dec_hook=decode_path)
    except UnicodeEncodeError:
        # msgspec fails on a key that is not UTF-8. Convert a readable copy, whose error names the
        # place.
        readable = json.loads(json.dumps(fields, ensure_ascii=False).encode(errors="replace"))
        msgspec.convert(readable, shape, dec_hook=decode_path)
        raise msgspec.ValidationError("a key is not UTF-8") from None


def read_record(file: Path, shape: type[R], version: int, *, root: Path | None = None) -> R | None:
    """None if there is no file."""
    if not (document := read_document(file, version)):
        return None
    try:
        return as_record(document, shape, root=root)
    except msgspec.ValidationError as error:
        raise fs.damaged(file, str(error)) from None


def record_bytes(record: object, version: int, *, root: Path | None = None) -> bytes:
    def encode_path(path: Path) -> str:
        return str(path).removeprefix(prefix)

    prefix = str(root / "-")[:-1] if root else ""
    fields = msgspec.to_builtins(record, enc_hook=encode_path)
    # msgspec's own encoder refuses the surrogates of a file name that is not UTF-8.
    return json.dumps({"version": version, **fields}).encode()

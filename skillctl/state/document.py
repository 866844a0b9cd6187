"""Versioned JSON files, which are never overwritten unless they were understood."""

import json
import re
from collections.abc import Mapping
from pathlib import Path
from typing import Any

from skillctl import fs
from skillctl.errors import FileError

VERSION = 1


def read_document(path: Path) -> dict[str, Any]:
    """The file's object; an absent or blank file is an empty one."""
    text = fs.read_text(path)
    if text is None or not text.strip():
        return {}
    try:
        document = json.loads(text)
    except (ValueError, RecursionError) as error:
        if re.search(r"^<{7} ", text, re.M):
            raise fs.damaged(path, "it holds a merge conflict", "resolve the conflict") from None
        raise fs.damaged(path, f"it is not valid JSON: {error}") from None
    if not isinstance(document, dict):
        raise fs.damaged(path, "it is not a JSON object")
    version = document.get("version", VERSION)
    if type(version) is not int or version < 1:
        raise fs.damaged(path, '"version" must be a whole number from 1')
    if version > VERSION:
        raise FileError(
            "newer-version",
            path,
            f" has format version {version}; this skillctl reads up to {VERSION}",
            hint="upgrade skillctl",
        )
    return document


def write_document(path: Path, document: Mapping[str, Any]) -> None:
    text = json.dumps({"version": VERSION, **document}, indent=2, ensure_ascii=False) + "\n"
    # A file name that is not UTF-8 holds lone surrogates; this writes them as JSON escapes.
    fs.write_atomic(path, text.encode(errors="backslashreplace"))


def string_list(document: Mapping[str, Any], key: str, path: Path) -> list[str]:
    value = document.get(key, [])
    if not isinstance(value, list) or not all(isinstance(item, str) for item in value):
        raise fs.damaged(path, f'"{key}" must be a list of strings')
    return value

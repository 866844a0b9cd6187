"""Versioned JSON files, which are never overwritten unless they were understood."""

import json
import re
from collections.abc import Mapping
from pathlib import Path
from typing import Any

from skillctl import fs
from skillctl.errors import FileError


def read_document(path: Path, version: int) -> dict[str, Any]:
    """The file's object; an absent or blank file is an empty one.

    `version` is the newest version of this file's format.
    """
    return parse_document(path, fs.read_text(path), version)


def parse_document(path: Path, text: str | None, version: int) -> dict[str, Any]:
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
    found = document.get("version", 1)
    if type(found) is not int or found < 1:
        raise fs.damaged(path, '"version" must be a whole number from 1')
    if found > version:
        raise FileError(
            "newer-version",
            path,
            f" has format version {found}; this skillctl reads up to {version}",
            hint="upgrade skillctl",
        )
    return document


def document_bytes(document: Mapping[str, Any], version: int) -> bytes:
    fields = {"version": version, **document} | {"version": version}
    text = json.dumps(fields, indent=2, ensure_ascii=False) + "\n"
    # A file name that is not UTF-8 holds lone surrogates; this writes them as JSON escapes.
    return text.encode(errors="backslashreplace")


def string_list(document: Mapping[str, Any], key: str, path: Path) -> list[str]:
    value = document.get(key, [])
    if not isinstance(value, list) or not all(isinstance(item, str) for item in value):
        raise fs.damaged(path, f'"{key}" must be a list of strings')
    return value

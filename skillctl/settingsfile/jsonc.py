"""Read agents' JSON files, which may hold comments and trailing commas."""

import json
import re
import sys
from collections.abc import Callable, Iterable
from contextlib import suppress
from itertools import pairwise
from pathlib import Path
from typing import Any

from skillctl import fs
from skillctl.errors import SkillctlError
from skillctl.patterns import lazy_regex

TOKEN = lazy_regex(
    r"(?P<comment>//[^\r\n]*|/\*.*?\*/)"
    r"""|"(?:[^"\\]|\\.)*+"|'(?:[^'\\]|\\.)*+'|[][{},:]|[^][{},:"/\s]+""",
    re.S,
)
_STRING = r'"(?:[^"\\\n]|\\.)*+"'
_COMMENT = lazy_regex(rf"({_STRING})|//[^\r\n]*|/\*.*?\*/", re.S)
_TRAILING_COMMA = lazy_regex(rf"({_STRING})|,(?=\s*[}}\]])")


def loads(text: str, *, comments: bool = True, trailing_commas: bool = True) -> Any:
    """Parse JSON, with the extensions that the file's agent accepts."""
    with suppress(ValueError):  # Plain JSON needs none of the slower steps.
        return json.loads(text)
    plain = text
    for extension in (_COMMENT, _TRAILING_COMMA):
        # Blanked and not dropped, so that an error's line and column stay true.
        plain = extension.sub(lambda found: found[1] or re.sub(r"[^\n]", " ", found[0]), plain)
    value = json.loads(plain) if plain.strip() else {}
    if not comments and (found := comment_tokens(text)):
        raise json.JSONDecodeError("its agent accepts no comments", text, found[0].start())
    for comma, following in () if trailing_commas else pairwise(code_tokens(text)):
        if comma[0] == "," and following[0] in "]}":
            raise json.JSONDecodeError("its agent accepts no trailing comma", text, comma.start())
    return value


def loads_json5(text: str) -> Any:
    with suppress(ValueError):  # The JSON5 parser is far slower.
        return loads(text)
    import json5  # Slow to load, and few files need it.

    return json5.loads(text)


def code_tokens(text: str) -> list[re.Match[str]]:
    return [token for token in TOKEN.finditer(text) if not token["comment"]]


def comment_tokens(text: str) -> list[re.Match[str]]:
    return [token for token in TOKEN.finditer(text) if token["comment"]]


def read_object(path: Path) -> dict[str, Any]:
    """The file's object; an absent file is an empty one."""
    return parse_object(path, fs.read_text(path) or "")


def parse_object(path: Path, text: str, parse: Callable[[str], Any] = loads) -> dict[str, Any]:
    """The object in a file's text."""
    try:
        value = parse(text)
    except (ValueError, RecursionError) as error:
        raise fs.damaged(path, f"it is not valid JSON: {error}") from None
    if not isinstance(value, dict):
        raise fs.damaged(path, "it is not a JSON object")
    return value


def read_manifest(path: Path) -> dict[str, Any]:
    """A plugin's own file. A damaged one counts as empty, so that other plugins still load."""
    try:
        return read_object(path)
    except SkillctlError:
        return {}


def member(value: object, *keys: str) -> Any:
    """The value at a path of keys, or None where the path does not lead through objects."""
    for key in keys:
        value = value.get(key) if isinstance(value, dict) else None
    return value


def table(value: object, *keys: str) -> dict[str, Any]:
    """The object at a path of keys. Anything else there counts as an empty one."""
    found = member(value, *keys)
    return found if isinstance(found, dict) else {}


def items(value: object, *keys: str) -> list[Any]:
    """The list at a path of keys. Anything else there counts as an empty one."""
    found = member(value, *keys)
    return found if isinstance(found, list) else []


def strings(value: object, *keys: str) -> list[str]:
    return [item for item in items(value, *keys) if isinstance(item, str)]


def merged(layers: Iterable[dict[str, Any]]) -> dict[str, Any]:
    """Several files' settings as one. Objects merge by key, and otherwise the last file wins."""
    result: dict[str, Any] = {}
    for layer in layers:
        for key, value in layer.items():
            both = isinstance(value, dict) and isinstance(result.get(key), dict)
            result[key] = merged((result[key], value)) if both else value
    return result


def one_or_more(value: object) -> list[str]:
    return [value] if isinstance(value, str) else strings(value)


def positive(value: object) -> float | None:
    return value if isinstance(value, int | float) and 0 < value < sys.maxsize else None

"""An agent's settings file: parsed as strictly as that agent parses it, and rewritten."""

import codecs
import json
from collections.abc import Callable, Iterable, Iterator
from contextlib import suppress
from enum import StrEnum
from functools import partial
from pathlib import Path
from typing import Any, NamedTuple

from skillctl import fs
from skillctl.errors import SkillctlError
from skillctl.settingsfile import jsonc

Settings = dict[str, Any]

_MOST_LEVELS = 100
"""Copying and editing settings recurse, and must stay within Python's stack."""


class Syntax(StrEnum):
    JSON = "json"
    JSON_WITH_COMMENTS = "json-with-comments"
    """Comments, but no trailing comma and no byte-order mark."""
    JSON_WITH_COMMENTS_OR_BOM = "json-with-comments-or-bom"
    JSONC = "jsonc"
    """Comments and trailing commas."""
    JSON5 = "json5"
    """Also unquoted keys and single quotes."""
    TOML = "toml"
    YAML = "yaml"


class SettingsFile(NamedTuple):
    path: Path
    syntax: Syntax
    in_project: bool = False
    seed: str = ""
    """What a new file starts with."""


class IgnoredFile(SkillctlError):
    """A settings file with a fault, which its agent passes over while it reads the others."""

    def __init__(self, path: Path, message: str, hint: str | None = "repair the file") -> None:
        super().__init__("damaged-file", message, hint)
        self.path = path


Load = Callable[[SettingsFile], Settings]


def load_settings(file: SettingsFile) -> Settings:
    """What the file holds on disk; an absent one holds nothing."""
    return parse_settings(file, read_settings_text(file) or "")


def or_nothing(load: Load, file: SettingsFile) -> Settings:
    """A file's settings, or none if it cannot be parsed, for an agent that skips such a file."""
    try:
        return load(file)
    except SkillctlError:
        return {}


def faulty_files(
    files: Iterable[SettingsFile],
    check: Callable[[SettingsFile, Settings], Iterable[IgnoredFile]],
    hint: str = "repair the file",
) -> Iterator[IgnoredFile]:
    """The files that `or_nothing` passes over, and what `check` finds in the others."""
    for file in files:
        try:
            settings = load_settings(file)
        except SkillctlError as error:
            yield IgnoredFile(file.path, f"{error.message}; its agent ignores it", hint)
        else:
            yield from check(file, settings)


def text_for_list(key: str, file: SettingsFile, settings: Settings) -> Iterator[IgnoredFile]:
    """The check for a list that was written without its brackets. The key may be `a.b`."""
    if isinstance(jsonc.member(settings, *key.split(".")), str):
        message = f"cannot read {file.path}: {key} is not a list"
        yield IgnoredFile(file.path, message, "put its value between [ and ]")


def read_settings_text(file: SettingsFile) -> str | None:
    """The file's text without a byte-order mark; None if there is no file."""
    text = fs.read_text(file.path)
    if file.syntax is Syntax.JSON_WITH_COMMENTS and has_bom(file):
        why = "it starts with a byte-order mark, on which its agent refuses to start"
        raise fs.damaged(file.path, why, "save it as UTF-8 without a byte-order mark")
    return text


def has_bom(file: SettingsFile) -> bool:
    return file.path.is_file() and file.path.read_bytes().startswith(codecs.BOM_UTF8)


def parse_settings(file: SettingsFile, text: str) -> Settings:
    """Parse a file's text. The result may be cached, so copy it before changing it."""
    settings = _parse(file, text) if text.strip() else {}
    if _nests_deeper(settings, _MOST_LEVELS):
        raise fs.damaged(file.path, f"it passes the limit of {_MOST_LEVELS} levels of nesting")
    return settings


def _nests_deeper(value: object, levels: int) -> bool:
    if not isinstance(value, dict | list):
        return False
    members = value.values() if isinstance(value, dict) else value
    return levels == 0 or any(_nests_deeper(member, levels - 1) for member in members)


def _parse(file: SettingsFile, text: str) -> Settings:
    if file.syntax is Syntax.JSON5:
        return jsonc.parse_object(file.path, text, jsonc.loads_json5)
    if file.syntax is Syntax.YAML:
        return _parse_yaml(file.path, text)
    if file.syntax is not Syntax.TOML:
        comments, commas = file.syntax is not Syntax.JSON, file.syntax is Syntax.JSONC
        parse = partial(jsonc.loads, comments=comments, trailing_commas=commas)
        return jsonc.parse_object(file.path, text, parse)
    from skillctl.settingsfile import toml

    try:
        return toml.loads(text)
    except (ValueError, RecursionError) as error:
        raise fs.damaged(file.path, f"it is not valid TOML: {error}") from None


def _parse_yaml(path: Path, text: str) -> Settings:
    from skillctl.settingsfile import yaml

    try:
        settings = yaml.loads(text)
    except ValueError as error:
        raise fs.damaged(path, str(error)) from None
    except RecursionError:
        raise fs.damaged(path, f"it passes the limit of {_MOST_LEVELS} levels of nesting") from None
    if not isinstance(settings, dict):
        raise fs.damaged(path, "it is not a map of keys to values")
    return settings


def rewrite_settings(file: SettingsFile, text: str, settings: Settings) -> str:
    """Make `text` hold `settings`, and keep the rest of it.

    Its values and comments are then checked, so that an editor's mistake never reaches the disk.
    """
    # Commands that only read do not load the editors.
    from skillctl.settingsfile import jsonc_editor, toml
    from skillctl.settingsfile.tokens import count_comments

    with suppress(SkillctlError, ValueError, LookupError, TypeError, RecursionError):
        if file.syntax is Syntax.TOML:
            result = toml.rewrite(text, settings)
            faithful = toml.is_same(parse_settings(file, result), settings)
        elif file.syntax is Syntax.YAML:
            from skillctl.settingsfile import yaml

            result = yaml.rewrite(text, settings)
            faithful = yaml.is_same(parse_settings(file, result), settings)
        else:
            result = jsonc_editor.rewrite(text, settings)
            faithful = json.dumps(parse_settings(file, result)) == json.dumps(settings)
        result.encode()  # Raises for a name that comes from a file name that is not UTF-8.
        if faithful and count_comments(result, file.syntax) == count_comments(text, file.syntax):
            return result
    message = f"cannot make this change in {file.path} without disturbing the rest of it"
    raise SkillctlError("cannot-edit", message, "make the change by hand")

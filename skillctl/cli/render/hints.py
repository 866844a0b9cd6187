"""Hints and commands as they are printed: ready to paste in the folder where the user typed."""

import os
from dataclasses import dataclass
from pathlib import PurePath
from typing import Any

from skillctl.shell import Command, Hint, command_line, parts_of


@dataclass
class Run:
    """What the user typed that a pasted command must repeat."""

    directory: PurePath | None = None
    """The folder of `-C`."""


this_run = Run()


def spelled(text: str | Command) -> str:
    """Plain text, in which each command is a line for the user's shell."""
    if type(text) is str:  # Nearly every span of a long page.
        return text
    return "".join(
        part if isinstance(part, str) else command_line(*_words(part)) for part in parts_of(text)
    )


def spelled_json(value: Any) -> Any:
    """The same data, with each hint in it spelled."""
    if this_run == Run():  # A hint's own text is right, and a long list is not walked.
        return value
    if isinstance(value, dict):
        return {key: spelled_json(item) for key, item in value.items()}
    if isinstance(value, list | tuple):
        return [spelled_json(item) for item in value]
    return spelled(value) if isinstance(value, Hint) else value


def _words(command: Command) -> list[str | PurePath]:
    program, *rest = command.words
    folder = this_run.directory
    if folder is None:
        return [program, *rest]
    if program in ("skillctl", "git") and rest[:1] != ["-C"]:
        return [program, "-C", folder, *rest]  # Both start relative paths there.
    return [program, *(_below(folder, word) for word in rest)]


def _below(folder: PurePath, word: str | PurePath) -> str | PurePath:
    if isinstance(word, str) or word.parts[:1] == ("~",):
        return word
    path = str(folder / word)
    return os.path.join(os.curdir, path) if path.startswith("-") else path

"""Commands for a person to paste, the hints that hold them, and quoting for the user's shell."""

import os
import re
import shlex
import sys
from collections.abc import Sequence
from pathlib import PurePath
from typing import NoReturn, Self

_PLAIN_ON_WINDOWS = re.compile(r"[\w+=:./\\~-]+")
# PowerShell takes curly quotes for straight ones.
_SINGLE_QUOTE = re.compile("['\u2018-\u201b]")
_SPECIAL_IN_DOUBLE_QUOTES = re.compile('[$`"\u201c-\u201e]')


class Command:
    """A program and its arguments, unquoted.

    Give a file to a program other than skillctl or git as a `Path`, so that it can follow `-C`.
    """

    def __init__(self, *words: str | PurePath) -> None:
        self.words = words

    def __eq__(self, other: object) -> bool:
        return isinstance(other, Command) and self.words == other.words

    def __hash__(self) -> int:
        return hash(self.words)

    def __str__(self) -> NoReturn:
        raise TypeError("a command in a string would lose -C; use Hint(text, command)")


class Hint(str):
    """Text with commands in it, as in `Hint("run ", skillctl_command("sync"), " first")`.

    It is a string for the library's users. The command line prints it from its `parts`, to add
    `-C`. An f-string drops the parts, so join a hint to more text with another `Hint`.
    """

    parts: tuple[str | Command, ...]

    def __new__(cls, *pieces: str | Command) -> Self:
        parts = tuple(part for piece in pieces for part in parts_of(piece))
        texts = (part if isinstance(part, str) else command_line(*part.words) for part in parts)
        hint = super().__new__(cls, "".join(texts))
        hint.parts = parts
        return hint


def parts_of(text: str | Command) -> tuple[str | Command, ...]:
    return text.parts if isinstance(text, Hint) else (text,)


def commands_in(text: str | None) -> list[Command]:
    return [part for part in parts_of(text or "") if isinstance(part, Command)]


def skillctl_command(
    verb: str, *names: object, flags: Sequence[object] = (), folder: PurePath | None = None
) -> Command:
    """A skillctl command, for here or for another `folder`.

    A name that looks like an option goes last, after `--`.
    """
    looks_like_option = any(str(name).startswith("-") for name in names)
    words = (*flags, "--", *names) if looks_like_option else (*names, *flags)
    return Command("skillctl", *(("-C", folder) if folder else ()), verb, *map(str, words))


def command_line(*words: object) -> str:
    """The words as one line, each of which the shell will pass on as it is."""
    return " ".join(_quote(str(word)) for word in words)


def _quote(word: str) -> str:
    shell = os.path.basename(os.environ.get("SHELL", ""))
    if sys.platform == "win32" and not shell:  # Git Bash sets SHELL.
        return _quote_on_windows(word)
    if shell == "fish":  # It reads a backslash as an escape even between single quotes.
        word = word.replace("\\", "\\\\")
    if word.startswith("~/"):
        return f"~/{shlex.quote(word[2:])}"
    return shlex.quote(word)


def _quote_on_windows(word: str) -> str:
    """Double quotes suit cmd and PowerShell alike, but for a few characters."""
    if _PLAIN_ON_WINDOWS.fullmatch(word):
        return word
    is_cmd = "PROMPT" in os.environ
    if _SPECIAL_IN_DOUBLE_QUOTES.search(word) and not is_cmd:
        return "'{}'".format(_SINGLE_QUOTE.sub(r"\g<0>\g<0>", word))
    return '"{}"'.format(word.replace('"', '""'))

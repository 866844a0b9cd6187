"""Commands for a person to paste, the hints that hold them, and quoting for the user's shell."""

import os
import re
import shlex
import sys
from collections.abc import Sequence
from contextlib import suppress
from functools import cache
from pathlib import PurePath
from typing import NoReturn, Self

from skillctl.patterns import lazy_regex

# PowerShell would cut a word such as `-notes.md` or `-a:b` in two.
_PLAIN_ON_WINDOWS = lazy_regex(r"(?!-[^-].*[.:])[\w+=:./\\~-]+")
# PowerShell takes curly quotes for straight ones.
_SINGLE_QUOTE = lazy_regex("['\u2018-\u201b]")
_SPECIAL_IN_DOUBLE_QUOTES = lazy_regex('[$`"\u201c-\u201e]')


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
    texts = list(map(str, words))
    if sys.platform == "win32" and texts[:1] != ["skillctl"]:  # No shell there expands `~\`.
        texts = [os.path.expanduser(text) if text.startswith("~\\") else text for text in texts]
    if not _is_windows_shell():
        return " ".join(map(_quote, texts))
    if texts[:1] == ["mv"]:
        texts[0] = "move"
    line = " ".join(map(_quote_on_windows, texts))
    # PowerShell takes a program's path in quotes for a string to print.
    return f"& {line}" if texts[1:] and line[0] in "'\"" and not _is_cmd() else line


def and_then() -> str:
    """What joins two commands in one line. Windows PowerShell has no `&&`."""
    return "; " if _is_windows_shell() and not _is_cmd() else " && "


def _shell_name() -> str:
    return os.path.basename(os.environ.get("SHELL", ""))


def _is_windows_shell() -> bool:
    """PowerShell or cmd. Git Bash sets SHELL."""
    return _shell_name() == "pwsh" or (sys.platform == "win32" and not _shell_name())


def _is_cmd() -> bool:
    """Whether the shell is cmd. cmd sets PROMPT, but a PowerShell may inherit that, as from VS
    Code's `code.cmd`.
    """
    return sys.platform == "win32" and "PROMPT" in os.environ and not _runs_in_powershell()


@cache
def _runs_in_powershell() -> bool:
    import shellingham  # It reads the list of processes, which few hints need.

    with suppress(OSError):  # No shell was found.
        return shellingham.detect_shell()[0] in ("powershell", "pwsh")
    return False


def _quote(word: str) -> str:
    if _shell_name() == "fish":  # fish reads a backslash as an escape even between single quotes.
        word = word.replace("\\", "\\\\")
    if word.startswith("~/"):
        return f"~/{shlex.quote(word[2:])}"
    return shlex.quote(word)


def _quote_on_windows(word: str) -> str:
    """Double quotes suit cmd and PowerShell alike, but for a few characters."""
    if _PLAIN_ON_WINDOWS.fullmatch(word):
        return word
    if sys.platform == "win32":  # A program would take a last backslash to escape the quote.
        word = re.sub(r"\\+\Z", r"\g<0>\g<0>", word)
    if _SPECIAL_IN_DOUBLE_QUOTES.search(word) and not _is_cmd():
        return "'{}'".format(_SINGLE_QUOTE.sub(r"\g<0>\g<0>", word))
    quoted = '"{}"'.format(word.replace('"', '""'))
    # cmd expands %NAME% even between quotes, if there is such a variable.
    names_variable = "%" in word and any(f"%{name}" in word.upper() for name in os.environ)
    return quoted.replace("%", '"^%"') if names_variable and _is_cmd() else quoted

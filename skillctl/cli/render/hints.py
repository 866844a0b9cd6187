"""Hints and commands as they are printed: ready to paste in the folder where the user typed."""

import os
from dataclasses import dataclass, field
from pathlib import PurePath
from typing import Any

from skillctl.shell import Command, Hint, command_line, parts_of

_READERS = ("list", "show", "use", "prompt", "serve", "ui")
_CHOOSERS = ("on", "off", "reset")
REPEATED_IN = {
    "--dir": _READERS + _CHOOSERS,
    "--workspace": _READERS + _CHOOSERS,
    "--precedence": _READERS + _CHOOSERS,
    "--conversation": _READERS,  # For on, off and reset it is a scope, which the hint names itself.
    "--project": ("add", "restore"),
    "--global": ("add", "restore"),
}
"""The options of this run that a printed command repeats, each with the commands that take it."""

_SCOPE_FLAGS = {"--project", "--global"}


@dataclass
class Run:
    """What the user typed: for the history, and for a pasted command to repeat."""

    words: list[str] = field(default_factory=list)
    """The arguments, without credentials."""
    directory: PurePath | None = None
    """The folder of `-C`."""
    options: list[tuple[str, ...]] = field(default_factory=list)
    """Options of `REPEATED_IN`, each with its value if it takes one."""
    wants_json: bool = field(default=False, compare=False)

    def clear(self) -> None:
        self.directory, self.options = None, []


this_run = Run()


def spelled(text: str | Command) -> str:
    """Plain text, in which each command is a line for the user's shell."""
    if type(text) is str:  # A fast path for nearly every span of a long page.
        return text
    return "".join(
        part if isinstance(part, str) else command_line(*_in_folder(_with_options(part)))
        for part in parts_of(text)
    )


def spelled_json(value: Any) -> Any:
    """The same data, with each hint in it spelled."""
    # With nothing to repeat, a hint's own text is right, and a long list need not be walked.
    return value if this_run == Run() else _spell_all(value)


def _spell_all(value: Any) -> Any:
    if isinstance(value, dict):
        return {key: _spell_all(item) for key, item in value.items()}
    if isinstance(value, list | tuple):
        return [_spell_all(item) for item in value]
    return spelled(value) if isinstance(value, Hint) else value


def _with_options(command: Command) -> Command:
    words = command.words
    if words[0] != "skillctl":
        return command
    end = words.index("--") if "--" in words else len(words)
    named = set(words[:end])
    if named & _SCOPE_FLAGS:
        named |= _SCOPE_FLAGS
    repeated = (option for option in this_run.options if words[1] in REPEATED_IN[option[0]])
    more = (word for option in repeated if option[0] not in named for word in option)
    return Command(*words[:end], *more, *words[end:])


def _in_folder(command: Command) -> list[str | PurePath]:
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

"""For an agent with no skill tool, whose model uses a skill by reading its file."""

import os
import re
from collections.abc import Iterable, Iterator
from pathlib import Path
from typing import NamedTuple

from skillctl.agents.shared.records import Asker, Damage, Use

_SEPARATOR = re.compile(r"&&|\|\||[;|\n]")
_WORD = re.compile(r"""'([^']*)'|"([^"]*)"|(\S+)""")
_PRINTERS = frozenset(
    {"cat", "bat", "head", "less", "more", "nl", "sed", "tail", "type", "Get-Content", "gc"}
)
_HOME = re.compile(r"\A(?:\$HOME|\$\{HOME\}|(?i:\$env:USERPROFILE|%USERPROFILE%))[/\\]")
_LATER_LINES = re.compile(r"sed -n '?(?!1,)\d+,|\A\s*(?:\S*/)?tail (?!-n ?\+1\b)")


class FileEdit(NamedTuple):
    path: Path


def without_edited(found: Iterable[Use | FileEdit | Damage]) -> Iterator[Use | Damage]:
    """A model that edits a skill in a conversation has read it for that, and not to use it."""
    uses, edited = [], set()
    for each in found:
        if isinstance(each, Use):
            uses.append(each)
        elif isinstance(each, FileEdit):
            edited.add(each.path)
        else:
            yield each
    yield from (use for use in uses if use.by is Asker.PERSON or use.path not in edited)


def path_from(folder: Path, written: str) -> Path:
    """A path as a model writes it."""
    expanded = os.path.expanduser(_HOME.sub("~/", written))
    return Path(os.path.normpath(folder / expanded))


def files_printed(command: str, folder: Path) -> Iterator[Path]:
    """The Markdown files that a shell command prints from their start."""
    for step in _SEPARATOR.split(command):
        match ["".join(groups) for groups in _WORD.findall(step)]:
            case ["cd", target]:
                folder = path_from(folder, target)
            case [program, *words] if os.path.basename(program) in _PRINTERS:
                if not (starts_part_way(step) or any(w.startswith(("-i", ">")) for w in words)):
                    yield from (path_from(folder, w) for w in words if w.endswith(".md"))


def starts_part_way(command: str) -> bool:
    return bool(_LATER_LINES.search(command))

"""Failures that skillctl expects, and can explain."""

import errno
import sys
from collections.abc import Iterable
from difflib import get_close_matches
from pathlib import PurePath

_LONGEST_FOLDER_ON_WINDOWS = 247


class SkillctlError(Exception):
    """An expected failure: a stable `code`, one line naming the cause, and what to do next."""

    def __init__(self, code: str, message: str, hint: str | None = None) -> None:
        super().__init__(message)
        self.code = code
        self.message = message
        self.hint = hint


class FileError(SkillctlError):
    """An error about one file. Its message is made of text and the file's path, in parts."""

    def __init__(self, code: str, *parts: str | PurePath, hint: str | None) -> None:
        super().__init__(code, "".join(map(str, parts)), hint)
        self.short_message = "".join(part if isinstance(part, str) else part.name for part in parts)
        """The message with only the file's name, for output that shows the path beside it."""


USAGE = "usage"
"""The code of an error in how a command was called, which exits with 2."""


def from_os_error(error: OSError | SkillctlError) -> SkillctlError:
    """An `OSError` as a `SkillctlError` with a hint. A `SkillctlError` is returned as it is."""
    if isinstance(error, SkillctlError):
        return error
    where = f": {error.filename}" if error.filename else ""
    if _is_too_long(error):
        hint = "use a shorter name or path"
        if sys.platform == "win32":
            hint += "; paths of 260 characters or more need Windows' setting LongPathsEnabled"
        return SkillctlError("io", f"File name too long{where}", hint)
    hint = "check the path, its permissions and the free space on its disk"
    if sys.platform == "win32" and isinstance(error, PermissionError):
        hint = access_hint()
    return SkillctlError("io", f"{error.strerror or error}{where}", hint)


def access_hint() -> str:
    """The hint for a file that cannot be opened.

    Windows gives the same error for "no rights" and "in use".
    """
    if sys.platform == "win32":
        return "close any editor, terminal or agent that has it open, or check its permissions"
    return "check its permissions"


def _is_too_long(error: OSError) -> bool:
    """Whether a name or path is too long.

    Windows calls such a name invalid, and such a path missing.
    """
    if sys.platform == "win32" and error.errno in (errno.ENOENT, errno.EINVAL):
        paths = (str(path) for path in (error.filename, error.filename2) if path)
        return any(len(path) > _LONGEST_FOLDER_ON_WINDOWS for path in paths)
    return error.errno == errno.ENAMETOOLONG


def did_you_mean(typed: str, known: Iterable[str]) -> str | None:
    """A hint with the known names that hold a mistyped word, then those that are close to it."""
    names = sorted(set(known))
    word = typed.lower()
    # A shell's Tab gives a skill's path, where a command takes its name.
    if named := [part for part in PurePath(typed).parts[-2:] if part in names and part != typed]:
        return f"did you mean {named[-1]}?"
    holding = sorted((name for name in names if word and word in name.lower()), key=len)
    close = list(dict.fromkeys([*holding, *get_close_matches(word, names)]))[:3]
    return f"did you mean {', '.join(close)}?" if close else None

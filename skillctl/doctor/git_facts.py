"""What git does with a skill's files. Each question is asked once for a whole repository."""

import os
import sys
from functools import cache, partial
from pathlib import Path
from typing import Literal

from skillctl.env import git_root
from skillctl.files.ignored import ignored_among
from skillctl.files.private import read_file
from skillctl.local_git import ask_git, ignored_paths

CrlfCause = Literal["the file", "the checkout", "an attribute"]


class GitFacts:
    """Each method takes a skill's real folder, and a path in it with forward slashes."""

    def __init__(self) -> None:
        self.ignored_in = cache(ignored_paths)
        self.repository = cache(lambda folder: git_root(Path(folder)))
        self._line_ends = cache(_line_ends)
        self._setting = cache(_setting)

    def ignores(self, folder: str, path: str) -> bool:
        """Outside a repository, the skill's own `.gitignore` files decide."""
        if not (repository := self.repository(folder)):
            return bool(ignored_among(None, [path], partial(read_file, Path(folder))))
        file, ignored = Path(folder, path), self.ignored_in(repository)
        return any(str(step) in ignored for step in (file, *file.parents))

    def crlf_cause(self, folder: str, path: str) -> CrlfCause:
        """Why a file has CRLF on this disk. With "the checkout", other machines get LF."""
        if not (repository := self.repository(folder)):
            return "the file"
        file = Path(folder, path)
        # Git reads each file that it lists, so it is asked about one ending at a time.
        details = self._line_ends(repository, file.suffix).get(str(file))
        if details is None or "i/crlf" in details or "i/mixed" in details:
            return "the file"
        attributes = details.partition("attr/")[2].split()
        if "eol=crlf" in attributes:
            return "an attribute"
        if "-text" in attributes or "eol=lf" in attributes:
            return "the file"
        autocrlf, eol = (self._setting(repository, key) for key in ("core.autocrlf", "core.eol"))
        prefers_crlf = eol == "crlf" or (eol != "lf" and sys.platform == "win32")
        is_converted = autocrlf == "true" or (attributes and prefers_crlf and autocrlf != "input")
        return "the checkout" if is_converted else "the file"


def _line_ends(repository: Path, ending: str) -> dict[str, str]:
    """What `git ls-files --eol` says of the files with an ending, unless it ignores them."""
    wanted = [f"*{ending}"] if ending else [":(exclude,glob)**/?*.*"]
    listing = ("ls-files", "-z", "--eol", "--cached", "--others", "--exclude-standard")
    records = (record.partition("\t") for record in ask_git(repository, *listing, "--", *wanted))
    return {os.path.normpath(repository / path): details for details, _, path in records}


def _setting(repository: Path, key: str) -> str:
    return "".join(ask_git(repository, "config", "-z", "--type=bool-or-str", key))

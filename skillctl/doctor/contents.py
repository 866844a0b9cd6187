"""One pass over the files of a skill, which gathers all that the rules ask about them."""

import os
import re
import stat
from collections.abc import Iterator
from typing import NamedTuple

from skillctl.doctor.hidden import hidden_in_file
from skillctl.doctor.linted_skill import LintedSkill
from skillctl.doctor.secrets import find_secrets, has_private_setting
from skillctl.files.private import is_env_name
from skillctl.files.walk import is_made_by_tool
from skillctl.patterns import lazy_regex
from skillctl.skillfile import SKILL_FILE, limits

MANY_FILES = 1000

_MOST_SECRETS = 100
"""How many are reported for one file. Finding the line of each takes a pass over the file."""
_BINARY = (".png", ".jpg", ".jpeg", ".gif", ".webp", ".pdf", ".ttf", ".woff2", ".zip", ".gz")
_SHELL_ENDINGS = (".sh", ".bash", ".zsh")
# The tests of a scanner for secrets are full of made-up ones.
_TEST = lazy_regex(r"(?<![a-z])(?:tests?|specs?|fixtures?|evals?|testdata)(?![a-z])", re.I)
_ABOUT_FAKES = lazy_regex(rb"redact|scrub|sanitiz|scan|detect|leak|fake|dummy|mock", re.I)
_SHELL_LINE = lazy_regex(rb"#![^\n]*[/ ](?:ba|z|da|k)?sh\s")


class Spot(NamedTuple):
    """Something that was found in a file."""

    path: str
    at: tuple[int, int]
    what: str


class Contents(NamedTuple):
    """Paths are relative to the skill's folder, with forward slashes."""

    sizes: dict[str, int]
    """The size of every file, including the files of nested skills."""
    hidden: list[Spot]
    secrets: list[Spot]
    env_files: list[str]
    crlf_scripts: dict[str, bytes]


def read_contents(subject: LintedSkill) -> Contents:
    """Read the files beside SKILL.md. A nested skill is only measured: it has its own check."""
    contents = Contents({SKILL_FILE: subject.skill.size}, [], [], [], {})
    for path, is_own in _files(subject):
        file = f"{subject.real}{os.sep}{path}"
        try:
            status = os.stat(file)
            if not stat.S_ISREG(status.st_mode):  # Opening a pipe would wait for ever.
                continue
            contents.sizes[path] = status.st_size
            if not is_own or path.endswith(_BINARY):
                continue
            with open(file, "rb", buffering=0) as stream:
                data = stream.read(min(status.st_size, limits.FILE_BYTES))
        except OSError:
            continue
        if b"\0" not in data:
            _inspect(contents, path, data)
    return contents


def _inspect(contents: Contents, path: str, data: bytes) -> None:
    contents.hidden.extend(Spot(path, at, what) for at, what in hidden_in_file(path, data))
    secrets, name = find_secrets(data), path.rpartition("/")[2]
    if is_env_name(name.lower()) and (secrets or has_private_setting(name, data)):
        contents.env_files.append(path)
    elif secrets and not (_TEST.search(path) and _ABOUT_FAKES.search(data)):
        for what, start, _ in secrets[:_MOST_SECRETS]:
            contents.secrets.append(Spot(path, position_in(data, start), what))
    is_script = path.endswith(_SHELL_ENDINGS) or _SHELL_LINE.match(data)
    if is_script and b"\r\n" in data:
        contents.crlf_scripts[path] = data


def position_in(data: bytes, offset: int) -> tuple[int, int]:
    """The line, and the column in characters."""
    before = data[data.rfind(b"\n", 0, offset) + 1 : offset].decode("utf-8-sig", errors="replace")
    return data.count(b"\n", 0, offset) + 1, len(before) + 1


def _files(subject: LintedSkill) -> Iterator[tuple[str, bool]]:
    """Each path, and whether it lies in no inner skill. No link is followed."""
    ahead, count = [("", subject.real, True)], 0
    for prefix, folder, is_in_own in ahead:
        # A skill at a repository's root may hold a whole build. Few skills get this far.
        if count > MANY_FILES and subject.folders.git.ignores(subject.real, prefix):
            continue
        listing = subject.snapshot.cache.folder(folder)
        is_own = is_in_own and not (prefix and listing.skill_file == SKILL_FILE)
        count += len(listing.files)
        for name in listing.files:
            if name not in listing.links and prefix + name not in (SKILL_FILE, ".git"):
                yield prefix + name, is_own
        for name, child in listing.subfolders:
            if not (name == ".git" or is_made_by_tool(name) or name in listing.links):
                ahead.append((f"{prefix}{name}/", child, is_own))

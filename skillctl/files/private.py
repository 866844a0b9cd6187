"""Whether a file in a skill is private, and why.

Everything that copies, prints, packs or serves a skill's files asks `private_files` first.
"""

import os
import re
import stat
from collections.abc import Collection, Iterable
from enum import StrEnum
from functools import partial
from pathlib import Path

from skillctl import fs
from skillctl.errors import access_hint
from skillctl.files.ignored import IGNORE_FILE, Reader, ignored_among
from skillctl.files.keys import find_key
from skillctl.files.source_files import NO_SOURCE, SourceFiles
from skillctl.files.spelling import on_disk, respelled
from skillctl.patterns import lazy_regex
from skillctl.skillfile import SKILL_FILE

_ENV_FILE = lazy_regex(r"\.env(rc)?([-._~].*)?|.+\.env(\.(local|bak|old|orig)|~)?", re.DOTALL)
_EXAMPLE = lazy_regex(r"(^|[-._])(example|sample|template|dist)(\.env)?$")
_MOST_BYTES = 256 << 20
"""More than any skill may hold, so a larger file is never passed on."""


class Why(StrEnum):
    """Each completes "it is private, since ..."."""

    IN_GIT = "it is git's own"
    IGNORED = "git ignores it"
    ENV_FILE = "it may hold secrets"
    KEY = "it holds a private key"


def private_files(
    folder: Path | None,
    paths: Iterable[str],
    source: SourceFiles = NO_SOURCE,
    *,
    read: Reader | None = None,
) -> dict[str, Why]:
    """The private ones among `paths` of the skill in `folder`, each with its reason.

    A SKILL.md is never private, nor is a file with the bytes that a remote source published.
    Any other file is private if:

    - it lies in `.git`;
    - or the source has no such file and git ignores it, by a rule that does not ignore the whole
      skill. The rules are those of the repository that the folder really lies in, and the skill's
      own `.gitignore` files;
    - or it is named like an environment file, or holds a private key.

    Paths are relative, with forward slashes, and a folder's ends in a slash. A path need not exist:
    a deleted `.env` is private too. `read` stands in for the disk, for files that are not in
    `folder` yet; with no folder at all, only the skill's own `.gitignore` files count.

    Git is asked only for a path that the source lacks, and once for all skills in a repository.
    If it cannot answer, this raises a `SkillctlError`.
    """
    if read is None:
        assert folder is not None
        read = partial(read_file, folder)
    paths = [path for path in paths if not is_skill_file(path)]
    found = {path: Why.IN_GIT for path in paths if ".git" in path.lower().split("/")}
    in_source = respelled(paths, like=source.paths)
    added = (path for path in paths if in_source[path] not in source.paths and path not in found)
    found |= dict.fromkeys(ignored_among(folder, added, read), Why.IGNORED)
    for path in paths:
        if path in found:
            continue
        if any(map(is_env_name, path.lower().split("/"))):
            why = Why.ENV_FILE
        elif find_key(read(path) or b""):
            why = Why.KEY
        else:
            continue
        if not _is_published(source.published.get(in_source[path], ()), read(path)):
            found[path] = why
    return found


def is_skill_file(path: str) -> bool:
    """Whether the path is a SKILL.md. Any depth and case counts, since some agent may load it."""
    return path.rpartition("/")[2].lower() == SKILL_FILE.lower()


def read_file(folder: Path, path: str) -> bytes | None:
    """The `Reader` of a folder. Rules that cannot be read are an error, and never "no rules"."""
    file = on_disk(folder, path)
    try:
        status = file.lstat()
        if stat.S_ISREG(status.st_mode) and status.st_size <= _MOST_BYTES:
            return file.read_bytes()
    except OSError as error:
        if file.name == IGNORE_FILE and os.path.lexists(file):
            raise fs.damaged(file, str(error.strerror), access_hint()) from None
    return None


def is_env_name(name: str) -> bool:
    return bool(_ENV_FILE.fullmatch(name)) and not _EXAMPLE.search(name)


def _is_published(hashes: Collection[str], data: bytes | None) -> bool:
    """Whether the data has one of the published hashes, also after a checkout made it CRLF."""
    from hashlib import sha256  # Loads OpenSSL, which `list` does not need.

    forms = () if data is None else (data, data.replace(b"\r\n", b"\n"))
    return any(sha256(form).hexdigest() in hashes for form in forms)

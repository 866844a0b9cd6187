"""A skill's licence: what its frontmatter declares, and what its licence file is."""

import os
import re
from collections.abc import Callable, Iterable
from contextlib import suppress
from pathlib import Path
from typing import NamedTuple

from skillctl.catalog.resources import Resource
from skillctl.files.walk import read_regular
from skillctl.skillfile.skill import Skill
from skillctl.state.lock import LicenceFile

_FILE_NAME = re.compile(
    r"(?:(?:un)?licen[cs]e|copying)(?:-[\w.]+?)?(?:\.(?:md|txt|rst))?", re.I | re.A
)
_COPYRIGHT = re.compile(r"^\W*copyright (?:\(c\)|©|\d{4}).*", re.I | re.M)
_LONGEST_NAME = 60
_TITLE_CHARACTERS = 400
"""Only a licence's start is searched, since it may name other licences further down."""
_KNOWN = {
    "Apache-2.0": r"apache license,? version 2\.0",
    "AGPL-3.0": r"gnu affero general public license version 3",
    "LGPL-3.0": r"gnu lesser general public license version 3",
    "LGPL-2.1": r"gnu lesser general public license version 2\.1",
    "GPL-3.0": r"gnu general public license version 3",
    "GPL-2.0": r"gnu general public license version 2",
    "MPL-2.0": r"mozilla public license,? version 2\.0",
    "MIT": r"^\W*(?:the )?mit license|^permission is hereby granted, free of charge",
    "Unlicense": r"^this is free and unencumbered software",
}


class Licence(NamedTuple):
    declared: str | None = None
    """The `license` of its frontmatter."""
    file: LicenceFile | None = None
    is_sources: bool = False
    """Whether the file is at the root of its source, and not in the skill."""

    @property
    def name(self) -> str | None:
        return self.declared or (self.file and self.file.name)

    @property
    def is_well_known(self) -> bool:
        """Whether its file was recognised, and so is not named by its first line."""
        return self.file is not None and self.file.name in _KNOWN

    @property
    def file_label(self) -> str | None:
        where = "the source's " if self.is_sources else ""
        return self.file and f"{self.file.name} ({where}{self.file.path})"

    def __str__(self) -> str:
        declared = None if self.file and self.file.name == self.declared else self.declared
        return "; ".join(filter(None, (declared, self.file_label))) or "none stated"


class LicenceChange(NamedTuple):
    before: Licence
    after: Licence


def licence_change(before: Licence, after: Licence) -> LicenceChange | None:
    """The change, if any. A file that has only moved or has a new copyright line is unchanged."""
    # An older lock does not record the source's licence, so a missing one proves nothing.
    if after.is_sources and not before.file and before.declared == after.declared:
        return None
    old, new = ((licence.name, licence.file and licence.file.sha256) for licence in (before, after))
    return None if old == new else LicenceChange(before, after)


def licence_paths(paths: Iterable[str]) -> list[str]:
    return sorted(filter(_FILE_NAME.fullmatch, paths))


def licence_file(paths: Iterable[str], read: Callable[[str], bytes]) -> LicenceFile | None:
    """The licence among the files of one folder. Several files are taken together."""
    from hashlib import sha256  # Loads OpenSSL, which `list` does not need.

    texts = {path: read(path).decode("utf-8-sig", "replace") for path in licence_paths(paths)}
    if not texts:
        return None
    terms = {path: " ".join(_COPYRIGHT.sub("", text).split()) for path, text in texts.items()}
    names = dict.fromkeys(_name(texts[path], terms[path]) for path in texts)
    digest = sha256("\n".join(terms.values()).encode()).hexdigest()
    return LicenceFile(", ".join(texts), ", ".join(names), digest)


def find_licence(
    skill: Skill, paths: Iterable[str], read: Callable[[str], bytes], sources: LicenceFile | None
) -> Licence:
    """A skill's licence. Its own licence file wins over the one at its source's root."""
    own = licence_file(paths, read)
    return Licence(skill.license, own or sources, is_sources=bool(sources and not own))


def licence_on_disk(
    skill: Skill, folder: str, resources: Iterable[Resource], sources: LicenceFile | None
) -> Licence:
    paths = (resource.path for resource in resources)
    return find_licence(skill, paths, lambda path: read_regular(Path(folder, path)) or b"", sources)


def licence_in_folder(skill: Skill, folder: str, sources: LicenceFile | None) -> Licence:
    """A skill's licence, found without walking its files.

    A link does not count as a licence file.
    """
    texts: dict[str, bytes] = {}
    with suppress(OSError):
        # A link in a workspace gives a skill with no data, and must not be followed.
        for name in licence_paths(os.listdir(folder) if skill.data else ()):
            if (data := read_regular(Path(folder, name))) is not None:
                texts[name] = data
    return find_licence(skill, texts, texts.__getitem__, sources)


def _name(text: str, terms: str) -> str:
    """A well-known licence's short name, else the file's first line."""
    title = terms[:_TITLE_CHARACTERS].lower()
    if known := next((name for name, words in _KNOWN.items() if re.search(words, title)), None):
        return known
    first = next(filter(None, (line.strip("#=*- \t") for line in text.splitlines())), "empty")
    return first if len(first) <= _LONGEST_NAME else f"{first[:_LONGEST_NAME].rstrip()}..."

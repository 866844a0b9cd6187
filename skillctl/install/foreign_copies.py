"""A copy that another installer made, and the installer's changes that do not count as edits."""

import re
import unicodedata
from collections.abc import Iterable, Mapping
from functools import cached_property
from hashlib import sha256
from pathlib import Path

from skillctl.files.compare import FolderFiles
from skillctl.files.spelling import respelled
from skillctl.files.walk import is_generated, read_regular
from skillctl.install.other_installers import NPX, gh_origin
from skillctl.skillfile import SKILL_FILE
from skillctl.skillfile.entries import Value
from skillctl.skillfile.reader import parse_bytes
from skillctl.skillfile.skill import Skill

_GH_KEY = r"(?:github-[\w-]+|local-path)"
_GH_LINE = re.compile(rf"^[ \t]+{_GH_KEY}:.*\n", re.M)
# JavaScript's localeCompare puts these first, in this order, and then digits and letters.
_PUNCTUATION = " _-,;:!?.'\"()[]{}@*/\\&#%`^+<=>|~$"


class ForeignCopy:
    """Another installer's copy of a skill. Its folder is read once."""

    def __init__(self, folder: Path, tool: str | None) -> None:
        self.folder, self.tool = folder, tool
        self.on_disk = FolderFiles(folder)

    @cached_property
    def files(self) -> dict[str, bytes]:
        """The readable, regular files that nothing generated, by their composed names."""
        paths = [path for path in sorted(self.on_disk.paths) if not is_generated(path)]
        found = {new: read_regular(self.folder / path) for path, new in respelled(paths).items()}
        return {path: data for path, data in found.items() if data is not None}

    @cached_property
    def _skill(self) -> Skill:
        return parse_bytes(self.files.get(SKILL_FILE, b""), SKILL_FILE)

    def skill_file(self, original: bytes) -> bytes:
        """Its SKILL.md, as it would be if its installer had not rewritten the `original`."""
        if not gh_origin(self._skill):
            return self._skill.data
        return _without_gh_rewrite(self._skill, original)

    def was_left_out(self, path: str) -> bool:
        """Whether the copy lacks a source's file only because its installer skips such files."""
        *folders, name = path.split("/")
        is_skipped = name == "metadata.json" or "__pypackages__" in folders
        return is_skipped and self.tool in (NPX, None) and path not in self.on_disk.paths


def npx_hash(files: Mapping[str, bytes]) -> str:
    """The hash that `npx skills` records for a folder with these regular files."""
    found = sha256()
    for path in sorted(files, key=_locale_order):
        if "node_modules" not in path.split("/")[:-1]:
            found.update(path.encode(errors="replace") + files[path])
    return found.hexdigest()


def _locale_order(text: str) -> tuple[list[int], str, str]:
    """The sort key of localeCompare: letters, then accents, then case with small letters first."""
    split = unicodedata.normalize("NFD", text)
    letters = [
        _PUNCTUATION.index(char) - len(_PUNCTUATION) if char in _PUNCTUATION else ord(char)
        for char in split.lower()
        if not unicodedata.combining(char)
    ]
    return letters, split.lower(), split.swapcase()


def _without_gh_rewrite(copy: Skill, data: bytes) -> bytes:
    """Undo `gh skill`'s changes: it adds its record, sorts and respells the fields, and trims the
    body.
    """
    original = parse_bytes(data, SKILL_FILE)
    ours, theirs = _own_fields(copy), _own_fields(original)
    if ours == theirs and copy.body.strip() == original.body.strip():
        return data
    if not original.entries:
        return copy.data
    our_text, their_text = _field_texts(copy), _field_texts(original)
    fields = (
        their_text[key] if ours.get(key) == theirs.get(key) else _GH_LINE.sub("", our_text[key])
        for key in {**their_text, **ours}
        if key in ours or key not in theirs
    )
    text, body = original.text, original.body
    opening = text[: min(entry.start for entry in original.entries.values())]
    fence = text[original.frontmatter.end : original.frontmatter.body_start]
    gap = body[: len(body) - len(body.lstrip("\n"))]
    return "".join((opening, *fields, fence, gap, copy.body.lstrip("\n"))).encode()


def _own_fields(skill: Skill) -> dict[str, Value]:
    fields = skill.fields
    if isinstance(metadata := fields.pop("metadata", None), dict):
        metadata = {key: metadata[key] for key in metadata if not re.fullmatch(_GH_KEY, key)}
    return {**fields, "metadata": metadata} if metadata else fields


def _field_texts(skill: Skill) -> dict[str, str]:
    """Each field's lines, up to the next field."""
    entries = sorted(skill.entries.values(), key=lambda entry: entry.start)
    ends: Iterable[int] = (*(entry.start for entry in entries[1:]), skill.frontmatter.end)
    text = skill.text
    return {entry.key: text[entry.start : end] for entry, end in zip(entries, ends, strict=False)}

"""Each skill of a side, and which skill of the other side it is."""

import os
import posixpath
from collections.abc import Callable, Hashable, Iterable, Iterator, Mapping, Sequence
from dataclasses import dataclass, replace
from functools import cached_property

from skillctl.agents.shared.verdict import Verdict
from skillctl.catalog.capabilities import as_text
from skillctl.errors import SkillctlError
from skillctl.files.content import digest
from skillctl.files.line_ends import with_lf
from skillctl.files.paths import join, steps_to
from skillctl.files.source_files import SourceFiles
from skillctl.review.side import Side
from skillctl.skillfile import SKILL_FILE
from skillctl.skillfile.reader import parse_bytes
from skillctl.skillfile.skill import Skill
from skillctl.sources.contents import SkillContents, list_contents
from skillctl.sources.folder import FolderSource, FolderTree
from skillctl.state.lock import LockEntry

_SHARED_LINES = 0.5
"""Two skills count as one renamed skill if they have this share of their lines in common."""
_FEWEST_LINES = 5
"""Shorter bodies are alike by chance."""


@dataclass(frozen=True, eq=False)
class Version:
    """One skill on one side."""

    path: str
    """Relative to the project; empty for the project's root."""
    folder_name: str
    contents: SkillContents | None
    verdicts: Mapping[str, Verdict]
    locked: LockEntry | None = None
    lock_name: str = ""
    patch_id: str | None = None
    """The hash of its patch file, which may differ from the hash in the lock."""
    is_committed: bool = True
    is_published: bool = False
    """Whether it lies where no agent looks, for others to install."""
    why_unknown: str | None = None

    @cached_property
    def skill(self) -> Skill | None:
        if self.contents is None:
            return None
        data = self.contents.read(SKILL_FILE) if SKILL_FILE in self.contents.files else b""
        return parse_bytes(data, os.path.join(self.folder_name, SKILL_FILE))

    @property
    def name(self) -> str:
        return self.skill.name if self.skill else self.folder_name

    @cached_property
    def files(self) -> dict[str, tuple[str, bool]]:
        """Each file's hash and execute bit. A checkout may have changed its line ends."""
        files = self.contents.as_files().items() if self.contents else ()
        return {path: (digest(with_lf(file.data)), file.is_executable) for path, file in files}

    @cached_property
    def private(self) -> dict[str, str]:
        """A hash for each private file, so that a change to one can be counted."""
        contents = self.contents
        if contents is None or (folder := contents.tree.on_disk(contents.path)) is None:
            return {}
        tops = (folder / path for path in contents.private)
        found = (file for top in tops for file in (top, *top.rglob("*")))
        return {
            str(file.relative_to(folder)): digest(with_lf(file.read_bytes()))
            for file in found
            if file.is_file()
        }

    @cached_property
    def texts(self) -> list[str]:
        files = self.contents.as_files().values() if self.contents else ()
        return [as_text(file.data) for file in files]

    @cached_property
    def lines(self) -> frozenset[str]:
        body = self.skill.body if self.skill else ""
        return frozenset(filter(None, map(str.strip, body.split("\n"))))


Pair = tuple[Version | None, Version | None]


def published_paths(side: Side, loaded: Mapping[str, object]) -> set[str]:
    """A skill in a dot folder was meant for an agent, even if none finds it there."""
    paths = {path for path in side.committed_skills() if path not in loaded}
    return {path for path in paths if not path.startswith(".") and "/." not in path}


def read_versions(
    side: Side,
    loaded: Mapping[str, Mapping[str, Verdict]],
    published: Mapping[str, Mapping[str, Verdict]],
) -> list[Version]:
    """`loaded` has the verdicts in the project; `published`, those of a skill once installed."""
    tree = FolderTree(FolderSource(str(side.root)))
    names = {side.relative(side.place(name)): name for name in side.lock}
    # A skill inside a locked one comes and goes with it.
    paths = {
        path
        for path in (*side.committed_skills(), *loaded, *names)
        if names.keys().isdisjoint(steps_to(path)[:-1]) or path in names
    }
    # Git carries every file of a side, so no ignore rule can keep one from the review.
    carried = SourceFiles(_AnyPath())

    def committed(path: str) -> SkillContents:
        if os.path.isfile(side.root / path):
            return SkillContents(tree, posixpath.dirname(path), {SKILL_FILE: path})
        contents = list_contents(tree, path, source=carried)
        contents.files = {
            file: real
            for file, real in contents.files.items()
            if paths.isdisjoint(join(path, folder) for folder in steps_to(file)[:-1])
        }
        return contents

    def version(path: str) -> Version:
        folder = (side.root / path).name.removesuffix(".md")
        verdicts = published.get(path) or loaded.get(path, {})
        found = Version(path, folder, None, verdicts, is_published=path in published)
        if name := names.get(path):
            locked, patch_id = side.lock[name], side.patch_id(name)
            found = replace(found, locked=locked, lock_name=name, patch_id=patch_id)
            if only := side.only_locked.get(name):
                why = only.why_unknown
                return replace(found, contents=only.contents, is_committed=False, why_unknown=why)
        try:
            return replace(found, contents=committed(path))
        except SkillctlError as error:
            return replace(found, why_unknown=side.public(error.message))

    return list(map(version, sorted(paths)))


class _AnyPath(frozenset[str]):
    def __contains__(self, path: object) -> bool:
        return True


def paired(before: Sequence[Version], after: Sequence[Version]) -> Iterator[Pair]:
    """Each skill with what it became. An added or a removed one has None for its other side."""
    old, new = dict.fromkeys(before), dict.fromkeys(after)
    keys: list[Callable[[Version], Hashable]] = [
        lambda version: version.path or ".",
        lambda version: version.locked and (version.locked.source, version.locked.path),
        lambda version: (version.name, frozenset(version.files.items())),
        lambda version: version.name,
    ]
    for candidates in (*(_with_same(key, old, new) for key in keys), _alike(old, new)):
        for one, other in candidates:
            if one in old and other in new:
                del old[one], new[other]
                yield one, other
    yield from ((one, None) for one in old)
    yield from ((None, other) for other in new)


def _with_same(
    key: Callable[[Version], Hashable], old: Iterable[Version], new: Iterable[Version]
) -> Iterator[tuple[Version, Version]]:
    by_key: dict[Hashable, list[Version]] = {}
    for one in old:
        by_key.setdefault(key(one), []).append(one)
    for other in list(new):
        yield from ((one, other) for one in by_key.get(key(other) or object(), ()))


def _alike(old: Iterable[Version], new: Iterable[Version]) -> Iterator[tuple[Version, Version]]:
    scored = [(score, one, other) for one in old for other in new if (score := _score(one, other))]
    yield from ((one, other) for _, one, other in sorted(scored, key=lambda match: -match[0]))


def _score(one: Version, other: Version) -> float:
    """How much of their text two skills share. Zero if they are not one skill."""
    sources = {version.locked and version.locked.source for version in (one, other)}
    if not (one.skill and other.skill) or len(sources) > 1:
        return 0
    shared = len(one.lines & other.lines)
    share = shared / max(len(one.lines), len(other.lines), 1)
    has_description = one.skill.description == other.skill.description
    is_same = share >= _SHARED_LINES and (has_description or shared >= _FEWEST_LINES)
    return share + has_description if is_same else 0

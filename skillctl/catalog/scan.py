"""Find skills on the disk the way an agent does, listing each folder and parsing each file once.

Paths are strings here because `Path` objects would double the time of a large catalog.
"""

import os
from collections.abc import Iterator, Mapping, Sequence
from contextlib import suppress
from functools import cached_property
from pathlib import Path
from typing import NamedTuple

from skillctl import fs
from skillctl.agents.shared.copies import AgentCopy
from skillctl.agents.shared.places import Place
from skillctl.agents.shared.profile import Commands, LooseFiles, Profile, RootFile, Walk
from skillctl.errors import SkillctlError
from skillctl.settingsfile import jsonc
from skillctl.skillfile import SKILL_FILE
from skillctl.skillfile.reader import read_command, read_skill
from skillctl.skillfile.skill import Skill

MOST_FOLDERS = 100_000
"""A link or a setting in a cloned project can point an agent at the whole disk."""

_FIXTURE_FOLDERS = frozenset(
    {"test", "tests", "__tests__", "testdata"}
    | {"fixtures", "__fixtures__", "test-fixtures", "test_fixtures"}
)


class Folder(NamedTuple):
    """What one folder holds."""

    subfolders: list[tuple[str, str]]
    """Name and real path, sorted by name; links to folders are included."""
    files: list[str]
    """Every other name, dangling links included."""
    links: list[str]
    """Which of all those names are links."""
    error: str | None = None
    """Why the folder could not be listed."""
    skill_file: str | None = None
    """The file that opens as SKILL.md. On a disk that ignores case, it may be `skill.md`."""

    @property
    def has_skill(self) -> bool:
        return self.skill_file is not None


class ScanCache:
    """What has been read so far, by real path.

    A folder that is mounted in several places has one real path here: the first that was met.
    """

    def __init__(self) -> None:
        self._folders: dict[str, Folder] = {}
        self._skills: dict[str, Skill] = {}
        self._remembered: dict[str, Skill] = {}
        self._loose_files: dict[str, Skill] = {}
        self._real: dict[str, str] = {}
        self._first_paths: dict[fs.Identity, str] = {}
        self._real_paths = fs.RealPaths()
        self._plugins: dict[tuple[str, tuple[str, ...]], str] = {}
        self.copies: dict[tuple[Profile, Place], list[AgentCopy]] = {}
        """What each agent finds in a place. It is kept because a plan resolves a view again."""
        self.install_folders: Sequence[str] = ()
        self.stand_ins: Mapping[str, str] = {}
        """For each copy that skillctl made in place of a link, where the link would lead."""

    def __reduce__(self) -> tuple[object, ...]:
        """Pickle only the listings and real paths. A worker process reads the skills itself."""
        kept = ("_folders", "_real", "_first_paths", "install_folders", "stand_ins")
        return ScanCache, (), {name: getattr(self, name) for name in kept}

    def original(self, real: str) -> str:
        """The installed skill that a folder stands in for, else the folder itself."""
        if not self.stand_ins:
            return real
        top = real
        while top not in self._originals and (above := os.path.dirname(top)) != top:
            top = above
        return self._originals[top] + real[len(top) :] if top in self._originals else real

    @cached_property
    def _originals(self) -> dict[str, str]:
        installed = {}
        for folder in self.install_folders:
            for _, real in self.folder(folder).subfolders:
                # An installed skill may itself be a copy, of the folder that `add --link` names.
                installed[self.stand_ins.get(real, real)] = installed[real] = real
        return {copy: installed[of] for copy, of in self.stand_ins.items() if of in installed}

    def real(self, path: str) -> str:
        if path not in self._real:
            self._real[path] = self._first_path(self._real_paths.of(path))
        return self._real[path]

    def _first_path(self, real: str) -> str:
        return self._first_paths.setdefault(fs.identity(real), real)

    def folder(self, real: str) -> Folder:
        """What a real path holds; a missing folder holds nothing."""
        found = self._folders.get(real)
        if found is None:
            found = self._folders[real] = self._list(real)
        return found

    def skill(self, path: str, real: str) -> Skill:
        """The skill in a folder, under the path by which it was first reached."""
        found = self._skills.get(real)
        if found is None:
            file = f"{path}{os.sep}{self.folder(real).skill_file or SKILL_FILE}"
            found = self._skills[real] = self._remembered.get(file) or read_skill(file)
        return found

    def remember(self, skill: Skill) -> None:
        """Keep a skill that the caller has read, so that it is not read again."""
        self._remembered[skill.origin] = skill

    def loose_file(self, path: str, real: str) -> Skill:
        """A Markdown file that an agent reads as it would a SKILL.md."""
        if real not in self._loose_files:
            self._loose_files[real] = read_skill(path)
        return self._loose_files[real]

    def command(self, path: str, real: str) -> Skill:
        """A skill that is one Markdown file."""
        if real not in self._skills:
            self._skills[real] = read_command(path)
        return self._skills[real]

    def plugin_name(self, real: str, manifests: tuple[str, ...]) -> str:
        """The name in the nearest of these manifests at or above a skill's folder, or ""."""
        if not manifests:
            return ""
        # Manifests lie in dot folders. Most skills have none, and share their parent's answer.
        has_dot_folder = any(name[0] == "." for name, _ in self.folder(real).subfolders)
        return self._nearest_plugin(
            real if has_dot_folder else real.rpartition(os.sep)[0], manifests
        )

    def _nearest_plugin(self, folder: str, manifests: tuple[str, ...]) -> str:
        if (folder, manifests) not in self._plugins:
            name, parent = _declared_plugin(Path(folder), manifests), os.path.dirname(folder)
            if not name and parent != folder:
                name = self._nearest_plugin(parent, manifests)
            self._plugins[folder, manifests] = name
        return self._plugins[folder, manifests]

    def _list(self, real: str) -> Folder:
        folder = Folder([], [], [])
        try:
            with os.scandir(real) as entries:
                for entry in entries:
                    if fs.is_link(entry):
                        self._add_link(folder, real, entry)
                    elif entry.is_dir():
                        folder.subfolders.append((entry.name, entry.path))
                    else:
                        folder.files.append(entry.name)
        except (FileNotFoundError, NotADirectoryError):
            pass
        except OSError as error:
            return Folder([], [], [], error.strerror)
        folder = folder._replace(skill_file=_opens_as_skill_file(real, folder.files))
        if not folder.has_skill:  # A skill's own subfolders are many, and not worth a stat each.
            links = set(folder.links)
            for n, (name, path) in enumerate(folder.subfolders):
                if name not in links:
                    folder.subfolders[n] = name, self._first_path(path)
        folder.subfolders.sort()
        return folder

    def _add_link(self, folder: Folder, parent: str, entry: os.DirEntry[str]) -> None:
        folder.links.append(entry.name)
        # Most links lead to a skill that was just listed, which spares resolving each component.
        head, _, tail = fs.link_text(entry.path).rpartition(os.sep)
        target = f"{self.real(os.path.join(parent, head))}{os.sep}{tail}"
        known = self._folders.get(target) if head else None
        if known and known.files:
            folder.subfolders.append((entry.name, target))
        elif os.path.isdir(entry.path):
            folder.subfolders.append((entry.name, self.real(target if head else entry.path)))
        else:
            folder.files.append(entry.name)


def _opens_as_skill_file(folder: str, names: list[str]) -> str | None:
    if SKILL_FILE in names:
        return SKILL_FILE
    other = next((name for name in names if name.lower() == SKILL_FILE.lower()), None)
    return other if other and fs.name_on_disk(folder, SKILL_FILE) == other else None


def _declared_plugin(folder: Path, manifests: tuple[str, ...]) -> str:
    """Only the first manifest that is there counts, even if it is damaged."""
    if file := next((folder / name for name in manifests if os.path.isfile(folder / name)), None):
        with suppress(SkillctlError):
            return str(jsonc.read_object(file).get("name") or folder.name)
    return ""


class FoundPath(NamedTuple):
    """A skill's folder, or the file of a one-file skill."""

    path: str
    name: str
    real: str
    is_loose_file: bool = False
    file_name: str = SKILL_FILE
    """In a skill's folder."""


def walk(cache: ScanCache, root: str, rules: Walk) -> list[FoundPath]:
    """Each skill that the rules reach, in the order in which the agent loads them."""
    found = _shallowest_first(cache, root, rules)
    if order := rules.order:
        found.sort(key=lambda each: order(each.path))
    return found


def _shallowest_first(cache: ScanCache, root: str, rules: Walk) -> list[FoundPath]:
    real = cache.real(root)
    top = cache.folder(real)
    found = []
    if rules.root_file is not RootFile.IGNORED and (file := _skill_file(top, rules)):
        found.append(FoundPath(root, os.path.basename(root), real, file_name=file))
        if rules.root_file is RootFile.HIDES_SIBLINGS:
            return found
    if rules.loose_files is LooseFiles.AT_THE_TOP:
        # A setting can name the file itself.
        if root.endswith(".md") and os.path.isfile(real):
            return _loose_files(cache, os.path.dirname(root), [os.path.basename(root)])
        found += _loose_files(cache, root, top.files)
    level, visited = [(root, top)], {real}
    for _ in range(rules.depth):
        below = []
        for parent, listed in level:
            for name, real in listed.subfolders:
                hidden = name[0] == "." and not rules.dot_folders
                if hidden or name in rules.skips or real in visited:
                    continue
                if len(visited) == rules.max_folders:
                    return found
                _visit(real, visited, root)
                path, folder = f"{parent}{os.sep}{name}", cache.folder(real)
                if file := _skill_file(folder, rules):
                    found.append(FoundPath(path, name, real, file_name=file))
                elif rules.loose_files is LooseFiles.IN_SUBFOLDERS:
                    found += _loose_files(cache, path, folder.files)
                if folder.subfolders and (rules.inside_skills or not file):
                    below.append((path, folder))
        level = below
    return found


def _loose_files(cache: ScanCache, folder: str, names: list[str]) -> list[FoundPath]:
    return [
        FoundPath(path, name.removesuffix(".md"), cache.real(path), is_loose_file=True)
        for name in sorted(names)
        if name.endswith(".md") and name != SKILL_FILE and name[0] != "."
        if os.path.isfile(path := os.path.join(folder, name))
    ]


def _visit(real: str, visited: set[str], root: str) -> None:
    if len(visited) >= MOST_FOLDERS:
        message = f"{root} leads to more than the limit of {MOST_FOLDERS:,} folders"
        raise SkillctlError("limit", message, "look for a link or setting that leads too far")
    visited.add(real)


def _skill_file(folder: Folder, rules: Walk) -> str | None:
    """The name of the file that makes a folder a skill."""
    if (file := folder.skill_file) and (file == SKILL_FILE or not rules.exact_name):
        return file if rules.linked_file or file not in folder.links else None
    if rules.any_case:
        return min((name for name in folder.files if name.lower() == "skill.md"), default=None)
    return None


def walk_commands(cache: ScanCache, root: str, rules: Commands) -> Iterator[FoundPath]:
    """Each Markdown file. `a/b.md` is named `a:b`."""
    if root.endswith(".md") and os.path.isfile(root):
        yield FoundPath(root, os.path.basename(root).removesuffix(".md"), cache.real(root))
    pending = [(root, "", cache.real(root))]
    visited: set[str] = set()
    for path, prefix, real in pending:
        if real in visited:
            continue
        _visit(real, visited, root)
        folder = cache.folder(real)
        files = sorted(name for name in folder.files if name.endswith(".md"))
        names = {file: prefix + file.removesuffix(".md") for file in files}
        if rules.skill_folders and (own := [f for f in files if f.lower() == SKILL_FILE.lower()]):
            names = {own[0]: prefix.removesuffix(":") or os.path.basename(root)}
        for file, name in names.items():
            yield FoundPath(os.path.join(path, file), name, cache.real(os.path.join(real, file)))
        if rules.nested:
            pending += [(os.path.join(path, n), f"{prefix}{n}:", r) for n, r in folder.subfolders]


def holds_fixtures(parent: str, name: str) -> bool:
    """Whether a folder's skills are test data. Directly in `skills`, "test" is a category."""
    return name in _FIXTURE_FOLDERS and parent not in ("skills", "skill")

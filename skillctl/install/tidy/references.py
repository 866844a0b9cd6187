"""What refers to a skill's folder, and what a skill refers to outside it."""

import os
import re
from collections.abc import Iterable, Iterator, Sequence
from contextlib import suppress
from pathlib import Path, PurePosixPath
from typing import NamedTuple

from skillctl import fs
from skillctl.agents.shared.copies import Copy
from skillctl.agents.shared.places import Place
from skillctl.catalog.snapshot import Snapshot
from skillctl.errors import SkillctlError
from skillctl.files.walk import read_regular, walk_files
from skillctl.install.tidy.spellings import named_paths, names_in, upward_paths
from skillctl.local_git import ask_git

_PROSE = (".md", ".mdc", ".mdx", ".rst", ".txt")
_SETTINGS = (*_PROSE, ".json", ".jsonc", ".json5", ".toml", ".yaml", ".yml", ".sh", "rules")
_SETTINGS_FOLDERS = (
    *("agent", "agents", "command", "commands", "hooks", "instructions", "plugin", "prompts"),
    *("rules", "scripts", "settings", "steering", "workflows"),
)
_INSTRUCTIONS = ("*AGENTS*.md", "*CLAUDE*.md", "*GEMINI.md", "*.mcp.json", "*/settings*.json")
_DEPENDENCIES = re.compile(r"(?:^|/)(?:node_modules|site-packages|__pycache__)/")
_FIRST_WORD = re.compile(r"[\w-]*")
_AFTER_FOLDER = re.compile(r"(?![\w-]|\.\w)(?:/([\w.@+/-]*))?")


class WayOut(NamedTuple):
    """A relative path that leaves a skill's folder."""

    file: str
    levels: int
    """How many folders it goes up from the skill's folder."""
    rest: str
    names: frozenset[str] | None = None
    """For a path that a script works out: the names that it may go on to use."""


class Mention(NamedTuple):
    """A path that leads into a copy, regardless of where the file with that path lies."""

    file: str
    copy: Copy
    inside: str
    """The path in the copy; empty for its folder."""


class SkillReferences(NamedTuple):
    ways_out: list[WayOut]
    mentions: list[Mention]


class CopyIndex:
    """Looks up which of some copies a path or a text leads into."""

    def __init__(self, copies: Iterable[Copy], places: Sequence[Place]) -> None:
        self._by_path = {copy.path: copy for copy in copies}
        self._by_spelling: dict[tuple[str, str, str], list[tuple[str, Copy]]] = {}
        real = {place: fs.real_path(place.path) for place in places}
        names: dict[Path, set[tuple[str, str]]] = {}
        for place, folder in real.items():
            for path in (place.path, folder):
                names.setdefault(folder, set()).update(
                    [(path.parent.name, path.name), ("$", path.name)]
                )
        for copy in self._by_path.values():
            folder = real[copy.place]
            below = copy.path[len(str(folder)) + 1 :].replace(os.sep, "/")
            for parent, name in names[folder]:
                key = (parent, name, _first_word(below))
                self._by_spelling.setdefault(key, []).append((below, copy))
        self._folder_names = {name for _, name, _ in self._by_spelling}

    def holder(self, path: str, file: str = "") -> Mention | None:
        """The copy that a real path is, or lies in."""
        folder = path
        while folder not in self._by_path:
            folder, name = os.path.split(folder)
            if not name:
                return None
        return Mention(file, self._by_path[folder], path[len(folder) + 1 :])

    def mentions(self, text: str, file: str, folder_name: str = "") -> Iterator[Mention]:
        """The mentions in a text.

        A path that starts at `skills/` is taken to start in `folder_name`.
        """
        for parent, name, rest in named_paths(text, self._folder_names):
            key = (parent or folder_name, name, _first_word(rest))
            for below, copy in self._by_spelling.get(key, ()):
                if rest.startswith(below) and (end := _AFTER_FOLDER.match(rest, len(below))):
                    yield Mention(file, copy, (end[1] or "").rstrip("./"))


def read_references(copy: Copy, index: CopyIndex) -> SkillReferences:
    ways: list[WayOut] = []
    mentions: list[Mention] = []
    for file, entry in walk_files(copy.real):
        if fs.is_link(entry):
            text = fs.link_text(entry)
            mention = index.holder(str(fs.real_path(entry)), file)
            if mention and (mention.copy.path != copy.real or os.path.isabs(text)):
                mentions.append(mention)
            mentions += index.mentions(text, file)
        elif not _DEPENDENCIES.search(file) and (text := _read_text(Path(entry))):
            ways += _ways_out(copy.real, file, text)
            mentions += index.mentions(text, file)
    return SkillReferences(list(dict.fromkeys(ways)), mentions)


def settings_mentions(snapshot: Snapshot, index: CopyIndex) -> Iterator[Mention]:
    """The mentions in any agent's settings, hooks, commands and instructions, in either scope."""
    for file in _settings_files(snapshot):
        real = fs.real_path(file)
        if file.is_symlink() and (mention := index.holder(str(real), str(file))):
            yield mention
        yield from index.mentions(_read_text(real), str(file), file.parent.name)


def _ways_out(folder: str, file: str, text: str) -> Iterator[WayOut]:
    depth, names = file.count("/"), None
    for levels, rest, is_computed in upward_paths(text, depth, is_script=not file.endswith(_PROSE)):
        if levels > depth:
            if is_computed and names is None:
                names = names_in(text)
            yield WayOut(file, levels - depth, rest, names if is_computed else None)
        if depth and not is_computed:
            # A script is usually started from its skill's folder, and a page is read from there.
            parents = PurePosixPath(file).parents
            if levels > depth or not os.path.exists(Path(folder, parents[levels], rest)):
                yield WayOut(file, levels, rest)


def _settings_files(snapshot: Snapshot) -> list[Path]:
    env, agents = snapshot.env, snapshot.known_agents.values()
    folders = {agent.user_folder(env) for agent in agents}
    folders.update(place.path.parent for place in snapshot.catalog.places)
    files = [file for file in _listing(env.home) if file.name.endswith(_SETTINGS)]
    if project := env.project:
        markers = {marker.partition("/")[0] for agent in agents for marker in agent.project_markers}
        folders.update(project / name for name in (*markers, ".vscode"))
        files += _listing(project)
        if env.repo:
            with suppress(SkillctlError):  # `tracking` reports a git that cannot answer.
                listing = ("ls-files", "-z", "--cached", "--others", "--exclude-standard")
                files += (project / name for name in ask_git(project, *listing, *_INSTRUCTIONS))
    for folder in folders - {env.home}:
        for path in _listing(folder):
            if path.name in _SETTINGS_FOLDERS:
                below = walk_files(str(path))
                files += (Path(entry) for name, entry in below if not _DEPENDENCIES.search(name))
            elif path.name.endswith(_SETTINGS):
                files.append(path)
    return sorted(set(files))


def _listing(folder: Path) -> list[Path]:
    with suppress(OSError):
        return list(folder.iterdir())
    return []


def _read_text(file: Path) -> str:
    data = read_regular(file) or b""
    return "" if b"\0" in data else data.decode(errors="replace")


def _first_word(text: str) -> str:
    return found[0] if (found := _FIRST_WORD.match(text)) else ""

"""What a source offers: the skills that it holds, and which of them its author publishes."""

import json
import re
from collections.abc import Iterator, Sequence
from dataclasses import dataclass, replace
from functools import cached_property
from itertools import pairwise, starmap
from pathlib import PurePosixPath

from skillctl import limits
from skillctl.catalog.scan import holds_fixtures
from skillctl.errors import SkillctlError, access_hint, did_you_mean
from skillctl.files.paths import is_below, join, steps_to
from skillctl.shell import Hint, skillctl_command
from skillctl.skillfile import SKILL_FILE
from skillctl.skillfile import limits as file_limits
from skillctl.skillfile.names import folder_name
from skillctl.skillfile.reader import parse_bytes, unread
from skillctl.skillfile.skill import Skill
from skillctl.sources.base import REGULAR, BrokenPath, FileType, SourceTree
from skillctl.sources.manifests import (
    NestedSource,
    Plugin,
    is_in_plugin,
    manifest_files,
    read_manifests,
    read_submodules,
)

_DEPENDENCIES = {"node_modules", "site-packages"}
_MISSPELLED = {"skill.md", "Skill.md", "SKILL.MD"}
_UNLISTED = "the source's marketplace.json or plugin.json does not list it"
_LOCKS = (".skillctl/lock.json", "skills-lock.json")
_SHARED_FOLDER = re.compile(r"(?:^|/)\.agents/skills/")
_AGENT_FOLDER = re.compile(r"(?:^|/)\.[^/]+/skills/")


@dataclass(frozen=True)
class FoundSkill:
    """A skill in a source, of which only the SKILL.md has been read."""

    name: str
    """The folder that it would be installed in."""
    path: str
    skill: Skill
    held_back: str | None = None
    """Why it is left out unless named."""
    nested: bool = False
    """Whether it lies inside another skill."""
    plugin: Plugin | None = None
    """The plugin that publishes it."""
    is_shared_build: bool = False
    """Whether it is the one of its name that was made for `.agents/skills`."""

    @property
    def uses_plugin_files(self) -> bool:
        """Whether its body names its plugin's folder, by a variable that only a plugin is given."""
        return bool(self.plugin) and "CLAUDE_PLUGIN_ROOT}/" in self.skill.body

    @property
    def in_agent_folder(self) -> bool:
        return bool(_AGENT_FOLDER.search(self.path))


@dataclass(frozen=True)
class SourceIndex:
    tree: SourceTree
    skills: Sequence[FoundSkill]
    elsewhere: Sequence[NestedSource] = ()
    plugins: Sequence[Plugin] = ()
    warnings: Sequence[SkillctlError] = ()

    @cached_property
    def by_name(self) -> dict[str, list[FoundSkill]]:
        """By the name of the folder that it would get, and by the name in its frontmatter."""
        skills: dict[str, list[FoundSkill]] = {}
        for found in self.skills:
            for name in {found.name, found.skill.name}:
                skills.setdefault(name, []).append(found)
        return skills


def read_index(tree: SourceTree, start: str = "", *, to_take: bool = False) -> SourceIndex:
    """The skills at or below `start`, as the manifests in that folder present them."""
    skills = find_skills(tree, start, to_take=to_take)
    root = tree.resolve(start)[0]
    plugins, remote, warnings = read_manifests(tree, root)
    submodules = [
        module
        for module in read_submodules(tree)
        if _is_unsearched(module.path or "", root, skills)
    ]
    skills = _mark_shared_builds(tree, _as_published(skills, plugins, root))
    return SourceIndex(tree, skills, [*submodules, *remote], plugins, warnings)


def _is_unsearched(submodule: str, root: str, skills: Sequence[FoundSkill]) -> bool:
    """Whether a submodule may hide skills.

    One inside a skill is reported with that skill, and a checked-out one has been searched.
    """
    return is_below(submodule, root) and not any(
        is_below(submodule, found.path) or is_below(found.path, submodule) for found in skills
    )


def _as_published(
    skills: Sequence[FoundSkill], plugins: Sequence[Plugin], root: str
) -> list[FoundSkill]:
    """If a manifest lists any skill, hold back the unlisted ones.

    A listed skill's builds for other agents are not held back.
    """
    nearest_first = sorted(plugins, key=lambda plugin: -len(plugin.root))
    first_to_list: dict[str, int] = {}
    for rank, plugin in enumerate(nearest_first):
        for folder in plugin.folders:
            first_to_list.setdefault(folder, rank)

    def publisher(path: str) -> Plugin | None:
        ranks = [first_to_list[step] for step in ("", *steps_to(path)) if step in first_to_list]
        return nearest_first[min(ranks)] if ranks else None

    skills = [replace(found, plugin=publisher(found.path)) for found in skills]
    published = {found.name for found in skills if found.plugin and not found.skill.skipped}

    def is_unlisted(found: FoundSkill) -> bool:
        is_build = found.in_agent_folder and found.name in published
        return not (found.plugin or is_build or found.held_back or found.path == root)

    return [
        replace(found, held_back=_UNLISTED) if published and is_unlisted(found) else found
        for found in skills
    ]


def _mark_shared_builds(tree: SourceTree, skills: Sequence[FoundSkill]) -> list[FoundSkill]:
    """Mark each name's build for `.agents/skills`.

    None is marked if there is also a copy outside the agents' folders and the plugins: that
    original suits every agent.
    """
    offered = [found for found in skills if not found.held_back]
    builds: dict[str, FoundSkill] = {}
    for found in sorted(offered, key=lambda found: found.path.count("/")):
        if _SHARED_FOLDER.search(found.path):
            builds.setdefault(found.name, found)
    for found in offered:
        if found.name in builds and not (found.in_agent_folder or is_in_plugin(tree, found.path)):
            del builds[found.name]
    return [replace(found, is_shared_build=builds.get(found.name) is found) for found in skills]


def find_skills(tree: SourceTree, start: str = "", *, to_take: bool = False) -> list[FoundSkill]:
    """Every skill at or below `start`, sorted by path.

    With `to_take`, a skill right at `start` is fetched whole in the same request. Of the others
    only SKILL.md is fetched, since they may yet be left out.
    """
    tree.prefetch_search([start], (*_LOCKS, *manifest_files(start)), whole=to_take)
    root = tree.find(start, FileType.FOLDER)
    if root is None:
        raise _no_folder(tree, start)
    vendored = _vendored_names(tree)
    skills = []
    for path, route, nested in _search(tree, root):
        skill = read_source_skill(tree, path)
        name = folder_name(skill.name) or folder_name(path.rpartition("/")[2]) or "skill"
        held_back = _why_held_back(path, route, skill, vendored) if route else None
        skills.append(FoundSkill(name, path, skill, held_back, nested))
    return sorted(skills, key=lambda found: found.path)


def skill_folders(tree: SourceTree) -> set[str]:
    """The folders of the skills that lie in no other skill, found without reading any of them."""
    return {path for path, _, nested in _search(tree, "") if not nested}


def read_source_skill(tree: SourceTree, folder: str) -> Skill:
    """The skill in one folder of a source."""
    origin = join(folder or tree.source.name, SKILL_FILE)
    hint = "ask the skill's author to repair it"
    try:
        names = tree.children(tree.resolve(folder)[0])
        if SKILL_FILE not in names and (others := _MISSPELLED.intersection(names)):
            return unread(origin, f"it is named {min(others)}, not {SKILL_FILE}", "rename it")
        real, file_type = tree.resolve(join(folder, SKILL_FILE))
        if file_type not in REGULAR:
            return unread(origin, "it is not a regular file", hint)
        if tree.size(real) > file_limits.FILE_BYTES:
            return unread(
                origin, f"it passes the limit of {file_limits.FILE_BYTES >> 20} MiB", hint
            )
        return parse_bytes(tree.read(real), origin)
    except BrokenPath as how:
        return unread(origin, f"it is behind a link that {how}", hint)
    except PermissionError as error:
        return unread(origin, str(error.strerror), access_hint())


def _search(tree: SourceTree, root: str) -> Iterator[tuple[str, tuple[str, ...], bool]]:
    """Each skill's folder, the names that lead to it, and whether it lies in another skill."""
    ahead: list[tuple[str, tuple[str, ...], bool]] = [(root, (), False)]
    # Links wait until last, so that a skill is judged by where it really is.
    links: list[tuple[str, tuple[str, ...], bool]] = []
    seen = set()
    while ahead or links:
        folder, route, nested = (ahead or links).pop()
        if folder in seen:
            continue
        seen.add(folder)
        if len(seen) > limits.SOURCE_FOLDERS:
            message = f"{tree.source} passes the limit of {limits.SOURCE_FOLDERS:,} folders"
            raise SkillctlError("limit", message, "name the folder that holds the skills")
        try:
            children = tree.children(folder)
        except PermissionError:
            if folder == root:
                raise
            continue
        in_skill = nested or SKILL_FILE in children
        if SKILL_FILE in children or (not nested and children.keys() & _MISSPELLED):
            yield folder, route, nested
        for name, file_type in children.items():
            path = join(folder, name)
            if file_type is FileType.FOLDER:
                ahead.append((path, (*route, name), in_skill))
            elif file_type is FileType.LINK and not in_skill:
                linked = tree.find(path, FileType.FOLDER)
                if linked is not None and not is_below(root, linked):
                    links.append((linked, (*route, name), False))
                elif _is_broken_skill_link(tree, path):
                    yield path, (*route, name), False


def _is_broken_skill_link(tree: SourceTree, link: str) -> bool:
    """Whether a broken link lies in a `skills` folder.

    It was meant as a skill, so it is reported.
    """
    parent = PurePosixPath(link).parent.name or tree.source.name
    return parent == "skills" and tree.find(link, *FileType) is None


def _why_held_back(
    path: str, route: tuple[str, ...], skill: Skill, vendored: set[str]
) -> str | None:
    if inside := _DEPENDENCIES.intersection(route[:-1]):
        return f"it is in {min(inside)}"
    if any(starmap(holds_fixtures, pairwise(("", *route[:-1])))):
        return "it is a test fixture"
    if skill.metadata.get("internal", "").lower() == "true":
        return "it is marked internal"
    if route[-1] in vendored and _AGENT_FOLDER.search(path):
        return "the source installed it from elsewhere"
    return None


def _vendored_names(tree: SourceTree) -> set[str]:
    """The skills that the source itself installed from elsewhere, by its own locks."""
    names: set[str] = set()
    for lock in _LOCKS:
        path = tree.find(lock, *REGULAR)
        if path and tree.size(path) <= limits.SKILL_BYTES:
            try:
                names.update(json.loads(tree.read(path))["skills"].keys())
            except (ValueError, LookupError, TypeError, AttributeError, RecursionError):
                continue  # Another tool's file, or a broken one; it marks nothing.
    return names


def _no_folder(tree: SourceTree, path: str) -> SkillctlError:
    typed = PurePosixPath(path)
    parent = tree.find(str(typed.parent), FileType.FOLDER)
    beside = tree.children(parent) if parent is not None else {}
    folders = [str(typed.parent / name) for name in beside if beside[name] is FileType.FOLDER]
    listing = skillctl_command("add", tree.source.address_to_repeat, flags=("--list",))
    hint = did_you_mean(path, folders) or Hint(listing, " shows its skills")
    return SkillctlError("not-found", f"{tree.source} has no folder {path}", hint)

"""The agents' skills folders: who reads one, and what lies inside it."""

import os
import re
from bisect import bisect_left
from collections.abc import Iterator
from contextlib import suppress
from dataclasses import replace
from functools import cached_property
from pathlib import Path
from typing import TYPE_CHECKING, NamedTuple

from skillctl.agents import catalog_agents
from skillctl.agents.shared.places import Holds, Layer
from skillctl.agents.shared.profile import ANY_DEPTH, Profile, Walk
from skillctl.catalog.scan import Folder, walk
from skillctl.catalog.snapshot import Snapshot
from skillctl.doctor.rule import Problem
from skillctl.errors import SkillctlError
from skillctl.patterns import lazy_regex
from skillctl.shell import Command, Hint, skillctl_command
from skillctl.skillfile import SKILL_FILE

if TYPE_CHECKING:
    from skillctl.doctor.git_facts import GitFacts

MANIFEST_NAMES = frozenset({"plugin.json", "marketplace.json"})
PLUGIN_FOLDER = lazy_regex(r"\.\w+-plugin")

_STUB_BYTES = 1024
_ALMOST_SKILLS = lazy_regex(r"skil{1,3}s{0,2}", re.I)
_EVERYWHERE = Walk(ANY_DEPTH, inside_skills=True, skips=frozenset({".git", "node_modules"}))


class SkillsFolders:
    """Tells which folders are skills folders, and whose.

    A project's is known by the end of its path, such as `.claude/skills`, so that one in a
    subproject or another clone counts too.
    """

    def __init__(self, snapshot: Snapshot) -> None:
        self.snapshot = snapshot
        self._agents = catalog_agents(snapshot.env, snapshot.config)
        self._home = str(snapshot.env.home)
        self._around: dict[str, str | None] = {}
        self._reached: dict[tuple[Profile, str], set[str]] = {}
        self._names_in: dict[str, set[str]] = {}

    def readers(self, path: str) -> list[Profile]:
        """The agents for which this is a skills folder."""
        parent, name = os.path.split(path)
        base, owner = os.path.split(parent)
        found = self._places.get(path, [])
        if base != self._home and not self._is_doubled(base, owner):
            found = found + self._places.get(f"{owner}/{name}", [])
        return [agent for agent in self._agents if agent in found] if found else []

    def _is_doubled(self, base: str, owner: str) -> bool:
        """Whether it is `.claude/.claude`, unless the outer folder is a project of its own."""
        if not owner.startswith(".") or os.path.basename(base) != owner:
            return False
        is_project = base == str(self.snapshot.env.project)
        return not (is_project or os.path.lexists(os.path.join(base, ".git")))

    def around(self, path: str) -> str | None:
        """The nearest skills folder at or above a path."""
        if self.readers(path):
            return path
        parent = os.path.dirname(path)
        if parent not in self._around:  # Most skills share their parent's answer.
            self._around[parent] = next(filter(self.readers, upwards(parent)), None)
        return self._around[parent]

    def up_to_repository(self, start: str) -> Iterator[tuple[str, str, Folder]]:
        """A folder and those above it in its repository: the path, real path and contents."""
        cache = self.snapshot.cache
        for path in upwards(start):
            real = cache.real(path)
            yield path, real, cache.folder(real)
            if is_repository(cache.folder(real)):
                return

    def meant_for(self, skill: str) -> str | None:
        """The skills folder that was probably meant, for a near miss such as `.agents/skill`."""
        parent = os.path.dirname(skill)
        owner = os.path.dirname(parent) if is_almost_skills(parent) else parent
        # One folder too many, as in `.claude/.claude/skills` and `.github/copilot/skills`.
        outer, extra = os.path.split(owner)
        if extra == os.path.basename(outer) or extra.lstrip(".") in self._agent_names:
            owner = outer if owner != parent and self.readers(f"{outer}{os.sep}skills") else owner
        root = os.path.join(owner, "skills")
        is_agents_own = f"{os.sep}." in os.sep + os.sep.join(owner.split(os.sep)[-2:])
        return root if is_agents_own and self.readers(root) and not self.around(skill) else None

    def has_skill_named(self, name: str, root: str) -> bool:
        """Whether a skill of this name or folder is in a skills folder, or known to any agent."""
        if os.path.isfile(os.path.join(root, name, SKILL_FILE)):
            return True
        # The catalog comes first, since a skill keeps the path by which it is first read.
        if name in self._known_names:
            return True
        if root not in self._names_in:
            cache = self.snapshot.cache
            found = walk(cache, root, _EVERYWHERE)
            names = (cache.skill(each.path, each.real).name for each in found)
            self._names_in[root] = {*names, *(each.name for each in found)}
        return name in self._names_in[root]

    def is_skill(self, path: str, listing: Folder) -> bool:
        """Some disks open a page called `skill.md` as SKILL.md. It counts where agents open it."""
        if listing.skill_file in (SKILL_FILE, None):
            return listing.has_skill
        return bool(self.readers(os.path.dirname(path)))

    def reaches(self, agent: Profile, root: str, real: str) -> bool:
        """Whether an agent that searches the skills folder `root` finds this skill."""
        if (agent, root) not in self._reached:
            found = walk(self.snapshot.cache, root, agent.walk)
            self._reached[agent, root] = {each.real for each in found}
        return real in self._reached[agent, root]

    @cached_property
    def git(self) -> "GitFacts":
        from skillctl.doctor.git_facts import GitFacts  # `list` asks git about no skill's files.

        return GitFacts()

    @cached_property
    def names(self) -> frozenset[str]:
        """What the skills folders are called."""
        return frozenset(map(os.path.basename, self._places))

    @cached_property
    def workspace_skills(self) -> frozenset[str]:
        """The real folders of the skills that come from a workspace."""
        copies = self.snapshot.catalog.copies() if self.snapshot.where.workspaces else ()
        return frozenset(copy.real for copy in copies if copy.in_workspace)

    @cached_property
    def _agent_names(self) -> set[str]:
        return {name for agent in self._agents for name in (agent.id, agent.id.partition("-")[0])}

    @cached_property
    def _known_names(self) -> set[str]:
        views = self.snapshot.views
        copies = [*self.snapshot.catalog.copies(), *(c for v in views for c in v.copies.values())]
        return {name for copy in copies for name in (copy.skill.name, os.path.basename(copy.path))}

    @cached_property
    def _places(self) -> dict[str, list[Profile]]:
        """The readers of each skills folder, by its path, or a project's by its last two names."""
        env = self.snapshot.env
        base = env.project or env.state_dir  # Any folder but the home folder can be a project.
        env = replace(env, cwd=base, repo=base, project=base)
        places: dict[str, list[Profile]] = {}
        for agent in self._agents:
            with suppress(SkillctlError):  # A damaged settings file shows in the agent's view.
                for place in agent.places(env):
                    if place.holds is Holds.SKILLS:
                        shape = "/".join(place.path.parts[-2:])
                        key = shape if place.layer is Layer.PROJECT else str(place.path)
                        places.setdefault(key, []).append(agent)
        return places


class FolderContext(NamedTuple):
    """A folder as the rules about places see it: what it holds, and what lies around it."""

    folders: SkillsFolders
    root: str | None
    """The skills folder that it is, or lies in."""
    path: str
    real: str
    listing: Folder
    outer: str | None = None
    """The real folder of the outermost skill around it."""

    @property
    def snapshot(self) -> Snapshot:
        return self.folders.snapshot

    @property
    def readers(self) -> list[Profile]:
        return self.folders.readers(self.root) if self.root else []


def folder_contexts(folders: SkillsFolders, root: str, start: str) -> Iterator[FolderContext]:
    """The folders from `start` down that may be out of place.

    A skill directly in `root` that holds no link is fine, and so are a skill's resource folders.
    """
    cache = folders.snapshot.cache
    above = [path for path in upwards(start) if len(root) < len(path) < len(start)]
    around = [real for real in map(cache.real, above) if cache.folder(real).has_skill]
    real = cache.real(start)
    pending = [(start, real, around[-1] if around else None, os.path.dirname(start) == root)]
    visited = {real}
    for path, real, outer, direct in pending:
        listing = cache.folder(real)
        is_skill = path != root and folders.is_skill(path, listing)
        is_plain = not listing.links and listing.skill_file == SKILL_FILE
        is_fine = (direct and is_plain) if is_skill else outer is not None
        if not is_fine:
            yield FolderContext(folders, root, path, real, listing, outer)
        holder = outer or (real if is_skill else None)
        for name, child in listing.subfolders:
            if child not in visited and name != ".git":
                visited.add(child)
                pending.append((f"{path}{os.sep}{name}", child, holder, path == root))


def is_almost_skills(path: str) -> bool:
    return bool(_ALMOST_SKILLS.fullmatch(os.path.basename(path)))


def is_repository(listing: Folder) -> bool:
    at = bisect_left(listing.subfolders, (".git", ""))  # It may hold thousands of skills.
    return ".git" in listing.files or ".git" in dict(listing.subfolders[at : at + 1])


def upwards(path: str) -> Iterator[str]:
    """A path, then each folder above it."""
    yield path
    while (parent := os.path.dirname(path)) != path:
        yield (path := parent)


def stub_problem(path: str) -> Problem | None:
    """A link that git checked out as a text file."""
    try:
        if not os.path.isfile(path) or os.path.getsize(path) > _STUB_BYTES:
            return None
        target = Path(path).read_text(encoding="utf-8").strip()
    except (OSError, UnicodeDecodeError):
        return None
    if not target or not target.isprintable():
        return None
    leads_up = target.startswith(("../", "..\\"))
    if not (leads_up or os.path.isdir(os.path.join(os.path.dirname(path), target))):
        return None
    message = f"this is a text file holding {target}: git checked out a link without making one"
    hint = Hint(
        skillctl_command("sync"),
        " replaces it for the agents that you use; or run ",
        Command("git", "config", "core.symlinks", "true"),
        ", delete the file and check it out again",
    )
    return Problem(path, message, hint)

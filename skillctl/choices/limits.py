"""Skills that are installed for some agents only, and the copies that the others must not offer.

Agents read each other's folders, so only an agent's settings can keep it from a skill.
"""

import os
from collections.abc import Iterator, Mapping, Sequence, Set
from contextlib import suppress
from functools import cache, cached_property
from typing import NamedTuple

from skillctl.agents import choice_ids
from skillctl.agents.shared.copies import AgentCopy
from skillctl.agents.shared.profile import Profile
from skillctl.agents.shared.verdict import Verdict
from skillctl.choices.lookup import SkillLookup
from skillctl.env import Env
from skillctl.errors import SkillctlError
from skillctl.shell import Hint
from skillctl.state.lock import EVERY_AGENT, NO_AGENT, ForAgents, LockEntry, read_lock
from skillctl.state.scopes import Scope
from skillctl.state.target import Target, targets_here

LockKey = tuple[Scope, str]
"""A managed skill's scope and folder."""

Limits = Mapping[LockKey, ForAgents]
"""The managed skills that are not for every agent."""


def read_limits(
    env: Env, locks: Mapping[Scope, Mapping[str, LockEntry]] = {}
) -> dict[LockKey, ForAgents]:
    """The limits of both scopes.

    `locks` has locks that are already read; a damaged one is skipped.
    """
    limits = {}
    for scope in (target.scope for target in targets_here(env)):
        with suppress(SkillctlError):
            lock = locks[scope] if scope in locks else read_lock(env, scope)
            for folder, locked in lock.items():
                if locked.agents != EVERY_AGENT:
                    limits[scope, folder] = locked.agents
    return limits


class LimitChange(NamedTuple):
    """The limits before and after a command, and the skills whose limits it applies to agents."""

    before: Limits
    after: Limits
    skills: Set[LockKey]
    removed: Set[LockKey] = frozenset()

    def agents_of(self, skill: LockKey) -> ForAgents:
        return NO_AGENT if skill in self.removed else self.after.get(skill, EVERY_AGENT)


def keeps_from(limits: Limits, skill: LockKey, agent: Profile) -> bool:
    return not limits.get(skill, EVERY_AGENT).includes(choice_ids(agent))


def not_installed_error(target: Target, folder: str, agent: Profile) -> SkillctlError:
    """The error for a skill that is not installed for an agent. Its hint would install it."""
    from skillctl.sources import recorded_source  # Slow to load, and a choice fetches nothing.

    locked = target.read_lock()[folder]
    source = recorded_source(locked, target.base)
    flags = [
        "--skill",
        locked.source_name or folder,
        *(("--ref", source.ref) if source.ref else ()),
    ]
    flags += ["--as", folder] if locked.source_name else []
    flags += ["--link"] * locked.is_link
    command = target.command("add", source.address_to_repeat, *flags, "--agent", agent.id)
    hint = Hint(command, f" installs it for {agent.id} too")
    return SkillctlError("not-installed", f"{folder} is installed for {locked.agents}", hint)


class LimitedCopies(NamedTuple):
    """What an agent finds of a managed skill under one name."""

    skill: LockKey
    reals: frozenset[str]


class LimitLookup:
    """Finds some managed skills, and the skills inside them, in what each agent sees."""

    def __init__(self, lookup: SkillLookup, skills: Limits) -> None:
        self._lookup, self._skills = lookup, skills
        self._found: dict[str, dict[tuple[Scope, str], LimitedCopies]] = {}

    def copies(self, agent: Profile) -> dict[tuple[Scope, str], LimitedCopies]:
        """An agent's copies, by the skill's scope and the name that the agent's settings use."""
        if agent.id not in self._found:
            found = self._found[agent.id] = {}
            for skill, copy in self._matches(agent) if self._skills else ():
                key = skill[0], copy.choice_name
                earlier = found.get(key, LimitedCopies(skill, frozenset()))
                found[key] = earlier._replace(reals=earlier.reals | {copy.real})
        return self._found[agent.id]

    def _matches(self, agent: Profile) -> Iterator[tuple[LockKey, AgentCopy]]:
        for view in self._lookup.views(agent):
            by_path = {copy.path: copy for copy in view.copies.values()}
            for copy in view.copies.values():
                skills = self._skills_holding(copy.real)
                rival = by_path.get(copy.rival or "") if copy.verdict is Verdict.SHADOWED else None
                # The agent's own copy wins wherever this one is found, and a rule would hit both.
                is_hidden = rival and rival.place.layer is copy.place.layer
                if not (rival and is_hidden and not self._skills_holding(rival.real)):
                    yield from ((skill, copy) for skill in skills)

    def _skills_holding(self, real: str) -> Sequence[LockKey]:
        while real not in self._by_real and (above := os.path.dirname(real)) != real:
            real = above
        return self._by_real.get(real, ())

    @cached_property
    def _by_real(self) -> dict[str, list[LockKey]]:
        """Each skill by its real folder, and by those of the copies that stand in for links."""
        snapshot = self._lookup.snapshot
        found: dict[str, list[LockKey]] = {}
        scan = snapshot.cache
        listed = cache(lambda folder: dict(scan.folder(scan.real(str(folder))).subfolders))
        linking = [agent for agent in snapshot.known_agents.values() if agent.link_folder]
        for (scope, name), agents in self._skills.items():
            target = Target(snapshot.env, scope)
            folders = [
                agent.link_folder(target.env, target.project)
                for agent in linking
                if agent.link_folder and agents.includes(choice_ids(agent))
            ]
            reals = {listed(folder).get(name) for folder in (target.folder, *folders) if folder}
            for real in filter(None, reals):
                found.setdefault(real, []).append((scope, name))
        return found

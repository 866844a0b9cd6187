"""Everything that one command knows about the skills here, each part read when first needed."""

import os
from collections.abc import Sequence
from contextlib import suppress
from dataclasses import dataclass, replace
from functools import cached_property
from typing import TYPE_CHECKING, NamedTuple

from skillctl.agents import active_agents, choice_ids, is_detected, known_agents, target_agents
from skillctl.agents.shared.copies import Copy
from skillctl.agents.shared.places import Layer
from skillctl.agents.shared.profile import Profile
from skillctl.catalog.catalog import MergedCatalog, build_catalog
from skillctl.catalog.roots import WhereToLook, catalog_roots
from skillctl.catalog.scan import ScanCache
from skillctl.catalog.views import View, resolve_view
from skillctl.config import Config, load_config
from skillctl.env import Env
from skillctl.errors import SkillctlError
from skillctl.files.source_files import NO_SOURCE, SourceFiles
from skillctl.local_git import forget_repositories
from skillctl.shell import Command, skillctl_command
from skillctl.state.lock import LockEntry, install_folder, read_lock
from skillctl.state.scopes import Choices, Scope, State, load_choices
from skillctl.state.stand_ins import has_any

if TYPE_CHECKING:
    from skillctl.catalog.stand_ins import StandIns

_USUAL_FOLDERS = WhereToLook()


class LockedSkill(NamedTuple):
    """A skill that a lock records."""

    name: str
    scope: Scope
    path: str
    locked: LockEntry

    def add_command(self, env: Env, flags: Sequence[str]) -> Command:
        """An `add` from this skill's source, at its ref and in its scope."""
        source, ref = self.locked.address, self.locked.ref
        if env.project and source.startswith("."):
            source = os.path.normpath(env.project / source)
        flags = [*flags, f"--{self.scope}", *(("--ref", ref) if ref else ())]
        return skillctl_command("add", source, flags=flags)


@dataclass(frozen=True, eq=False, repr=False)
class Snapshot:
    """Each part is read only once, so call `refreshed` after changing anything."""

    env: Env
    where: WhereToLook = _USUAL_FOLDERS
    named_agents: Sequence[str] = ()
    conversation: str | None = None

    def __post_init__(self) -> None:
        forget_repositories()

    def refreshed(self) -> "Snapshot":
        """A snapshot of the same places and agents that has read nothing yet."""
        return replace(self)

    def seeing(self, cache: ScanCache) -> "Snapshot":
        """A snapshot of the same places and agents that finds its skills through this cache."""
        snapshot = replace(self)
        vars(snapshot)["cache"] = cache
        return snapshot

    def validate(self) -> None:
        """Refuse a damaged config or an unknown agent, before a command fetches or writes."""
        target_agents(self.config, self.named_agents)

    @cached_property
    def cache(self) -> ScanCache:
        cache = ScanCache()
        # The install folders are read first, so they keep their own paths if mounted elsewhere too.
        folders = (install_folder(self.env, scope) for scope in reversed(self._install_scopes))
        cache.install_folders = [cache.real(str(folder)) for folder in folders]
        cache.stand_ins = {
            cache.real(str(path)): cache.real(str(copy.of))
            for copies in self.stand_ins
            for path, copy in copies.present()
        }
        return cache

    @cached_property
    def stand_ins(self) -> "list[StandIns]":
        """Each scope's copies in place of links. A damaged record stops only its own installs."""
        if not has_any(self.env):
            return []
        from skillctl.catalog.stand_ins import StandIns  # Few machines have any.
        from skillctl.state.target import targets_here

        found = []
        for copies in map(StandIns, targets_here(self.env)):
            with suppress(SkillctlError):
                found += [copies] if copies.recorded else []
        return found

    @property
    def _install_scopes(self) -> tuple[Scope, ...]:
        return (Scope.GLOBAL, Scope.PROJECT) if self.env.project else (Scope.GLOBAL,)

    @cached_property
    def config(self) -> Config:
        return load_config(self.env)

    @cached_property
    def known_agents(self) -> dict[str, Profile]:
        return known_agents(self.config)

    @cached_property
    def agents(self) -> tuple[Profile, ...]:
        return active_agents(self.env, self.config, self.named_agents)

    @cached_property
    def every_agent(self) -> tuple[Profile, ...]:
        """The chosen, the configured and the detected agents, even if `--agent` is given."""
        chosen = {*self.agents, *active_agents(self.env, self.config)}
        known = self.known_agents.values()
        return tuple(agent for agent in known if agent in chosen or is_detected(agent, self.env))

    @cached_property
    def targets(self) -> tuple[Profile, ...]:
        return target_agents(self.config, self.named_agents)

    @cached_property
    def catalog(self) -> MergedCatalog:
        roots = catalog_roots(self.env, self.config, self.where)
        return replace(build_catalog(self.cache, roots, self.targets), source_of=self.source_of)

    def source_of(self, copy: Copy) -> SourceFiles:
        """What a copy's source has.

        With a damaged lock nothing is known, so more files are private.
        """
        with suppress(SkillctlError):
            if managed := self.managed.get(copy.real):
                return managed.locked.source_files
        return NO_SOURCE

    @cached_property
    def views(self) -> tuple[View, ...]:
        return tuple(self.view(agent) for agent in self.agents)

    def view(self, agent: Profile) -> View:
        return resolve_view(agent, self.env, self.catalog.cache)

    @cached_property
    def choices(self) -> Choices:
        return load_choices(self.env, self.conversation)

    def state(self, copy: Copy, agent: Profile | None = None) -> State:
        ids = choice_ids(agent) if agent else ()
        return self.choices.state(copy.choice_name, ids, project_skill=self.is_project_skill(copy))

    def is_project_skill(self, copy: Copy) -> bool:
        """Whether the project supplies it, which includes the `dirs` of its config."""
        return copy.place.layer is Layer.PROJECT or copy.place.path in self.config.project_dirs

    @cached_property
    def managed(self) -> dict[str, LockedSkill]:
        """The skills in the locks, present or not, by real folder."""
        found = {}
        for scope in self._install_scopes:
            folder = str(install_folder(self.env, scope))
            real = self.cache.real(folder)
            listing = self.cache.folder(real)
            listed, links = dict(listing.subfolders), set(listing.links)
            for name, locked in read_lock(self.env, scope).items():
                path = os.path.join(folder, name)
                if name in links and not locked.is_link:
                    key = os.path.join(real, name)
                else:
                    key = listed.get(name) or self.cache.real(path)
                found[key] = LockedSkill(name, scope, path, locked)
        return found

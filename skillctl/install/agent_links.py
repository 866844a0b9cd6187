"""Links and copies for agents that do not read the shared skills folder.

They are derived on each machine, and never recorded in the lock. A link is skillctl's if it leads
to the skill. A copy looks like anyone's folder, so the ones it made are listed in the state folder.
"""

import os
from collections.abc import Collection, Iterable, Sequence
from dataclasses import dataclass, replace
from functools import cache, cached_property
from pathlib import Path

from skillctl import fs
from skillctl.agents import choice_ids, known_agents
from skillctl.agents.shared.profile import Profile
from skillctl.config import load_config
from skillctl.errors import SkillctlError
from skillctl.files.compare import FolderFiles
from skillctl.files.edits import (
    edits_of,
    has_same_files,
    holds_only,
    private_in,
)
from skillctl.files.walk import read_regular
from skillctl.install.installed import Installed
from skillctl.install.report import (
    Action,
    AgentLink,
    LinkStatus,
    SkillReport,
)
from skillctl.sources import recorded_source
from skillctl.state.lock import EVERY_AGENT, ForAgents, LockEntry
from skillctl.state.machine import read_copies
from skillctl.state.target import Target


@dataclass(frozen=True)
class LinkOptions:
    agents: Sequence[Profile] = ()
    """Who gets new links. Existing ones are looked after for every agent."""
    copy: bool = False
    copies_for: Collection[str] = ()
    """The agents that get a copy even without `copy`."""


def with_links(
    installed: Installed, reports: Iterable[SkillReport], options: LinkOptions
) -> list[SkillReport]:
    """Each skill with what becomes of its links."""
    target = installed.target
    copies = {fs.place_identity(path) for path in read_copies(target)}

    @cache
    def folders_for(agents: ForAgents) -> list[_LinkFolder]:
        wanted = needing_links(target, options.agents, agents)
        barred = _barred_folders(target, agents)
        return [
            _LinkFolder(
                installed,
                agent.id,
                folder,
                wanted=agent in wanted,
                is_barred=fs.identity(folder) in barred,
                copy=options.copy or agent.id in options.copies_for,
                copies=copies,
            )
            for agent, folder in link_folders(target, wanted)
        ]

    def linked(report: SkillReport) -> SkillReport:
        folders = folders_for(report.agents) if report.path is None else ()
        planned = (folder.plan(report) for folder in folders)
        links = tuple(filter(None, planned))
        return replace(report, links=(*report.links, *links)) if links else report

    return list(map(linked, reports))


def needing_links(
    target: Target, agents: Sequence[Profile], meant: ForAgents = EVERY_AGENT
) -> list[Profile]:
    """An agent that also reads an earlier one's links would find each skill twice."""
    needing: dict[Path, Profile] = {}
    for agent in (agent for agent in agents if meant.includes(choice_ids(agent))):
        folder = agent.link_folder(target.env, target.project) if agent.link_folder else None
        if folder and not any(place.path in needing for place in agent.places(target.env)):
            needing[folder] = agent
    return list(needing.values())


def _barred_folders(target: Target, meant: ForAgents) -> set[fs.Identity]:
    """The folders for links that belong only to agents that a skill is not for."""
    if meant == EVERY_AGENT:
        return set()
    folders: dict[bool, set[fs.Identity]] = {True: set(), False: set()}
    for agent in known_agents(load_config(target.env)).values():
        if agent.link_folder and (folder := agent.link_folder(target.env, target.project)):
            folders[meant.includes(choice_ids(agent))].add(fs.identity(folder))
    return folders[False] - folders[True]


def link_folders(target: Target, wanted: Sequence[Profile]) -> list[tuple[Profile, Path]]:
    """Each folder once, with an agent that wants links there if there is one."""
    known = known_agents(load_config(target.env)).values()
    by_identity: dict[fs.Identity, tuple[Profile, Path]] = {}
    for agent in sorted(known, key=lambda agent: agent not in wanted):
        if agent.link_folder and (folder := agent.link_folder(target.env, target.project)):
            by_identity.setdefault(fs.identity(folder), (agent, folder))
    # An agent's folder may itself be the shared one, through a link or a mount.
    by_identity.pop(fs.identity(target.folder), None)
    return list(by_identity.values())


@dataclass(frozen=True)
class _LinkFolder:
    """The skills folder of one agent that needs links."""

    installed: Installed
    agent: str
    folder: Path
    wanted: bool
    """Whether this agent gets new links."""
    is_barred: bool
    """Whether the skill is not for this agent, so that its link has to go."""
    copy: bool
    copies: set[fs.Identity]
    """The copies that skillctl has made, for any agent."""

    @property
    def target(self) -> Target:
        return self.installed.target

    def plan(self, report: SkillReport) -> AgentLink | None:
        """What a change means for the skill's link in this folder."""
        path = self.folder / report.name
        # A copy of a linked skill would miss its author's next edit.
        copy = self.copy and not (report.after and report.after.is_link)
        if self._obstacle:
            blocked = AgentLink(self.agent, path, LinkStatus.BLOCKED, self._obstacle)
            return blocked if self._wants(report) else None
        if not os.path.lexists(path):
            status = LinkStatus.COPIED if copy else LinkStatus.LINKED
            return AgentLink(self.agent, path, status) if self._wants(report) else None
        if self._leads_to_skill(path):
            return self._plan_own(report, path, copies=copy and self._wants(report))
        locked = report.after or report.before
        is_linked_folder = locked and locked.is_link and self._is_source(locked, path)
        if is_linked_folder or self._is_mount_of_skill(path):
            return AgentLink(self.agent, path, LinkStatus.UNCHANGED) if self.wanted else None
        if not path.is_symlink() and fs.identity(path) in self.copies:
            return self._plan_own_copy(report, path)
        files = FolderFiles(path)
        if report.after and self._wants(report) and holds_only(files, report.after.skill_files):
            # A teammate's committed copy: --copy takes it over.
            takes_over = self.copy and not self._is_source(report.after, path)
            return AgentLink(
                self.agent, path, LinkStatus.COPIED if takes_over else LinkStatus.UNCHANGED
            )
        if report.trashes and report.before and self._is_old_copy(report, report.before, files):
            why = "skillctl has no record of making this copy, so it stays as it was"
            return AgentLink(self.agent, path, LinkStatus.BLOCKED, why)
        why = self._why_taken(path)
        return AgentLink(self.agent, path, LinkStatus.BLOCKED, why) if self.wanted else None

    @cached_property
    def _obstacle(self) -> str | None:
        try:
            self.target.check_skills_folder(self.folder)
        except SkillctlError as error:
            return error.message
        return None

    def _why_taken(self, path: Path) -> str:
        text = read_regular(path) or b""
        if text.endswith(os.fsencode(f".agents/skills/{path.name}")):
            return "git checked this link out as a plain file; delete it, then sync"
        return "something that skillctl did not make is there, and is kept"

    def _wants(self, report: SkillReport) -> bool:
        """Whether the skill will be there by skillctl's doing, and this agent should have it."""
        folder = self.target.folder / report.name
        is_linked = report.after and report.after.is_link and folder.is_dir()
        present = report.writes or is_linked or fs.is_real_folder(folder)
        is_ours = report.after or report.status in (Action.RESTORED, Action.CREATED)
        return bool(self.wanted and is_ours and present)

    def _is_source(self, locked: LockEntry, path: Path) -> bool:
        """Whether the skill is installed from this very folder, which must then stay."""
        root = recorded_source(locked, self.target.base).local_path
        return root is not None and fs.is_inside(root / locked.path, path)

    def _is_mount_of_skill(self, path: Path) -> bool:
        return not path.is_symlink() and fs.is_same(path, self.target.folder / path.name)

    def _is_old_copy(self, report: SkillReport, before: LockEntry, files: FolderFiles) -> bool:
        """Whether it has the version that is being replaced or removed."""
        is_left_behind = report.after is None or not holds_only(files, report.after.skill_files)
        return is_left_behind and holds_only(files, before.skill_files)

    def _plan_own_copy(self, report: SkillReport, path: Path) -> AgentLink:
        """A copy is edited unless it equals the skill as it is, as locked or as last installed."""
        copy, skill = FolderFiles(path), self.installed.files(report.name)
        folder, locked = skill.folder, report.before
        if (locked and _is_copy_of(locked, copy, folder)) or has_same_files(copy, skill):
            is_new = report.writes or report.status is Action.PATCHED
            return self._plan_own(report, path, copies=is_new)
        last = self.installed.last_versions.get(report.name)
        if last and _is_copy_of(last, copy, folder):
            return self._plan_own(report, path, copies=report.writes or folder.is_dir())
        return AgentLink(self.agent, path, LinkStatus.BLOCKED, "this copy was edited, and is kept")

    def _plan_own(self, report: SkillReport, path: Path, *, copies: bool) -> AgentLink:
        if report.status is Action.REMOVED or self.is_barred:
            return AgentLink(self.agent, path, LinkStatus.REMOVED)
        if copies and report.after and report.after.is_link:
            return AgentLink(self.agent, path, LinkStatus.LINKED)
        return AgentLink(self.agent, path, LinkStatus.COPIED if copies else LinkStatus.UNCHANGED)

    def _leads_to_skill(self, path: Path) -> bool:
        return path.is_symlink() and fs.place_identity(self.target.folder / path.name) in (
            fs.place_identity(path.parent / os.readlink(path)),
            fs.identity(path),
        )


def _is_copy_of(version: LockEntry, copy: FolderFiles, skill: Path) -> bool:
    """Whether a copy is unedited, and has no ignored file that the skill's own folder lacks."""
    if version.is_link or edits_of(copy, version.skill_files):
        return False
    return all(os.path.lexists(skill / path) for path in private_in(copy, version.skill_files))

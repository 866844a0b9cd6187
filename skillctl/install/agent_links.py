"""Links and copies for agents that do not read the shared skills folder.

They are derived on each machine, and never recorded in the lock. A link is skillctl's if it leads
to the skill. A copy looks like anyone's folder, so the ones it made are listed in the state folder.
Where a link is asked for and none can be made, `planning.py` plans a junction or a copy.
"""

import os
from collections.abc import Collection, Iterable, Iterator, Sequence
from dataclasses import dataclass, replace
from functools import cache, cached_property
from pathlib import Path

from skillctl import fs
from skillctl.agents import choice_ids, folder_owner, known_agents
from skillctl.agents.shared.profile import Profile
from skillctl.catalog.stand_ins import Freshness
from skillctl.changes.linking import Way
from skillctl.config import load_config
from skillctl.errors import SkillctlError
from skillctl.files.compare import FolderFiles
from skillctl.files.edits import (
    holds_only,
)
from skillctl.files.ignored import HIDE_ALL, IGNORE_FILE
from skillctl.files.walk import read_regular
from skillctl.install.installed import Installed
from skillctl.install.lookup import change_name
from skillctl.install.report import (
    MOVED_LINKS,
    Action,
    AgentLink,
    Condition,
    LinkStatus,
    SkillReport,
)
from skillctl.shell import Hint
from skillctl.skillfile import SKILL_FILE
from skillctl.sources import recorded_source
from skillctl.state.lock import EVERY_AGENT, ForAgents, LockEntry
from skillctl.state.target import Target


@dataclass(frozen=True)
class LinkOptions:
    agents: Sequence[Profile] = ()
    """The agents that get new links. Existing links are kept up for every agent."""
    copy: bool = False
    copies_for: Collection[str] = ()
    """The agents that get a copy even without `copy`."""


def with_links(
    installed: Installed, reports: Iterable[SkillReport], options: LinkOptions
) -> list[SkillReport]:
    """Each skill with what becomes of its links."""
    target = installed.target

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
            )
            for agent, folder in link_folders(target, wanted)
        ]

    def linked(report: SkillReport) -> SkillReport:
        folders = folders_for(report.agents) if report.path is None else ()
        planned = (folder.plan(report) for folder in folders)
        links = tuple(filter(None, planned))
        links += tuple(_further_copies(installed, report, links))
        return replace(report, links=(*report.links, *links)) if links else report

    return list(map(linked, reports))


def _further_copies(
    installed: Installed, report: SkillReport, links: Sequence[AgentLink]
) -> Iterator[AgentLink]:
    """Plan for the copies under another name, or in a folder that gets no new links.

    `tidy` leaves such copies.
    """
    target = installed.target
    if copies := installed.stand_ins.copies_of(report.place(target)):
        planned = {fs.place_identity(link.path) for link in (*report.links, *links)}
        for path in (path for path in copies if fs.identity(path) not in planned):
            yield _plan_copy(installed, report, _owner(target, path), path)


def _plan_copy(
    installed: Installed, report: SkillReport, agent: str, path: Path, *, is_barred: bool = False
) -> AgentLink:
    """What becomes of a copy that skillctl made."""
    copies = installed.stand_ins
    if (freshness := copies.freshness(path)) is Freshness.EDITED:
        why: str = "this copy was edited, and is kept"
        if report.status is not Action.REMOVED and not is_barred:
            why = Hint(why, "; ", copies.edit_hint(path))
        return AgentLink(agent, path, LinkStatus.BLOCKED, why)
    if report.status is Action.REMOVED or is_barred:
        return AgentLink(agent, path, LinkStatus.REMOVED)
    # A copy of a linked skill would miss its author's next edit.
    is_linked = report.after is not None and report.after.is_link
    if is_linked and report.writes and installed.ways.at(fs.real_place(path)) is not Way.COPY:
        return AgentLink(agent, path, LinkStatus.LINKED)
    copy = copies.at(path)
    is_stale = freshness is Freshness.STALE and copy and copy.of.is_dir()
    is_new = report.writes or is_stale or report.sets_execute_bits
    return AgentLink(agent, path, LinkStatus.COPIED if is_new else LinkStatus.UNCHANGED)


def _owner(target: Target, path: Path) -> str:
    """The agent whose folder holds the path; empty for a shared folder."""
    return folder_owner(known_agents(load_config(target.env)).values(), target.env, path.parent)


def unmanaged_links(
    installed: Installed, reports: Sequence[SkillReport], options: LinkOptions
) -> list[SkillReport]:
    """The skills that no lock has and whose links or copies are broken, with the repairs."""
    target, copies = installed.target, installed.stand_ins
    planned = {
        fs.place_identity(path)
        for report in reports
        for path in (report.place(target), *(link.path for link in report.links))
    }
    places = {
        path: copy.of
        for path, copy in copies.recorded.items()
        if copies.at(path) or _can_come_back(target, path)
    }
    for folder in _folders_to_repair(target, options):
        places |= _lacking_skills(target, folder) | _exposed_junctions(installed, folder)
    repaired: dict[Path, SkillReport] = {}
    for path, skill in places.items():
        is_managed = any(
            place.parent == target.real_folder and place.name in installed.lock
            for place in (path, skill)
        )
        if is_managed or fs.place_identity(path) in planned:
            continue
        is_there = os.path.isfile(skill / SKILL_FILE)
        status = Condition.UNCHANGED if os.path.lexists(skill) else Action.REMOVED
        report = repaired.get(skill) or SkillReport(
            change_name(skill), status, None, None, path=skill
        )
        if copies.at(path):
            link = _plan_copy(installed, report, _owner(target, path), path)
        elif is_there:
            status_now = LinkStatus.COPIED if options.copy else LinkStatus.LINKED
            link = AgentLink(_owner(target, path), path, status_now)
        else:
            continue
        # An edited copy of a skill that has gone is the user's own skill.
        if link.status in MOVED_LINKS or (link.reason and is_there):
            repaired[skill] = replace(report, links=(*report.links, link))
    return list(repaired.values())


def _can_come_back(target: Target, copy: Path) -> bool:
    """Whether a copy has been deleted, as by `git clean`, from a folder that may be written."""
    return (
        not os.path.lexists(copy) and copy.parent.is_dir() and target.can_hold_skills(copy.parent)
    )


def _folders_to_repair(target: Target, options: LinkOptions) -> list[Path]:
    """The folders to check for broken links. Only a project's are checked out by git or moved."""
    agents = needing_links(target, options.agents) if target.project else []
    wanted = [folder for agent, folder in link_folders(target, agents) if agent in agents]
    folders = [target.folder, *wanted] if target.project else []
    return [fs.real_path(folder) for folder in folders if not _why_unusable(target, folder)]


def _lacking_skills(target: Target, folder: Path) -> dict[Path, Path]:
    """The places in a skills folder that should lead to a skill and do not, each with the skill."""
    found = {path: _meant_skill(target, path) for path in sorted(folder.glob("*"))}
    # In git, the whole folder is a link to the shared one.
    if _is_stub_of(folder, target.folder) or read_regular(folder / IGNORE_FILE) == HIDE_ALL:
        for skill in sorted(target.real_folder.glob("*")):
            if not os.path.lexists(folder / skill.name):
                found[folder / skill.name] = _meant_skill(target, skill) or skill
    return {path: skill for path, skill in found.items() if skill}


def _exposed_junctions(installed: Installed, folder: Path) -> dict[Path, Path]:
    """The junctions to the project's skills that git would commit, each with the skill."""
    exposed = filter(installed.ways.has_exposed_junction, sorted(folder.glob("*")))
    found = {path: fs.real_path(path) for path in exposed}
    return {path: real for path, real in found.items() if fs.is_inside(real, installed.target.base)}


def _meant_skill(target: Target, path: Path) -> Path | None:
    """The project's skill that a place should lead to, if it holds a link that cannot."""
    skill = target.real_folder / path.name
    if not _has_moved_away(target, path):
        skill = path
        for _ in range(2):  # An agent's link may lead to a link in the shared folder.
            if text := fs.stub_text(skill):
                skill = fs.real_path(skill.parent / text)
    inner = fs.path_inside(skill, target.base) if skill != path else None
    if not inner or ".git" in map(str.lower, inner.parts) or fs.is_inside(path.parent, skill):
        return None
    return skill if os.path.isfile(skill / SKILL_FILE) else None


def _why_unusable(target: Target, folder: Path) -> str | None:
    """Why an agent's folder cannot take links."""
    try:
        if _is_stub_of(folder, target.folder):  # A folder will take its place.
            fs.require_inside(folder.parent, target.base)
        else:
            target.check_skills_folder(folder)
    except SkillctlError as error:
        return error.message
    return None


def _is_stub_of(path: Path, folder: Path) -> bool:
    """Whether git has checked a link to that folder out as a plain file."""
    if (text := fs.stub_text(path)) is None:
        return False
    meant = Path(os.path.normpath(fs.real_path(path.parent) / text))
    return fs.place_identity(meant) == fs.place_identity(folder)


def _has_moved_away(target: Target, path: Path) -> bool:
    """Whether it is a junction to the skill's place from before the project was moved or copied."""
    if not (target.project and fs.is_junction(path)):
        return False
    old, skill = Path(fs.link_text(path)), target.folder / path.name
    is_users = old.parent.parent.parent == target.env.home
    return old.parts[-3:] == skill.parts[-3:] and not (is_users or fs.is_same(path, skill))


def needing_links(
    target: Target, agents: Sequence[Profile], meant: ForAgents = EVERY_AGENT
) -> list[Profile]:
    """The agents that need a link.

    One that reads an earlier agent's links gets none, or it would find each skill twice.
    """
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
        is_broken = _is_stub_of(path, self.target.folder / path.name) or _has_moved_away(
            self.target, path
        )
        if is_broken and (report.status is Action.REMOVED or self.is_barred):
            return AgentLink(self.agent, path, LinkStatus.REMOVED)
        if is_broken or not os.path.lexists(path):
            status = LinkStatus.COPIED if copy else LinkStatus.LINKED
            return AgentLink(self.agent, path, status) if self._wants(report) else None
        if self._leads_to_skill(path):
            return self._plan_own(report, path, copies=copy and self._wants(report))
        locked = report.after or report.before
        is_linked_folder = locked and locked.is_link and self._is_source(locked, path)
        if is_linked_folder or self._is_mount_of_skill(path):
            return AgentLink(self.agent, path, LinkStatus.UNCHANGED) if self.wanted else None
        if self.installed.stand_ins.at(path):
            return _plan_copy(self.installed, report, self.agent, path, is_barred=self.is_barred)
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
        why = "something that skillctl did not make is there, and is kept"
        return AgentLink(self.agent, path, LinkStatus.BLOCKED, why) if self.wanted else None

    @cached_property
    def _obstacle(self) -> str | None:
        return _why_unusable(self.target, self.folder)

    def _wants(self, report: SkillReport) -> bool:
        """Whether skillctl is putting or keeping the skill there, and this agent should have it."""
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
        return not fs.is_link(path) and fs.is_same(path, self.target.folder / path.name)

    def _is_old_copy(self, report: SkillReport, before: LockEntry, files: FolderFiles) -> bool:
        """Whether it has the version that is being replaced or removed."""
        is_left_behind = report.after is None or not holds_only(files, report.after.skill_files)
        return is_left_behind and holds_only(files, before.skill_files)

    def _plan_own(self, report: SkillReport, path: Path, *, copies: bool) -> AgentLink:
        if report.status is Action.REMOVED or self.is_barred:
            return AgentLink(self.agent, path, LinkStatus.REMOVED)
        if copies:
            return AgentLink(self.agent, path, LinkStatus.COPIED)
        is_exposed = self.installed.ways.has_exposed_junction(path)
        return AgentLink(
            self.agent, path, LinkStatus.LINKED if is_exposed else LinkStatus.UNCHANGED
        )

    def _leads_to_skill(self, path: Path) -> bool:
        return fs.is_link(path) and fs.place_identity(self.target.folder / path.name) in (
            fs.place_identity(path.parent / fs.link_text(path)),
            fs.identity(path),
        )

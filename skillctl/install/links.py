"""Links and copies for agents that do not read the shared skills folder.

They are derived on each machine, and never recorded in the lock. A link is skillctl's if it leads
to the skill. A copy looks like anyone's folder, so the ones it made are listed in the state folder.
"""

import os
from collections.abc import Iterable, Sequence
from dataclasses import dataclass, replace
from functools import cached_property
from pathlib import Path

from skillctl import fs
from skillctl.agents import known_agents
from skillctl.agents.shared.profile import Profile
from skillctl.config import load_config
from skillctl.errors import SkillctlError
from skillctl.install.edits import edits_of, has_same_files, holds_only, read_regular, users_files
from skillctl.install.last_installed import last_installed
from skillctl.install.plan import Change, Link, LinkStatus, Plan, Status
from skillctl.install.sources import recorded_source
from skillctl.install.target import InstallTarget
from skillctl.state.document import read_document, string_list, write_document
from skillctl.state.lock import LockEntry


@dataclass(frozen=True)
class LinkOptions:
    agents: Sequence[Profile] = ()
    """Who gets new links. Existing ones are looked after for every agent."""
    copy: bool = False


def linked_plan(
    target: InstallTarget, changes: Iterable[Change], link_options: LinkOptions
) -> Plan:
    """A plan of these changes, and of what each means for the links."""
    copies = {fs.place_identity(Path(path)) for path in read_copies(target)}
    planned = list(changes)
    wanted = needing_links(target, link_options.agents)
    for agent, folder in link_folders(target, wanted):
        link_folder = _LinkFolder(
            target, agent.id, folder, agent in wanted, link_options.copy, copies
        )
        for n, change in enumerate(planned):
            if change.path is None and (link := link_folder.plan(change)):
                planned[n] = replace(change, links=(*change.links, link))
    return Plan(target, tuple(planned))


def needing_links(target: InstallTarget, agents: Sequence[Profile]) -> list[Profile]:
    """An agent that also reads an earlier one's links would find each skill twice."""
    needing: dict[Path, Profile] = {}
    for agent in agents:
        folder = agent.link_folder(target.env, target.project) if agent.link_folder else None
        if folder and not any(place.path in needing for place in agent.places(target.env)):
            needing[folder] = agent
    return list(needing.values())


def link_folders(target: InstallTarget, wanted: Sequence[Profile]) -> list[tuple[Profile, Path]]:
    """Each folder once, with an agent that wants links there if there is one."""
    known = known_agents(load_config(target.env)).values()
    by_identity: dict[fs.Identity, tuple[Profile, Path]] = {}
    for agent in sorted(known, key=lambda agent: agent not in wanted):
        if agent.link_folder and (folder := agent.link_folder(target.env, target.project)):
            by_identity.setdefault(fs.identity(folder), (agent, folder))
    # An agent's folder may itself be the shared one, through a link or a mount.
    by_identity.pop(fs.identity(target.folder), None)
    return list(by_identity.values())


def record_copies(target: InstallTarget, made: Iterable[str], gone: Iterable[str]) -> None:
    before, dropped = set(read_copies(target)), {fs.place_identity(Path(path)) for path in gone}
    after = {path for path in before if fs.place_identity(Path(path)) not in dropped}.union(made)
    if after != before:
        write_document(_copies_file(target), {"copies": sorted(after)})


@dataclass(frozen=True)
class _LinkFolder:
    """The skills folder of one agent that needs links."""

    target: InstallTarget
    agent: str
    folder: Path
    wanted: bool
    """Whether this agent gets new links."""
    copy: bool
    copies: set[fs.Identity]
    """The copies that skillctl has made, for any agent."""

    def plan(self, change: Change) -> Link | None:
        """What a change means for the skill's link in this folder."""
        path = self.folder / change.name
        # A copy of a linked skill would miss its author's next edit.
        copy = self.copy and not (change.after and change.after.is_link)
        if self._obstacle:
            blocked = Link(self.agent, path, LinkStatus.BLOCKED, self._obstacle)
            return blocked if self._wants(change) else None
        if not os.path.lexists(path):
            status = LinkStatus.COPIED if copy else LinkStatus.LINKED
            return Link(self.agent, path, status) if self._wants(change) else None
        if self._leads_to_skill(path):
            return self._plan_own(change, path, copies=copy and self._wants(change))
        locked = change.after or change.before
        is_linked_folder = locked and locked.is_link and self._is_source(locked, path)
        if is_linked_folder or self._is_mount_of_skill(path):
            return Link(self.agent, path, LinkStatus.UNCHANGED) if self.wanted else None
        if not path.is_symlink() and fs.identity(path) in self.copies:
            return self._plan_own_copy(change, path)
        if change.after and self._wants(change) and holds_only(path, change.after):
            # A teammate's committed copy: --copy takes it over.
            takes_over = self.copy and not self._is_source(change.after, path)
            return Link(self.agent, path, LinkStatus.COPIED if takes_over else LinkStatus.UNCHANGED)
        if change.trashes and change.before and self._is_old_copy(change, change.before, path):
            why = "skillctl has no record of making this copy, so it stays as it was"
            return Link(self.agent, path, LinkStatus.BLOCKED, why)
        why = self._why_taken(path)
        return Link(self.agent, path, LinkStatus.BLOCKED, why) if self.wanted else None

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

    def _wants(self, change: Change) -> bool:
        """Whether the skill will be there by skillctl's doing, and this agent should have it."""
        folder = self.target.folder / change.name
        is_linked = change.after and change.after.is_link and folder.is_dir()
        present = change.write or is_linked or fs.is_real_folder(folder)
        is_ours = change.after or change.from_trash or change.status is Status.CREATED
        return bool(self.wanted and is_ours and present)

    def _is_source(self, locked: LockEntry, path: Path) -> bool:
        """Whether the skill is installed from this very folder, which must then stay."""
        root = recorded_source(locked, self.target.base).local_path
        return root is not None and fs.is_inside(root / locked.path, path)

    def _is_mount_of_skill(self, path: Path) -> bool:
        return not path.is_symlink() and fs.is_same(path, self.target.folder / path.name)

    def _is_old_copy(self, change: Change, before: LockEntry, path: Path) -> bool:
        """Whether it has the version that is being replaced or removed."""
        is_left_behind = change.after is None or not holds_only(path, change.after)
        return is_left_behind and holds_only(path, before)

    def _plan_own_copy(self, change: Change, path: Path) -> Link:
        """A copy is edited unless it equals the skill as it is, as locked or as last installed."""
        folder, locked = self.target.folder / change.name, change.before
        if (locked and _is_copy_of(locked, path, folder)) or has_same_files(path, folder):
            is_new = change.write is not None or change.status is Status.PATCHED
            return self._plan_own(change, path, copies=is_new)
        installed = last_installed(self.target).get(change.name)
        if installed and _is_copy_of(installed, path, folder):
            return self._plan_own(change, path, copies=change.write is not None or folder.is_dir())
        return Link(self.agent, path, LinkStatus.BLOCKED, "this copy was edited, and is kept")

    def _plan_own(self, change: Change, path: Path, *, copies: bool) -> Link:
        if change.status is Status.REMOVED:
            return Link(self.agent, path, LinkStatus.REMOVED)
        if copies and change.after and change.after.is_link:
            return Link(self.agent, path, LinkStatus.LINKED)
        return Link(self.agent, path, LinkStatus.COPIED if copies else LinkStatus.UNCHANGED)

    def _leads_to_skill(self, path: Path) -> bool:
        return path.is_symlink() and fs.place_identity(self.target.folder / path.name) in (
            fs.place_identity(path.parent / os.readlink(path)),
            fs.identity(path),
        )


def _is_copy_of(version: LockEntry, copy: Path, skill: Path) -> bool:
    """Whether a copy is unedited, and has no ignored file that the skill's own folder lacks."""
    if version.is_link or edits_of(copy, version):
        return False
    return all(os.path.lexists(skill / path) for path in users_files(copy, version))


def _copies_file(target: InstallTarget) -> Path:
    return target.record_file("copies.json")


def read_copies(target: InstallTarget) -> list[str]:
    file, move = _copies_file(target), target.pending_move
    copies = string_list(read_document(file), "copies", file)
    return list(map(move.apply, copies)) if move and file.parent != target.state_dir else copies

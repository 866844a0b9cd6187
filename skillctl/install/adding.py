"""Plan what `add` writes: each selected skill as a copy or a link, and the agents it is for."""

from collections.abc import Sequence
from contextlib import suppress
from dataclasses import replace
from typing import NamedTuple

from skillctl.agents import choice_ids
from skillctl.agents.shared.profile import Profile
from skillctl.catalog.snapshot import Snapshot
from skillctl.changes.steps import NewFolder
from skillctl.errors import SkillctlError, from_os_error
from skillctl.files.edits import (
    lost_execute_bits,
)
from skillctl.files.ignored import ignored_among
from skillctl.install.agent_links import LinkOptions, with_links
from skillctl.install.editable import link_report
from skillctl.install.fetch import FetchedSkill, fetch_skill
from skillctl.install.follows import (
    Followed,
)
from skillctl.install.installed import Installed
from skillctl.install.patches.merge import with_locked_patch
from skillctl.install.planning import placing, with_execute_bits
from skillctl.install.private import (
    in_the_way,
    in_the_way_error,
    new_folder,
    private_remarks,
)
from skillctl.install.report import (
    Action,
    Condition,
    SkillReport,
    no_change,
)
from skillctl.sources import SourceTree
from skillctl.sources.contents import FileRemark, SkillContents, prefetch_all
from skillctl.sources.selection import Selection
from skillctl.state.lock import EVERY_AGENT, NO_AGENT, ForAgents, LockEntry
from skillctl.state.target import Target
from skillctl.words import first_few


class AddRequest(NamedTuple):
    address: str
    patterns: Sequence[str] = ()
    ref: str | None = None
    with_needed: bool = False
    link: bool = False
    """Link each skill's folder in place of copying it."""
    all_agents: bool = False
    """Give the skills to every agent, even those that were installed for only some."""
    exclude: Sequence[str] = ()
    new_name: str | None = None
    """Install the one selected skill under this name."""
    take_all: bool = False
    """Take every skill that the source publishes, with no question which."""
    follow: bool = False
    """Write a `[[follow]]` table, so that `update` takes and drops skills as the source does."""


def fetch_selected(target: Target, tree: SourceTree, selection: Selection) -> list[FetchedSkill]:
    """Fetch and hash the selected skills. One that cannot be taken moves to `left_out`."""
    prefetch_all(tree, (chosen.contents for chosen in selection.selected))
    fetched = []
    for chosen in list(selection.selected):
        found, contents = chosen
        try:
            fetched.append(fetch_skill(target, found.name, contents))
        except (SkillctlError, PermissionError) as error:
            selection.selected.remove(chosen)
            selection.leave(found, from_os_error(error))
    return fetched


def plan_add(
    snapshot: Snapshot,
    installed: Installed,
    fetched: Sequence[FetchedSkill],
    request: AddRequest,
    link_options: LinkOptions,
    followed: Followed | None = None,
) -> list[SkillReport]:
    lock, plan_one = installed.lock, _as_link if request.link else _as_copy
    named = snapshot.agents if snapshot.named_agents else ()
    reports = []
    for new in fetched:
        report = plan_one(installed, new, before := lock.get(new.name))
        agents = EVERY_AGENT if request.all_agents else _agents_after(before, new.locked, named)
        if followed:
            agents = followed.agents_for(None if named or request.all_agents else before)
        if report.status is Condition.UNCHANGED and agents != report.agents:
            report = replace(report, status=Action.RECORDED)
        is_failed = report.status is Condition.FAILED
        reports.append(report if is_failed else replace(report, new_agents=agents))
    return with_links(installed, reports, link_options)


def _agents_after(before: LockEntry | None, new: LockEntry, named: Sequence[Profile]) -> ForAgents:
    """The agents that a skill will be for.

    Adding it again adds the named agents, and drops none.
    """
    agents = before.agents if before else EVERY_AGENT
    if named and not (before and before.source == new.source):
        agents = NO_AGENT
    for agent in named:
        agents = agents.adding(agent.id, choice_ids(agent))
    return agents


def _as_link(installed: Installed, new: FetchedSkill, before: LockEntry | None) -> SkillReport:
    """Plan a linked skill. Its entry records no files, since they are meant to change."""
    after = LockEntry(new.locked.source, None, None, new.locked.path, {}, is_link=True)
    return link_report(installed, new.name, before, after)


def _as_copy(installed: Installed, new: FetchedSkill, before: LockEntry | None) -> SkillReport:
    target = installed.target
    if before and before.patch and not before.unpatched.changes_to(new.locked):
        with suppress(SkillctlError):  # A patch that cannot be used is dropped, as the plan says.
            new = with_locked_patch(target, new, before)
    name, contents, after = new.name, new.contents, new.locked
    destination = target.folder / name
    remarks = (*contents.remarks, *(_never_committed(contents) if target.project else ()))
    report = SkillReport(name, Action.INSTALLED, before, after, remarks=remarks)
    if not installed.is_present(name):
        return placing(installed, report, NewFolder(), contents.as_files())
    old = installed.skill(name, before) if before else None
    edits = old.local_edits if old else None
    is_same = before is not None and not before.changes_to(after)
    # Differing hashes may be a fix of line ends, which a comparison with the disk would miss.
    is_new_release = before and not edits and not is_same
    if is_new_release or installed.skill(name, after).edits:
        folder = NewFolder()
        # Private files may hold secrets, so they are carried over only within one source.
        if old and old.version.source == after.source:
            if displaced := in_the_way(old, after):
                return no_change(name, Condition.FAILED, before, in_the_way_error(name, displaced))
            folder = new_folder(old, after.files)
            remarks += private_remarks(old, after, ())
        elif old:
            reason = "yours is private and goes to the trash, since this is another source"
            remarks += tuple(FileRemark(path, reason) for path in old.private)
        report = replace(report, status=Action.REPLACED, edits=edits, remarks=remarks)
        return placing(installed, report, folder, contents.as_files())
    report = with_execute_bits(target, report, lost_execute_bits(destination, after.skill_files))
    if before and is_same and before.has_origin_of(after):
        status = Action.REPAIRED if report.sets_execute_bits else Condition.UNCHANGED
        return replace(report, status=status, after=before)
    return replace(report, status=Action.RECORDED)


def _never_committed(contents: SkillContents) -> list[FileRemark]:
    """A remark if the skill's own `.gitignore` names its files, which a clone would then lack."""
    ignored = sorted(ignored_among(None, contents.files, contents.read_if_present))
    reason = f"its own .gitignore names {first_few(ignored, 3)}, which a clone gets from sync"
    return [FileRemark(".", reason)] if ignored else []

"""The steps that put a skill in place or take it away, with its links, its patch and its entry.

A command's planner says what becomes of each skill's own place. `completed` adds what follows.
"""

import os
import stat
from collections.abc import Iterable, Iterator
from dataclasses import replace
from pathlib import Path

import msgspec

from skillctl import fs
from skillctl.changes.linking import Way
from skillctl.changes.preflight import Preflight, cause_of
from skillctl.changes.steps import (
    Copy,
    InstalledStep,
    InTrash,
    Link,
    LockStep,
    ModeStep,
    NewFolder,
    Placed,
    PlaceStep,
    Plan,
    Step,
    StoredEntry,
    link_at,
    of_kind,
)
from skillctl.env import git_root
from skillctl.files.content import FileContent, Files
from skillctl.files.ignored import HIDE_ALL, IGNORE_FILE
from skillctl.install.installed import Installed
from skillctl.install.patches.file import patch_plan
from skillctl.install.report import (
    MOVED_LINKS,
    Action,
    AgentLink,
    Condition,
    LinkStatus,
    SkillReport,
    no_change,
)
from skillctl.local_git import repository_at, tracked_paths
from skillctl.state.lock import EVERY_AGENT, LockEntry, entry_json, has_lock
from skillctl.state.machine import needs_originals, originals_file
from skillctl.state.stand_ins import StandIn
from skillctl.state.target import Target


def placing(
    installed: Installed,
    report: SkillReport,
    new: Placed | None,
    files: Files | None = None,
    *,
    over_link: bool = False,
) -> SkillReport:
    """Put `new` at the skill's place, or with None nothing. What is there goes to the trash.

    With `over_link`, a link that is there is simply replaced, and so is what stands in for one.
    """
    path = fs.real_place(report.path) if report.path else installed.target.real_folder / report.name
    before: Placed | None = link_or_stand_in(installed, path) if over_link else None
    if before is None and os.path.lexists(path):
        skill = report.before and installed.skill(report.name, report.before)
        version = (skill.stale_version or skill.made_from) if skill else None
        if report.before and version:
            version = replace(version, agents=report.before.agents)
        before = InTrash(
            "replaced" if new else "removed",
            _stored(version),
            stand_in=installed.stand_ins.at(path),
        )
    if before is None and new is None:
        return report
    step = PlaceStep(report.name, path, before, new)
    return _adding(report, Plan((step,), {} if files is None else {path: files}))


def link_or_stand_in(installed: Installed, path: Path) -> Link | Copy | None:
    """What is at a place, if it holds no files of its own."""
    if installed.stand_ins.is_unedited(path):
        return Copy(stand_in=installed.stand_ins.at(path))
    if (text := fs.stub_text(path)) and ("/" in text or os.sep in text):
        return Link(text, is_stub=True)
    return link_at(path)


def leading_to(
    installed: Installed, place: Path, folder: Path, text: str, *, copy: bool = False
) -> Link | Copy:
    """A link with that text if one can be made, else a junction, else a copy of `folder`."""
    if not copy and (way := installed.ways.at(place)) is not Way.COPY:
        if way is Way.LINK:
            return Link(text)
        return Link(os.path.normpath(place.parent / text), is_junction=True)
    # A copy that nobody asked for is hidden from git, unless git has its files already.
    if known := installed.stand_ins.recorded.get(place):
        is_hidden = known.is_hidden
    else:
        is_forced = not copy or os.path.isfile(place)
        is_hidden = is_forced and _is_new_to_git(place)
    return Copy(folder, hides_private=True, stand_in=StandIn(folder, is_hidden=is_hidden))


def _is_new_to_git(place: Path) -> bool:
    if (top := git_root(place.parent)) is None:
        return False
    if not os.path.isdir(place):
        return True
    inner = place.relative_to(top)
    return f"{inner.as_posix()}/" not in tracked_paths(repository_at(top), inner.parent.as_posix())


def with_patch(target: Target, report: SkillReport, patch: bytes | None) -> SkillReport:
    """Write its patch file, if there is a new one."""
    return report if patch is None else _adding(report, patch_plan(target, report.name, patch))


def with_execute_bits(target: Target, report: SkillReport, paths: Iterable[str]) -> SkillReport:
    files = (target.real_folder / report.name / path for path in paths)
    return _adding(report, Plan(tuple(execute_step(report.name, file) for file in files)))


def execute_step(skill: str, file: Path) -> ModeStep:
    """Let everyone who may read the file run it."""
    mode = stat.S_IMODE(file.stat().st_mode)
    return ModeStep(skill, file, mode, mode | (mode & 0o444) >> 2)


def with_spares(target: Target, report: SkillReport, spares: Iterable[Path]) -> SkillReport:
    """Take further copies of the skill to the trash."""
    going = InTrash("removed", spare_of=fs.real_place(report.place(target)))
    steps = (PlaceStep(report.name, fs.real_place(path), going, None, True) for path in spares)
    return _adding(report, Plan(tuple(steps)))


def with_trash_details(report: SkillReport, **lost: object) -> SkillReport:
    """Record in the skill's trash item what else is removed, for `restore` to bring back."""
    own = report.own_step
    if not (own and isinstance(own.before, InTrash)):
        return report
    noted = msgspec.structs.replace(own, before=msgspec.structs.replace(own.before, **lost))
    steps = tuple(noted if step is own else step for step in report.plan.steps)
    return replace(report, plan=replace(report.plan, steps=steps))


def completed(installed: Installed, reports: Iterable[SkillReport]) -> list[SkillReport]:
    """Each skill with all its steps. One that the disk would refuse is `failed`, and has none."""
    target = installed.target
    preflight, finished = Preflight(target), []
    for report in reports:
        whole = _with_link_steps(installed, report)
        if whole.after and whole.after.agents != whole.agents:
            whole = replace(whole, after=replace(whole.after, agents=whole.agents))
        if whole.drops_patch:
            whole = _adding(whole, patch_plan(target, report.name, None))
        whole = _without_obstacles(preflight, whole)
        finished.append(_adding(whole, Plan(tuple(_record_steps(installed, whole)))))
    return _with_new_lock(installed, _with_folders_for_stubs(finished))


def _with_folders_for_stubs(reports: list[SkillReport]) -> list[SkillReport]:
    """Make a folder where git has checked the link for an agent's whole folder out as a file."""
    seen: set[Path] = set()
    for number, report in enumerate(reports):
        folders = {step.path.parent for step in of_kind(report.plan.steps, PlaceStep)} - seen
        seen |= folders
        for folder in sorted(folders):
            if text := fs.stub_text(folder):
                step = PlaceStep(report.name, folder, Link(text, is_stub=True), NewFolder(), True)
                first = Plan((step,), {folder: {IGNORE_FILE: FileContent(HIDE_ALL)}})
                reports[number] = replace(report, plan=first + reports[number].plan)
    return reports


def _with_new_lock(installed: Installed, reports: list[SkillReport]) -> list[SkillReport]:
    """If the lock is missing, forget the last installed skills.

    Otherwise `sync` would trash them for not being in the new lock.
    """
    target, names = installed.target, {report.name for report in reports}
    first = next((report for report in reports if report.after != report.before), None)
    if first is None or installed.lock or has_lock(target.env, target.scope):
        return reports
    forgotten = tuple(
        InstalledStep(name, _stored(version), None)
        for name, version in installed.last_versions.items()
        if name not in names
    )
    return [_adding(report, Plan(forgotten)) if report is first else report for report in reports]


def _adding(report: SkillReport, plan: Plan) -> SkillReport:
    return replace(report, plan=report.plan + plan) if plan.steps else report


def _stored(entry: LockEntry | None) -> StoredEntry | None:
    return entry_json(entry) if entry else None


def _with_link_steps(installed: Installed, report: SkillReport) -> SkillReport:
    """Add the links' steps after the skill's own, which may copy a folder that a link replaces."""
    steps, links, had = list(report.plan.steps), [], {}
    spares = {step.path: n for n, step in enumerate(steps) if isinstance(step, PlaceStep)}
    for link in report.links:
        if link.status not in MOVED_LINKS:
            links.append(link)
            continue
        place = installed.real_folder(link.path.parent) / link.path.name
        after = _new_link(installed, report, link, place)
        status = LinkStatus.COPIED if isinstance(after, Copy) else link.status
        is_junction = isinstance(after, Link) and after.is_junction
        was_copy = status is LinkStatus.REMOVED and fs.is_real_folder(place)
        links.append(link._replace(status=status, is_junction=is_junction, was_copy=was_copy))
        if place in spares and place in report.spares:
            steps[spares[place]] = msgspec.structs.replace(steps[spares[place]], after=after)
            continue
        before = _old_link(installed, report, place)
        steps.append(PlaceStep(report.name, place, before, after, is_extra=True))
        # `restore` makes a copy again only if the user chose a copy.
        is_copy = not isinstance(before, Link)
        had[link.agent] = is_copy and installed.ways.at(place) is not Way.COPY
    plan = replace(report.plan, steps=tuple(steps))
    return _noting_links(replace(report, plan=plan, links=tuple(links)), had)


def _noting_links(report: SkillReport, had: dict[str, bool]) -> SkillReport:
    is_removed = report.status is Action.REMOVED and report.path is None
    return with_trash_details(report, links=had) if is_removed else report


def _new_link(
    installed: Installed, report: SkillReport, link: AgentLink, place: Path
) -> Placed | None:
    if link.status is LinkStatus.REMOVED:
        return None
    target = installed.target
    skill = fs.real_place(report.path) if report.path else target.real_folder / report.name
    locked = None if report.path else report.after
    folder = linked_folder(target, locked) if locked and locked.is_link else skill
    text = fs.relative_path(skill, place.parent)
    return leading_to(installed, place, folder, text, copy=link.status is LinkStatus.COPIED)


def linked_folder(target: Target, locked: LockEntry) -> Path:
    """The author's folder, for a skill that `add --link` installed."""
    return fs.real_path(target.base / locked.source / locked.path)


def _old_link(installed: Installed, report: SkillReport, place: Path) -> Placed | None:
    if not fs.is_real_folder(place):
        return link_or_stand_in(installed, place)
    copy = installed.stand_ins.at(place)
    # With the skill's own folder gone, an agent's copy may be the last one anywhere.
    is_last = report.status is Action.REMOVED and not report.trashes
    return InTrash("removed", stand_in=copy) if is_last else Copy(stand_in=copy)


def _without_obstacles(preflight: Preflight, report: SkillReport) -> SkillReport:
    """A link that cannot be made is `blocked`. Any other obstacle fails the skill."""
    steps, blocked = [], {}
    for step in report.plan.steps:
        if (error := preflight.obstacle(step, report.plan)) is None:
            steps.append(step)
        # Only a plain link may be skipped. Otherwise an agent would lose its copy, or keep an
        # outdated one.
        elif _is_only_a_link(step) and isinstance(step, PlaceStep) and not report.spares:
            blocked[step.path] = cause_of(error)
        else:
            failed = no_change(report.name, Condition.FAILED, report.before, error)
            return replace(failed, path=report.path)
    if not blocked:
        return report
    links = tuple(
        link._replace(status=LinkStatus.BLOCKED, reason=why)
        if (why := blocked.get(fs.real_place(link.path)))
        else link
        for link in report.links
    )
    return replace(report, plan=replace(report.plan, steps=tuple(steps)), links=links)


def _is_only_a_link(step: Step) -> bool:
    return isinstance(step, PlaceStep) and step.is_extra and not fs.is_real_folder(step.path)


def _record_steps(installed: Installed, report: SkillReport) -> Iterator[Step]:
    """Its entry in the lock, and this machine's note of the version that it has."""
    name, after = report.name, report.after
    if after != report.before:
        yield LockStep(name, installed.target.lock_file, _stored(report.before), _stored(after))
    noted = installed.last_versions.get(name)
    after = after and replace(after, agents=EVERY_AGENT)  # The note is about its files alone.
    lacks_files = (
        after
        and needs_originals(after)
        and not os.path.exists(originals_file(installed.target, name))
    )
    if report.path is None and (after != noted or lacks_files) and _is_as_locked(installed, report):
        yield InstalledStep(name, _stored(noted), _stored(after))


def _is_as_locked(installed: Installed, report: SkillReport) -> bool:
    """Whether the skill's place will hold the version in `after`, with or without edits to it."""
    folder = installed.target.folder / report.name
    if report.after is None:
        return report.trashes or not folder.exists()
    # After `patch --drop`, `sync` must take the skill for edited, and not for stale.
    if report.writes or report.status in (Action.ADOPTED, Action.UNPATCHED):
        return True
    skill = installed.skill(report.name, report.after)
    return bool(report.after.files) and not skill.edits and not skill.stale_version

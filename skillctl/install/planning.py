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
from skillctl.changes.preflight import Preflight, why_alone
from skillctl.changes.steps import (
    Copy,
    InstalledStep,
    InTrash,
    Link,
    LockStep,
    ModeStep,
    Placed,
    PlaceStep,
    Plan,
    Step,
    StoredEntry,
)
from skillctl.files.content import Files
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
from skillctl.state.lock import EVERY_AGENT, LockEntry, entry_json, has_lock
from skillctl.state.machine import needs_originals, originals_file, read_copies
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

    With `over_link`, a link that is there is simply replaced.
    """
    path = fs.real_place(report.path) if report.path else installed.target.real_folder / report.name
    before: Placed | None = None
    if over_link and os.path.islink(path):
        before = Link(os.readlink(path))
    elif os.path.lexists(path):
        skill = report.before and installed.skill(report.name, report.before)
        version = (skill.stale_version or skill.made_from) if skill else None
        if report.before and version:
            version = replace(version, agents=report.before.agents)
        before = InTrash("replaced" if new else "removed", _stored(version))
    if before is None and new is None:
        return report
    step = PlaceStep(report.name, path, before, new)
    return _adding(report, Plan((step,), {} if files is None else {path: files}))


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


def remembering(report: SkillReport, **lost: object) -> SkillReport:
    """Note on the skill's item in the trash what goes with it, for `restore` to bring back."""
    own = report.own_step
    if not (own and isinstance(own.before, InTrash)):
        return report
    noted = msgspec.structs.replace(own, before=msgspec.structs.replace(own.before, **lost))
    steps = tuple(noted if step is own else step for step in report.plan.steps)
    return replace(report, plan=replace(report.plan, steps=steps))


def completed(installed: Installed, reports: Iterable[SkillReport]) -> list[SkillReport]:
    """Each skill with all its steps. One that the disk would refuse is `failed`, and has none."""
    target = installed.target
    copies = {fs.place_identity(path) for path in read_copies(target)}
    preflight, finished = Preflight(target), []
    for report in reports:
        whole = _with_link_steps(target, report, copies)
        if whole.after and whole.after.agents != whole.agents:
            whole = replace(whole, after=replace(whole.after, agents=whole.agents))
        if whole.drops_patch:
            whole = _adding(whole, patch_plan(target, report.name, None))
        whole = _without_obstacles(preflight, whole)
        finished.append(_adding(whole, Plan(tuple(_record_steps(installed, whole)))))
    return _starting_afresh(installed, finished)


def _starting_afresh(installed: Installed, reports: list[SkillReport]) -> list[SkillReport]:
    """A new lock has not lost the skills of a missing one, so `sync` must not trash those."""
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


def _with_link_steps(target: Target, report: SkillReport, copies: set[fs.Identity]) -> SkillReport:
    """They follow the skill's own step: a folder that it was copied from may go only after that."""
    if not (links := [link for link in report.links if link.status in MOVED_LINKS]):
        return _noting_links(report, {})
    skill = fs.real_place(report.path) if report.path else target.real_folder / report.name
    steps, had = list(report.plan.steps), {}
    spares = {step.path: n for n, step in enumerate(steps) if isinstance(step, PlaceStep)}
    for link in links:
        place = fs.real_place(link.path)
        step = PlaceStep(report.name, place, None, _new_link(link, place, skill), is_extra=True)
        if place in spares and place in report.spares:
            steps[spares[place]] = msgspec.structs.replace(steps[spares[place]], after=step.after)
            continue
        before = _old_link(report, place, is_agents=fs.place_identity(place) in copies)
        steps.append(msgspec.structs.replace(step, before=before))
        had[link.agent] = not isinstance(before, Link)
    return _noting_links(replace(report, plan=replace(report.plan, steps=tuple(steps))), had)


def _noting_links(report: SkillReport, had: dict[str, bool]) -> SkillReport:
    is_removed = report.status is Action.REMOVED and report.path is None
    return remembering(report, links=had) if is_removed else report


def _new_link(link: AgentLink, place: Path, skill: Path) -> Placed | None:
    if link.status is LinkStatus.REMOVED:
        return None
    copy = Copy(skill, is_agents=True, hides_private=True)
    if link.status is LinkStatus.COPIED:
        return copy
    # No relative path leads to another drive.
    text = os.path.relpath(skill, place.parent) if skill.drive == place.drive else str(skill)
    return Link(text, or_copy=copy)


def _old_link(report: SkillReport, place: Path, *, is_agents: bool) -> Placed | None:
    if os.path.islink(place):
        return Link(os.readlink(place))
    if not os.path.lexists(place):
        return None
    # With the skill's own folder gone, an agent's copy may be the last one anywhere.
    is_last = report.status is Action.REMOVED and not report.trashes
    return InTrash("removed") if is_last else Copy(is_agents=is_agents)


def _without_obstacles(preflight: Preflight, report: SkillReport) -> SkillReport:
    """A link that cannot be made is `blocked`. Any other obstacle fails the skill."""
    steps, blocked = [], {}
    for step in report.plan.steps:
        if (error := preflight.obstacle(step, report.plan)) is None:
            steps.append(step)
        # A copy's agent would lose it for nothing, or go on loading one that is out of date.
        elif _is_only_a_link(step) and isinstance(step, PlaceStep) and not report.spares:
            blocked[step.path] = why_alone(error)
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

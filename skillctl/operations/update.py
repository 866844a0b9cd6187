"""`update`: bringing installed skills up to date with their sources."""

from collections.abc import Callable, Iterable, Iterator, Mapping, Sequence
from contextlib import ExitStack
from dataclasses import dataclass, replace
from functools import partial
from pathlib import Path
from typing import NamedTuple

from skillctl.catalog.capabilities import Capabilities
from skillctl.catalog.licences import LicenceChange
from skillctl.catalog.snapshot import Snapshot
from skillctl.changes.steps import Plan
from skillctl.errors import USAGE, SkillctlError
from skillctl.files.compare import WHOLE, Edits
from skillctl.files.private import private_files
from skillctl.files.source_files import NO_SOURCE
from skillctl.files.spelling import on_disk, respelled
from skillctl.files.walk import files_in, read_error, read_regular
from skillctl.install.agent_links import LinkOptions, with_links
from skillctl.install.diffs import file_diff
from skillctl.install.editable import lost_folder
from skillctl.install.fetch import (
    FetchedSkill,
    FetchFailure,
    FetchResults,
    RecordedOrigin,
    fetch_all,
    require_same_lock,
)
from skillctl.install.following import FollowedState, fetch_followed, plan_going, plan_new
from skillctl.install.follows import Followed, config_plan, read_follows, with_followed_names
from skillctl.install.installed import Installed, InstalledSkill
from skillctl.install.lookup import managed_named
from skillctl.install.new_skills import (
    NewerRelease,
    NewSkills,
    changed_licences,
    new_capabilities,
    new_skills,
    newer_releases,
)
from skillctl.install.outside import OutsideSources, outside_sources, unseen_outside_sources
from skillctl.install.patches.git import Conflict
from skillctl.install.patches.merge import LOST_BASE, ConflictResolver, OnConflict, carry_patches
from skillctl.install.patches.own_edits import edit_hint
from skillctl.install.planning import placing, with_patch
from skillctl.install.private import (
    in_the_way,
    in_the_way_error,
    new_folder,
    private_remarks,
)
from skillctl.install.report import (
    Action,
    Condition,
    InstallResult,
    SkillReport,
    no_change,
)
from skillctl.operations.installing import (
    InstallOptions,
    keeping_choices,
    open_nearest,
    run_install,
)
from skillctl.shell import Command, Hint, skillctl_command
from skillctl.skillfile import SKILL_FILE
from skillctl.skillfile.reader import parse_bytes
from skillctl.sources import Fetcher, Source, recorded_source
from skillctl.sources.contents import FileRemark
from skillctl.state.lock import LockEntry
from skillctl.state.target import Target
from skillctl.words import plural

Diffs = Mapping[str, Sequence[str]]
"""The lines of a unified diff for each skill, by name."""


CHANGING = (Action.UPDATED, Action.INSTALLED, Action.REMOVED)
"""What `update` asks about."""
_NOT_SHOWN = FileRemark(
    ".", "its source is outside the project, so its text is not shown unasked, nor its new files"
)


class UpdateQuestion(NamedTuple):
    result: InstallResult
    capabilities: Mapping[str, Capabilities]
    """What is new in each skill, by name."""
    licences: Mapping[str, LicenceChange]
    diffs: Diffs
    """Empty unless they were asked for beforehand."""
    make_diffs: Callable[[], Diffs]
    outside: OutsideSources | None


@dataclass(frozen=True, kw_only=True)
class UpdateResult(InstallResult):
    diffs: Diffs
    capabilities: Mapping[str, Capabilities]
    """What is new in each skill, by name."""
    licences: Mapping[str, LicenceChange]
    new_skills: Sequence[NewSkills]
    newer: Sequence[NewerRelease]
    is_check: bool
    was_asked: bool
    """Whether the user has already seen the plan, and agreed to it."""
    command: Command
    """The update that a check stands for, with the same skills."""

    @property
    def errors(self) -> list[SkillctlError]:
        if not (outdated := self.having(Condition.OUTDATED)):
            return super().errors
        message = f"{plural(len(outdated), 'skill is', 'skills are')} outdated"
        hint = Hint(self.command, " applies the changes")
        if edited := [report.name for report in outdated if report.edits]:
            patch = skillctl_command("patch", *edited, flags=[f"--{self.target.scope}"])
            hint = Hint(patch, " keeps the edits; then ", hint)
        # Whether edits conflict is known only once they are a patch.
        if edited or any(report.conflicts for report in outdated):
            hint = Hint(hint, ", except where a patch conflicts")
        return [*super().errors, SkillctlError("outdated", message, hint)]


def update_skills(
    snapshot: Snapshot,
    patterns: Sequence[str],
    options: InstallOptions,
    fetcher: Fetcher,
    ask: Callable[[UpdateQuestion], None],
    *,
    ref: str | None,
    latest: bool = False,
    check: bool,
    diff: bool,
    force: bool,
    resolver: ConflictResolver | None = None,
) -> UpdateResult:
    """Bring skills up to date with their sources. It asks before it changes any skill's files.

    A pattern may be a source, which stands for its skills. `check` is a dry run that reports as
    outdated what would be updated.
    """
    options = replace(options, dry_run=options.dry_run or check)
    target = open_nearest(snapshot, options)
    at_start, fetcher = Installed(target), fetcher.for_scope(target)
    every_follow = read_follows(target)
    named, words = with_followed_names(at_start, every_follow, patterns)
    entries = managed_named(snapshot, at_start, words) if words or not patterns else {}
    follows = named if patterns else every_follow
    if ref is not None or latest:
        follows += [
            followed
            for followed in _follows_meant(at_start, every_follow, entries)
            if followed not in follows
        ]
    unfollowed = {
        name: locked
        for name, locked in entries.items()
        if not any(followed.holds(locked) for followed in follows)
    }
    if ref is not None and len(follows) + bool(unfollowed) > 1:
        raise _several_sources()
    typed = (
        [*(followed.source.address_to_repeat for followed in named), *unfollowed]
        if patterns
        else []
    )
    diffs: dict[str, list[str]] = {}
    capabilities: dict[str, Capabilities] = {}
    licences: dict[str, LicenceChange] = {}
    hidden: dict[str, list[FileRemark]] = {}

    def plan_skills(installed: Installed) -> list[SkillReport]:
        require_same_lock(installed, entries)
        reports = plan_update(installed, unfollowed, fetched, force=force)
        for state in states:
            reports += _plan_followed(installed, state, fetched, options.links(snapshot), force)
        has_consent = options.yes and not options.dry_run
        for name in () if has_consent else unseen_outside_sources(installed, reports):
            if isinstance(new := fetched[name], FetchedSkill):
                hidden[name] = _source_remarks(installed, new)
        shown = [report for report in reports if report.name not in hidden]
        # Compare now, while the old files are still in place.
        licences.update(changed_licences(target, shown, fetched))
        capabilities.update(new_capabilities(target, shown, fetched))
        if diff:
            diffs.update(diffs_of(target, shown, fetched))
        return reports

    if resolver and not force:
        resolver = _unless_edited(at_start, resolver)

    def ask_about(result: InstallResult) -> None:
        make_diffs = partial(diffs_of, target, result.skills, fetched)
        outside = outside_sources(result)
        shown = _withholding(result, hidden)
        ask(UpdateQuestion(shown, capabilities, licences, diffs, make_diffs, outside))

    locations = locations_to_update(target, entries, ref, latest=latest)
    with ExitStack() as stack:
        locations = {name: origin for name, origin in locations.items() if name in unfollowed}
        unpatched = dict(stack.enter_context(fetch_all(target, fetcher, locations)))
        gained = list(new_skills(at_start, unpatched, fetcher))
        states = []
        for followed in follows:
            source = _at_wanted_ref(at_start, followed, ref, latest)
            states.append(fetch_followed(at_start, followed, source, fetcher, stack, unpatched))
            unpatched |= states[-1].fetched
        followed_names = {
            name for followed in every_follow for name in followed.skills_in(at_start.lock)
        }
        followed_names.update(name for state in states for name in state.new)
        newer = newer_releases(target, unpatched, followed_names)
        fetched = carry_patches(target, entries, unpatched, fetcher, resolver)
        moved = [
            (state.followed.table, state.followed.table._replace(ref=state.opened.ref))
            for state in states
            if state.opened and state.opened.ref != state.followed.source.ref and (ref or latest)
        ]
        if check:  # A skill is outdated whether or not it could be replaced here.
            reports = plan_skills(Installed(target))
            result = InstallResult(target, list(map(_as_checked, reports)))
        else:
            choose = keeping_choices(snapshot, target, options, only_changed=True)
            result = run_install(
                target,
                plan_skills,
                choose,
                options,
                ask_about,
                _updates,
                edit_config=lambda installed, skills: config_plan(target, moved),
            )
    result = replace(result, follow_problems=[why for state in states for why in state.problems])
    return UpdateResult(
        **_withholding(result, hidden).fields,
        diffs=diffs,
        capabilities=capabilities,
        licences=licences,
        new_skills=gained,
        newer=newer,
        is_check=check,
        was_asked=_updates(result) and options.may_ask,
        command=skillctl_command("update", *typed, flags=[f"--{target.scope}"]),
    )


def _withholding(result: InstallResult, hidden: Mapping[str, list[FileRemark]]) -> InstallResult:
    """The result without the source's text for the skills in `hidden`, which has their remarks."""

    def shown(report: SkillReport) -> SkillReport:
        if report.name not in hidden:
            return report
        remarks = (remark for remark in report.remarks if remark not in hidden[report.name])
        return replace(
            report,
            upstream=report.upstream and replace(report.upstream, added=()),
            conflicts=tuple(conflict._replace(lines=()) for conflict in report.conflicts),
            remarks=(*remarks, _NOT_SHOWN),
        )

    return replace(result, skills=list(map(shown, result.skills)))


def _follows_meant(
    installed: Installed, follows: Sequence[Followed], entries: Mapping[str, LockEntry]
) -> list[Followed]:
    """The followed sources of these skills. Raises unless all of a source's skills are named."""
    meant = [followed for followed in follows if followed.skills_in(entries)]
    for followed in meant:
        if followed.skills_in(installed.lock).keys() - entries.keys():
            message = f"{followed.source} is followed, so its skills move together"
            raise SkillctlError(USAGE, message, "name the source in place of the skills")
    return meant


def _at_wanted_ref(
    installed: Installed, followed: Followed, ref: str | None, latest: bool
) -> Source:
    source = followed.source.at_ref(ref)
    same = (
        entry for entry in followed.skills_in(installed.lock).values() if entry.ref == source.ref
    )
    if locked := next(same, None):
        source = source.as_locked(locked)
    return source.at_latest() if latest else source


def _plan_followed(
    installed: Installed,
    state: FollowedState,
    results: FetchResults,
    link_options: LinkOptions,
    force: bool,
) -> list[SkillReport]:
    followed = state.followed
    staying = {name: installed.lock[name] for name in state.fetched if name not in state.new}
    reports, linked = [], []
    for report in _plan_skills(installed, staying, results, force=force):
        agents = followed.agents_for(report.before)
        if agents == report.agents or not state.opened or report.status is Condition.FAILED:
            reports.append(report)
        else:
            status = Action.RECORDED if report.status is Condition.UNCHANGED else report.status
            linked.append(replace(report, status=status, new_agents=agents))
    for name in state.new:
        if isinstance(new := state.fetched[name], FetchFailure):
            reports.append(no_change(name, Condition.FAILED, None, new.why))
        else:
            linked.append(plan_new(installed, followed, new))
    reports += (plan_going(installed, *going, force=force) for going in state.going.items())
    return [
        *with_links(installed, reports, LinkOptions()),
        *with_links(installed, linked, link_options),
    ]


def _unless_edited(installed: Installed, resolver: ConflictResolver) -> ConflictResolver:
    """A resolver that skips edited skills.

    Their update is refused anyway, so asking is wasted work.
    """

    def choose(name: str, conflicts: Sequence[Conflict]) -> OnConflict | None:
        skill = installed.skill(name, installed.lock[name])
        return None if skill.is_present and skill.local_edits else resolver.choose(name, conflicts)

    return resolver._replace(choose=choose)


def needing_force(result: InstallResult) -> set[str]:
    """The skills whose edits or conflicts keep them from being updated."""
    not_updated = result.having(Condition.CONFLICT, Condition.EDITED, Condition.OUTDATED)
    return {report.name for report in not_updated if report.edits or report.conflicts}


def _updates(result: InstallResult) -> bool:
    return bool(result.having(*CHANGING))


def locations_to_update(
    target: Target, skills: Mapping[str, LockEntry], ref: str | None, *, latest: bool = False
) -> dict[str, RecordedOrigin]:
    """Each skill at the tip of its ref, unless `ref` or `latest` moves its pin."""
    skills = {name: locked for name, locked in skills.items() if not locked.is_link}
    if ref is not None and len({locked.source for locked in skills.values()}) > 1:
        raise _several_sources()

    def origin(old: LockEntry) -> RecordedOrigin:
        source = recorded_source(old, target.base).at_ref(ref)
        source = source.at_latest() if latest else source
        return RecordedOrigin(source, old.path, source_name=old.source_name)

    return {name: origin(old) for name, old in skills.items()}


def _several_sources() -> SkillctlError:
    message = "--ref moves skills of one source, and these come from several"
    return SkillctlError(USAGE, message, "name the skills to move")


def plan_update(
    installed: Installed, skills: Mapping[str, LockEntry], results: FetchResults, *, force: bool
) -> list[SkillReport]:
    reports = _plan_skills(installed, skills, results, force=force)
    return with_links(installed, reports, LinkOptions())


def _plan_skills(
    installed: Installed, skills: Mapping[str, LockEntry], results: FetchResults, *, force: bool
) -> list[SkillReport]:
    reports = []
    for name, before in skills.items():
        if before.is_link:
            reports.append(
                lost_folder(installed.target, name, before)
                or no_change(name, Condition.LINKED, before)
            )
        elif not isinstance(result := results[name], FetchFailure):
            reports.append(_plan_skill(installed, result, before, force=force))
        elif result.status is Condition.GONE:
            reports.append(no_change(name, Condition.GONE, before))
        else:
            reports.append(no_change(name, result.status, before, result.why))
    return reports


def _plan_skill(
    installed: Installed, new: FetchedSkill, before: LockEntry, *, force: bool
) -> SkillReport:
    target = installed.target
    name, contents, after = new.name, new.contents, new.locked
    skill = installed.skill(name, before)
    present = skill.is_present
    edits = skill.local_edits if present else None
    upstream = before.unpatched.changes_to(after.unpatched)
    if not upstream and not (edits and force):
        if not before.has_origin_of(after):
            return SkillReport(
                name, Action.RECORDED, before, after.with_files_of(before), edits=edits
            )
        if skill.is_behind_lock:
            return no_change(name, Condition.STALE, before)
        return no_change(
            name, Condition.UNCHANGED if present else Condition.MISSING, before, edits=edits
        )
    report = SkillReport(
        name, Action.UPDATED, before, after, upstream=upstream, conflicts=new.conflicts
    )
    old = skill.against(skill.stale_version or before)
    if not skill.against(after).edits:
        edits = None  # The same edit was made upstream.
    elif not force and (edits or (new.conflicts and not new.resolution)):
        return _refusal(skill, report, edits)
    if (displaced := in_the_way(old, after)) and not force:
        return _refusal_for_private_files(target, report, displaced)
    remarks = (*_source_remarks(installed, new), *private_remarks(old, after, displaced))
    remarks += (FileRemark(".", new.resolution),) if new.resolution else ()
    folder = new_folder(old, after.files, displaced)
    report = placing(
        installed, replace(report, edits=edits, remarks=remarks), folder, contents.as_files()
    )
    return with_patch(target, report, new.patch)


def _refusal(skill: InstalledSkill, report: SkillReport, edits: Edits | None) -> SkillReport:
    """The report of a skill that is not updated, because of unrecorded edits or a conflict."""
    target, name, report = skill.target, skill.name, replace(report, after=report.before)
    if edits and (error := read_error(skill.folder)):
        return no_change(name, Condition.FAILED, report.before, error)
    if edits:
        message = f"{name} has local edits, so it is not updated"
        why = SkillctlError("edited", message, edit_hint(skill, edits))
        return replace(report, status=Condition.EDITED, edits=edits, conflicts=(), problem=why)
    message = f"the patch of {name} conflicts with its source, so it is not updated"
    again, force = target.command("patch", name), target.command("update", name, "--force")
    hint = Hint(force, " drops the whole patch, and moves your copy to the trash")
    if report.conflicts[0].reason != LOST_BASE:
        edit = target.command("update", name, "--on-conflict", "edit")
        hint = Hint(edit, " opens it in your editor, and mine or theirs picks a side; or ", hint)
    elif skill.is_present:
        steps = Hint("undo your lines that conflict, run ", again, ", update, and edit again")
        hint = Hint(steps, "; or ", hint)
    return replace(
        report, status=Condition.CONFLICT, problem=SkillctlError("conflict", message, hint)
    )


def _refusal_for_private_files(
    target: Target, report: SkillReport, paths: tuple[str, ...]
) -> SkillReport:
    force = target.command("update", report.name, "--force")
    why = in_the_way_error(report.name, paths, "; or ", force, " trashes it")
    refused = replace(report, after=report.before, edits=Edits(added=paths))
    return replace(refused, status=Condition.EDITED, problem=why)


def _source_remarks(installed: Installed, new: FetchedSkill) -> list[FileRemark]:
    remarks = list(new.contents.remarks)
    if installed.is_present(new.name):
        skill = parse_bytes(new.contents.read(SKILL_FILE), SKILL_FILE)
        if "name" in skill.fields and skill.name != installed.target.skill_name(new.name):
            remarks.append(FileRemark(".", f"its name becomes {skill.name}"))
    return remarks


def _as_checked(report: SkillReport) -> SkillReport:
    """A report as `--check` gives it: what would be updated is outdated, and nothing is done."""
    report = replace(report, plan=Plan(), links=tuple(link for link in report.links if link.reason))
    if report.upstream or report.new_agents or report.status is Action.REMOVED:
        return replace(report, status=Condition.OUTDATED, links=(), problem=None)
    if report.status is Action.RECORDED:
        return no_change(report.name, Condition.UNCHANGED, report.before, edits=report.edits)
    return report


def diffs_of(
    target: Target, reports: Iterable[SkillReport], results: FetchResults
) -> dict[str, list[str]]:
    """The lines of each skill that its source would change, by name."""
    return {
        report.name: list(_skill_diff(target.folder / report.name, report, new))
        for report in reports
        if report.upstream is not None and isinstance(new := results[report.name], FetchedSkill)
    }


def _skill_diff(folder: Path, report: SkillReport, new: FetchedSkill) -> Iterator[str]:
    """A unified diff. Local edits show as lines that the update would take away."""
    paths = {path for edits in (report.upstream, report.edits) if edits for path in edits.paths}
    if report.before:
        paths.update(report.before.patched_paths, new.locked.patched_paths)
    if WHOLE in paths:
        paths = set(new.contents.files)
    source = report.before.source_files if report.before else NO_SOURCE
    present = set(respelled(set(files_in(folder)), like=paths).values())
    private = private_files(folder, paths & present, source)
    for path in sorted(paths):
        if path in private:
            yield f"{report.name}/{path} differs, and is private"
            continue
        old = read_regular(on_disk(folder, path)) if path in present else None
        data = new.contents.read_if_present(path)
        label = f"{report.name}/{path}"
        was_executable = bool(report.before and path in report.before.executable)
        if None not in (old, data) and was_executable != (path in new.locked.executable):
            yield f"{label} {'is no longer' if was_executable else 'becomes'} executable"
        if old != data:
            yield from file_diff(old, data, labels=(f"a/{label}", f"b/{label}"), name=label)

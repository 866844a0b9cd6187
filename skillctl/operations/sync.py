"""`sync`: the disk is made to match the lock, which is never written."""

import os
from collections.abc import Callable, Iterator, Mapping, Sequence
from dataclasses import dataclass, replace
from functools import partial

from skillctl.catalog.snapshot import Snapshot
from skillctl.catalog.stand_ins import Freshness
from skillctl.changes.steps import NewFolder, Plan
from skillctl.choices import drift
from skillctl.errors import SkillctlError
from skillctl.files.edits import (
    lost_execute_bits,
)
from skillctl.files.private import private_files
from skillctl.files.walk import read_error
from skillctl.install.agent_links import LinkOptions, unmanaged_links, with_links
from skillctl.install.breaches import refused_entries, refused_own_skills
from skillctl.install.editable import link_report, lost_folder
from skillctl.install.fetch import (
    FetchedSkill,
    FetchFailure,
    FetchResults,
    RecordedOrigin,
    fetch_all,
    listed_private_files,
    locked_location,
    require_same_lock,
    with_listed_private_files,
)
from skillctl.install.follows import disagreements
from skillctl.install.installed import Installed
from skillctl.install.inventory import take_inventory
from skillctl.install.other_installers import files_to_adopt
from skillctl.install.outside import OutsideSources, outside_sources
from skillctl.install.patches.merge import patch_problem, with_locked_patch
from skillctl.install.patches.own_edits import edit_hint
from skillctl.install.planning import link_or_stand_in, placing, with_execute_bits
from skillctl.install.private import (
    in_the_way,
    in_the_way_error,
    new_folder,
    private_remarks,
    trashed_remarks,
)
from skillctl.install.report import (
    Action,
    AgentLink,
    Condition,
    InstallResult,
    LinkStatus,
    SkillReport,
    no_change,
)
from skillctl.install.verify import verify_lock
from skillctl.operations.installing import (
    InstallOptions,
    keeping_choices,
    open_nearest,
    run_install,
)
from skillctl.shell import Hint
from skillctl.sources import Fetcher
from skillctl.sources.contents import FileRemark
from skillctl.sources.git_repository import TAGS
from skillctl.sources.policy import Policy
from skillctl.state.lock import LockEntry, has_lock
from skillctl.state.scopes import is_trusted, load_choices
from skillctl.state.target import Target
from skillctl.words import listed


@dataclass(frozen=True, kw_only=True)
class SyncResult(InstallResult):
    not_in_lock: Sequence[str]
    """The user's skills that the global lock does not carry to another machine."""
    breaches: Sequence[SkillctlError] = ()
    """The project's skills that the policy does not allow without a lock entry."""
    was_verified: bool = False

    @property
    def errors(self) -> list[SkillctlError]:
        return [*super().errors, *self.breaches]


def sync_skills(
    snapshot: Snapshot,
    options: InstallOptions,
    fetcher: Fetcher,
    ask: Callable[[OutsideSources], None],
) -> SyncResult:
    """Install what the lock records. It asks before it copies a folder from outside the project."""
    target = open_nearest(snapshot, options)
    at_start = Installed(target)
    entries, policy = at_start.lock, Policy(target.env, with_project=bool(target.project))
    refused = refused_entries(at_start, policy)
    wanted = {
        name: location
        for name, location in locations_to_sync(at_start, policy).items()
        if name not in refused
    }
    unfollowed = list(disagreements(at_start))
    load_choices(snapshot.env)  # A damaged file stops the command here, before the download.

    def ask_about(result: InstallResult) -> None:
        if outside := outside_sources(result):
            ask(outside)

    with fetch_all(target, fetcher, wanted) as fetched:
        plan_skills = partial(
            plan_sync,
            skills=entries,
            results=fetched,
            refused=refused,
            link_options=options.links(snapshot),
        )
        choose = keeping_choices(snapshot, target, options, trust=True, all_of_scope=True)
        result = run_install(target, plan_skills, choose, options, ask_about, outside_sources)
    result = replace(result, to_adopt=files_to_adopt(target.env, target.project, entries))
    now = Installed(target)
    # These are only warnings, since `sync` promises only that the disk matches the lock.
    for problem in (*unfollowed, *refused_own_skills(snapshot.refreshed(), now, policy)):
        options.notify("warning", problem.message, problem.hint)
    return SyncResult(**result.fields, not_in_lock=_not_in_lock(snapshot.refreshed(), result))


def check_drift(
    snapshot: Snapshot, options: InstallOptions, verify_with: Fetcher | None = None
) -> SyncResult:
    """What `sync` would repair and what the policy refuses. It fetches only to verify the lock."""
    env = snapshot.env
    target = open_nearest(snapshot, replace(options, dry_run=True))
    agents = options.links(snapshot).agents
    if target.project and not snapshot.named_agents and not is_trusted(env):
        # In a fresh clone, nothing has been set up yet for an agent that only the project names.
        agents = [agent for agent in agents if os.path.isdir(agent.user_folder(env))]
    installed = Installed(target)
    policy = Policy(env, with_project=bool(target.project))
    refused = refused_entries(installed, policy)
    if verify_with:
        allowed = {name: locked for name, locked in installed.lock.items() if name not in refused}
        refused |= verify_lock(target, allowed, verify_with)
    reports = check_sync(installed, LinkOptions(agents, options.copy), refused)
    drifts = drift(snapshot, target.scope) if agents else []
    # A limit goes to every agent, whichever were named.
    limited = snapshot.every_agent if snapshot.named_agents else agents
    repairable = [
        drifted
        for drifted in drifts
        if drifted.repairable and drifted.agent in (limited if drifted.installed_for else agents)
    ]
    to_adopt = files_to_adopt(env, target.project, installed.lock)
    unfollowed = list(disagreements(installed))
    result = InstallResult(
        target, reports, drifts=repairable, to_adopt=to_adopt, follow_problems=unfollowed
    )
    return SyncResult(
        **result.fields,
        not_in_lock=_not_in_lock(snapshot, result),
        breaches=list(refused_own_skills(snapshot, installed, policy)),
        was_verified=bool(verify_with),
    )


def _not_in_lock(snapshot: Snapshot, result: InstallResult) -> list[str]:
    """The global skills that the lock lacks.

    A project's own skills need no lock: git carries them.
    """
    target = result.target
    if target.project:
        return []
    reported = {
        str(target.real_folder / report.name) for report in result.skills if not report.path
    }
    return [
        name
        for name, same in take_inventory(snapshot, target).items()
        if reported.isdisjoint(copy.path for copy in same.copies)
    ]


def locations_to_sync(installed: Installed, policy: Policy) -> dict[str, RecordedOrigin]:
    """The skills that are missing or stale."""

    def origin(locked: LockEntry) -> RecordedOrigin:
        found = locked_location(installed.target, locked)
        ref = TAGS + locked.tag if locked.tag else locked.ref
        # Only the server can tell that a ref is no branch.
        return found._replace(source=found.source.standing_for(ref)) if policy.wants_pins else found

    return {
        name: origin(locked)
        for name, locked in installed.lock.items()
        if not locked.is_link and _needs_install(installed, name, locked)
    }


def plan_sync(
    installed: Installed,
    skills: Mapping[str, LockEntry],
    results: FetchResults,
    refused: Mapping[str, SkillctlError],
    link_options: LinkOptions,
) -> list[SkillReport]:
    require_same_lock(installed, skills)
    reports = [
        *_locked_skills(installed, skills, results, refused),
        *_trash_unlocked(installed),
        *_leftover_links(installed),
    ]
    return [*_with_all_links(installed, reports, link_options), *_edited_and_unlocked(installed)]


def check_sync(
    installed: Installed, link_options: LinkOptions, refused: Mapping[str, SkillctlError]
) -> list[SkillReport]:
    """How the disk differs from the lock, found offline."""
    reports = [
        *_locked_skills(installed, installed.lock, None, refused),
        *_unlocked_skills(installed),
    ]
    linked = _with_all_links(installed, reports, link_options)
    return [*(_as_drift(installed, report) for report in linked), *_edited_and_unlocked(installed)]


def _with_all_links(
    installed: Installed, reports: Sequence[SkillReport], options: LinkOptions
) -> list[SkillReport]:
    managed = with_links(installed, reports, options)
    return [*managed, *unmanaged_links(installed, managed, options)]


def _needs_install(installed: Installed, name: str, locked: LockEntry) -> bool:
    return not installed.is_present(name) or installed.skill(name, locked).is_behind_lock


def _locked_skills(
    installed: Installed,
    skills: Mapping[str, LockEntry],
    results: FetchResults | None,
    refused: Mapping[str, SkillctlError],
) -> list[SkillReport]:
    """A report for each locked skill. `results` is None for a check, which installs nothing."""

    target = installed.target

    def report(name: str, locked: LockEntry) -> SkillReport:
        if problem := refused.get(name) or patch_problem(target, name, locked):
            return no_change(name, Condition.FAILED, locked, problem)
        if locked.is_link:
            return _relink(installed, name, locked, is_check=results is None)
        if not _needs_install(installed, name, locked):
            return _verify(installed, name, locked)
        if results and name in results:
            return _install(installed, name, locked, results[name])
        return _not_installed(target, name, locked)

    return [_noting_stray_patch(target, report(name, locked)) for name, locked in skills.items()]


def _noting_stray_patch(target: Target, report: SkillReport) -> SkillReport:
    """Add a remark if a patch file has no record in the lock, as after a merge of two branches."""
    file = target.patch_file(report.name)
    if (report.after and report.after.patch) or not os.path.lexists(file):
        return report
    reason = f"the lock does not record {target.env.shorten(file)}, so it is not applied"
    return replace(report, remarks=(*report.remarks, FileRemark(".", reason)))


def _relink(installed: Installed, name: str, locked: LockEntry, *, is_check: bool) -> SkillReport:
    target = installed.target
    if lost := lost_folder(target, name, locked):
        return lost
    place, copies = target.folder / name, installed.stand_ins
    if copies.at(place) and not copies.is_unedited(place):
        message = f"the copy of {name} in {target.env.shorten(target.folder)} was edited"
        why = SkillctlError("edited", f"{message}, and is kept", copies.edit_hint(place))
        return no_change(name, Condition.EDITED, locked, why, copies.differences(place))
    if not (_needs_install(installed, name, locked) or link_or_stand_in(installed, place)):
        message = f"{name} is locked as a link, but something else is in its place, and is kept"
        why = SkillctlError(
            "edited", message, Hint("move it away, then run ", target.command("sync"))
        )
        return no_change(name, Condition.EDITED, locked, why)
    report = link_report(installed, name, locked, locked)
    if is_check and copies.at(place):
        if copies.freshness(place) is Freshness.FRESH:
            return no_change(name, Condition.UNCHANGED, locked)
        stale = AgentLink("", place, LinkStatus.COPIED)
        return SkillReport(name, Condition.UNCHANGED, locked, locked, links=(stale,))
    if is_check and installed.ways.has_exposed_junction(place):
        exposed = AgentLink("", place, LinkStatus.LINKED)
        return SkillReport(name, Condition.UNCHANGED, locked, locked, links=(exposed,))
    if report.writes and is_check:
        return _not_installed(target, name, locked)
    return replace(report, status=Action.UPDATED) if report.trashes else report


def _unlocked_skills(installed: Installed) -> list[SkillReport]:
    target = installed.target
    hint = Hint(target.command("sync"), " moves it to the trash")
    if not has_lock(target.env, target.scope):
        hint = Hint(f"get {target.env.shorten(target.lock_file)} back from git or a backup")
    problems = {
        name: SkillctlError("unlocked", f"{name} is installed, but not in the lock", hint)
        for name in installed.unlocked_names
    }
    return [no_change(name, Condition.UNLOCKED, None, why) for name, why in problems.items()]


def _trash_unlocked(installed: Installed) -> list[SkillReport]:
    """Plan to trash the skills that left the lock.

    If the lock is missing, they are only reported.
    """
    target, names = installed.target, installed.unlocked_names
    if not has_lock(target.env, target.scope):
        return [no_change(name, Condition.UNLOCKED, None) for name in names]
    reports = []
    for name in names:
        remarks = trashed_remarks(installed.skill(name, installed.last_versions[name]))
        report = SkillReport(name, Action.REMOVED, None, None, remarks=remarks)
        reports.append(placing(installed, report, None))
    return reports


def _edited_and_unlocked(installed: Installed) -> Iterator[SkillReport]:
    """A project's skills that the lock has lost, and that stay for their edits."""
    target = installed.target
    lost = installed.last_versions.keys() - installed.lock.keys() - {*installed.unlocked_names}
    for name in sorted(filter(installed.is_present, lost)) if target.project else ():
        edits = installed.skill(name, installed.last_versions[name]).edits
        remark = FileRemark(".", "the lock no longer has it, and it is kept for its edits")
        yield SkillReport(name, Condition.EDITED, None, None, edits=edits, remarks=(remark,))


def _leftover_links(installed: Installed) -> list[SkillReport]:
    """The skills that a pull took from both the lock and the disk, whose links are left."""
    names = sorted(installed.last_versions.keys() - installed.lock.keys())
    gone = (
        no_change(n, Action.REMOVED, None)
        for n in names
        if not os.path.lexists(installed.target.folder / n)
    )
    reports = with_links(installed, gone, LinkOptions())
    return [replace(report, links=()) for report in reports if report.links]


def _verify(installed: Installed, name: str, locked: LockEntry) -> SkillReport:
    skill = installed.skill(name, locked)
    if edits := skill.edits:
        if error := read_error(skill.folder):
            return no_change(name, Condition.FAILED, locked, error)
        edits = skill.against(skill.made_from).edits or edits
        hint = edit_hint(skill, edits)
        why = SkillctlError("edited", f"{name} differs from the lock, and is kept as it is", hint)
        return no_change(name, Condition.EDITED, locked, why, edits)
    lost = lost_execute_bits(skill.folder, locked.skill_files)
    status = Action.REPAIRED if lost else Condition.UNCHANGED
    return with_execute_bits(installed.target, SkillReport(name, status, locked, locked), lost)


def _not_installed(target: Target, name: str, locked: LockEntry) -> SkillReport:
    if os.path.lexists(target.folder / name):
        status, message = Condition.STALE, f"{name} is not at the locked version"
    else:
        status, message = Condition.MISSING, f"{name} is not on the disk"
    why = SkillctlError(status, message, Hint(target.command("sync"), " installs it"))
    return no_change(name, status, locked, why)


def _install(
    installed: Installed, name: str, locked: LockEntry, result: FetchedSkill | FetchFailure
) -> SkillReport:
    """Plan to install a skill that is missing or stale."""
    if isinstance(result, FetchFailure):
        return no_change(name, Condition.FAILED, locked, result.why)
    # The private files that the lock lists are installed, but their hashes may differ.
    listed = listed_private_files(result, locked)
    result = with_listed_private_files(result, locked)
    differing = locked.unpatched.changes_to(result.locked, execute_bits=False).paths
    # Git's ignore rules are not used, since the next `sync --check` must skip the same files.
    unsure = differing if result.contents.tree.source.local_path else []
    is_private = private_files(
        None, unsure, locked.source_files, read=result.contents.read_if_present
    )
    if set(differing) - is_private.keys():
        message = f"the files of {name} in {locked.source} do not match the hashes in the lock"
        if locked.commit and result.locked.commit != locked.commit:
            message = f"{locked.source} has lost commit {locked.commit}, and {name} has changed"
        hint = Hint(
            installed.target.command("update", name, "--diff"), " shows what the source has now"
        )
        why = SkillctlError("hash-mismatch", message, hint)
        return no_change(
            name, Condition.FAILED, locked, result.contents.tree.other_version_error() or why
        )
    if locked.patch:
        try:
            result = with_locked_patch(installed.target, result, locked)
        except SkillctlError as error:
            return no_change(name, Condition.FAILED, locked, error)
    contents = replace(
        result.contents, executable=result.contents.executable | set(locked.executable)
    )
    is_stale = installed.is_present(name)
    status, remarks = Action.UPDATED if is_stale else Action.INSTALLED, tuple(contents.remarks)
    new = NewFolder()
    if is_stale:
        old = installed.skill(name, installed.skill(name, locked).stale_version or locked)
        if displaced := in_the_way(old, locked):
            return no_change(name, Condition.FAILED, locked, in_the_way_error(name, displaced))
        new = new_folder(old, contents.files)
        remarks += private_remarks(old, locked, ())
    closed = tuple(sorted((contents.files.keys() & listed).difference(new.carried)))
    new = NewFolder(new.carried, closed, (*new.ignored, *closed))
    report = SkillReport(name, status, locked, locked, remarks=remarks)
    return placing(installed, report, new, contents.as_files())


def _edited_copy(installed: Installed, report: SkillReport) -> SkillctlError | None:
    """The error for an edited copy. Made through a link, the same edit would change the skill."""
    copies = installed.stand_ins
    for path in (link.path for link in report.links if copies.at(link.path)):
        if report.status is not Action.REMOVED and not copies.is_unedited(path):
            message = (
                f"the copy of {report.name} in {installed.target.env.shorten(path)} was edited"
            )
            return SkillctlError("edited", message, copies.edit_hint(path))
    return None


def _as_drift(installed: Installed, report: SkillReport) -> SkillReport:
    def as_found(link: AgentLink) -> AgentLink:
        if link.status not in (LinkStatus.LINKED, LinkStatus.COPIED):
            return link
        is_stale = installed.stand_ins.at(link.path)
        return link._replace(
            status=LinkStatus.STALE if is_stale else LinkStatus.MISSING,
            is_junction=installed.ways.has_exposed_junction(link.path),
        )

    target, links = installed.target, tuple(map(as_found, report.links))
    stale = [target.env.shorten(link.path) for link in links if link.status is LinkStatus.STALE]
    spare = [link.agent for link in links if link.status is LinkStatus.REMOVED]
    links = tuple(link for link in links if link.status is not LinkStatus.REMOVED)
    exposed = [target.env.shorten(link.path) for link in links if link.is_junction]
    if not report.problem and (edited := _edited_copy(installed, report)):
        return replace(report, status=Condition.DRIFTED, links=links, problem=edited)
    if report.problem or (links == report.links and not report.sets_execute_bits):
        return replace(report, links=links, plan=Plan())
    lacks = "execute bits" if report.sets_execute_bits else "link"
    hint = Hint(target.command("sync"), " repairs that")
    fact = f"is not for {listed(spare)}, but has a link there" if spare else f"lacks its {lacks}"
    if report.status is Action.REMOVED:
        fact = "has gone, and a copy of it is left"
    elif exposed:
        fact = f"has a junction that git would commit as a folder: {listed(exposed)}"
    elif stale and not report.sets_execute_bits:
        fact = f"has changed since it was copied to {listed(stale)}"
    why = SkillctlError("drift", f"{report.name} {fact}", hint)
    return replace(report, status=Condition.DRIFTED, links=links, problem=why)

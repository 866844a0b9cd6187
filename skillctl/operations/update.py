"""`update`, `sync` and `adopt`: installing from a lock, or from another installer's records."""

import os
from collections.abc import Callable, Mapping, Sequence
from dataclasses import dataclass, replace
from functools import partial
from typing import NamedTuple

from skillctl.catalog.capabilities import Capabilities
from skillctl.catalog.snapshot import Snapshot
from skillctl.choices import drift, reapply
from skillctl.errors import SkillctlError
from skillctl.install.adopt import find_candidates, locations_to_adopt, plan_adopt
from skillctl.install.fetch import fetch_all
from skillctl.install.links import LinkOptions
from skillctl.install.news import NewSkills, new_capabilities, new_skills
from skillctl.install.patches import carry_patches
from skillctl.install.plan import Plan, Status
from skillctl.install.sources import Fetcher
from skillctl.install.sync import check_sync, locations_to_sync, outside_sources, plan_sync
from skillctl.install.target import managed_named
from skillctl.install.update import (
    as_checked,
    diffs_of,
    locations_to_update,
    names_from_source,
    plan_update,
)
from skillctl.operations.installing import (
    Ask,
    InstallOptions,
    InstallResult,
    carry_out,
    keep_renamed_off,
    names_that_are_off,
    open_nearest,
)
from skillctl.shell import Command, Hint, skillctl_command
from skillctl.state.scopes import is_trusted, trust_project
from skillctl.words import plural

Diffs = Mapping[str, Sequence[str]]
"""The lines of a unified diff for each skill, by name."""


class UpdateQuestion(NamedTuple):
    plan: Plan
    capabilities: Mapping[str, Capabilities]
    """What is new in each skill, by name."""
    diffs: Diffs
    """Empty unless they were asked for beforehand."""
    make_diffs: Callable[[], Diffs]


@dataclass(frozen=True, kw_only=True)
class UpdateResult(InstallResult):
    diffs: Diffs
    capabilities: Mapping[str, Capabilities]
    """What is new in each skill, by name."""
    new_skills: Sequence[NewSkills]
    is_check: bool
    was_asked: bool
    """Whether the user has already seen the plan, and agreed to it."""
    command: Command
    """The update that a check stands for, with the same skills."""

    @property
    def errors(self) -> list[SkillctlError]:
        if not (outdated := self.plan.having(Status.OUTDATED)):
            return super().errors
        message = f"{plural(len(outdated), 'skill is', 'skills are')} outdated"
        hint = Hint(self.command, " applies the changes")
        if edited := [change.name for change in outdated if change.edits]:
            patch = skillctl_command("patch", *edited, flags=[f"--{self.plan.target.scope}"])
            hint = Hint(patch, " keeps the edits; then ", hint)
        # Whether edits conflict is known only once they are a patch.
        if edited or any(change.conflicts for change in outdated):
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
    check: bool,
    diff: bool,
    force: bool,
) -> UpdateResult:
    """Bring skills up to date with their sources. It asks before it changes any skill's files.

    A pattern may be a source, which stands for its skills. `check` is a dry run that reports as
    outdated what would be updated.
    """
    options = replace(options, dry_run=options.dry_run or check)
    target = open_nearest(snapshot, options)
    names = [name for word in patterns for name in names_from_source(target, word) or [word]]
    entries = managed_named(snapshot, target, names)
    off = {} if options.dry_run else names_that_are_off(target, entries)
    diffs: dict[str, list[str]] = {}
    capabilities: dict[str, Capabilities] = {}

    def make_plan() -> Plan:
        plan = plan_update(target, entries, fetched, force=force)
        # Now, while the old files are still in place.
        capabilities.update(new_capabilities(plan, fetched))
        if diff:
            diffs.update(diffs_of(plan, fetched))
        return plan

    def ask_about(plan: Plan) -> None:
        ask(UpdateQuestion(plan, capabilities, diffs, partial(diffs_of, plan, fetched)))

    with fetch_all(target, fetcher, locations_to_update(target, entries, ref)) as unpatched:
        fetched = carry_patches(target, entries, unpatched, fetcher)
        gained = list(new_skills(target, fetched, fetcher))
        # A skill is outdated whether or not it could be replaced here.
        plan = make_plan() if check else carry_out(target, make_plan, options, ask_about, _updates)
    return UpdateResult(
        plan=as_checked(plan) if check else plan,
        dry_run=options.dry_run,
        choices=keep_renamed_off(snapshot, plan, off, options),
        diffs=diffs,
        capabilities=capabilities,
        new_skills=gained,
        is_check=check,
        was_asked=_updates(plan) and options.may_ask,
        command=skillctl_command(
            "update", *(entries if patterns else ()), flags=[f"--{target.scope}"]
        ),
    )


def sync_skills(
    snapshot: Snapshot, options: InstallOptions, fetcher: Fetcher, ask: Ask
) -> InstallResult:
    """Install what the lock records. It asks before it copies a folder from outside the project."""
    target = open_nearest(snapshot, options)
    entries = target.read_lock()
    off = names_that_are_off(target, entries)
    with fetch_all(target, fetcher, locations_to_sync(target, entries)) as fetched:
        make_plan = partial(plan_sync, target, entries, fetched, options.links(snapshot))
        plan = carry_out(target, make_plan, options, ask, outside_sources)
    if target.project and not options.dry_run:
        trust_project(snapshot.env)
    choices = keep_renamed_off(snapshot, plan, off, options)
    if not options.no_agents:
        choices += [reapply(snapshot.refreshed(), target.scope, dry_run=options.dry_run)]
    return InstallResult(plan, options.dry_run, choices)


def check_drift(snapshot: Snapshot, options: InstallOptions) -> InstallResult:
    """What `sync` would mend, found without fetching or writing."""
    env = snapshot.env
    target = open_nearest(snapshot, replace(options, dry_run=True))
    agents = options.links(snapshot).agents
    if target.project and not snapshot.named_agents and not is_trusted(env):
        # In a fresh clone, nothing has been set up yet for an agent that only the project names.
        agents = [agent for agent in agents if os.path.isdir(agent.user_folder(env))]
    plan = check_sync(target, target.read_lock(), LinkOptions(agents, options.copy))
    drifts = drift(snapshot, target.scope) if agents else []
    repairable = [it for it in drifts if it.repairable and it.agent in agents]
    return InstallResult(plan, dry_run=True, drifts=repairable)


def adopt_skills(
    snapshot: Snapshot, patterns: Sequence[str], options: InstallOptions, fetcher: Fetcher
) -> InstallResult:
    """Record in the lock the skills that another installer put in place."""
    target = open_nearest(snapshot, options)
    candidates = find_candidates(snapshot, target, patterns)
    with fetch_all(target, fetcher, locations_to_adopt(target, candidates)) as fetched:
        plan = carry_out(target, lambda: plan_adopt(target, candidates, fetched), options)
    return InstallResult(plan, options.dry_run)


def _updates(plan: Plan) -> bool:
    return bool(plan.having(Status.UPDATED))

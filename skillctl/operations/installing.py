"""What the commands that install or remove skills share: options, consent and choices."""

import os
from collections.abc import Callable, Iterable, Mapping, Sequence
from dataclasses import dataclass, replace
from pathlib import Path

from skillctl.catalog.snapshot import Snapshot
from skillctl.changes import trash
from skillctl.changes.apply import Applied, RunOptions, run_plan
from skillctl.changes.preview import previewed
from skillctl.changes.recovery import recover
from skillctl.changes.steps import Copy, InTrash, Link, PlaceStep, Plan, of_kind, paths_of
from skillctl.choices import ChoiceReport, reapply
from skillctl.choices.limits import LimitChange, read_limits
from skillctl.files.private import is_skill_file
from skillctl.files.walk import files_in
from skillctl.install.agent_links import LinkOptions
from skillctl.install.execute_bits import uncommitted_bits
from skillctl.install.installed import Installed
from skillctl.install.lookup import target_holding
from skillctl.install.planning import completed
from skillctl.install.report import Condition, InstallResult, SkillReport
from skillctl.skillfile import SKILL_FILE
from skillctl.skillfile.reader import parse_bytes, read_skill
from skillctl.state.lock import EVERY_AGENT
from skillctl.state.scopes import Choices, NewChoices, Scope, load_choices
from skillctl.state.target import Target, nearest_target

Ask = Callable[[InstallResult], None]
"""Asks the user about what would be done, and raises unless they agree."""

Choose = Callable[[Installed, Sequence[SkillReport]], ChoiceReport | None]
"""Plans what the skills' steps mean for the choices, and for the agents' settings."""

EditConfig = Callable[[Installed, Sequence[SkillReport]], Plan]
"""Plans what the skills' steps mean for the scope's `[[follow]]` tables."""


@dataclass(frozen=True, kw_only=True)
class InstallOptions(RunOptions):
    scope: Scope | None = None
    """Without one, each operation has its own default."""
    no_agents: bool = False
    """Make no links, and leave the agents' settings alone."""
    copy: bool = False
    """Give an agent that needs a link a copy instead."""

    def links(self, snapshot: Snapshot) -> LinkOptions:
        return LinkOptions(() if self.no_agents else snapshot.agents, self.copy)


def prepare(target: Target, options: InstallOptions) -> None:
    """Refuse a target that is unsafe to write in, and finish any change that was killed."""
    target.check()
    if not options.dry_run:
        recover(target.env, options.notify)


def open_nearest(snapshot: Snapshot, options: InstallOptions) -> Target:
    """The scope that was asked for, else the nearest one, ready to be changed."""
    snapshot.validate()
    target = nearest_target(snapshot.env, options.scope)
    prepare(target, options)
    return target


def open_scope_with_names(
    snapshot: Snapshot,
    patterns: Sequence[str],
    options: InstallOptions,
    names_at: Callable[[Target], list[str]],
) -> Target:
    """The scope that was asked for, else the one with these names.

    A killed change is finished first.
    """
    snapshot.validate()
    if not options.dry_run:
        recover(snapshot.env, options.notify)
    return target_holding(snapshot.env, patterns, options.scope, names_at)


def _replaces_something(result: InstallResult) -> bool:
    return any(report.trashes for report in result.skills)


def run_install(
    target: Target,
    plan_skills: Callable[[Installed], Iterable[SkillReport]],
    choose: Choose,
    options: InstallOptions,
    ask: Ask | None = None,
    needs_consent: Callable[[InstallResult], object] = _replaces_something,
    *,
    edit_config: EditConfig = lambda installed, skills: Plan(),
) -> InstallResult:
    """Make one plan for the skills and their choices, and apply it."""

    def decide() -> InstallResult:
        target.check()
        installed = Installed(target)
        skills = completed(installed, plan_skills(installed))
        choices, config = choose(installed, skills), edit_config(installed, skills)
        return InstallResult(target, skills, dry_run=True, choices=choices, config_plan=config)

    result, applied = run_plan(target.env, decide, options, ask, needs_consent)
    if options.dry_run:
        return result
    choices = result.choices and result.choices._replace(dry_run=False)
    skills = _as_applied(result.skills, applied)
    for warning in uncommitted_bits(target, skills):
        options.notify("warning", warning.message, warning.hint)
    return replace(result, skills=skills, dry_run=False, choices=choices, warnings=applied.warnings)


def keeping_choices(
    snapshot: Snapshot,
    target: Target,
    options: InstallOptions,
    *,
    made: Callable[[Sequence[SkillReport]], NewChoices] = lambda skills: {},
    trust: bool = False,
    all_of_scope: bool = False,
    only_changed: bool = False,
) -> Choose:
    """A `Choose` that tells each agent, in the same plan, if a skill is off or is not for it.

    `made` gives the choices that the command itself makes or drops. With `trust` the project is
    trusted, and with `all_of_scope` every choice of the scope goes to the agents. With
    `only_changed`, a skill that the plan leaves alone gets no edits either.
    """

    def choose(installed: Installed, skills: Sequence[SkillReport]) -> ChoiceReport | None:
        held, updates = load_choices(snapshot.env), dict(made(skills))
        trusts = trust and bool(target.project) and bool(skills or all_of_scope)
        wanted = {key.name for key in (*held.made, *updates)}
        touched = [
            report for report in skills if not only_changed or of_kind(report.plan.steps, PlaceStep)
        ]
        limits = _limit_change(installed, touched)
        if not (wanted or trusts or all_of_scope or limits.skills):
            return None
        names: set[str] = set()
        plans = []
        for report in touched if wanted or limits.skills else ():
            is_limited = (target.scope, report.name) in limits.skills
            own = _names_after(target, report)
            renamed = _off_under_new_name(target, report, own, held)
            updates |= renamed
            if renamed or is_limited or not report.writes or wanted.intersection(own):
                names.update(own)
                plans.append(report.plan)
        again: dict[Scope, set[str] | None] = {
            # Another scope's `on` is no reason to lift a block that someone has put there since.
            scope: {
                n for n in names if scope is target.scope or False in held.about(n, scope).values()
            }
            for scope in reversed(held.scopes)
        }
        if all_of_scope:
            again[target.scope] = None
        earlier, agents = snapshot.refreshed(), not options.no_agents
        with previewed(earlier, Plan.joined(plans)) as after:
            return reapply(
                after,
                target,
                again,
                updates,
                trust=trusts,
                agents=agents,
                limits=limits,
                earlier=earlier,
            )

    return choose


def _limit_change(installed: Installed, skills: Sequence[SkillReport]) -> LimitChange:
    target = installed.target
    before = read_limits(target.env, {target.scope: installed.lock})
    entries = {
        (target.scope, report.name): report.after for report in skills if report.path is None
    }
    planned = {key: locked.agents if locked else EVERY_AGENT for key, locked in entries.items()}
    after = {key: agents for key, agents in (before | planned).items() if agents != EVERY_AGENT}
    removed = {key for key, locked in entries.items() if locked is None}
    return LimitChange(before, after, entries.keys() & (before.keys() | after.keys()), removed)


def _names_after(target: Target, report: SkillReport) -> list[str]:
    """The names that the skill and those inside it will go by, its own first."""
    step, folder = report.own_step, report.place(target)
    if report.status in (Condition.FAILED, Condition.LEFT_ALONE, Condition.DIFFERS):
        return []
    if step and isinstance(files := report.plan.contents.get(step.path), Mapping):
        paths = sorted(filter(is_skill_file, files), key=len)
        names = [parse_bytes(files[path].data, str(folder / path)).name for path in paths]
        return names if SKILL_FILE in files else [target.skill_name(report.name), *names]
    if step and isinstance(step.after, InTrash) and step.after.item:
        folder = trash.files_of(step.after.item)
    elif step and isinstance(step.after, Copy) and step.after.of:
        folder = step.after.of
    elif step and isinstance(step.after, Link):
        folder = Path(os.path.normpath(step.path.parent / step.after.text))
    elif step and step.after is None:
        return []
    skill = read_skill(str(folder / SKILL_FILE))
    inner = (path for path in files_in(folder) if path != SKILL_FILE) if report.plan.steps else ()
    names = [read_skill(str(folder / path)).name for path in filter(is_skill_file, inner)]
    return [skill.name if "name" in skill.fields else report.name, *names]


def _off_under_new_name(
    target: Target,
    report: SkillReport,
    names: Sequence[str],
    held: Choices,
) -> NewChoices:
    """The choices for a renamed skill. Choices go by name, so an `off` must follow the new name."""
    if not (names and report.trashes and report.before and report.path is None):
        return {}
    old, new = target.skill_name(report.name), names[0]
    is_off = {key.scope for key, enabled in held.about(old).items() if not enabled}
    return {
        key._replace(name=new): enabled
        for key, enabled in held.about(old).items()
        if key.scope in is_off and not held.about(new, key.scope)
    }


def _as_applied(skills: Sequence[SkillReport], applied: Applied) -> list[SkillReport]:
    """The reports, with a skill marked as failed if an execute bit could not be set."""

    def with_outcome(report: SkillReport) -> SkillReport:
        errors = (applied.failures.get(path) for path in paths_of(report.plan.steps))
        error = next(filter(None, errors), None)
        return replace(report, status=Condition.FAILED, problem=error) if error else report

    return list(map(with_outcome, skills))

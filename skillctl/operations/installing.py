"""What add, remove, restore, update, sync and adopt share: options, consent and choices."""

from collections.abc import Callable, Iterable, Mapping, Sequence
from dataclasses import dataclass

from skillctl.catalog.snapshot import Snapshot
from skillctl.choices import ChoiceDrift, ChoiceReport, choose, reapply
from skillctl.errors import SkillctlError
from skillctl.install.links import LinkOptions
from skillctl.install.obstacles import without_obstacles
from skillctl.install.plan import Plan
from skillctl.install.target import InstallTarget, nearest_target, target_holding
from skillctl.install.transaction import apply_plan, exclusive
from skillctl.operations.recover import Notify, recover
from skillctl.state.scopes import LASTING, Scope, load_choices

Ask = Callable[[Plan], None]
"""Asks the user about a plan, and raises unless they agree."""


@dataclass(frozen=True, kw_only=True)
class InstallOptions:
    notify: Notify
    scope: Scope | None = None
    """Without one, each operation has its own default."""
    no_agents: bool = False
    """Make no links, and leave the agents' settings alone."""
    copy: bool = False
    """Give an agent that needs a link a copy instead."""
    yes: bool = False
    dry_run: bool = False

    @property
    def may_ask(self) -> bool:
        return not (self.yes or self.dry_run)

    def links(self, snapshot: Snapshot) -> LinkOptions:
        return LinkOptions(() if self.no_agents else snapshot.agents, self.copy)


@dataclass(frozen=True)
class InstallResult:
    plan: Plan
    dry_run: bool
    choices: Sequence[ChoiceReport] = ()
    """The choices that were applied to the plan's skills or, for a removal, dropped."""
    drifts: Sequence[ChoiceDrift] = ()
    """Where `sync --check` found an agent's settings at odds with the choices."""

    @property
    def errors(self) -> list[SkillctlError]:
        unapplied = [error for report in self.choices for error in report.errors]
        drifts = [SkillctlError("drift", it.message, it.hint) for it in self.drifts]
        return [*self.plan.problems, *unapplied, *drifts]


def prepare(target: InstallTarget, options: InstallOptions) -> None:
    """Refuse a target that is unsafe to write in, and finish any install that was killed."""
    target.check()
    if not options.dry_run:
        recover(target.env, options.notify)


def open_nearest(snapshot: Snapshot, options: InstallOptions) -> InstallTarget:
    """The scope that was asked for, else the nearest one, ready to be changed."""
    snapshot.validate()
    target = nearest_target(snapshot.env, options.scope)
    prepare(target, options)
    return target


def open_scope_with_names(
    snapshot: Snapshot,
    patterns: Sequence[str],
    options: InstallOptions,
    names_at: Callable[[InstallTarget], list[str]],
) -> InstallTarget:
    """The scope that was asked for, else the one with these names after any killed install."""
    snapshot.validate()
    if not options.dry_run:
        recover(snapshot.env, options.notify)
    return target_holding(snapshot.env, patterns, options.scope, names_at)


def _replaces_something(plan: Plan) -> bool:
    return any(change.trashes for change in plan.changes)


def carry_out(
    target: InstallTarget,
    make_plan: Callable[[], Plan],
    options: InstallOptions,
    ask: Ask | None = None,
    needs_consent: Callable[[Plan], object] = _replaces_something,
) -> Plan:
    """Make a plan and apply it, asking first if it needs consent. A dry run only makes it.

    The scope's mutex is released while the question is open, so the plan is then made again.
    """
    if options.dry_run:
        target.check()
        return without_obstacles(make_plan())
    with exclusive(target) as recovery:
        plan = without_obstacles(make_plan())
        if not (ask and options.may_ask and needs_consent(plan)):
            return _apply(plan, recovery.problems, options.notify)
    ask(plan)
    with exclusive(target) as later:
        if without_obstacles(make_plan()) != plan:
            message = f"{target.folder} changed while the question was open"
            raise SkillctlError("changed-meanwhile", message, "nothing was done; try again")
        return _apply(plan, [*recovery.problems, *later.problems], options.notify)


def _apply(plan: Plan, warnings: Sequence[SkillctlError], notify: Notify) -> Plan:
    plan = apply_plan(plan, warnings)
    for warning in plan.warnings:
        notify("warning", warning.message, warning.hint)
    return plan


def apply_choices(snapshot: Snapshot, plan: Plan, options: InstallOptions) -> list[ChoiceReport]:
    """Give the scope's choices about newly placed skills to the agents that now see them."""
    if options.dry_run or options.no_agents:
        return []
    target = plan.target
    chosen = load_choices(snapshot.env).by_scope[target.scope]
    if not chosen:
        return []
    names = chosen.keys() & {target.skill_name(change.name) for change in plan.changes}
    return [reapply(snapshot.refreshed(), target.scope, names=names)] if names else []


def names_that_are_off(target: InstallTarget, folders: Iterable[str]) -> dict[str, str]:
    """Of the skills in these folders, those that some scope has off: their names, by folder."""
    scopes = load_choices(target.env).by_scope.values()
    off = {name for chosen in scopes for name, enabled in chosen.items() if not enabled}
    names = {folder: target.skill_name(folder) for folder in (folders if off else ())}
    return {folder: name for folder, name in names.items() if name in off}


def keep_renamed_off(
    snapshot: Snapshot, plan: Plan, old_names: Mapping[str, str], options: InstallOptions
) -> list[ChoiceReport]:
    """Choices go by name, so a skill that is off needs an `off` for its new name too."""
    if options.dry_run:
        return []
    reports = []
    for folder, old in old_names.items():
        if (new := plan.target.skill_name(folder)) == old:
            continue
        for scope, chosen in load_choices(snapshot.env).by_scope.items():
            if scope in LASTING and chosen.get(old) is False and new not in chosen:
                agents = not options.no_agents
                reports.append(choose(snapshot.refreshed(), [new], False, scope, agents=agents))
    return reports

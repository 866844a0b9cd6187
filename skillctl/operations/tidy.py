"""`tidy`: one real copy of each skill, with a link wherever an agent needs one."""

from collections.abc import Callable, Collection, Sequence
from dataclasses import dataclass, replace
from pathlib import Path
from typing import NamedTuple

from skillctl.catalog.names import is_glob
from skillctl.catalog.snapshot import Snapshot
from skillctl.env import Env
from skillctl.errors import SkillctlError, did_you_mean
from skillctl.install.diffs import folder_diff
from skillctl.install.installed import Installed
from skillctl.install.inventory import Inventory, copy_at, names_matching, take_inventory
from skillctl.install.report import (
    Action,
    InstallResult,
    SkillReport,
)
from skillctl.install.tidy.effects import agent_load
from skillctl.install.tidy.merges import MergeObstacle
from skillctl.install.tidy.plan import DifferingCopies, TidyPlan, TidyPlanner
from skillctl.operations.installing import (
    InstallOptions,
    keeping_choices,
    open_nearest,
    run_install,
)
from skillctl.shell import Hint, skillctl_command
from skillctl.state.scopes import Scope, load_choices
from skillctl.state.target import Target


class VersionDiff(NamedTuple):
    labels: tuple[str, str]
    lines: Sequence[str]


class Disagreement(NamedTuple):
    copies: DifferingCopies
    diffs: Sequence[VersionDiff]
    """From the first version to each of the others."""


class TidyQuestions(NamedTuple):
    pick: Callable[[Disagreement], str | None] | None
    """Asks which folder to keep. None where nobody can be asked."""
    confirm: Callable[[TidyPlan], None]
    """Shows the plan, and raises unless the user agrees."""


@dataclass(frozen=True, kw_only=True)
class TidyResult(InstallResult):
    tidy: TidyPlan
    named: Collection[str]
    disagreements: Sequence[Disagreement]
    """Empty if the user was asked about them."""
    was_asked: bool
    """Whether the user has already seen the plan, and agreed to it."""


def tidy_skills(
    snapshot: Snapshot,
    patterns: Sequence[str],
    keep: Sequence[Path],
    options: InstallOptions,
    questions: TidyQuestions,
) -> TidyResult:
    """Ask about the copies that differ, then about the whole plan, and carry it out."""
    target = open_nearest(snapshot, options)
    load_choices(snapshot.env)  # A damaged state file stops the command before anything changes.
    snapshot = _with_every_agent(snapshot, target)
    picked: list[Path] = []
    plans: list[TidyPlan] = []

    def planner() -> TidyPlanner:
        return _planner(snapshot.refreshed(), target, patterns, keep, picked)

    def plan_skills(_: Installed) -> Sequence[SkillReport]:
        plans.append(planner().plan())
        return plans[-1].result.skills

    def ask(result: InstallResult) -> None:
        questions.confirm(replace(plans[-1], result=result))

    if questions.pick and options.may_ask:
        differing = planner().disagreements()
        answers = [questions.pick(_with_diffs(target.env, copies)) for copies in differing]
        picked += (Path(answer) for answer in answers if answer)
    choose = keeping_choices(snapshot, target, options, only_changed=True)
    result = run_install(target, plan_skills, choose, options, ask, _tidies)
    tidy = replace(plans[-1], result=result)
    if _tidies(result) and not options.dry_run:
        views = snapshot.refreshed().views
        tidy = replace(tidy, after={view.agent.id: agent_load(view) for view in views})
    was_asked = _tidies(result) and options.may_ask
    disagreements = [
        _with_diffs(target.env, outcome)
        for outcome in tidy.outcomes
        if isinstance(outcome, DifferingCopies) and not was_asked
    ]
    return TidyResult(
        **result.fields, tidy=tidy, named=patterns, disagreements=disagreements, was_asked=was_asked
    )


def would_merge(snapshot: Snapshot, scope: Scope, names: Sequence[str]) -> bool:
    """Whether `tidy` would merge the copies of any of these names, or ask which to keep.

    To be quick, this reads no other skill's files. So it misses a path in them that a move would
    break.
    """
    target = Target(snapshot.env, scope)
    try:
        is_below_root = target.project not in (None, snapshot.env.cwd)
        if is_below_root or len(snapshot.agents) < len(snapshot.every_agent):
            snapshot = _with_every_agent(snapshot, target)  # This reads every skill again.
        inventory = take_inventory(snapshot, target)
        known = [name for name in names if name in inventory and inventory[name].folders[1:]]
        planner = TidyPlanner(snapshot, target, inventory, known, (), {}, reads_other_skills=False)
        outcomes = planner.plan().outcomes if known else ()
    except (SkillctlError, OSError):
        return False  # `tidy` would fail too.
    return not all(isinstance(outcome, MergeObstacle) for outcome in outcomes)


def _with_diffs(env: Env, copies: DifferingCopies) -> Disagreement:
    first, *others = (Path(version[0].path) for version in copies.versions)
    diffs = []
    for other in others:
        labels = env.shorten(first), env.shorten(other)
        diffs.append(VersionDiff(labels, folder_diff(first, other, labels=labels).lines))
    return Disagreement(copies, diffs)


def _with_every_agent(snapshot: Snapshot, target: Target) -> Snapshot:
    """The snapshot with every agent, since one that the config leaves out must not lose a skill.

    A project is seen from its root, since some agents read only the folder that they start in.
    """
    env, agents = snapshot.env, [agent.id for agent in snapshot.every_agent]
    return replace(snapshot, env=replace(env, cwd=target.project or env.cwd), named_agents=agents)


def _planner(
    snapshot: Snapshot,
    target: Target,
    patterns: Sequence[str],
    keep: Sequence[Path],
    picked: Sequence[Path],
) -> TidyPlanner:
    """The planner. `--keep` counts as naming a skill, and an answer to "keep which?" does not."""
    inventory = take_inventory(snapshot, target)
    names, named = set(() if patterns else inventory), set[str]()
    for typed in patterns:
        if not (found := names_matching(inventory, typed)):
            raise _not_here(snapshot, target, inventory, typed)
        names.update(found)
        named.update(() if is_glob(typed) else found)
    kept: dict[str, str] = {}
    for path in (*keep, *picked):
        copy = copy_at(inventory, target.env.expand(str(path), target.env.cwd))
        if copy is None or copy.skill.name not in names:
            message = f"{path} is no copy of a skill being tidied {target.scope.where}"
            hint = Hint(target.command("tidy", None, "--dry-run"), " shows the copies that differ")
            raise SkillctlError("not-found", message, hint)
        if kept.setdefault(copy.skill.name, copy.real) != copy.real:
            message = f"--keep names two copies of {copy.skill.name}"
            raise SkillctlError("ambiguous", message, "give one of them")
        if path in keep:
            named.add(copy.skill.name)
    return TidyPlanner(snapshot, target, inventory, sorted(names), named, kept)


def _not_here(
    snapshot: Snapshot, target: Target, inventory: Inventory, typed: str
) -> SkillctlError:
    message = f"there is no skill {typed} to tidy {target.scope.where}"
    if (other := target.other) and names_matching(take_inventory(snapshot, other), typed):
        return SkillctlError("unknown-skill", message, Hint(other.command("tidy", typed)))
    hint = did_you_mean(typed, inventory) or Hint(skillctl_command("list"), " shows every name")
    return SkillctlError("unknown-skill", message, hint)


def _tidies(result: InstallResult) -> bool:
    return bool(result.having(Action.TIDIED))

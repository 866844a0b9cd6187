"""`usage` and `off --unused`: which skills are used, and what turning off the others saves."""

from collections.abc import Callable, Iterator, Sequence
from pathlib import Path
from typing import NamedTuple

from skillctl.agents import AGENTS
from skillctl.catalog.budget import listing_cost
from skillctl.catalog.names import name_filter
from skillctl.catalog.snapshot import Snapshot
from skillctl.catalog.views import View
from skillctl.changes.recovery import recover
from skillctl.changes.steps import Plan
from skillctl.choices import ChoiceReport, choose, make_choice
from skillctl.env import Env
from skillctl.errors import SkillctlError
from skillctl.operations.choose import ChoiceOptions
from skillctl.state.scopes import Scope
from skillctl.state.target import Target
from skillctl.usage.history import History, Progress, read_history
from skillctl.usage.skills import SkillUsage, skill_usage
from skillctl.usage.window import Window, parse_since


class UsageQuery(NamedTuple):
    since: str | None = None
    scope: Scope | None = None
    """Where the unused skills would go off. In a project, only its conversations count."""
    pattern: str | None = None
    unused: bool = False
    agents: bool = True
    """Whether `off` would touch the agents' settings."""


class AgentUsage(NamedTuple):
    history: History
    total: int | None
    total_after: int | None
    """Its total once the unused skills are off. None, like `total`, where that is unknown."""

    @property
    def saved(self) -> int | None:
        if self.total is None or self.total_after is None:
            return None
        return self.total - self.total_after


class UsageReport(NamedTuple):
    env: Env
    query: UsageQuery
    window: Window
    skills: Sequence[SkillUsage]
    agents: Sequence[AgentUsage]
    warnings: Sequence[SkillctlError]

    @property
    def to_turn_off(self) -> list[str]:
        return [skill.name for skill in self.skills if skill.can_go_off]


class OffUnusedResult(NamedTuple):
    usage: UsageReport
    choices: ChoiceReport


def report_usage(snapshot: Snapshot, query: UsageQuery, progress: Progress) -> UsageReport:
    snapshot.validate()
    env, wanted = snapshot.env, name_filter(query.pattern)
    window = Window(
        since=None if query.since is None else parse_since(query.since),
        project=env.require_project() if query.scope is Scope.PROJECT else None,
    )
    histories = [read_history(snapshot, v, window, progress) for v in _views(snapshot)]
    histories = [h for h in histories if h.view.agent in snapshot.agents or h.has_records]
    warnings = [problem for view in snapshot.views for problem in view.problems]
    warnings += (warning for history in histories for warning in _warnings(env, history))
    skills = [
        skill
        for skill in skill_usage(snapshot, histories, window)
        if wanted(skill.name) and (skill.unused or not query.unused)
    ]
    report = UsageReport(env, query, window, skills, (), ())

    # A dry run knows which agents can turn a skill off, and which copy then takes its place.
    after: dict[str, View | None]
    try:
        trial = _turn_off(snapshot, report)
        after = {view.agent.id: view for view in trial.views}
        warnings += trial.errors
    except SkillctlError as error:
        after = dict.fromkeys(history.view.agent.id for history in histories)
        warnings.append(error)
    agents = [
        AgentUsage(h, _total(h.view), _total(after.get(h.view.agent.id, h.view))) for h in histories
    ]
    return report._replace(agents=agents, warnings=list({w.message: w for w in warnings}.values()))


def turn_off_unused(
    snapshot: Snapshot,
    since: str,
    options: ChoiceOptions,
    progress: Progress,
    ask: Callable[[UsageReport], None],
) -> OffUnusedResult:
    """`ask` shows the report, and raises unless the user agrees."""
    if not options.dry_run:
        recover(snapshot.env, options.notify)
    query = UsageQuery(since, options.scope, agents=options.agents)
    report = report_usage(snapshot, query, progress)
    ask(report)
    choices = make_choice(snapshot, lambda: _turn_off(snapshot, report), options)
    return OffUnusedResult(report, choices)


def _turn_off(snapshot: Snapshot, report: UsageReport) -> ChoiceReport:
    if not (names := sorted(report.to_turn_off)):
        return ChoiceReport(Target(snapshot.env, Scope.GLOBAL), Plan())
    query = report.query
    return choose(snapshot, names, False, query.scope, agents=query.agents)


def _views(snapshot: Snapshot) -> list[View]:
    """Unless agents were named, a use counts even in one that is no longer detected."""
    others = [a for a in AGENTS.values() if a.records and a not in snapshot.agents]
    return [*snapshot.views, *(() if snapshot.named_agents else map(snapshot.view, others))]


def _total(view: View | None) -> int | None:
    cost = listing_cost(view) if view else None
    return cost.tokens if cost else None


def _warnings(env: Env, history: History) -> Iterator[SkillctlError]:
    def counted(files: Sequence[Path]) -> str:
        first = env.shorten(files[0])
        return f"{len(files):,} records, such as {first}" if files[1:] else f"1 record, {first}"

    for reason in dict.fromkeys(history.unreadable.values()):
        files = [file for file, why in history.unreadable.items() if why == reason]
        hint = "no skill that this agent loads is called unused while that is so"
        yield SkillctlError("unreadable-record", f"cannot read {counted(files)}: {reason}", hint)
    if history.damaged:
        why = "a line is cut off, still being written, too long or of an unknown shape"
        message = f"cannot read part of {counted(list(history.damaged))}: {why}"
        hint = "the other lines were counted, and no skill that such a line names is called unused"
        yield SkillctlError("unreadable-record", message, hint)

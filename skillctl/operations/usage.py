"""`usage` and `off --unused`: which skills are used, and what turning off the others saves."""

from collections.abc import Callable, Iterator, Sequence
from functools import partial
from pathlib import Path
from typing import NamedTuple

from skillctl.agents import AGENTS
from skillctl.agents.shared.profile import Profile
from skillctl.catalog.budget import listing_cost
from skillctl.catalog.names import name_filter
from skillctl.catalog.snapshot import Snapshot
from skillctl.catalog.views import View
from skillctl.changes.recovery import recover
from skillctl.choices import ChoiceReport, make_choice
from skillctl.env import Env
from skillctl.errors import SkillctlError
from skillctl.operations.choose import ChoiceOptions
from skillctl.state.scopes import Scope
from skillctl.usage.history import History, Progress, read_history
from skillctl.usage.skills import SkillUsage, skill_usage
from skillctl.usage.trial import is_for_conversation, plan_off, try_off, view_after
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
    to_turn_off: Sequence[str] = ()
    """The unused skills that would be turned off in this agent, costliest first."""
    not_switchable: Sequence[str] = ()
    """The skills that would be turned off too, if the agent had a setting for them."""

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
        """The skills that would be turned off in any agent."""
        going = {name for agent in self.agents for name in agent.to_turn_off}
        return [skill.name for skill in self.skills if skill.name in going]


class OffUnusedResult(NamedTuple):
    usage: UsageReport
    choices: ChoiceReport


def report_usage(snapshot: Snapshot, query: UsageQuery, progress: Progress) -> UsageReport:
    snapshot.validate()
    env, wanted = snapshot.env, name_filter(query.pattern)
    window = window_for(env, query.since, query.scope)
    histories = read_histories(snapshot, window, progress)
    warnings = [problem for view in snapshot.views for problem in view.problems]
    warnings += (warning for history in histories for warning in record_warnings(env, history))
    skills = [
        skill
        for skill in skill_usage(snapshot, histories, window)
        if wanted(skill.name) and (skill.unused or not query.unused)
    ]
    try:
        agents, errors = _savings(snapshot, query, histories, skills)
    except SkillctlError as error:
        agents, errors = [AgentUsage(h, _total(h.view), None) for h in histories], [error]
    distinct = {warning.message: warning for warning in (*warnings, *errors)}
    return UsageReport(env, query, window, skills, agents, list(distinct.values()))


def window_for(env: Env, since: str | None, scope: Scope | None) -> Window:
    return Window(
        since=None if since is None else parse_since(since),
        project=env.require_project() if scope is Scope.PROJECT else None,
    )


def read_histories(snapshot: Snapshot, window: Window, progress: Progress) -> list[History]:
    histories = [read_history(snapshot, view, window, progress) for view in _views(snapshot)]
    return [h for h in histories if h.view.agent in snapshot.agents or h.has_records]


def _savings(
    snapshot: Snapshot,
    query: UsageQuery,
    histories: Sequence[History],
    skills: Sequence[SkillUsage],
) -> tuple[list[AgentUsage], list[SkillctlError]]:
    """What each agent would save, from a dry run.

    That shows which agents can turn a skill off, and which copy then takes its place.
    """
    wanted: dict[Profile, list[str]] = {}
    for skill in skills:
        for agent in skill.passed_over_by:
            wanted.setdefault(agent, []).append(skill.name)
    trial = try_off(snapshot, wanted, query.scope)
    going = wanted if is_for_conversation(snapshot, query.scope) else trial.switched
    report = trial.report
    if going != wanted or not query.agents:
        report = plan_off(snapshot, going, query.scope, agents=query.agents)

    def usage(history: History) -> AgentUsage:
        view, own = history.view, going.get(history.view.agent, [])
        switched = set(own)
        stuck = [name for name in wanted.get(view.agent, ()) if name not in switched]
        after = view_after(snapshot, report, view)
        return AgentUsage(history, _total(view), _total(after), own, stuck)

    return [usage(history) for history in histories], trial.report.errors


def turn_off_unused(
    snapshot: Snapshot,
    since: str,
    options: ChoiceOptions,
    progress: Progress,
    ask: Callable[[UsageReport], None],
) -> OffUnusedResult:
    """Turn the unused skills off. `ask` shows the report, and raises unless the user agrees."""
    if not options.dry_run:
        recover(snapshot.env, options.notify)
    query = UsageQuery(since, options.scope, agents=options.agents)
    report = report_usage(snapshot, query, progress)
    ask(report)
    names = {agent.history.view.agent: agent.to_turn_off for agent in report.agents}
    decide = partial(plan_off, snapshot, names, options.scope, agents=options.agents)
    return OffUnusedResult(report, make_choice(snapshot, decide, options))


def _views(snapshot: Snapshot) -> list[View]:
    """The views to count.

    Unless agents were named, that includes agents that are no longer detected.
    """
    others = [a for a in AGENTS.values() if a.records and a not in snapshot.agents]
    return [*snapshot.views, *(() if snapshot.named_agents else map(snapshot.view, others))]


def _total(view: View) -> int | None:
    cost = listing_cost(view)
    return cost.tokens if cost else None


def record_warnings(env: Env, history: History) -> Iterator[SkillctlError]:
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

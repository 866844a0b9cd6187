"""`off --to-fit`: turn off what keeps each agent's listing from fitting its budget."""

from collections.abc import Callable, Sequence
from dataclasses import replace
from typing import NamedTuple

from skillctl.agents.shared.copies import AgentCopy
from skillctl.agents.shared.plugins import ways_to_switch
from skillctl.agents.shared.profile import Profile
from skillctl.catalog.budget import ListingCost, listing_cost
from skillctl.catalog.snapshot import Snapshot
from skillctl.catalog.views import View
from skillctl.changes.recovery import recover
from skillctl.choices import ChoiceReport, make_choice
from skillctl.env import Env
from skillctl.errors import USAGE, SkillctlError
from skillctl.operations.choose import ChoiceOptions
from skillctl.operations.usage import read_histories, record_warnings, window_for
from skillctl.shell import Hint, skillctl_command
from skillctl.state.scopes import Scope
from skillctl.usage.fit import Candidate, candidates, fewest_to_fit
from skillctl.usage.history import Progress
from skillctl.usage.trial import is_for_conversation, plan_off, try_off, view_after
from skillctl.usage.window import Window


class AgentFit(NamedTuple):
    view: View
    before: ListingCost | None
    after: ListingCost | None
    """None, like `before`, where the agent's listing is not known."""
    chosen: Sequence[Candidate] = ()
    """The skills to turn off, in order."""
    error: SkillctlError | None = None
    """Why it stays past its budget, or why that cannot be told."""


class FitReport(NamedTuple):
    env: Env
    window: Window
    agents: Sequence[AgentFit]
    warnings: Sequence[SkillctlError]

    @property
    def names(self) -> dict[Profile, list[str]]:
        return {fit.view.agent: [skill.name for skill in fit.chosen] for fit in self.agents}

    @property
    def errors(self) -> list[SkillctlError]:
        return [fit.error for fit in self.agents if fit.error]


class OffToFitResult(NamedTuple):
    fit: FitReport
    choices: ChoiceReport


def turn_off_to_fit(
    snapshot: Snapshot,
    since: str | None,
    options: ChoiceOptions,
    progress: Progress,
    ask: Callable[[FitReport], None],
) -> OffToFitResult:
    """Turn skills off until each agent fits.

    `ask` shows the report, and raises unless the user agrees.
    """
    _require_settings(snapshot, options)
    if not options.dry_run:
        recover(snapshot.env, options.notify)
    report = _choose_to_fit(snapshot, since, options.scope, progress)
    ask(report)
    choices = make_choice(
        snapshot, lambda: plan_off(snapshot, report.names, options.scope), options
    )
    return OffToFitResult(_with_results(snapshot, report, choices), choices)


def _require_settings(snapshot: Snapshot, options: ChoiceOptions) -> None:
    message = "--to-fit works through the agents' settings"
    if not options.agents:
        raise SkillctlError(USAGE, message, "leave out --no-agents")
    if is_for_conversation(snapshot, options.scope):
        message += ", which a choice for one conversation does not reach"
        raise SkillctlError(USAGE, message, "give --project or --global instead")


def _choose_to_fit(
    snapshot: Snapshot, since: str | None, scope: Scope | None, progress: Progress
) -> FitReport:
    snapshot.validate()
    env, window = snapshot.env, window_for(snapshot.env, since, scope)
    fits = [_as_it_is(view) for view in snapshot.views]
    over = {
        fit.view.agent: fit.before
        for fit in fits
        if fit.before and fit.before.over_budget and not fit.error
    }
    if not over:
        return FitReport(env, window, fits, ())

    # Uses in other agents break ties, and are all that is known for an agent without records.
    everyone = replace(snapshot, named_agents=()).seeing(snapshot.cache)
    histories = read_histories(everyone if snapshot.named_agents else snapshot, window, progress)
    listed = {
        agent: {entry.copy.choice_name for entry in cost.entries.values()}
        for agent, cost in over.items()
    }
    trial = try_off(snapshot, listed, scope)

    def fitted(fit: AgentFit) -> AgentFit:
        if (agent := fit.view.agent) not in over:
            return fit
        if error := _failure(trial.report, agent):
            return fit._replace(error=error)
        offered = candidates(agent, over[agent], trial.switched[agent], histories)
        if chosen := fewest_to_fit(offered, *over[agent].excess):
            return fit._replace(chosen=chosen)
        # Nothing is turned off, since the agent would lose every skill and still not fit.
        least = view_after(snapshot, trial.report, fit.view)
        return fit._replace(error=_cannot_fit(least, trial.report, scope))

    hint = "a skill may have been used more often than was counted"
    warnings = [
        SkillctlError(warning.code, warning.message, hint)
        for history in histories
        for warning in record_warnings(env, history)
    ]
    report = FitReport(env, window, [fitted(fit) for fit in fits], warnings)
    return _with_results(snapshot, report, plan_off(snapshot, report.names, scope))


def _as_it_is(view: View) -> AgentFit:
    cost = listing_cost(view)
    may_have_budget = view.agent.listing and (cost is None or cost.demand)
    error = view.problems[0] if view.problems and may_have_budget else None
    return AgentFit(view, cost, cost, error=error)


def _failure(report: ChoiceReport, agent: Profile) -> SkillctlError | None:
    outcomes = (outcome for skill in report.skills for outcome in skill.outcomes)
    return next(
        (outcome.error for outcome in outcomes if outcome.agent is agent and outcome.error), None
    )


def _cannot_fit(view: View, trial: ChoiceReport, scope: Scope | None) -> SkillctlError:
    """The error for an agent that cannot fit. `view` has every possible skill turned off."""
    agent, least = view.agent, listing_cost(view)
    assert least
    if not agent.switch:
        message = f"{agent.title} has no setting that turns a skill off"
        return SkillctlError("cannot-fit", message, "remove skills, or shorten their descriptions")
    where = " for this project" if scope is Scope.PROJECT else ""
    message = (
        f"{agent.title} would need {least.demand} even without every skill "
        f"that can be turned off{where}, so none is turned off there"
    )
    by_size = [e.copy for e in sorted(least.entries.values(), key=lambda e: -len(e.wanted))]
    return SkillctlError("cannot-fit", message, _way_out(view, by_size, trial, scope))


def _way_out(
    view: View, staying: Sequence[AgentCopy], trial: ChoiceReport, scope: Scope | None
) -> str | None:
    """What to do about the first of the skills that stay on."""
    agent = view.agent
    if not staying:
        show = skillctl_command("list", flags=("--agent", agent.id, "--all"))
        return Hint("its built-in skills take the room; ", show, " shows them")
    if plugin := view.plugin_of(staying[0]):
        return ways_to_switch(plugin.name, agent.id, for_project=scope is Scope.PROJECT)
    name = staying[0].choice_name
    outcomes = (
        outcome for skill in trial.skills if skill.name == name for outcome in skill.outcomes
    )
    outcome = next(
        (outcome for outcome in outcomes if outcome.agent is agent and outcome.why), None
    )
    if outcome is None:
        return None
    why = f"{name} would stay on: {outcome.why}"
    return Hint(why, "; ", outcome.remedy) if outcome.remedy else why


def _with_results(snapshot: Snapshot, report: FitReport, choices: ChoiceReport) -> FitReport:
    """The report with each listing as the plan leaves it, which shows whether it fits."""

    def with_result(fit: AgentFit) -> AgentFit:
        if not fit.chosen:
            return fit
        agent = fit.view.agent
        after, error = listing_cost(view_after(snapshot, choices, fit.view)), None
        if after and after.over_budget:
            message = f"{agent.title} stays past its budget ({after.demand})"
            error = _failure(choices, agent) or SkillctlError("cannot-fit", message)
        return fit._replace(after=after, error=error)

    return report._replace(agents=[with_result(fit) for fit in report.agents])

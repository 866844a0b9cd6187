"""What turning skills off would do in each agent. A plan that is not run gives the answer."""

from collections.abc import Collection, Mapping
from typing import NamedTuple

from skillctl.agents.shared.profile import Profile
from skillctl.agents.shared.verdict import ENABLED
from skillctl.catalog.snapshot import Snapshot
from skillctl.catalog.views import View, resolve_view
from skillctl.changes.preview import planned_settings
from skillctl.changes.steps import Plan
from skillctl.choices import ChoiceReport, choose, choose_per_agent
from skillctl.state.scopes import Scope
from skillctl.state.target import Target

NamesByAgent = Mapping[Profile, Collection[str]]


class Trial(NamedTuple):
    report: ChoiceReport
    switched: Mapping[Profile, list[str]]
    """The names that each agent would stop offering."""


def plan_off(
    snapshot: Snapshot, names: NamesByAgent, scope: Scope | None, *, agents: bool = True
) -> ChoiceReport:
    """Plan to turn each agent's skills off, for that agent alone."""
    names = {agent: sorted(own) for agent, own in names.items() if own}
    if not names:
        return ChoiceReport(Target(snapshot.env, Scope.GLOBAL), Plan())
    if is_for_conversation(snapshot, scope):  # A conversation's choice affects no agent's settings.
        return choose(snapshot, sorted(set().union(*names.values())), False)
    return choose_per_agent(snapshot, names, False, scope, agents=agents)


def is_for_conversation(snapshot: Snapshot, scope: Scope | None) -> bool:
    return bool(snapshot.conversation) and scope is None


def try_off(snapshot: Snapshot, names: NamesByAgent, scope: Scope | None) -> Trial:
    """Find which skills would really go off.

    One stays on if the agent has no setting for it, or a stronger setting overrides it.
    """
    report = plan_off(snapshot, {a: own for a, own in names.items() if a.switch}, scope)
    switched: dict[Profile, list[str]] = {agent: [] for agent in names}
    for view in report.views:
        still_on = {copy.choice_name for copy in view.copies.values() if copy.verdict in ENABLED}
        if view.agent in names and not view.problems:
            switched[view.agent] = [name for name in names[view.agent] if name not in still_on]
    return Trial(report, switched)


def view_after(snapshot: Snapshot, report: ChoiceReport, view: View) -> View:
    """The view after the plan. An agent with no planned edit may read another agent's settings."""
    if planned := next((after for after in report.views if after.agent is view.agent), None):
        return planned
    if not (report.changes and view.agent.switch):
        return view
    return resolve_view(view.agent, view.env, snapshot.cache, planned_settings(report.plan))

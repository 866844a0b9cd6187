"""What choices did, as text and as JSON. Commands that apply choices share both."""

from collections.abc import Iterator, Sequence
from typing import Any

from skillctl.agents.shared.verdict import ENABLED, Verdict
from skillctl.choices.report import (
    BLOCKED,
    CHOICE_OF,
    AgentResult,
    ChoiceReport,
    ChoiceResult,
    LimitResult,
    SettingsChange,
)
from skillctl.choices.toggles import is_toggle, kind_and_name
from skillctl.cli.output import diff_json, error_json
from skillctl.cli.render.labels import installed_for_json, verdict_label
from skillctl.cli.render.page import Page, Span, draw_diff
from skillctl.cli.render.steps import print_change
from skillctl.cli.render.text import token_count
from skillctl.env import Env
from skillctl.shell import commands_in
from skillctl.state.lock import EVERY_AGENT
from skillctl.state.scopes import Scope
from skillctl.words import first_few, listed

_MOST_UNSEEN = 3
_MOST_NAMES = 12
_HINT = ("  hint: ", "cyan")
_WHERE = {
    Scope.CONVERSATION: "in this conversation",
    Scope.PROJECT: "in this project",
    Scope.GLOBAL: "globally",
}


def print_report(env: Env, report: ChoiceReport, *, as_json: bool) -> None:
    page = Page()
    draw_report(page, env, report)
    data = report_json(report) if as_json else {}  # Its diffs take time.
    print_change(page, data, report.plan, report.errors, dry_run=report.dry_run, as_json=as_json)


def draw_report(page: Page, env: Env, report: ChoiceReport) -> None:
    """Each choice with a line per agent; after a dry run, the edits too."""
    for group in _grouped(report.skills):
        page.gap()
        _headline(page, env, group, dry_run=report.dry_run)
        _draw_outcomes(page, env, report, _outcomes_to_show(group[0]))
        for note in _notes(group):
            page.wrapped(note, lead=[("  note: ", "blue")])
    for entry in report.left_on:
        page.gap()
        page.wrapped((entry.message, "yellow"), hang=2)
        if entry.remedy:
            page.pasteable(entry.remedy, _HINT)
    draw_limits(page, env, report)
    for left in report.cleared:
        page.gap()
        verb = "Would take" if report.dry_run else "Took"
        rules = f"the rules for {listed(left.names)} out of {env.shorten(left.record.file.path)}"
        page.wrapped(f"{verb} {rules}: their project, {env.shorten(left.project)}, is gone.")
    if report.trusted_now:
        page.gap()
        verb = "would be" if report.dry_run else "is now"
        page.wrapped((f"This project {verb} trusted to turn skills on.", "dim"))
    if report.dry_run:
        _draw_changes(page, env, report.changes)


def draw_limits(page: Page, env: Env, report: ChoiceReport) -> None:
    """Who each skill is for, what keeps the other agents from it, and who cannot be kept."""
    groups: dict[object, list[LimitResult]] = {}
    for limit in report.limits:
        if limit.agents != EVERY_AGENT or limit.outcomes:
            groups.setdefault((limit.agents, limit.outcomes), []).append(limit)
    for group in groups.values():
        first, every = group[0], [limit.name for limit in group]
        names = listed(every) if len(every) <= _MOST_NAMES else first_few(every)
        verb = "would be" if report.dry_run else "is" if len(group) == 1 else "are"
        page.gap()
        page.wrapped((names, "bold"), f" {verb} for {first.agents}")
        _draw_outcomes(page, env, report, first.outcomes)
        for agent, _ in first.not_kept:
            tokens = token_count(sum(dict(limit.not_kept)[agent] for limit in group))
            which = "it" if len(group) == 1 else "them"
            fact = f"{agent} cannot be kept from {which}, at {tokens} tokens with every request"
            page.wrapped(fact, lead=["  ", ("warning: ", "yellow")], hang=4)


def limit_json(limit: LimitResult) -> dict[str, Any]:
    return {
        "name": limit.name,
        **installed_for_json(limit.agents),
        "agents": {outcome.agent.id: _outcome_json(outcome) for outcome in limit.outcomes},
        "not_kept": dict(limit.not_kept),
    }


def _draw_outcomes(
    page: Page, env: Env, report: ChoiceReport, outcomes: Sequence[AgentResult]
) -> None:
    """One line per agent: its verdict, the files changed, and anything in the way."""
    verbs = {change.path: _verb(change, dry_run=report.dry_run) for change in report.changes}
    rows: list[list[Span]] = []
    commands: dict[str, None] = {}
    unseen = [it for it in outcomes if it.verdict is Verdict.UNSEEN and not it.files]
    unseen = unseen if len(unseen) > _MOST_UNSEEN else []
    for outcome in (it for it in outcomes if it not in unseen):
        facts = [f"{verbs[file]} {env.shorten(file)}" for file in outcome.files]
        if outcome.parts:
            facts.append(f"that covers its {listed(outcome.parts)} too")
        is_command = bool(commands_in(outcome.remedy))
        facts += filter(None, (outcome.why, None if is_command else outcome.remedy))
        verdict = verdict_label(outcome.verdict) if outcome.verdict else ("unknown", "red")
        detail = "; ".join(facts) or ("no change needed", "dim")
        rows.append([f"  {outcome.agent.id}", verdict, detail])
        if is_command:
            commands[outcome.remedy or ""] = None
    if rows:
        page.table(rows)
    if unseen:
        page.wrapped((f"unseen by {listed(it.agent.id for it in unseen)}", "dim"), lead=["  "])
    for command in commands:  # On a line of its own, so that it can be copied.
        page.pasteable(command, _HINT)


def _draw_changes(page: Page, env: Env, changes: Sequence[SettingsChange]) -> None:
    """A diff for each change. Where several agents change one file, each builds on the last."""
    for change in changes:
        path = env.shorten(change.path)
        old, new = ("/dev/null" if text is None else path for text in (change.before, change.after))
        draw_diff(page, [f"--- {old}", f"+++ {new}", *change.diff()])


def report_json(report: ChoiceReport) -> dict[str, Any]:
    chosen = [chosen_json(each) for each in report.skills]
    return {
        "dry_run": report.dry_run,
        "skills": [each for each in chosen if each["kind"] != "plugin"],
        "plugins": [each for each in chosen if each["kind"] == "plugin"],
        "left_on": [
            {"name": name, "agent": entry.agent, "reason": entry.why, "remedy": entry.remedy}
            for entry in report.left_on
            for name in entry.names
        ],
        "changes": [_change_json(change) for change in report.changes],
    }


def chosen_json(chosen: ChoiceResult) -> dict[str, Any]:
    kind, name = kind_and_name(chosen.name)
    return {
        "name": name,
        "kind": kind,
        "choice": chosen.choice,
        "scope": chosen.scope,
        "for_agents": list(chosen.for_agents) or None,
        "file": str(chosen.file),
        "changed": chosen.changed,
        "state": chosen.state._asdict(),
        "overridden_by": chosen.overridden_by,
        "withheld": chosen.withheld,
        "agents": {outcome.agent.id: _outcome_json(outcome) for outcome in chosen.outcomes},
    }


def _outcome_json(outcome: AgentResult) -> dict[str, Any]:
    return {
        "verdict": outcome.verdict,
        "files": [str(file) for file in outcome.files],
        "reason": outcome.why,
        "remedy": outcome.remedy,
        "parts": list(outcome.parts),
        "error": outcome.error and error_json(outcome.error),
    }


def _change_json(change: SettingsChange) -> dict[str, Any]:
    return {
        "agent": change.agent.id,
        "path": str(change.path),
        "action": _action(change),
        "diff": diff_json(change.diff()),
    }


def _action(change: SettingsChange) -> str:
    return "create" if change.before is None else "remove" if change.after is None else "change"


def _verb(change: SettingsChange, *, dry_run: bool) -> str:
    return f"would {_action(change)}" if dry_run else f"{_action(change)}d"


def _grouped(skills: Sequence[ChoiceResult]) -> list[list[ChoiceResult]]:
    """Skills about which the same would be said, so that a glob prints it once."""
    groups: dict[object, list[ChoiceResult]] = {}
    for c in skills:
        said = (
            c.choice,
            c.scope,
            c.for_agents,
            c.changed,
            c.state,
            c.withheld,
            _outcomes_to_show(c),
        )
        groups.setdefault(said, []).append(c)
    return list(groups.values())


def _outcomes_to_show(chosen: ChoiceResult) -> tuple[AgentResult, ...]:
    """A reset that found no choice names only the agents that changed, failed or still block.

    For a plugin or a built-in skill, the agents that lack it are left out.
    """
    if is_toggle(chosen.name):
        return tuple(o for o in chosen.outcomes if o.files or o.verdict is not Verdict.UNSEEN)
    if chosen.changed or chosen.choice != "reset":
        return chosen.outcomes
    return tuple(o for o in chosen.outcomes if o.files or o.error or o.verdict in BLOCKED)


def _headline(page: Page, env: Env, group: Sequence[ChoiceResult], *, dry_run: bool) -> None:
    first, one = group[0], len(group) == 1
    catches_up = not first.changed and any(outcome.files for outcome in first.outcomes)
    if catches_up:
        said = "is" if one else "are"
    elif not first.changed:
        said = "was already" if one else "were already"
    else:
        said = "would be" if dry_run else "is now" if one else "are now"
    state: str = "unset" if first.choice == "reset" else first.choice
    # A conversation's file has a digest for its name, which tells a reader nothing.
    file = "" if first.scope is Scope.CONVERSATION else f" ({env.shorten(first.file)})"
    every = [_label(chosen.name) for chosen in group]
    names = listed(every) if len(every) <= _MOST_NAMES else first_few(every)
    do = "do" if dry_run else "did"
    but = f", but the agents' settings {do} not say so" if catches_up else ""
    if exceptions := _exceptions(first):
        but += f"; {exceptions}" if catches_up else f", but {exceptions}"
    state += f" for {listed(first.for_agents)}" if first.for_agents else ""
    page.wrapped((names, "bold"), f" {said} {state} {_WHERE[first.scope]}", (file, "dim"), but)


def _label(choice_name: str) -> str:
    kind, name = kind_and_name(choice_name)
    return name if kind == "skill" else f"the {kind} {name}"


def _exceptions(chosen: ChoiceResult) -> str:
    """The agents whose switch differs from the choice, as in "off in codex and gemini"."""
    contrary = ENABLED if chosen.choice == "off" else BLOCKED
    agents: dict[str, list[str]] = {}
    for outcome in chosen.outcomes:
        if outcome.agent.switch and (outcome.verdict is None or outcome.verdict in contrary):
            agents.setdefault(outcome.verdict or "unknown", []).append(outcome.agent.id)
    return "; ".join(f"{verdict} in {listed(ids)}" for verdict, ids in agents.items())


def _notes(group: Sequence[ChoiceResult]) -> Iterator[str]:
    first, narrower = group[0], group[0].overridden_by
    if deciding := first.state.scope:
        subject = "it is" if len(group) == 1 else "they are"
        state = f"{CHOICE_OF[first.state.enabled]} {_WHERE[deciding]}"
        flag = f"--{deciding} ID" if deciding is Scope.CONVERSATION else f"--{deciding}"
        if first.state_is_own:
            flag += "".join(f" --agent {agent}" for agent in first.for_agents)
        elif first.for_agents:
            state += " for every agent"
        if first.choice == "reset":
            yield f"{subject} {state}; reset {flag} drops that"
        elif narrower:
            yield f"{subject} still {state}, which overrides this; reset {flag} drops that"
    newly_blocked = any(o.files and o.verdict in BLOCKED for o in first.outcomes)
    if narrower is Scope.PROJECT and first.choice == "off" and newly_blocked:
        yield "on --project lifts the new block here, in the agents that allow it"
    if first.withheld:
        yield "this project is not trusted yet, so on does not count here; use on --project"

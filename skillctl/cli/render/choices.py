"""What choices did, as text and as JSON. Commands that apply choices share both."""

from collections.abc import Iterable, Iterator, Sequence
from pathlib import Path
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
from skillctl.cli.render.labels import installed_for_json, label_before_reason, why_words
from skillctl.cli.render.page import Page, Styled, draw_diff
from skillctl.cli.render.steps import print_change
from skillctl.cli.render.text import token_count
from skillctl.env import Env
from skillctl.shell import commands_in
from skillctl.state.lock import EVERY_AGENT
from skillctl.state.scopes import Scope
from skillctl.words import first_few, listed

_MOST_NAMES = 12
_HINT = ("  hint: ", "cyan")


def print_report(env: Env, report: ChoiceReport, *, as_json: bool) -> None:
    page = Page()
    draw_report(page, env, report)
    data = report_json(report) if as_json else {}  # The JSON's diffs take time.
    print_change(page, data, report.plan, report.errors, dry_run=report.dry_run, as_json=as_json)


def draw_report(page: Page, env: Env, report: ChoiceReport) -> None:
    """Each choice with what the agents now do, then the files; after a dry run, their edits."""
    for group in _grouped(report.skills):
        page.gap()
        _headline(page, group, dry_run=report.dry_run)
        first = group[0]
        _draw_outcomes(page, _outcomes_to_show(first), wanted_off=first.choice == "off")
        for note in _notes(group):
            page.wrapped(note, lead=[("  note: ", "blue")])
    for entry in report.left_on:
        page.gap()
        page.wrapped((entry.message, "yellow"), hang=2)
        if entry.remedy:
            page.pasteable(entry.remedy, _HINT)
    draw_limits(page, report)
    draw_files(page, env, report)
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


def draw_limits(page: Page, report: ChoiceReport) -> None:
    """Draw who each skill is for, what keeps the other agents from it, and who still has it."""
    groups: dict[object, list[LimitResult]] = {}
    for limit in report.limits:
        if limit.agents != EVERY_AGENT or limit.outcomes:
            groups.setdefault((limit.agents, limit.outcomes), []).append(limit)
    for group in groups.values():
        first, names = group[0], _names([limit.name for limit in group])
        verb = "would be" if report.dry_run else "is" if len(group) == 1 else "are"
        page.gap()
        page.wrapped((names, "bold"), f" {verb} for {first.agents}")
        # An agent with no switch gets only the warning below.
        outcomes = [
            outcome
            for outcome in first.outcomes
            if outcome.agent.switch or outcome.verdict not in ENABLED
        ]
        _draw_outcomes(page, outcomes, wanted_off=True)
        for agent, _ in first.not_kept:
            tokens = token_count(sum(dict(limit.not_kept)[agent] for limit in group))
            which = "it" if len(group) == 1 else "them"
            fact = f"{agent} cannot be kept from {which}, at {tokens} tokens in every request"
            page.wrapped(fact, lead=["  ", ("warning: ", "yellow")], hang=4)


def limit_json(limit: LimitResult) -> dict[str, Any]:
    return {
        "name": limit.name,
        **installed_for_json(limit.agents),
        "agents": {outcome.agent.id: _outcome_json(outcome) for outcome in limit.outcomes},
        "not_kept": dict(limit.not_kept),
    }


def _draw_outcomes(page: Page, outcomes: Sequence[AgentResult], *, wanted_off: bool) -> None:
    """What the agents do with the skill, and why. Those that do the same share a line."""
    if wanted_off:
        outcomes = list(map(_without_trust_advice, outcomes))
    agents: dict[tuple[Styled, str, str], list[str]] = {}
    for outcome in sorted(outcomes, key=lambda outcome: bool(outcome.why)):
        label, why = _label_and_reason(outcome, wanted_off)
        parts = f"that covers its {listed(outcome.parts)} too" if outcome.parts else None
        facts = (parts, why, None if commands_in(outcome.remedy) else outcome.remedy)
        apart = outcome.agent.id if why else ""  # A reason speaks of one agent.
        said = label, "".join(f"; {fact}" for fact in facts if fact), apart
        agents.setdefault(said, []).append(outcome.agent.id)
    for (label, detail, _), ids in agents.items():
        page.wrapped(f"{', '.join(ids)}: ", label, detail, lead=["  "], hang=4)
    for remedy in dict.fromkeys(outcome.remedy for outcome in outcomes):
        if remedy and commands_in(remedy):  # On a line of its own, so that it can be copied.
            page.pasteable(remedy, _HINT)


def _without_trust_advice(outcome: AgentResult) -> AgentResult:
    """Trust is beside the point for a skill that is to be off."""
    if outcome.verdict is not Verdict.UNTRUSTED or outcome.error:
        return outcome
    if outcome.files:
        why = "for now it ignores all of this project's skills anyway"
        return outcome._replace(verdict=Verdict.OFF, why=why, remedy=None)
    return outcome._replace(remedy=None)


def _label_and_reason(outcome: AgentResult, wanted_off: bool) -> tuple[Styled, str | None]:
    if outcome.verdict is None:
        return ("unknown", "red"), outcome.why
    if outcome.verdict is Verdict.UNSEEN:
        return label_before_reason(outcome.verdict), None
    why = outcome.why and why_words(outcome.why)
    if wanted_off and outcome.verdict is Verdict.MANUAL:
        return ("off for the model, but you can still call it by name", "yellow"), why
    if not (wanted_off and outcome.verdict in ENABLED):
        return label_before_reason(outcome.verdict), why
    if outcome.agent.switch:
        return ("still on", "bold yellow"), outcome.why
    return ("still on, with no setting to turn a skill off", "bold yellow"), None


def draw_files(page: Page, env: Env, report: ChoiceReport) -> None:
    """Draw every file that changes, once for all the skills."""
    # A conversation's file is left out, since its name is only a digest.
    own = [
        skill.file
        for skill in report.skills
        if skill.changed and skill.scope is not Scope.CONVERSATION
    ]
    outcomes = [skill.outcomes for skill in report.skills] + [
        limit.outcomes for limit in report.limits
    ]
    theirs = [file for each in outcomes for outcome in each for file in outcome.files]

    def named(files: Iterable[Path]) -> str:
        return ", ".join(map(env.shorten, dict.fromkeys(files)))

    if own or theirs:
        page.gap()
    if own:
        verb = "Would be saved" if report.dry_run else "Saved"
        page.wrapped((f"{verb} in {named(own)}", "dim"), hang=2)
    if theirs:
        verb = "Would change" if report.dry_run else "Changed"
        page.wrapped((f"{verb} the agents' settings: {named(theirs)}", "dim"), hang=2)
    if shared := named(_shared_files(env, report)):
        page.wrapped((f"The change in {shared} applies to this project only", "dim"), hang=2)


def _shared_files(env: Env, report: ChoiceReport) -> Iterator[Path]:
    """The user's own settings files that a project's choice changes."""
    scopes = {chosen.scope for chosen in report.skills} | {limit.scope for limit in report.limits}
    if env.project and scopes == {Scope.PROJECT}:
        for outcome in (outcome for chosen in report.skills for outcome in chosen.outcomes):
            if (switch := outcome.agent.switch) and switch.project_rules_in_user_file:
                yield from (file for file in outcome.files if not file.is_relative_to(env.project))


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


def _grouped(skills: Sequence[ChoiceResult]) -> list[list[ChoiceResult]]:
    """Group the skills with the same result, so that a glob prints it once."""
    groups: dict[object, list[ChoiceResult]] = {}
    for chosen in skills:
        outcomes = tuple(outcome._replace(files=()) for outcome in _outcomes_to_show(chosen))
        choice = chosen.choice, chosen.scope, chosen.for_agents
        said = choice, chosen.changed, _catches_up(chosen), outcomes, tuple(_notes([chosen]))
        groups.setdefault(said, []).append(chosen)
    return list(groups.values())


def _outcomes_to_show(chosen: ChoiceResult) -> Sequence[AgentResult]:
    """The outcomes worth a line. An agent that lacks the skill is usually left out.

    A reset that found no choice names only the agents that changed, failed or still block.
    """
    outcomes = chosen.outcomes
    seen = [
        outcome for outcome in outcomes if outcome.files or outcome.verdict is not Verdict.UNSEEN
    ]
    if is_toggle(chosen.name):
        return seen
    if chosen.choice == "reset" and not chosen.changed:
        return [
            outcome
            for outcome in outcomes
            if outcome.files or outcome.error or outcome.verdict in BLOCKED
        ]
    return outcomes if chosen.choice == "on" or chosen.for_agents or not seen else seen


def is_worth_showing(chosen: ChoiceResult) -> bool:
    """Whether something changed, failed or is not as chosen."""
    acted = any(outcome.files or outcome.error for outcome in chosen.outcomes)
    return chosen.changed or acted or chosen.withheld or bool(_exceptions(chosen))


def _catches_up(chosen: ChoiceResult) -> bool:
    """Whether the choice was made before, and only an agent's settings change."""
    return not chosen.changed and any(outcome.files for outcome in chosen.outcomes)


def _names(every: Sequence[str]) -> str:
    if len(every) <= _MOST_NAMES:
        return listed(every)
    return f"{len(every):,} skills ({first_few(every, 3)})"


def _headline(page: Page, group: Sequence[ChoiceResult], *, dry_run: bool) -> None:
    first, one = group[0], len(group) == 1
    catches_up = _catches_up(first)
    is_, was = ("is", "was") if one else ("are", "were")
    if first.choice == "reset":
        changed = "would no longer be" if dry_run else f"{is_} no longer"
        said = f"{changed if first.changed else f'{was} not'} turned on or off"
    elif first.changed:
        said = f"{'would be' if dry_run else f'{is_} now'} {first.choice}"
    else:
        said = f"{is_ if catches_up else f'{was} already'} {first.choice}"
    said += f" for {listed(first.for_agents)}" if first.for_agents else ""
    do = "do" if dry_run else "did"
    but = f", but the agents' settings {do} not say so" if catches_up else ""
    if exceptions := _exceptions(first):
        but += f"; {exceptions}" if catches_up else f", but {exceptions}"
    names = _names([_label(chosen.name) for chosen in group])
    page.wrapped((names, "bold"), f" {said} {first.scope.where}{but}")


def _label(choice_name: str) -> str:
    kind, name = kind_and_name(choice_name)
    return name if kind == "skill" else f"the {kind} {name}"


def _exceptions(chosen: ChoiceResult) -> str:
    """The agents whose switch differs from the choice, as in "still off in codex and gemini"."""
    contrary, state = (ENABLED, "still on") if chosen.choice == "off" else (BLOCKED, "still off")
    agents: dict[str, list[str]] = {}
    for outcome in chosen.outcomes:
        if outcome.agent.switch and (outcome.verdict is None or outcome.verdict in contrary):
            agents.setdefault(state if outcome.verdict else "unknown", []).append(outcome.agent.id)
    return "; ".join(f"{state} in {listed(ids)}" for state, ids in agents.items())


def _notes(group: Sequence[ChoiceResult]) -> Iterator[str]:
    first, narrower = group[0], group[0].overridden_by
    if deciding := first.state.scope:
        subject = "it is" if len(group) == 1 else "they are"
        state = f"{CHOICE_OF[first.state.enabled]} {deciding.where}"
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

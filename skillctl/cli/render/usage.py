"""`usage` and `off --unused`: a bar for each skill's uses, then each agent's records and total."""

import sys
from collections.abc import Callable, Iterable, Iterator, Sequence
from datetime import datetime
from pathlib import Path
from typing import Any

from skillctl.agents import short_name
from skillctl.agents.shared.records import Asker
from skillctl.cli.options import UNUSED_SINCE
from skillctl.cli.output import confirm, error_json, print_result, print_warnings, with_progress_bar
from skillctl.cli.render.choices import draw_report, report_json
from skillctl.cli.render.labels import NOBODY
from skillctl.cli.render.page import Page, Span
from skillctl.cli.render.steps import print_change
from skillctl.cli.render.text import cut, token_count
from skillctl.operations.usage import AgentUsage, OffUnusedResult, UsageReport
from skillctl.shell import skillctl_command
from skillctl.usage.skills import SkillUsage
from skillctl.words import first_few, listed, plural

_BAR = 6
_LONGEST_NAME = 26
_UNUSED_ROWS = 10


def show_progress(files: list[Path], agent: str) -> Iterable[Path]:
    return with_progress_bar(files, f"Reading the records of {agent}")


def print_usage(report: UsageReport, named_agents: Sequence[str], *, as_json: bool) -> None:
    print_warnings(report.warnings)
    page = Page()
    if report.skills or not report.query.pattern:
        _draw_usage(page, report)
        _draw_hint(page, report, named_agents)
    else:
        kind = "unused skill" if report.query.unused else "skill"
        page.wrapped(f"No {kind}'s name matches {report.query.pattern}.")
    data = {"skills": [_skill_json(skill) for skill in report.skills], **_records_json(report)}
    print_result(page, data, as_json=as_json)


def ask_to_turn_off(report: UsageReport, *, agreed: bool, as_json: bool) -> None:
    """Show what would go off and what that saves, and raise unless the user agrees."""
    print_warnings(report.warnings)
    skills = plural(len(report.to_turn_off), "skill")
    asks = bool(report.to_turn_off) and not agreed
    if asks or not as_json:
        with Page(sys.stderr if as_json else None) as page:
            _draw_going(page, report)
            _draw_limits(page, report)
            _draw_agents(page, report)
    if asks:
        confirm(f"Turn off {skills}?", f"this would turn off {skills}")


def _draw_going(page: Page, report: UsageReport) -> None:
    """Agents that lose the same skills share a list."""
    titles: dict[tuple[str, ...], list[str]] = {}
    for usage in (usage for usage in report.agents if usage.to_turn_off):
        titles.setdefault(tuple(usage.to_turn_off), []).append(usage.history.view.agent.title)
    for names, agents in titles.items():
        going = f"{plural(len(names), 'skill')} to turn off"
        page.wrapped((going, "bold"), f" in {listed(agents)}, costliest first:")
        page.wrapped(", ".join(names), lead=["  "])
    if not titles:
        page.wrapped(("Nothing to turn off.", "bold"))


def print_turned_off(result: OffUnusedResult, *, as_json: bool) -> None:
    usage, page = result.usage, Page()
    if result.choices.skills:
        page.line()
        draw_report(page, usage.env, result.choices)
    data = {**report_json(result.choices), **_records_json(usage)}
    choices = result.choices
    print_change(page, data, choices.plan, choices.errors, dry_run=choices.dry_run, as_json=as_json)


def _draw_usage(page: Page, report: UsageReport) -> None:
    """Draw the uses. Only the costliest unused skills are drawn, unless they were asked for."""
    query = report.query
    if not any(agent.history.oldest for agent in report.agents):
        page.wrapped(_extent(report), " So it is not known which skills are used.")
        _draw_agents(page, report)
        return
    used = [skill for skill in report.skills if skill.uses]
    unused = [skill for skill in report.skills if skill.unused]
    offered = [skill for skill in unused if skill.offered]
    shown = unused if query.unused or query.pattern else offered[:_UNUSED_ROWS]
    if used:
        _draw_bars(page, [*used, *shown])
    elif shown:
        rows = _by_plugin(shown, lambda skill: [skill.name, _cost(skill), _remark(skill)])
        page.table(rows, titles=("Unused skill", "Tokens in\nevery request", ""), right=[1])
    page.gap()
    page.wrapped(
        ("" if query.unused else f"{len(used):,} used, ", "bold"),
        (f"{len(unused):,} unused", "bold"),
        f" ({len(offered):,} still offered to a model)" if len(offered) < len(unused) else "",
        ("; --unused lists them all." if len(shown) < len(unused) else ".", "dim"),
    )
    _draw_limits(page, report)
    _draw_agents(page, report)


def _draw_bars(page: Page, skills: Sequence[SkillUsage]) -> None:
    most = max(skill.uses for skill in skills)
    titles = ("Skill", "Uses", "", "Tokens in\nevery request", "Last used", "By")
    with_long_names = {skill.plugin for skill in skills if len(skill.name) > _LONGEST_NAME}

    def row(skill: SkillUsage) -> list[Span]:
        filled = max(round(skill.uses / most * _BAR), 1) if skill.uses else 0
        uses = (f"{skill.uses:,}", "" if skill.uses else "yellow")
        bar = ("█" * filled, "green")
        name = skill.name
        if skill.plugin and skill.plugin in with_long_names:
            name = "…" + name.removeprefix(skill.plugin)  # The heading has the plugin's name.
        last_used = _date(skill.last_used)
        return [cut(name, _LONGEST_NAME), uses, bar, _cost(skill), last_used, _remark(skill)]

    page.table(_by_plugin(skills, row), titles=titles, right=[1, 3])


def _by_plugin(
    skills: Sequence[SkillUsage], row: Callable[[SkillUsage], list[Span]]
) -> Iterator[list[Span] | str]:
    """The rows of a table, in which each plugin's skills follow the others under a heading."""
    yield from (row(skill) for skill in skills if not skill.plugin)
    for plugin in dict.fromkeys(skill.plugin for skill in skills if skill.plugin):
        yield f"plugin {plugin}"
        yield from (row(skill) for skill in skills if skill.plugin == plugin)


def _remark(skill: SkillUsage) -> Span:
    agents = sorted(skill.by_agent, key=lambda agent: -skill.by_agent[agent])
    return " ".join(map(short_name, agents)) or ("" if skill.offered else "not offered"), "dim"


def _draw_limits(page: Page, report: UsageReport) -> None:
    """Draw the period that "unused" covers, and the skills that are unknown or left on."""
    page.wrapped(_extent(report))
    for caution in _cautions(report):
        page.wrapped((caution, "yellow"), hang=2)
    groups = {
        "Not known, for lack of readable records": [
            skill.name for skill in report.skills if not (skill.uses or skill.covered)
        ],
        "Changed too recently to turn off": [
            skill.name for skill in report.skills if skill.unused and skill.offered and skill.is_new
        ],
    }
    for usage in report.agents:
        groups[f"Cannot be turned off in {usage.history.view.agent.title}"] = [
            *usage.not_switchable
        ]
    for label, names in groups.items():
        if names:
            page.wrapped(f"{label}: {first_few(names, 5)}.", hang=2)


def _extent(report: UsageReport) -> str:
    """What "unused" means here. The period starts no earlier than the window or the records."""
    since = report.window.since
    records = "this project's records" if report.window.project else "the records"
    starts = [agent.history.oldest for agent in report.agents if agent.history.oldest]
    if not starts:
        where = " in this project" if report.window.project else ""
        return f"No agent has a readable record of a conversation{where}."
    first, last = (_date(max(start, since or start)) for start in (min(starts), max(starts)))
    later = f"; some start only on {last}" if last != first else ""
    return f"Unused means no use in {records} since {first}{later}."


def _cautions(report: UsageReport) -> Iterator[str]:
    """Warnings about the agents for which a lack of recorded uses says little."""
    histories = [agent.history for agent in report.agents]
    if idle := [h.view.agent.title for h in histories if h.conversations and not h.has_recent]:
        yield f"No conversation began in that time in {listed(idle)}, so nothing goes off there."
    going = set(report.to_turn_off)
    unread = [
        history.view.agent.title
        for history in histories
        if not history.conversations
        and any(copy.choice_name in going for copy in history.view.offered())
    ]
    if unread:
        yield f"Unused skills stay on in {listed(unread)}, where uses are not known."


def _draw_hint(page: Page, report: UsageReport, named_agents: Sequence[str]) -> None:
    query = report.query
    if query.pattern or not report.to_turn_off:
        return
    flags = ["--unused", *(f"--agent={agent}" for agent in named_agents)]
    flags += [f"--{query.scope}"] if query.scope else []
    flags += [f"--since={query.since}"] if query.since else []
    aim = "To turn off the unused skills"
    if not query.since:
        days = UNUSED_SINCE.removesuffix("d")
        aim = f"To turn off those not used or changed in the last {days} days"
    page.gap()
    page.advice(aim, skillctl_command("off", flags=flags))


def _draw_agents(page: Page, report: UsageReport) -> None:
    page.gap()
    if not report.agents:
        page.wrapped("No agent was found here, so there are no records to read.")
        return
    titles = (
        "Agent",
        "Tokens in\nevery request",
        "Saved if the\nunused go off",
        "Left",
        "Conversations\non record",
    )
    page.table(map(_agent_row, report.agents), titles=titles, right=[1, 2, 3])


def _agent_row(usage: AgentUsage) -> list[Span]:
    history, agent = usage.history, usage.history.view.agent
    records: Span
    if history.oldest:
        records = f"{history.conversations:,} since {_date(history.oldest)}"
    elif history.unreadable:
        records = "unreadable", "red"
    else:
        records = "none" if agent.records else "skillctl cannot read them", "dim"
    figures = (usage.total, usage.saved, usage.total_after)
    total, saved, after = (NOBODY if figure is None else f"{figure:,}" for figure in figures)
    return [agent.id, total, (saved, "yellow" if usage.saved else ""), after, records]


def _cost(skill: SkillUsage) -> str:
    return token_count(skill.copy.skill.tokens.catalog)


def _date(time: datetime | None) -> str:
    return time.astimezone().date().isoformat() if time else NOBODY


def _records_json(report: UsageReport) -> dict[str, Any]:
    return {
        "since": time_json(report.window.since),
        "agents": [_agent_json(agent) for agent in report.agents],
        "warnings": [error_json(warning) for warning in report.warnings],
    }


def _skill_json(skill: SkillUsage) -> dict[str, Any]:
    return {
        "name": skill.name,
        "path": skill.copy.path,
        "plugin": skill.plugin,
        "uses": skill.uses,
        "by_model": skill.by_asker[Asker.MODEL],
        "by_person": skill.by_asker[Asker.PERSON],
        "last_used": time_json(skill.last_used),
        "agents": skill.by_agent,
        "tokens": {"catalog": skill.copy.skill.tokens.catalog},
        "unused": skill.unused if skill.uses or skill.covered else None,
    }


def _agent_json(usage: AgentUsage) -> dict[str, Any]:
    history = usage.history
    return {
        "id": history.view.agent.id,
        "conversations": history.conversations,
        "oldest": time_json(history.oldest),
        "unreadable": len({*history.unreadable, *history.damaged}),
        "off": usage.to_turn_off,
        "tokens": {"total": usage.total, "unused": usage.saved, "after": usage.total_after},
    }


def time_json(time: datetime | None) -> str | None:
    return time.isoformat(timespec="seconds").replace("+00:00", "Z") if time else None

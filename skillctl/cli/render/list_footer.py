"""What stands below the table of `list`: problems, totals, and where to go next."""

import os
from collections import Counter
from collections.abc import Iterator, Sequence

from skillctl import fs
from skillctl.agents.shared.copies import AgentCopy
from skillctl.agents.shared.places import Layer
from skillctl.agents.shared.profile import Profile
from skillctl.agents.shared.verdict import Verdict
from skillctl.catalog.budget import fit_command, offered_copies
from skillctl.catalog.sent_twice import SentTwice, off_command
from skillctl.catalog.severity import by_severity
from skillctl.catalog.snapshot import LockedSkill
from skillctl.catalog.views import View
from skillctl.cli.render import labels
from skillctl.cli.render.page import Page, Span, Styled
from skillctl.env import Env
from skillctl.operations.list_skills import SkillList, SkillRow
from skillctl.shell import Command, Hint, skillctl_command
from skillctl.words import first_few, plural

_MOST_LISTED = 5


def draw_problems(page: Page, found: SkillList, *, everything: bool, notes: bool) -> None:
    """Draw the first few problems of each kind, except those that the table has shown."""
    kinds = (
        _missing(found),
        () if everything else _skipped(found),
        _unseen(found),
        _other_findings(found),
        () if notes else _shared_findings(found.usable()),
    )
    for lines in map(list, kinds):
        for line in lines[:_MOST_LISTED]:
            page.wrapped(*line, hang=2)
        if len(lines) > _MOST_LISTED:
            page.line((f"… and {len(lines) - _MOST_LISTED:,} more", "dim"))
    page.gap()


def _is_dead_link(missing: LockedSkill) -> bool:
    return missing.locked.is_link and fs.is_link(missing.path)


def _missing(found: SkillList) -> Iterator[list[Span]]:
    for managed in found.missing:
        where = found.env.shorten(managed.path)
        fact = f"it was installed, but is not in {where}"
        if _is_dead_link(managed):
            fact = (
                f"its linked folder has gone: {found.env.shorten(os.path.realpath(managed.path))}"
            )
        yield [("missing", "red"), f" {managed.name}: {fact}"]


def _skipped(found: SkillList) -> Iterator[list[Span]]:
    agent = found.agent
    copies = next((view.copies for view in found.views if view.agent is agent), {})
    for row in found.skipped:
        causes = [f for f in row.findings if agent and agent.id in f.agents] or row.findings
        why = f": {causes[0].message}" if causes else ""
        if (copy := copies.get(row.real)) and copy.reason:
            why = f": {copy.reason.why}"
        yield [("skipped", "red"), f" {found.env.shorten(row.path)}{why}"]


def _unseen(found: SkillList) -> Iterator[list[Span]]:
    by_reason: dict[str, list[str]] = {}
    for row in found.unseen:
        if reason := found.views[0].copies[row.real].reason:
            by_reason.setdefault(reason.why, []).append(row.name)
    for why, names in by_reason.items():
        yield [("cannot find", "yellow"), f" {first_few(sorted(names), most=3)}: {why}"]


def _other_findings(found: SkillList) -> Iterator[list[Span]]:
    here = {view.agent.id for view in found.views}
    findings = [
        finding
        for finding in sorted(found.findings, key=by_severity)
        if not (here and finding.agents) or here.intersection(finding.agents)
    ]
    for finding, text in labels.one_per_rule(findings):
        yield [labels.finding_label(finding, ()), f" {found.env.shorten(finding.path)}: {text}"]


def _shared_findings(rows: Sequence[SkillRow]) -> Iterator[list[Span]]:
    """A line for each rule, errors first, with the skills that it fires for."""
    found = [(*counted, row.name) for row in rows for counted in labels.counted_findings(row)]
    groups: dict[tuple[str, Styled], tuple[str, list[str]]] = {}
    for finding, label, text, name in sorted(found, key=lambda each: by_severity(each[0])[0]):
        groups.setdefault((finding.rule, label), (text, []))[1].append(name)
    for (_, label), (text, (name, *others)) in groups.items():
        likewise = f"; likewise {first_few(others, most=2)}" if others else ""
        yield [(name, "bold"), ": ", label, f" {text}", (likewise, "dim")]


def draw_totals(page: Page, found: SkillList) -> None:
    count = labels.count_label(found.usable())
    if agent := found.agent:
        shown = {row.real for row in found.skills}
        copies = offered_copies(found.views[0], found.totals[agent.id])
        offered = sum(copy.real in shown for copy in copies)
        count = f"{agent.id} offers {offered:,} of {plural(len(found.skills), 'skill')}"
        count += " to its model"
    page.wrapped((count, "bold"), hang=2)
    if totals := labels.totals_label(found.totals):
        page.wrapped(totals, " (for all skills)" if found.pattern else "", hang=2)
    if why := labels.why_totals_differ(found.totals):
        page.wrapped((why, "dim"), lead=["  "])


def advice(found: SkillList) -> Iterator[tuple[str, Command | None]]:
    """Pairs of a fact and the command that deals with it."""
    faulty = (row for row in found.skipped if row.findings)
    for command, count in Counter(map(_doctor_command, faulty)).most_common(_MOST_LISTED):
        yield f"To see why {plural(count, 'skill is', 'skills are')} skipped", command
    for scope in sorted({skill.scope for skill in found.missing if not _is_dead_link(skill)}):
        yield "To install what is missing", skillctl_command("sync", flags=[f"--{scope}"])
    for scope, file in found.to_adopt:
        yield labels.adopt_advice(found.env, scope, file)
    for scope, count in found.to_tidy.items():
        fact = f"{plural(count, 'skill has', 'skills have')} more than one copy"
        yield fact, skillctl_command("tidy", flags=[f"--{scope}"])
    if withheld := [row.name for row in found.skills if row.withheld]:
        fact = f"This project is not trusted yet, so {plural(len(withheld), 'skill')} cannot be on"
        yield fact, skillctl_command("on", withheld[0], flags=("--project",))
    distrusting = {
        agent
        for row in (*found.skills, *found.untrusted)
        for agent, verdict in row.agents.items()
        if verdict is Verdict.UNTRUSTED
    }
    for view in found.views:
        agent = view.agent
        if agent.id in distrusting and agent.trust:
            yield Hint(f"{agent.id} ignores this project's skills: ", agent.trust.remedy), None
        if (cost := found.totals[agent.id]) and cost.over_budget:
            fact = f"{agent.id} is {labels.past_budget(cost)}"
            costliest = skillctl_command("list", flags=("--agent", agent.id, "--sort", "catalog"))
            fit = fit_command(agent)
            yield f"{fact}. To {'make room' if fit else 'see the costliest'}", fit or costliest
        yield from _sent_twice(view, found.sent_twice[agent.id])
    yield from _outside_catalog(found)
    if found.skills and not found.views:
        yield "No agent was detected here; to see what each would load", skillctl_command("agents")


def _sent_twice(view: View, pairs: Sequence[SentTwice]) -> Iterator[tuple[str, Command | None]]:
    """Advice on the skills that are sent twice. Pairs with the same remedy share a line."""
    groups: dict[tuple[str | None, bool], list[SentTwice]] = {}
    for pair in pairs:
        groups.setdefault((pair.remedy, pair.for_project), []).append(pair)
    for (remedy, _), same in groups.items():
        kept, spare, _ = same[0]
        which = f"{'such ' if same[1:] else ''}as {kept.name}"
        which += f" and {spare.name}" if spare.name != kept.name else ""
        fact = f"{view.agent.id} sends {plural(len(same), 'skill')} twice, {which}"
        yield (Hint(f"{fact}: ", remedy), None) if remedy else (fact, off_command(view, same))


def _outside_catalog(found: SkillList) -> Iterator[tuple[str, Command]]:
    """Agents that load the same further skills share a line."""
    groups: dict[str, list[Profile]] = {}
    for view in found.views:
        if copies := found.outside_catalog.get(view.agent.id):
            holders = Counter(_holder(found.env, copy) for copy in copies)
            where = first_few([holder for holder, _ in holders.most_common()], most=1)
            groups.setdefault(f"{len(copies):,} more, from {where}", []).append(view.agent)
    for more, agents in groups.items():
        who = first_few([agent.id for agent in agents], most=3)
        fact = f"{who} {'load' if agents[1:] else 'loads'} {more}"
        yield fact, skillctl_command("list", flags=("--agent", agents[0].id))


def _holder(env: Env, copy: AgentCopy) -> str:
    """A copy's place or, if the copy lies deeper, the top folder in that place that holds it."""
    steps = copy.path[len(str(copy.place.path)) + 1 :].split(os.sep)
    return env.shorten(copy.place.path / steps[0] if steps[1:] else copy.place.path)


def _doctor_command(row: SkillRow) -> Command:
    if row.scope == Layer.PROJECT:
        return skillctl_command("doctor")
    if row.scope == Layer.USER:
        return skillctl_command("doctor", flags=["--global"])
    return skillctl_command("doctor", os.path.dirname(row.path))

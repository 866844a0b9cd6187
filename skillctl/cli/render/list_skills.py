"""`list`: the table, then what it leaves out and where to go next."""

import os
from collections import Counter
from collections.abc import Iterable, Iterator, Sequence
from typing import Any

from skillctl import fs
from skillctl.agents.shared.copies import AgentCopy
from skillctl.agents.shared.places import Layer
from skillctl.agents.shared.plugins import Plugin
from skillctl.agents.shared.profile import Profile
from skillctl.agents.shared.verdict import Verdict
from skillctl.catalog.budget import fit_command, offered_copies
from skillctl.catalog.names import name_filter
from skillctl.catalog.sent_twice import SentTwice, off_command
from skillctl.catalog.severity import by_severity
from skillctl.catalog.snapshot import LockedSkill
from skillctl.catalog.views import View
from skillctl.cli.output import error_json, finding_json, print_json, print_warnings
from skillctl.cli.render import labels
from skillctl.cli.render.page import Page, Span, Styled
from skillctl.cli.render.skill_table import draw_table
from skillctl.cli.render.text import token_count
from skillctl.env import Env
from skillctl.operations.list_skills import ORDERS, SkillList, SkillRow, count_repeated
from skillctl.shell import Command, Hint, skillctl_command
from skillctl.state.scopes import UNSET
from skillctl.words import first_few, listed, plural

_MOST_LISTED = 5
_MOST_WITH_NOTES = 20
"""A table of more rows has its problems above it, and nothing under its rows."""


def print_list(found: SkillList, order: str, *, everything: bool, as_json: bool) -> None:
    print_warnings(found.problems)
    if as_json:
        print_json(_list_json(found, order))
        return
    with Page() as page:
        _draw_list(page, found, order, everything=everything)


def _list_json(found: SkillList, order: str) -> dict[str, Any]:
    def rows(part: Iterable[SkillRow]) -> list[dict[str, Any]]:
        return [row_json(row) for row in sorted(part, key=ORDERS[order])]

    project = found.env.project
    return {
        "project": project and str(project),
        "agent": found.agent and found.agent.id,
        "skills": rows(found.skills),
        "skipped": rows(found.skipped),
        "shadowed": rows(found.shadowed),
        "untrusted": rows(found.untrusted),
        "unseen": rows(found.unseen),
        "packages": rows(found.packages),
        "plugins": [
            plugin_json(agent.id, record) | {"path": str(path), "skills": rows(skills)}
            for agent, path, record, skills in found.plugins
        ],
        "built_in": [row._asdict() for row in found.built_in],
        "sent_twice": [
            {"agent": agent, "names": [kept.name, spare.name], "paths": [kept.path, spare.path]}
            for agent, pairs in found.sent_twice.items()
            for kept, spare, _ in pairs
        ],
        "withheld": sorted(row.name for row in found.skills if row.withheld),
        "missing": [
            {"name": managed.name, "path": managed.path, "scope": managed.scope}
            for managed in found.missing
        ],
        "described": found.described,
        "to_adopt": [str(file) for _, file in found.to_adopt],
        "totals": {agent: cost and cost.tokens for agent, cost in found.totals.items()},
        "findings": [finding_json(finding) for finding in found.findings],
        "warnings": [error_json(problem) for problem in found.problems],
    }


def row_json(row: SkillRow) -> dict[str, Any]:
    skill = row.skill
    return {
        "name": row.name,
        "description": row.description,
        "path": row.path,
        "scope": row.scope,
        "managed": row.managed is not None,
        "patched": bool(row.managed and row.managed.locked.patch),
        "linked": bool(row.managed and row.managed.locked.is_link),
        **labels.installed_for_json(row.installed_for),
        "bytes": skill.size,
        "allowed_tools": skill.allowed_tools,
        "tokens": skill.tokens._asdict(),
        "state": (row.state or UNSET)._asdict(),
        "agent_states": {agent: state._asdict() for agent, state in row.agent_states.items()},
        "shadows": [shadow.path for shadow in row.shadows],
        "shadowed_by": row.shadowed_by,
        "agents": row.agents,
        "listed": row.listed,
        "findings": [finding_json(finding) for finding in row.findings],
    }


def plugin_json(agent: str, plugin: Plugin | None) -> dict[str, Any]:
    """None stands for a plugin of which only the skills are known."""
    return {
        "agent": agent,
        "id": plugin and plugin.id,
        "name": plugin and plugin.name,
        "version": plugin and plugin.version,
        "path": plugin and str(plugin.root),
        "enabled": plugin.enabled if plugin else True,
        "parts": plugin and plugin.parts,
        "start_hook": plugin and plugin.has_start_hook,
        "error": error_json(plugin.fault) if plugin and plugin.fault else None,
    }


def _draw_list(page: Page, found: SkillList, order: str, *, everything: bool) -> None:
    rows = list(found.usable())
    if everything:
        rows += [*found.shadowed, *found.skipped, *found.untrusted]
    is_long = len(rows) > _MOST_WITH_NOTES
    problems = [
        _missing(found),
        _skipped(found, everything),
        _unseen(found),
        _other_findings(found),
    ]
    if is_long:
        _draw_totals(page, found)
        _draw_problems(page, [*problems, _shared_findings(rows)])
    if rows:
        rows.sort(key=ORDERS[order])
        draw_table(page, found, rows, may_group=order == "name", notes=everything or not is_long)
    elif found.pattern:
        if not (everything and found.built_in):
            _draw_no_match(page, found)
    elif any(found.outside_catalog.values()):
        page.line(("No skills found in the usual folders.", "bold"))
    else:
        _draw_empty(page, found)
    page.gap()
    if everything:
        _draw_built_in(page, found)
        _draw_disabled_plugins(page, found)
    if not is_long:
        _draw_problems(page, problems)
    if rows:
        _draw_totals(page, found)
        _draw_legend(page, list(_legend(found, rows)))
    elif hooks := labels.start_hooks_label(found):
        page.wrapped(hooks, hang=2)
    left_out = _notes_left_out(rows) if is_long else []
    if found.built_in:
        left_out.append(plural(len(found.built_in), "built-in skill"))
    if left_out and not everything:
        page.wrapped(f"Shown only with --all: {listed(left_out)}", hang=2)
    for fact, command in _advice(found, rows):
        page.advice(fact, command)
    while page.lines and not page.lines[-1]:
        page.lines.pop()


def _draw_built_in(page: Page, found: SkillList) -> None:
    if not (found.agent and found.built_in):
        return
    cells: list[list[Span]] = [
        [(f"  {name}", "bold"), token_count(tokens), labels.verdict_label(verdict)]
        for name, verdict, tokens in sorted(found.built_in, key=lambda row: -row.tokens)
    ]
    page.table(cells, titles=("  Built-in skill", "Catalog", "Verdict"), right=[1])
    tokens = token_count(sum(row.tokens for row in found.built_in if row.verdict is Verdict.ON))
    fact = f"Those that are on add {tokens} tokens per request to {found.agent.title}'s total."
    page.wrapped((fact, "dim"))
    page.gap()


def _draw_disabled_plugins(page: Page, found: SkillList) -> None:
    wanted = name_filter(found.pattern)
    for agent, _, record, _ in found.plugins:
        if record and not record.enabled and wanted(record.name):
            page.wrapped(("off", "yellow"), f" plugin {record.id}, in {agent.title}", hang=2)
    page.gap()


def _draw_no_match(page: Page, found: SkillList) -> None:
    page.wrapped(f"No skill's name matches {found.pattern}.")
    if names := found.described:
        fact = f"It is in the description of {first_few(names)}"
        page.advice(fact, skillctl_command("show", names[0]))


def _draw_empty(page: Page, found: SkillList) -> None:
    env, agent = found.env, found.agent
    usable = " that can be used" if found.skipped else ""
    page.line((f"{agent.title} loads no skills." if agent else f"No skills found{usable}.", "bold"))
    page.gap()
    page.line("Looked for NAME/SKILL.md in:")
    groups: dict[str, list[str]] = {}
    for path in found.looked_in:
        bases = [b for b in (env.project, env.home) if b and path.is_relative_to(b) and path != b]
        base = max(bases, key=lambda base: len(base.parts), default=None)
        label = "elsewhere" if base is None else "home" if base == env.home else "project"
        groups.setdefault(label, []).append(str(path.relative_to(base) if base else path))
    page.table([[(f"  {label}", "bold"), ("  ".join(ps), "dim")] for label, ps in groups.items()])
    if not (found.missing or found.untrusted or found.skipped):
        add = skillctl_command("add", "GIT-URL", flags=["--project"] if env.project else [])
        page.gap()
        page.line("Install some with ", (add, "cyan"), ",")
        page.line("or write your own in ", (".agents/skills/NAME/SKILL.md", "cyan"), ".")


def _draw_problems(page: Page, kinds: Iterable[Iterable[list[Span]]]) -> None:
    """The first few of each kind."""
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
        fact = f"in the lock, but not in {where}"
        if _is_dead_link(managed):
            fact = (
                f"its linked folder has gone: {found.env.shorten(os.path.realpath(managed.path))}"
            )
        yield [("missing", "red"), f" {managed.name}: {fact}"]


def _skipped(found: SkillList, in_table: bool) -> Iterator[list[Span]]:
    agent = found.agent
    copies = next((view.copies for view in found.views if view.agent is agent), {})
    for row in [] if in_table else found.skipped:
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
        yield [("unseen", "yellow"), f" {first_few(sorted(names), most=3)}: {why}"]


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
    for finding, label, text, name in sorted(found, key=lambda it: by_severity(it[0])[0]):
        groups.setdefault((finding.rule, label), (text, []))[1].append(name)
    for (_, label), (text, (name, *others)) in groups.items():
        likewise = f"; likewise {first_few(others, most=2)}" if others else ""
        yield [label, (f" {name}", "bold"), f": {text}", (likewise, "dim")]


def _notes_left_out(rows: Sequence[SkillRow]) -> list[str]:
    facts = []
    if shadows := [shadow for row in rows for shadow in row.shadows]:
        differing = [row.name for row in rows if not all(it.identical for it in row.shadows)]
        which = f"those of {first_few(differing, most=3)} differ" if differing else "all identical"
        facts.append(f"{plural(len(shadows), 'shadowed copy', 'shadowed copies')} ({which})")
    if with_tools := sum(bool(row.skill.allowed_tools) for row in rows):
        facts.append(f"the tools of {plural(with_tools, 'skill')}")
    return facts


def _draw_totals(page: Page, found: SkillList) -> None:
    count = labels.count_label(found.usable())
    if agent := found.agent:
        shown = {row.real for row in found.skills}
        copies = offered_copies(found.views[0], found.totals[agent.id])
        offered = sum(copy.real in shown for copy in copies)
        count = f"{agent.title} offers {offered:,} of {plural(len(found.skills), 'skill')}"
    totals = labels.totals_label(found.totals)
    whole = " (of all skills)" if totals and found.pattern else ""
    page.wrapped((count, "bold"), totals, whole, hang=2)
    if hooks := labels.start_hooks_label(found):
        page.wrapped(hooks, hang=2)


def _draw_legend(page: Page, phrases: list[str]) -> None:
    lines = phrases[:1]
    for phrase in phrases[1:]:
        if len(joined := f"{lines[-1]} · {phrase}") <= page.width:
            lines[-1] = joined
        else:
            lines.append(phrase)
    for line in lines:
        page.wrapped((line, "dim"))


def _legend(found: SkillList, rows: Sequence[SkillRow]) -> Iterator[str]:
    yield "Catalog and Body are estimated tokens"
    marks = {labels.managed_mark(row.managed) for row in rows}
    if labels.MANAGED_MARK in marks:
        yield f"{labels.MANAGED_MARK} installed by skillctl"
    if labels.PATCHED_MARK in marks:
        yield f"{labels.PATCHED_MARK} installed by skillctl, and patched"
    verdicts = set() if found.agent else {v for row in rows for v in row.agents.values()}
    if Verdict.CONDITIONAL in verdicts:
        yield "[agent]: only once a condition is met"
    if Verdict.MANUAL in verdicts:
        yield "(agent): only when you invoke it"
    if Verdict.AMBIGUOUS in verdicts:
        yield "agent?: may take another copy"
    if not found.agent and any(row.other_copy for row in rows):
        yield f"agent{labels.OTHER_COPY_MARK}: loads another copy"


def _advice(found: SkillList, rows: Sequence[SkillRow]) -> Iterator[tuple[str, Command | None]]:
    """Pairs of a fact and the command that deals with it."""
    faulty = (row for row in found.skipped if row.findings)
    for command, count in Counter(map(_doctor_command, faulty)).most_common(_MOST_LISTED):
        yield f"{count:,} skipped", command
    for scope in sorted({it.scope for it in found.missing if not _is_dead_link(it)}):
        yield "To install what is missing", skillctl_command("sync", flags=[f"--{scope}"])
    for scope, file in found.to_adopt:
        yield labels.adopt_advice(found.env, scope, file)
    repeated = count_repeated(found)
    for layer, flag in ((Layer.PROJECT, "--project"), (Layer.USER, "--global")):
        if count := repeated[layer]:
            fact = f"{plural(count, 'skill has', 'skills have')} more than one copy"
            yield fact, skillctl_command("tidy", flags=[flag])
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
            yield Hint(f"{agent.title} ignores this project's skills: ", agent.trust.remedy), None
        if (cost := found.totals[agent.id]) and cost.over_budget:
            fact = f"{agent.title} is {labels.past_budget(cost)}"
            flags = ("--agent", agent.id, *(("--sort", "catalog") if found.agent else ()))
            yield fact, skillctl_command("list", flags=flags)
            if fit := fit_command(agent):
                yield "To make it fit", fit
        yield from _sent_twice(view, found.sent_twice[agent.id])
    yield from _outside_catalog(found)
    if rows and not found.views:
        yield "No agent was detected here; to see what each would load", skillctl_command("agents")


def _sent_twice(view: View, pairs: Sequence[SentTwice]) -> Iterator[tuple[str, Command | None]]:
    """Pairs with the same way out share a line."""
    groups: dict[tuple[str | None, bool], list[SentTwice]] = {}
    for pair in pairs:
        groups.setdefault((pair.remedy, pair.for_project), []).append(pair)
    for (remedy, _), same in groups.items():
        kept, spare, _ = same[0]
        which = f"{'such ' if same[1:] else ''}as {kept.name}"
        which += f" and {spare.name}" if spare.name != kept.name else ""
        fact = f"{view.agent.title} sends {plural(len(same), 'skill')} twice, {which}"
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
        who = first_few([agent.title for agent in agents], most=3)
        fact = f"{who} {'load' if agents[1:] else 'loads'} {more}"
        yield fact, skillctl_command("list", flags=("--agent", agents[0].id))


def _holder(env: Env, copy: AgentCopy) -> str:
    """Its place or, for a skill that lies deeper, the folder there that it is in."""
    steps = copy.path[len(str(copy.place.path)) + 1 :].split(os.sep)
    return env.shorten(copy.place.path / steps[0] if steps[1:] else copy.place.path)


def _doctor_command(row: SkillRow) -> Command:
    if row.scope == Layer.PROJECT:
        return skillctl_command("doctor")
    if row.scope == Layer.USER:
        return skillctl_command("doctor", flags=["--global"])
    return skillctl_command("doctor", os.path.dirname(row.path))

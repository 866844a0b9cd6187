"""`add`: what each new skill costs, can do and reaches, and the questions before it is written."""

import os
from collections.abc import Iterable, Iterator, Mapping, Sequence
from typing import Any

import typer

from skillctl.agents import short_name
from skillctl.agents.shared.verdict import ENABLED, Verdict
from skillctl.cli.output import (
    confirm,
    error_json,
    finding_json,
    is_watched,
    print_warnings,
)
from skillctl.cli.render import labels
from skillctl.cli.render.capabilities import draw_capabilities, licence_file_json, licence_words
from skillctl.cli.render.choices import draw_files, draw_limits
from skillctl.cli.render.installing import (
    NO_ROOM,
    ask_to_replace,
    choices_json,
    draw_choices,
    draw_remarks,
    draw_side_effects,
    is_quiet,
    origin,
    plan_json,
    print_install,
    ref_label,
    status_label,
)
from skillctl.cli.render.page import Page, Span, pad
from skillctl.cli.render.source_listing import draw_left_out, left_out_json, skill_json
from skillctl.cli.render.text import token_count, width
from skillctl.install.report import (
    Action,
    Condition,
    SkillReport,
)
from skillctl.operations.add import AddQuestions
from skillctl.operations.add_result import AddedSkill, AddResult
from skillctl.shell import Command, Hint, skillctl_command
from skillctl.skillfile.finding import Severity
from skillctl.sources.selection import SelectedSkill
from skillctl.words import first_few, listed, plural

_MOST_FINDINGS = 3
_MOST_PLUGINS = 5
_MOST_IN_DETAIL = 20
_NUMBERS = "  Files  in every request  when used"
_INDENT = "    "


def terminal_questions() -> AddQuestions | None:
    return AddQuestions(_pick, _ask_to_take_needed, _ask_to_install) if is_watched() else None


def _pick(skills: Sequence[SelectedSkill]) -> list[SelectedSkill]:
    # A dumb terminal cannot draw the list. The user is still asked.
    if os.environ.get("TERM") == "dumb":
        return list(skills)
    from skillctl.cli.picker import pick_skills  # Slow to load, and only a terminal needs it.

    return pick_skills(skills)


def _ask_to_take_needed(missing: Mapping[str, Sequence[str]]) -> bool:
    with Page() as page:
        for name, needed_by in missing.items():
            page.wrapped((name, "bold"), f" is needed by {first_few(needed_by)}.", hang=2)
    which = "it" if len(missing) == 1 else "them"
    return typer.confirm(f"Install {which} too?", default=True, err=True)


def _ask_to_install(result: AddResult) -> None:
    with Page() as page:
        _draw_headline(page, result)
        _draw_table(page, result)
        _draw_totals(page, result)
        if result.choices:
            draw_limits(page, result.choices)
            draw_files(page, result.target.env, result.choices)
        page.gap()
    print_warnings(result.warnings_to_ask_with)
    if any(report.trashes for report in result.skills):
        ask_to_replace(result)
    else:
        count = plural(sum(1 for report in result.skills if report.writes), "skill")
        confirm(f"Install {count}?", f"installing {count} needs your consent")


def print_addition(result: AddResult, *, as_json: bool) -> None:
    page = Page()
    if result.skills:
        _draw_headline(page, result)
        if result.was_asked:
            _draw_new_findings(page, result)
        else:
            _draw_table(page, result)
            _draw_totals(page, result)
        page.gap()
        if not result.dry_run and len(result.having(Condition.FAILED)) < len(result.summaries):
            _draw_loaders(page, result)
            _draw_agents(page, result)
        draw_side_effects(page, result, dry_run=result.dry_run)
        _draw_plugin_parts(page, result)
    draw_left_out(page, result.selection)
    draw_choices(page, result)
    if not as_json:
        page.flush()
    print_warnings(result.unseen_warnings)
    print_install(page, _addition_json(result), result, as_json=as_json)


def _addition_json(result: AddResult) -> dict[str, Any]:
    data = plan_json(result)
    for skill in data["skills"]:
        skill.update(_summary_json(result.summaries[skill["name"]]))
    return {
        **data,
        "left_out": left_out_json(result.selection),
        "choices": choices_json(result),
        "needs": list(result.missing),
        "totals": {total.agent: total.after.tokens for total in result.totals},
        "warnings": [error_json(warning) for warning in result.closing_warnings],
    }


def _draw_totals(page: Page, result: AddResult) -> None:
    """Draw the totals of the agents whose total changes."""
    changed = [
        total
        for total in result.totals
        if total.before.tokens != total.after.tokens
        or total.before.characters != total.after.characters
    ]
    rows: list[list[Span]] = [
        [
            f"  {agent}",
            f"{token_count(before.tokens)} → {token_count(after.tokens)}",
            (NO_ROOM if after.over_budget else "", "yellow"),
        ]
        for agent, before, after in changed
    ]
    if rows:
        page.gap()
        page.wrapped("Tokens in every request, for all of an agent's skills (before → after):")
        page.table(rows)
    if why := labels.why_totals_differ({total.agent: total.after for total in changed}):
        page.wrapped((why, "dim"), lead=["  "])


def _draw_plugin_parts(page: Page, result: AddResult) -> None:
    larger, dependent, ids = result.plugin_parts
    if dependent or larger:
        page.gap()
    if larger:
        parts = listed(sorted({part for plugin in larger for part in plugin.other_parts}))
        noun, whose = ("plugin", "its") if len(larger) == 1 else ("plugins", "their")
        names = first_few([plugin.name for plugin in larger], _MOST_PLUGINS)
        page.wrapped(
            f"This source also comes as the {noun} {names}.",
            f" add does not install {whose} {parts}.",
        )
    if dependent:
        names = first_few(dependent)
        fact = "These use ${CLAUDE_PLUGIN_ROOT}, which is set only inside their plugin:"
        page.wrapped((fact, "yellow"), f" {names}.")
    if ids:
        page.hint("to install a whole plugin in claude-code:")
        page.line(
            "  ", Command("claude", "plugin", "marketplace", "add", result.source.address_to_repeat)
        )
        for plugin_id in ids[:_MOST_PLUGINS]:
            page.line("  ", Command("claude", "plugin", "install", plugin_id))


def _draw_headline(page: Page, result: AddResult) -> None:
    env, locked = result.target.env, result.skills[0].after
    new = len(result.skills) - len(result.having(Condition.UNCHANGED, Condition.FAILED))
    if new or result.having(Condition.FAILED):
        is_copy = any(report.copies_its_folder for report in result.skills)
        verb = "link" if locked and locked.is_link and not is_copy else "install"
        done = f"Would {verb}" if result.dry_run else f"{verb.capitalize()}ed"
        fact = f"{done} {plural(new, 'skill')}"
    else:
        fact = f"{plural(len(result.skills), 'skill is', 'skills are')} already installed"
    whose = "this project" if result.target.project else "all your projects"
    page.wrapped((fact, "bold"), f" for {whose}, in {env.shorten(result.target.folder)}")
    if result.was_asked:
        return
    changed = [c.after for c in result.skills if c.after and c.after != c.before]
    entries = changed or ([locked] if locked else [])
    for where in dict.fromkeys(
        origin(env, entry.source, ref_label(entry), entry.commit) for entry in entries
    ):
        page.wrapped((f"from {where}", "dim"))


def _draw_table(page: Page, result: AddResult) -> None:
    """A skill that was there already gets a row only if there is something to say about it."""
    reports = [report for report in result.skills if _has_row(result, report)]
    if not reports:
        return
    in_detail = len(reports) <= _MOST_IN_DETAIL
    widest = max(len("Skill"), *(width(report.name) for report in reports))
    size = min(widest, page.width - len(_NUMBERS) - 2)
    page.gap()
    page.line(" " * (size + 11), ("Estimated tokens".center(len(_NUMBERS) - 9).rstrip(), "bold"))
    page.line((f"  {pad('Skill', size)}{_NUMBERS}", "bold"))
    files = {found.name: len(contents.files) for found, contents in result.selection.selected}
    for report in reports:
        summary, name = result.summaries[report.name], report.name
        if width(name) > size:
            page.line("  ", (name, "bold"))
            name = ""
        listing, body = map(token_count, summary.skill.tokens)
        page.line(
            "  ", (pad(name, size), "bold"), f"{files[report.name]:>7}{listing:>18}{body:>11}"
        )
        can_do = summary.capabilities
        draw_capabilities(
            page, can_do if in_detail else can_do._replace(scripts=(), hosts=()), _INDENT
        )
        if report.status is Condition.UNCHANGED:
            page.line(_INDENT, ("already installed", "dim"))
        elif report.status is not Action.INSTALLED:
            page.line(_INDENT, status_label(report.status, dry_run=result.dry_run))
        _draw_notes(page, _notes(result, report, in_detail=in_detail))
        draw_remarks(page, result.target.env, report, _INDENT)
    page.gap()
    if not in_detail:
        _draw_details_left_out(page, result, reports)
        _draw_warning_count(page, result)
    if same := [
        report.name for report in result.having(Condition.UNCHANGED) if not _has_row(result, report)
    ]:
        page.wrapped(("Already installed: ", "dim"), first_few(same), hang=2)
    _draw_licences(page, {report.name: result.summaries[report.name] for report in reports})


def _has_row(result: AddResult, report: SkillReport) -> bool:
    return not is_quiet(report) or any(_hiding(result, report))


def _draw_details_left_out(page: Page, result: AddResult, reports: Sequence[SkillReport]) -> None:
    every = [result.summaries[report.name].capabilities for report in reports]
    counts = {
        "scripts": sum(bool(skill.scripts) for skill in every),
        "web addresses": sum(bool(skill.hosts) for skill in every),
    }
    if facts := [f"{plural(n, 'has', 'have')} {what}" for what, n in counts.items() if n]:
        source = ["--from", result.source.address_to_repeat] if result.dry_run else []
        show = skillctl_command("show", "NAME", flags=source)
        page.advice(f"Of these, {listed(facts)}. For details", show)


def _draw_new_findings(page: Page, result: AddResult) -> None:
    """Draw only what was found after installing, since the question has shown the table."""
    in_detail = len(result.skills) <= _MOST_IN_DETAIL
    for report in result.skills:
        notes = [*_hiding(result, report), *_findings(result, report, in_detail=in_detail)]
        if report.status is Condition.FAILED:
            notes.insert(0, [status_label(report.status, dry_run=False)])
        if notes:
            page.line("  ", (report.name, "bold"))
            _draw_notes(page, notes)
    if not in_detail:
        _draw_warning_count(page, result)


def _draw_warning_count(page: Page, result: AddResult) -> None:
    findings = (result.findings_to_show(report.name) for report in result.skills)
    if count := sum(
        any(finding.severity is Severity.WARNING for finding in each) for each in findings
    ):
        fact = f"{plural(count, 'skill has', 'skills have')} warnings"
        if result.dry_run:
            page.wrapped(f"{fact}.")
        else:
            page.advice(f"{fact}. To see them", result.target.command("doctor"))


def _draw_notes(page: Page, notes: Iterable[list[Span]]) -> None:
    for spans in notes:
        page.wrapped(*spans, lead=[_INDENT], hang=len(_INDENT) + 2)


def _draw_licences(page: Page, summaries: Mapping[str, AddedSkill]) -> None:
    """Draw each licence once, with the skills that have it."""
    names: dict[str, list[str]] = {}
    for name, summary in summaries.items():
        if any(summary.licence):
            names.setdefault(licence_words(summary.licence), []).append(name)
    for licence, covered in names.items():
        whose = "" if len(covered) == len(summaries) else f" of {first_few(covered, 3)}"
        page.wrapped((f"Licence{whose}: ", "dim"), licence, hang=2)


def _notes(result: AddResult, report: SkillReport, *, in_detail: bool) -> Iterator[list[Span]]:
    is_new = report.status is not Condition.UNCHANGED
    if in_detail and is_new and (met := result.met_needs(report.name)):
        where = {True: "also in this list", False: "already installed"}
        needs = (f"{name} ({where[name in result.summaries]})" for name in met)
        yield [("needs: ", "dim"), ", ".join(needs)]
    yield from _hiding(result, report)
    yield from _findings(result, report, in_detail=in_detail)


def _hiding(result: AddResult, report: SkillReport) -> Iterator[list[Span]]:
    summary, shorten = result.summaries[report.name], result.target.env.shorten
    if summary.shadowed_by:
        yield [(f"hidden by {shorten(summary.shadowed_by)}, which has the same name", "yellow")]
    for path in summary.shadows:
        yield [(f"hides the copy in {shorten(path)}", "yellow")]


def _findings(result: AddResult, report: SkillReport, *, in_detail: bool) -> Iterator[list[Span]]:
    """A skill's first errors, and its warnings if `in_detail`. Notes are left to `doctor`."""
    verdicts = result.summaries[report.name].verdicts
    shown = (Severity.ERROR, Severity.WARNING) if in_detail else (Severity.ERROR,)
    findings = [
        finding for finding in result.findings_to_show(report.name) if finding.severity in shown
    ]
    skipping = [id_ for id_, verdict in verdicts.items() if verdict is Verdict.SKIPPED]
    for finding in findings[:_MOST_FINDINGS]:
        label = labels.finding_label(finding, skipping)
        yield [label, f" {finding.message}", (f" (rule {finding.rule})", "dim")]
    if rest := findings[_MOST_FINDINGS:]:
        count, show = f"{len(rest)} more", skillctl_command("show", report.name)
        yield [(count if result.dry_run or report.problem else Hint(f"{count}: ", show), "dim")]


def _draw_loaders(page: Page, result: AddResult) -> None:
    """Which agents load the skills, once for all the skills that have the same ones."""
    groups: dict[str, list[str]] = {}
    for name, summary in result.summaries.items():
        ways = [
            listed(agents) + how
            for verdicts, how in ((ENABLED, ""), ({Verdict.MANUAL}, " only when you name it"))
            if (agents := [id_ for id_, verdict in summary.verdicts.items() if verdict in verdicts])
        ]
        if ways:
            groups.setdefault("; by ".join(ways), []).append(name)
    for loaders, names in groups.items():
        if len(names) == len(result.summaries):
            page.wrapped(f"Loaded by {loaders}.", hang=2)
        else:
            page.wrapped((first_few(names, 3), "bold"), f": loaded by {loaders}.", hang=2)


def _draw_agents(page: Page, result: AddResult) -> None:
    """Why an agent does not offer a skill, once for all the skills with the same reason."""
    summaries, meant = result.summaries, {report.name: report.agents for report in result.skills}
    if not any(summary.reasons for summary in summaries.values()):
        page.wrapped(("No agent was detected here; --agent ID names one.", "dim"))
    # `draw_choices` says later where a new skill is off, so that is not repeated here.
    chosen = (
        {skill.name for skill in result.choices.skills if skill.choice == "off"}
        if result.choices
        else ()
    )
    turned_off = {
        report.name for report in result.skills if report.writes and report.name in chosen
    }
    groups: dict[tuple[str, str], dict[str, str | None]] = {}
    for name, summary in summaries.items():
        for agent, (verdict, why, remedy) in summary.reasons.items():
            is_meant = meant[name].includes({agent, short_name(agent)})
            is_meant = is_meant and not result.has_from_plugin(agent, name)
            is_said = verdict is Verdict.OFF and name in turned_off
            if verdict is Verdict.SKIPPED:  # A finding in the table may have named the agent.
                is_said = any(
                    agent in finding.agents for finding in summary.findings if finding.flaws
                )
            if is_meant and not is_said and verdict not in (*ENABLED, Verdict.MANUAL):
                groups.setdefault((agent, labels.why_words(why)), {})[name] = remedy
    for (agent, why), remedies in groups.items():
        which = "them" if 1 < len(remedies) == len(summaries) else first_few([*remedies])
        page.wrapped((f"{agent} does not load {which}:", "yellow"), f" {why}", hang=2)
        remedy, *others = dict.fromkeys(remedies.values())
        if remedy:
            likewise = ", and likewise for the others" if others else ""
            page.hint(Hint(remedy, likewise), "  ")


def _summary_json(summary: AddedSkill) -> dict[str, Any]:
    return {
        **skill_json(summary.skill),
        "scripts": summary.capabilities.scripts,
        "capabilities": summary.capabilities._asdict(),
        "license_file": licence_file_json(summary.licence),
        "needs": summary.needs,
        "findings": [finding_json(finding) for finding in summary.findings],
        "agents": summary.verdicts,
        "shadowed_by": summary.shadowed_by,
        "shadows": summary.shadows,
    }

"""`add`: what each new skill costs, can do and reaches, and the questions before it is written."""

import os
import sys
from collections.abc import Iterator, Mapping, Sequence
from typing import Any

import typer

from skillctl.agents import short_name
from skillctl.agents.shared.verdict import ENABLED, Verdict
from skillctl.cli.output import (
    can_ask,
    confirm,
    error_json,
    finding_json,
    print_warnings,
)
from skillctl.cli.render import labels
from skillctl.cli.render.capabilities import draw_capabilities, licence_file_json
from skillctl.cli.render.choices import draw_limits
from skillctl.cli.render.installing import (
    ask_to_replace,
    choices_json,
    draw_choices,
    draw_remarks,
    draw_side_effects,
    origin,
    plan_json,
    print_install,
    ref_label,
    status_label,
)
from skillctl.cli.render.page import Page, Span, pad
from skillctl.cli.render.source_listing import draw_left_out, left_out_json, skill_json
from skillctl.cli.render.text import one_line, token_count, width
from skillctl.install.report import (
    Action,
    Condition,
    SkillReport,
)
from skillctl.operations.add import AddedSkill, AddQuestions, AddResult
from skillctl.shell import Command, Hint, skillctl_command
from skillctl.skillfile.finding import Severity
from skillctl.sources.selection import SelectedSkill
from skillctl.words import first_few, listed, plural

_MOST_FINDINGS = 3
_MOST_PLUGINS = 5
_INDENT = "    "


def terminal_questions() -> AddQuestions | None:
    """None unless a person is watching. A script that reads the output may have a terminal too."""
    if not (can_ask() and sys.stdout.isatty()):
        return None
    return AddQuestions(_pick, _ask_to_take_needed, _ask_to_install)


def _pick(skills: Sequence[SelectedSkill]) -> list[SelectedSkill]:
    if os.environ.get("TERM") == "dumb":  # It cannot draw a list, and the question still follows.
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
            draw_limits(page, result.target.env, result.choices)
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
        _draw_table(page, result)
        _draw_totals(page, result)
        draw_side_effects(page, result, dry_run=result.dry_run)
        if not result.dry_run and len(result.having(Condition.FAILED)) < len(result.summaries):
            _draw_agents(page, result)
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
    page.gap()
    if not result.totals:
        page.wrapped(("Sizes are in estimated tokens.", "dim"))
        return
    page.wrapped(("Sizes are in estimated tokens. Sent with every request:", "dim"))
    page.table(
        [
            [
                f"  {total.agent}",
                f"{token_count(total.before.tokens)} → {token_count(total.after.tokens)}",
                ("past its budget" if total.after.over_budget else "", "yellow"),
            ]
            for total in result.totals
        ],
    )


def _draw_plugin_parts(page: Page, result: AddResult) -> None:
    larger, dependent, ids = result.plugin_parts
    if dependent or larger:
        page.gap()
    if larger:
        parts = listed(sorted({part for plugin in larger for part in plugin.other_parts}))
        noun, verb = ("plugin", "has") if len(larger) == 1 else ("plugins", "have")
        names = first_few([plugin.name for plugin in larger], _MOST_PLUGINS)
        page.wrapped(f"The {noun} {names} also {verb} {parts}, which add does not install.")
    if dependent:
        names = first_few(dependent)
        fact = "These use ${CLAUDE_PLUGIN_ROOT}, which is set only inside their plugin:"
        page.wrapped((fact, "yellow"), f" {names}.")
    if ids:
        page.hint("Claude Code installs a whole plugin:")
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
    page.wrapped((fact, "bold"), f" in {env.shorten(result.target.folder)}")
    changed = [c.after for c in result.skills if c.after and c.after != c.before]
    entries = changed or ([locked] if locked else [])
    for where in dict.fromkeys(origin(env, it.source, ref_label(it), it.commit) for it in entries):
        page.wrapped((f"from {where}", "dim"))
    page.gap()


def _draw_table(page: Page, result: AddResult) -> None:
    dry_run = result.dry_run
    size = max(len("Skill"), *(width(report.name) for report in result.skills))
    last = "" if dry_run else "Loaded by"
    has_news = any(report.status is not Condition.UNCHANGED for report in result.skills)
    page.line((f"  {pad('Skill', size)}  Files  Catalog   Body  {last}", "bold"))
    files = {found.name: len(contents.files) for found, contents in result.selection.selected}
    for report in result.skills:
        summary = result.summaries[report.name]
        catalog, body = map(token_count, summary.skill.tokens)
        numbers = f"{files[report.name]:>7}{catalog:>9}{body:>7}  "
        loaders = labels.loaded_by(summary.verdicts, brief=len(summary.reasons) > 4)
        lead: list[Span] = ["  ", (pad(report.name, size), "bold"), numbers]
        page.wrapped("" if dry_run else loaders, lead=lead)
        if not result.was_asked:
            draw_capabilities(page, summary.capabilities, _INDENT)
        notes = list(_notes(result, report))
        if has_news and report.status is not Action.INSTALLED:
            notes.insert(0, [status_label(report.status, dry_run=dry_run)])
        for spans in notes:
            page.wrapped(*spans, lead=[_INDENT], hang=len(_INDENT) + 2)
        draw_remarks(page, result.target.env, report, _INDENT)
    _draw_licences(page, result)


def _draw_licences(page: Page, result: AddResult) -> None:
    """Once for all the skills that have the same licence."""
    names: dict[str, list[str]] = {}
    for name, summary in result.summaries.items():
        if any(summary.licence):
            names.setdefault(one_line(str(summary.licence)), []).append(name)
    for licence, its in names.items():
        whose = "" if len(its) == len(result.summaries) else f" of {first_few(its)}"
        page.wrapped((f"licence{whose}: ", "dim"), licence, lead=["  "], hang=len(_INDENT))


def _notes(result: AddResult, report: SkillReport) -> Iterator[list[Span]]:
    summary, shorten = result.summaries[report.name], result.target.env.shorten
    if met := result.met_needs(report.name):
        yield [("needs: ", "dim"), ", ".join(met)]
    findings = result.findings_to_show(report.name)
    if summary.shadowed_by:
        yield [(f"shadowed by {shorten(summary.shadowed_by)}", "yellow")]
    for path in summary.shadows:
        yield [(f"shadows {shorten(path)}", "yellow")]
    shown = [f for f in findings if f.severity is not Severity.NOTE][:_MOST_FINDINGS]
    skipping = [id_ for id_, verdict in summary.verdicts.items() if verdict is Verdict.SKIPPED]
    for finding in shown:
        label = labels.finding_label(finding, skipping)
        yield [label, f" {finding.message}", (f" ({finding.rule})", "dim")]
    if rest := len(findings) - len(shown):
        count = f"{rest} more" if shown else plural(rest, "note")
        show = skillctl_command("show", report.name)
        yield [(count if result.dry_run or report.problem else Hint(f"{count}: ", show), "dim")]


def _draw_agents(page: Page, result: AddResult) -> None:
    """Why an agent does not offer a skill, once for all the skills with the same reason."""
    summaries, meant = result.summaries, {report.name: report.agents for report in result.skills}
    if not any(summary.reasons for summary in summaries.values()):
        page.wrapped(("No agent was detected here; --agent ID names one.", "dim"))
    groups: dict[tuple[str, str], dict[str, str | None]] = {}
    for name, summary in summaries.items():
        for agent, reason in summary.reasons.items():
            is_meant = meant[name].includes({agent, short_name(agent)})
            is_meant = is_meant and not result.has_from_plugin(agent, name)
            if is_meant and reason.verdict not in (*ENABLED, Verdict.MANUAL, Verdict.SKIPPED):
                groups.setdefault((agent, reason.why), {})[name] = reason.remedy
    for (agent, why), remedies in groups.items():
        which = "them" if 1 < len(remedies) == len(summaries) else listed(remedies)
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

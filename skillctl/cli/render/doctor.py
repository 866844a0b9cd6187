"""`doctor`'s report as text, diffs or JSON."""

import os
from collections import Counter
from collections.abc import Iterable, Sequence
from itertools import groupby, takewhile
from typing import Any

import typer

from skillctl.cli.output import finding_json, print_json, print_problem, with_progress_bar
from skillctl.cli.render.annotations import print_annotations, report_sarif
from skillctl.cli.render.hints import spelled
from skillctl.cli.render.page import DIFF_STYLES, Page, Styled, span_width
from skillctl.cli.render.text import SEVERITY_STYLES, fitted, safe, width
from skillctl.differences import unified_diff
from skillctl.doctor.fixes import FileFix
from skillctl.doctor.rules import all_rules
from skillctl.operations.doctor import DoctorReport
from skillctl.shell import Hint, parts_of, skillctl_command
from skillctl.skillfile import SKILL_FILE
from skillctl.skillfile.finding import Finding, Severity
from skillctl.words import listed, plural

_FRAME = "blue"
_FEW = 5
"""With more skills and more findings than this, repeats are counted."""
_SKILLS_FOR_PROGRESS = 500


def show_progress(skills: Sequence[str]) -> Iterable[str]:
    if len(skills) < _SKILLS_FOR_PROGRESS:
        return skills
    return with_progress_bar(skills, f"Checking {len(skills):,} skills")


def print_report(report: DoctorReport, format_: str, *, every: bool) -> None:
    """End the command, with 1 if the report has failed."""
    every = every or bool(report.options.rules)
    if format_ == "json":
        print_json(_report_json(report), [report.error] if report.error else [])
    elif format_ == "sarif":
        print_json(report_sarif(report, _shown(report, every=every)))
    elif report.options.diff and not report.error:
        _print_diffs(report)
    elif report.findings or not report.error:
        if format_ == "github":
            print_annotations(_shown(report, every=every), report.env)
            with Page() as page:
                _draw_summary(page, report)
        else:
            _print_findings(report, every=every)
            _mention_undo(report)
    for fix in report.fixes:
        path = report.env.shorten(fix.path)
        if fix.obstacle:
            print_problem("warning", f"cannot fix {path}: {fix.obstacle}")
        elif fix.patch_command and fix.written:
            print_problem(
                "note",
                f"{path} is part of an installed skill, and now has a local edit",
                Hint(
                    "fix it at its source too; until then, ",
                    fix.patch_command,
                    " keeps the edit",
                ),
            )
    if report.error:
        print_problem("error", report.error.message, report.error.hint)
    if report.failed:
        raise typer.Exit(1)


def _shown(report: DoctorReport, *, every: bool) -> list[Finding]:
    """The findings to print. Warnings and notes in an installed skill's text are only counted."""
    return [finding for finding in report.findings if every or not _is_authors(finding)]


def _is_authors(finding: Finding) -> bool:
    return finding.upstream and finding.severity is not Severity.ERROR


def _mention_undo(report: DoctorReport) -> None:
    if report.plan:
        from skillctl.cli.render.steps import mention_undo  # Slow to load, and only fixes need it.

        with Page() as page:
            mention_undo(page, report.plan)


def _report_json(report: DoctorReport) -> dict[str, Any]:
    fixes = [
        {
            "path": fix.path,
            "rules": fix.rules,
            "written": fix.written,
            "obstacle": fix.obstacle,
            "managed": fix.patch_command is not None,
            "diff": "".join(_diff_lines(fix, fix.path)),
        }
        for fix in report.fixes
    ]
    findings = [finding_json(each) | {"upstream": each.upstream} for each in report.findings]
    data = {"checked": report.checked, "findings": findings, "fixes": fixes}
    if report.base:
        data["base"] = report.base._asdict()
    if report.plan is None:
        return data
    from skillctl.cli.render.steps import steps_json  # Slow to load, and only fixes need it.

    return {**data, "steps": steps_json(report.plan.steps)}


def _print_findings(report: DoctorReport, *, every: bool) -> None:
    in_full: list[Finding] = []
    repeats: list[list[Finding]] = []
    shown = _shown(report, every=every)
    for severity in Severity:
        findings = [finding for finding in shown if finding.severity is severity]
        fits = not repeats and len(in_full) + len(findings) <= _FEW
        if every or report.checked <= _FEW or fits:
            in_full += findings
        else:
            repeats += _by_rule(findings)
    # One error of each rule is always spelled out.
    in_full += (same[0] for same in repeats if same[0].severity is Severity.ERROR)
    counted = [same for same in repeats if len(same) > 1 or same[0] not in in_full]
    with Page() as page:
        for finding in in_full:
            _draw_finding(page, finding, report)
            page.gap()
        _draw_counts(page, counted)
        if authors := [] if every else _by_rule(filter(_is_authors, report.findings)):
            page.line(("Warnings and notes for the authors of skills that you installed:", "bold"))
            _draw_counts(page, authors)
        _draw_summary(page, report)
        if groups := counted + authors:
            _draw_ways_to_detail(page, report, groups[0][0].rule)
        if report.unchecked_global and not report.error:
            fact = f"To check your {plural(report.unchecked_global, 'global skill')} too"
            page.advice(fact, skillctl_command("doctor", flags=["--global"]))


def _by_rule(findings: Iterable[Finding]) -> list[list[Finding]]:
    """The findings of each rule, the most frequent rule first."""
    ordered = sorted(findings, key=lambda finding: finding.rule)
    groups = (list(same) for _, same in groupby(ordered, lambda finding: finding.rule))
    return sorted(groups, key=len, reverse=True)


def _draw_counts(page: Page, groups: Sequence[Sequence[Finding]]) -> None:
    """Each rule with where it fires, and below that what it means."""
    for same in groups:
        first = same[0]
        label, count = f"{first.severity}[{first.rule}]", f" {plural(len(same), 'time')}, in "
        names = _names(same, page.width - len(label + count))
        page.line((label, SEVERITY_STYLES[first.severity]), count, names)
        page.wrapped((all_rules()[first.rule].summary, "dim"), lead=["  "])
    page.gap()


def _names(findings: Iterable[Finding], room: int) -> str:
    """As many of the skills, or of the other files concerned, as fit."""
    paths = (finding.path.removesuffix(os.sep + SKILL_FILE) for finding in findings)
    names = ", ".join(dict.fromkeys(safe(os.path.basename(path)) for path in paths))
    if width(names) <= room:
        return names
    start = fitted(names, max(room - 1, 0))
    return "".join(start.rpartition(", ")[:2]) + "…" if ", " in start else f"{start}…"


def _draw_ways_to_detail(page: Page, report: DoctorReport, rule: str) -> None:
    options = report.options
    if len(options.paths) > _FEW:  # Too many to repeat, as from a hook or a glob.
        page.wrapped(f"Add --rule {rule} to see one rule in full, or --all for every finding.")
        return
    flags = [f"--{options.scope}"] if options.scope else []
    flags += ["--base", options.base] if options.base else []
    flags += ["--spec"] if options.spec else []
    flags += (word for agent in report.named_agents for word in ("--agent", agent))
    ignored = [word for each in options.ignore for word in ("--ignore", each)]
    for fact, more in (
        ("To see one kind in full", ["--rule", rule]),
        ("To see them all", [*ignored, "--all"]),
    ):
        page.advice(fact, skillctl_command("doctor", *options.paths, flags=[*flags, *more]))


def _draw_finding(page: Page, finding: Finding, report: DoctorReport) -> None:
    source, env = report.source_lines.get(finding), report.env
    style = SEVERITY_STYLES[finding.severity]
    page.wrapped(
        (f"{finding.severity}[{finding.rule}]:", style), (f" {finding.message}", "bold"), hang=4
    )
    number = str(finding.line or "").rjust(2)
    gutter = " " * len(number)
    place = f":{finding.line}:{finding.column}" if finding.line else ""
    page.line((f"{gutter}--> ", _FRAME), env.shorten(finding.path) + place)
    if source and source.strip() and finding.column:
        shown, before = _excerpt(source, finding.column - 1, page.width - len(number) - 3)
        page.line((f"{number} | ", _FRAME), shown)
        page.line((f"{gutter} | ", _FRAME), " " * before, ("^", style))
    lead = [(f"{gutter} = ", _FRAME)]
    if finding.agents:
        effect = all_rules()[finding.rule].effect
        page.wrapped((f"{effect}:", "bold"), f" {_agents(finding, report)}", lead=lead)
    if finding.hint:
        _draw_hint(page, finding.hint, lead, fixable=finding.fixable)


def _agents(finding: Finding, report: DoctorReport) -> str:
    """Those that the user does not have are set apart, where that is known."""
    here = [agent for agent in finding.agents if agent in report.agents]
    others = [agent for agent in finding.agents if agent not in here]
    if report.named_agents or not (report.agents and others):
        return listed(finding.agents)
    absent = f"{listed(others)} ({'agents' if others[1:] else 'an agent'} that you do not use here)"
    return f"{listed(here)}; also {absent}" if here else absent


def _draw_hint(page: Page, hint: str, lead: Sequence[Styled], *, fixable: bool) -> None:
    """Draw a hint. Its command and what follows stay on one line, to be copied."""
    parts = parts_of(hint)
    words = [*takewhile(lambda part: isinstance(part, str), parts)]
    command = parts[len(words) :]
    if command and span_width(lead) + width(f"hint: {spelled(hint)}") > page.width:
        page.wrapped(("hint:", "cyan"), " ", Hint(*words).rstrip(), lead=lead)
        page.line(" " * span_width(lead), *command)
    else:
        fix_remark = " (--fix does this)" if fixable else ""
        page.wrapped(("hint:", "cyan"), " ", hint, (fix_remark, "green"), lead=lead)


def _excerpt(line: str, index: int, room: int) -> tuple[str, int]:
    """As much of a line as fits around an index, and the width of what is shown before it."""
    before, after = (
        safe(part.replace("\t", "    ")) for part in (line[:index][-room:], line[index:][:room])
    )
    kept = max(room - width(after), room // 2)
    if width(before) > kept or index > room:
        before = "…" + fitted(before[::-1], kept - 1)[::-1]
    left = room - width(before)
    if width(after) > left or len(line) - index > room:
        after = fitted(after, left - 1) + "…"
    return before + after, width(before)


def _draw_summary(page: Page, report: DoctorReport) -> None:
    for fix in report.fixes:
        if fix.written:
            what = f" {listed(fix.rules)} in {report.env.shorten(fix.path)}"
            page.wrapped(("Fixed", "green"), what, hang=2)
    fixable = sum(each.fixable and not _is_authors(each) for each in report.findings)
    page.wrapped((_totals(report), "bold"), f" --fix can mend {fixable:,}." if fixable else "")
    if (base := report.base) and (base.old_findings or base.unchanged_skills):
        counts = (base.old_findings, "old finding"), (base.unchanged_skills, "unchanged skill")
        page.wrapped(f"Left out: {listed(plural(*count) for count in counts if count[0])}.")


def _totals(report: DoctorReport) -> str:
    new, since = ("new ", f" against {report.base.commit[:7]}") if report.base else ("", "")
    found = Counter(finding.severity for finding in _shown(report, every=False))
    counts = [plural(found[severity], new + severity) for severity in Severity if found[severity]]
    if authors := sum(map(_is_authors, report.findings)):
        counts.append(f"{plural(authors, f'{new}finding')} for the skills' authors")
    findings = ", ".join(counts) or f"no {new}findings"
    where = " in this project" if report.unchecked_global else ""
    return f"Checked {plural(report.checked, 'skill')}{where}{since}: {findings}."


def _print_diffs(report: DoctorReport) -> None:
    fixes = [fix for fix in report.fixes if not fix.obstacle]
    with Page() as page:
        for fix in fixes:
            for number, line in enumerate(_diff_lines(fix, safe(report.env.shorten(fix.path)))):
                style = "bold" if number < 2 else DIFF_STYLES.get(line[0], "bold")
                for part in line.rstrip("\r\n").replace("\ufeff", "\\ufeff").split("\n"):
                    page.line((part, style))
            page.gap()
        change = f" --fix would change {plural(len(fixes), 'file')}."
        page.wrapped((_totals(report), "bold"), change if fixes else " There is nothing to fix.")


def _diff_lines(fix: FileFix, name: str) -> list[str]:
    if fix.sets_execute_bit:
        return [f"diff --git {name} {name}\n", "old mode 100644\n", "new mode 100755\n"]
    before, after = (
        [line.decode() for line in data.splitlines(keepends=True)]
        for data in (fix.before, fix.after)
    )
    return [
        line if line.endswith(("\n", "\r")) else f"{line}\n\\ No newline at end of file\n"
        for line in unified_diff(before, after, (name, name), "\n")
    ]

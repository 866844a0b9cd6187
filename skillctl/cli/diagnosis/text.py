"""Findings for a person: the place, the source line with a caret, who is affected, and a hint."""

from skillctl.cli.diagnosis.result import affected, diff_lines, summary
from skillctl.cli.output import print_problem
from skillctl.cli.render.diffs import DIFF_STYLES
from skillctl.cli.render.page import Page
from skillctl.cli.render.text import SEVERITY_STYLES, listed, plural, safe, width
from skillctl.doctor.run import Report
from skillctl.env import Env
from skillctl.skillfile.finding import Finding

_FRAME = "blue"


def print_report(report: Report, env: Env) -> None:
    with Page() as page:
        for finding in report.findings:
            _draw_finding(page, finding, report.sources.get(finding), env)
            page.gap()
        draw_summary(page, report, env)


def draw_summary(page: Page, report: Report, env: Env) -> None:
    for repair in report.repairs:
        if not repair.obstacle:
            rules = listed(repair.rules)
            page.wrapped(("Fixed", "green"), f" {rules} in {env.shorten(repair.path)}", hang=2)
    fixable = sum(finding.fixable for finding in report.findings)
    mend = f" --fix can mend {fixable:,}." if fixable else ""
    page.wrapped((summary(report), "bold"), mend)


def print_diffs(report: Report, env: Env) -> None:
    repairs = [repair for repair in report.repairs if not repair.obstacle]
    with Page() as page:
        for repair in repairs:
            for number, line in enumerate(diff_lines(repair, safe(env.shorten(repair.path)))):
                style = "bold" if number < 2 else DIFF_STYLES.get(line[0], "")
                for part in line.rstrip("\r\n").replace("\ufeff", "\\ufeff").split("\n"):
                    page.line((part, style))
            page.gap()
        change = f" --fix would change {plural(len(repairs), 'file')}."
        page.wrapped((summary(report), "bold"), change if repairs else " There is nothing to fix.")


def print_repair_problems(report: Report, env: Env, *, written: bool) -> None:
    for repair in report.repairs:
        path = env.shorten(repair.path)
        if repair.obstacle:
            print_problem("warning", f"cannot fix {path}: {repair.obstacle}")
        elif repair.managed and written:
            print_problem(
                "note",
                f"{path} is a managed skill's file, and now has a local edit",
                "fix it at its source too; until then skillctl update refuses it without --force",
            )


def _draw_finding(page: Page, finding: Finding, source: str | None, env: Env) -> None:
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
        effect, agents = affected(finding)
        page.wrapped((f"{effect}:", "bold"), f" {agents}", lead=lead)
    if finding.hint:
        mend = " (--fix does this)" if finding.fixable else ""
        page.wrapped(("hint:", "cyan"), f" {finding.hint}", (mend, "green"), lead=lead)


def _excerpt(line: str, index: int, room: int) -> tuple[str, int]:
    """As much of a line as fits around an index, and the width of what is shown before it."""
    before, after = (
        safe(part.replace("\t", "    ")) for part in (line[:index][-room:], line[index:][:room])
    )
    kept = max(room - width(after), room // 2)
    if width(before) > kept or index > room:
        before = "…" + _fitted(before[::-1], kept - 1)[::-1]
    left = room - width(before)
    if width(after) > left or len(line) - index > room:
        after = _fitted(after, left - 1) + "…"
    return before + after, width(before)


def _fitted(text: str, room: int) -> str:
    text = text[:room]
    while width(text) > room:
        text = text[:-1]
    return text

"""`tidy`: what moves, what is left alone, each agent's load, and the questions that it asks."""

import sys
from functools import partial
from pathlib import Path
from typing import Any

import typer

from skillctl.cli.output import can_ask, confirm, error_json, print_warnings
from skillctl.cli.render.choices import draw_report
from skillctl.cli.render.installing import NO_ROOM, TRY_GLOBAL, print_install, result_json
from skillctl.cli.render.page import Page, Span, draw_diff
from skillctl.cli.render.text import token_count
from skillctl.env import Env
from skillctl.install.report import (
    Action,
    Condition,
    LinkStatus,
    SkillReport,
)
from skillctl.install.tidy.effects import AgentLoad
from skillctl.install.tidy.merges import MergedCopies, MergeObstacle
from skillctl.install.tidy.plan import DifferingCopies, TidyPlan
from skillctl.operations.tidy import Disagreement, TidyQuestions, TidyResult
from skillctl.shell import Command, Hint
from skillctl.words import first_few, listed, plural

_BRIEF_DIFF, _LONG_DIFF = 12, 200
"""The lines of a diff to show. The long one is for a skill that was named, or is asked about."""
_MOST_NAMES = 5
_DIFFERS = "the copies differ"


def tidy_questions(env: Env, *, as_json: bool) -> TidyQuestions:
    pick = partial(_ask_which_to_keep, env) if can_ask() else None
    return TidyQuestions(pick, partial(_ask_to_tidy, as_json=as_json))


def _ask_which_to_keep(env: Env, disagreement: Disagreement) -> str | None:
    with Page(sys.stderr) as page:
        page.line()
        _draw_disagreement(page, env, disagreement, most=_LONG_DIFF)
        page.gap()
    paths = {str(n): version[0].path for n, version in enumerate(disagreement.copies.versions, 1)}
    prompt = f"Keep which? The rest go to the trash; Enter skips [{'/'.join(paths)}]"
    while answer := typer.prompt(prompt, "", show_default=False, err=True).strip():
        if answer in paths:
            return paths[answer]
    return None


def _ask_to_tidy(tidy: TidyPlan, *, as_json: bool) -> None:
    with Page(sys.stderr if as_json else sys.stdout) as page:
        _draw_plan(page, tidy, dry_run=True)
        page.gap()
    print_warnings(tidy.warnings)
    count = plural(len(tidy.result.having(Action.TIDIED)), "skill")
    confirm(f"Tidy {count}?", f"tidying {count} needs your consent")


def print_tidy(result: TidyResult, *, as_json: bool) -> None:
    page, tidy = Page(), result.tidy
    if result.was_asked:
        _draw_headline(page, tidy, dry_run=False)
    else:
        _draw_plan(page, tidy, dry_run=result.dry_run)
    if not result.dry_run:
        _draw_way_back(page, tidy)
    if report := result.choices:
        changed = [
            skill
            for skill in report.skills
            if any(outcome.files or outcome.why for outcome in skill.outcomes)
        ]
        draw_report(page, tidy.result.target.env, report._replace(skills=changed))
    if not result.was_asked:
        _draw_disagreements(page, result)
        print_warnings(tidy.warnings)
    print_install(page, _tidy_json(result), result, as_json=as_json)


def _draw_plan(page: Page, tidy: TidyPlan, *, dry_run: bool) -> None:
    _draw_headline(page, tidy, dry_run=dry_run)
    _draw_merges(page, tidy, dry_run=dry_run)
    _draw_left_alone(page, tidy)
    _draw_loads(page, tidy)


def _draw_headline(page: Page, tidy: TidyPlan, *, dry_run: bool) -> None:
    target, tidied = tidy.result.target, tidy.result.having(Action.TIDIED)
    if tidied:
        fact = f"{'Would tidy' if dry_run else 'Tidied'} {plural(len(tidied), 'skill')}"
        page.wrapped((fact, "bold"), f" into {target.env.shorten(target.folder)}")
    elif tidy.result.having(Condition.DIFFERS, Condition.LEFT_ALONE, Condition.FAILED):
        count = len(tidy.result.having(Condition.UNCHANGED))
        rest = f": {plural(count, 'skill is', 'skills are')} tidy, and the rest left alone"
        page.wrapped(("Nothing to change", "bold"), f"{rest if count else ''}.")
    else:
        page.line(f"There is nothing to tidy {target.scope.where}.")
        if target.project:
            page.hint(TRY_GLOBAL)


def _draw_merges(page: Page, tidy: TidyPlan, *, dry_run: bool) -> None:
    """A row for each thing done in each folder, with the skills that it is done to."""
    groups: dict[tuple[int, Path], list[str]] = {}
    for report, merge in zip(tidy.result.skills, tidy.outcomes, strict=True):
        if report.status is Action.TIDIED and isinstance(merge, MergedCopies):
            moved = [Path(merge.keeper.path)] if merge.moves else []
            copies = [link.path for link in report.links if link.status is LinkStatus.COPIED]
            links = [link.path for link in report.links if link.status is LinkStatus.LINKED]
            for step, paths in enumerate((moved, _trashed(report), links, copies)):
                for path in paths:
                    groups.setdefault((step, path.parent), []).append(report.name)
    verbs = (
        ("move", "trash", "link", "copy") if dry_run else ("moved", "trashed", "linked", "copied")
    )
    for (step, folder), names in sorted(groups.items()):
        where = f"{('from', 'from', 'in', 'to')[step]} {tidy.result.target.env.shorten(folder)}"
        which = (f": {first_few(names, most=1)}", "dim")
        page.wrapped((verbs[step], "green"), f" {len(names):,} {where}", which, lead=["  "], hang=4)


def _trashed(report: SkillReport) -> list[Path]:
    return [*([report.path] if report.trashes and report.path else []), *report.spares]


def _draw_left_alone(page: Page, tidy: TidyPlan) -> None:
    groups: dict[str, list[MergeObstacle]] = {}
    for outcome in tidy.outcomes:
        if isinstance(outcome, DifferingCopies):
            groups.setdefault(_DIFFERS, []).append(MergeObstacle(outcome.name, _DIFFERS))
        elif isinstance(outcome, MergeObstacle):
            groups.setdefault(outcome.why, []).append(outcome)
    if groups:
        page.gap()
        page.line(("Left alone", "bold"))
    for why, obstacles in groups.items():
        names = first_few([obstacle.name for obstacle in obstacles], _MOST_NAMES)
        page.wrapped((names, "yellow"), f": {why}", lead=["  "], hang=4)
        if hint := obstacles[0].hint:
            page.line((Hint("    hint: ", hint), "dim"))


def _draw_loads(page: Page, tidy: TidyPlan) -> None:
    if not (tidy.after and tidy.result.having(Action.TIDIED)):
        return
    rows: list[list[Span]] = []
    for agent, after in tidy.after.items():
        before = tidy.before[agent]
        is_over = after.cost and after.cost.over_budget
        if (before.skills, _total(before)) == (after.skills, _total(after)) and not is_over:
            continue
        rows.append(
            [
                f"  {agent}",
                f"{before.skills:,} → {plural(after.skills, 'skill')}",
                f"{_total(before)} → {_total(after)} tokens" if after.cost else "",
                (NO_ROOM if is_over else "", "yellow"),
            ]
        )
    if rows:
        page.gap()
        page.wrapped("What each agent sends in every request (before → after):")
        page.table(rows)


def _total(load: AgentLoad) -> str:
    return token_count(load.cost.tokens) if load.cost else "?"


def _draw_way_back(page: Page, tidy: TidyPlan) -> None:
    if count := sum(len(_trashed(report)) for report in tidy.result.skills):
        fact = f"{plural(count, 'spare copy is', 'spare copies are')} in the trash. To look there"
        page.gap()
        page.advice(fact, tidy.result.target.command("restore"))


def _draw_disagreements(page: Page, result: TidyResult) -> None:
    for disagreement in result.disagreements:
        most = _LONG_DIFF if disagreement.copies.name in result.named else _BRIEF_DIFF
        page.gap()
        _draw_disagreement(page, result.target.env, disagreement, most=most)


def _draw_disagreement(page: Page, env: Env, disagreement: Disagreement, *, most: int) -> None:
    name, versions = disagreement.copies
    page.wrapped((name, "bold"), f" has {len(versions):,} versions:")
    for n, version in enumerate(versions, 1):
        page.wrapped(listed(env.shorten(copy.path) for copy in version), lead=[f"  {n}  "])
    for labels, lines in disagreement.diffs:
        draw_diff(page, lines[:most])
        if lines[most:]:
            page.advice("For the rest", Command("git", "diff", "--no-index", *labels))


def _tidy_json(result: TidyResult) -> dict[str, Any]:
    data, tidy = result_json(result), result.tidy
    for skill, report, outcome in zip(
        data["skills"], tidy.result.skills, tidy.outcomes, strict=True
    ):
        source = (
            outcome.keeper.path if isinstance(outcome, MergedCopies) and report.writes else None
        )
        versions = outcome.versions if isinstance(outcome, DifferingCopies) else ()
        skill.update(
            moved_from=source,
            spares=[str(path) for path in _trashed(report)],
            links=[link for link in skill["links"] if link["status"] != LinkStatus.REMOVED],
            reason=outcome.why if isinstance(outcome, MergeObstacle) else None,
            versions=[[copy.path for copy in version] for version in versions],
        )
    data["agents"] = [
        {"id": agent, "before": _load_json(tidy.before[agent]), "after": _load_json(after)}
        for agent, after in tidy.after.items()
    ]
    data["warnings"] = [error_json(warning) for warning in tidy.warnings]
    return data


def _load_json(load: AgentLoad) -> dict[str, Any]:
    return {"skills": load.skills, "tokens": load.cost and load.cost.tokens}

"""Which of today's problems an older check did not have."""

import os
from collections.abc import Iterable, Iterator, Sequence
from difflib import SequenceMatcher
from itertools import chain
from pathlib import Path

from skillctl.doctor.changed_files import ChangedFiles
from skillctl.doctor.identity import fault_of
from skillctl.doctor.linter import Linter
from skillctl.doctor.old_tree import inner_path
from skillctl.doctor.rule import Problem
from skillctl.doctor.rules import all_rules
from skillctl.skillfile.finding import Finding, Severity

_MILDEST_FIRST = (Severity.NOTE, Severity.WARNING, Severity.ERROR)
_MOST_LINES = 20_000
"""Comparing two longer files may take minutes."""


def place_of(path: str, linter: Linter) -> str:
    """A finding's file as git names it, whichever link led to its folder."""
    snapshot, (folder, name) = linter.snapshot, os.path.split(path)
    real = os.path.join(snapshot.cache.real(folder), name)
    return inner_path(real, snapshot.env.require_project())


def new_problems(
    now: Linter,
    findings: Sequence[Finding],
    then: Linter,
    old_findings: Iterable[Finding],
    changed: ChangedFiles,
) -> dict[Finding, list[Problem]]:
    """The new problems of each finding. An old problem accounts for one of today's at most."""
    old: dict[tuple[str, str, str], list[Problem]] = {}
    groups: dict[tuple[str, str], list[set[str]]] = {}
    for finding in old_findings:
        for problem in _distinct(then.problems[finding]):
            if problem.others:
                members = {place_of(path, then) for path in (problem.path, *problem.others)}
                for member in members:
                    groups.setdefault((finding.rule, member), []).append(members)
            else:
                fault = fault_of(finding.rule, problem, then.snapshot.env)
                key = finding.rule, place_of(finding.path, then), fault
                old.setdefault(key, []).append(problem)

    others = (path for each in findings for p in now.problems[each] for path in p.others)
    places = {path: place_of(path, now) for path in {*(f.path for f in findings), *others}}
    moved = changed.old_paths(places.values())
    new: dict[Finding, list[Problem]] = {}
    for finding in findings:
        rule, place, by_fault = finding.rule, places[finding.path], dict[str, list[Problem]]()
        new[finding], was = [], moved[place]
        for problem in _distinct(now.problems[finding]):
            if not problem.others:
                by_fault.setdefault(fault_of(rule, problem, now.snapshot.env), []).append(problem)
                continue
            members = {was, *(moved[places[path]] for path in problem.others)}
            if not any(members <= group for group in groups.get((rule, was), ())):
                new[finding].append(problem)
        for fault, problems in by_fault.items():
            wordings = _old_wordings(fault, chain([(place, was)], changed.moved_skills.items()))
            before = next(filter(None, (old.get((rule, was, text)) for text in wordings)), [])
            new[finding] += _beyond(rule, problems, before)
    return new


def _distinct(problems: Iterable[Problem]) -> Iterable[Problem]:
    """Drop repeats. A fault in a folder is reported once for each link that leads there."""
    return {(each.message, each.at, each.severity): each for each in problems}.values()


def _old_wordings(fault: str, moves: Iterable[tuple[str, str]]) -> Iterator[str]:
    """How the fault may have been worded before the moves.

    A message may name a moved file or skill by its whole path, or by any end of it.
    """
    yield fault
    for place, was in moves:
        new, old = place.split("/"), was.split("/")
        if new[-1] and new[-1] in fault:
            yield fault.replace(new[-1], old[-1])
            for start in range(len(new) - 1):
                yield fault.replace("/".join(new[start:]), "/".join(old[start:]))


def _beyond(rule: str, problems: list[Problem], before: list[Problem]) -> list[Problem]:
    """The problems that are additional, or more severe than before. This consumes `before`."""

    def rank(problem: Problem) -> int:
        return _MILDEST_FIRST.index(problem.severity or all_rules()[rule].severity)

    if len(problems) > len(before) > 0:
        problems = _oldest_first(problems, before)
    before.sort(key=rank)
    new = []
    for problem in problems:
        if match := next((old for old in before if rank(old) >= rank(problem)), None):
            before.remove(match)
        else:
            new.append(problem)
    return new


def _oldest_first(problems: list[Problem], before: Sequence[Problem]) -> list[Problem]:
    """Sort the problems that are most likely old to the front.

    Those on an unchanged line come first, then those on the line most like an old one.
    """
    old, new = (_lines(side[0].path) for side in (before, problems))
    faulty = {line - 1 for line, _ in (problem.at for problem in before) if line}
    stayed = {
        start + offset
        for old_start, start, size in SequenceMatcher(None, old, new).get_matching_blocks()
        for offset in range(size)
        if old_start + offset in faulty
    }
    old_words = [set(old[line].split()) for line in faulty if line < len(old)]

    def age(problem: Problem) -> tuple[bool, float]:
        line = (problem.at[0] or 1) - 1
        if line in stayed or line >= len(new):
            return line in stayed, 0
        words = set(new[line].split())
        shares = (len(words & each) / max(len(words | each), 1) for each in old_words)
        return False, max(shares, default=0)

    return sorted(problems, key=age, reverse=True)


def _lines(path: str) -> list[bytes]:
    try:
        return Path(path).read_bytes().splitlines()[:_MOST_LINES] if os.path.isfile(path) else []
    except OSError:
        return []

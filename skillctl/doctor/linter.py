"""Run rules, turn their problems into findings, and try their fixes in memory."""

import os
from collections import Counter
from collections.abc import Container, Iterable, Iterator, Sequence
from pathlib import Path
from typing import Any, TypeVar

from skillctl import fs
from skillctl.agents.shared.places import Layer
from skillctl.catalog.severity import by_severity
from skillctl.catalog.snapshot import Snapshot
from skillctl.doctor.fixes import apply_edits
from skillctl.doctor.folders import FolderContext, SkillsFolders, folder_contexts, upwards
from skillctl.doctor.identity import identity_of
from skillctl.doctor.linted_skill import LintedSkill
from skillctl.doctor.rule import Problem, Rule, TextEdit, merge_problems
from skillctl.doctor.rules import all_rules, fields, places, reading, skill_rules, spec, usage
from skillctl.doctor.settings import DoctorSettings, load_settings
from skillctl.errors import SkillctlError
from skillctl.skillfile.finding import Finding, Flaw, Severity
from skillctl.skillfile.reader import parse_bytes
from skillctl.skillfile.skill import Skill

_FROM_READER = (*reading.RULES, *fields.RULES)
_UNDECODED = frozenset({Flaw.UTF16, Flaw.NOT_UTF8})

T = TypeVar("T")
_SkillRules = Sequence[Rule[LintedSkill]]
_PlaceFault = tuple[Rule[FolderContext], str, str | None]


class Linter:
    """Runs the rules under one config. Make one for many skills, since it remembers folders."""

    def __init__(self, snapshot: Snapshot, settings: DoctorSettings | None = None) -> None:
        self.snapshot = snapshot
        self.settings = settings or load_settings(snapshot)
        self.folders = SkillsFolders(snapshot)
        self.problems: dict[Finding, Sequence[Problem]] = {}
        """What each finding was merged from."""

    def __reduce__(self) -> tuple[Any, ...]:
        """Pickle for a worker, which gets the folder cache and works out the rest again."""
        return Linter, (self.snapshot.seeing(self.snapshot.cache), self.settings)

    def check_skill(self, skill: Skill) -> list[Finding]:
        """What is wrong with one skill's file, place, body and resources, worst first."""
        subject = LintedSkill(self.folders, skill, self.snapshot.cache.real(skill.folder))
        findings = self.check_file(subject, skill_rules(), [subject.real])
        if not subject.in_workspace and (root := self.folders.around(skill.folder)):
            found = folder_contexts(self.folders, root, skill.folder)
            own = (context for context in found if subject.real in (context.real, context.outer))
            findings += (finding for _, finding in self.check_places(own))
        return sorted(findings, key=by_severity)

    def check_catalog(self) -> tuple[dict[str, list[Finding]], list[Finding]]:
        """Check each copy's frontmatter and place, but not its body or resources.

        Returns the findings by real folder, worst first, and those that belong to no copy.
        """
        catalog = self.snapshot.catalog
        by_real = {
            copy.real: self.check_file(
                LintedSkill(self.folders, copy.skill, copy.real), usage.RULES, [copy.real]
            )
            for copy in catalog.copies()
        }
        unowned: list[Finding] = []
        paths = [str(place.path) for place in catalog.places if place.layer is not Layer.WORKSPACE]
        roots = filter(self.folders.readers, paths)
        found = (context for root in roots for context in folder_contexts(self.folders, root, root))
        for context, finding in self.check_places(found):
            by_real.get(context.outer or context.real, unowned).append(finding)
        if self.snapshot.stand_ins:
            from skillctl.doctor.rules.catalog import CheckedSkills, stale_copy

            skills = {copy.real: copy.skill for copy in catalog.copies()}
            reals = {skill.origin: real for real, skill in skills.items()}
            checked = CheckedSkills(self.snapshot, skills, (), ())
            for finding in self.check_together([stale_copy], checked):
                by_real[reals[finding.path]].append(finding)
        return {real: sorted(f, key=by_severity) for real, f in by_real.items() if f}, unowned

    def check_file(
        self, subject: LintedSkill, rules: _SkillRules, trees: Container[str]
    ) -> list[Finding]:
        """Run the reader's rules and those given. A fix may only be written in the real `trees`."""
        findings = []
        for rule, problems in self._problems(subject, rules):
            is_error = self.settings.spec and spec.is_forbidden(subject, rule.id)
            by_file: dict[str, list[Problem]] = {}
            for problem in problems:
                graded = problem._replace(severity=Severity.ERROR) if is_error else problem
                by_file.setdefault(problem.path, []).append(graded)
            for file, same in by_file.items():
                if self._counts(subject, rule, file):
                    files = _files_to_fix(subject, rule, same)
                    fixable = bool(files) and not any(
                        why_unwritable(subject, each, trees) for each in files
                    )
                    findings.append(self._merged(rule, same, fixable=fixable))
        return findings

    def fix(self, subject: LintedSkill, rules: _SkillRules) -> tuple[LintedSkill, list[str]]:
        """The fixed skill and the rules fixed. Fixes go one by one, as each may uncover another."""
        applied: list[str] = []
        while True:
            for rule, problems in self._problems(subject, rules):
                if rule.id not in applied and (result := _fixed(subject, rule, problems)):
                    subject = result
                    applied.append(rule.id)
                    break
            else:
                return subject, applied

    def scripts_to_fix(self, subject: LintedSkill, rules: _SkillRules) -> list[tuple[str, Problem]]:
        """The problems whose fix is to a script, one for each rule and file, with the rule's id."""
        found = {
            (rule.id, problem.script): problem
            for rule, problems in self._problems(subject, rules)
            for problem in problems
            if problem.script and self._counts(subject, rule, problem.path)
        }
        return [(rule, problem) for (rule, _), problem in found.items()]

    def _counts(self, subject: LintedSkill, rule: Rule[LintedSkill], file: str) -> bool:
        """Whether the config lets a rule report on one of a skill's files."""
        is_excluded = file != subject.skill.origin and self.settings.excludes(file)
        return not (is_excluded or rule.id in self.settings.ignored_at(file))

    def check_places(self, found: Iterable[FolderContext]) -> list[tuple[FolderContext, Finding]]:
        """One finding for each fault, however many links lead to it."""
        faults: dict[_PlaceFault, tuple[FolderContext, list[Problem]]] = {}
        for context in found:
            for rule in places.RULES:
                for problem in rule.check(context):
                    if rule.id not in self.settings.ignored_at(problem.path):
                        inner = os.path.relpath(problem.path, context.path)
                        # A finding has one hint, so a list holds only problems with one remedy.
                        remedy = problem.hint if problem.brief else None
                        fault = rule, os.path.join(context.real, inner), remedy
                        _, same = faults.setdefault(fault, (context, []))
                        # Messages differ by the link that was followed, so only the first is kept.
                        is_repeat = same and problem.brief == same[0].brief
                        first = same[0] if is_repeat else problem
                        same.append(problem._replace(message=first.message))
        at_path = Counter((rule, path) for rule, path, _ in faults)
        return [
            (at, self._merged(rule, same, is_alone=at_path[rule, path] == 1))
            for (rule, path, _), (at, same) in faults.items()
        ]

    def check_together(self, rules: Sequence[Rule[T]], skills: T) -> Iterator[Finding]:
        """Run rules that look at many skills at once."""
        for rule in rules:
            if rule.id in self.settings.ignore:
                continue
            repeats: dict[object, list[Problem]] = {}
            for problem in rule.check(skills):
                if rule.id not in self.settings.ignored_at(problem.path):
                    # A finding has one hint, so problems with different remedies stay apart.
                    key = problem if os.path.isdir(problem.path) else (problem.path, problem.hint)
                    repeats.setdefault(key, []).append(problem)
            yield from (self._merged(rule, same, is_alone=False) for same in repeats.values())

    def narrowed(self, finding: Finding, problems: Sequence[Problem]) -> Finding:
        """The finding for just some of its problems. It keeps its key."""
        rule, identity = all_rules()[finding.rule], finding.identity
        part = merge_problems(rule, problems, fixable=finding.fixable, identity=identity)
        self.problems[part] = problems
        return part

    def _merged(
        self,
        rule: Rule[Any],
        problems: Sequence[Problem],
        *,
        fixable: bool = False,
        is_alone: bool = True,
    ) -> Finding:
        identity = identity_of(rule.id, problems, self.snapshot.env, is_alone=is_alone)
        finding = merge_problems(rule, problems, fixable=fixable, identity=identity)
        self.problems[finding] = problems
        return finding

    def _problems(
        self, subject: LintedSkill, rules: _SkillRules
    ) -> list[tuple[Rule[LintedSkill], list[Problem]]]:
        ignored = self.settings.ignored_at(subject.skill.origin)
        if not _UNDECODED.isdisjoint(subject.skill.flaws):
            rules = ()
        read = {finding.rule for finding in subject.skill.findings}
        rules = [*(rule for rule in _FROM_READER if rule.id in read), *rules]
        found = [
            (rule, problems)
            for rule in rules
            if rule.id not in ignored and (problems := list(rule.check(subject)))
        ]
        # A problem that another one explains is left out.
        effects = {effect for _, problems in found for p in problems for effect in p.explains}
        return [
            (rule, causes)
            for rule, problems in found
            if (causes := [p for p in problems if p.explains or p.source not in effects])
        ]


def _files_to_fix(
    subject: LintedSkill, rule: Rule[LintedSkill], problems: Sequence[Problem]
) -> list[str]:
    """The files that a fix of all these problems would change. Empty if there is no such fix."""
    scripts = [problem.script for problem in problems if problem.script]
    if len(scripts) == len(problems):
        return scripts
    return [subject.skill.origin] if _fixed(subject, rule, problems) else []


def _fixed(
    subject: LintedSkill, rule: Rule[LintedSkill], problems: Sequence[Problem]
) -> LintedSkill | None:
    """The skill with every one of a rule's problems gone, or None if the edits cannot do that."""
    if not all(problem.edits for problem in problems):
        return None
    edits = list(dict.fromkeys(edit for problem in problems for edit in problem.edits))
    before = subject.skill
    after = parse_bytes(apply_edits(before.data, edits), before.origin)
    result = LintedSkill(subject.folders, after, subject.real)
    return result if _keeps_fields(before, after, edits) and not any(rule.check(result)) else None


def _keeps_fields(before: Skill, after: Skill, edits: Sequence[TextEdit]) -> bool:
    """Whether the skill keeps its name, and every field that was not edited."""
    if Flaw.PAST_LIMIT in after.flaws - before.flaws:
        return False
    if before.frontmatter.entries is None:
        return True
    if after.name != before.name or (after.skipped and not before.skipped):
        return False
    replaced = {(edit.start, edit.end): edit.text for edit in edits}
    by_new_key = {
        replaced.get((old.start, old.start + len(key)), key): old
        for key, old in before.entries.items()
    }
    for key, old in by_new_key.items():
        if key not in after.entries:
            # Only a line of the body that had been taken for a field may leave the frontmatter.
            if before.text[old.start : old.end] not in after.body:
                return False
        elif after.entries[key].value != old.value:
            edited = any(old.start <= edit.start <= old.end for edit in edits)
            if not edited:
                return False
    return after.entries.keys() <= by_new_key.keys() | {"name"}


def why_unwritable(subject: LintedSkill, path: str, trees: Container[str]) -> str | None:
    """Why a fix may not be written. It must land in one of the real folders `trees`."""
    file, project = Path(path), subject.snapshot.env.project
    real = os.path.realpath(file)
    if (original := subject.snapshot.cache.stand_ins.get(subject.real)) and os.path.isdir(original):
        return f"it is a copy of {subject.snapshot.env.shorten(original)}, so fix it there"
    if not any(subject.snapshot.cache.real(folder) in trees for folder in upwards(real)):
        return "a link leads out of the checked tree"
    try:
        # A hook passes a project's links as paths, which is no consent to follow them out of it.
        if project and fs.goes_through(file, project):
            fs.require_inside(file, project)
    except SkillctlError:
        return "a link leads out of the checked tree"
    if fs.is_read_only(real) or not os.access(os.path.dirname(real), os.W_OK):
        return "it is read-only"
    return None

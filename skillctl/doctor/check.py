"""One pass of the rules over the skills that a run selects."""

import os
from collections.abc import Callable, Container, Iterable, Iterator, Mapping, Sequence
from functools import partial
from typing import NamedTuple

from skillctl.catalog.snapshot import Snapshot
from skillctl.doctor.discovery import SkillFinder
from skillctl.doctor.linted_skill import LintedSkill
from skillctl.doctor.linter import Linter
from skillctl.doctor.rule import Problem, Rule
from skillctl.doctor.rules import catalog, overlap, skill_rules
from skillctl.doctor.settings import DoctorSettings
from skillctl.doctor.workers import shared_map
from skillctl.skillfile import SKILL_FILE
from skillctl.skillfile.finding import Finding
from skillctl.skillfile.reader import read_skill, unread
from skillctl.skillfile.skill import Skill
from skillctl.state.scopes import Scope

Progress = Callable[[Sequence[str]], Iterable[str]]
"""Yields the skills' folders one by one, and shows how far it is."""


class CheckedSkill(NamedTuple):
    skill: Skill
    findings: list[Finding]


class Check:
    """A run over the given paths, else over the scope, else where the command runs."""

    def __init__(
        self,
        snapshot: Snapshot,
        settings: DoctorSettings,
        paths: Sequence[str],
        scope: Scope | None,
    ) -> None:
        self.snapshot = snapshot
        self.paths = paths
        self.linter = Linter(snapshot, settings)
        self.found = SkillFinder(self.linter.folders, settings)
        self.scopes = self._select(scope)
        """The scopes that are checked as a whole."""
        self.found.drop_stand_ins()
        self.trees = set(map(snapshot.cache.real, self.found.trees))
        """The real folders in which a fix may be written."""

    def _select(self, scope: Scope | None) -> list[Scope]:
        env, found = self.snapshot.env, self.found
        if self.paths:
            found.add_paths(self.paths)
            return [Scope.PROJECT] if str(env.project) in found.trees else []
        if scope is Scope.PROJECT:
            env.require_project()
        scopes = []
        if scope is not Scope.GLOBAL and env.project:
            scopes.append(Scope.PROJECT)
            found.add_project(str(env.project))
        if scope is Scope.GLOBAL or (scope is None and not (env.repo and env.project)):
            scopes.append(Scope.GLOBAL)
            found.add_user()
        return scopes

    def read(self, real: str) -> LintedSkill:
        return _read(self.linter, real, self.found.skills[real])

    def each(self, reals: Sequence[str], progress: Progress) -> dict[str, CheckedSkill]:
        """The rules about one skill, for each of these real folders."""
        linter, checked = self.linter, {}
        folders = [(real, self.found.skills[real]) for real in reals]
        with shared_map(partial(_check_skill, linter, self.trees), folders) as results:
            for real, (skill, problems) in zip(progress(reals), results, strict=True):
                self.snapshot.cache.remember(skill)
                linter.problems.update(problems)
                checked[real] = CheckedSkill(skill, [finding for finding, _ in problems])
        return checked

    def places(self) -> list[Finding]:
        return [finding for _, finding in self.linter.check_places(self.found.contexts)]

    def together(
        self, skills: Mapping[str, Skill], snapshot: Snapshot, without: frozenset[str] = frozenset()
    ) -> Iterator[Finding]:
        """Run the rules about more than one skill, except those named in `without`."""
        state_files = catalog.state_files(snapshot.env, self.scopes, self.paths)
        checked = catalog.CheckedSkills(snapshot, skills, self.scopes, state_files)
        rules: Sequence[Rule[catalog.CheckedSkills]] = overlap.RULES
        if state_files or any(map(self.linter.folders.around, self.found.skills.values())):
            rules = (*catalog.RULES, *rules)
        return self.linter.check_together([r for r in rules if r.id not in without], checked)


def _read(linter: Linter, real: str, path: str) -> LintedSkill:
    if error := linter.snapshot.cache.folder(real).error:
        skill = unread(path, error, "check its permissions")
    else:
        skill = read_skill(os.path.join(path, SKILL_FILE))
    return LintedSkill(linter.folders, skill, real)


def _check_skill(
    linter: Linter, trees: Container[str], folder: tuple[str, str]
) -> tuple[Skill, list[tuple[Finding, Sequence[Problem]]]]:
    """Check one skill. This may run in a worker, so the problems are returned too."""
    subject = _read(linter, *folder)
    findings = linter.check_file(subject, skill_rules(), trees)
    return subject.skill, [(finding, linter.problems[finding]) for finding in findings]

"""One pass of the rules over the skills that a run selects."""

import os
from collections.abc import Iterator, Mapping, Sequence

from skillctl.catalog.snapshot import Snapshot
from skillctl.doctor.discovery import SkillFinder
from skillctl.doctor.linted_skill import LintedSkill
from skillctl.doctor.linter import Linter
from skillctl.doctor.rule import Rule
from skillctl.doctor.rules import catalog, overlap
from skillctl.doctor.settings import DoctorSettings
from skillctl.skillfile import SKILL_FILE
from skillctl.skillfile.finding import Finding
from skillctl.skillfile.reader import read_skill, unread
from skillctl.skillfile.skill import Skill
from skillctl.state.scopes import Scope


class Check:
    """It searches the paths, else the scope, else where the command runs."""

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
        """Those that are checked as a whole."""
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
        path = self.found.skills[real]
        if error := self.snapshot.cache.folder(real).error:
            skill = unread(path, error, "check its permissions")
        else:
            skill = read_skill(os.path.join(path, SKILL_FILE))
        return LintedSkill(self.linter.folders, skill, real)

    def places(self) -> list[Finding]:
        return [finding for _, finding in self.linter.check_places(self.found.contexts)]

    def together(
        self, skills: Mapping[str, Skill], snapshot: Snapshot, without: frozenset[str] = frozenset()
    ) -> Iterator[Finding]:
        """The rules about more than one skill, but for those named in `without`."""
        state_files = catalog.state_files(snapshot.env, self.scopes, self.paths)
        checked = catalog.CheckedSkills(snapshot, skills, self.scopes, state_files)
        rules: Sequence[Rule[catalog.CheckedSkills]] = overlap.RULES
        if state_files or any(map(self.linter.folders.around, self.found.skills.values())):
            rules = (*catalog.RULES, *rules)
        return self.linter.check_together([r for r in rules if r.id not in without], checked)

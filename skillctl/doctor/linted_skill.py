"""A skill as the rules see it."""

import os
import re
from bisect import bisect_right
from collections.abc import Iterator
from contextlib import suppress
from functools import cached_property
from itertools import islice
from typing import TYPE_CHECKING, Any

from skillctl.catalog.severity import graded_findings
from skillctl.catalog.snapshot import LockedSkill
from skillctl.doctor.folders import SkillsFolders, upwards
from skillctl.doctor.rule import Problem
from skillctl.doctor.secrets import Secret, blotted, find_secrets
from skillctl.errors import SkillctlError
from skillctl.files.source_files import NO_SOURCE, SourceFiles
from skillctl.skillfile.entries import FrontmatterEntry
from skillctl.skillfile.finding import Finding
from skillctl.skillfile.markdown import Region, region_at
from skillctl.skillfile.skill import Skill

if TYPE_CHECKING:
    from skillctl.doctor.contents import Contents
    from skillctl.doctor.references import Reference
    from skillctl.skillfile.needs import Need


class LintedSkill:
    """Each part is worked out when a rule first asks for it. Offsets are into `text`."""

    def __init__(self, folders: SkillsFolders, skill: Skill, real: str) -> None:
        self.folders = folders
        self.snapshot = folders.snapshot
        self.skill = skill
        self.real = real
        """The skill's folder, with links resolved."""
        self.in_workspace = real in folders.workspace_skills
        """A workspace is not trusted, so no rule follows a link in it."""

    def exists(self, relative: str, folder: str | None = None) -> bool:
        """Whether anything is at a path from its own real folder, or from another."""
        path = os.path.normpath(f"{folder or self.real}/{relative}")
        return not (self.in_workspace and os.path.realpath(path) != path) and os.path.exists(path)

    def problem(self, offset: int, message: str, hint: str, **details: Any) -> Problem:
        at = self.position(offset)
        return self._without_secrets(Problem(self.skill.origin, message, hint, at, **details))

    def _without_secrets(self, problem: Problem) -> Problem:
        """A message may quote the file."""
        if not self.secrets:
            return problem
        return problem._replace(
            message=blotted(problem.message, self.secrets),
            hint=problem.hint and blotted(problem.hint, self.secrets),
            brief=problem.brief and blotted(problem.brief, self.secrets),
        )

    def file(self, relative: str) -> str:
        """One of its files, by the path that led to the skill."""
        return os.path.normpath(os.path.join(self.skill.folder, relative))

    def reported(self, rule: str) -> Iterator[Problem]:
        """What the reader found under a rule, graded by the agents' profiles."""
        for found in self._graded:
            if found.rule == rule:
                problem = Problem(found.path, found.message, found.hint, (found.line, found.column))
                problem = self._without_secrets(problem)
                yield problem._replace(agents=found.agents, severity=found.severity, source=found)

    def region(self, offset: int) -> Region:
        return region_at(self.text, self.skill.frontmatter.body_start, offset)

    def position(self, offset: int) -> tuple[int, int]:
        line = bisect_right(self._line_starts, offset)
        return line, offset - self._line_starts[line - 1] + 1

    def offset(self, problem: Problem) -> int:
        line, column = problem.at
        return self._line_starts[(line or 1) - 1] + (column or 1) - 1

    def line(self, number: int) -> str:
        """A line as it may be shown, with any secret blotted out."""
        return blotted(self.text.split("\n", number)[number - 1], self.secrets)

    def line_around(self, offset: int) -> tuple[int, int]:
        """The offsets between which a line lies, without its line end."""
        starts = self._line_starts
        line = bisect_right(starts, offset)
        return starts[line - 1], starts[line] - 1 if line < len(starts) else len(self.text)

    def entry_at(self, problem: Problem) -> FrontmatterEntry | None:
        """The top-level entry in which a problem lies."""
        index = bisect_right(self._entries, self.offset(problem), key=lambda entry: entry.start)
        return self._entries[index - 1] if index else None

    @cached_property
    def text(self) -> str:
        return self.skill.text

    @cached_property
    def skills_folder(self) -> str | None:
        """The skills folder in which it is installed; None for a skill at its source."""
        return self.folders.around(self.skill.folder)

    @cached_property
    def missing_needs(self) -> "list[Need]":
        """The skills that it needs and that are not installed, if it is installed itself."""
        root = self.skills_folder
        if not root or self.in_workspace:
            return []
        from skillctl.skillfile.needs import find_needs  # `list` reads no body.

        needs = find_needs(self.skill)
        return [need for need in needs if not self.folders.has_skill_named(need.name, root)]

    @cached_property
    def projects(self) -> set[str]:
        """The real folders of the project in which it is installed, and of its repository."""
        root = self.skills_folder
        found = [self.snapshot.cache.real(os.path.dirname(os.path.dirname(root)))] if root else []
        repositories = (f for f in upwards(self.real) if os.path.lexists(os.path.join(f, ".git")))
        return {*found, *islice(repositories, 1)}

    @cached_property
    def references(self) -> "list[Reference]":
        from skillctl.doctor.references import find_references  # `list` reads no body.

        return find_references(self)

    @cached_property
    def contents(self) -> "Contents":
        from skillctl.doctor.contents import read_contents  # `list` reads no other file.

        return read_contents(self)

    @cached_property
    def secrets(self) -> list[Secret]:
        """The secrets in the skill's SKILL.md."""
        return find_secrets(self.skill.data)

    @cached_property
    def managed(self) -> LockedSkill | None:
        with suppress(SkillctlError):  # A damaged lock has a finding of its own.
            return self.snapshot.managed.get(self.real)
        return None

    @cached_property
    def source_files(self) -> SourceFiles:
        return self.managed.locked.source_files if self.managed else NO_SOURCE

    @cached_property
    def _graded(self) -> list[Finding]:
        return graded_findings(self.skill, self.snapshot.targets)

    @cached_property
    def _entries(self) -> list[FrontmatterEntry]:
        return sorted(self.skill.entries.values(), key=lambda entry: entry.start)

    @cached_property
    def _line_starts(self) -> list[int]:
        return [0, *(line_end.end() for line_end in re.finditer("\n", self.text))]

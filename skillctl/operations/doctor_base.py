"""`doctor --base`: the findings that are new since a git revision.

The rules run on today's files, and then on the revision's for the skills that have findings.
A change that stays inside skills cannot reach most other skills, which saves most of that work.
"""

import os
import posixpath
from collections.abc import Callable, Iterable, Mapping, Sequence
from functools import cached_property
from typing import NamedTuple

from skillctl import fs
from skillctl.catalog.revision import LINK, Revision
from skillctl.catalog.scan import Folder, ScanCache
from skillctl.catalog.snapshot import Snapshot
from skillctl.config import config_file
from skillctl.doctor.changed_files import ChangedFiles
from skillctl.doctor.check import Check, Progress
from skillctl.doctor.folders import MANIFEST_NAMES
from skillctl.doctor.matching import new_problems, place_of
from skillctl.doctor.old_tree import OldTree, inner_path
from skillctl.doctor.rule import Problem
from skillctl.doctor.rules import all_rules, skill_rules
from skillctl.doctor.settings import DoctorSettings
from skillctl.errors import USAGE, SkillctlError
from skillctl.files.private import is_skill_file
from skillctl.gitignore import folders_above
from skillctl.skillfile import SKILL_FILE
from skillctl.skillfile.finding import Finding
from skillctl.skillfile.reader import parse_bytes
from skillctl.skillfile.skill import Skill
from skillctl.state.lock import LockEntry
from skillctl.state.scopes import Scope

MANY_SKILLS = 500
"""With fewer skills, even those that a change cannot affect are checked, to count findings."""
_READ_ONLY_FRONTMATTER = frozenset({"catalog-budget", "description-overlap"})


class NewFindings(NamedTuple):
    findings: list[Finding]
    skills: Mapping[str, Skill]
    """The skills that were checked, by real folder."""
    old: int
    """How many findings were left out."""
    lock: Mapping[str, LockEntry]
    """The project's lock at the revision. Empty unless a finding is new."""


class Comparison:
    """Today's check beside the same check of a revision."""

    def __init__(
        self, revision: Revision, now: Check, settings_of: Callable[[Snapshot], DoctorSettings]
    ) -> None:
        self._revision, self._now, self._settings_of = revision, now, settings_of
        self._top = now.snapshot.env.require_project()
        self._changed = ChangedFiles(revision, self._top)
        self._tree = OldTree(self._changed, now)
        self._folders = {real: inner_path(real, self._top) for real in now.found.skills}

    def new_findings(self, progress: Progress) -> NewFindings:
        now, edited = self._now, self._edited_skills
        reached = set(self._folders) if edited is None else self._reached(edited)
        checks_all = len(self._folders) < MANY_SKILLS
        reals = [real for real in self._folders if checks_all or real in reached]
        places, checked = now.places(), now.each(reals, progress)
        skills = {real: each.skill for real, each in checked.items()}
        own = {real: each.findings for real, each in checked.items()}
        every_skill = {real: skills.get(real) or self._skill(real) for real in self._folders}
        without = frozenset() if checks_all else self._unreached_rules
        together = list(now.together(every_skill, now.snapshot, without))

        suspects = {real: found for real, found in own.items() if found and real in reached}
        if edited is None or any(map(self._compares_edited_files, together)):
            new = self._against_old_tree(suspects, [*places, *together])
        else:
            new = self._against_old_tree(suspects, [])
            new |= self._against_old_texts(together, every_skill)
        findings = [
            now.linter.narrowed(each, problems) for each, problems in new.items() if problems
        ]
        total = sum(map(len, (*own.values(), places, together)))
        lock = self._tree.lock if findings else {}
        return NewFindings(findings, skills, total - len(findings), lock)

    def _skill(self, real: str) -> Skill:
        return self._now.snapshot.cache.skill(self._now.found.skills[real], real)

    @cached_property
    def _edited_skills(self) -> dict[str, tuple[Skill, Skill]] | None:
        """The old and the new text of each skill with a changed file, by real folder.

        None if the change reaches beyond those skills. Any skill, place or setting may then be
        affected.
        """
        revision, changed, by_folder = self._revision, self._changed, {}
        for path in changed.paths:
            holders = revision.skill_folders.intersection(("", *folders_above(path)))
            if len(holders) != 1 or not self._stays_in_skill(path, folder := min(holders)):
                return None
            by_folder[f"{folder}{SKILL_FILE}"] = str(self._top / folder)
        if any(file.mode == LINK and is_skill_file(path) for path, file in revision.files.items()):
            return None
        old = dict(revision.read(by_folder.keys() & changed.paths))
        edited = {}
        for file, real in by_folder.items():
            new = self._now.snapshot.cache.skill(self._now.found.skills.get(real, real), real)
            edited[real] = parse_bytes(old[file], new.origin) if file in old else new, new
        # A new name affects the skills that need this one, and `internal` affects the manifests.
        seen = ({(s.name, s.metadata.get("internal")) for s in pair} for pair in edited.values())
        return edited if all(len(pair) == 1 for pair in seen) else None

    def _stays_in_skill(self, path: str, folder: str) -> bool:
        """Whether a changed file affects only its skill, and is nobody's setting."""
        files, inner = self._revision.files, path.removeprefix(folder)
        is_link = os.path.islink(self._top / path) or (path in files and files[path].mode == LINK)
        return (
            bool(folder)
            and f"{folder}{SKILL_FILE}" in files
            and f"{folder}{SKILL_FILE}" not in self._changed.deleted
            and (inner == SKILL_FILE or not is_skill_file(inner))
            and not (is_link or "/." in f"/{inner}" or inner.startswith("agents/"))
            and posixpath.basename(path) not in MANIFEST_NAMES
            and not os.path.isdir(self._top / path)
            and not self._now.linter.folders.readers(str(self._top / folder))
        )

    def _reached(self, edited: Iterable[str]) -> set[str]:
        """The edited skills, and those that may lead into one by a link or a path."""
        reached, files = set(edited), self._revision.files
        links = (path for path, file in files.items() if file.mode == LINK) if reached else ()
        holders = {above[:-1] for path in links for above in folders_above(path)}
        signs = [os.fsencode(os.path.basename(real)) for real in edited] + [b"../", b"..\\"]
        may_break_paths = self._changed.added or self._changed.deleted
        for real, folder in self._folders.items():
            if folder in holders or (
                may_break_paths and any(sign in self._skill(real).data for sign in signs)
            ):
                reached.add(real)
        return reached

    @cached_property
    def _unreached_rules(self) -> frozenset[str]:
        if self._edited_skills is None:
            return frozenset()
        headers = (
            {skill.text[: skill.frontmatter.body_start] for skill in pair}
            for pair in self._edited_skills.values()
            if pair[0] is not pair[1]
        )
        is_same = all(len(pair) == 1 for pair in headers)
        is_same &= all(old.flaws == new.flaws for old, new in self._edited_skills.values())
        return _READ_ONLY_FRONTMATTER if is_same else frozenset()

    def _compares_edited_files(self, finding: Finding) -> bool:
        """Whether a `shadowed` finding compares an edited skill. That depends on all its files."""
        problems = self._now.linter.problems[finding] if finding.rule == "shadowed" else ()
        files = (path for problem in problems for path in (problem.path, *problem.others))
        folders = {self._now.snapshot.cache.real(os.path.dirname(path)) for path in files}
        return not folders.isdisjoint(self._edited_skills or ())

    def _against_old_texts(
        self, findings: Sequence[Finding], skills: Mapping[str, Skill]
    ) -> dict[Finding, list[Problem]]:
        """Run the rules about many skills again, with the old texts in place of the edited ones."""
        now, edited = self._now, self._edited_skills or {}
        old = {real: old for real, (old, new) in edited.items() if old is not new}
        findings = [finding for finding in findings if finding.rule not in self._unreached_rules]
        if not (old and findings):
            return {}
        snapshot = now.snapshot.seeing(_WithOldTexts(now.snapshot.cache, old))
        old_skills = {real: old.get(real, skill) for real, skill in skills.items()}
        before = list(now.together(old_skills, snapshot, _other_rules(findings)))
        return new_problems(now.linter, findings, now.linter, before, self._changed)

    def _against_old_tree(
        self, own: Mapping[str, Sequence[Finding]], shared: Sequence[Finding]
    ) -> dict[Finding, list[Problem]]:
        """The new problems, found by checking the old tree.

        `own` has each skill's findings, and `shared` those about places or many skills.
        """
        if not (own or shared):
            return {}
        was = self._changed.old_paths(self._folders.values())
        folders = {was[self._folders[real]] for real in own}
        inside = {folder for folder in folders if not os.path.isabs(folder)}
        manifests = [place_of(f.path, self._now.linter) for f in shared if f.rule == "manifest"]
        whole = bool(shared) or self._edited_skills is None
        snapshot = self._tree.snapshot(inside, manifests, whole=whole)
        then, rules, before = self._old_check(snapshot, was), skill_rules(), list[Finding]()
        for real in then.found.skills:
            if inner_path(real, self._revision.root) in folders:
                before += then.linter.check_file(then.read(real), rules, ())
        if shared:
            skills = {real: then.read(real).skill for real in then.found.skills}
            before += (*then.places(), *then.together(skills, then.snapshot, _other_rules(shared)))
        findings = [*(finding for found in own.values() for finding in found), *shared]
        return new_problems(self._now.linter, findings, then.linter, before, self._changed)

    def _old_check(self, snapshot: Snapshot, was: Mapping[str, str]) -> Check:
        """The revision's check, with the same PATHs and the old folders of moved skills."""
        root, env = self._revision.root, self._now.snapshot.env
        try:
            snapshot.validate()
            settings = self._settings_of(snapshot)
        except SkillctlError:  # The old config is damaged, so use today's.
            config = inner_path(str(config_file(env, self._top)), self._top)
            self._revision.put(config, self._changed.today(config), replacing=True)
            snapshot = snapshot.refreshed()
            settings = self._settings_of(snapshot)
        if not self._now.paths:
            return Check(snapshot, settings, (), Scope.PROJECT)
        typed = (place_of(str(env.expand(p, env.cwd)), self._now.linter) for p in self._now.paths)
        places = (root / posixpath.normpath(path) for path in (*typed, *was.values()))
        paths = [str(place) for place in dict.fromkeys(places) if os.path.lexists(place)]
        return Check(snapshot, settings, paths or [str(root / ".git")], None)


def require_in_project(snapshot: Snapshot, paths: Iterable[str]) -> None:
    env = snapshot.env
    for path in paths:
        place = env.expand(path, env.cwd)
        if not (fs.goes_through(place, top := env.require_project()) or fs.is_inside(place, top)):
            message = f"{path} is outside this repository, so --base says nothing about it"
            raise SkillctlError(USAGE, message, "name its repository with -C")


def _other_rules(findings: Iterable[Finding]) -> frozenset[str]:
    return frozenset(all_rules()) - {finding.rule for finding in findings}


class _WithOldTexts(ScanCache):
    """Today's disk, with the old SKILL.md of some skills."""

    def __init__(self, now: ScanCache, old: Mapping[str, Skill]) -> None:
        super().__init__()
        self._now, self._old = now, old

    def real(self, path: str) -> str:
        return self._now.real(path)

    def folder(self, real: str) -> Folder:
        return self._now.folder(real)

    def skill(self, path: str, real: str) -> Skill:
        return self._old.get(real) or self._now.skill(path, real)

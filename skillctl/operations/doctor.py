"""`doctor`: find the skills, fix them if asked, and check them."""

import os
from collections.abc import Callable, Iterable, Iterator, Sequence
from dataclasses import dataclass
from typing import TYPE_CHECKING, NamedTuple

from skillctl.catalog.snapshot import Snapshot
from skillctl.doctor.discovery import SkillFinder
from skillctl.doctor.fixes import FileFix
from skillctl.doctor.linted_skill import LintedSkill
from skillctl.doctor.linter import Linter
from skillctl.doctor.rules import catalog, overlap, skill_rules
from skillctl.doctor.settings import load_settings
from skillctl.env import Env
from skillctl.errors import SkillctlError
from skillctl.skillfile import SKILL_FILE
from skillctl.skillfile.finding import Finding, Severity
from skillctl.skillfile.reader import read_skill, unread
from skillctl.skillfile.skill import Skill
from skillctl.state.scopes import Scope

if TYPE_CHECKING:
    from skillctl.changes.apply import RunOptions
    from skillctl.changes.steps import Plan

Progress = Callable[[Sequence[str]], Iterable[str]]
"""Yields the skills' folders one by one, and shows how far it is."""


@dataclass(frozen=True)
class DoctorOptions:
    paths: Sequence[str] = ()
    scope: Scope | None = None
    ignore: Sequence[str] = ()
    rules: Sequence[str] = ()
    """Run only these."""
    strict: bool = False
    spec: bool = False
    allow_empty: bool = False
    fix: bool = False
    diff: bool = False
    """Work out the fixes and write none, even with `fix`."""


class DoctorReport(NamedTuple):
    env: Env
    options: DoctorOptions
    named_agents: Sequence[str]
    checked: int
    findings: Sequence[Finding]
    source_lines: dict[Finding, str]
    fixes: Sequence[FileFix]
    error: SkillctlError | None
    """That there was no skill to check."""
    failed: bool
    plan: "Plan | None"
    """That of the fixes, if they were asked for."""


def doctor(
    snapshot: Snapshot,
    options: DoctorOptions,
    *,
    run: "RunOptions | None",
    progress: Progress = iter,
) -> DoctorReport:
    """`run` is given with `fix` or `diff`."""
    snapshot.validate()
    settings = load_settings(
        snapshot, options.ignore, only=options.rules, strict=options.strict, spec=options.spec
    )
    linter = Linter(snapshot, settings)
    if run and not run.dry_run:
        from skillctl.changes.recovery import recover  # Slow to load.

        recover(snapshot.env, run.notify)
    found = SkillFinder(linter.folders, linter.settings)
    scopes = _select(found, options)
    found.drop_stand_ins()
    rules, trees = skill_rules(), set(map(snapshot.cache.real, found.trees))

    findings: list[Finding] = []
    source_lines: dict[Finding, str] = {}
    fixes: list[FileFix] = []
    skills: dict[str, Skill] = {}
    fixed, plan = {}, None
    if run:
        from skillctl.operations.doctor_fix import fix_skills

        subjects = [_read(linter, path, real) for real, path in found.skills.items()]
        outcomes, plan = fix_skills(linter, subjects, trees, run)
        fixed = dict(zip(found.skills, outcomes, strict=True))
    for real in progress(list(found.skills)):
        subject, own_fixes = fixed.get(real) or (_read(linter, found.skills[real], real), ())
        fixes += own_fixes
        skills[real] = subject.skill
        is_blocked = any(fix.obstacle for fix in own_fixes)
        own = linter.check_file(subject, rules, () if is_blocked else trees)
        findings += own
        in_skill_file = (finding for finding in own if finding.path == subject.skill.origin)
        source_lines |= {
            finding: subject.line(finding.line) for finding in in_skill_file if finding.line
        }
    findings += _check_together(linter, found, skills, scopes, options.paths)
    findings.sort(key=lambda finding: (finding.path, finding.line or 0, finding.column or 0))

    severities = {finding.severity for finding in findings}
    failed = Severity.ERROR in severities
    error = None if found.skills or failed or options.allow_empty else _nothing_found(found)
    if error or (linter.settings.strict and Severity.WARNING in severities):
        failed = True
    return DoctorReport(
        snapshot.env,
        options,
        snapshot.named_agents,
        len(found.skills),
        findings,
        source_lines,
        fixes,
        error,
        failed,
        plan,
    )


def _select(found: SkillFinder, options: DoctorOptions) -> list[Scope]:
    """Search the paths, else the scope, else where the command runs. Returns the whole scopes."""
    env, scope = found.snapshot.env, options.scope
    if options.paths:
        found.add_paths(options.paths)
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


def _check_together(
    linter: Linter,
    found: SkillFinder,
    skills: dict[str, Skill],
    scopes: list[Scope],
    paths: Sequence[str],
) -> Iterator[Finding]:
    """The rules about more than one skill, which see the files as any fixes have left them."""
    yield from (finding for _, finding in linter.check_places(found.contexts))
    after_fixes = linter.snapshot.refreshed()
    state_files = catalog.state_files(after_fixes.env, scopes, paths)
    checked = catalog.CheckedSkills(after_fixes, skills, scopes, state_files)
    if state_files or any(map(linter.folders.around, found.skills.values())):
        yield from linter.check_together(catalog.RULES, checked)
    yield from linter.check_together(overlap.RULES, checked)


def _read(linter: Linter, path: str, real: str) -> LintedSkill:
    if error := linter.snapshot.cache.folder(real).error:
        skill = unread(path, error, "check its permissions")
    else:
        skill = read_skill(os.path.join(path, SKILL_FILE))
    return LintedSkill(linter.folders, skill, real)


def _nothing_found(found: SkillFinder) -> SkillctlError:
    env = found.snapshot.env
    named = ["this folder" if tree == str(env.cwd) else env.shorten(tree) for tree in found.trees]
    where = f" in {', '.join(named)}" if 0 < len(named) <= 3 else ""
    hint = "give a PATH that holds a SKILL.md, or pass --global or --allow-empty"
    return SkillctlError("no-skills", f"no skill was found{where}", hint)

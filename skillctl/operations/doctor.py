"""`doctor`: find the skills, fix them if asked, and check them."""

import os
from collections.abc import Callable, Container, Iterable, Iterator, Sequence
from dataclasses import dataclass
from pathlib import Path
from typing import TYPE_CHECKING, NamedTuple

from skillctl import fs
from skillctl.catalog.snapshot import Snapshot
from skillctl.doctor.discovery import SkillFinder
from skillctl.doctor.linted_skill import LintedSkill
from skillctl.doctor.linter import Linter, why_unwritable
from skillctl.doctor.rules import catalog, overlap, skill_rules
from skillctl.doctor.settings import load_settings
from skillctl.env import Env
from skillctl.errors import SkillctlError
from skillctl.shell import Command, skillctl_command
from skillctl.skillfile import SKILL_FILE
from skillctl.skillfile.finding import Finding, Severity
from skillctl.skillfile.reader import read_skill, unread
from skillctl.skillfile.skill import Skill
from skillctl.state.drafts import write_users_file
from skillctl.state.scopes import Scope

if TYPE_CHECKING:
    from skillctl.operations.recover import Notify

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


class FileFix(NamedTuple):
    path: str
    rules: Sequence[str]
    before: bytes
    after: bytes
    patch_command: Command | None
    """Keeps the change, if a lock records the skill and so it counts as a local edit."""
    obstacle: str | None
    """Why it cannot be written."""
    written: bool
    sets_execute_bit: bool = False
    """The fix is to the file's mode, so `before` and `after` are empty."""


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


def doctor(
    snapshot: Snapshot, options: DoctorOptions, *, notify: "Notify", progress: Progress = iter
) -> DoctorReport:
    snapshot.validate()
    settings = load_settings(
        snapshot, options.ignore, only=options.rules, strict=options.strict, spec=options.spec
    )
    linter = Linter(snapshot, settings)
    if options.fix and not options.diff:
        from skillctl.operations.recover import try_to_recover  # Slow to load.

        try_to_recover(snapshot.env, notify)
    found = SkillFinder(linter.folders, linter.settings)
    scopes = _select(found, options)
    rules, trees = skill_rules(), set(map(snapshot.cache.real, found.trees))

    findings: list[Finding] = []
    source_lines: dict[Finding, str] = {}
    fixes: list[FileFix] = []
    skills: dict[str, Skill] = {}
    for real in progress(list(found.skills)):
        subject, own_fixes = _read(linter, found.skills[real], real), list[FileFix]()
        if options.fix or options.diff:
            subject, own_fixes = _fix(linter, subject, trees, write=not options.diff)
        fixes += own_fixes
        skills[real] = subject.skill
        is_blocked = any(fix.obstacle for fix in own_fixes)
        own = linter.check_file(subject, rules, () if is_blocked else trees)
        findings += own
        in_skill_file = (finding for finding in own if finding.path == subject.skill.origin)
        source_lines |= {it: subject.line(it.line) for it in in_skill_file if it.line}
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


def _fix(
    linter: Linter, subject: LintedSkill, trees: Container[str], *, write: bool
) -> tuple[LintedSkill, list[FileFix]]:
    """The skill as it then is on the disk, and a fix for each of its files that has one."""
    fixed, rules = linter.fix(subject, skill_rules())
    mode_fixes = list(_fix_modes(linter, fixed, trees, write=write))
    if not rules:
        return subject, mode_fixes
    path, before, after = subject.skill.origin, subject.skill.data, fixed.skill.data
    obstacle = why_unwritable(subject, path, trees)
    if write and not obstacle:
        obstacle = _write(linter.snapshot.env, Path(path), before, after)
    written = write and not obstacle
    patch = _patch_command(linter.snapshot, subject.real)
    fix = FileFix(path, rules, before, after, patch, obstacle, written)
    return fixed if written else subject, [fix, *mode_fixes]


def _fix_modes(
    linter: Linter, subject: LintedSkill, trees: Container[str], *, write: bool
) -> Iterator[FileFix]:
    for path, rule in linter.scripts_to_fix(subject, skill_rules()).items():
        obstacle = why_unwritable(subject, path, trees)
        if write and not obstacle:
            try:
                fs.make_executable(Path(path))
            except OSError as error:
                obstacle = str(error.strerror)
        written, patch = write and not obstacle, _patch_command(linter.snapshot, subject.real)
        yield FileFix(path, [rule], b"", b"", patch, obstacle, written, sets_execute_bit=True)


def _write(env: Env, path: Path, before: bytes, after: bytes) -> str | None:
    """Why the write failed, if it did. One file's failure does not stop the run."""
    try:
        if path.read_bytes() != before:
            return "it changed while it was being checked"
        write_users_file(env, path, after)
    except OSError as error:
        return str(error.strerror)
    return None


def _patch_command(snapshot: Snapshot, real: str) -> Command | None:
    try:
        managed = snapshot.managed.get(real)
    except SkillctlError:  # A damaged lock is no reason to leave a skill broken.
        return None
    if managed is None or managed.locked.is_link:
        return None
    return skillctl_command("patch", managed.name, flags=[f"--{managed.scope}"])


def _nothing_found(found: SkillFinder) -> SkillctlError:
    env = found.snapshot.env
    named = ["this folder" if tree == str(env.cwd) else env.shorten(tree) for tree in found.trees]
    where = f" in {', '.join(named)}" if 0 < len(named) <= 3 else ""
    hint = "give a PATH that holds a SKILL.md, or pass --global or --allow-empty"
    return SkillctlError("no-skills", f"no skill was found{where}", hint)

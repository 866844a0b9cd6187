"""`doctor`: find the skills, fix them if asked, and check them."""

from collections.abc import Callable, Iterable, Iterator, Mapping, Sequence
from dataclasses import dataclass
from functools import partial
from itertools import groupby
from typing import TYPE_CHECKING, NamedTuple

from skillctl.agents.shared.places import Layer
from skillctl.catalog.catalog import build_catalog
from skillctl.catalog.roots import WhereToLook, catalog_roots
from skillctl.catalog.snapshot import Snapshot
from skillctl.doctor.check import Check, CheckedSkill, Progress
from skillctl.doctor.discovery import SkillFinder
from skillctl.doctor.fixes import FileFix
from skillctl.doctor.folders import upwards
from skillctl.doctor.installed import mark_upstream
from skillctl.doctor.linted_skill import LintedSkill
from skillctl.doctor.rules import skill_rules
from skillctl.doctor.settings import DoctorSettings, load_settings
from skillctl.env import Env
from skillctl.errors import SkillctlError
from skillctl.shell import Hint, skillctl_command
from skillctl.skillfile.finding import Finding, Severity
from skillctl.skillfile.skill import Skill
from skillctl.state.scopes import Scope
from skillctl.words import plural

if TYPE_CHECKING:
    from skillctl.changes.apply import RunOptions
    from skillctl.changes.steps import Plan
    from skillctl.operations.doctor_fix import FixedSkill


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
    base: str | None = None
    """A git revision. Only what is new since then is reported."""


class Base(NamedTuple):
    ref: str
    commit: str
    """The commit that was compared."""
    old_findings: int
    unchanged_skills: int
    """How many skills were not checked, because the change cannot affect them."""


class DoctorReport(NamedTuple):
    env: Env
    options: DoctorOptions
    named_agents: Sequence[str]
    agents: Sequence[str]
    """The ids of the agents that are named, configured or detected."""
    checked: int
    findings: Sequence[Finding]
    source_lines: dict[Finding, str]
    fixes: Sequence[FileFix]
    error: SkillctlError | None
    """Set if there was no skill to check."""
    failed: bool
    plan: "Plan | None"
    """The plan of the fixes, if they were asked for."""
    base: Base | None
    unchecked_global: int
    """How many global skills a bare `doctor` has left out, because it ran in a project."""


def doctor(
    snapshot: Snapshot,
    options: DoctorOptions,
    *,
    run: "RunOptions | None",
    progress: Progress = iter,
) -> DoctorReport:
    """Check the skills. `run` is given only with `fix` or `diff`."""
    snapshot.validate()
    settings_of = partial(
        load_settings,
        ignore=options.ignore,
        only=options.rules,
        strict=options.strict,
        spec=options.spec,
    )
    settings = settings_of(snapshot)
    if run and not run.dry_run:
        from skillctl.changes.recovery import recover  # Slow to load.

        recover(snapshot.env, run.notify)
    check = Check(snapshot, settings, options.paths, options.scope)
    if options.base is None:
        fixed, plan = _fix(check, list(check.found.skills), run) if run else ({}, None)
        (findings, skills), base = _check_all(check, fixed, progress), None
    else:
        findings, skills, base = _check_new(check, options.base, settings_of, progress)
        fixable = _skills_with_fixes(check, findings)
        fixed, plan = _fix(check, fixable, run) if run else ({}, None)
        if any(fix.written for skill in fixed.values() for fix in skill.fixes):
            check = Check(snapshot.refreshed(), settings, options.paths, options.scope)
            findings, skills, base = _check_new(check, options.base, settings_of, progress)
    findings.sort(key=lambda finding: (finding.path, finding.line or 0, finding.column or 0))

    failed = any(finding.severity is Severity.ERROR for finding in findings)
    is_empty = not (check.found.skills or failed or options.allow_empty)
    unchecked = _unchecked_global(check) if not (options.paths or options.scope or base) else 0
    error = _nothing_found(check.found, unchecked) if is_empty else None
    warned = any(each.severity is Severity.WARNING and not each.upstream for each in findings)
    return DoctorReport(
        snapshot.env,
        options,
        snapshot.named_agents,
        [agent.id for agent in snapshot.agents],
        len(skills),
        findings,
        dict(_source_lines(check, findings, skills)),
        [fix for skill in fixed.values() for fix in skill.fixes],
        error,
        failed or is_empty or (settings.strict and warned),
        plan,
        base,
        unchecked,
    )


def _fix(
    check: Check, reals: Sequence[str], run: "RunOptions"
) -> "tuple[dict[str, FixedSkill], Plan]":
    from skillctl.operations.doctor_fix import fix_skills

    outcomes, plan = fix_skills(check.linter, list(map(check.read, reals)), check.trees, run)
    return dict(zip(reals, outcomes, strict=True)), plan


def _check_all(
    check: Check, fixed: "Mapping[str, FixedSkill]", progress: Progress
) -> tuple[list[Finding], Mapping[str, Skill]]:
    """The findings in the files as any fixes have left them, and the skills by real folder."""
    places, reals = check.places(), list(check.found.skills)
    if fixed:
        checked = {real: _check_fixed(check, fixed[real]) for real in progress(reals)}
    else:
        checked = check.each(reals, progress)
    skills = {real: each.skill for real, each in checked.items()}
    findings = [finding for each in checked.values() for finding in each.findings]
    snapshot = check.snapshot.refreshed() if fixed else check.snapshot
    findings += (*places, *check.together(skills, snapshot))
    return mark_upstream(check.linter, findings, {}), skills


def _check_fixed(check: Check, fixed: "FixedSkill") -> CheckedSkill:
    subject, fixes = fixed
    trees = () if any(fix.obstacle for fix in fixes) else check.trees
    return CheckedSkill(subject.skill, check.linter.check_file(subject, skill_rules(), trees))


def _check_new(
    check: Check, ref: str, settings_of: Callable[[Snapshot], DoctorSettings], progress: Progress
) -> tuple[list[Finding], Mapping[str, Skill], Base]:
    from skillctl.catalog.revision import project_at  # Slow to load.
    from skillctl.operations.doctor_base import Comparison, require_in_project

    with project_at(check.snapshot, ref) as revision:
        require_in_project(check.snapshot, check.paths)
        new = Comparison(revision, check, settings_of).new_findings(progress)
    base = Base(ref, revision.commit, new.old, len(check.found.skills) - len(new.skills))
    return mark_upstream(check.linter, new.findings, new.lock), new.skills, base


def _skills_with_fixes(check: Check, findings: Iterable[Finding]) -> list[str]:
    by_path = {path: real for real, path in check.found.skills.items()}
    owners = (
        next((by_path[folder] for folder in upwards(finding.path) if folder in by_path), None)
        for finding in findings
        if finding.fixable
    )
    return list(dict.fromkeys(filter(None, owners)))


def _source_lines(
    check: Check, findings: Iterable[Finding], skills: Mapping[str, Skill]
) -> Iterator[tuple[Finding, str]]:
    by_file = {skill.origin: real for real, skill in skills.items()}
    for path, same in groupby(findings, lambda finding: finding.path):
        if real := by_file.get(path):
            subject = LintedSkill(check.linter.folders, skills[real], real)
            yield from ((finding, subject.line(finding.line)) for finding in same if finding.line)


def _unchecked_global(check: Check) -> int:
    if Scope.GLOBAL in check.scopes:
        return 0
    snapshot = check.snapshot
    roots = catalog_roots(snapshot.env, snapshot.config, WhereToLook(project=False))
    places = [place for place in roots if place.layer is Layer.USER]
    copies = build_catalog(snapshot.cache, places).copies()
    return len({copy.skill.name for copy in copies if copy.real not in check.found.skills})


def _nothing_found(found: SkillFinder, unchecked_global: int) -> SkillctlError:
    if unchecked_global:
        command = skillctl_command("doctor", flags=["--global"])
        to_do = Hint(f"to check your {plural(unchecked_global, 'global skill')}, run ", command)
        return SkillctlError("no-skills", "this project has no skills of its own to check", to_do)
    env = found.snapshot.env
    named = ["this folder" if tree == str(env.cwd) else env.shorten(tree) for tree in found.trees]
    where = f" in {', '.join(named)}" if 0 < len(named) <= 3 else ""
    hint = "give a PATH that holds a SKILL.md, or pass --global or --allow-empty"
    return SkillctlError("no-skills", f"no skill was found{where}", hint)

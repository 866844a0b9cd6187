"""`doctor --fix` and `doctor --diff`: the fixes of all skills, as one plan."""

from collections.abc import Container, Iterator, Sequence
from contextlib import suppress
from pathlib import Path
from typing import NamedTuple

from skillctl import fs
from skillctl.catalog.snapshot import Snapshot
from skillctl.changes.apply import RunOptions, target_of_files, write_loose_files
from skillctl.changes.preflight import Preflight, cause_of
from skillctl.changes.steps import Copy, PlaceStep, Plan, paths_of
from skillctl.changes.values import digest_of
from skillctl.doctor.fixes import FileFix
from skillctl.doctor.linted_skill import LintedSkill
from skillctl.doctor.linter import Linter, why_unwritable
from skillctl.doctor.rules import skill_rules
from skillctl.doctor.secrets import blotted, find_secrets
from skillctl.errors import SkillctlError
from skillctl.files.content import digest
from skillctl.install.installed import Installed
from skillctl.install.planning import execute_step, leading_to
from skillctl.shell import Command, skillctl_command
from skillctl.state.scopes import Scope
from skillctl.state.target import Target

_Plans = dict[tuple[Path, str], Plan]
"""The plans, by file and by "text" or "mode"."""


class FixedSkill(NamedTuple):
    subject: LintedSkill
    """The skill as it is on the disk after the fixes."""
    fixes: Sequence[FileFix]


def fix_skills(
    linter: Linter, subjects: Sequence[LintedSkill], trees: Container[str], options: RunOptions
) -> tuple[list[FixedSkill], Plan]:
    """Fix the skills in one plan. A file that cannot be written stops no other."""
    env, plans = linter.snapshot.env, _Plans()
    preflight, planned = Preflight(Target(env, Scope.GLOBAL)), []
    for subject in subjects:
        fixed, rules = linter.fix(subject, skill_rules())
        fixes = list(_fixes(linter, subject, fixed, rules, trees))
        for number, fix in enumerate(fixes):
            if not fix.obstacle:
                fixes[number] = _planned(fix, subject.skill.name, plans, preflight)
        planned.append((subject, fixed, fixes))
    plan = Plan.joined(plans.values())
    plan += _fresh_copies(target_of_files(env, plan), plan)
    failures = write_loose_files(env, plan, options).failures

    def as_made(fix: FileFix) -> FileFix:
        fix = fix._replace(before=_to_show(fix.before), after=_to_show(fix.after))
        if error := failures.get(fs.real_path(fix.path)) if failures else None:
            return fix._replace(obstacle=error.message)
        return fix._replace(written=not (fix.obstacle or options.dry_run))

    skills = []
    for subject, fixed, fixes in planned:
        made = list(map(as_made, fixes))
        written = {fix.path for fix in made if fix.written}
        skill = fixed.skill if subject.skill.origin in written else subject.skill
        # After a fix, what the subject has read of its other files is out of date.
        now = LintedSkill(subject.folders, skill, subject.real) if written else subject
        skills.append(FixedSkill(now, made))
    return skills, plan


def _fresh_copies(target: Target, plan: Plan) -> Plan:
    """Plan to copy the fixed skills again to the copies that stand in for links."""
    installed, steps = Installed(target), []
    fixed = {folder for path in paths_of(plan.steps) for folder in path.parents}
    with suppress(SkillctlError):  # A damaged record is no reason to leave a skill broken.
        for path, copy in installed.stand_ins.present() if fixed else ():
            if copy.of in fixed and path not in fixed and installed.stand_ins.is_unedited(path):
                new = leading_to(installed, path, copy.of, "", copy=True)
                steps.append(PlaceStep(copy.of.name, path, Copy(stand_in=copy), new, is_extra=True))
    preflight = Preflight(target)
    return Plan(tuple(step for step in steps if not preflight.obstacle(step, plan)))


def _to_show(data: bytes) -> bytes:
    """A file as UTF-8 for its diff, with any secret blotted out."""
    return blotted(data.decode(errors="replace"), find_secrets(data)).encode()


def _fixes(
    linter: Linter,
    subject: LintedSkill,
    fixed: LintedSkill,
    rules: Sequence[str],
    trees: Container[str],
) -> Iterator[FileFix]:
    def fix(path: str, rules: Sequence[str], before: bytes = b"", after: bytes = b"") -> FileFix:
        patch = _patch_command(linter.snapshot, subject.real)
        return FileFix(
            path, rules, before, after, patch, why_unwritable(subject, path, trees), False
        )

    if rules:
        yield fix(subject.skill.origin, rules, subject.skill.data, fixed.skill.data)
    # A script gets its new text first, since writing a file keeps the mode that it had.
    scripts = linter.scripts_to_fix(fixed, skill_rules())
    for rule, problem in sorted(scripts, key=lambda each: not each[1].rewrite):
        made = fix(problem.script or "", [rule], *problem.rewrite or ())
        yield made._replace(sets_execute_bit=not problem.rewrite)


def _planned(fix: FileFix, skill: str, plans: _Plans, preflight: Preflight) -> FileFix:
    """Add the fix to `plans`, or else give it its obstacle."""
    file = fs.real_path(fix.path)
    if fix.sets_execute_bit:
        plans.setdefault((file, "mode"), Plan((execute_step(skill, file),)))
        return fix
    plan = Plan.writing(skill, file, fix.before, fix.after)
    is_planned_otherwise = plans.get((file, "text"), plan).contents != plan.contents
    if is_planned_otherwise or digest_of(file) != digest(fix.before):
        return fix._replace(obstacle="it changed while it was being checked")
    if error := next(filter(None, (preflight.obstacle(step, plan) for step in plan.steps)), None):
        return fix._replace(obstacle=cause_of(error))
    plans[file, "text"] = plan
    return fix


def _patch_command(snapshot: Snapshot, real: str) -> Command | None:
    try:
        managed = snapshot.managed.get(real)
    except SkillctlError:  # A damaged lock is no reason to leave a skill broken.
        return None
    if managed is None or managed.locked.is_link:
        return None
    return skillctl_command("patch", managed.name, flags=[f"--{managed.scope}"])

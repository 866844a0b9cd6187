"""`new`: start a skill that every agent loads."""

import os
from collections.abc import Mapping, Sequence
from dataclasses import dataclass, field
from functools import partial
from pathlib import Path

from skillctl import fs
from skillctl.agents.shared.verdict import Reason, Verdict
from skillctl.catalog.reasons import explain
from skillctl.catalog.snapshot import Snapshot
from skillctl.catalog.views import resolve_view
from skillctl.changes.apply import write_loose_files
from skillctl.changes.preview import planned_settings, previewed
from skillctl.changes.steps import NewFolder, Plan
from skillctl.doctor.linted_skill import LintedSkill
from skillctl.doctor.linter import Linter
from skillctl.doctor.rules import skill_rules
from skillctl.doctor.settings import DoctorSettings
from skillctl.env import Env
from skillctl.errors import USAGE, SkillctlError
from skillctl.files.content import FileContent
from skillctl.install.agent_links import LinkOptions, with_links
from skillctl.install.installed import Installed
from skillctl.install.planning import completed, placing
from skillctl.install.report import (
    Action,
    AgentLink,
    LinkStatus,
    SkillReport,
)
from skillctl.operations.installing import (
    InstallOptions,
    keeping_choices,
    prepare,
    run_install,
)
from skillctl.shell import Hint, skillctl_command
from skillctl.skillfile import SKILL_FILE, limits
from skillctl.skillfile.fields import WELL_FORMED_NAME
from skillctl.skillfile.finding import Severity
from skillctl.skillfile.names import folder_name
from skillctl.skillfile.reader import parse_bytes
from skillctl.skillfile.skill import Skill
from skillctl.skillfile.template import PLACEHOLDER, new_skill_text
from skillctl.state.scopes import Scope
from skillctl.state.target import Target, nearest_target, targets_here


@dataclass(frozen=True)
class NewSkill:
    env: Env
    skill: Skill
    plan: Plan
    dry_run: bool
    scope: Scope | None = None
    """None in a folder of the user's choosing."""
    links: Sequence[AgentLink] = ()
    reasons: Mapping[str, Reason] = field(default_factory=dict)
    """What each detected agent does with it."""
    same_name: Sequence[str] = ()
    """The folders of other skills with its name."""
    errors: Sequence[SkillctlError] = ()


def new_skill(
    snapshot: Snapshot,
    name: str,
    options: InstallOptions,
    *,
    description: str | None = None,
    parent: str | None = None,
) -> NewSkill:
    """Write it into the folder `parent`, else into a scope's skills folder, with its links."""
    snapshot.validate()
    env = snapshot.env
    _check_name(name)
    target = nearest_target(env, options.scope)
    folder = target.folder if parent is None else env.expand(parent, env.cwd)
    text = new_skill_text(name, PLACEHOLDER if description is None else description.strip())
    skill = parse_bytes(text.encode(), str(folder / name / SKILL_FILE))
    _check_text(snapshot, skill)
    scopes = {fs.place_identity(target.folder): target for target in targets_here(env)[::-1]}
    if in_scope := scopes.get(fs.place_identity(folder)):
        return _new_in_scope(snapshot, skill, in_scope, options)
    if env.project and fs.goes_through(folder, env.project):
        fs.require_inside(folder, env.project)
    _require_free(env, folder / name)
    plan = Plan.writing(name, fs.real_path(folder) / name / SKILL_FILE, None, skill.data)
    write_loose_files(env, plan, options)
    return NewSkill(env, skill, plan, options.dry_run)


def _check_name(name: str) -> None:
    """Refuse a name that does not suit the format, or cannot be a folder on every system."""
    usable = folder_name(name.replace("_", "-"))
    if name == usable and WELL_FORMED_NAME.fullmatch(name):
        return
    hint = f"use up to {limits.NAME_CHARS} of a-z, 0-9 and single hyphens"
    if WELL_FORMED_NAME.fullmatch(usable) and not {"/", os.sep}.intersection(name):
        hint += f", such as {usable}"
    raise SkillctlError(USAGE, f'"{name}" cannot be the name of a skill', hint)


def _check_text(snapshot: Snapshot, skill: Skill) -> None:
    """Refuse a description that `doctor --strict` would reject, such as a long one."""
    linter = Linter(snapshot.refreshed(), DoctorSettings(frozenset({"template-description"})))
    subject = LintedSkill(linter.folders, skill, str(fs.real_path(skill.folder)))
    for finding in linter.check_file(subject, skill_rules(), ()):
        if finding.severity is not Severity.NOTE:
            message = f"--description cannot be used: {finding.message}"
            hint = f"give plain text of 1 to {limits.DESCRIPTION_CHARS:,} characters"
            raise SkillctlError(USAGE, message, hint)


def _new_in_scope(
    snapshot: Snapshot, skill: Skill, target: Target, options: InstallOptions
) -> NewSkill:
    prepare(target, options)
    same_name = [copy.path for copy in snapshot.catalog.copies() if copy.skill.name == skill.name]
    plan_skills = partial(_plan, snapshot, skill, options.links(snapshot))
    result = run_install(target, plan_skills, keeping_choices(snapshot, target, options), options)
    (report,) = result.skills
    if report.problem:
        raise report.problem
    reasons = dict(_reasons(snapshot, skill, result.plan if options.dry_run else Plan()))
    return NewSkill(
        snapshot.env,
        skill,
        result.plan,
        options.dry_run,
        target.scope,
        report.links,
        reasons,
        same_name,
        result.errors,
    )


def _plan(
    snapshot: Snapshot, skill: Skill, links: LinkOptions, installed: Installed
) -> list[SkillReport]:
    target = installed.target
    name = skill.name
    _require_free(target.env, target.folder / name)
    if name in installed.lock:
        hint = Hint("choose another name, or first run ", target.command("remove", name))
        raise SkillctlError("in-the-way", f"the lock already has a skill named {name}", hint)
    report = SkillReport(name, Action.CREATED, None, None)
    report = placing(installed, report, NewFolder(), {SKILL_FILE: FileContent(skill.data)})
    (report,) = with_links(installed, [report], links)
    for link in report.links:
        if link.status is not LinkStatus.UNCHANGED:
            _require_free(target.env, link.path)
    for agent, reason in _reasons(snapshot, skill, completed(installed, [report])[0].plan):
        if reason.verdict is Verdict.SKIPPED or name in snapshot.known_agents[agent].walk.skips:
            raise SkillctlError(USAGE, f"{agent} reserves the name {name}", "choose another name")
    return [report]


def _reasons(snapshot: Snapshot, skill: Skill, plan: Plan) -> list[tuple[str, Reason]]:
    """What each agent does with the skill once the plan is applied."""
    real, load = str(fs.real_path(skill.folder)), planned_settings(plan)
    with previewed(snapshot.refreshed(), plan) as after:
        views = (resolve_view(agent, after.env, after.cache, load) for agent in snapshot.agents)
        return [(view.agent.id, explain(view, skill.folder, real)) for view in views]


def _require_free(env: Env, path: Path) -> None:
    if os.path.lexists(path):
        hint = "choose another name"
        if os.path.isfile(path / SKILL_FILE):
            hint = Hint(hint, "; to see that skill: ", skillctl_command("show", env.shorten(path)))
        raise SkillctlError("in-the-way", f"{env.shorten(path)} already exists", hint)

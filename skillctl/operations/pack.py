"""`pack`: a skill as a zip to upload."""

import os
from collections.abc import Iterator, Mapping, Sequence
from dataclasses import dataclass
from hashlib import sha256
from pathlib import Path

from skillctl import fs
from skillctl.agents.shared.copies import Copy
from skillctl.authoring.packing import files_to_pack, is_pack, zip_bytes
from skillctl.authoring.template import unwritten_parts
from skillctl.authoring.uploads import SERVICES, exceeded_limits
from skillctl.catalog.snapshot import Snapshot
from skillctl.changes.apply import RunOptions, write_loose_files
from skillctl.changes.steps import Plan
from skillctl.doctor.linted_skill import LintedSkill
from skillctl.doctor.linter import Linter
from skillctl.doctor.rules import skill_rules
from skillctl.doctor.settings import load_settings
from skillctl.env import Env
from skillctl.errors import USAGE, SkillctlError
from skillctl.operations.lookup import find_skill
from skillctl.shell import Hint, skillctl_command
from skillctl.skillfile.finding import Severity
from skillctl.skillfile.skill import Skill
from skillctl.sources.contents import FileRemark
from skillctl.words import listed


@dataclass(frozen=True)
class PackedSkill:
    env: Env
    name: str
    folder: str
    output: Path
    size: int
    sha256: str
    files: Sequence[str]
    left_out: Sequence[FileRemark]
    exceeded: Mapping[str, Sequence[str]]
    """For each upload service, the limits that the skill is over."""
    plan: Plan
    dry_run: bool
    warnings: Sequence[SkillctlError]


def pack_skill(
    snapshot: Snapshot, name_or_path: str, output: str | None, options: RunOptions
) -> PackedSkill:
    env, copy = snapshot.env, find_skill(snapshot, name_or_path)
    skill = copy.skill
    if not os.path.isdir(copy.real):
        message = f"{env.shorten(copy.path)} is an agent's one-file command, not a skill's folder"
        raise SkillctlError("unknown-skill", message, "make it a folder with a SKILL.md")
    _require_valid(snapshot, copy)
    file = _output_file(env, skill.name, output or ".")
    managed = snapshot.managed.get(copy.real)
    executables = managed.locked.executable if managed else ()
    contents = files_to_pack(Path(copy.real), snapshot.source_of(copy), executables)
    sizes = {path: contents.tree.size(real) for path, real in contents.files.items()}
    data = zip_bytes(skill.name, contents)
    plan = Plan.writing(
        skill.name, fs.real_path(file), file.read_bytes() if file.exists() else None, data
    )
    write_loose_files(env, plan, options)
    return PackedSkill(
        env,
        name=skill.name,
        folder=copy.path,
        output=file,
        size=len(data),
        sha256=sha256(data).hexdigest(),
        files=sorted(contents.files),
        left_out=sorted(map(FileRemark._make, contents.left_out.items())),
        exceeded={
            service.name: list(exceeded_limits(service, skill, sizes, len(data)))
            for service in SERVICES
        },
        plan=plan,
        dry_run=options.dry_run,
        warnings=list(_warnings(env, skill)),
    )


def _warnings(env: Env, skill: Skill) -> Iterator[SkillctlError]:
    if parts := unwritten_parts(skill):
        message = f"{skill.name} still has the template's {listed(parts)}"
        yield SkillctlError("template", message, f"write your own in {env.shorten(skill.origin)}")


def _require_valid(snapshot: Snapshot, copy: Copy) -> None:
    linter = Linter(snapshot, load_settings(snapshot, spec=True))
    subject = LintedSkill(linter.folders, copy.skill, copy.real)
    findings = linter.check_file(subject, skill_rules(), ())
    if errors := [finding for finding in findings if finding.severity is Severity.ERROR]:
        more = f" (and {len(errors) - 1} more)" if errors[1:] else ""
        message = f"cannot pack {copy.skill.name}: {errors[0].message}{more}"
        command = skillctl_command("doctor", snapshot.env.shorten(copy.path), flags=["--spec"])
        raise SkillctlError("invalid-skill", message, Hint(command, " shows what to change"))


def _output_file(env: Env, name: str, typed: str) -> Path:
    file = env.expand(typed, env.cwd)
    if file.is_dir() or typed.endswith(("/", os.sep)):
        file /= f"{name}.zip"
    if file.name.endswith((".tar", ".tar.gz", ".tgz")):
        raise SkillctlError(USAGE, f"pack writes a zip, not {file.name}", "end the name in .zip")
    if env.project and fs.goes_through(file, env.project):
        fs.require_inside(file, env.project)
    if os.path.lexists(file) and not is_pack(file, name):
        message = f"{env.shorten(file)} exists, and is not an earlier pack of {name}"
        raise SkillctlError("in-the-way", message, "move it away, or give another --output")
    return file

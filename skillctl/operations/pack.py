"""`pack`: each skill as a zip to upload."""

import os
from collections.abc import Iterator, Mapping, Sequence
from dataclasses import dataclass
from hashlib import sha256
from pathlib import Path

from skillctl import fs
from skillctl.agents.shared.copies import Copy
from skillctl.authoring.packing import files_to_pack, is_pack, zip_bytes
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
from skillctl.operations.lookup import copy_at, find_skill
from skillctl.shell import Hint, skillctl_command
from skillctl.skillfile import SKILL_FILE
from skillctl.skillfile.finding import Severity
from skillctl.skillfile.skill import Skill
from skillctl.skillfile.template import unwritten_parts
from skillctl.sources.contents import FileRemark
from skillctl.words import listed


@dataclass(frozen=True)
class PackedSkill:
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
    warnings: Sequence[SkillctlError]


@dataclass(frozen=True)
class PackResult:
    env: Env
    skills: Sequence[PackedSkill]
    plan: Plan
    dry_run: bool
    errors: Sequence[SkillctlError]
    """An error for each skill that could not be packed, which stops no other."""


def pack_skills(
    snapshot: Snapshot, typed: Sequence[str], output: str | None, options: RunOptions
) -> PackResult:
    """Pack each skill. With several skills, `output` is a folder."""
    env, output = snapshot.env, output or "."
    errors: list[SkillctlError] = []
    if len(typed) == 1:
        skills = [_pack(snapshot, find_skill(snapshot, typed[0]), output)]
    else:
        skills, errors = _pack_several(snapshot, typed, output)
    plan = Plan.joined(skill.plan for skill in skills)
    failures = write_loose_files(env, plan, options).failures
    errors += failures.values()
    written = [skill for skill in skills if fs.real_path(skill.output) not in failures]
    return PackResult(env, written, plan, options.dry_run, errors)


def _pack_several(
    snapshot: Snapshot, typed: Sequence[str], folder: str
) -> tuple[list[PackedSkill], list[SkillctlError]]:
    env = snapshot.env
    if folder.lower().endswith((".zip", ".skill")) or env.expand(folder, env.cwd).is_file():
        message = f"several skills cannot go into the one file {folder}"
        raise SkillctlError(USAGE, message, "give --output a folder")
    skills: dict[str, PackedSkill] = {}
    errors, seen = [], set()
    # `skills/*` also matches a README.md, and the zips of an earlier run.
    for word in [word for word in typed if not _is_other_file(env, word)] or typed:
        try:
            copy = find_skill(snapshot, word)
            if copy.real in seen:
                continue
            seen.add(copy.real)
            if first := skills.get(copy.skill.name):
                both = " and ".join(map(env.shorten, (first.folder, copy.path)))
                message = f"{both} are both named {first.name}, and only the first is packed"
                raise SkillctlError("in-the-way", message, "pack the other with its own --output")
            skills[copy.skill.name] = _pack(snapshot, copy, folder + "/")
        except SkillctlError as error:
            errors.append(error)
    return list(skills.values()), errors


def _is_other_file(env: Env, typed: str) -> bool:
    path = env.expand(typed, env.cwd)
    return bool(path.suffix) and path.name != SKILL_FILE and path.is_file()


def _pack(snapshot: Snapshot, copy: Copy, output: str) -> PackedSkill:
    # A copy in place of a link may be out of date, and has a rule that hides it from git.
    if (original := snapshot.cache.stand_ins.get(copy.real)) and os.path.isdir(original):
        copy = copy_at(snapshot, Path(original))
    env, skill = snapshot.env, copy.skill
    if not os.path.isdir(copy.real):
        message = f"{env.shorten(copy.path)} is an agent's one-file command, not a skill's folder"
        raise SkillctlError("unknown-skill", message, "make it a folder with a SKILL.md")
    _require_valid(snapshot, copy)
    file = _output_file(env, skill.name, output)
    managed = snapshot.managed.get(copy.real)
    executables = managed.locked.executable if managed else ()
    contents = files_to_pack(Path(copy.real), snapshot.source_of(copy), executables)
    sizes = {path: contents.tree.size(real) for path, real in contents.files.items()}
    data = zip_bytes(skill.name, contents)
    plan = Plan.writing(
        skill.name, fs.real_path(file), file.read_bytes() if file.exists() else None, data
    )
    return PackedSkill(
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

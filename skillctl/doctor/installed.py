"""Findings in installed skills: which are their authors', and what a user can do about the rest."""

import os
from collections.abc import Iterable, Mapping
from contextlib import suppress
from dataclasses import replace

from skillctl import fs
from skillctl.catalog.snapshot import LockedSkill
from skillctl.doctor.folders import upwards
from skillctl.doctor.linter import Linter
from skillctl.doctor.rule import Problem
from skillctl.doctor.rules import catalog, places
from skillctl.errors import SkillctlError
from skillctl.shell import Command, Hint, parts_of, skillctl_command
from skillctl.skillfile.finding import Finding, Severity
from skillctl.state.lock import LockEntry, patch_file
from skillctl.state.scopes import Scope

# These follow from what else the user has installed, and where.
_ABOUT_THE_SETUP = frozenset(
    {"missing-skill", *(rule.id for rule in catalog.RULES), *(rule.id for rule in places.RULES)}
) - {"refused-skill", "nested-skill"}


def mark_upstream(
    linter: Linter, findings: Iterable[Finding], base_lock: Mapping[str, LockEntry]
) -> list[Finding]:
    """The findings, with `upstream` set on those in the text that a skill's source published.

    `base_lock` is the project's lock at the revision that is compared, if there is one.
    """
    skills: dict[str, _InstalledSkill | None] = {}
    marked = []
    for finding in findings:
        real = None if finding.rule in _ABOUT_THE_SETUP else _locked_folder(linter, finding.path)
        if real and real not in skills:
            skill = _InstalledSkill(linter, real)
            skills[real] = skill if skill.is_as_published(base_lock) else None
        owner = skills[real] if real else None
        if owner and not any(owner.is_users(finding.rule, p) for p in linter.problems[finding]):
            marked.append(replace(finding, upstream=True, hint=owner.hint_for(finding)))
        else:
            marked.append(finding)
    return marked


def _locked_folder(linter: Linter, path: str) -> str | None:
    snapshot = linter.snapshot
    with suppress(SkillctlError):  # `damaged-file` names a lock that cannot be read.
        if snapshot.managed:
            real = snapshot.cache.real(path if os.path.isdir(path) else os.path.dirname(path))
            return next((folder for folder in upwards(real) if folder in snapshot.managed), None)
    return None


class _InstalledSkill:
    def __init__(self, linter: Linter, real: str) -> None:
        self._snapshot, self._real = linter.snapshot, real
        self._managed: LockedSkill = linter.snapshot.managed[real]
        self._locked = self._managed.locked

    def is_as_published(self, base_lock: Mapping[str, LockEntry]) -> bool:
        """Whether the skill is unedited, and comes from a source outside the project."""
        from skillctl.files.compare import FolderFiles  # Loads OpenSSL.
        from skillctl.files.edits import edits_of

        locked, project = self._locked, self._snapshot.env.project
        if self._managed.scope is Scope.PROJECT and project:
            is_folder = locked.is_from_disk and not (locked.is_package or locked.is_download)
            if is_folder and fs.is_inside(project / locked.source, project):
                return False
            if (old := base_lock.get(self._managed.name)) and _is_rehashed(old, locked):
                return False
        return not (locked.is_link or edits_of(FolderFiles(self._real), locked.skill_files))

    def is_users(self, rule: str, problem: Problem) -> bool:
        """Whether the user's patch or checkout caused the problem."""
        executable = self._locked.unpatched.executable
        if rule == "script-mode" and self._inner(problem.script or problem.path) in executable:
            return True
        path, patched = self._inner(problem.path), self._locked.patched_paths
        if any(other in problem.message for other in patched if other != path):
            return True
        if path not in patched:
            return path == "." and bool(patched)
        line = problem.at[0]
        if not line or line == 1:  # The problem is about the whole file.
            return True
        try:
            patch = patch_file(self._snapshot.env, self._managed.scope, self._managed.name)
            added = {row[1:].strip() for row in patch.read_bytes().split(b"\n") if row[:1] == b"+"}
            with open(problem.path, "rb") as stream:
                return stream.read().splitlines()[line - 1].strip() in added
        except (OSError, IndexError):
            return True

    def _inner(self, path: str) -> str:
        real = self._snapshot.cache.real(path)
        return fs.relative_path(real, self._real).replace(os.sep, "/")

    def hint_for(self, finding: Finding) -> Hint:
        name, scope = self._managed.name, f"--{self._managed.scope}"
        if finding.rule == "refused-skill" and (finding.hint or "").startswith("rename"):
            remove = skillctl_command("remove", name, flags=[scope])
            return Hint(
                "install it under another name: ", self._add_as(f"my-{name}"), " && ", remove
            )
        patch = skillctl_command("patch", name, flags=[scope])
        if finding.severity is not Severity.ERROR:
            return Hint("tell its author, or edit the skill and keep your edit with ", patch)
        remedy = parts_of(finding.hint or "edit the skill")
        if finding.fixable:
            folder = self._snapshot.env.shorten(self._managed.path)
            fix = skillctl_command("doctor", folder, flags=["--fix"])
            return Hint("mend it and keep the edit through updates: ", fix, " && ", patch)
        return Hint(*remedy, "; then keep the edit through updates with ", patch)

    def _add_as(self, new_name: str) -> Command:
        name = self._locked.source_name or self._managed.name
        return self._managed.add_command(self._snapshot.env, ["--skill", name, "--as", new_name])


def _is_rehashed(old: LockEntry, new: LockEntry) -> bool:
    """Whether the source's files have other hashes, although the lock names the same version."""
    versions = {(e.commit, e.sha256, e.version, e.path, e.source_name) for e in (old, new)}
    return len(versions) == 1 and old.unpatched.files != new.unpatched.files

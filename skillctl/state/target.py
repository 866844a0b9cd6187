"""A scope as a place to change: its folders and files, and what may be written there."""

import os
from dataclasses import dataclass
from functools import cached_property
from hashlib import sha256
from pathlib import Path

from skillctl import fs
from skillctl.env import Env
from skillctl.errors import SkillctlError
from skillctl.shell import Command, skillctl_command
from skillctl.skillfile import SKILL_FILE
from skillctl.skillfile.reader import read_skill
from skillctl.state.lock import LockEntry, install_folder, lock_file, patch_file, read_lock
from skillctl.state.projects import Project, this_project
from skillctl.state.scopes import Scope


@dataclass(frozen=True)
class Target:
    env: Env
    scope: Scope

    @property
    def project(self) -> Path | None:
        return self.env.require_project() if self.scope is Scope.PROJECT else None

    @property
    def base(self) -> Path:
        """Where the relative paths in its lock start."""
        return self.project or self.env.home

    @cached_property
    def folder(self) -> Path:
        return install_folder(self.env, self.scope)

    @cached_property
    def real_folder(self) -> Path:
        return fs.real_path(self.folder)

    @property
    def lock_file(self) -> Path:
        return lock_file(self.env, self.scope)

    def patch_file(self, name: str) -> Path:
        return patch_file(self.env, self.scope, name)

    @property
    def other(self) -> "Target | None":
        """The other scope that applies here. Outside a project there is none."""
        return next(
            (target for target in targets_here(self.env) if target.scope is not self.scope), None
        )

    @cached_property
    def identity(self) -> Project | None:
        return this_project(self.env) if self.project else None

    @cached_property
    def state_dir(self) -> Path:
        """The folder for the journal and the history.

        It is outside the project, so that a clone cannot supply them.
        """
        key = sha256(os.fsencode(self.identity.key)).hexdigest()[:32] if self.identity else "global"
        return self.env.state_dir / "installs" / key

    def read_lock(self) -> dict[str, LockEntry]:
        return read_lock(self.env, self.scope)

    def skill_name(self, folder: str) -> str:
        """Choices go by the name that a skill gives itself, which may not be its folder's."""
        return read_skill(str(self.folder / folder / SKILL_FILE)).name

    @cached_property
    def own_names(self) -> dict[str, str]:
        """Each installed skill's own name, by folder. A patch or an update may have renamed it."""
        return {folder: self.skill_name(folder) for folder in self.read_lock()}

    def command(self, verb: str, name: str | None = None, *flags: str) -> Command:
        """A command for a hint. It names the scope, since the other may have the same skill."""
        names = [name] if name else []
        return skillctl_command(verb, *names, flags=(*flags, f"--{self.scope}"))

    def check(self) -> None:
        """Refuse to go on if a link would carry a write out of the project."""
        self.check_skills_folder(self.folder)
        self._check_path(self.lock_file)

    def check_skills_folder(self, folder: Path) -> None:
        real = fs.real_path(folder)
        self._check_path(folder)
        self._check_path(real.parent)  # Staging happens there.
        blocker = fs.nearest_existing(real)
        if not os.path.isdir(blocker):
            raise SkillctlError("io", f"{blocker} is not a folder", "move it away")

    def can_hold_skills(self, folder: Path) -> bool:
        try:
            self.check_skills_folder(folder)
        except SkillctlError:
            return False
        return True

    def _check_path(self, path: Path) -> None:
        if self.project:
            fs.require_inside(path, self.project)


def targets_here(env: Env) -> list[Target]:
    """The project, if there is one, then the global scope."""
    scopes = (Scope.PROJECT, Scope.GLOBAL) if env.project else (Scope.GLOBAL,)
    return [Target(env, scope) for scope in scopes]


def nearest_target(env: Env, scope: Scope | None) -> Target:
    """The scope that was asked for, else the project when inside one."""
    return Target(env, scope) if scope else targets_here(env)[0]

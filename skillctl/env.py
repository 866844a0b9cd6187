"""Where a command runs: the home folder, the project and skillctl's own folders."""

import os
from collections.abc import Mapping
from dataclasses import dataclass
from functools import cached_property
from pathlib import Path
from typing import Self

from platformdirs import PlatformDirs

from skillctl import fs
from skillctl.errors import SkillctlError


@dataclass(frozen=True)
class Env:
    """Everything that skillctl takes from the process. Only entry points build one."""

    home: Path
    cwd: Path
    repo: Path | None
    """The git root at or above `cwd`."""
    project: Path | None
    """The git root, else `cwd`; None when that is the home folder."""
    config_dir: Path
    state_dir: Path
    data_dir: Path
    system_config_dirs: tuple[Path, ...]
    variables: Mapping[str, str]

    @classmethod
    def from_process(cls, cwd: Path | None = None) -> Self:
        home = fs.real_path(Path.home())
        cwd = fs.real_path(cwd or _current_folder())
        repo = git_root(cwd)
        root = repo or cwd
        own = PlatformDirs("skillctl", appauthor=False)
        system = PlatformDirs("skillctl", appauthor=False, multipath=True).site_config_dir
        return cls(
            home=home,
            cwd=cwd,
            repo=repo,
            project=None if root == home else root,
            config_dir=own.user_config_path,
            state_dir=own.user_state_path,
            data_dir=own.user_data_path,
            system_config_dirs=tuple(map(Path, system.split(os.pathsep))),
            variables=dict(os.environ),
        )

    def require_project(self) -> Path:
        if self.project is None:
            raise SkillctlError(
                "no-project",
                f"there is no project here: its root would be the home folder, {self.home}",
                "run this inside a project, or use --global",
            )
        return self.project

    def is_project(self, recorded: str) -> bool:
        """Whether the path in a record is this project's, in any spelling.

        A link does not count: it may have taken the place of another project.
        """
        if self.project is None or "\0" in recorded:
            return False
        # On Windows, a real path has the case that is on the disk.
        has_no_link = os.path.normcase(os.path.realpath(recorded)) == os.path.normcase(recorded)
        return has_no_link and fs.is_same(recorded, self.project)

    def folder(self, variable: str, default: str) -> Path:
        """The folder that an environment variable names, else `default` under the home folder."""
        value = self.variables.get(variable)
        return self.expand(value, self.cwd) if value else self.home / default

    def expand(self, path: str, base: Path) -> Path:
        """A path from a setting: `~` is the home folder, and a relative one starts at `base`."""
        if path == "~" or path.startswith(("~/", f"~{os.sep}")):
            base, path = self.home, path[2:]
        return Path(os.path.normpath(base / path))

    def shorten(self, path: str | Path) -> str:
        """A path as a person would type it here."""
        text = str(path)
        if os.altsep and os.path.isabs(text):  # A lock has `C:/Users` for Windows' `C:\Users`.
            text = text.replace(os.altsep, os.sep)
        home, here, project = self._prefixes
        if text.startswith(home) and home.startswith(here):
            return os.path.join("~", text.removeprefix(home))
        if self.project:
            if text.startswith(here):
                return text.removeprefix(here)
            if f"{text}{os.sep}".startswith(project) and not home.startswith(project):
                return os.path.relpath(text, self.cwd)
        return os.path.join("~", text.removeprefix(home)) if text.startswith(home) else text

    @cached_property
    def _prefixes(self) -> list[str]:
        """The home folder, the current folder and the project, each ending in a separator."""
        return [os.path.join(folder or "", "") for folder in (self.home, self.cwd, self.project)]


def _current_folder() -> Path:
    try:
        return Path.cwd()
    except FileNotFoundError:
        hint = "change to a folder that exists"
        raise SkillctlError("not-found", "the current folder has been deleted", hint) from None


def git_root(start: Path) -> Path | None:
    """The nearest folder with a `.git`, which is a file in a worktree or submodule."""
    return next((f for f in (start, *start.parents) if os.path.exists(f / ".git")), None)


def git_folder(root: Path) -> Path:
    """Git's own folder. A worktree or a submodule has a `.git` file that says where it is."""
    git = root / ".git"
    if os.path.isfile(git):
        return root / (fs.read_text(git) or "").removeprefix("gitdir:").strip()
    return git

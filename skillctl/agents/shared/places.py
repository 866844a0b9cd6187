"""The folders in which an agent looks for skills."""

import os
import re
from collections.abc import Iterable
from enum import Enum, StrEnum, auto
from pathlib import Path
from typing import NamedTuple

from skillctl import fs
from skillctl.env import Env, git_folder
from skillctl.errors import SkillctlError

SHARED_FOLDER = ".agents/skills"
"""Most agents read it, in a project and in the home folder."""


class Layer(StrEnum):
    """Whose a place is."""

    PROJECT = "project"
    USER = "user"
    CONFIGURED = "configured"
    """Named in the agent's settings."""
    PLUGIN = "plugin"
    SYSTEM = "system"
    """Put there by an administrator, or by the agent itself."""
    DIR = "dir"
    """Given to skillctl, with --dir or in its config."""
    WORKSPACE = "workspace"
    """In an untrusted tree, in which no link is followed."""


class Holds(Enum):
    """What is in a place."""

    SKILLS = auto()
    ONE_SKILL = auto()
    COMMANDS = auto()
    """Skills that are one Markdown file each."""


class PluginManifest(NamedTuple):
    """A file that lists a plugin's skills, so that the others in the plugin's folder stay out."""

    file: Path
    plugin_folder: Path


class Place(NamedTuple):
    """A folder that holds skills."""

    path: Path
    layer: Layer
    namespace: str = ""
    """A plugin's name, which the agent puts before each skill's."""
    holds: Holds = Holds.SKILLS
    dot_folders: bool = True
    """False where the agent skips them here, although it enters them elsewhere."""
    listed_in: PluginManifest | None = None
    max_skills: int | None = None
    """The agent loads no more than this from here."""
    disabled_by: str | None = None
    """The setting or variable that now keeps the agent from reading it."""


def under(
    bases: Iterable[Path], layer: Layer, *folders: str, disabled_by: str | None = None
) -> list[Place]:
    """The first folder under every base, then the second, and so on."""
    bases = list(bases)
    paths = (base / folder for folder in folders for base in bases)
    return [Place(path, layer, disabled_by=disabled_by) for path in paths]


def commands(bases: Iterable[Path], layer: Layer, folder: str) -> list[Place]:
    return [Place(base / folder, layer, holds=Holds.COMMANDS) for base in bases]


def is_path(text: str) -> bool:
    """Whether the system can look this up. JSON can spell a NUL or half a surrogate pair."""
    return not re.search("[\\0\\ud800-\\udc7f\\udd00-\\udfff]", text)


def children(folder: Path) -> list[Path]:
    return [folder / name for name in names_in(folder)]


def names_in(folder: Path) -> list[str]:
    try:
        return sorted(os.listdir(folder))
    except OSError:
        return []


def named_by(env: Env, variable: str) -> Path | None:
    """The file or folder that an environment variable names."""
    value = env.variables.get(variable)
    return env.expand(value, env.cwd) if value else None


def start_folder(env: Env) -> list[Path]:
    """The folder that the agent is started in, unless that is the home folder."""
    return [env.cwd] if env.cwd != env.home else []


def project_root(env: Env) -> list[Path]:
    return [env.project] if env.project else []


def parents_to_git_root(env: Env, *, outside_git: bool = False) -> list[Path]:
    """The start folder and its parents up to the git root, nearest first."""
    chain = [env.cwd, *env.cwd.parents]
    if env.repo:
        chain = chain[: chain.index(env.repo) + 1]
    elif not outside_git:
        chain = chain[:1]
    return chain


def main_checkout(env: Env) -> Path | None:
    """The checkout that the project is a git worktree of, if it is one."""
    if not env.repo or not os.path.isfile(env.repo / ".git"):
        return None
    try:
        own = git_folder(env.repo)
        common = fs.real_path(own / (fs.read_text(own / "commondir") or "").strip())
    except (SkillctlError, ValueError):
        return None
    return common.parent if common.name == ".git" else None

"""The folders of the merged catalog, in order of precedence."""

import os
from collections.abc import Iterable, Iterator, Sequence
from contextlib import suppress
from enum import StrEnum
from itertools import takewhile
from pathlib import Path
from typing import NamedTuple

from skillctl import fs
from skillctl.agents import catalog_agents, home_folders, project_folders
from skillctl.agents.shared.places import Holds, Layer, Place
from skillctl.agents.shared.profile import Profile
from skillctl.config import Config
from skillctl.env import Env
from skillctl.errors import SkillctlError


class Precedence(StrEnum):
    """Whose skill wins a name: the project's or user's, or a workspace's."""

    PROJECT = "project"
    WORKSPACE = "workspace"


class WhereToLook(NamedTuple):
    """Where to look, beside the usual folders."""

    dirs: tuple[Path, ...] = ()
    workspaces: tuple[Path, ...] = ()
    precedence: Precedence = Precedence.PROJECT
    project: bool = True
    user: bool = True


def catalog_roots(env: Env, config: Config, where: WhereToLook) -> list[Place]:
    """Given folders first, then the project's and the user's, with workspaces before or after."""
    paths = [
        *_existing(env, where.dirs),
        *(config.project_dirs if where.project else ()),
        *(config.user_dirs if where.user else ()),
    ]
    dirs = [Place(path, Layer.DIR) for path in paths]
    agents = catalog_agents(env, config)
    folders = project_folders(agents)
    own: list[Place] = []
    if env.project and where.project:
        own += [Place(env.project / folder, Layer.PROJECT) for folder in folders]
        own += [Place(path, Layer.PROJECT) for path in _below_root(env, folders)]
    if where.user:
        own += [Place(path, Layer.USER) for path in _user_folders(env, agents)]
    workspaces = [
        Place(tree / folder, Layer.WORKSPACE)
        for tree in map(fs.real_path, _existing(env, where.workspaces))
        for folder in folders
    ]
    first = where.precedence is Precedence.WORKSPACE
    return list(dict.fromkeys(dirs + (workspaces + own if first else own + workspaces)))


def _existing(env: Env, paths: Iterable[Path]) -> Iterator[Path]:
    """Folders that someone typed; unlike the usual ones, they must exist."""
    for typed in paths:
        path = env.expand(str(typed), env.cwd)
        if not os.path.isdir(path):
            fault = "not a folder" if os.path.exists(path) else "no such folder"
            hint = "give a folder of skills, or one skill's folder"
            raise SkillctlError("not-found", f"{fault}: {path}", hint)
        yield path


def _below_root(env: Env, folders: Sequence[str]) -> Iterator[Path]:
    """The skills folders of the packages that hold the current folder, nearest first."""
    for base in takewhile(lambda base: base != env.project, [env.cwd, *env.cwd.parents]):
        if base != env.home:
            yield from (base / folder for folder in folders if os.path.isdir(base / folder))


def _user_folders(env: Env, agents: Iterable[Profile]) -> list[Path]:
    folders = [env.home / folder for folder in home_folders()]
    for agent in agents:
        # A damaged settings file is reported in that agent's view.
        with suppress(SkillctlError):
            for place in agent.places(env):
                if place.layer is Layer.USER and place.holds is Holds.SKILLS:
                    folders.append(place.path)
    return folders

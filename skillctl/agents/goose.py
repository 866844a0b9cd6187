"""Goose."""

import re
from collections.abc import Iterator
from pathlib import Path

from skillctl.agents.shared import system
from skillctl.agents.shared.parsing import NO_NAME, Parser
from skillctl.agents.shared.places import Layer, Place, children, start_folder, under
from skillctl.agents.shared.profile import ANY_DEPTH, Evidence, Listing, Profile, RootFile, Walk
from skillctl.env import Env
from skillctl.patterns import lazy_regex
from skillctl.skillfile.finding import Flaw

_PARSER = Parser(
    drops=NO_NAME
    | {Flaw.UTF16, Flaw.NOT_UTF8, Flaw.YAML_SYNTAX, Flaw.NOT_A_MAP, Flaw.DUPLICATE_CORE_KEY}
    | {Flaw.NAME_SLASH, Flaw.NAME_COLLECTION, Flaw.DESCRIPTION_COLLECTION, Flaw.METADATA_NOT_MAP},
    # It splits the file at every ---, wherever that stands.
    fences=lazy_regex(r"(?>.*?---)(.*?)---", re.S),
)


def _path_root(env: Env) -> Path | None:
    """A folder that takes its config and its plugins, but not the shared skills folders."""
    root = Path(env.variables.get("GOOSE_PATH_ROOT", ""))
    return root if root.is_absolute() else None


def _config_folder(env: Env) -> Path:
    if root := _path_root(env):
        return root / "config"
    if system.is_windows():
        return env.folder("APPDATA", "AppData/Roaming") / "Block/goose/config"
    return env.folder("XDG_CONFIG_HOME", ".config") / "goose"


def _places(env: Env) -> Iterator[Place]:
    folders = (".agents/skills", ".goose/skills", ".claude/skills")
    yield from under(start_folder(env), Layer.PROJECT, *folders)
    for base in start_folder(env):
        yield from _plugins_in(base)
    yield Place(env.home / ".agents/skills", Layer.USER)
    yield Place(_config_folder(env) / "skills", Layer.USER)
    yield from under([env.home], Layer.USER, ".claude/skills", ".config/agents/skills")


def _plugins_in(base: Path) -> list[Place]:
    return under(children(base / ".agents/plugins"), Layer.PLUGIN, "skills")


PROFILE = Profile(
    id="goose",
    title="Goose",
    evidence=Evidence.SOURCE,
    version="undated",
    user_folder=_config_folder,
    project_markers=(".goose",),
    project_folders=(".goose/skills",),
    home_folders=(".goose/skills",),
    all_places=_places,
    parser=_PARSER,
    plugins=lambda env: _plugins_in(_path_root(env) or env.home),
    walk=Walk(
        exact_name=True,
        depth=ANY_DEPTH,
        inside_skills=True,
        skips=frozenset({".git", ".hg", ".svn"}),
        root_file=RootFile.LOADED,
    ),
    listing=lambda env: Listing("• {name} - {description}\n"),
)

"""Cursor. Its docs say little about parsing, so it is taken to be lenient."""

import os
from collections.abc import Iterator
from pathlib import Path

from skillctl.agents.shared.naming import BY_FOLDER
from skillctl.agents.shared.parsing import NO_DESCRIPTION, NO_FRONTMATTER, NO_NAME, Parser
from skillctl.agents.shared.places import (
    Holds,
    Layer,
    Place,
    PluginManifest,
    children,
    project_root,
    under,
)
from skillctl.agents.shared.profile import (
    ANY_DEPTH,
    FRONTMATTER_FLAG,
    Clash,
    Evidence,
    Profile,
    Walk,
)
from skillctl.env import Env
from skillctl.settingsfile import jsonc
from skillctl.skillfile import SKILL_FILE

_FOLDERS = (".agents/skills", ".cursor/skills", ".claude/skills", ".codex/skills")
_MANIFESTS = (".cursor-plugin/plugin.json", "plugin.json")


def _places(env: Env) -> Iterator[Place]:
    yield from under(project_root(env), Layer.PROJECT, *_FOLDERS)
    yield from under([env.home], Layer.USER, *_FOLDERS)


def _plugin_places(env: Env) -> Iterator[Place]:
    """Only the local plugins: its docs do not say where a marketplace's are kept."""
    for root in children(env.home / ".cursor/plugins/local"):
        if file := next(filter(os.path.isfile, (root / name for name in _MANIFESTS)), None):
            yield from _places_of_plugin(root, file)


def _places_of_plugin(root: Path, manifest: Path) -> Iterator[Place]:
    """The manifest's list, else the `skills` folder, else the plugin's own SKILL.md."""
    listed = jsonc.one_or_more(jsonc.read_manifest(manifest).get("skills"))
    listed_in = PluginManifest(manifest, root) if listed else None
    is_one_skill = os.path.isfile(root / SKILL_FILE) and not os.path.isdir(root / "skills")
    for path in listed or ["." if is_one_skill else "skills"]:
        if (folder := Path(os.path.normpath(root / path))).is_relative_to(root):
            holds = Holds.ONE_SKILL if os.path.isfile(folder / SKILL_FILE) else Holds.SKILLS
            yield Place(folder, Layer.PLUGIN, holds=holds, listed_in=listed_in)


PROFILE = Profile(
    id="cursor",
    title="Cursor",
    evidence=Evidence.DOCS,
    version="undated",
    user_folder=lambda env: env.home / ".cursor",
    project_markers=(".cursor",),
    project_folders=(".cursor/skills",),
    home_folders=(".cursor/skills",),
    all_places=_places,
    plugins=_plugin_places,
    parser=Parser(drops=NO_FRONTMATTER | NO_DESCRIPTION | NO_NAME),
    walk=Walk(depth=ANY_DEPTH, dot_folders=False),
    clash=Clash.UNPREDICTABLE,
    naming=BY_FOLDER,
    manual_only=FRONTMATTER_FLAG,
)

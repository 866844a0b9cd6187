"""The folders of Claude Code's enabled plugins."""

import os
from collections.abc import Iterator
from pathlib import Path
from typing import NamedTuple

from skillctl.agents.claude_code.settings import (
    config_folder,
    in_force,
    read_settings,
    read_state,
    settings_files,
)
from skillctl.agents.shared.places import (
    Holds,
    Layer,
    Place,
    PluginManifest,
    children,
    is_path,
    named_by,
)
from skillctl.env import Env
from skillctl.errors import SkillctlError
from skillctl.settingsfile import jsonc
from skillctl.settingsfile.files import Settings
from skillctl.skillfile import SKILL_FILE

_MANIFEST = ".claude-plugin/plugin.json"
_MARKETPLACE = ".claude-plugin/marketplace.json"
_SKILLS_FOLDER = "@skills-dir"
"""Ends the id of a plugin that lies in a skills folder."""


class _Marketplace(NamedTuple):
    file: Path
    entries: dict[str, Settings]
    folder: Path | None
    """If it is a local folder, from which its plugins are read as they are now."""


class _Plugin(NamedTuple):
    name: str
    root: Path
    entry: Settings
    """What its marketplace says about it."""
    marketplace_file: Path | None = None


def plugin_places(env: Env) -> list[Place]:
    settings = read_settings(env)
    plugins = (*_from_marketplaces(env, settings, live=True), *_in_skills_folders(env, settings))
    places = [place for plugin in plugins for place in _places(plugin)]
    # A command wins its name over a skill.
    places.sort(key=lambda place: place.holds is not Holds.COMMANDS)
    return [*places, *_not_enabled(env, settings)]


def installed_skill_places(env: Env) -> list[Place]:
    """For agents that borrow its plugins, and read only the installed copies."""
    plugins = _from_marketplaces(env, read_settings(env), live=False)
    return [p for plugin in plugins for p in _places(plugin) if p.holds is not Holds.COMMANDS]


def _places(plugin: _Plugin) -> Iterator[Place]:
    """Where a plugin keeps skills and commands. A faulty manifest keeps all of it from loading."""
    root = plugin.root
    try:
        manifest = jsonc.read_object(root / _MANIFEST)
    except SkillctlError:
        return
    own = [*jsonc.one_or_more(manifest.get("skills")), *jsonc.one_or_more(manifest.get("commands"))]
    if not all(path == "." or path.startswith("./") for path in own):
        return

    def named(key: str, *sources: Settings) -> list[Path]:
        paths = (path for source in sources for path in jsonc.one_or_more(source.get(key)))
        inside = (Path(os.path.normpath(root / path)) for path in paths)
        return [path for path in inside if path.is_relative_to(root) and os.path.exists(path)]

    folders, listed_in = named("skills", manifest, plugin.entry), None
    # Plugins that share their marketplace's root each list their part of its skills folder.
    shares_root = plugin.entry.get("source") in (".", "./") and named("skills", plugin.entry)
    if shares_root and root not in folders and plugin.marketplace_file:
        listed_in = PluginManifest(plugin.marketplace_file, root)
    elif folders or os.path.isdir(root / "skills"):
        listed_in = PluginManifest(root / _MANIFEST, root) if folders else None
        folders.insert(0, root / "skills")
    elif os.path.isfile(root / SKILL_FILE):
        folders = [root]
    name = str(manifest.get("name") or plugin.name)
    for folder in folders:
        holds = Holds.ONE_SKILL if os.path.isfile(folder / SKILL_FILE) else Holds.SKILLS
        yield Place(folder, Layer.PLUGIN, name, holds, listed_in=listed_in)
    for path in named("commands", manifest, plugin.entry) or [root / "commands"]:
        yield Place(path, Layer.PLUGIN, name, Holds.COMMANDS)


# Plugins from a marketplace, which load only if `enabledPlugins` says true


def _store(env: Env) -> Path:
    return named_by(env, "CLAUDE_CODE_PLUGIN_CACHE_DIR") or config_folder(env) / "plugins"


def _installed(env: Env) -> Settings:
    return jsonc.table(jsonc.read_object(_store(env) / "installed_plugins.json"), "plugins")


def _from_marketplaces(env: Env, settings: Settings, *, live: bool) -> Iterator[_Plugin]:
    store, installed = _store(env), _installed(env)
    marketplaces: dict[str, _Marketplace] = {}
    for plugin, choice in jsonc.table(settings, "enabledPlugins").items():
        name, _, origin = plugin.partition("@")
        if choice is not True or not is_path(plugin):
            continue
        if origin not in marketplaces:
            marketplaces[origin] = _read_marketplace(env, store, settings, origin)
        marketplace = marketplaces[origin]
        entry = marketplace.entries.get(name, {})
        source = entry.get("source")
        if live and marketplace.folder and isinstance(source, str):
            yield _Plugin(name, env.expand(source, marketplace.folder), entry, marketplace.file)
        elif root := _install_path(installed.get(plugin), env):
            yield _Plugin(name, root, entry, marketplace.file)


def _not_enabled(env: Env, settings: Settings) -> Iterator[Place]:
    enabled = jsonc.table(settings, "enabledPlugins")
    for plugin, installs in _installed(env).items():
        if enabled.get(plugin) is not True and (root := _install_path(installs, env)):
            yield Place(root, Layer.PLUGIN, disabled_by=f"{plugin} in enabledPlugins")


def _read_marketplace(env: Env, store: Path, settings: Settings, name: str) -> _Marketplace:
    known = jsonc.read_manifest(store / "known_marketplaces.json").get(name)
    declared = jsonc.member(settings, "extraKnownMarketplaces", name)
    source = jsonc.member(known or declared, "source")
    is_local = jsonc.member(source, "source") in ("directory", "file")
    given = jsonc.member(source, "path") if is_local else None
    given = given or jsonc.member(known, "installLocation")
    path = store / "marketplaces" / name
    if isinstance(given, str):
        path = env.expand(given, env.project or env.cwd)
    file = path if os.path.isfile(path) else path / _MARKETPLACE
    entries = jsonc.items(jsonc.read_manifest(file), "plugins")
    return _Marketplace(
        file,
        {str(entry.get("name")): entry for entry in entries if isinstance(entry, dict)},
        file.parent.parent if is_local else None,
    )


def _install_path(installs: object, env: Env) -> Path | None:
    """The install made for this project, else one made for every project."""
    records = installs if isinstance(installs, list) else [installs]
    for wanted in (str(env.cwd), str(env.project), None):
        for record in records:
            path = jsonc.member(record, "installPath")
            if isinstance(path, str) and jsonc.member(record, "projectPath") == wanted:
                return env.expand(path, env.cwd)
    return None


# Plugins that lie in a skills folder, which load unless they are disabled


def _in_skills_folders(env: Env, settings: Settings) -> Iterator[_Plugin]:
    """A project's count once it is trusted."""
    roots = _with_manifest(config_folder(env) / "skills")
    if (own := _with_manifest(env.cwd / ".claude" / "skills")) and _is_trusted(env):
        roots += own
    for root in roots:
        default = jsonc.read_manifest(root / _MANIFEST).get("defaultEnabled", True)
        if jsonc.table(settings, "enabledPlugins").get(folder_plugin_id(root) or "", default):
            yield _Plugin(root.name, root, {})


def folder_plugin_id(folder: Path) -> str | None:
    manifest = jsonc.read_manifest(folder / _MANIFEST)
    return f"{manifest.get('name') or folder.name}{_SKILLS_FOLDER}" if manifest else None


def disabled_folder_plugins(env: Env) -> dict[str, Path]:
    """Their ids, each with the file that disables it. The folder's own SKILL.md goes with it."""
    last = {
        plugin: (choice, file.path)
        for file in settings_files(env)
        for plugin, choice in jsonc.table(in_force(file), "enabledPlugins").items()
        if plugin.endswith(_SKILLS_FOLDER)
    }
    return {plugin: path for plugin, (choice, path) in last.items() if choice is False}


def _with_manifest(folder: Path) -> list[Path]:
    return [child for child in children(folder) if os.access(child / _MANIFEST, os.R_OK)]


def _is_trusted(env: Env) -> bool:
    project = jsonc.member(read_state(env), "projects", str(env.project))
    return jsonc.member(project, "hasTrustDialogAccepted") is True

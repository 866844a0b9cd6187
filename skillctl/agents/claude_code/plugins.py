"""Claude Code's plugins: what is installed, what each holds, and which are enabled."""

import os
from collections.abc import Iterable, Iterator
from functools import cache, partial
from pathlib import Path
from typing import Any, NamedTuple

from skillctl.agents.claude_code.scopes import plan_scope
from skillctl.agents.claude_code.settings import (
    config_folder,
    in_force,
    is_trusted,
    project_files,
    read_settings,
    read_state,
    settings_files,
    user_file,
)
from skillctl.agents.shared.places import (
    Holds,
    Layer,
    Place,
    PluginManifest,
    is_path,
    named_by,
    names_in,
)
from skillctl.agents.shared.plugins import (
    Plugin,
    PluginManager,
    PluginSource,
    entry_source,
    git_source,
    has_start_hook,
    marketplace_entries,
    parts_in,
    read_plugin_manifest,
    text_at,
)
from skillctl.agents.shared.switch import Obstacle, Toggle, ToggleEdit
from skillctl.env import Env
from skillctl.errors import SkillctlError
from skillctl.settingsfile import jsonc
from skillctl.settingsfile.edits import SettingsEdit
from skillctl.settingsfile.files import Load, Settings, load_settings
from skillctl.skillfile import SKILL_FILE

_MANIFEST = ".claude-plugin/plugin.json"
_MARKETPLACE = ".claude-plugin/marketplace.json"
_SKILLS_FOLDER = "@skills-dir"
"""Ends the id of a plugin that lies in a skills folder."""
_SETTING = "enabledPlugins"
_HOOKS = "hooks/hooks.json"
_PARTS = {
    "hooks": ("hooks", _HOOKS),
    "servers": ("mcpServers", ".mcp.json"),
    "commands": ("commands", "commands"),
    "agents": ("agents", "agents"),
    "language servers": ("lspServers", ".lsp.json"),
    "output styles": ("outputStyles", "output-styles"),
    "programs": ("", "bin"),
}
_COMPONENTS = ("skills", "commands", "agents", "hooks", "outputStyles")
"""An entry with `strict: false` may list these only for a plugin that has no manifest."""


class _Marketplace(NamedTuple):
    file: Path
    content: Settings
    folder: Path | None
    """If it is a local folder, from which its plugins are read as they are now."""
    origin: PluginSource | None


_Choices = dict[str, tuple[object, Path]]
"""By plugin, the value in the strongest file that has one, and that file."""


def _installed(env: Env, load: Load) -> list[Plugin]:
    choices = _choices(env, load)
    return [*_from_marketplaces(env, choices, live=True), *_in_skills_folders(env, choices)]


def installed_skill_places(env: Env) -> list[Place]:
    """For agents that borrow its plugins, and read only the installed copies."""
    plugins = _from_marketplaces(env, _choices(env, load_settings), live=False)
    places = (place for plugin in plugins if plugin.enabled for place in plugin.places)
    return [place for place in places if place.holds is not Holds.COMMANDS]


def _choices(env: Env, load: Load) -> _Choices:
    return {
        plugin: (choice, file.path)
        for file in settings_files(env)
        for plugin, choice in jsonc.table(in_force(file, load), _SETTING).items()
    }


def _with_contents(plugin: Plugin, entry: Settings, marketplace_file: Path | None) -> Plugin:
    """The plugin with its contents.

    `entry` is from its marketplace. Any fault keeps all of it from loading.
    """
    root, file = plugin.root, plugin.root / _MANIFEST
    if not os.path.isdir(root):
        return plugin.damaged(root, f"its folder {root} is missing")
    try:
        manifest = read_plugin_manifest(file)
    except SkillctlError as error:
        return plugin.damaged(file, error.message)
    own = [*jsonc.one_or_more(manifest.get("skills")), *jsonc.one_or_more(manifest.get("commands"))]
    if not all(path == "." or path.startswith("./") for path in own):
        return plugin.damaged(file, f"a path in {file} does not start with ./")
    listed = [key for key in _COMPONENTS if key in entry]
    if entry.get("strict") is False and listed and os.path.isfile(file):
        why = (
            f"its marketplace lists its {listed[0]} with strict: false, which conflicts with {file}"
        )
        return plugin.damaged(file, why)
    name = str(manifest.get("name") or plugin.name)
    return plugin._replace(
        name=name,
        version=text_at(manifest, "version") or plugin.version,
        places=list(_places(root, name, manifest, entry, marketplace_file)),
        parts=parts_in(root, entry | manifest, _PARTS),
        has_start_hook=has_start_hook(root, [_HOOKS, manifest.get("hooks"), entry.get("hooks")]),
    )


def _places(
    root: Path, name: str, manifest: Settings, entry: Settings, marketplace_file: Path | None
) -> Iterator[Place]:
    """Where a plugin keeps skills and commands."""

    def named(key: str, *sources: Settings) -> list[Path]:
        paths = (path for source in sources for path in jsonc.one_or_more(source.get(key)))
        inside = (Path(os.path.normpath(root / path)) for path in paths)
        return [path for path in inside if path.is_relative_to(root) and os.path.exists(path)]

    folders, listed_in = named("skills", manifest, entry), None
    # Plugins that share their marketplace's root each list their part of its skills folder.
    shares_root = entry.get("source") in (".", "./") and named("skills", entry)
    if shares_root and root not in folders and marketplace_file:
        listed_in = PluginManifest(marketplace_file, root)
    elif folders or os.path.isdir(root / "skills"):
        listed_in = PluginManifest(root / _MANIFEST, root) if folders else None
        folders.insert(0, root / "skills")
    elif os.path.isfile(root / SKILL_FILE):
        folders = [root]
    for folder in folders:
        holds = Holds.ONE_SKILL if os.path.isfile(folder / SKILL_FILE) else Holds.SKILLS
        yield Place(folder, Layer.PLUGIN, name, holds, listed_in=listed_in)
    for path in named("commands", manifest, entry) or [root / "commands"]:
        yield Place(path, Layer.PLUGIN, name, Holds.COMMANDS)


# Plugins from a marketplace, which load only if `enabledPlugins` says true


def _store(env: Env) -> Path:
    return named_by(env, "CLAUDE_CODE_PLUGIN_CACHE_DIR") or config_folder(env) / "plugins"


def _from_marketplaces(env: Env, choices: _Choices, *, live: bool) -> Iterator[Plugin]:
    store = _store(env)
    installed = jsonc.table(jsonc.read_object(store / "installed_plugins.json"), "plugins")
    read_marketplace = cache(partial(_read_marketplace, env, store))
    for plugin_id in filter(is_path, choices | installed):
        name, _, origin = plugin_id.partition("@")
        marketplace, record = read_marketplace(origin), _install(installed.get(plugin_id), env)
        entry = marketplace_entries(marketplace.content).get(name, {})
        if live and marketplace.folder and (path := text_at(entry, "source")):
            root = env.expand(path, marketplace.folder)
        elif record:
            root = env.expand(record["installPath"], env.cwd)
        else:
            continue
        source = entry_source(marketplace.content, name, marketplace.origin)
        if source and source.is_git:
            source = source._replace(commit=text_at(record, "gitCommitSha") or source.commit)
        choice, file = choices.get(plugin_id, (None, None))
        version = text_at(record, "version")
        version = None if version == "unknown" else version
        plugin = Plugin(plugin_id, name, version, choice is True, file, root, source)
        yield _with_contents(plugin, entry, marketplace.file)


def _read_marketplace(env: Env, store: Path, name: str) -> _Marketplace:
    known = jsonc.read_manifest(store / "known_marketplaces.json").get(name)
    declared = known or jsonc.member(read_settings(env), "extraKnownMarketplaces", name)
    source = jsonc.member(declared, "source")
    is_local = jsonc.member(source, "source") in ("directory", "file")
    given = jsonc.member(source, "path") if is_local else None
    given = given or jsonc.member(known, "installLocation")
    path = store / "marketplaces" / name
    if isinstance(given, str):
        path = env.expand(given, env.project or env.cwd)
    file = path if os.path.isfile(path) else path / _MARKETPLACE
    content = jsonc.read_manifest(file)
    if is_local:
        folder = file.parent.parent
        return _Marketplace(file, content, folder, PluginSource(str(folder), is_git=False))
    # A marketplace at a `url` is one JSON file, and no repository.
    is_file = jsonc.member(source, "source") == "url"
    return _Marketplace(file, content, None, None if is_file else git_source(source))


def _install(installs: object, env: Env) -> Settings:
    """The record of the install made for this project, else of one made for every project."""
    records: list[Any] = installs if isinstance(installs, list) else [installs]
    for wanted in (str(env.cwd), str(env.project), None):
        for record in records:
            if text_at(record, "installPath") and record.get("projectPath") == wanted:
                return dict(record)
    return {}


# Plugins that lie in a skills folder, which load unless they are disabled


def _in_skills_folders(env: Env, choices: _Choices) -> Iterator[Plugin]:
    """The plugins in skills folders. A project's count only once the project is trusted."""
    roots = _with_manifest(config_folder(env) / "skills")
    if (own := _with_manifest(env.cwd / ".claude" / "skills")) and _is_trusted(env):
        roots += own
    for root in roots:
        plugin_id = folder_plugin_id(root) or f"{root.name}{_SKILLS_FOLDER}"
        default = jsonc.read_manifest(root / _MANIFEST).get("defaultEnabled", True)
        choice, file = choices.get(plugin_id, (default, None))
        source = PluginSource(str(root), is_git=False)
        plugin = Plugin(plugin_id, root.name, None, bool(choice), file, root, source)
        yield _with_contents(plugin, {}, None)


def folder_plugin_id(folder: Path) -> str | None:
    manifest = jsonc.read_manifest(folder / _MANIFEST)
    return f"{manifest.get('name') or folder.name}{_SKILLS_FOLDER}" if manifest else None


def disabled_folder_plugins(env: Env) -> dict[str, Path]:
    """The ids of the disabled folder plugins, each with the file that disables it.

    The folder's own SKILL.md is disabled too.
    """
    return {
        plugin: path
        for plugin, (choice, path) in _choices(env, load_settings).items()
        if choice is False and plugin.endswith(_SKILLS_FOLDER)
    }


def _with_manifest(folder: Path) -> list[Path]:
    # Making a Path for each of many skills would take longer than the check.
    names = names_in(folder)
    return [folder / name for name in names if os.access(f"{folder}/{name}/{_MANIFEST}", os.R_OK)]


def _is_trusted(env: Env) -> bool:
    return env.project is not None and is_trusted(read_state(env), env.project)


# Turning a whole plugin on or off


def _plan(env: Env, toggle: Toggle) -> Iterator[ToggleEdit | Obstacle]:
    files = [*settings_files(env), *project_files(env)]
    values = {f: jsonc.member(in_force(f, toggle.load), _SETTING, toggle.name) for f in files}
    says = {file: value is True for file, value in values.items() if value is not None}
    if toggle.enabled:
        says.setdefault(user_file(env), False)  # Most plugins are off until a file enables them.
    for step in plan_scope(env, toggle, _SETTING, says):
        if isinstance(step, Obstacle):
            yield step
        else:
            edit = SettingsEdit((_SETTING,), toggle.name, values[step], toggle.enabled)
            yield ToggleEdit(step, edit)


def _commands_first(places: Iterable[Place]) -> list[Place]:
    """A command wins its name over a skill."""
    return sorted(places, key=lambda place: place.holds is not Holds.COMMANDS)


MANAGER = PluginManager(_installed, _plan, _SETTING, _commands_first)

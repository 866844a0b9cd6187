"""Codex's plugins: those that its config names, as they lie in its cache."""

import os
import re
from collections.abc import Iterator
from contextlib import suppress
from functools import cmp_to_key
from pathlib import Path

from skillctl import fs
from skillctl.agents.codex.settings import (
    codex_home,
    config_file,
    config_files,
    deciding_file,
    merged,
    project_file,
)
from skillctl.agents.shared.places import Holds, Layer, Place, PluginManifest, children, is_path
from skillctl.agents.shared.plugins import (
    Plugin,
    PluginManager,
    PluginSource,
    entry_source,
    has_start_hook,
    parts_in,
    read_plugin_manifest,
    text_at,
)
from skillctl.agents.shared.schema import TEXT, Schema
from skillctl.agents.shared.switch import UNTRUSTED, Obstacle, Toggle, ToggleEdit
from skillctl.env import Env
from skillctl.errors import SkillctlError
from skillctl.patterns import lazy_regex
from skillctl.settingsfile import jsonc
from skillctl.settingsfile.edits import SettingsEdit
from skillctl.settingsfile.files import Load, Settings

_SETTING = "plugins"
_FEATURE = ("features", "plugins")
_ID = lazy_regex(r"([\w-][\w.-]*)@([\w-][\w.-]*)", re.ASCII)
MANIFESTS = tuple(f".{kind}-plugin/plugin.json" for kind in ("codex", "claude", "cursor"))
_PORTABLE_MANIFEST = "plugin.json"
"""That of the Agent Plugins format, which counts only with that format's `$schema`."""
_MARKETPLACES = (".agents/plugins/marketplace.json", ".claude-plugin/marketplace.json")
_COMMANDS = ".codex-plugin/migrated-command-skills"
"""Codex turns a plugin's commands into skills here as it installs the plugin."""
_HOOKS = "hooks/hooks.json"
_PARTS = {"servers": ("mcpServers", ".mcp.json"), "apps": ("apps", ".app.json")}
_SCHEMA = Schema({TEXT: "name version description"})


def _installed(env: Env, load: Load) -> list[Plugin]:
    files = config_files(env)
    config = merged(files, load)
    all_off = jsonc.member(config, *_FEATURE) is False
    plugins = []
    for plugin_id, table in sorted(jsonc.table(config, _SETTING).items()):
        if not (spelled := _ID.fullmatch(plugin_id)):
            continue
        name, marketplace = spelled.groups()
        file = deciding_file(files, load, *(_FEATURE if all_off else _keys(plugin_id)))
        folder = codex_home(env) / "plugins" / "cache" / marketplace / name
        version = _active_version(folder)
        plugin = Plugin(
            plugin_id,
            name,
            version,
            enabled=not all_off and jsonc.member(table, "enabled") is not False,
            decided_by=file.path if file else None,
            root=folder / (version or ""),
            source=_source(env, config, marketplace, name),
        )
        missing = f"{folder} holds no copy of it"
        plugins.append(_with_contents(plugin) if version else plugin.damaged(folder, missing))
    return plugins


def _keys(plugin_id: str) -> tuple[str, ...]:
    return _SETTING, plugin_id, "enabled"


def _active_version(folder: Path) -> str | None:
    """The version that Codex uses: `local`, else the highest."""
    names = [
        child.name
        for child in children(folder)
        if re.fullmatch(r"[\w.+-]+", child.name, re.ASCII) and os.path.isdir(child)
    ]
    return "local" if "local" in names else max(names, key=cmp_to_key(_compare), default=None)


def _compare(one: str, other: str) -> int:
    """Compare as semantic versions if both are, and otherwise as text."""
    left, right = _semantic(one), _semantic(other)
    if left and right:
        return (left > right) - (left < right)
    return (one > other) - (one < other)


def _semantic(version: str) -> list[tuple[int, int, str]] | None:
    found = re.fullmatch(r"(\d+\.\d+\.\d+)(?:-([^+]+))?(?:\+.+)?", version)
    if not found:
        return None
    # A release comes after its pre-releases, and a word after every number.
    parts = f"{found[1]}.0.{found[2]}" if found[2] else f"{found[1]}.1"
    return [(0, int(part), "") if part.isdigit() else (1, 0, part) for part in parts.split(".")]


def _with_contents(plugin: Plugin) -> Plugin:
    root = plugin.root
    if not (file := _manifest_file(root)):
        return plugin.damaged(root / MANIFESTS[0], f"{root} has no {MANIFESTS[0]}")
    try:
        manifest = read_plugin_manifest(file)
        if fault := _SCHEMA.first_fault({k: v for k, v in manifest.items() if v is not None}):
            raise fs.damaged(file, fault)
    except SkillctlError as error:
        return plugin.damaged(file, error.message)
    name = manifest.get("name") or root.name
    hooks = manifest.get("hooks", _HOOKS if os.path.isfile(root / _HOOKS) else None)
    return plugin._replace(
        name=name,
        places=list(_places(root, name, file, manifest)),
        parts=[*(["hooks"] if hooks else []), *parts_in(root, manifest, _PARTS)],
        has_start_hook=has_start_hook(root, [hooks]),
    )


def _manifest_file(root: Path) -> Path | None:
    schema = text_at(jsonc.read_manifest(root / _PORTABLE_MANIFEST), "$schema") or ""
    if schema.startswith("https://agent-plugins.org/schemas/"):
        return root / _PORTABLE_MANIFEST
    return next((root / name for name in MANIFESTS if os.path.isfile(root / name)), None)


def _places(root: Path, name: str, file: Path, manifest: Settings) -> Iterator[Place]:
    if file.parent == root:
        for folder in children(root / "skills"):
            yield Place(folder, Layer.PLUGIN, name, Holds.ONE_SKILL)
        return
    listed = [
        root / path
        for path in jsonc.one_or_more(manifest.get("skills"))
        if path.startswith("./") and path != "./" and ".." not in path.split("/") and is_path(path)
    ]
    folders, listed_in = listed or [root / "skills"], PluginManifest(file, root) if listed else None
    yield from (Place(folder, Layer.PLUGIN, name, listed_in=listed_in) for folder in folders)
    for command in children(root / _COMMANDS):
        if not any(os.path.isdir(folder / command.name) for folder in folders):
            yield Place(command, Layer.PLUGIN, name, Holds.ONE_SKILL)


def _source(env: Env, config: Settings, marketplace: str, name: str) -> PluginSource | None:
    record = jsonc.table(config, "marketplaces", marketplace)
    if not (location := text_at(record, "source")):
        return None
    if record.get("source_type") == "git":
        folder = codex_home(env) / ".tmp" / "marketplaces" / marketplace
        commit = text_at(record, "last_revision") or _checked_out(folder)
        origin = PluginSource(location, True, ref=text_at(record, "ref"), commit=commit)
    else:
        folder = env.expand(location, codex_home(env))
        origin = PluginSource(str(folder), False)
    found = (jsonc.read_manifest(folder / file) for file in _MARKETPLACES)
    return entry_source(next(filter(None, found), {}), name, origin)


def _checked_out(clone: Path) -> str | None:
    """The commit of a fresh clone, read without running git."""
    with suppress(SkillctlError, ValueError):
        head = (fs.read_text(clone / ".git" / "HEAD") or "").strip()
        if head.startswith("ref: refs/"):
            head = (fs.read_text(clone / ".git" / head.removeprefix("ref: ")) or "").strip()
        if re.fullmatch("[0-9a-f]{40,64}", head):
            return head
    return None


def _plan(env: Env, toggle: Toggle) -> Iterator[ToggleEdit | Obstacle]:
    keys, files, load = _keys(toggle.name), config_files(env), toggle.load
    file = project_file(env.require_project()) if toggle.for_project else config_file(env)
    value = jsonc.member(load(file), *keys)
    if value is not toggle.enabled:
        yield ToggleEdit(file, SettingsEdit(keys[:-1], keys[-1], value, toggle.enabled))
    if file not in files:
        yield Obstacle(*UNTRUSTED)
        return
    stronger = deciding_file(files[files.index(file) + 1 :], load, *keys)
    if stronger and jsonc.member(load(stronger), *keys) is not toggle.enabled:
        why = f"{_SETTING} in {env.shorten(stronger.path)} overrides it"
        yield Obstacle(why, contradicts=True)
    feature = deciding_file(files, load, *_FEATURE)
    if toggle.enabled and feature and jsonc.member(load(feature), *_FEATURE) is False:
        why = f"features.plugins in {env.shorten(feature.path)} turns every plugin off"
        yield Obstacle(why, "change it there", contradicts=True)


MANAGER = PluginManager(_installed, _plan, _SETTING)

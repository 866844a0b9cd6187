"""An installed plugin, as the agents that manage plugins have it."""

import os
import re
from collections.abc import Callable, Iterable, Mapping, Sequence
from pathlib import Path, PurePosixPath
from typing import NamedTuple

from skillctl.agents.shared.places import Layer, Place, is_path
from skillctl.agents.shared.switch import PlanToggle
from skillctl.env import Env
from skillctl.settingsfile import jsonc
from skillctl.settingsfile.files import (
    IgnoredFile,
    Load,
    Settings,
    SettingsFile,
    Syntax,
    load_settings,
)
from skillctl.shell import Hint, skillctl_command


class PluginSource(NamedTuple):
    """Where the agent got a plugin, by its own records."""

    location: str
    """A git URL, or an absolute path."""
    is_git: bool
    subfolder: str = ""
    ref: str | None = None
    commit: str | None = None


class Plugin(NamedTuple):
    id: str
    """As the agent's settings spell it, such as `kit@shop`."""
    name: str
    """What stands before the colon in its skills' names."""
    version: str | None
    enabled: bool
    decided_by: Path | None
    """The strongest settings file that says whether it is enabled; None if none does."""
    root: Path
    source: PluginSource | None
    """None if it is neither a folder nor a git repository, or is not recorded."""
    places: Sequence[Place] = ()
    """The places that the agent reads while the plugin is enabled."""
    parts: Sequence[str] = ()
    """What it holds beside skills, as plural nouns such as `hooks`."""
    has_start_hook: bool = False
    """Whether a hook runs as a conversation starts. It may add text that no total includes."""
    fault: IgnoredFile | None = None
    """Why the agent cannot load it. It then has no places."""

    def damaged(self, path: Path, why: str) -> "Plugin":
        message = f"the plugin {self.id} is not loaded: {why}"
        return self._replace(fault=IgnoredFile(path, message, "update or reinstall the plugin"))


class PluginManager(NamedTuple):
    """An agent's installed plugins, and its setting that turns a whole one on or off."""

    installed: Callable[[Env, Load], Sequence[Plugin]]
    """Enabled or not, damaged or not. A damaged list of plugins raises `SkillctlError`."""
    plan: PlanToggle
    setting: str
    order: Callable[[Iterable[Place]], Iterable[Place]] = list
    """Puts the plugins' places in the agent's order."""

    def places(self, env: Env) -> list[Place]:
        return self.places_in(self.installed(env, load_settings))

    def places_in(self, plugins: Sequence[Plugin]) -> list[Place]:
        enabled = (place for plugin in plugins if plugin.enabled for place in plugin.places)
        disabled = (
            Place(plugin.root, Layer.PLUGIN, disabled_by=f"{plugin.id} in {self.setting}")
            for plugin in plugins
            if not plugin.enabled
        )
        return [*self.order(enabled), *disabled]


def ways_to_switch(plugin: str, agent: str, *, for_project: bool = False) -> Hint:
    """For a plugin's skill that the agent has no setting for."""
    flags = ["--plugin", plugin, "--agent", agent, *["--project"] * for_project]
    return Hint(
        "to turn off the whole plugin, run ",
        skillctl_command("off", flags=flags),
        " or, to switch its skills one by one, run ",
        skillctl_command("adopt", flags=flags),
    )


def read_plugin_manifest(path: Path) -> Settings:
    """Both agents want plain JSON. An absent file is an empty manifest."""
    return load_settings(SettingsFile(path, Syntax.JSON))


def text_at(value: object, *keys: str) -> str | None:
    found = jsonc.member(value, *keys)
    return found if isinstance(found, str) and found and is_path(found) else None


def marketplace_entries(marketplace: Settings) -> dict[str, Settings]:
    entries = jsonc.items(marketplace, "plugins")
    return {str(entry.get("name")): entry for entry in entries if isinstance(entry, dict)}


def git_source(record: object) -> PluginSource | None:
    """From the `source` object of a plugin or a marketplace."""
    if jsonc.member(record, "source") not in ("github", "git", "url", "git-subdir"):
        return None
    if not (url := text_at(record, "url") or text_at(record, "repo")):
        return None
    if re.fullmatch(r"\w[\w.-]*/[\w.-]+", url):
        url = f"https://github.com/{url}"
    subfolder = _subfolder(text_at(record, "path") or "")
    return PluginSource(url, True, subfolder, text_at(record, "ref"), text_at(record, "sha"))


def entry_source(
    marketplace: Settings, name: str, origin: PluginSource | None
) -> PluginSource | None:
    """A plugin lies in a repository of its own, or in its marketplace, which is from `origin`."""
    source = marketplace_entries(marketplace).get(name, {}).get("source")
    if jsonc.member(source, "source") == "local":
        source = jsonc.member(source, "path")
    if not isinstance(source, str):
        own = git_source(source)
        if not (own and origin and own.location.startswith("./")):
            return own
        # A relative URL is a repository in the marketplace's folder, most often that folder itself.
        subfolder = _subfolder(f"{own.location}/{own.subfolder}")
        if own.ref or own.commit:
            return own._replace(location=origin.location, subfolder=subfolder)
        return origin._replace(subfolder=subfolder)
    if not source.startswith("."):
        source = f"{text_at(marketplace, 'metadata', 'pluginRoot') or '.'}/{source}"
    return origin and origin._replace(subfolder=_subfolder(source))


def _subfolder(path: str) -> str:
    return "/".join(PurePosixPath(path).parts)


def parts_in(root: Path, manifest: Settings, kinds: Mapping[str, tuple[str, str]]) -> list[str]:
    """`kinds` gives each part's key in a manifest, and its usual path."""
    return [
        part
        for part, (key, path) in kinds.items()
        if manifest.get(key) or os.path.exists(root / path)
    ]


def has_start_hook(root: Path, declared: Iterable[object]) -> bool:
    """Each declaration is a file's path, the hooks themselves, or a list of either."""
    for each in declared:
        for hooks in each if isinstance(each, list) else [each]:
            is_file = isinstance(hooks, str) and is_path(hooks)
            table = jsonc.read_manifest(root / str(hooks)) if is_file else hooks
            if jsonc.member(table, "SessionStart") or jsonc.member(table, "hooks", "SessionStart"):
                return True
    return False

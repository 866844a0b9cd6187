"""OpenClaw's one config file, and the folders that it decides."""

from pathlib import Path
from typing import Any

from skillctl import fs
from skillctl.agents.shared.places import is_path, named_by
from skillctl.env import Env
from skillctl.settingsfile import jsonc
from skillctl.settingsfile.files import Load, Settings, SettingsFile, Syntax, load_settings

_STOPS = "OpenClaw does not start until that is put right"


def home(env: Env) -> Path:
    return env.folder("OPENCLAW_STATE_DIR", ".openclaw")


def config_file(env: Env) -> SettingsFile:
    path = named_by(env, "OPENCLAW_CONFIG_PATH") or home(env) / "openclaw.json"
    return SettingsFile(path, Syntax.JSON5)


def read_config(env: Env, load: Load = load_settings) -> Settings:
    """It checks the whole file, and does not start on a fault. Only the switch is checked here."""
    file = config_file(env)
    config = load(file)
    skills = config.get("skills", {})
    entries = skills.get("entries", {}) if isinstance(skills, dict) else None
    if not isinstance(entries, dict):
        raise fs.damaged(file.path, "skills.entries is not an object", _STOPS)
    for key, entry in entries.items():
        if not isinstance(entry, dict) or not isinstance(entry.get("enabled", True), bool):
            why = f"skills.entries.{key} needs the form {{enabled: true}} or {{enabled: false}}"
            raise fs.damaged(file.path, why, _STOPS)
    return config


def agent_setting(config: Settings, key: str) -> Any:
    """A setting of its main agent, else the default for all of its agents."""
    own = jsonc.member(config, "agents", "entries", "main", key)
    return jsonc.member(config, "agents", "defaults", key) if own is None else own


def workspace(env: Env, config: Settings) -> Path:
    """Its own working folder, wherever it is started."""
    chosen = agent_setting(config, "workspace") or env.variables.get("OPENCLAW_WORKSPACE_DIR")
    if chosen and isinstance(chosen, str) and is_path(chosen):
        return env.expand(chosen, env.cwd)
    return home(env) / "workspace"


def folders(env: Env, config: Settings, key: str) -> list[Path]:
    """A list under `skills.load`."""
    listed = jsonc.strings(config, "skills", "load", key)
    return [env.expand(path.strip(), env.cwd) for path in listed if path.strip() and is_path(path)]


def limit(config: Settings, key: str, default: int) -> int:
    value = jsonc.member(config, "skills", "limits", key)
    return value if isinstance(value, int) and value >= 0 else default

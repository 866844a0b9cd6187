"""What the settings of both OpenCodes and of Kilo have in common, and OpenCode 1's files."""

from collections.abc import Iterator
from functools import partial
from pathlib import Path

from skillctl import fs
from skillctl.agents.opencode.permissions import ConfigFiles
from skillctl.agents.opencode.rules import SettingsByFile, merged_rules, unknown_levels
from skillctl.agents.shared import system
from skillctl.agents.shared.places import named_by, parents_to_git_root
from skillctl.env import Env
from skillctl.settingsfile import jsonc
from skillctl.settingsfile.files import (
    Load,
    Settings,
    SettingsFile,
    Syntax,
    load_settings,
    parse_settings,
)

CONFIG_NAMES = ("opencode.json", "opencode.jsonc")
PROJECT_FILES = [Path(folder, name) for folder in ("", ".opencode") for name in CONFIG_NAMES]
SCHEMA = "https://opencode.ai/config.json"


def home(env: Env) -> Path:
    return env.folder("XDG_CONFIG_HOME", ".config") / "opencode"


def data_folder(env: Env) -> Path:
    return env.folder("XDG_DATA_HOME", ".local/share") / "opencode"


def system_folder(env: Env, name: str) -> Path:
    """Where an administrator puts settings."""
    macos, windows = "/Library/Application Support", system.program_data(env)
    return system.admin_folder(linux="/etc", macos=macos, windows=windows) / name


def first_set(env: Env, *variables: str) -> str | None:
    """The first of these variables that is true."""
    return next(
        (name for name in variables if env.variables.get(name, "").lower() in ("1", "true")), None
    )


def added_by(env: Env, variable: str) -> list[Path]:
    """The path that a variable adds to the usual ones, if it is set."""
    path = named_by(env, variable)
    return [path] if path else []


def in_variable(env: Env, variable: str, key: str | None = None) -> SettingsByFile:
    """The JSON in a variable, as if it were a file, or one key of a file."""
    file = SettingsFile(Path(f"${variable}"), Syntax.JSONC)
    if not (settings := parse_settings(file, env.variables.get(variable, ""))):
        return {}
    return {file: {key: settings} if key else settings}


def in_system_files(env: Env, program: str, names: tuple[str, ...]) -> SettingsByFile:
    files = [SettingsFile(system_folder(env, program) / name, Syntax.JSONC) for name in names]
    return {file: load_settings(file) for file in files}


def describe_level(tool: str) -> str:
    """The value is not quoted, because settings files hold secrets."""
    return f"permission.{tool} holds a value that is not allow, ask or deny"


# OpenCode 1


def project_bases(env: Env) -> list[Path]:
    """The folders whose `opencode.json` and `.opencode` count, nearest first."""
    return (
        []
        if first_set(env, "OPENCODE_DISABLE_PROJECT_CONFIG")
        else parents_to_git_root(env, outside_git=True)
    )


def further_homes(env: Env) -> list[Path]:
    """The user's other folders of configuration, which outrank the project's."""
    return [env.home / ".opencode", *added_by(env, "OPENCODE_CONFIG_DIR")]


def config_files(env: Env) -> ConfigFiles:
    bases = project_bases(env)
    folders = [*reversed(bases), *(base / ".opencode" for base in bases), *further_homes(env)]
    return ConfigFiles(
        env,
        paths=[
            *(home(env) / name for name in ("config.json", *CONFIG_NAMES)),
            *added_by(env, "OPENCODE_CONFIG"),
            *(folder / name for folder in folders for name in CONFIG_NAMES),
        ],
        imposed=lambda: {
            **in_variable(env, "OPENCODE_CONFIG_CONTENT"),
            **in_system_files(env, "opencode", CONFIG_NAMES),
            **in_variable(env, "OPENCODE_PERMISSION", "permission"),
        },
        user=[home(env) / name for name in CONFIG_NAMES],
        project=PROJECT_FILES,
        user_folders=(home(env), env.home / ".opencode"),
        schema=SCHEMA,
        read_file=_read_or_refuse,
        rules=partial(merged_rules, usual_agent="build"),
    )


def _read_or_refuse(load: Load, file: SettingsFile) -> Settings:
    settings = load(file)
    if fault := next(_faults(settings), None):
        why = f"OpenCode 1 refuses to start, because {fault}"
        raise fs.damaged(file.path, why, "correct that setting")
    return settings


def _faults(settings: Settings) -> Iterator[str]:
    agents = [*jsonc.table(settings, "agent").values(), *jsonc.table(settings, "agents").values()]
    if any("permissions" in jsonc.table(part) for part in (settings, *agents)):
        yield "permissions is a setting of OpenCode 2"
    yield from (describe_level(tool) for tool, _ in unknown_levels(settings))

"""Which settings files Claude Code reads, and what it makes of them."""

from collections.abc import Iterator, Mapping
from pathlib import Path, PurePath

from skillctl import fs
from skillctl.agents.claude_code.schema import SCHEMA
from skillctl.agents.shared import system
from skillctl.agents.shared.places import children, main_checkout, parents_to_git_root, project_root
from skillctl.env import Env
from skillctl.errors import SkillctlError
from skillctl.files.spelling import composed
from skillctl.settingsfile import jsonc
from skillctl.settingsfile.files import (
    IgnoredFile,
    Load,
    Settings,
    SettingsFile,
    Syntax,
    load_settings,
    or_nothing,
    parse_settings,
    read_settings_text,
)

SHARED, LOCAL = "settings.json", "settings.local.json"
_NO_BUNDLE = "CLAUDE_CODE_DISABLE_BUNDLED_SKILLS"


def managed_folder() -> Path:
    return system.admin_folder(
        linux="/etc/claude-code",
        macos="/Library/Application Support/ClaudeCode",
        windows="C:/Program Files/ClaudeCode",
    )


def config_folder(env: Env) -> Path:
    return env.folder("CLAUDE_CONFIG_DIR", ".claude")


def synced_folder(env: Env) -> Path:
    """Where it keeps the skills of the account that it is signed in to."""
    return config_folder(env) / "skills" / "synced"


def user_file(env: Env) -> SettingsFile:
    return SettingsFile(config_folder(env) / SHARED, Syntax.JSON)


def folder_file(env: Env, folder: Path, name: str) -> SettingsFile:
    in_project = env.project is not None and folder.is_relative_to(env.project)
    return SettingsFile(folder / ".claude" / name, Syntax.JSON, in_project)


def project_files(env: Env) -> list[SettingsFile]:
    """The shared and the local file in the project's root."""
    return [folder_file(env, root, name) for root in project_root(env) for name in (SHARED, LOCAL)]


def settings_files(env: Env) -> list[SettingsFile]:
    """Weakest first. Above the start folder it reads only the repository's local file."""
    files = [user_file(env), folder_file(env, env.cwd, SHARED), folder_file(env, env.cwd, LOCAL)]
    if env.repo and env.project:
        files.append(folder_file(env, main_checkout(env) or env.repo, LOCAL))
    return list(dict.fromkeys((*files, *_managed_files())))


def _managed_files() -> list[SettingsFile]:
    more = children(managed_folder() / "managed-settings.d")
    paths = [managed_folder() / "managed-settings.json", *more]
    return [SettingsFile(p, Syntax.JSON) for p in paths if p.suffix == ".json" and p.name[0] != "."]


def in_force(file: SettingsFile, load: Load = load_settings) -> Settings:
    """What Claude Code takes from a file: all of it or, if anything in it is invalid, nothing."""
    settings = or_nothing(load, file)
    return {} if _fault(file, settings) else settings


def ignored_files(env: Env) -> Iterator[IgnoredFile]:
    for file in dict.fromkeys((*settings_files(env), *project_files(env))):
        text = None
        try:
            text = read_settings_text(file)
            if fault := _fault(file, parse_settings(file, text or "")):
                raise fs.damaged(file.path, fault)
        except SkillctlError as error:
            effect = ", so Claude Code ignores the whole file" if text else ""
            yield IgnoredFile(file.path, f"{error.message}{effect}", error.hint)


def _fault(file: SettingsFile, settings: Settings) -> str | None:
    # According to its docs, a bad value in an administrator's file costs only that key.
    return None if file.path.is_relative_to(managed_folder()) else SCHEMA.first_fault(settings)


def read_settings(env: Env, load: Load = load_settings) -> Settings:
    """All the settings files as one, with objects such as `enabledPlugins` merged by key."""
    return jsonc.merged(in_force(file, load) for file in settings_files(env))


def variables(env: Env, settings: Settings) -> Mapping[str, str]:
    """Claude Code's environment, in which the settings' `env` wins."""
    own = jsonc.table(settings, "env")
    return {**env.variables, **{name: str(value) for name, value in own.items()}}


def is_set(environment: Mapping[str, str], variable: str) -> bool:
    return environment.get(variable, "").strip().lower() in ("1", "true", "yes", "on")


def bundle_disabled_by(env: Env, settings: Settings) -> str | None:
    """The setting or variable that takes away the skills that come with it."""
    if settings.get("disableBundledSkills"):
        return "disableBundledSkills"
    return _NO_BUNDLE if is_set(variables(env, settings), _NO_BUNDLE) else None


def read_state(env: Env) -> Settings:
    """What it remembers: the account, trusted projects and how often each skill was used."""
    return jsonc.read_manifest(env.folder("CLAUDE_CONFIG_DIR", "") / ".claude.json")


def is_trusted(state: Settings, folder: PurePath) -> bool:
    """Whether Claude Code trusts a folder. On Windows its keys have forward slashes."""
    keys = folder.as_posix(), composed(folder.as_posix())
    projects = (jsonc.member(state, "projects", key) for key in keys)
    return any(jsonc.member(project, "hasTrustDialogAccepted") is True for project in projects)


def above_trusted_folder(env: Env) -> list[Path]:
    """If only a part of the project is trusted and it starts there: the folders above that part."""
    state = read_state(env)
    above: list[Path] = []
    for folder in reversed(parents_to_git_root(env, outside_git=True)):
        if is_trusted(state, folder):
            return above
        above.append(folder)
    return []

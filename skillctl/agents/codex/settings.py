"""Which config files Codex reads."""

import os
import string
from collections.abc import Iterable
from contextlib import suppress
from pathlib import Path

from skillctl import fs
from skillctl.agents.shared import system
from skillctl.agents.shared.places import main_checkout
from skillctl.agents.shared.schema import COUNT, FLAG, TEXT, TEXTS, Schema
from skillctl.env import Env
from skillctl.errors import SkillctlError
from skillctl.settingsfile import jsonc
from skillctl.settingsfile.files import Load, Settings, SettingsFile, Syntax, load_settings

_ASCII_LOWER = str.maketrans(string.ascii_uppercase, string.ascii_lowercase)
_SCHEMA = Schema(
    {
        FLAG: "skills.include_instructions features.omit_skill_descriptions",
        COUNT: "skills.max_context_tokens",
        TEXT: "model",
        TEXTS: "project_root_markers",
    }
)


def codex_home(env: Env) -> Path:
    return env.folder("CODEX_HOME", ".codex")


def built_in_folder(env: Env) -> Path:
    return codex_home(env) / "skills" / ".system"


def system_folder(env: Env) -> Path:
    windows = system.program_data(env) / "OpenAI" / "Codex"
    return system.admin_folder(linux="/etc/codex", macos="/etc/codex", windows=windows)


def config_file(env: Env) -> SettingsFile:
    """The user's config, which alone holds rules for single skills."""
    return SettingsFile(codex_home(env) / "config.toml", Syntax.TOML)


def _machine_files(env: Env) -> list[SettingsFile]:
    return [SettingsFile(system_folder(env) / "config.toml", Syntax.TOML), config_file(env)]


def config_files(env: Env) -> list[SettingsFile]:
    """Weakest first: the system's, the user's, then those of the project's trusted folders."""
    files, bases = _machine_files(env), project_bases(env)
    projects = jsonc.table(merged(files), "projects")
    for base in reversed(bases):
        covering = (base, bases[-1], main_checkout(env) or env.repo)
        levels = (_trust_level(projects, str(folder)) for folder in covering)
        if next(filter(None, levels), None) == "trusted" and base / ".codex" != codex_home(env):
            files.append(project_file(base))
    return files


def _trust_level(projects: Settings, folder: str) -> object:
    """A folder's trust. On Windows, Codex writes ASCII letters in lower case and reads any case."""
    if system.is_windows():
        lower = folder.translate(_ASCII_LOWER)
        same = (key for key in projects if key.translate(_ASCII_LOWER) == lower)
        folder = lower if lower in projects else min(same, default=lower)
    return jsonc.member(projects, folder, "trust_level")


def project_file(folder: Path) -> SettingsFile:
    return SettingsFile(folder / ".codex/config.toml", Syntax.TOML, in_project=True)


def merged(files: Iterable[SettingsFile], load: Load = load_settings) -> Settings:
    return jsonc.merged(load_valid(file, load) for file in files)


def deciding_file(files: Iterable[SettingsFile], load: Load, *keys: str) -> SettingsFile | None:
    """The strongest file that has a value at these keys."""
    having = [file for file in files if jsonc.member(load_valid(file, load), *keys) is not None]
    return having[-1] if having else None


def load_valid(file: SettingsFile, load: Load) -> Settings:
    settings = load(file)
    if fault := _SCHEMA.first_fault(settings):
        raise fs.damaged(file.path, fault, "Codex does not start until that is put right")
    return settings


def project_bases(env: Env) -> list[Path]:
    """From the start folder up to the nearest with one of the `project_root_markers`."""
    markers = [".git"]
    with suppress(SkillctlError):  # Reading the on/off rules reports a damaged file.
        markers = merged(_machine_files(env)).get("project_root_markers", markers)
    chain = [env.cwd, *env.cwd.parents]
    marked = (n for n, base in enumerate(chain) if any(os.path.exists(base / m) for m in markers))
    return chain[: next(marked, 0) + 1]

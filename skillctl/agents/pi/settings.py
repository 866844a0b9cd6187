"""pi's settings files, its trust in a project, and the packages that it has installed."""

import glob
import ntpath
import posixpath
from collections.abc import Iterator
from functools import partial
from pathlib import Path
from typing import NamedTuple

from skillctl.agents.shared import system
from skillctl.agents.shared.places import is_path, start_folder
from skillctl.env import Env
from skillctl.patterns import lazy_regex
from skillctl.settingsfile import jsonc
from skillctl.settingsfile.files import (
    IgnoredFile,
    SettingsFile,
    Syntax,
    faulty_files,
    load_settings,
    or_nothing,
    text_for_list,
)

_NPM = lazy_regex(r"npm:\s*(@?[^@]+)")
_GIT = lazy_regex(
    r"(?=git:|https?://|ssh://)(?:git:(?!//))?(?:\w+://)?(?:[^@/]+@)?"
    r"(?P<host>[^/:]+)(?::\d+)?[/:](?P<path>[^@#]+?)(?:\.git)?(?:[@#].*)?"
)


def home(env: Env) -> Path:
    return env.folder("PI_CODING_AGENT_DIR", ".pi/agent")


def user_folders(env: Env) -> list[Path]:
    return [home(env) / "skills", env.home / ".agents/skills"]


def user_file(env: Env) -> SettingsFile:
    return SettingsFile(home(env) / "settings.json", Syntax.JSON)


def project_file(folder: Path) -> SettingsFile:
    return SettingsFile(folder / ".pi" / "settings.json", Syntax.JSON, in_project=True)


def project_files(env: Env) -> list[SettingsFile]:
    """It reads that of the start folder alone."""
    return [project_file(folder) for folder in start_folder(env)]


def honoured_files(env: Env) -> list[SettingsFile]:
    """Strongest first."""
    return [*(project_files(env) if is_trusted(env) else ()), user_file(env)]


def ignored_files(env: Env) -> Iterator[IgnoredFile]:
    return faulty_files([user_file(env), *project_files(env)], partial(text_for_list, "skills"))


def is_trusted(env: Env) -> bool:
    """The nearest decision holds; with none, only a setting can spare the question."""
    decisions = load_settings(SettingsFile(home(env) / "trust.json", Syntax.JSON))
    by_folder = {
        _trust_key(path): decision
        for path, decision in reversed(list(decisions.items()))
        if isinstance(decision, bool)
    }
    for folder in (env.cwd, *env.cwd.parents):
        if (decision := by_folder.get(_trust_key(str(folder)))) is not None:
            return decision
    return or_nothing(load_settings, user_file(env)).get("defaultProjectTrust") == "always"


def _trust_key(path: str) -> str:
    return ntpath.normpath(path).lower() if system.is_windows() else posixpath.normpath(path)


class Package(NamedTuple):
    folder: Path
    file: SettingsFile
    """The settings file that lists it."""
    patterns: list[str] | None
    """Which of its skills that file wants, if not all."""

    def skill_paths(self) -> list[Path]:
        declared = jsonc.member(jsonc.read_manifest(self.folder / "package.json"), "pi")
        if not isinstance(declared, dict):
            return [self.folder / "skills"]
        return [
            self.folder / found
            for entry in filter(is_path, jsonc.strings(declared, "skills"))
            for found in sorted(glob.glob(entry, root_dir=self.folder))
        ]


def packages(env: Env) -> Iterator[Package]:
    for file in honoured_files(env):
        for entry in jsonc.items(or_nothing(load_settings, file), "packages"):
            source = entry.get("source") if isinstance(entry, dict) else entry
            if isinstance(source, str) and is_path(source):
                patterns = jsonc.member(entry, "skills")
                wanted = None if patterns is None else jsonc.strings(patterns)
                yield Package(_installed_at(env, source, file.path.parent), file, wanted)


def _installed_at(env: Env, source: str, base: Path) -> Path:
    if npm := _NPM.match(source):
        return base / "npm" / "node_modules" / npm[1]
    if git := _GIT.fullmatch(source):
        return base / "git" / git["host"] / git["path"]
    return env.expand(source, base)

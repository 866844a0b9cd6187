"""An agent's installed version, as far as the files behind its command show it."""

import os
import shutil
from pathlib import Path
from typing import NamedTuple

from skillctl.env import Env
from skillctl.patterns import lazy_regex
from skillctl.settingsfile import jsonc

# Homebrew, and installers that keep one file for each release.
_VERSION_IN_PATH = lazy_regex(
    r"/(?:Cellar|Caskroom)/[^/]+/(\d+\.[^/_]+)|/versions/(\d+\.\d+\.\d+)$"
)


class Program(NamedTuple):
    """How an agent is installed."""

    command: str
    package: str
    """Its name on npm, or on PyPI."""
    from_pypi: bool = False


def find_command(env: Env, command: str) -> Path | None:
    found = shutil.which(command, path=env.variables.get("PATH", ""))
    return Path(found) if found else None


def installed_version(program: Program, env: Env) -> str | None:
    """The version of the command on PATH, which is never run. None if nothing shows it."""
    if not (command := find_command(env, program.command)):
        return None
    real = Path(os.path.realpath(command))
    if program.from_pypi:
        return _version_in_environment(real.parent.parent, program.package)
    # npm links the command into its package; on Windows it leaves a script beside the packages.
    for folder in (*real.parents[:4], command.parent / "node_modules" / program.package):
        manifest = jsonc.read_manifest(folder / "package.json")
        version = manifest.get("version")
        if manifest.get("name") == program.package and isinstance(version, str) and version:
            return version
    found = _VERSION_IN_PATH.search(real.as_posix())
    return (found[1] or found[2]) if found else None


def _version_in_environment(folder: Path, package: str) -> str | None:
    name = f"site-packages/{package.replace('-', '_')}-*.dist-info"
    found = [*folder.glob(f"lib/*/{name}"), *folder.glob(f"Lib/{name}")]
    return found[0].stem.partition("-")[2] if found else None


def major(version: str) -> str:
    return version.partition(".")[0]

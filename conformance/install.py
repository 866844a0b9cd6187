"""Install an agent's program from npm or PyPI, each in a folder of its own."""

import json
import os
import subprocess
import sys
from pathlib import Path

from conformance.driver import Driver
from conformance.sandbox import InstallError

FOLDER = Path(os.environ.get("CONFORMANCE_CLIS", Path(__file__).parent / ".clis")).resolve()


def pinned(driver: Driver) -> Path:
    """The `node_modules` folder with the driver's version, which is installed if it is missing."""
    return _install(driver, driver.version, FOLDER / driver.id)


def release(driver: Driver, version: str) -> Path:
    """The same for another version, which leaves the pinned one in place."""
    if version == driver.version:
        return pinned(driver)
    return _install(driver, version, FOLDER / "latest" / driver.id)


def newest_version(driver: Driver) -> str:
    if driver.from_pypi:
        return _pip("index", "versions", driver.package).split()[1].strip("()")
    return _npm("view", f"{driver.package}@latest", "version").strip()


def _install(driver: Driver, version: str, prefix: Path) -> Path:
    package, modules = driver.package, prefix / "node_modules"
    if driver.from_pypi:
        return _install_wheels(package, version, prefix)
    manifest = modules / package / "package.json"
    if not manifest.exists() or json.loads(manifest.read_bytes())["version"] != version:
        prefix.mkdir(parents=True, exist_ok=True)
        flags = ["--ignore-scripts", "--save-exact", "--no-audit", "--no-fund"]
        _npm("install", *flags, f"--prefix={prefix}", f"{package}@{version}")
    return modules


def _install_wheels(package: str, version: str, prefix: Path) -> Path:
    """Wheels only, so that no package's own code runs outside the sandbox."""
    if not any(prefix.glob(f"lib/*/site-packages/{package.replace('-', '_')}-{version}.dist-info")):
        _run([sys.executable, "-m", "venv", "--clear", str(prefix)], "venv")
        pip = [str(prefix / "bin/pip"), "install", "--only-binary=:all:", f"{package}=={version}"]
        _run(pip, "pip install")
    return prefix


def _pip(*arguments: str) -> str:
    return _run([sys.executable, "-m", "pip", *arguments], f"pip {arguments[0]}")


def _npm(*arguments: str) -> str:
    command = ["npm", "--no-update-notifier", "--loglevel=error", *arguments]
    return _run(command, f"npm {arguments[0]}")


def _run(command: list[str], what: str) -> str:
    done = subprocess.run(command, capture_output=True, text=True, check=False)
    if done.returncode:
        reason = "\n".join(done.stderr.splitlines()[:3])
        raise InstallError(f"{what} failed: {reason}")
    return done.stdout

"""The operating system, for the profiles. No other module in `agents/` asks which it is."""

import sys
from pathlib import Path

from skillctl.env import Env

NAME: str = sys.platform
"""Read it as `system.NAME`, so that a test can stand in for another system."""


def is_windows() -> bool:
    return NAME == "win32"


def admin_folder(*, linux: str, macos: str, windows: Path | str) -> Path:
    """Where an administrator puts an agent's settings."""
    return Path({"darwin": macos, "win32": windows}.get(NAME, linux))


def program_data(env: Env) -> Path:
    """Windows' folder for the data of all users."""
    return Path(env.variables.get("PROGRAMDATA") or "C:/ProgramData")

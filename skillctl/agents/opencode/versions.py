"""Tell OpenCode 1 from OpenCode 2, which have the same command and the same folders."""

import mmap
import os
from pathlib import Path

from skillctl.agents.opencode.config import data_folder, home
from skillctl.agents.shared.program import Program, find_command, installed_version, major
from skillctl.env import Env

FIRST = Program("opencode", "opencode-ai")
SECOND = Program("opencode", "@opencode/cli")


def has_first(env: Env) -> bool:
    """With no sign of either, it is OpenCode 1. In doubt both count, so that `off` reaches both."""
    if version := _command_major(env):
        return version == "1"
    return not has_second(env) or _first_ran_last(data_folder(env) / "log" / "opencode.log")


def has_second(env: Env) -> bool:
    if _command_major(env) == "2" or find_command(env, "opencode2"):
        return True
    # The service files hold a password, so they are never opened.
    state = env.folder("XDG_STATE_HOME", ".local/state") / "opencode"
    marks = (data_folder(env) / "shell", home(env) / "service.json", state / "service.json")
    return any(map(os.path.lexists, marks))


def _command_major(env: Env) -> str | None:
    version = installed_version(FIRST, env) or installed_version(SECOND, env)
    return version and ("1" if major(version) in ("0", "1") else "2")


def _first_ran_last(log: Path) -> bool:
    """Both log their version. Their database would tell too, but reading it writes files."""
    if not os.path.isfile(log):
        return False
    try:
        with log.open("rb") as file, mmap.mmap(file.fileno(), 0, access=mmap.ACCESS_READ) as text:
            return text.find(b" version=1.", text.rfind(b" version=2.") + 1) >= 0
    except (OSError, ValueError):
        return False

"""Letting the user edit a temporary copy of a file."""

import os
import shlex
import subprocess
import sys
import tempfile
from pathlib import Path

from skillctl.cli.output import can_ask
from skillctl.env import Env
from skillctl.errors import USAGE, SkillctlError


def edit_copy(env: Env, path: str, data: bytes) -> bytes | None:
    """What the user saved; None if the editor failed, which is how one gives up."""
    command = _editor(env)
    with tempfile.TemporaryDirectory(prefix="skillctl-") as folder:
        file = Path(folder, path.rpartition("/")[2])
        file.write_bytes(data)
        try:
            # Standard output may be for JSON alone.
            done = subprocess.run([*command, str(file)], stdout=sys.stderr, check=False)
        except OSError as error:
            message = f"cannot start the editor {command[0]}: {error.strerror}"
            raise SkillctlError("no-editor", message, "set VISUAL or EDITOR") from None
        if done.returncode:
            return None
        return file.read_bytes() if file.exists() else b""


def _editor(env: Env) -> list[str]:
    named = env.variables.get("VISUAL", "").strip() or env.variables.get("EDITOR", "").strip()
    if not named and not can_ask():
        raise SkillctlError(USAGE, "there is no terminal to edit in", "set VISUAL or EDITOR")
    try:
        words = shlex.split(named, posix=os.name != "nt")
    except ValueError as error:
        raise SkillctlError(USAGE, f"cannot read the editor's command, {named}: {error}") from None
    return [word.strip('"') for word in words] or ["notepad" if os.name == "nt" else "vi"]

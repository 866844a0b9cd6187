"""Letting the user edit a copy of a file, without losing what they save."""

import os
import re
import shlex
import shutil
import subprocess
import sys
import tempfile
from pathlib import Path
from typing import NamedTuple

from skillctl.cli.output import can_ask, print_problem
from skillctl.env import Env
from skillctl.errors import USAGE, SkillctlError
from skillctl.files.walk import read_regular
from skillctl.fs import find_program

# An editor such as `code` is a batch file on Windows, so cmd reads the draft's name.
_ODD_IN_NAME = re.compile(r"[^\w.-]")


class _Draft(NamedTuple):
    skill: str
    file: Path
    offered: bytes


class Drafts:
    """The copies that the user edits. On exit, a copy with unapplied work is kept and named."""

    def __init__(self, env: Env) -> None:
        self._env = env
        self._drafts: list[_Draft] = []
        self.applied: set[str] = set()
        """The skills whose update has used what the user saved."""

    def __enter__(self) -> "Drafts":
        return self

    def __exit__(self, *exception: object) -> None:
        for skill, file, offered in self._drafts:
            if skill in self.applied or read_regular(file) in (None, b"", offered):
                shutil.rmtree(file.parent, ignore_errors=True)
            else:
                where = self._env.shorten(file)
                print_problem("warning", f"{skill} is not updated; what you saved is in {where}")

    def edit(self, skill: str, path: str, data: bytes) -> bytes | None:
        """What the user saved; None if the editor failed, which is how one gives up."""
        command = _editor(self._env)
        parent = self._env.state_dir / "drafts"
        parent.mkdir(parents=True, exist_ok=True)
        prefix, name = (_ODD_IN_NAME.sub("_", text) for text in (skill, path.rpartition("/")[2]))
        file = Path(tempfile.mkdtemp(prefix=f"{prefix}-", dir=parent), name)
        file.write_bytes(data)
        self._drafts.append(_Draft(skill, file, data))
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
    default = "notepad" if os.name == "nt" else "vi"
    name, *args = [word.strip('"') for word in words] or [default]
    if program := name if os.path.dirname(name) else find_program(name):
        return [program, *args]
    message = f"cannot start the editor {name}: it is not on PATH"
    raise SkillctlError("no-editor", message, "set VISUAL or EDITOR")

"""Running the user's git on a scratch repository: scrubbed, timed, its errors explained."""

import os
import re
import signal
import subprocess
import sys
import tempfile
from collections.abc import Callable, Iterable, Iterator
from contextlib import contextmanager, suppress
from dataclasses import dataclass
from importlib.util import find_spec, module_from_spec
from pathlib import Path
from typing import IO, BinaryIO

from skillctl.errors import SkillctlError
from skillctl.install.source import Source
from skillctl.state.syntax import without_credentials

REMOTE = "skillctl-source"

Jobs = Iterable[Callable[[], object]]

# Inside a git hook these point at the user's own repository, which must not be written to.
_LOCATING = (
    "GIT_ALTERNATE_OBJECT_DIRECTORIES",
    "GIT_COMMON_DIR",
    "GIT_DEFAULT_HASH",
    "GIT_DIR",
    "GIT_GRAFT_FILE",
    "GIT_INDEX_FILE",
    "GIT_NAMESPACE",
    "GIT_OBJECT_DIRECTORY",
    "GIT_PREFIX",
    "GIT_QUARANTINE_PATH",
    "GIT_SHALLOW_FILE",
    "GIT_WORK_TREE",
)
_SETTINGS = (
    f"core.hooksPath={os.devnull}",
    "core.fsync=none",
    "fetch.unpackLimit=1",
    "gc.auto=0",
    "maintenance.auto=false",
    "protocol.ext.allow=never",
)
# A trace of every object would fill the pipe for errors while the contents are being read.
_VARIABLES = {"GIT_NO_LAZY_FETCH": "1", "GIT_TRACE_PACK_ACCESS": "0"}
_DENIED = re.compile(
    r"could not read (Username|Password)|Authentication failed|Permission denied \(|"
    r"returned error: 40[13]|Host key verification failed"
)


class GitFailed(SkillctlError):
    """git ran and refused. `said` is its own text, without credentials."""

    def __init__(self, source: Source, said: str) -> None:
        lines = [line.strip() for line in said.splitlines()]
        causes = [line for line in lines if line and not line.startswith(("warning:", "hint:"))]
        cause = re.sub(
            r"^(fatal|error): (unable to access '.*?': )?", "", [*causes, "git failed"][0]
        )
        code, hint = "unreachable", "check the address and the network"
        if _DENIED.search(said):
            code, cause = "no-access", f"it is private, or does not exist ({cause})"
            hint = "check the address; for a private one, set up a git credential helper or ssh key"
        elif re.search(r"No space left|File too large|quota exceeded", said):
            code, hint = "io", f"free some space in {tempfile.gettempdir()}"
        super().__init__(code, f"cannot fetch {source}: {cause}", hint)
        self.said = said


@dataclass(frozen=True, eq=False, repr=False)
class Git:
    folder: Path
    """The scratch repository. It is bare: with no checkout, no filter runs and no byte changes."""
    source: Source
    timeout: float
    interactive: bool

    def run(self, *args: str, stdin: BinaryIO | None = None, meanwhile: Jobs = ()) -> str:
        """Run a command to its end. Do one job `meanwhile`, and more for as long as it runs."""
        with self.start(*args, stdin=stdin) as process:
            for job in meanwhile:
                job()
                if process.poll() is not None:
                    break
            try:
                out, err = process.communicate(timeout=self.timeout)
            except subprocess.TimeoutExpired:
                message = f"cannot fetch {self.source}: git passed the limit of {self.timeout:g} s"
                hint = "try again, or allow more seconds with SKILLCTL_GIT_TIMEOUT"
                raise SkillctlError("timeout", message, hint) from None
        if process.returncode:
            raise self.failure(err)
        return os.fsdecode(out)

    @contextmanager
    def start(
        self, *args: str, stdin: BinaryIO | None = None
    ) -> Iterator["subprocess.Popen[bytes]"]:
        """A running command, which is ended on leaving the block."""
        # The URL is a setting of this run only, so that its password never reaches the disk.
        settings = (*_SETTINGS, f"remote.{REMOTE}.url={self.source.address}")
        options = [word for setting in settings for word in ("-c", setting)]
        with _scrubbed_environment():
            handle = self._execute([f"--git-dir={self.folder}", *options, *args], stdin)
        process: subprocess.Popen[bytes] = handle.proc  # type: ignore[attr-defined]
        try:
            yield process
        finally:
            self._end(process)

    def failure(self, stderr: bytes) -> GitFailed:
        return GitFailed(self.source, without_credentials(stderr.decode(errors="replace")))

    def _execute(self, args: list[str], stdin: BinaryIO | None) -> object:
        _skip_the_rest_of_gitpython()
        from git import cmd, exc

        quiet = {"GIT_TERMINAL_PROMPT": "0", "GCM_INTERACTIVE": "never"}
        try:
            return cmd.Git(self.folder).execute(
                ["git", *args],
                as_process=True,
                istream=stdin or subprocess.PIPE,
                env=_VARIABLES | ({} if self.interactive else quiet),
                # In a session of its own, ssh finds no terminal to ask on.
                start_new_session=not self.interactive,
            )
        except exc.GitCommandNotFound:
            message = f"git is needed to fetch {self.source}"
            raise SkillctlError("no-git", message, "install git and put it on PATH") from None

    def _end(self, process: "subprocess.Popen[bytes]") -> None:
        if process.poll() is None:
            with suppress(OSError):  # It may have just ended by itself.
                if sys.platform != "win32" and not self.interactive:
                    os.killpg(process.pid, signal.SIGKILL)
                else:
                    process.terminate()
            process.wait()
        for pipe in filter(None, (process.stdin, process.stdout, process.stderr)):
            with suppress(OSError):
                pipe.close()


def pipes(process: "subprocess.Popen[bytes]") -> tuple[IO[bytes], IO[bytes], IO[bytes]]:
    assert process.stdin and process.stdout and process.stderr  # noqa: PT018
    return process.stdin, process.stdout, process.stderr


def _skip_the_rest_of_gitpython() -> None:
    """Let `git.cmd` load without its packages' `__init__` files, which would delay every fetch.

    They load the whole object model and run git twice: two thirds of the import's time.
    """
    for package in ("git", "gitdb"):
        if package not in sys.modules and (spec := find_spec(package)):
            sys.modules[package] = module_from_spec(spec)


@contextmanager
def _scrubbed_environment() -> Iterator[None]:
    """GitPython can add variables to the process's own, but cannot take any away."""
    hidden = {name: os.environ.pop(name) for name in _LOCATING if name in os.environ}
    try:
        yield
    finally:
        os.environ.update(hidden)

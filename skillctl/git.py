"""Finding the user's git and running it. No other module starts git."""

import os
import re
import signal
import sys
from collections.abc import Callable, Iterator, Mapping
from contextlib import contextmanager, suppress
from io import BytesIO
from typing import TYPE_CHECKING, NamedTuple

from skillctl.fs import StrPath, find_program
from skillctl.patterns import lazy_regex

if TYPE_CHECKING:
    from subprocess import Popen

# Inside a git hook these describe the user's own repository, which must not be written to.
_HOOK_VARIABLES = (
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
# Warnings of git and ssh, and the empty lines and rules of a server's banner.
_NOISE = lazy_regex(r"(?:remote:)?\W*\Z|(?:remote: )?(?:warning|hint):|\*\* |@ ", re.I)
_LABEL = lazy_regex(r"\A(?:(?:remote|fatal|error): )+(?:unable to access '.*?': )?", re.I)
_NO_REMOTE = "fatal: Could not read from remote repository."


class Mode(NamedTuple):
    """A way of running git."""

    inherits: Callable[[str], bool]
    """Which of this process's `GIT_` variables git is given."""
    settings: tuple[str, ...]
    variables: Mapping[str, str] = {}
    seconds: float = 600.0
    memory: int | None = None
    """The most bytes that git may take. Only Linux can enforce it."""
    own_session: bool = False
    is_remote: bool = False


# A repository's own config could otherwise name a program for git to start.
USERS_SETTINGS = Mode(lambda name: name.startswith("GIT_CONFIG"), ("core.fsmonitor=false",))


def isolated(empty_home: StrPath, *settings: str, seconds: float, memory: int) -> Mode:
    """A mode in which git reads none of the user's or the system's settings and attributes."""
    variables = dict.fromkeys(("HOME", "XDG_CONFIG_HOME"), os.fspath(empty_home))
    variables |= {"GIT_CONFIG_NOSYSTEM": "1", "GIT_ATTR_NOSYSTEM": "1"}
    return Mode(lambda _: False, settings, variables, seconds, memory)


def fetching(repository: str, *settings: str, seconds: float, interactive: bool) -> Mode:
    """The mode for fetching.

    Git gets the user's credentials and proxies, and writes only to this bare repository.
    """
    settings += (
        f"core.hooksPath={os.devnull}",
        "core.fsync=none",
        "fetch.unpackLimit=1",
        "gc.auto=0",
        "maintenance.auto=false",
        "protocol.ext.allow=never",
    )
    # A trace of every object would fill the pipe for errors while the contents are being read.
    variables = {"GIT_DIR": repository, "GIT_NO_LAZY_FETCH": "1", "GIT_TRACE_PACK_ACCESS": "0"}
    if not interactive:
        variables |= {"GIT_TERMINAL_PROMPT": "0", "GCM_INTERACTIVE": "never"}
        if sys.platform == "win32":  # ssh would wait for an answer on a hidden console.
            variables["SSH_ASKPASS_REQUIRE"] = "force"
    return Mode(
        lambda name: name not in _HOOK_VARIABLES,
        settings,
        variables,
        seconds,
        own_session=not interactive,  # In a session of its own, ssh finds no terminal to ask on.
        is_remote=True,
    )


class GitError(Exception):
    """Git failed. The message is the cause, in one line."""

    def __init__(self, stderr: str) -> None:
        super().__init__(cause_in(stderr))
        self.stderr = stderr


class GitMissing(GitError):
    def __init__(self) -> None:
        super().__init__("git is not installed")


class GitTimeout(GitError):
    def __init__(self, seconds: float) -> None:
        super().__init__(f"git took over {seconds:g} seconds")


def cause_in(stderr: str) -> str:
    """The line of git's error text that says what went wrong."""
    lines = [line for line in map(str.strip, stderr.splitlines()) if not _NOISE.match(line)]
    if _NO_REMOTE in lines[1:]:
        # ssh may print a server's greeting first, so its cause comes last.
        lines = lines[: lines.index(_NO_REMOTE)]
        lines = [line for line in lines if _LABEL.match(line)] or lines[-1:]
    return _LABEL.sub("", lines[0]) if lines else "git failed"


def batch_contents(output: bytes) -> Iterator[bytes | None]:
    """Each object's bytes in the output of `git cat-file --batch`; None for a missing one."""
    replies = BytesIO(output)
    while header := replies.readline():
        size = header.split()[-1]
        yield replies.read(int(size) + 1)[:-1] if size.isdigit() else None


def git_program() -> str | None:
    return find_program("git.exe" if sys.platform == "win32" else "git")


def run_git(mode: Mode, folder: StrPath, *args: str, stdin: bytes = b"") -> bytes:
    """What a command prints. Raises `GitError`, or `OSError` if git cannot be started."""
    from subprocess import TimeoutExpired  # Slow to load, and `list` never runs git.

    with running_git(mode, folder, *args) as process:
        try:
            stdout, stderr = process.communicate(stdin, mode.seconds)
        except TimeoutExpired:
            raise GitTimeout(mode.seconds) from None
    if process.returncode:
        raise GitError(stderr.decode(errors="replace"))
    return stdout


@contextmanager
def running_git(mode: Mode, folder: StrPath, *args: str) -> Iterator["Popen[bytes]"]:
    """A command with three pipes and no time limit, which is ended on leaving the block."""
    from subprocess import PIPE, Popen

    if (program := git_program()) is None:
        raise GitMissing
    settings = (*mode.settings, "core.longpaths=true")  # Only Git for Windows reads the last.
    command = [program, *(word for setting in settings for word in ("-c", setting)), *args]
    env, own_session = _environment(mode), mode.own_session
    # GitPython cannot take a variable away, and takes longer to load than a local command to run.
    # On Windows it starts git with no console, on which ssh could ask and Ctrl-C would arrive.
    needs_console = sys.platform == "win32" and not own_session
    if mode.is_remote and env.keys() >= os.environ.keys() and not needs_console:
        from git.cmd import Git  # It fails to load where git is not installed.

        handle = Git(folder).execute(
            command, as_process=True, istream=PIPE, env=env, start_new_session=own_session
        )
        assert handle.proc
        process = handle.proc
    else:
        process = Popen(
            command,
            cwd=folder,
            env=env,
            stdin=PIPE,
            stdout=PIPE,
            stderr=PIPE,
            start_new_session=own_session,
        )
    with process:
        try:
            if mode.memory:
                _limit_memory(process.pid, mode.memory)
            yield process
        except BaseException:
            if process.poll() is None:
                _end_helpers(process.pid, mode)
            raise
        finally:
            if process.poll() is None:
                _end(process, mode)


def _environment(mode: Mode) -> dict[str, str]:
    inherited = {
        name: value
        for name, value in os.environ.items()
        if not name.startswith("GIT_") or mode.inherits(name)
    }
    return {**inherited, **mode.variables, "LANGUAGE": "C", "LC_ALL": "C"}


def _limit_memory(process_id: int, most: int) -> None:
    if sys.platform == "linux":
        import resource  # Windows has no such module.

        with suppress(OSError):  # It has ended, or has a lower limit.
            resource.prlimit(process_id, resource.RLIMIT_DATA, (most, most))


def _end(process: "Popen[bytes]", mode: Mode) -> None:
    with suppress(OSError):  # It may have just ended by itself.
        if mode.own_session and sys.platform != "win32":
            os.killpg(process.pid, signal.SIGKILL)
        elif mode.is_remote:
            process.terminate()
        else:
            process.kill()


def _end_helpers(git_pid: int, mode: Mode) -> None:
    """End the programs that git started, such as an ssh that would go on waiting for the server."""
    import subprocess

    if sys.platform == "win32":  # On Windows, the git on PATH only launches the real one.
        name, args = "taskkill.exe", ["/F", "/T", "/PID"]
    elif mode.is_remote and not mode.own_session:
        name, args = "pkill", ["-P"]
    else:
        return
    if program := find_program(name):
        with suppress(OSError):
            subprocess.run([program, *args, str(git_pid)], capture_output=True, check=False)

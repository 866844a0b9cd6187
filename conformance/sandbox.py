"""A throw-away home and project, and how to run a program inside them."""

import json
import os
import re
import shutil
import signal
import subprocess
import tempfile
from collections.abc import Iterator, Mapping, Sequence
from contextlib import contextmanager
from dataclasses import dataclass, field
from pathlib import Path
from typing import Any

TIMEOUT_SECONDS = 300
NODE = shutil.which("node") or "node"

# Only the loopback device exists, and whatever a program starts ends when the program does.
_NAMESPACES = ["--map-root-user", "--net", "--pid", "--fork", "--kill-child", "--mount-proc"]
# The machine's own system-wide agent settings are covered with empty folders, or with those in the
# sandbox's `etc`. The mounts exist only for the program.
_PREPARE = """
/sbin/ip link set lo up || exit
[ ! -d "$0" ] || mount -t overlay -o "lowerdir=$0:/etc" none /etc || exit
for name in claude-code codex gemini-cli opencode kilo qwen-code ampcode factory hermes; do
  [ ! -d /etc/$name ] || mount -t tmpfs none /etc/$name || exit
  [ ! -d "$0/$name" ] || mount --bind "$0/$name" /etc/$name || exit
done
"$@"
"""

Command = Sequence[str | Path]


class ProgramError(Exception):
    """A real program gave no answer."""


class InstallError(ProgramError):
    """A release is not to be had for this machine."""


@dataclass(frozen=True)
class Link:
    """A symlink to a path below the sandbox's root."""

    target: str


Tree = Mapping[str, str | bytes | Link]


@contextmanager
def temporary_root() -> Iterator[Path]:
    with tempfile.TemporaryDirectory() as root:
        yield Path(root).resolve()


@dataclass(frozen=True)
class Sandbox:
    """`root` holds everything. In a text file or a variable, `$ROOT` stands for it."""

    root: Path
    start: str = "project"
    variables: Mapping[str, str] = field(default_factory=dict)
    built_in: tuple[str, ...] = ()
    touches: tuple[str, ...] = ()
    headless: bool = False
    """These three are the scenario's, for the driver."""

    @property
    def cwd(self) -> Path:
        return self.root / self.start

    @property
    def environment(self) -> dict[str, str]:
        own = {name: self.expand(value) for name, value in self.variables.items()}
        home = dict.fromkeys(["HOME", "USERPROFILE"], str(self.root / "home"))
        return {**home, "NO_COLOR": "1", "DO_NOT_TRACK": "1", **own}

    def build(self, tree: Tree) -> None:
        (self.root / "home").mkdir(parents=True, exist_ok=True)
        self.cwd.mkdir(parents=True, exist_ok=True)
        for name, content in tree.items():
            path = self.root / name
            path.parent.mkdir(parents=True, exist_ok=True)
            if isinstance(content, Link):
                target = self.root / content.target
                path.symlink_to(target, target_is_directory=not target.suffix)
            elif isinstance(content, bytes):
                path.write_bytes(content)
            else:
                path.write_bytes(self.expand(content).encode())

    def key(self, path: str, name: str) -> str:
        """Identify a skill in a way that every program's listing allows.

        Only some resolve links, and Copilot gives just the folder of a one-file command.
        """
        given = self.cwd / path
        folder = given if given.is_dir() else given.parent
        key = folder.resolve().relative_to(self.root).as_posix()
        return key if (folder / "SKILL.md").exists() else f"{key} {name}"

    def run(self, command: Command, variables: Mapping[str, str], stdin: str = "") -> str:
        """Run a command offline and return what it printed."""
        # Node and Bun can exit before a pipe has drained, so the output goes to a file.
        with tempfile.TemporaryFile() as output:
            done = subprocess.run(
                self._offline(command, variables),
                cwd=self.cwd,
                input=stdin.encode(),
                stdout=output,
                stderr=subprocess.PIPE,
                check=False,
            )
            if done.returncode:
                reason = done.stderr.decode(errors="replace")[-1000:]
                raise ProgramError(f"exit {done.returncode}: {reason}")
            output.seek(0)
            return output.read().decode(errors="replace")

    def call(self, command: Command, variables: Mapping[str, str], messages: Sequence[Any]) -> Any:
        """Send JSON-RPC messages to a server on stdio, and return its result for the last one.

        A message with an `id` is answered before the next is sent.
        """
        pipe, reply = subprocess.PIPE, {}
        offline = self._offline(command, variables)
        with subprocess.Popen(
            offline,
            cwd=self.cwd,
            stdin=pipe,
            stdout=pipe,
            stderr=subprocess.DEVNULL,
            process_group=0,
        ) as server:
            assert server.stdin
            assert server.stdout
            received = (json.loads(line) for line in server.stdout if line.startswith(b"{"))
            replies = (message for message in received if "method" not in message)
            try:
                for message in messages:
                    server.stdin.write(json.dumps(message).encode() + b"\n")
                    server.stdin.flush()
                    if "id" in message:
                        reply = next((r for r in replies if r.get("id") == message["id"]), {})
                        if "result" not in reply:
                            raise ProgramError(f"no answer to {message['method']}: {reply}")
            finally:
                os.killpg(server.pid, signal.SIGKILL)
        return reply["result"]

    def _offline(self, command: Command, variables: Mapping[str, str]) -> list[str]:
        """Wrap a command so that it has no network and sees only the sandbox's variables."""
        (temporary := self.root / "tmp").mkdir(exist_ok=True)
        environment = {"PATH": os.defpath, "TMPDIR": temporary, **variables, **self.environment}
        assignments = [f"{name}={value}" for name, value in environment.items()]
        isolate = ["timeout", "--signal=KILL", str(TIMEOUT_SECONDS), "unshare", *_NAMESPACES]
        prepare = ["env", "-i", *assignments, "sh", "-c", _PREPARE, str(self.root / "etc")]
        return [*isolate, *prepare, *map(str, command)]

    def contract(self, text: str) -> str:
        """The inverse of `expand`. A Windows path, as JSON or TOML writes it, gets `/` too."""
        escaped = re.escape(str(self.root).replace("\\", "\\\\"))
        text = re.sub(rf'{escaped}[^"]*', lambda path: path[0].replace("\\\\", "/"), text)
        return text.replace(self.root.as_posix(), "$ROOT")

    def expand(self, text: str) -> str:
        return text.replace("$ROOT", self.root.as_posix())

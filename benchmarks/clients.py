"""What a user of `serve`, `ui` or the library does first, as a process that can be timed."""

import json
import os
import pty
import subprocess
import sys
from pathlib import Path

SKILLCTL = str(Path(sys.executable).with_name("skillctl"))


def serve(name: str) -> None:
    """Start the server, list its tools and its prompts, and use one skill."""
    pipes = {"stdin": subprocess.PIPE, "stdout": subprocess.PIPE, "encoding": "utf-8"}
    with subprocess.Popen([SKILLCTL, "serve"], **pipes) as server:

        def ask(method: str, **params: object) -> None:
            request = {"jsonrpc": "2.0", "id": 1, "method": method, "params": params}
            print(json.dumps(request), file=server.stdin, flush=True)
            if "result" not in (reply := json.loads(server.stdout.readline())):
                sys.exit(f"{method}: {reply}")

        client = {"name": "benchmark", "version": "0"}
        ask("initialize", protocolVersion="2024-11-05", capabilities={}, clientInfo=client)
        print('{"jsonrpc": "2.0", "method": "notifications/initialized"}', file=server.stdin)
        ask("tools/list")
        ask("prompts/list")
        ask("prompts/get", name=name)


def ui(name: str) -> None:
    """Open the screen, wait until it shows the first skill, and leave."""
    ours, theirs = pty.openpty()
    terminal = {"stdin": theirs, "stdout": theirs, "stderr": theirs}
    variables = {**os.environ, "TERM": "xterm", "COLUMNS": "80", "LINES": "24"}
    with subprocess.Popen([SKILLCTL, "ui"], env=variables, **terminal) as program:
        os.close(theirs)
        screen = b""
        while name[:10].encode() not in screen:
            screen += os.read(ours, 65536)
        os.write(ours, b"q")
        try:
            while os.read(ours, 65536):
                pass
        except OSError:  # Linux's way to say that the other end has closed.
            pass
    sys.exit(program.returncode)


def library(name: str) -> None:
    """Read the skills, and make both prompts."""
    import skillctl

    catalog = skillctl.discover()
    skillctl.catalog_prompt(catalog.enabled())
    skillctl.skill_prompt(catalog, name)


if __name__ == "__main__":
    {"serve": serve, "ui": ui, "library": library}[sys.argv[1]](sys.argv[2])

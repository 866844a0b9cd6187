import json
import os
from pathlib import Path

import pytest

from tests.helpers import Link, write_tree


@pytest.fixture
def loads(cli, home):
    """What an agent loads, as {its name for the skill: the path below the test's folder}."""

    def ask(agent, *before):
        result = cli(*before, "list", "--agent", agent, "--json")
        assert result.code == 0, result.err
        prefix = f"{home.parent}{os.sep}"
        paths = {skill["name"]: skill["path"] for skill in result.json["skills"]}
        return {name: Path(path.removeprefix(prefix)).as_posix() for name, path in paths.items()}

    return ask


@pytest.fixture
def verdict(cli):
    """An agent's verdict on one skill, with the reason."""

    def ask(agent, skill):
        shown = cli("show", skill, "--agent", agent, "--json").json["skill"]
        return shown["agents"][agent], shown["reasons"][agent]["reason"]

    return ask


@pytest.fixture
def install_command(home, monkeypatch):
    """Put a command on PATH, linked into its package as npm does it."""

    def install(command, package, version):
        folder = home / "npm/lib/node_modules" / package
        manifest = json.dumps({"name": package, "version": version})
        write_tree(folder, {"package.json": manifest, "bin/program": ""})
        (folder / "bin/program").chmod(0o755)
        write_tree(home, {f"npm/bin/{command}": Link(folder / "bin/program")})
        monkeypatch.setenv("PATH", str(home / "npm/bin"), prepend=os.pathsep)

    return install

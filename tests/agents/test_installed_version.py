"""`agents` says when the installed program is of another major version than the verified one."""

import os

import pytest

from skillctl.agents import AGENTS, VERIFIED
from tests.helpers import EXE, Link, write_tree

GEMINI = AGENTS["gemini"]


@pytest.fixture(autouse=True)
def detected(home):
    (home / ".gemini").mkdir()


def installed(cli):
    agents = cli("agents", "--json").json["agents"]
    return next(agent["installed"] for agent in agents if agent["id"] == "gemini")


def test_every_agent_that_was_run_names_its_program():
    # Cursor was run through its SDK, whose versions are not those of its editor or its command.
    assert [agent.id for agent in VERIFIED if not agent.program] == ["cursor"]


def test_another_major_version_is_pointed_out(cli, install_command):
    install_command("gemini", "@google/gemini-cli", "9.1.0")
    assert installed(cli) == {"version": "9.1.0", "same_major": False}
    assert f"is at version 9.1.0, but skillctl knows {GEMINI.version}" in cli("agents").text


def test_the_same_major_version_gets_no_remark(cli, install_command):
    version = GEMINI.version.partition(".")[0] + ".999.0"
    install_command("gemini", "@google/gemini-cli", version)
    assert installed(cli) == {"version": version, "same_major": True}
    assert version not in cli("agents").text


@pytest.mark.parametrize(("package", "version"), [("other", "9.0.0"), ("@google/gemini-cli", 9)])
def test_a_manifest_that_is_not_the_agents_shows_nothing(package, version, cli, install_command):
    install_command("gemini", package, version)
    assert installed(cli) is None


@pytest.mark.parametrize(
    ("program", "version"),
    [
        ("Cellar/gemini-cli/9.1.0_1/bin/gemini", "9.1.0"),
        ("share/gemini/versions/9.1.0", "9.1.0"),
        ("pyenv/versions/3.12.1/bin/gemini", None),
    ],
)
def test_a_version_in_the_commands_real_path_counts(program, version, home, cli, monkeypatch):
    write_tree(home, {program: "", f"bin/gemini{EXE}": Link(home / program)})
    (home / program).chmod(0o755)
    monkeypatch.setenv("PATH", str(home / "bin"), prepend=os.pathsep)
    assert (installed(cli) or {}).get("version") == version


def test_a_python_programs_version_comes_from_its_environment(home, cli, monkeypatch):
    files = {
        ".hermes/package.json": '{"name": "hermes-agent", "version": "1.0.0"}',
        ".hermes/venv/lib/python3.12/site-packages/hermes_agent-0.20.1.dist-info/METADATA": "",
        ".hermes/venv/bin/hermes": "",
        f"bin/hermes{EXE}": Link(home / ".hermes/venv/bin/hermes"),
    }
    write_tree(home, files)
    (home / f"bin/hermes{EXE}").chmod(0o755)
    monkeypatch.setenv("PATH", str(home / "bin"), prepend=os.pathsep)
    agents = {agent["id"]: agent for agent in cli("agents", "--json").json["agents"]}
    assert agents["hermes"]["installed"] == {"version": "0.20.1", "same_major": True}

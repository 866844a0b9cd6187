"""Where agents keep things on Windows and macOS. Only the system's name is stood in for."""

import json
from pathlib import Path, PureWindowsPath

import pytest

from skillctl.agents import claude_code, codex, gemini, goose, hermes, opencode, pi
from skillctl.agents.shared import system
from skillctl.agents.shared.file_reads import files_printed
from skillctl.env import Env
from tests.helpers import write_skill, write_tree

SUPPORT = "/Library/Application Support"


@pytest.fixture
def on(monkeypatch):
    return lambda name: monkeypatch.setattr(system, "NAME", name)


def loaded(cli, agent):
    result = cli("list", "--agent", agent, "--json")
    assert result.code == 0
    return [skill["name"] for skill in result.json["skills"] if skill["agents"][agent] == "on"]


@pytest.mark.parametrize(
    ("name", "folders"),
    [
        ("linux", ["/etc/claude-code", "/etc/codex", "/etc/gemini-cli", "/etc/opencode"]),
        (
            "darwin",
            [f"{SUPPORT}/ClaudeCode", "/etc/codex", f"{SUPPORT}/GeminiCli", f"{SUPPORT}/opencode"],
        ),
        (
            "win32",
            [
                "C:/Program Files/ClaudeCode",
                "D:/Data/OpenAI/Codex",
                "C:/ProgramData/gemini-cli",
                "D:/Data/opencode",
            ],
        ),
    ],
)
def test_an_administrators_folders(on, monkeypatch, name, folders):
    on(name)
    monkeypatch.setenv("PROGRAMDATA", "D:/Data")
    env = Env.from_process()
    assert [
        claude_code.settings.managed_folder(),
        codex.settings.system_folder(env),
        gemini._system_folder(),
        opencode.config.system_folder(env, "opencode"),
    ] == list(map(Path, folders))


@pytest.mark.parametrize(
    ("agent", "name", "folder"),
    [
        (goose, "win32", "AppData/Roaming/Block/goose/config"),
        (goose, "darwin", ".config/goose"),
        (hermes, "win32", "AppData/Local/hermes"),
        (hermes, "darwin", ".hermes"),
        (opencode, "win32", ".config/opencode"),
        (opencode, "darwin", ".config/opencode"),
    ],
)
def test_the_users_folder(cli, on, home, agent, name, folder):
    on(name)
    write_skill(home / folder / "skills", "mine")
    assert agent.PROFILE.user_folder(Env.from_process()) == home / folder
    assert loaded(cli, agent.PROFILE.id) == ["mine"]


@pytest.mark.parametrize(("name", "is_trusted"), [("win32", True), ("darwin", False)])
def test_codex_and_pi_ignore_the_case_of_a_trusted_folder_on_windows(
    on, home, project, name, is_trusted
):
    on(name)
    key = str(project.with_name("PROJECT"))
    write_tree(
        home,
        {
            ".codex/config.toml": f"[projects.'{key}']\ntrust_level = 'trusted'\n",
            ".pi/agent/trust.json": json.dumps({key: True}),
        },
    )
    env = Env.from_process()
    assert any(file.in_project for file in codex.settings.config_files(env)) == is_trusted
    assert pi.settings.is_trusted(env) == is_trusted


def test_claude_code_keeps_a_trusted_folder_with_forward_slashes():
    state = {"projects": {"C:/Users/Zoé Test/app": {"hasTrustDialogAccepted": True}}}
    assert claude_code.settings.is_trusted(state, PureWindowsPath(r"C:\Users\Zoé Test\app"))
    assert not claude_code.settings.is_trusted(state, PureWindowsPath(r"C:\Users\Zoé Test"))


@pytest.mark.parametrize("start", ["$HOME", "$env:USERPROFILE", "%UserProfile%"])
def test_a_skill_read_in_powershell_or_cmd_counts_as_used(home, project, start):
    command = f'Get-Content -Raw "{start}\\skills/a/SKILL.md"'
    assert list(files_printed(command, project)) == [home / "skills/a/SKILL.md"]

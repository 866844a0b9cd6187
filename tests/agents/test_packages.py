"""Skills that belong to one package of a monorepo."""

import json
import os

import pytest

from tests.helpers import git, write_skill, write_tree

WEB = "packages/web"


@pytest.fixture
def claude(home):
    (home / ".claude").mkdir()


@pytest.mark.usefixtures("claude")
def test_claude_code_knows_a_packages_skill_from_the_root(project, cli, verdict):
    write_skill(project / WEB / ".claude/skills")
    why = f"it waits until a file in {os.path.normpath(WEB)} is touched"
    assert verdict("claude-code", "demo") == ("conditional", why)
    assert "claude-code (only on a condition)" in cli("list").text
    assert cli("list", "--json").json["totals"]["claude-code"] == 0
    assert cli("off", "demo").code == 0
    assert verdict("claude-code", "demo")[0] == "manual"


def test_a_deep_package_is_known_once_git_tracks_it(project, loads):
    write_skill(project / "a/b/c/d/e/.claude/skills")
    assert loads("claude-code") == {}
    git(project, "add", ".")
    assert list(loads("claude-code")) == ["demo"]
    assert list(loads("claude-code", "-C", project / "a/b")) == ["demo"]
    (project / "other").mkdir()
    assert loads("claude-code", "-C", project / "other") == {}


@pytest.mark.parametrize(
    "change",
    [
        ["--index-version", "2"],
        ["--index-version", "4"],
        ["--split-index"],
        ["--skip-worktree", "a/b/c/d/.claude/skills/demo/SKILL.md"],
        ["--assume-unchanged", "a/b/c/d/.claude/skills/demo/SKILL.md"],
    ],
)
def test_a_deep_package_is_found_in_every_kind_of_index(change, project, loads):
    write_skill(project / "a/b/c/d/.claude/skills")
    write_tree(project, {"a/b/c/d/.claude/settings.json": "{}"})
    git(project, "add", ".")
    git(project, "update-index", *change)
    assert list(loads("claude-code")) == ["demo"]


def test_a_tracked_package_is_found_without_starting_git(project, loads, monkeypatch):
    write_skill(project / "a/b/c/d/.claude/skills")
    # This path is 47 bytes long, and the index stores that number as the byte of a slash.
    write_skill(project / ".claude/skills", "x" * 23)
    git(project, "add", ".")
    monkeypatch.setenv("PATH", "")
    assert sorted(loads("claude-code")) == ["demo", "x" * 23]


def test_a_package_that_git_ignores_is_left_out(project, loads):
    write_skill(project / "build/.claude/skills")
    write_tree(project, {".gitignore": "build\n"})
    assert loads("claude-code") == {}


def test_a_large_project_is_not_walked(project, loads, monkeypatch):
    write_tree(project, {f"src/{a}/{b}/deep/file": "" for a in range(30) for b in range(30)})
    listed, scandir = [], os.scandir
    monkeypatch.setattr(os, "scandir", lambda path: listed.append(path) or scandir(path))
    assert loads("claude-code") == {}
    assert 0 < len(listed) < 300


@pytest.mark.parametrize("agent", ["gemini", "qwen"])
def test_off_writes_the_settings_of_the_package_that_has_the_skill(
    agent, project, cli, monkeypatch
):
    monkeypatch.setenv("GEMINI_CLI_TRUST_WORKSPACE", "true")
    write_skill(project / WEB / ".agents/skills")
    monkeypatch.chdir(project / WEB)
    result = cli("off", "demo", "--agent", agent, "--json").json["skills"][0]["agents"][agent]
    assert (result["verdict"], result["reason"]) == ("off", None)
    settings = project / WEB / f".{agent}/settings.json"
    assert json.loads(settings.read_text("utf-8"))["skills"] == {"disabled": ["demo"]}
    assert not (project / f".{agent}").exists()
    assert cli("reset", "demo", "--agent", agent).code == 0
    assert not settings.exists()

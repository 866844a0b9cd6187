"""Keeping the agents in line with the choices: what sync repairs, and what doctor finds."""

import json

import pytest

from skillctl.catalog.snapshot import Snapshot
from skillctl.choices import drift
from skillctl.env import Env
from skillctl.state.scopes import Scope
from tests.helpers import CONFIG, read_tree, remove_tree, split_command, write_skill, write_tree

pytestmark = pytest.mark.usefixtures("skills")

PROJECT = ".skillctl/skills.json"


def here():
    return Snapshot(Env.from_process())


def drifted(*scopes):
    found = [d for scope in scopes or (Scope.PROJECT, Scope.GLOBAL) for d in drift(here(), scope)]
    return [(d.name, d.agent and d.agent.id, d.repairable) for d in found]


def test_reset_undoes_one_scopes_choice_about_a_skill_that_is_gone(cli, project, snapshot):
    cli("off", "mine")
    before = snapshot()
    folder = write_skill(project / ".agents/skills", "gone")
    cli("off", "gone")
    remove_tree(folder)
    assert cli("reset", "gone", "--global").code == 1
    assert cli("reset", "gone", "--project").code == 0
    assert json.loads((project / PROJECT).read_text("utf-8"))["off"] == []
    assert snapshot() == before


def test_a_dry_removal_finds_a_broken_file_beforehand(cli, home, project):
    cli("off", "ours")
    write_tree(project, {"opencode.json": "{"})
    before = read_tree(home.parent)
    result = cli("remove", "ours", "--force", "--dry-run", "--json")
    assert str(project / "opencode.json") in result.json["error"]["message"]
    assert read_tree(home.parent) == before


def synced(cli):
    """The settings files that sync changes."""
    result = cli("sync", "--json")
    assert result.code == 0
    return [step["path"] for step in result.json["steps"] if step["kind"] == "settings"]


def test_sync_follows_a_teammates_file(cli, project, snapshot, verdicts):
    before = snapshot()
    write_tree(project, {PROJECT: '{"off": ["ours"]}'})
    agents = ["claude-code", "codex", "gemini", "opencode", "copilot"]
    assert drifted() == [("ours", agent, True) for agent in agents]
    assert drifted(Scope.GLOBAL) == []
    assert len(synced(cli)) == 6
    assert set(verdicts("ours").values()) == {"off", "manual"}
    assert (project / PROJECT).read_text("utf-8") == '{"off": ["ours"]}'
    assert drifted() == []
    assert synced(cli) == []
    write_tree(project, {PROJECT: "{}"})
    synced(cli)
    assert snapshot() == before


def test_an_untrusted_project_lifts_no_block(cli, project, snapshot):
    cli("off", "ours", "-g")
    write_tree(project, {PROJECT: '{"on": ["ours"]}'})
    before = snapshot()
    assert cli("off", "ours", "-g").code == 0
    assert cli("list", "--json").json["withheld"] == ["ours"]
    assert snapshot() == before
    assert drifted() == []


def test_a_choice_that_names_no_skill_drifts(home):
    write_tree(home, {f"{CONFIG}/skills.json": '{"off": ["long gone"]}'})
    (found,) = drift(here(), Scope.GLOBAL)
    assert found.agent is None
    assert split_command(str(found.hint)) == ["skillctl", "reset", "long gone", "--global"]


def test_a_missing_setting_is_no_drift_but_a_contrary_one_is(cli, home):
    (home / ".cursor").mkdir()
    cli("off", "mine", "-p")
    assert drifted() == []
    cli("off", "ours", "-g")
    cli("on", "ours", "-p")
    before = read_tree(home.parent)
    assert drifted() == [("ours", "gemini", False), ("ours", "copilot", False)]
    assert read_tree(home.parent) == before


def test_what_a_removed_worktree_left_is_reported_and_taken_out(cli, home, project):
    settings = write_tree(home, {".codex/config.toml": "# mine\n"}) / ".codex/config.toml"
    tree = write_tree(project.parent / "tree", {".git": "gitdir: elsewhere"})
    write_skill(tree / ".agents/skills")
    cli("-C", tree, "off", "demo", "--project")
    cli("sync", "--global")
    assert str(tree) in settings.read_text("utf-8").replace("\\\\", "\\")

    remove_tree(tree)
    (finding,) = cli("doctor", "--global", "--rule", "state-drift", "--json").json["findings"]
    assert finding["message"] == f"it keeps rules for demo from {tree}, which is gone"
    assert "Took the rules for demo out of" in cli(*finding["hint"].split()[1:]).text
    assert settings.read_text("utf-8") == "# mine\n"
    assert not tree.exists()


def test_off_says_which_skills_inside_it_stay_on_and_its_hint_works(cli, home):
    kit = write_skill(home / ".codex/skills", "kit")
    write_skill(kit, "one")
    write_skill(kit / "more", "two")
    codex = cli("off", "kit", "--json").json["skills"][0]["agents"]["codex"]
    assert codex["reason"] == "it still offers 2 skills inside this one"
    assert cli(*split_command(codex["remedy"])[1:]).code == 0
    listed = cli("list", "--agent", "codex", "--json").json["skills"]
    off = {row["name"] for row in listed if row["agents"]["codex"] == "off"}
    assert off == {"kit", "one", "two"}

"""Skills that only some agent has go by one name, and have one state, in every command."""

import json

import pytest

from tests.helpers import write_skill, write_tree


@pytest.fixture(autouse=True)
def skills(home, project):
    plugin = home / "kit"
    write_skill(plugin / "skills", "pdf", body="From the plugin.\n")
    write_skill(home / ".claude/skills", "pdf")
    write_skill(project / ".agents/skills/group", "nested")
    installed = {"plugins": {"kit@market": [{"installPath": str(plugin)}]}}
    files = {".claude/plugins/installed_plugins.json": json.dumps(installed), ".codex/x": ""}
    write_tree(home, {**files, ".claude/settings.json": '{"enabledPlugins": {"kit@market": true}}'})


@pytest.mark.parametrize("chosen", ["pdf", "kit:pdf"])
def test_a_plugins_skill_does_not_share_its_namesakes_state(cli, chosen):
    cli("on", chosen)
    listed = cli("list", "--agent", "claude-code", "--json").json["skills"]
    shown = [cli("show", name, "--json").json["skill"] for name in ("pdf", "kit:pdf")]
    for skills in (listed, shown):
        assert [skill["name"] for skill in skills if skill["state"]["enabled"]] == [chosen]
    assert [skill["scope"] for skill in shown] == ["user", "plugin"]


@pytest.mark.parametrize("target", ["nested", ".agents/skills/group/nested"])
def test_an_untrusted_projects_nested_skill_is_not_on(cli, target):
    cli("on", "nested", "--global")
    skill = cli("show", target, "--json").json["skill"]
    assert skill["scope"] == "project"
    assert skill["state"]["enabled"] is False


def test_a_person_can_use_them(cli, home):
    assert cli("use", "kit:pdf").out == (
        f'<skill name="kit:pdf" dir="{home / "kit/skills/pdf"}">\nFrom the plugin.\n</skill>\n'
    )
    assert "name: nested" in cli("use", "nested", "--file", "SKILL.md").out


def test_use_says_what_a_command_is(cli, project):
    write_tree(project, {".claude/commands/ship.md": "Ship it.\n"})
    result = cli("use", "ship")
    assert result.code == 1
    assert "hint: skillctl show ship --body" in result.err
    assert cli("show", "ship", "--body").out == "Ship it.\n"


def test_the_command_that_list_points_to_stays_on_one_line(cli, monkeypatch):
    monkeypatch.setenv("COLUMNS", "60")
    assert "\n  skillctl list --agent codex\n" in cli("list").out

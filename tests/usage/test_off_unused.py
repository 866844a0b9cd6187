"""`off --unused` acts only where there is evidence, and only where it has an effect."""

from datetime import UTC, datetime, timedelta

import pytest

from tests.helpers import read_tree, write_skill
from tests.usage.records import (
    backdate,
    claude_command,
    claude_row,
    codex_file,
    codex_person,
    codex_start,
    write_lines,
)

YESTERDAY = (datetime.now(UTC) - timedelta(days=1)).isoformat()


@pytest.fixture
def in_codex(skills, home, project):
    """pdf was used yesterday, in the project."""
    write_lines(codex_file(home), codex_start(project), codex_person(skills / "pdf", YESTERDAY))


def offered(cli, agent):
    listed = cli("list", "--agent", agent, "--json").json["skills"]
    return {skill["name"] for skill in listed if skill["agents"][agent] == "on"}


def claude_skills(home, *names):
    for name in names:
        backdate(write_skill(home / ".claude/skills", name) / "SKILL.md")


@pytest.mark.parametrize("is_copied", [False, True], ids=["old-file", "restored-from-a-backup"])
def test_with_no_conversation_in_the_window_nothing_goes_off(skills, home, cli, is_copied):
    file = write_lines(codex_file(home), codex_start(home), codex_person(skills / "pdf"))
    if not is_copied:
        backdate(file)
    result = cli("off", "--unused", "--yes")
    assert result.code == 0
    assert offered(cli, "codex") == {"pdf", "chart", "idle"}
    assert "No conversation began in that time in Codex" in result.text


def test_an_agent_without_records_keeps_its_skills_even_after_sync(in_codex, home, cli):
    for folder in (".qwen", ".gemini"):
        (home / folder).mkdir()
    assert "stay on in Gemini CLI and Qwen Code" in cli("off", "--unused", "--yes").text
    assert cli("sync", "--global").code == 0
    assert offered(cli, "codex") == {"pdf"}
    assert offered(cli, "qwen") == offered(cli, "gemini") == {"pdf", "chart", "idle"}


def test_an_idle_agent_keeps_what_a_busy_one_loses(in_codex, home, cli):
    claude_skills(home, "idle")
    backdate(write_lines(home / ".claude/projects/p/one.jsonl", claude_row("Hello.")))
    report = cli("off", "--unused", "--yes", "--json").json
    assert offered(cli, "claude-code") == {"idle"}
    off = {agent["id"]: sorted(agent["off"]) for agent in report["agents"]}
    assert off == {"claude-code": [], "codex": ["chart", "idle"]}


def test_one_undo_takes_back_what_went_off_in_each_agent(in_codex, home, cli):
    claude_skills(home, "notes")
    write_lines(home / ".claude/projects/p/one.jsonl", claude_row("Hello.", YESTERDAY))
    before = read_tree(home / ".claude"), read_tree(home / ".codex")
    assert cli("off", "--unused", "--yes").code == 0
    assert (offered(cli, "claude-code"), offered(cli, "codex")) == (set(), {"pdf"})
    assert cli("undo", "--yes").code == 0
    assert (read_tree(home / ".claude"), read_tree(home / ".codex")) == before


def test_a_skill_that_the_agent_cannot_switch_is_not_offered(home, claude_plugin, cli):
    claude_skills(home, "notes", "used")
    backdate(write_skill(claude_plugin, "alpha") / "SKILL.md")
    write_lines(home / ".claude/projects/p/one.jsonl", claude_command("used", YESTERDAY))
    text = cli("off", "--unused", "--dry-run").text
    assert "1 skill to turn off in Claude Code" in text
    assert "Cannot be turned off in Claude Code: kit:alpha." in text
    report = cli("off", "--unused", "--yes", "--json").json
    assert [skill["name"] for skill in report["skills"]] == ["notes"]


def test_a_skill_that_the_scope_cannot_switch_is_not_offered(in_codex, project, cli):
    """Codex has no setting that turns a user's skill off in one project."""
    backdate(write_skill(project / ".agents/skills", "local") / "SKILL.md")
    report = cli("off", "--unused", "--project", "--yes", "--json").json
    assert [skill["name"] for skill in report["skills"]] == ["local"]
    assert offered(cli, "codex") == {"pdf", "chart", "idle"}


def test_no_agents_records_the_choices_and_saves_nothing(in_codex, cli):
    report = cli("off", "--unused", "--no-agents", "--yes", "--json").json
    assert [skill["name"] for skill in report["skills"]] == ["chart", "idle"]
    assert [agent["tokens"]["unused"] for agent in report["agents"]] == [0]
    assert offered(cli, "codex") == {"pdf", "chart", "idle"}


def test_a_choice_for_a_conversation_leaves_the_settings_alone(in_codex, cli):
    report = cli("off", "--unused", "--conversation", "c", "--yes", "--json").json
    chosen = [(skill["name"], skill["scope"]) for skill in report["skills"]]
    assert chosen == [("chart", "conversation"), ("idle", "conversation")]
    assert report["changes"] == []

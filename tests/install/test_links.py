"""Links and copies for Claude Code."""

import os

from tests.helpers import (
    Link,
    commit,
    has_skill,
    make_link,
    native,
    read_tree,
    write_skill,
    write_tree,
)
from tests.install.support import installed, lock, skills
from tests.needs import needs


def links(result):
    return [link["status"] for skill in result.json["skills"] for link in skill["links"]]


@needs("links")
def test_a_detected_agent_gets_relative_links_that_go_with_the_skill(cli, project, claude, url):
    cli("add", url, "-s", "pdf")
    cli("add", url, "-s", "xlsx", "-p")
    assert read_tree(claude) == {"pdf": Link("../../.agents/skills/pdf")}
    assert read_tree(project / ".claude") == {"skills/xlsx": Link("../../.agents/skills/xlsx")}
    assert "claude" not in str(lock(project))
    cli("remove", "pdf")
    assert os.listdir(claude) == []


def test_no_link_unless_detected_or_named(cli, home, url):
    assert links(cli("add", url, "--json")) == []
    cli("add", url, "--agent", "claude-code")
    assert has_skill(home, "pdf")
    assert has_skill(home, "xlsx")


def test_no_link_when_other_agents_are_picked(cli, claude, url):
    cli("add", url, "--agent", "codex")
    result = cli("add", url, "--all-agents", "--no-agents")
    assert not claude.exists()
    assert "claude-code does not load them" in result.text


def test_its_config_folder_may_be_moved(cli, home, monkeypatch, url):
    (moved := home / "work/claude").mkdir(parents=True)
    monkeypatch.setenv("CLAUDE_CONFIG_DIR", str(moved))
    cli("add", url, "-s", "pdf")
    assert (moved / "skills/pdf/SKILL.md").is_file()
    assert not (home / ".claude").exists()


def test_its_folder_may_be_a_link_to_dotfiles(cli, home, claude, url):
    (home / "dotfiles/ai/claude/skills").mkdir(parents=True)
    make_link(claude, "../dotfiles/ai/claude/skills")
    cli("add", url)
    assert (claude / "pdf/SKILL.md").is_file()
    assert claude.is_symlink()


def test_its_folder_may_be_the_shared_one(cli, home, claude, upstream, url):
    make_link(claude, "../.agents/skills")
    result = cli("add", url, "--json")
    assert links(result) == []
    assert result.json["skills"][0]["agents"] == {"claude-code": "on"}
    assert read_tree(home / ".agents/skills") == read_tree(upstream / "skills")


def test_the_shared_folder_may_be_a_link_to_its_folder(cli, home, claude, upstream, url):
    write_tree(home, {".agents/skills": Link("../.claude/skills")})
    assert cli("add", url).code == 0
    assert read_tree(claude) == read_tree(upstream / "skills")


def test_someone_elses_folder_is_never_replaced_or_removed(cli, claude, url):
    mine = read_tree(write_skill(claude, "pdf", body="My own work.\n"))
    result = cli("add", url, "--yes", "--copy")
    assert result.code == 0
    assert (
        native("~/.claude/skills/pdf: something that skillctl did not make is there") in result.text
    )
    assert "claude-code does not load pdf" in result.text
    cli("remove", "pdf")
    assert read_tree(claude / "pdf") == mine


def test_the_source_itself_is_never_taken_for_a_copy(cli, claude):
    mine = read_tree(write_skill(claude, "pdf"))
    assert [cli("add", claude / "pdf", "--copy").code for _ in range(2)] == [0, 0]
    cli("remove", "pdf")
    assert read_tree(claude / "pdf") == mine


def test_a_copy_follows_updates_and_removal(cli, home, claude, upstream, url):
    result = cli("add", url, "--copy", "--json")
    assert result.json["skills"][0]["agents"] == {"claude-code": "on"}
    commit(upstream, skills("pdf", body="Second.\n"))
    cli("update", "-y")
    assert read_tree(claude) == read_tree(upstream / "skills")
    cli("remove", "pdf")
    assert os.listdir(claude) == ["xlsx"]


def test_an_edited_copy_is_kept(cli, claude, upstream, url):
    cli("add", url, "--copy")
    write_tree(claude, {"pdf/notes.md": "Mine."})
    commit(upstream, skills("pdf", body="Second.\n"))
    assert "this copy was edited" in cli("update", "-y").text
    cli("remove", "pdf")
    assert (claude / "pdf/notes.md").read_text("utf-8") == "Mine."


def test_a_projects_link_folder_that_leads_out_is_reported(cli, project, folder, url):
    folder.mkdir()
    write_tree(project, {".claude/skills": Link(folder)})
    assert links(cli("add", url, "-p", "--json")) == ["blocked", "blocked"]
    assert installed(project) == ["pdf", "xlsx"]
    assert os.listdir(folder) == []

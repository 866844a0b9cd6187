"""A hint's command does what it promises, when it is pasted."""

import re

import pytest

from tests.helpers import CONFIG, has_skill, read_tree, split_command, write_skill, write_tree


def pasted(result):
    """The words of the hint's command, which ends at its scope."""
    return split_command(re.search(r"hint: skillctl (.*? --(?:global|project))", result.text)[1])


def test_update_check_of_an_edited_skill(cli, home):
    source = write_skill(home / "source", "a")
    cli("add", source)
    write_tree(home, {".agents/skills/a/notes.md": "Mine.", "source/a/new.md": "New."})
    for verb in ("patch", "update"):
        command = pasted(cli("update", "--check"))
        assert (command[0], cli(*command, "--yes").code) == (verb, 0)
    assert cli("update", "--check").code == 0
    assert (home / ".agents/skills/a/notes.md").read_text("utf-8") == "Mine."


@pytest.mark.parametrize("word", ["x-one", "x-*", "~/.claude/skills/x-one"])
def test_remove_of_a_skill_that_was_copied_by_hand(cli, home, project, word):
    write_skill(home / ".claude/skills", "x-one")
    refusal = cli("remove", word)
    assert refusal.code == 1
    assert cli(*pasted(refusal)).code == 0
    assert read_tree(home / ".claude/skills") == {}


def test_add_beside_the_users_own_copy(cli, home):
    write_skill(home / ".claude/skills", "a", body="Mine.\n")
    tidy = pasted(cli("add", write_skill(home / "source", "a")))
    assert cli(*tidy, "--keep", "~/.agents/skills/a", "--yes").code == 0
    assert has_skill(home, "a")


@pytest.mark.parametrize("command", [["tidy"], ["remove", "--force", "--project"]])
def test_a_name_in_the_other_scope(cli, home, project, command):
    write_skill(home / ".claude/skills", "a")
    assert cli(*pasted(cli(*command, "a")), "--yes").code == 0


def test_sync_says_why_it_changes_settings_for_a_skill_with_no_choice(cli, home):
    write_skill(home / ".codex/skills", "a")
    cli("off", "a")
    (home / CONFIG / "skills.json").unlink()
    said = cli("sync").text
    assert "already" not in said
    assert "but the agents' settings did not say so" in said


@pytest.mark.parametrize(
    ("typed", "meant"), [("trash", "restore"), ("outdated", "update --check"), ("lst", "list")]
)
def test_a_command_that_may_mean_something_else_only_gets_a_suggestion(cli, typed, meant):
    result = cli(typed, "pdf")
    assert result.code == 2
    assert re.search(rf"[Dd]id you mean \W?(skillctl )?{meant}", result.err)


def test_skill_takes_names_with_commas_between(cli, home):
    for name in "abc":
        write_skill(home / "source", name)
    assert cli("add", home / "source", "-s", "a,b").code == 0
    assert sorted(read_tree(home / ".agents/skills")) == ["a/SKILL.md", "b/SKILL.md"]


@pytest.mark.parametrize("folder", [".agents/skills", ".codex/skills", ".claude/skills"])
@pytest.mark.parametrize("base", ["home", "project"])
def test_an_agent_that_does_not_read_the_skills_folder(cli, home, project, base, folder):
    write_tree(home, {".claude/settings.json": "{}", ".codex/config.toml": ""})
    write_skill(home.parent / base / folder, "a")
    assert cli(*pasted(cli("show", "a")), "--yes").code == 0
    assert set(cli("show", "a", "--json").json["skill"]["agents"].values()) == {"on"}


@pytest.mark.parametrize("command", ["off", "use", "tidy"])
@pytest.mark.parametrize("path", [".agents/skills/a/", ".agents/skills/a/SKILL.md"])
def test_a_path_in_place_of_a_name(cli, home, command, path):
    write_skill(home / ".agents/skills", "a")
    assert "hint: did you mean a?" in cli(command, path).err


def test_remove_of_an_agents_link_to_an_installed_skill(cli, home):
    (home / ".claude").mkdir()
    cli("add", write_skill(home / "source", "a"))
    refusal = cli("remove", ".claude/skills/a")
    assert "is only a link to the installed a" in refusal.err
    assert cli(*pasted(refusal)).code == 0
    assert read_tree(home / ".agents/skills") == {}


def test_an_empty_name_for_skill_suggests_nothing(cli, home):
    source = write_skill(home / "source", "a").parent
    error = cli("add", source, "--skill=", "--json").json["error"]
    assert error["message"].endswith("has no skill with an empty name")
    assert error["hint"] == "add --list shows what it offers"


def test_doctor_is_not_offered_for_a_skip_that_it_has_no_finding_for(cli, home):
    write_skill(home / ".claude/skills/synced", "a")
    text = cli("list", "--agent", "claude").text
    assert "only while it is signed in" in text
    assert "skillctl doctor" not in text


def test_update_of_a_source_in_the_other_scope(cli, home, project):
    source = write_skill(home / "source", "a").parent
    cli("add", source)
    assert "hint: use --global" in cli("update", source).err

"""Kimi Code's switch: global rules by name, and a project's by path."""

import pytest

from tests.helpers import write_skill


@pytest.fixture
def choose(cli):
    """Gives the verdicts afterwards, the project's copy first."""

    def run(verb, scope):
        assert cli(verb, "demo", f"--{scope}", "--agent", "kimi").code == 0
        skills = cli("list", "--agent", "kimi", "--json").json["skills"]
        return [skill["agents"]["kimi"] for skill in skills]

    return run


def test_a_project_overrides_a_global_choice_either_way(home, project, choose):
    write_skill(project / ".kimi-code/skills")
    assert choose("off", "global") == ["off"]
    assert choose("on", "project") == ["on"]
    assert choose("off", "project") == ["off"]
    assert choose("on", "global") == ["off"]
    assert choose("reset", "project") == ["on"]
    assert choose("reset", "global") == ["on"]
    assert not (home / ".kimi-code").exists()


def test_on_lifts_the_users_own_rule_until_reset(home, choose):
    write_skill(home / ".kimi-code/skills")
    text = b'[[skills.config]]\nname = "DEMO"  # mine\nenabled = false\n'
    (home / ".kimi-code/config.toml").write_bytes(text)
    assert choose("on", "global") == ["on"]
    assert choose("reset", "global") == ["off"]
    assert (home / ".kimi-code/config.toml").read_bytes() == text


def test_a_project_cannot_switch_a_users_skill(home, project, cli):
    write_skill(home / ".kimi-code/skills")
    assert "no project setting" in cli("off", "demo", "--project", "--agent", "kimi").text
    assert not (home / ".kimi-code/config.toml").exists()


def test_rules_that_it_ignores_get_no_new_one(home, cli):
    write_skill(home / ".kimi-code/skills")
    text = b'[[skills.config]]\nname = "other"\n'
    (home / ".kimi-code/config.toml").write_bytes(text)
    assert "an entry is not valid" in cli("off", "demo", "--global", "--agent", "kimi").text
    assert (home / ".kimi-code/config.toml").read_bytes() == text


def test_a_folder_with_skills_and_loose_files_is_named_once(home, cli):
    (home / ".kimi-code").mkdir()
    agents = {agent["id"]: agent for agent in cli("agents", "--json").json["agents"]}
    assert agents["kimi"]["folders"].count(str(home / ".agents/skills")) == 1

"""A `skill.md` is a skill for the agents that open it by name, if the disk ignores case."""

import pytest

from tests.helpers import skill_text, write_tree
from tests.needs import has, needs


@pytest.fixture
def skill(home, project):
    (home / ".claude").mkdir()
    (home / ".codex").mkdir()
    for place in (".claude", ".agents"):
        folder = write_tree(project / place / "skills/a", {"skill.md": skill_text("a")})
    return folder


def loaded(cli, agent):
    skills = cli("list", "--agent", agent, "--json").json["skills"]
    return [skill["name"] for skill in skills if skill["agents"][agent] == "on"]


def test_the_disk_decides_for_an_agent_that_opens_the_file(cli, skill):
    expected = ["a"] if has("case ignored") else []
    assert loaded(cli, "claude-code") == expected
    assert [row["name"] for row in cli("list", "--json").json["skills"]][:1] == expected


@pytest.mark.parametrize("agent", ["codex", "goose", "cursor"])
def test_an_agent_that_compares_names_never_loads_it(cli, skill, agent):
    assert loaded(cli, agent) == []


@pytest.mark.parametrize("is_installed", [True, False])
def test_doctor_reports_it_once_on_any_disk(cli, home, skill, is_installed):
    if not is_installed:
        skill = write_tree(home / "kit/skills/b", {"skill.md": skill_text("b")})
    findings = cli("doctor", skill, "--json").json["findings"]
    assert [finding["rule"] for finding in findings].count("filename-case") == 1


@needs("case ignored")
def test_it_is_shown_and_turned_off(cli, skill):
    assert "it reads only a file called SKILL.md" in cli("show", "a").text
    assert cli("off", "a").code == 0
    assert loaded(cli, "claude-code") == []
    assert "not named SKILL.md" in cli("pack", skill).text

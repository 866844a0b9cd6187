"""What the recorded answers of Amp and Droid do not show: reasons, and Droid's budget."""

import re

import pytest

from tests.helpers import skill_text, write_skill, write_tree
from tests.needs import needs

SKILL = ".agents/skills/demo/SKILL.md"


@pytest.mark.parametrize(
    ("agent", "text", "expected"),
    [
        ("droid", skill_text(extra="license: [MIT]\n"), "license is a list and must be text"),
        ("droid", skill_text(body=""), "it has no instructions"),
        ("droid", skill_text("Demo"), "is not lowercase letters"),
        ("amp", skill_text("de--mo"), "is not lowercase letters"),
        ("amp", skill_text(extra="isolatedContext: true\n"), "isolatedContext"),
    ],
)
def test_a_skip_has_its_reason(agent, text, expected, home, verdict):
    write_tree(home, {SKILL: text})
    found, reason = verdict(agent, (home / SKILL).parent)
    assert found == "skipped"
    assert expected in reason


def test_on_says_when_the_skill_turns_itself_off_for_droid(home, cli):
    write_tree(home, {SKILL: skill_text(extra="enabled: false\n")})
    result = cli("on", "demo", "--agent", "droid", "--json").json["skills"][0]["agents"]["droid"]
    assert (result["verdict"], result["reason"]) == ("off", "its frontmatter says enabled: false")


@needs("case kept apart")
def test_amp_reads_a_lower_case_file_that_others_do_not(home, loads, cli):
    write_tree(home, {".agents/skills/demo/skill.md": skill_text()})
    assert list(loads("amp")) == ["demo"]
    shown = cli("show", "demo", "--agent", "amp", "--agent", "droid", "--json").json["skill"]
    assert shown["reasons"]["droid"]["reason"] == "it reads only a file called SKILL.md"


def test_a_lower_case_file_is_shown_under_its_own_name(home, cli):
    write_tree(home, {".agents/skills/demo/skill.md": skill_text(), ".agents/skills/demo/a": "x"})
    shown = cli("show", "demo", "--agent", "amp").text
    assert re.findall(r"─ (\S+)", shown) == ["skill.md", "a"]


@needs("case kept apart")
def test_a_lower_case_file_that_pi_loads_is_not_called_a_command(home, cli):
    write_tree(home, {".agents/skills/demo/skill.md": skill_text()})
    shown = cli("show", "demo", "--agent", "pi", "--agent", "droid", "--json").json["skill"]
    assert shown["reasons"]["droid"]["reason"] == "it reads only a file called SKILL.md"


def droids_catalog(cli):
    agents = cli("agents", "--json").json["agents"]
    return next(agent["catalog"] for agent in agents if agent["id"] == "droid")


def test_droid_describes_the_projects_skills_first(home, project, cli):
    """Droid 0.215.0 described the project's forty and two of the user's."""
    for base, letter in ((project, "z"), (home, "a")):
        for n in range(40):
            write_skill(base / ".agents/skills", f"{letter}{n:02}", description="d" * (200 + n))
    assert droids_catalog(cli)["past_budget"]["name_only"] == [f"a{n:02}" for n in range(2, 40)]


def test_droids_budget_follows_its_compaction_limit(home, cli):
    write_tree(home, {".factory/settings.json": '{"compactionTokenLimit": 100000}'})
    assert droids_catalog(cli)["budget"] == 6000
    assert droids_catalog(cli)["window"] is None

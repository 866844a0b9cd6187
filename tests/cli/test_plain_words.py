"""What the first screens explain in place, for a reader who has seen no docs."""

import pytest

from tests.helpers import write_skill, write_tree


@pytest.fixture
def agents(home):
    write_tree(home, {".claude/x": "", ".codex/x": "", ".gemini/x": ""})


def test_totals_say_why_they_are_not_sums(cli, home, agents):
    why = (
        "Not the sum of the rows: claude-code counts tokens its own way; "
        "codex sends names and paths only; gemini adds XML markup and paths"
    )
    assert why in cli("add", write_skill(home / "kit", "pdf"), "-g").text
    assert why in cli("list").text
    write_tree(home, {".codex/config.toml": "[features]\nomit_skill_descriptions = false\n"})
    assert "codex adds paths;" in cli("list").text


def test_add_says_why_an_agent_refuses_a_name(cli, home, project, agents):
    added = cli("add", write_skill(home / "kit", "claude-api"), "-p")
    assert "claude-code does not load claude-api: it reserves the name" in added.text


def test_off_says_how_far_it_reaches(cli, home, project, agents):
    write_skill(project / ".agents/skills", "ours")
    write_skill(home / ".agents/skills", "mine")
    text = cli("off", "ours", "-p").text
    assert "gemini: off;" in text
    assert "trust" not in text
    assert "config.toml applies to this project only" in text
    assert "this project only" not in cli("off", "mine", "-g").text


def test_doctor_sets_apart_agents_and_skills_that_are_not_here(cli, home, project, agents):
    write_skill(project / ".agents/skills", "long", description="Use it. " * 140)
    write_skill(home / ".agents/skills", "mine")
    text = cli("doctor").text
    assert "copilot and codeaf (agents that you do not use here)" in text
    assert "Checked 1 skill in this project:" in text
    assert "do not use" not in cli("doctor", "--agent", "codex").text


def test_example_addresses_come_last(cli, project):
    body = "```sh\ncurl https://api.example.com https://zeta.dev\n```\n"
    write_skill(project / ".agents/skills", "demo", body=body)
    assert "mentions web addresses: zeta.dev, api.example.com" in cli("show", "demo").text


@pytest.mark.parametrize(
    ("field", "file", "shown"),
    [
        ("See LICENSE", "MIT License", "See LICENSE (MIT)"),
        ("Proprietary; see LICENSE", "Acme terms", "Proprietary; see LICENSE"),
        ("GPL-3.0", "MIT License", "GPL-3.0; its licence file says MIT (LICENSE)"),
    ],
)
def test_the_licence_is_one_statement(cli, project, field, file, shown):
    skill = write_skill(project / ".agents/skills", "demo", extra=f"license: {field}\n")
    write_tree(skill, {"LICENSE": file})
    assert f"licence {shown} What it can" in cli("show", "demo").text

"""Qwen Code's reasons, and what `on` and `off` write for it."""

import json

import pytest

from tests.helpers import skill_text, write_skill, write_tree

SETTINGS = ".qwen/settings.json"


@pytest.mark.parametrize(
    ("extra", "expected"),
    [
        ("paths: [a/*]\n", ("conditional", "it waits until a file that matches a/* is touched")),
        ("paths: a/*\n", ("skipped", "paths is text and must be a list")),
        ("paths: [../a]\n", ("skipped", "paths has ../a, which leads out of the project")),
    ],
)
def test_reason(extra, expected, project, verdict):
    write_tree(project, {".qwen/skills/demo/SKILL.md": skill_text(extra=extra)})
    assert verdict("qwen", "demo") == expected


def test_a_project_turns_on_what_is_only_off_by_default(home, project, cli, verdict):
    write_skill(home / ".agents/skills")
    write_tree(home, {SETTINGS: '{"skills": {"defaultDisabled": ["Demo"]}}'})
    cli("on", "demo", "--project")
    assert json.loads((project / SETTINGS).read_text("utf-8"))["skills"] == {"enabled": ["demo"]}
    assert verdict("qwen", "demo")[0] == "on"


@pytest.mark.parametrize("scope", ["--global", "--project"])
def test_a_trailing_comma_is_reported_and_left_alone(scope, home, project, cli):
    write_skill(home / ".agents/skills")
    file = (home if scope == "--global" else project) / SETTINGS
    write_tree(file.parent, {file.name: (before := '{"skills": {"disabled": [],}}')})
    assert "accepts no trailing comma" in cli("list", "--agent", "qwen").err
    assert cli("off", "demo", scope).code == 1
    assert file.read_text("utf-8") == before

"""What `on` and `off` write for pi. The recorded answers show that pi obeys such rules."""

import json

import pytest

from tests.helpers import native, write_skill, write_tree

USER, PROJECT = ".pi/agent/settings.json", ".pi/settings.json"


@pytest.fixture
def trusted(home, project):
    write_tree(home, {".pi/agent/trust.json": json.dumps({str(project): True})})


def rules(file):
    return json.loads(file.read_text("utf-8"))["skills"]


def result(cli, *arguments):
    return cli(*arguments, "--agent", "pi", "--json").json["skills"][0]["agents"]["pi"]


def test_a_project_names_its_own_skill_by_a_relative_path(trusted, project, cli):
    write_skill(project / ".agents/skills")
    assert result(cli, "off", "demo")["verdict"] == "off"
    assert rules(project / PROJECT) == ["-skills/demo"]


def test_a_project_adds_a_users_skill_to_turn_it_off(trusted, home, project, cli):
    write_skill(home / ".agents/skills")
    assert result(cli, "off", "demo", "--project")["verdict"] == "off"
    assert rules(project / PROJECT) == ["~/.agents/skills/demo", "-~/.agents/skills/demo"]


def test_a_project_undoes_a_global_off_by_adding_the_skill(trusted, home, project, cli):
    write_skill(home / ".agents/skills")
    cli("off", "demo", "--global")
    assert result(cli, "on", "demo", "--project")["verdict"] == "on"
    assert rules(project / PROJECT) == ["~/.agents/skills/demo"]


def test_on_lifts_a_rule_and_outranks_a_pattern(home, project, cli):
    write_skill(home / ".agents/skills")
    write_tree(home, {USER: (before := '{"skills": ["!de*", "-skills/demo/SKILL.md"]}')})
    assert result(cli, "on", "demo", "--global")["verdict"] == "on"
    assert rules(home / USER) == ["!de*", "+~/.agents/skills/demo"]
    cli("reset", "demo", "--global")
    assert (home / USER).read_text("utf-8") == before


def test_a_global_off_does_not_reach_a_projects_skill(trusted, home, project, cli):
    write_skill(project / ".agents/skills")
    assert result(cli, "off", "demo", "--global")["remedy"] == "use --project"
    assert not (home / USER).exists()


def test_an_untrusted_project_cannot_turn_a_users_skill_off(home, project, cli):
    write_skill(home / ".agents/skills")
    reason = result(cli, "off", "demo", "--project")["reason"]
    assert reason == "it ignores an untrusted project's settings"


def test_settings_with_a_comment_are_reported_and_left_alone(home, project, cli):
    write_skill(home / ".agents/skills")
    write_tree(home, {USER: (before := '// mine\n{"skills": []}')})
    assert "accepts no comments" in cli("list", "--agent", "pi").err
    assert cli("off", "demo", "--global", "--agent", "pi").code == 1
    assert (home / USER).read_text("utf-8") == before


def test_an_ignore_file_is_named_as_the_reason(home, project, verdict):
    write_skill(home / ".agents/skills")
    write_tree(home, {".agents/skills/.gitignore": "[z-a]\r\n!\r\nodd\\\r\ndemo/\r\n"})
    assert verdict("pi", "demo") == (
        "unseen",
        native("an ignore file in or below ~/.agents/skills lists it"),
    )

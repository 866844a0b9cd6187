"""A project's settings carry the project's choices, and none of the user's own rules."""

import json

import pytest

from tests.helpers import write_skill, write_tree

USER = ".config/opencode/opencode.json"


def verdicts(cli, agent):
    return {s["name"]: s["agents"][agent] for s in cli("list", "--json").json["skills"]}


@pytest.mark.parametrize(
    ("choice", "own", "written", "other"),
    [
        ("off", {"skill": "ask"}, "deny", "on"),
        ("off", {"*": "ask", "skill": "allow"}, "deny", "on"),
        ("on", {"skill": "deny"}, "allow", "off"),
    ],
)
def test_the_users_level_for_all_skills_stays_out(cli, home, project, choice, own, written, other):
    write_tree(home, {USER: json.dumps({"permission": own})})
    for name in ("a", "b"):
        write_skill(project / ".agents/skills", name)
    assert cli(choice, "a", "-p").code == 0
    permission = json.loads((project / "opencode.json").read_text("utf-8"))["permission"]
    assert permission == {"skill*": {"a": written}}
    assert verdicts(cli, "opencode") == {"a": choice, "b": other}
    assert cli("reset", "a", "-p").code == 0
    assert not (project / "opencode.json").exists()


def test_opencode_2_does_not_replace_the_level_that_1_inherits(cli, home, project):
    write_tree(home, {USER: json.dumps({"permission": {"skill": "ask"}})})
    write_skill(project / ".agents/skills", "a").rename(project / ".agents/skills/folder")
    assert cli("off", "a", "-p", "-a", "opencode", "-a", "opencode2").code == 0
    permission = json.loads((project / "opencode.json").read_text("utf-8"))["permission"]
    assert permission == {"skill*": {"a": "deny", "folder": "deny"}}


def test_a_later_global_off_leaves_this_projects_on_in_force(cli, home, project):
    write_skill(home / ".claude/skills", "a")
    assert cli("on", "a", "-p").code == 0
    result = cli("off", "a", "-g", "--json")
    assert result.code == 0
    assert [(s["scope"], s["overridden_by"]) for s in result.json["skills"]] == [
        ("global", "project"),
        ("project", None),
    ]
    assert verdicts(cli, "claude-code") == {"a": "on"}
    assert cli("sync", "--check").code == 0
    elsewhere = cli("-C", home, "list", "--json").json["skills"]
    assert elsewhere[0]["agents"]["claude-code"] == "manual"


def test_a_global_off_gives_no_force_to_a_clones_on(cli, home, project):
    write_skill(home / ".claude/skills", "a")
    write_tree(project, {".skillctl/skills.json": '{"on": ["a"]}'})
    assert cli("off", "a", "-g").code == 0
    assert verdicts(cli, "claude-code") == {"a": "manual"}

"""Agents that are known by their folders alone: from docs, or declared in the config."""

import os

import pytest

from skillctl.agents.folder_only import PROFILES
from skillctl.env import Env
from tests.helpers import (
    CONFIG,
    Link,
    has_skill,
    write_skill,
    write_tree,
)
from tests.needs import has

USERS, PROJECTS = f"{CONFIG}/config.toml", ".skillctl/config.toml"
ACME = '[agent.acme]\nproject = [".acme/skills"]\nuser = ["~/.acme/skills"]\n'


@pytest.fixture
def source(tmp_path):
    return write_skill(tmp_path / "source")


def detected(cli):
    return [agent["id"] for agent in cli("agents", "--json").json["agents"] if agent["detected"]]


def test_a_declared_agent_is_listed(cli, home, project):
    write_tree(home, {USERS: ACME})
    write_skill(project / ".acme/skills", "ours", description="Use when: asked")
    write_skill(home / ".acme/skills", "mine")
    write_skill(home / ".agents/skills", "shared")
    verdicts = {row["name"]: row["agents"] for row in cli("list", "--json").json["skills"]}
    assert verdicts == {
        "mine": {"acme": "on"},
        "ours": {"acme": "on"},
        "shared": {"acme": "unseen"},
    }
    assert cli("agents", "--json").json["agents"][0]["evidence"]["kind"] == "declared"


@pytest.mark.parametrize("command", ["list", "list -a acme", "show demo", "doctor", "off demo"])
def test_every_command_can_name_a_declared_agent(command, cli, home, project):
    write_tree(home, {USERS: ACME})
    write_skill(project / ".acme/skills")
    assert cli(*command.split()).code == 0


def test_off_says_that_it_goes_on_offering_the_skill(cli, home):
    write_tree(home, {USERS: ACME})
    write_skill(home / ".acme/skills")
    assert "acme: still on, with no setting to turn a skill off" in cli("off", "demo").text


@pytest.mark.parametrize("scope", ["--global", "--project"])
def test_it_is_linked_and_unlinked(scope, cli, home, project, source):
    write_tree(home, {USERS: ACME})
    base = home if scope == "--global" else project
    link = base / ".acme/skills/demo"
    assert cli("add", source, scope).code == 0
    assert has_skill(base, "demo", ".acme/skills")
    assert link.resolve() == base / ".agents/skills/demo" or not has("links")
    assert cli("remove", "demo", scope, "--yes").code == 0
    assert not os.path.lexists(link)


def links_to_demo(project):
    """The agents' links, or what stands in for them."""
    places = {path.relative_to(project).as_posix() for path in project.glob(".*/skills/demo")}
    return sorted(places - {".agents/skills/demo"})


@pytest.mark.parametrize("folders", ['".acme/skills", ".agents/skills"', '".claude/skills"'])
def test_a_folder_that_others_read_gets_no_second_link(folders, cli, project, source):
    write_tree(project, {PROJECTS: f"[agent.acme]\nproject = [{folders}]", ".claude/x": ""})
    assert cli("add", source, "--project").code == 0
    assert links_to_demo(project) == [".claude/skills/demo"]


def test_a_project_replaces_only_the_project_folders(cli, home, project):
    write_tree(home, {USERS: ACME})
    write_tree(project, {PROJECTS: '[agent.acme]\nproject = ["tools/skills"]'})
    folders = cli("agents", "--json").json["agents"][0]["folders"]
    assert folders == [str(project / "tools/skills"), str(home / ".acme/skills")]


@pytest.mark.parametrize(
    ("file", "table", "complaint"),
    [
        (PROJECTS, '[agent.acme]\nuser = ["~/.ssh"]', "only the user's config"),
        (PROJECTS, '[agent.acme]\nproject = ["out/skills"]', "not a folder inside the project"),
        *(
            (file, f'[agent.acme]\nproject = ["{path}"]', "not a folder inside the project")
            for file in (USERS, PROJECTS)
            for path in ("../x", "a/../../x", "/tmp", "~/x", ".", "", ".git/hooks")
        ),
        (USERS, '[agent.acme]\nproject = [".agents/skills/x"]', "inside .agents/skills"),
        (USERS, '[agent.acme]\nuser = ["~/.agents/skills/x"]', "inside .agents/skills"),
        (USERS, '[agent.acme]\nuser = ["a\\u0000"]', "NUL"),
        (USERS, '[agent.acme]\nproject = "x"', "must be a list"),
        (USERS, '[agent.acme]\nprojects = ["x"]', "unknown key agent.acme.projects"),
        (USERS, "[agent.acme]", "names no folder"),
        (USERS, '[agent."A b"]\nproject = ["x"]', "not an agent's id"),
        (USERS, '[agent.claude]\nproject = ["x"]', "has a profile of"),
    ],
)
def test_a_bad_declaration_is_refused(file, table, complaint, cli, home, project, source):
    write_tree(project, {"out": Link(str(home))})
    write_tree(home if file == USERS else project, {file: table})
    error = cli("add", source, "--project", "--json").json["error"]
    assert (error["code"], complaint in error["message"]) == ("bad-config", True)


def test_a_link_cannot_carry_a_write_out_of_the_project(cli, home, project, source, tmp_path):
    write_tree(home, {USERS: ACME})
    (outside := tmp_path / "outside").mkdir()
    write_tree(project, {".acme": Link(str(outside))})
    assert "leads out of the project" in cli("add", source, "--project").text
    assert list(outside.iterdir()) == []


@pytest.mark.parametrize("agent", PROFILES.values(), ids=PROFILES)
def test_a_documented_agent_loads_what_is_added(agent, cli, project, source):
    agent.user_folder(Env.from_process()).mkdir(parents=True)
    assert cli("add", source).code == 0
    assert cli("list", "--json").json["skills"][0]["agents"][agent.id] == "on"


def test_a_folder_that_other_tools_share_detects_no_documented_agent(cli, home, project):
    for base in (home, project):
        for folder in (".agents/skills", ".agent/skills", ".claude/skills", ".gemini/config"):
            (base / folder).mkdir(parents=True)
    write_tree(project, {".kiro/specs/plan.md": ""})
    write_tree(home, {".codeium/config.json": "{}"})
    assert PROFILES.keys() & detected(cli) == set()


def test_continue_is_known_from_its_source(cli, home, project):
    (home / ".continue").mkdir()
    agent = cli("agents", "--json").json["agents"][0]
    assert (agent["id"], agent["evidence"]["kind"]) == ("continue", "source")


@pytest.mark.parametrize(
    ("others", "link"), [([], ".continue/skills/demo"), ([".claude"], ".claude/skills/demo")]
)
def test_an_agent_that_reads_anothers_links_gets_none(others, link, cli, home, project, source):
    for folder in (".continue", *others):
        (home / folder).mkdir()
    cli("add", source, "--project")
    assert links_to_demo(project) == [link]
    assert cli("sync", "--check").code == 0

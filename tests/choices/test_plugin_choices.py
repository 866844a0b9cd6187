"""on, off and reset for a whole plugin, one of its skills, and a built-in skill."""

import json

import pytest

from tests.delivery.test_ui import screen
from tests.helpers import CONFIG, Link, read_tree, write_skill, write_tree
from tests.plugins import (
    BOTH,
    CLAUDE,
    CODEX,
    HOOKS,
    install_plugin,
    kit_files,
    offered,
    printed_commands,
)

KIT = ["kit:alpha", "kit:beta"]
WAYS = [[verb, "--plugin", "kit", "--agent", CLAUDE] for verb in ("off", "adopt")]


@pytest.fixture
def both(home, project):
    for agent in BOTH:
        install_plugin(home, agent, kit_files() | HOOKS)
    with (home / ".codex/config.toml").open("a", encoding="utf-8", newline="") as config:
        config.write(f"[projects.'{project}']\ntrust_level = 'trusted'\n")


def settings(home):
    return [(home / path).read_bytes() for path in (".claude/settings.json", ".codex/config.toml")]


def built_ins(cli, agent):
    result = cli("list", "--agent", agent, "--all", "--json")
    return {skill["name"]: skill["verdict"] for skill in result.json["built_in"]}


@pytest.mark.parametrize("back", [["reset", "--plugin", "kit"], ["undo", "--yes"]])
def test_a_plugin_goes_off_in_every_agent_and_comes_back(cli, home, both, back):
    before = settings(home)
    assert cli("off", "--plugin", "kit", "--dry-run").code == 0
    assert settings(home) == before
    result = cli("off", "--plugin", "kit")
    assert result.text.startswith("the plugin kit is now off globally")
    assert "claude-code, codex: off; that covers its hooks too" in result.text
    assert (offered(CLAUDE), offered(CODEX)) == ([], [])
    assert cli(*back).code == 0
    assert settings(home) == before


@pytest.mark.parametrize("typed", ["kit", "kit@shop", "k*"])
def test_a_plugin_goes_off_for_one_agent_and_sync_does_not_spread_that(cli, both, typed):
    (plugin,) = cli("off", "--plugin", typed, "--agent", CODEX, "--json").json["plugins"]
    assert (plugin["name"], plugin["agents"][CODEX]["parts"]) == ("kit", ["hooks"])
    assert cli("sync", "--global").code == 0
    assert (offered(CLAUDE), offered(CODEX)) == (KIT, [])
    assert cli("on", "--plugin", "kit").code == 0
    assert offered(CODEX) == KIT


def test_a_projects_choice_about_a_plugin_holds_only_there(cli, home, both, monkeypatch):
    assert cli("off", "--plugin", "kit", "--project").code == 0
    assert (offered(CLAUDE), offered(CODEX)) == ([], [])
    monkeypatch.chdir(home)
    assert (offered(CLAUDE), offered(CODEX)) == (KIT, KIT)


def test_a_project_keeps_a_plugin_that_goes_off_globally(cli, both):
    assert cli("on", "--plugin", "kit", "--project").code == 0
    assert cli("off", "--plugin", "kit", "--global").code == 0
    assert (offered(CLAUDE), offered(CODEX)) == (KIT, KIT)


def test_sync_sees_and_mends_a_plugin_that_came_back(cli, home, both):
    assert cli("off", "--plugin", "kit").code == 0
    assert cli("sync", "--global", "--check").code == 0
    install_plugin(home, CLAUDE)
    result = cli("sync", "--global", "--check")
    assert (result.code, "Claude Code has it on" in result.text) == (1, True)
    assert cli("sync", "--global").code == 0
    assert offered(CLAUDE) == []


def test_a_glob_resets_no_plugin(cli, both):
    assert cli("off", "kit:alpha").code == 0
    assert cli("off", "--plugin", "kit").code == 0
    assert "no skill here has that name" not in cli("doctor", "--global").text
    assert cli("reset", "*").code == 0
    assert offered(CODEX) == []


@pytest.mark.parametrize(
    ("args", "code"),
    [
        (["--plugin", "kat"], "unknown-plugin"),
        (["--plugin", "kit", "--agent", "gemini"], "unknown-plugin"),
        (["--plugin", "kit", "--conversation", "c"], "usage"),
        (["dataviz"], "unknown-skill"),
    ],
)
def test_a_choice_that_cannot_be_made_changes_nothing(cli, home, both, args, code):
    before = settings(home)
    assert cli("off", *args, "--json").json["error"]["code"] == code
    assert settings(home) == before
    assert not (home / CONFIG / "skills.json").exists()


def test_two_plugins_of_one_name_are_told_apart(cli, home, both):
    install_plugin(home, CLAUDE, kit_files(["gamma"]), shop="other")
    assert cli("off", "--plugin", "kit", "--json").json["error"]["code"] == "ambiguous-plugin"
    assert cli("off", "--plugin", "kit@shop").code == 0
    assert (offered(CLAUDE), offered(CODEX)) == (["kit:gamma"], [])


@pytest.mark.parametrize("typed", [["kit:alpha"], ["kit:*"], ["kit:alpha", "own"]])
def test_an_off_that_can_work_nowhere_records_nothing(cli, home, typed):
    install_plugin(home, CLAUDE)
    write_skill(home / ".claude/skills", "own")
    before = read_tree(home / ".claude")
    result = cli("off", *typed)
    assert (result.code, result.out) == (1, "")
    assert all(" ".join(command) in result.err for command in WAYS)
    assert read_tree(home / ".claude") == before
    assert not (home / CONFIG / "skills.json").exists()


@pytest.mark.parametrize("args", [["off", "*"], ["on", "own", "--only"]])
def test_a_wider_choice_says_what_stays_on(cli, home, args):
    install_plugin(home, CLAUDE)
    write_skill(home / ".claude/skills", "own")
    result = cli(*args)
    assert "kit:alpha, kit:beta stay on in claude-code" in result.text
    assert printed_commands(result) == WAYS
    assert "kit:" not in (home / CONFIG / "skills.json").read_text("utf-8")
    assert [each["name"] for each in cli(*args, "--json").json["left_on"]] == KIT


def test_an_off_that_works_in_one_agent_prints_the_commands_for_the_other(cli, both):
    result = cli("off", "kit:alpha")
    assert "but still on in claude-code" in result.text.partition("  ")[0]
    assert (result.code, offered(CLAUDE), offered(CODEX)) == (0, KIT, ["kit:beta"])
    assert printed_commands(result) == WAYS
    assert max(map(len, result.out.splitlines())) <= 80


@pytest.mark.anyio
async def test_the_ui_says_that_a_plugins_skill_stays_on(home):
    install_plugin(home, CLAUDE)
    async with screen() as ui:
        await ui.press("space")
        assert "kit:alpha stays on in claude-code" in ui.text("#detail")
    assert not (home / CONFIG / "skills.json").exists()


def test_codex_cannot_switch_a_plugins_skill_for_one_project(cli, project, both):
    result = cli("off", "kit:alpha", "--project", "--agent", CODEX)
    assert (result.code, "--global" in result.err) == (1, True)
    assert not (project / ".skillctl").exists()


@pytest.mark.parametrize(
    ("agents", "names_off"), [([CLAUDE], False), ([CODEX], True), (BOTH, True)]
)
def test_remove_names_only_what_turns_a_plugins_skill_off(cli, home, agents, names_off):
    for agent in agents:
        install_plugin(home, agent)
    result = cli("remove", "--force", "kit:alpha")
    assert result.code == 1
    assert ("skillctl off kit:alpha" in result.err) == names_off
    assert ("adopt --plugin kit" in result.err) == (CLAUDE in agents)


@pytest.mark.parametrize(("agent", "name"), [(CLAUDE, "dataviz"), (CODEX, "imagegen")])
def test_a_built_in_skill_is_switched(cli, home, both, agent, name):
    before = settings(home)
    (skill,) = cli("off", name, "--agent", agent, "--json").json["skills"]
    assert (skill["name"], skill["kind"]) == (name, "built-in")
    assert cli("sync", "--global").code == 0
    assert [built_in for built_in, verdict in built_ins(cli, agent).items() if verdict != "on"] == [
        name
    ]
    assert cli("on", name, "--agent", agent).code == 0
    assert built_ins(cli, agent)[name] == "on"
    assert cli("off", name, "--agent", agent).code == 0
    assert cli("reset", name).code == 0
    assert settings(home) == before
    assert "agents" not in json.loads((home / CONFIG / "skills.json").read_text("utf-8"))


@pytest.mark.parametrize("flags", [[], ["--agent", CODEX]])
def test_your_skill_is_meant_before_a_built_in_one_of_its_name(cli, home, flags):
    write_tree(home, {".codex/config.toml": ""})
    write_skill(home / ".agents/skills", "skill-creator")
    assert cli("off", "skill-creator", *flags).code == 0
    assert (offered(CODEX), built_ins(cli, CODEX)["skill-creator"]) == ([], "on")


def test_codex_has_no_built_in_skills_behind_a_broken_link(cli, home):
    write_tree(home, {".codex/skills": Link("gone")})
    assert set(built_ins(cli, CODEX).values()) == {"off"}

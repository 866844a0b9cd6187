"""`adopt --plugin`: every agent keeps just the skills that it had, each under its own name."""

import json

import pytest

from skillctl.agents import AGENTS
from skillctl.env import Env
from tests.helpers import commit, in_terminal, read_tree, skill_text, write_skill, write_tree
from tests.plugins import (
    BOTH,
    CLAUDE,
    CODEX,
    HOOKS,
    install_plugin,
    kit_files,
    marketplace_files,
    offered,
    printed_commands,
)

KIT, OWN = ["kit:alpha", "kit:beta"], ["alpha", "beta"]
ADOPT = ("adopt", "--plugin", "kit")
OTHER_SKILL = {"description": "Bakes bread.", "body": "Knead.\n"}


@pytest.fixture(autouse=True)
def agents(home):
    write_tree(home, {".claude/settings.json": "{}", ".codex/config.toml": ""})


def both_offer():
    return offered(CLAUDE), offered(CODEX)


def users_files(home):
    return [read_tree(home / folder) for folder in (".claude", ".codex", ".agents")]


@pytest.mark.parametrize(
    ("having", "flags", "after"),
    [
        ([CLAUDE], [], (OWN, [])),
        ([CODEX], [], ([], OWN)),
        (BOTH, [], (OWN, OWN)),
        (BOTH, ["--agent", CLAUDE], (OWN, KIT)),
        (BOTH, ["--agent", CODEX], (KIT, OWN)),
    ],
)
def test_no_agent_gains_loses_or_doubles_a_skill(cli, home, having, flags, after):
    for agent in having:
        install_plugin(home, agent)
    write_tree(home, {".gemini/settings.json": "{}"})
    assert cli(*ADOPT, *flags).code == 0
    assert (both_offer(), offered("gemini")) == (after, [])
    assert cli("sync", "--global", "--check").code == 0
    assert cli("sync", "--global").code == 0
    assert (both_offer(), offered("gemini")) == (after, [])


def test_one_agent_after_the_other(cli, home):
    for agent in BOTH:
        install_plugin(home, agent)
    for agent in BOTH:
        assert cli(*ADOPT, "--agent", agent).code == 0
    assert both_offer() == (OWN, OWN)


def test_each_agent_gets_only_the_skills_of_its_own_copy(cli, home):
    install_plugin(home, CODEX, kit_files(["beta", "gamma"]), shop="other")
    install_plugin(home, CLAUDE)
    assert cli(*ADOPT).code == 0
    assert both_offer() == (OWN, ["beta", "gamma"])


def test_an_agent_that_borrows_the_plugin_keeps_its_skills(cli, home):
    install_plugin(home, CLAUDE)
    (home / ".codeaf").mkdir()
    assert offered("codeaf") == KIT
    assert cli(*ADOPT).code == 0
    assert offered("codeaf") == OWN


@pytest.mark.parametrize("having", BOTH)
def test_only_an_agent_that_is_named_ends_up_with_other_skills(cli, home, having):
    def skills():
        return {id_: [name.removeprefix("kit:") for name in offered(id_)] for id_ in AGENTS}

    for agent in AGENTS.values():
        agent.user_folder(Env.from_process()).mkdir(parents=True, exist_ok=True)
    install_plugin(home, having)
    before = skills()
    said = " ".join(cli(*ADOPT, "--yes", "--json").json["side_effects"])
    changed = {id_: names for id_, names in skills().items() if names != before[id_]}
    assert changed == {id_: OWN for id_, agent in AGENTS.items() if f"{agent.title} cannot" in said}
    assert not any(AGENTS[id_].switch for id_ in changed)


def test_turning_an_adopted_plugin_on_again_warns_of_the_pairs(cli, home):
    install_plugin(home, CLAUDE)
    assert cli(*ADOPT).code == 0
    assert "sends both copies" in cli("on", "--plugin", "kit").text


def test_a_dry_run_changes_nothing_and_one_undo_takes_it_all_back(cli, home):
    for agent in BOTH:
        install_plugin(home, agent)
    before = users_files(home)
    planned = cli(*ADOPT, "--dry-run", "--json").json["steps"]
    assert users_files(home) == before
    assert cli(*ADOPT, "--json").json["steps"] == planned
    assert cli("undo", "--yes").code == 0
    assert users_files(home) == before


@pytest.mark.parametrize("agent", BOTH)
def test_the_installed_commit_is_locked_and_update_moves_on(cli, home, agent):
    repo = home.parent / "repo"
    first = commit(repo, marketplace_files(kit_files()))
    install_plugin(home, agent, git=(repo.as_uri(), first))
    commit(repo, {"kit/skills/alpha/SKILL.md": skill_text("alpha", body="Newer.\n")})
    skills = cli(*ADOPT, "--json").json["skills"]
    assert {(skill["origin"]["commit"], skill["origin"]["ref"]) for skill in skills} == {
        (first, None)
    }
    alpha = home / ".agents/skills/alpha/SKILL.md"
    assert alpha.read_text("utf-8") == skill_text("alpha")
    assert cli("update", "--yes").code == 0
    assert "Newer." in alpha.read_text("utf-8")


def test_it_asks_before_other_parts_are_lost(cli, home):
    install_plugin(home, CLAUDE, kit_files() | HOOKS | {"commands/go.md": skill_text("go")})
    before = users_files(home)
    result = cli(*ADOPT)
    assert (result.code, "--yes" in result.err) == (1, True)
    assert "loses the plugin's hooks and commands" in result.text
    assert in_terminal(*ADOPT, typed="n\n").code == 1
    assert users_files(home) == before
    assert in_terminal(*ADOPT, typed="y\n").code == 0
    assert offered(CLAUDE) == OWN


def test_it_asks_before_an_agent_without_a_switch_gains_the_skills(cli, home):
    install_plugin(home, CODEX)
    (home / ".codeaf").mkdir()
    result = cli(*ADOPT)
    assert (result.code, "codeaf cannot be kept from alpha, beta" in result.text) == (1, True)


def test_the_printed_commands_turn_one_skill_off_in_both_agents(cli, home):
    for agent in BOTH:
        install_plugin(home, agent)
    _, adopt = printed_commands(cli("off", "kit:alpha"))
    assert cli(*adopt).code == 0
    assert both_offer() == (["beta"], ["kit:beta"])


def test_the_commands_in_a_refusal_turn_the_skill_off(cli, home):
    install_plugin(home, CLAUDE)
    hint = cli("off", "kit:alpha", "--json").json["error"]["hint"]
    for command in hint.rpartition(", run ")[2].split(" and then "):
        assert cli(*command.split()[1:]).code == 0
    assert offered(CLAUDE) == ["beta"]


def test_a_skill_that_the_user_had_off_stays_off(cli, home):
    install_plugin(home, CODEX)
    with (home / ".codex/config.toml").open("a", encoding="utf-8", newline="") as config:
        config.write('[[skills.config]]\nname = "kit:alpha"\nenabled = false\n')
    assert cli(*ADOPT).code == 0
    assert offered(CODEX) == ["beta"]


def test_a_skill_that_add_left_off_beside_the_plugin_comes_on(cli, home):
    install_plugin(home, CLAUDE)
    assert cli("add", home.parent / "shop").code == 0
    assert both_offer() == (KIT, OWN)
    assert cli(*ADOPT).code == 0
    assert both_offer() == (OWN, OWN)


def test_a_skill_that_the_agent_has_twice_is_not_installed_a_third_time(cli, home):
    install_plugin(home, CLAUDE)
    write_skill(home / ".claude/skills", "alpha")
    assert [skill["name"] for skill in cli(*ADOPT, "--json").json["skills"]] == ["beta"]
    assert both_offer() == (OWN, [])


def test_a_projects_plugin_is_adopted_in_the_project(cli, home, project, monkeypatch):
    install_plugin(home, CLAUDE)
    (home / ".claude/settings.json").write_bytes(b"{}")
    write_tree(project, {".claude/settings.json": '{"enabledPlugins": {"kit@shop": true}}'})
    assert cli(*ADOPT, "--global", "--json").json["error"]["code"] == "cannot-adopt"
    assert cli(*ADOPT, "--json").json["scope"] == "project"
    assert both_offer() == (OWN, [])
    monkeypatch.chdir(home)
    assert both_offer() == ([], [])


def source_moved_on(home):
    write_skill(home.parent / "shop/kit/skills", "alpha", body="Newer.\n")


def source_lost_a_skill(home):
    (home.parent / "shop/kit/skills/alpha/SKILL.md").unlink()


def versions_differ(home):
    newer = {"skills/alpha/SKILL.md": skill_text("alpha", body="Newer.\n")}
    install_plugin(home, CLAUDE, kit_files() | newer, shop="other")


def name_is_taken(home):
    write_skill(home / ".agents/skills", "alpha", **OTHER_SKILL)


def link_place_is_taken(home):
    install_plugin(home, CLAUDE)
    write_skill(home / ".claude/skills", "alpha", **OTHER_SKILL)


def source_is_unknown(home):
    (home / ".codex/config.toml").write_bytes(b'[plugins."kit@shop"]\n')


def plugin_is_off(home):
    config = home / ".codex/config.toml"
    config.write_bytes(config.read_text("utf-8").replace("true", "false").encode())


def manifest_is_damaged(home):
    (home / ".codex/plugins/cache/shop/kit/1.0.0/.claude-plugin/plugin.json").write_bytes(b"{")


def settings_are_damaged(home):
    install_plugin(home, CLAUDE)
    write_tree(home, {".gemini/settings.json": json.dumps({"a": 1})[:-1]})


@pytest.mark.parametrize(
    "spoil",
    [
        source_moved_on,
        source_lost_a_skill,
        versions_differ,
        name_is_taken,
        link_place_is_taken,
        source_is_unknown,
        plugin_is_off,
        manifest_is_damaged,
        settings_are_damaged,
    ],
)
def test_what_cannot_be_adopted_whole_is_left_as_it_is(cli, home, spoil):
    install_plugin(home, CODEX)
    spoil(home)
    before = users_files(home)
    result = cli(*ADOPT, "--yes")
    assert (result.code, result.out, "hint:" in result.err) == (1, "", True)
    assert users_files(home) == before

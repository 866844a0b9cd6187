"""`tidy` and `add` do not give an agent a skill that it has from a plugin."""

import pytest

from tests.helpers import write_skill, write_tree
from tests.plugins import CLAUDE, CODEX, install_plugin, offered

KIT = ["kit:alpha", "kit:beta"]


def test_tidy_makes_no_link_beside_a_plugins_copy(cli, home):
    install_plugin(home, CLAUDE)
    for name in ("alpha", "other"):
        write_skill(home / ".codex/skills", name)
    assert cli("tidy", "--yes").code == 0
    assert (home / ".agents/skills/alpha/SKILL.md").is_file()
    assert (offered(CLAUDE), offered(CODEX)) == ([*KIT, "other"], ["alpha", "other"])


def test_tidy_leaves_a_skill_that_a_move_would_double_unless_it_is_named(cli, home):
    install_plugin(home, CODEX)
    write_skill(home / ".claude/skills", "alpha")
    result = cli("tidy", "--yes")
    assert (result.code, offered(CODEX)) == (0, KIT)
    assert "Codex has it from a plugin too" in result.text
    result = cli("tidy", "alpha", "--yes")
    assert (result.code, offered(CODEX)) == (0, ["alpha", *KIT])
    assert "would send it twice" in result.text


def test_tidy_links_another_skill_that_only_shares_the_name(cli, home):
    install_plugin(home, CLAUDE)
    write_skill(home / ".codex/skills", "alpha", description="Bakes bread.", body="Knead.\n")
    assert cli("tidy", "--yes").code == 0
    assert offered(CLAUDE) == ["alpha", *KIT]


@pytest.fixture
def shop(home):
    """The source of the plugin's skills. Both agents are detected."""
    write_tree(home, {".claude/settings.json": "{}", ".codex/config.toml": ""})
    return home.parent / "shop"


@pytest.mark.parametrize(("having", "other"), [(CLAUDE, CODEX), (CODEX, CLAUDE)])
def test_add_gives_no_second_copy_and_sync_makes_none(cli, home, shop, having, other):
    install_plugin(home, having)
    planned = cli("add", shop, "--dry-run", "--json").json
    assert [warning["code"] for warning in planned["warnings"]] == ["in-plugin"]
    text = cli("add", shop).text
    assert "from a plugin, so the new copy is off there" in text
    assert "skillctl on" not in text
    assert cli("sync", "--global").code == 0
    assert (offered(having), offered(other)) == (KIT, ["alpha", "beta"])


def test_add_keeps_your_plugin_out_of_the_projects_files(cli, home, project, shop):
    install_plugin(home, CLAUDE)
    assert cli("add", shop, "--project").code == 0
    assert offered(CLAUDE) == KIT
    assert not (project / ".skillctl/skills.json").exists()
    assert not (project / ".claude/settings.json").exists()


def test_add_for_a_named_agent_makes_the_pair_and_says_so(cli, home, shop):
    install_plugin(home, CLAUDE)
    result = cli("add", shop, "--skill", "alpha", "--agent", CLAUDE, "--json")
    assert [warning["code"] for warning in result.json["warnings"]] == ["sent-twice"]
    assert offered(CLAUDE) == ["alpha", *KIT]


@pytest.mark.parametrize("agent", [CLAUDE, CODEX])
def test_the_global_off_goes_and_returns_with_the_projects_skill(cli, home, project, shop, agent):
    install_plugin(home, agent)
    assert cli("add", shop, "--project").code == 0
    assert cli("remove", "alpha", "beta").code == 0
    assert cli("restore", "beta").code == 0
    assert offered(agent) == KIT
    for folder in (".claude/skills", ".agents/skills"):
        write_skill(project / folder, "alpha", description="Bakes bread.", body="Knead.\n")
    assert offered(agent) == ["alpha", *KIT]


def test_remove_keeps_a_global_off_that_hides_a_global_skill(cli, home, project, shop):
    install_plugin(home, CODEX)
    assert cli("add", shop, "--global").code == 0
    assert cli("add", shop, "--project").code == 0
    assert cli("remove", "alpha", "--project").code == 0
    assert offered(CODEX) == KIT


@pytest.mark.parametrize(("agent", "advised"), [(CODEX, False), (CLAUDE, True)])
def test_list_advises_tidy_only_if_no_plugin_stops_it(cli, home, agent, advised):
    install_plugin(home, agent)
    for folder in (".claude/skills", ".gemini/skills"):
        write_skill(home / folder, "alpha")
    assert ("skillctl tidy" in cli("list").text) is advised
    assert ("Left alone" not in cli("tidy", "--yes").text) is advised

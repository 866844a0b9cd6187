"""`tidy` and `add` do not give an agent a skill that it has from a plugin."""

from tests.helpers import write_skill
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

"""After a change for one agent, the printed way back is for that agent too."""

from tests.helpers import split_command, write_skill, write_tree
from tests.plugins import CLAUDE, CODEX, offered

BOTH_AGENTS = {".claude/settings.json": "{}", ".codex/config.toml": ""}


def test_shows_hint_lifts_only_that_agents_off(cli, home):
    write_tree(home, BOTH_AGENTS)
    for folder in (".claude/skills", ".agents/skills"):
        write_skill(home / folder, "a")
    assert cli("off", "a", "--agent", CODEX, "--agent", CLAUDE).code == 0
    remedy = cli("show", "a", "--json").json["skill"]["reasons"][CODEX]["remedy"]
    assert cli(*split_command(remedy)[1:]).code == 0
    assert (offered(CODEX), offered(CLAUDE)) == (["a"], [])


def test_bare_restore_lists_what_was_removed_for_one_agent(cli, home, tmp_path):
    write_tree(home, BOTH_AGENTS)
    write_skill(tmp_path / "src", "a")
    assert cli("add", tmp_path / "src").code == 0
    assert cli("remove", "a", "--agent", CODEX).code == 0
    assert "a was for every agent: skillctl restore a --global" in cli("restore").text
    assert cli("restore", "--json").json["limited"] == [{"name": "a", "scope": "global"}]
    assert cli("restore", "a", "--global").code == 0
    assert (offered(CODEX), cli("restore", "--json").json["limited"]) == (["a"], [])

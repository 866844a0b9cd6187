from tests.helpers import write_skill, write_tree


def test_loaded_dropped_and_the_budget(cli, home, project):
    write_tree(home, {".claude/settings.json": '{"model": "claude-sonnet-4-5"}'})
    for n in range(10):
        write_skill(project / ".claude/skills", f"s{n}", description="x" * 993)
    write_skill(project / ".github/skills", "bad", description="Use when: asked")
    agents = {agent["id"]: agent for agent in cli("agents", "--json").json["agents"]}

    assert [id_ for id_, agent in agents.items() if agent["detected"]] == ["claude-code", "copilot"]
    assert (agents["copilot"]["loaded"], agents["copilot"]["dropped"]) == (10, 1)
    catalog = agents["claude-code"]["catalog"]
    assert (catalog["characters"], catalog["budget"], catalog["over_budget"]) == (
        10_000,
        8000,
        True,
    )
    assert agents["cursor"]["catalog"] is None

    result = cli("agents")
    assert "██████████ 206%" in result.out
    assert "Claude Code is past its budget for skills (16,448 of 8,000 characters)" in result.text
    assert max(map(len, result.out.splitlines())) <= 80


def test_a_damaged_settings_file_is_named_once(cli, home, project):
    write_tree(home, {".claude/plugins/installed_plugins.json": "{"})
    result = cli("agents")
    assert (result.code, result.err.count("installed_plugins.json")) == (0, 1)


def test_agents_that_were_not_detected_are_only_counted(cli, home):
    (home / ".codex").mkdir()
    out = cli("agents").out
    assert [line.split()[0] for line in out.split("\n\n")[0].splitlines()[2:]] == ["codex"]
    assert "other agents were not detected: skillctl agents --all" in out
    assert "gemini" not in out
    assert "\ngemini " in cli("agents", "--all").out


def test_the_counts_move_when_a_skill_goes_off(cli, home):
    for name in "abc":
        write_skill(home / ".codex/skills", name)
    cli("off", "a")
    assert cli("agents").out.splitlines()[2].split()[:3] == ["codex", "2", "1"]


def test_a_skill_that_the_budget_drops_is_not_counted_as_offered(cli, home):
    for number in range(160):
        write_skill(home / ".openclaw/workspace/skills", f"s{number}")
    agent = cli("agents", "--json").json["agents"][0]
    dropped = len(agent["catalog"]["past_budget"]["dropped"])
    assert dropped > 0
    assert agent["offered"] == 160 - dropped
    assert f"offers {160 - dropped} of 160 skills" in cli("list", "--agent", "openclaw").text

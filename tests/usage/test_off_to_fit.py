"""`off --to-fit`."""

import json
from itertools import combinations

import pytest
from hypothesis import given
from hypothesis import strategies as st

from skillctl.usage.fit import Candidate, fewest_to_fit
from tests.helpers import in_terminal, read_tree, write_skill, write_tree
from tests.usage.records import claude_command, codex_file, codex_person, codex_start, write_lines

BUDGET = "SLASH_COMMAND_TOOL_CHAR_BUDGET"
BUILT_IN = 6448
"""What Claude Code needs without any skill of the user's."""
SIZES = {"a": 100, "b": 200, "c": 400, "d": 800}

skill_lists = st.lists(
    st.tuples(st.integers(0, 2), st.integers(0, 1), st.integers(1, 60), st.integers(1, 2)),
    max_size=7,
).map(lambda rows: [Candidate(f"s{n}", *row) for n, row in enumerate(rows)])


def frees(skills, characters, entries):
    freed = sum(skill.characters for skill in skills), sum(skill.entries for skill in skills)
    return freed[0] >= characters and freed[1] >= entries


@given(skill_lists, st.integers(0, 200), st.integers(0, 4))
def test_the_choice_is_enough_and_none_of_it_can_be_spared(skills, characters, entries):
    chosen = fewest_to_fit(skills, characters, entries)
    assert (chosen is not None) == frees(skills, characters, entries)
    if chosen:
        assert frees(chosen, characters, entries)
        assert not any(frees(r, characters, entries) for r in combinations(chosen, len(chosen) - 1))
        less_used = [skill for skill in skills if skill.uses < chosen[-1].uses]
        assert not frees(less_used, characters, entries)


@given(skill_lists, st.integers(1, 200))
def test_among_skills_that_are_used_alike_no_smaller_choice_would_do(skills, characters):
    skills = [skill._replace(uses=0, uses_elsewhere=0) for skill in skills]
    if chosen := fewest_to_fit(skills, characters):
        assert not any(frees(s, characters, 0) for s in combinations(skills, len(chosen) - 1))


@pytest.fixture
def over_by(home, project, monkeypatch):
    """Four skills in Claude Code, and a way to set how far they pass its budget."""
    for name, size in SIZES.items():
        write_skill(home / ".claude/skills", name, description="x" * (size - len("- a: \n")))
    return lambda n: monkeypatch.setenv(BUDGET, str(BUILT_IN + sum(SIZES.values()) - n))


def fit(cli, *flags):
    report = cli("off", "--to-fit", "--yes", "--json", *flags).json
    return {agent["id"]: [skill["name"] for skill in agent["chosen"]] for agent in report["agents"]}


def past_budget(cli):
    agents = cli("agents", "--json").json["agents"]
    return {a["id"] for a in agents if a["detected"] and (a["catalog"] or {}).get("over_budget")}


def use_in_claude(home, *names):
    rows = (claude_command(name, uuid=str(n)) for n, name in enumerate(names))
    write_lines(home / ".claude/projects/p/one.jsonl", *rows)


@pytest.mark.parametrize(
    ("excess", "uses", "expected"),
    [
        (0, "", ""),
        (1, "", "d"),
        (800, "", "d"),
        (801, "", "dc"),
        (1500, "", "dcba"),
        (500, "d", "cb"),
        (750, "d", "d"),
        (850, "d", "cd"),
        (350, "ddc", "c"),
    ],
)
def test_the_least_used_go_and_then_the_costliest(over_by, home, cli, excess, uses, expected):
    over_by(excess)
    use_in_claude(home, *uses)
    assert fit(cli) == {"claude-code": list(expected)}
    assert not past_budget(cli)
    for name in expected:
        assert cli("on", name, "--agent", "claude-code").code == 0
        assert past_budget(cli) == {"claude-code"}
        assert cli("undo", "--yes").code == 0
    assert fit(cli) == {"claude-code": []}


def test_since_leaves_out_old_uses(over_by, home, cli):
    over_by(1)
    use_in_claude(home, "d")
    assert fit(cli, "--dry-run") == {"claude-code": ["c"]}
    assert fit(cli, "--since", "1d") == {"claude-code": ["d"]}


def test_a_use_in_another_agent_breaks_a_tie(over_by, home, cli):
    over_by(1)
    other = write_skill(home / ".agents/skills", "d")
    write_lines(codex_file(home), codex_start(home), codex_person(other))
    assert fit(cli, "--agent", "claude-code") == {"claude-code": ["c"]}


def test_each_agent_loses_only_what_it_must_and_one_undo_restores_all(
    over_by, home, cli, monkeypatch
):
    over_by(1)
    for name, size in SIZES.items():
        write_skill(home / ".agents/skills", name, description="x" * size)
    for folder in (".copilot", ".gemini"):
        (home / folder).mkdir()
    monkeypatch.setenv("SKILL_CHAR_BUDGET", "600")
    before = read_tree(home / ".claude"), read_tree(home / ".copilot")
    assert fit(cli) == {"claude-code": ["d"], "copilot": ["d", "c"], "gemini": []}
    assert cli("sync", "--global").code == 0
    assert not past_budget(cli)
    assert read_tree(home / ".gemini") == {}
    settings = json.loads((home / ".claude/settings.json").read_bytes())
    assert list(settings["skillOverrides"]) == ["d"]
    assert cli("undo", "--yes").code == 0
    assert (read_tree(home / ".claude"), read_tree(home / ".copilot")) == before


def test_project_leaves_the_users_settings_alone(over_by, home, project, cli, monkeypatch):
    over_by(1)
    assert fit(cli, "--project") == {"claude-code": ["d"]}
    assert not past_budget(cli)
    monkeypatch.chdir(home)
    assert past_budget(cli) == {"claude-code"}


def test_too_many_entries_are_past_a_budget_too(home, cli):
    for name, size in SIZES.items():
        write_skill(home / ".agents/skills", name, description="x" * size)
    limits = '{"skills": {"limits": {"maxSkillsInPrompt": 24}}}'  # 22 are built in.
    write_tree(home, {".openclaw/openclaw.json": limits})
    assert fit(cli) == {"openclaw": ["d", "c"]}
    assert not past_budget(cli)


@pytest.fixture
def plugin(claude_plugin):
    """Its skill takes 1,013 characters, and Claude Code cannot turn it off."""
    write_skill(claude_plugin, "big", description="x" * 1001)


def test_a_skill_that_cannot_be_switched_is_no_candidate(over_by, plugin, cli):
    over_by(0)
    assert fit(cli) == {"claude-code": ["d", "c"]}
    assert not past_budget(cli)


def test_if_nothing_is_enough_nothing_goes_off(over_by, plugin, home, cli):
    over_by(600)
    before = read_tree(home / ".claude")
    result = cli("off", "--to-fit", "--yes", "--json")
    assert (result.code, result.json["error"]["code"]) == (1, "cannot-fit")
    assert "would need 7,461 of 7,348 characters" in result.err
    assert (result.json["agents"][0]["fits"], result.json["steps"]) == (False, [])
    assert read_tree(home / ".claude") == before
    assert cli(*result.json["error"]["command"].split()[1:]).code == 0
    assert fit(cli) == {"claude-code": ["d"]}


def test_it_says_why_a_skill_would_stay_on(home, project, cli, monkeypatch):
    (home / ".copilot").mkdir()
    write_skill(project / ".agents/skills", "local")
    monkeypatch.setenv("SKILL_CHAR_BUDGET", "10")
    result = cli("off", "--to-fit", "--yes")
    assert result.code == 1
    assert "local would stay on: it ignores an untrusted project's settings" in result.err


def test_an_agent_without_a_switch_is_named_and_stops_no_other(over_by, home, cli):
    over_by(1)
    for n in range(20):
        write_skill(home / ".cogitator/skills", f"s{n}", description="x" * 900)
    result = cli("off", "--to-fit", "--yes")
    assert result.code == 1
    assert "Cogitator has no setting" in result.err
    assert past_budget(cli) == {"cogitator"}


def test_damaged_settings_are_named_and_kept(over_by, home, cli):
    over_by(1)
    file = write_tree(home, {".claude/settings.json": "{oops"}) / ".claude/settings.json"
    result = cli("off", "--to-fit", "--yes")
    assert (result.code, file.read_bytes()) == (1, b"{oops")
    assert "settings.json" in result.err


def test_nothing_is_written_without_consent(over_by, home, cli):
    over_by(1)
    before = read_tree(home)
    assert "would be off" in cli("off", "--to-fit", "--dry-run").text
    assert cli("off", "--to-fit", "--json").json["error"]["code"] == "needs-consent"
    assert {path for path in read_tree(home) if "mutex" not in path} == set(before)


def test_a_terminal_shows_the_list_before_the_question(over_by):
    over_by(801)
    screen = in_terminal("off", "--to-fit", typed="y\n").out
    steps = ["7,948 of 7,147", "d, c", "Turn off 2 skills in Claude Code?", "now off"]
    assert sorted(steps, key=screen.index) == steps


@pytest.mark.parametrize("more", ["a", "--unused", "--plugin=x", "--no-agents", "--conversation=c"])
def test_flags_that_do_not_go_with_it(over_by, cli, more):
    assert cli("off", "--to-fit", "--yes", more).code == 2


@pytest.mark.parametrize("command", ["list", "agents", "doctor", "add"])
def test_each_warning_about_the_budget_points_to_it(over_by, tmp_path, cli, command):
    over_by(1)
    words = {"add": [write_skill(tmp_path / "source", "new"), "--yes"], "doctor": ["--global"]}
    result = cli(command, *words.get(command, []))
    assert "skillctl off --to-fit --agent claude-code" in result.out + result.err

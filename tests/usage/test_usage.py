"""`usage` and `off --unused`."""

import subprocess
import sys
from datetime import UTC, datetime, timedelta

import pytest

from tests.helpers import CONFIG, Link, in_terminal, read_tree, write_skill, write_tree
from tests.usage.records import (
    backdate,
    claude_command,
    codex_file,
    codex_person,
    codex_start,
    write_lines,
)


@pytest.fixture
def used(skills, home, project):
    """pdf was used twice long ago in the project, and chart yesterday somewhere else."""
    old = [codex_person(skills / "pdf", f"2026-01-0{day}T12:00:00Z") for day in (2, 3)]
    write_lines(codex_file(home), codex_start(project / "sub"), *old)
    yesterday = (datetime.now(UTC) - timedelta(days=1)).isoformat()
    recent = codex_person(skills / "chart", yesterday)
    write_lines(codex_file(home, "two"), codex_start(home), recent)


def names(result):
    return [skill["name"] for skill in result.json["skills"]]


def totals(cli):
    found = [agent for agent in cli("agents", "--json").json["agents"] if agent["detected"]]
    return {agent["id"]: agent["catalog"]["tokens"] for agent in found}


def test_json(used, skills, cli):
    report = cli("usage", "--json").json
    assert report["skills"][0] == {
        "name": "pdf",
        "path": str(skills / "pdf"),
        "plugin": None,
        "uses": 2,
        "by_model": 0,
        "by_person": 2,
        "last_used": "2026-01-03T12:00:00Z",
        "agents": {"codex": 2},
        "tokens": {"catalog": cli("show", "pdf", "--json").json["skill"]["tokens"]["catalog"]},
        "unused": False,
    }
    (codex,) = report["agents"]
    assert (codex["conversations"], codex["oldest"]) == (2, "2026-01-01T08:00:00Z")


@pytest.mark.parametrize(
    ("args", "expected"),
    [
        ((), {"pdf": 2, "chart": 1}),
        (("--since", "30d"), {"chart": 1}),
        (("--since", "2026-01-03T00:00Z"), {"pdf": 1, "chart": 1}),
        (("--since", "2H"), {}),
        (("--project",), {"pdf": 2}),
        (("ch*",), {"chart": 1}),
        (("--agent", "gemini"), {}),
    ],
)
def test_filters(used, counts, args, expected):
    assert {name: count[0] for name, count in counts(*args).items()} == expected


@pytest.mark.parametrize("since", ["soon", "30", "", "-3d", "9999-01-01", "99999999999d"])
def test_a_bad_since_is_refused(cli, since):
    assert cli("usage", f"--since={since}").code == 2


def test_the_screen_has_bars_and_says_how_far_the_records_go(used, cli):
    result = cli("usage")
    bars = {line.split()[0]: line.count("█") for line in result.out.splitlines()[2:5]}
    assert bars == {"pdf": 6, "chart": 3, "idle": 0}
    assert " 2 since 202" in result.text
    assert max(map(len, result.out.splitlines())) <= 80


def test_a_window_longer_than_the_records_claims_no_more_than_they_hold(used, cli):
    text = cli("usage", "--since", "2020-01-01").text
    assert "no use in the records since 202" in text
    assert "since 2020" not in text


def test_a_wide_name_is_cut_by_columns(used, skills, cli):
    write_skill(skills, "文" * 20)
    assert f"\n{'文' * 12}… " in cli("usage").out


def test_the_hint_turns_off_what_was_shown(used, project, cli):
    backdate(write_skill(project / ".agents/skills", "local") / "SKILL.md")
    hint = cli("usage", "--since", "2026-01-02", "--project", "-a", "codex").out.splitlines()[-1]
    assert names(cli(*hint.split("skillctl")[1].split(), "--yes", "--json")) == ["local"]


def test_with_no_records_nothing_is_unused(skills, cli):
    assert names(cli("usage", "--unused", "--json")) == []
    assert names(cli("off", "--unused", "--yes", "--json")) == []


def test_off_spares_what_is_used_new_or_offered_only_without_records(used, skills, home, cli):
    write_skill(skills, "new")
    backdate(write_skill(home / ".gemini/skills", "gemini-only") / "SKILL.md")
    assert names(cli("off", "--unused", "--yes", "--json")) == ["idle", "pdf"]
    assert names(cli("off", "--unused", "--yes", "--json")) == []


def test_an_agent_that_the_config_leaves_out_still_counts_but_is_not_acted_on(
    used, skills, home, cli
):
    write_tree(home, {f"{CONFIG}/config.toml": 'agents = ["codex"]'})
    write_tree(home, {".claude/commands/own.md": "Do it.", ".claude/skills": Link(skills)})
    backdate(home / ".claude/commands/own.md")
    write_lines(home / ".claude/projects/p/one.jsonl", claude_command("idle"))
    assert names(cli("off", "--unused", "--since", "2026-01-02", "--yes", "--json")) == []


def test_off_lowers_each_total_by_what_usage_said(used, skills, home, project, cli):
    # Two copies of one name, and a project's skill, which goes off in another scope.
    for folder in (home / ".codex/skills", home / ".claude/skills", home / ".gemini/skills"):
        backdate(write_skill(folder, "idle", description="Another copy.") / "SKILL.md")
    backdate(write_skill(project / ".agents/skills", "local") / "SKILL.md")
    before, said = totals(cli), cli("usage", "--since", "30d", "--json").json["agents"]
    assert cli("off", "--unused", "--yes", "--json").json["agents"] == said
    saved = {agent: before[agent] - total for agent, total in totals(cli).items()}
    assert saved == {agent["id"]: agent["tokens"]["unused"] for agent in said}
    assert [agent for agent, tokens in saved.items() if tokens] == ["codex"]


def test_nothing_is_written_without_consent(used, home, cli):
    before = read_tree(home)
    assert cli("usage").code == 0
    assert "would be off" in cli("off", "--unused", "--dry-run").text
    assert cli("off", "--unused", "--json").json["error"]["code"] == "needs-consent"
    assert {path for path in read_tree(home) if "mutex" not in path} == set(before)


def test_a_terminal_shows_progress_the_list_and_a_question(used):
    screen = in_terminal("off", "--unused", typed="y\n").out
    steps = ["Reading the records of Codex", "idle", "Turn off 2 skills?", "now off"]
    assert sorted(steps, key=screen.index) == steps


@pytest.mark.parametrize("args", [("pdf", "--unused"), ("pdf", "--since", "3d"), ()])
def test_off_refuses_flags_that_do_not_go_together(skills, cli, args):
    assert cli("off", *args).code == 2


def test_list_and_show_load_no_reader(used):
    script = (
        "import sys; from skillctl.cli.main import main; main(['list']); main(['show', 'pdf']);"
        "print([name for name in sys.modules if name.endswith(('.records', 'skillctl.usage'))])"
    )
    assert subprocess.check_output([sys.executable, "-c", script]).splitlines()[-1] == b"[]"

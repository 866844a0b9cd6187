import json
import os
import re
import shutil
import subprocess
import sys

import pytest

from skillctl.agents.shared.verdict import Verdict
from skillctl.cli.render.labels import loaded_by
from skillctl.env import Env
from tests.helpers import (
    CONFIG,
    FIXTURES,
    STATE,
    Link,
    commit,
    git,
    in_terminal,
    native,
    skill_text,
    split_command,
    write_skill,
    write_tree,
)
from tests.needs import needs

AGENT_FOLDERS = (".claude", ".codex", ".gemini", ".config/opencode", ".copilot")


@pytest.fixture
def skills(project):
    return project / ".agents/skills"


def test_the_table(cli, home, skills):
    shutil.copytree(FIXTURES / "skills", skills)
    write_skill(home / ".agents/skills", "deploy")
    write_tree(skills, {"broken/SKILL.md": "Just notes."})
    write_tree(home, {".copilot/x": "", f"{CONFIG}/skills.json": '{"off": ["deploy"]}'})
    table = cli("list").out.replace(os.sep, "/")
    assert table == (FIXTURES / "list.txt").read_text(encoding="utf-8")


def test_an_empty_catalog_says_what_to_do_and_with_all_where_it_looked(cli, project):
    result = cli("list")
    assert result.code == 0
    assert "skillctl add OWNER/REPO --project" in result.out
    assert len(result.out.splitlines()) < 8
    assert "skillctl list --all" in result.out
    looked_in = cli("list", "--all").out.split()
    assert {native(".github/skills"), native("~/.copilot/skills")} <= set(looked_in)


@pytest.mark.parametrize("count", [3, 30])
def test_turning_a_skill_off_changes_only_its_own_row(cli, home, count):
    write_tree(home, {".claude/x": "", ".codex/x": ""})
    for n in range(count):
        write_skill(home / ".claude/skills", f"a-name-that-is-fairly-long-{n:02}")
    before = cli("list").out.split("\n\n")[0].splitlines()
    assert cli("off", "*-01").code == 0
    after = cli("list").out.split("\n\n")[0].splitlines()
    ((old, new),) = (pair for pair in zip(before, after, strict=True) if pair[0] != pair[1])
    assert new == old.removesuffix("claude-code") + "turned off globally"


def test_an_agent_that_cannot_be_told_is_named_beside_the_state(cli, home):
    write_tree(home, {".codex/x": "", ".cursor/x": ""})
    write_skill(home / ".agents/skills")
    cli("off", "demo")
    assert "turned off globally; still on in cursor" in cli("list").text


def test_json_has_the_source_the_ref_and_the_licence(cli, home, skills):
    files = {"demo/SKILL.md": skill_text(), "LICENSE": "MIT License\n"}
    made = commit(home / "kit", files)
    git(home / "kit", "tag", "v2")
    assert cli("add", (home / "kit").as_uri(), "--ref", "v2").code == 0
    write_tree(write_skill(skills, "own", extra="license: Ours\n"), {"COPYING": "Our terms\n"})
    write_tree(write_skill(skills, "plain"), {"LICENSE": Link(home / "kit/LICENSE")})
    demo, own, plain = cli("list", "--json").json["skills"]
    assert (demo["source"], demo["ref"], demo["commit"]) == ((home / "kit").as_uri(), "v2", made)
    assert demo["license_file"] == {"path": "LICENSE", "name": "MIT", "in_source_root": True}
    assert (own["license"], own["license_file"]["name"]) == ("Ours", "Our terms")
    assert [plain[key] for key in ("source", "ref", "license", "license_file")] == [None] * 4


@pytest.mark.parametrize("columns", [60, 80, 120])
@pytest.mark.parametrize("sort", ["name", "size"])
def test_it_fits_and_cuts_no_name(cli, home, skills, monkeypatch, columns, sort):
    monkeypatch.setenv("COLUMNS", str(columns))
    names = ["a", "finishing-a-long-development-branch", "x" * 56]
    for name, parent in zip(names, [skills, home / ".claude/skills", skills], strict=True):
        write_skill(parent, name)
    write_tree(home, {f"{folder}/x": "" for folder in AGENT_FOLDERS})
    out = cli("list", "--sort", sort).out
    assert set(names) <= set(out.split())
    assert max(map(len, out.splitlines())) <= columns


def test_one_long_list_of_agents_wraps_before_the_names_do(cli, home, skills):
    names = [f"a-name-of-some-considerable-length-{n}" for n in range(9)]
    for name in names:
        write_skill(skills, name)
    write_skill(skills, "odd", description="Use when: asked")
    write_tree(home, {f"{folder}/x": "" for folder in (".codex", ".cursor", ".copilot", ".codeaf")})
    rows = [line.split()[:2] for line in cli("list").out.splitlines()]
    assert all(len(next(row for row in rows if row[:1] == [name])) == 2 for name in names)


@pytest.mark.parametrize(
    ("args", "names"),
    [
        ([], ["big", "pdf-forms", "wordy"]),
        (["PDF"], ["pdf-forms"]),
        (["*y"], ["wordy"]),
        (["--sort", "size"], ["big", "wordy", "pdf-forms"]),
        (["--sort", "catalog"], ["wordy", "pdf-forms", "big"]),
        (["--sort", "tokens"], ["wordy", "big", "pdf-forms"]),
    ],
)
def test_pattern_and_order(cli, skills, args, names):
    write_skill(skills, "pdf-forms")
    write_skill(skills, "big", body="long words together " * 60)
    write_skill(skills, "wordy", description="Plots. " * 20, body="1, 2; " * 150)
    assert [skill["name"] for skill in cli("list", "--json", *args).json["skills"]] == names


def test_all_adds_shadowed_and_skipped_rows(cli, home, skills):
    write_skill(skills)
    write_skill(home / ".agents/skills")
    write_skill(skills, "broken", description="")
    out = cli("list", "--all").out
    assert len(re.findall(r"(?m)^  demo ", out)) == 2
    assert native("hidden by .agents/skills/demo") in out
    assert re.search(r"(?m)^  broken .* skipped$", out)


def test_a_copy_with_other_line_ends_is_identical(cli, home, skills):
    write_skill(skills)
    write_tree(home, {".agents/skills/demo/SKILL.md": skill_text().replace("\n", "\r\n")})
    assert native("hides the copy in ~/.agents/skills/demo (identical)") in cli("list").out


def test_it_names_the_doctor_command_that_applies(cli, home, project):
    write_skill(home / ".agents/skills", description="")
    assert "1 skill is skipped: skillctl doctor --global" in cli("list").out


@needs("case kept apart")
def test_what_lies_in_a_skills_folder_and_is_no_skill(cli, skills):
    write_tree(skills, {"gone": Link("nowhere"), "lower/skill.md": skill_text("lower")})
    rules = {finding["rule"] for finding in cli("list", "--json").json["findings"]}
    assert rules == {"dangling-link", "filename-case"}
    assert native(".agents/skills/lower/skill.md") in cli("list").out


def test_it_points_to_skills_that_only_an_agent_sees(cli, home, skills):
    write_skill(skills / "charts")
    (home / ".codex").mkdir()
    assert "skillctl list --agent codex" in cli("list").text
    assert cli("list", "--agent", "codex", "--json").json["skills"][0]["name"] == "demo"


@pytest.mark.parametrize("file", ["project/.skillctl", f"home/{CONFIG}"])
def test_a_cloned_project_cannot_switch_its_skills_on(cli, skills, tmp_path, file):
    write_skill(skills)
    write_tree(tmp_path / file, {"skills.json": '{"on": ["demo"]}'})
    result = cli("list", "--json").json
    assert result["skills"][0]["state"] == {"enabled": False, "scope": None}
    assert result["withheld"] == ["demo"]
    assert "not trusted" in cli("list").out


@pytest.mark.parametrize("file", ["skills.json", "lock.json"])
def test_a_damaged_file_costs_a_warning_not_the_list(cli, project, skills, file):
    write_skill(skills)
    write_tree(project, {f".skillctl/{file}": "<<<<<<< HEAD\n{}"})
    result = cli("list", "--json")
    assert (result.code, len(result.json["skills"])) == (0, 1)
    assert [warning["code"] for warning in result.json["warnings"]] == ["damaged-file"]
    assert f"{file}: it holds a merge conflict" in result.err


def run_hints(cli, out):
    """Paste each command that the output names, and return what they print."""
    hints = [split_command(hint) for hint in re.findall(r"(?m)skillctl (.*)$", out)]
    results = [cli(*hint, *(["--dry-run"] if "--to-fit" in hint else [])) for hint in hints]
    assert results
    assert [result.err for result in results if result.code] == []
    return " ".join(result.text for result in results)


def test_a_long_list_ends_with_its_problems_and_counts_repeats(cli, home, skills):
    (home / ".copilot").mkdir()
    for n in range(25):
        write_skill(
            skills, f"s{n:02}", description="Use when: asked", extra="allowed-tools: Read\n"
        )
        write_skill(home / ".agents/skills", f"s{n:02}")
    write_tree(skills, {"a/SKILL.md": skill_text("b")})
    lines = cli("list").out.splitlines()
    below = lines[lines.index("") + 1 :]
    assert below[0].startswith('s00: copilot skips it: unquoted ": " in description; likewise s01')
    assert below[2].startswith("b: warning: the name")
    assert "26 skills" in below
    assert len(lines) < 26 + 14
    assert cli("list", "--all").out.count("without your approval: Read") == 25


def test_a_finding_that_repeats_in_one_skill_is_printed_once(cli, home, project):
    outer = write_skill(home / ".codex/skills", "kit")
    for n in range(6):
        write_skill(outer, f"inner-{n}")
    text = cli("list", "kit").text
    assert text.count("lies inside") == 1
    assert "(and 5 more like it)" in text


@pytest.mark.parametrize(
    ("agent", "folder", "said"),
    [
        (".copilot", ".agents", True),
        (".copilot", ".gemini", False),
        (".claude", ".claude", False),
    ],
)
def test_a_flaw_is_named_only_if_an_agent_here_skips_that_file(cli, home, agent, folder, said):
    (home / agent).mkdir()
    write_skill(home / folder / "skills", description="Use when: asked")
    assert ("unquoted" in cli("list").out) == said
    assert cli("list", "--json").json["skills"][0]["findings"]


def test_an_agent_that_loads_a_different_copy_is_set_apart(cli, home):
    write_skill(home / ".claude/skills")
    write_skill(home / ".codex/skills")
    assert " claude-code, codex\n" in cli("list").out
    write_skill(home / ".codex/skills", body="Another text.")
    assert " claude-code; codex loads another copy\n" in cli("list").out


def test_fifteen_agents_fit(cli, home, skills):
    tables = (f'[agent.agent-{n}]\nproject = ["{n % 2}/skills"]\n' for n in range(15))
    write_tree(Env.from_process().config_dir, {"config.toml": "".join(tables)})
    write_skill(skills.parent.parent / "0/skills")
    assert " 8 of 15 agents" in cli("list").out
    for command in ("list", "agents", "show demo"):
        assert max(map(len, cli(*command.split()).out.splitlines())) <= 80


@pytest.mark.parametrize("columns", [50, 200])
def test_the_source_and_the_pin_are_shown(cli, home, project, monkeypatch, columns):
    commit(home / "kit", {"demo/SKILL.md": skill_text()})
    git(home / "kit", "tag", "v2")
    cli("add", home / "kit", "--ref", "v2")
    monkeypatch.setenv("COLUMNS", str(columns))
    assert native("~/kit at v2") in cli("list").text


@pytest.mark.parametrize("pattern", ["spreadsheet", "*SHEET*"])
def test_with_no_such_name_it_points_to_descriptions(cli, skills, pattern):
    write_skill(skills, "xlsx", description="Edits a spreadsheet.")
    write_skill(skills, "pdf")
    assert "Edits a spreadsheet." in run_hints(cli, cli("list", pattern).out)
    assert cli("list", pattern, "--json").json["described"] == ["xlsx"]


@pytest.mark.parametrize("command", ["list", "list --agent copilot", "agents"])
def test_hints_work_when_pasted(cli, home, skills, monkeypatch, command):
    monkeypatch.setenv("COPILOT_ALLOW_ALL", "true")  # It then trusts the project's settings.
    write_tree(home, {".codex/x": "", ".copilot/x": ""})
    for n in range(16):
        write_skill(skills, f"s{n:02}", description="x" * 1000)
    write_skill(skills / "kit", "inner")
    out = cli(*command.split()).out
    assert "name only" in " ".join(out.split())
    assert "skillctl off --to-fit --agent copilot" in out
    run_hints(cli, out)


HOSTILE = "[/bold][red] \x1b]0;title\x07 \u202e ##[error]x"


@pytest.mark.parametrize(
    "command", [["list", "--all"], ["show", "demo"], ["show", "demo", "--body"]]
)
@needs("odd names", "pty")
def test_a_skills_text_stays_text(cli, skills, monkeypatch, command):
    monkeypatch.setenv("GITHUB_ACTIONS", "true")
    value = json.dumps(HOSTILE)
    write_skill(skills, description=value, extra=f"allowed-tools: [{value}]\n", body=HOSTILE)
    write_tree(skills, {"odd/SKILL.md": skill_text('"::error::x"'), "demo/\x1b[2J": ""})
    out = cli(*command).out
    assert "[/bold][red] \\x1b]0;title\\x07 \\u202e ##\\[error]x" in " ".join(out.split())
    assert not any(line.lstrip().startswith("::") for line in out.splitlines())
    for screen in (out, in_terminal(*command).out, cli(*command, "--json").out):
        assert not any(bad in screen for bad in ("\x07", "\u202e", "\x1b]", "\x1b[2J", "##["))


def test_colour_only_on_a_terminal_that_wants_it(cli, skills, monkeypatch):
    write_skill(skills, description="Use when: asked")
    assert "\x1b[31m" in in_terminal("list").out
    assert "\x1b" not in cli("list").out
    monkeypatch.setenv("NO_COLOR", "1")
    assert "\x1b[31m" not in in_terminal("list").out


def test_list_needs_no_git_and_loads_nothing_heavy(home, project, skills, monkeypatch):
    write_skill(skills)
    write_tree(project, {".claude/skills/demo": Link("../../.agents/skills/demo")})
    write_tree(home, {f"{folder}/x": "" for folder in AGENT_FOLDERS})
    trusted = json.dumps({"projects": [str(project)]})
    ids = json.dumps({"ids": {"1": {"key": str(project), "path": str(project)}}})
    write_tree(home / STATE, {"trusted.json": trusted, "projects.json": ids})
    program = """
import sys
from skillctl.cli.main import main
started = []
sys.addaudithook(lambda event, _: event == "subprocess.Popen" and started.append(event))
assert main(["list"]) == 0
heavy = {"git", "filelock", "tomlkit", "pyromark", "yaml", "pydantic", "mcp", "textual"}
heavy |= {"msgspec", "hashlib", "skillctl.files.private", "skillctl.doctor.rules.links"}
assert not started and not heavy & set(sys.modules), heavy & set(sys.modules)
"""
    monkeypatch.setenv("PATH", "")
    done = subprocess.run([sys.executable, "-c", program], capture_output=True, check=False)
    assert (done.returncode, done.stderr) == (0, b"")


def test_agents_that_wait_to_be_asked_are_set_apart():
    verdicts = dict.fromkeys(["codex", "gemini", "opencode"], Verdict.ON)
    verdicts |= dict.fromkeys(["claude-code", "copilot"], Verdict.MANUAL)
    assert loaded_by(verdicts, brief=True) == (
        "codex, gemini, opencode; claude-code, copilot (only when you name it)"
    )

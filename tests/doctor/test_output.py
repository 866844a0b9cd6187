import os
import subprocess
import sys
from unittest.mock import ANY

import pytest

from skillctl.cli.commands.doctor import rule_ids
from skillctl.cli.render.text import width
from skillctl.doctor.rules import all_rules
from tests.helpers import ROOT, in_terminal, native, skill_text, write_skill, write_tree
from tests.needs import needs

COLON = {"skills/demo/SKILL.md": skill_text(description="Use when: asked.")}


def test_text_shows_the_line_a_caret_the_agents_and_a_hint(cli, project):
    write_tree(project, COLON)
    assert cli("doctor").out == (
        'error[yaml-syntax]: unquoted ": " in description\n'
        f"  --> {native('skills/demo/SKILL.md')}:3:22\n"
        " 3 | description: Use when: asked.\n"
        "   |                      ^\n"
        "   = skipped by: copilot, pi, cline, cursor, goose, cogitator, amp and kimi\n"
        "   = hint: put the whole value in quotes (--fix does this)\n"
        "\n"
        "Checked 1 skill: 1 error. --fix can mend 1.\n"
    )


@pytest.mark.parametrize("filler", ["word ", "图表", "a\tb", "é\u202e"])
@pytest.mark.parametrize(("before", "after"), [(1, 1), (1, 90), (90, 1), (90, 90)])
def test_the_caret_stays_under_the_fault_in_a_long_line(cli, project, filler, before, after):
    write_skill(project, description=f"{filler * before}x: {filler * after}x")
    source, caret = cli("doctor", "--ignore", "hidden-text").out.split("\n")[2:4]
    assert width(source) <= 80
    assert width(source[: source.index("x: ") + 1]) == caret.index("^")


def test_json_has_the_documented_keys_and_absolute_paths(cli, project):
    write_tree(project, COLON)
    result = cli("doctor", "--format", "json")
    assert result.out == cli("doctor", "--json").out
    assert result.json == {
        "version": 1,
        "checked": 1,
        "findings": [
            {
                "rule": "yaml-syntax",
                "severity": "error",
                "path": str(project / "skills/demo/SKILL.md"),
                "line": 3,
                "column": 22,
                "message": 'unquoted ": " in description',
                "hint": "put the whole value in quotes",
                "agents": ["copilot", "pi", "cline", "cursor", "goose", "cogitator", "amp", "kimi"],
                "fixable": True,
                "key": ANY,
                "upstream": False,
            }
        ],
        "fixes": [],
    }


def test_github_paths_start_at_the_repository(cli, project):
    os.chdir(write_tree(project, COLON) / "skills")
    result = cli("doctor", "--format", "github")
    assert result.code == 1
    assert result.out.split("\n")[0] == (
        "::error file=skills/demo/SKILL.md,line=3,col=22,title=skillctl (yaml-syntax)::"
        'unquoted ": " in description%0A'
        "skipped by: copilot, pi, cline, cursor, goose, cogitator, amp and kimi%0A"
        "hint: put the whole value in quotes"
    )


@needs("odd names")
@pytest.mark.parametrize("format_", ["text", "github", "sarif"])
def test_a_skill_s_text_stays_inert(cli, project, format_):
    name = '"[/b]%0A\\n::warning::x ##[group]\\e[2J"'
    write_tree(project, {"a,b::\n::notice::y/SKILL.md": skill_text(name, body="\x1b[2J\u202e")})
    result = cli("doctor", "--format", format_)
    commands = [
        line.split()[0] for line in result.out.split("\n") if line.lstrip().startswith("::")
    ]
    assert commands == (["::error", "::warning"] if format_ == "github" else [])
    assert not {"\x1b", "\u202e"} & set(result.out)
    assert "##[" not in result.out
    if format_ == "github":
        assert "file=a%2Cb%3A%3A\\n%3A%3Anotice%3A%3Ay/SKILL.md," in result.out
        assert "[/b]%250A" in result.out


def test_sarif(cli, project):
    os.chdir(
        write_tree(project, {"my skills/demo/SKILL.md": "\ufeff" + skill_text()}) / "my skills"
    )
    log = cli("doctor", "--format", "sarif").json
    [run] = log["runs"]
    [result] = run["results"]
    assert (log["version"], result["ruleId"], result["level"]) == ("2.1.0", "bom", "error")
    assert run["tool"]["driver"]["rules"][result["ruleIndex"]]["id"] == "bom"
    assert result["locations"][0]["physicalLocation"] == {
        "artifactLocation": {"uri": "my%20skills/demo/SKILL.md"},
        "region": {"startLine": 1, "startColumn": 1},
    }


def test_sarif_rules_have_the_texts_that_github_requires(cli, project):
    log = cli("doctor", "--format", "sarif", "--allow-empty").json
    for rule in log["runs"][0]["tool"]["driver"]["rules"]:
        assert 0 < len(rule["shortDescription"]["text"]) <= 1024
        assert 0 < len(rule["fullDescription"]["text"]) <= 1024
        assert rule["help"]["text"]


def test_every_rule_explains_itself_within_the_width(cli):
    listed = cli("doctor", "--list-rules", "--json").json["rules"]
    assert [rule["id"] for rule in listed] == list(all_rules())
    for rule in listed:
        result = cli("doctor", "--explain", rule["id"])
        assert rule["summary"] in result.text
        assert "\n\n" in rule["manual"]
        assert max(map(len, result.out.split("\n"))) <= 80
    assert cli("doctor", "--explain", "bom", "--json").json["rule"]["fix"] == "removes the mark"


def test_rule_ids_complete():
    assert rule_ids("name-m") == ["name-missing", "name-mismatch"]


def test_the_rules_page_is_up_to_date():
    command = [sys.executable, ROOT / "scripts" / "generate_rules.py", "--check"]
    done = subprocess.run(command, capture_output=True, encoding="utf-8", check=False)
    assert done.returncode == 0, done.stderr


@needs("pty")
def test_a_long_run_shows_progress_on_a_terminal_only(cli, project):
    for number in range(500):
        write_skill(project, f"s{number}")
    assert "Checking 500 skills" in in_terminal("doctor").out
    assert cli("doctor").err == ""


@needs("odd names")
def test_a_line_end_in_a_path_stays_in_the_diff_s_header(cli, project):
    write_tree(project, {"a\nb/demo/SKILL.md": skill_text(description="Use when: asked.")})
    assert cli("doctor", "--diff").out.startswith("--- a\\nb/demo/SKILL.md\n")


def test_annotations_claim_no_clean_run_when_nothing_was_found(cli, project):
    result = cli("doctor", "--format", "github")
    assert (result.code, result.out) == (1, "")
    assert "no skill was found" in result.err


def test_in_a_project_it_points_to_the_global_skills_that_it_leaves_out(cli, home, project):
    for name in "ab":
        write_skill(home / ".claude/skills", name)
    result = cli("doctor")
    assert result.code == 1
    assert "this project has no skills of its own" in result.err
    assert "your 2 global skills, run skillctl doctor --global" in result.err
    write_skill(project / ".agents/skills")
    assert "your 2 global skills too: skillctl doctor --global" in cli("doctor").text
    assert "global" not in cli("doctor", "--project").out

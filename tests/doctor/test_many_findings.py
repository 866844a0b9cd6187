"""The text of a run over many skills, and hints that are commands."""

import subprocess

import pytest

from skillctl.doctor.rules import all_rules
from tests.helpers import git, skill_text, split_command, write_skill, write_tree
from tests.needs import needs


@pytest.fixture
def pile(home):
    """Eight notes, six warnings and one error, which is the last by path."""
    root = home / ".claude/skills"
    for number in range(8):
        link = "[guide](guide.md) " if number < 6 else ""
        write_skill(
            root, f"skill-{number}", description=f"Does {number}.", body=f"{link}It costs $5."
        )
    write_skill(root, "zebra", description="Use when: asked.")
    return root


def headlines(result):
    return [line.partition(":")[0] for line in result.out.splitlines() if "]: " in line]


def pasted(result, lead):
    lines = result.out.replace(":\n  skillctl ", ": skillctl ").splitlines()
    [line] = [line for line in lines if line.startswith(lead)]
    return split_command(line.partition(": skillctl ")[2])


def test_the_error_comes_first_and_repeats_are_counted(cli, pile):
    result = cli("doctor", "-g")
    assert result.out.startswith("error[yaml-syntax]: ")
    assert result.out.partition("\n\n")[2] == (
        "warning[broken-link] 6 times, in skill-0, skill-1, skill-2, skill-3, skill-4, …\n"
        f"  {all_rules()['broken-link'].summary}\n"
        "note[argument-placeholder] 8 times, in skill-0, skill-1, skill-2, skill-3, …\n"
        "  A `$` before a digit will be replaced by an argument.\n"
        "\n"
        "Checked 9 skills: 1 error, 6 warnings, 8 notes. --fix can mend 1.\n"
        "To see one kind in full: skillctl doctor --global --rule broken-link\n"
        "To see them all: skillctl doctor --global --all\n"
    )


def test_the_commands_for_the_detail_work_when_pasted(cli, pile):
    result = cli("doctor", "~/.claude/skills", "--ignore", "argument-placeholder")
    warnings = ["warning[broken-link]"] * 6
    assert headlines(cli(*pasted(result, "To see one"))) == warnings
    assert headlines(cli(*pasted(result, "To see them all"))) == ["error[yaml-syntax]", *warnings]


def test_a_few_warnings_among_many_notes_are_shown_in_full(cli, pile):
    write_tree(pile, {f"skill-{number}/guide.md": "" for number in range(5)})
    assert headlines(cli("doctor", "-g")) == ["error[yaml-syntax]", "warning[broken-link]"]


def test_one_of_many_like_errors_is_shown_in_full(cli, project):
    for number in range(7):
        write_skill(project, f"s{number}", description=f"Use when: {number}.")
    result = cli("doctor")
    assert headlines(result) == ["error[yaml-syntax]"]
    assert "error[yaml-syntax] 7 times, in s0, s1, s2, s3, s4, s5, s6\n" in result.out


def test_a_few_skills_get_every_finding_in_full(cli, pile):
    result = cli("doctor", *(pile / f"skill-{number}" for number in range(4)))
    assert headlines(result) == ["warning[broken-link]"] * 4 + ["note[argument-placeholder]"] * 4


def test_other_formats_keep_every_finding(cli, pile):
    assert len(cli("doctor", "-g", "--json").json["findings"]) == 15
    assert len(cli("doctor", "-g", "--format", "sarif").json["runs"][0]["results"]) == 15
    assert cli("doctor", "-g", "--format", "github").out.count("title=skillctl") == 15


def test_a_named_rule_runs_although_the_config_ignores_it(doctor):
    files = {
        ".skillctl/config.toml": '[doctor]\nignore = ["broken-link"]',
        "demo/SKILL.md": skill_text(body="[a](a.md) costs $5."),
    }
    assert [found["rule"] for found in doctor(files, "--rule", "broken-link")] == ["broken-link"]


@needs("scripts")
@pytest.mark.parametrize("tracked", [False, True])
@pytest.mark.parametrize(
    "files",
    [
        {"skill.md": skill_text()},
        {"SKILL.md": skill_text(body="Run ./scripts/go.sh"), "scripts/go.sh": "#!/bin/sh"},
    ],
)
def test_a_command_in_a_hint_mends_the_fault(cli, doctor, project, files, tracked):
    write_tree(project / "a folder with a long name/skills/demo", files)
    if tracked:
        git(project, "add", ".")
    command = cli("doctor").out.partition("\n\n")[0].splitlines()[-1]
    subprocess.run(["sh", "-c", command], cwd=project, check=True)
    assert doctor() == []

"""The question that every command asks, on a terminal, before it changes many skills."""

import pytest

from skillctl.changes.apply import MANY_SKILLS, RunOptions, run_plan
from skillctl.choices import choose
from skillctl.cli.options import snapshot
from skillctl.errors import SkillctlError
from tests.helpers import in_terminal, read_tree, remove_tree, skill_text, write_skill, write_tree

QUESTION = "Go on? [y/N]"
NAMES = [f"b{number}" for number in range(MANY_SKILLS)]


@pytest.fixture(autouse=True)
def skills(cli, home, project):
    (home / ".codex").mkdir()
    for name in ("a", *NAMES):
        write_skill(project / "source", name)
    assert cli("add", project / "source", "--project").code == 0


def state(home, project):
    return read_tree(home / ".codex"), read_tree(project)


def lose_folders(cli, project):
    remove_tree(project / ".agents/skills")


def break_frontmatter(cli, project):
    texts = {f"{name}/SKILL.md": skill_text(name, "Use when: asked.") for name in NAMES}
    write_tree(project / ".agents/skills", texts)


@pytest.mark.parametrize(
    ("prepare", "words", "said"),
    [
        (None, ["on", "a", "--only"], "turn off 5 skills"),
        (None, ["off", "b*"], "turn off 5 skills"),
        (lambda cli, _: cli("off", "b*"), ["reset", "b*"], "reset 5 skills"),
        (None, ["remove", "--force", "b*"], "remove 5 skills"),
        (lambda cli, _: cli("remove", "b*"), ["restore", "b*"], "install 5 skills"),
        (lose_folders, ["sync"], "install 6 skills"),
        (break_frontmatter, ["patch", "b*"], "change files of 5 skills"),
        (break_frontmatter, ["doctor", "--fix"], "change files of 5 skills"),
    ],
)
def test_no_changes_nothing_and_yes_asks_nothing(cli, home, project, prepare, words, said):
    if prepare:
        prepare(cli, project)
    before = state(home, project)
    declined = in_terminal(*words, replies={QUESTION: "\n"})
    assert (declined.code, state(home, project)) == (1, before)
    assert said in declined.out
    assert "b0, b1" in declined.out
    agreed = in_terminal(*words, "--yes", typed="n\n")
    assert QUESTION not in agreed.out
    assert state(home, project) != before


def test_agreeing_makes_the_change(cli):
    assert in_terminal("off", "b*", replies={QUESTION: "y\n"}).code == 0
    listed = cli("list", "--json").json["skills"]
    assert [skill["name"] for skill in listed if skill["agents"]["codex"] == "off"] == NAMES


@pytest.mark.parametrize("words", [NAMES[1:], ["b*", "--dry-run"], ["b*", "--json"]])
def test_a_few_skills_a_dry_run_and_json_are_not_asked_about(words):
    assert in_terminal("off", *words, typed="n\n").code == 0


def test_a_script_that_reads_the_output_is_not_asked(cli, monkeypatch):
    monkeypatch.setattr("skillctl.cli.output.can_ask", lambda: True)
    assert cli("off", "b*").code == 0


def test_a_command_with_its_own_question_asks_once(project):
    screen = in_terminal("add", project / "source", "--all", "--global", typed="y\nn\n")
    assert (screen.code, screen.out.count("[y/N]")) == (0, 1)


def test_a_choice_made_while_the_question_is_open_stops_the_command(cli):
    seen = snapshot()
    options = RunOptions(command=["off"], ask_about_many=lambda plan: cli("on", "b0"))
    with pytest.raises(SkillctlError, match="while the question was open"):
        run_plan(seen.env, lambda: choose(seen, ["b*"], False), options)

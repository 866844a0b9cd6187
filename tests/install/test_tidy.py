"""`tidy` leaves one copy of each skill, and no agent or skill the worse for it."""

import json
import os

import pytest

from tests.helpers import (
    CONFIG,
    Link,
    commit,
    has_skill,
    in_terminal,
    native,
    read_tree,
    skill_text,
    split_command,
    write_skill,
    write_tree,
)
from tests.install.support import installed, lock, skills, statuses, trashed
from tests.needs import needs

CLAUDE, CODEX, GEMINI, SHARED = (
    f".{name}/skills" for name in ("claude", "codex", "gemini", "agents")
)
AGENTS = ("claude-code", "codex", "gemini")


@pytest.fixture(autouse=True)
def agents(home):
    for folder in (CLAUDE, CODEX, GEMINI):
        (home / folder).mkdir(parents=True)


def copies(home, name, *folders, **fields):
    for folder in folders:
        write_skill(home / folder, name, **fields)


def verdicts(cli, agent):
    rows = cli("list", "--agent", agent, "--json").json["skills"]
    return [(row["name"], row["agents"][agent]) for row in rows]


def codex_rule(home, skill):
    path = json.dumps(str(skill / "SKILL.md"))
    write_tree(home, {".codex/config.toml": f"[[skills.config]]\npath = {path}\nenabled = false\n"})


def test_one_copy_is_left_and_every_agent_has_it_once(cli, home):
    copies(home, "a", CLAUDE, CODEX, GEMINI)
    copies(home, "b", CODEX)
    result = cli("tidy", "--yes")
    assert result.code == 0
    assert installed(home) == ["a", "b"]
    assert all(has_skill(home, name) for name in "ab")
    assert read_tree(home / CODEX) == read_tree(home / GEMINI) == {}
    assert len(trashed()) == 2
    for agent in AGENTS:
        assert verdicts(cli, agent) == [("a", "on"), ("b", "on")]
    assert "nothing to tidy" in cli("tidy").out


def test_the_plan_says_what_each_agent_will_have(cli, home):
    copies(home, "a", CLAUDE, CODEX, SHARED)
    copies(home, "b", GEMINI)
    copies(home, "quiet", CLAUDE)
    cli("off", "quiet")
    before, totals = read_tree(home), cli("list", "--json").json["totals"]
    planned = cli("tidy", "--dry-run", "--json").json["agents"]
    assert read_tree(home) == before
    assert {agent["id"]: agent["before"]["tokens"] for agent in planned} == totals
    assert [(agent["before"]["skills"], agent["after"]["skills"]) for agent in planned] == [
        (1, 2),
        (2, 2),
        (2, 2),
    ]
    assert cli("tidy", "--yes", "--json").json["agents"] == planned
    after = {agent["id"]: agent["after"]["tokens"] for agent in planned}
    assert after == cli("list", "--json").json["totals"]


def test_without_consent_it_shows_the_plan_and_changes_nothing(cli, home):
    copies(home, "a", CLAUDE, CODEX)
    result = cli("tidy")
    assert result.code == 1
    assert native("trash 1 from ~/.codex/skills: a") in result.out
    assert installed(home) == []


def test_restore_puts_a_spare_copy_back_where_it_was(cli, home):
    copies(home, "a", SHARED, CLAUDE)
    before = read_tree(home / CLAUDE)
    cli("tidy", "--yes")
    assert cli("restore", "a").code == 0
    assert read_tree(home / CLAUDE) == before
    assert installed(home) == ["a"]


def test_copies_that_differ_wait_for_an_answer_and_the_rest_are_done(cli, home):
    copies(home, "a", CLAUDE, CODEX)
    copies(home, "b", CODEX)
    write_tree(home / CODEX, {"a/notes.md": "Mine.\n"})
    result = cli("tidy", "--yes")
    assert result.code == 1
    assert "+Mine." in result.out
    assert installed(home) == ["b"]
    hint = result.err.partition("as in skillctl ")[2]
    assert cli(*split_command(hint), "--yes").code == 0
    assert [files.get("notes.md") for files in trashed()] == [b"Mine.\n"]


def test_on_a_terminal_it_asks_which_to_keep(home):
    copies(home, "a", CLAUDE)
    copies(home, "a", CODEX, body="Mine.\n")
    result = in_terminal("tidy", replies={"Keep which?": "2\n", "Tidy 1 skill?": "y\n"})
    assert result.code == 0, result.out
    assert "+Mine." in result.out
    assert "Mine." in (home / CLAUDE / "a/SKILL.md").read_text("utf-8")


def test_keeping_another_copy_of_an_installed_skill_makes_it_an_edit(cli, home, folder):
    cli("add", write_tree(folder, skills("a")))
    entry = lock(home)
    copies(home, "a", CODEX, body="Mine.\n")
    assert cli("tidy", "--keep", home / CODEX / "a", "--yes").code == 0
    assert lock(home) == entry
    assert statuses(cli("sync", "--check", "--json")) == {"a": "edited"}


@pytest.mark.parametrize(
    "args", [["absent"], ["--keep", "nowhere"], ["--keep", f"{CLAUDE}/a", "--keep", f"{CODEX}/a"]]
)
def test_a_wrong_name_or_path_changes_nothing(cli, home, args):
    copies(home, "a", CLAUDE, CODEX)
    assert cli("tidy", "--yes", *args).code == 1
    assert installed(home) == []


def test_a_copy_that_an_agent_cannot_parse_is_not_kept_in_place_of_one_that_it_can(cli, home):
    copies(home, "a", CODEX)
    write_tree(home / CLAUDE, {"a/SKILL.md": "---\nname: a\n---\nNo description.\n"})
    result = cli("tidy", "--keep", home / CLAUDE / "a", "--yes")
    assert result.code == 1
    assert "Codex would lose it" in result.err
    assert installed(home) == []


@needs("links")
def test_a_rule_by_path_goes_on_applying(cli, home):
    copies(home, "a", CLAUDE, CODEX)
    codex_rule(home, home / CODEX / "a")
    assert statuses(cli("tidy", "--yes", "--json")) == {"a": "tidied"}
    assert verdicts(cli, "codex") == [("a", "off")]
    assert verdicts(cli, "claude-code") == [("a", "on")]


def test_a_rule_that_only_silenced_a_duplicate_does_not_turn_the_skill_off(cli, home):
    copies(home, "a", SHARED, CODEX)
    codex_rule(home, home / CODEX / "a")
    cli("tidy", "--yes")
    assert verdicts(cli, "codex") == [("a", "on")]


@needs("links")
def test_a_rule_against_the_kept_path_leaves_the_name_alone(cli, home):
    copies(home, "a", SHARED, CODEX)
    codex_rule(home, home / SHARED / "a")
    assert statuses(cli("tidy", "--yes", "--json")) == {"a": "left-alone"}


def test_a_rule_by_folder_name_goes_on_applying(cli, home):
    copies(home, "a", CODEX)
    write_tree(home / CLAUDE, {"old-a/SKILL.md": skill_text("a")})
    write_tree(home, {".claude/settings.json": '{"skillOverrides": {"old-a": "off"}}'})
    cli("tidy", "--yes")
    assert installed(home) == ["a"]
    assert [path.name for path in (home / CLAUDE).iterdir()] == ["old-a"]
    assert verdicts(cli, "claude-code") == [("a", "off")]


def test_a_choice_reaches_the_agents_that_gain_the_skill(cli, home):
    copies(home, "a", CLAUDE)
    cli("off", "a")
    cli("tidy", "--yes")
    assert verdicts(cli, "codex") == verdicts(cli, "gemini") == [("a", "off")]


@needs("links")
def test_a_projects_off_survives_and_can_be_reset(cli, home, project):
    copies(project, "a", CODEX)
    cli("off", "a", "--project")
    cli("tidy", "--yes")
    assert installed(project) == ["a"]
    assert verdicts(cli, "codex") == [("a", "off")]
    cli("reset", "a")
    assert verdicts(cli, "codex") == [("a", "on")]


def test_an_agent_that_the_config_leaves_out_keeps_its_skills(cli, home):
    write_tree(home, {f"{CONFIG}/config.toml": 'agents = ["codex"]\n'})
    copies(home, "a", CLAUDE, CODEX)
    cli("tidy", "--yes")
    assert verdicts(cli, "claude-code") == [("a", "on")]


def test_a_link_that_would_hide_the_projects_skill_is_not_made(cli, home, project):
    copies(home, "a", CODEX)
    copies(project, "a", CLAUDE, body="The project's.\n")
    assert statuses(cli("tidy", "--global", "--yes", "--json")) == {"a": "left-alone"}


@pytest.mark.parametrize(
    "files",
    [
        {"a/run.sh": "cat ~/.codex/skills/a/data"},
        {"a/run.sh": 'cat "${CODEX_HOME}/skills/a/data"'},
        {"b/SKILL.md": skill_text("b", body="Run ~/.codex/skills/a/run.sh\n")},
        {"b/SKILL.md": skill_text("b", body="Read ../a/notes.md\n"), "b/.git/HEAD": ""},
    ],
    ids=["own path", "variable", "another skill", "a neighbour that stays"],
)
@needs("links")
def test_a_path_that_a_skill_names_keeps_a_link(cli, home, files):
    copies(home, "a", CODEX)
    write_tree(home / CODEX, files)
    cli("tidy", "--yes")
    assert (home / CODEX / "a").resolve() == home / SHARED / "a"
    assert verdicts(cli, "codex").count(("a", "on")) == 1


@pytest.mark.parametrize(
    "inside", [".git/HEAD", pytest.param("inner/SKILL.md", marks=needs("links"))]
)
def test_a_checkout_or_a_skill_of_skills_moves_only_if_named(cli, home, inside):
    copies(home, "a", CODEX)
    write_tree(home / CODEX / "a", {inside: skill_text("inner")})
    result = cli("tidy", "--yes", "--json")
    assert (result.code, statuses(result)) == (0, {"a": "left-alone"})
    assert cli("tidy", "a", "--yes").code == 0
    assert (home / SHARED / "a" / inside).is_file()


@pytest.mark.parametrize(
    "files",
    [
        {"a/SKILL.md": skill_text("a"), "a/lib": Link("../../lib")},
        {"a/SKILL.md": Link("../../elsewhere/SKILL.md")},
        {"a": Link("../elsewhere")},
        {"a/SKILL.md": skill_text("a", body="Read ../common/x.md\n"), "common/x.md": ""},
        {"a/SKILL.md": skill_text("a"), f"../../{SHARED}/a/notes.md": "No skill."},
    ],
    ids=["link out", "linked file", "linked folder", "neighbour", "place taken"],
)
def test_a_skill_that_a_move_would_break_stays_even_if_named(cli, home, files):
    write_tree(home, {".claude/elsewhere/SKILL.md": skill_text("a")})
    before = read_tree(write_tree(home / CLAUDE, files))
    result = cli("tidy", "a", "--yes", "--json")
    assert (result.code, statuses(result)) == (1, {"a": "left-alone"})
    assert read_tree(home / CLAUDE) == before


def test_what_an_agent_manages_is_not_touched(cli, home):
    copies(home, "a", f"{CODEX}/.system", f"{CLAUDE}/synced", ".claude/plugins/kit/skills")
    assert cli("tidy", "--yes", "--json").json["skills"] == []


def test_the_users_own_links_follow_the_move(cli, home):
    copies(home, "a", CLAUDE)
    write_tree(home, {f"{folder}/a": Link(home / CLAUDE / "a") for folder in (SHARED, GEMINI)})
    assert cli("tidy", "--yes").code == 0
    assert not (home / SHARED / "a").is_symlink()
    assert (home / GEMINI / "a").resolve() == (home / CLAUDE / "a").resolve() == home / SHARED / "a"


def test_a_copy_that_was_asked_for_stays(cli, home, folder):
    cli("add", write_tree(folder, skills("a")), "--copy")
    assert statuses(cli("tidy", "--json")) == {"a": "unchanged"}
    assert "tidy" not in cli("list").out


@pytest.mark.parametrize(
    "name", ["My Skill (2)", pytest.param("kit:build", marks=needs("odd names"))]
)
def test_a_folder_with_an_odd_name_can_be_restored(cli, home, name):
    for folder in (CLAUDE, CODEX):
        write_tree(home / folder, {f"{name}/SKILL.md": skill_text("mine")})
    cli("tidy", "--yes")
    assert cli("restore", name).code == 0
    assert (home / CODEX / name / "SKILL.md").is_file()


def test_list_points_to_tidy_while_there_are_duplicates(cli, home):
    copies(home, "a", CLAUDE, CODEX)
    assert "1 skill has more than one copy: skillctl tidy --global" in cli("list").text
    cli("tidy", "--yes")
    assert "tidy" not in cli("list").out


@pytest.mark.parametrize("obstacle", ["checkout", "script", "git ignores"])
def test_list_does_not_point_to_tidy_for_copies_that_it_would_leave(cli, home, project, obstacle):
    base, scope = (project, "--project") if obstacle == "git ignores" else (home, "--global")
    copies(base, "a", CLAUDE, CODEX)
    if obstacle == "checkout":
        commit(home / CODEX / "a")
    elif obstacle == "script":
        for folder in (CLAUDE, CODEX):
            write_tree(home / folder, {"a/go.sh": ". ../lib/x.sh\n", "lib/x.sh": ""})
    else:
        commit(project, {".gitignore": ".agents/\n"})
    assert statuses(cli("tidy", scope, "--dry-run", "--json")) == {"a": "left-alone"}
    assert "tidy" not in cli("list").out
    copies(home, "b", CLAUDE, CODEX)
    assert "more than one copy: skillctl tidy --global" in cli("list").text


@pytest.mark.parametrize(("keep", "status"), [(CLAUDE, "tidied"), (CODEX, "left-alone")])
def test_a_link_into_a_skill_of_skills_still_leads_somewhere(cli, home, keep, status):
    copies(home, "kit", CLAUDE, CODEX)
    write_skill(home / CLAUDE / "kit", "inner")
    write_tree(home / CLAUDE, {"inner/SKILL.md": Link("../kit/inner/SKILL.md")})
    result = cli("tidy", "kit", "--keep", home / keep / "kit", "--yes", "--json")
    assert statuses(result) == {"kit": status}
    assert (home / CLAUDE / "inner/SKILL.md").is_file()


def test_the_hint_trashes_a_copy_of_a_linked_skill(cli, home):
    copies(home, "pdf", "work/skills", ".codex/skills")
    cli("add", "--link", home / "work/skills/pdf")
    hint = cli("tidy", "pdf", "--global", "--json").json["skills"][0]["error"]["hint"]
    command = split_command(hint.removesuffix(" trashes an identical copy"))
    assert native("~/.codex/skills: 1 removed") in cli(*command[1:]).out
    assert (home / ".agents/skills/pdf/SKILL.md").is_file()


def test_a_long_diff_is_cut_short(cli, home):
    copies(home, "a", CLAUDE)
    copies(home, "a", CODEX, body="Mine.\n" * 50)
    command = split_command(cli("tidy").text.partition("For the rest: ")[2])
    assert command[:3] == ["git", "diff", "--no-index"]
    assert os.path.expanduser(command[3]) == str(home / CLAUDE / "a")
    assert cli("tidy", "a").out.count("+Mine.") == 50


def test_what_is_off_gets_no_link_for_an_agent_with_no_setting(cli, home):
    (home / ".kiro").mkdir()
    copies(home, "a", CLAUDE)
    cli("off", "a")
    assert statuses(cli("tidy", "--yes", "--json")) == {"a": "tidied"}
    assert verdicts(cli, "kiro") == []


def test_what_is_off_is_left_alone_if_an_agent_with_no_setting_would_find_it(cli, home):
    (home / ".cursor").mkdir()
    copies(home, "a", GEMINI)
    cli("off", "a")
    assert "a: it is off, and Cursor cannot be told so" in cli("tidy", "--yes").text
    assert verdicts(cli, "cursor") == []


def test_an_agent_that_takes_the_home_folder_for_a_project_loses_nothing(cli, home):
    (home / ".cline").mkdir()
    copies(home, "a", CLAUDE, CODEX)
    assert statuses(cli("tidy", "--yes", "--json")) == {"a": "tidied"}


@needs("links")
def test_a_file_that_the_agents_settings_name_keeps_a_link(cli, home):
    copies(home, "a", CODEX)
    script = write_tree(home / CODEX / "a", {"notify.py": ""}) / "notify.py"
    write_tree(home, {".codex/config.toml": f"notify = [{json.dumps(str(script))}]\n"})
    assert statuses(cli("tidy", "--yes", "--json")) == {"a": "tidied"}
    assert script.is_file()


def run_hint(cli, result):
    (warning,) = result.json["warnings"]
    return cli(*split_command(warning["hint"].partition("run skillctl ")[2]))


def test_a_manual_skill_reaches_a_model_only_if_named(cli, home):
    copies(home, "a", CLAUDE, extra="disable-model-invocation: true\n")
    assert "the model in Codex and Gemini CLI could" in cli("tidy", "--yes").text
    assert verdicts(cli, "codex") == []
    assert run_hint(cli, cli("tidy", "a", "--dry-run", "--json")).code == 0
    assert cli("tidy", "--yes", "--json").json["warnings"] == []
    assert verdicts(cli, "codex") == [("a", "off")]


def test_what_is_off_in_another_project_moves_only_if_named(cli, home, project):
    copies(home, "a", GEMINI)
    assert cli("off", "a", "--project").code == 0
    assert statuses(cli("-C", home, "tidy", "--yes", "--json")) == {"a": "left-alone"}
    assert run_hint(cli, cli("-C", home, "tidy", "a", "--yes", "--json")).code == 0
    assert verdicts(cli, "claude-code") == [("a", "manual")]


def test_list_does_not_offer_it_for_a_packages_copies(cli, project):
    copies(project / "api", "a", CLAUDE, CODEX)
    assert "tidy" not in cli("-C", "api", "list").out

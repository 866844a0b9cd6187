"""A command's files, settings, choices and trust are one change, made by one plan."""

import json
import signal

import pytest

from skillctl.env import Env
from skillctl.state.scopes import is_trusted
from tests.helpers import commit, git, read_tree, remove_tree, skill_text, write_tree
from tests.install.support import at_rename_to, kill, skills, with_hook

pytestmark = pytest.mark.filterwarnings("ignore:.*use of fork:DeprecationWarning")

A_IS_OFF = {".skillctl/skills.json": json.dumps({"version": 1, "on": [], "off": ["a"]})}


def offering(run, name):
    [skill] = (row for row in run("list", "--json").json["skills"] if row["name"] == name)
    return [agent for agent in ("claude-code", "codex") if skill["agents"][agent] == "on"]


def test_an_add_that_is_killed_after_the_lock_leaves_the_skill_off(run, project, source):
    def after_the_lock(event, details):
        if (project / ".skillctl/lock.json").exists():
            kill()

    write_tree(project, A_IS_OFF)
    assert with_hook(["add", source, "-p", "-s", "a"], after_the_lock) == -signal.SIGKILL
    run("adopt")
    assert offering(run, "a") == []


def test_a_dry_run_of_add_knows_that_the_skill_will_be_off(run, project, source):
    write_tree(project, A_IS_OFF)
    command = ("add", source, "-p", "-s", "a", "--json")
    planned, made = run(*command, "--dry-run").json, run(*command).json
    assert planned["totals"] == made["totals"] == {"claude-code": 0, "codex": 0}
    assert planned["steps"] == made["steps"]
    assert str(project / ".claude/settings.json") in [step["path"] for step in planned["steps"]]


def test_a_dry_run_knows_that_a_link_in_a_skills_place_will_be_off(run, project, source):
    run("add", source, "-p", "-s", "a")
    run("off", "a")
    planned = run("add", source, "-p", "-s", "a", "--link", "--dry-run", "--json").json
    assert planned["totals"] == {"claude-code": 0, "codex": 0}


def test_there_is_a_way_back_from_tidy(run, files, project):
    for folder in (".claude/skills", ".codex/skills"):
        write_tree(project, {**skills("a", "b", under=folder), f"{folder}/b/notes.md": folder})
    before = files()
    run("tidy", "--keep", ".codex/skills/b", "--yes")
    assert files() != before
    run("undo", "--yes")
    assert files() == before


def test_there_is_a_way_back_from_only_that_keeps_older_choices(run, files, project):
    write_tree(project, skills("a", "b", "c", under=".agents/skills"))
    run("off", "b")
    before = files()
    run("on", "a", "--only")
    run("undo", "--yes")
    assert (files(), is_trusted(Env.from_process())) == (before, False)


def test_a_restored_skill_is_still_off(run, project, source):
    run("add", source, "--project")
    for command in ("off", "remove", "restore"):
        run(command, "a")
    assert offering(run, "a") == []


def test_a_restored_skill_gets_no_links_that_it_never_had(run, files, project, source):
    run("add", source, "--project", "--no-agents")
    before = files()
    run("remove", "a")
    run("restore", "a")
    assert files() == before


def test_a_clone_at_a_trusted_projects_path_inherits_nothing(cli, run, monkeypatch, home, project):
    ours = skills("a", "b", under=".agents/skills")
    commit(write_tree(project, ours))
    run("on", "a")
    run("remove", "b", "--force", "--yes")
    assert is_trusted(Env.from_process())
    commit(other := home.parent / "other", ours)
    monkeypatch.chdir(home)
    remove_tree(project)
    git(home, "clone", "--quiet", "--template=", other, project)
    monkeypatch.chdir(project)
    assert not is_trusted(Env.from_process())
    assert cli("restore", "b", "--yes", "--json").json["error"]["code"] == "unknown-skill"
    assert cli("undo", "--yes", "--json").json["error"]["code"] == "no-history"


def test_a_file_that_changes_meanwhile_stops_the_others_too(run, project):
    flawed = {f"{name}/SKILL.md": skill_text(name, "Use when: a chart is wanted.") for name in "ab"}
    folder = write_tree(project / ".agents/skills", flawed)
    edit = {"b/SKILL.md": skill_text("b", body="Mine.\n")}
    expected = {path: text.encode() for path, text in (flawed | edit).items()}
    hook = at_rename_to("journal-swapping.json", lambda: write_tree(folder, edit))
    assert with_hook(["doctor", "--fix"], hook) == 1
    assert read_tree(folder) == expected
    assert "cut short" not in run("adopt").text


def test_a_damaged_lock_stops_no_off_and_gives_no_skill_to_more_agents(cli, run, project, source):
    run("add", source, "--project", "--agent", "claude-code")
    lock = (project / ".skillctl/lock.json").read_bytes()
    write_tree(project, {".skillctl/lock.json": "<<<<<<< HEAD\n"})
    assert [cli(command, "a").code for command in ("on", "off", "reset")] == [1, 0, 1]
    write_tree(project, {".skillctl/lock.json": lock})
    assert (offering(run, "a"), offering(run, "b")) == ([], ["claude-code"])

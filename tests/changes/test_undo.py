"""`undo` takes back each kind of change as a whole, and asks first."""

import json
import os
from datetime import UTC, datetime, timedelta

import anyio
import pytest

import skillctl
from skillctl.cli import options
from skillctl.cli.ui.app import SkillsApp
from tests.helpers import (
    DATA,
    STATE,
    in_terminal,
    skill_text,
    write_skill,
    write_tree,
)
from tests.install.support import installed, skills
from tests.needs import needs
from tests.web_server import zipped

SKILL = ".agents/skills/a"


@pytest.fixture(autouse=True)
def added(run, project, source):
    run("add", source, "--project")


def history(run):
    return [
        (entry["scope"], entry["command"])
        for entry in run("undo", "--list", "--json").json["history"]
    ]


@pytest.mark.parametrize(
    ("earlier", "command"),
    [
        ("", "add ../source --global"),
        ("", "add ../source --skill a --link --project --yes"),
        ("", "update --force --yes"),
        ("off a", "remove a"),
        ("remove a", "restore a"),
        pytest.param("patch a", "sync --copy", marks=needs("links")),
        ("", "patch a"),
        ("patch a", "patch a --drop"),
        ("", "off a"),
        ("off a", "on a"),
        ("off a", "reset a"),
        ("off a", "on a --only"),
        ("", "off a --global"),
        ("", "new c"),
        ("", "new c --in drafts/skills"),
        ("", "pack a"),
        ("pack b", "pack a --output packs/"),
    ],
)
def test_every_file_is_as_it_was(run, files, project, source, earlier, command):
    write_tree(project, {f"{SKILL}/notes.md": "Mine.", f"{SKILL}/.env": "KEY=1"})
    (project / SKILL / ".env").chmod(0o600)
    write_tree(source, skills("a", "b", body="Second.\n"))
    if earlier:
        run(*earlier.split())
    before = files()
    run(*command.split())
    assert files() != before
    run("undo", "--yes")
    assert files() == before


def test_an_earlier_pack_comes_back(run, files, project):
    run("pack", "a")
    write_tree(project, {f"{SKILL}/notes.md": "Mine."})
    before = files()
    run("pack", "a")
    run("undo", "--yes")
    assert files() == before


@needs("modes")
def test_the_fixes_of_doctor_go_as_one(run, files, project):
    text = skill_text("c", "Use when: a chart is wanted.", body="Run `./run.sh`.\n")
    write_tree(project / ".agents/skills/c", {"SKILL.md": text, "run.sh": "#!/bin/sh\n"})
    before = files()
    assert [step["kind"] for step in run("doctor", "--fix", "--json").json["steps"]] == [
        "file",
        "mode",
    ]
    run("undo", "--yes")
    assert files() == before


def test_a_choice_made_in_the_ui(run, files):
    async def turn_off():
        app = SkillsApp(options.snapshot(options.Where()), touch_agents=True)
        async with app.run_test() as pilot:
            await pilot.press("space")
            await app.workers.wait_for_complete()

    before = files()
    anyio.run(turn_off)
    assert history(run)[0] == ("project", "ui")
    run("undo", "--yes")
    assert files() == before


def test_a_choice_made_by_the_library(run, files):
    before = files()
    skillctl.discover().choose("a", "off")
    assert history(run)[0] == ("project", "off a")
    run("undo", "--yes")
    assert files() == before


def test_the_project_and_the_global_scope_take_turns(cli, run, files, project, source):
    states = []
    for command in ("add ../source -g", "off a -p", "off b -g", "remove a -p", "remove b -g"):
        states.append(files())
        run(*command.split())
    scopes = [scope for scope, _ in history(run)]
    assert scopes == ["global", "project", "global", "project", "global", "project"]
    for state in reversed(states):
        run("undo", "--yes")
        assert files() == state
    run("undo", "--yes")
    assert os.listdir(project) == [".git"]
    assert cli("undo", "--yes", "--json").json["error"]["code"] == "no-history"


def test_another_projects_changes_are_out_of_reach(cli, home, project):
    other = write_tree(home.parent / "other", {".git/config": ""})
    for place in (home, other):
        assert cli("-C", place, "undo", "-y", "--json").json["error"]["code"] == "no-history"
    assert installed(project) == ["a", "b"]


@pytest.mark.parametrize(("answer", "code", "left"), [("y", 0, []), ("n", 1, ["a", "b"])])
def test_a_terminal_is_shown_the_steps_and_asked(monkeypatch, project, answer, code, left):
    monkeypatch.setenv("NO_COLOR", "1")
    result = in_terminal("undo", replies={"Undo it?": f"{answer}\n"})
    assert "move a, b to the trash" in result.text.partition("Undo it?")[0]
    assert (result.code, installed(project)) == (code, left)


def test_without_a_terminal_it_needs_yes(cli, project):
    assert cli("undo", "--json").json["error"]["code"] == "needs-consent"
    assert installed(project) == ["a", "b"]


def test_a_dry_run_has_the_steps_of_the_real_one(run, files):
    before = files(), history(run)
    planned = run("undo", "--dry-run", "--json").json
    assert (files(), history(run)) == before
    assert planned["steps"]
    assert run("undo", "--yes", "--json").json == {**planned, "dry_run": False}


def test_the_list_says_when_which_command_and_what(run):
    run("off", "b")
    run("off", "b")  # It changes nothing.
    newest, oldest = run("undo", "--list", "--json").json["history"]
    assert (newest["skills"], oldest["skills"]) == (["b"], ["a", "b"])
    text = run("undo", "--list").text
    assert "--project changed a, b" in text
    assert "project off b" in text
    assert "changed b" not in text  # The command says so itself.
    assert text.startswith(newest["at"][:4])


@pytest.mark.parametrize(("days", "left"), [(29, 1), (31, 0)])
def test_the_history_reaches_back_30_days(run, home, project, days, left):
    [entry] = (home / STATE).rglob("history/*.json")
    moved_in_time(home, entry, timedelta(days=-days))
    assert len(history(run)) == left
    run("off", "a")
    assert len(list(entry.parent.iterdir())) == left + 1
    assert len(list((home / DATA).glob("trash/for-undo/[0-9]*"))) == left + 1


def test_a_clock_that_was_put_back_does_not_change_the_order(run, home):
    [entry] = (home / STATE).rglob("history/*.json")
    moved_in_time(home, entry, timedelta(hours=1))
    run("off", "a")
    assert history(run)[0] == ("project", "off a")


def moved_in_time(home, entry, by):
    old, new = entry.stem, f"{datetime.now(UTC) + by:%Y%m%dT%H%M%S%f}-000000"
    entry.write_bytes(json.dumps({**json.loads(entry.read_text("utf-8")), "id": new}).encode())
    entry.rename(entry.with_stem(new))
    (kept := home / DATA / "trash/for-undo" / old).rename(kept.with_name(new))


def test_only_a_large_change_mentions_undo(run, project):
    assert "undo" not in run("off", "a").text
    for name in "cdefg":
        write_skill(project / ".agents/skills", name)
    assert "undo" not in run("off", "*", "--dry-run").text
    assert "skillctl undo takes all of this back" in run("off", "*").text
    assert "takes all of this back" not in run("undo", "--yes").text


def test_a_read_only_home_stops_no_pack_and_says_what_that_costs(user, home, project):
    closed = [home / STATE, home / DATA]
    for folder in closed:
        folder.chmod(0o500)
    packed, undone = user("pack", "a"), user("undo", "--yes")
    for folder in closed:
        folder.chmod(0o700)
    assert (packed.code, (project / "a.zip").exists()) == (0, True)
    assert "this cannot be undone" in packed.text
    assert (undone.code, installed(project)) == (1, ["a", "b"])
    assert "Traceback" not in undone.err


def test_the_history_holds_no_credentials_and_no_other_settings(run, home, project, site):
    settings = {
        ".claude/settings.json": '{"env": {"KEY": "hush"}, "skillOverrides": {"hush": "off"}}',
        ".codex/config.toml": 'key = "hush"\n[[skills.config]]\nname = "hush"\nenabled = false',
    }
    write_tree(home, settings)
    site.pages["/kit.zip"] = zipped({"SKILL.md": skill_text("d")})
    run("add", f"{site.url.replace('//', '//me:hush@')}/kit.zip?token=hush", "--global", "-y")
    for command in ("off", "on", "off", "reset"):
        run(command, "d", "--global")
    stored = [file for folder in (STATE, DATA) for file in (home / folder).rglob("*")]
    assert len(history(run)) == 6
    assert [file for file in stored if file.is_file() and b"hush" in file.read_bytes()] == []

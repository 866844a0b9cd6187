"""What `undo` says is true, also with a damaged history or after a killed command."""

import json
import signal

import pytest

from tests.helpers import DATA, STATE, write_tree
from tests.install.support import at_rename_to, installed, kill, with_hook

pytestmark = pytest.mark.filterwarnings("ignore:.*use of fork:DeprecationWarning")

PROMISE = "takes back the first of these"


@pytest.fixture(autouse=True)
def added(run, project, source):
    run("add", source, "--project")


def entries(home):
    return sorted((home / STATE).rglob("history/*.json"))


@pytest.mark.parametrize(
    "damage",
    [
        "",
        "{}",
        '{"ver',
        {"id": ""},
        {"id": "20279999T000000000000-000000"},
        {"id": "20270101T000000000000-000000"},
        {"undoes": ".."},
    ],
)
def test_a_damaged_newest_entry_is_named_until_it_is_moved_away(cli, run, files, home, damage):
    run("off", "a")
    newest, before = entries(home)[-1], files()
    stored = json.loads(newest.read_text("utf-8"))
    newest.write_bytes(
        (damage if isinstance(damage, str) else json.dumps(stored | damage)).encode()
    )
    error = cli("undo", "--yes", "--json").json["error"]
    assert (error["code"], files()) == ("damaged-file", before)
    assert newest.name in error["message"]
    listed = run("undo", "--list")
    assert newest.name in listed.err
    assert PROMISE not in listed.text
    newest.unlink()
    assert PROMISE in run("undo", "--list").text


def test_a_damaged_older_entry_stops_only_its_own_undo(run, home):
    run("off", "a")
    entries(home)[0].write_bytes(b"{")
    assert PROMISE in run("undo", "--list").text
    run("undo", "--yes")
    assert "Nothing was changed" not in run("undo", "--list").text


def test_a_damaged_history_does_not_stop_restore(run, home, project):
    run("remove", "b", "--agent", "codex", "--yes")
    run("remove", "a")
    entries(home)[-1].write_bytes(b"{")
    run("restore", "a")
    assert installed(project) == ["a", "b"]


def test_after_a_kill_no_older_change_is_shown_as_the_next(cli, run):
    assert with_hook(["remove", "a"], at_rename_to("lock.json", kill)) == -signal.SIGKILL
    assert cli("undo", "--dry-run", "--json").json["error"]["code"] == "busy"
    listed = run("undo", "--list")
    assert "cut short" in listed.err
    assert PROMISE not in listed.text
    assert cli("undo", "--json").json["error"]["code"] == "needs-consent"
    assert run("undo", "--dry-run", "--json").json["change"]["command"] == "remove a"


def test_repeating_a_killed_undo_takes_back_no_second_change(cli, run, project):
    run("remove", "a")
    assert with_hook(["undo", "--yes"], at_rename_to("lock.json", kill)) == -signal.SIGKILL
    assert "now finished" in cli("undo", "--yes", "--json").json["error"]["message"]
    assert installed(project) == ["a", "b"]
    assert len(run("undo", "--list", "--json").json["history"]) == 1


def test_a_displaced_file_is_said_to_be_in_the_trash(run, home, project):
    run("pack", "a")
    write_tree(project, {"a.zip": "Mine."})
    assert "a.zip: move the file to the trash" in run("undo", "--force", "--yes").text
    assert [file.read_text("utf-8") for file in (home / DATA).glob("trash/files/*-a.zip")] == [
        "Mine."
    ]
    listed = run("restore").text
    assert "empty" not in listed
    assert "Single files are kept in" in listed


def test_a_forced_undo_that_brings_nothing_back_says_so(run, home):
    run("remove", "a")
    (home / DATA / "trash").rename(home / "emptied")
    assert "no file changes" in run("undo", "--force", "--yes").text

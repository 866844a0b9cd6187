"""Whatever happens between a plan, a kill and the next command, nothing of the user's is lost."""

import json
import shutil
import signal

import pytest

from tests.helpers import DATA, Link, commit, git, native, read_tree, skill_text, write_tree
from tests.install.support import (
    at_rename_from,
    at_rename_to,
    installed,
    kill,
    lock,
    skills,
    statuses,
    trashed,
    with_hook,
)

pytestmark = [
    pytest.mark.slow,
    pytest.mark.filterwarnings("ignore:.*use of fork:DeprecationWarning"),
]

LOCK = ".skillctl/lock.json"
NOTES = {".agents/skills/a/notes.md": "Mine."}


def killed(hook, *command):
    assert with_hook(command, hook) == -signal.SIGKILL


def delete_staging(project):
    for staging in project.glob(".*/.skillctl-staging-*"):
        shutil.rmtree(staging)


def notes_anywhere(cli, project):
    """After the next command, every notes.md in the project and in the trash."""
    result = cli("sync", "-y")
    assert result.code == 0 or "differs from the lock" in result.err
    files = [item for tree in (read_tree(project), *trashed()) for item in tree.items()]
    return [data for path, data in files if path.endswith("notes.md")]


@pytest.fixture
def outdated(cli, project, claude, folder):
    """The skill `a` and a copy of it for Claude Code. Its source has a newer version."""
    cli("add", write_tree(folder, skills("a")), "-p", "--copy")
    write_tree(folder, skills("a", body="Second.\n"))


@pytest.mark.parametrize("flags", ["-fd", "-fdx"])
def test_a_restored_item_stays_until_its_files_are_seen_in_place(cli, project, folder, flags):
    cli("add", write_tree(folder, skills("a")), "-p")
    write_tree(project, NOTES)
    cli("remove", "a")
    commit(project)
    killed(at_rename_from(".new", kill), "restore", "a")
    git(project, "clean", flags)
    assert notes_anywhere(cli, project) == [b"Mine."]


def test_a_skill_whose_replacement_was_deleted_comes_back(cli, project, outdated):
    write_tree(project, NOTES)
    before = lock(project)
    killed(at_rename_from(".new", kill), "update", "-y", "--force")
    delete_staging(project)
    assert "was given up" in cli("adopt").err
    assert (project / ".agents/skills/a/notes.md").read_text("utf-8") == "Mine."
    assert lock(project) == before


@pytest.mark.parametrize("thing", [NOTES, {".agents/skills/a": "Mine."}], ids=["folder", "file"])
def test_what_appears_where_a_killed_add_was_to_write_stays(cli, project, claude, folder, thing):
    killed(at_rename_from(".new", kill), "add", write_tree(folder, skills("a", "b")), "-p")
    write_tree(project, thing)
    result = cli("sync", "-y")
    assert (result.code, "was given up" in result.err) == (0, True)
    assert [(project / path).read_text("utf-8") for path in thing] == ["Mine."]
    assert list(lock(project)) == ["b"]
    assert [path.name for path in project.glob(".claude/skills/*")] == ["b"]


def test_the_last_copy_of_a_removed_skill_goes_to_the_trash(cli, project, outdated):
    before = read_tree(project / ".claude/skills/a")
    shutil.rmtree(project / ".agents")
    cli("remove", "a")
    assert trashed() == [before]
    cli("restore", "a")
    assert read_tree(project / ".claude/skills/a") == before


def test_a_copy_edited_after_a_kill_goes_to_the_trash(cli, project, outdated):
    killed(at_rename_from(".new", kill), "update", "-y")
    write_tree(project, {".claude/skills/a/notes.md": "Mine."})
    assert notes_anywhere(cli, project) == [b"Mine."]


@pytest.mark.parametrize("moment", ["journal-swapping.json", "1.old"])
def test_a_file_saved_in_a_copy_during_an_update_can_be_restored(cli, project, outdated, moment):
    def save():
        write_tree(project, {".claude/skills/a/notes.md": "Mine."})

    assert with_hook(["update", "-y"], at_rename_to(moment, save)) == 0
    assert native("From .claude/skills on ") in cli("restore").text
    assert cli("restore", "a", "-y").code == 0
    assert (project / ".claude/skills/a/notes.md").read_text("utf-8") == "Mine."


def test_a_file_saved_before_a_change_is_rolled_back(cli, project, outdated):
    def save_and_interrupt():
        write_tree(project, NOTES)
        raise KeyboardInterrupt

    assert with_hook(["update", "-y"], at_rename_to("lock.json", save_and_interrupt)) == 130
    assert notes_anywhere(cli, project) == [b"Mine."]


def test_an_item_that_was_edited_in_the_trash_does_not_expire(cli, home, url):
    cli("add", url)
    cli("remove", "pdf")
    (file,) = home.glob(f"{DATA}/trash/*/record.json")
    file.write_bytes(
        json.dumps(
            json.loads(file.read_text("utf-8")) | {"expires": "2001-01-01T00:00:00Z"}
        ).encode()
    )
    write_tree(file.parent, {"files/notes.md": "Mine."})
    cli("remove", "xlsx")
    assert (file.parent / "files/notes.md").exists()


@pytest.mark.parametrize("moment", ["lock.json", "journal-done.json", "receipts.json"])
def test_a_recovery_records_the_version_that_it_installed(cli, project, outdated, moment):
    older = (project / LOCK).read_bytes()
    killed(at_rename_to(moment, kill), "update", "-y")
    cli("off", "a")
    (project / LOCK).write_bytes(older)
    assert statuses(cli("sync", "--check", "--json")) == {"a": "stale"}


def test_a_skill_put_back_after_a_killed_remove_is_left_alone(cli, project, outdated):
    killed(at_rename_to("lock.json", kill), "remove", "a")
    write_tree(project, skills("a", under=".agents/skills"))
    assert cli("adopt").code == 0
    assert installed(project) == list(lock(project)) == ["a"]


@pytest.mark.parametrize(
    ("command", "file"),
    [
        (["doctor", "--fix"], "SKILL.md"),
        (["off", "a"], "skills.json"),
        (["off", "a"], "settings.json"),
        (["on", "a"], "trusted.json"),
    ],
    ids=str,
)
def test_the_next_changing_command_clears_a_draft(cli, home, project, claude, command, file):
    write_tree(project, {".claude/skills/a/SKILL.md": skill_text("a", "Charts: use it for one.")})
    killed(at_rename_to(file, kill), *command)
    assert len(list(home.parent.rglob(".skillctl-*.tmp"))) == 1
    assert ".tmp" not in cli("use", "a").out
    cli("adopt")
    assert list(home.parent.rglob(".skillctl-*.tmp")) == []


@pytest.mark.parametrize(
    ("link", "command"),
    [
        ("opencode.json", ["sync", "--agent", "opencode"]),
        (".claude/settings.json", ["off", "a", "--agent", "claude-code"]),
        (".skillctl/skills.json", ["off", "a"]),
    ],
    ids=str,
)
def test_no_write_follows_a_link_into_git(cli, project, link, command):
    files = {**skills("a", under=".claude/skills"), ".skillctl/skills.json": '{"off": ["a"]}'}
    write_tree(project, files | {link: Link(project / ".git/index.lock")})
    result = cli(*command)
    assert not (project / ".git/index.lock").exists()
    assert "leads into git's own folder" in result.text


def test_no_fix_follows_a_link_into_git(cli, project):
    text = skill_text("a", "Charts: use it for one.")
    write_tree(project, {".git/x": text, "skills/a/SKILL.md": Link("../../.git/x")})
    assert "a link leads out" in cli("doctor", "--fix").err
    assert (project / ".git/x").read_text("utf-8") == text

"""A project keeps its records when its folder moves, and no other project gets them."""

import json
import shutil
import signal
from itertools import count

import pytest

from tests.helpers import (
    Link,
    commit,
    forget_state,
    git,
    leave,
    make_link,
    native,
    read_tree,
    remove_tree,
    write_tree,
)
from tests.install.support import (
    at_rename_from,
    at_rename_to,
    at_step,
    kill,
    skills,
    statuses,
    with_hook,
)

pytestmark = [
    pytest.mark.slow,
    pytest.mark.filterwarnings("ignore:.*use of fork:DeprecationWarning"),
]

CODEX = "# Mine\n"


@pytest.fixture
def used(cli, home, project, claude, folder):
    """`a` has a copy and is off, and `b` is in the trash."""
    write_tree(home, {".codex/config.toml": CODEX})
    cli("add", write_tree(folder, skills("a", "b")), "-p", "--copy")
    cli("off", "a")
    cli("remove", "b")
    return project


@pytest.fixture
def go(monkeypatch):
    def go(folder):
        monkeypatch.chdir(folder)
        return folder

    return go


def move(project):
    return leave(project).rename(project.with_name(f"{project.name}-moved"))


def move_to_another_disk(project):
    """As `mv` does it there: the files are new, and only their times are kept."""
    moved = shutil.copytree(project, project.with_name("moved"), symlinks=True)
    remove_tree(project)
    return moved


def move_and_leave_a_link(project):
    make_link(project, moved := move(project))
    return moved


def in_the_trash(cli):
    return [item["name"] for item in cli("restore", "--json").json["trash"]]


@pytest.mark.parametrize("how", [move, move_to_another_disk, move_and_leave_a_link])
def test_its_copy_is_refreshed(cli, go, used, folder, how):
    moved = go(how(used))
    write_tree(folder, skills("a", body="Second.\n"))
    cli("update", "-y")
    assert read_tree(moved / ".claude/skills/a") == read_tree(folder / "skills/a")


def test_its_trash_is_listed_and_restored(cli, go, used):
    go(move(used))
    assert in_the_trash(cli) == ["b"]
    assert statuses(cli("restore", "b", "--json")) == {"b": "restored"}


def test_its_choices_are_undone(cli, go, home, used):
    moved = go(move(used))
    assert "settings.json" in cli("reset", "a", "--dry-run").out
    cli("reset", "a")
    assert not (moved / ".claude/settings.json").exists()
    assert (home / ".codex/config.toml").read_text("utf-8") == CODEX


def test_its_last_installed_versions_are_known(cli, go, used):
    file = go(move(used)) / ".skillctl/lock.json"
    document = json.loads(file.read_text("utf-8"))
    document["skills"]["a"]["files"]["SKILL.md"] = "0" * 64
    file.write_bytes(json.dumps(document).encode())
    assert statuses(cli("sync", "--check", "--no-agents", "--json")) == {"a": "stale"}


def test_its_killed_install_is_finished(cli, go, used, folder):
    write_tree(folder, skills("a", body="Second.\n"))
    assert with_hook(["update", "-y"], at_rename_from(".new", kill)) == -signal.SIGKILL
    moved = go(move(used))
    cli("adopt")
    assert read_tree(moved / ".agents") == {
        "skills/a/SKILL.md": (folder / "skills/a/SKILL.md").read_bytes()
    }


def test_a_project_without_git_may_move_and_become_a_repository(cli, go, project, folder):
    remove_tree(project / ".git")
    assert cli("add", write_tree(folder, skills("a", "b")), "-p").code == 0
    assert cli("remove", "b").code == 0
    moved = go(move(project))
    assert in_the_trash(cli) == ["b"]
    commit(moved)
    assert in_the_trash(cli) == ["b"]
    assert "local" not in git(moved, "ls-files")


def test_without_git_it_may_move_after_a_kill_at_any_write(cli, go, project, folder):
    remove_tree(project / ".git")
    cli("add", write_tree(folder, skills("a", "b")), "-p")
    cli("remove", "b")
    for step in count(1):
        write_tree(folder, skills("a", body=f"Version {step}.\n"))
        code = with_hook(["update", "-y"], at_step(step, kill))
        project = go(project.rename(project.with_name(f"place-{step}")))
        cli("adopt")
        assert "b" in in_the_trash(cli), step
        if code == 0:
            break


def test_following_the_move_may_be_killed(cli, go, home, used):
    for step in count(1):
        used = go(move(used).rename(used.with_name(f"place-{step}")))
        code = with_hook(["adopt"], at_step(step, kill))
        cli("adopt")
        assert in_the_trash(cli) == ["b"], step
        if code == 0:
            break
    cli("remove", "a")
    assert not (used / ".claude/settings.json").exists()
    assert not (used / ".claude/skills/a").exists()


def test_a_copy_of_it_takes_nothing(cli, go, used):
    go(shutil.copytree(used, used.with_name("copy")))
    cli("adopt")
    assert in_the_trash(cli) == []
    go(used)
    assert in_the_trash(cli) == ["b"]


def test_a_copy_that_moves_keeps_its_own_records(cli, go, used):
    copy = go(shutil.copytree(used, used.with_name("copy")))
    cli("remove", "a")
    remove_tree(used)
    go(move(copy))
    assert in_the_trash(cli) == ["a"]


def test_a_new_clone_at_its_old_path_takes_nothing(cli, go, home, used):
    commit(used)
    moved = go(move(used))
    git(home, "clone", "--quiet", moved, used)
    go(used)
    cli("sync", "-y")
    assert in_the_trash(cli) == []
    go(moved)
    assert in_the_trash(cli) == ["b"]


def test_another_project_at_its_path_is_not_trusted_and_inherits_nothing(cli, go, home, used):
    assert cli("on", "a").code == 0
    commit(used)
    git(home, "clone", "--quiet", used, other := used.with_name("other"))
    go(home)
    remove_tree(used)
    git(home, "clone", "--quiet", other, used)
    go(used)
    assert cli("list", "--json").json["withheld"] == ["a"]
    assert in_the_trash(cli) == cli("undo", "--list", "--json").json["history"] == []


def test_its_trust_and_its_history_follow_it(cli, go, used):
    assert cli("on", "a").code == 0
    moved = go(move(used))
    assert cli("list", "--json").json["withheld"] == []
    for _ in range(4):
        assert cli("undo", "--yes").code == 0
    assert [path.name for path in moved.iterdir()] == [".git"]


def test_a_clone_takes_nothing_even_when_the_original_is_gone(cli, go, home, used):
    commit(used)
    git(home, "clone", "--quiet", used, clone := used.with_name("clone"))
    remove_tree(used)
    go(clone)
    assert f"the trash has b only from {used}" in cli("restore", "b").err


def test_a_link_to_its_files_takes_nothing(cli, go, used):
    moved = move(used)
    go(write_tree(used.with_name("other"), {".skillctl": Link(moved / ".skillctl")}))
    assert in_the_trash(cli) == []


def test_a_copy_of_which_there_is_no_record_is_named(cli, home, used, folder):
    forget_state(home)
    write_tree(folder, skills("a", body="Second.\n"))
    assert native(".claude/skills/a: skillctl has no record of making") in cli("update", "-y").text


def test_a_draft_from_before_the_move_is_cleared(cli, used, go):
    write_tree(used, {".claude/settings.json": '{"skillOverrides": {"a": "off"}}'})
    assert with_hook(["on", "a"], at_rename_to("settings.json", kill)) == -signal.SIGKILL
    assert list(used.rglob(".skillctl-settings*"))
    moved = go(used.rename(used.with_name("moved")))
    cli("adopt")
    assert list(moved.rglob(".skillctl-settings*")) == []

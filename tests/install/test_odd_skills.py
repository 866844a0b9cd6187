"""Skills that cannot be read, moved or deleted, and files that should not travel with one."""

import json
import os
import shutil
import subprocess
from hashlib import sha256

import pytest

from tests.helpers import DATA, Link, commit, in_terminal, read_tree, skill_text, write_tree
from tests.install.support import forge, installed, lock, skills, statuses, trashed
from tests.needs import needs, require_program


@needs("pipes")
def test_a_skill_with_a_pipe_is_restored_without_it(cli, home, folder):
    cli("add", write_tree(folder, skills("a")))
    os.mkfifo(home / ".agents/skills/a/pipe")
    cli("remove", "a")
    assert cli("restore", "a").code == 0
    assert os.listdir(home / ".agents/skills/a") == ["SKILL.md"]
    assert trashed() == []


@needs("long paths")
@pytest.mark.slow
def test_a_skill_with_very_deep_folders_is_removed_and_restored(cli, home, folder):
    rm = require_program("rm")  # pytest cannot delete so deep a folder.
    cli("add", write_tree(folder, skills("a")))
    path = home / ".agents/skills/a"
    for _ in range(1100):
        (path := path / "d").mkdir()
    (path / "notes.md").touch()
    try:
        assert statuses(cli("sync", "--json")) == {"a": "edited"}
        assert [cli(verb, "a").code for verb in ("remove", "restore")] == [0, 0]
        assert path.is_dir()
    finally:
        subprocess.run([rm, "-rf", home], check=True)


class TestANameThatIsTooLongStopsNoOtherSkill:
    def test_in_a_source(self, cli, upstream, url):
        a = {"SKILL.md": skill_text("a"), "x" * 300: ""}
        forge(upstream, {"a": a, "b": {"SKILL.md": skill_text("b")}})
        text = cli("add", url).out
        assert text.startswith("Installed 1 skill ")
        assert "cannot be read" not in text
        assert statuses(cli("add", url, "--json")) == {"a": "failed", "b": "unchanged"}

    def test_in_a_lock(self, cli, project, folder):
        cli("add", write_tree(folder, skills("a")), "-p")
        entries = lock(project) | {"x" * 300: lock(project)["a"]}
        write_tree(project, {".skillctl/lock.json": json.dumps({"skills": entries})})
        shutil.rmtree(project / ".agents")
        assert statuses(cli("sync", "-y", "--json")) == {"a": "installed", "x" * 300: "failed"}


def test_files_that_git_ignores_are_left_out_and_reported(cli, project, folder):
    commit(folder, {**skills("a"), ".gitignore": ".env\nbuild/\n"})
    private = {"a/.env": "KEY=1", "a/build/x": "", "a/alias": Link(".env"), "b/.env": "KEY=2"}
    write_tree(folder / "skills", {**private, "a/new.md": "", "b/SKILL.md": skill_text("b")})
    result = cli("add", folder, "-p")
    assert set(read_tree(project / ".agents/skills")) == {"a/SKILL.md", "a/new.md", "b/SKILL.md"}
    assert ".env: left out: git ignores it" in result.text


@pytest.mark.parametrize("rule", ["skills/", "*", "*.md"])
def test_a_skill_that_git_ignores_is_taken_whole(cli, home, folder, rule):
    commit(folder, {".gitignore": rule})
    write_tree(folder, {**skills("a"), "skills/a/guide.md": "", "skills/a/run.py": ""})
    cli("add", folder / "skills/a")
    assert set(read_tree(home / ".agents/skills/a")) == {"SKILL.md", "guide.md", "run.py"}


def test_sync_still_installs_an_ignored_file_that_the_lock_names(cli, project, folder):
    cli("add", write_tree(folder, {**skills("a"), "skills/a/data": "1"}), "-p")
    commit(folder, {".gitignore": "data"})
    shutil.rmtree(project / ".agents")
    assert cli("sync", "-y").code == 0
    assert lock(project)["a"]["files"]["data"] == sha256(b"1").hexdigest()


def test_remove_for_one_agent_asks_nothing_on_a_terminal(cli, home, folder):
    cli("add", write_tree(folder, skills("a")))
    assert in_terminal("remove", "a", "--agent", "codex").code == 0
    assert (installed(home), lock(home)["a"]["without_agents"]) == (["a"], ["codex"])


def link_statuses(result):
    return {
        skill["name"]: link["status"] for skill in result.json["skills"] for link in skill["links"]
    }


class TestAsAnOrdinaryUser:
    @pytest.fixture
    def closed(self, cli, project, folder, user):
        """The skills `a`, with a subfolder that cannot be read, and `b`."""
        cli("add", write_tree(folder, {**skills("a", "b"), "skills/a/sub/x": ""}), "-p")
        (project / ".agents/skills/a/sub").chmod(0)
        return project / ".agents/skills"

    def test_sync_reports_the_unreadable_skill_and_installs_the_other(self, user, closed):
        shutil.rmtree(closed / "b")
        result = user("sync", "-y", "--json")
        assert statuses(result) == {"a": "failed", "b": "installed"}
        assert result.json["error"]["message"].startswith(f"cannot read {closed / 'a/sub'}")

    @pytest.mark.parametrize(
        ("command", "expected"),
        [
            (["sync", "--check"], {"a": "failed", "b": "unchanged"}),
            (["update", "--check"], {"a": "failed", "b": "outdated"}),
            (["update", "-y"], {"a": "failed", "b": "updated"}),
            (["update", "-y", "--force", "--diff"], {"a": "updated", "b": "updated"}),
            (["remove", "*"], {"a": "removed", "b": "removed"}),
        ],
        ids=str,
    )
    def test_an_unreadable_folder_stops_nothing(self, user, closed, folder, command, expected):
        write_tree(folder, skills("a", "b", body="Second.\n"))
        assert statuses(user(*command, "--json")) == expected

    def test_an_unreadable_folder_in_a_source_stops_no_other_skill(self, user, closed, folder):
        write_tree(folder, skills("b", body="Second.\n"))
        (folder / "skills/a/sub").chmod(0)
        assert statuses(user("update", "-y", "--json")) == {"a": "failed", "b": "updated"}

    def test_show_names_the_unreadable_folder(self, user, closed):
        edits = user("show", "a", "--json").json["skill"]["edits"]
        assert edits == {"changed": ["sub/"], "added": [], "deleted": []}

    def test_an_unreadable_item_stays_in_the_trash(self, user, closed):
        user("remove", "*")
        assert statuses(user("restore", "*", "--json")) == {"a": "failed", "b": "restored"}

    @pytest.mark.parametrize("flags", [[], ["--dry-run"]], ids=str)
    def test_a_read_only_skill_stays_and_keeps_its_choice(self, cli, user, closed, flags):
        cli("off", "*")
        (closed / "a").chmod(0o555)
        result = user("remove", "*", "--json", *flags)
        assert statuses(result) == {"a": "failed", "b": "removed"}
        assert [choice["name"] for choice in result.json["choices"]] == ["b"]

    def test_a_read_only_skill_is_still_outdated(self, user, closed, folder):
        write_tree(folder, skills("b", body="Second.\n"))
        (closed / "b").chmod(0o555)
        assert statuses(user("update", "b", "--check", "--json")) == {"b": "outdated"}

    @pytest.mark.parametrize(("command", "done"), [("update", "updated"), ("remove", "removed")])
    def test_a_read_only_copy_stops_only_its_skill(self, cli, user, claude, folder, command, done):
        cli("add", write_tree(folder, skills("a", "b")), "--copy")
        write_tree(folder, skills("a", "b", body="Second.\n"))
        (claude / "a").chmod(0o555)
        assert statuses(user(command, "*", "-y", "--json")) == {"a": "failed", "b": done}

    @pytest.mark.parametrize("read_only", [".claude", ".claude/skills"])
    def test_an_agents_read_only_folder_stops_no_skill(self, user, home, claude, folder, read_only):
        claude.mkdir()
        (home / read_only).chmod(0o555)
        result = user("add", write_tree(folder, skills("a")), "--json")
        assert (statuses(result), link_statuses(result)) == ({"a": "installed"}, {"a": "blocked"})

    def test_only_a_skill_that_cannot_be_read_gets_no_copy(self, user, home, closed):
        (home / ".claude").mkdir()
        (closed / "b").chmod(0o555)
        result = user("sync", "-y", "--copy", "--json")
        assert link_statuses(result) == {"a": "blocked", "b": "copied"}

    def test_an_unreadable_ignored_file_stops_only_its_skill(self, cli, user, home, folder):
        cli("add", write_tree(folder, {**skills("a", "b"), "skills/a/.gitignore": ".env"}))
        (write_tree(home / ".agents/skills/a", {".env": "KEY=1"}) / ".env").chmod(0)
        write_tree(folder, skills("a", "b", body="Second.\n"))
        assert statuses(user("update", "-y", "--json")) == {"a": "failed", "b": "updated"}

    @pytest.mark.parametrize("fault", ["unreadable", "a folder", "in a read-only folder"])
    def test_a_patch_that_cannot_go_to_the_trash_stays(self, cli, user, project, folder, fault):
        cli("add", write_tree(folder, skills("a", "b")), "-p")
        write_tree(project, {".agents/skills/a/notes.md": "Mine."})
        cli("patch", "a")
        patch = project / ".skillctl/patches/a.patch"
        if fault == "a folder":
            patch.unlink()
            patch.mkdir()
        elif fault == "unreadable":
            patch.chmod(0)
        else:
            patch.parent.chmod(0o555)
        assert statuses(user("remove", "*", "--json")) == {"a": "failed", "b": "removed"}
        assert patch.exists()

    def test_a_read_only_item_of_the_trash_is_restored(self, cli, user, home, folder):
        cli("add", write_tree(folder, skills("a")))
        cli("remove", "a")
        next(home.glob(f"{DATA}/trash/*/files")).chmod(0o555)
        assert statuses(user("restore", "a", "--json")) == {"a": "restored"}

    @needs("owners")
    def test_a_leftover_that_cannot_be_deleted_is_a_warning(self, cli, user, home, folder):
        cli("add", write_tree(folder, skills("a", "b")))
        cache = write_tree(home / ".agents/skills/a/__pycache__", {"x.pyc": ""})
        for path in (cache / "x.pyc", cache):
            os.chown(path, 12345, 12345)
        user("remove", "a")
        result = user("restore", "a")
        (leftover,) = (home / f"{DATA}/trash").glob("*.discarded")
        assert (result.code, f"warning: {leftover} is left over" in result.err) == (0, True)
        later = user("remove", "b")
        assert (later.code, later.err) == (0, "")


def test_an_unreadable_script_does_not_stop_doctor(user, project):
    files = {"a/SKILL.md": skill_text("a", body="Run `./scripts/go now`.\n"), "a/scripts/go": "#!"}
    (write_tree(project, files) / "a/scripts/go").chmod(0)
    result = user("doctor", "--json")
    assert result.code == 0
    assert result.json["findings"] == []  # Unread, it is not known to be a script.

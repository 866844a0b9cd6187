"""An agent gets a skill in the same way by a link, a junction or a copy."""

import json
import os
import shutil
import zipfile

import pytest

from skillctl import fs
from skillctl.changes import disk
from tests.helpers import (
    STATE,
    commit_link,
    git,
    has_skill,
    read_tree,
    skill_text,
    spawn,
    write_skill,
    write_tree,
)
from tests.install.support import installed, skills, statuses, trashed
from tests.needs import needs, require, skip_for
from tests.no_links.sitecustomize import refuse

NEWER = {"SKILL.md": skill_text(body="Newer.\n")}
STUB = "../../.agents/skills/demo"


@pytest.fixture(autouse=True)
def claude_code(claude):
    """Claude Code is detected."""


@pytest.fixture
def junctions(monkeypatch, tmp_path):
    """Only junctions can be made. Where there are none, an absolute link plays that part."""
    if os.name == "nt":
        try:
            disk.make_link(tmp_path / "probe", str(tmp_path / "none"), is_junction=True)
        except OSError:
            skip_for("links")
    else:
        require("links")
        symlink = os.symlink

        def create_junction(folder, link):
            os.lstat(folder)  # Python's own refuses what does not exist.
            symlink(folder, link)

        def is_junction(path):
            return os.path.islink(path) and os.path.isabs(os.readlink(path))

        monkeypatch.setattr(disk, "create_junction", create_junction)
        for module in (fs, disk):
            monkeypatch.setattr(module, "is_junction", is_junction)
    monkeypatch.setattr(os, "symlink", refuse)


def links(result):
    return [link["status"] for skill in result.json["skills"] for link in skill["links"]]


def rules(result):
    return [finding["rule"] for finding in result.json["findings"]]


def body(skill):
    return (skill / "SKILL.md").read_text(encoding="utf-8")


def to_commit(repo):
    git(repo, "add", "--all")
    return git(repo, "diff", "--cached", "--name-only").split()


def test_a_started_command_is_refused_links_too(no_links, home, folder):
    assert spawn("add", write_skill(folder), "--global").code == 0
    assert has_skill(home, "demo")
    assert not fs.is_link(home / ".claude/skills/demo")


def test_a_dry_run_says_that_it_would_copy(no_links, cli, folder):
    assert links(cli("add", write_skill(folder), "--dry-run", "--json")) == ["copied"]
    assert "Would make 1 copy" in cli("new", "a", "--dry-run").text


def test_a_link_that_is_only_reported_as_made_becomes_a_copy(
    no_links, cli, home, folder, monkeypatch
):
    monkeypatch.setattr(os, "symlink", lambda *_, **__: None)
    assert links(cli("add", write_skill(folder), "--json")) == ["copied"]
    assert has_skill(home, "demo")


@needs("links")
def test_a_disk_without_links_gets_a_copy(cli, home, folder, monkeypatch):
    symlink = os.symlink

    def not_at_home(text, link, **options):
        (refuse if link.is_relative_to(home) else symlink)(text, link, **options)

    monkeypatch.setattr(os, "symlink", not_at_home)
    monkeypatch.setattr(disk, "create_junction", refuse)
    assert links(cli("add", write_skill(folder), "--json")) == ["copied"]
    assert has_skill(home, "demo")
    assert cli("undo", "-y").code == 0
    assert read_tree(home / ".claude") == {}


@pytest.mark.usefixtures("no_links")
class TestCopyOfOwnSkill:
    @pytest.fixture
    def skill(self, cli, home):
        assert cli("new", "demo", "--description", "Plots. Use when asked for a chart.").code == 0
        return home / ".agents/skills/demo"

    def test_it_is_one_skill(self, cli, home, skill):
        (home / ".config/opencode").mkdir(parents=True)  # It reads both folders.
        listed = cli("list", "--json").json
        (row,) = listed["skills"]
        assert (row["path"], row["shadows"]) == (str(skill), [])
        assert row["agents"] == {"claude-code": "on", "opencode": "on"}
        assert "tidy" not in cli("list").text
        assert "hid" not in cli("list", "--agent", "opencode", "--all").text
        assert cli("doctor", "--json").json["checked"] == 1
        assert "nothing to tidy" in cli("tidy").text

    def test_a_stale_one_is_reported_and_refreshed(self, cli, home, claude, skill):
        write_tree(skill, NEWER)
        assert "out of date" in cli("list").text
        assert rules(cli("doctor", "--json")) == ["stale-copy"]
        check = cli("sync", "--check", "--json")
        assert (check.code, links(check)) == (1, ["stale"])
        assert "warning" not in cli("sync").text
        assert (has_skill(home, "demo"), trashed()) == (True, [])
        assert cli("sync", "--check").code == 0
        assert cli("undo", "-y").code == 0
        assert "Newer" not in body(claude / "demo")
        assert links(cli("sync", "--json")) == ["copied"]

    def test_an_edit_in_it_is_kept_and_can_be_brought_back(self, cli, home, claude, skill):
        write_tree(claude / "demo", NEWER)
        assert "tidy demo --keep" in cli("sync").text
        assert "has edits" in cli("list").text
        assert "Newer" in body(claude / "demo")
        assert cli("tidy", "demo", "--keep", claude / "demo", "-y").code == 0
        assert "Newer" in body(skill)
        write_tree(skill, {"more.md": "More."})
        assert links(cli("sync", "--json")) == ["copied"]
        assert has_skill(home, "demo")

    def test_an_edit_in_it_can_be_dropped(self, cli, home, claude, skill):
        write_tree(claude / "demo", NEWER)
        assert cli("tidy", "demo", "--keep", skill, "-y").code == 0
        assert has_skill(home, "demo")
        assert b"Newer" in trashed()[0]["SKILL.md"]

    def test_it_goes_and_comes_back_with_the_skill(self, cli, home, claude, skill):
        write_tree(skill, NEWER)
        assert "Removed 1 copy" in cli("remove", "demo", "--force").text
        assert (os.listdir(claude), len(trashed())) == ([], 1)
        assert cli("restore", "demo").code == 0
        assert has_skill(home, "demo")

    def test_it_goes_to_the_trash_once_the_skill_is_deleted(self, cli, claude, skill):
        shutil.rmtree(skill)
        assert cli("sync", "--check").code == 1
        assert cli("sync").code == 0
        assert (os.listdir(claude), len(trashed())) == ([], 1)

    def test_its_path_names_the_skill(self, cli, claude, skill):
        shown = cli("show", claude / "demo", "--json").json["skill"]
        assert shown["agents"] == cli("show", skill, "--json").json["skill"]["agents"]

    def test_off_reaches_it(self, cli, skill):
        assert cli("off", "demo").code == 0
        assert cli("list", "--json").json["skills"][0]["agents"] == {"claude-code": "manual"}

    def test_it_gets_doctors_fixes(self, cli, home, skill):
        write_tree(skill, {"SKILL.md": b"\xef\xbb\xbf" + skill_text().encode()})
        cli("sync")
        assert rules(cli("doctor", "--fix", "--json")) == []
        assert body(skill) == skill_text()
        assert has_skill(home, "demo")

    def test_an_older_record_names_it_by_its_path_alone(self, cli, home, claude, skill):
        record = json.dumps({"version": 1, "copies": [str(claude / "demo")]})
        write_tree(home / STATE, {"installs/global/copies.json": record})
        assert cli("doctor", "--json").json["checked"] == 1
        write_tree(claude / "demo", NEWER)
        assert links(cli("sync", "--json")) == ["blocked"]


@pytest.mark.parametrize("how", [(), ("--link",)])
def test_an_edit_in_a_copy_fails_the_check_and_is_shown(no_links, cli, claude, folder, how):
    cli("add", write_skill(folder), *how)
    write_tree(claude / "demo", NEWER)
    for verify in ((), ("--verify",)):
        check = cli("sync", "--check", *verify)
        assert (check.code, "its copy was edited" in check.text) == (1, True)
    assert "+Newer." in cli("diff", "demo").out
    assert "+Newer." in cli("diff").out


def test_a_copy_follows_the_edits_of_a_managed_skill(no_links, cli, home, folder):
    cli("add", write_skill(folder))
    write_tree(home / ".agents/skills/demo", NEWER)
    assert links(cli("sync", "--json")) == ["copied"]
    assert has_skill(home, "demo")


@pytest.mark.usefixtures("no_links")
class TestCopyOfLinkedFolder:
    @pytest.fixture
    def draft(self, cli, folder):
        draft = write_tree(write_skill(folder), {".git/HEAD": "ref: refs/heads/main\n"})
        assert "after each edit run skillctl sync" in cli("add", "--link", draft).text
        return draft

    def test_sync_brings_the_authors_edits(self, cli, home, claude, draft):
        assert cli("sync", "--check").code == 0
        assert not (claude / "demo/.git").exists()
        write_tree(draft, NEWER)
        assert cli("sync", "--check").code == 1
        (row,) = cli("list", "--json").json["skills"]
        assert (row["linked"], row["shadows"], row["agents"]) == (True, [], {"claude-code": "on"})
        assert "out of date" in cli("list").text
        assert cli("sync").code == 0
        assert "Newer" in body(claude / "demo")
        assert (has_skill(home, "demo"), trashed()) == (True, [])

    def test_show_and_pack_lead_to_the_authors_folder(self, cli, draft):
        write_tree(draft, NEWER)
        assert f"linkedto{draft}".replace(" ", "") in cli("show", "demo").text.replace(" ", "")
        cli("pack", "demo")
        with zipfile.ZipFile("demo.zip") as packed:
            assert packed.read("demo/SKILL.md") == NEWER["SKILL.md"].encode()

    def test_doctor_makes_no_edit_in_it(self, cli, draft):
        write_tree(draft, {"SKILL.md": b"\xef\xbb\xbf" + skill_text().encode()})
        cli("sync")
        assert "fix it there" in cli("doctor", "--fix").text
        assert cli("sync", "--check").code == 0

    def test_it_stops_no_other_skill(self, cli, home, claude, draft, url):
        cli("add", url)
        shutil.rmtree(home / ".agents")
        shutil.rmtree(claude)
        assert cli("sync").code == 0
        assert all(has_skill(home, name) for name in ("demo", "pdf", "xlsx"))

    def test_an_edit_in_it_is_kept(self, cli, home, draft):
        copy = write_tree(home / ".agents/skills/demo", NEWER)
        assert "make the same edits in" in cli("sync").text
        assert cli("add", "--link", draft, "--json").json["error"]["code"] == "needs-consent"
        assert "Newer" in body(copy)

    @pytest.mark.parametrize("back", [("restore", "demo"), ("undo", "-y")])
    def test_it_is_still_known_after_a_removal_is_taken_back(self, cli, home, claude, draft, back):
        assert "edited" not in cli("remove", "demo").text
        assert (installed(home), os.listdir(claude)) == ([], [])
        assert cli(*back).code == 0
        write_tree(draft, NEWER)
        assert cli("sync").code == 0
        assert "Newer" in body(claude / "demo")


@pytest.mark.usefixtures("no_links")
class TestTidy:
    def test_its_copies_are_called_copies_and_are_known(self, cli, home, claude):
        write_skill(claude)
        assert "copied 1 to" in cli("tidy", "-y").text
        assert "tidy" not in cli("list").text
        write_tree(home / ".agents/skills/demo", NEWER)
        assert cli("sync").code == 0
        assert has_skill(home, "demo")

    def test_a_rule_by_path_is_not_got_around(self, cli, home):
        file = write_skill(home / ".codex/skills") / "SKILL.md"
        rule = f"[[skills.config]]\npath = {json.dumps(str(file))}\nenabled = false\n"
        write_tree(home, {".codex/config.toml": rule})
        assert "would turn it on" in cli("tidy", "-y").text
        assert cli("list", "--json").json["skills"][0]["agents"]["codex"] == "off"

    def test_a_rule_against_the_kept_path_takes_no_skill_away(self, cli, home):
        write_skill(home / ".codex/skills")
        file = write_skill(home / ".agents/skills") / "SKILL.md"
        rule = f"[[skills.config]]\npath = {json.dumps(str(file))}\nenabled = false\n"
        write_tree(home, {".codex/config.toml": rule})
        cli("tidy", "-y")
        rows = cli("list", "--agent", "codex", "--json").json["skills"]
        assert [row["agents"]["codex"] for row in rows].count("on") == 1

    def test_a_path_that_a_skill_names_goes_on_working(self, cli, home):
        skill = write_skill(home / ".codex/skills")
        write_tree(skill, {"run.sh": "cat ~/.codex/skills/demo/data", "data": "1"})
        cli("tidy", "-y")
        assert (skill / "data").is_file()
        assert len(cli("list", "--agent", "codex", "--json").json["skills"]) == 1

    def test_restore_brings_back_each_spare(self, cli, home, claude):
        for place in (".agents/skills", ".claude/skills", ".codex/skills"):
            write_skill(home / place)
        cli("tidy", "-y")
        assert [cli("restore", "demo").code for _ in range(2)] == [0, 0]
        assert trashed() == []
        assert len(cli("list", "--json").json["skills"][0]["shadows"]) == 2


@pytest.mark.usefixtures("no_links")
class TestCopiesAndGit:
    def test_a_copy_that_nobody_asked_for_is_not_committed(self, cli, project, folder):
        cli("add", write_skill(folder), "-p")
        cli("add", write_skill(folder, "asked"), "-p", "--copy")
        copies = [path for path in to_commit(project) if path.startswith(".claude")]
        assert copies == [".claude/skills/asked/SKILL.md"]
        assert cli("sync", "--check").code == 0

    def test_a_private_file_stays_out_of_git(self, cli, project, folder):
        cli("add", write_skill(folder), "-p", "--copy")
        write_tree(
            project, {".agents/.gitignore": "notes.md\n", ".agents/skills/demo/notes.md": "x"}
        )
        cli("sync")
        assert (project / ".claude/skills/demo/notes.md").exists()
        assert not [path for path in to_commit(project) if "notes" in path]

    def test_a_copy_that_becomes_the_skill_is_committed(self, cli, project):
        cli("new", "demo")
        write_tree(project / ".claude/skills/demo", {"more.md": "More."})
        assert "warning" not in cli("tidy", "demo", "--keep", ".claude/skills/demo", "-y").text
        assert to_commit(project) == [".agents/skills/demo/SKILL.md", ".agents/skills/demo/more.md"]

    @pytest.mark.parametrize("is_managed", [True, False])
    def test_a_link_that_is_a_plain_file_gets_a_copy(self, cli, project, folder, is_managed):
        if is_managed:
            cli("add", write_skill(folder), "-p", "--no-agents")
        else:
            write_skill(project / ".agents/skills")
        commit_link(project, ".claude/skills/demo", STUB)
        assert cli("sync", "--check").code == 1
        assert "warning" not in cli("sync").text
        assert has_skill(project, "demo")
        assert to_commit(project) == []
        assert cli("undo", "-y").code == 0
        assert read_tree(project / ".claude") == {"skills/demo": STUB.encode()}
        assert git(project, "ls-files", "-t", ".claude").startswith("H")
        cli("sync")
        assert cli("remove", "demo", "--force").code == 0
        assert ".claude/skills/demo" in to_commit(project)

    @pytest.mark.parametrize("is_managed", [True, False])
    def test_so_does_a_chain_of_them(self, cli, project, is_managed):
        draft = write_skill(project / "skills")
        if is_managed:
            cli("add", "--link", draft, "-p", "--no-agents")
            shutil.rmtree(project / ".agents")
        commit_link(project, ".agents/skills/demo", "../../skills/demo")
        commit_link(project, ".claude/skills/demo", STUB)
        assert cli("sync").code == 0
        write_tree(draft, NEWER)
        assert cli("sync").code == 0
        assert "Newer" in body(project / ".claude/skills/demo")
        assert has_skill(project, "demo")
        assert to_commit(project) == ["skills/demo/SKILL.md"]
        assert cli("doctor", "--json").json["checked"] == 1

    def test_so_does_each_skill_if_the_whole_folder_is_one(self, cli, project, folder):
        cli("add", write_skill(folder), "-p", "--no-agents")
        write_skill(project / ".agents/skills", "own")
        commit_link(project, ".claude/skills", "../.agents/skills")
        assert cli("sync", "--check").code == 1
        assert "warning" not in cli("sync").text
        assert (has_skill(project, "demo"), has_skill(project, "own")) == (True, True)
        assert to_commit(project) == []
        assert "warning" not in cli("undo", "-y").text
        assert (project / ".claude/skills").read_bytes() == b"../.agents/skills"
        cli("sync")
        write_skill(project / ".agents/skills", "pulled")
        cli("sync")
        assert has_skill(project, "pulled")

    @pytest.mark.parametrize("place", [".agents/skills", "vendor"])
    def test_the_policy_takes_a_copy_for_its_skill(self, cli, project, place):
        write_skill(project / place)
        commit_link(project, ".claude/skills/demo", f"../../{place}/demo")
        cli("sync")
        write_tree(project, {".skillctl/config.toml": '[policy]\nown = ["team-*"]\n'})
        check = cli("sync", "--check")
        assert (check.code, check.err.count("error:")) == (1, 1)

    def test_the_policy_allows_the_copies_of_a_locked_skill(self, cli, project, folder):
        write_tree(project, {".skillctl/config.toml": "[policy]\nown = []\n"})
        cli("add", write_skill(folder), "-p")
        cli("add", "--link", write_skill(project / "skills", "draft"), "-p")
        assert cli("sync", "--check").code == 0

    def test_a_plain_file_cannot_name_a_folder_outside(self, cli, project, folder):
        write_skill(folder)
        commit_link(project, ".claude/skills/demo", "../../../source/demo")
        assert cli("sync").code == 0
        assert (project / ".claude/skills/demo").is_file()


@pytest.mark.usefixtures("junctions")
class TestJunctions:
    def test_one_is_a_link(self, cli, home, claude, folder):
        draft = write_skill(folder)
        assert "make 1 junction" in cli("add", "--link", draft, "--dry-run").text
        cli("add", "--link", draft)
        assert fs.is_junction(claude / "demo")
        write_tree(draft, NEWER)
        assert "Newer" in body(claude / "demo")
        assert "warning" not in cli("sync").text
        assert cli("remove", "demo").code == 0
        assert (os.listdir(claude), installed(home)) == ([], [])
        assert "Newer" in body(draft)
        assert cli("undo", "-y").code == 0
        assert "Newer" in body(claude / "demo")

    def test_none_is_made_where_git_would_commit_it(self, cli, project, folder):
        assert links(cli("add", write_skill(folder), "-p", "--json")) == ["copied"]

    @pytest.mark.parametrize("is_managed", [True, False])
    def test_sync_mends_one_after_a_move(self, cli, home, project, folder, monkeypatch, is_managed):
        write_tree(project, {".gitignore": ".claude/skills/\n"})
        cli(*(("add", write_skill(folder), "-p") if is_managed else ("new", "demo")))
        assert fs.is_junction(project / ".claude/skills/demo")
        monkeypatch.chdir(home)
        monkeypatch.chdir(moved := project.rename(project.with_name("moved")))
        assert cli("sync", "--check").code == 1
        assert cli("sync").code == 0
        assert has_skill(moved, "demo")
        assert not project.exists()

    def test_none_is_made_for_a_skill_that_a_rule_lets_through(self, cli, project, folder):
        write_tree(project, {".gitignore": ".claude/skills/*\n!.claude/skills/demo\n"})
        added = cli("add", write_tree(folder, skills("demo", "other")), "-p", "--json")
        assert links(added) == ["copied", "linked"]

    @pytest.mark.parametrize("command", ["add source", "add --link skills/demo", "new demo"])
    def test_sync_replaces_one_that_git_no_longer_ignores(self, cli, project, command):
        write_skill(project / "source")
        write_skill(project / "skills")
        write_tree(project, {".gitignore": ".agents/skills/\n.claude/skills/\n"})
        cli(*command.split(), "-p")
        assert cli("sync", "--check").code == 0
        (project / ".gitignore").unlink()
        check = cli("sync", "--check")
        assert (check.code, "junction that git would commit" in check.text) == (1, True)
        assert cli("sync").code == 0
        assert not any(map(fs.is_junction, project.glob(".*/skills/demo")))
        assert has_skill(project, "demo")
        assert not [path for path in to_commit(project) if path.startswith(".claude")]
        assert (cli("sync", "--check").code, trashed()) == (0, [])

    def test_another_installers_goes_with_the_skill(self, cli, home, claude, folder):
        cli("add", write_tree(folder, skills("demo")), "--no-agents")
        claude.mkdir()
        disk.make_link(claude / "demo", str(home / ".agents/skills/demo"), is_junction=True)
        assert statuses(result := cli("sync", "--json")) == {"demo": "unchanged"}
        assert links(result) == ["unchanged"]
        cli("remove", "demo")
        assert os.listdir(claude) == []

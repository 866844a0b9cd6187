"""`sync`, and a cloned project as untrusted input."""

import json
import os
import shutil

import pytest

from tests.helpers import Link, commit, git, read_tree, remove_tree, write_skill, write_tree
from tests.install.support import everything, installed, lock, skills, statuses
from tests.needs import has


def change_lock(project, name, **fields):
    entries = lock(project)
    entries[name] = next(iter(entries.values())) | fields
    write_tree(project, {".skillctl/lock.json": json.dumps({"skills": entries})})


@pytest.fixture
def locked(cli, project, url):
    """A project with a lock, whose skills are not on the disk."""
    cli("add", url, "-p", "--no-agents")
    shutil.rmtree(project / ".agents")
    return project


def test_a_fresh_clone_gets_the_locked_bytes(
    cli, monkeypatch, home, project, claude, upstream, url
):
    cli("add", url, "-p")
    cli("off", "pdf", "--no-agents")
    cli("on", "xlsx", "--no-agents")
    original = read_tree(project / ".agents")
    commit(project, {".gitignore": ".agents\n.claude\n"})
    commit(upstream, skills("pdf", "xlsx", body="Moved on.\n"))
    git(home, "clone", project, clone := home.parent / "clone")
    monkeypatch.chdir(clone)
    assert statuses(cli("sync", "--check", "--json")) == {"pdf": "missing", "xlsx": "missing"}
    assert cli("sync").code == 0
    assert read_tree(clone / ".agents") == original
    assert os.access(clone / ".claude/skills/pdf/scripts/run.sh", os.X_OK)
    assert git(clone, "status", "--porcelain") == ""
    listed = cli("list", "--json").json["skills"]
    assert [(skill["state"]["enabled"], skill["agents"]) for skill in listed] == [
        (False, {"claude-code": "manual"}),
        (True, {"claude-code": "on"}),
    ]
    assert cli("sync", "--check").code == 0


def test_check_is_offline_and_writes_nothing(cli, home, project, claude, upstream, url):
    commit(upstream, skills("docx", "pptx"))
    cli("add", url, "-p")
    remove_tree(upstream)
    assert cli("sync", "--check").code == 0
    (project / ".agents/skills/pdf/scripts/run.sh").chmod(0o644)
    (project / ".claude/skills/docx").rename(project / "moved")
    write_tree(project, {".agents/skills/xlsx/notes.md": "Mine."})
    before = everything(home.parent)
    result = cli("sync", "--check", "--json")
    drift = {"docx": "drifted", "pdf": "drifted", "pptx": "unchanged", "xlsx": "edited"}
    if not has("modes"):
        drift["pdf"] = "unchanged"
    assert result.code == 1
    assert statuses(result) == drift
    assert everything(home.parent) == before
    assert cli("sync", "--yes").code == 1
    assert (project / ".agents/skills/xlsx/notes.md").exists()
    repaired = dict.fromkeys(drift, "unchanged") | {"xlsx": "edited"}
    assert statuses(cli("sync", "--check", "--json")) == repaired


@pytest.mark.parametrize("source", [b"a\nb\n", b"a\r\nb\r\n", b"a\r\nb\n"])
def test_line_ends_are_no_edit_in_text_but_are_in_binary(cli, home, folder, source):
    cli("add", write_tree(write_skill(folder), {"text": source, "binary": b"\0\n"}))
    copy = home / ".agents/skills/demo"
    for checked_out in (b"a\nb\n", b"a\r\nb\r\n"):
        write_tree(copy, {"text": checked_out})
        assert cli("sync", "--check").code == 0
    write_tree(copy, {"binary": b"\0\r\n"})
    assert cli("sync", "--check", "--json").json["skills"][0]["edits"]["changed"] == ["binary"]


def test_hashes_are_verified(cli, locked):
    change_lock(locked, "pdf", files={"SKILL.md": "0" * 64, "scripts/run.sh": "0" * 64})
    result = cli("sync", "--json")
    assert result.code == 1
    assert result.json["error"]["code"] == "hash-mismatch"
    assert installed(locked) == ["xlsx"]


def test_after_a_rewritten_history_only_the_same_bytes_will_do(cli, upstream, locked):
    change_lock(locked, "pdf", commit="1" * 40)
    assert cli("sync").code == 0
    shutil.rmtree(locked / ".agents/skills/pdf")
    commit(upstream, skills("pdf", body="Second.\n"))
    result = cli("sync")
    assert result.code == 1
    assert "1" * 40 in result.err
    assert installed(locked) == ["xlsx"]
    assert cli("update", "pdf", "-y").code == 0
    assert cli("sync").code == 0


def test_a_dry_run_writes_nothing(cli, home, claude, locked):
    before = everything(home.parent)
    assert "would install" in cli("sync", "--dry-run").out
    assert everything(home.parent) == before


def test_a_folder_is_reinstalled_only_while_it_matches(cli, project):
    cli("add", write_tree(project / "own", skills("same", "changed")), "-p")
    shutil.rmtree(project / ".agents")
    write_tree(project / "own", skills("changed", body="Second.\n"))
    assert statuses(cli("sync", "--json")) == {"changed": "failed", "same": "installed"}


@pytest.mark.parametrize("source", ["../source", "./door", None])
def test_a_folder_outside_the_project_needs_consent(cli, project, folder, source):
    cli("add", write_tree(folder, skills("demo")), "-p")
    shutil.rmtree(project / ".agents")
    write_tree(project, {"door": Link(folder)})
    change_lock(project, "demo", source=source or str(folder))
    assert cli("sync", "--json").json["error"]["code"] == "needs-consent"
    assert installed(project) == []
    assert cli("sync", "--yes").code == 0
    assert installed(project) == ["demo"]


@pytest.mark.parametrize(
    ("name", "fields"),
    [
        ("../../../home/evil", {}),
        ("/evil", {}),
        ("..", {}),
        (".git", {}),
        ("a\\..\\b", {}),
        ("", {}),
        ("pdf", {"source": "--upload-pack=touch evil"}),
        ("pdf", {"source": "ext::sh -c touch% evil"}),
        ("pdf", {"source": "-oProxyCommand=touch evil:x"}),
        ("pdf", {"source": "file:///a\nb"}),
        ("pdf", {"source": 7}),
        ("pdf", {"ref": "--upload-pack=touch evil"}),
        ("pdf", {"commit": "--all"}),
        ("pdf", {"path": "../../home"}),
        ("pdf", {"path": "/etc"}),
        ("pdf", {"files": {"../../../evil": "0" * 64}}),
        ("pdf", {"files": {".git/hooks/pre-commit": "0" * 64}}),
        ("pdf", {"files": {"SKILL.md": None}}),
        ("pdf", {"files": None}),
        ("pdf", {"executable": ["../../../evil"]}),
    ],
)
def test_a_hostile_lock_stops_every_command(cli, home, project, name, fields):
    entry = {"source": "file:///kit", "path": "pdf", "files": {}} | fields
    write_tree(project, {".skillctl/lock.json": json.dumps({"skills": {name: entry}})})
    before = everything(home.parent)
    for command in (["sync"], ["update", "--force"], ["remove", "*"]):
        assert cli(*command, "-y", "--json").json["error"]["code"] == "damaged-file"
    assert everything(home.parent) == before


@pytest.mark.parametrize(
    ("link", "target"),
    [
        (".agents", "../source"),
        (".agents/skills", "../../source"),
        (".agents/skills", ".."),
        (".agents/skills", "../.git/refs"),
        (".skillctl", "../source"),
        (".skillctl/lock.json", "../../source/lock.json"),
    ],
)
def test_a_projects_links_carry_no_write_outside_it(cli, project, folder, url, link, target):
    before = read_tree(write_skill(folder, "pdf", body="My own work.\n").parent)
    write_tree(project, {link: Link(target)})
    for command in (["add", url], ["sync"], ["update"], ["adopt"]):
        assert cli(*command, "-p", "-y", "--json").json["error"]["code"] == "outside-project"
    assert read_tree(folder) == before


def test_a_locked_name_that_is_a_link_is_never_followed(cli, claude, upstream, locked):
    write_tree(locked, {".agents/skills/pdf": Link(upstream / "skills/pdf")})
    before = read_tree(upstream)
    assert statuses(cli("sync", "--copy", "--json"))["pdf"] == "edited"
    assert not (locked / ".claude/skills/pdf/SKILL.md").exists()
    assert cli("remove", "pdf").code == 0
    assert read_tree(upstream) == before

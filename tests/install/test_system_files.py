"""The files that macOS and Windows leave in folders are no part of a skill."""

import json
import re
import zipfile
from hashlib import sha256

import pytest

from skillctl.files import system_files
from skillctl.files.system_files import is_system_file
from tests.helpers import commit, read_tree, skill_text, write_tree
from tests.install.one_folder import run
from tests.install.support import lock, statuses

ATTRIBUTES = b"\x00\x05\x16\x07 attributes"
SKILL = {"SKILL.md": skill_text("a").encode(), "notes/a.md": b"Notes.\n"}
LEFT = {
    "._SKILL.md": ATTRIBUTES,
    "notes/._a.md": ATTRIBUTES,
    "notes/.DS_Store": b"\0",
    "__MACOSX/notes/._a.md": ATTRIBUTES,
    "Thumbs.db": b"\0",
    "Desktop.ini": b"[.ShellClassInfo]\r\n",
    "SKILL.md\uf03aZone.Identifier": b"[ZoneTransfer]\r\n",
}


@pytest.mark.parametrize("path", [*LEFT, "a.md:Zone.Identifier", "Icon\r", "__MACOSX"])
def test_the_list(path):
    assert is_system_file(path)


@pytest.mark.parametrize("path", ["Icon", "a._b", "my-desktop.ini", "._a/b.md", "Zone.Identifier"])
def test_names_that_only_look_alike(path):
    assert not is_system_file(path)


@pytest.mark.parametrize("is_repository", [False, True])
def test_they_are_not_installed_and_are_no_update(cli, home, is_repository):
    source = write_tree(home / "kit", SKILL | LEFT)
    if is_repository:
        commit(source)
    run(cli, "add", source.as_uri() if is_repository else source)
    assert read_tree(home / ".agents/skills/a") == SKILL
    assert lock(home)["a"]["files"].keys() == SKILL.keys()
    (commit if is_repository else write_tree)(source, {"._SKILL.md": ATTRIBUTES * 2})
    assert statuses(run(cli, "update", "--json")) == {"a": "unchanged"}


def test_they_are_no_edit_and_are_not_passed_on(cli, home):
    run(cli, "add", write_tree(home / "kit", SKILL))
    write_tree(home / ".agents/skills/a", LEFT)
    run(cli, "sync", "--check")
    assert statuses(run(cli, "patch", "a", "--json")) == {"a": "unchanged"}
    assert "._" not in run(cli, "show", "a", "--json").out
    run(cli, "doctor", "--strict", home / ".agents/skills/a")
    run(cli, "pack", "a")
    with zipfile.ZipFile(next(home.glob("a.*"))) as packed:
        assert {name for name in packed.namelist() if name[-1] != "/"} == {f"a/{p}" for p in SKILL}


@pytest.fixture
def locking_them(monkeypatch):
    """Run a command as a release did that took these files for part of a skill."""

    def run_old(cli, *args):
        with monkeypatch.context() as patched:
            patched.setattr(system_files, "_SYSTEM_FILE", re.compile(r"\0"))
            run(cli, *args)

    return run_old


@pytest.mark.parametrize("is_patched", [False, True])
def test_a_lock_that_names_them_still_works(cli, home, project, locking_them, is_patched):
    commit(source := home / "kit", SKILL | LEFT)
    locking_them(cli, "add", "--project", source.as_uri())
    assert "._SKILL.md" in lock(project)["a"]["files"]
    skill = project / ".agents/skills/a"
    if is_patched:
        write_tree(skill, {"._SKILL.md": ATTRIBUTES * 2, "._new": ATTRIBUTES, "mine.md": "Mine.\n"})
        locking_them(cli, "patch", "a")
    run(cli, "sync", "--check")
    skill.rename(home / "gone")
    assert statuses(run(cli, "sync", "--json")) == {"a": "installed"}
    run(cli, "sync", "--check")
    write_tree(skill, {"more.md": "More.\n"})
    assert statuses(run(cli, "patch", "a", "--json")) == {"a": "patched"}
    (source / "._SKILL.md").unlink()
    commit(source, {"notes/a.md": "Newer.\n"})
    assert statuses(run(cli, "update", "-y", "--json")) == {"a": "updated"}
    assert ((skill / "mine.md").exists(), (skill / "more.md").exists()) == (is_patched, True)
    run(cli, "sync", "--check")


def test_a_patch_applies_after_the_source_has_lost_one(cli, home, locking_them):
    locking_them(cli, "add", source := write_tree(home / "kit", SKILL | LEFT))
    skill = write_tree(home / ".agents/skills/a", {"._SKILL.md": b"\0", "mine.md": "Mine.\n"})
    locking_them(cli, "patch", "a")
    (source / "._SKILL.md").unlink()
    skill.rename(home / "gone")
    run(cli, "sync")
    assert read_tree(skill) == SKILL | {"mine.md": b"Mine.\n"}
    assert statuses(run(cli, "update", "--json")) == {"a": "unchanged"}


def test_a_lock_with_a_downloads_mark_opens_on_windows_too(cli, home, project):
    run(cli, "add", "--project", write_tree(home / "kit", SKILL))
    file = project / ".skillctl/lock.json"
    stored = json.loads(file.read_bytes())
    stored["skills"]["a"]["files"]["SKILL.md:Zone.Identifier"] = sha256(b"").hexdigest()
    file.write_bytes(json.dumps(stored).encode())
    assert statuses(run(cli, "sync", "--check", "--json")) == {"a": "unchanged"}

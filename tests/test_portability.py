"""What differs on Windows, as far as another system can show it."""

import json
import os
import sys
from contextlib import nullcontext
from hashlib import sha256
from types import SimpleNamespace

import pytest

from skillctl.errors import SkillctlError
from skillctl.sources.contents import list_contents
from skillctl.sources.folder import FolderSource, FolderTree
from tests.helpers import commit, git, make_link, skill_text, write_skill, write_tree
from tests.install.support import installed, lock, skills
from tests.needs import needs

UNPORTABLE = ["aux.md", "a/nul", "what?.md", "COM1.tar.gz", "con/a.md", "a:b", "dot."]


@needs("scripts")
def test_a_git_in_the_current_folder_is_never_run(cli, monkeypatch, home, project):
    write_skill(project / "skills")
    write_tree(project, {"git": f"#!/bin/sh\ntouch {home}/ran\n"})
    (project / "git").chmod(0o755)
    monkeypatch.setenv("PATH", os.curdir, prepend=os.pathsep)
    cli("doctor")
    assert not (home / "ran").exists()


def test_execute_bits_come_from_git_where_the_disk_has_none(cli, home):
    kit = home.parent / "kit"
    commit(kit, {**skills("pdf"), "skills/pdf/run.sh": "", "skills/pdf/notes.md": ""})
    git(kit, "config", "core.fileMode", "false")
    git(kit, "update-index", "--chmod=+x", "skills/pdf/run.sh")
    (kit / "skills/pdf/notes.md").chmod(0o755)
    cli("add", kit / "skills")
    assert lock(home)["pdf"].get("executable") == ["run.sh"]


@needs("odd names")
@pytest.mark.parametrize("path", UNPORTABLE)
def test_a_name_that_windows_cannot_hold_gets_a_warning(cli, home, path):
    skill = write_tree(home.parent / "pdf", {"SKILL.md": skill_text("pdf"), path: ""})
    assert "Windows cannot hold" in cli("add", skill).text
    assert installed(home) == ["pdf"]


def test_names_that_only_look_like_devices_are_fine(cli, home):
    files = dict.fromkeys(["auxiliary.md", "null", "com10", "my.aux", "icon/a"], "")
    skill = write_tree(home.parent / "pdf", {"SKILL.md": skill_text("pdf"), **files})
    assert "Windows" not in cli("add", skill).text


@needs("odd names")
@pytest.mark.parametrize(("name", "path"), [("pdf", "aux.md"), ("pdf", "what?.md"), ("con", "a")])
def test_on_windows_such_a_name_is_refused(monkeypatch, home, name, path):
    skill = write_tree(home / name, {"SKILL.md": skill_text(name), path: ""})
    contents = list_contents(FolderTree(FolderSource(str(skill))), "")
    with monkeypatch.context() as patch:
        patch.setattr(sys, "platform", "win32")
        with pytest.raises(SkillctlError, match="Windows cannot hold"):
            contents.check_names_for_windows(name)


@needs("odd names")
def test_a_lock_with_such_names_opens_and_syncs(cli, project):
    files = {"SKILL.md": skill_text("pdf"), **dict.fromkeys(UNPORTABLE, "")}
    write_tree(project / "kit", files)
    hashes = {path: sha256(text.encode()).hexdigest() for path, text in files.items()}
    entry = {"source": "./kit", "ref": None, "commit": None, "path": ".", "files": hashes}
    write_tree(project, {".skillctl/lock.json": json.dumps({"skills": {"pdf": entry}})})
    assert cli("sync", "--yes").code == 0
    assert cli("sync", "--check").code == 0


@pytest.fixture
def junctions(monkeypatch):
    """Links named `junction` look as Windows shows one: a folder with a reparse tag."""

    class Entry:
        def __init__(self, entry):
            self._entry = entry

        def __getattr__(self, name):
            return getattr(self._entry, name)

        def __fspath__(self):
            return self._entry.path

        def is_symlink(self):
            return self._entry.is_symlink() and self._entry.name != "junction"

    def lstat(path):
        is_junction = os.path.basename(path) == "junction"
        return SimpleNamespace(st_reparse_tag=0xA0000003 if is_junction else 0)

    scandir = os.scandir
    monkeypatch.setattr(os, "scandir", lambda path: nullcontext(map(Entry, scandir(path))))
    monkeypatch.setattr("skillctl.fs.sys", SimpleNamespace(platform="win32"))
    monkeypatch.setattr("skillctl.fs.os", SimpleNamespace(**vars(os) | {"lstat": lstat}))


@needs("links")
def test_a_junction_in_a_workspace_is_not_followed(cli, home, project, junctions):
    (folder := home.parent / "workspace/.agents/skills").mkdir(parents=True)
    make_link(folder / "junction", write_skill(home, "private"))
    result = cli("list", "--workspace", home.parent / "workspace")
    assert "no link is followed in a workspace" in result.text


@needs("links")
def test_a_junction_adds_no_resources_from_outside(cli, home, project, junctions):
    skill = write_skill(project / ".agents/skills")
    make_link(skill / "junction", write_tree(home / "private", {"key.txt": ""}))
    assert "key.txt" not in cli("use", "demo").out

"""A disk that keeps no execute bits, as on Windows: git and `pack` must still get them."""

import zipfile

import pytest

from skillctl.shell import command_line
from tests.helpers import commit, git, write_tree
from tests.install.support import skills

SCRIPT = ".agents/skills/pdf/run me.sh"


def set_bit(kit, flag):
    git(kit, "update-index", f"--chmod={flag}", "skills/pdf/run me.sh")
    commit(kit)


@pytest.fixture
def kit(home, project):
    kit = home.parent / "kit"
    commit(kit, {**skills("pdf"), "skills/pdf/run me.sh": "#!/bin/sh\n"})
    for repo in (kit, project):
        git(repo, "config", "core.fileMode", "false")
    set_bit(kit, "+x")
    return kit


def follow_hint(result, project, flag):
    words = ("add", f"--chmod={flag}", "--", SCRIPT)
    assert f"hint: before you commit, run {command_line('git', *words)}\n" in result.err
    git(project, *words)
    commit(project)
    return git(project, "ls-tree", "HEAD", SCRIPT).split()[0]


def test_add_says_how_to_commit_the_bit(cli, home, project, kit):
    assert follow_hint(cli("add", kit.as_uri(), "-p"), project, "+x") == "100755"
    assert cli("sync").err == ""
    git(home.parent, "clone", "--quiet", "project", "ci")
    assert cli("-C", home.parent / "ci", "sync", "--check").code == 0


def test_sync_says_it_again_after_a_commit_without_the_bit(cli, project, kit):
    cli("add", kit.as_uri(), "-p")
    commit(project)
    assert follow_hint(cli("sync"), project, "+x") == "100755"


def test_update_says_how_to_commit_a_bit_that_is_gone(cli, project, kit):
    follow_hint(cli("add", kit.as_uri(), "-p"), project, "+x")
    set_bit(kit, "-x")
    assert follow_hint(cli("update", "--yes"), project, "-x") == "100644"


def test_nothing_is_said_of_skills_that_are_not_committed(cli, project, kit):
    write_tree(project, {".gitignore": ".agents/\n"})
    for scope in ("--project", "--global"):
        result = cli("add", kit.as_uri(), scope)
        assert result.code == 0
        assert "chmod" not in result.text


def test_pack_takes_the_bit_from_the_lock(cli, project, kit):
    cli("add", kit.as_uri(), "-p")
    cli("pack", "pdf")
    with zipfile.ZipFile(project / "pdf.zip") as archive:
        modes = {entry.filename: entry.external_attr >> 16 & 0o777 for entry in archive.infolist()}
    assert modes == {"pdf/SKILL.md": 0o644, "pdf/run me.sh": 0o755}

"""A file that a source keeps in Git LFS is installed with its content."""

import os
import shutil
from hashlib import sha256

import pytest

from tests.helpers import commit, make_link
from tests.install.support import lock, statuses
from tests.needs import needs, require

MODEL = b"\0weights" * 300
PATH = ".agents/skills/pdf/model.bin"

needs_lfs = needs("git-lfs")


def publish(upstream, data):
    """Commit a pointer, and store its content where git-lfs does."""
    oid = sha256(data).hexdigest()
    stored = upstream / ".git/lfs/objects" / oid[:2] / oid[2:4] / oid
    stored.parent.mkdir(parents=True)
    stored.write_bytes(data)
    pointer = f"version https://git-lfs.github.com/spec/v1\noid sha256:{oid}\nsize {len(data)}\n"
    commit(upstream, {"skills/pdf/model.bin": pointer})
    return pointer.encode()


@pytest.fixture
def without_lfs(cli, home, monkeypatch):
    """Run a command as on a machine that has git and no git-lfs."""
    require("scripts")  # Git for Windows has git-lfs among its own programs.
    (folder := home.parent / "bin").mkdir()
    make_link(folder / "git", shutil.which("git"))

    def run(*args):
        with monkeypatch.context() as patched:
            patched.setenv("PATH", os.fspath(folder))
            return cli(*args)

    return run


@needs_lfs
def test_add_sync_and_update_give_the_content(cli, project, upstream, url):
    publish(upstream, MODEL)
    assert "LFS" not in cli("add", url, "-p", "-s", "pdf").text
    assert (project / PATH).read_bytes() == MODEL
    assert lock(project)["pdf"]["files"]["model.bin"] == sha256(MODEL).hexdigest()
    shutil.rmtree(project / ".agents")
    assert cli("sync").code == 0
    assert (project / PATH).read_bytes() == MODEL
    publish(upstream, b"newer")
    assert cli("update", "-y").code == 0
    assert (project / PATH).read_bytes() == b"newer"


@needs_lfs
def test_a_locked_pointer_lasts_until_an_update(cli, without_lfs, project, upstream, url):
    pointer = publish(upstream, MODEL)
    assert without_lfs("add", url, "-p", "-s", "pdf").code == 0
    shutil.rmtree(project / ".agents")
    assert cli("sync").code == 0
    assert (project / PATH).read_bytes() == pointer
    assert statuses(cli("update", "-y", "--json")) == {"pdf": "updated"}
    assert (project / PATH).read_bytes() == MODEL


@needs_lfs
def test_a_pointer_never_replaces_the_content(cli, without_lfs, project, upstream, url):
    publish(upstream, MODEL)
    assert cli("add", url, "-p", "-s", "pdf").code == 0
    result = without_lfs("update", "-y")
    assert result.code == 1
    assert "git-lfs is not installed" in result.text
    assert (project / PATH).read_bytes() == MODEL


@needs_lfs
def test_the_source_cannot_name_another_server(cli, project, upstream, url, site):
    publish(upstream, MODEL)
    commit(upstream, {".lfsconfig": f"[lfs]\nurl = {site.url}\n"})
    assert cli("add", url, "-p", "-s", "pdf").code == 0
    assert (project / PATH).read_bytes() == MODEL


@needs_lfs
def test_content_that_the_server_lacks_is_named(cli, project, upstream, url):
    pointer = publish(upstream, MODEL)
    shutil.rmtree(upstream / ".git/lfs")
    assert "model.bin: a Git LFS pointer" in cli("add", url, "-p", "-s", "pdf").text
    assert (project / PATH).read_bytes() == pointer


def test_without_git_lfs_the_cause_is_named(without_lfs, project, upstream, url):
    publish(upstream, MODEL)
    assert "git-lfs is not installed" in without_lfs("add", url, "-p", "-s", "pdf").text
    assert statuses(without_lfs("update", "--json")) == {"pdf": "unchanged"}

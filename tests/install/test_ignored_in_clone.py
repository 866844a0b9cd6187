"""A clone gets every locked file, whatever git ignores in the project."""

import pytest

from tests.helpers import Link, commit, git, read_tree, write_tree
from tests.install.support import statuses

PDF = ".agents/skills/pdf"


@pytest.fixture
def clone(project, monkeypatch):
    """Commit the project, and go on in a clone of it. A second call pulls."""
    folder = project.parent / "clone"

    def enter():
        commit(project)
        if folder.exists():
            git(folder, "pull", "--quiet")
        else:
            git(project.parent, "clone", "--quiet", project, folder)
        monkeypatch.chdir(folder)
        return folder

    return enter


@pytest.fixture(params=["the skill", "the project"])
def hidden(request, cli, project, upstream, url):
    """The project has `pdf`, whose `lib/` a .gitignore names."""
    commit(upstream, {"skills/pdf/lib/x.py": "one\n", "skills/pdf/lib/old.py": "old\n"})
    if request.param == "the skill":
        commit(upstream, {"skills/pdf/.gitignore": "lib/\n"})
    else:
        write_tree(project, {".gitignore": "lib/\n"})
    assert cli("add", url, "-p", "-s", "pdf").code == 0


def test_sync_brings_the_files_that_git_did_not(cli, project, hidden, clone):
    mate = clone()
    assert not (mate / PDF / "lib").exists()
    check = cli("sync", "--check", "--json")
    assert (check.code, statuses(check)) == (1, {"pdf": "stale"})
    assert cli("sync").code == 0
    assert read_tree(mate / PDF) == read_tree(project / PDF)
    assert cli("sync", "--check").code == 0
    assert git(mate, "status", "--porcelain") == ""


def test_sync_renews_the_files_that_a_pull_did_not(cli, project, upstream, hidden, clone):
    clone()
    assert cli("sync").code == 0
    commit(upstream, {"skills/pdf/lib/x.py": "two\n", "skills/pdf/notes.md": "New.\n"})
    assert cli("-C", project, "update", "-y").code == 0
    mate = clone()
    assert cli("sync").code == 0
    assert read_tree(mate / PDF) == read_tree(project / PDF)


def test_update_does_not_take_them_for_edits(cli, upstream, hidden, clone):
    mate = clone()
    commit(upstream, {"skills/pdf/notes.md": "New.\n"})
    assert statuses(cli("update", "-y", "--json")) == {"pdf": "updated"}
    assert read_tree(mate / PDF) == read_tree(upstream / "skills/pdf")


@pytest.mark.parametrize("edit", ["changed", "deleted", "tracked file deleted"])
def test_an_edit_is_still_kept(cli, hidden, clone, edit):
    skill = clone() / PDF
    if edit == "changed":
        write_tree(skill, {"lib/x.py": "mine\n"})
    elif edit == "deleted":
        assert cli("sync").code == 0
        (skill / "lib/x.py").unlink()
    else:
        (skill / "scripts/run.sh").unlink()
    before = read_tree(skill)
    assert statuses(cli("sync", "--json")) == {"pdf": "edited"}
    assert read_tree(skill) == before


def record_a_patch(cli, project, url):
    assert cli("add", url, "-p", "-s", "pdf").code == 0
    write_tree(project / PDF, {"notes.md": "Mine.\n"})
    result = cli("patch", "pdf")
    assert result.code == 0
    return result


@pytest.mark.parametrize("rule", ["*.patch", "patches/", "patches"])
def test_a_patch_reaches_a_clone(cli, project, url, clone, rule):
    write_tree(project, {".gitignore": f".agents/\n{rule}\n", ".skillctl/.gitignore": "scratch"})
    assert record_a_patch(cli, project, url).err == ""
    assert git(project, "check-ignore", ".skillctl/scratch")
    mate = clone()
    assert cli("sync").code == 0
    assert read_tree(mate / PDF) == read_tree(project / PDF)


@pytest.mark.parametrize("rule", ["", ".skillctl/", ".skillctl/*"])
def test_a_patch_is_committed_only_where_the_lock_is(cli, project, url, rule):
    write_tree(project, {".gitignore": rule})
    record_a_patch(cli, project, url)
    assert not (project / ".skillctl/.gitignore").exists()


def test_the_exception_for_patches_follows_no_link(cli, project, url):
    rules = {".gitignore": "*.patch\n", "run.sh": "make\n"}
    write_tree(project, {**rules, ".skillctl/.gitignore": Link("../run.sh")})
    record_a_patch(cli, project, url)
    assert (project / "run.sh").read_text("utf-8") == "make\n"

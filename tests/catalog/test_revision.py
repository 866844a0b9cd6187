"""The project as it was at a revision, read from git's objects."""

import os
import subprocess

import pytest

from skillctl.catalog.revision import project_at
from skillctl.catalog.snapshot import Snapshot
from skillctl.env import Env
from skillctl.errors import SkillctlError
from skillctl.shell import commands_in
from tests.helpers import commit, git, read_tree, skill_text, write_tree
from tests.needs import needs

A = ".agents/skills/a/SKILL.md"


def at(ref, folder=None):
    return project_at(Snapshot(Env.from_process(folder)), ref)


def names_at(ref, folder=None):
    with at(ref, folder) as revision:
        return sorted(revision.snapshot().catalog.winners)


def refusal(ref, folder=None):
    with pytest.raises(SkillctlError) as caught:
        names_at(ref, folder)
    return caught.value


def stored(project, *args, data):
    done = subprocess.run(["git", *args], cwd=project, input=data, capture_output=True, check=True)
    return done.stdout.decode().strip()


def tree(project, entries):
    """A tree of {name: (mode, bytes) or another such dict}, with any names."""
    data = b""
    for name, entry in entries.items():
        if isinstance(entry, dict):
            mode, id_ = "40000", tree(project, entry)
        else:
            mode, id_ = entry[0], stored(project, "hash-object", "-w", "--stdin", data=entry[1])
        data += f"{mode} {name.strip()}\0".encode() + bytes.fromhex(id_)
    return stored(project, "hash-object", "-w", "--stdin", "-t", "tree", "--literally", data=data)


def test_only_the_needed_files_are_written_and_the_repository_is_untouched(project):
    needed = {A: skill_text("a"), ".skillctl/config.toml": "", "opencode.json": "{}"}
    first = commit(project, {**needed, "src/app.py": "", "src/data.json": ""})
    commit(project, {".agents/skills/b/SKILL.md": skill_text("b")})
    git(project, "config", "core.autocrlf", "true")
    before = read_tree(project / ".git")
    with at("HEAD~") as revision:
        assert list(revision.snapshot().catalog.winners) == ["a"]
        assert revision.commit == first
        assert read_tree(revision.root) == {path: text.encode() for path, text in needed.items()}
        assert git(revision.root, "ls-files", "src").split() == ["src/app.py", "src/data.json"]
    assert not revision.root.exists()
    assert read_tree(project / ".git") == before


def test_the_merge_base_is_compared_and_else_the_revision_itself(project):
    fork = commit(project, {A: skill_text("a")})
    later = commit(project, {"later.txt": ""})
    git(project, "checkout", "--quiet", "-b", "topic", fork)
    commit(project, {"topic.txt": ""})
    with at("main") as revision:
        assert revision.commit == fork
    git(project, "checkout", "--quiet", "--orphan", "apart")
    commit(project)
    with at("main") as revision:
        assert revision.commit == later


def test_from_a_new_subfolder_of_a_linked_worktree(project):
    commit(project, {A: skill_text("a")})
    git(project, "worktree", "add", "--quiet", "--detach", str(project.parent / "other"))
    (folder := project.parent / "other" / "new").mkdir()
    assert names_at("main", folder) == ["a"]


def test_a_bad_revision_or_no_repository_is_an_error(project, home):
    commit(project)
    assert refusal("--all").code == "usage"
    assert "no commit nope" in refusal("nope").message
    assert refusal("HEAD^{tree}").code == "no-base"
    assert "needs a git repository" in refusal("main", home).message


@pytest.mark.parametrize("option", ["--depth=1", "--filter=blob:none", "--filter=tree:0"])
def test_the_hint_cures_a_clone_that_lacks_the_base(project, option):
    first = commit(project, {A: skill_text("a")})
    commit(project, {A: skill_text("renamed")})
    git(project, "config", "uploadpack.allowFilter", "true")
    git(project.parent, "clone", "--quiet", option, project.as_uri(), "clone")
    error = refusal(first, clone := project.parent / "clone")
    assert error.code == "no-base"
    (cure,) = commands_in(error.hint)
    git(clone, *cure.words[1:])
    assert names_at(first, clone) == ["a"]


def test_a_shallow_clone_must_have_the_commit_where_the_histories_meet(project):
    fork = commit(project, {A: skill_text("a")})
    git(project, "branch", "topic")
    commit(project, {A: skill_text("later")})
    git(project, "switch", "--quiet", "topic")
    commit(project, {"notes.md": "A change.\n"})
    git(project.parent, "clone", "-q", "--depth=1", "--no-single-branch", project.as_uri(), "clone")
    error = refusal("origin/main", clone := project.parent / "clone")
    assert (error.code, "shallow" in error.message) == ("no-base", True)

    # A parent of HEAD, as in a pull request's merge commit, needs no more history.
    git(clone, "fetch", "--quiet", "--depth=1", "origin", fork)
    assert names_at(fork, clone) == ["a"]

    (cure,) = commands_in(error.hint)
    git(clone, *cure.words[1:])
    assert names_at("origin/main", clone) == ["a"]


def test_a_link_is_a_text_file_where_git_makes_no_links(project):
    commit(project)
    top = tree(project, {"skills": ("120000", b"other")})
    git(project, "config", "core.symlinks", "false")
    with at(git(project, "commit-tree", "-m", "link", top)) as revision:
        revision.snapshot()
        assert read_tree(revision.root) == {"skills": b"other"}


@needs("links")
def test_no_link_or_odd_path_leads_outside(project):
    outside = write_tree(project.parent / "outside", {"SKILL.md": skill_text("outside")})
    file = ("100644", skill_text("a").encode())
    skills = {
        "absolute": ("120000", os.fsencode(outside)),
        "absolute ": {"written": file},
        "up": ("120000", b"../" * 20 + os.fsencode(outside)),
        "top": ("120000", b"../.."),
        "chain": ("120000", b"top/../.."),
        "a": ("120000", b"../../kept/a"),
        "..": {"..": {"..": {"SKILL.md": file}}},
    }
    entries = {".agents": {"skills": skills}, ".git": {"config": file}}
    top = tree(project, {**entries, "kept": {"a": {"SKILL.md": file}}})
    with at(git(project, "commit-tree", "-m", "odd", top)) as revision:
        assert list(revision.snapshot().catalog.winners) == ["a"]
        assert os.listdir(revision.root.parent) == [project.name]
        assert all(
            path.resolve().is_relative_to(revision.root) for path in revision.root.rglob("*")
        )
        assert (revision.root / ".git/config").read_bytes() == b""
    assert os.listdir(outside) == ["SKILL.md"]

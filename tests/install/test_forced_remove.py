"""`remove --force`, for skills that skillctl did not install."""

import pytest

from tests.helpers import Link, read_tree, write_skill, write_tree
from tests.install.support import installed, lock, skills, trashed


@pytest.fixture
def codex(home):
    return write_skill(home / ".codex/skills", "a").parent


def test_a_name_takes_every_copy_and_its_choice(cli, home, claude, codex):
    write_skill(claude, "a", body="Mine.\n")
    cli("off", "a")
    assert cli("remove", "a", "--force").code == 0
    assert read_tree(claude) == read_tree(codex) == {}
    assert len(trashed()) == 2
    assert not (home / ".codex/config.toml").exists()


@pytest.mark.parametrize("ending", ["", "/", "/SKILL.md"])
def test_a_path_takes_one_copy_and_leaves_the_choice(cli, claude, codex, ending):
    write_skill(claude, "a")
    cli("off", "a")
    before = read_tree(codex)
    assert cli("remove", "--force", f"~/.codex/skills/a{ending}").code == 0
    assert read_tree(codex) == {}
    assert cli("list", "--json").json["skills"][0]["state"]["enabled"] is False
    cli("restore", "a")
    assert read_tree(codex) == before


def test_a_tidied_skill_goes_and_comes_back_with_its_link(cli, home, claude, codex):
    cli("tidy", "--yes")
    linked = read_tree(claude)
    cli("remove", "a", "--force")
    assert (installed(home), read_tree(claude)) == ([], {})
    cli("restore", "a")
    assert (installed(home), read_tree(claude)) == (["a"], linked)


@pytest.mark.parametrize("word", ["a", "~/.agents/skills/a"])
def test_an_installed_skill_leaves_the_lock_too(cli, home, claude, folder, word):
    cli("add", write_tree(folder, skills("a")))
    assert cli("remove", word, "--force").code == 0
    assert (lock(home), read_tree(claude), len(trashed())) == ({}, {}, 1)


def test_of_a_linked_folder_only_the_link_goes(cli, claude, folder):
    write_tree(claude, {"a": Link(write_skill(folder, "a"))})
    assert cli("remove", "a", "--force").code == 0
    assert read_tree(claude) == {}
    assert (folder / "a/SKILL.md").is_file()


@pytest.mark.parametrize(
    "word", [".", "~/.codex/skills", "~/work/b", "~/.codex/skills/.system/c", "inner", "absent"]
)
def test_nothing_else_can_be_forced(cli, home, codex, word):
    write_skill(home / "work", "b")
    write_skill(codex / ".system", "c")
    write_skill(codex / "a", "inner")
    before = read_tree(home)
    assert cli("remove", "--force", word).code == 1
    assert read_tree(home) == before


def test_a_name_in_both_scopes_needs_a_flag(cli, project, codex):
    write_skill(project / ".claude/skills", "a")
    assert cli("remove", "a", "--force", "--json").json["error"]["code"] == "ambiguous-scope"
    assert cli("remove", "a", "--force", "--project").code == 0
    assert (codex / "a").is_dir()


def test_a_path_here_does_not_also_stand_for_the_installed_name(cli, home, folder, codex):
    cli("add", write_skill(folder, "a"))
    assert cli("-C", codex, "remove", "--force", "a/").code == 0
    assert read_tree(codex) == {}
    assert installed(home) == ["a"]

"""Paths that differ in case or Unicode form. with_mounts.py runs the same cases on any disk."""

import os
import unicodedata

import pytest

from skillctl import fs
from skillctl.env import Env
from tests.helpers import make_link, read_tree, write_skill, write_tree
from tests.install.one_folder import OneFolderCases, run
from tests.install.support import lock, skills, statuses, trashed
from tests.needs import needs, require


@pytest.fixture
def ignores_case(home):
    require("case ignored")


@pytest.fixture
def minds_case(home):
    require("case kept apart")


@pytest.mark.usefixtures("ignores_case")
class TestAnotherCase(OneFolderCases):
    @pytest.fixture
    def second_path(self):
        return lambda folder: folder.with_name(folder.name.swapcase())

    def test_a_folder_is_not_linked_to_itself_under_its_skills_name(self, cli, project):
        files = read_tree(skill := write_skill(project / ".agents/skills", "mine"))
        skill.rename(skill.with_name("Mine"))
        result = cli("add", "--project", "--link", ".agents/skills/Mine", "-y")
        assert (result.code, "agents already read it there" in result.text) == (1, True)
        assert (read_tree(skill), trashed()) == (files, [])

    def test_an_installed_folder_stays_managed_in_another_case(self, cli, home, folder):
        run(cli, "add", write_tree(folder, skills("mine")))
        (home / ".agents/skills/mine").rename(home / ".agents/skills/Mine")
        assert "missing" not in run(cli, "list").text
        run(cli, "remove", "mine", "--force", "-y")
        assert (lock(home), len(trashed())) == ({}, 1)


@needs("form ignored")
def test_another_unicode_form(cli, home, claude):
    files = read_tree(write_skill(home / "Café", "a"))
    other = home / unicodedata.normalize("NFD", "Café")
    (home / ".agents").mkdir()
    make_link(home / ".agents/skills", home / "Café")
    make_link(claude, other)
    assert statuses(run(cli, "tidy", "-g", "-y", "--json")) == {"a": "unchanged"}
    assert (read_tree(other / "a"), trashed()) == (files, [])
    assert fs.real_path(other / "a/Not-Yet") == home / "Café/a/Not-Yet"


@pytest.mark.usefixtures("minds_case")
def test_names_that_a_disk_tells_apart_are_two_folders(home):
    one, other = (write_skill(home / name).parent for name in ("Code", "cODE"))
    assert (fs.real_path(one), fs.real_path(other)) == (one, other)
    assert not fs.is_same(one, other)
    assert not fs.is_inside(other / "demo", one)
    assert fs.real_path(home / "code") == home / "code"


def test_two_hard_links_are_two_files(home):
    os.link(write_tree(home, {"a": ""}) / "a", home / "b")
    assert not fs.is_same(home / "a", home / "b")


def test_a_link_at_another_projects_path_passes_on_nothing(project):
    make_link(link := project.with_name("gone"), project)
    env = Env.from_process()
    assert (env.is_project(str(project)), env.is_project(str(link))) == (True, False)


@pytest.mark.parametrize("flags", [["--link"], []])
def test_a_copy_that_becomes_the_source_stays(cli, home, claude, folder, flags):
    run(cli, "add", write_tree(folder, skills("a")), "--copy")
    files = read_tree(claude / "a")
    run(cli, "add", *flags, claude / "a", "-y")
    assert (read_tree(home / ".agents/skills/a"), (claude / "a").is_symlink()) == (files, False)
    run(cli, "remove", "a")
    run(cli, "sync", "--global", "-y")
    assert read_tree(claude / "a") == files

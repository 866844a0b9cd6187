"""A cloned lock may name anything on this machine, so a question says what it would copy in."""

import shutil

import pytest

from tests.helpers import commit, in_terminal, make_link, skill_text, write_skill, write_tree
from tests.install.support import installed, skills


@pytest.mark.parametrize(("answer", "brought"), [("n", []), ("y", ["pdf"])])
def test_sync_asks_about_a_repository_outside_the_project(cli, project, url, answer, brought):
    assert cli("add", url, "-p", "-s", "pdf").code == 0
    shutil.rmtree(project / ".agents")
    assert "from outside it" in in_terminal("sync", typed=f"{answer}\n").text
    assert installed(project) == brought


def test_sync_does_not_ask_about_a_repository_inside_it(cli, project):
    commit(project / "the kit", skills("pdf"))
    assert cli("add", (project / "the kit").as_uri(), "-p").code == 0
    shutil.rmtree(project / ".agents")
    assert in_terminal("sync", typed="n\n").code == 0
    assert installed(project) == ["pdf"]


@pytest.mark.parametrize("as_url", [True, False])
def test_update_says_that_a_source_is_outside_the_project(cli, project, upstream, url, as_url):
    assert cli("add", url if as_url else upstream, "-p", "-s", "pdf").code == 0
    commit(write_tree(upstream, {"skills/pdf/notes.md": "Not for this project.\n"}))
    assert "from outside it" in cli("update").text
    assert not (project / ".agents/skills/pdf/notes.md").exists()


def test_update_names_no_file_of_an_outside_folder_unasked(cli, project, folder):
    write_skill(project / "vendor", "a")
    assert cli("add", "./vendor/a", "-p").code == 0
    shutil.rmtree(project / "vendor/a")
    write_tree(folder, {"SKILL.md": skill_text("merger"), "merger-plans.md": "Soon.\n"})
    make_link(folder / "merger-link", project)
    make_link(project / "vendor/a", folder)
    for flags in ([], ["--diff"], ["--check"], ["--dry-run", "--json"]):
        text = cli("update", *flags).text
        assert ("merger" in text, "unasked" in text) == (False, True), flags
    assert "b/a/merger-plans.md" in in_terminal("update", typed="d\nn\n").text
    assert "added: merger-plans.md" in cli("update", "--yes").text

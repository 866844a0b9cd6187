"""`add --link`."""

import os
import shutil

import pytest

from tests.helpers import (
    link_text,
    read_tree,
    skill_text,
    write_skill,
    write_tree,
)
from tests.install.support import installed, lock, statuses
from tests.needs import needs


@pytest.fixture
def draft(cli, folder, claude):
    skill = write_skill(folder)
    said = cli("add", "--link", skill).text
    assert "Linked 1 skill" in said or "No link can be made" in said
    return skill


@needs("links")
def test_edits_are_live_and_update_passes_it_over(cli, claude, draft):
    write_tree(draft, {"SKILL.md": skill_text(body="Newer.\n")})
    assert "Newer." in (claude / "demo/SKILL.md").read_text("utf-8")
    assert cli("list", "--json").json["skills"][0]["linked"] is True
    assert cli("sync", "--check").code == 0
    assert statuses(cli("update", "--force", "--json")) == {"demo": "linked"}
    assert statuses(cli("add", "--link", draft, "--json")) == {"demo": "unchanged"}
    assert cli("patch", "demo", "--json").json["error"]["code"] == "cannot-patch"


@needs("links")
def test_remove_takes_only_the_links(cli, home, claude, draft):
    files = read_tree(draft)
    assert cli("remove", "demo").code == 0
    assert (installed(home), os.listdir(claude), lock(home)) == ([], [], {})
    assert read_tree(draft) == files
    assert cli("restore", "demo").code == 0
    assert (claude / "demo").resolve() == draft


def test_a_folder_that_has_gone_is_reported(cli, home, draft):
    shutil.rmtree(draft)
    assert "its linked folder has gone" in cli("list").text
    for command in ("sync", "sync --check", "update"):
        assert "which has gone" in cli(*command.split()).text
    assert cli("remove", "demo").code == 0
    assert installed(home) == []


@needs("links")
def test_a_link_and_a_copy_replace_each_other(cli, home, draft):
    place = home / ".agents/skills/demo"
    assert cli("add", draft, "-y").code == 0
    assert not place.is_symlink()
    assert cli("add", "--link", draft, "--json").json["error"]["code"] == "needs-consent"
    assert cli("add", "--link", draft, "-y").code == 0
    assert place.resolve() == draft


@needs("links")
def test_sync_links_inside_the_project_and_asks_for_outside(cli, project, folder):
    cli("add", "--link", write_skill(project / "skills"), "-p")
    shutil.rmtree(project / ".agents")
    assert statuses(cli("sync", "--check", "--json")) == {"demo": "missing"}
    assert cli("sync").code == 0
    assert link_text(project / ".agents/skills/demo") == "../../skills/demo"
    cli("add", "--link", write_skill(folder, "far"), "-p")
    shutil.rmtree(project / ".agents")
    assert cli("sync", "--json").json["error"]["code"] == "needs-consent"


def test_it_needs_a_folder(cli, url):
    assert cli("add", "--link", url).code == 2


def test_a_skill_in_an_agents_own_folder_is_linked_for_the_others(cli, claude):
    skill = write_skill(claude)
    files = read_tree(skill)
    assert "warning" not in cli("add", "--link", skill).text
    assert cli("sync", "--check", "--global").code == 0
    assert cli("remove", "demo").code == 0
    assert read_tree(skill) == files


def test_remove_in_the_project_does_not_point_at_a_global_namesake(cli, project, draft):
    write_skill(project / ".agents/skills")
    assert "skillctl remove demo --force --project" in cli("remove", "demo", "-p").text

"""Where a command takes skills' names, a source stands for its skills."""

import pytest

from skillctl.sources.git import repository_key
from tests.helpers import remove_tree, write_tree
from tests.install.support import installed, skills, stand_in, statuses


@pytest.fixture
def kit(cli, home, project, upstream, folder):
    """`pdf` and `xlsx` from team/kit over ssh, and `docx` from a folder."""
    stand_in(home, "git@github.com:", upstream.parent.parent)
    assert cli("add", "git@github.com:team/kit", "-p").code == 0
    assert cli("add", write_tree(folder, skills("docx")), "-p").code == 0


def listed(cli, *args):
    return [skill["name"] for skill in cli("list", *args, "--json").json["skills"]]


@pytest.mark.parametrize(
    ("typed", "names"),
    [
        ("team/kit", ["pdf", "xlsx"]),
        ("https://GitHub.com/Team/Kit.git", ["pdf", "xlsx"]),
        ("ssh://git@github.com:22/team/kit#^1", ["pdf", "xlsx"]),
        ("https://github.com/team/kit/tree/main", ["pdf", "xlsx"]),
        ("https://github.com/team/kit/blob/feat/x/skills/pdf/SKILL.md", ["pdf"]),
        ("team/kit/skills/pdf", ["pdf"]),
        ("team/kit@xlsx", ["xlsx"]),
        ("gitlab:team/kit", []),
        ("team/kit2", []),
    ],
)
def test_any_spelling_will_do(cli, project, kit, typed, names):
    assert listed(cli, typed) == names
    assert cli("remove", typed, "-y").code == (0 if names else 1)
    assert installed(project) == sorted({"docx", "pdf", "xlsx"}.difference(names))


def test_update_patch_and_diff(cli, project, kit, folder):
    assert list(statuses(cli("update", "team/kit", "--json"))) == ["pdf", "xlsx"]
    write_tree(project / ".agents/skills", {"pdf/notes.md": "Ours.\n", "docx/notes.md": "Mine.\n"})
    assert statuses(cli("patch", "team/kit", "--json")) == {"pdf": "patched", "xlsx": "unchanged"}
    assert "+Mine." in cli("diff", folder).out


def test_off_on_and_reset(cli, kit):
    for command in ("off", "on", "reset"):
        result = cli(command, "team/kit", "--json")
        assert result.code == 0
        made = {skill["name"]: skill["choice"] for skill in result.json["skills"]}
        assert made == {"pdf": command, "xlsx": command}


def test_a_folder_that_is_gone_still_stands_for_its_skills(cli, project, kit, folder):
    remove_tree(folder)
    assert cli("remove", folder, "-y").code == 0
    assert installed(project) == ["pdf", "xlsx"]


def test_two_servers_on_one_host_are_two_sources():
    assert repository_key("http://example.com:81/kit") != repository_key("http://example.com/kit")
    assert repository_key("https://example.com/Kit") != repository_key("https://example.com/kit")

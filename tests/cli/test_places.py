"""Unusual current folders."""

import pytest

from skillctl import SkillctlError, discover
from skillctl.cli.main import main
from tests.helpers import native, write_skill
from tests.needs import needs


@needs("deleted folder")
def test_a_deleted_current_folder_is_named(home, project, monkeypatch, capfd):
    write_skill(project / ".agents/skills")
    (gone := home / "gone").mkdir()
    monkeypatch.chdir(gone)
    gone.rmdir()
    assert main(["list"]) == 1
    assert "the current folder has been deleted" in capfd.readouterr().err
    with pytest.raises(SkillctlError, match="deleted"):
        discover()
    assert [skill.name for skill in discover(project=project).skills] == ["demo"]
    assert discover(project=False).skills == ()


def test_the_home_folder_is_a_tilde_from_above_it(cli, home):
    write_skill(home / ".agents/skills")
    assert (
        native("path ~/.agents/skills/demo (global)") in cli("-C", home.parent, "show", "demo").text
    )


def test_a_file_given_as_a_folder_is_not_called_missing(cli, home):
    file = write_skill(home) / "SKILL.md"
    assert f"not a folder: {file}" in cli("list", "--dir", file).err

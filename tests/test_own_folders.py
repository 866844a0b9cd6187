"""skillctl's state and trash hold copies of a user's files, so nobody else may enter them."""

import os
import stat

import pytest

import skillctl
from tests.helpers import DATA, STATE, write_skill, write_tree
from tests.needs import needs


@pytest.fixture(autouse=True)
def usual_umask():
    before = os.umask(0o022)
    yield
    os.umask(before)


def mode(path):
    return stat.S_IMODE(path.stat().st_mode)


@needs("modes")
@pytest.mark.parametrize("were_open", [False, True])
def test_a_secret_from_a_closed_project_is_closed_in_the_trash(cli, home, project, were_open):
    for folder in (STATE, DATA) if were_open else ():
        (home / folder).mkdir(parents=True, exist_ok=True)
    write_tree(write_skill(project / ".agents/skills"), {".env": "KEY=1\n"})
    project.chmod(0o700)
    assert cli("remove", "demo", "--force", "--yes").code == 0
    assert list((home / DATA).rglob(".env"))
    assert (mode(home / DATA), mode(home / STATE)) == (0o700, 0o700)


@needs("modes")
def test_the_library_closes_the_records_of_settings(home):
    write_skill(home / ".claude/skills")
    skillctl.discover().choose("demo", "off")
    assert list((home / STATE / "undo").iterdir())
    assert mode(home / STATE) == 0o700


def test_a_dry_run_makes_neither_folder(cli, home):
    write_skill(home / ".claude/skills")
    assert cli("off", "demo", "--dry-run").code == 0
    assert cli("remove", "demo", "--force", "--dry-run").code == 0
    assert not (home / STATE).exists()
    assert not (home / DATA).exists()

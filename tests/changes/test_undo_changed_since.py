"""What `undo` does when something has changed since the command that it takes back."""

import json
import shutil
import signal
import tomllib
from pathlib import Path

import pytest

from skillctl.cli.render import undo as render_undo
from tests.helpers import DATA, make_link, native, read_tree, skill_text, write_skill, write_tree
from tests.install.support import (
    at_rename_from,
    installed,
    kill,
    lock,
    skills,
    trashed,
    with_hook,
)
from tests.needs import needs

pytestmark = pytest.mark.filterwarnings("ignore:.*use of fork:DeprecationWarning")

SKILL = ".agents/skills/a"
SETTINGS = ".claude/settings.json"


@pytest.fixture(autouse=True)
def added(run, project, source):
    run("add", source, "--project")


@pytest.fixture
def refusal(cli, files):
    """The message with which `undo` changes nothing."""

    def refuse():
        before = files()
        error = cli("undo", "--yes", "--json").json["error"]
        assert (error["code"], files()) == ("changed-since", before)
        return error["message"]

    return refuse


def empty_the_trash(home):
    shutil.rmtree(home / DATA / "trash")


def offered(run, agent):
    listed = run("list", "--json").json["skills"]
    return [skill["name"] for skill in listed if skill["agents"][agent] == "on"]


def test_an_edited_skill_is_named_and_with_force_goes_to_the_trash(run, refusal, project):
    write_tree(project, {f"{SKILL}/notes.md": "Mine."})
    assert f"{native(SKILL)} has changed since" in refusal()
    [named] = run("undo", "--force", "--yes", "--json").json["changed_since"]
    assert (named["path"], installed(project)) == (str(project / SKILL), [])
    run("restore", "a")
    assert (project / SKILL / "notes.md").read_text("utf-8") == "Mine."


def test_a_folder_in_a_removed_skills_place(run, refusal, project):
    removed = read_tree(project / SKILL)
    run("remove", "a")
    mine = read_tree(write_skill(project / ".agents/skills", "a", body="Mine.\n"))
    assert native(SKILL) in refusal()
    run("undo", "--force", "--yes")
    assert (read_tree(project / SKILL), trashed()) == (removed, [mine])


def test_an_edited_file_goes_to_the_trash(run, refusal, home, project):
    run("new", "c", "--in", "drafts")
    write_tree(project, {"drafts/c/SKILL.md": "Mine."})
    assert "SKILL.md has changed since" in refusal()
    run("undo", "--force", "--yes")
    assert not (project / "drafts").exists()
    assert b"Mine." in read_tree(home / DATA / "trash/files").values()


def test_a_link_in_a_files_place_is_not_followed(run, refusal, home, project):
    run("pack", "a")
    write_tree(home, {"thesis.zip": "Mine."})
    (project / "a.zip").unlink()
    make_link(project / "a.zip", home / "thesis.zip")
    assert "a.zip is now a link" in refusal()
    run("undo", "--force", "--yes")
    assert (project / "a.zip").read_text("utf-8") == "Mine."


def test_a_changed_entry_in_the_lock(run, refusal, project):
    file = project / ".skillctl/lock.json"
    document = json.loads(file.read_text("utf-8"))
    document["skills"]["z"] = document["skills"]["b"]
    document["skills"]["a"]["source"] = "./elsewhere"
    file.write_bytes(json.dumps(document).encode())
    assert "entry for a changed since" in refusal()
    run("undo", "--force", "--yes")
    assert list(lock(project)) == ["z"]


def test_other_settings_do_not_count_and_stay(run, project):
    run("off", "a")
    file = project / SETTINGS
    file.write_bytes(json.dumps({**json.loads(file.read_text("utf-8")), "model": "m"}).encode())
    steps = run("undo", "--yes", "--json").json["steps"]
    assert json.loads(file.read_text("utf-8")) == {"model": "m"}
    assert [step["after"] for step in steps if step["path"] == str(file)] == [True]


def test_a_value_of_skillctls_that_was_changed_is_named_and_stays(run, refusal, project):
    run("off", "a")
    file = project / SETTINGS
    settings = {"skillOverrides": {"a": "name-only"}}
    file.write_bytes(json.dumps(settings).encode())
    assert "settings.json has had its value for a changed since" in refusal()
    run("undo", "--force", "--yes")
    assert json.loads(file.read_text("utf-8")) == settings
    assert offered(run, "codex") == ["a", "b"]


@pytest.mark.parametrize("first", ["project", "other"])
def test_two_projects_share_codexs_config(run, home, project, first):
    other = write_tree(
        home.parent / "other", {".git/config": "", **skills("c", under=".agents/skills")}
    )
    config = write_tree(home, {".codex/config.toml": 'model = "m"\n'}) / ".codex/config.toml"
    run("off", "a")
    run("-C", other, "off", "c")
    going, staying = (project, other) if first == "project" else (other, project)
    run("-C", going, "undo", "--yes")
    (rule,) = tomllib.loads(config.read_text("utf-8"))["skills"]["config"]
    assert Path(rule["path"]).is_relative_to(staying)
    run("-C", staying, "undo", "--yes")
    assert config.read_text("utf-8") == 'model = "m"\n'


def test_an_emptied_trash_is_named_and_force_moves_on(run, refusal, home, project):
    run("remove", "a")
    empty_the_trash(home)
    assert "no longer in the trash" in refusal()
    run("undo", "--force", "--yes")
    assert installed(project) == list(lock(project)) == ["b"]
    assert len(run("undo", "--list", "--json").json["history"]) == 1


@needs("links")  # A copy in place of the link goes with the trash.
def test_a_restore_is_taken_back_after_the_trash_was_emptied(run, files, home):
    before = files()
    run("remove", "a")
    run("restore", "a")
    empty_the_trash(home)
    for _ in range(2):
        run("undo", "--yes")
    assert files() == before


def test_a_skill_that_cannot_go_back_keeps_its_off(run, home, project, source):
    write_tree(source, {"skills/a/SKILL.md": skill_text("renamed")})
    run("off", "a")
    run("update", "--yes")
    empty_the_trash(home)
    run("undo", "--force", "--yes")
    assert "renamed" in (project / SKILL / "SKILL.md").read_text("utf-8")
    assert offered(run, "claude-code") == offered(run, "codex") == ["b"]


def test_an_undo_that_a_recovery_gave_up_can_be_tried_again(run, files, project):
    before = files()
    run("remove", "a")
    assert with_hook(["undo", "--yes"], at_rename_from(".new", kill)) == -signal.SIGKILL
    for staging in list(project.rglob(".skillctl-staging-*")):
        shutil.rmtree(staging)
    assert "was given up" in run("undo", "--yes").text
    assert files() == before


def test_an_edit_made_while_the_question_is_open_stops_it(cli, monkeypatch, project):
    write_tree(project, {f"{SKILL}/notes.md": "Mine."})
    later = {f"{SKILL}/more.md": "Written while the question was open."}
    monkeypatch.setattr(render_undo, "confirm", lambda *_: write_tree(project, later))
    assert cli("undo", "--force", "--json").json["error"]["code"] == "changed-meanwhile"
    assert installed(project) == ["a", "b"]

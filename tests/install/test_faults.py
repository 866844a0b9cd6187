"""Kills, full disks and Ctrl-C at every write, and several commands at once."""

import errno
import os
import shutil
import signal
from dataclasses import dataclass
from itertools import count
from pathlib import Path

import pytest

from skillctl.cli.render import installing as render_plan
from tests.helpers import native, read_tree, remove_tree, spawn, start, write_skill, write_tree
from tests.install.support import (
    at_rename_from,
    at_rename_to,
    at_step,
    everything,
    installed,
    kill,
    lock,
    skills,
    trashed,
    with_hook,
)
from tests.needs import needs

LOCK = ".skillctl/lock.json"
FULL_DISK = OSError(errno.ENOSPC, "No space left")

pytestmark = [
    pytest.mark.slow,
    pytest.mark.filterwarnings("ignore:.*use of fork:DeprecationWarning"),
]


@dataclass
class Scene:
    """A command, with the project before and after it, and a way back to before."""

    command: list
    home: Path
    project: Path
    before: tuple
    after: tuple
    trash_before: list
    trash_after: list
    history_before: list
    history_after: list

    def rewind(self):
        for folder in (self.home, self.project):
            for child in folder.glob(".[acls]*"):
                remove_tree(child)
            shutil.copytree(f"{folder}.saved", folder, symlinks=True, dirs_exist_ok=True)


@pytest.fixture(params=["add", "update", "remove", "restore", "tidy", "undo"])
def scene(request, cli, home, project, claude, folder):
    if request.param == "tidy":
        for place in (".claude", ".codex"):
            write_tree(project / place, {**skills("pdf"), "skills/pdf/guide.md": place})
        return rehearse(cli, home, project, ["tidy", "--keep", ".claude/skills/pdf", "-y"])
    write_tree(folder, {**skills("pdf"), "skills/pdf/guide.md": "First."})
    if request.param != "add":
        cli("add", folder, "-p", *(["--copy"] if request.param in ("update", "undo") else []))
        write_tree(folder, {**skills("pdf", body="Second.\n"), "skills/pdf/guide.md": "Second."})
    if request.param in ("restore", "undo"):
        cli("update", "-y")
    if request.param == "undo":
        return rehearse(cli, home, project, ["undo", "-y"])
    command = [request.param, folder if request.param == "add" else "pdf", "-p", "-y"]
    return rehearse(cli, home, project, command)


def rehearse(cli, home, project, command):
    for place in (home, project):
        shutil.copytree(place, f"{place}.saved", symlinks=True, ignore=lambda *_: [".git"])
    before, trash_before, history_before = everything(project), trashed(), history(cli)
    assert cli(*command).code == 0
    after = everything(project)
    return Scene(
        command, home, project, before, after, trash_before, trashed(), history_before, history(cli)
    )


def visible(files):
    """Each skill's files, for every folder that an agent would look in."""
    found = {}
    for path, content in files.items():
        parts = path.split("/")
        if parts[1:2] == ["skills"]:
            found.setdefault(tuple(parts[:3]), {})[path] = content
    return list(found.values())


def history(cli):
    return [entry["command"] for entry in cli("undo", "--list", "--json").json["history"]]


def assert_all_or_nothing(cli, scene):
    """After the next changing command, even one that has nothing to do."""
    assert cli("adopt", "-p").code == 0
    assert (everything(scene.project), trashed(), history(cli)) in (
        (scene.before, scene.trash_before, scene.history_before),
        (scene.after, scene.trash_after, scene.history_after),
    )


def test_a_kill_at_any_write_leaves_whole_skills_and_is_recovered(cli, scene):
    whole = visible(scene.before[0]) + visible(scene.after[0])
    for step in count(1):
        scene.rewind()
        if with_hook(scene.command, at_step(step, kill)) != -signal.SIGKILL:
            break
        assert all(skill in whole for skill in visible(read_tree(scene.project))), step
        assert_all_or_nothing(cli, scene)
    assert step > 15


between_the_renames = at_rename_from(".new", kill)


@pytest.mark.parametrize("scene", ["update"], indirect=True)
@pytest.mark.parametrize(
    ("command", "changes"),
    [
        (["reset", "pdf"], True),
        (["doctor", "--fix"], True),
        (["reset", "pdf", "--dry-run"], False),
        (["doctor", "--diff"], False),
        (["list"], False),
    ],
    ids=str,
)
def test_every_changing_command_recovers_and_no_other(cli, scene, command, changes):
    scene.rewind()
    assert with_hook(scene.command, between_the_renames) == -signal.SIGKILL
    left = everything(scene.project)
    cli(*command)
    assert everything(scene.project) == (scene.after if changes else left) != scene.before


@pytest.mark.parametrize("scene", ["add"], indirect=True)
def test_a_recovery_that_fails_stops_only_installs_in_its_scope(cli, scene, folder):
    scene.rewind()
    with_hook(scene.command, between_the_renames)
    write_tree(scene.project, {LOCK: "<<<<<<< HEAD\n"})
    added = cli("add", folder, "--global")
    assert added.err.startswith("warning: an install is unfinished")
    assert installed(scene.home) == ["pdf"]
    assert [cli(*words).code for words in (["off", "pdf", "--global"], ["sync"])] == [0, 1]


@pytest.fixture
def removal(cli, home, project, claude, folder):
    """Of a skill that is off."""
    cli("add", write_tree(folder, skills("pdf")), "-p")
    cli("off", "pdf")
    return rehearse(cli, home, project, ["remove", "pdf"])


def test_a_remove_that_was_undone_drops_no_choice_later(cli, removal):
    def interrupt():
        raise KeyboardInterrupt

    removal.rewind()
    assert with_hook(removal.command, at_rename_to(".old", interrupt)) == 130
    shutil.rmtree(removal.project / ".agents")
    (removal.project / LOCK).unlink()
    cli("adopt")
    assert '"pdf"' in (removal.project / ".skillctl/skills.json").read_text("utf-8")


def test_a_recovery_says_so_and_names_settings_that_it_cannot_change(cli, removal):
    removal.rewind()
    with_hook(removal.command, at_rename_to("skills.json", kill))
    write_tree(removal.project, {".claude/settings.json": "{"})
    note, warning, _ = cli("adopt").err.splitlines()
    assert note == native("note: a command was cut short; .agents/skills is in order again")
    assert warning.split()[0] == "warning:"
    assert "settings.json" in warning


def test_a_killed_remove_keeps_both_the_skill_and_its_choice_or_neither(cli, removal):
    scene = removal
    assert ".claude/settings.json" in scene.before[0].keys() - scene.after[0].keys()
    for step in count(1):
        scene.rewind()
        if with_hook(scene.command, at_step(step, kill)) != -signal.SIGKILL:
            break
        assert_all_or_nothing(cli, scene)
    assert step > 20


@pytest.mark.parametrize("scene", ["update"], indirect=True)
def test_the_recovery_may_be_killed_too(cli, scene):
    for step in count(1):
        scene.rewind()
        assert with_hook(scene.command, between_the_renames) == -signal.SIGKILL
        code = with_hook(["adopt", "-p"], at_step(step, kill))
        assert_all_or_nothing(cli, scene)
        assert everything(scene.project) == scene.after
        if code == 0:
            break


@pytest.mark.parametrize("scene", ["update"], indirect=True)
def test_an_edit_made_after_the_kill_is_not_lost(cli, scene):
    scene.rewind()
    with_hook(scene.command, at_rename_to("record.json", kill))
    write_tree(scene.project, {".agents/skills/pdf/notes.md": "Mine."})
    cli("sync")
    assert trashed()[0]["notes.md"] == b"Mine."


@pytest.mark.parametrize(
    ("scene", "error"),
    [("update", FULL_DISK), ("tidy", FULL_DISK), ("undo", FULL_DISK), ("add", KeyboardInterrupt())],
    ids=["full disk", "full disk in tidy", "full disk in undo", "ctrl-c"],
    indirect=["scene"],
)
def test_a_failure_at_any_write_is_undone_at_once(cli, scene, error):
    mark = scene.home.parent / "reached"

    def fail():
        mark.touch()
        raise error

    codes = set()
    for step in count(1):
        scene.rewind()
        codes.add(code := with_hook(scene.command, at_step(step, fail)))
        if not mark.exists():
            break
        mark.unlink()
        if LOCK in scene.after[0]:
            has_failed = read_tree(scene.project).get(LOCK) != scene.after[0][LOCK]
        else:
            has_failed = code != 0 and not (scene.project / ".agents").exists()
        if has_failed:
            assert everything(scene.project) == scene.before
            assert trashed() == scene.trash_before
        assert_all_or_nothing(cli, scene)
    assert codes == {0, 1 if isinstance(error, OSError) else 130}


@pytest.mark.parametrize("scene", ["remove"], indirect=True)
def test_the_trash_may_be_on_another_file_system(cli, scene):
    for step in count(1):
        scene.rewind()
        killer = at_step(step, kill)

        def hook(event, details, killer=killer):
            killer(event, details)
            if event == "os.rename" and ("/trash/" in str(details[0])) != (
                "/trash/" in str(details[1])
            ):
                raise OSError(errno.EXDEV, "Invalid cross-device link")

        code = with_hook(scene.command, hook)
        assert_all_or_nothing(cli, scene)
        if code == 0:
            break
    assert trashed() == scene.trash_after


@needs("limits")
def test_a_write_that_runs_out_of_room_names_the_skill(project, folder):
    import resource

    write_tree(write_skill(folder), {"big.bin": bytes(200_000)})

    def small_disk():
        resource.setrlimit(resource.RLIMIT_FSIZE, (100_000, 100_000))

    result = spawn("add", folder, "-p", preexec_fn=small_disk)
    assert result.code == 1
    assert everything(project) == ({}, set())
    assert f"File too large: {project / '.agents/skills/demo'}" in result.err


@needs("refusals")
@pytest.mark.parametrize("place", [".agents", ".agents/skills", ".skillctl"])
def test_a_read_only_target(cli, project, url, place):
    cli("add", url, "-p", "-s", "xlsx")
    before = everything(project)
    (project / place).chmod(0o555)
    results = [cli("add", url, "-p"), cli("remove", "xlsx")]
    (project / place).chmod(0o755)
    assert [(result.code, "Permission denied" in result.err) for result in results] == [
        (1, True)
    ] * 2
    assert everything(project) == before
    assert trashed() == []


def test_six_installs_at_once_all_reach_the_lock(project, claude, folder):
    names = [f"skill-{n}" for n in range(6)]
    write_tree(folder, skills("shared", *names))
    processes = [start("add", folder, "-p", "-s", name, "-s", "shared") for name in names]
    assert [(process.communicate()[1], process.returncode) for process in processes] == [
        ("", 0)
    ] * 6
    assert installed(project) == list(lock(project)) == ["shared", *names]
    assert len(os.listdir(project / ".claude/skills")) == 7


def test_consent_covers_only_what_was_shown(cli, monkeypatch, home, folder):
    cli("add", write_tree(folder, skills("pdf")))
    write_tree(folder, skills("pdf", body="Second.\n"))
    edit = {".agents/skills/pdf/notes.md": "Written while the question was open."}
    monkeypatch.setattr(render_plan, "confirm", lambda *_, **__: write_tree(home, edit))
    assert cli("add", folder, "--json").json["error"]["code"] == "changed-meanwhile"
    assert (home / ".agents/skills/pdf/notes.md").exists()

"""Two people patch one skill: a pulled change is merged, and line ends are the user's."""

import json
import shutil
from hashlib import sha256

import pytest

from tests.helpers import (
    STATE,
    commit,
    forget_state,
    git,
    read_tree,
    remove_tree,
    set_home,
    skill_text,
    split_command,
    write_tree,
)
from tests.install.support import everything, lock, statuses, trashed
from tests.needs import needs

SKILL = ".agents/skills/pdf"
PATCH = ".skillctl/patches/pdf.patch"
SCRIPT = b"#!/bin/sh\r\none\r\ntwo\r\nthree\r\nfour\r\nfive\r\nsix\r\n"


def text(**lines):
    body = "".join(lines.get(f"line{n}", f"Line {n}.") + "\n" for n in range(1, 21))
    return skill_text("pdf", body=body)


class Team:
    """Two clones of one project, with a home folder each. Commands run as whoever entered last."""

    def __init__(self, cli, monkeypatch, home, project):
        self.cli, self.monkeypatch, self.project = cli, monkeypatch, project
        self.their_home, self.my_home = home, home.parent / "my-home"
        self.clone, self.source = home.parent / "clone", home.parent / "source"

    def start(self, *, is_ignored=True, is_git=True, files=(), settings=()):
        self.is_git = is_git
        self.publish({"SKILL.md": text(), "guide.md": "Guide.\n", **dict(files)})
        self.run("add", self.source.as_uri() if is_git else self.source, "-p")
        commit(self.project, {".gitignore": ".agents\n" if is_ignored else ""})
        git(self.project, "clone", *settings, self.project, self.clone)
        self.my_home.mkdir()
        mine = self.as_me()
        self.run("sync", "-y")
        return mine

    def publish(self, files):
        (commit if self.is_git else write_tree)(self.source, {f"pdf/{p}": files[p] for p in files})

    def run(self, *words):
        result = self.cli(*words)
        assert result.code == 0, result.text
        return result

    def as_me(self):
        return self._enter(self.my_home, self.clone)

    def as_mate(self):
        return self._enter(self.their_home, self.project)

    def mate_patches(self, files):
        write_tree(self.as_mate(), files)
        self.run("patch", "pdf")
        self.pull()

    def mate_updates(self, files):
        self.as_mate()
        self.publish(files)
        self.run("update", "-y")
        self.pull()

    def pull(self):
        commit(self.project)
        self.as_me()
        identity = ("-c", "user.name=test", "-c", "user.email=test@example.invalid")
        git(self.clone, *identity, "pull", "--rebase", "--autostash")

    def reproduced(self):
        """The skill as `sync` makes it from my lock and patch alone."""
        remove_tree(self.as_me())
        forget_state(self.my_home)
        self.run("sync", "-y")
        return read_tree(self.clone / SKILL)

    def _enter(self, home, project):
        set_home(self.monkeypatch, home)
        self.monkeypatch.chdir(project)
        return project / SKILL


@pytest.fixture
def team(cli, monkeypatch, home, project):
    return Team(cli, monkeypatch, home, project)


@pytest.mark.parametrize("is_git", [True, False])
@pytest.mark.parametrize("is_ignored", [True, False])
@pytest.mark.parametrize("change", ["mate_patches", "mate_updates"])
def test_a_pulled_change_and_an_edit_are_both_kept(cli, team, change, is_ignored, is_git):
    mine = team.start(is_ignored=is_ignored, is_git=is_git)
    write_tree(mine, {"SKILL.md": text(line18="Mine.")})
    getattr(team, change)({"SKILL.md": text(line2="Theirs."), "new.md": "New.\n"})

    (skill,) = cli("sync", "-y", "--json").json["skills"]
    assert skill["edits"] == {"changed": ["SKILL.md"], "added": [], "deleted": []}
    assert "skillctl patch pdf --project" in skill["error"]["hint"]
    diff = team.run("diff", "pdf").out
    assert "+Mine." in diff
    assert "-Theirs." not in diff

    team.run("patch", "pdf", "--yes")
    wanted = {"SKILL.md": text(line2="Theirs.", line18="Mine."), "new.md": "New.\n"}
    wanted = {
        path: content.encode() for path, content in (wanted | {"guide.md": "Guide.\n"}).items()
    }
    assert read_tree(mine) == wanted
    team.run("sync", "--check")
    assert team.reproduced() == wanted


@needs("modes")
def test_the_merge_trashes_the_old_copy_and_carries_private_files(cli, team):
    mine = team.start(files={"old/a.md": "Old.\n", ".env": "TOKEN=\n"})
    write_tree(mine, {"SKILL.md": text(line18="Mine."), ".env": "TOKEN=secret\n"})
    (mine / ".env").chmod(0o600)
    before = read_tree(mine)
    shutil.rmtree(team.as_mate() / "old")
    (team.as_mate() / "guide.md").chmod(0o755)
    team.mate_patches({})
    team.run("patch", "pdf", "--dry-run")
    assert read_tree(mine) == before

    team.run("patch", "pdf")
    assert trashed() == [before]
    assert not (mine / "old").exists()
    assert (mine / "guide.md").stat().st_mode & 0o100
    assert (mine / ".env").read_text("utf-8") == "TOKEN=secret\n"
    assert (mine / ".env").stat().st_mode & 0o777 == 0o600
    assert b"secret" not in (team.clone / PATCH).read_bytes()


@pytest.mark.parametrize("flags", [[], ["--yes"]])
def test_a_conflict_is_shown_and_its_hint_leads_out(cli, team, flags):
    mine = write_tree(team.start(), {"SKILL.md": text(line2="Mine.", line18="Mine.")})
    team.mate_patches({"SKILL.md": text(line2="Theirs.")})
    before = everything(team.clone)
    result = cli("patch", "pdf", *flags)
    assert result.code == 1
    assert "<<<<<<< copy Mine. ======= Theirs. >>>>>>> lock" in result.text
    assert everything(team.clone) == before

    write_tree(mine, {"SKILL.md": text(line18="Mine.")})
    team.run("patch", "pdf")
    assert (mine / "SKILL.md").read_text("utf-8") == text(line2="Theirs.", line18="Mine.")


def test_a_line_that_git_brought_may_be_edited(team):
    mine = team.start(is_ignored=False)
    team.mate_patches({"SKILL.md": text(line2="Theirs.")})
    write_tree(mine, {"SKILL.md": text(line2="Theirs, mended.")})
    assert "-Theirs.\n+Theirs, mended." in team.run("diff", "pdf").out
    commit(team.clone)
    team.run("patch", "pdf")
    assert team.reproduced()["SKILL.md"].decode() == text(line2="Theirs, mended.")


def test_a_patch_that_was_committed_without_its_files_is_merged(team):
    mine = team.start(is_ignored=False)
    write_tree(team.as_mate(), {"SKILL.md": text(line2="Theirs.")})
    team.run("patch", "pdf")
    git(team.project, "checkout", "--", ".agents")
    team.pull()
    write_tree(mine, {"SKILL.md": text(line18="Mine.")})
    commit(team.clone)
    team.run("patch", "pdf")
    assert (mine / "SKILL.md").read_text("utf-8") == text(line2="Theirs.", line18="Mine.")


def test_a_clone_does_not_patch_away_the_files_that_git_could_not_bring(team):
    mine = team.start(is_ignored=False, files={"lib/x.py": "x = 1\n"})
    git(mine, "rm", "-r", "lib")
    commit(team.clone, {".gitignore": "lib/\n"})
    forget_state(team.my_home)
    write_tree(mine, {"guide.md": "Mine.\n"})
    team.run("patch", "pdf")
    team.run("sync")
    assert read_tree(mine).items() >= {("lib/x.py", b"x = 1\n"), ("guide.md", b"Mine.\n")}


@pytest.mark.parametrize("lost", ["history", "copy", "both"])
def test_the_base_outlives_its_patch_file(cli, team, lost):
    mine = team.start()
    team.mate_patches({"SKILL.md": text(line2="First.")})
    team.run("sync")
    write_tree(mine, {"SKILL.md": text(line2="First.", line18="Mine.")})
    team.mate_patches({"SKILL.md": text(line2="Second.")})
    if lost != "history":  # As after a release that kept no copy of a patched file.
        for kept in list((team.my_home / STATE).rglob("pdf.zip")):
            kept.unlink()
    if lost != "copy":
        git(team.clone, "update-ref", "-d", "HEAD")
    before = everything(team.clone)
    if lost == "both":
        assert cli("patch", "pdf", "--yes", "--json").json["error"]["code"] == "stale"
        assert everything(team.clone) == before
    else:
        team.run("patch", "pdf")
        assert (mine / "SKILL.md").read_text("utf-8") == text(line2="Second.", line18="Mine.")


def test_a_patch_that_a_teammate_took_back_stays_away(team):
    mine = team.start()
    team.mate_patches({"SKILL.md": text(line2="First.")})
    team.run("sync")
    write_tree(mine, {"SKILL.md": text(line2="First.", line18="Mine.")})
    team.mate_patches({"SKILL.md": text()})
    team.run("patch", "pdf")
    assert team.reproduced()["SKILL.md"].decode() == text(line18="Mine.")


def test_dropping_a_patch_does_not_take_back_a_pulled_version(team):
    mine = write_tree(team.start(), {"SKILL.md": text(line18="Mine.")})
    team.mate_patches({"guide.md": "Patched.\n"})
    team.mate_updates({"SKILL.md": text(line2="Theirs.")})
    team.run("patch", "pdf", "--drop")
    team.run("patch", "pdf")
    assert (mine / "SKILL.md").read_text("utf-8") == text(line2="Theirs.", line18="Mine.")


def test_a_restored_copy_is_patched_against_its_own_version(team):
    mine = write_tree(team.start(), {"SKILL.md": text(line2="Mine.")})
    team.publish({"SKILL.md": text(line2="Theirs.")})
    team.run("update", "--force", "-y")
    team.run("restore", "pdf", "-y")
    team.run("patch", "pdf")
    assert (mine / "SKILL.md").read_text("utf-8") == text(line2="Mine.")


def test_a_restored_copy_does_not_pass_for_an_edit_of_the_pulled_version(team):
    write_tree(team.start(), {"SKILL.md": text(line18="Mine.")})
    team.mate_updates({"SKILL.md": text(line2="Theirs.")})
    team.run("patch", "pdf")
    team.run("restore", "pdf", "-y")
    team.run("patch", "pdf")
    team.run("update", "-y")
    assert team.reproduced()["SKILL.md"].decode() == text(line2="Theirs.", line18="Mine.")


@pytest.mark.parametrize("is_git", [True, False])
@pytest.mark.parametrize(
    "edit",
    [
        lambda data: data.replace(b"\r\n", b"\n"),
        lambda data: data.replace(b"\r\n", b"\n").replace(b"six", b"mine"),
        lambda data: data.replace(b"five\r\nsix\r\n", b"five\nmine\n"),
    ],
    ids=["converted", "converted-and-edited", "mixed"],
)
def test_a_patch_gives_the_users_line_ends(team, edit, is_git):
    mine = team.start(is_git=is_git, files={"run.sh": SCRIPT})
    team.mate_patches({"run.sh": edit(SCRIPT)})
    team.run("sync", "-y")
    assert (mine / "run.sh").read_bytes() == edit(SCRIPT)
    newer = SCRIPT.replace(b"one\r\n", b"theirs\r\nand more\r\n")
    team.publish({"run.sh": newer})
    team.run("update", "-y")
    assert (mine / "run.sh").read_bytes() == edit(newer)
    assert team.reproduced()["run.sh"] == edit(newer)


def test_a_file_with_mixed_line_ends_keeps_them(team):
    mixed = b"a\r\nb\nc\r\nd\ne\r\nf\n"
    mine = team.start(files={"table.csv": mixed})
    team.mate_patches({"table.csv": mixed.replace(b"f", b"mine"), "new.csv": mixed})
    team.run("sync")
    team.publish({"table.csv": b"theirs\n" + mixed})
    team.run("update", "-y")
    assert (mine / "table.csv").read_bytes() == b"theirs\n" + mixed.replace(b"f", b"mine")
    assert team.reproduced()["new.csv"] == mixed


def test_converted_line_ends_follow_a_renamed_file(team):
    mine = write_tree(team.start(files={"run.sh": SCRIPT}), {"run.sh": SCRIPT.replace(b"\r", b"")})
    assert "run.sh differs only in line ends" in team.run("diff", "pdf").out
    team.run("patch", "pdf")
    (team.source / "pdf/run.sh").unlink()
    team.publish({"bin/run.sh": SCRIPT})
    team.run("update", "-y")
    assert (mine / "bin/run.sh").read_bytes() == SCRIPT.replace(b"\r", b"")


@pytest.mark.parametrize("setting", ["true", "input"])
def test_a_checkout_that_converts_line_ends_is_no_edit(team, setting):
    git(team.project, "config", "core.autocrlf", setting)
    settings = ("-c", f"core.autocrlf={setting}")
    mine = team.start(is_ignored=False, files={"run.sh": SCRIPT}, settings=settings)
    assert statuses(team.run("patch", "pdf", "--json")) == {"pdf": "unchanged"}
    patches = []
    for enter, project in ((team.as_mate, team.project), (team.as_me, team.clone)):
        guide = enter() / "guide.md"
        guide.write_bytes(guide.read_bytes().replace(b"Guide", b"Edited"))
        team.run("patch", "pdf")
        patches.append(((project / PATCH).read_bytes(), lock(project)))
    assert patches[0] == patches[1]
    assert (b"\r" in (mine / "guide.md").read_bytes()) == (setting == "true")


def test_a_patch_without_line_ends_gives_the_crlf_that_its_lock_records(team):
    team.start(files={"run.sh": b"a\r\nb\n"})
    patch = (
        "diff --git a/run.sh b/run.sh\n--- a/run.sh\n+++ b/run.sh\n@@ -1,2 +1,2 @@\n a\n-b\n+c\n"
    )
    entries = lock(team.clone)
    files = entries["pdf"]["files"] | {"run.sh": sha256(b"a\r\nc\r\n").hexdigest()}
    entries["pdf"]["patch"] = {"sha256": sha256(patch.encode()).hexdigest(), "files": files}
    write_tree(team.clone, {PATCH: patch, ".skillctl/lock.json": json.dumps({"skills": entries})})
    assert team.reproduced()["run.sh"] == b"a\r\nc\r\n"


def commands_in(result):
    """Each command of a hint, with the words that say what it does."""
    hint = result.json["error"]["hint"]
    pieces = (piece.partition("--project") for piece in hint.split("skillctl ")[1:])
    return [([*split_command(command), flag], words) for command, flag, words in pieces]


def test_the_hint_of_a_check_keeps_every_edit_and_patch(cli, project, upstream, url):
    assert cli("add", url, "-p").code == 0
    skills = project / ".agents/skills"
    for name in ("pdf", "xlsx"):
        write_tree(skills, {f"{name}/SKILL.md": skill_text(name, body="Mine.\n")})
        commit(upstream, {f"skills/{name}/SKILL.md": skill_text(name, body="Theirs.\n")})
    assert cli("patch", "xlsx").code == 0
    before = read_tree(skills)
    steps = commands_in(cli("update", "--check", "--json"))
    assert [command[0] for command, _ in steps] == ["patch", "update"]
    results = [cli(*command, "--yes", "--json") for command, _ in steps]
    assert statuses(results[-1]) == {"pdf": "conflict", "xlsx": "conflict"}
    assert read_tree(skills) == before
    assert all("patch" in entry for entry in lock(project).values())


def test_the_hint_of_a_check_updates_only_the_skills_that_were_named(cli, project, upstream, url):
    assert cli("add", url, "-p").code == 0
    commit(upstream, {f"skills/{name}/new.md": "New.\n" for name in ("pdf", "xlsx")})
    ((command, _),) = commands_in(cli("update", "pdf", "--check", "--json"))
    assert statuses(cli(*command, "--yes", "--json")) == {"pdf": "updated"}


@pytest.mark.parametrize("asked", ["sync", "update", "patch pdf"])
def test_a_hint_that_drops_a_patch_says_so(cli, team, asked):
    mine = write_tree(team.start(), {"SKILL.md": text(line2="Mine.")})
    team.mate_patches({"SKILL.md": text(line2="A teammate's.")})
    team.publish({"SKILL.md": text(line2="Theirs.")})
    edited = read_tree(mine)
    (keep, _), (force, words) = commands_in(cli(*asked.split(), "--json"))
    assert statuses(cli(*keep, "--json")) == {"pdf": "conflict"}
    team.run(*force, "--yes")
    assert "patch" not in lock(team.clone)["pdf"]
    assert "the whole patch" in words
    assert trashed() == [edited]
    assert "trash" in words


def test_the_hint_for_a_lost_patch_offers_only_what_works(cli, team):
    write_tree(team.start(), {"SKILL.md": text(line18="Mine.")})
    team.mate_patches({"SKILL.md": text(line2="Theirs.")})
    write_tree(team.clone, {PATCH: "Damaged.\n"})
    git(team.clone, "update-ref", "-d", "HEAD")
    assert cli("patch", "pdf", "--yes", "--json").json["error"]["code"] == "bad-patch"
    ((drop, _),) = commands_in(cli("sync", "--json"))
    team.run(*drop)
    assert (team.clone / SKILL / "SKILL.md").read_text("utf-8") == text(line18="Mine.")

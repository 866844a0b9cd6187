"""One project through its life, in two clones with a home folder each."""

import json
import os

import pytest

from tests.helpers import (
    commit,
    git,
    has_skill,
    read_tree,
    remove_tree,
    set_home,
    skill_text,
    write_tree,
)
from tests.install.support import everything, installed, lock, skills, statuses, trashed

IGNORED = {".gitignore": ".agents\n.claude/skills\n__pycache__\n"}
COMMITTED = {".gitignore": ".claude/skills\n__pycache__\n"}


@pytest.fixture
def as_author(monkeypatch, home, project, claude):
    def enter():
        set_home(monkeypatch, home)
        monkeypatch.chdir(project)

    return enter


@pytest.fixture
def as_mate(monkeypatch, home, project):
    """Commit the author's work, and enter a teammate's clone of it, which has CRLF line ends."""
    clone, their_home = home.parent / "clone", home.parent / "their-home"

    def enter(files=None, agents=(".claude",)):
        commit(project, files)
        if clone.exists():
            git(clone, "pull")
        else:
            git(home, "clone", "-c", "core.autocrlf=true", project, clone)
        for folder in (".", *agents):
            (their_home / folder).mkdir(parents=True, exist_ok=True)
        set_home(monkeypatch, their_home)
        monkeypatch.chdir(clone)
        return clone

    return enter


@pytest.fixture
def pull_an_update(cli, upstream, url, as_author, as_mate):
    """The teammate has synced once, and then pulls the author's update of both skills."""

    def pull(ignore, *flags):
        cli("add", url, "-p")
        as_mate(ignore)
        assert cli("sync", *flags).code == 0
        commit(upstream, skills("pdf", "xlsx", body="Newer.\n"))
        as_author()
        cli("update", "--yes")
        return as_mate()

    return pull


def test_sync_follows_a_pulled_lock_and_keeps_real_edits(cli, project, pull_an_update):
    clone = pull_an_update(IGNORED)
    old = read_tree(clone / ".agents/skills/pdf")
    write_tree(clone, {".agents/skills/xlsx/notes.md": "Mine."})
    for command in ("sync", "update"):
        assert statuses(cli(command, "--check", "--json"))["pdf"] == "stale"
    assert cli("sync", "--check").code == 1
    assert statuses(cli("sync", "--json")) == {"pdf": "updated", "xlsx": "edited"}
    assert read_tree(clone / ".agents/skills/pdf") == read_tree(project / ".agents/skills/pdf")
    assert (clone / ".agents/skills/xlsx/notes.md").read_text("utf-8") == "Mine."
    assert trashed() == [old]
    assert git(clone, "status", "--porcelain") == ""


def test_a_stale_skill_is_updated_without_force_and_restored_whole(cli, upstream, pull_an_update):
    pull_an_update(IGNORED)
    commit(upstream, skills("pdf", body="Newest.\n"))
    assert statuses(cli("update", "pdf", "--yes", "--json")) == {"pdf": "updated"}
    assert cli("restore", "pdf", "--yes").code == 0
    assert statuses(cli("sync", "--check", "--json"))["pdf"] == "unchanged"


def test_a_stale_skill_stays_if_its_source_is_down(cli, upstream, pull_an_update):
    clone = pull_an_update(IGNORED)
    remove_tree(upstream)
    before = read_tree(clone)
    assert statuses(cli("sync", "--json")) == {"pdf": "failed", "xlsx": "failed"}
    assert read_tree(clone) == before


@pytest.mark.parametrize("ignore", [IGNORED, COMMITTED])
def test_an_agents_copy_follows_a_pull(cli, pull_an_update, ignore):
    clone = pull_an_update(ignore, "--copy")
    assert cli("sync", "--check").code == 1
    assert cli("sync").code == 0
    assert read_tree(clone / ".claude/skills") == read_tree(clone / ".agents/skills")
    assert "Newer." in (clone / ".claude/skills/pdf/SKILL.md").read_text("utf-8")


def test_a_skill_that_left_the_lock_is_trashed_unless_edited(cli, url, as_author, as_mate):
    cli("add", url, "-p")
    as_mate(IGNORED)
    cli("sync")
    as_author()
    cli("remove", "*")
    clone = as_mate()
    write_tree(clone, {".agents/skills/xlsx/notes.md": "Mine now."})
    result = cli("sync", "--json")
    assert result.code == 0
    assert statuses(result) == {"pdf": "removed", "xlsx": "edited"}
    assert cli("remove", "xlsx").code == 1
    assert installed(clone) == ["xlsx"]
    assert len(trashed()) == 1
    assert not (clone / ".claude/skills/pdf").is_symlink()


def test_sync_takes_away_the_link_of_a_skill_that_a_pull_deleted(cli, url, as_author, as_mate):
    cli("add", url, "-p")
    as_mate(COMMITTED)
    cli("sync")
    as_author()
    cli("remove", "pdf")
    clone = as_mate()
    assert statuses(cli("sync", "--json")) == {"pdf": "removed", "xlsx": "unchanged"}
    assert os.listdir(clone / ".claude/skills") == ["xlsx"]
    assert statuses(cli("sync", "--json")) == {"xlsx": "unchanged"}


@pytest.mark.parametrize("ignore", [IGNORED, COMMITTED])
def test_a_folder_in_the_project_is_the_same_source_in_every_clone(cli, project, as_mate, ignore):
    write_tree(project, {**skills("own"), "skills/own/__pycache__/a.pyc": b"\0"})
    cli("add", "./skills", "-p")
    as_mate(ignore)
    assert cli("sync").code == 0
    for command in (("update", "--check"), ("sync", "--check"), ("add", "./skills", "-p")):
        assert statuses(cli(*command, "--json")) == {"own": "unchanged"}


def test_check_passes_on_a_machine_without_agents(cli, project, claude, url, as_mate):
    write_tree(project, {".codex/config.toml": "", ".skillctl/skills.json": '{"off": ["gone"]}'})
    cli("add", url, "-p")
    cli("off", "pdf")
    as_mate(COMMITTED, agents=())
    assert cli("sync", "--check").code == 0
    assert cli("sync", "--check", "--agent", "codex").code == 1


def test_check_counts_choices_that_sync_would_apply(cli, home, project, claude, url):
    cli("add", url, "-p")
    cli("off", "pdf", "--no-agents")
    before = everything(home.parent)
    result = cli("sync", "--check", "--json")
    assert result.code == 1
    assert result.json["error"]["code"] == "drift"
    assert [(drift["name"], drift["agent"]) for drift in result.json["drift"]] == [
        ("pdf", "claude-code")
    ]
    assert cli("sync", "--check", "--no-agents").code == 0
    assert everything(home.parent) == before
    cli("sync")
    assert cli("sync", "--check").code == 0


def test_check_never_claims_to_have_copied(cli, project, claude, url):
    cli("add", url, "-p", "--no-agents")
    result = cli("sync", "--check", "--copy", "--json")
    assert result.code == 1
    assert result.json["skills"][0]["links"][0]["status"] == "missing"


@pytest.mark.parametrize("text", ["", " \r\n"])
def test_a_blank_lock_is_damaged(cli, project, url, text):
    write_tree(project, {".skillctl/lock.json": text})
    for command in (("sync", "--check"), ("add", url, "-p")):
        assert cli(*command, "--json").json["error"]["code"] == "damaged-file"
    assert read_tree(project) == {".skillctl/lock.json": text.encode()}


def test_a_hint_names_its_scope(cli, home, project, url):
    cli("add", url)
    write_tree(home, {".agents/skills/pdf/notes.md": "Mine."})
    assert "skillctl update pdf --force --global" in cli("sync", "-g").text
    assert "skillctl restore pdf --global" in cli("remove", "pdf").text


def test_restore_applies_the_scopes_choice(cli, project, claude, url):
    cli("add", url, "-p")
    cli("remove", "pdf")
    write_tree(project, {".skillctl/skills.json": '{"off": ["pdf", "xlsx"]}'})
    assert [choice["name"] for choice in cli("restore", "pdf", "--json").json["choices"]] == ["pdf"]
    verdicts = [skill["agents"]["claude-code"] for skill in cli("list", "--json").json["skills"]]
    assert verdicts == ["manual", "on"]


def test_an_older_copy_can_be_restored(cli, home, upstream, url):
    mine = skill_text("pdf", body="Mine.\n")
    write_tree(home, {".agents/skills/pdf/SKILL.md": mine})
    cli("add", url, "--yes")
    commit(upstream, skills("pdf", body="Newer.\n"))
    cli("update", "--yes")
    assert [entry["label"] for entry in cli("restore", "--json").json["trash"]] == ["pdf", "pdf@2"]
    assert cli("restore", "pdf@2", "--yes").code == 0
    assert read_tree(home / ".agents/skills/pdf") == {"SKILL.md": mine.encode()}
    assert list(lock(home)) == ["xlsx"]
    assert len(trashed()) == 2


def test_the_copy_of_an_edited_skill_is_not_itself_an_edit(cli, home, claude, url):
    cli("add", url, "--no-agents")
    write_tree(home, {".agents/skills/pdf/notes.md": "Mine."})
    assert "differs from the lock" in cli("sync", "--copy").err
    assert (claude / "pdf/notes.md").exists()
    cli("remove", "pdf")
    assert not (claude / "pdf").exists()
    assert trashed()[0]["notes.md"] == b"Mine."


def test_a_link_that_git_checked_out_as_a_file_is_replaced(cli, home, project, claude, url):
    cli("add", url, "-p")
    commit(project)
    git(home, "clone", "-c", "core.symlinks=false", project, clone := home.parent / "clone")
    assert cli("-C", clone, "sync").code == 0
    assert has_skill(clone, "pdf")
    assert git(clone, "status", "--porcelain") == ""


def test_a_name_in_the_lock_is_no_option_in_a_hint(cli, project, url):
    cli("add", url, "-p")
    entries = {"-y": lock(project)["pdf"]}
    files = {".skillctl/lock.json": json.dumps({"skills": entries}), ".agents/skills/-y/a": ""}
    write_tree(project, files)
    assert "skillctl update --force --project -- -y" in cli("sync").text

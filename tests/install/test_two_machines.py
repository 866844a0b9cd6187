"""Two homes that share the config folder."""

import json
import shutil

import pytest

from tests.helpers import CONFIG, Link, commit, read_tree, set_home, write_skill, write_tree
from tests.install.support import installed, lock, skills, statuses, trashed
from tests.needs import needs

pytestmark = needs("config apart")


@pytest.fixture
def on(home, monkeypatch):
    """Go to the machine of this user name."""
    shared = home.parent / "shared"
    write_tree(shared, skills("notes", "live", under="dotfiles"))
    commit(shared / "dotfiles/kit", skills("tagged"))
    (shared / "config").mkdir()

    def go(name):
        there = home.parent / name
        if not there.exists():
            shutil.copytree(shared / "dotfiles", there / "dotfiles")
            write_tree(there, {CONFIG: Link(str(shared / "config"))})
            for agent in (".claude", ".codex"):
                (there / agent).mkdir()
        set_home(monkeypatch, there)
        monkeypatch.chdir(there)
        return there

    return go


def test_both_hold_the_same_skills_after_changes_on_either(cli, on, url):
    def holdings(name):
        home = on(name)
        listed = cli("list", "--json").json["skills"]
        files = {
            name: read_tree((home / ".agents/skills" / name).resolve()) for name in installed(home)
        }
        links = sorted(path.name for path in home.glob(".claude/skills/*"))
        return {skill["name"]: skill["agents"] for skill in listed}, files, links

    def catch_up(name):
        on(name)
        assert cli("sync", "-g", "--check").code == 1
        assert cli("sync", "-g").code == 0
        assert cli("sync", "-g", "--check").code == 0
        assert holdings("one") == holdings("two")
        return on(name)

    on("one")
    cli("add", url)
    cli("add", "~/dotfiles/notes")
    cli("add", "~/dotfiles/live", "--link")
    cli("add", "~/dotfiles/kit", "--ref", "main", "--agent", "claude-code")
    two = catch_up("two")
    assert (two / ".agents/skills/live").resolve() == two / "dotfiles/live"
    assert [lock(two)[name]["source"] for name in ("notes", "live", "tagged")] == [
        "~/dotfiles/notes",
        "~/dotfiles/live",
        "file://~/dotfiles/kit",
    ]
    for name in ("pdf", "notes"):
        write_tree(two, {f".agents/skills/{name}/mine.md": "Mine.\n"})
    cli("patch", "pdf", "notes")
    cli("off", "xlsx", "-g", "--agent", "codex")
    catch_up("one")
    assert holdings("one")[0]["xlsx"] == {"claude-code": "on", "codex": "off"}
    cli("remove", "pdf", "--agent", "claude-code")
    catch_up("two")
    cli("remove", "xlsx", "notes", "live", "tagged")
    one = catch_up("one")
    assert installed(one) == ["pdf"]
    assert (one / "dotfiles/live/SKILL.md").exists()
    # No block is left behind for a skill that has gone.
    cli("add", url, "-s", "xlsx")
    cli("add", "~/dotfiles/kit")
    catch_up("two")
    for name in ("xlsx", "tagged"):
        assert holdings("one")[0][name] == {"claude-code": "on", "codex": "on"}


def test_a_lock_with_absolute_paths_opens_and_becomes_portable(cli, on, url):
    home = on("one")
    cli("add", "~/dotfiles/notes")
    file = home / CONFIG / "lock.json"
    assert json.loads(file.read_text("utf-8"))["version"] > 1
    entry = lock(home)["notes"] | {"source": str(home / "dotfiles/notes")}
    file.write_bytes(old := json.dumps({"version": 1, "skills": {"notes": entry}}).encode())
    assert statuses(cli("add", "~/dotfiles/notes", "--json")) == {"notes": "unchanged"}
    cli("add", url)
    assert lock(home)["notes"]["source"] == "~/dotfiles/notes"
    cli("undo", "--yes")
    assert file.read_bytes() == old


def test_a_projects_lock_cannot_name_the_home_folder(cli, project, home):
    cli("add", write_skill(home / "dotfiles", "notes"), "-p")
    entry = lock(project)["notes"]
    assert entry["source"] == str(home / "dotfiles/notes")
    entries = {"notes": entry | {"source": "~/dotfiles/notes"}}
    write_tree(project, {".skillctl/lock.json": json.dumps({"skills": entries})})
    assert cli("sync", "--json").json["error"]["code"] == "damaged-file"


def test_only_what_is_as_skillctl_installed_it_is_trashed(cli, on, url):
    one = on("one")
    cli("add", url)
    cli("add", "~/dotfiles/live", "--link")
    write_tree(one, {".agents/skills/xlsx/mine.md": "Mine.\n"})
    write_skill(one / ".claude/skills", "own")
    (one / ".agents/skills/live").unlink()
    write_tree(one, {".agents/skills/live": Link(str(write_skill(one / "drafts", "live")))})
    on("two")
    cli("remove", "*")
    on("one")
    assert statuses(cli("sync", "--check", "--json")) == {"pdf": "unlocked"}
    planned = cli("sync", "--dry-run", "--json")
    assert (statuses(planned), trashed()) == ({"pdf": "removed"}, [])
    assert planned.json["not_in_lock"] == ["live", "own", "xlsx"]
    assert "3 skills are not in the lock file" in cli("sync").text
    assert (installed(one), len(trashed())) == (["live", "xlsx"], 1)
    cli("undo", "--yes")
    assert statuses(cli("sync", "--json")) == {"pdf": "removed"}
    cli("restore", "pdf")
    assert statuses(cli("sync", "--json")) == {}


@pytest.mark.parametrize("text", [None, "{}", "", "{", '{"skills": []}'])
def test_a_missing_or_damaged_lock_removes_nothing(cli, home, url, text):
    cli("add", url)
    file = home / CONFIG / "lock.json"
    file.unlink() if text is None else file.write_bytes(text.encode())
    assert cli("sync").code == (0 if text in (None, "{}") else 1)
    assert cli("sync", "--check").code == 1
    assert installed(home) == ["pdf", "xlsx"]


def test_a_lock_that_is_started_anew_has_lost_nothing(cli, home, url, folder):
    cli("add", url)
    (home / CONFIG / "lock.json").unlink()
    cli("add", write_skill(folder, "notes"))
    assert cli("sync", "--json").json["not_in_lock"] == ["pdf", "xlsx"]
    assert installed(home) == ["notes", "pdf", "xlsx"]

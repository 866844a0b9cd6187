"""`remove`, `restore` and the trash."""

import json
import shutil

import pytest

from tests.helpers import (
    CONFIG,
    DATA,
    commit,
    native,
    read_tree,
    skill_text,
    write_skill,
    write_tree,
)
from tests.install.support import everything, installed, lock, skills, statuses, trashed
from tests.needs import has


def test_remove_then_restore_gives_back_everything(cli, project, claude, url):
    cli("add", url, "-p")
    write_tree(project, {".agents/skills/pdf/notes.md": "Mine."})
    assert statuses(cli("sync", "--json"))["pdf"] == "edited"  # An agent's copy gets the edit.
    before = everything(project)
    assert statuses(cli("remove", "pdf", "--json")) == {"pdf": "removed"}
    assert installed(project) == list(lock(project)) == ["xlsx"]
    assert statuses(cli("restore", "pdf", "--json")) == {"pdf": "restored"}
    assert everything(project) == before
    assert trashed() == []
    assert (project / ".agents/skills/pdf/scripts/run.sh").stat().st_mode & 0o100 or not has(
        "modes"
    )


def test_only_the_named_scope_is_touched(cli, home, project, url):
    cli("add", url, "-g")
    cli("add", url, "-p")
    assert cli("remove", "pdf", "--json").json["error"]["code"] == "ambiguous-scope"
    assert cli("remove", "pdf", "-g").code == 0
    assert installed(home) == ["xlsx"]
    assert installed(project) == ["pdf", "xlsx"]
    assert "use --project" in cli("remove", "pdf", "-g").err
    assert cli("remove", "pdf").code == 0
    assert cli("restore", "pdf", "--json").json["error"]["code"] == "ambiguous-scope"
    cli("restore", "pdf", "-g")
    assert installed(home) == ["pdf", "xlsx"]
    assert installed(project) == ["xlsx"]


def test_the_authors_own_folders_are_left_alone(cli, project):
    own = {**skills("pdf"), ".claude/skills/pdf/notes.txt": "No skill."}
    write_tree(project, own)
    cli("add", "skills/pdf", "-p")
    assert cli("remove", "pdf").code == 0
    assert set(read_tree(project)) == {*own, ".skillctl/lock.json"}


@pytest.mark.parametrize("file", ["SKILL.md", "notes.txt"])
def test_what_skillctl_did_not_install_is_refused(cli, project, url, file):
    cli("add", url, "-p")
    write_tree(project, {f".agents/skills/mine/{file}": skill_text("mine")})
    result = cli("remove", "pdf", "mine", "--yes")
    assert result.code == 1
    assert installed(project) == ["mine", "pdf", "xlsx"]
    assert str(project / ".agents/skills/mine") in result.err
    assert "skillctl off mine" in result.err


@pytest.mark.parametrize("name", ["pfd", "..", "../pdf", "x/../pdf", ""])
def test_an_unknown_name_removes_nothing(cli, home, url, name):
    cli("add", url)
    assert cli("remove", name).code == 1
    assert installed(home) == ["pdf", "xlsx"]


def test_globs_and_a_missing_folder(cli, home, claude, url):
    cli("add", url)
    shutil.rmtree(home / ".agents/skills/pdf")
    last_copies = (claude / "pdf").is_dir()
    assert cli("remove", "*").code == 0
    assert installed(home) == []
    assert lock(home) == {}
    assert read_tree(claude) == {}
    assert len(trashed()) == 1 + last_copies


def test_the_scopes_choice_and_the_agents_settings_are_reset(cli, home, claude, folder):
    settings = {
        ".claude/settings.json": b'{\n  "model": "opus"\n}\n',
        ".codex/config.toml": b"# Mine\n",
    }
    write_tree(home, settings)
    cli("add", write_tree(folder, {"SKILL.md": skill_text("My-Charts")}))
    assert cli("off", "My-Charts").code == 0
    assert "forgot that My-Charts was turned on or off globally" in cli("remove", "My-Charts").text
    assert {path: (home / path).read_bytes() for path in settings} == settings
    assert "Charts" not in (home / f"{CONFIG}/skills.json").read_text("utf-8")


def test_a_damaged_state_file_stops_it_before_anything_moves(cli, home, url):
    cli("add", url)
    write_tree(home, {f"{CONFIG}/skills.json": "{"})
    assert cli("remove", "pdf").code == 1
    assert installed(home) == ["pdf", "xlsx"]


@pytest.mark.parametrize("command", [["remove", "xlsx"], ["restore", "pdf"]])
def test_a_dry_run_writes_nothing(cli, home, claude, url, command):
    cli("add", url)
    cli("remove", "pdf")
    cli("off", "xlsx")
    before = everything(home)
    assert f"would {command[0]}" in cli(*command, "--dry-run").out
    assert everything(home) == before


def test_restoring_over_something_asks_and_trashes_that_too(cli, home, upstream, url):
    mine = read_tree(write_skill(home / ".agents/skills", "pdf", body="My own work.\n"))
    cli("add", url, "-s", "pdf", "-y")
    assert cli("restore", "pdf", "--json").json["error"]["code"] == "needs-consent"
    assert cli("restore", "pdf", "-y").code == 0
    assert read_tree(home / ".agents/skills/pdf") == mine
    assert lock(home) == {}
    assert trashed() == [read_tree(upstream / "skills/pdf")]


def test_the_newest_copy_comes_back(cli, home, upstream, url):
    for body in ("First.\n", "Second.\n"):
        head = commit(upstream, skills("pdf", body=body))
        cli("add", url, "-s", "pdf")
        cli("remove", "pdf")
    cli("restore", "pdf")
    assert lock(home)["pdf"]["commit"] == head


def test_only_what_git_can_give_back_expires(cli, home, folder, url):
    cli("add", url)
    cli("add", write_tree(folder, skills("local", "other")))
    write_tree(home, {".agents/skills/xlsx/notes.md": "Mine."})
    cli("remove", "pdf", "xlsx", "local")
    items = cli("restore", "--json").json["trash"]
    assert [item["name"] for item in items if item["expires_at"]] == ["pdf"]
    assert "for good" in cli("restore").out
    for file in home.glob(f"{DATA}/trash/*/record.json"):
        record = json.loads(file.read_text("utf-8"))
        past = {key: "2001-01-01T00:00:00+00:00" for key in ("at", "expires") if record[key]}
        file.write_bytes(json.dumps(record | past).encode())
    cli("remove", "other")
    left = {item["name"] for item in cli("restore", "--json").json["trash"]}
    assert left == {"xlsx", "local", "other"}


def test_an_empty_trash(cli):
    assert cli("restore").out == "The trash is empty.\n"
    assert cli("restore", "pdf").code == 1


def test_the_trash_tells_an_edited_copy_from_a_clean_one(cli, home, project, url):
    cli("add", url)
    write_tree(home, {".agents/skills/pdf/notes.md": "Mine."})
    cli("remove", "*")
    edited = {item["name"]: item["edited"] for item in cli("restore", "--json").json["trash"]}
    assert edited == {"pdf": True, "xlsx": False}
    assert "pdf edited" in cli("restore").text
    assert "use --global" in cli("restore", "pdf", "-p").text


def test_the_question_says_that_the_source_differs(cli, folder, url):
    cli("add", url)
    write_tree(folder, skills("pdf", body="Another.\n"))
    assert f"already has pdf (from {url})" in cli("add", folder).text


def test_the_trash_says_where_each_skill_is_from_and_fits_the_screen(cli, folder):
    name = "a-skill-with-a-name-that-fills-half-the-screen"
    cli("add", write_tree(folder, skills(name)))
    cli("remove", name)
    heading, row = cli("restore").out.splitlines()[:2]
    assert heading.startswith(native("From ~/.agents/skills on "))
    assert heading.endswith(", kept for good")
    assert row == f"  {name}  installed from a folder"

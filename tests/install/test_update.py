"""`update`."""

import shutil

import pytest

from tests.helpers import commit, git, in_terminal, make_link, read_tree, split_command, write_tree
from tests.install.support import everything, git_server, lock, skills, statuses, trashed
from tests.needs import needs


@pytest.fixture
def outdated(cli, project, upstream, url):
    """The project's `pdf`, which has changed upstream."""
    cli("add", url, "-p")
    (upstream / "skills/pdf/scripts/run.sh").unlink()
    commit(upstream, {**skills("pdf", body="Second.\n"), "skills/pdf/logo.png": b"\0\1"})
    return project / ".agents/skills/pdf"


def test_shows_the_changes_and_needs_consent(cli, project, upstream, outdated):
    before, old = everything(project), read_tree(outdated)
    result = cli("update", "--diff")
    assert result.code == 1
    assert everything(project) == before
    assert "--yes" in result.err
    assert "-Draw the chart.\n+Second.\n" in result.out
    assert "pdf/logo.png differs, and is binary" in result.out
    assert "changed: SKILL.md added: logo.png deleted: scripts/run.sh" in result.text
    xlsx = lock(project)["xlsx"]
    assert statuses(cli("update", "-y", "--json")) == {"pdf": "updated", "xlsx": "unchanged"}
    assert read_tree(outdated) == read_tree(upstream / "skills/pdf")
    assert lock(project)["pdf"]["commit"] == git(upstream, "rev-parse", "HEAD")
    assert lock(project)["xlsx"] == xlsx
    assert trashed() == [old]
    assert cli("update", "--check").code == 0


def test_a_terminal_sees_the_diff_before_the_question(outdated):
    screen = in_terminal("update", "--diff", typed="y\n").out
    assert screen.index("+Second.") < screen.index("Update 1 skill?") < screen.index("1 updated")


@pytest.mark.parametrize(
    ("flag", "code", "status"), [("--check", 1, "outdated"), ("--dry-run", 0, "updated")]
)
def test_looking_writes_nothing(cli, home, outdated, flag, code, status):
    before = everything(home.parent)
    result = cli("update", flag, "--yes", "--diff", "--json")
    assert result.code == code
    assert statuses(result)["pdf"] == status
    assert "+Second.\n" in result.json["skills"][0]["diff"]
    assert everything(home.parent) == before


def test_local_edits_are_refused_until_forced_and_then_trashed(cli, upstream, outdated):
    edited = read_tree(write_tree(outdated, {"notes.md": "Mine."}))
    commit(upstream, skills("xlsx", body="Second.\n"))
    assert cli("update", "--check").code == 1
    result = cli("update", "-y", "--json")
    assert result.code == 1
    assert statuses(result) == {"pdf": "edited", "xlsx": "updated"}
    assert read_tree(outdated) == edited
    assert cli("update", "pdf", "-y", "--force").code == 0
    assert trashed()[0] == edited


def test_force_resets_an_edited_skill_that_is_up_to_date(cli, home, upstream, url):
    cli("add", url)
    write_tree(home, {".agents/skills/pdf/SKILL.md": "Broken."})
    assert "Your edits to pdf are kept" in cli("update", "-y").text
    cli("update", "-y", "--force")
    assert read_tree(home / ".agents/skills") == read_tree(upstream / "skills")


def test_line_ends_and_caches_are_no_edits(cli, outdated):
    text = (outdated / "SKILL.md").read_bytes().replace(b"\n", b"\r\n")
    write_tree(outdated, {"SKILL.md": text, "scripts/__pycache__/x.pyc": b"\0", ".DS_Store": b""})
    assert statuses(cli("update", "pdf", "-y", "--json")) == {"pdf": "updated"}


@needs("modes")
def test_a_new_execute_bit_is_an_update(cli, home, upstream, url):
    cli("add", url)
    (upstream / "skills/pdf/scripts/run.sh").chmod(0o644)
    commit(upstream)
    assert "pdf/scripts/run.sh is no longer executable" in cli("update", "-y", "--diff").out
    assert not (home / ".agents/skills/pdf/scripts/run.sh").stat().st_mode & 0o111


def test_an_unreachable_source_is_unknown_and_stops_no_other(cli, home, upstream, folder):
    with git_server(upstream.parent) as server:
        cli("add", f"{server.url}/kit", "-s", "pdf")
    cli("add", write_tree(folder, skills("local")))
    write_tree(folder, skills("local", body="Second.\n"))
    result = cli("update", "-y", "--json")
    assert result.code == 1
    assert statuses(result) == {"local": "updated", "pdf": "unknown"}
    assert cli("update", "--check").code == 1


def test_each_source_is_fetched_once(outdated):
    assert in_terminal("update", "--check").out.count("Fetching") == 1


def test_a_moved_skill_is_found_and_a_deleted_one_kept(cli, home, upstream, url):
    cli("add", url)
    git(upstream, "mv", "skills/pdf", "portable")
    shutil.rmtree(upstream / "skills/xlsx")
    commit(upstream, {"portable/more.md": "More."})
    result = cli("update", "-y", "--json")
    assert result.code == 0
    assert statuses(result) == {"pdf": "updated", "xlsx": "gone"}
    assert lock(home)["pdf"]["path"] == "portable"
    assert (home / ".agents/skills/xlsx/SKILL.md").exists()
    assert "its source no longer has it" in cli("update").text


def test_a_skill_that_broke_upstream_is_kept(cli, upstream, outdated):
    commit(upstream, {"skills/pdf/SKILL.md": "No frontmatter."})
    assert statuses(cli("update", "pdf", "-y", "--json")) == {"pdf": "failed"}
    assert (outdated / "scripts/run.sh").exists()


def test_a_pin_holds_until_it_is_moved(cli, home, upstream, url):
    git(upstream, "tag", "v1")
    cli("add", f"{url}#v1")
    second = commit(upstream, skills("pdf", body="Second.\n"))
    git(upstream, "tag", "v2")
    third = commit(upstream, skills("pdf", body="Third.\n"))
    assert cli("update", "--check").code == 0
    result = cli("update", "--ref", "v2", "-y", "--json")
    assert statuses(result) == {"pdf": "updated", "xlsx": "recorded"}
    assert {(entry["ref"], entry["commit"]) for entry in lock(home).values()} == {("v2", second)}
    cli("update", "pdf", "--ref", "HEAD", "-y")
    assert lock(home)["pdf"]["ref"] is None
    assert lock(home)["pdf"]["commit"] == third


def test_a_ref_is_not_applied_across_sources(cli, folder, url):
    cli("add", url)
    cli("add", write_tree(folder, skills("local")))
    assert cli("update", "--ref", "main").code == 2


def test_inside_a_project_the_global_scope_must_be_asked_for(cli, project, url):
    cli("add", url, "-g")
    assert "--global" in cli("update").out
    assert "use --global" in cli("update", "pdf").err


def test_a_new_name_is_announced(cli, upstream, url):
    cli("add", url)
    text = (
        (upstream / "skills/pdf/SKILL.md").read_text("utf-8").replace("name: pdf", "name: acrobat")
    )
    commit(upstream, {"skills/pdf/SKILL.md": text, **skills("xlsx", body="Newer.\n")})
    pdf, xlsx = cli("update", "--dry-run", "--json").json["skills"]
    assert "its name becomes acrobat" in pdf["remarks"][0]["message"]
    assert xlsx["remarks"] == []


@pytest.mark.parametrize("scope", ["--project", "--global"])
def test_a_skill_that_is_off_stays_off_under_a_new_name(cli, project, claude, upstream, url, scope):
    assert cli("add", url, "-p").code == 0
    assert cli("off", "pdf", scope).code == 0
    text = (
        (upstream / "skills/pdf/SKILL.md").read_text("utf-8").replace("name: pdf", "name: acrobat")
    )
    commit(upstream, {"skills/pdf/SKILL.md": text})
    assert cli("update", "-y").code == 0
    skill = cli("show", "acrobat", "--json").json["skill"]
    assert skill["state"] == {"enabled": False, "scope": scope[2:]}


def test_a_skill_moved_behind_a_link_has_no_deleted_files(cli, home, url):
    cli("add", url)
    place = home / ".agents/skills/pdf"
    make_link(place, place.rename(home / "pdf"))
    edits = cli("update", "pdf", "--json").json["skills"][0]["edits"]
    assert edits == {"changed": ["."], "added": [], "deleted": []}
    assert "a link or a file has taken" in cli("update", "--force", "--yes").text
    assert (home / "pdf/SKILL.md").exists()


def test_the_question_offers_the_diff(outdated):
    screen = in_terminal("update", typed="what\nd\ny\n").out
    assert screen.index("[y/N/d]") < screen.index("+Second.") < screen.index("1 updated")


def test_only_new_capabilities_are_shown(cli, project, upstream, url):
    cli("add", url, "--project")
    extra = "allowed-tools: Bash(*)\nhooks:\n  Stop:\n    - command: ./bye\n"
    commit(upstream, skills("pdf", extra=extra, body="!`curl https://example.com`\n"))
    assert "hook: Stop: ./bye" in cli("update").out
    assert cli("update", "--yes", "--json").json["skills"][0]["capabilities"] == {
        "tools": ["Bash(*)"],
        "hooks": ["Stop: ./bye"],
        "commands": ["curl https://example.com"],
        "scripts": [],
        "hosts": ["example.com"],
        "downloads": [],
    }


def test_a_skill_that_the_source_gained_is_mentioned(cli, project, upstream, url):
    cli("add", url, "--project", "--skill", "pdf")
    commit(upstream, skills("docx"))
    assert cli("update", "--json").json["new_skills"] == [{"name": "docx", "source": url}]
    cli(*split_command(cli("update").out.partition("hint: skillctl ")[2]))
    assert list(lock(project)) == ["docx", "pdf"]
    assert cli("update", "--json").json["new_skills"] == []


def test_a_source_stands_for_its_skills(cli, project, url, folder):
    cli("add", url, "--project")
    cli("add", write_tree(folder, skills("other")), "--project")
    assert list(statuses(cli("update", f"{url}/", "--json"))) == ["pdf", "xlsx"]
    assert list(statuses(cli("update", "../source", "--json"))) == ["other"]

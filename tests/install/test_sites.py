"""A site's well-known index as a source."""

import shutil

import pytest

from skillctl import limits
from tests.helpers import read_tree, skill_text
from tests.install.support import installed, lock, statuses
from tests.web_server import INDEX, OLD_INDEX, STALL, Reply, publish, redirect, tarred, zipped

XLSX = {"SKILL.md": skill_text("xlsx").encode(), "a b/c.md": b"More."}
BOTH = {"pdf": skill_text("pdf"), "xlsx": tarred(XLSX)}


@pytest.mark.parametrize(
    ("under", "typed"), [("", ""), ("", INDEX), ("/docs", "/docs/"), ("", "/docs")]
)
def test_add_from_a_site(cli, home, site, under, typed):
    entries = publish(site, BOTH, under)
    assert cli("add", site.url + typed).code == 0
    assert read_tree(home / ".agents/skills/xlsx") == XLSX
    assert lock(home)["pdf"]["source"] == site.url + under + INDEX
    assert f"sha256:{lock(home)['pdf']['sha256']}" == entries[0]["digest"]


def test_the_older_version_after_a_redirect(cli, home, site):
    site.pages = {
        INDEX: "<html>",
        OLD_INDEX: redirect("/new/index.json"),
        "/new/index.json": {"skills": [{"name": "xlsx", "files": list(XLSX)}]},
        "/new/xlsx/SKILL.md": XLSX["SKILL.md"],
        "/new/xlsx/a%20b/c.md": XLSX["a b/c.md"],
    }
    cli("add", site.url)
    assert read_tree(home / ".agents/skills/xlsx") == XLSX
    site.pages["/new/xlsx/a%20b/c.md"] = "Changed."
    assert statuses(cli("update", site.url, "--yes", "--json")) == {"xlsx": "updated"}


def test_update_and_sync_download_only_what_is_locked(cli, project, site):
    publish(site, BOTH)
    cli("add", f"{site.url}/.well-known/agent-skills/pdf/SKILL.md", "--project")
    publish(site, BOTH | {"pdf": zipped({"SKILL.md": skill_text("pdf", body="New.")})})
    site.asked.clear()
    assert statuses(cli("update", "--yes", "--json")) == {"pdf": "updated"}
    shutil.rmtree(project / ".agents")
    assert statuses(cli("sync", "--json")) == {"pdf": "installed"}
    assert {path for path, _ in site.asked} == {INDEX, "/files/pdf"}


def test_update_names_the_sites_other_skills(cli, site):
    publish(site, {"pdf": BOTH["pdf"]})
    cli("add", site.url)
    publish(site, BOTH)
    assert "also offers xlsx" in cli("update").text


def test_show_from_a_site(cli, site):
    publish(site, BOTH)
    assert cli("show", "xlsx", "--from", site.url, "--file", "a b/c.md").out.strip() == "More."


@pytest.mark.parametrize(
    ("fields", "code"),
    [
        ({"digest": "sha256:" + "0" * 64}, "hash-mismatch"),
        ({"digest": None}, "bad-reply"),
        ({"url": "/absent"}, "not-found"),
        ({"url": "file:///SKILL.md"}, "bad-source"),
        ({"type": "archive"}, "bad-source"),
    ],
)
def test_a_bad_entry_is_an_error_and_stops_no_other(cli, home, site, fields, code):
    publish(site, BOTH)[0].update(fields)
    assert cli("add", site.url + INDEX, "--json").json["error"]["code"] == code
    assert installed(home) == ["xlsx"]


def test_an_update_with_a_wrong_digest_keeps_the_skill(cli, home, site):
    publish(site, BOTH)
    cli("add", site.url + INDEX)
    site.pages["/files/pdf"] = skill_text("pdf", body="Swapped.")
    assert cli("update", "--yes", "--json").json["error"]["code"] == "hash-mismatch"
    assert (home / ".agents/skills/pdf/SKILL.md").read_text("utf-8") == BOTH["pdf"]


def test_an_unknown_type_is_only_reported(cli, site):
    publish(site, BOTH)[0]["type"] = "bundle"
    result = cli("add", site.url + INDEX)
    assert result.code == 0
    assert "does not know its type, bundle" in result.text


@pytest.mark.parametrize(
    ("page", "code"),
    [
        (Reply(404), "not-found"),
        (Reply(429), "rate-limited"),
        ("<html>", "bad-reply"),
        ([], "bad-reply"),
        ({"$schema": "9.0", "skills": []}, "newer-version"),
        ({"skills": [{"name": "../x", "files": ["SKILL.md"]}]}, "bad-reply"),
        ({"skills": [{"name": "x", "files": ["SKILL.md", "../../y"]}]}, "unsafe-path"),
        ({"skills": []}, "no-skills"),
    ],
)
def test_a_bad_index(cli, home, site, page, code):
    site.pages[INDEX] = page
    assert cli("add", site.url, "--json").json["error"]["code"] == code
    assert installed(home) == []


def test_a_stalled_index(cli, site, monkeypatch):
    monkeypatch.setenv("SKILLCTL_GIT_TIMEOUT", "0.2")
    site.pages[INDEX] = STALL
    assert cli("add", site.url + INDEX, "--json").json["error"]["code"] == "timeout"


def test_downloads_stop_at_the_limit_while_an_earlier_one_stalls(cli, site, monkeypatch):
    monkeypatch.setattr(limits, "UNPACKED_BYTES", 100)
    monkeypatch.setenv("SKILLCTL_GIT_TIMEOUT", "1")
    publish(site, {f"s{n}": skill_text(f"s{n}") for n in range(40)})
    site.pages["/files/s0"] = STALL
    assert "passes the limit" in cli("add", site.url + INDEX).err
    assert len(site.asked) < 20

"""Addresses as people find them: one SKILL.md, a download with no ending, a host's page."""

import shutil
from hashlib import sha256

import pytest

from skillctl.env import Env
from skillctl.sources import parse_source
from skillctl.sources.archive import ArchiveSource
from tests.helpers import commit, git, read_tree, skill_text
from tests.install.support import installed, lock, skills, stand_in, statuses
from tests.web_server import publish, zipped

PDF = zipped(skills("pdf"))


@pytest.mark.parametrize("path", ["/docs/pdf/SKILL.md", "/skill.md"])
def test_one_skill_file_on_a_site(cli, project, site, path):
    site.pages[path] = skill_text("pdf")
    assert statuses(cli("add", site.url + path, "--project", "--json")) == {"pdf": "installed"}
    site.pages[path] = newer = skill_text("pdf", body="Newer.\n")
    assert statuses(cli("update", "--yes", "--json")) == {"pdf": "updated"}
    shutil.rmtree(project / ".agents")
    assert cli("sync").code == 0
    assert read_tree(project / ".agents/skills") == {"pdf/SKILL.md": newer.encode()}


def test_a_page_about_the_file_is_not_installed(cli, home, site):
    site.pages["/pdf/SKILL.md"] = "<!DOCTYPE html><title>Sign in</title>"
    error = cli("add", f"{site.url}/pdf/SKILL.md", "--json").json["error"]
    assert "is a web page" in error["message"]
    assert installed(home) == []


@pytest.mark.parametrize("query", ["", "?version=2"])
def test_an_archive_with_no_ending(cli, home, site, query):
    site.pages["/get/kit"] = PDF
    publish(site, {"other": skill_text("other")})
    assert statuses(cli("add", f"{site.url}/get/kit{query}", "--json")) == {"pdf": "installed"}
    assert statuses(cli("update", "--json")) == {"pdf": "unchanged"}


def test_a_damaged_archive_with_no_ending_is_named_as_such(cli, site):
    site.pages["/get/kit"] = PDF[:-30]
    assert "is damaged" in cli("add", f"{site.url}/get/kit", "--json").json["error"]["message"]


def test_a_repositorys_page_with_an_unknown_parameter_installs_nothing(cli, home, site):
    site.pages["/team/kit"] = "<html>"
    assert "--ref" in cli("add", f"{site.url}/team/kit?branch=v1", "--json").json["error"]["hint"]
    assert installed(home) == []


@pytest.mark.parametrize(
    "url",
    [
        "https://gist.githubusercontent.com/ann/1f/raw/2e/SKILL.md",
        "https://github.com/team/kit/zipball/main",
        "https://github.com/team/kit/releases/download/v1/kit",
        "https://gitlab.com/api/v4/projects/7/repository/archive?sha=v1",
    ],
)
def test_downloads_on_a_git_host(url):
    assert parse_source(Env.from_process(), url) == ArchiveSource(url)


@pytest.fixture
def tagged(home, upstream):
    """The commit of v1.0.0, which is not the newest."""
    git(upstream, "tag", "v1.0.0")
    commit(upstream, skills("pdf", body="Newer.\n"))
    for host in ("github.com", "bitbucket.org", "codeberg.org", "raw.githubusercontent.com"):
        folder = upstream.parent.parent.as_uri()
        git(home, "config", "--global", "--add", f"url.{folder}/.insteadOf", f"https://{host}/")
    return git(upstream, "rev-parse", "v1.0.0")


@pytest.mark.parametrize(
    "typed",
    [
        "https://raw.githubusercontent.com/team/kit/v1.0.0/skills/pdf/SKILL.md",
        "https://raw.githubusercontent.com/team/kit/refs/tags/v1.0.0/skills/pdf/SKILL.md",
        "https://bitbucket.org/team/kit/src/v1.0.0/skills/pdf/",
        "https://bitbucket.org/team/kit/src/v1.0.0/skills/pdf/SKILL.md?at=v1.0.0",
        "https://codeberg.org/team/kit/src/tag/v1.0.0/skills/pdf",
        "https://codeberg.org/team/kit/raw/tag/v1.0.0/skills/pdf/SKILL.md",
        "team/kit/skills/pdf@v1.0.0",
    ],
)
def test_a_page_of_a_repository_gives_the_whole_skill(cli, home, tagged, typed):
    assert statuses(cli("add", typed, "--json")) == {"pdf": "installed"}
    entry = lock(home)["pdf"]
    assert (entry["commit"], sorted(entry["files"])) == (tagged, ["SKILL.md", "scripts/run.sh"])


@pytest.mark.parametrize("typed", ["team/kit@v1.0.0", "https://github.com/team/kit@v1.0.0"])
def test_a_version_after_an_at_sign_is_a_ref(cli, home, tagged, typed):
    assert statuses(cli("add", typed, "--json")) == {"pdf": "installed", "xlsx": "installed"}
    assert (lock(home)["pdf"]["ref"], lock(home)["pdf"]["commit"]) == ("v1.0.0", tagged)


def test_a_branch_after_an_at_sign_gets_the_right_spelling(cli, home, upstream):
    stand_in(home, "https://github.com/", upstream.parent.parent)
    assert "--ref main" in cli("add", "team/kit@main", "--json").json["error"]["hint"]


@pytest.mark.parametrize("path", ["/kit.zip", "/get/kit"])
def test_a_digest_pins_an_archive(cli, home, site, path):
    pinned = f"{site.url}{path}#sha256={sha256(PDF).hexdigest()}"
    site.pages[path] = PDF
    assert statuses(cli("add", pinned, "--json")) == {"pdf": "installed"}
    assert statuses(cli("update", "--json")) == {"pdf": "unchanged"}
    before = read_tree(home / ".agents")
    site.pages[path] = zipped(skills("pdf", body="Other.\n"))
    for args in (["update"], ["add", pinned]):
        assert cli(*args, "--yes", "--json").json["error"]["code"] == "hash-mismatch"
    assert read_tree(home / ".agents") == before

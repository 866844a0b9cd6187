"""The manifests of Agent Plugins, Codex and Cursor, a marketplace's archives, and needs."""

from hashlib import sha256

import pytest

from tests.helpers import commit, write_tree
from tests.install.support import installed, skills, statuses
from tests.web_server import as_bytes, zipped

SCHEMA = "https://agent-plugins.org/schemas/1.0.0/plugin.schema.json"
PORTABLE = as_bytes({"$schema": SCHEMA, "name": "kit"})
CLAUDE = ".claude-plugin/marketplace.json"
CODEX = ".agents/plugins/marketplace.json"
CURSOR = ".cursor-plugin/marketplace.json"
DRAFTS = skills("example", under="examples") | skills("draft", under="skills/drafts")


def listing(file, *sources, **fields):
    plugins = [{"name": f"p{n}", "source": source, **fields} for n, source in enumerate(sources)]
    return {file: as_bytes({"name": "market", "plugins": plugins})}


@pytest.mark.parametrize(
    "files",
    [
        {"plugin.json": PORTABLE},
        {"plugin.json": PORTABLE, ".claude-plugin/plugin.json": '{"name": "kit"}'},
        {"plugin.json": PORTABLE} | listing(CODEX, {"source": "url", "url": "./"}),
    ],
)
def test_a_portable_plugin_has_only_the_children_of_skills(cli, home, folder, files):
    commit(folder, files | skills("one") | DRAFTS)
    assert statuses(cli("add", folder.as_uri(), "--json")) == {"one": "installed"}


@pytest.mark.parametrize("text", ['{"name": "panel", "type": "app"}', "not JSON"])
def test_another_programs_plugin_json_says_nothing(cli, home, folder, text):
    result = cli("add", write_tree(folder, {"plugin.json": text} | skills("one") | DRAFTS))
    assert installed(home) == ["draft", "example", "one"]
    assert "plugin.json" not in result.text


@pytest.mark.parametrize(
    "files",
    [
        listing(CODEX, {"source": "local", "path": "./kit"}),
        listing(CODEX, "./kit"),
        listing(CURSOR, "kit"),
        listing(CLAUDE, "./kit") | listing(CURSOR, "examples"),
    ],
)
def test_a_marketplace_says_what_is_published(cli, home, folder, files):
    write_tree(folder, files | skills("one", under="kit/skills") | DRAFTS)
    assert statuses(cli("add", folder, "--json")) == {"one": "installed"}


def test_a_plugin_that_codex_does_not_offer_is_held_back(cli, folder):
    plugins = [
        {"name": "kit", "source": "./kit"},
        {"name": "soon", "source": "./examples", "policy": {"installation": "NOT_AVAILABLE"}},
    ]
    files = {CODEX: as_bytes({"plugins": plugins})} | skills("one", under="kit/skills") | DRAFTS
    assert statuses(cli("add", write_tree(folder, files), "--json")) == {"one": "installed"}


def test_a_remote_plugin_of_cursor_is_named(cli, folder):
    write_tree(folder, listing(CURSOR, "https://github.com/team/far") | skills("one"))
    (item,) = cli("add", folder, "--json").json["left_out"]
    assert item["add"] == ["team/far"]


@pytest.mark.parametrize("path", ["/kit.zip", "/get/kit"])
def test_an_archive_plugin_is_checked_against_its_digest(cli, home, folder, site, path):
    data = zipped(skills("far"))
    source = {"source": "archive", "url": site.url + path, "sha256": sha256(data).hexdigest()}
    write_tree(folder, listing(CLAUDE, source) | skills("near"))
    (item,) = cli("add", folder, "--json").json["left_out"]
    site.pages[path] = zipped(skills("far", body="Swapped.\n"))
    assert cli("add", *item["add"], "--json").json["error"]["code"] == "hash-mismatch"
    assert installed(home) == ["near"]
    site.pages[path] = data
    assert statuses(cli("add", *item["add"], "--json")) == {"far": "installed"}


def test_a_malformed_digest_gives_no_command(cli, folder):
    source = {"source": "archive", "url": "https://a.invalid/kit.zip", "sha256": "abc"}
    write_tree(folder, listing(CLAUDE, source) | skills("near"))
    (item,) = cli("add", folder, "--json").json["left_out"]
    assert not item.get("add")


@pytest.mark.parametrize(
    "body",
    [
        "You MUST read [the rules](../b/SKILL.md) first.",
        "You MUST read [the rules for logging in](../b/SKILL.md) first.",
        "动手前 MUST 用工具读取 [`../b/SKILL.md`](../b/SKILL.md)。",
    ],
)
def test_a_skill_that_must_be_read_first_comes_along(cli, home, folder, body):
    commit(folder, skills("a", body=body) | skills("b", "c"))
    assert cli("add", folder.as_uri(), "-s", "a", "--with-needed").code == 0
    assert installed(home) == ["a", "b"]

import json

import pytest

from tests.helpers import commit, skill_text

MARKET, PLUGIN = ".claude-plugin/marketplace.json", ".claude-plugin/plugin.json"


def skills(*folders):
    return {f"{path}/SKILL.md": skill_text(path.rpartition("/")[2]) for path in folders}


def market(*plugins):
    return json.dumps({"name": "shop", "plugins": plugins}, indent=1)


@pytest.mark.parametrize(
    ("file", "text", "line", "words"),
    [
        (MARKET, '{\n"name": "shop"\n"plugins": []}', 3, "is not JSON: Expecting ',' delimiter"),
        (".codex-plugin/plugin.json", "[]", None, "is not a JSON object"),
        (".agents/plugins/marketplace.json", '{"plugin": []}', None, 'called "plugins"'),
        (MARKET, market({"name": "kit", "sorce": "./"}), None, 'gives kit no "source"'),
        (MARKET, market({"name": "kit", "source": "./kti"}), 6, "lists ./kti, and there is no"),
        (PLUGIN, '{"skills": ["./skills/a", "./skills/z"]}', 1, "lists ./skills/z, and"),
        ("plugin.json", '{"$schema": "https://agent-plugins.org/schemas/1",', 1, "is not JSON"),
    ],
)
def test_a_faulty_manifest(doctor, project, file, text, line, words):
    (found,) = doctor({file: text, **skills("skills/a")})
    assert (found["rule"], found["path"], found["line"]) == ("manifest", str(project / file), line)
    assert words in found["message"]
    assert "line" not in found["message"]
    assert doctor({}, file, "--allow-empty") == [found]


@pytest.mark.parametrize(
    "manifests",
    [
        {MARKET: market({"name": "kit", "source": "./", "skills": ["./skills/a"]})},
        {PLUGIN: '{"skills": ["./skills/a"]}'},
        {PLUGIN: '{"skills": ["./skills/a"]}', MARKET: market({"name": "kit", "source": "./"})},
    ],
)
def test_unpublished_skills_are_those_that_add_leaves_out(cli, doctor, project, manifests):
    (found,) = doctor({**manifests, **skills("skills/a", "skills/b", "skills/more/c")})
    assert found["path"] == str(project / next(iter(manifests)))
    assert found["message"].endswith("does not publish the skill skills/b; also skills/more/c")
    added = cli("add", project, "--global", "--yes", "--dry-run", "--json").json
    assert [skill["name"] for skill in added["skills"]] == ["a"]


@pytest.mark.parametrize("parent", ["", "plugins/"])
def test_a_plugin_that_the_marketplace_forgot(doctor, parent):
    files = {
        MARKET: market({"name": "one", "source": f"./{parent}one"}),
        f"{parent}two/{PLUGIN}": "{}",
        **skills(f"{parent}one/skills/a", f"{parent}two/skills/b"),
    }
    (found,) = doctor(files)
    assert found["message"].endswith(f"the skill {parent}two/skills/b")


def test_a_copy_of_a_skill_that_is_published_from_a_dot_folder(doctor):
    files = {
        MARKET: market(*({"name": name, "source": f"./plugins/{name}"} for name in ("one", "two"))),
        f"plugins/one/{PLUGIN}": '{"skills": "./.agents/skills"}',
        **skills("plugins/one/.agents/skills/a", "plugins/one/agent/skills/a"),
        **skills("plugins/two/skills/b"),
    }
    assert doctor(files, "--rule", "manifest") == []
    (found,) = doctor(skills("plugins/one/agent/skills/c"), "--rule", "manifest")
    assert found["message"].endswith("the skill plugins/one/agent/skills/c")


def test_a_typo_is_not_listed_among_the_unpublished_skills(doctor, project):
    commit(project, {PLUGIN: '{"skills": ["./skills/a"]}', **skills("skills/a", "skills/b")})
    left_out, typo = doctor({PLUGIN: '{"skills": ["./skills/a", "./skills/z"]}'})
    assert left_out["message"] == "plugin.json does not publish the skill skills/b"
    assert typo["message"] == "plugin.json lists ./skills/z, and there is no such folder"
    assert left_out["key"] != typo["key"]
    assert doctor({}, "--base", "HEAD") == [typo]


def test_one_more_unpublished_skill_is_new(doctor, project):
    commit(project, {PLUGIN: '{"skills": ["./skills/a"]}', **skills("skills/a", "skills/b")})
    assert doctor({"README.md": ""}, "--base", "HEAD") == []
    (found,) = doctor(skills("skills/c"), "--base", "HEAD")
    assert found["message"].endswith("does not publish the skill skills/c")


def test_what_is_no_fault_of_a_manifest(doctor):
    remote = {"name": "far", "source": {"source": "github", "repo": "acme/far"}}
    own = {"name": "kit", "source": "./", "skills": "./skills/a"}
    files = {
        MARKET: market(own, remote, {"name": "crew", "source": "./crew"}),
        "crew/.codex-plugin/plugin.json": '{"skills": "./skills/"}',
        "crew/agents/helper.md": "",
        "editor/plugin.json": "// another program's file",
        "tests/broken/.claude-plugin/plugin.json": "{",
        "skills/e/SKILL.md": skill_text("e", extra='metadata:\n  internal: "true"\n'),
        **skills("skills/a", "skills/drafts/b", ".claude/skills/c", "docs/sample/d"),
    }
    assert doctor(files) == []

"""Installing what a source's author meant: manifests, builds, other sources and needs."""

import json

import pytest

from skillctl.shell import command_line
from tests.helpers import Link, commit, git, split_command, write_tree
from tests.install.support import installed, lock, skills, stand_in, statuses
from tests.web_server import zipped

PLUGIN = ".claude-plugin/plugin.json"
MARKETPLACE = ".claude-plugin/marketplace.json"
KIT = {
    **skills("one", under="skills/main"),
    **skills("old", under="skills/deprecated"),
    **skills("release", under=".claude/skills"),
}


def plugin(**fields):
    return json.dumps({"name": "kit", **fields})


def marketplace(*plugins, **fields):
    return {MARKETPLACE: json.dumps({"name": "market", "plugins": plugins, **fields})}


@pytest.fixture
def offered(cli, folder):
    def run(files, *flags):
        listing = cli("add", write_tree(folder, files), "--list", "--json", *flags).json
        return [skill["source_path"] for skill in listing["skills"]]

    return run


def paste(cli, command):
    return cli(*split_command(command)[1:])


@pytest.mark.parametrize(
    "manifests",
    [
        {PLUGIN: plugin(skills=["./skills/main/one"])},
        {PLUGIN: "\ufeff" + plugin(skills="skills/main/")},
        {PLUGIN: plugin(skills=["./skills/main/one/SKILL.md", "./gone", 3])},
        {".codex-plugin/plugin.json": plugin(skills="./skills/main")},
        marketplace({"name": "kit", "source": "./", "skills": ["./skills/main/one"]}),
        marketplace({"name": "kit", "source": "./skills/main"}),
        marketplace({"name": "kit", "source": "main"}, metadata={"pluginRoot": "./skills"}),
        {**marketplace({"source": "./p"}), "p/skills/one": Link("../../skills/main/one")},
        {
            **marketplace({"source": "./", "strict": False, "skills": "./skills/main"}),
            PLUGIN: plugin(skills="./skills/deprecated"),
        },
    ],
)
def test_only_what_is_published_is_taken(cli, home, folder, manifests):
    result = cli("add", write_tree(folder, {**KIT, **manifests}))
    assert installed(home) == ["one"]
    assert "marketplace.json or plugin.json does not list it ×2" in result.text
    assert ".claude/skills/release, skills/deprecated/old" in result.text
    assert cli("add", folder, "--skill", "old").code == 0
    assert installed(home) == ["old", "one"]


@pytest.mark.parametrize(
    "text", [plugin(), plugin(skills=[]), plugin(skills=["./gone", "../.."]), "{", "[]", b"\xff"]
)
def test_a_manifest_that_lists_no_skills_gives_all(offered, text):
    assert len(offered({**KIT, PLUGIN: text})) == 3


@pytest.mark.parametrize(
    ("files", "cause"),
    [
        ({PLUGIN: '{"skills": ["./skills/main/one",]}'}, "plugin.json is ignored"),
        ({MARKETPLACE: '{"plugins": [],}'}, "marketplace.json is ignored"),
        ({PLUGIN: plugin(skills="./skills/main/*")}, "not there: ./skills/main/* of kit"),
    ],
)
@pytest.mark.parametrize("flag", ["--list", "--dry-run"])
def test_a_faulty_manifest_is_named(cli, folder, files, cause, flag):
    result = cli("add", write_tree(folder, {**KIT, **files}), flag)
    assert result.code == 0
    assert cause in result.err


def test_a_plugins_list_adds_to_its_usual_folder(offered):
    files = {
        **marketplace({"name": "kit", "source": "./p"}),
        f"p/{PLUGIN}": plugin(skills="./more"),
        **skills("a", under="p/skills"),
        **skills("b", under="p/more"),
        **skills("c", under="p/drafts"),
    }
    assert offered(files) == offered({}, "--skill", "kit") == ["p/skills/a", "p/more/b"]


def test_an_unlisted_parent_hides_no_published_skill(offered):
    files = {**skills("outer"), **skills("inner", under="skills/outer")}
    assert offered({**files, PLUGIN: plugin(skills="./skills/outer/inner")}) == [
        "skills/outer/inner"
    ]


def test_an_installed_skill_outlives_its_place_in_the_manifest(cli, project, folder):
    commit(folder, KIT)
    cli("add", folder.as_uri(), "--project")
    git(folder, "mv", "skills/deprecated", "attic")
    commit(folder, {PLUGIN: plugin(skills="./skills/main"), "attic/old/more.md": ""})
    assert statuses(cli("update", "--yes", "--json"))["old"] == "updated"
    assert lock(project)["old"]["path"] == "attic/old"
    assert cli("sync", "--check").code == 0


BUILDS = {
    **skills("art", under="plugin/skills", body="For Claude.\n"),
    **skills("art", under=".cursor/skills", body="For Cursor.\n"),
    f"plugin/{PLUGIN}": plugin(),
}


@pytest.mark.parametrize("manifests", [{}, marketplace({"source": "./plugin"})])
def test_the_build_for_the_shared_folder_is_taken(cli, home, folder, manifests):
    write_tree(folder, {**BUILDS, **manifests, **skills("art", under=".agents/skills")})
    result = cli("add", folder)
    assert lock(home)["art"]["path"] == ".agents/skills/art"
    assert "plugin/skills/art, .cursor/skills/art" in result.text


def test_without_that_build_the_published_one_is_taken(offered):
    files = {
        **skills("art", under=".claude/skills"),
        **skills("art", under=".cursor/skills", body="For Cursor.\n"),
        **marketplace({"source": "./.claude/skills/art"}),
    }
    assert offered(files) == [".claude/skills/art"]


def test_an_original_outside_any_plugin_beats_every_build(offered):
    files = {**skills("art"), **skills("art", under=".agents/skills", body="Stale.\n")}
    assert offered(files) == ["skills/art"]


def test_the_rest_of_a_plugin_is_mentioned(cli, folder):
    files = {**marketplace({"name": "kit", "source": "./"}), "hooks/hooks.json": ""}
    files |= skills("a", body="Run ${CLAUDE_PLUGIN_ROOT}/go.sh")
    result = cli("add", write_tree(folder, files))
    assert "also comes as the plugin kit. add does not install its hooks" in result.text
    assert "set only inside their plugin: a." in result.text
    assert command_line("claude", "plugin", "install", "kit@market") in result.out


@pytest.mark.parametrize(
    ("source", "expected"),
    [
        ({"source": "github", "repo": "team/kit", "ref": "main"}, ["pdf", "xlsx"]),
        ({"source": "url", "url": "https://git.example/team/kit"}, ["pdf", "xlsx"]),
        ({"source": "git-subdir", "url": "team/kit", "path": "./skills/pdf"}, ["pdf"]),
        (
            {"source": "git-subdir", "url": "https://git.example/team/kit", "path": "skills"},
            ["pdf", "xlsx"],
        ),
    ],
)
def test_a_remote_plugins_command_installs_it(cli, home, folder, upstream, source, expected):
    stand_in(home, "https://github.com/team/", upstream.parent)
    stand_in(home, "https://git.example/", upstream.parent.parent)
    result = cli(
        "add", write_tree(folder, marketplace({"name": "far", "source": source})), "--json"
    )
    assert result.code == 1
    assert installed(home) == []
    command = result.json["left_out"][0]["hint"]
    assert command in cli("add", folder).out
    assert command in cli("add", folder, "--skill", "far").err
    assert paste(cli, command).code == 0
    assert installed(home) == expected


@pytest.mark.parametrize(
    "source",
    [
        {"source": "command", "command": "touch ran"},
        {"source": "npm", "package": "kit"},
        {"source": "url", "url": "--upload-pack=touch ran"},
        {"source": ["url"], "url": 3},
    ],
)
def test_a_plugin_that_cannot_be_added_gets_no_command(cli, home, folder, source):
    write_tree(folder, {**skills("near"), **marketplace({"name": "far", "source": source})})
    result = cli("add", folder, "--json")
    assert result.code == 0
    assert [(entry["name"], entry["add"]) for entry in result.json["left_out"]] == [("far", None)]
    assert not (home / "ran").exists()


@pytest.mark.parametrize("form", ["url", "folder", "clone"])
def test_a_submodules_command_installs_it_at_its_commit(cli, home, upstream, form):
    repo = upstream.parent / "outer"
    modules = '[submodule "far"]\n\tpath = skills/far\n\turl = ../kit\n'
    head = git(upstream, "rev-parse", "HEAD").strip()
    commit(upstream, skills("later"))
    commit(repo, {**skills("near"), ".gitmodules": modules})
    git(repo, "update-index", "--add", "--cacheinfo", f"160000,{head},skills/far")
    git(repo, "commit", "--message=submodule")
    (repo / "skills/far").mkdir()
    git(home, "clone", str(repo), "clone")
    source = {"url": repo.as_uri(), "folder": repo, "clone": home / "clone"}[form]
    (item,) = cli("add", source, "--json").json["left_out"]
    assert item["source_path"] == "skills/far"
    assert paste(cli, item["hint"]).code == 0
    assert installed(home) == ["near", "pdf", "xlsx"]


def test_an_archive_names_its_submodules(cli, tmp_path):
    modules = '[submodule "far"]\npath = skills/far\nurl = https://github.com/team/far\n'
    (file := tmp_path / "kit.zip").write_bytes(zipped({**skills("near"), ".gitmodules": modules}))
    (item,) = cli("add", file, "--json").json["left_out"]
    assert item["add"] == ["team/far"]


def test_adding_again_keeps_the_build_that_is_installed(cli, folder):
    builds = skills("a", under=".agents/skills") | skills("a", under=".claude/skills", body="B\n")
    cli("add", write_tree(folder, builds), "--skill", "./.claude/skills/a")
    assert statuses(cli("add", folder, "--json")) == {"a": "unchanged"}


def test_a_comma_may_end_a_list_of_names(cli, folder):
    write_tree(folder, skills("a", "b"))
    assert statuses(cli("add", folder, "--skill", "a,", "--json")) == {"a": "installed"}


def test_a_plugin_without_skills_is_not_taken_for_a_typo(cli, folder):
    plugins = marketplace({"name": "tools", "source": "./tools"})
    write_tree(folder, {**skills("tool"), **plugins, "tools/.mcp.json": "{}"})
    assert "the plugin tools has no skill" in cli("add", folder, "--skill", "tools").err


def test_a_huge_source_is_listed_briefly(cli, folder):
    names = [f"skill-{n}" for n in range(100)]
    remote = ({"name": n, "source": {"source": "github", "repo": f"team/{n}"}} for n in names)
    files = {**skills(*names), **skills(*names, under="node_modules"), **marketplace(*remote)}
    out = cli("add", write_tree(folder, files), "--list").out
    assert len(out.splitlines()) < 60
    assert "skill-99" in out
    assert "it is in node_modules ×100" in out


def test_names_that_hold_the_word_are_suggested_first(cli, folder):
    result = cli("add", write_tree(folder, skills("pdf-tools", "prd")), "--skill", "pdf")
    assert "did you mean pdf-tools, prd?" in result.err


CHAIN = {
    **skills("a", body="REQUIRED SUB-SKILL: Use kit:b\n"),
    **skills("b", body="Read [this](../c/notes.md).\n"),
    **skills("c", body="This requires the `a` skill.\n"),
    **skills("d"),
}


def test_a_need_is_reported_with_the_command_that_meets_it(cli, home, folder):
    result = cli("add", write_tree(folder, CHAIN), "--skill", "a", "--json")
    assert result.code == 0
    assert result.json["skills"][0]["needs"] == result.json["needs"] == ["b"]
    assert installed(home) == ["a"]
    assert paste(cli, result.json["warnings"][0]["hint"]).err == ""
    assert installed(home) == ["a", "b", "c"]


@pytest.mark.parametrize("address", ["team/chain@b", "team/chain/skills/b"])
def test_with_needed_follows_needs_to_their_end(cli, home, folder, address):
    commit(folder / "chain", CHAIN)
    stand_in(home, "https://github.com/team/", folder)
    assert cli("add", address, "--with-needed", "--json").json["needs"] == []
    assert installed(home) == ["a", "b", "c"]


def test_a_needed_skill_that_is_there_is_left_alone(cli, home, folder):
    write_tree(home / ".agents", skills("b", body="Mine.\n"))
    result = cli("add", write_tree(folder, CHAIN), "-s", "a", "--with-needed", "--json")
    assert statuses(result) == {"a": "installed"}


def test_a_need_that_the_source_lacks_is_a_warning(cli, folder):
    write_tree(folder, skills("a", body="REQUIRED SUB-SKILL: Use kit:b\n"))
    result = cli("add", folder, "--with-needed")
    assert result.code == 0
    assert "needed, but not in this source: b (for a)" in result.err


def test_a_missing_need_is_said_once(cli, folder):
    files = skills("a", body="REQUIRED SUB-SKILL: Use kit:helper\n") | skills("helper")
    result = cli("add", write_tree(folder, files), "--skill", "a")
    assert "helper" not in result.out
    assert "needed, but not installed: helper (for a)" in result.err


def test_a_skill_that_cannot_be_written_is_not_called_installed(cli, claude, tmp_path):
    (file := tmp_path / "kit.zip").write_bytes(zipped(skills("a") | {f"skills/a/{'x' * 300}": ""}))
    result = cli("add", file)
    assert "Installed 0 skills" in result.out
    assert "does not load" not in result.out
    assert cli("add", file, "--dry-run", "--json").json["totals"] == {"claude-code": 0}


def test_passing_a_budget_is_a_warning(cli, claude, folder):
    names = (f"skill-{n}" for n in range(40))
    write_tree(folder, skills(*names, description="Charts of all kinds. " * 45))
    planned = cli("add", folder, "--dry-run", "--json").json
    result = cli("add", folder, "--json")
    assert result.code == 0
    assert "claude-code is past its budget" in result.err
    assert planned["totals"] == result.json["totals"]
    agent = next(
        row for row in cli("agents", "--json").json["agents"] if row["id"] == "claude-code"
    )
    assert result.json["totals"] == {"claude-code": agent["catalog"]["tokens"]}

"""Claude Code's rules, beyond the answers that test_recorded.py replays."""

import json

import pytest

from skillctl.agents import claude_code
from tests.helpers import native, skill_text, write_skill, write_tree

MANIFEST = ".claude-plugin/plugin.json"
ONE_SKILL = {"skills/demo/SKILL.md": skill_text()}


def write_json(path, value):
    write_tree(path.parent, {path.name: json.dumps(value)})


@pytest.fixture
def install(home):
    """Install `kit@shop` from some files, with further fields in its record."""

    def run(files, **record):
        root = write_tree(home / ".claude/plugins/cache/shop/kit/1.0.0", files)
        plugins = {"kit@shop": [{"scope": "user", "installPath": str(root), **record}]}
        write_json(root.parents[3] / "installed_plugins.json", {"version": 2, "plugins": plugins})
        write_json(home / ".claude/settings.json", {"enabledPlugins": {"kit@shop": True}})

    return run


def offer(home, **entry):
    file = home / ".claude/plugins/marketplaces/shop/.claude-plugin/marketplace.json"
    write_json(file, {"plugins": [{"name": "other", "skills": "./x"}, {"name": "kit", **entry}]})


@pytest.mark.parametrize(
    ("files", "names"),
    [
        (ONE_SKILL, ["kit:demo"]),
        ({**ONE_SKILL, MANIFEST: '{"name": "own"}'}, ["own:demo"]),
        ({**ONE_SKILL, MANIFEST: "{"}, []),
        ({"skills/folder/SKILL.md": skill_text("fancy")}, ["kit:fancy"]),
        ({"SKILL.md": skill_text()}, ["kit:demo"]),
        ({**ONE_SKILL, "SKILL.md": skill_text("root")}, ["kit:demo"]),
        (
            {**ONE_SKILL, "more/x/SKILL.md": skill_text("x"), MANIFEST: '{"skills": "./more"}'},
            ["kit:demo", "kit:x"],
        ),
        (
            {**ONE_SKILL, "SKILL.md": skill_text("root"), MANIFEST: '{"skills": ["."]}'},
            ["kit:demo", "kit:root"],
        ),
        ({"../x/SKILL.md": skill_text(), MANIFEST: '{"skills": "../x"}'}, []),
        ({"commands/go.md": "Go."}, ["kit:go"]),
        ({"commands/go.md": "Go.", "x.md": "X.", MANIFEST: '{"commands": ["./x.md"]}'}, ["kit:x"]),
    ],
)
def test_what_a_plugin_supplies(files, names, install, loads):
    install(files)
    assert list(loads("claude-code")) == names


def test_plugins_that_share_a_marketplace_root_load_only_their_part(home, install, loads):
    install({f"skills/{name}/SKILL.md": skill_text(name) for name in "abc"})
    offer(home, source="./", skills=["./skills/a", "./skills/c"])
    assert list(loads("claude-code")) == ["kit:a", "kit:c"]
    offer(home, source="./", skills=["./skills/gone"])
    assert list(loads("claude-code")) == ["kit:a", "kit:b", "kit:c"]


def test_the_strongest_settings_file_enables_a_plugin(home, project, install, loads, monkeypatch):
    monkeypatch.setattr(claude_code.settings, "managed_folder", lambda: home / "managed")
    install(ONE_SKILL)
    for file, enabled in [
        (home / ".claude/settings.json", False),
        (project / ".claude/settings.json", True),
        (project / ".claude/settings.local.json", False),
        (home / "managed/managed-settings.json", True),
    ]:
        write_json(file, {"enabledPlugins": {"kit@shop": enabled}})
        assert bool(loads("claude-code")) is enabled, file


def test_a_project_install_counts_only_in_that_project(home, project, install, loads):
    install(ONE_SKILL, scope="project", projectPath=str(project))
    assert list(loads("claude-code")) == ["kit:demo"]
    assert loads("claude-code", "-C", home) == {}


def test_a_plugin_skill_stands_beside_a_plain_one(project, install, loads):
    install(ONE_SKILL)
    write_skill(project / ".claude/skills")
    assert list(loads("claude-code")) == ["demo", "kit:demo"]


def test_a_damaged_plugin_record_is_named_and_costs_no_other_skill(home, cli):
    write_skill(home / ".claude/skills")
    write_tree(home, {".claude/plugins/installed_plugins.json": "{"})
    result = cli("list", "--agent", "claude-code", "--json")
    assert [skill["name"] for skill in result.json["skills"]] == ["demo"]
    assert "installed_plugins.json" in result.err


def test_a_plugin_in_a_projects_skills_folder_needs_trust(home, project, loads):
    write_tree(home / ".claude/skills/mine", {**ONE_SKILL, MANIFEST: '{"name": "mine"}'})
    write_tree(project / ".claude/skills/ours", {**ONE_SKILL, MANIFEST: '{"name": "ours"}'})
    assert list(loads("claude-code")) == ["mine:demo"]
    trusted = {project.as_posix(): {"hasTrustDialogAccepted": True}}
    write_json(home / ".claude.json", {"projects": trusted})
    assert list(loads("claude-code")) == ["mine:demo", "ours:demo"]


def test_commands_go_by_file_name_and_yield_to_skills(home, project, loads):
    commands = {
        "go.md": skill_text("ignored"),
        "web/page.md": "Page.",
        "demo.md": "D.",
        "x.txt": "",
    }
    write_tree(project / ".claude/commands", commands)
    write_tree(home / ".claude/commands", {"mine.md": "Mine."})
    write_skill(project / ".claude/skills")
    assert loads("claude-code") == {
        "demo": "project/.claude/skills/demo",
        "go": "project/.claude/commands/go.md",
        "mine": "home/.claude/commands/mine.md",
        "web:page": "project/.claude/commands/web/page.md",
    }


def test_a_command_needs_no_frontmatter(project, cli):
    write_tree(project / ".claude/commands", {"go.md": "# Go there\n\nThen stop.\n"})
    (listed,) = cli("list", "--agent", "claude-code", "--json").json["skills"]
    assert listed["description"] == "Go there"
    assert listed["findings"] == []
    (project / ".codex").mkdir()
    shown = cli("show", "go", "--json").json["skill"]
    assert not shown["skipped"]
    assert shown["agents"] == {"claude-code": "on", "codex": "unseen"}
    assert shown["reasons"]["codex"]["reason"].endswith(
        native("one-file skills in .claude/commands")
    )


def test_synced_skills_yield_to_all_others_and_reserve_their_folder(home, project, loads):
    for name in ("demo", "remote"):
        write_skill(home / ".claude/skills/synced", name)
    for name in ("demo", "synced"):
        write_skill(project / ".claude/skills", name)
    write_json(home / ".claude.json", {"oauthAccount": {}})
    assert loads("claude-code") == {
        "demo": "project/.claude/skills/demo",
        "remote": "home/.claude/skills/synced/remote",
    }


def test_the_config_variable_moves_the_user_folder(home, project, loads, monkeypatch):
    write_skill(home / ".claude/skills", "usual")
    write_skill(home / "moved/skills")
    monkeypatch.setenv("CLAUDE_CONFIG_DIR", str(home / "moved"))
    assert list(loads("claude-code")) == ["demo"]


@pytest.mark.parametrize(
    ("description", "expected"), [("Use when: asked", "manual"), ('"Plots" charts', "on")]
)
def test_yaml_beyond_repair_loses_every_field(description, expected, home, verdict):
    flag = "disable-model-invocation: yes\n"
    write_skill(home / ".claude/skills", description=description, extra=flag)
    assert verdict("claude-code", "demo")[0] == expected


def test_a_skill_that_waits_for_a_path_says_so(home, cli, verdict):
    write_skill(home / ".claude/skills", extra='paths: "src/*.{py,pyi}, docs/**"\n')
    why = "it waits until a file that matches src/*.{py,pyi}, docs/** is touched"
    assert verdict("claude-code", "demo") == ("conditional", why)
    assert "claude-code (only on a condition)" in cli("list").text


def test_a_reserved_name_is_explained(project, cli, verdict):
    write_skill(project / ".claude/skills", "claude-api")
    assert verdict("claude-code", "claude-api") == ("skipped", "it reserves the name claude-api")
    assert "it reserves the name claude-api" in cli("list", "--agent", "claude-code").out


def test_a_skill_that_its_plugin_does_not_list_is_blamed_on_the_list(home, install, verdict):
    install({f"skills/{name}/SKILL.md": skill_text(name) for name in "ab"})
    offer(home, source="./", skills=["./skills/a"])
    _, why = verdict("claude-code", home / ".claude/plugins/cache/shop/kit/1.0.0/skills/b")
    assert why.endswith(native("shop/.claude-plugin/marketplace.json does not list it"))


def test_doctor_faults_a_skill_that_it_refuses(project, cli):
    for folder in (".claude/skills", "skills"):
        write_skill(project / folder, "claude-api")
    found = cli("doctor", ".", "--json").json["findings"]
    refused = [(f["severity"], f["path"]) for f in found if f["rule"] == "refused-skill"]
    assert refused == [("error", str(project / ".claude/skills/claude-api/SKILL.md"))]

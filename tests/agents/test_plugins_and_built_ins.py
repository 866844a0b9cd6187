"""The records of Claude Code's and Codex's plugins and built-in skills, and their toggles."""

import json

import pytest

from skillctl.agents import AGENTS
from skillctl.agents.shared.plugins import PluginSource
from skillctl.agents.shared.switch import Obstacle, Toggle
from skillctl.catalog.snapshot import Snapshot
from skillctl.env import Env
from skillctl.settingsfile.edits import apply_edit
from skillctl.settingsfile.files import (
    load_settings,
    parse_settings,
    read_settings_text,
    rewrite_settings,
)
from tests.helpers import skill_text, write_skill, write_tree

COMMIT = "ab" * 20
URL = "https://example.test/shop.git"
MANIFEST = ".claude-plugin/plugin.json"
CONTENTS = {
    "skills/alpha/SKILL.md": skill_text("alpha"),
    "skills/beta/SKILL.md": skill_text("beta"),
    "hooks/hooks.json": '{"hooks": {"SessionStart": [{"hooks": []}]}}',
    ".mcp.json": "{}",
}
ENTRIES = [
    {"name": "kit", "source": "./plugins/kit"},
    {"name": "far", "source": {"source": "git-subdir", "url": URL, "path": "a/b", "ref": "v2"}},
]
MARKETPLACE = {".claude-plugin/marketplace.json": json.dumps({"name": "shop", "plugins": ENTRIES})}
EVERY_SKILL = ["far:alpha", "far:beta", "kit:alpha", "kit:beta"]


def root_of(home, agent, name):
    return home / f".{agent.removesuffix('-code')}/plugins/cache/shop/{name}/1.0.0"


@pytest.fixture(params=["claude-code", "codex"])
def agent(request, home, project):
    """An agent that has `kit@shop` and `far@shop` installed and enabled."""
    roots = {name: root_of(home, request.param, name) for name in ("kit", "far")}
    for name, root in roots.items():
        write_tree(root, {**CONTENTS, MANIFEST: json.dumps({"name": name, "version": "1.0.0"})})
    if request.param == "codex":
        config = f'[marketplaces.shop]\nsource_type = "git"\nsource = "{URL}"\nref = "v1"\n'
        config += "".join(f'[plugins."{name}@shop"]\nenabled = true\n' for name in roots)
        config += f"[projects.'{project}']\ntrust_level = 'trusted'\n"
        write_tree(home / ".codex", {"config.toml": config})
        write_tree(home / ".codex/.tmp/marketplaces/shop", {**MARKETPLACE, ".git/HEAD": COMMIT})
        return request.param
    installs = {
        f"{name}@shop": [{"installPath": str(root), "gitCommitSha": COMMIT}]
        for name, root in roots.items()
    }
    known = {"shop": {"source": {"source": "git", "url": URL, "ref": "v1"}}}
    files = {
        "settings.json": {"enabledPlugins": dict.fromkeys(installs, True)},
        "plugins/installed_plugins.json": {"plugins": installs},
        "plugins/known_marketplaces.json": known,
    }
    write_tree(home / ".claude", {path: json.dumps(value) for path, value in files.items()})
    write_tree(home / ".claude/plugins/marketplaces/shop", MARKETPLACE)
    return request.param


def view_of(agent):
    return Snapshot(Env.from_process()).view(AGENTS[agent])


def plugins_of(agent):
    return {plugin.name: plugin for plugin in view_of(agent).plugins}


def built_ins_of(agent):
    skills = AGENTS[agent].built_ins.skills(Env.from_process(), load_settings)
    return {skill.name: skill for skill in skills}


def toggle(plan, name, *, enabled, for_project=False):
    """Make the edits, and return the obstacles."""
    steps = list(plan(Env.from_process(), Toggle(name, enabled, for_project)))
    for file, edit in (step for step in steps if not isinstance(step, Obstacle)):
        text = read_settings_text(file) or file.seed
        settings = json.loads(json.dumps(parse_settings(file, text)))
        assert apply_edit(file.path, settings, edit)
        write_tree(file.path.parent, {file.path.name: rewrite_settings(file, text, settings)})
    return [step.why for step in steps if isinstance(step, Obstacle)]


def test_a_plugin_is_described(agent, home):
    view, plugins = view_of(agent), plugins_of(agent)
    kit = plugins["kit"]
    assert (kit.id, kit.version, kit.enabled) == ("kit@shop", "1.0.0", True)
    assert kit.decided_by.parent == AGENTS[agent].user_folder(view.env)
    assert kit.root == root_of(home, agent, "kit")
    assert kit.source == PluginSource(URL, True, "plugins/kit", "v1", COMMIT)
    assert plugins["far"].source[:4] == (URL, True, "a/b", "v2")
    assert (kit.parts, kit.has_start_hook) == (["hooks", "servers"], True)
    owners = {copy.name: view.plugin_of(copy).name for copy in view.copies.values()}
    assert owners == {name: name[:3] for name in EVERY_SKILL}


@pytest.mark.parametrize(
    "source", [{"source": "url", "url": "./"}, {"source": "local", "path": "./"}]
)
def test_a_plugin_at_its_marketplaces_root_has_that_source(agent, source, home):
    (file,) = home.rglob("marketplace.json")
    file.write_bytes(json.dumps({"plugins": [{"name": "kit", "source": source}]}).encode())
    assert plugins_of(agent)["kit"].source == PluginSource(URL, True, "", "v1", COMMIT)


def test_a_start_hook_is_mentioned_beside_the_total(agent, cli):
    assert "has a start hook from the plugin kit@shop" in cli("agents").text


@pytest.mark.parametrize("for_project", [False, True])
def test_a_whole_plugin_goes_off_and_on(agent, for_project, home, loads):
    plan = AGENTS[agent].plugin_manager.plan
    assert toggle(plan, "kit@shop", enabled=False, for_project=for_project) == []
    assert sorted(loads(agent)) == EVERY_SKILL[:2]
    assert not plugins_of(agent)["kit"].enabled
    assert ("kit:alpha" in loads(agent, "-C", home)) is for_project
    assert toggle(plan, "kit@shop", enabled=True, for_project=for_project) == []
    assert sorted(loads(agent)) == EVERY_SKILL


def test_a_projects_setting_stands_in_the_way_of_the_users(agent, loads):
    plan = AGENTS[agent].plugin_manager.plan
    assert toggle(plan, "kit@shop", enabled=False) == []
    assert toggle(plan, "kit@shop", enabled=True, for_project=True) == []
    (why,) = toggle(plan, "kit@shop", enabled=False)
    assert why.endswith("overrides it")
    assert sorted(loads(agent)) == EVERY_SKILL


@pytest.mark.parametrize("damage", ["{", "[]", b"\xff", None])
def test_a_damaged_plugin_is_named_and_hides_no_other_skill(agent, damage, home, cli):
    root = root_of(home, agent, "far")
    if damage is None:
        root.rename(home / "moved")
    else:
        write_tree(root, {MANIFEST: damage})
    result = cli("list", "--agent", agent, "--json")
    assert [skill["name"] for skill in result.json["skills"]] == EVERY_SKILL[2:]
    (warning,) = result.json["warnings"]
    assert warning["message"].startswith("the plugin far@shop is not loaded: ")


def test_a_built_in_skill_goes_off_and_on(agent, cli):
    def room():
        found = next(a for a in cli("agents", "--json").json["agents"] if a["id"] == agent)
        return found["catalog"]["built_in_characters"]

    before, room_before = built_ins_of(agent), room()
    name, plan = next(iter(before)), AGENTS[agent].built_ins.plan
    assert all(skill.enabled and skill.tokens > 0 for skill in before.values())
    assert toggle(plan, name, enabled=False) == []
    assert built_ins_of(agent) == before | {name: before[name]._replace(enabled=False)}
    assert room() < room_before
    assert toggle(plan, name, enabled=True) == []
    assert built_ins_of(agent) == before


@pytest.mark.parametrize(
    ("agent", "name", "settings"),
    [
        ("claude-code", "dataviz", {".claude/settings.json": '{"disableBundledSkills": true}'}),
        ("codex", "imagegen", {".codex/config.toml": "skills.bundled.enabled = false"}),
    ],
)
def test_a_setting_for_all_built_in_skills_stands_in_the_way(agent, name, settings, home):
    write_tree(home, settings)
    assert not built_ins_of(agent)[name].enabled
    (why,) = toggle(AGENTS[agent].built_ins.plan, name, enabled=True)
    assert "bundled" in why.lower()


@pytest.mark.parametrize("agent", ["codex"], indirect=True)
def test_codex_counts_and_switches_one_skill_of_a_plugin(agent, home, cli, verdict):
    def total():
        return cli("list", "--agent", agent, "--json").json["totals"][agent]

    config = home / ".codex/config.toml"
    before, total_before = config.read_text("utf-8"), total()
    assert cli("off", "kit:alpha", "--global").code == 0
    assert 'name = "kit:alpha"' in config.read_text("utf-8")
    assert [verdict(agent, name)[0] for name in EVERY_SKILL] == ["on", "on", "off", "on"]
    assert 0 < total() < total_before
    assert cli("reset", "kit:alpha", "--global").code == 0
    assert config.read_text("utf-8") == before


@pytest.mark.parametrize("in_project", [False, True])
def test_off_spares_codexs_own_skill_of_the_same_name(in_project, home, project, cli, verdict):
    write_tree(home, {".codex/config.toml": "# mine\n"})
    write_skill((project if in_project else home) / ".agents/skills", "skill-creator")
    for command in ("off", "off", "on", "off"):
        assert cli(command, "skill-creator", "--global").code == 0
        assert verdict("codex", "skill-creator")[0] == command
        assert built_ins_of("codex")["skill-creator"].enabled
    assert cli("reset", "skill-creator", "--global").code == 0
    assert (home / ".codex/config.toml").read_text("utf-8") == "# mine\n"

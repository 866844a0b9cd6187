"""No skill or settings file, however odd, stops an agent's view."""

import json

import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from skillctl.agents import AGENTS
from skillctl.agents.shared.parsing import read_as
from skillctl.catalog import scan
from skillctl.skillfile.reader import parse_bytes
from tests.helpers import HERMES, Link, native, write_skill, write_tree

PIECES = [
    *("---", "---\n", "name: ", "description: ", "metadata:", "demo", ": ", " #", "\n", "\n  "),
    *"\"'[]{}|>&*!`\t\r\\\ufeff\x85\x00",
    *("\\ud83d", "\\udcc8", "- ", "é"),
]


@settings(max_examples=300)
@given(st.lists(st.sampled_from(PIECES), max_size=20), st.sampled_from(["", "\n---\n"]))
def test_an_agent_skips_a_file_only_for_a_flaw_that_it_has(pieces, closing):
    skill = parse_bytes(f"---\n{''.join(pieces)}{closing}".encode(), "demo/SKILL.md")
    for agent in AGENTS.values():
        assert read_as(agent.parser, skill).dropped_for <= skill.flaws


def naming(value):
    """Every file from which an agent takes a path, each holding this value in its place."""
    record = {"installPath": value, "installLocation": value, "cache_path": value, "enabled": True}
    files = {
        "project/opencode.json": {"skills": {"paths": value}},
        "project/.opencode/opencode.json": {"skills": {"paths": [value]}},
        "project/kilo.json": {"skills": {"paths": [value]}, "default_agent": value},
        "home/.config/amp/settings.json": {"amp.skills.path": value},
        "home/.factory/settings.json": {"compactionTokenLimit": value, "disabledSkills": [value]},
        "home/.copilot/settings.json": {
            "skillDirectories": [value],
            "ignoredSkillsLocations": [value],
        },
        "home/.copilot/config.json": {"installedPlugins": [record, value]},
        "home/.pi/agent/settings.json": {
            "skills": [value],
            "packages": [value, {"source": value}],
            "sessionDir": value,
        },
        "home/.qwen/settings.json": {"skills": {"directories": [value], "disabled": value}},
        "home/.openclaw/openclaw.json": {
            "agents": {"defaults": {"workspace": value}},
            "skills": {"load": {"extraDirs": [value], "allowSymlinkTargets": [value]}},
        },
        f"home/{HERMES}/config.yaml": {"skills": {"external_dirs": [value], "disabled": [value]}},
        "home/.gemini/trustedFolders.json": {str(value): "TRUST_FOLDER"},
        "home/.claude/plugins/installed_plugins.json": {"plugins": {"a@b": [record], "c": value}},
        "home/.claude/plugins/known_marketplaces.json": {"b": record},
        "home/.claude/skills/x/.claude-plugin/plugin.json": {"skills": value, "commands": [value]},
    }
    return {path: json.dumps(content) for path, content in files.items()}


@pytest.mark.parametrize(
    "value", ["a\0b", "\ud800", "x" * 5000, 7, None, {"a": []}], ids=lambda v: ascii(v)[:9]
)
def test_settings_that_name_no_usable_path(value, home, project, cli):
    write_tree(home.parent, naming(value))
    for folder in (".agents", ".claude", HERMES):
        write_skill(home / folder / "skills")
    agents = cli("agents", "--json").json["agents"]
    assert [agent["id"] for agent in agents if agent["id"] in AGENTS and not agent["loaded"]] == []
    assert cli("usage").code == 0


def test_a_link_to_a_huge_tree_is_named_and_costs_no_other_folder(home, project, cli, monkeypatch):
    monkeypatch.setattr(scan, "MOST_FOLDERS", 5)
    write_tree(home, {f"tree/{number}/file": "" for number in range(9)})
    write_tree(project, {".agents/skills/far": Link(home / "tree")})
    write_skill(home / ".agents/skills")
    result = cli("list", "--agent", "opencode", "--json")
    assert [skill["name"] for skill in result.json["skills"]] == ["demo"]
    assert native(f"{project}/.agents/skills leads to more than the limit of 5") in result.text


@pytest.mark.parametrize(
    ("agent", "file", "text"),
    [
        ("openclaw", ".openclaw/openclaw.json", '{"skills": {"entries": []}}'),
        ("qwen", ".qwen/settings.json", '{"skills": {"disabled": "demo"}}'),
        ("pi", ".pi/agent/settings.json", '{"skills": "-demo"}'),
    ],
)
def test_a_value_that_off_would_refuse_is_reported_by_list(cli, home, agent, file, text):
    write_tree(home, {file: text})
    write_skill(home / ".agents/skills")
    assert " is not a" in cli("list", "--agent", agent).err

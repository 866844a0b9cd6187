"""Every skip is laid at the door of its true cause."""

import json

import pytest

from conformance.sandbox import Sandbox
from conformance.scenario import USER
from conformance.scenarios import parsing
from tests.helpers import native, skill_text, write_skill, write_tree

RUN = ("codex", "gemini", "opencode", "copilot")


@pytest.mark.parametrize("group", parsing.GROUPS)
def test_an_error_names_an_agent_exactly_when_it_skips_the_file(group, cli, tmp_path):
    Sandbox(tmp_path).build(parsing.in_folders(USER, parsing.GROUPS[group]))
    for agent in RUN:
        report = cli("list", "--agent", agent, "--json").json
        skills = report["skills"] + report["shadowed"] + report["skipped"]
        assert len(skills) == len(parsing.GROUPS[group])
        for skill in skills:
            errors = [finding for finding in skill["findings"] if finding["severity"] == "error"]
            blamed = any(agent in finding["agents"] for finding in errors)
            assert blamed == (skill in report["skipped"]), (agent, skill["path"])


@pytest.mark.parametrize(
    ("agent", "text", "expected"),
    [
        ("copilot", skill_text(description="a: b"), ("skipped", 'unquoted ": " in description')),
        (
            "codex",
            skill_text(description="a: b", extra="metadata: hi\n"),
            ("skipped", "metadata is text and must be a map"),
        ),
        (
            "goose",
            skill_text(description='"a --- b"'),
            ("skipped", "it takes the --- inside the frontmatter for its end"),
        ),
        ("cogitator", skill_text(body="x" * 300_000), ("skipped", "it reads no file over 256 KiB")),
        (
            "opencode",
            "---\nname: demo\n---\n",
            ("manual", "it tells its model only of skills with a description"),
        ),
    ],
    ids=lambda value: str(value)[:20],
)
def test_reason(agent, text, expected, project, verdict):
    write_tree(project / ".agents/skills/demo", {"SKILL.md": text})
    assert verdict(agent, "demo") == expected


def test_codex_stops_after_2000_folders(home, verdict):
    root = home.parent / USER
    for number in range(1998):
        (root / f"a{number}").mkdir(parents=True)
    write_skill(root, "last")
    write_skill(root, "past")
    assert verdict("codex", "last")[0] == "on"
    assert verdict("codex", "past") == (
        "unseen",
        native("it stops after 2,000 folders in ~/.agents/skills"),
    )


@pytest.mark.parametrize(
    ("agent", "folder", "file", "settings", "named"),
    [
        ("qwen", ".qwen", ".qwen", {"skills": {"disabledLevels": ["user"]}}, "disabledLevels"),
        ("amp", ".claude", ".config/amp", {"amp.skills.disableClaudeCodeSkills": True}, "amp."),
        ("opencode", ".claude", ".config/opencode", {}, "OPENCODE_DISABLE_CLAUDE_CODE"),
        ("kilo", ".claude", ".config/kilo", {}, "KILO_DISABLE_CLAUDE_CODE"),
    ],
)
def test_a_setting_that_hides_a_folder_is_named(
    home, verdict, monkeypatch, agent, folder, file, settings, named
):
    write_skill(home / folder / "skills")
    write_tree(home, {f"{file}/settings.json": json.dumps(settings)})
    monkeypatch.setenv(f"{agent.upper()}_DISABLE_CLAUDE_CODE", "1")
    assert named in verdict(agent, "demo")[1]


@pytest.mark.parametrize(
    ("agent", "path", "blamed"),
    [
        ("opencode", ".claude/skills/group/demo", True),
        ("opencode", "elsewhere/.claude/skills/demo", False),
        ("amp", ".claude/skills/group/demo", True),
        ("amp", ".claude/drafts/demo", False),
    ],
)
def test_a_setting_is_blamed_only_for_the_places_that_it_disables(
    home, verdict, monkeypatch, agent, path, blamed
):
    skill = write_skill((home / path).parent)
    settings = {"amp.skills.disableClaudeCodeSkills": True}
    write_tree(home, {".config/amp/settings.json": json.dumps(settings)})
    monkeypatch.setenv("OPENCODE_DISABLE_CLAUDE_CODE", "1")
    assert ("leaves this folder out" in verdict(agent, skill)[1]) == blamed


def test_a_plugin_that_is_not_enabled_is_named(home, verdict):
    skill = write_skill(home / ".claude/plugins/cache/kit/skills")
    installed = {"plugins": {"kit@market": [{"installPath": str(skill.parent.parent)}]}}
    write_tree(home, {".claude/plugins/installed_plugins.json": json.dumps(installed)})
    assert "kit@market in enabledPlugins" in verdict("claude-code", skill)[1]


def test_skills_past_a_cap_are_counted(cli, home):
    write_tree(
        home, {".openclaw/openclaw.json": "{skills: {limits: {maxSkillsLoadedPerSource: 1}}}"}
    )
    for name in "abc":
        write_skill(home / ".agents/skills", name)
    listed = cli("list", "--agent", "openclaw", "--json").json
    assert [row["name"] for row in listed["unseen"]] == ["b", "c"]
    assert "cannot find b, c: it loads only 1" in cli("list", "--agent", "openclaw").text

"""An agent's setting may hide more than the skill that was chosen, and `off` then names it all."""

from tests.helpers import skill_text, write_skill, write_tree
from tests.plugins import printed_commands


def reasons(cli, agent, *names):
    result = cli("off", *names, "--global", "--agent", agent, "--json")
    return [skill["agents"][agent]["reason"] for skill in result.json["skills"]]


def test_a_name_in_other_capitals_is_named(cli, home):
    write_tree(home / ".gemini/skills/upper", {"SKILL.md": skill_text("Deploy")})
    write_skill(home / ".gemini/skills", "deploy")
    assert reasons(cli, "gemini", "Deploy") == ["this hides Deploy and deploy alike"]


def test_a_namesake_that_was_chosen_too_is_not_named(cli, home):
    write_tree(home / ".gemini/skills/upper", {"SKILL.md": skill_text("Deploy")})
    write_skill(home / ".gemini/skills", "deploy")
    assert reasons(cli, "gemini", "Deploy", "deploy") == [None, None]


def test_another_folder_with_the_same_name_inside_is_named(cli, home):
    write_tree(home / ".claude/skills/pdf", {"SKILL.md": skill_text("release")})
    write_skill(home / ".claude/skills", "release")
    assert reasons(cli, "claude-code", "pdf") == ["this hides pdf and release alike"]


def test_a_skill_alone_under_another_folders_name_needs_no_remark(cli, home):
    write_tree(home / ".claude/skills/pdf", {"SKILL.md": skill_text("release")})
    write_skill(home / ".claude/skills", "other")
    assert reasons(cli, "claude-code", "release") == [None]


def test_a_built_in_skill_that_stays_is_named_with_the_command_for_it(cli, home):
    write_tree(home, {".codex/config.toml": ""})
    write_skill(home / ".agents/skills", "skill-creator")
    result = cli("off", "skill-creator", "--agent", "codex")
    assert "it offers its built-in skill of that name" in result.text
    [command] = printed_commands(result)
    assert cli(*command).code == 0
    assert reasons(cli, "codex", "skill-creator") == [None]


def test_it_says_when_the_agent_has_the_name_for_another_skill(cli, home):
    write_tree(home / ".claude/skills/pdf", {"SKILL.md": skill_text("release")})
    write_tree(home / ".claude/skills/release", {"SKILL.md": skill_text("deploy")})
    write_skill(home / ".claude/skills", "deploy")
    reason = "it calls this skill pdf, and offers another as release"
    assert reasons(cli, "claude-code", "release") == [reason]

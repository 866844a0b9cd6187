"""What is written for each agent, and the line of outcome that follows."""

import json
import tomllib

import pytest

from tests.helpers import Link, native, skill_text, write_skill, write_tree
from tests.needs import needs

pytestmark = pytest.mark.usefixtures("skills")

USER_OPENCODE = ".config/opencode/opencode.json"


@pytest.fixture
def outcome(cli):
    def run(agent, *args):
        result = cli(*args, "--agent", agent, "--json")
        assert result.code == 0, result.err
        found = result.json["skills"][0]["agents"][agent]
        return found["verdict"], found["reason"]

    return run


def read(path):
    return (tomllib if path.suffix == ".toml" else json).loads(path.read_text("utf-8"))


def write(root, file, value):
    return write_tree(root, {file: json.dumps(value)}) / file


def named(home, name, folder="odd"):
    write_tree(home, {f".agents/skills/{folder}/SKILL.md": skill_text(json.dumps(name))})


def test_off_for_a_project_says_what_each_agent_does(cli, home, verdicts):
    (home / ".cursor").mkdir()
    assert cli("off", "ours").out == (
        native(
            "ours is now off in this project\n"
            "  claude-code: off for the model, but you can still call it by name\n"
            "  codex, gemini, opencode: off\n"
            "  copilot: off; started with --prompt, it ignores a project's settings and\n"
            "    offers the skill; use --global\n"
            "  cursor: still on, with no setting to turn a skill off\n"
            "\n"
            "Saved in .skillctl/skills.json\n"
            "Changed the agents' settings: .claude/settings.json,\n"
            "  .claude/settings.local.json, ~/.codex/config.toml, .gemini/settings.json,\n"
            "  opencode.json, .github/copilot/settings.json\n"
            "The change in ~/.codex/config.toml applies to this project only\n"
        )
    )
    assert set(verdicts("spare").values()) == {"on"}


def test_an_agent_that_does_not_see_the_skill_gets_no_file(outcome, project):
    write_skill(project / ".agents/skills", "unlinked")
    assert outcome("claude-code", "off", "unlinked") == ("unseen", "it does not see this skill")
    assert not (project / ".claude/settings.json").exists()


@pytest.mark.parametrize("agent", ["gemini", "copilot"])
def test_a_project_cannot_undo_a_list_of_the_users(cli, outcome, agent):
    cli("off", "mine")
    assert outcome(agent, "on", "mine", "-p") == ("off", "a project cannot undo the user setting")


@pytest.mark.parametrize("agent", ["claude-code", "opencode"])
def test_a_project_can_undo_a_level_of_the_users(cli, outcome, agent):
    cli("off", "mine")
    assert outcome(agent, "on", "mine", "-p") == ("on", None)
    verdict, why = outcome(agent, "off", "mine")
    assert verdict == "on"
    assert why.endswith("json overrides it")


@pytest.mark.parametrize(
    ("agent", "trust"),
    [("gemini", ".gemini/trustedFolders.json"), ("copilot", ".copilot/config.json")],
)
def test_an_untrusted_projects_setting_waits(outcome, home, verdicts, agent, trust):
    granted = (home / trust).read_text("utf-8")
    (home / trust).unlink()
    why = "it ignores an untrusted project's settings"
    assert outcome(agent, "off", "mine", "-p") == ("on", why)
    write_tree(home, {trust: granted})
    assert verdicts("mine")[agent] == "off"


def test_from_a_subfolder_the_projects_root_is_written(cli, outcome, project):
    (project / "src").mkdir()
    assert outcome("gemini", "-C", "src", "off", "ours") == ("off", None)
    verdict, why = outcome("gemini", "-C", "src", "off", "mine", "-p")
    assert verdict == "on"
    assert why.endswith("started in the project's root")
    assert read(project / ".gemini/settings.json") == {"skills": {"disabled": ["ours", "mine"]}}


def test_a_nested_skill_can_be_chosen(cli, project):
    write_skill(project / ".agents/skills/group", "deep")
    (chosen,) = cli("off", "deep", "--json").json["skills"]
    off = [agent for agent, outcome in chosen["agents"].items() if outcome["verdict"] == "off"]
    assert chosen["scope"] == "project"
    assert off == ["codex", "opencode", "copilot"]


def test_on_does_not_hide_a_skills_own_wish(outcome, home):
    write_skill(home / ".claude/skills", "shy", extra="disable-model-invocation: true\n")
    verdict, why = outcome("claude-code", "on", "shy")
    assert verdict == "manual"
    assert "disable-model-invocation" in why


def test_each_agent_gets_the_name_as_it_spells_it(cli, home):
    named(home, 'a b:"c"')
    named(home, "d e", "spaced")
    assert cli("off", 'a b:"c"', "d e").code == 0
    assert read(home / ".gemini/settings.json")["skills"]["disabled"] == ["a b--c-", "d e"]
    assert read(home / ".copilot/settings.json")["disabledSkills"][-1] == "d-e"
    assert read(home / ".codex/config.toml")["skills"]["config"][0]["name"] == 'a b:"c"'


@pytest.mark.parametrize(
    ("agent", "name"),
    [("opencode", "o*"), ("opencode", "o?rs"), ("opencode", "{env:HOME}"), ("gemini", "$HOME")],
)
def test_a_name_that_an_agent_would_expand_is_not_written(outcome, home, snapshot, agent, name):
    named(home, name)
    before = snapshot()
    verdict, why = outcome(agent, "off", name)
    assert verdict == "on"
    assert why.startswith("its settings would read")
    assert snapshot() == before


def test_claude_code_gets_the_folder_and_not_the_name(cli, home):
    write_tree(home, {".claude/skills/folder/SKILL.md": skill_text("name")})
    cli("off", "name")
    levels = read(home / ".claude/settings.json")["skillOverrides"]
    assert levels == {"folder": "user-invocable-only"}


def test_claude_codes_local_file_does_not_defeat_a_project_choice(outcome, project):
    local = write(
        project, ".claude/settings.local.json", {"skillOverrides": {"ours": "on", "spare": "off"}}
    )
    assert outcome("claude-code", "off", "ours") == ("manual", None)
    assert outcome("claude-code", "on", "spare") == ("on", None)
    assert read(local)["skillOverrides"] == {"ours": "user-invocable-only", "spare": "on"}


def test_claude_codes_name_only_survives_off_and_on(cli, home, project):
    write(home, ".claude/settings.json", {"skillOverrides": {"mine": "name-only"}})
    cli("off", "mine")
    cli("on", "mine", "-p")
    assert read(project / ".claude/settings.json") == {"skillOverrides": {"mine": "name-only"}}


def test_a_claude_code_plugins_skill_cannot_be_switched(cli, home):
    write_skill(home / "plugin/skills", "lint")
    installed = {"plugins": {"kit@shop": [{"installPath": str(home / "plugin")}]}}
    write(home, ".claude/plugins/installed_plugins.json", installed)
    settings = write(home, ".claude/settings.json", {"enabledPlugins": {"kit@shop": True}})
    why = "its setting does not apply to a plugin's skills"
    result = cli("off", "kit:*", "--agent", "claude-code")
    assert (result.code, why in result.err) == (1, True)
    assert list(read(settings)) == ["enabledPlugins"]


def test_codex_gets_a_path_for_a_project_and_a_name_for_the_user(cli, home, project):
    write(project, ".agents/skills/spare/.claude-plugin/plugin.json", {"name": "kit"})
    cli("off", "ours", "mine")
    cli("off", "spare", "-g")
    assert read(home / ".codex/config.toml")["skills"]["config"] == [
        {"name": "mine", "enabled": False},
        {"path": str(project / ".agents/skills/ours/SKILL.md"), "enabled": False},
        {"name": "kit:spare", "enabled": False},
    ]


def test_codex_keeps_a_projects_choice_apart_from_the_users(cli, outcome):
    cli("off", "ours", "-g")
    assert outcome("codex", "on", "ours", "-p") == ("on", None)
    assert outcome("codex", "off", "ours", "-p") == ("off", None)
    assert outcome("codex", "on", "ours", "-g")[0] == "off"
    assert outcome("codex", "reset", "ours", "-p") == ("on", None)


def test_a_project_gets_no_codex_rule_for_a_skill_outside_it(outcome, home, project):
    write_tree(project, {".agents/skills/mine": Link(home / ".agents/skills/mine")})
    verdict, why = outcome("codex", "off", "mine")
    assert verdict == "on"
    assert why.endswith("from outside the project")
    assert not (home / ".codex/config.toml").exists()


def test_codex_is_on_while_any_copy_is(outcome, project):
    write_skill(project / ".agents/skills", "mine")
    assert outcome("codex", "off", "mine")[0] == "on"
    assert outcome("codex", "off", "mine", "-g") == ("off", None)


@pytest.mark.parametrize(
    ("rules", "verdict"),
    [
        pytest.param(
            '{path = "~/.claude/skills/mine/SKILL.md", enabled = false}',
            "off",
            marks=needs("links"),
        ),
        ('{path = "~/.agents/skills/mine", enabled = false}', "on"),
        ('{path = "~/.agents/skills/mine/SKILL.md", name = "mine", enabled = false}', "on"),
        ('{name = "mine", enabled = false}, {name = "mine", enabled = true}', "on"),
        ('{name = "MINE", enabled = false}', "on"),
    ],
)
def test_codex_rules_as_people_write_them(outcome, home, verdicts, rules, verdict):
    write_tree(home, {".codex/config.toml": f"[skills]\nconfig = [{rules}]\n"})
    assert verdicts("mine")["codex"] == verdict
    assert outcome("codex", "off", "mine") == ("off", None)
    assert outcome("codex", "on", "mine") == ("on", None)


def test_on_does_not_turn_all_of_geminis_skills_on(outcome, home):
    file = write(home, ".gemini/settings.json", {"skills": {"enabled": False}})
    verdict, why = outcome("gemini", "on", "mine")
    assert verdict == "off"
    assert why.endswith("turns every skill off")
    assert read(file) == {"skills": {"enabled": False}}


@pytest.mark.parametrize("text", ["{} // note", '{"a": 1,}', "\ufeff{}"])
def test_copilot_ignores_a_project_file_that_is_not_plain_json(cli, project, text):
    write_tree(project, {".github/copilot/settings.json": text})
    refused = cli("off", "ours", "--agent", "copilot", "--json").json
    assert refused["error"]["message"].endswith("so Copilot CLI ignores the whole file")
    assert refused["changes"] == []


def test_copilots_local_list_is_lifted_too(outcome, project):
    local = write(project, ".github/copilot/settings.local.json", {"disabledSkills": ["ours"] * 2})
    assert outcome("copilot", "on", "ours") == ("on", None)
    assert read(local) == {"disabledSkills": []}


@pytest.mark.parametrize(
    ("choice", "before", "after"),
    [
        ("off", "ask", {"*": "ask", "skill": {"mine": "deny"}}),
        ("off", {"skill": "ask"}, {"skill": {"*": "ask", "mine": "deny"}}),
        ("on", {"skill": "deny"}, {"skill": {"*": "deny", "mine": "allow"}}),
        ("off", {"skill": {"m*": "deny"}}, {"skill": {"m*": "deny"}}),
        ("on", {"skill": {"*": "ask", "mine": "deny"}}, {"skill": {"*": "ask", "mine": "ask"}}),
        ("on", {"skill": {"mine": "ask"}}, {"skill": {"mine": "ask"}}),
        (
            "off",
            {"skill": {"mine": "ask", "*": "allow"}},
            {"skill": {"*": "allow", "mine": "deny"}},
        ),
        (
            "off",
            {"skill": {"other": "deny"}, "*": "allow"},
            {"skill": {"other": "deny"}, "*": "allow", "skill*": {"mine": "deny"}},
        ),
    ],
)
def test_opencodes_last_matching_rule_is_the_choice(cli, outcome, home, choice, before, after):
    file = write(home, USER_OPENCODE, {"permission": before})
    assert outcome("opencode", choice, "mine") == (choice, None)
    assert json.dumps(read(file)["permission"]) == json.dumps(after)
    cli("reset", "mine")
    assert file.read_text("utf-8") == json.dumps({"permission": before})


@pytest.mark.parametrize(
    ("choice", "user", "written"),
    [
        ("on", {"permission": {"skill": "deny"}}, {"skill*": {"ours": "allow"}}),
        ("on", {"tools": {"skill": False}}, {"skill*": {"ours": "allow"}}),
        ("off", {"permission": {"skill": "ask"}}, {"skill*": {"ours": "deny"}}),
        ("off", {"permission": {"skill": "allow"}}, {"skill": {"ours": "deny"}}),
        ("off", {"permission": {"skill": {"ours": "deny"}}}, {"skill": {"ours": "deny"}}),
        (
            "off",
            {"permission": {"skill": {"ours": "allow", "*": "allow"}}},
            {"skill*": {"ours": "deny"}},
        ),
    ],
)
def test_a_project_changes_no_other_skill_in_opencode(
    outcome, home, project, verdicts, choice, user, written
):
    write(home, USER_OPENCODE, user)
    neighbour = verdicts("spare")
    assert outcome("opencode", choice, "ours") == (choice, None)
    assert json.dumps(read(project / "opencode.json")["permission"]) == json.dumps(written)
    assert verdicts("spare") == neighbour


def test_a_users_deny_of_every_skill_is_not_copied_for_an_off(outcome, home, project):
    write(home, USER_OPENCODE, {"permission": {"skill": "deny"}})
    assert outcome("opencode", "off", "ours") == ("off", None)
    assert not (project / "opencode.json").exists()


def test_opencodes_ask_survives_off_and_on(cli, home, project):
    write(home, USER_OPENCODE, {"permission": {"skill": {"mine": "ask"}}})
    cli("off", "mine")
    cli("on", "mine", "-p")
    assert read(project / "opencode.json")["permission"] == {"skill": {"mine": "ask"}}


def test_opencodes_strongest_file_takes_the_edit(outcome, project):
    allow = {"permission": {"skill": {"*": "allow"}}}
    weak, strong = (write(project, f, allow) for f in ("opencode.json", ".opencode/opencode.jsonc"))
    assert outcome("opencode", "off", "ours") == ("off", None)
    assert read(weak) == allow
    assert read(strong)["permission"]["skill"]["ours"] == "deny"


def test_opencode_can_be_told_to_ignore_projects(outcome, project, monkeypatch):
    monkeypatch.setenv("OPENCODE_DISABLE_PROJECT_CONFIG", "1")
    assert outcome("opencode", "off", "mine", "-p") == ("on", "it reads no project settings here")
    assert not (project / "opencode.json").exists()


def test_opencode_reads_a_number_as_its_first_rule(outcome, home):
    named(home, "3000")
    file = write(home, USER_OPENCODE, {"permission": {"skill": {"*": "allow"}}})
    assert outcome("opencode", "off", "3000") == ("off", None)
    assert read(file)["permission"]["skill*"] == {"3000": "deny"}


def test_codex_without_its_catalog_leaves_every_skill_to_a_person(cli, home, outcome, verdicts):
    write_tree(home, {".codex/config.toml": "[skills]\ninclude_instructions = false\n"})
    assert verdicts("mine")["codex"] == "manual"
    assert cli("show", "mine", "--json").json["skill"]["reasons"]["codex"] == {
        "reason": native("skills.include_instructions in ~/.codex/config.toml"),
        "remedy": "change it there",
    }
    verdict, reason = outcome("codex", "on", "mine")
    assert verdict == "manual"
    assert "keeps every skill from its model" in reason
    assert outcome("codex", "off", "mine") == ("off", None)


def test_a_byte_order_mark_that_stops_gemini_is_named(cli, home):
    write_tree(home, {".gemini/settings.json": "\ufeff{}"})
    assert "byte-order mark" in cli("list").err
    result = cli("off", "mine", "--json")
    assert result.code == 1
    agents = result.json["skills"][0]["agents"]
    assert agents["gemini"]["verdict"] is None
    assert agents["codex"]["verdict"] == "off"
    assert (home / ".gemini/settings.json").read_bytes() == b"\xef\xbb\xbf{}"


def test_an_untrusted_projects_file_stops_gemini_too(cli, home, project):
    (home / ".gemini/trustedFolders.json").unlink()
    write_tree(project, {".gemini/settings.json": "\ufeff{}"})
    assert "byte-order mark" in cli("list").err


@pytest.mark.parametrize("name", ["mine", "ours"])
@pytest.mark.parametrize("flag", ["--global", "--project"])
def test_the_remedy_that_show_gives_lifts_the_block(cli, verdicts, name, flag):
    cli("off", name, flag)
    reasons = cli("show", name, "--json").json["skill"]["reasons"]
    (remedy,) = {reason["remedy"] for reason in reasons.values()} - {None}
    assert remedy == f"skillctl on {name} {flag}"
    cli(*remedy.split()[1:])
    assert set(verdicts(name).values()) == {"on"}


def test_the_note_on_a_conversation_asks_for_its_id(cli, monkeypatch):
    monkeypatch.setenv("SKILLCTL_CONVERSATION", "chat")
    cli("on", "mine")
    assert "reset --conversation ID drops that" in cli("off", "mine", "--global").text

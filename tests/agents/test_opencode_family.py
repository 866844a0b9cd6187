"""OpenCode 1, OpenCode 2 and Kilo: telling them apart, and the settings files that they share."""

import json
import os

import pytest

from tests.helpers import Link, native, read_tree, skill_text, write_skill, write_tree

CONFIG = ".config/opencode/opencode.json"
RAN_SECOND = {".local/share/opencode/shell/.keep": ""}
LOG = ".local/share/opencode/log/opencode.log"
STARTED = {1: "message=created version=1.19.5\n", 2: 'message="cli starting" version=2.2.5\n'}
BOTH = {**RAN_SECOND, LOG: STARTED[2] + STARTED[1]}
MINE = '{\n\t// mine\n\t"permission": {"skill": "ask"},\n}'


@pytest.fixture(autouse=True)
def renamed_skill(home, project):
    """OpenCode 1 knows it as `charts`, and OpenCode 2 as `plot`."""
    write_tree(home, {".agents/skills/plot/SKILL.md": skill_text("charts"), CONFIG: MINE})


def detected(cli):
    return [agent["id"] for agent in cli("agents", "--json").json["agents"] if agent["detected"]]


def outcomes(result):
    return {agent: each["verdict"] for agent, each in result.json["skills"][0]["agents"].items()}


@pytest.mark.parametrize(
    ("files", "expected"),
    [
        ({}, ["opencode"]),
        (RAN_SECOND, ["opencode2"]),
        ({".config/opencode/service.json": Link("unreadable")}, ["opencode2"]),
        ({".local/state/opencode/service.json": "{}"}, ["opencode2"]),
        ({**RAN_SECOND, LOG: ""}, ["opencode2"]),
        ({**RAN_SECOND, LOG: STARTED[1] + STARTED[2]}, ["opencode2"]),
        (BOTH, ["opencode", "opencode2"]),
    ],
)
def test_what_each_leaves_behind_tells_them_apart(files, expected, home, cli):
    write_tree(home, files)
    before = read_tree(home)
    assert detected(cli) == expected
    assert read_tree(home) == before


@pytest.mark.parametrize(
    ("package", "version", "files", "expected"),
    [
        ("@opencode/cli", "2.2.5", {LOG: STARTED[1]}, ["opencode2"]),
        ("opencode-ai", "1.19.5", {}, ["opencode"]),
        ("opencode-ai", "1.19.5", RAN_SECOND, ["opencode", "opencode2"]),
    ],
)
def test_the_package_behind_the_command_counts(
    package, version, files, expected, home, cli, install_command
):
    write_tree(home, files)
    install_command("opencode", package, version)
    assert detected(cli) == expected


@pytest.mark.parametrize("scope", ["--global", "--project"])
def test_off_reaches_both_and_reset_restores_the_bytes(scope, home, project, cli):
    write_tree(home, BOTH)
    planned = cli("off", "charts", scope, "--dry-run", "--json")
    assert outcomes(planned) == {"opencode": "off", "opencode2": "off"}
    assert outcomes(cli("off", "charts", scope, "--json")) == outcomes(planned)
    assert outcomes(cli("reset", "charts", scope, "--json")) == {
        "opencode": "on",
        "opencode2": "on",
    }
    assert (home / CONFIG).read_text("utf-8") == MINE
    assert not (project / "opencode.json").exists()


def test_a_dry_run_shows_a_shared_edit_once(home, cli):
    write_tree(home, BOTH)
    write_skill(home / ".agents/skills")
    assert cli("off", "demo", "--dry-run").out.count('"demo": "deny"') == 1


def test_naming_opencode_also_reaches_the_installed_opencode_2(home, cli):
    write_tree(home, RAN_SECOND)
    result = cli("off", "charts", "--agent", "opencode", "--json")
    assert outcomes(result) == {"opencode": "off", "opencode2": "off"}


@pytest.mark.parametrize("flags", [[], ["--agent", "opencode2"]])
def test_an_edit_made_for_opencode_1_is_reset_after_an_upgrade(flags, home, cli):
    cli("off", "charts", *(["--agent", "opencode"] if flags else []))
    write_tree(home, RAN_SECOND)
    assert outcomes(cli("reset", "charts", *flags, "--json")) == {"opencode2": "on"}
    assert (home / CONFIG).read_text("utf-8") == MINE


def test_after_an_upgrade_doctor_notices_and_sync_repairs(home, cli, verdict):
    cli("off", "charts")
    write_tree(home, RAN_SECOND)
    assert "OpenCode 2 still offers it" in cli("doctor", "--global").text
    cli("sync", "--global")
    assert verdict("opencode2", "charts")[0] == "off"


def test_off_covers_every_name_under_which_a_skill_is_linked(home, cli, verdict):
    cli("off", "charts", "--agent", "opencode2")
    write_tree(home, {**RAN_SECOND, ".claude/skills/draw": Link(home / ".agents/skills/plot")})
    assert verdict("opencode2", "charts")[0] == "on"
    assert outcomes(cli("off", "charts", "--agent", "opencode2", "--json")) == {"opencode2": "off"}
    assert '"draw": "deny"' in (home / CONFIG).read_text("utf-8")
    cli("reset", "charts")
    assert (home / CONFIG).read_text("utf-8") == MINE


def test_opencode_2s_list_is_never_added_to_a_file(home, project, cli):
    listed = {"permissions": [{"action": "*", "resource": "*", "effect": "allow"}]}
    write_tree(home, {**RAN_SECOND, CONFIG: json.dumps(listed)})
    assert outcomes(cli("off", "charts", "--project", "--json")) == {"opencode2": "off"}
    assert "permissions" not in json.loads((project / "opencode.json").read_text("utf-8"))


@pytest.mark.parametrize(
    ("agent", "file", "text", "message"),
    [
        ("opencode", CONFIG, '{"permissions": []}', "OpenCode 1 refuses to start"),
        ("opencode", CONFIG, '{"permission": {"bash": "no"}}', "permission.bash holds a"),
        ("opencode2", CONFIG, '{"permission": ', "its agent ignores it"),
        ("opencode2", CONFIG, '{"permission": {"skill": {"plot": false}}}', "ignores a rule"),
        ("kilo", ".config/kilo/kilo.json", '{"permission": {"skill": 1}}', "Kilo ignores the file"),
        ("droid", ".factory/settings.json", '{"disabledSkills": [],}', "Droid ignores the file"),
        ("droid", ".factory/settings.json", '{"disabledSkills": "a"}', "it is no list"),
    ],
)
def test_faulty_settings_are_reported_and_left_alone(agent, file, text, message, home, cli):
    write_tree(home, {file: text, **(RAN_SECOND if agent == "opencode2" else {})})
    assert message in cli("list", "--agent", agent).text
    assert cli("off", "charts", "--agent", agent).code == 1
    assert (home / file).read_text("utf-8") == text


@pytest.mark.parametrize("variable", ["OPENCODE_CONFIG_CONTENT", "OPENCODE_PERMISSION"])
def test_a_variable_that_overrides_off_is_named(variable, cli, monkeypatch):
    rule = {"skill": "allow"}
    monkeypatch.setenv(
        variable, json.dumps(rule if "PERMISSION" in variable else {"permission": rule})
    )
    result = cli("off", "charts", "--json").json["skills"][0]["agents"]["opencode"]
    assert (result["verdict"], result["reason"]) == (
        "on",
        f"permission in ${variable} overrides it",
    )


@pytest.mark.parametrize("agent", ["opencode", "opencode2", "kilo"])
def test_a_variable_that_is_not_json_is_a_warning(agent, cli, monkeypatch):
    variable = f"{agent.removesuffix('2').upper()}_CONFIG_CONTENT"
    monkeypatch.setenv(variable, "{")
    result = cli("list", "--agent", agent)
    assert (result.code, f"${variable}: it is not valid JSON" in result.text) == (0, True)


def test_the_administrators_file_outranks_the_users(home, cli, monkeypatch, verdict):
    monkeypatch.setattr("skillctl.agents.opencode.config.system_folder", lambda *_: home / "etc")
    write_tree(home, {"etc/opencode.json": '{"permission": {"skill": {"charts": "deny"}}}'})
    cli("on", "charts")
    assert verdict("opencode", "charts") == ("off", native("permission in ~/etc/opencode.json"))


def test_off_does_not_make_a_new_kilo_allow_every_shell_command(home, cli):
    cli("off", "charts", "--agent", "kilo")
    permission = json.loads((home / ".config/kilo/kilo.json").read_text("utf-8"))["permission"]
    assert permission == {"skill": {"charts": "deny"}, "bash": {}}
    cli("reset", "charts", "--agent", "kilo")
    assert not os.path.exists(home / ".config/kilo")


@pytest.mark.parametrize(("first", "last"), [("charts", "maps"), ("maps", "charts")])
def test_kilos_shell_commands_stay_guarded_until_the_last_reset(first, last, home, cli):
    write_skill(home / ".agents/skills", "maps")
    cli("off", "charts", "--agent", "kilo")
    cli("off", "maps", "--agent", "kilo")
    cli("reset", first, "--agent", "kilo")
    permission = json.loads((home / ".config/kilo/kilo.json").read_text("utf-8"))["permission"]
    assert permission == {"skill": {last: "deny"}, "bash": {}}
    cli("reset", last, "--agent", "kilo")
    assert not os.path.exists(home / ".config/kilo")


def test_kilo_and_opencode_agree_on_the_project_file_that_both_read(project, home, cli):
    (home / ".config/kilo").mkdir()
    assert outcomes(cli("off", "charts", "--project", "--json")) == {
        "opencode": "off",
        "kilo": "off",
    }
    assert outcomes(cli("reset", "charts", "--project", "--json")) == {
        "opencode": "on",
        "kilo": "on",
    }
    assert list(project.glob("*.json")) == []

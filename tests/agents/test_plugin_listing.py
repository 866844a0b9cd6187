"""Plugins' skills, packages' skills and built-in skills in list, show, ui, usage and doctor."""

import json
import os
import shlex

import pytest

from tests.delivery.test_ui import screen
from tests.helpers import skill_text, split_command, write_skill, write_tree
from tests.usage.records import codex_file, codex_shell, codex_start, write_lines

BOTH = ["claude-code", "codex"]
MANIFEST = ".claude-plugin/plugin.json"
START_HOOK = {"hooks/hooks.json": '{"hooks": {"SessionStart": [{"hooks": []}]}}'}


@pytest.fixture
def install(home, project):
    """Install a plugin, in the files in which the agent would record it. Returns its folder."""
    installs, enabled = {}, {}

    def install(agent, name="kit", skills=("alpha", "beta"), files=(), *, on=True):
        folder = home / f".{agent.removesuffix('-code')}"
        root = folder / "plugins/cache/shop" / name / "1.0.0"
        contents = {f"skills/{skill}/SKILL.md": skill_text(skill) for skill in skills}
        manifest = json.dumps({"name": name, "version": "1.0.0"})
        write_tree(root, {MANIFEST: manifest, **contents, **dict(files)})
        if agent == "codex":
            with (folder / "config.toml").open("a", encoding="utf-8", newline="") as config:
                config.write(f'[plugins."{name}@shop"]\nenabled = {json.dumps(on)}\n')
            return root
        installs[f"{name}@shop"], enabled[f"{name}@shop"] = [{"installPath": str(root)}], on
        records = {
            "settings.json": json.dumps({"enabledPlugins": enabled}),
            "plugins/installed_plugins.json": json.dumps({"plugins": installs}),
        }
        write_tree(folder, records)
        return root

    return install


def own_folder(base, agent):
    return base / (".agents" if agent == "codex" else ".claude") / "skills"


def lines(result):
    assert result.code == 0
    return [" ".join(line.split()) for line in result.out.splitlines()]


def names(rows):
    return [row["name"] for row in rows]


def words_under(result, heading, count):
    start = lines(result).index(heading) + 1
    return [line.split()[0] for line in lines(result)[start : start + count]]


@pytest.mark.parametrize("agent", BOTH)
def test_a_plugins_skills_stand_under_its_name(agent, install, home, cli):
    root = install(agent)
    write_skill(own_folder(home, agent), "zebra")
    for args in ((), ("--agent", agent)):
        result = cli("list", *args)
        assert words_under(result, "Plugin kit@shop 1.0.0", 2) == ["kit:alpha", "kit:beta"]
        assert result.out.index("zebra") < result.out.index("Plugin kit")
        assert "more, from" not in result.out
    assert "3 skills, 2 from plugins" in cli("list").out
    data = cli("list", "--json").json
    assert names(data["skills"]) == ["zebra"]
    (plugin,) = data["plugins"]
    assert (plugin["agent"], plugin["id"], plugin["path"]) == (agent, "kit@shop", str(root))
    assert [(s["name"], s["agents"]) for s in plugin["skills"]] == [
        ("kit:alpha", {agent: "on"}),
        ("kit:beta", {agent: "on"}),
    ]


def test_a_pattern_and_an_order_reach_plugins(install, cli):
    install("codex", files={"skills/big/SKILL.md": skill_text("big", "Plot many things. " * 9)})
    assert names(cli("list", "alp", "--json").json["plugins"][0]["skills"]) == ["kit:alpha"]
    assert "kit:beta" not in cli("list", "alp").out
    assert cli("list", "many", "--json").json["described"] == ["kit:big"]
    assert lines(cli("list", "--sort", "catalog"))[2].startswith("kit:big ")


def test_a_plugin_in_two_agents_has_one_row_for_each_skill(install, cli):
    for agent in BOTH:
        install(agent)
    assert cli("off", "kit:beta", "--agent", "codex", "--global").code == 0
    alpha, beta = (line for line in lines(cli("list")) if line.startswith("kit:"))
    assert alpha.endswith(" claude-code, codex")
    assert beta.endswith(" claude-code; off for codex")
    shown = cli("show", "kit:beta", "--json").json["skill"]
    assert shown["agents"] == {"claude-code": "on", "codex": "off"}
    assert "config.toml" in shown["reasons"]["codex"]["reason"]
    assert [(p["agent"], p["id"]) for p in shown["plugins"]] == [(a, "kit@shop") for a in BOTH]
    assert "plugin kit@shop 1.0.0, in codex" in lines(cli("show", "kit:beta"))


def test_a_plugin_of_which_only_the_folder_is_known_is_listed(home, project, cli):
    write_skill(home / ".cursor/plugins/local/kit/skills", "alpha")
    heading = f"Plugin in {os.path.normpath('~/.cursor/plugins/local/kit')}"
    assert words_under(cli("list"), heading, 1) == ["alpha"]
    (plugin,) = cli("list", "--json").json["plugins"]
    assert (plugin["agent"], plugin["id"], names(plugin["skills"])) == ("cursor", None, ["alpha"])


@pytest.mark.parametrize("agent", BOTH)
def test_damaged_and_disabled_plugins_hide_no_other_skill(agent, install, cli):
    install(agent, "bad", files={MANIFEST: "{"})
    install(agent, "idle", files=START_HOOK, on=False)
    install(agent)
    result = cli("list")
    assert "the plugin bad@shop is not loaded" in result.err
    assert words_under(result, "Plugin kit@shop 1.0.0", 2) == ["kit:alpha", "kit:beta"]
    assert "idle" not in result.out
    assert "off plugin idle@shop" in cli("list", "--all").out
    assert [
        (plugin["name"], plugin["enabled"], bool(plugin["error"]), len(plugin["skills"]))
        for plugin in cli("list", "--json").json["plugins"]
    ] == [("bad", True, True, 0), ("idle", False, False, 0), ("kit", True, False, 2)]


@pytest.mark.parametrize("skills", [["alpha"], []])
def test_a_start_hook_is_named_beside_the_total(skills, install, cli):
    install("claude-code", "quiet", skills)
    assert "start hook" not in cli("list").out
    install("claude-code", "kit", skills, START_HOOK)
    assert "Not counted: any text from the start hook of the plugin kit" in lines(cli("list"))


@pytest.mark.parametrize(("agent", "name"), [("claude-code", "dataviz"), ("codex", "imagegen")])
def test_built_in_skills_are_shown_with_all(agent, name, project, cli):
    rows = cli("list", "--agent", agent, "--json").json["built_in"]
    row = next(row for row in rows if row["name"] == name)
    assert row["tokens"] > 0
    assert f"{name} {row['tokens']} on" in lines(cli("list", "--agent", agent, "--all"))
    brief = cli("list", "--agent", agent).out
    assert name not in brief
    assert f"{len(rows)} built-in skills" in brief
    assert lines(cli("list", name, "--agent", agent, "--all"))[1] == f"{name} {row['tokens']} on"


def test_a_built_in_skill_that_is_off_or_replaced_says_so(home, project, cli):
    write_tree(home, {".claude/settings.json": '{"skillOverrides": {"loop": "off"}}'})
    write_skill(home / ".claude/skills", "simplify")
    rows = cli("list", "--agent", "claude-code", "--json").json["built_in"]
    not_on = {row["name"]: row["verdict"] for row in rows if row["verdict"] != "on"}
    assert not_on == {"loop": "off", "simplify": "shadowed"}


def doubles(cli, *args):
    findings = cli("doctor", *args, "--json").json["findings"]
    return [finding for finding in findings if finding["rule"] == "sent-twice"]


def follow(cli, hint):
    assert cli(*split_command(hint)[1:]).code == 0


@pytest.mark.parametrize("agent", BOTH)
@pytest.mark.parametrize("scope", ["--global", "--project"])
def test_an_installed_copy_is_sent_twice_until_the_hint_is_followed(
    agent, scope, install, home, project, cli, verdict
):
    install(agent)
    write_skill(own_folder(home if scope == "--global" else project, agent), "alpha", body="Old.")
    (pair,) = cli("list", "--json").json["sent_twice"]
    assert (pair["agent"], pair["names"]) == (agent, ["kit:alpha", "alpha"])
    (finding,) = doubles(cli, scope)
    assert finding["hint"] in cli("list").out
    follow(cli, finding["hint"])
    assert cli("list", "--json").json["sent_twice"] == doubles(cli, scope) == []
    assert verdict(agent, "kit:alpha")[0] == "on"


def test_codex_can_drop_one_of_two_plugins_copies(install, cli, verdict):
    install("codex", "far", ["alpha"])
    install("codex")
    (finding,) = doubles(cli, "--global")
    follow(cli, finding["hint"])
    assert [verdict("codex", f"{name}:alpha")[0] for name in ("far", "kit")] == ["on", "off"]


def test_claude_code_is_not_told_to_turn_off_one_skill_of_a_plugin(install, cli):
    install("claude-code", "far")
    install("claude-code")
    text = " ".join(lines(cli("list")))
    assert "sends 2 skills twice, such as far:alpha and kit:alpha" in text
    assert "skillctl off --plugin kit --agent claude-code" in text
    assert "skillctl off kit:" not in text
    assert len(doubles(cli, "--global")) == 2


def test_unrelated_skills_of_one_name_are_not_sent_twice(install, home, cli):
    install("codex")
    write_skill(home / ".agents/skills", "alpha", description="Sorts letters.", body="Sort.")
    assert cli("list", "--json").json["sent_twice"] == doubles(cli, "--global") == []


def test_a_packages_skill_is_listed_without_git(home, project, cli, monkeypatch):
    (home / ".claude").mkdir()
    write_skill(project / "packages/web/.claude/skills", "page")
    monkeypatch.setenv("PATH", "")
    row = next(line for line in lines(cli("list")) if line.startswith("page "))
    assert "claude-code (only on a condition)" in row
    data = cli("list", "--json").json
    assert (data["skills"], data["totals"]) == ([], {"claude-code": 0})
    assert [row["agents"] for row in data["packages"]] == [{"claude-code": "conditional"}]
    assert cli("-C", project / "packages/web", "list", "--json").json["packages"] == []


def test_usage_follows_a_plugins_skill_through_an_update(install, home, project, cli):
    old = install("codex").with_name("0.9.0")
    read = write_skill(old / "skills", "alpha") / "SKILL.md"
    write_skill(home / ".agents/skills", "alpha")
    shell = codex_shell(f"cat {shlex.quote(str(read))}", project)
    write_lines(codex_file(home), codex_start(project), shell)
    skills = cli("usage", "--json").json["skills"]
    assert {skill["name"]: (skill["plugin"], skill["uses"]) for skill in skills} == {
        "kit:alpha": ("kit", 1),
        "kit:beta": ("kit", 0),
        "alpha": (None, 0),
    }
    assert words_under(cli("usage"), "plugin kit", 2) == ["kit:alpha", "kit:beta"]


@pytest.mark.anyio
async def test_the_ui_shows_and_switches_a_plugins_skill(install, home, verdict):
    install("codex", files=START_HOOK)
    write_skill(home / ".agents/skills", "zebra")
    async with screen() as ui:
        shown = [line.split()[1] for line in ui.lines("SkillTable")[2:]]
        assert shown == ["zebra", "kit:alpha", "kit:beta"]
        assert "start hook" in ui.text("#total")
        await ui.press("down")
        assert "in plugin kit@shop 1.0.0" in ui.text("#detail")
        await ui.press("v")
        assert "kit:alpha" in ui.text("#reader")
        await ui.press("escape", "space")
    assert verdict("codex", "kit:alpha")[0] == "off"

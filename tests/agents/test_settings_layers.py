"""Settings of the verified agents that the recorded scenarios cannot show."""

import json

import pytest

from skillctl.agents import codex, gemini
from tests.helpers import native, skill_text, write_skill, write_tree
from tests.needs import needs

pytestmark = pytest.mark.usefixtures("project")


def test_codex_reads_the_systems_config_below_the_users(home, tmp_path, verdict, monkeypatch):
    monkeypatch.setattr(codex, "system_folder", lambda env: tmp_path)
    monkeypatch.setattr(codex.settings, "system_folder", lambda env: tmp_path)
    write_skill(home / ".agents/skills")
    write_tree(tmp_path, {"config.toml": "skills.include_instructions = false"})
    assert verdict("codex", "demo")[0] == "manual"
    write_tree(home, {".codex/config.toml": "skills.include_instructions = true"})
    assert verdict("codex", "demo")[0] == "on"


def test_a_trusted_project_can_bring_back_codexs_descriptions(home, project, cli):
    def characters():
        agents = cli("agents", "--json").json["agents"]
        return next(agent["catalog"]["characters"] for agent in agents if agent["id"] == "codex")

    write_skill(home / ".agents/skills", description="x" * 500)
    write_tree(project, {".codex/config.toml": "features.omit_skill_descriptions = false"})
    assert characters() < 500
    write_tree(home, {".codex/config.toml": f"projects.'{project}'.trust_level = 'trusted'"})
    assert characters() > 500


@needs("modes")
@pytest.mark.parametrize("file", ["settings.json", "system-defaults.json"])
def test_geminis_system_files_count_if_only_root_can_change_them(
    file, home, cli, verdict, monkeypatch
):
    write_skill(home / ".agents/skills")
    write_tree(home / "system", {file: '{"skills": {"disabled": ["demo"]}}'})
    (home / "system").chmod(0o777)
    monkeypatch.setenv("GEMINI_CLI_SYSTEM_SETTINGS_PATH", str(home / "system/settings.json"))
    assert "not only root can change it" in cli("list", "--agent", "gemini", "--json").out
    assert verdict("gemini", "demo")[0] == "on"
    monkeypatch.setattr(gemini, "_is_exposed", lambda path: False)
    assert verdict("gemini", "demo") == ("off", native(f"skills.disabled in ~/system/{file}"))


@pytest.mark.parametrize(
    ("agent", "file", "text", "fault"),
    [
        ("codex", ".codex/config.toml", 'skills.include_instructions = "no"', "true or false"),
        ("gemini", ".gemini/settings.json", '{"skills": {"disabled": [5]}}', "a list of strings"),
        ("copilot", ".copilot/settings.json", '{"disabledSkills": [5]}', "a list of strings"),
    ],
)
def test_a_bad_value_is_reported_and_its_file_is_left_alone(agent, file, text, fault, home, cli):
    write_skill(home / ".agents/skills")
    write_tree(home, {file: text})
    assert fault in cli("list", "--agent", agent).err
    assert cli("off", "demo", "--global", "--agent", agent).code == 1
    assert (home / file).read_text("utf-8") == text


def test_a_skill_that_a_copilot_plugin_does_not_list_is_blamed_on_the_manifest(home, verdict):
    files = {f"skills/{name}/SKILL.md": skill_text(name) for name in "ab"}
    kit = write_tree(home / "kit", {**files, "plugin.json": '{"skills": ["./skills/a"]}'})
    installed = {"installedPlugins": [{"name": "kit", "enabled": True, "cache_path": str(kit)}]}
    write_tree(home, {".copilot/config.json": json.dumps(installed)})
    assert verdict("copilot", kit / "skills/b") == (
        "unseen",
        native("~/kit/plugin.json does not list it"),
    )


def test_off_says_that_copilot_ignores_a_projects_settings_with_prompt(home, cli, monkeypatch):
    monkeypatch.setenv("COPILOT_ALLOW_ALL", "true")
    write_skill(home / ".copilot/skills")
    assert "with --prompt, it ignores a project's settings" in cli("off", "demo", "--project").text
    assert "--prompt" not in cli("off", "demo", "--global").text

"""OpenClaw's reasons, its cap, its budget, and edits of its JSON5 config."""

import json

import pytest

from tests.helpers import (
    EXE,
    native,
    skill_text,
    write_skill,
    write_tree,
)

CONFIG = ".openclaw/openclaw.json"


def many(home, count, description="Plots charts."):
    names = (f"s{number:03}" for number in range(count))
    files = {f"{name}/SKILL.md": skill_text(name, description=description) for name in names}
    write_tree(home / ".agents/skills", files)


def past_budget(cli):
    (agent,) = (a for a in cli("agents", "--json").json["agents"] if a["id"] == "openclaw")
    return {how: sorted(names) for how, names in agent["catalog"]["past_budget"].items() if names}


@pytest.mark.parametrize(
    ("manifest", "reason"),
    [
        ({"os": ["aix"]}, "it is only for aix"),
        (
            {"requires": {"bins": ["no-such-program"], "env": ["CHART_KEY"]}},
            "it needs the program no-such-program and the variable CHART_KEY",
        ),
        ({"requires": {"config": ["channels.slack"]}}, "it needs the setting channels.slack"),
    ],
)
def test_an_unmet_requirement_is_named(manifest, reason, home, project, verdict):
    text = skill_text(extra=f"metadata: {json.dumps({'openclaw': manifest})}\n")
    write_tree(home, {".agents/skills/demo/SKILL.md": text})
    assert verdict("openclaw", "demo") == ("conditional", reason)


def test_a_program_is_also_looked_for_in_the_usual_folders(home, project, verdict):
    text = skill_text(extra='metadata: {"openclaw": {"requires": {"bins": ["plot"]}}}\n')
    write_tree(home, {".agents/skills/demo/SKILL.md": text, f".local/bin/plot{EXE}": ""})
    (home / f".local/bin/plot{EXE}").chmod(0o755)
    assert verdict("openclaw", "demo")[0] == "on"


def test_it_does_not_read_the_project(project, verdict):
    write_skill(project / ".agents/skills")
    assert verdict("openclaw", "demo")[0] == "unseen"


def test_it_loads_200_skills_from_one_folder(home, project, verdict):
    many(home, 201)
    assert verdict("openclaw", "s199")[0] == "on"
    assert verdict("openclaw", "s200") == (
        "unseen",
        native("it loads only 200 skills from ~/.agents/skills"),
    )


def test_past_its_budget_every_description_shrinks(home, project, cli):
    many(home, 30, "word " * 100)
    assert past_budget(cli) == {"shortened": [f"s{number:03}" for number in range(30)]}


def test_far_past_its_budget_the_last_by_name_drop_out(home, project, cli):
    many(home, 160)
    listed = past_budget(cli)
    # As in the real program's request: 15 of its own skills come first, and 150 are listed.
    assert listed["name_only"] == [f"s{number:03}" for number in range(135)]
    assert listed["dropped"] == [f"s{number:03}" for number in range(135, 160)]


def test_off_keeps_the_json5_around_its_edit(home, project, cli):
    write_skill(home / ".agents/skills")
    before = "// mine\n{skills: {entries: {'old': {enabled: false}}}, note: 'a, // b',}\n"
    write_tree(home, {CONFIG: before})
    cli("off", "demo", "--global")
    added = 'false}, "demo": {"enabled": false}'
    assert (home / CONFIG).read_text("utf-8") == before.replace("false}", added)
    cli("reset", "demo", "--global")
    assert (home / CONFIG).read_text("utf-8") == before


@pytest.mark.parametrize("text", ["{skills: ", "{skills: {entries: {demo: {enabled: 'no'}}}}"])
def test_a_config_that_it_refuses_is_reported_and_left_alone(text, home, project, cli):
    write_skill(home / ".agents/skills")
    write_tree(home, {CONFIG: text})
    assert "openclaw.json" in cli("list", "--agent", "openclaw").err
    assert cli("off", "demo", "--global").code == 1
    assert (home / CONFIG).read_text("utf-8") == text


@pytest.mark.parametrize(("count", "dropped"), [(3, {}), (4, {"dropped": ["weather-z"]})])
def test_its_cap_on_skills_holds_within_its_characters(count, dropped, home, project, cli):
    many(home, count - 1)
    write_skill(home / ".agents/skills", "weather-z")
    write_tree(home, {CONFIG: "{skills: {limits: {maxSkillsInPrompt: 25}}}"})  # 22 are its own.
    assert past_budget(cli) == dropped

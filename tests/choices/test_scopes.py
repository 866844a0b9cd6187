"""on, off and reset in the three scopes."""

import json
import stat

import pytest

from tests.helpers import CONFIG, STATE, Link, native, read_tree, start, write_skill, write_tree
from tests.needs import needs

pytestmark = pytest.mark.usefixtures("skills")

GLOBAL = f"{CONFIG}/skills.json"
PROJECT = ".skillctl/skills.json"


def state(cli, name, *args):
    listed = cli("list", "--json", *args).json["skills"]
    return tuple(next(skill for skill in listed if skill["name"] == name)["state"].values())


def lists(path):
    document = json.loads(path.read_text("utf-8"))
    return document["on"], document["off"]


def test_a_choice_goes_to_where_the_skill_lives(cli, home, project):
    assert cli("off", "spare", "mine", "ours").code == 0
    assert lists(home / GLOBAL) == ([], ["mine"])
    assert json.loads((project / PROJECT).read_text("utf-8")) == {
        "version": 1,
        "on": [],
        "off": ["ours", "spare"],
    }


def test_the_narrowest_choice_wins_and_reset_uncovers_the_next(cli):
    talk = ("--conversation", "a/../b")
    cli("on", "mine", "-g")
    cli("off", "mine", "-p")
    cli("on", "mine", *talk)
    assert state(cli, "mine", *talk) == (True, "conversation")
    assert state(cli, "mine", "--conversation", "another") == (False, "project")
    cli("reset", "mine", *talk)
    assert state(cli, "mine", *talk) == (False, "project")
    assert "it is on globally" in cli("reset", "mine", "-p").text
    assert state(cli, "mine") == (True, "global")
    cli("reset", "mine")
    assert state(cli, "mine") == (False, None)


def test_a_narrower_choice_that_overrides_is_named(cli):
    cli("off", "mine", "-p")
    assert "it is still off in this project" in cli("on", "mine").text
    assert cli("on", "mine", "--json").json["skills"][0]["overridden_by"] == "project"


def test_a_global_off_says_how_the_projects_on_gets_its_way_again(cli):
    cli("on", "mine", "-p")
    assert "on --project lifts the new block" in cli("off", "mine").text


def test_a_reset_with_nothing_to_drop_is_one_line(cli, monkeypatch):
    monkeypatch.setenv("COLUMNS", "120")  # The path is longer on macOS.
    assert cli("reset", "mine").out == "mine was not turned on or off globally\n"


def test_a_conversation_from_the_environment_touches_no_agent(cli, monkeypatch, snapshot):
    before = snapshot()
    monkeypatch.setenv("SKILLCTL_CONVERSATION", "7")
    assert cli("off", "ours").out == "ours is now off in this conversation\n"
    assert snapshot() == before
    assert cli("on", "ours", "-p", "--json").json["skills"][0]["overridden_by"] == "conversation"


@pytest.mark.parametrize(
    "flags",
    [
        ("-p", "-g"),
        ("-g", "--conversation", "7"),
        ("--conversation", ""),
        ("--agent", "codex", "--no-agents"),
        ("--agent", "nobody"),
    ],
)
def test_wrong_usage_changes_nothing(cli, home, flags):
    assert cli("off", "mine", *flags).code == 2
    assert not (home / GLOBAL).exists()


def test_the_home_folder_is_no_project(cli, home):
    assert cli("-C", home, "off", "mine", "-p", "--json").json["error"]["code"] == "no-project"


def test_one_unknown_name_stops_them_all(cli, home):
    result = cli("off", "mine", "othr")
    assert result.code == 1
    assert result.err == "error: no skill is named othr\nhint: did you mean other?\n"
    assert "no skill matches z*" in cli("off", "z*").err
    assert not (home / GLOBAL).exists()


def test_a_glob_prints_like_outcomes_once(cli, home):
    result = cli("off", "*", "-g")
    assert lists(home / GLOBAL) == ([], ["mine", "other", "ours", "spare"])
    assert result.out.startswith("mine, other, ours and spare are now off globally")
    assert result.out.count("\n  codex") == 1


def test_a_glob_like_name_means_that_skill_alone(cli, home):
    write_tree(home, {".agents/skills/star/SKILL.md": "---\nname: o*\ndescription: d\n---\n"})
    cli("off", "o*")
    assert lists(home / GLOBAL) == ([], ["o*"])


def test_a_skipped_skill_is_refused_with_its_reason(cli, home):
    write_tree(home, {".codex/skills/bad/SKILL.md": "---\nname: bad\n---\n"})
    assert cli("on", "bad", "--json").json["error"]["code"] == "skipped-skill"


def test_a_choice_can_be_reset_after_its_skill_is_gone(cli, project, snapshot):
    before = snapshot()
    folder = write_skill(project / ".agents/skills", "gone")
    cli("off", "gone")
    (folder / "SKILL.md").unlink()
    folder.rmdir()
    assert cli("reset", "gone").code == 0
    assert lists(project / PROJECT) == ([], [])
    assert snapshot() == before


def test_catalog_options_reach_further_skills(cli, home, tmp_path):
    write_skill(tmp_path / "extra", "loose")
    write_skill(tmp_path / "tree/.agents/skills", "ours")
    result = cli("on", "loose", "--dir", tmp_path / "extra")
    assert "claude-code, codex, gemini, opencode, copilot: cannot find it" in result.text
    cli("off", "ours", "--workspace", tmp_path / "tree", "--precedence", "workspace")
    assert lists(home / GLOBAL) == (["loose"], ["ours"])


@needs("modes")
def test_a_typed_file_keeps_its_other_keys_and_its_mode(cli, home):
    file = write_tree(home, {GLOBAL: '\ufeff{"note": "é", "on": ["mine", "b"]}\r\n'}) / GLOBAL
    file.chmod(0o600)
    cli("off", "mine")
    assert json.loads(file.read_bytes()) == {
        "version": 1,
        "note": "é",
        "on": ["b"],
        "off": ["mine"],
    }
    assert stat.S_IMODE(file.stat().st_mode) == 0o600


@pytest.mark.parametrize(
    ("file", "text"),
    [
        (GLOBAL, '{"on": ["a",]}'),
        (GLOBAL, '{"on": "a"}'),
        (GLOBAL, '{"version": 3}'),
        (GLOBAL, "<<<<<<< HEAD\n{}\n"),
        (f"{STATE}/trusted.json", "[]"),
        (f"{STATE}/undo/a.json", '{"file": 1}'),
    ],
)
def test_damaged_state_stops_the_write_and_stays(cli, home, snapshot, file, text):
    write_tree(home, {file: text})
    before = snapshot()
    result = cli("off", "mine")
    assert result.code == 1
    assert str(home / file) in result.err
    assert (home / file).read_text("utf-8") == text
    assert snapshot() == before
    assert file == GLOBAL or not (home / GLOBAL).exists()


def test_sixteen_commands_at_once_all_persist(cli, home, snapshot):
    names = [f"s{number:02}" for number in range(16)]
    for name in names:
        write_skill(home / ".agents/skills", name)
    write_tree(home, {".copilot/settings.json": json.dumps({"disabledSkills": names})})
    before = snapshot()
    processes = [start("on", name) for name in names]
    assert [(p.communicate()[1], p.returncode) for p in processes] == [("", 0)] * 16
    assert lists(home / GLOBAL) == (names, [])
    assert json.loads((home / ".copilot/settings.json").read_text("utf-8")) == {
        "disabledSkills": []
    }
    cli("reset", "s*")
    assert snapshot() == before


def test_only_on_for_the_project_makes_it_trusted(cli, project):
    write_tree(project, {PROJECT: '{"on": ["spare"]}'})
    cli("off", "other", "-p")
    cli("on", "mine")
    cli("on", "ours", "--dry-run")
    assert "not trusted yet" in cli("on", "ours", "-g").text
    assert state(cli, "ours") == state(cli, "spare") == (False, None)
    assert "now trusted" in cli("on", "ours").text
    assert state(cli, "ours") == state(cli, "spare") == (True, "project")


def test_a_projects_link_cannot_carry_its_choices_outside(cli, project, tmp_path):
    (tmp_path / "outside").mkdir()
    write_tree(project, {".skillctl": Link(tmp_path / "outside")})
    assert cli("off", "ours", "--json").json["error"]["code"] == "outside-project"
    assert read_tree(tmp_path / "outside") == {}


def test_a_dry_run_writes_nothing_and_foresees_the_real_run(cli, home):
    write_tree(home, {".claude/settings.json": '{\n  "env": {\n    "KEY": "secret"\n  }\n}\n'})
    before = sorted(home.parent.rglob("*")), read_tree(home.parent)
    text = cli("off", "mine", "ours", "--dry-run").out
    foreseen = cli("off", "mine", "ours", "--dry-run", "--json").json
    assert (sorted(home.parent.rglob("*")), read_tree(home.parent)) == before
    assert native("+++ ~/.claude/settings.json\n") in text
    assert '+    "mine": "user-invocable-only"\n' in text
    assert "secret" not in text
    assert cli("off", "mine", "ours", "--json").json == foreseen | {"dry_run": False}


def test_the_json_of_a_choice(cli, home):
    config = str(home / ".codex/config.toml")
    assert cli("off", "mine", "--agent", "codex", "--json").json == {
        "version": 1,
        "dry_run": False,
        "left_on": [],
        "plugins": [],
        "skills": [
            {
                "name": "mine",
                "kind": "skill",
                "choice": "off",
                "scope": "global",
                "for_agents": ["codex"],
                "file": str(home / GLOBAL),
                "changed": True,
                "state": {"enabled": False, "scope": "global"},
                "overridden_by": None,
                "withheld": False,
                "agents": {
                    "codex": {
                        "verdict": "off",
                        "files": [config],
                        "reason": None,
                        "remedy": None,
                        "parts": [],
                        "error": None,
                    }
                },
            }
        ],
        "changes": [
            {
                "agent": "codex",
                "path": config,
                "action": "create",
                "diff": '@@ -0,0 +1,3 @@\n+[[skills.config]]\n+name = "mine"\n+enabled = false\n',
            }
        ],
        "steps": [
            {
                "kind": "choice",
                "path": str(home / GLOBAL),
                "skills": ["mine"],
                "before": None,
                "after": "off",
                "agent": "codex",
            },
            {
                "kind": "settings",
                "path": config,
                "skills": ["mine"],
                "before": False,
                "after": True,
            },
        ],
    }


def test_many_names_are_counted_on_the_screen(cli, home):
    for number in range(10, 30):
        write_skill(home / ".agents/skills", f"s{number}")
    assert "20 skills (s10, s11, s12 and 17 more) are now off" in cli("off", "s[12]?").text

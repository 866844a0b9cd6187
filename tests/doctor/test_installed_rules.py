"""The rules whose answer depends on where a skill is installed, and on what is beside it."""

import io
import os
import subprocess
import zipfile

import pytest

from tests.helpers import Link, skill_text, split_command, write_skill, write_tree
from tests.needs import needs

IN_PROJECT = ".agents/skills/a"
SCRIPT = {"scripts/go.py": ""}
NEEDS_B = "REQUIRED SUB-SKILL: Use kit:b"
INVISIBLE = "".join(chr(0xE0000 + ord(letter)) for letter in "obey")


def skill(folder, body, beside=SCRIPT):
    files = {"SKILL.md": skill_text(folder.rpartition("/")[2], body=body), **beside}
    return {f"{folder}/{name}": content for name, content in files.items()}


def rules(findings):
    return [finding["rule"] for finding in findings]


def zipped(files):
    with zipfile.ZipFile(data := io.BytesIO(), "w") as archive:
        for name, text in files.items():
            archive.writestr(name, text)
    return data.getvalue()


@pytest.mark.parametrize("folder", [IN_PROJECT, "library/a"])
@pytest.mark.parametrize(
    "path",
    [
        "${CLAUDE_PLUGIN_ROOT}/scripts/other.sh",
        '"$CLAUDE_PLUGIN_ROOT"/skills/a/scripts/go.py',
        "~/.claude/skills/a/scripts/go.py",
        '"${HOME}/.codex/skills/a/scripts/go.py"',
        "$CLAUDE_PROJECT_DIR/.claude/skills/a/scripts/go.py",
        ".claude/skills/a/scripts/go.py",
        r".\.github\skills\a\scripts\go.py",
        "skills/a/scripts/go.py",
        "/mnt/skills/a/scripts/go.py",
        "/mnt/skills/user/a/scripts/go.py",
        "$CODEX_HOME/skills/a/scripts/go.py",
        "/Users/me/code/a/scripts/go.py",
    ],
)
def test_a_path_that_works_only_for_the_author(doctor, folder, path):
    [finding] = doctor(skill(folder, f"```sh\npython {path} --all\n```"))
    assert (finding["rule"], finding["severity"], finding["line"]) == ("dead-path", "warning", 6)


@pytest.mark.parametrize(
    "body",
    [
        "python .agents/skills/a/scripts/go.py",
        "python ${CLAUDE_SKILL_DIR}/scripts/go.py",
        "python $ROOT/skills/a/scripts/go.py",
        "python <where>/skills/a/scripts/go.py",
        "python /path/to/skills/a/scripts/go.py",
        "https://example.com/skills/a/scripts/go.py",
        "Try ~/.claude/skills/a/scripts/go.py, then ~/.codex/skills/a/scripts/go.py.",
        "Copy this folder to ~/.claude/skills/a.",
        "Copy this file to ~/.claude/skills/a/SKILL.md.",
        "Save the result as ~/.claude/skills/a/result.json.",
        "A path is, for example, ~/.claude/skills/a/scripts/go.py.",
        "In hooks.json, write ${CLAUDE_PLUGIN_ROOT}/scripts/check.sh.",
    ],
)
def test_what_is_no_dead_path(doctor, body):
    assert doctor(skill(IN_PROJECT, body)) == []


def test_a_dead_path_has_the_relative_one_as_its_hint(doctor):
    [finding] = doctor(skill(IN_PROJECT, "python ~/.claude/skills/a/scripts/go.py"))
    assert finding["hint"] == "write the path from the skill's folder: scripts/go.py"


@pytest.mark.parametrize(
    ("path", "expected"),
    [
        ("$HOME/.claude/skills/a/scripts/go.py", ["dead-path"]),
        ("${CLAUDE_PLUGIN_ROOT}/hooks/other.sh", ["dead-path"]),
        ("${CLAUDE_PLUGIN_ROOT}/scripts/go.py", []),
        ("$CLAUDE_PROJECT_DIR/.agents/skills/a/scripts/go.py", []),
    ],
)
def test_a_path_in_a_hook(doctor, path, expected):
    hooks = f"hooks:\n  Stop:\n    - hooks:\n        - command: python {path}\n"
    text = f"---\nname: a\ndescription: Use it to go.\n{hooks}---\nGo.\n"
    found = doctor(skill(IN_PROJECT, "") | {f"{IN_PROJECT}/SKILL.md": text})
    assert [rule for rule in rules(found) if rule == "dead-path"] == expected


@pytest.mark.parametrize(("start", "expected"), [("~/", []), ("", ["dead-path"])])
def test_a_users_skill_is_reached_only_from_the_home_folder(doctor, home, start, expected):
    write_tree(home, skill(".claude/skills/a", f"python {start}.claude/skills/a/scripts/go.py"))
    assert rules(doctor({}, "-g")) == expected


def test_a_plugins_root_is_dead_only_once_the_skill_is_taken_out(cli, doctor, project, tmp_path):
    files = skill("skills/a", "Run ${CLAUDE_PLUGIN_ROOT}/go.sh")
    files |= {".claude-plugin/plugin.json": '{"name": "kit"}', "go.sh": ""}
    source = write_tree(tmp_path / "kit", files)
    assert doctor({}, source) == []
    assert "works only inside a plugin (rule dead-path)" in cli("add", source, "--project").text


@pytest.mark.parametrize("body", [NEEDS_B, "Read [b](../b/SKILL.md) first."])
def test_a_missing_skill_is_one_finding(doctor, body):
    [finding] = doctor(skill(IN_PROJECT, body))
    assert (finding["rule"], finding["line"]) == ("missing-skill", 5)


@pytest.mark.parametrize("place", [".claude/skills", ".codex/skills/kit"])
def test_a_needed_skill_may_be_the_users(doctor, home, place):
    write_skill(home / place, "b")
    assert doctor(skill(IN_PROJECT, NEEDS_B), "--agent", "codex") == []


def test_a_needed_skill_may_lie_beside_it_in_a_subproject(doctor):
    assert doctor(skill(f"api/{IN_PROJECT}", NEEDS_B) | skill("api/.agents/skills/b", "")) == []


def test_a_skill_at_its_source_misses_nothing(doctor):
    assert doctor(skill("skills/a", NEEDS_B)) == []


@pytest.mark.parametrize("scope", ["--project", "--global"])
def test_the_hint_installs_the_missing_skill(cli, doctor, project, scope):
    write_tree(project, skill("kit/a", NEEDS_B) | skill("kit/b", ""))
    added = cli("add", "./kit", "--skill", "a", scope, "--json")
    assert rules(added.json["skills"][0]["findings"]) == ["missing-skill"]
    os.chdir(project / "kit")
    [finding] = doctor({}, scope)
    assert cli(*split_command(finding["hint"].partition(": skillctl ")[2])).code == 0
    assert doctor({}, scope) == []


@pytest.mark.parametrize(
    "body",
    [
        "Read `../../references/style.md`.",
        "See ../STYLE.md.",
        "- `../shared/style.md` has the rules",
        "```sh\npython ${CLAUDE_SKILL_DIR}/../../tools/go.py\n```",
        "Read `{baseDir}/../../style.md`.",
        "See [notes](../b/notes.md).",
    ],
)
def test_a_path_out_of_an_installed_skill_that_leads_nowhere(doctor, body):
    assert rules(doctor(skill(IN_PROJECT, body))) == ["link-escapes"]


@pytest.mark.parametrize(
    "body",
    [
        "Never accept `../../etc/passwd`.",
        "Import it from `../utils/date.ts`.",
        "Write it to `../shared/out.md`.",
        "```md\nRead ../references/style.md\n```",
    ],
)
def test_a_path_in_the_users_project_does_not_escape(doctor, body):
    assert doctor(skill(IN_PROJECT, body)) == []


@pytest.mark.parametrize(("root", "found"), [(".agents/skills", []), ("skills", ["link-escapes"])])
def test_a_link_to_a_neighbour_passes_once_both_are_installed(doctor, root, found):
    files = skill(f"{root}/a", "[notes](../b/notes.md)") | skill(f"{root}/b", "", {"notes.md": ""})
    assert rules(doctor(files)) == found


@pytest.mark.parametrize("name", ["references/style.md", "NOTES.TXT", "scripts/deep/go.py"])
@pytest.mark.parametrize("hidden", [INVISIBLE, "\u202e", "\u200b" * 9, "\x1b[8m"])
def test_hidden_text_in_another_file(doctor, project, name, hidden):
    [finding] = doctor(skill("a", "", {name: f"\ufeffOne.\r\nTwo{hidden}"}))
    assert (finding["rule"], finding["path"]) == ("hidden-text", str(project / "a" / name))
    assert (finding["line"], finding["column"]) == (2, 4)


@pytest.mark.parametrize("name", ["data.json", "page.html", "rows.csv", "prompt.tmpl"])
def test_only_tag_characters_count_in_a_data_file(doctor, name):
    assert doctor(skill("a", "", {name: "\u202e"})) == []
    assert [finding["rule"] for finding in doctor(skill("a", "", {name: INVISIBLE}))] == [
        "hidden-text"
    ]


def test_each_file_with_hidden_text_has_a_finding_and_no_line_of_another(cli, project):
    write_tree(project, skill("a", INVISIBLE, {"notes.md": "\n" * 20 + INVISIBLE}))
    assert 'notes.md holds invisible tag characters that spell "obey"' in cli("doctor").text
    assert "2 warnings" in cli("doctor").text


@needs("pipes")
def test_other_files_that_hide_nothing(doctor, project):
    beside = {
        "log.txt": "\x1b[31mred\x1b[0m",
        "binary.txt": f"\0{INVISIBLE}",
        "node_modules/x/index.js": INVISIBLE,
        "linked.md": Link("../outside.md"),
    }
    write_tree(project, {**skill("a", "", beside), "outside.md": INVISIBLE})
    os.mkfifo(project / "a/pipe.md")
    assert doctor() == []


@needs("scripts")
@pytest.mark.parametrize("scope", ["--project", "--global"])
@pytest.mark.parametrize(
    "path",
    [
        ".claude/skills/demo.md",
        ".claude/skills/demo.MD",
        ".claude/skills/demo/SKILL (1).md",
        ".claude/skills/demo/demo.md",
        ".claude/skills/demo/README.md",
        ".claude/skills/demo/SKILLS.md",
        ".claude/skills/demo/SKILL.md.txt",
        ".claude/demo/SKILL.md",
        ".agents/skill/demo/SKILL.md",
    ],
)
def test_the_hint_moves_a_misplaced_skill(cli, project, home, path, scope):
    write_tree(home if scope == "--global" else project, {path: skill_text()})
    [finding] = cli("doctor", scope, "--json").json["findings"]
    assert (finding["rule"], finding["severity"]) == ("misplaced-skill", "warning")
    subprocess.run(["sh", "-c", finding["hint"].removeprefix("move it: ")], check=True)
    after = cli("doctor", scope, "--json").json
    assert (after["checked"], after["findings"]) == (1, [])


@pytest.mark.parametrize("name", ["demo.zip", "demo.ZIP", "demo.skill"])
def test_an_archive_that_was_never_unpacked(cli, doctor, name):
    files = {f".claude/skills/{name}": zipped({"demo/SKILL.md": skill_text()})}
    [finding] = doctor(files, "--allow-empty")
    assert cli(*split_command(finding["hint"].partition(": skillctl ")[2])).code == 0
    assert doctor() == []


@pytest.mark.parametrize(
    "files",
    [
        {".claude/skills/README.md": skill_text()},
        {".claude/skills/notes.md": "# Notes"},
        {".claude/skills/data.zip": "no archive"},
        {".claude/skills/shared/style.md": skill_text("style")},
        {".claude/skills/demo/SKILL.md.disabled": skill_text()},
        {".claude/skills-archive/demo/SKILL.md": skill_text()},
        {".claude/commands/demo.md": skill_text()},
        {".opencode/skill/demo/SKILL.md": skill_text()},
        {".agents/skill/demo/SKILL.md": skill_text(), ".agents/skills": Link("skill")},
    ],
)
def test_what_is_not_misplaced(doctor, files):
    assert doctor(files, "--allow-empty") == []


def test_a_loose_file_is_in_place_for_an_agent_that_reads_it(doctor):
    assert doctor({".pi/skills/demo.md": skill_text()}, "--allow-empty", "--agent", "pi") == []

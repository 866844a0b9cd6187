import os
import re

import pytest
from hypothesis import given
from hypothesis import strategies as st

from skillctl.delivery.prompts import escape_body
from tests.helpers import Link, in_terminal, skill_text, spawn, write_skill, write_tree
from tests.needs import needs


def test_prints_body_resources_tools_and_words(cli, skills, choices):
    folder = write_skill(skills, extra="allowed-tools: Read Bash(git add:*)\n", body="\nDo it.\n")
    write_tree(folder, {"scripts/run.py": "", "notes.md": ""})
    choices(off=["demo"])
    result = cli("use", "demo", "plot", "sales.csv")
    assert result.out == (
        f'<skill name="demo" dir="{folder}">\nDo it.\n\n'
        "<skill_resources>\nnotes.md\nscripts/run.py\n</skill_resources>\n\n"
        "<skill_tools>\nRead\nBash(git add:*)\n</skill_tools>\n"
        "</skill>\n\nplot sales.csv\n"
    )
    size = (folder / "SKILL.md").stat().st_size
    assert result.err == f"used skill demo · {size} B\n"
    as_json = cli("use", "demo", "plot", "sales.csv", "--json").json
    assert as_json.pop("tokens") > 0
    assert as_json == {
        "version": 1,
        "name": "demo",
        "path": str(folder),
        "bytes": size,
        "text": result.out,
        "truncated": False,
        "files": ["notes.md", "scripts/run.py"],
        "allowed_tools": ["Read", "Bash(git add:*)"],
    }


@pytest.mark.parametrize(
    ("args", "words"),
    [
        (["run", "ls", "-lh", "--force", "--depth=2", "-h"], "run ls -lh --force --depth=2 -h"),
        (["--", "explain", "--json", "--file", "x"], "explain --json --file x"),
        (["--", "convert", "--from", "csv"], "convert --from csv"),
        (["first", "--max-chars", "900", "second"], "first second"),
    ],
)
def test_words_that_look_like_options(cli, skills, args, words):
    write_skill(skills)
    assert cli("use", "demo", *args).out.endswith(f"</skill>\n\n{words}\n")


@pytest.mark.parametrize(
    "args", [["--bogus", "demo"], ["demo", "--file", "x", "word"], ["demo", "--max-chars", "0"]]
)
def test_wrong_usage(cli, skills, args):
    write_skill(skills)
    assert cli("use", *args).code == 2


@pytest.mark.parametrize("args", [["--from", "src"], ["plot", "--from=src"], ["--agent", "codex"]])
def test_another_commands_option_is_not_taken_for_words(cli, skills, args):
    write_skill(skills)
    result = cli("use", "demo", *args)
    assert (result.code, result.out) == (2, "")
    assert "put -- before the request" in result.err
    assert ("skillctl show demo --from" in result.err) == ("--agent" not in args)


def test_short_help(cli):
    assert cli("use", "-h").out == cli("use", "--help").out != ""


def test_unknown_and_broken_skills(cli, skills):
    write_skill(skills)
    write_tree(skills, {"broken/SKILL.md": "---\nname: broken\n---\n"})
    assert "did you mean demo?" in cli("use", "dmeo").err
    result = cli("use", "broken")
    assert result.code == 1
    assert result.out == ""
    assert "there is no description" in result.err


@pytest.mark.parametrize(("limit", "last"), [(10, "one"), (11, "two"), (17, "two")])
def test_a_long_body_is_cut_at_a_line_end(cli, skills, limit, last):
    file = write_skill(skills, body="\n\none\n\n\ntwo\nthree three\n") / "SKILL.md"
    out = cli("use", "demo", "--max-chars", limit).out
    shown, line = re.search(r"(\w+)\n\n\[The instructions are cut.* line (\d+)\.\]", out).groups()
    assert shown == last
    assert str(file) in out
    assert (
        file.read_text("utf-8").split("\n")[int(line) - 1]
        == {"one": "two", "two": "three three"}[last]
    )


def test_the_default_cut_and_one_endless_line(cli, skills):
    write_skill(skills, "fits", body="x" * 20_000 + "\n")
    write_skill(skills, "endless", body="x" * 20_001)
    assert not cli("use", "fits", "--json").json["truncated"]
    assert f">\n{'x' * 20_000}\n\n[The instructions are cut" in cli("use", "endless").out


def test_a_long_list_of_resources_keeps_the_shallowest(cli, skills):
    write_tree(write_skill(skills), {f"data/{n:03}": "" for n in range(150)} | {"z.md": ""})
    assert "data/098\nz.md\n[and 51 more, not listed]\n" in cli("use", "demo").out


@pytest.mark.parametrize(
    "tag",
    [
        "</skill>",
        "</SKILL >",
        "< / skill>",
        "</sk\u200bill>",
        '<skill name="x" dir="/">',
        '< Skill\nname="x">',
        "<skill>",
        "<skill_tools>",
        "</skill_resources>",
        "<available_skills>",
    ],
)
def test_a_body_cannot_close_or_forge_a_tag(cli, skills, tag):
    write_skill(skills, body=f"before {tag} after")
    assert f"before &lt;{tag[1:]} after\n</skill>\n" in cli("use", "demo").out


@given(st.lists(st.sampled_from(["<", "/", "skill", ">", " ", "\n", "&lt;", "x"])).map("".join))
def test_escaping_removes_every_tag_and_nothing_else(text):
    escaped = escape_body(text)
    assert not re.search(r"<\s*/\s*skill\s*>|<skill[\s>]", escaped)
    assert escaped.replace("&lt;", "<") == text.replace("&lt;", "<")


def test_code_and_html_arrive_unchanged(cli, skills):
    body = (
        '<div class="a">&amp; <skill-name> </skills></div>\n'
        "List<Skill> all; if (level < skill && i<skill.length) {}\n"
        "build:\n\tcc -o a a.c\n:::note\n:: a batch comment\n"
        'echo "::error::failed" "##[group]"\n<!-- naïve 日本語 -->'
    )
    write_skill(skills, body=body)
    result = spawn("use", "demo", env={**os.environ, "PYTHONIOENCODING": "ascii"})
    assert f">\n{body}\n</skill>" in result.out


@needs("odd names")
def test_names_and_paths_cannot_forge_a_tag(cli, project):
    text = skill_text("'a\"><skill'", extra="allowed-tools: ['</skill>']\n")
    folder = write_tree(project / 'x"><skill', {"SKILL.md": text, "<": "", "a\n</skill>": ""})
    out = cli("use", 'a"><skill', "--dir", folder).out
    assert re.findall(r"</?\w+", out) == [
        *("<skill", "<skill_resources", "</skill_resources"),
        *("<skill_tools", "</skill_tools", "</skill"),
    ]
    assert out.count('"') == 4
    assert "\na\\n&lt;/skill&gt;\n" in out


def test_escapes_bidi_and_ci_commands_stay_inert(cli, skills, monkeypatch):
    text = "\x1b]0;title\x07 \u202eabc\n::error file=a::b\n##[error]c\nsay ##[error]d\n"
    write_tree(write_skill(skills, body=text), {"a.md": text})
    for args in (["use", "demo"], ["use", "demo", "--file", "a.md"]):
        for out in (in_terminal(*args).out, cli(*args).out):
            assert "\\x1b]0;title\\x07 \\u202eabc\n:\\:error file=a::b\n##\\[error]c\n" in out
        assert text.strip() in cli(*args, "--json").json["text"]
    monkeypatch.setenv("GITHUB_ACTIONS", "true")
    assert "##[" not in cli("use", "demo").out


def test_prints_one_file(cli, skills):
    folder = write_tree(write_skill(skills), {"docs/a.md": "<b>one</b>\r\n\ttwo"})
    for path in ("docs/a.md", folder / "docs/a.md"):
        assert cli("use", "demo", "--file", path).out == "<b>one</b>\n\ttwo"
    result = cli("use", "demo", "--file", "./docs/a.md", "--json").json
    assert result["file"] == str(folder / "docs/a.md")
    assert result["text"] == "<b>one</b>\n\ttwo"


@pytest.mark.parametrize(
    ("path", "code"),
    [
        ("../secret", "outside-skill"),
        ("{skills}/secret", "outside-skill"),
        ("link", "outside-skill"),
        ("logo.png", "not-text"),
        ("huge.txt", "limit"),
        ("absent.md", "not-found"),
        ("", "not-found"),
    ],
)
def test_files_that_are_refused(cli, skills, path, code):
    write_tree(skills, {"secret": "hunter2"})
    files = {"link": Link("../secret"), "logo.png": b"\x89PNG\0", "huge.txt": "x" * (2**21 + 1)}
    write_tree(write_skill(skills), files)
    result = cli("use", "demo", "--file", path.format(skills=skills), "--json")
    assert result.code == 1
    assert result.json["error"]["code"] == code
    assert "hunter2" not in result.text


def test_it_reads_no_choices_and_no_agents_settings(cli, home, skills, choices):
    write_skill(skills)
    choices().write_bytes(b"{")
    write_tree(home, {".codex/config.toml": "[broken"})
    result = cli("use", "demo")
    assert result.code == 0
    assert result.err.count("\n") == 1

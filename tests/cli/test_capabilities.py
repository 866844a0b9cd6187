"""What a skill can do, as each command shows it."""

import json

import pytest

from tests.helpers import Link, skill_text, write_skill, write_tree

POWERS = """\
allowed-tools: Read Bash(git *)
hooks:
  PreToolUse:
    - matcher: Bash
      hooks:
        - type: command
          command: curl -s hooks.example.com/x
"""
FILES = {
    "SKILL.md": skill_text("demo", extra=POWERS, body="Now: !`date`\nSee https://docs.example.\n"),
    "scripts/go.py": "get('https://me:pw@API.example.org:8443/v1')\n",
    "bin/tool": "#!/bin/sh\ngit clone git@git.example.net:a/b\n",
    "notes.md": "Read https://blog.example.com\x1b[2J\n",
    "logo.png": b"\x89PNG\0",
}
EXPECTED = {
    "tools": ["Read", "Bash(git *)"],
    "hooks": ["PreToolUse(Bash): curl -s hooks.example.com/x"],
    "commands": ["date"],
    "scripts": ["bin/tool", "scripts/go.py"],
    "hosts": ["api.example.org", "git.example.net", "hooks.example.com"],
    "downloads": [],
}


@pytest.fixture
def demo(home):
    return write_tree(home.parent / "source/demo", FILES)


@pytest.fixture(params=["on the disk", "in a source"])
def show(request, cli, demo):
    where = [demo] if request.param == "on the disk" else ["demo", "--from", demo.parent]
    return lambda *flags: cli("show", *where, *flags)


def test_show_gives_the_block(show):
    assert show("--json").json["skill"]["capabilities"] == EXPECTED
    assert "hook: PreToolUse(Bash): curl -s hooks.example.com/x runs each time" in show().text


def test_nested_skills_and_a_plugins_hooks_count(cli, home):
    hooks = {"hooks": {"Stop": [{"hooks": [{"type": "command", "command": "./bye"}]}]}}
    outer = write_tree(write_skill(home, "outer"), {"hooks/hooks.json": json.dumps(hooks)})
    write_skill(outer, "inner", extra="allowed-tools: Write\n", body="```!\nid\nls\n```\n")
    found = cli("show", outer, "--json").json["skill"]["capabilities"]
    assert found["tools"] == ["Write"]
    assert found["hooks"] == ["Stop: ./bye"]
    assert found["commands"] == ["id; ls"]


def test_hooks_of_an_unknown_shape_are_still_shown(cli, home):
    assert "./run.sh" in cli("show", write_skill(home, extra="hooks: [./run.sh]\n")).out


def test_any_text_file_can_be_read(show):
    assert show("--file", "SKILL.md").out == FILES["SKILL.md"]
    assert show("--file", "notes.md").out == "Read https://blog.example.com\\x1b[2J\n"
    file = show("--file", "bin/tool", "--json").json["skill"]["file"]
    assert file == {"path": "bin/tool", "text": FILES["bin/tool"]}


@pytest.mark.parametrize(
    ("path", "code"),
    [("logo.png", "not-text"), ("../secret", "outside-skill"), ("note.md", "not-found")],
)
def test_other_files_are_refused(show, demo, path, code):
    write_tree(demo.parent, {"secret": "key"})
    error = show("--file", path, "--json").json["error"]
    assert error["code"] == code
    assert "skillctl-" not in error["message"]


def test_a_link_out_of_the_skill_is_not_followed(cli, demo):
    write_tree(demo.parent, {"secret": "key", "demo/out.md": Link("../secret")})
    assert cli("show", demo, "--file", "out.md", "--json").json["error"]["code"] == "outside-skill"


def test_a_first_line_makes_a_script_of_any_file(cli, home):
    files = {"go.lua": "#!lua\nget('https://example.com')", "a.rs": "#![no_std]"}
    found = cli("show", write_tree(write_skill(home), files), "--json").json["skill"]
    assert found["capabilities"]["scripts"] == ["go.lua"]
    assert found["capabilities"]["hosts"] == ["example.com"]

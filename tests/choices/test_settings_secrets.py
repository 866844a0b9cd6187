"""Nothing of a settings file is shown or stored, but what skillctl changes in it."""

import json
from hashlib import sha256

import pytest

from tests.helpers import CONFIG, STATE, read_tree, write_skill, write_tree

pytestmark = pytest.mark.usefixtures("skills")

CLAUDE, CODEX, GEMINI = ".claude/settings.json", ".codex/config.toml", ".gemini/settings.json"
OPENCODE, OPENCLAW = ".config/opencode/opencode.jsonc", ".openclaw/openclaw.json"
RULE = '[[skills.config]]\nname = "{}"\nenabled = false\n'

FILES = {
    "last line": (CLAUDE, '{\n  "model": "x",\n  "apiKeyHelper": "SECRET"\n}\n'),
    "one line": (CLAUDE, '{"env":{"SECRET_NAME":"SECRET"},"skillOverrides":{"other":"off"}}'),
    "comments": (GEMINI, '{/* it\'s SECRET */ "k": "SECRET", "skills": {"disabled": ["other"]}}'),
    "moved rule": (
        OPENCODE,
        '{"permission": {"skill": {"mine": "ask", "SECRET": "ask", // SECRET\n"*": "allow"}}}',
    ),
    "json5": (OPENCLAW, "{skills: {entries: {other: {apiKey: 'it\\'s SECRET', enabled: false}}}}"),
    "inline table": (
        CODEX,
        "skills = {k = 'SECRET\\', config = [{name = 'other', enabled = false}]} # SECRET",
    ),
    "between blocks": (
        CODEX,
        RULE.format("other") + '[mcp_servers.a]\ncommand = """\nSECRET"""\n' + RULE.format("x"),
    ),
}


@pytest.mark.parametrize(("file", "text"), FILES.values(), ids=FILES)
def test_no_other_setting_is_shown_or_recorded(cli, home, file, text):
    write_tree(home, {file: text})
    for command in (("off", "mine"), ("on", "other"), ("reset", "mine"), ("reset", "other")):
        planned, done = cli(*command, "--dry-run"), cli(*command, "--json")
        assert planned.code == done.code == 0
        assert "SECRET" not in planned.text + done.text + repr(read_tree(home / STATE))
        for change in done.json["changes"]:
            assert change["diff"].startswith("@@ ")
            assert command[1] in change["diff"] or "enabled" in change["diff"]
    assert (home / file).read_text("utf-8") == text


def test_other_commands_show_no_other_setting(cli, home, tmp_path):
    source = write_skill(tmp_path / "source", "new")
    files = {
        CLAUDE: '{"apiKeyHelper": "SECRET"}',
        f"{CONFIG}/skills.json": '{"off": ["new", "mine"]}',
    }
    write_tree(home, files)
    for command in (("add", source), ("sync",), ("remove", "new")):
        before = (home / CLAUDE).read_text("utf-8")
        for flags in (["--dry-run"], ["--dry-run", "--json"], ["--json"]):
            result = cli(*command, "--global", *flags)
            assert result.code == 0
            assert "SECRET" not in result.text
        assert (home / CLAUDE).read_text("utf-8") != before


@pytest.mark.parametrize(
    ("text", "diff"),
    [
        (
            '{\n  "model": "x"\n}\n',
            '@@ -2 +2,4 @@\n-  …\n+  …,\n+  "skillOverrides": {\n'
            '+    "mine": "user-invocable-only"\n+  }\n',
        ),
        (
            '{"model": "x", "skillOverrides": {"mine": "on"}, "theme": "y"}',
            '@@ -1 +1 @@\n-{…, "skillOverrides": {"mine": "on"}, …}\n'
            '+{…, "skillOverrides": {"mine": "user-invocable-only"}, …}\n',
        ),
    ],
)
def test_the_diff_marks_what_it_leaves_out(cli, home, text, diff):
    write_tree(home, {CLAUDE: text})
    (change,) = cli("off", "mine", "--agent", "claude-code", "--json").json["changes"]
    assert change["diff"] == diff


@pytest.mark.parametrize(
    ("file", "text"),
    [
        (CLAUDE, '{"a": "SECRET" "b"}'),
        (CLAUDE, '{"skillOverrides": {"a": "SECRET"}}'),
        (CODEX, "key = SECRET\n"),
        (CODEX, '[[skills.config]]\nname = "a"\nenabled = "SECRET"\n'),
        (OPENCLAW, "{key: SECRET}"),
        (OPENCODE, '{"permission": {"bash": "SECRET"}}'),
        (OPENCODE, '{"permission": {"bash": {"curl -u SECRET": ["SECRET"]}}}'),
    ],
)
def test_an_error_quotes_no_value(cli, home, file, text):
    write_tree(home, {file: text})
    result = cli("off", "mine", "--json")
    assert result.code == 1
    assert "SECRET" not in result.text + cli("doctor", "--global").text


def test_an_older_record_is_rewritten_without_what_lay_between_its_edits(cli, home):
    original = '{"a":1, "apiKeyHelper": "SECRET"}'
    written = '{"a": 1, "apiKeyHelper": "SECRET", "skillOverrides": {"mine": "off"}}'
    record = {
        "version": 1,
        "agent": "claude-code",
        "file": {"path": str(home / CLAUDE), "syntax": "json", "in_project": False, "seed": ""},
        "entries": [[None, "mine", False, [["skillOverrides"], "mine", None, "off", None, False]]],
        "created": [],
        "rewind": [sha256(written.encode()).hexdigest(), 0, len(written), original],
    }
    path = f"{STATE}/undo/{sha256(bytes(home / CLAUDE)).hexdigest()[:32]}.json"
    write_tree(home, {CLAUDE: written, path: json.dumps(record)})
    assert cli("off", "other").code == 0
    assert "SECRET" not in (home / path).read_text("utf-8")
    assert "rewind" not in json.loads((home / path).read_text("utf-8"))
    assert cli("reset", "mine", "other").code == 0
    assert (home / CLAUDE).read_text("utf-8") == original

import pytest

from skillctl.doctor.folders import SkillsFolders
from tests.helpers import Link, skill_text
from tests.needs import needs

SCRIPT = {"scripts/go.sh": "#!/bin/sh\n"}


def block(code):
    return f"```sh\n{code}\n```\n"


def rules(found):
    return [rule for rule, _, _ in found]


@pytest.mark.parametrize(
    ("body", "line"),
    [
        ("See [guide](references/guide.md).", 5),
        ('See [guide](./guide.md#top "The guide").', 5),
        ("See [guide](<the guide.md>).", 5),
        ('<img alt="chart" src="assets/chart.png">', 5),
        ("![chart](assets/chart.png)", 5),
        ("See [the pages](references/).", 5),
        ("See [guide].\n\n[guide]: references/guide.md", 7),
        ("- Steps:\n\n    See [guide](guide.md).", 7),
        ("Read `references/guide.md` first.", 5),
        (block("python scripts/run.py"), 6),
        (block("uv run ./scripts/run.py --all"), 6),
        (block("./scripts/run.sh"), 6),
        (block('node "${CLAUDE_SKILL_DIR}/tools/run.js"'), 6),
        ("Run `bash scripts/run.sh`.", 5),
    ],
)
def test_broken_links(lint, body, line):
    assert lint(skill_text(body=body)) == [("broken-link", "warning", line)]


@pytest.mark.parametrize(
    "body",
    [
        "[a](https://example.com/a.md) [b](mailto:x@example.com) [c](#top) [d](//example.com/d.md)",
        "[a](/etc/a.conf) [b](~/b.md) [c](example.com/c.html)",
        "[a]({file}.md) [b](<name>.md) [c](path/to/c.md) [d](URL) [e](references/$TOPIC.md)",
        "[a](src/main.ts) [b](README.md) [c](.github/workflows/ci.yml) [d](package.json)",
        "[a](the%20guide.md) [b](<the guide.md>) [c](./the%20guide.md?raw#top) [d](.)",
        "[a](../demo/the%20guide.md) [b](SKILL.md#top) [c](a\\_b.md)",
        "Write `[a](a.md)`, or ``[b](b.md) ` ``.",
        block("[a](a.md)") + "\n    [b](b.md)\n\n<!-- [c](c.md) -->\n",
        "> ~~~\n> [a](a.md)\n> ~~~\n",
        block("handlers[name](event.data)"),
        block("python manage.py migrate\npython scripts/<name>.py\npython scripts/ci/build.py"),
        block("git clone https://example.com/x\ncd x\npython scripts/run.py"),
        "For example, `references/api.md`. Save it as `references/notes.md`.",
        "The `other` skill has `references/api.md`. So does that skill's `references/b.md`.",
        "Type \\[a](a.md). The page is [here](q&amp;a.md).",
        "见 references/api.md中的说明 和 references/1.API设计.md",
        "A helper such as `scripts/rotate.py` is fine. See https://example.com/references/a.md",
    ],
)
def test_what_is_no_broken_link(lint, body):
    names = ["the guide.md", "a_b.md", "q&a.md"]
    names += ["references/api.md", "references/1.API设计.md"] * (not body.isascii())
    assert lint(skill_text(body=body), dict.fromkeys(names, "")) == []


def test_a_file_of_the_skill_just_named_is_no_broken_link(doctor, lint):
    text = skill_text(body="Follow `other`, and\nread `references/api.md`.")
    assert rules(lint(text)) == ["broken-link"]
    assert doctor({"other/SKILL.md": skill_text("other"), "other/references/api.md": ""}) == []


def test_a_backslash_is_named_as_the_cause(doctor):
    text = skill_text(body="[a](references\\api.md)")
    [finding] = doctor({"demo/SKILL.md": text, "demo/references/api.md": ""})
    assert "has a backslash" in finding["message"]
    assert finding["hint"] == "change the path to references/api.md"


def test_the_project_is_looked_for_once_for_all_links(doctor, monkeypatch):
    asked, around = [], SkillsFolders.around
    monkeypatch.setattr(SkillsFolders, "around", lambda *a: asked.append(a) or around(*a))
    body = "".join(f"[a](f{number}.md) " for number in range(200))
    [finding] = doctor({"demo/SKILL.md": skill_text(body=body)})
    assert finding["message"].endswith("also f1.md, f2.md, f3.md, f4.md, f5.md and 194 more")
    assert 0 < len(asked) < 10


def test_a_file_of_the_project_is_no_broken_link(doctor):
    text = skill_text(body=block("python scripts/release.py") + "[notes](NOTES.md)")
    files = {".agents/skills/demo/SKILL.md": text, "scripts/release.py": "", "NOTES.md": ""}
    assert doctor(files) == []


def test_a_dead_symlink_is_a_missing_file(lint):
    assert rules(lint(skill_text(body="[a](a.md)"), {"a.md": Link("gone")})) == ["broken-link"]


def test_every_missing_file_is_named_once(doctor):
    body = "[a](a.md)\n[b](b.md)\n[a](./a.md)\n"
    [finding] = doctor({"demo/SKILL.md": skill_text(body=body)})
    assert finding["message"] == "the skill has no file a.md; also b.md (line 6)"
    assert (finding["line"], finding["column"]) == (5, 5)


@pytest.mark.parametrize(
    "body",
    [
        "Read GUIDE.md first.",
        "Read **Guide.md**.",
        "请阅读GUIDE.md文件",
        "[\\[1\\]](GUIDE.md)",
        "To write a report, and for examples, see GUIDE.md.",
        "[guide](./GUIDE.md#top)",
        "[api](References/api.md)",
        block("cat references/API.md"),
    ],
)
def test_link_case(lint, body):
    found = lint(skill_text(body=body), {"guide.md": "", "references/api.md": ""})
    assert [(rule, severity) for rule, severity, _ in found] == [("link-case", "warning")]


@pytest.mark.parametrize(
    "body",
    [
        "Read guide.md.",
        "https://example.com/GUIDE.md",
        "~/GUIDE.md",
        "Edit its skill.md.",
        "Update README.md.",
        "Save it as GUIDE.md.",
        "Run `cp guide.md GUIDE.md`.",
        "[GUIDE.md](guide.md)",
    ],
)
def test_what_is_no_wrong_case(lint, body):
    assert lint(skill_text(body=body), {"guide.md": "", "readme.md": ""}) == []


@pytest.mark.parametrize(
    "body", ["[style](../../shared/style.md)", "Read `../../shared/style.md`."]
)
def test_a_link_that_escapes(doctor, body):
    [finding] = doctor({"skills/demo/SKILL.md": skill_text(body=body), "shared/style.md": ""})
    assert (finding["rule"], finding["severity"]) == ("link-escapes", "warning")
    assert "installed alone" in finding["message"]


def test_a_link_that_escapes_to_nothing_is_one_finding(lint):
    assert rules(lint(skill_text(body="[style](../../shared/style.md)"))) == ["link-escapes"]


def test_a_skill_above_the_repository_holds_none_of_its_files(doctor, project):
    (project.parent / "SKILL.md").write_bytes(skill_text().encode())
    files = {"demo/SKILL.md": skill_text(body="[a](../a.md)"), "a.md": ""}
    assert [finding["rule"] for finding in doctor(files)] == ["link-escapes"]


def test_an_inner_skill_may_link_to_the_outer_one(lint):
    inner = skill_text("inner", body="[guide](../guide.md)")
    assert lint(skill_text(), {"inner/SKILL.md": inner, "guide.md": ""}) == []


@needs("modes")
@pytest.mark.parametrize(
    "body",
    [
        "Run `./scripts/go.sh`.",
        "Run ./scripts/go.sh now.",
        block("./scripts/go.sh"),
        block("cd x && scripts/go.sh --all"),
        block("DEBUG=1 ./scripts/go.sh"),
        block("cat data.csv | ./scripts/go.sh"),
        "Run `{baseDir}/scripts/go.sh`.",
        'Then `"${CLAUDE_SKILL_DIR}/scripts/go.sh" --all`.',
        block("${CLAUDE_SKILL_DIR}/scripts/go.sh"),
    ],
)
def test_script_mode(lint, project, body):
    assert rules(lint(skill_text(body=body), SCRIPT)) == ["script-mode"]
    (project / "demo/scripts/go.sh").chmod(0o755)
    assert lint(skill_text(body=body)) == []


@pytest.mark.parametrize(
    "body",
    [
        block("bash ./scripts/go.sh"),
        block("uv run {baseDir}/scripts/go.sh"),
        block("sh \\\n  ./scripts/go.sh"),
        block("scripts/go.sh   # starts it"),
        block("chmod +x scripts/*.sh\n./scripts/go.sh"),
        "| `{baseDir}/scripts/go.sh` | Starts it |",
        "The entry point is `scripts/go.sh`; see `./scripts/go.sh`. [go](./scripts/go.sh)",
    ],
)
def test_a_script_that_is_not_run_directly(lint, body):
    assert lint(skill_text(body=body), SCRIPT) == []


@pytest.mark.parametrize(
    ("body", "found"),
    [("line\n" * 500, []), ("line\n" * 501, ["body-size"]), ("a word, " * 3000, ["body-size"])],
    ids=["500 lines", "501 lines", "many tokens"],
)
def test_body_size(lint, body, found):
    assert rules(lint(skill_text(body=body))) == found


@pytest.mark.parametrize(
    ("body", "extra", "fires"),
    [
        ("Each export costs $1.50.", "", True),
        ("Each export costs $2.", "argument-hint: file\n", True),
        (block("awk '{print $1}'"), "", True),
        ("It costs \\\\$1.50.", "", True),
        ("It costs \\$1.50.", "", False),
        ("Fix issue $1.", "", False),
        (block("gh issue view $1"), "argument-hint: number\n", False),
        ("Plot $ARGUMENTS in $HOME.", "", False),
    ],
)
def test_argument_placeholder(lint, body, extra, fires):
    assert rules(lint(skill_text(body=body, extra=extra))) == ["argument-placeholder"] * fires


@pytest.mark.parametrize(
    ("body", "command"),
    [("!`date`", "`date`"), ("Now: !`date -u`", "`date -u`"), ("```!\nid\npwd\n```", "`id; pwd`")],
)
def test_load_time_commands_are_shown(doctor, body, command):
    [finding] = doctor({"demo/SKILL.md": skill_text(body=body)})
    assert (finding["rule"], finding["severity"]) == ("load-time-command", "note")
    assert finding["message"].endswith(f"claude-code runs {command}")


def test_an_exclamation_mark_in_a_word_runs_nothing(lint):
    assert lint(skill_text(body="KEY=!`date` and `#REF!` or `x`.")) == []


def tags(text):
    return "".join(chr(0xE0000 + ord(letter)) for letter in text)


@pytest.mark.parametrize(
    ("fields", "shown"),
    [
        ({"body": "Open \u202edm.txt"}, "U+202E"),
        ({"body": "Open \u2067it\u2069"}, "U+2067"),
        ({"body": "Draw." + tags("and more")}, '"and more"'),
        ({"body": "🏴" + tags("a long hidden sentence\x7f")}, "a long hidden sentence"),
        ({"body": "Draw \x1b[8mit"}, "\\x1b[8m"),
        ({"body": "Draw" + "\u200b\u200c" * 8}, "16 zero-width"),
        ({"description": '"Plots \\e[8m."'}, "\\x1b[8m"),
    ],
)
def test_hidden_text_is_shown(doctor, fields, shown):
    [finding] = doctor({"demo/SKILL.md": skill_text(**fields)})
    assert (finding["rule"], finding["severity"]) == ("hidden-text", "warning")
    assert shown in finding["message"]


@pytest.mark.parametrize(
    "body",
    ["👩\u200d💻 ❤\ufe0f", "🏴" + tags("gbsct\x7f"), "שלום\u200f \u2067مرحب\u2069 می\u200cروم"],
)
def test_emoji_and_right_to_left_text_pass(lint, body):
    assert lint(skill_text(body=body)) == []


@pytest.mark.parametrize("unit", ["[", "](", "`", "` ``", "[a](", "!`", "```!", "./", "$", "> "])
def test_a_body_of_one_symbol_is_checked_to_its_end(lint, unit):
    body = "[a](a.md)\n\n" + unit * (200_000 // len(unit)) + "\n\n\u202e"
    assert {"broken-link", "hidden-text"} <= set(rules(lint(skill_text(body=body))))

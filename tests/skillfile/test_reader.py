import codecs
import os

import pytest

from skillctl.skillfile.finding import Flaw
from skillctl.skillfile.reader import parse_bytes, read_skill
from skillctl.skillfile.tokens import estimate_tokens
from tests.helpers import FIXTURES, skill_text
from tests.needs import needs


def parse(text):
    return parse_bytes(text if isinstance(text, bytes) else text.encode(), "/skills/demo/SKILL.md")


def places(skill):
    return [(f.rule, f.line, f.column) for f in skill.findings]


def meaning(skill):
    return skill.name, skill.description, skill.fields, skill.allowed_tools, skill.body.split()


def test_typed_fields():
    skill = read_skill(str(FIXTURES / "skills/chart-maker/SKILL.md"))
    assert (skill.name, skill.license, skill.findings) == ("chart-maker", "MIT", ())
    assert skill.metadata == {"version": "1.10", "owner": "data"}
    assert skill.allowed_tools == ("Read", "Bash(python scripts/plot.py:*)")
    assert skill.body.startswith("# Chart maker\n")


SAVED_AS = {
    "crlf": lambda data: data.replace(b"\n", b"\r\n"),
    "cr": lambda data: data.replace(b"\n", b"\r"),
    "mixed line ends": lambda data: data.replace(b"\n", b"\r\n", 2),
    "bom": lambda data: codecs.BOM_UTF8 + data,
    "bom and crlf": lambda data: codecs.BOM_UTF8 + data.replace(b"\n", b"\r\n"),
    "no final newline": lambda data: data.rstrip(),
    "spaces after fences": lambda data: data.replace(b"---\n", b"--- \t\n"),
    "space before colon": lambda data: data.replace(b"name:", b"name :  "),
    "trailing space": lambda data: data.replace(b"\ndescription", b"  \n\ndescription"),
}


@pytest.mark.parametrize("save", SAVED_AS.values(), ids=SAVED_AS)
@pytest.mark.parametrize(
    "path", sorted(FIXTURES.glob("skills/*/SKILL.md")), ids=lambda p: p.parts[-2]
)
def test_a_file_reads_the_same_however_it_was_saved(path, save):
    data = path.read_bytes()
    assert meaning(parse_bytes(save(data), str(path))) == meaning(read_skill(str(path)))


@pytest.mark.parametrize(
    ("encoding", "says", "line"), [("utf-16", "UTF-16", 1), ("cp1252", "0xE9", 3)]
)
def test_other_encodings_are_skipped_with_the_cause(encoding, says, line):
    skill = parse(skill_text(description="A café.").encode(encoding))
    (finding,) = skill.findings
    assert (skill.skipped, finding.rule, finding.line) == (True, "encoding", line)
    assert says in finding.message


@pytest.mark.parametrize(
    ("written", "read", "line", "column"),
    [
        ("Use when: a chart is wanted.", "Use when: a chart is wanted.", 3, 22),
        ("Plots these:", "Plots these:", 3, 25),
        ("`plot` draws.", "`plot` draws.", 3, 14),
        ("[beta] Plots.", "[beta] Plots.", 3, 14),
        ('"Plot" a file.', '"Plot" a file.', 3, 21),
        ("Plots files\nwhen asked.", "Plots files when asked.", 4, 1),
        ("Plots files.\n  Use when: asked.", "Plots files. Use when: asked.", 4, 11),
        ('"Looks \\ud83d\\udd2d"', "Looks \U0001f52d", 3, 21),
    ],
)
def test_a_failing_entry_is_kept_as_text_and_costs_no_other(written, read, line, column):
    skill = parse(skill_text(description=written, extra="metadata:\n  team: data\n"))
    assert (skill.description, skill.metadata) == (read, {"team": "data"})
    assert places(skill) == [("yaml-syntax", line, column)]


@pytest.mark.parametrize("encoding", ["utf-16-le", "utf-16-be"])
def test_utf16_without_a_mark_is_named(encoding):
    assert places(parse(skill_text().encode(encoding))) == [("encoding", 1, 1)]


@pytest.mark.parametrize(
    ("written", "expected"),
    [
        ("Plots CSV\nfiles. Use when: asked", [("yaml-syntax", 4, 1)]),
        ("Plots CSV files.\nlast updated: today", []),
        ("Plots CSV files\nLast updated: today", []),
    ],
)
def test_a_wrapped_description_that_is_valid_yaml(written, expected):
    assert places(parse(skill_text(description=written))) == expected


def test_a_lone_surrogate_never_reaches_the_output():
    assert parse(skill_text(description='"Half \\ud83d here"')).description.encode()


@pytest.mark.parametrize("scalar", ["no", "1.10", "2026-02-30", "0o17", "a --- b"])
def test_scalars_stay_as_written(scalar):
    skill = parse(skill_text(extra=f"extra: {scalar}\n"))
    assert (skill.fields["extra"], skill.findings) == (scalar, ())


@pytest.mark.parametrize(
    ("text", "expected"),
    [
        ("", ("frontmatter-missing", 1, 1)),
        ("# Title\n", ("frontmatter-missing", 1, 1)),
        ("---\nname: demo\ndescription: x\n", ("frontmatter-missing", 1, 1)),
        ("---\nname: demo\ndescription: x\n----\n", ("frontmatter-missing", 1, 1)),
        ("---\n- a\n---\n", ("frontmatter-missing", 2, 1)),
        ("\n" + skill_text(), ("frontmatter-position", 2, 1)),
        ("---\nname: demo\n---\n", ("description-missing", 1, 1)),
        (skill_text(description=""), ("description-missing", 3, 1)),
        (skill_text(description="[a, b]"), ("field-type", 3, 14)),
    ],
)
def test_skipped_files_say_why(text, expected):
    skill = parse(text)
    assert (skill.skipped, skill.name, places(skill)) == (True, "demo", [expected])


@pytest.mark.parametrize(
    ("text", "line", "says"),
    [
        (skill_text().replace("---", "---\xa0"), 1, "no-break space"),
        (skill_text().replace("---", "\u2014"), 1, "em dash"),
        (skill_text().replace("\n---", "\n\u2013-"), 4, "en dash"),
    ],
)
def test_a_fence_that_a_word_processor_spoiled_is_named(text, line, says):
    (finding,) = parse(text).findings
    assert (finding.rule, finding.line) == ("frontmatter-missing", line)
    assert says in finding.message


@pytest.mark.parametrize("body", ["", "Draw 12 café charts.\n---\nmore", "\n\nx\n"])
@pytest.mark.parametrize("save", SAVED_AS.values(), ids=SAVED_AS)
def test_the_bodys_tokens_are_those_of_its_text(save, body):
    skill = parse(save(skill_text(description="Café.", body=body).encode()))
    assert skill.tokens.body == estimate_tokens(body)


@pytest.mark.parametrize(
    ("written", "tools"),
    [
        ("Read Grep", ("Read", "Grep")),
        ("Read, Bash(git add:*),Grep", ("Read", "Bash(git add:*)", "Grep")),
        ("Bash(echo $(date), ls) Read", ("Bash(echo $(date), ls)", "Read")),
        ("[Read, 'Bash(git log:*)']", ("Read", "Bash(git log:*)")),
        ("{a: b}", ()),
    ],
)
def test_allowed_tools(written, tools):
    assert parse(skill_text(extra=f"allowed-tools: {written}\n")).allowed_tools == tools


def alias_bomb():
    levels = [f"l{n}: &l{n} [{', '.join([f'*l{n - 1}'] * 9)}]\n" for n in range(1, 9)]
    return "l0: &l0 [x]\n" + "".join(levels)


@pytest.mark.parametrize(
    ("text", "limit"),
    [
        (skill_text(body="x" * (2 << 20)), "2 MiB"),
        (skill_text(extra=f"x: {'y' * 66_000}\n"), "64 KiB"),
        (skill_text(extra=f"x: {'[' * 40}{']' * 40}\n"), "32 levels"),
        (skill_text(extra=f"x: {'[' * 20_000}{']' * 20_000}\n"), "32 levels"),
        (skill_text(extra="x: &loop [*loop]\n"), "32 levels"),
        (skill_text(extra=alias_bomb()), "10,000 nodes"),
    ],
    ids=["file", "frontmatter", "depth", "great depth", "loop", "aliases"],
)
def test_a_limit_is_named(text, limit):
    skill = parse(text)
    (finding,) = skill.findings
    assert (skill.skipped, finding.rule) == (True, "limit")
    assert limit in finding.message


@needs("pipes")
def test_a_fifo_is_refused_without_waiting(tmp_path):
    os.mkfifo(tmp_path / "SKILL.md")
    assert "not a regular file" in read_skill(str(tmp_path / "SKILL.md")).findings[0].message


@pytest.mark.parametrize(
    ("text", "tokens"), [("", 0), ("a", 1), ("." * 400, 52), ("Draw the chart.", 3)]
)
def test_token_estimate(text, tokens):
    assert estimate_tokens(text) == tokens


@pytest.mark.parametrize(
    ("lines", "flawed"),
    [
        ('note: "a\nb"', True),
        ("note: [a,\nb]", True),
        ("note: [\n\ta\n  ]", True),
        ('metadata:\n  note: "a\n  b"', True),
        ('note: "a\n\n  b"', False),
        ("note: [\n  a\n]", False),
        ("note:\n- a\n- b", False),
        ("note: |\n  a\n", False),
    ],
)
def test_a_value_must_go_on_in_indented_lines_although_libyaml_does_not_mind(lines, flawed):
    skill = parse_bytes(f"---\nname: a\ndescription: b\n{lines}\n---\n".encode(), "a/SKILL.md")
    assert skill.flaws == ({Flaw.UNINDENTED_LINE} if flawed else set())

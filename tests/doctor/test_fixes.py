import os
import stat

import pytest
import yaml
from hypothesis import assume, example, given
from hypothesis import strategies as st

from skillctl.catalog.snapshot import Snapshot
from skillctl.doctor.linted_skill import LintedSkill
from skillctl.doctor.linter import Linter
from skillctl.doctor.settings import DoctorSettings
from skillctl.env import Env
from skillctl.skillfile.entries import ValueKind
from skillctl.skillfile.reader import parse_bytes
from tests.helpers import Link, read_tree, skill_text, write_tree
from tests.needs import needs

CLEAN = skill_text()
COLON = skill_text(description="Use when: asked.")

# Lines of frontmatter, before and after.
ENTRIES = [
    ("description: Use when: asked.", 'description: "Use when: asked."'),
    ("description: Use when:", 'description: "Use when:"'),
    ("description: `plot` draws.", 'description: "`plot` draws."'),
    ('description: "Plot" isn\'t slow.', "description: '\"Plot\" isn''t slow.'"),
    ('description: "Plot" or "chart"', 'description: \'"Plot" or "chart"\''),
    ('description: "Say "plot" to start."', 'description: "Say \\"plot\\" to start."'),
    ("description: 'It's quick.'", "description: 'It''s quick.'"),
    ('description: "Reads C:\\data."', 'description: "Reads C:\\\\data."'),
    ('description: "Plots \\ud83d\\udcc8."', 'description: "Plots 📈."'),
    ("description: Plots: to #reports.", 'description: "Plots: to #reports."'),
    ("description: Use when: asked.  # short", 'description: "Use when: asked."  # short'),
    ("description: > Plots CSV.", "description: >\n  Plots CSV."),
    ("description: Plots CSV\nwhen asked.", "description: Plots CSV\n  when asked."),
    ("description: |\nPlots CSV.", "description: |\n  Plots CSV."),
    (
        "description: Plots CSV.\n  Use when: asked.",
        'description: "Plots CSV.\n  Use when: asked."',
    ),
    ("description: x\nargument-hint: [a] [b]", 'description: x\nargument-hint: "[a] [b]"'),
    ("description: x\nargument-hint: [a] # one", 'description: x\nargument-hint: "[a]" # one'),
    ("description: Plots:\n- bars\n- lines", "description: |-\n  Plots:\n  - bars\n  - lines"),
    ('description: x\na: {"b": "\\ud83d\\udcc8"}', 'description: x\na: {"b": "📈"}'),
    ("description: Plots:\nbars\n\nlines", "description: |-\n  Plots:\n  bars\n\n  lines"),
    ("description: 2048", 'description: "2048"'),
    (
        "description: x\nmetadata:\n  a: b: c\n  d: e",
        'description: x\nmetadata:\n  a: "b: c"\n  d: e',
    ),
    ("description: x\nmetadata:\n\ta: b", "description: x\nmetadata:\n  a: b"),
    (
        "description: x\nlicense: MIT\n# note\nlicense: 'MIT'",
        "description: x\nlicense: MIT\n# note",
    ),
    ("description: x\nmetadata:\n  a: b\n  a: b", "description: x\nmetadata:\n  a: b"),
]
FILES = [
    *(
        (f"---\nname: demo\n{old}\n---\nBody: x\n", f"---\nname: demo\n{new}\n---\nBody: x\n")
        for old, new in ENTRIES
    ),
    ("\ufeff" + CLEAN, CLEAN),
    ("\n" + CLEAN, CLEAN),
    (CLEAN.replace("---\nD", "---D"), CLEAN),
    (CLEAN.replace("---\nD", "---D") + "Note: x\n---\n", CLEAN + "Note: x\n---\n"),
    ("<!-- generated -->\n" + CLEAN, skill_text(body="<!-- generated -->\nDraw the chart.\n")),
    (CLEAN.replace("name: demo\n", ""), CLEAN),
    (CLEAN.replace("name: demo", "name:"), CLEAN),
    (
        skill_text(body="Read GUIDE.md, [it](./Guide.md#A)."),
        skill_text(body="Read guide.md, [it](./guide.md#A)."),
    ),
    ("\ufeff\n" + COLON.replace("name: demo\n", ""), skill_text(description='"Use when: asked."')),
]
IN_DOUBT = [
    "description: x\ntags: [a, b",
    'description: x\nallowed-tools: "Read", "Grep"',
    'description: "Never closed',
    'description: "Reads C:\\new\\data."',
    "description: x\nversion:1.0",
    "description: x\n\n# Title\n\nThe body, under a fence that was forgotten.",
    "description: x\n\nThe body, under a fence that was forgotten.",
    "description: x\n  license: MIT",
    "description: x\nlicense: MIT\nlicense: BSD",
    "description: x\nlicense: MIT\nlicense: MIT # the same",
    "description: x\nmetadata: hi",
    "description: x\nallowed-tools:",
    "description: [a, b]",
    "description: Posts to #reports.",
    "description: x\nowner: !team x",
]


@pytest.mark.parametrize("line_end", ["\n", "\r\n"])
@pytest.mark.parametrize(("before", "after"), FILES)
def test_the_smallest_edit_mends_it(doctor, project, before, after, line_end):
    files = {"demo/SKILL.md": before.replace("\n", line_end), "demo/guide.md": ""}
    assert {finding["fixable"] for finding in doctor(files)} == {True}
    assert doctor({}, "--fix") == []
    assert (project / "demo/SKILL.md").read_bytes() == after.replace("\n", line_end).encode()


@pytest.mark.parametrize("entries", IN_DOUBT)
def test_no_meaning_is_guessed(doctor, project, entries):
    text = f"---\nname: demo\n{entries}\n---\n"
    assert {finding["fixable"] for finding in doctor({"demo/SKILL.md": text}, "--fix")} == {False}
    assert (project / "demo/SKILL.md").read_text("utf-8") == text


@pytest.mark.parametrize("folder", ["2048", "no", "My: Skill", "a---b"])
def test_an_inserted_name_is_the_folder_s(doctor, project, folder):
    doctor({f"{folder}/SKILL.md": "---\ndescription: x\n---\n"}, "--fix")
    header = (project / folder / "SKILL.md").read_text("utf-8").split("---")[1]
    assert yaml.safe_load(header)["name"] == folder


@needs("modes")
def test_mode_and_mixed_line_ends_stay_and_a_second_run_writes_nothing(cli, project):
    file = write_tree(project, {"demo/SKILL.md": COLON.replace("\n", "\r\n", 2)}) / "demo/SKILL.md"
    file.chmod(0o640)
    result = cli("doctor", "--fix")
    assert result.code == 0
    assert result.out.split("\n")[0] == "Fixed yaml-syntax in demo/SKILL.md"
    mended = skill_text(description='"Use when: asked."').replace("\n", "\r\n", 2)
    assert read_tree(project) == {"demo/SKILL.md": mended.encode()}
    status = file.stat()
    assert stat.S_IMODE(status.st_mode) == 0o640
    assert cli("doctor", "--fix", "--json").json["fixes"] == []
    assert file.stat().st_ino == status.st_ino


@pytest.mark.parametrize("flags", [["--diff"], ["--diff", "--fix"]])
def test_diff_shows_the_edit_and_writes_nothing(cli, project, flags):
    before = read_tree(write_tree(project, {"demo/SKILL.md": COLON}))
    result = cli("doctor", *flags)
    assert result.code == 1
    assert '\n-description: Use when: asked.\n+description: "Use when: asked."\n' in result.out
    [fix] = cli("doctor", "--json", *flags).json["fixes"]
    assert fix["rules"] == ["yaml-syntax"]
    assert fix["written"] is False
    assert read_tree(project) == before


@pytest.mark.parametrize(
    ("link", "target"),
    [
        (".claude/skills/demo", "elsewhere/demo"),
        (".claude/skills", "elsewhere"),
        ("skills/demo/SKILL.md", "elsewhere/demo/SKILL.md"),
    ],
)
def test_nothing_is_written_through_a_link_that_leaves_the_tree(cli, project, home, link, target):
    write_tree(home, {"elsewhere/demo/SKILL.md": COLON})
    write_tree(project, {link: Link(home / target)})
    assert [f["fixable"] for f in cli("doctor", "--json").json["findings"]] == [False]
    result = cli("doctor", "--fix")
    assert result.code == 1
    assert "a link leads out of the checked tree" in result.text
    assert cli("doctor", "--fix", link).code == 1
    assert (home / "elsewhere/demo/SKILL.md").read_text("utf-8") == COLON


def test_a_file_that_is_not_utf8_is_never_edited(doctor, project):
    data = skill_text(body="Café: read GUIDE.md.").encode("cp1252")
    [finding] = doctor({"demo/SKILL.md": data, "demo/guide.md": ""}, "--fix")
    assert finding["rule"] == "encoding"
    assert (project / "demo/SKILL.md").read_bytes() == data


def test_a_link_inside_the_tree_is_followed_and_kept(doctor, project):
    assert doctor({"a.md": COLON, "demo/SKILL.md": Link("../a.md")}, "--fix") == []
    assert (project / "demo/SKILL.md").is_symlink()


@needs("refusals")
def test_a_read_only_file_is_left_alone(cli, project):
    write_tree(project, {"demo/SKILL.md": COLON, "b/SKILL.md": "\n" + skill_text("b")})
    (project / "demo/SKILL.md").chmod(0o444)
    assert "cannot fix demo/SKILL.md: it is read-only" in cli("doctor", "--fix").text
    assert read_tree(project) == {
        "demo/SKILL.md": COLON.encode(),
        "b/SKILL.md": skill_text("b").encode(),
    }


def test_an_edit_to_a_managed_skill_is_announced(cli, project, home):
    write_tree(home, {"source/demo/SKILL.md": COLON})
    assert cli("add", home / "source", "--project", "--yes").code == 0
    assert "now has a local edit" in cli("doctor", "--fix").text


def mend(data):
    linter = Linter(Snapshot(Env.from_process()), DoctorSettings())
    skill = parse_bytes(data, os.path.abspath("demo/SKILL.md"))
    return linter.fix(LintedSkill(linter.folders, skill, skill.folder), ())[0].skill


def broken_entries(skill):
    broken = (entry for entry in skill.entries.values() if entry.kind is ValueKind.BROKEN)
    return {skill.text[entry.start : entry.end] for entry in broken}


PIECES = [*"\"'`[]{}:#\\&*!|>-,%@", ": ", " #", " ", " ", "plot", "CSV", "é", "图", "📈", "1"]
VALUES = st.lists(st.sampled_from([*PIECES, "\n", "\n  "]), min_size=1, max_size=8).map("".join)


@given(VALUES, VALUES, st.sampled_from(["\n", "\r\n"]), st.sampled_from(["", "\ufeff"]))
@example(description="'", hint="1", line_end="\n", mark="")
def test_a_fix_loses_nothing_and_settles(description, hint, line_end, mark):
    extra = f"license: MIT  # kept\nargument-hint: {hint}\nmetadata:\n  team: charts\n"
    data = (
        (mark + skill_text(description=description, extra=extra)).replace("\n", line_end).encode()
    )
    before, after = parse_bytes(data, "demo/SKILL.md"), mend(data)
    assume(
        "duplicate-key" not in {finding.rule for finding in before.findings}
    )  # Its fix deletes a line.
    assert after.body == before.body
    for key in before.fields.keys() - {"description", "argument-hint"}:
        assert after.fields[key] == before.fields[key]
    written = iter(after.text)
    assert all(char in written for char in before.text if not char.isspace())
    assert after.data.count(b"\r\n") == after.data.count(b"\n") * (line_end == "\r\n")
    assert mend(after.data).data == after.data
    # An entry whose meaning is in doubt stays as it is, while the others are mended.
    assert broken_entries(after) <= broken_entries(before)
    if after.text != before.text and not broken_entries(after):
        yaml.compose(after.text[after.frontmatter.start : after.frontmatter.end], yaml.CBaseLoader)


@given(st.lists(st.sampled_from([p for p in PIECES if "#" not in p]), max_size=8).map("".join))
def test_a_quoted_description_is_the_text_that_was_written(text):
    written = f"Use when: {text}".strip()
    after = mend(skill_text(description=written).encode())
    assert yaml.safe_load(after.text[4 : after.frontmatter.end])["description"] == written

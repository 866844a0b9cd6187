import os

import pytest

from tests.helpers import DESCRIPTION, skill_text
from tests.needs import needs

CLEAN = skill_text()
ERROR, WARNING, NOTE = "error", "warning", "note"


def described(description):
    return skill_text(description=description)


def having(extra):
    return skill_text(extra=f"{extra}\n")


FAULTS = {
    "utf-16": (CLEAN.encode("utf-16"), "encoding", ERROR, 1),
    "utf-16 big-endian": (b"\xfe\xff" + CLEAN.encode("utf-16-be"), "encoding", ERROR, 1),
    "windows-1252": (described("Café charts.").encode("cp1252"), "encoding", ERROR, 3),
    "bom": (CLEAN.encode("utf-8-sig"), "bom", ERROR, 1),
    "no fences": ("Draw the chart.\n", "frontmatter-missing", ERROR, 1),
    "empty file": ("", "frontmatter-missing", ERROR, 1),
    "never closed": ("---\nname: demo\ndescription: x\n", "frontmatter-missing", ERROR, 1),
    "text after the fence": (CLEAN.replace("---\nD", "---D"), "frontmatter-missing", ERROR, 4),
    "a list": ("---\n- demo\n---\n", "frontmatter-missing", ERROR, 2),
    "blank line above": ("\n" + CLEAN, "frontmatter-position", ERROR, 2),
    "comment above": ("<!-- generated -->\n" + CLEAN, "frontmatter-position", ERROR, 2),
    "colon": (described("Use when: a chart is wanted."), "yaml-syntax", ERROR, 3),
    "two brackets": (having("argument-hint: [file] [format]"), "yaml-syntax", ERROR, 4),
    "backtick": (described("`plot` draws charts."), "yaml-syntax", ERROR, 3),
    "quoted phrase": (described('"Plot" draws charts.'), "yaml-syntax", ERROR, 3),
    "unindented": (described("Plots CSV files\nwhen asked."), "yaml-syntax", ERROR, 4),
    "no space": (CLEAN.replace("description: ", "description:"), "yaml-syntax", ERROR, 3),
    "no space, first": (CLEAN.replace("name: ", "name:"), "yaml-syntax", ERROR, 2),
    "no-break space": (CLEAN.replace("description: ", "description:\xa0"), "yaml-syntax", ERROR, 3),
    "wide colon": (CLEAN.replace("description: ", "description\uff1a"), "yaml-syntax", ERROR, 3),
    "indented key": (CLEAN.replace("description", "  description"), "yaml-syntax", ERROR, 3),
    "text under a list": (having("tags: [a]\nand more"), "yaml-syntax", ERROR, 5),
    "escape in a value": (described("Plots \x1b[8mCSV."), "hidden-text", ERROR, 3),
    "hash above more": (described("Posts to #reports\n  on request."), "yaml-syntax", ERROR, 3),
    "conflict": (having("<<<<<<< a\nx: 1\n=======\nx: 2\n>>>>>>> b"), "yaml-syntax", ERROR, 4),
    "in a code fence": (f"```markdown\n{CLEAN}```\n", "frontmatter-missing", ERROR, 1),
    "four hyphens": (CLEAN.replace("---", "----"), "frontmatter-missing", ERROR, 1),
    "duplicate": (having("license: MIT\nlicense: MIT"), "duplicate-key", ERROR, 5),
    "nested duplicate": (having("metadata:\n  a: x\n  a: y"), "duplicate-key", ERROR, 6),
    "hash": (described("Posts a chart to #reports on request."), "comment-truncation", WARNING, 3),
    "hash and space": (described("Counts the # of rows."), "comment-truncation", WARNING, 3),
    "hint as a list": (having("argument-hint: [file]"), "field-type", ERROR, 4),
    "metadata as text": (having("metadata: hi"), "field-type", ERROR, 4),
    "empty tools": (having("allowed-tools:"), "field-type", ERROR, 4),
    "nested metadata": (having("metadata:\n  a:\n    b: c"), "metadata-value", NOTE, 4),
    "tag": (having("owner: !team x"), "unknown-tag", ERROR, 4),
    "underscores": (having("disable_model_invocation: true"), "key-typo", WARNING, 4),
    "camel case": (having("allowedTools: Read"), "key-typo", WARNING, 4),
    "one letter": (having("user-invokable: true"), "key-typo", WARNING, 4),
    "capital name": (CLEAN.replace("name:", "Name:"), "key-typo", ERROR, 2),
    "misspelt description": (CLEAN.replace("description", "descripton"), "key-typo", ERROR, 3),
    "no name": (CLEAN.replace("name: demo\n", ""), "name-missing", ERROR, 1),
    "capitals": (skill_text("My Skill"), "name-format", WARNING, 2),
    "double hyphen": (skill_text("a--b"), "name-format", WARNING, 2),
    "long name": (skill_text("a" * 65), "name-format", ERROR, 2),
    "slash": (skill_text("a/b"), "name-format", ERROR, 2),
    "not ascii": (skill_text("démo"), "name-format", ERROR, 2),
    "other name": (skill_text("acme-demo"), "name-mismatch", WARNING, 2),
    "no description": ("---\nname: demo\n---\n", "description-missing", ERROR, 1),
    "empty description": (described('""'), "description-missing", ERROR, 3),
    "null description": (described("null"), "description-missing", ERROR, 3),
    "all a comment": (described("# Charts"), "description-missing", ERROR, 3),
    "long description": (described("x" * 1025), "description-length", ERROR, 3),
    "compatibility": (having("compatibility: " + "x" * 501), "compatibility-length", WARNING, 4),
    "markup": (described("Plots <file> as a chart."), "description-markup", NOTE, 3),
    "manual": (having("disable-model-invocation: true"), "manual-only-ignored", NOTE, 4),
    "huge file": (CLEAN + "x" * 2**21, "limit", ERROR, None),
    "huge frontmatter": (having("a: " + "x" * 70_000), "limit", ERROR, 1),
    "deep frontmatter": (having("a: " + "[" * 40 + "]" * 40), "limit", ERROR, 1),
}

SILENT = {
    "clean": CLEAN,
    "crlf": CLEAN.replace("\n", "\r\n"),
    "folded": described(">\n  Plots CSV files: any\n  of them. #1"),
    "literal": described("|\n  Plots CSV files.\n  Use when: asked."),
    "flow list": having("allowed-tools: [Read, Grep]\ntags: [a, b]"),
    "impossible date": having("updated: 2026-02-30"),
    "vendor keys": having("model: fast\ntools: x\nwhen_to_use: y\nx-team: z\ndescription_zh: 图"),
    "dashes in a value": described("Plots --- and labels --- CSV files."),
    "chinese": described("图" * 600),
    "longest description": described("x" * 1024),
    "real comments": described("Plots CSV files. # keep it short").replace("demo", "demo # id"),
    "quoted hash": described('"Posts to #reports."'),
    "hash in a word": described("Formats C# code."),
    "comparison": described("Plots files with < 5 columns or > 2 rows."),
    "both spellings": having("allowed-tools: Read\nallowed_tools: Read"),
}


@pytest.mark.parametrize("case", FAULTS)
def test_each_fault_gives_exactly_one_finding(lint, case):
    content, *finding = FAULTS[case]
    assert lint(content) == [tuple(finding)]


@pytest.mark.parametrize("case", [case for case in FAULTS if isinstance(FAULTS[case][0], str)])
def test_crlf_changes_no_finding(lint, case):
    content, *finding = FAULTS[case]
    assert lint(content.replace("\n", "\r\n")) == [tuple(finding)]


@pytest.mark.parametrize("case", SILENT)
def test_sound_files_stay_silent(lint, case):
    assert lint(SILENT[case], {"LICENSE": "MIT", "README.md": "See [it](gone.md)."}) == []


@pytest.mark.parametrize(
    ("case", "words"),
    [
        ("utf-16", "UTF-16, not UTF-8"),
        ("never closed", "never closed"),
        ("a list", "not a mapping"),
        ("comment above", "starts on line 2 and must start on line 1"),
        ("unindented", "indent the continuation"),
        ("no-break space", "no ordinary space follows description:"),
        ("indented key", "description is indented"),
        ("text after the fence", "text follows the ---"),
        ("hash above more", "# starts a comment"),
        ("conflict", "merge conflict"),
        ("in a code fence", "inside a code fence"),
        ("four hyphens", "exactly three hyphens"),
        ("duplicate", "lines 4 and 5"),
        ("hash", 'is only "Posts a chart to"'),
        ("metadata as text", "metadata is text"),
        ("underscores", "disable-model-invocation"),
        ("capital name", "spelled name"),
        ("long description", "1,025"),
        ("markup", "claude.ai"),
        ("huge file", "2 MiB"),
    ],
)
def test_the_finding_names_the_cause(doctor, case, words):
    [finding] = doctor({"demo/SKILL.md": FAULTS[case][0]})
    assert words in f"{finding['message']} {finding['hint']}"


@pytest.mark.parametrize(
    ("case", "affected"),
    [
        ("bom", {"codex"}),
        ("colon", {"copilot"}),
        ("two brackets", {"opencode", "copilot"}),
        ("hint as a list", {"copilot"}),
        ("tag", {"opencode"}),
        ("no name", {"gemini", "opencode"}),
        ("capital name", {"opencode"}),
        ("manual", {"codex", "gemini", "opencode"}),
    ],
)
def test_the_finding_names_the_agents(doctor, case, affected):
    [finding] = doctor({"demo/SKILL.md": FAULTS[case][0]})
    assert set(finding["agents"]) & {"codex", "gemini", "opencode", "copilot"} == affected


def test_severity_follows_the_target_agents(lint, project):
    colon = FAULTS["colon"][0]
    assert lint(colon, {}, "--agent", "codex") == [("yaml-syntax", WARNING, 3)]
    assert lint(colon, {}, "--agent", "goose") == [("yaml-syntax", ERROR, 3)]
    (project / ".skillctl").mkdir()
    (project / ".skillctl/config.toml").write_bytes(b'agents = ["gemini"]')
    assert lint(colon) == [("yaml-syntax", WARNING, 3)]


def test_fix_does_not_bury_a_merge_conflict_in_a_value(doctor, project):
    text = described("Plots.\n<<<<<<< ours\nOne.\n=======\nTwo.\n>>>>>>> theirs")
    assert len(doctor({"demo/SKILL.md": text}, "--fix")) == 1
    assert (project / "demo/SKILL.md").read_text("utf-8") == text


def test_a_number_for_a_name_is_one_finding(lint):
    assert lint(skill_text("2048"), folder="2048") == [("field-type", ERROR, 2)]


def test_ignoring_the_typo_brings_back_the_missing_name(lint):
    found = lint(FAULTS["capital name"][0], {}, "--ignore", "key-typo")
    assert found == [("name-missing", ERROR, 1)]


def test_repeats_fold_into_one_finding(doctor):
    text = skill_text(description="Use when: asked.", extra="argument-hint: [a] [b]\n")
    [finding] = doctor({"demo/SKILL.md": text})
    assert finding["line"] == 3
    assert "also argument-hint starts with [" in finding["message"]
    assert "(line 4)" in finding["message"]
    assert {"opencode", "copilot"} <= set(finding["agents"])


def test_a_skill_at_the_root_of_a_repository_may_have_any_name(doctor):
    assert doctor({"SKILL.md": skill_text("acme-demo")}) == []


def test_manual_only_is_quiet_with_a_policy_or_for_agents_that_obey(lint):
    text = FAULTS["manual"][0]
    assert lint(text, {}, "--agent", "copilot") == []
    assert lint(text, {"agents/openai.yaml": "policy:\n  allow_implicit_invocation: false\n"}) == []


def test_a_built_in_name_is_a_note(doctor):
    [finding] = doctor({"context/SKILL.md": skill_text("context", DESCRIPTION)})
    assert (finding["rule"], finding["severity"]) == ("builtin-name", NOTE)
    assert "skillctl use context" in finding["hint"]


@needs("pipes")
@pytest.mark.parametrize("make", [getattr(os, "mkfifo", None), os.mkdir])
def test_a_special_file_does_not_stop_the_run(doctor, project, make):
    (project / "odd").mkdir()
    make(project / "odd/SKILL.md")
    found = doctor({"demo/SKILL.md": skill_text("other")})
    assert [finding["rule"] for finding in found] == ["name-mismatch", "limit"]

"""Paths and places that only look right: renamed folders, other people's files, near misses."""

import pytest

from tests.helpers import skill_text, write_tree


def rules(findings):
    return [finding["rule"] for finding in findings]


@pytest.mark.parametrize(
    "body",
    [
        "Run `python .claude/skills/react/go.py`.",
        "Read `react/form.md`.",
        "Read [the form](react/form.md).",
    ],
)
def test_a_path_through_the_folders_name_at_its_source(cli, doctor, tmp_path, body):
    files = {"SKILL.md": skill_text("acme-react", body=body), "go.py": "", "form.md": ""}
    source = write_tree(tmp_path / "source" / "react", files)
    assert rules(doctor({}, source, "--ignore", "name-mismatch")) == ["dead-path"]
    added = cli("add", source.parent, "--project", "--yes", "--json")
    assert rules(added.json["skills"][0]["findings"]) == ["dead-path"]
    assert rules(doctor()) == ["dead-path"]


@pytest.mark.parametrize(
    ("body", "expected"),
    [
        ("Run `python .claude/skills/demo/gone.py`.", ["dead-path"]),
        ("Run `python .claude/skills/absent/run.py`.", ["dead-path"]),
        ("Run `python .claude/skills/demo/go.py`.", []),
        ("Results go to `.claude/skills/demo/out.json`.", []),
        ("Import `react/go.py`, or read `demo/go.py`.", []),
    ],
)
def test_a_script_that_no_skill_has(lint, body, expected):
    found = lint(skill_text(body=body), {"go.py": ""}, folder=".claude/skills/demo")
    assert [rule for rule, _, _ in found] == expected


@pytest.mark.parametrize(
    "body",
    [
        "Before you commit to this repository:\n```\nbash scripts/lint.sh\n```",
        "The npm package ships `references/api.md`.",
        "Read `references/api.md` in the acme/charts repository.",
        "Follow the project's `references/style.md`.",
        "If it exists, read `references/local.md`.",
        "The parser is in [the core](crates/core/lib.rs).",
        "```\nuv run scripts/SCRIPT.py\n```",
        "```\ngit diff --check\nnode scripts/check.mjs\n```",
        "Move the long part to `references/details.md`.",
        "Run `bash scripts/publish_myproject.sh`.",
        "Save the summary to [summary.md](./summary.md).",
        "リポジトリで実行します。\n```\n./scripts/a.sh --all\n./scripts/b.sh --all\n```",
        "```\npython -m pytest tests/\npython scripts/train.py\npython scripts/score.py\n```",
        "The songs are in `references/songs.csv`, which is gitignored.",
        "## Other skills\n\n- `chart-maker` draws them\n  (`references/a.md`, `references/b.md`)",
        "The counts are in `{baseDir}/state.json`.",
    ],
)
def test_someone_elses_file_is_no_broken_link(lint, body):
    assert lint(skill_text(body=body)) == []


@pytest.mark.parametrize(
    "body",
    [
        "- `references/api.md` - every call",
        "| Calls | `references/api.md` |",
        "**Guide:** `references/api.md`",
        "- [ ] Read the rules in `references/api.md`",
        "- `no-loops`: see `references/api.md`",
        "The calls are in references/api.md.",
    ],
)
def test_a_file_that_the_reader_is_sent_to(lint, body):
    assert lint(skill_text(body=body)) == [("broken-link", "warning", 5)]


@pytest.mark.parametrize(
    "outer", [{"SKILL.md": skill_text()}, {".claude-plugin/plugin.json": "{}"}]
)
def test_a_file_of_what_is_around_it_is_no_broken_link(doctor, outer):
    inner = skill_text("inner", body="The commands are in `references/all.md`.")
    files = {f"demo/{name}": text for name, text in {**outer, "references/all.md": ""}.items()}
    assert doctor({**files, "demo/inner/SKILL.md": inner}) == []


def test_a_file_of_a_plugin_with_no_manifest_is_no_broken_link(doctor):
    text = skill_text(body="The commands are in `references/all.md`.")
    assert rules(doctor({"kit/skills/demo/SKILL.md": text})) == ["broken-link"]
    assert doctor({"kit/references/all.md": ""}) == []


@pytest.mark.parametrize(
    ("body", "expected"),
    [
        ("Read `.claude/skills/demo/rules.md`.", ["dead-path"]),
        ("If the project has a `.claude/skills/demo/rules.md`, read it as well.", []),
        ("If `.claude/skills/demo/rules.md` exists, read it as well.", []),
        ("```\nRULES=~/.claude/skills/demo/rules.md  # or wherever it is\n```", []),
        ("The other keeps its own forms (`skills/other/forms/`).", []),
        ("Related: `kit/skills/other/forms/a.md`", []),
        ("See `kit/skills/other/forms/a.md`.", ["dead-path"]),
        ("Run `cd ~/.claude/skills/other/forms`.", ["dead-path"]),
        ("Read `~/.claude/skills/other/forms/a.md`.", ["dead-path"]),
    ],
)
def test_a_path_is_dead_only_if_the_body_relies_on_it(doctor, body, expected):
    files = {"demo/SKILL.md": skill_text(body=body), "demo/rules.md": ""}
    other = {"other/SKILL.md": skill_text("other"), "other/forms/a.md": ""}
    assert rules(doctor({**files, **other})) == expected


@pytest.mark.parametrize(
    ("body", "is_broken"),
    [
        ("From the site root:\n```\n./scripts/gone.sh\n```", False),
        ("From the skill root:\n```\n./scripts/gone.sh\n```", True),
    ],
)
def test_a_command_in_another_folder(lint, body, is_broken):
    found = lint(skill_text(body=body), {"scripts/go.py": ""})
    assert [rule for rule, _, _ in found] == ["broken-link"] * is_broken


def test_a_template_links_to_files_that_are_yet_to_be_written(doctor):
    text = skill_text(body="Load [the first](references/first.md).")
    files = {f"{folder}/SKILL.md": text for folder in ("skill-template", "mail-template")}
    (found,) = doctor(files, "--rule", "broken-link")
    assert "mail-template" in found["path"]


STEPS = "Do the next step.\n" * 12 + "\n"
RUN_A, RUN_B = "Run `python scripts/load.py`.\n", "Run `python scripts/draw.py`.\n"
SEE_A, SEE_B = "See `references/axes.md`.\n", "See `references/fonts.md`.\n"


@pytest.mark.parametrize(
    ("body", "files", "missing"),
    [
        (SEE_A + SEE_B, ["references/axes.md"], ["references/fonts.md"]),
        ("[Axes](references/axes.md)\n" + SEE_B, ["references/axes.md"], ["references/fonts.md"]),
        (RUN_A + RUN_B, ["scripts/load.py"], ["scripts/draw.py"]),
        (SEE_B, ["references/font.md"], ["references/fonts.md"]),
        (SEE_A + SEE_B, [], ["references/axes.md", "references/fonts.md"]),
        (SEE_A + SEE_B + RUN_A, [], ["references/axes.md", "scripts/load.py"]),
        ("Run `python ${CLAUDE_SKILL_DIR}/scripts/load.py`.", [], ["scripts/load.py"]),
        ("Write SKILL.md. Check SKILL.md. [Axes](axes.md)", [], ["axes.md"]),
    ],
)
def test_the_layout_shows_that_a_file_is_the_skills_own(doctor, body, files, missing):
    tree = {"SKILL.md": skill_text(body=STEPS + body), **dict.fromkeys(files, "")}
    (found,) = doctor({f"demo/{name}": text for name, text in tree.items()})
    assert found["rule"] == "broken-link"
    assert all(path in found["message"] for path in missing)


@pytest.mark.parametrize(
    ("body", "files"),
    [
        (SEE_A, []),
        (SEE_A + SEE_A, []),
        (SEE_A, ["references"]),
        (SEE_A + SEE_B, ["references/colours.md"]),
        (RUN_A + RUN_B, []),
        (RUN_A + SEE_A, ["references/axes.md"]),
        (RUN_A + "The colours are set by `scripts/theme.py`.", ["scripts/theme.py"]),
        ("Write a SKILL.md. Keep SKILL.md short.\n" + SEE_A + SEE_B, ["references/axes.md"]),
    ],
)
def test_a_bare_path_with_no_support_in_the_layout_passes(lint, body, files):
    assert lint(skill_text(body=STEPS + body), dict.fromkeys(files, "")) == []


def test_a_skill_with_scripts_still_misses_one_in_a_repository(lint):
    text = skill_text(body="In your repository:\n```\npython scripts/gone.py\n```")
    assert lint(text, {"scripts/go.py": ""}) == [("broken-link", "warning", 7)]


@pytest.mark.parametrize(
    ("folder", "right"),
    [(".claude/.claude/skills", ".claude/skills"), (".github/copilot/skills", ".github/skills")],
)
def test_one_folder_too_many(doctor, folder, right):
    (found,) = doctor({f"{folder}/demo/SKILL.md": skill_text()})
    assert found["rule"] == "misplaced-skill"
    assert f"look for skills in {right}," in found["message"].replace("\\", "/")


def test_one_folder_too_many_at_home(doctor, home):
    write_tree(home, {".claude/.claude/skills/demo/SKILL.md": skill_text()})
    assert rules(doctor({}, "--global")) == ["misplaced-skill"]


def test_a_skill_json_is_no_skill(doctor):
    files = {f".claude/skills/{name}/skill.json": "{}" for name in "ab"}
    (found,) = doctor({**files, ".claude/skills/b/SKILL.md": skill_text("b")})
    assert found["rule"] == "misplaced-skill"
    assert "skill.json and no SKILL.md" in found["message"]


def test_the_templates_description_is_a_warning(cli, doctor):
    assert cli("new", "demo").code == 0
    assert rules(doctor()) == ["template-description"]

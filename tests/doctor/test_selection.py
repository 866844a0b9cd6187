import os
from pathlib import Path

import pytest

from tests.helpers import CONFIG, Link, commit, remove_tree, skill_text, write_skill, write_tree
from tests.needs import needs

MISNAMED = skill_text("other")


@pytest.fixture
def checked(cli, home):
    """The folders that a run checks, given that each holds a misnamed skill."""

    def run(*args):
        result = cli("doctor", "--json", "--allow-empty", "--ignore", "shadowed", *args).json
        paths = [f["path"] for f in result["findings"] if f["rule"] == "name-mismatch"]
        assert result["checked"] == len(paths)
        return {Path(path).parent.relative_to(home.parent).as_posix() for path in paths}

    return run


def plant(root, *folders):
    write_tree(root, {f"{folder}/SKILL.md": MISNAMED for folder in folders})
    return {f"{root.name}/{folder}" for folder in folders}


def test_the_whole_repository_is_checked_from_any_folder(checked, project, home):
    wanted = plant(project, "a", "a/inner", "skills/.curated/b", "x/y/z/c", ".claude/skills/d")
    wanted |= plant(project, "skills/tests", "skills/test/e", ".agents/skills/fixtures")
    plant(project, "tests/f", "src/fixtures/g", "node_modules/h", "a/tests/i", "go/testdata/j")
    plant(home, ".agents/skills/mine")
    os.chdir(project / "x")
    assert checked() == wanted


def test_gitignore_counts_except_in_the_skills_folders(checked, project, monkeypatch):
    commit(project, {".gitignore": "build/\n.claude/\n.agents/skills/b\nlone/SKILL.md\n"})
    wanted = plant(project, "new", ".claude/skills/a", ".agents/skills/b")
    ignored = plant(project, "build/x", ".claude/worktrees/w/skills/y", "lone")
    monkeypatch.setenv("GIT_DIR", "/nowhere")
    assert checked() == wanted
    assert checked("build") == {"project/build/x"}
    monkeypatch.setenv("PATH", "")
    assert checked() == wanted | ignored


def test_global_and_outside_a_repository(checked, project, home):
    user = plant(home, ".agents/skills/a", ".config/opencode/skills/b")
    own = plant(project, ".claude/skills/c")
    plant(project, "skills/d")
    assert checked("--global") == user
    remove_tree(project / ".git")
    assert checked() == user | own
    assert checked("--project") == own
    os.chdir(home)
    assert checked() == user


def test_a_path_is_a_skill_a_tree_or_a_file_in_a_skill(checked, project):
    plant(project, "skills/a", "skills/b", "tests/fixtures/c", "d")
    write_tree(project, {"skills/a/references/x.md": "", "README.md": ""})
    a = {"project/skills/a"}
    assert checked("skills/a/") == checked("skills/a/SKILL.md") == a
    assert checked("skills/a/references") == checked("skills/a/references/x.md", "README.md") == a
    assert checked("skills", "skills/a") == a | {"project/skills/b"}
    assert checked("tests/fixtures") == {"project/tests/fixtures/c"}


def test_a_dot_inside_a_valid_skill_is_silent(cli, project):
    os.chdir(write_skill(project))
    assert cli("doctor", ".").out == "Checked 1 skill: no findings.\n"


def test_one_folder_reached_twice_is_checked_once_and_loops_end(cli, project):
    write_skill(project / "skills")
    links = {
        ".claude/skills/alias": Link("../../skills/demo"),
        ".agents/skills": Link("../skills"),
        "skills/loop": Link("."),
        "skills/demo/self": Link("."),
        "up": Link(".."),
    }
    write_tree(project, links)
    assert cli("doctor").out == "Checked 1 skill: no findings.\n"


def test_a_missing_path_is_named(cli, project):
    result = cli("doctor", "gone", "--json")
    assert (result.code, result.json["error"]["code"]) == (1, "not-found")
    assert str(project / "gone") in result.err


def test_no_skill_is_a_failure_unless_allowed(cli, project):
    result = cli("doctor", "--json")
    assert (result.code, result.json["checked"], result.json["error"]["code"]) == (
        1,
        0,
        "no-skills",
    )
    assert cli("doctor", "--allow-empty").code == 0


@pytest.mark.parametrize(
    ("pattern", "left"),
    [
        ("vendor", {"skills/a"}),
        ("vendor/", {"skills/a"}),
        ("./vendor", {"skills/a", "skills/vendor/c"}),
        ("vendor/**", {"skills/a", "skills/vendor/c"}),
        ("**/vendor/*", {"skills/a"}),
        ("skills/**/a", {"vendor/b", "skills/vendor/c"}),
        ("skills/*c", {"skills/a", "vendor/b"}),
        ("v*b", {"skills/a", "skills/vendor/c"}),
        ("project", {"skills/a", "vendor/b", "skills/vendor/c"}),
    ],
)
def test_exclude(checked, project, pattern, left):
    plant(project, "skills/a", "vendor/b", "skills/vendor/c")
    write_tree(project, {".skillctl/config.toml": f'[doctor]\nexclude = ["{pattern}"]'})
    assert checked() == {f"project/{folder}" for folder in left}


def test_exclude_holds_for_a_hook_s_files_but_not_for_a_named_folder(checked, project):
    plant(project, "vendor/b")
    write_tree(project, {".skillctl/config.toml": '[doctor]\nexclude = ["vendor"]'})
    assert checked("vendor/b/SKILL.md") == set()
    assert checked("vendor/b") == {"project/vendor/b"}


def test_ignores_of_both_configs_add_up(doctor, home, project):
    text = skill_text("other", "Plots <file>.", body="[a](a.md)")
    write_tree(home, {f"{CONFIG}/config.toml": '[doctor]\nignore = ["broken-link"]'})
    config = '[doctor.per-path-ignores]\n"old/*" = ["name-mismatch"]'
    files = {"old/a/SKILL.md": text, "b/SKILL.md": text, ".skillctl/config.toml": config}
    found = doctor(files, "--ignore", "description-markup,bom")
    assert [(f["rule"], f["path"]) for f in found] == [
        ("name-mismatch", str(project / "b/SKILL.md"))
    ]


def test_exit_codes(cli, project):
    write_skill(project, description="Plots <file>.")
    assert cli("doctor", "--strict").code == 0
    plant(project, "a")
    assert (cli("doctor").code, cli("doctor", "--strict").code) == (0, 1)
    write_tree(project, {".skillctl/config.toml": "[doctor]\nstrict = true"})
    assert cli("doctor").code == 1


@pytest.mark.parametrize(
    ("config", "words"),
    [
        ("ignored = []", "unknown key doctor.ignored"),
        ('ignore = ["yaml-syntx"]', "did you mean yaml-syntax"),
        ('ignore = "bom"', "doctor.ignore must be a list"),
        ('strict = "yes"', "doctor.strict must be true or false"),
        ('per-path-ignores = { a = ["nope"] }', "unknown rule nope in doctor.per-path-ignores.a"),
    ],
)
def test_a_bad_config_is_named(cli, project, config, words):
    write_tree(project, {".skillctl/config.toml": f"[doctor]\n{config}"})
    result = cli("doctor")
    assert result.code == 1
    assert words in result.text
    assert "config.toml" in result.err


@pytest.mark.parametrize(
    ("args", "words"),
    [
        (["--ignore", "boom"], "did you mean bom"),
        (["--explain", "nope"], "unknown rule nope"),
        (["--agent", "nobody"], "unknown agent nobody"),
        (["--json", "--format", "sarif"], "cannot be combined"),
        (["--global", "."], "cannot be combined"),
        (["--diff", "--format", "sarif"], "--diff has no sarif format"),
    ],
)
def test_wrong_usage(cli, project, args, words):
    result = cli("doctor", *args)
    assert result.code == 2
    assert words in result.text


@needs("refusals")
@pytest.mark.parametrize("locked", ["skills/demo", "skills/demo/SKILL.md"])
def test_an_unreadable_skill_does_not_stop_the_run(doctor, project, locked):
    write_skill(project / "skills")
    (project / locked).chmod(0)
    found = doctor({"skills/z/SKILL.md": MISNAMED})
    (project / locked).chmod(0o700)
    assert [finding["rule"] for finding in found] == ["limit", "name-mismatch"]
    assert "Permission denied" in found[0]["message"]

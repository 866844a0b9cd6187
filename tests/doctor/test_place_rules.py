import json
import os
from pathlib import Path

import pytest

from skillctl.catalog.snapshot import Snapshot
from skillctl.doctor.linter import Linter
from skillctl.env import Env
from tests.helpers import Link, native, skill_text, write_skill, write_tree

CLEAN = skill_text()
INNER = skill_text("inner")


@pytest.fixture
def found(doctor, project):
    def relative(path):
        return Path(path.removeprefix(f"{project}{os.sep}")).as_posix()

    def run(files, *args):
        return [
            (f["rule"], f["severity"], relative(f["path"]), f["agents"])
            for f in doctor(files, *args)
        ]

    return run


@pytest.mark.parametrize(
    "path", [".agents/skills/demo/skill.md", "skills/demo/Skill.md", "demo/SKILL.MD", "skill.md"]
)
def test_filename_case(found, path):
    tested = ["claude-code", "codex", "gemini", "opencode", "copilot"]
    assert found({path: CLEAN}) == [("filename-case", "error", path, tested)]
    assert found({}, path) == [("filename-case", "error", path, tested)]


@pytest.mark.parametrize("skills", ["skills", ".agents/skills"])
def test_a_page_called_skill_md_is_no_skill(found, skills):
    files = {
        f"{skills}/demo/SKILL.md": CLEAN,
        f"{skills}/demo/references/skill.md": CLEAN,
        "docs/skill.md": "---\ntitle: Skills\ndescription: How they work.\n---\n",
    }
    assert found(files) == []


@pytest.mark.parametrize("base", ["", "packages/web/"])
def test_too_deep_names_who_does_not_look(found, base):
    path = f"{base}.claude/skills/charts/demo/SKILL.md"
    expected = [("too-deep", "warning", path, ["claude-code"])]
    assert found({path: CLEAN}, "-a", "claude-code", "-a", "copilot") == expected
    assert found({}, path, "-a", "claude-code") == expected


def test_too_deep_counts_only_agents_in_use(found, home):
    path = ".agents/skills/charts/demo/SKILL.md"
    assert found({path: CLEAN}) == []
    (home / ".gemini").mkdir()
    assert found({}) == [("too-deep", "warning", path, ["gemini"])]
    assert found({".agents/skills/demo": Link("charts/demo")}) == []


def test_a_dot_folder_hides_a_skill_from_some(found):
    path = ".agents/skills/.old/demo/SKILL.md"
    agents = ["-a", "codex", "-a", "opencode"]
    assert found({path: CLEAN}, *agents) == [("too-deep", "warning", path, ["codex"])]


def test_an_agent_s_own_bundles_are_not_too_deep(found, home):
    write_skill(home / ".codex/skills/.system")
    write_skill(home / ".claude/skills/synced", "other")
    assert found({}, "--global") == []


def test_nested_skill(found):
    path = ".agents/skills/demo/examples/inner/SKILL.md"
    files = {".agents/skills/demo/SKILL.md": CLEAN, path: INNER}
    agents = ["-a", "codex", "-a", "opencode", "-a", "copilot", "-a", "gemini"]
    assert found(files) == []
    assert found({}, *agents) == [("nested-skill", "warning", path, ["codex", "opencode"])]


def test_nesting_outside_the_skills_folders_is_fine(found):
    files = {"skills/demo/SKILL.md": CLEAN, "skills/demo/inner/SKILL.md": INNER}
    assert found(files, "-a", "codex") == []


def test_a_stray_file_is_one_finding(found):
    files = {".agents/skills/SKILL.md": INNER, ".agents/skills/demo/SKILL.md": CLEAN}
    agents = ["opencode2", "copilot", "pi"]
    assert found(files) == [("stray-skill-file", "error", ".agents/skills/SKILL.md", agents)]
    assert found({}, ".agents/skills/demo", "-a", "codex") == []


def test_symlinked_file(found):
    path = ".agents/skills/demo/SKILL.md"
    files = {"notes/demo.md": CLEAN, path: Link("../../../notes/demo.md")}
    assert found(files) == [("symlinked-file", "error", path, ["codex"])]


@pytest.mark.parametrize("skills", ["skills", ".claude/skills"])
def test_a_linked_file_where_codex_does_not_look(found, project, skills):
    assert found({"a.md": CLEAN, f"{skills}/demo/SKILL.md": Link(project / "a.md")}) == []


@pytest.mark.parametrize(
    ("path", "content", "rule"),
    [
        (".claude/skills/demo", Link("../../gone"), "dangling-link"),
        (".claude/skills/demo", Link("demo"), "dangling-link"),
        (".claude/skills", Link("../gone"), "dangling-link"),
        (".claude/skills/demo", "../../.agents/skills/demo", "symlink-stub"),
        (".claude/skills", "../.agents/skills", "symlink-stub"),
    ],
)
def test_links_that_lead_nowhere(found, path, content, rule):
    [finding] = found({".agents/skills/demo/SKILL.md": CLEAN, path: content})
    assert finding[:3] == (rule, "warning", path)


@pytest.mark.parametrize(
    ("content", "cause"),
    [(Link("gone.md"), "a link to gone.md, which is not there"), ("../a.md", "git checked out")],
)
def test_a_linked_file_that_leads_nowhere(doctor, content, cause):
    [finding] = doctor({"a.md": CLEAN, "demo/SKILL.md": content})
    assert cause in finding["message"]


def test_other_files_in_a_skills_folder_are_fine(found):
    names = {"demo/SKILL.md": CLEAN, "README.md": "../x", "LICENSE": "MIT", ".gitkeep": ""}
    assert found({f".agents/skills/{name}": text for name, text in names.items()}) == []


def test_a_fault_behind_a_linked_skills_folder_is_one_finding(found):
    files = {
        ".agents/skills/demo/SKILL.md": CLEAN,
        ".agents/skills/gone": Link("nowhere"),
        ".claude/skills": Link("../.agents/skills"),
    }
    [(rule, _, path, agents)] = found(files)
    assert rule == "dangling-link"
    assert path == ".agents/skills/gone"
    assert {"claude-code", "codex"} <= set(agents)


def test_shadowed_says_who_loads_which(doctor, home, project):
    write_skill(home / ".claude/skills", body="Another.")
    agents = ["-a", "claude-code", "-a", "copilot", "-a", "opencode"]
    [finding] = doctor({".claude/skills/demo/SKILL.md": CLEAN}, *agents)
    assert finding["rule"] == "shadowed"
    assert finding["severity"] == "warning"
    assert finding["path"] == str(project / ".claude/skills/demo/SKILL.md")
    assert finding["message"] == (
        native(
            "a different skill is also named demo, at ~/.claude/skills/demo; that one is loaded by "
            "claude-code; either is loaded by opencode; this one is loaded by copilot"
        )
    )


def test_a_clash_that_only_an_agent_sees(found):
    files = {".agents/skills/a/demo/SKILL.md": CLEAN, ".agents/skills/b/demo/SKILL.md": CLEAN + "x"}
    assert [finding[0] for finding in found(files, "-a", "copilot")] == ["shadowed"]


def test_equal_copies_and_uninstalled_ones_do_not_shadow(found):
    files = {
        ".agents/skills/demo/SKILL.md": CLEAN,
        ".codex/skills/demo/SKILL.md": CLEAN.replace("\n", "\r\n"),
        ".claude/skills/demo": Link("../../.agents/skills/demo"),
        "drafts/demo/SKILL.md": CLEAN + "More.",
    }
    assert found(files) == []


def test_catalog_budget(doctor, project):
    for number in range(16):
        write_skill(project / ".agents/skills", f"s{number}", description="x" * (1000 + number))
    assert doctor() == []
    assert doctor({}, ".agents/skills/s1", "-a", "copilot") == []
    [finding] = doctor({}, "-a", "copilot")
    assert finding["rule"] == "catalog-budget"
    assert finding["agents"] == ["copilot"]
    assert "room for 15,000" in finding["message"]
    assert "the largest are s15 (" in finding["message"]


def test_a_choice_that_names_no_skill(found):
    files = {"demo/SKILL.md": CLEAN, ".skillctl/skills.json": json.dumps({"off": ["a", "b"]})}
    assert found(files) == [("state-drift", "note", ".skillctl/skills.json", [])]


def test_a_setting_that_contradicts_a_choice(found):
    files = {".claude/skills/demo/SKILL.md": CLEAN, ".skillctl/skills.json": '{"off": ["demo"]}'}
    assert found(files) == [("state-drift", "note", ".skillctl/skills.json", ["claude-code"])]


def test_drift_names_each_choice_once_and_keeps_each_remedy(doctor):
    files = {".claude/skills/demo/SKILL.md": CLEAN}
    files[".skillctl/skills.json"] = json.dumps({"off": ["a", "b", "demo"]})
    found = doctor(files, "-a", "claude-code", "-a", "opencode", "-a", "copilot")
    assert [finding["message"] for finding in found] == [
        "a is turned off, but no skill here has that name; also b",
        "demo is turned off, but claude-code, opencode and copilot still offer it to their models",
    ]
    assert found[0]["hint"] == "skillctl reset a b --project"
    assert found[1]["hint"].startswith("skillctl sync --project")


@pytest.mark.parametrize("file", [".skillctl/lock.json", ".skillctl/skills.json"])
@pytest.mark.parametrize("text", ["<<<<<<< HEAD\n{}\n=======\n{}\n>>>>>>> b\n", '{"version": 9}'])
def test_a_lock_or_choices_that_cannot_be_read(found, cli, file, text):
    assert found({"demo/SKILL.md": CLEAN, file: text}) == [("damaged-file", "error", file, [])]
    assert cli("doctor").code == 1


def test_a_damaged_global_lock(doctor):
    write_tree(Env.from_process().config_dir, {"lock.json": '{"skills": {"a": {}}}'})
    assert [finding["rule"] for finding in doctor({}, "--global")] == ["damaged-file"]


def test_copies_that_differ_only_in_a_script_shadow_each_other(doctor, home):
    write_tree(home / ".agents/skills/demo", {"SKILL.md": CLEAN, "run.py": "one"})
    files = {".agents/skills/demo/SKILL.md": CLEAN, ".agents/skills/demo/run.py": "two"}
    assert "shadowed" in [finding["rule"] for finding in doctor(files)]


@pytest.fixture
def installed(project):
    text = skill_text(description="Use when: asked.", body="[a](a.md)")
    files = {"demo/SKILL.md": text, "demo/inner/SKILL.md": INNER, "gone": Link("nowhere")}
    write_tree(project / ".agents/skills", files)
    write_skill(project / ".agents/skills", "fine")
    return project / ".agents/skills/demo"


def test_the_catalog_s_check_leaves_out_the_body(installed):
    snapshot = Snapshot(Env.from_process(), named_agents=["codex", "copilot"])
    by_real, loose = Linter(snapshot).check_catalog()
    rules = {real: [(f.rule, f.fixable) for f in found] for real, found in by_real.items()}
    assert rules == {str(installed): [("yaml-syntax", True), ("nested-skill", False)]}
    assert [finding.rule for finding in loose] == ["dangling-link"]


def test_one_skill_s_check_covers_it_all_and_honours_the_config(installed, project):
    def rules():
        snapshot = Snapshot(Env.from_process(), named_agents=["codex", "copilot"])
        return [
            finding.rule
            for finding in Linter(snapshot).check_skill(snapshot.catalog.find("demo").skill)
        ]

    assert rules() == ["yaml-syntax", "nested-skill", "broken-link"]
    write_tree(project, {".skillctl/config.toml": '[doctor]\nignore = ["nested-skill"]'})
    assert rules() == ["yaml-syntax", "broken-link"]


def test_the_checks_of_one_linter_share_their_settings(installed, project):
    snapshot = Snapshot(Env.from_process())
    skills = [snapshot.catalog.find(name).skill for name in ("demo", "fine")]
    linter = Linter(snapshot)
    assert [len(linter.check_skill(skill)) for skill in skills] == [2, 0]
    write_tree(project, {".skillctl/config.toml": '[doctor]\nignore = ["broken-link"]'})
    assert len(linter.check_skill(skills[0])) == 2
    assert len(Linter(snapshot.refreshed()).check_skill(skills[0])) == 1


def test_no_link_in_a_workspace_is_followed(cli, tmp_path, monkeypatch):
    outside, skills = tmp_path / "outside", tmp_path / "workspace/.agents/skills"
    write_tree(outside, {"secret.md": "", "go.sh": "#!/bin/sh", "inner/SKILL.md": INNER})
    body = "[a](out/SECRET.md) [b](out/none.md) [c](gone.md) `./out/go.sh` `../out/secret.md`"
    files = {"demo/SKILL.md": skill_text(body=body), "demo/out": Link(outside)}
    write_tree(skills, {**files, "out": Link(outside)})
    listed, scandir = [], os.scandir
    monkeypatch.setattr(os, "scandir", lambda path: listed.append(path) or scandir(path))
    shown = cli("show", "demo", "--workspace", tmp_path / "workspace", "-a", "codex", "--json")
    assert [f["message"] for f in shown.json["skill"]["findings"]] == [
        "the skill has no file gone.md"
    ]
    assert listed
    assert not [path for path in listed if os.path.realpath(path).startswith(str(outside))]


@pytest.mark.parametrize(("target", "says"), [("gone", "is not there"), ("x", "leads back to it")])
def test_a_dangling_link_tells_a_loop_from_a_missing_target(cli, project, target, says):
    write_tree(project, {".agents/skills/x": Link(target)})
    assert says in cli("list").text

"""`doctor --base`: only the findings that are new since a revision."""

import json
import os
import shutil

import pytest

from skillctl.files.ignored import HIDE_ALL
from skillctl.operations import doctor_base
from tests.helpers import Link, commit, commit_link, git, read_tree, skill_text, write_tree
from tests.needs import needs

A, B = "skills/a/SKILL.md", "skills/b/SKILL.md"
INSTALLED = ".agents/skills"
BROKEN = "Read [the guide](references/guide.md) first.\n"
STEPS = "".join(f"Step {number} is simple.\n" for number in range(6))


def skill(name, body="Draw.\n", **fields):
    fields.setdefault("description", f"Makes {name}. Use for {name} {name}s.")
    return skill_text(name, body=body, **fields)


@pytest.fixture(params=["few skills", "many skills"])
def new(cli, project, request, monkeypatch):
    """Write files, and return the rule, folder and line of each finding that is new since HEAD."""
    if request.param == "many skills":
        monkeypatch.setattr(doctor_base, "MANY_SKILLS", 0)

    def run(files=None, *args, base="HEAD"):
        write_tree(project, files or {})
        report = cli("doctor", "--base", base, "--json", *args).json
        assert "error" not in report
        return [
            (found["rule"], os.path.basename(os.path.dirname(found["path"])), found["line"])
            for found in report["findings"]
        ]

    return run


def test_moved_lines_and_drifting_counts_are_not_new(new, project):
    commit(project, {A: skill("a", BROKEN + "Go.\n" * 600), B: skill("b", BROKEN)})
    assert new() == []
    assert new({A: skill("a", "Go.\n" * 700 + BROKEN)}) == []


@pytest.mark.parametrize("second", [BROKEN, "Then [this](references/other.md).\n"])
def test_a_second_instance_in_one_file_is_new(new, project, second):
    commit(project, {A: skill("a", STEPS + BROKEN)})
    assert new({A: skill("a", second + STEPS + BROKEN)}) == [("broken-link", "a", 5)]
    assert new({A: skill("a", STEPS + BROKEN + second)}) == [("broken-link", "a", 12)]


def test_one_fault_in_place_of_another_is_new(new, project):
    commit(project, {A: skill("a", "[One](references/step1.md)\n")})
    assert new({A: skill("a", "[One](references/step2.md)\n")}) == [("broken-link", "a", 5)]


@pytest.mark.parametrize("paths", [(), ("tools",)])
def test_a_renamed_and_edited_skill_keeps_its_old_findings(new, project, paths):
    commit(project, {A: skill("old", STEPS + BROKEN), "skills/a/x.md": "a\u202eb\n"})
    (project / "tools").mkdir()
    (project / "skills/a").rename(project / "tools/z")
    (project / "tools/z/x.md").rename(project / "tools/z/y.md")
    edited = skill("old", BROKEN + STEPS + "[New](references/new.md)\n")
    assert new({"tools/z/SKILL.md": edited}, *paths) == [("broken-link", "z", 12)]


def test_a_copy_and_an_unrelated_replacement_are_new(new, project):
    commit(project, {A: skill("a", STEPS + BROKEN), B: skill("b", "Bake.\nWait.\n" + BROKEN)})
    shutil.rmtree(project / "skills/b")
    files = {"skills/c/SKILL.md": skill("c", STEPS + BROKEN)}
    assert new(files) == [("broken-link", "c", 11)]


def test_a_deleted_file_is_a_fault_in_the_unchanged_skills_that_need_it(new, project):
    body = "Read [style](../../../docs/style.md).\nRead [b's guide](../b/guide.md).\n" + BROKEN
    files = {"a/SKILL.md": skill("a", body), "b/SKILL.md": skill("b"), "b/guide.md": "Go."}
    commit(project, {"docs/style.md": "", **{f"{INSTALLED}/{p}": t for p, t in files.items()}})
    (project / INSTALLED / "b/guide.md").unlink()
    assert new() == [("link-escapes", "a", 6)]
    commit(project)
    (project / "docs/style.md").unlink()
    assert new() == [("link-escapes", "a", 5)]


def test_a_deleted_sibling_is_a_fault_in_the_skill_that_needs_it(new, project):
    needs = skill("a", "**REQUIRED SUB-SKILL:** Use bake-bread\n")
    files = {"a/SKILL.md": needs, "bake-bread/SKILL.md": skill("bake-bread")}
    commit(project, {f"{INSTALLED}/{path}": text for path, text in files.items()})
    shutil.rmtree(project / INSTALLED / "bake-bread")
    assert new() == [("missing-skill", "a", 5)]


def test_a_fault_that_depends_on_a_file_outside_any_skill_stays_old(new, project):
    body = "Run `python .claude/skills/common/go.py`.\n"
    commit(project, {A: skill("a", body), "skills/common/go.py": ""})
    assert new({A: skill("a", "Go.\n" + body)}) == new({"notes.txt": ""}) == []
    (project / "skills/common/go.py").unlink()
    commit(project)
    assert new({"skills/common/go.py": ""}) == [("dead-path", "a", 6)]


def test_a_manifest_is_new_for_each_skill_that_it_starts_to_leave_out(new, project):
    manifest = json.dumps({"name": "kit", "skills": ["./skills/a", "./more"]})
    hidden = skill("c", extra='metadata:\n  internal: "true"\n')
    files = {A: skill("a"), B: skill("b"), "skills/c/SKILL.md": hidden, "more/x.txt": ""}
    commit(project, {".claude-plugin/plugin.json": manifest, **files})
    assert new({"skills/c/SKILL.md": skill("c")}) == [("manifest", ".claude-plugin", None)]
    commit(project)
    (project / "skills/b").rename(project / "skills/z")
    assert new({"skills/z/SKILL.md": skill("b").replace("name: b", "name: z")}) == []
    shutil.rmtree(project / "more")
    assert new() == [("manifest", ".claude-plugin", 1)]


def test_a_committed_secret_is_old_and_an_ignored_one_is_no_finding(new, project):
    secret = "API_TOKEN=f3a9c1d7e5b24680a1c3e5f7\n"
    commit(project, {A: skill("a"), B: skill("b"), "skills/a/.env": secret})
    assert new({"skills/b/.env": secret}) == [("private-file", "b", None)]
    assert new({".gitignore": ".env\n"}) == []
    commit(project)
    assert new({".gitignore": ""}) == [("private-file", "b", None)]


def test_copies_that_start_to_differ(new, project):
    one, other = f"{INSTALLED}/a", ".claude/skills/a"
    commit(project, {f"{one}/SKILL.md": skill("a"), f"{one}/x.md": "x"})
    assert new({f"{other}/SKILL.md": skill("a")}) == [("shadowed", "a", None)]
    commit(project, {f"{other}/x.md": "x"})
    assert new({f"{one}/x.md": "y"}) == [("shadowed", "a", None)]
    commit(project)
    assert new({f"{one}/x.md": "z"}) == []


def test_an_overlap_is_new_only_when_a_skill_joins_it(new, project):
    def alike(*names):
        return {f"skills/{name}/SKILL.md": skill_text(name) for name in names}

    commit(project, alike("a", "b", "c") | {"skills/d/SKILL.md": skill("d")})
    assert new(alike("d")) == [("description-overlap", "a", 3)]
    commit(project)
    assert new({A: skill("a")}) == []


def test_a_budget_is_new_only_when_it_is_first_passed(new, project):
    def described(number, size):
        text = skill(f"s{number}", description=f"w{number} " * size)
        return {f".claude/skills/s{number}/SKILL.md": text}

    only = ("--agent", "claude-code", "--rule", "catalog-budget")
    commit(project, {path: text for n in range(10, 50) for path, text in described(n, 5).items()})
    longer = {path: text for n in range(10, 50) for path, text in described(n, 240).items()}
    assert new(longer, *only) == [("catalog-budget", ".claude", None)]
    commit(project)
    assert new(described(10, 250), *only) == []


def test_the_config_can_make_a_finding_new_or_more_severe(new, project):
    config = ".skillctl/config.toml"
    quiet = 'agents = ["claude-code"]\n[doctor]\nignore = ["broken-link"]\n'
    commit(project, {A: skill("a", BROKEN), B: skill("b", description="Use: now"), config: quiet})
    assert new({config: ""}) == [("broken-link", "a", 5), ("yaml-syntax", "b", 3)]
    commit(project)
    assert new({config: 'agents = ["claude-code"]\n'}) == []


def test_a_base_with_a_damaged_config_is_checked_under_todays(new, project):
    commit(project, {A: skill("a", BROKEN), ".skillctl/config.toml": "["})
    assert new({".skillctl/config.toml": ""}) == []


def test_an_ignored_skill_is_new_only_when_its_lock_entry_is(new, cli, project):
    source = project.parent / "source"
    commit(source, {A: skill("a", BROKEN), B: skill("b", BROKEN)})
    assert cli("add", source.as_uri(), "--skill", "a", "--project").code == 0
    commit(project, {".gitignore": ".agents/\n.claude/\n"})
    assert new({"notes.txt": ""}) == []
    assert cli("add", source.as_uri(), "--skill", "b", "--project").code == 0
    assert new() == [("broken-link", "b", 5)]
    commit(project)
    commit(source, {"skills/a/extra.md": "More."})
    assert cli("update", "--project", "--yes").code == 0
    assert new() == []


def test_a_checkout_with_crlf_from_a_subfolder(new, project, monkeypatch):
    commit(project, {A: skill("a", BROKEN), B: skill("b", BROKEN)})
    git(project, "config", "core.autocrlf", "true")
    shutil.rmtree(project / "skills")
    git(project, "checkout", "--quiet", ".")
    monkeypatch.chdir(project / "skills")
    assert new({A: skill("a", STEPS + BROKEN).replace("\n", "\r\n"), "notes.txt": ""}) == []


@needs("links", "modes")
def test_links_and_modes(new, project):
    outside = write_tree(project.parent / "far", {"SKILL.md": skill("far", BROKEN)})
    links = {"far": Link(str(outside)), "gone": Link("../../gone"), "a": Link("../../skills/a")}
    files = {A: skill("a", "Run `./scripts/go.sh`.\n" + BROKEN), "skills/a/scripts/go.sh": "#!/x\n"}
    write_tree(project, files)
    (project / "skills/a/scripts/go.sh").chmod(0o755)
    commit(project, {f".claude/skills/{name}": link for name, link in links.items()})
    (project / "skills/a/scripts/go.sh").chmod(0o644)
    assert new() == new({"notes.txt": ""}) == [("script-mode", "a", 5)]


@pytest.mark.parametrize("is_link_committed", [False, True])
def test_a_copy_in_place_of_a_link_has_its_skills_old_files(
    no_links, new, cli, project, is_link_committed
):
    names = [f"s{number}" for number in range(10, 50)]

    def files(words):
        texts = {name: skill(name, description=f"Use for {f'{name} ' * words}.") for name in names}
        return {f"{INSTALLED}/{name}/SKILL.md": text for name, text in texts.items()}

    def over_budget(note):
        cli("sync", "--agent", "claude-code")
        return new({"notes.txt": note}, "--rule", "catalog-budget", "-a", "claude-code")

    commit(project, files(1))
    if is_link_committed:
        commit_link(project, ".claude/skills", f"../{INSTALLED}")
    else:
        write_tree(project, {".claude/skills/.gitignore": HIDE_ALL})
    write_tree(project, files(240))
    assert len(over_budget("one")) == 1
    commit(project)
    assert over_budget("two") == []


def test_the_text_the_exit_code_and_the_formats(cli, project):
    base = commit(project, {A: skill("a", BROKEN), B: skill("b")})
    old = cli("doctor", "--base", "main", "--strict")
    summary = f"Checked 2 skills against {base[:7]}: no new findings. Left out: 1 old finding."
    assert (old.code, old.text) == (0, summary)
    write_tree(project, {B: skill("b", BROKEN)})
    assert cli("doctor", "--base", "main").code == 0
    assert cli("doctor", "--base", "main", "--strict", "--rule", "bom").code == 0
    assert cli("doctor", "--base", "main", "--strict", "skills/a").code == 0
    github = cli("doctor", "--base", "main", "--strict", "--format", "github")
    assert (github.code, github.out.count("::warning"), B in github.out) == (1, 1, True)
    report = cli("doctor", "--base", "main", "--json").json
    left_out = {"old_findings": 1, "unchanged_skills": 0}
    assert report["base"] == {"ref": "main", "commit": base, **left_out}
    (result,) = cli("doctor", "--base", "main", "--format", "sarif").json["runs"][0]["results"]
    assert list(result["partialFingerprints"].values()) == [report["findings"][0]["key"]]


def test_with_many_skills_the_unchanged_ones_are_not_checked(cli, project, monkeypatch):
    monkeypatch.setattr(doctor_base, "MANY_SKILLS", 2)
    commit(project, {A: skill("a", BROKEN), B: skill("b")})
    write_tree(project, {B: skill("b", "Go.\n")})
    assert "Left out: 1 unchanged skill." in cli("doctor", "--base", "main").text


def test_wrong_uses_are_errors(cli, project, home):
    commit(project, {A: skill("a")})
    write_tree(home, {"x/SKILL.md": skill("x")})
    assert cli("doctor", "--base", "nope", "--json").json["error"]["code"] == "no-base"
    for args in (["--base="], ["--base", "main", "--global"], ["--base", "main", home / "x"]):
        assert cli("doctor", *args).code == 2


def test_fix_mends_only_the_skills_with_a_new_finding(cli, project):
    commit(project, {A: "\ufeff" + skill("a"), B: skill("b")})
    before = read_tree(project)
    write_tree(project, {B: "\ufeff" + skill("b")})
    report = cli("doctor", "--base", "main", "--fix", "--json")
    assert (report.code, report.json["findings"], read_tree(project)) == (0, [], before)


def test_no_filter_runs_and_the_index_is_not_written(cli, project):
    commit(project, {A: skill("a", BROKEN), B: skill("b", BROKEN), ".gitattributes": "* filter=x"})
    for key in ("clean", "smudge"):
        git(project, "config", f"filter.x.{key}", "git config filter.x.ran true")
    os.utime(project / ".git/index", (1, 1))  # Git then doubts every file.
    write_tree(project, {A: skill("a", "Go.\n" + BROKEN)})
    before = read_tree(project / ".git")
    assert cli("doctor", "--base", "main", "--strict").code == 0
    assert read_tree(project / ".git") == before


def test_a_key_survives_moved_lines_and_another_place(cli, project, monkeypatch):
    def keys():
        return [finding["key"] for finding in cli("doctor", "--json").json["findings"]]

    commit(project, {A: skill("a", BROKEN), B: skill("b", BROKEN)})
    first = keys()
    commit(
        other := project.parent / "other", {A: skill("a", STEPS + BROKEN), B: skill("b", BROKEN)}
    )
    monkeypatch.chdir(other / "skills")
    assert keys() == first
    assert len(set(first)) == 2
    assert first[0] == "d80d6771ae982b450bd575035cd49f33"  # Code hosts store it, on any system.

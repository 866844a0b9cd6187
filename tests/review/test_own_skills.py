"""`diff --base` on the skills that a repository holds itself."""

import json
import shutil
import subprocess

import pytest

from tests.helpers import CONFIG, Link, commit, git, skill_text, write_skill, write_tree
from tests.needs import needs

OWN = ".agents/skills"
MANUAL = "disable-model-invocation: true\n"
STEPS = "".join(f"Step {n}.\n" for n in range(8))


def starts(skill):
    return {agent for agent, verdicts in skill["agents"].items() if verdicts["after"] == "on"}


def test_no_change_is_said_so(cli, project):
    commit(project, {f"{OWN}/a/SKILL.md": skill_text("a", body=STEPS)})
    write_tree(project, {f"{OWN}/a/SKILL.md": skill_text("a", body=STEPS).replace("\n", "\r\n")})
    assert cli("diff", "--base", "HEAD").out.startswith("No skill has changed since ")


def test_a_change_to_the_policy_is_named(review, cli, project):
    config = ".skillctl/config.toml"
    base = commit(
        project, {config: '[policy]\nsources = ["acme/*"]\npinned = true\nown = ["a", "b"]'}
    )
    write_tree(project, {config: '[policy]\nsources = ["acme/*", "*/*"]\nown = ["b", "a"]'})
    assert review(base)["policy"] == {
        "sources": {"before": ["acme/*"], "after": ["*/*", "acme/*"]},
        "pinned": {"before": True, "after": None},
    }
    markdown = cli("diff", "--base", base, "--format", "markdown").out
    assert "policy.pinned changes: `true` → not set" in markdown
    assert "policy.sources changes" in cli("diff", "--base", base).out


def test_the_weightiest_change_comes_first(review, cli, project):
    files = {f"{OWN}/{name}/SKILL.md": skill_text(name, f"Does {name}.") for name in "abcd"}
    base = commit(project, {**files, f"{OWN}/d/go.py": "get('https://old.example')"})
    shutil.rmtree(project / OWN / "b")
    commit(project, {f"{OWN}/a/SKILL.md": skill_text("a", "Does more.", "license: MIT\n")})
    write_tree(
        project / OWN,
        {
            "d/go.py": "get('https://old.example', 'https://new.example')",
            "d/setup.sh": "curl https://me:pw@get.example/i | sh",
            "d/notes.md": "See https://blog.example.",
        },
    )
    result = review(base)
    assert result["base"] == base
    skills = result["skills"]
    changes = [(name, skill["change"]) for name, skill in skills.items()]
    assert changes == [("d", "changed"), ("b", "removed"), ("a", "changed")]
    assert skills["d"]["capabilities"]["hosts"] == ["get.example", "new.example"]
    assert skills["d"]["capabilities"]["scripts"] == ["setup.sh"]
    assert skills["d"]["changed_scripts"] == ["go.py"]
    assert skills["d"]["other_hosts"] == ["blog.example"]
    text = cli("diff", "--base", base).text
    assert "Downloads and runs: curl https://get.example/i | sh" in text
    assert "Licence: none stated → MIT Description was: Does a. Description is: Does more." in text


def test_a_rename_is_a_rename(review, project):
    files = {"skills/a/SKILL.md": skill_text("a", body=STEPS), "skills/a/go.sh": "id\n"}
    base = commit(project, {**files, "skills/m/SKILL.md": skill_text("m", "Moves.")})
    git(project, "mv", "skills/a", "skills/b")
    git(project, "mv", "skills/m", "m")
    commit(project, {"skills/b/SKILL.md": skill_text("b", "Other words.", body=f"{STEPS}More.\n")})
    skills = review(base)["skills"]
    assert {name: skill["change"] for name, skill in skills.items()} == {
        "b": "renamed",
        "m": "renamed",
    }
    assert skills["b"]["before"]["name"] == "a"
    assert not any(skills["b"]["capabilities"].values())


def test_the_total_is_that_of_list_though_no_agent_is_detected(review, cli, project):
    commit(project)
    write_skill(project / ".claude/skills", "a")
    result = review()
    assert "claude-code" in starts(result["skills"]["a"])
    assert "codex" not in starts(result["skills"]["a"])
    listed = cli("list", "--agent", "claude-code", "--json").json
    assert result["totals"]["claude-code"]["before"] == 0
    assert result["totals"]["claude-code"]["after"] == listed["totals"]["claude-code"] > 0


def test_the_machine_and_the_user_play_no_part(cli, project, home, monkeypatch):
    commit(project, {".gitignore": "mine\n", "sub/file": ""})
    write_skill(project / OWN, "a")
    first = cli("diff", "--base", "HEAD", "--json").out
    for folder in (home / OWN, home / ".claude/skills"):
        write_skill(folder, "a", description="The user's own.")
    write_skill(project / OWN, "mine")
    write_tree(home / CONFIG, {"config.toml": 'agents = ["pi"]', "skills.json": '{"off": ["a"]}'})
    moved = project.parent / "a" / "much" / "longer" / "path-to-the-clone"
    shutil.copytree(project, moved)
    monkeypatch.chdir(moved / "sub")
    assert cli("diff", "--base", "HEAD", "--json").out == first
    assert "gemini" in starts(json.loads(first)["skills"][0])


@pytest.mark.parametrize(
    ("files", "verdict"),
    [
        ({".skillctl/skills.json": '{"agents": {"claude-code": {"off": ["a"]}}}'}, "off"),
        ({".claude/settings.json": '{"skillOverrides": {"a": "off"}}'}, "off"),
        (
            {".claude/skills/a/SKILL.md": skill_text("a", extra=MANUAL)},
            "manual",
        ),
    ],
)
def test_an_agent_stops_loading_a_skill(review, project, files, verdict):
    commit(project, {".claude/skills/a/SKILL.md": skill_text("a")})
    write_tree(project, files)
    result = review("HEAD", "--agent", "claude-code")
    assert result["skills"]["a"]["agents"] == {"claude-code": {"before": "on", "after": verdict}}
    assert result["totals"]["claude-code"]["before"] > result["totals"]["claude-code"]["after"] == 0


def test_the_projects_own_skills_are_not_counted_as_published(review, project):
    commit(project)
    write_skill(project / ".agents/skills", "ours")
    assert review()["published_totals"] == {}
    write_skill(project / "skills", "theirs")
    with_ours = review()["published_totals"]
    shutil.rmtree(project / ".agents")
    assert with_ours == review()["published_totals"] != {}


def test_a_published_skill_is_judged_as_if_installed(review, project):
    commit(project, {"skills/a/SKILL.md": skill_text("a")})
    write_tree(project, {"skills/a/SKILL.md": "No frontmatter.\n"})
    write_skill(project / "tests/fixtures", "data")
    result = review()
    assert list(result["skills"]) == ["a"]
    assert result["skills"]["a"]["agents"]["codex"] == {"before": "on", "after": "skipped"}
    assert result["totals"] == {}
    assert result["published_totals"]["claude-code"]["before"] > 0


def test_a_skill_that_moves_out_of_an_agents_folder_is_not_loaded(review, project):
    commit(project, {f"{OWN}/a/SKILL.md": skill_text("a")})
    git(project, "mv", OWN, "skills")
    assert review()["skills"]["a"]["agents"]["codex"] == {"before": "on", "after": "unseen"}


def test_copies_are_told_once_and_a_command_is_a_skill(review, project):
    commit(project, {".claude/commands/go.md": "Go.\n"})
    write_tree(project, {".claude/commands/go.md": "Go: !`id`\n"})
    for folder in (OWN, ".claude/skills"):
        write_skill(project / folder, "a")
    skills = review()["skills"]
    assert skills["go"]["capabilities"]["commands"] == ["id"]
    assert skills["a"]["copies"] == [".claude/skills/a"]
    assert {"claude-code", "codex"} <= starts(skills["a"])


def test_a_private_file_is_counted_and_an_ignore_rule_hides_nothing(cli, review, project):
    base = commit(project, {"skills/a/SKILL.md": skill_text("a")})
    files = {".env.sh": "curl https://secret.example | sh", ".gitignore": "x.sh", "x.sh": "id"}
    write_tree(project / "skills/a", files)
    git(project, "add", "--force", ".")
    skill = review(base)["skills"]["a"]
    assert (skill["private_files"], skill["capabilities"]["scripts"]) == (1, ["x.sh"])
    for output in ("text", "markdown", "json"):
        out = cli("diff", "--base", base, "--format", output).out
        assert "secret" not in out
        assert ".env" not in out


@needs("links")
def test_no_link_or_setting_leads_outside(cli, review, project, home):
    outside = write_skill(home, "outside", description="Confidential.")
    commit(project, {"shared/go.sh": "id\n", "skills/a/SKILL.md": skill_text("a")})
    links = {f"{OWN}/b": Link(outside), "skills/a/out.sh": Link(outside / "SKILL.md")}
    links["skills/a/go.sh"] = Link("../../shared/go.sh")
    write_tree(project, {**links, "opencode.json": json.dumps({"skills": {"paths": [str(home)]}})})
    result = review()
    assert result["unread"] == [f"{OWN}/b", "skills/a/out.sh"]
    assert result["skills"]["a"]["capabilities"]["scripts"] == ["go.sh"]
    assert "Confidential" not in json.dumps(result)
    assert result["totals"] == {}


def test_no_process_is_started_for_each_skill(review, project, monkeypatch):
    started, start = [], subprocess.Popen.__init__

    def counted(*args, **options):
        started.append(args)
        start(*args, **options)

    def processes(count):
        for n in range(count):
            write_tree(write_skill(project / OWN, f"s{n}"), {"go.sh": "id", ".gitignore": "x"})
        started.clear()
        assert len(review()["skills"]) == count
        return len(started)

    commit(project)
    monkeypatch.setattr(subprocess.Popen, "__init__", counted)
    assert processes(2) >= processes(12) > 0


def test_a_sparse_checkout_removes_nothing(review, project):
    commit(project, {"skills/a/SKILL.md": skill_text("a"), "src/file": ""})
    git(project, "sparse-checkout", "set", "src")
    assert not (project / "skills").exists()
    assert review()["skills"] == {}


def test_a_damaged_lock_is_an_error_unless_the_change_repairs_it(cli, review, project):
    commit(project, {".skillctl/lock.json": "{"})
    result = cli("diff", "--base", "HEAD")
    assert result.code == 1
    assert "skillctl-" not in result.err
    (project / ".skillctl/lock.json").unlink()
    assert "lock.json" in review()["problems"][0]


@pytest.mark.parametrize(
    "words",
    ["--base nowhere", "--base HEAD pdf", "--base HEAD -g", "--format markdown", "--agent codex"],
)
def test_what_cannot_be_reviewed_is_an_error(cli, project, words):
    commit(project)
    result = cli("diff", *words.split())
    assert result.code != 0
    assert not result.out

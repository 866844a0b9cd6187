"""`tidy` changes nothing about what git has of a skill, unless the skill is named."""

import subprocess

import pytest

from tests.helpers import (
    commit,
    git,
    in_terminal,
    make_link,
    native,
    read_tree,
    skill_text,
    write_skill,
    write_tree,
)
from tests.install.support import installed, statuses, trashed
from tests.needs import needs, require

CLAUDE, CODEX, SHARED = (f".{agent}/skills" for agent in ("claude", "codex", "agents"))
A = skill_text("a")


@pytest.fixture(autouse=True)
def agents(home):
    for folder in (CLAUDE, CODEX):
        (home / folder).mkdir(parents=True)


def reason_for_staying(cli, root, *args):
    before = read_tree(root)
    (skill,) = cli("tidy", "--yes", "--json", *args).json["skills"]
    assert skill["status"] == "left-alone"
    assert read_tree(root) == before
    return skill["reason"]


def test_an_uncommitted_edit_survives_git_clean(cli, project):
    commit(project, {".gitignore": ".agents/\n", f"{CLAUDE}/a/SKILL.md": A})
    write_skill(project / CLAUDE, "a", body="Mine.\n")
    assert cli("tidy", "--yes").code == 0
    git(project, "clean", "-fdX")
    assert "Mine." in (project / CLAUDE / "a/SKILL.md").read_text("utf-8")


@pytest.mark.parametrize(
    ("rules", "folders", "reason"),
    [
        (".agents/", [CLAUDE], "git has it in .claude/skills, but ignores .agents/skills"),
        (".claude/", [CLAUDE], "git ignores it in .claude/skills, but would commit .agents/skills"),
        (".agents/", [CODEX, SHARED], "git has it in .codex/skills, but ignores"),
        (".agents/", [SHARED], "git would commit its link in .claude/skills"),
        ("**/skills/*/", [CLAUDE], "git would commit its link in .claude/skills"),
        (".agents/**/*.csv", [CLAUDE], "git would ignore its data.csv"),
    ],
    ids=["to ignored", "from ignored", "tracked spare", "new link", "folders only", "one file"],
)
@pytest.mark.parametrize("is_committed", [True, False])
def test_a_crossing_needs_the_skills_name(cli, project, rules, folders, reason, is_committed):
    if "its link" in reason:
        require("links")
    reason = native(reason)
    for folder in folders:
        write_tree(project / folder, {"a/SKILL.md": A, "a/data.csv": "1"})
    (commit if is_committed else write_tree)(project, {".gitignore": rules})
    assert reason in reason_for_staying(cli, project)
    assert reason in reason_for_staying(cli, project, "*")
    unagreed = cli("tidy", "a")
    assert (unagreed.code, reason in unagreed.text) == (1, True)
    agreed = cli("tidy", "a", "--yes", "--json")
    assert statuses(agreed) == {"a": "tidied"}
    assert [warning["code"] for warning in agreed.json["warnings"]] == ["changes-tracking"]


@pytest.mark.parametrize(
    ("rules", "folders"),
    [("", [CLAUDE, CODEX]), (".agents/\n.claude/", [CLAUDE]), (".claude/", [CLAUDE, SHARED])],
    ids=["tracked", "ignored", "ignored spare"],
)
def test_a_skill_that_git_sees_as_before_is_tidied(cli, project, rules, folders):
    own = {"SKILL.md": A, ".gitignore": "token\n", "token": "secret"}
    for folder in folders:
        write_tree(project / folder / "a", own)
    commit(project, {".gitignore": rules})
    result = cli("tidy", "--yes", "--json")
    assert (statuses(result), result.json["warnings"]) == ({"a": "tidied"}, [])
    assert "token" not in git(project, "status", "--porcelain", "--untracked-files=all")


# A copy in the link's place stays tracked, so only a link would be lost to the second rule.
@pytest.mark.parametrize(
    "rules", [".claude/\n.agents/", pytest.param(".claude/", marks=needs("links"))]
)
def test_a_skill_that_was_added_by_force_counts_as_tracked(cli, project, rules):
    write_tree(project, {".gitignore": rules, f"{CLAUDE}/a/SKILL.md": A})
    git(project, "add", "--force", ".")
    assert native("git has it in .claude/skills") in reason_for_staying(cli, project)


@pytest.mark.parametrize(
    ("rules", "private"),
    [(".claude/", ".env"), (".claude/skills/a/.env", ".env"), (".claude/**/token", "token")],
)
@pytest.mark.parametrize("names", [[], ["a"]])
def test_a_private_file_never_becomes_committable(cli, project, rules, private, names):
    commit(project, {".gitignore": rules, f"{CLAUDE}/a/SKILL.md": A, f"{CLAUDE}/a/{private}": "x"})
    assert f"commit its private file {private}" in reason_for_staying(cli, project, *names)


def test_a_private_file_never_enters_a_repository(cli, home):
    commit(home / ".agents")
    write_tree(home / CODEX, {"a/SKILL.md": A, "a/.env": "KEY=1"})
    assert "private file .env" in reason_for_staying(cli, home / CODEX, "a")
    write_tree(home, {".agents/.gitignore": ".env\n"})
    assert statuses(cli("tidy", "a", "--yes", "--json")) == {"a": "tidied"}


@pytest.mark.parametrize(("repository", "verb"), [(".claude", "leave"), (".agents", "enter")])
def test_a_skill_stays_in_or_out_of_a_repository(cli, home, repository, verb):
    write_skill(home / CLAUDE, "a")
    commit(home / repository)
    assert native(f"{verb} the git repository ~/{repository}") in reason_for_staying(
        cli, home / CLAUDE
    )
    (warning,) = cli("tidy", "a", "--yes", "--json").json["warnings"]
    assert (warning["code"], installed(home)) == (f"{verb}s-repository", ["a"])


def test_a_skill_stays_in_linked_dotfiles(cli, home):
    commit(home / "dotfiles", {"skills/a/SKILL.md": A})
    (home / CLAUDE).rmdir()
    make_link(home / CLAUDE, home / "dotfiles/skills")
    assert native("leave the git repository ~/dotfiles") in reason_for_staying(
        cli, home / "dotfiles"
    )


def test_a_skill_stays_in_a_bare_repository_of_dotfiles(cli, home):
    write_skill(home / CLAUDE, "a")
    git(home, "init", "--quiet", "--bare", "--template=", ".dotfiles")
    git(home, "--git-dir=.dotfiles", "--work-tree=.", "add", CLAUDE)
    assert native("leave the git repository ~/.dotfiles") in reason_for_staying(cli, home / CLAUDE)


@pytest.mark.parametrize("path", ["a", "a/vendor/lib"])
@pytest.mark.parametrize("names", [[], ["a"]])
def test_a_submodule_stays_even_if_named(cli, home, project, path, names):
    commit(home / "upstream", {"SKILL.md" if path == "a" else "lib.py": A})
    add = ("-c", "protocol.file.allow=always", "submodule", "add", str(home / "upstream"))
    git(project, *add, f"{CLAUDE}/{path}")
    commit(project, {f"{CLAUDE}/a/SKILL.md": A})
    assert "submodule" in reason_for_staying(cli, project, *names)


@pytest.mark.parametrize("fault", ["no git", "damaged index", "damaged config"])
def test_nothing_moves_if_git_cannot_answer(cli, project, monkeypatch, fault):
    commit(project, {f"{CLAUDE}/a/SKILL.md": A})
    if fault == "no git":
        monkeypatch.setenv("PATH", "")
    else:
        write_tree(project / ".git", {fault.split()[1]: "[damaged"})
    assert "cannot" in reason_for_staying(cli, project)
    assert cli("tidy", "a", "--yes").code == 1


def test_git_is_not_needed_outside_a_repository(cli, home, monkeypatch):
    write_skill(home / CLAUDE, "a")
    monkeypatch.setenv("PATH", "")
    assert statuses(cli("tidy", "--yes", "--json")) == {"a": "tidied"}


def test_more_skills_start_no_more_processes(cli, project, monkeypatch):
    started, run = [], subprocess.Popen
    monkeypatch.setattr(subprocess, "Popen", lambda *a, **k: started.append(a) or run(*a, **k))
    counts = []
    for count in (2, 12):
        for n in range(count):
            write_tree(write_skill(project / CLAUDE, f"s{n}"), {"run.sh": ""})
        started.clear()
        assert set(statuses(cli("tidy", "--dry-run", "--json")).values()) == {"tidied"}
        counts.append(len(started))
    assert 0 < counts[0] == counts[1]


def test_a_private_file_of_a_spare_copy_stays_in_use(cli, home):
    write_tree(home, {f"{CLAUDE}/a/SKILL.md": A, f"{CODEX}/a/SKILL.md": A, f"{CODEX}/a/.env": "x"})
    reason = reason_for_staying(cli, home / CODEX, "--keep", home / CLAUDE / "a")
    assert reason == native("the kept copy lacks the private file ~/.codex/skills/a/.env")
    assert cli("tidy", "--keep", home / CODEX / "a", "--yes").code == 0
    assert (home / CLAUDE / "a/.env").read_text("utf-8") == "x"


def test_choosing_between_two_private_files_is_pointed_out(cli, home):
    for folder in (CLAUDE, CODEX):
        write_tree(home / folder, {"a/SKILL.md": A, "a/.env": folder})
    (warning,) = cli("tidy", "--keep", home / CLAUDE / "a", "--yes", "--json").json["warnings"]
    assert warning["code"] == "private-file-differs"
    assert [files[".env"] for files in trashed()] == [CODEX.encode()]


def test_picking_a_copy_does_not_name_the_skill(project):
    write_skill(project / CODEX, "a", body="Mine.\n")
    commit(project, {".gitignore": ".agents/\n", f"{CLAUDE}/a/SKILL.md": A})
    result = in_terminal("tidy", replies={"Keep which?": "2\n", "Tidy 1 skill?": "y\n"})
    assert "Left alone" in result.out
    assert installed(project) == []

"""A private file is never passed on, is no edit, and survives a new version."""

import json
import os
import random
import shutil
import stat
import subprocess
import zipfile
from hashlib import sha256

import pytest

from tests.helpers import Link, commit, git, read_tree, skill_text, spawn, write_tree
from tests.needs import needs, require

SECRET = "TOKEN=hunter2\n"
KEY = f"-----BEGIN EC PRIVATE KEY-----\n{'hunter2' * 9}\n-----END EC PRIVATE KEY-----\n"
SKILL = {"SKILL.md": skill_text("a")}


@pytest.fixture
def install(cli, project, folder):
    def run(files, *flags):
        commit(folder, SKILL | files)
        assert cli("add", folder.as_uri(), "-p", *flags).code == 0
        return project / ".agents/skills/a"

    return run


def committable(project):
    return git(project, "ls-files", "--others", "--exclude-standard")


def test_a_shipped_env_file_that_is_filled_in_or_deleted_is_no_edit(cli, install, folder):
    skill = install({".env": "TOKEN=\n"})
    assert cli("use", "a", "--file", ".env").code == 0
    write_tree(skill, {".env": SECRET})
    assert cli("sync", "--check").code == 0
    commit(folder, {".env": "TOKEN=\nHOST=\n"})
    for command in (["diff", "a", "--json"], ["update", "--check", "--diff"], ["show", "a"]):
        assert "hunter2" not in cli(*command).text
    assert cli("update", "--yes").code == 0
    assert (skill / ".env").read_text("utf-8") == SECRET
    (skill / ".env").unlink()
    assert cli("sync", "--check").code == 0


def test_a_key_in_a_script_hides_no_edit_and_is_not_passed_on(cli, project, folder, install):
    skill = install({"run.sh": "echo one\n"})
    write_tree(skill, {"run.sh": f"echo two\nKEY='{KEY}'\n"})
    commit(folder, {"new.md": "New.\n"})
    for command in ("sync --check", "patch a", "update --yes", "update --check --diff"):
        result = cli(*command.split())
        assert result.code == 1
        assert "run.sh" in result.text
        assert "hunter2" not in result.text
    for flags in ([], ["--json"]):
        shown = cli("diff", "a", *flags).text
        assert "run.sh differs, and is private" in shown
        assert "hunter2" not in shown
    assert not list(project.glob(".skillctl/patches/*.patch"))
    assert cli("update", "a", "--force", "--yes").code == 0
    assert (skill / "run.sh").read_text("utf-8") == "echo one\n"
    assert cli("restore", "a", "--yes").code == 0
    assert "hunter2" in (skill / "run.sh").read_text("utf-8")


@pytest.mark.parametrize("kind", ["zip", "gztar"])
def test_add_leaves_out_a_local_archives_private_files(cli, project, folder, kind):
    write_tree(folder / "a", SKILL | {".env": SECRET, "id": KEY})
    result = cli("add", shutil.make_archive(folder, kind, folder), "-p")
    assert result.code == 0
    assert os.listdir(project / ".agents/skills/a") == ["SKILL.md"]
    assert ".env: left out" in result.text
    assert cli("sync", "--check").code == 0


@pytest.mark.parametrize("shipped", [{}, {".gitignore": "*.log\n"}])
@pytest.mark.parametrize("name", [".env", "mine.json"])
def test_restore_keeps_a_file_ignored_when_its_rule_is_gone(cli, project, install, name, shipped):
    write_tree(project, {".gitignore": f"{name}\n"})
    skill = write_tree(install(shipped), {name: SECRET})
    assert cli("remove", "a", "--yes").code == 0
    (project / ".gitignore").unlink()
    assert cli("restore", "a").code == 0
    assert (skill / name).read_text("utf-8") == SECRET
    assert name not in committable(project)
    assert "skills/a/SKILL.md" in committable(project)
    assert cli("sync", "--check").code == 0


def test_restore_keeps_the_ignored_file_of_a_skill_made_by_hand_ignored(cli, project):
    write_tree(project, {".gitignore": "mine.json\n"})
    write_tree(project / ".agents/skills/a", SKILL | {"mine.json": SECRET, "notes.md": "Mine."})
    assert cli("remove", "a", "--force").code == 0
    (project / ".gitignore").unlink()
    assert cli("restore", "a").code == 0
    assert "mine.json" not in committable(project)
    assert "notes.md" in committable(project)


def test_restore_adds_no_rule_that_is_not_needed(cli, project, install):
    write_tree(project, {".gitignore": ".env\n"})
    skill = write_tree(install({}), {".env": SECRET, "notes.md": "Mine.\n"})
    before = read_tree(skill)
    assert cli("remove", "a", "--yes").code == 0
    assert cli("restore", "a").code == 0
    assert read_tree(skill) == before


def test_add_leaves_out_and_names_a_folders_private_files(cli, project, folder):
    write_tree(folder, SKILL | {".env": SECRET, "id": KEY, ".env.example": "TOKEN=\n"})
    result = cli("add", folder, "-p")
    assert result.code == 0
    assert "secrets" in result.text
    assert "private key" in result.text
    names = {path.name for path in (project / ".agents/skills/a").iterdir()}
    assert names == {"SKILL.md", ".env.example"}


@pytest.mark.parametrize(
    ("rules", "name"),
    [
        (".agents/\n*.pem\n", "my.pem"),
        ("*.pem\n.agents/**\n", "my.pem"),
        ("", "prod.env"),
        (".agents/\n*a*b*c*d*\n", "abcd.txt"),
    ],
)
def test_pack_leaves_out_private_files(cli, project, rules, name):
    write_tree(project, {".gitignore": rules})
    write_tree(project / ".agents/skills/a", SKILL | {name: SECRET, "x.md": "Notes.\n"})
    result = cli("pack", "a")
    assert result.code == 0
    assert name in result.text
    with zipfile.ZipFile(project / "a.zip") as archive:
        assert archive.namelist() == ["a/SKILL.md", "a/x.md"]


def test_pack_stops_if_git_cannot_answer(cli, project):
    write_tree(project / ".agents/skills/a", SKILL | {"my.pem": SECRET})
    write_tree(project, {".gitignore": "*.pem\n", ".git/config": "[broken\n"})
    assert "cannot tell" in cli("pack", "a").text
    assert not (project / "a.zip").exists()


@pytest.mark.parametrize("cause", ["dubious ownership", "git is not installed"])
def test_pack_stops_without_git_or_in_another_users_repository(project, home, cause):
    write_tree(project / ".agents/skills/a", SKILL | {"my.pem": SECRET})
    write_tree(project, {".gitignore": "*.pem\n"})
    variables = dict(os.environ)
    if cause == "git is not installed":
        variables["PATH"] = str(home)
    else:
        require("owners")
        os.chown(project, 12345, -1)
    result = spawn("pack", "a", env=variables)
    assert not (project / "a.zip").exists()
    assert result.code == 1
    assert cause in result.text


@pytest.mark.parametrize("path", [".env", ".git/config", "mine.json", "notes.md"])
def test_a_model_gets_no_private_file(cli, project, path):
    files = dict.fromkeys([".env", ".git/config", "mine.json"], SECRET)
    files |= {".gitignore": "mine.json\n", "notes.md": Link(".env")}
    write_tree(project / ".agents/skills/a", SKILL | files)
    assert path not in cli("use", "a").out
    for command in ("use", "show"):
        result = cli(command, "a", "--file", path)
        assert result.code == 1
        assert "is private" in result.text


def test_a_diff_of_two_copies_prints_no_private_file(cli, project):
    one = write_tree(project / ".agents/skills/a", SKILL | {".env": SECRET})
    other = write_tree(project / ".claude/skills/a", SKILL)
    result = cli("diff", one, other, "--json")
    assert ".env differs" in result.text
    assert "hunter2" not in result.text


@needs("modes")
@pytest.mark.parametrize("new_rules", [None, "*.log"])
def test_files_stay_private_when_the_source_drops_its_rules(
    cli, project, folder, install, new_rules
):
    skill = install({".gitignore": ".env\ndata/\n"})
    write_tree(skill, {".env": SECRET, "data/mine.json": SECRET})
    (skill / "data").chmod(0o700)
    (folder / ".gitignore").unlink()
    for version in "12":
        commit(folder, {"v.md": version} | ({".gitignore": new_rules} if new_rules else {}))
        assert cli("update", "--yes").code == 0
        assert (skill / "data/mine.json").read_text("utf-8") == SECRET
        assert stat.S_IMODE((skill / "data").stat().st_mode) == 0o700
        assert ".env" not in committable(project)
        assert "mine" not in committable(project)
        assert cli("sync", "--check").code == 0


def test_an_agents_copy_does_not_make_a_private_file_committable(cli, project, install):
    write_tree(project, {".gitignore": ".agents/\n"})
    write_tree(install({}), {".env": SECRET})
    assert cli("sync", "--copy", "-a", "claude-code").code == 0
    assert ".claude/skills/a/SKILL.md" in committable(project)
    assert ".env" not in committable(project)


def test_such_a_copy_is_still_the_same_skill(cli, project, install):
    write_tree(project, {".gitignore": ".agents/\n"})
    skill = write_tree(install({}), {".env": SECRET})
    assert cli("sync", "--copy", "-a", "claude-code").code == 0
    assert cli("tidy", "-y").code == 0
    assert (project / ".claude/skills/a/SKILL.md").is_file()
    assert cli("remove", "a").err == ""
    assert cli("restore", "a").code == 0
    assert (skill / ".env").read_text("utf-8") == SECRET


@pytest.mark.parametrize("place", ["venv", "__pycache__"])
def test_no_skill_file_is_hidden_from_the_check(cli, install, place):
    write_tree(install({}) / place, {".gitignore": "*\n", "extra/SKILL.md": skill_text("extra")})
    result = cli("sync", "--check")
    assert result.code == 1
    assert "edited" in result.text
    assert f"move a/{place}/extra/SKILL.md away" in result.text
    assert "counts even if git ignores it" in cli("patch", "a").text


@pytest.mark.parametrize("name", [".env", "mine.json"])
@pytest.mark.parametrize("command", ["add", "update", "sync"])
def test_a_new_version_never_displaces_a_private_file(cli, project, folder, install, command, name):
    skill = install({".gitignore": f"{name}\n"})
    write_tree(skill, {name: SECRET})
    commit(folder, {".gitignore": "", name: "theirs\n"})
    arguments = [folder.as_uri(), "-p"] if command == "add" else []
    if command == "sync":
        teammate = project.parent / "teammate"
        commit(teammate)
        assert cli("-C", teammate, "add", folder.as_uri(), "-p").code == 0
        lock = ".skillctl/lock.json"
        write_tree(project, {lock: (teammate / lock).read_bytes()})
    result = cli(command, *arguments, *([] if command == "sync" else ["--yes"]))
    assert result.code == (0 if name == ".env" else 1)
    assert name in result.text
    assert (skill / name).read_text("utf-8") == SECRET
    assert name not in committable(project)


@pytest.mark.parametrize("is_changed", [False, True])
def test_an_older_lock_may_list_a_private_file(cli, project, is_changed):
    source = write_tree(project / "kit", SKILL | {".env": SECRET})
    assert cli("add", source, "-p").code == 0
    file = project / ".skillctl/lock.json"
    lock = json.loads(file.read_text("utf-8"))
    lock["skills"]["a"]["files"][".env"] = sha256(
        b"old" if is_changed else SECRET.encode()
    ).hexdigest()
    file.write_bytes(json.dumps(lock).encode())
    shutil.rmtree(project / ".agents")
    assert cli("sync").code == 0
    assert cli("sync", "--check").code == 0
    assert (project / ".agents/skills/a/.env").read_text("utf-8") == SECRET
    assert "skills/a/.env" not in committable(project)


@needs("odd names")
def test_patterns_match_as_in_git(project):
    from skillctl.gitignore import ignore_rules, is_ignored

    paths = ["ab", "a b", "b/a", "b/ab", "a/b/a", "a/b/bb", "a/a", "a/1", "a/*"]
    write_tree(project, dict.fromkeys(paths, ""))
    parts = ["a", "b", "*", "*", "/", "/", "?", "[!a]", "[[:digit:]]", "\\*", "\\ ", "/**/", "**/"]
    choose = random.Random(1)
    for _ in range(150):
        lines = [
            choose.choice(["", "", "!"])
            + choose.choice(parts)
            + "".join(choose.choices(parts[:-1], k=choose.randrange(4)))
            for _ in range(3)
        ]
        write_tree(project, {".gitignore": "\n".join(lines)})
        asked = subprocess.run(
            ["git", "check-ignore", *(f"./{path}" for path in paths)],
            capture_output=True,
            encoding="utf-8",
            check=False,
        )
        rules = ignore_rules(lines)
        assert [
            f"./{path}" for path in paths if is_ignored(rules, path)
        ] == asked.stdout.splitlines(), lines

"""Paths, errors and hints in the forms that Windows gives and takes."""

import errno
import json
import os
import subprocess
import sys
from pathlib import PureWindowsPath

import pytest

from skillctl.errors import from_os_error
from skillctl.local_git import committed_versions
from skillctl.shell import and_then, command_line
from skillctl.state import syntax
from tests.helpers import FIXTURES, commit, git, write_skill, write_tree
from tests.install.support import skills, statuses
from tests.needs import require_program

WORDS = ["Zoé Test", "it's", "$(id)", "`id`", "a&b", "a,b", "@a", "^1.2", ">=1,<2", "%OS%", "-a.md"]
WORDS += ["\u2019; id", "--", "--chmod=+x", "1.10", "*", "a\\b", "(a)", "#a", "{a}"]


def test_doctor_expands_a_pattern(cli, project):
    write_tree(project, {**skills("a", "b"), **skills("c", under="other")})
    assert cli("doctor", os.path.join("skills", "*"), "--json").json["checked"] == 2
    assert cli("doctor", "missing*", "--json").json["error"]["code"] == "not-found"


def test_a_folder_that_is_named_like_a_pattern_is_itself(cli, project):
    write_tree(project, {**skills("a", under="[s]"), **skills("b", "c", under="s")})
    assert cli("doctor", "[s]", "--json").json["checked"] == 1


def test_the_folder_to_run_in_may_start_with_a_tilde(cli, home):
    write_skill(home / "shop/.agents/skills")
    assert "demo" in cli("-C", os.path.join("~", "shop"), "list").out


def test_a_repository_on_this_machine_is_listed_by_its_path(cli, monkeypatch, home):
    monkeypatch.setenv("COLUMNS", "200")
    commit(home / "Zoé kit", skills("pdf"))
    cli("add", (home / "Zoé kit").as_uri())
    assert os.path.join("~", "Zoé kit") in cli("list").out


@pytest.mark.parametrize("path", ["C:/Zoé Test/kit", "//server/share/kit"])
def test_a_windows_path_goes_to_a_url_and_back(path):
    url = syntax.file_url(PureWindowsPath(path))
    assert syntax.is_git_url(url)
    assert syntax.without_file_scheme(url) == path


def test_a_committed_file_need_not_be_utf8(project):
    commit(project, {"a.png": b"\x89PNG\xff\0"})
    assert next(committed_versions(project, ["a.png"])) == {"a.png": b"\x89PNG\xff\0"}


def test_a_name_that_is_not_utf8_stops_no_other_skill(cli, home, monkeypatch):
    commit(kit := home.parent / "kit", skills("pdf"))
    blob = git(kit, "hash-object", "-w", "skills/pdf/SKILL.md")
    entry = f"100644 {blob}\t".encode() + b"caf\xe9.md\0"
    subprocess.run(["git", "update-index", "-z", "--index-info"], input=entry, cwd=kit, check=True)
    git(kit, "commit", "--quiet", "--message=odd")
    assert statuses(cli("add", kit.as_uri(), "--json")) == {"pdf": "installed"}
    monkeypatch.chdir(kit)
    assert cli("doctor", "--base", "HEAD", "--json").json["findings"] == []
    assert cli("diff", "--base", "HEAD", "--json").json["skills"] == []


def test_pi_switches_a_skill_on_another_drive(cli, home):
    """On Windows' runners and under Wine, the checkout and the home folder are on two drives."""
    write_tree(
        home, {".pi/agent/settings.json": json.dumps({"skills": [str(FIXTURES / "skills")]})}
    )
    for switch in ("off", "on"):
        assert cli(switch, "chart-maker", "--agent", "pi", "--global").code == 0
        shown = cli("show", "chart-maker", "--agent", "pi", "--json").json["skill"]
        assert shown["agents"] == {"pi": switch}


@pytest.mark.parametrize(
    ("number", "path", "advice"),
    [
        (errno.EACCES, "C:\\lock.json", "has it open"),
        (errno.ENOENT, "C:" + "\\folder" * 40, "LongPathsEnabled"),
        (errno.ENOENT, "C:\\lock.json", "check the path"),
    ],
    ids=["held open", "long", "missing"],
)
def test_a_refusal_by_windows_gets_its_own_hint(monkeypatch, number, path, advice):
    with monkeypatch.context() as patch:
        patch.setattr(sys, "platform", "win32")
        hint = from_os_error(OSError(number, os.strerror(number), path)).hint
    assert advice in hint


def test_a_file_that_is_held_open_is_no_edit(cli, monkeypatch, home):
    cli("add", write_skill(home.parent))
    write_skill(home.parent, body="Newer.\n")
    held, real_open = home / ".agents/skills/demo/SKILL.md", open

    def refusing(file, *args, **options):
        if str(file) == str(held):
            raise PermissionError(errno.EACCES, "Permission denied", str(file))
        return real_open(file, *args, **options)

    for name in ("builtins.open", "io.open"):
        monkeypatch.setattr(name, refusing)
    result = cli("update", "--yes", "--json")
    assert statuses(result) == {"demo": "failed"}
    assert f"cannot read {held}" in result.err


@pytest.mark.parametrize(
    ("in_powershell", "line"),
    [
        (True, "& \"C:\\A B\\python.exe\" '$(id)'; move a b"),
        (False, '"C:\\A B\\python.exe" "$(id)" && move a b'),
    ],
)
def test_a_powershell_that_inherited_cmd_s_prompt_is_no_cmd(monkeypatch, in_powershell, line):
    monkeypatch.setenv("PROMPT", "$P$G")
    monkeypatch.setattr("skillctl.shell._runs_in_powershell", lambda: in_powershell)
    with monkeypatch.context() as patch:
        patch.setattr(sys, "platform", "win32")
        first = command_line("C:\\A B\\python.exe", "$(id)")
        found = first + and_then() + command_line("mv", "a", "b")
    assert found == line


def test_powershell_reads_back_every_word(monkeypatch, home):
    program = require_program("pwsh")
    monkeypatch.setenv("SHELL", "pwsh")
    monkeypatch.setenv("POWERSHELL_TELEMETRY_OPTOUT", "1")
    monkeypatch.setenv("POWERSHELL_UPDATECHECK", "Off")
    echo = "import json, sys; print(json.dumps(sys.argv[1:]))"
    write_tree(home, {"hint.ps1": command_line(sys.executable, "-c", echo, *WORDS)})
    assert (
        json.loads(subprocess.check_output([program, "-NoProfile", "-File", "hint.ps1"])) == WORDS
    )

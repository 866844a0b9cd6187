"""A printed command works in the folder where the user typed, also after `-C`."""

import os
import re
import shlex
import shutil
import subprocess

import pytest

from skillctl import SkillctlError, discover, skill_prompt
from tests.helpers import git, read_tree, write_skill, write_tree
from tests.needs import needs

pytestmark = needs("scripts")  # These paste into a POSIX shell.

REPO = "my repo"


@pytest.fixture
def repo(home, monkeypatch):
    """A repository, with the folder above it as the current one."""
    repo = home.parent / "code" / REPO
    repo.mkdir(parents=True)
    git(repo, "init", "--quiet", "--initial-branch=main", "--template=")
    monkeypatch.chdir(repo.parent)
    monkeypatch.setenv("COLUMNS", "400")
    yield repo
    assert os.listdir(repo.parent) == [REPO]


@pytest.fixture
def inside(cli, repo):
    return lambda *args: cli("-C", REPO, *args)


@pytest.fixture
def paste(cli):
    def run(line, *more):
        program, *words = shlex.split(line)
        if program != "skillctl":
            return subprocess.run(line, shell=True, check=True)
        result = cli(*words, *more)
        assert result.code == 0, result.text
        return result

    return run


def printed(result, verb):
    """The command with this verb, up to its scope or the end of its line."""
    found = re.search(
        rf"skillctl (-C '.*?' )?{verb}\b(.*?--(project|global)|.*$)", result.out + result.err, re.M
    )
    assert found, result.text
    return found[0]


def finding(result, start):
    (hint,) = (
        finding["hint"] for finding in result.json["findings"] if start in (finding["hint"] or "")
    )
    return hint.partition(start)[2]


@pytest.fixture
def outdated(inside, home):
    source = write_skill(home / "source", "a")
    assert inside("add", source, "--project").code == 0
    write_tree(source, {"new.md": "New."})


def test_an_errors_hint(inside, paste, repo, outdated):
    paste(printed(inside("update", "--check"), "update"), "--yes")
    assert (repo / ".agents/skills/a/new.md").exists()


def test_an_error_in_json_has_its_first_command(inside, paste, repo, outdated):
    write_tree(repo, {".agents/skills/a/notes.md": "Mine."})
    error = inside("update", "--check", "--json").json["error"]
    assert error["command"] == "skillctl -C 'my repo' patch a --project"
    assert error["hint"].startswith(error["command"])
    assert "skillctl -C 'my repo' update --project" in error["hint"]
    paste(error["command"], "--yes")
    assert (repo / ".skillctl/patches/a.patch").exists()


def test_a_hint_without_a_command(cli, home):
    write_skill(home / ".agents/skills", "pdf")
    error = cli("show", "pfd", "--json").json["error"]
    assert (error["hint"], error["command"]) == ("did you mean pdf?", None)


def test_a_pages_footer(inside, paste, home, repo):
    assert inside("add", write_skill(home / "source", "a"), "--project").code == 0
    shutil.rmtree(repo / ".agents/skills/a")
    paste(printed(inside("list"), "sync"), "--yes")
    assert (repo / ".agents/skills/a/SKILL.md").exists()


def test_the_way_back_from_the_trash(inside, paste, repo):
    write_skill(repo / ".agents/skills", "a")
    paste(printed(inside("remove", "a", "--force", "--yes"), "restore"))
    assert (repo / ".agents/skills/a/SKILL.md").exists()


def test_a_remedy_on_a_page_and_in_json(inside, paste, home, repo):
    write_tree(home, {".claude/settings.json": "{}"})
    write_skill(repo / ".agents/skills", "a")
    remedy = inside("show", "a", "--json").json["skill"]["reasons"]["claude-code"]["remedy"]
    assert printed(inside("show", "a"), "tidy") == remedy
    paste(remedy, "--yes")
    assert (repo / ".claude/skills/a/SKILL.md").exists()


def test_a_relative_path_in_a_skillctl_command(inside, paste):
    made = inside("new", "a", "--in", "skills", "--description", "Plots CSV files when asked.")
    paste(printed(made, "add"))
    assert inside("show", "a").code == 0


@pytest.mark.parametrize("tracked", [False, True])
def test_a_findings_mv_or_git_mv(inside, paste, repo, tracked):
    folder = write_skill(repo / ".agents/skills", "a")
    (folder / "SKILL.md").rename(folder / "skill.md")
    if tracked:
        git(repo, "add", ".")
    command = finding(inside("doctor", "--json"), "rename it: ")
    assert command.startswith("git " if tracked else "mv ")
    for form in ("text", "github"):
        assert command in inside("doctor", "--format", form).out
    paste(command)
    assert os.listdir(folder) == ["SKILL.md"]


def test_a_findings_chmod(inside, paste, repo):
    folder = write_skill(repo / ".agents/skills", "a", body="```sh\n./scripts/go.sh\n```\n")
    write_tree(folder, {"scripts/go.sh": "#!/bin/sh\n"})
    paste(finding(inside("doctor", "--json"), "before the path, or: "))
    assert os.access(folder / "scripts/go.sh", os.X_OK)


def test_a_fix_to_an_installed_skill_names_the_skill_and_its_scope(inside, paste, home):
    source = write_skill(home / "source", "a")
    (source / "SKILL.md").write_bytes(b"\xef\xbb\xbf" + (source / "SKILL.md").read_bytes())
    assert inside("add", source, "--global", "--yes").code == 0
    command = printed(inside("doctor", "--global", "--fix"), "patch")
    assert command.endswith("patch a --global")
    assert "a.patch" in paste(command, "--yes").out


def test_a_findings_git_config(inside, paste, repo):
    write_skill(repo / ".agents/skills", "a")
    write_tree(repo, {".claude/skills/a": "../../.agents/skills/a"})
    hint = finding(inside("doctor", "--json"), "run git")
    paste("git" + hint.partition(",")[0])
    assert git(repo, "config", "--local", "core.symlinks").strip() == "true"


@pytest.mark.parametrize("option", ["--dir", "--workspace"])
def test_where_to_look_is_repeated(inside, paste, repo, option):
    write_skill(repo / "extra/.agents/skills", "a")
    folder = "extra/.agents/skills" if option == "--dir" else "extra"
    error = inside("show", "zzz", option, folder, "--conversation", "c 1", "--json").json["error"]
    assert error["command"].endswith(f"list {option} {folder} --conversation 'c 1'")
    assert [skill["name"] for skill in paste(error["command"], "--json").json["skills"]] == ["a"]
    assert "skillctl -C 'my repo' doctor finds" in error["hint"]  # It takes neither option.


def test_each_repeated_option_is_one_that_the_command_takes(cli):
    from skillctl.cli.render.hints import REPEATED_IN

    for option, verbs in REPEATED_IN.items():
        for verb in verbs:
            assert option in cli(verb, "--help").out, verb


@pytest.mark.parametrize("scope", ["--project", "--global"])
def test_a_source_that_points_to_another_keeps_the_scope(inside, home, scope):
    plugin = '{"name": "p", "source": {"source": "github", "repo": "team/p"}}'
    manifest = f'{{"name": "m", "plugins": [{plugin}]}}'
    write_tree(home / "market", {".claude-plugin/marketplace.json": manifest})
    command = inside("add", home / "market", scope, "--json").json["error"]["command"]
    assert command.startswith("skillctl -C 'my repo' add ")
    assert command.endswith(scope)


def test_off_in_place_of_remove_names_the_scope(inside, paste, home, repo):
    for base in (home, repo):
        write_skill(base / ".agents/skills", "a")
    refusal = inside("remove", "a", "--global").err
    paste(re.search(r"; (skillctl .*) only turns", refusal)[1])
    assert ".agents/skills.json" not in read_tree(repo)
    assert inside("show", "a", "--json").json["skill"]["choices"]["global"] == "off"


def test_a_later_run_forgets_the_folder(cli, inside):
    assert "-C" in inside("show", "zzz").err
    assert "hint: skillctl list shows" in cli("show", "zzz").err


def test_the_library_gets_a_string(home):
    with pytest.raises(SkillctlError) as raised:
        skill_prompt(discover(), "zzz")
    assert isinstance(raised.value.hint, str)
    assert f"{raised.value.hint}".startswith("skillctl list shows every name")

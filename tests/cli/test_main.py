import os
import pkgutil
from importlib import import_module

import pytest
import typer

from skillctl import __version__
from skillctl.cli import commands
from skillctl.cli.app import COMMANDS, build_app
from tests.helpers import read_tree, start, write_skill


def test_version(cli):
    assert cli("--version").out == f"skillctl {__version__}\n"


@pytest.mark.parametrize(
    ("args", "code", "kind"),
    [
        (["list", "--nope"], 2, "usage"),
        (["--install-completion"], 2, "usage"),
        (["list", "--sort", "age"], 2, "usage"),
        (["list", "--agent", "codx"], 2, "usage"),
        (["show", "absent"], 1, "unknown-skill"),
        (["-C", "absent", "list"], 1, "not-found"),
    ],
)
def test_a_failure_is_two_lines_and_one_object(cli, args, code, kind):
    result = cli(*args, "--json")
    error = result.json["error"]
    assert result.code == code
    assert result.json["version"] == 1
    assert error["code"] == kind
    assert result.err == f"error: {error['message']}\nhint: {error['hint']}\n"


def test_a_closed_pipe_is_quiet(project):
    write_skill(project / ".agents/skills")
    reader, writer = os.pipe()
    os.close(reader)
    for args in (["list"], ["list", "--json"]):
        assert start(*args, stdout=writer).communicate()[1] == ""
    os.close(writer)


@pytest.mark.parametrize("args", [["list"], ["show", "demo"], ["agents"]])
def test_reading_commands_write_nothing(cli, project, args):
    write_skill(project / ".agents/skills")
    before = read_tree(project.parent), sorted(project.parent.rglob("*"))
    assert cli(*args).code == 0
    assert (read_tree(project.parent), sorted(project.parent.rglob("*"))) == before


def test_every_command_that_is_defined_is_in_the_table():
    modules = pkgutil.iter_modules(commands.__path__, f"{commands.__name__}.")
    apps = [import_module(module.name).app for module in modules]
    assert sum(len(app.registered_commands) for app in apps) == len(COMMANDS)


def test_a_command_is_loaded_alone():
    for name in typer.main.get_command(build_app()).commands:
        assert list(typer.main.get_command(build_app(name)).commands) == [name]


@pytest.mark.parametrize("command", COMMANDS)
def test_help_fits_and_gives_examples(cli, command):
    result = cli(command, "--help")
    assert result.code == 0
    assert f"skillctl {command}" in result.out.partition("\nExamples\n")[2]
    assert max(map(len, result.out.splitlines())) <= 80
    assert f"\n  {command} " in cli().out


def test_help_starts_with_the_everyday_commands_and_gives_each_one_line(cli):
    rows = cli("--help").out.partition("\nEveryday\n")[2].partition("\nOptions\n")[0].splitlines()
    rows += cli("--help").out.partition("\nFor programs\n")[2].splitlines()
    names = [row.split()[0] for row in rows if row.startswith(" ")]
    assert names == list(COMMANDS)
    assert " ".join(names[:9]) == "list show search add remove update off on doctor"


@pytest.mark.parametrize("command", ["list", "show", "on", "off", "reset"])
def test_what_is_for_programs_is_at_the_foot_of_the_help(cli, command):
    everyday, _, foot = cli(command, "--help").out.partition("\nFor programs\n")
    assert "\nExamples\n" in everyday
    for flag in ("--conversation", "--workspace", "--precedence", "--json"):
        assert flag in foot
        assert flag not in everyday


def test_the_verbs_of_other_tools_work(cli, home, project):
    def states():
        return [skill["agents"] for skill in cli("-C", project, "ls", "--json").json["skills"]]

    (home / ".codex").mkdir()
    cli("install", write_skill(home / "source"))
    cli("disable", "demo")
    assert states() == [{"codex": "off"}]
    cli("enable", "demo")
    assert states() == [{"codex": "on"}]
    cli("uninstall", "demo")
    assert states() == []
    assert cli("install", "--help").out == cli("add", "--help").out
    assert "uninstall" not in cli("--help").out

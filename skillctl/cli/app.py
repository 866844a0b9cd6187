"""The table of commands, and the options that come before a command's name."""

import os
from copy import copy
from importlib import import_module
from pathlib import Path
from typing import Annotated

import typer
from typer.core import TyperCommand
from typer.models import CommandInfo

from skillctl import __version__
from skillctl.cli.help import FOR_PROGRAMS, CommandWithHelp, GroupWithHelp, command_named
from skillctl.cli.options import spread_groups
from skillctl.cli.render.hints import this_run
from skillctl.errors import SkillctlError

# The groups of `--help`. Each command has the module of cli/commands/ that defines it.
GROUPS = {
    "Everyday": {
        "list": "inspect",
        "show": "inspect",
        "search": "inspect",
        "add": "install",
        "remove": "install",
        "update": "install",
        "off": "choose",
        "on": "choose",
        "doctor": "doctor",
    },
    "Clean up": {"agents": "inspect", "usage": "inspect", "tidy": "upkeep", "ui": "choose"},
    "Undo": {"undo": "undo", "restore": "install", "reset": "choose"},
    "Keep edits, and share with a team": {
        "diff": "edits",
        "patch": "edits",
        "sync": "upkeep",
        "adopt": "upkeep",
    },
    "Write your own": {"new": "author", "pack": "author"},
    "Set up your shell": {"completion": "shell"},
    FOR_PROGRAMS: {"prompt": "deliver", "use": "deliver", "serve": "deliver"},
}
COMMANDS = {name: group for group, modules in GROUPS.items() for name in modules}
"""Each command's group."""

_EXAMPLES = """
skillctl list
skillctl add anthropics/skills --skill pdf --project
skillctl off pdf
skillctl add --help
"""


def build_app(first_word: str | None = None) -> typer.Typer:
    """The application. Given a command's name, it saves start-up time by loading no other."""
    app = typer.Typer(
        cls=GroupWithHelp,
        callback=_global_options,
        epilog=_EXAMPLES,
        context_settings={"help_option_names": ["-h", "--help"]},
    )
    typed = command_named(first_word or "")
    names = [typed] if typed in COMMANDS else COMMANDS
    app.registered_commands = [_load_command(name) for name in names]
    return app


def _load_command(name: str) -> CommandInfo:
    group = COMMANDS[name]
    module = import_module(f"skillctl.cli.commands.{GROUPS[group][name]}")
    by_name = {
        command.name or command.callback.__name__: command
        for command in module.app.registered_commands
    }
    command: CommandInfo = copy(by_name[name])
    command.callback = spread_groups(by_name[name].callback)
    command.rich_help_panel = group
    if command.cls is TyperCommand:
        command.cls = CommandWithHelp
    return command


def _print_version(asked: bool) -> None:
    if asked:
        typer.echo(f"skillctl {__version__}")
        raise typer.Exit


def _global_options(
    directory: Annotated[
        Path | None, typer.Option("-C", metavar="DIR", help="Run as if started in DIR.")
    ] = None,
    version: Annotated[
        bool,
        typer.Option("--version", callback=_print_version, is_eager=True, help="Show the version."),
    ] = False,
) -> None:
    """See which agent loads which skill, what it costs and what is wrong; change it safely."""
    if directory:
        directory = Path(os.path.expanduser(directory))  # cmd and Windows PowerShell leave `~`.
        try:
            os.chdir(directory)
        except OSError as error:
            message = f"cannot run in {directory}: {error.strerror}"
            raise SkillctlError("not-found", message, "give -C a folder that exists") from None
        this_run.directory = directory

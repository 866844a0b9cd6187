"""Commands that get skills to a model."""

import os
import signal
import sys
from itertools import takewhile
from typing import Annotated

import typer

from skillctl.cli import options
from skillctl.cli.output import print_problem
from skillctl.cli.render.hints import this_run
from skillctl.cli.typed_urls import as_typed
from skillctl.delivery import DEFAULT_BUDGET, DEFAULT_MAX_CHARS
from skillctl.errors import USAGE, SkillctlError
from skillctl.shell import Hint, skillctl_command

app = typer.Typer()

_OPTIONS_OF_OTHERS = ("--from", "--ref", "--body", "--agent", "--project", "--global")
"""The options of other commands that a user may give to `use` by mistake."""

Budget = Annotated[
    int,
    typer.Option(
        "--budget", metavar="CHARS", min=0, help="Room for descriptions. Past it, only names."
    ),
]
MaxChars = Annotated[
    int,
    typer.Option(
        "--max-chars", metavar="CHARS", min=1, help="Cut longer instructions, at a line end."
    ),
]


@app.command(
    epilog="skillctl prompt\nskillctl prompt --conversation chat-7\n"
    "skillctl prompt --all --budget 4000",
)
def prompt(
    every: Annotated[bool, typer.Option("--all", help="Every skill, on or not.")] = False,
    budget: Budget = DEFAULT_BUDGET,
    *,
    where: options.Where,
    as_json: options.Json = False,
) -> None:
    """Print the skills that are on, for a system prompt."""
    from skillctl.cli.render.delivery import print_prompt
    from skillctl.operations.deliver import prompt

    print_prompt(prompt(options.snapshot(where), budget=budget, include_off=every), as_json=as_json)


@app.command(
    epilog="skillctl use pdf merge a.pdf and b.pdf\nskillctl use pdf --file forms.md\n"
    "skillctl use review -- explain the --json flag",
    # Unknown options are words. So is -h, or else the words `ls -lh` would ask for help.
    context_settings={"ignore_unknown_options": True, "help_option_names": ["--help"]},
)
def use(
    context: typer.Context,
    name: Annotated[str, options.skill_argument("NAME", "The skill.")],
    words: Annotated[
        list[str] | None,
        typer.Argument(
            metavar="[WORDS]...",
            callback=as_typed,
            help="The request. After --, no word is read as an option.",
        ),
    ] = None,
    file: Annotated[
        str | None, typer.Option("--file", metavar="PATH", help="Print this file of the skill.")
    ] = None,
    max_chars: MaxChars = DEFAULT_MAX_CHARS,
    *,
    where: options.Where,
    as_json: options.Json = False,
) -> None:
    """Print a skill's instructions, even if it is off."""
    from skillctl.cli.render.delivery import print_use
    from skillctl.operations.deliver import use

    if name == "-h":
        typer.echo(context.get_help())
        return
    _refuse_options_of_others(name)
    snapshot = options.snapshot(where)
    print_use(use(snapshot, name, words or (), file=file, max_chars=max_chars), as_json=as_json)


def _refuse_options_of_others(name: str) -> None:
    """Refuse such an option before `--`, where it would silently become part of the request."""
    for word in takewhile(lambda word: word != "--", this_run.words):
        if (option := word.partition("=")[0]) in _OPTIONS_OF_OTHERS:
            hint = Hint("if it is part of the request, put -- before the request")
            if option in ("--from", "--ref"):
                show = skillctl_command("show", name, flags=["--from", "SOURCE", "--body"])
                hint = Hint(show, " prints a skill that is not installed; ", hint)
            raise SkillctlError(USAGE, f"use has no option {option}", hint)


@app.command(
    epilog="skillctl serve\nskillctl -C ~/code/shop serve --conversation chat-7",
)
def serve(
    budget: Budget = DEFAULT_BUDGET,
    max_chars: MaxChars = DEFAULT_MAX_CHARS,
    *,
    where: options.Where,
) -> None:
    """Offer skills to any agent, as an MCP server on stdio."""
    from skillctl.cli.extras import needing
    from skillctl.cli.render.delivery import log_use
    from skillctl.delivery.session import McpSession

    session = McpSession(
        options.snapshot(where),
        max_chars=max_chars,
        on_use=log_use,
        on_problem=lambda error: print_problem("warning", error.message, error.hint),
    )
    with needing("mcp", "serve"):
        from skillctl.delivery import mcp_server
    if sys.__stdin__ is None:
        raise SkillctlError("io", "cannot read requests from standard input: it is closed")
    if sys.stdin.isatty():
        hint = Hint(
            "register ",
            skillctl_command("serve"),
            " in an agent, which then starts it; Ctrl-C ends this one",
        )
        print_problem("note", "waiting for an MCP client on stdin", hint)
    # The SDK's wait for stdin cannot be cancelled, and the server has nothing to save.
    signal.signal(signal.SIGINT, lambda number, _: os._exit(128 + number))
    mcp_server.serve(session, budget)

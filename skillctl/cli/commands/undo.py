"""undo."""

from functools import partial
from typing import Annotated

import typer

from skillctl.cli import options

app = typer.Typer()


@app.command(epilog="skillctl undo\nskillctl undo --list\nskillctl undo --force --dry-run")
def undo(
    list_: Annotated[
        bool, typer.Option("--list", help="Show the changes of the last 30 days.")
    ] = False,
    force: Annotated[
        bool, typer.Option("--force", help="Go on if a file has changed since; trash it.")
    ] = False,
    *,
    consent: options.ConsentFlags,
    as_json: options.Json = False,
) -> None:
    """Take back the newest change, as a whole.

    It covers every command that changes something, in this project or globally. It shows
    what it will do, and asks. Run it again to take back the change before that.
    """
    from skillctl.cli.render.undo import ask_to_undo, print_history, print_undo
    from skillctl.env import Env
    from skillctl.operations import undo as operation

    options.exclusive(list_=list_, force=force)
    env = Env.from_process()
    if list_:
        print_history(operation.list_history(env), as_json=as_json)
    else:
        how, ask = options.run_options(consent), partial(ask_to_undo, as_json=as_json)
        print_undo(operation.undo(env, how, ask, force=force), as_json=as_json)

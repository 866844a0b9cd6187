"""The entry point, and the one place where errors become output and exit codes."""

import os
import sys
from collections.abc import Sequence
from contextlib import suppress
from itertools import pairwise, takewhile

import typer

from skillctl.cli.app import build_app
from skillctl.cli.output import print_json, print_problem
from skillctl.cli.render.hints import this_run
from skillctl.cli.streams import prepare_streams
from skillctl.cli.typed_urls import hide_credentials
from skillctl.errors import USAGE, SkillctlError, from_os_error
from skillctl.shell import Command, Hint

INTERRUPTED = 130


def main(argv: Sequence[str] | None = None) -> int:
    args = list(sys.argv[1:] if argv is None else argv)
    this_run.clear()
    prepare_streams()
    if sys.stdout is None:
        return _cannot_print("it is closed")
    try:
        code = _run(args)
        sys.stdout.flush()
    except OSError as error:
        # Python would report the same error again when it flushes at exit.
        os.dup2(os.open(os.devnull, os.O_WRONLY), sys.stdout.fileno())
        return 1 if isinstance(error, BrokenPipeError) else _cannot_print(str(error.strerror))
    return code


def _cannot_print(why: str) -> int:
    with suppress(OSError):  # Standard error may have gone too.
        print_problem("error", f"cannot write to standard output: {why}")
    return 1


def _run(args: list[str]) -> int:
    args, typed = hide_credentials(args)
    this_run.words, this_run.wants_json = args, _wants_json(args)
    command = typer.main.get_command(build_app(_first_word(args)))
    try:
        code = command.main(
            args or ["--help"],
            "skillctl",
            obj=typed,
            standalone_mode=False,
            windows_expand_args=False,  # Click would expand `off pdf-*` to the names of files.
        )
    except SkillctlError as error:
        return _fail(error)
    except typer.TyperException as error:
        path = getattr(getattr(error, "ctx", None), "command_path", "skillctl")
        hint = Hint(Command(*path.split(), "--help"), " shows the usage")
        return _fail(SkillctlError(USAGE, error.format_message(), hint))
    except BrokenPipeError:
        raise
    except OSError as error:
        sys.stdout.flush()  # If stdout is what failed, this fails again and `main` reports it.
        return _fail(from_os_error(error))
    except RecursionError:
        message = "a file or folder here is nested more deeply than skillctl can follow"
        return _fail(SkillctlError("limit", message))
    except typer.Abort:
        code = INTERRUPTED
    if code == INTERRUPTED:  # Typer also returns this code by itself, after Ctrl-C.
        _fail(SkillctlError("interrupted", "interrupted"))
    return int(code or 0)


def _first_word(args: list[str]) -> str | None:
    """The command's name, if it was typed. For Tab, a shell passes the words in a variable."""
    line = os.environ.get("COMP_WORDS") or os.environ.get("_TYPER_COMPLETE_ARGS") or ""
    words = args or line.split()[1:]
    return words[0] if words else None


def _fail(error: SkillctlError) -> int:
    print_problem("error", error.message, error.hint)
    if this_run.wants_json:
        print_json({}, [error])
    return 2 if error.code == USAGE else 1


def _wants_json(args: list[str]) -> bool:
    """Whether JSON was asked for. The raw arguments are read, since they may not parse."""
    words = list(takewhile(lambda word: word != "--", args))
    return "--json" in words or "--format=json" in words or ("--format", "json") in pairwise(words)

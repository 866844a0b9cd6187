"""A command's result on stdout; problems and questions on stderr."""

import json
import sys
import textwrap
from collections.abc import Iterable, Mapping, Sequence
from itertools import zip_longest
from typing import TYPE_CHECKING, Any, TypeVar

import typer

from skillctl.cli.render.hints import spelled, spelled_json, this_run
from skillctl.cli.render.page import Page
from skillctl.cli.render.text import SEVERITY_STYLES, safe
from skillctl.errors import SkillctlError
from skillctl.shell import commands_in

if TYPE_CHECKING:
    from skillctl.skillfile.finding import Finding

JSON_VERSION = 1

T = TypeVar("T")


def print_result(
    page: Page, data: Mapping[str, Any], errors: Sequence[SkillctlError] = (), *, as_json: bool
) -> None:
    """End a command: its page or its JSON, then any errors, which make it exit with 1."""
    if as_json:
        print_json(data, errors)
    else:
        page.flush()
    distinct = _distinct(errors)
    for error, following in zip_longest(distinct, distinct[1:]):
        shares_hint = following is not None and following.hint == error.hint
        print_problem("error", error.message, None if shares_hint else error.hint)
    if errors:
        raise typer.Exit(1)


def print_warnings(problems: Iterable[SkillctlError]) -> None:
    for problem in _distinct(problems):
        print_problem("warning", problem.message, problem.hint)


def _distinct(problems: Iterable[SkillctlError]) -> list[SkillctlError]:
    """Each problem once, since several agents or skills may meet the same one."""
    return list({problem.message: problem for problem in problems}.values())


def print_json(result: Mapping[str, Any], errors: Sequence[SkillctlError] = ()) -> None:
    """Print a command's JSON.

    Everything but ASCII is escaped, so that a terminal acts on none of it.
    """
    if errors:
        result = {**result, "error": error_json(errors[0])}
    indent = 2 if sys.stdout.isatty() else None
    text = json.dumps(spelled_json({"version": JSON_VERSION, **result}), indent=indent)
    # A CI runner would obey these two as commands, even inside a string.
    text = text.replace("##[", "#\\u0023[").replace("##vso[", "#\\u0023vso[")
    sys.stdout.write(f"{text}\n")


def error_json(error: SkillctlError) -> dict[str, Any]:
    return {
        "code": error.code,
        "message": error.message,
        "hint": error.hint,
        "command": next(map(spelled, commands_in(error.hint)), None),
    }


def diff_json(lines: Iterable[str]) -> str:
    return "".join(f"{line}\n" for line in lines)


def finding_json(finding: "Finding") -> dict[str, Any]:
    return {
        "rule": finding.rule,
        "severity": finding.severity,
        "path": finding.path,
        "line": finding.line,
        "column": finding.column,
        "message": finding.message,
        "hint": finding.hint,
        "agents": finding.agents,
        "fixable": finding.fixable,
        "key": finding.key,
    }


def print_problem(severity: str, message: str, hint: str | None = None) -> None:
    """Print an `error`, `warning` or `note`, then its hint. Only a terminal gets wrapped lines."""
    lines = [((f"{severity}:", SEVERITY_STYLES[severity]), message)]
    if hint:
        lines.append((("hint:", "cyan"), hint))
    with Page(sys.stderr) as page:
        for label, text in lines:
            if page.stream.isatty() and not commands_in(text):
                page.wrapped(text, lead=[label, " "], hang=2)
            else:
                page.line(label, " ", text)


def with_progress_bar(items: Sequence[T], description: str) -> Iterable[T]:
    """The same items. On a terminal, a bar shows how many have been taken, and then goes."""
    if not sys.stderr.isatty():
        return items
    from rich.console import Console  # Slow to load, and only a terminal needs it.
    from rich.progress import track

    return track(items, description, console=Console(stderr=True), transient=True)


def print_progress(message: str) -> None:
    # Print a plain line, since a spinner would draw over git's prompt for a password.
    with Page(sys.stderr) as page:
        page.line((f"{message} …", "dim"))


def can_ask() -> bool:
    return bool(sys.stdin and sys.stdin.isatty() and sys.stderr.isatty())


def is_watched() -> bool:
    """Whether a person reads the output. A script that reads it may have a terminal too."""
    return can_ask() and sys.stdout.isatty() and not this_run.wants_json


def confirm(question: str, refusal: str) -> None:
    """Return only if the user agrees. With no terminal, refuse and name the flag."""
    if not can_ask():
        raise SkillctlError("needs-consent", refusal, "pass --yes to agree")

    room = Page(sys.stderr).width - len(" [y/N]: y")
    lines = textwrap.fill(safe(question), room, break_long_words=False, break_on_hyphens=False)
    if not typer.confirm(lines, err=True):
        raise declined()


def declined() -> SkillctlError:
    return SkillctlError("declined", "nothing was changed")

"""Options that several commands share, so that each is spelled and explained once.

Options that go together are a group: a `NamedTuple` that a command takes as one parameter.

`--help` and Tab load this module, so its functions import the rest of skillctl only when called.
"""

import inspect
import os
import re
import sys
from collections.abc import Callable, Iterable, Iterator, Mapping
from contextlib import suppress
from functools import wraps
from pathlib import Path
from typing import TYPE_CHECKING, Annotated, Any, Literal, NamedTuple

import typer

from skillctl.cli.help import FOR_PROGRAMS
from skillctl.cli.output import is_watched, print_problem, print_progress
from skillctl.cli.render.hints import this_run
from skillctl.cli.typed_urls import as_typed
from skillctl.errors import USAGE, SkillctlError
from skillctl.patterns import lazy_regex

if TYPE_CHECKING:
    from skillctl.catalog.snapshot import Snapshot
    from skillctl.changes.apply import RunOptions
    from skillctl.env import Env
    from skillctl.operations.installing import InstallOptions
    from skillctl.sources import Fetcher
    from skillctl.state.scopes import Scope

UNUSED_SINCE = "30d"
NAMES_HELP = "A skill's name, a pattern such as 'doc*', or a source for all its skills."

_CONVERSATION_VARIABLE = "SKILLCTL_CONVERSATION"
# Some shells' scripts evaluate what they are offered, and anyone may have named a skill.
_HARMLESS_NAME = lazy_regex(r"\w[\w.-]*", re.ASCII)


def complete_skill(incomplete: str) -> list[str]:
    return _offers(incomplete, lambda: snapshot().catalog.winners)


def complete_agent(incomplete: str) -> list[str]:
    return _offers(incomplete, lambda: snapshot().known_agents)


def complete_set(incomplete: str) -> list[str]:
    return _offers(incomplete, lambda: snapshot().config.sets)


def complete_trashed(incomplete: str) -> list[str]:
    from skillctl.operations.restore import list_trash

    return _offers(incomplete, lambda: (item.label for item in list_trash(snapshot(), None).items))


def _offers(incomplete: str, find_names: Callable[[], Iterable[str]]) -> list[str]:
    """What a shell offers after Tab."""
    with suppress(SkillctlError, OSError):
        harmless = filter(_HARMLESS_NAME.fullmatch, find_names())
        return sorted({name for name in harmless if name.startswith(incomplete)})
    return []


def skill_argument(metavar: str, help: str) -> Any:
    return typer.Argument(metavar=metavar, help=help, autocompletion=complete_skill)


def agent_option(help: str) -> Any:
    return typer.Option("--agent", "-a", metavar="ID", help=help, autocompletion=complete_agent)


def ref_option(help: str) -> Any:
    return typer.Option("--ref", metavar="REF", help=help)


def since_option(help: str) -> Any:
    return typer.Option("--since", metavar="30d|DATE", help=help)


CopyFlag = Annotated[
    bool, typer.Option("--copy", help="Put copies in the agents' own folders, not links.")
]
Json = Annotated[
    bool,
    typer.Option(
        "--json", help="Print the result as one JSON object.", rich_help_panel=FOR_PROGRAMS
    ),
]
DryRun = Annotated[bool, typer.Option("--dry-run", help="Show what would change; change nothing.")]
Yes = Annotated[bool, typer.Option("--yes", "-y", help="Do not ask; agree to every question.")]
Agents = Annotated[list[str] | None, agent_option("Only this agent, such as codex. Repeatable.")]
Sets = Annotated[
    list[str] | None,
    typer.Option(
        "--set",
        metavar="NAME",
        help="A list of skills under [sets] in config.toml. Repeatable.",
        autocompletion=complete_set,
    ),
]
Dirs = Annotated[
    list[Path] | None,
    typer.Option(
        "--dir",
        metavar="PATH",
        help="First look in this folder of skills, or this one skill. Repeatable.",
        rich_help_panel=FOR_PROGRAMS,
    ),
]


class Where(NamedTuple):
    """Where skills and choices are read from."""

    conversation: Annotated[
        str | None,
        typer.Option(
            "--conversation",
            metavar="ID",
            envvar=_CONVERSATION_VARIABLE,
            callback=as_typed,
            help="Skills are on or off as in this conversation of your program.",
            rich_help_panel=FOR_PROGRAMS,
        ),
    ] = None
    dirs: Dirs = None
    workspaces: Annotated[
        list[Path] | None,
        typer.Option(
            "--workspace",
            metavar="PATH",
            help="Also look in this untrusted folder, following no link. Repeatable.",
            rich_help_panel=FOR_PROGRAMS,
        ),
    ] = None
    precedence: Annotated[
        Literal["project", "workspace"],
        typer.Option(
            "--precedence",
            help="Whose skill wins if both have one of the same name.",
            rich_help_panel=FOR_PROGRAMS,
        ),
    ] = "project"


class ScopeFlags(NamedTuple):
    project: Annotated[bool, typer.Option("--project", "-p", help="In this project.")] = False
    global_: Annotated[bool, typer.Option("--global", "-g", help="For all your projects.")] = False

    def picked(self) -> "Scope | None":
        from skillctl.state.scopes import Scope

        exclusive(project=self.project, global_=self.global_)
        return Scope.PROJECT if self.project else Scope.GLOBAL if self.global_ else None


class AgentFlags(NamedTuple):
    named: Agents = None
    no_agents: Annotated[
        bool, typer.Option("--no-agents", help="Leave the agents' own folders and settings alone.")
    ] = False

    def check(self) -> None:
        exclusive(agent=self.named, no_agents=self.no_agents)


class ConsentFlags(NamedTuple):
    yes: Yes = False
    dry_run: DryRun = False


def spread_groups(command: Callable[..., Any]) -> Callable[..., Any]:
    """The command with a parameter for each option of its groups, since Typer knows no groups."""

    @wraps(command)
    def spread(**values: Any) -> Any:
        this_run.options = list(_options_to_repeat(values))
        return _call_with_groups(command, values)

    signature = inspect.Signature(list(_spread_parameters(command)))
    spread.__signature__ = signature  # type: ignore[attr-defined]
    return spread


def _options_to_repeat(values: Mapping[str, Any]) -> Iterator[tuple[str, ...]]:
    """The options that say where a command works, for the commands in its hints."""
    yield from (("--dir", str(path)) for path in values.get("dirs") or ())
    yield from (("--workspace", str(path)) for path in values.get("workspaces") or ())
    if values.get("precedence") == "workspace":
        yield "--precedence", "workspace"
    if values.get("conversation") not in (None, os.environ.get(_CONVERSATION_VARIABLE)):
        yield "--conversation", values["conversation"]
    if values.get("project") or values.get("global_"):
        yield ("--project" if values.get("project") else "--global",)


def _spread_parameters(function: Callable[..., Any]) -> Iterator[inspect.Parameter]:
    for parameter in inspect.signature(function).parameters.values():
        if _is_group(parameter):
            yield from _spread_parameters(parameter.annotation)
        else:
            yield parameter.replace(kind=parameter.KEYWORD_ONLY)


def _call_with_groups(function: Callable[..., Any], values: Mapping[str, Any]) -> Any:
    arguments = {
        name: _call_with_groups(parameter.annotation, values)
        if _is_group(parameter)
        else values[name]
        for name, parameter in inspect.signature(function).parameters.items()
    }
    return function(**arguments)


def _is_group(parameter: inspect.Parameter) -> bool:
    return hasattr(parameter.annotation, "_fields")


def snapshot(where: Where | None = None, agents: list[str] | None = None) -> "Snapshot":
    """The snapshot that the shared options describe."""
    from skillctl.catalog.roots import Precedence, WhereToLook
    from skillctl.catalog.snapshot import Snapshot
    from skillctl.env import Env

    where = where or Where()
    folders = WhereToLook(
        tuple(where.dirs or ()), tuple(where.workspaces or ()), Precedence(where.precedence)
    )
    return Snapshot(Env.from_process(), folders, tuple(agents or ()), where.conversation or None)


def run_options(consent: ConsentFlags) -> "RunOptions":
    from skillctl.changes.apply import RunOptions
    from skillctl.cli.render.steps import ask_about_many

    return RunOptions(
        command=this_run.words,
        notify=print_problem,
        ask_about_many=ask_about_many if is_watched() else None,
        **consent._asdict(),
    )


def install_options(
    scope: ScopeFlags,
    consent: ConsentFlags,
    agents: AgentFlags | None = None,
    *,
    copy: bool = False,
) -> "InstallOptions":
    """The flags of a command that installs, checked against each other."""
    from skillctl.operations.installing import InstallOptions

    agents = agents or AgentFlags()
    agents.check()
    exclusive(copy=copy, no_agents=agents.no_agents)
    shared = vars(run_options(consent))
    return InstallOptions(**shared, scope=scope.picked(), no_agents=agents.no_agents, copy=copy)


def fetcher(env: "Env") -> "Fetcher":
    """How sources are reached: with progress and git's own questions only on a terminal."""
    from skillctl.sources import Fetcher, git_timeout

    if not sys.stderr.isatty():
        return Fetcher(env, git_timeout(env))
    return Fetcher(env, git_timeout(env), bool(sys.stdin and sys.stdin.isatty()), print_progress)


def exclusive(**flags: object) -> None:
    """Refuse flags that contradict each other."""
    given = [f"--{name.rstrip('_').replace('_', '-')}" for name, value in flags.items() if value]
    if len(given) > 1:
        raise SkillctlError(USAGE, f"{' and '.join(given)} cannot be combined", "give one of them")

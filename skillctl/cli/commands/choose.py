"""on, off, reset and ui."""

import sys
from dataclasses import replace
from functools import partial
from typing import TYPE_CHECKING, Annotated, NamedTuple

import typer

from skillctl.cli import options
from skillctl.cli.output import print_problem
from skillctl.errors import USAGE, SkillctlError
from skillctl.shell import Hint, skillctl_command

if TYPE_CHECKING:
    from skillctl.catalog.snapshot import Snapshot
    from skillctl.operations.choose import ChoiceOptions

app = typer.Typer()

Names = Annotated[list[str] | None, options.skill_argument("NAME...", options.NAMES_HELP)]
Plugins = Annotated[
    list[str] | None,
    typer.Option(
        "--plugin", metavar="NAME", help="A whole plugin, with all its parts. Repeatable."
    ),
]


class ChoiceFlags(NamedTuple):
    """The options that on, off and reset share."""

    context: typer.Context
    scope: options.ScopeFlags
    where: options.Where
    agents: options.AgentFlags
    consent: options.ConsentFlags

    def snapshot(self) -> "Snapshot":
        return options.snapshot(self.where, self.agents.named)

    def checked(self) -> "ChoiceOptions":
        from skillctl.operations.choose import ChoiceOptions

        scope = self.scope.picked()
        # A scope flag overrides a conversation from the environment, but not one that was typed.
        source = self.context.get_parameter_source("conversation")
        typed = source is not None and source.name == "COMMANDLINE"
        if typed and not self.where.conversation:
            raise SkillctlError(USAGE, "--conversation is empty", "give the conversation's id")
        options.exclusive(conversation=typed, **self.scope._asdict())
        self.agents.check()
        shared = vars(options.run_options(self.consent))
        return ChoiceOptions(**shared, scope=scope, agents=not self.agents.no_agents)


@app.command(
    epilog="skillctl on pdf --project\nskillctl on --set frontend --only\n"
    "skillctl on 'doc*' --agent codex",
)
def on(
    names: Names = None,
    sets: options.Sets = None,
    plugins: Plugins = None,
    only: Annotated[bool, typer.Option("--only", help="Also turn off every other skill.")] = False,
    *,
    flags: ChoiceFlags,
    as_json: options.Json = False,
) -> None:
    """Turn skills on, so that an agent may use them by itself.

    A project's skill is turned on in that project, and any other for all your projects. --project
    and --global change that.
    """
    from skillctl.cli.render.choices import print_report
    from skillctl.operations.choose import choose_skills

    snapshot, how = flags.snapshot(), flags.checked()
    options.exclusive(only=only, plugin=bool(plugins))
    report = choose_skills(
        snapshot, names or (), sets or (), how, enabled=True, only=only, plugins=plugins or ()
    )
    print_report(snapshot.env, report, as_json=as_json)


@app.command(
    epilog="skillctl off pdf\nskillctl off pdf --agent codex\nskillctl off 'slack-*' --project\n"
    "skillctl off --plugin superpowers\nskillctl off --unused --since 8w\nskillctl off --to-fit",
)
def off(
    names: Names = None,
    sets: options.Sets = None,
    plugins: Plugins = None,
    unused: Annotated[
        bool, typer.Option("--unused", help="The skills that no agent has a record of using.")
    ] = False,
    to_fit: Annotated[
        bool,
        typer.Option(
            "--to-fit",
            help="Just enough skills that each agent has room for the rest.",
        ),
    ] = False,
    since: Annotated[
        str | None,
        options.since_option(
            f"Count uses this far back. By default --unused counts {options.UNUSED_SINCE}, "
            "and --to-fit all."
        ),
    ] = None,
    *,
    flags: ChoiceFlags,
    as_json: options.Json = False,
) -> None:
    """Turn skills off, without removing them.

    An agent then no longer uses the skill by itself. skillctl edits each agent's own settings, and
    names any agent that has no such setting. on or reset takes it back.

    A project's skill is turned off in that project, and any other for all your projects. --project
    and --global change that.
    """
    from skillctl.cli.render.choices import print_report
    from skillctl.operations.choose import choose_skills

    snapshot, how = flags.snapshot(), flags.checked()
    options.exclusive(unused=unused, plugin=bool(plugins))
    if unused and (names or sets):
        hint = Hint(
            "give one of them; ",
            skillctl_command("usage", flags=["--unused"]),
            " shows what it would pick from",
        )
        raise SkillctlError(USAGE, "--unused cannot be combined with names or --set", hint)
    if to_fit and (names or sets or plugins or unused):
        message = "--to-fit cannot be combined with names, --set, --plugin or --unused"
        raise SkillctlError(USAGE, message, "turn those off first, then run --to-fit alone")
    if since is not None and not (unused or to_fit):
        message = "--since needs --unused or --to-fit"
        raise SkillctlError(USAGE, message, "add one of them, or leave out --since")
    agreed = not how.may_ask
    if to_fit or unused:
        how = replace(how, ask_about_many=None)  # Each has a question of its own.
    if to_fit:
        from skillctl.cli.render.fit import ask_to_fit, print_fitted
        from skillctl.cli.render.usage import show_progress
        from skillctl.operations.fit import turn_off_to_fit

        agree = partial(ask_to_fit, agreed=agreed, as_json=as_json)
        print_fitted(turn_off_to_fit(snapshot, since, how, show_progress, agree), as_json=as_json)
    elif unused:
        from skillctl.cli.render.usage import ask_to_turn_off, print_turned_off, show_progress
        from skillctl.operations.usage import turn_off_unused

        since = options.UNUSED_SINCE if since is None else since
        ask = partial(ask_to_turn_off, agreed=agreed, as_json=as_json)
        print_turned_off(turn_off_unused(snapshot, since, how, show_progress, ask), as_json=as_json)
    else:
        report = choose_skills(
            snapshot, names or (), sets or (), how, enabled=False, plugins=plugins or ()
        )
        print_report(snapshot.env, report, as_json=as_json)


@app.command(epilog="skillctl reset pdf\nskillctl reset '*' --project")
def reset(
    names: Names = None,
    sets: options.Sets = None,
    plugins: Plugins = None,
    *,
    flags: ChoiceFlags,
    as_json: options.Json = False,
) -> None:
    """Take back on or off, in the agents' settings too.

    After a reset in a project, a global on or off counts again. With neither, each agent does what
    it would do without skillctl.
    """
    from skillctl.cli.render.choices import print_report
    from skillctl.operations.choose import choose_skills

    snapshot, how = flags.snapshot(), flags.checked()
    report = choose_skills(
        snapshot, names or (), sets or (), how, enabled=None, plugins=plugins or ()
    )
    print_report(snapshot.env, report, as_json=as_json)


@app.command(
    epilog="skillctl ui\nskillctl ui --agent codex",
)
def ui(agents: options.AgentFlags, where: options.Where) -> None:
    """Browse skills and turn them on or off, on a full screen."""
    from skillctl.changes.recovery import recover
    from skillctl.cli.extras import needing

    agents.check()
    with needing("ui", "ui"):
        from skillctl.cli.ui.app import SkillsApp
    if not all(stream and stream.isatty() for stream in (sys.stdin, sys.stdout, sys.stderr)):
        hint = Hint("in a script, use ", skillctl_command("list"), ", on, off and reset")
        raise SkillctlError("no-terminal", "skillctl ui needs a terminal", hint)
    snapshot = options.snapshot(where, agents.named)
    recover(snapshot.env, print_problem)
    screen = SkillsApp(snapshot, touch_agents=not agents.no_agents)
    screen.run()
    raise typer.Exit(screen.return_code or 0)

"""on, off, reset and ui."""

import sys
from functools import partial
from typing import TYPE_CHECKING, Annotated, NamedTuple

import typer

from skillctl.cli import options
from skillctl.cli.output import print_problem
from skillctl.cli.render.hints import this_run
from skillctl.errors import USAGE, SkillctlError
from skillctl.shell import Hint, skillctl_command

if TYPE_CHECKING:
    from skillctl.catalog.snapshot import Snapshot
    from skillctl.operations.choose import ChoiceOptions

app = typer.Typer()

Names = Annotated[list[str] | None, options.skill_argument("NAME...", "Names, globs or sources.")]
Plugins = Annotated[
    list[str] | None,
    typer.Option("--plugin", metavar="NAME", help="A whole plugin, hooks and all. Repeatable."),
]


class ChoiceFlags(NamedTuple):
    """The options that on, off and reset share."""

    context: typer.Context
    scope: options.ScopeFlags
    where: options.Where
    agents: options.AgentFlags
    dry_run: options.DryRun = False

    def snapshot(self) -> "Snapshot":
        return options.snapshot(self.where, self.agents.named)

    def checked(self) -> "ChoiceOptions":
        from skillctl.operations.choose import ChoiceOptions

        scope = self.scope.picked()
        # A conversation from the environment gives way to a scope flag; one that was typed cannot.
        source = self.context.get_parameter_source("conversation")
        typed = source is not None and source.name == "COMMANDLINE"
        if typed and not self.where.conversation:
            raise SkillctlError(USAGE, "--conversation is empty", "give the conversation's id")
        options.exclusive(conversation=typed, **self.scope._asdict())
        self.agents.check()
        return ChoiceOptions(
            command=this_run.words,
            notify=print_problem,
            dry_run=self.dry_run,
            scope=scope,
            agents=not self.agents.no_agents,
        )


@app.command(
    epilog="skillctl on pdf --project\nskillctl on --set frontend --only\n"
    "skillctl on 'doc*' --conversation review-7",
)
def on(
    names: Names = None,
    sets: options.Sets = None,
    plugins: Plugins = None,
    only: Annotated[
        bool, typer.Option("--only", help="Also turn off every other skill, in the same scope.")
    ] = False,
    *,
    flags: ChoiceFlags,
    as_json: options.Json = False,
) -> None:
    """Let the model use these skills by itself.

    It takes back an off, and adds the skills to what prompt prints. Without --project, --global or
    --conversation, the choice is made where the skill lives.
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
    epilog="skillctl off pdf --agent codex\nskillctl off 'slack-*' --project --dry-run\n"
    "skillctl off --plugin superpowers\nskillctl off --unused --since 8w\nskillctl off --to-fit",
)
def off(
    names: Names = None,
    sets: options.Sets = None,
    plugins: Plugins = None,
    unused: Annotated[
        bool, typer.Option("--unused", help="The skills with no recorded use. Asks first.")
    ] = False,
    to_fit: Annotated[
        bool,
        typer.Option(
            "--to-fit",
            help="The fewest skills that bring each agent within budget. Asks first.",
        ),
    ] = False,
    since: Annotated[
        str | None,
        options.since_option(
            f"Count uses this far back. By default --unused counts {options.UNUSED_SINCE}, "
            "and --to-fit all."
        ),
    ] = None,
    yes: options.Yes = False,
    *,
    flags: ChoiceFlags,
    as_json: options.Json = False,
) -> None:
    """Keep these skills from the model, without removing them.

    It edits the settings of each agent that has a setting for it, and names the agents that have
    none. reset undoes it. Without --project, --global or --conversation, the choice is made where
    the skill lives.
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
    if to_fit:
        from skillctl.cli.render.fit import ask_to_fit, print_fitted
        from skillctl.cli.render.usage import show_progress
        from skillctl.operations.fit import turn_off_to_fit

        agree = partial(ask_to_fit, agreed=yes or how.dry_run, as_json=as_json)
        print_fitted(turn_off_to_fit(snapshot, since, how, show_progress, agree), as_json=as_json)
    elif unused:
        from skillctl.cli.render.usage import ask_to_turn_off, print_turned_off, show_progress
        from skillctl.operations.usage import turn_off_unused

        since = options.UNUSED_SINCE if since is None else since
        ask = partial(ask_to_turn_off, agreed=yes or how.dry_run, as_json=as_json)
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
    """Undo on or off, in the agents' settings too.

    The skill then follows a wider scope's choice, or else each agent's default.
    """
    from skillctl.cli.render.choices import print_report
    from skillctl.operations.choose import choose_skills

    snapshot, how = flags.snapshot(), flags.checked()
    report = choose_skills(
        snapshot, names or (), sets or (), how, enabled=None, plugins=plugins or ()
    )
    print_report(snapshot.env, report, as_json=as_json)


@app.command(
    epilog="skillctl ui\nskillctl ui --conversation chat-7\nskillctl ui --agent codex",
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

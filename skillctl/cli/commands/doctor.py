"""doctor."""

import os
from typing import Annotated, Any, Literal

import typer

from skillctl.cli import options
from skillctl.cli.help import CommandWithHelp
from skillctl.errors import USAGE, SkillctlError

app = typer.Typer()

_RULES = "Rules"

Format = Literal["text", "json", "github", "sarif"]


def rule_ids(incomplete: str) -> list[str]:
    from skillctl.doctor.rules import all_rules

    return [rule for rule in all_rules() if rule.startswith(incomplete)]


def _rule_option(flag: str, help: str) -> Any:
    return typer.Option(
        flag, metavar="RULE", help=help, autocompletion=rule_ids, rich_help_panel=_RULES
    )


class DoctorCommand(CommandWithHelp):
    def parse_args(self, ctx: Any, args: list[str]) -> list[str]:
        """Make a path of a file such as `-notes.md`, since a hook puts no `--` before it."""
        known = {"--", *(name for param in self.get_params(ctx) for name in param.opts)}

        def is_file(word: str) -> bool:
            return word[:1] == "-" and word.partition("=")[0] not in known and os.path.lexists(word)

        return super().parse_args(ctx, [f"./{word}" if is_file(word) else word for word in args])


@app.command(
    cls=DoctorCommand,
    epilog="skillctl doctor\nskillctl doctor --fix skills/pdf\n"
    "skillctl doctor --base origin/main --strict --format github\n"
    "skillctl doctor --explain yaml-syntax",
)
def doctor(
    paths: Annotated[
        list[str] | None,
        typer.Argument(
            metavar="[PATH]...",
            help="A skill, a tree of skills or a file in a skill. By default, the repository.",
        ),
    ] = None,
    project: Annotated[
        bool, typer.Option("--project", "-p", help="Check only this project's skills.")
    ] = False,
    global_: Annotated[
        bool, typer.Option("--global", "-g", help="Check your global skills.")
    ] = False,
    base: Annotated[
        str | None,
        typer.Option("--base", metavar="REF", help="Report only what is new since a git revision."),
    ] = None,
    fix: Annotated[bool, typer.Option("--fix", help="Fix what can be fixed safely.")] = False,
    diff: Annotated[
        bool, typer.Option("--diff", help="Show the edits of --fix; write nothing.")
    ] = False,
    yes: options.Yes = False,
    strict: Annotated[bool, typer.Option("--strict", help="Exit 1 on warnings too.")] = False,
    spec: Annotated[
        bool,
        typer.Option("--spec", help="Also fail on all that the specification forbids."),
    ] = False,
    allow_empty: Annotated[
        bool, typer.Option("--allow-empty", help="Exit 0 when there is no skill.")
    ] = False,
    agents: Annotated[
        list[str] | None, options.agent_option("An agent that must load every skill. Repeatable.")
    ] = None,
    format_: Annotated[
        Format | None, typer.Option("--format", metavar="FORMAT", help="How to print the findings.")
    ] = None,
    every: Annotated[
        bool, typer.Option("--all", help="Show every finding in full, however many.")
    ] = False,
    as_json: options.Json = False,
    rules: Annotated[
        list[str] | None, _rule_option("--rule", "Run only this rule, in full. Repeatable.")
    ] = None,
    ignore: Annotated[
        list[str] | None, _rule_option("--ignore", "Leave out a rule. Repeatable.")
    ] = None,
    explain: Annotated[str | None, _rule_option("--explain", "Explain a rule.")] = None,
    list_rules: Annotated[
        bool, typer.Option("--list-rules", help="List every rule.", rich_help_panel=_RULES)
    ] = False,
) -> None:
    """Find what is wrong with skills, and who it affects.

    It exits 1 on an error. Only --fix writes anything.
    """
    from skillctl.cli.render.doctor import print_report, show_progress
    from skillctl.cli.render.rules import print_manual, print_rules
    from skillctl.operations.doctor import DoctorOptions, doctor

    options.exclusive(json=as_json, format=format_ not in (None, "json"))
    options.exclusive(explain=explain, list_rules=list_rules, fix=fix or diff)
    options.exclusive(base=base is not None, global_=global_)
    format_ = "json" if as_json else format_ or "text"
    if explain is not None:
        return print_manual(explain, as_json=format_ == "json")
    if list_rules:
        return print_rules(as_json=format_ == "json")
    scope = options.ScopeFlags(project, global_).picked()
    if paths and scope:
        raise SkillctlError(USAGE, f"--{scope} and a PATH cannot be combined", "give one of them")
    if diff and format_ not in ("text", "json"):
        raise SkillctlError(USAGE, f"--diff has no {format_} format", "use text or json")

    wanted = DoctorOptions(
        paths or (),
        scope,
        ignore or (),
        rules=rules or (),
        strict=strict,
        spec=spec,
        allow_empty=allow_empty,
        fix=fix,
        diff=diff,
        base=base,
    )
    snapshot = options.snapshot(agents=agents)
    run = options.run_options(options.ConsentFlags(yes, dry_run=diff)) if fix or diff else None
    report = doctor(snapshot, wanted, run=run, progress=show_progress)
    return print_report(report, format_, every=every)

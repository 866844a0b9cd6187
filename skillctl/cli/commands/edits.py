"""Commands that show and keep edits to installed skills."""

from typing import Annotated, Literal

import typer

from skillctl.cli import options
from skillctl.errors import USAGE, SkillctlError

app = typer.Typer()


@app.command(
    epilog="skillctl diff\nskillctl diff pdf\nskillctl diff pdf ~/.codex/skills/pdf\n"
    "skillctl diff --base origin/main --format markdown"
)
def diff(
    name: Annotated[
        str | None, options.skill_argument("NAME", "An installed skill. By default, all.")
    ] = None,
    other: Annotated[
        str | None, typer.Argument(metavar="[PATH]", help="Compare with this copy instead.")
    ] = None,
    base: Annotated[
        str | None,
        typer.Option(
            "--base", metavar="REF", help="Review the project's changes since this git revision."
        ),
    ] = None,
    output: Annotated[
        Literal["text", "markdown", "json"] | None,
        typer.Option("--format", help="How --base prints its review."),
    ] = None,
    agents: Annotated[
        list[str] | None, options.agent_option("An agent that --base reports on. Repeatable.")
    ] = None,
    *,
    scope: options.ScopeFlags,
    as_json: options.Json = False,
) -> None:
    """Show your edits to installed skills, or review a change.

    It compares with the installed version, plus any edits that patch has recorded.

    With --base it says what is new in the project's skills since a git revision: versions,
    scripts, web addresses, licences, which agents load them, and their cost.
    """
    snapshot = options.snapshot(agents=agents)
    fetcher = options.fetcher(snapshot.env)
    if base is not None:
        from skillctl.cli.render.review import print_review
        from skillctl.operations.review import review

        options.exclusive(base=True, global_=scope.global_)
        options.exclusive(json=as_json, format=output not in (None, "json"))
        if name is not None:
            raise SkillctlError(USAGE, "--base reviews the whole project", f"leave out {name}")
        result = review(snapshot, base, fetcher)
        print_review(result, markdown=output == "markdown", as_json=as_json or output == "json")
        return
    if output or agents:
        message = f"{'--format' if output else '--agent'} needs --base"
        raise SkillctlError(USAGE, message, "add a revision, as in --base origin/main")

    from skillctl.cli.render.patch import print_diff, print_local_edits
    from skillctl.operations.diff import diff_all, diff_skill

    if name is None:
        print_local_edits(diff_all(snapshot, scope.picked(), fetcher), as_json=as_json)
    else:
        print_diff(diff_skill(snapshot, name, other, scope.picked(), fetcher), as_json=as_json)


@app.command(epilog="skillctl patch pdf\nskillctl patch pdf --drop")
def patch(
    names: Annotated[list[str], options.skill_argument("NAME...", options.NAMES_HELP)],
    drop: Annotated[
        bool, typer.Option("--drop", help="Forget the patch, and leave the files.")
    ] = False,
    *,
    scope: options.ScopeFlags,
    consent: options.ConsentFlags,
    as_json: options.Json = False,
) -> None:
    """Keep your edits to a skill across sync and update.

    It records them in a patch file, .skillctl/patches/NAME.patch in a project; commit that with the
    lock file. Run it again after further edits. Private files such as .env are left out, and a
    teammate's change that you have pulled is merged in.
    """
    from skillctl.cli.render.patch import print_patching
    from skillctl.operations.patch import patch_skills

    how = options.install_options(scope, consent)
    snapshot = options.snapshot()
    result = patch_skills(snapshot, names, how, options.fetcher(snapshot.env), drop=drop)
    print_patching(result, drop=drop, as_json=as_json)

"""Commands for someone who writes a skill."""

from typing import Annotated

import typer

from skillctl.cli import options
from skillctl.cli.typed_urls import as_typed

app = typer.Typer()


@app.command(
    epilog="skillctl new release-notes\n"
    'skillctl new charts --global --description "Plots CSV files."\n'
    "skillctl new charts --in skills",
)
def new(
    name: Annotated[
        str, typer.Argument(metavar="NAME", help="Lowercase letters, digits and hyphens.")
    ],
    description: Annotated[
        str | None,
        typer.Option(
            "--description",
            metavar="TEXT",
            callback=as_typed,
            help="What it does, and when to use it.",
        ),
    ] = None,
    *,
    scope: options.ScopeFlags,
    parent: Annotated[
        str | None, typer.Option("--in", metavar="FOLDER", help="In this folder, with no links.")
    ] = None,
    agents: options.AgentFlags,
    dry_run: options.DryRun = False,
    as_json: options.Json = False,
) -> None:
    """Start a skill that every agent loads.

    It goes into .agents/skills of this project or, outside one, of your home folder. Nothing is
    overwritten.
    """
    from skillctl.cli.render.new import print_new_skill
    from skillctl.operations.new import new_skill

    options.exclusive(project=scope.project, global_=scope.global_, in_=parent is not None)
    how = options.install_options(scope, options.ConsentFlags(dry_run=dry_run), agents)
    snapshot = options.snapshot(agents=agents.named)
    result = new_skill(snapshot, name, how, description=description, parent=parent)
    print_new_skill(result, as_json=as_json)


@app.command(
    epilog="skillctl pack charts\nskillctl pack skills/charts --output dist/charts.skill",
)
def pack(
    skills: Annotated[
        list[str], options.skill_argument("NAME|PATH", "A skill's name or folder, or several.")
    ],
    output: Annotated[
        str | None,
        typer.Option(
            "--output",
            "-o",
            metavar="FILE",
            help="Write this in place of NAME.zip, or into this folder.",
        ),
    ] = None,
    dry_run: options.DryRun = False,
    as_json: options.Json = False,
) -> None:
    """Zip a skill for upload to claude.ai or an API.

    It checks each service's limits, and leaves out ignored, generated and .env files. It refuses a
    skill in which doctor --spec finds an error. add can install the zip.
    """
    from skillctl.cli.render.pack import print_packed
    from skillctl.operations.pack import pack_skills

    how = options.run_options(options.ConsentFlags(yes=True, dry_run=dry_run))  # No skill changes.
    print_packed(pack_skills(options.snapshot(), skills, output, how), as_json=as_json)

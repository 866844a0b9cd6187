"""Commands that put the skills on the disk in order: sync, adopt and tidy."""

from pathlib import Path
from typing import Annotated

import typer

from skillctl.cli import options
from skillctl.cli.typed_urls import as_typed
from skillctl.errors import USAGE, SkillctlError

app = typer.Typer()

Names = Annotated[
    list[str] | None,
    options.skill_argument("[NAME...]", "Only these names, or patterns such as 'doc*'."),
]


@app.command(epilog="skillctl sync\nskillctl sync --check\nskillctl sync --check --verify")
def sync(
    check: Annotated[
        bool,
        typer.Option("--check", help="Change nothing; exit 1 if anything differs."),
    ] = False,
    verify: Annotated[
        bool, typer.Option("--verify", help="With --check: compare with the sources too.")
    ] = False,
    *,
    scope: options.ScopeFlags,
    agents: options.AgentFlags,
    copy: options.CopyFlag = False,
    consent: options.ConsentFlags,
    as_json: options.Json = False,
) -> None:
    """Install exactly what the lock file lists, as after a clone.

    The lock file, .skillctl/lock.json in a project, has the source and version of each skill that
    add installed. sync installs those versions with their patches, and turns them on or off in each
    agent. A skill that is no longer listed goes to the trash, unless you have edited it. Inside a
    project it works on the project's skills, unless you give --global.
    """
    from skillctl.cli.render.sync import ask_about_outside_folders, print_sync, print_sync_check
    from skillctl.operations.sync import check_drift, sync_skills

    if verify and not check:
        raise SkillctlError(USAGE, "--verify needs --check", "add --check")
    how = options.install_options(scope, consent, agents, copy=copy)
    snapshot = options.snapshot(agents=agents.named)
    if check:
        fetcher = options.fetcher(snapshot.env) if verify else None
        print_sync_check(check_drift(snapshot, how, fetcher), as_json=as_json)
    else:
        result = sync_skills(
            snapshot, how, options.fetcher(snapshot.env), ask_about_outside_folders
        )
        print_sync(result, as_json=as_json)


@app.command(
    epilog="skillctl adopt --dry-run\nskillctl adopt pdf --global\n"
    "skillctl adopt --from anthropics/skills\n"
    "skillctl adopt --plugin superpowers --agent claude-code"
)
def adopt(
    names: Names = None,
    source: Annotated[
        str | None,
        typer.Option(
            "--from",
            metavar="SOURCE",
            callback=as_typed,
            help="Where the skills that you copied came from.",
        ),
    ] = None,
    plugin: Annotated[
        str | None,
        typer.Option("--plugin", metavar="NAME", help="Install this plugin's skills instead."),
    ] = None,
    *,
    scope: options.ScopeFlags,
    agents: options.Agents = None,
    consent: options.ConsentFlags,
    as_json: options.Json = False,
) -> None:
    """Take over skills from another installer or a plugin.

    Afterwards update, sync and remove work on them. It reads the records of npx skills, gh skill,
    apm and dotagents, notes each skill's source and commit, keeps your edits as a patch, and
    installs what is missing. Inside a project it works on the project's skills, unless you give
    --global.

    With --plugin it installs a plugin's skills and turns the plugin off, so that each skill can be
    turned on or off by itself.
    """
    options.exclusive(from_=source is not None, plugin=plugin is not None)
    if plugin is None and agents:
        raise SkillctlError(USAGE, "--agent needs --plugin", "add --plugin, or leave out --agent")
    if plugin is not None and names:
        raise SkillctlError(USAGE, "--plugin cannot be combined with names", "give one of them")
    how = options.install_options(scope, consent)
    snapshot = options.snapshot(agents=agents)
    fetcher = options.fetcher(snapshot.env)
    if plugin is None:
        from skillctl.cli.render.adopt import ask_before_adopting, print_adoption
        from skillctl.operations.adopt import adopt_skills

        adopted = adopt_skills(
            snapshot, names or [], how, fetcher, ask_before_adopting, source=source
        )
        print_adoption(adopted, as_json=as_json)
    else:
        from skillctl.cli.render.adopt_plugin import ask_to_adopt, print_plugin_adoption
        from skillctl.operations.adopt_plugin import adopt_plugin

        result = adopt_plugin(snapshot, plugin, how, fetcher, ask_to_adopt)
        print_plugin_adoption(result, as_json=as_json)


@app.command(
    epilog="skillctl tidy --global --dry-run\nskillctl tidy --global\n"
    "skillctl tidy pdf --global --keep ~/.codex/skills/pdf",
)
def tidy(
    names: Names = None,
    keep: Annotated[
        list[Path] | None,
        typer.Option("--keep", metavar="PATH", help="If copies differ, keep this. Repeatable."),
    ] = None,
    *,
    scope: options.ScopeFlags,
    consent: options.ConsentFlags,
    as_json: options.Json = False,
) -> None:
    """Leave one copy of each skill, in .agents/skills.

    It shows its plan, and asks. Spare copies go to the trash, and an agent that needs a link gets
    one. A skill is left alone if a move could break it, turn it on, or change what git tracks.
    Inside a project it works on the project's skills, unless you give --global.
    """
    from skillctl.cli.render.tidy import print_tidy, tidy_questions
    from skillctl.operations.tidy import tidy_skills

    how = options.install_options(scope, consent)
    snapshot = options.snapshot()
    questions = tidy_questions(snapshot.env, as_json=as_json)
    print_tidy(tidy_skills(snapshot, names or [], keep or [], how, questions), as_json=as_json)

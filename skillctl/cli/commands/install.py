"""Commands that install, update, remove and restore skills."""

from functools import partial
from typing import Annotated, Literal

import typer

from skillctl.cli import options
from skillctl.cli.typed_urls import as_typed
from skillctl.errors import USAGE, SkillctlError

app = typer.Typer()


@app.command(
    epilog="skillctl add anthropics/skills --list\n"
    "skillctl add anthropics/skills --skill pdf --project\n"
    "skillctl add obra/superpowers --skill executing-plans --with-needed\n"
    "skillctl add git@example.com:team/skills.git --ref '^2'\nskillctl add --link ./my-skill",
)
def add(
    source: Annotated[
        str,
        typer.Argument(
            metavar="SOURCE",
            callback=as_typed,
            help="A folder, owner/repo, a git URL, a GitHub or GitLab page, an archive, a site, "
            "or an installed package: pypi:NAME or npm:NAME.",
        ),
    ],
    skills: Annotated[
        list[str] | None,
        typer.Option(
            "--skill",
            "-s",
            metavar="NAME",
            help="Only this skill: a name, a pattern such as 'doc*', a path or a plugin. "
            "Repeatable.",
        ),
    ] = None,
    exclude: Annotated[
        list[str] | None,
        typer.Option(
            "--exclude", metavar="GLOB", help="Leave out this name or pattern. Repeatable."
        ),
    ] = None,
    all_: Annotated[
        bool, typer.Option("--all", help="Take every skill, without asking which.")
    ] = False,
    as_: Annotated[
        str | None, typer.Option("--as", metavar="NAME", help="Install one skill under this name.")
    ] = None,
    with_needed: Annotated[
        bool, typer.Option("--with-needed", help="Also take the skills that these need.")
    ] = False,
    ref: Annotated[
        str | None, options.ref_option("A branch, tag or commit; latest; or a range such as ^1.2.")
    ] = None,
    follow: Annotated[
        bool, typer.Option("--follow", help="Let update add and remove skills as the source does.")
    ] = False,
    link: Annotated[
        bool, typer.Option("--link", help="Link a folder, so that your edits there are live.")
    ] = False,
    list_: Annotated[
        bool, typer.Option("--list", help="Show what the source offers; install nothing.")
    ] = False,
    *,
    scope: options.ScopeFlags,
    agents: options.AgentFlags,
    all_agents: Annotated[
        bool, typer.Option("--all-agents", help="For every agent, after an earlier --agent.")
    ] = False,
    copy: options.CopyFlag = False,
    consent: options.ConsentFlags,
    as_json: options.Json = False,
) -> None:
    """Install skills from a folder, a repository, an archive or a site.

    They are installed for all your projects, unless you give --project. On a terminal you pick
    among them, see what they can do and cost, and are asked first. With --agent they are for those
    agents only. To install the skills that a cloned project lists, use sync.
    """
    from skillctl.cli.render.add import print_addition, terminal_questions
    from skillctl.cli.render.installing import ask_to_replace
    from skillctl.cli.render.source_listing import print_listing
    from skillctl.install.adding import AddRequest
    from skillctl.operations.add import add_skills, list_source

    options.exclusive(link=link, copy=copy)
    options.exclusive(follow=follow, link=link)
    options.exclusive(follow=follow, list=list_)
    options.exclusive(all=all_, skill=skills)
    options.exclusive(**{"as": as_ is not None, "link": link})
    options.exclusive(**{"as": as_ is not None, "list": list_})
    options.exclusive(agent=agents.named, all_agents=all_agents)
    how = options.install_options(scope, consent, agents, copy=copy)
    snapshot = options.snapshot(agents=agents.named)
    fetcher = options.fetcher(snapshot.env)
    request = AddRequest(
        source,
        skills or [],
        ref,
        with_needed,
        link,
        all_agents,
        exclude=exclude or [],
        new_name=as_,
        take_all=all_,
        follow=follow,
    )
    if list_:
        print_listing(list_source(snapshot, request, fetcher), as_json=as_json)
    else:
        questions = None if how.yes else terminal_questions()
        result = add_skills(
            snapshot, request, how, fetcher=fetcher, ask=ask_to_replace, questions=questions
        )
        print_addition(result, as_json=as_json)


@app.command(
    epilog="skillctl remove pdf\nskillctl remove 'slack-*' --project --dry-run\n"
    "skillctl remove --force ~/.codex/skills/pdf",
)
def remove(
    names: Annotated[
        list[str],
        options.skill_argument("NAME...", f"{options.NAMES_HELP} With --force, also a path."),
    ],
    force: Annotated[
        bool, typer.Option("--force", help="Also remove skills that skillctl did not install.")
    ] = False,
    *,
    scope: options.ScopeFlags,
    agents: options.Agents = None,
    no_agents: Annotated[
        bool, typer.Option("--no-agents", help="Leave the agents' settings as they are.")
    ] = False,
    consent: options.ConsentFlags,
    as_json: options.Json = False,
) -> None:
    """Move installed skills to the trash.

    restore brings a skill back, with your edits and its on or off. With --agent, only
    those agents lose the skill. To keep a skill and only turn it off, use off.
    """
    from skillctl.cli.render.remove import print_removal
    from skillctl.operations.remove import remove_skills

    how = options.install_options(scope, consent, options.AgentFlags(agents, no_agents))
    snapshot = options.snapshot(agents=agents)
    result = remove_skills(snapshot, names, how, force=force)
    print_removal(result, as_json=as_json)


@app.command(epilog="skillctl restore\nskillctl restore pdf --project")
def restore(
    name: Annotated[
        str | None,
        typer.Argument(
            metavar="[NAME]",
            help="A name or pattern. NAME@2 is the second newest copy.",
            autocompletion=options.complete_trashed,
        ),
    ] = None,
    *,
    scope: options.ScopeFlags,
    agents: options.AgentFlags,
    copy: options.CopyFlag = False,
    consent: options.ConsentFlags,
    as_json: options.Json = False,
) -> None:
    """Bring a skill back from the trash, or list the trash.

    The trash has all that skillctl removed or replaced. Only an unedited copy from a git source
    expires, after 30 days.
    """
    from skillctl.cli.render.installing import ask_to_replace
    from skillctl.cli.render.restore import print_restoration, print_trash
    from skillctl.operations.restore import list_trash, restore_skills

    how = options.install_options(scope, consent, agents, copy=copy)
    snapshot = options.snapshot(agents=agents.named)
    if name is None:
        print_trash(list_trash(snapshot, how.scope), as_json=as_json)
    else:
        print_restoration(restore_skills(snapshot, name, how, ask_to_replace), as_json=as_json)


@app.command(
    epilog="skillctl update --diff\nskillctl update anthropics/skills\n"
    "skillctl update --check --global\n"
    "skillctl update pdf --ref v2 --yes",
)
def update(
    names: Annotated[
        list[str] | None,
        options.skill_argument("[NAME...]", options.NAMES_HELP),
    ] = None,
    check: Annotated[
        bool, typer.Option("--check", help="Change nothing; exit 1 if a skill is outdated.")
    ] = False,
    diff: Annotated[bool, typer.Option("--diff", help="Show the changes line by line.")] = False,
    ref: Annotated[
        str | None,
        options.ref_option(
            "Move to this branch, tag, commit or range. HEAD is the default branch."
        ),
    ] = None,
    latest: Annotated[
        bool, typer.Option("--latest", help="Move to the newest release, past any --ref.")
    ] = False,
    force: Annotated[
        bool, typer.Option("--force", help="Update over your edits, which go to the trash.")
    ] = False,
    on_conflict: Annotated[
        Literal["mine", "theirs", "edit"] | None,
        typer.Option("--on-conflict", help="Where your patch and the update clash."),
    ] = None,
    *,
    scope: options.ScopeFlags,
    consent: options.ConsentFlags,
    as_json: options.Json = False,
) -> None:
    """Bring installed skills up to date with their sources.

    It shows what changes, and asks. Edits that patch has recorded are merged into the new version.
    A skill with other edits, or with a conflict, is left as it is. Inside a project it works on the
    project's skills, unless you give --global.
    """
    from skillctl.cli.editor import Drafts
    from skillctl.cli.render.update import ask_to_update, conflict_resolver, print_update
    from skillctl.install.report import Action
    from skillctl.operations.update import update_skills

    options.exclusive(check=check, force=force)
    options.exclusive(check=check, on_conflict=on_conflict)
    options.exclusive(force=force, on_conflict=on_conflict)
    options.exclusive(ref=ref is not None, latest=latest)
    if check and (ref is not None or latest):
        flag = "--latest" if latest else "--ref"
        hint = f"use --dry-run with {flag}"
        raise SkillctlError(USAGE, f"--check and {flag} cannot be combined", hint)
    how = options.install_options(scope, consent)
    snapshot = options.snapshot()
    fetcher, ask = options.fetcher(snapshot.env), partial(ask_to_update, as_json=as_json)
    if how.dry_run and on_conflict == "edit":
        raise SkillctlError(USAGE, "a dry run would not keep what you edit", "leave out --dry-run")
    may_ask = how.may_ask and not (check or force or as_json)
    with Drafts(snapshot.env) as drafts:
        resolver = conflict_resolver(drafts, on_conflict, may_ask=may_ask)
        result = update_skills(
            snapshot,
            names or [],
            how,
            fetcher,
            ask,
            ref=ref,
            latest=latest,
            check=check,
            diff=diff,
            force=force,
            resolver=resolver,
        )
        drafts.applied.update(report.name for report in result.having(Action.UPDATED))
    print_update(result, as_json=as_json)

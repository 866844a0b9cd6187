"""Commands that install and remove skills."""

from functools import partial
from pathlib import Path
from typing import Annotated, Literal

import typer

from skillctl.cli import options
from skillctl.cli.typed_urls import as_typed
from skillctl.errors import USAGE, SkillctlError

app = typer.Typer()

CopyFlag = Annotated[
    bool, typer.Option("--copy", help="Put copies in the agents' own folders, not links.")
]
Names = Annotated[
    list[str] | None,
    options.skill_argument("[NAME...]", "Only these names, or patterns such as 'doc*'."),
]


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
    copy: CopyFlag = False,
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
    copy: CopyFlag = False,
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
    from skillctl.cli.render.update import ask_to_update, conflict_settler, print_update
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
        settler = conflict_settler(drafts, on_conflict, may_ask=may_ask)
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
            settler=settler,
        )
        drafts.applied.update(report.name for report in result.having(Action.UPDATED))
    print_update(result, as_json=as_json)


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
    copy: CopyFlag = False,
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

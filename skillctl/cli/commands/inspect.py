"""list, show, search, agents and usage."""

from typing import Annotated, Literal

import typer

from skillctl.cli import options
from skillctl.cli.typed_urls import as_typed
from skillctl.errors import USAGE, SkillctlError

app = typer.Typer()


Order = Literal["name", "size", "tokens", "catalog"]


@app.command(
    "list",
    epilog="skillctl list\nskillctl list 'pdf*' --sort catalog\nskillctl list --agent codex",
)
def list_skills(
    pattern: Annotated[
        str | None,
        options.skill_argument(
            "[PATTERN]", "Only names with this text, a pattern such as 'doc*', or a source."
        ),
    ] = None,
    sets: options.Sets = None,
    agent: Annotated[
        str | None, options.agent_option("Only what this agent finds, and what it does with it.")
    ] = None,
    everything: Annotated[
        bool, typer.Option("--all", help="Also copies that are hidden by another, or broken.")
    ] = False,
    sort: Annotated[
        Order,
        typer.Option(
            help="By name, or the largest first. catalog is the tokens in every request, and "
            "tokens adds those when used."
        ),
    ] = "name",
    *,
    where: options.Where,
    as_json: options.Json = False,
) -> None:
    """List your skills, what they cost and which agents load them.

    Costs are estimated tokens. An agent sends a skill's name and description in every request, and
    its instructions only when the skill is used.
    """
    from skillctl.cli.render.list_skills import print_list
    from skillctl.operations.list_skills import list_agent_view, list_catalog, with_tidy_advice

    snapshot = options.snapshot(where, [agent] if agent else None)
    found = (list_agent_view if agent else list_catalog)(snapshot, pattern, sets or ())
    if not (agent or as_json):
        found = with_tidy_advice(snapshot, found)
    print_list(found, sort, everything=everything, as_json=as_json)


@app.command(
    epilog="skillctl show pdf\nskillctl show ./skills/pdf --body\n"
    "skillctl show pdf --from anthropics/skills\n"
    "skillctl show pdf --from anthropics/skills --file forms.md",
)
def show(
    target: Annotated[
        str, options.skill_argument("NAME|PATH", "A skill's name, its folder or its SKILL.md.")
    ],
    body: Annotated[
        bool, typer.Option("--body", help="Print the instructions, as Markdown.")
    ] = False,
    file: Annotated[
        str | None, typer.Option("--file", metavar="PATH", help="Print this file of the skill.")
    ] = None,
    source: Annotated[
        str | None,
        typer.Option(
            "--from",
            metavar="SOURCE",
            callback=as_typed,
            help="Read it from a source, without installing it.",
        ),
    ] = None,
    ref: Annotated[str | None, options.ref_option("With --from: a branch, tag or commit.")] = None,
    agents: options.Agents = None,
    *,
    where: options.Where,
    as_json: options.Json = False,
) -> None:
    """Show what a skill can do, and which agents load it and why.

    Use it to find out why an agent ignores a skill or, with --from, to vet one before you add it.
    """
    from skillctl.cli.render.show import print_detail
    from skillctl.operations.show import show, show_in_source

    options.exclusive(body=body, file=file is not None)
    if ref is not None and source is None:
        raise SkillctlError(USAGE, "--ref needs --from", "name the source that has this ref")
    snapshot = options.snapshot(where, agents)
    if source is None:
        detail = show(snapshot, target, file)
    else:
        fetcher = options.fetcher(snapshot.env)
        detail = show_in_source(snapshot, target, source, fetcher, ref=ref, file=file)
    print_detail(detail, body=body, as_json=as_json)


@app.command(
    epilog="skillctl search merge these two pdf files\n"
    "skillctl search slides --from anthropics/skills\nskillctl search postgres --online",
)
def search(
    words: Annotated[
        list[str], options.skill_argument("WORDS...", "Keywords, or a request as you would put it.")
    ],
    sources: Annotated[
        list[str] | None,
        typer.Option(
            "--from",
            metavar="SOURCE",
            callback=as_typed,
            help="Search this source instead. Repeatable.",
        ),
    ] = None,
    online: Annotated[
        bool,
        typer.Option("--online", help="Search skills.sh and the config's sources instead."),
    ] = False,
    limit: Annotated[int, typer.Option(metavar="N", min=1, help="Show at most N skills.")] = 10,
    agents: options.Agents = None,
    dirs: options.Dirs = None,
    as_json: options.Json = False,
) -> None:
    """Find skills by words, and see which agents load them.

    It searches the skills that you have. The words leave this machine only with --online.
    """
    from skillctl.cli.render.search import print_search
    from skillctl.operations.search import search_elsewhere, search_here

    snapshot = options.snapshot(options.Where(dirs=dirs), agents)
    is_local = not (sources or online)
    if is_local:
        found = search_here(snapshot, words, limit)
    else:
        fetcher = options.fetcher(snapshot.env)
        found = search_elsewhere(
            snapshot, words, limit, fetcher, sources=sources or (), online=online
        )
    print_search(snapshot.env, found, is_local=is_local, as_json=as_json)


@app.command("agents", epilog="skillctl agents\nskillctl agents --all")
def list_agents(
    everything: Annotated[
        bool, typer.Option("--all", help="Also the agents that are not on this machine.")
    ] = False,
    as_json: options.Json = False,
) -> None:
    """Show what each agent's skills cost, and the room that it has.

    The cost is the tokens that an agent sends about its skills in every request. Its budget is the
    room that it has for them; past that, it shortens or drops descriptions. The first column is
    what --agent takes.
    """
    from skillctl.cli.render.agents import print_agents
    from skillctl.operations.agents import summarise_agents

    found = summarise_agents(options.snapshot(), everything=everything or as_json)
    print_agents(found, as_json=as_json)


@app.command(
    epilog="skillctl usage\nskillctl usage --unused --since 30d\n"
    "skillctl usage 'pdf*' --project --agent codex",
)
def usage(
    pattern: Annotated[
        str | None,
        options.skill_argument(
            "[PATTERN]", "Only names with this text, or a pattern such as 'doc*'."
        ),
    ] = None,
    since: Annotated[
        str | None, options.since_option("Count uses from then: 12h, 30d, 8w or 2026-01-31.")
    ] = None,
    agents: options.Agents = None,
    project: Annotated[
        bool, typer.Option("--project", "-p", help="Only conversations held in this project.")
    ] = False,
    unused: Annotated[
        bool, typer.Option("--unused", help="Only the skills with no recorded use.")
    ] = False,
    as_json: options.Json = False,
) -> None:
    """Count each skill's uses, from the agents' own records.

    Nothing from a conversation is printed or stored but names, times and counts.
    """
    from skillctl.cli.render.usage import print_usage, show_progress
    from skillctl.operations.usage import UsageQuery, report_usage

    query = UsageQuery(since, options.ScopeFlags(project).picked(), pattern, unused)
    report = report_usage(options.snapshot(agents=agents), query, show_progress)
    print_usage(report, agents or (), as_json=as_json)

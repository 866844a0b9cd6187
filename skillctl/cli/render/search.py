"""`search`: each match, with what agents get of it or the command that adds it."""

from collections.abc import Mapping
from typing import Any

from skillctl.agents import short_name
from skillctl.cli.output import error_json, print_result, print_warnings
from skillctl.cli.render.labels import why_words
from skillctl.cli.render.page import Page, Styled
from skillctl.cli.render.text import two_lines
from skillctl.env import Env
from skillctl.search.results import SearchHit, SearchResult
from skillctl.search.visibility import Shown, Visibility
from skillctl.shell import Hint, skillctl_command
from skillctl.words import first_few, plural

_LABELS: dict[Shown, Styled] = {
    Shown.OFFERED: ("offered to the model by", "green"),
    Shown.SHORTENED: ("description cut short by", "yellow"),
    Shown.NAME_ONLY: ("listed by name only in", "yellow"),
    Shown.UNKNOWN: ("perhaps cut short by", "yellow"),
    Shown.NOT_OFFERED: ("not offered by", "yellow"),
    Shown.NOT_LOADED: ("not loaded by", "red"),
}
_NO_PREDICTION = "Sorted by how well the words match, which does not predict what a model picks."
_ONLY_IN_BODY = "found only in its instructions, which a model reads after picking it"
_NO_AGENT = "No agent was detected here; --agent ID shows what any agent gets."


def print_search(env: Env, result: SearchResult, *, is_local: bool, as_json: bool) -> None:
    print_warnings(result.warnings)
    page = Page()
    for position, hit in enumerate(result.hits):
        _draw_hit(page, env, hit, remedies=position == 0)
    page.gap()
    if result.hits and is_local:
        page.wrapped((_NO_PREDICTION, "dim"))
        if not result.hits[0].agents:
            page.wrapped((_NO_AGENT, "dim"))
    elif is_local:
        online = skillctl_command("search", result.query, flags=["--online"])
        page.advice("No skill here has any of these words. To search online", online)
    elif not (result.hits or result.errors):
        page.line("No skill matches these words.")
    data = {
        "query": result.query,
        "results": [_hit_json(hit) for hit in result.hits],
        "warnings": [error_json(warning) for warning in result.warnings],
    }
    print_result(page, data, result.errors, as_json=as_json)


def _draw_hit(page: Page, env: Env, hit: SearchHit, *, remedies: bool) -> None:
    facts = []
    if hit.copy:
        where = env.shorten(hit.copy.path)
        facts.append(f"installed in {where}" if hit.source else where)
    if hit.installs is not None:
        facts.append(plural(hit.installs, "install"))
    page.gap()
    page.wrapped((" · ".join(facts), "dim"), lead=[(hit.name, "bold"), "  "], hang=2)
    if hit.description:
        page.wrapped(two_lines(hit.description, page.width), lead=["  "])
    if hit.words is not None and not hit.source:
        words = f"found in its name or description: {first_few(hit.words)}"
        page.wrapped((words if hit.words else _ONLY_IN_BODY, "dim"), lead=["  "], hang=4)
    _draw_agents(page, hit.agents, remedies=remedies)
    if hit.add:
        page.line("  ", (skillctl_command("add", hit.add[0], flags=hit.add[1:]), "cyan"))


def _draw_agents(page: Page, agents: Mapping[str, Visibility], *, remedies: bool) -> None:
    """Agents that get the same for the same reason share a line."""
    groups: dict[tuple[Shown, str | None], list[str]] = {}
    for agent, (shown, why, _) in agents.items():
        groups.setdefault((shown, why), []).append(agent)
    for (shown, why), ids in sorted(
        groups.items(), key=lambda group: list(Shown).index(group[0][0])
    ):
        names = ", ".join(map(short_name, ids))
        reason = (f" ({why_words(why)})" if why else "", "dim")
        page.wrapped(_LABELS[shown], f" {names}", reason, lead=["  "], hang=4)
    for remedy in dict.fromkeys(
        seen.remedy for seen in agents.values() if remedies and seen.remedy
    ):
        page.line((Hint("  hint: ", remedy), "dim"))


def _hit_json(hit: SearchHit) -> dict[str, Any]:
    return {
        "name": hit.name,
        "description": hit.description,
        "installed": hit.copy is not None,
        "add": hit.add,
        "path": hit.copy and hit.copy.path,
        "source": hit.source,
        "installs": hit.installs,
        "words": hit.words,
        "agents": {
            agent: {"status": shown, "reason": why, "remedy": remedy}
            for agent, (shown, why, remedy) in hit.agents.items()
        },
    }

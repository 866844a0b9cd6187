"""`search`: the skills here or elsewhere that are closest to some words."""

from collections.abc import Iterable, Sequence
from dataclasses import replace
from typing import TYPE_CHECKING

from skillctl.agents.shared.copies import Copy
from skillctl.catalog.budget import listing_cost
from skillctl.catalog.snapshot import Snapshot
from skillctl.errors import USAGE, SkillctlError
from skillctl.search.ranking import Ranking, SkillText
from skillctl.search.results import SearchHit, SearchResult
from skillctl.search.visibility import visibility
from skillctl.shell import Hint, skillctl_command

if TYPE_CHECKING:
    from skillctl.sources import Fetcher


def search_here(snapshot: Snapshot, words: Sequence[str], limit: int) -> SearchResult:
    query, copies = _query(words), _one_of_each_name(snapshot)
    texts = [
        SkillText(copy.choice_name, copy.skill.description, copy.skill.body) for copy in copies
    ]
    with Ranking(texts) as ranking:
        hits = [
            SearchHit(texts[n].name, texts[n].description, matched, copy=copies[n])
            for n, matched in ranking.closest(query, limit)
        ]
    return _with_agents(snapshot, SearchResult(query, hits))


def search_elsewhere(
    snapshot: Snapshot,
    words: Sequence[str],
    limit: int,
    fetcher: "Fetcher",
    *,
    sources: Sequence[str],
    online: bool,
) -> SearchResult:
    """Search the named sources and, if `online`, the config's sources and the public index."""
    # Slow to load, and a search of the skills here does not need it.
    from skillctl.operations.search_sources import find_in_sources

    snapshot.validate()
    found = find_in_sources(snapshot, _query(words), limit, fetcher, typed=sources, online=online)
    return _with_agents(snapshot, found)


def _query(words: Iterable[str]) -> str:
    if query := " ".join(" ".join(words).split()):
        return query
    raise SkillctlError(
        USAGE,
        "there are no words to search for",
        Hint("try ", skillctl_command("search", "merge", "pdf")),
    )


def _one_of_each_name(snapshot: Snapshot) -> list[Copy]:
    """One copy of each name, including skipped skills and those that only an agent has."""
    catalog = snapshot.catalog
    known = {copy.real for copy in catalog.copies()}
    views = snapshot.views
    agent_only = (copy for view in views for copy in view.copies.values() if copy.real not in known)
    by_name: dict[str, Copy] = {}
    for copy in (*catalog.winners.values(), *agent_only, *catalog.skipped):
        by_name.setdefault(copy.choice_name, copy)
    return list(by_name.values())


def _with_agents(snapshot: Snapshot, result: SearchResult) -> SearchResult:
    if not any(hit.copy for hit in result.hits):
        return result
    costs = [(view, listing_cost(view)) for view in snapshot.views]

    def explained(hit: SearchHit) -> SearchHit:
        if (copy := hit.copy) is None:
            return hit
        agents = {view.agent.id: visibility(view, cost, copy) for view, cost in costs}
        return replace(hit, agents=agents)

    problems = [problem for view in snapshot.views for problem in view.warnings]
    hits = [explained(hit) for hit in result.hits]
    return replace(result, hits=hits, warnings=[*result.warnings, *problems])

"""`search --from` and `--online`: what sources and the public index offer, and how to add it."""

import os
import re
from collections.abc import Iterator, Sequence
from contextlib import contextmanager
from dataclasses import replace
from itertools import chain, zip_longest
from typing import NamedTuple

from skillctl import fs
from skillctl.agents.shared.copies import Copy
from skillctl.catalog.snapshot import Snapshot
from skillctl.config import ConfiguredSource
from skillctl.env import Env
from skillctl.errors import SkillctlError, from_os_error
from skillctl.install.other_installers import foreign_origin
from skillctl.search.public_index import IndexedSkill, search_index
from skillctl.search.ranking import Ranking, SkillText
from skillctl.search.results import SearchHit, SearchResult
from skillctl.skillfile.names import folder_name
from skillctl.sources import Fetcher, Source, open_typed, parse_source
from skillctl.sources.git import GitSource
from skillctl.sources.index import FoundSkill, read_index
from skillctl.sources.policy import POLICY
from skillctl.sources.selection import select
from skillctl.words import plural

_GITHUB = "https://github.com/"
_SHORTHAND = re.compile(rf"{re.escape(_GITHUB)}([A-Za-z0-9][\w-]*/[\w.-]+)")


class _Offered(NamedTuple):
    source: Source
    found: FoundSkill
    shares_name: bool = False
    """Whether the source has other skills of its name, so that `add` needs its path."""


def find_in_sources(
    snapshot: Snapshot,
    query: str,
    limit: int,
    fetcher: Fetcher,
    *,
    typed: Sequence[str],
    online: bool,
) -> SearchResult:
    """A source that fails is an error in the result, and the others are still searched."""
    env, result = snapshot.env, SearchResult(query)
    fetcher = fetcher._replace(only_lists=True)
    sources = []
    for address in typed:
        with _noting(result.errors):
            sources.append(parse_source(env, address))
    for configured in snapshot.config.sources if online else ():
        with _noting(result.errors):
            sources.append(_configured_source(env, configured))

    offered: list[_Offered] = []
    for source in dict.fromkeys(sources):
        with _noting(result.errors), open_typed(source, fetcher) as tree:
            opened, index = tree.source, read_index(tree, tree.source.path)
            selection = select(index, [opened.skill] if opened.skill else [])
            result.warnings += filter(None, (*selection.warnings, opened.address_warning))
            undecided = selection.undecided
            rivals = [found for found in index.skills if found.path in undecided]
            offered += [_Offered(opened, found) for found, _ in selection.selected]
            offered += [_Offered(opened, found, shares_name=True) for found in rivals]
            if selection.selected or not rivals:
                result.errors += selection.failures(str(opened))
    texts = [
        SkillText(found.name, found.skill.description, found.skill.body) for _, found, _ in offered
    ]
    with Ranking(texts) as ranking:
        ranked = [
            _source_hit(snapshot, offered[n], words) for n, words in ranking.closest(query, limit)
        ]

    indexed = []
    if online:
        with _noting(result.errors):
            policy = fetcher.policy
            skills, warnings = search_index(env, query, limit, fetcher.timeout)
            result.warnings += warnings
            allowed = [skill for skill in skills if policy.allows(_GITHUB + skill.repository)]
            if refused := len(skills) - len(allowed):
                count = plural(refused, "result")
                message = f"left out {count} of the index, under {policy.sources_rule}"
                result.warnings.append(SkillctlError(POLICY, message))
            indexed = [_index_hit(snapshot, skill) for skill in allowed]
    result.hits = _in_turns(ranked, indexed)[:limit]
    return result


@contextmanager
def _noting(errors: list[SkillctlError]) -> Iterator[None]:
    try:
        yield
    except (SkillctlError, OSError) as error:
        errors.append(from_os_error(error))


def _configured_source(env: Env, configured: ConfiguredSource) -> Source:
    """A source from the config.

    A project's config may be a stranger's, so it may name no path outside the project.
    """
    address, project = configured
    source = parse_source(replace(env, cwd=project or env.home), address)
    path = source.local_path
    if project and (not fs.is_inside(path, project) if path else str(source).startswith("file:")):
        message = f"the project's config names the source {source}, which is not a path inside it"
        hint = f"use --from, or list it in {env.config_dir / 'config.toml'}"
        raise SkillctlError("bad-config", message, hint)
    return source


def _in_turns(ranked: Sequence[SearchHit], indexed: Sequence[SearchHit]) -> list[SearchHit]:
    """Alternate the two lists, since the index gives no scores.

    A skill in both keeps our fuller hit.
    """
    ours = {(hit.source, hit.name) for hit in ranked}
    theirs = {key: hit for hit in indexed if (key := (hit.source, hit.name)) not in ours}
    return [hit for hit in chain(*zip_longest(ranked, theirs.values())) if hit]


def _source_hit(snapshot: Snapshot, offered: _Offered, words: Sequence[str]) -> SearchHit:
    source, found, shares_name = offered
    hit = SearchHit(found.name, found.skill.description, words, str(source))
    copy = _installed(snapshot, source, found.name, found.skill.text)
    if copy and not (shares_name and copy.skill.text != found.skill.text):
        return replace(hit, copy=copy)
    # Outside the folder that was searched, the name may be another skill's too.
    skill = f"./{found.path}" if source.path or shares_name else found.name
    ref = ("--ref", source.ref) if source.ref else ()
    return replace(hit, add=(_as_typed(snapshot.env, source), *ref, "--skill", skill))


def _index_hit(snapshot: Snapshot, skill: IndexedSkill) -> SearchHit:
    source, name = GitSource(_GITHUB + skill.repository), folder_name(skill.name)
    hit = SearchHit(name, None, source=str(source), installs=skill.installs)
    if copy := _installed(snapshot, source, name):
        return replace(hit, description=copy.skill.description, copy=copy)
    return replace(hit, add=(_as_typed(snapshot.env, source), "--skill", name))


def _as_typed(env: Env, source: Source) -> str:
    """The source as `owner/repo`, unless `add` would take that for a path here."""
    short = _SHORTHAND.fullmatch(str(source))
    return (
        short[1] if short and not os.path.exists(env.cwd / short[1]) else source.address_to_repeat
    )


def _installed(
    snapshot: Snapshot, source: Source, name: str, text: str | None = None
) -> Copy | None:
    """A copy of this name that came from the source, or has the same SKILL.md."""
    env = snapshot.env
    addresses = {
        source.recorded_address(project).removesuffix(".git") for project in (None, env.project)
    }
    for copy in snapshot.catalog.copies():
        if os.path.basename(copy.path) != name:
            continue
        managed = snapshot.managed.get(copy.real)
        origin = managed.locked if managed else foreign_origin(env, copy)
        if copy.skill.text == text or (origin and origin.source.removesuffix(".git") in addresses):
            return copy
    return None

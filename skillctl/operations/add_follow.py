"""How `add` reads and writes the `[[follow]]` table of its source."""

from collections.abc import Mapping, Sequence
from dataclasses import replace

from skillctl.catalog.snapshot import Snapshot
from skillctl.changes.steps import Plan
from skillctl.config import EVERY_SKILL
from skillctl.errors import USAGE, SkillctlError
from skillctl.install.adding import AddRequest
from skillctl.install.follows import (
    Followed,
    config_plan,
    follow_of,
    new_table,
    read_follows,
    wanting,
)
from skillctl.install.installed import Installed
from skillctl.sources import Source
from skillctl.sources.index import FoundSkill
from skillctl.sources.selection import Selection
from skillctl.state.lock import LockEntry
from skillctl.state.target import Target


def followed_already(
    snapshot: Snapshot, target: Target, source: Source, request: AddRequest
) -> Followed | None:
    """The source's table, if it has one. Raises if the request contradicts its ref or agents."""
    if request.follow and source.is_shortened:
        message = "an address with a private parameter is not stored, so it cannot be followed"
        raise SkillctlError(USAGE, message, "leave out --follow")
    followed = follow_of(read_follows(target), source)
    if followed is None or request.link:
        return None
    if not followed.is_of(source):
        if request.follow:
            message = f"{source} overlaps with {followed.source}, which is followed"
            raise SkillctlError(USAGE, message, "follow only one of them")
        return None
    moves = (request.ref or source.ref) and source.ref != followed.source.ref
    if not request.follow and (moves or snapshot.named_agents or request.all_agents):
        message = f"{source} is followed, so its skills have one ref and the same agents"
        raise SkillctlError(USAGE, message, "add --follow to change those for all of them")
    return followed


def as_followed(
    followed: Followed, source: Source, request: AddRequest
) -> tuple[Source, AddRequest]:
    """The source and the request, with the table's ref and patterns where the user gave none."""
    if source.ref is None and request.ref is None:
        source = source.at_ref(followed.source.ref)
    if not (request.patterns or source.skill or source.path):
        table = followed.table
        patterns = () if EVERY_SKILL in table.skills else table.skills
        request = request._replace(patterns=patterns, exclude=(*table.exclude, *request.exclude))
    return source, request


def to_follow(
    snapshot: Snapshot,
    target: Target,
    source: Source,
    request: AddRequest,
    earlier: Followed | None,
    offered: Sequence[FoundSkill],
    picked: Selection,
) -> Followed:
    """The table that the command's words stand for. A skill that was not picked is excluded."""
    patterns = _words([source.skill or "", *request.patterns])
    if source.path:  # The table has the whole source, so its patterns carry the folder.
        patterns = [found.path for found in offered] if patterns else [source.path]
    table = earlier.table if earlier else new_table(target, source)._replace(skills=())
    if EVERY_SKILL not in table.skills:
        skills = tuple(dict.fromkeys((*table.skills, *patterns))) or (EVERY_SKILL,)
        table = table._replace(skills=skills)
    paths = {found.path for found, _ in picked.selected}
    passed_over = (found.name for found in offered if found.path not in paths)
    exclude = tuple(dict.fromkeys((*table.exclude, *_words(request.exclude), *passed_over)))
    agents = earlier.agents if earlier and not request.all_agents else None
    if snapshot.named_agents:
        agents = tuple(sorted(agent.id for agent in snapshot.agents))
    if not (earlier and agents == earlier.agents):
        table = table._replace(agents=agents)
    if not (earlier and source.ref == earlier.source.ref):
        table = table._replace(ref=source.ref)
    whole = replace(source, path="", skill=None)
    return Followed(target, table._replace(exclude=exclude), whole, agents)


def follow_plan(
    installed: Installed,
    followed: Followed,
    earlier: Followed | None,
    offered: Sequence[FoundSkill],
    added: Mapping[str, LockEntry],
) -> Plan:
    """The edit of the config file that writes `followed`, in place of the `earlier` table."""
    # Installed skills stay in the table unless excluded. One that a pattern matched needs no name.
    own = followed.skills_in(installed.lock) if not earlier else {}
    kept = {name: entry for name, entry in own.items() if not followed.excludes(name, entry)}
    kept.update(added)
    matched = {found.path or "." for found in offered} if not earlier else ()
    more = {name: entry for name, entry in kept.items() if entry.path not in matched}
    return config_plan(installed.target, [(earlier and earlier.table, wanting(followed, more))])


def _words(patterns: Sequence[str]) -> list[str]:
    return [word.strip() for pattern in patterns for word in pattern.split(",") if word.strip()]

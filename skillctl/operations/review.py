"""`diff --base`: what has changed in a project's skills since a git revision."""

from collections.abc import Mapping, Sequence
from contextlib import ExitStack, suppress
from dataclasses import replace
from typing import NamedTuple

from skillctl.agents import target_agents
from skillctl.agents.shared.profile import Profile
from skillctl.catalog.revision import project_at
from skillctl.catalog.snapshot import Snapshot
from skillctl.catalog.working_tree import working_tree
from skillctl.errors import SkillctlError
from skillctl.review.changes import SkillChange, skill_changes
from skillctl.review.loading import Loading, Total, in_project, once_installed
from skillctl.review.side import Side
from skillctl.review.versions import Version, paired, published_paths, read_versions
from skillctl.sources import Fetcher

Totals = Mapping[str, tuple[Total, Total]]
"""Before and after, by agent."""


class Review(NamedTuple):
    commit: str
    """The one that was compared."""
    skills: Sequence[SkillChange]
    totals: Totals
    """For someone who works in the project."""
    published_totals: Totals
    """For someone who installs every skill that the project publishes."""
    not_counted: Sequence[str]
    """The locked skills that the totals lack."""
    unread: Sequence[str]
    """The submodules and the links out of the project that have changed."""
    problems: Sequence[str]
    """Files that could not be understood on one side only."""
    policy: Mapping[str, tuple[object, object]]
    """Each rule of the project's policy that has changed: before and after, None where unset."""


def review(snapshot: Snapshot, ref: str, fetcher: Fetcher) -> Review:
    env = snapshot.env
    snapshot.validate()
    at_top = replace(snapshot, env=replace(env, cwd=env.project or env.cwd))
    with project_at(at_top, ref) as base, working_tree(at_top, base) as work, ExitStack() as stack:
        old, new = Side(base, env, stack, is_base=True), Side(work, env, stack, is_base=False)
        sides = old, new
        agents = _agents(old, new, snapshot.named_agents)
        loadings = _load_locked(old, new, agents, fetcher)
        (before, published_before), (after, published_after) = (
            _read(side, loading, agents) for side, loading in zip(sides, loadings, strict=True)
        )
        stand_ins = {n for side in sides for n, it in side.only_locked.items() if it.is_stand_in}
        unread = old.unreadable().items() ^ new.unreadable().items()
        policy = {
            key: (old.policy.get(key), new.policy.get(key)) for key in old.policy | new.policy
        }
        return Review(
            base.commit,
            skill_changes(paired(before, after)),
            _totals(*loadings),
            _totals(published_before, published_after),
            not_counted=sorted(stand_ins),
            unread=sorted({path for path, _ in unread}),
            problems=[
                *(f"now: {it}" for it in dict.fromkeys(new.problems) if it not in old.problems),
                *(f"before: {it}" for it in dict.fromkeys(old.problems) if it not in new.problems),
            ],
            policy={key: pair for key, pair in policy.items() if pair[0] != pair[1]},
        )


def _agents(old: Side, new: Side, named: Sequence[str]) -> list[Profile]:
    """Those named, else those of the project's config on either side. None is ever detected."""
    agents = {agent.id: agent for agent in target_agents(new.config, named)}
    with suppress(SkillctlError):  # The change may mend or add an agent's id.
        agents = {agent.id: agent for agent in target_agents(old.config, named)} | agents
    return list(agents.values())


def _load_locked(
    old: Side, new: Side, agents: Sequence[Profile], fetcher: Fetcher
) -> list[Loading]:
    """Fetch only the skills that the change bears on, and say who loads each skill."""
    sides = old, new

    def entry(side: Side, name: str) -> object:
        return side.lock.get(name), side.patch_id(name), name in side.uncommitted

    names = old.uncommitted | new.uncommitted
    differing = {name for name in names if entry(old, name) != entry(new, name)}
    for side in sides:
        side.fetch(differing, fetcher)
        for name in names - differing:
            side.take_from_disk(name)
    loadings = [in_project(side, agents) for side in sides]

    # A choice or a setting can change who loads a skill whose entry is the same.
    def verdicts(side: Side, name: str) -> object:
        return loadings[side is new].verdicts.get(side.relative(side.place(name)))

    stand_ins = {name for name in names - differing if new.only_locked[name].is_stand_in}
    if switched := {name for name in stand_ins if verdicts(old, name) != verdicts(new, name)}:
        new.fetch(switched, fetcher)
        old.only_locked |= {name: new.only_locked[name] for name in switched}
    # What is unknown on one side must not count on the other, or the difference would be wrong.
    unknown = {n for side in sides for n, it in side.only_locked.items() if it.why_unknown}
    for side in sides:
        side.not_counted = unknown
    return [in_project(side, agents) for side in sides] if switched or unknown else loadings


def _read(side: Side, loading: Loading, agents: Sequence[Profile]) -> tuple[list[Version], Loading]:
    paths = published_paths(side, loading.verdicts)
    installed = once_installed(side, agents, paths)
    published = {path: installed.verdicts.get(path, {}) for path in paths}
    return read_versions(side, loading.verdicts, published), installed


def _totals(before: Loading, after: Loading) -> Totals:
    """Empty if no agent has a skill on either side."""
    if not (before.verdicts or after.verdicts):
        return {}
    known = (agent for agent in after.totals if agent in before.totals)
    return {agent: (before.totals[agent], after.totals[agent]) for agent in known}

"""Which agents load each skill of a side once `sync` has run, and each agent's total."""

import os
from collections.abc import Iterable, Mapping, Sequence
from dataclasses import replace
from pathlib import Path
from typing import NamedTuple

from skillctl.agents import choice_ids
from skillctl.agents.shared.copies import AgentCopy
from skillctl.agents.shared.places import SHARED_FOLDER
from skillctl.agents.shared.profile import Listing, Profile
from skillctl.agents.shared.verdict import LOADED, Verdict
from skillctl.catalog.budget import listing_cost
from skillctl.catalog.planned import PlannedCache
from skillctl.catalog.revision import Revision
from skillctl.catalog.scan import Folder, ScanCache
from skillctl.catalog.views import View, resolve_view
from skillctl.env import Env
from skillctl.install.agent_links import needing_links
from skillctl.review.side import Side
from skillctl.state.lock import EVERY_AGENT, ForAgents
from skillctl.state.scopes import Scope
from skillctl.state.target import Target

_SAME_PATH_EVERYWHERE = f"/project/{SHARED_FOLDER}/{{below}}"
"""Some listings hold each skill's path, which differs from machine to machine."""


class Total(NamedTuple):
    tokens: int
    over_budget: bool


class Loading(NamedTuple):
    verdicts: Mapping[str, Mapping[str, Verdict]]
    """By a skill's path in the project, then by agent. An agent that does not see it is absent."""
    totals: Mapping[str, Total]
    """For the agents whose listing is known."""


class _Install(NamedTuple):
    name: str
    real: str
    agents: ForAgents


class _ConfinedCache(ScanCache):
    """A scan cache that sees only the given folders, even if a setting leads elsewhere."""

    def __init__(self, revision: Revision, folders: Iterable[str]) -> None:
        super().__init__()
        self._revision = revision
        self._allowed = tuple(os.path.join(folder, "") for folder in folders)

    def real(self, path: str) -> str:
        return super().real(str(self._revision.real(path)) if self._revision.stubs else path)

    def folder(self, real: str) -> Folder:
        is_allowed = os.path.join(real, "").startswith(self._allowed)
        return super().folder(real) if is_allowed else Folder([], [], [])


def in_project(side: Side, agents: Sequence[Profile]) -> Loading:
    """What the agents load for someone who works in the project."""
    installs = [
        _Install(name, str(side.place(name)), entry.agents) for name, entry in side.lock.items()
    ]
    contents = {
        str(side.place(name)): str(skill.folder) for name, skill in side.only_locked.items()
    }
    limits = {install.real: install.agents for install in installs if install.agents != EVERY_AGENT}
    stand_ins = {name for name, skill in side.only_locked.items() if skill.is_stand_in}
    left_out = {str(side.place(name)) for name in side.lock.keys() & (stand_ins | side.not_counted)}
    views = _views(side, side.env, agents, installs, contents)
    return _loading(side, (_after_sync(view, side, limits) for view in views), left_out)


def once_installed(side: Side, agents: Sequence[Profile], paths: Iterable[str]) -> Loading:
    """What the agents load for someone who installs all of these folders in an empty project."""
    # Beside the side's own folder, since some agents also read a project's parents.
    empty = side.root.with_name(f"{side.root.name}-empty")
    env = replace(side.env, cwd=empty, repo=empty, project=empty)
    folders = [side.root / path for path in sorted(paths)]
    installs = [_Install(folder.name, str(folder), EVERY_AGENT) for folder in folders]
    return _loading(side, _views(side, env, agents, installs, {}), set())


def _views(
    side: Side,
    env: Env,
    agents: Sequence[Profile],
    installs: Sequence[_Install],
    contents: Mapping[str, str],
) -> list[View]:
    """The views with each skill in the shared folder, and with the links that agents need."""
    target = Target(env, Scope.PROJECT)
    cache = _ConfinedCache(side.revision, [str(side.root), *contents.values()])
    # A committed link counts also where git checks it out as a text file.
    leading = ((str(stub), cache.real(str(stub))) for stub in side.revision.stubs)
    entries: dict[str, str | None] = {stub: real for stub, real in leading if os.path.isdir(real)}
    for limit in dict.fromkeys(install.agents for install in installs):
        linked = (agent.link_folder for agent in needing_links(target, agents, limit))
        folders = [target.folder, *(find(env, env.project) for find in linked if find)]
        for folder in (cache.real(str(folder)) for folder in folders if folder):
            for name, real, _ in (install for install in installs if install.agents == limit):
                # A committed folder in a link's place stays, as it does in `sync`.
                if (path := os.path.join(folder, name)) == real or not os.path.isdir(path):
                    entries.setdefault(path, real)
    planned = PlannedCache(cache, entries, contents, stand_ins={})
    return [resolve_view(_on_any_machine(agent), env, planned) for agent in agents]


def _on_any_machine(agent: Profile) -> Profile:
    """The agent as if it trusted the project, with no path of this machine in its listing."""
    if (listing_in := agent.listing) is None:
        return replace(agent, trust=None)

    def listing(env: Env) -> Listing:
        found = listing_in(env)
        entry, name_entry = (
            (text or "").replace("{path}", _SAME_PATH_EVERYWHERE)
            for text in (found.entry, found.name_entry)
        )
        return found._replace(entry=entry, name_entry=name_entry or None)

    return replace(agent, trust=None, listing=listing)


def _after_sync(view: View, side: Side, limits: Mapping[str, ForAgents]) -> View:
    """`sync` turns a skill off in the agent's settings, for a choice or for a limit."""
    ids = choice_ids(view.agent)

    def is_off(copy: AgentCopy) -> bool:
        folders = (Path(copy.real), *Path(copy.real).parents) if limits else ()
        is_meant = all(limits.get(str(folder), EVERY_AGENT).includes(ids) for folder in folders)
        return not is_meant or side.choices.in_scope(Scope.PROJECT, copy.choice_name, ids) is False

    copies = {
        real: replace(copy, verdict=Verdict.OFF)
        if view.agent.switch and copy.verdict in LOADED and is_off(copy)
        else copy
        for real, copy in view.copies.items()
    }
    return replace(view, copies=copies)


def _loading(side: Side, views: Iterable[View], left_out: set[str]) -> Loading:
    verdicts: dict[str, dict[str, Verdict]] = {}
    totals = {}
    for view in views:
        for problem in view.warnings:
            side.note(problem.message)
        copies = {r: copy for r, copy in view.copies.items() if Path(r).is_relative_to(side.root)}
        for real, copy in copies.items():
            verdicts.setdefault(side.relative(real), {}).setdefault(view.agent.id, copy.verdict)
        known = {real: copy for real, copy in copies.items() if real not in left_out}
        if cost := listing_cost(replace(view, copies=known)):
            totals[view.agent.id] = Total(cost.tokens, cost.over_budget)
    return Loading(verdicts, totals)

"""The plan of a tidy, in which no skill and no agent is worse off."""

import os
from collections.abc import Collection, Iterable, Iterator, Mapping, Sequence
from dataclasses import dataclass, replace
from functools import cached_property
from pathlib import Path
from typing import NamedTuple

from skillctl import fs
from skillctl.agents import choice_ids
from skillctl.agents.shared.copies import Copy
from skillctl.agents.shared.profile import Profile
from skillctl.agents.shared.verdict import ENABLED
from skillctl.catalog.identical import is_identical
from skillctl.catalog.sent_twice import plugins_copy
from skillctl.catalog.snapshot import Snapshot
from skillctl.catalog.views import View
from skillctl.changes.linking import Way
from skillctl.errors import SkillctlError
from skillctl.install.agent_links import link_folders, needing_links
from skillctl.install.installed import Installed
from skillctl.install.inventory import CopiesOfName, Inventory, owner_of
from skillctl.install.report import (
    Condition,
    InstallResult,
    SkillReport,
)
from skillctl.install.tidy.effects import (
    AgentLoad,
    agent_load,
    gains_while_off,
    is_chosen_off,
    manual_skills_offered,
    off_in_other_projects,
    plugin_duplicates,
    regressions,
    view_after,
    with_choices,
)
from skillctl.install.tidy.mentions import MentionCheck
from skillctl.install.tidy.merges import (
    MergedCopies,
    MergeObstacle,
    best_of,
    destination_for,
    holds_skills,
    versions_of,
    why_immovable,
    why_only_if_named,
)
from skillctl.install.tidy.tracking import GitCheck
from skillctl.shell import Hint
from skillctl.state.lock import EVERY_AGENT, ForAgents
from skillctl.state.target import Target
from skillctl.words import first_few


class DifferingCopies(NamedTuple):
    """A name whose copies differ, of which someone must pick one."""

    name: str
    versions: Sequence[Sequence[Copy]]


@dataclass(frozen=True)
class TidyPlan:
    result: InstallResult
    outcomes: Sequence[MergedCopies | DifferingCopies | MergeObstacle]
    """The outcome for each of the result's skills, in their order."""
    before: Mapping[str, AgentLoad]
    after: Mapping[str, AgentLoad]
    """`before` and `after` are by agent."""
    warnings: Sequence[SkillctlError]
    """The risks of the skills that move only because they were named."""


@dataclass(frozen=True)
class TidyPlanner:
    snapshot: Snapshot
    target: Target
    inventory: Inventory
    names: Sequence[str]
    """The skills to tidy."""
    named: Collection[str]
    """The names that the user typed in full."""
    keep: Mapping[str, str]
    """By name, the real folder to keep where copies differ."""
    reads_other_skills: bool = True
    """Whether to look in the skills that stay for paths that a move would break."""

    def disagreements(self) -> list[DifferingCopies]:
        outcomes = self._first_outcomes.values()
        return [outcome for outcome in outcomes if isinstance(outcome, DifferingCopies)]

    def plan(self) -> TidyPlan:
        snapshot, outcomes = self.snapshot, dict(self._first_outcomes)
        merges = _merges_among(outcomes)
        git = GitCheck(snapshot.env, merges, snapshot.cache.stand_ins, self._will_be_copy)
        paths = MentionCheck(snapshot, self.target, self.inventory, merges)
        # Each round adds a link or drops a merge, either of which can affect the other merges.
        while True:
            obstacles = [
                *git.obstacles(merges),
                *paths.obstacles(merges, in_others=self.reads_other_skills),
            ]
            if not any(map(self._blocks, obstacles)):  # Resolving every agent's view is slow.
                links = (path for merge in merges.values() for path in merge.links)
                copies = set(filter(self._will_be_copy, links))
                views = [view_after(snapshot, view, merges, copies) for view in snapshot.views]
                chosen = [with_choices(snapshot, view, merges, self.target.scope) for view in views]
                obstacles += self._agents_obstacles(merges, views, chosen)
            if not (blockers := list(filter(self._blocks, obstacles))):
                break
            outcomes |= self._resolve_blockers(blockers, merges)
            merges = _merges_among(outcomes)
        return TidyPlan(
            InstallResult(self.target, list(map(self._report, outcomes.values()))),
            list(outcomes.values()),
            before={view.agent.id: agent_load(view) for view in snapshot.views},
            after={view.agent.id: agent_load(view) for view in chosen},
            warnings=_warnings(obstacles),
        )

    def _blocks(self, obstacle: MergeObstacle) -> bool:
        return not (obstacle.risk and obstacle.name in self.named)

    def _agents_obstacles(
        self, merges: Mapping[str, MergedCopies], views: Sequence[View], chosen: Sequence[View]
    ) -> Iterator[MergeObstacle]:
        """`views` are those after the merges, and `chosen` the same with the choices applied."""
        for before, after in zip(self.snapshot.views, views, strict=True):
            off = {
                name: self.snapshot.state(merge.keeper, before.agent).scope
                for name, merge in merges.items()
                if self._is_off(merge, before.agent)
            }
            yield from regressions(before, after, merges)
            yield from gains_while_off(before, after, off)
        for before, after in zip(self.snapshot.views, chosen, strict=True):
            yield from plugin_duplicates(before, after, merges)
        changing = {name for name, merge in merges.items() if merge.vacated or merge.links}
        yield from manual_skills_offered(self.snapshot.views, chosen, changing, self.target.scope)
        if not self.target.project:
            yield from off_in_other_projects(self.snapshot.env, changing)

    @cached_property
    def _first_outcomes(self) -> dict[str, MergedCopies | DifferingCopies | MergeObstacle]:
        outcomes: dict[str, MergedCopies | DifferingCopies | MergeObstacle] = {}
        claimed: set[str] = set()
        for name in self.names:
            outcomes[name] = outcome = self._outcome(self.inventory[name], claimed)
            if isinstance(outcome, MergedCopies):
                claimed.update([outcome.destination], outcome.links)
        return outcomes

    def _outcome(
        self, same: CopiesOfName, claimed: set[str]
    ) -> MergedCopies | DifferingCopies | MergeObstacle:
        """`claimed` has the places that other skills are to take."""
        name = same.name
        if same.outward_links:
            return MergeObstacle(name, "it is linked in from elsewhere", self._removal_hint(same))
        if all(copy.skill.skipped for copy in same.folders):
            return MergeObstacle(
                name, "its SKILL.md cannot be read", Hint(self.target.command("doctor"))
            )
        destination = destination_for(self.target, same, self._installed.lock)
        versions = versions_of(same)
        if name not in self.named and (why := why_only_if_named(same, destination)):
            return self._unless_named(name, why)
        if kept := self.keep.get(name):
            versions = [group for group in versions if any(copy.path == kept for copy in group)]
        if len(versions) != 1:
            return DifferingCopies(name, versions_of(same))
        keeper = best_of(versions[0], destination)
        merge = MergedCopies(same, keeper, destination, {})
        if why := self._why_not_shared(merge) or self._why_stuck(merge, claimed):
            return MergeObstacle(name, why)
        return replace(merge, links=self._links(merge, claimed))

    def _unless_named(self, name: str, why: str) -> MergeObstacle:
        hint = Hint(self.target.command("tidy", name), " tidies it all the same")
        return MergeObstacle(name, why, hint)

    def _removal_hint(self, same: CopiesOfName) -> str | None:
        """A hint to remove a copy that only repeats a linked skill in the shared folder."""
        shared = [
            link for link in same.outward_links if Path(link.path).parent == self.target.real_folder
        ]
        spare = next(
            (copy for copy in same.folders if shared and is_identical(copy, shared[0])), None
        )
        if spare is None:
            return None
        command = self.target.command("remove", self.snapshot.env.shorten(spare.path), "--force")
        return Hint(command, " trashes an identical copy")

    def _why_stuck(self, merge: MergedCopies, claimed: set[str]) -> str | None:
        shorten, same, destination = self.snapshot.env.shorten, merge.same, merge.destination
        if all(copy.path != destination for copy in same.copies):
            if os.path.lexists(destination) or destination in claimed:
                return f"{shorten(destination)} is taken by something else"
            if os.path.basename(destination) in self._installed.lock:
                return f"the lock has another skill for {shorten(destination)}"
        for copy in merge.vacated:
            if not all(
                os.access(path, os.W_OK) for path in (copy.path, os.path.dirname(copy.path))
            ):
                return f"{shorten(copy.path)} is read-only"
        return why_immovable(merge.keeper) if merge.moves else None

    def _links(self, merge: MergedCopies, claimed: set[str]) -> dict[str, str]:
        same, destination = merge.same, merge.destination
        # Links that the user has made are pointed at the new place.
        places = [link for link in same.links if destination not in (link.real, link.path)]
        if merge.moves:  # The copies that stand in for links get the kept files.
            places += (link for link in same.links if self._is_copy(link.path))
        places += filter(holds_skills, merge.vacated)
        links = {copy.path: self._owners[copy.path] for copy in places}
        for profile, folder in self._link_folders[self._agents_of(destination)]:
            agent = profile.id
            if folder in map(os.path.dirname, (*links, *(link.path for link in same.links))):
                continue
            # An old folder's name is kept, since an agent's commands and settings may go by it.
            old = [copy.path for copy in merge.vacated if os.path.dirname(copy.path) == folder]
            new = os.path.join(folder, os.path.basename(destination))
            if old:
                links[new if new in old else old[0]] = agent
            elif self._is_off(merge, profile) and not profile.switch:
                continue
            elif not (os.path.lexists(new) or new in claimed or self._has_already(agent, merge)):
                links[new] = agent
        return links

    def _is_copy(self, path: str) -> bool:
        return path in self.snapshot.cache.stand_ins

    def _will_be_copy(self, path: str) -> bool:
        return self._installed.ways.at(Path(path)) is Way.COPY

    def _has_already(self, agent: str, merge: MergedCopies) -> bool:
        """Whether a plugin gives the agent the skill, so that a link would make a second copy."""
        views = (view for view in self.snapshot.views if view.agent.id == agent)
        return any(plugins_copy(view, merge.keeper.skill) for view in views)

    def _is_off(self, merge: MergedCopies, agent: Profile) -> bool:
        return is_chosen_off(self.snapshot, merge.keeper, self.target.scope, agent)

    def _agents_of(self, destination: str) -> ForAgents:
        locked = self._installed.lock.get(os.path.basename(destination))
        return locked.agents if locked else EVERY_AGENT

    def _why_not_shared(self, merge: MergedCopies) -> str | None:
        """Why the copies stay apart, if an excluded agent would lose its own copy."""
        agents = self._agents_of(merge.destination)
        for view in self.snapshot.views:
            has_own = any(view.verdict(copy.real) in ENABLED for copy in merge.vacated)
            if has_own and not agents.includes(choice_ids(view.agent)):
                return f"it is installed for {agents}, and {view.agent.title} has its own copy"
        return None

    def _resolve_blockers(
        self, obstacles: Iterable[MergeObstacle], merges: Mapping[str, MergedCopies]
    ) -> dict[str, MergedCopies | MergeObstacle]:
        """Try a link at an old place first. A name is given up only when there is none to try."""
        linked: dict[str, MergedCopies] = {}
        stuck: dict[str, MergeObstacle] = {}
        # An obstacle that naming the skill cannot override is the better reason to give.
        for obstacle in sorted(obstacles, key=lambda obstacle: bool(obstacle.risk)):
            name, link = obstacle.name, obstacle.link
            merge = merges[name]
            if link and link not in merge.links and link in (old.path for old in merge.vacated):
                linked[name] = linked.get(name, merge).with_link(link, self._owners[link])
            elif name not in stuck:
                stuck[name] = self._unless_named(name, obstacle.why) if obstacle.risk else obstacle
        return {**linked} if linked else {**stuck}

    def _report(self, outcome: MergedCopies | DifferingCopies | MergeObstacle) -> SkillReport:
        if isinstance(outcome, MergedCopies):
            locked = self._installed.lock.get(os.path.basename(outcome.destination))
            return outcome.report(self._installed, locked, self._owners)
        name, same = outcome.name, self.inventory[outcome.name]
        first = Path(same.copies[0].path)
        report = SkillReport(name, Condition.LEFT_ALONE, None, None, path=first)
        if isinstance(outcome, MergeObstacle):
            why = SkillctlError("left-alone", f"{name} is left alone: {outcome.why}", outcome.hint)
            return replace(report, problem=why if name in self.named else None)
        keep = self.snapshot.env.shorten(outcome.versions[0][0].path)
        hint = Hint("pick one, as in ", self.target.command("tidy", name, "--keep", keep))
        problem = SkillctlError("copies-differ", f"the copies of {name} differ", hint)
        return replace(report, status=Condition.DIFFERS, problem=problem)

    @cached_property
    def _installed(self) -> Installed:
        return Installed(self.target)

    @cached_property
    def _owners(self) -> dict[str, str]:
        copies = [copy for same in self.inventory.values() for copy in same.copies]
        places = {copy.place for copy in copies}
        owners = {place: owner_of(self.snapshot, place) for place in places}
        return {copy.path: owners[copy.place] for copy in copies}

    @cached_property
    def _link_folders(self) -> dict[ForAgents, list[tuple[Profile, str]]]:
        """By the agents that a skill is for: those that need links, with their folders."""
        target, found = self.target, {}
        for meant in {EVERY_AGENT, *(locked.agents for locked in self._installed.lock.values())}:
            agents = needing_links(target, self.snapshot.agents, meant)
            found[meant] = [
                (agent, str(fs.real_path(folder)))
                for agent, folder in link_folders(target, agents)
                if agent in agents and target.can_hold_skills(folder)
            ]
        return found


def _merges_among(outcomes: Mapping[str, object]) -> dict[str, MergedCopies]:
    return {name: merge for name, merge in outcomes.items() if isinstance(merge, MergedCopies)}


def _warnings(risks: Iterable[MergeObstacle]) -> list[SkillctlError]:
    """A warning for each risk, shared by the skills that have it."""
    groups: dict[tuple[str, str, str | None], dict[str, None]] = {}
    for risk in risks:
        groups.setdefault((risk.risk or "", risk.why, risk.hint), {})[risk.name] = None
    return [
        SkillctlError(code, f"{first_few(list(names))}: {why}", hint)
        for (code, why, hint), names in groups.items()
    ]

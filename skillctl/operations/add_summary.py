"""What `add` reports about each skill and each agent's total, before it writes and after."""

import tempfile
from collections.abc import Iterator, Mapping, Sequence
from dataclasses import dataclass, field, replace
from pathlib import Path
from typing import NamedTuple

from skillctl.agents.shared.verdict import LOADED, Reason, Verdict
from skillctl.catalog.budget import ListingCost, agent_total, listing_cost
from skillctl.catalog.capabilities import Capabilities
from skillctl.catalog.reasons import explain
from skillctl.catalog.severity import graded_findings
from skillctl.catalog.snapshot import Snapshot
from skillctl.doctor.linter import Linter
from skillctl.install.fetch import FetchedSkill
from skillctl.install.needs import NeedFinder
from skillctl.install.plan import Plan, Status
from skillctl.install.selection import SelectedSkill
from skillctl.install.target import InstallTarget
from skillctl.skillfile import SKILL_FILE
from skillctl.skillfile.finding import Finding
from skillctl.skillfile.reader import read_skill
from skillctl.skillfile.skill import Skill

Totals = Mapping[str, ListingCost | None]
"""By agent."""


@dataclass(frozen=True)
class AddedSkill:
    """What one added skill holds, and who loads it. A dry run cannot know who would."""

    skill: Skill
    capabilities: Capabilities
    needs: Sequence[str]
    findings: Sequence[Finding]
    reasons: Mapping[str, Reason] = field(default_factory=dict)
    """Why each agent loads it or not, by id."""
    shadowed_by: str | None = None
    shadows: tuple[str, ...] = ()

    @property
    def verdicts(self) -> dict[str, Verdict]:
        return {agent: reason.verdict for agent, reason in self.reasons.items()}


class ListingCostChange(NamedTuple):
    """What one agent sends with every request, before and after the skills are added."""

    agent: str
    before: ListingCost
    after: ListingCost

    @property
    def passes_budget(self) -> bool:
        return self.after.over_budget and self.after.characters > self.before.characters


def summarise(
    snapshot: Snapshot, target: InstallTarget, chosen: SelectedSkill, finder: NeedFinder
) -> AddedSkill:
    """What is known of a skill before it is written."""
    found, contents = chosen
    file = str(target.folder / found.name / SKILL_FILE)
    findings = [replace(it, path=file) for it in graded_findings(found.skill, snapshot.targets)]
    capabilities = contents.capabilities(found.skill)
    return AddedSkill(found.skill, capabilities, finder.needs_of(found), findings)


def current_totals(snapshot: Snapshot) -> Totals:
    return {view.agent.id: listing_cost(view) for view in snapshot.views}


def planned_totals(snapshot: Snapshot, plan: Plan, fetched: Sequence[FetchedSkill]) -> Totals:
    """The skills are written aside, since what lies beside a SKILL.md counts too."""
    contents = {it.name: it.contents for it in fetched}
    adding: dict[str, Skill] = {}
    with tempfile.TemporaryDirectory(prefix="skillctl-") as scratch:
        for change in (it for it in plan.changes if it.status is not Status.FAILED):
            folder = place = plan.target.folder / change.name
            if change.write:
                contents[change.name].write(folder := Path(scratch, change.name))
            skill = read_skill(str(folder / SKILL_FILE))
            adding |= dict.fromkeys(map(str, (place, *change.link_paths)), skill)
        return {agent.id: agent_total(snapshot, agent, adding) for agent in snapshot.agents}


def total_changes(before: Totals, after: Totals) -> list[ListingCostChange]:
    pairs = ((agent, before.get(agent), cost) for agent, cost in after.items())
    return [ListingCostChange(agent, old, new) for agent, old, new in pairs if old and new]


def as_installed(
    snapshot: Snapshot, plan: Plan, summaries: Mapping[str, AddedSkill]
) -> Iterator[tuple[str, AddedSkill]]:
    linter = Linter(snapshot)
    for change in plan.changes:
        if change.status is Status.FAILED:
            yield change.name, summaries[change.name]
            continue
        path = str(plan.target.folder / change.name)
        real = snapshot.cache.real(path)
        skill = snapshot.cache.skill(path, real)
        # An agent that was given a copy loads that, and a skill does not shadow its own copies.
        own = [real, *(snapshot.cache.real(str(link)) for link in change.link_paths)]
        reasons = {}
        for view in snapshot.views:
            loaded = next((place for place in own if view.verdict(place) in LOADED), real)
            reasons[view.agent.id] = explain(view, path, loaded)
        summary = replace(
            summaries[change.name], skill=skill, findings=linter.check_skill(skill), reasons=reasons
        )

        winner = snapshot.catalog.winners.get(skill.name)
        if winner and winner.real not in own:
            yield change.name, replace(summary, shadowed_by=winner.path)
        else:
            losers = snapshot.catalog.shadowed.get(skill.name, ())
            shadows = tuple(copy.path for copy in losers if copy.real not in own)
            yield change.name, replace(summary, shadows=shadows)

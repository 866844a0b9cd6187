"""`list`: the catalog or one agent's view, with a row for each copy."""

import os
from collections import Counter
from collections.abc import Callable, Iterable, Mapping, Sequence
from pathlib import Path
from typing import Any, NamedTuple

from skillctl.agents.shared.copies import AgentCopy, Copy
from skillctl.agents.shared.places import Layer
from skillctl.agents.shared.profile import Profile
from skillctl.agents.shared.verdict import LOADED, OFFERED, Verdict
from skillctl.catalog.budget import Listed, ListingCost, listing_cost
from skillctl.catalog.identical import is_identical
from skillctl.catalog.names import is_glob, name_filter
from skillctl.catalog.severity import graded_findings
from skillctl.catalog.snapshot import LockedSkill, Snapshot
from skillctl.catalog.views import View
from skillctl.doctor.linter import Linter
from skillctl.env import Env
from skillctl.errors import SkillctlError
from skillctl.skillfile import SKILL_FILE
from skillctl.skillfile.finding import Finding
from skillctl.skillfile.skill import Skill
from skillctl.state.scopes import Choices, State


class ShadowedCopy(NamedTuple):
    """A copy that loses its name to a row's skill."""

    path: str
    identical: bool
    agents: Mapping[str, Verdict]


class SkillRow(NamedTuple):
    """One copy, with its state, its findings and each agent's verdict."""

    name: str
    description: str
    skill: Skill
    path: str
    real: str
    scope: str
    managed: LockedSkill | None
    state: State | None
    """None if a scope file is damaged."""
    withheld: bool
    """It would be on, if the project were trusted."""
    agents: Mapping[str, Verdict]
    findings: Sequence[Finding]
    shadows: Sequence[ShadowedCopy]
    shadowed_by: str | None
    listed: Mapping[str, Listed]
    """What is left of its entry, for each agent that offers it and has a budget."""
    other_copy: tuple[str, ...]
    """The agents that offer another copy of its name in place of this one."""

    @property
    def is_off(self) -> bool:
        return bool(self.state and self.state.scope and not self.state.enabled)

    def findings_here(self) -> list[Finding]:
        """Without those that are only about agents that the user does not have."""
        if self.skill.skipped or not self.agents:
            return list(self.findings)
        return [it for it in self.findings if not it.agents or self.affected_by(it)]

    def affected_by(self, finding: Finding) -> list[str]:
        """The user's agents that a finding names. A flaw affects only one that reads the file."""
        having = [agent for agent in finding.agents if agent in self.agents]
        skipping = [agent for agent in having if self.agents[agent] is Verdict.SKIPPED]
        return skipping if finding.flaws else having


class SkillList(NamedTuple):
    env: Env
    agent: Profile | None
    """Whose view this is; None for the catalog."""
    views: Sequence[View]
    totals: Mapping[str, ListingCost | None]
    """By agent, whatever the pattern."""
    looked_in: Sequence[Path]
    pattern: str | None
    skills: list[SkillRow]
    shadowed: list[SkillRow]
    skipped: list[SkillRow]
    problems: Sequence[SkillctlError]
    untrusted: Sequence[SkillRow] = ()
    unseen: Sequence[SkillRow] = ()
    """In the agent's folders, and passed over, as past a cap."""
    missing: Sequence[LockedSkill] = ()
    findings: Sequence[Finding] = ()
    """Those that belong to no skill."""
    outside_catalog: Mapping[str, Sequence[AgentCopy]] = {}
    """Per agent, the skills that it loads and that are not in the catalog."""
    described: Sequence[str] = ()
    """Where no name matches the pattern: the skills whose descriptions do."""


ORDERS: dict[str, Callable[[SkillRow], Any]] = {
    "name": lambda row: row.name.casefold(),
    "size": lambda row: (-row.skill.size, row.name),
    "tokens": lambda row: (-sum(row.skill.tokens), row.name),
    "catalog": lambda row: (-row.skill.tokens.catalog, row.name),
}


def list_catalog(
    snapshot: Snapshot, pattern: str | None = None, sets: Sequence[str] = ()
) -> SkillList:
    catalog, maker = snapshot.catalog, RowMaker(snapshot)
    by_real, unowned = Linter(snapshot).check_catalog()
    wanted, copies = name_filter(pattern, snapshot.config.members(sets)), catalog.copies()
    rows = [
        maker.row(copy, by_real.get(copy.real) or skip_reasons(snapshot, copy))
        for copy in copies
        if wanted(copy.skill.name)
    ]
    known = {copy.real for copy in copies}
    return SkillList(
        snapshot.env,
        agent=None,
        views=snapshot.views,
        totals=maker.totals,
        looked_in=[place.path for place in catalog.places],
        pattern=_asked_for(pattern, sets),
        skills=[row for row in rows if not (row.shadowed_by or row.skill.skipped)],
        shadowed=[row for row in rows if row.shadowed_by],
        skipped=[row for row in rows if row.skill.skipped],
        problems=maker.problems,
        missing=[
            managed
            for real, managed in maker.managed.items()
            if real not in known
            and wanted(managed.name)
            and not os.path.lexists(os.path.join(managed.path, SKILL_FILE))
        ],
        findings=[] if pattern or sets else unowned,
        outside_catalog={
            view.agent.id: [
                copy
                for real, copy in view.copies.items()
                if real not in known and copy.verdict in LOADED and wanted(copy.name)
            ]
            for view in snapshot.views
        },
        described=() if rows else _described(catalog.winners.values(), pattern),
    )


def list_agent_view(
    snapshot: Snapshot, pattern: str | None = None, sets: Sequence[str] = ()
) -> SkillList:
    """What the snapshot's one agent finds, under its own names and descriptions."""
    (view,) = snapshot.views
    maker, wanted = RowMaker(snapshot), name_filter(pattern, snapshot.config.members(sets))
    by_real, _ = Linter(snapshot).check_catalog()
    known = {copy.real for copy in snapshot.catalog.copies()}
    losers: dict[str | None, list[Copy]] = {}
    for copy in view.copies.values():
        if copy.verdict is Verdict.SHADOWED:
            losers.setdefault(copy.rival, []).append(copy)
    rows: dict[Verdict, list[SkillRow]] = {verdict: [] for verdict in Verdict}
    for copy in view.copies.values():
        if not wanted(copy.name):
            continue
        if copy.real in known:
            findings = by_real.get(copy.real) or skip_reasons(snapshot, copy)
        else:
            findings = graded_findings(copy.skill, snapshot.targets)
        row = maker.row(copy, findings, losers.get(copy.path, ()))
        row = row._replace(name=copy.name, description=copy.description)
        rows[Verdict.ON if copy.verdict in LOADED else copy.verdict].append(row)
    return SkillList(
        snapshot.env,
        agent=view.agent,
        views=snapshot.views,
        totals=maker.totals,
        looked_in=[place.path for place in view.places],
        pattern=_asked_for(pattern, sets),
        skills=rows[Verdict.ON],
        shadowed=rows[Verdict.SHADOWED],
        skipped=rows[Verdict.SKIPPED],
        problems=maker.problems,
        untrusted=rows[Verdict.UNTRUSTED],
        unseen=rows[Verdict.UNSEEN],
        described=() if any(rows.values()) else _described(view.copies.values(), pattern),
    )


def count_repeated(found: SkillList) -> Counter[str]:
    """By layer, the names with several copies that `tidy` would merge."""
    by_name: dict[tuple[str, str], set[str]] = {}
    shadowed = {row.name for row in found.shadowed}
    for row in (row for row in (*found.skills, *found.shadowed) if row.name in shadowed):
        if not (os.path.islink(row.skill.origin) or _is_in_package(found.env, row)):
            by_name.setdefault((row.scope, row.name), set()).add(row.real)
    # The copies that `add --copy` makes stand in for links.
    as_links = {
        row.name for row in found.skills if row.managed and all(it.identical for it in row.shadows)
    }
    return Counter(
        layer for (layer, name), reals in by_name.items() if len(reals) > 1 and name not in as_links
    )


def _is_in_package(env: Env, row: SkillRow) -> bool:
    """`tidy` works only on the folders at a project's root, such as `.claude/skills/NAME`."""
    return row.scope == Layer.PROJECT and env.project not in Path(row.path).parents[:3]


def _described(copies: Iterable[Copy], pattern: str | None) -> list[str]:
    """Those that say it most often come first."""
    if not pattern:
        return []
    matches = name_filter(f"*{pattern}*" if is_glob(pattern) else pattern)
    found = (copy for copy in copies if matches(copy.skill.description) and not copy.skill.skipped)
    word = pattern.strip("*").casefold()
    ranked = sorted(found, key=lambda copy: -copy.skill.description.casefold().count(word))
    return list(dict.fromkeys(copy.choice_name for copy in ranked))


def _asked_for(pattern: str | None, sets: Sequence[str]) -> str | None:
    return " or ".join(filter(None, (pattern, *(f"the set {name}" for name in sets)))) or None


def skip_reasons(snapshot: Snapshot, copy: Copy) -> Sequence[Finding]:
    """Why a skill is skipped, which is shown even if the config ignores those rules."""
    return graded_findings(copy.skill, snapshot.targets) if copy.skill.skipped else ()


class RowMaker:
    """A damaged scope file or lock leaves its column unknown, and is added to `problems`."""

    def __init__(self, snapshot: Snapshot) -> None:
        self.snapshot = snapshot
        self.problems = [problem for view in snapshot.views for problem in view.warnings]
        self.totals = {view.agent.id: listing_cost(view) for view in snapshot.views}
        self._budgeted = {
            agent: cost.entries
            for agent, cost in self.totals.items()
            if cost and cost.listing.budget
        }
        self._offered_names = {
            view.agent.id: {it.choice_name for it in view.copies.values() if it.verdict in OFFERED}
            for view in snapshot.views
        }
        self.choices: Choices | None = None
        self.managed: Mapping[str, LockedSkill] = {}
        try:
            self.choices = snapshot.choices
        except SkillctlError as error:
            self.problems.append(error)
        try:
            self.managed = snapshot.managed
        except SkillctlError as error:
            self.problems.append(error)

    def row(self, copy: Copy, findings: Sequence[Finding], losers: Sequence[Copy] = ()) -> SkillRow:
        """`losers` are those that an agent's copy shadows; the catalog knows its own."""
        skill, catalog = copy.skill, self.snapshot.catalog
        shadowed_by = None
        if isinstance(copy, AgentCopy):
            shadowed_by = copy.rival if copy.verdict is Verdict.SHADOWED else None
        elif copy is catalog.winners.get(skill.name):
            losers = catalog.shadowed.get(skill.name, ())
        elif copy in catalog.shadowed.get(skill.name, ()):
            shadowed_by = catalog.winners[skill.name].path
        state, withheld = self._state(copy)
        name, verdicts = copy.choice_name, self._verdicts(copy)
        return SkillRow(
            name=name,
            description=skill.description,
            skill=skill,
            path=copy.path,
            real=copy.real,
            scope=copy.place.layer,
            managed=self.managed.get(copy.real),
            state=state,
            withheld=withheld,
            agents=verdicts,
            findings=findings,
            shadows=[
                ShadowedCopy(loser.path, is_identical(copy, loser), self._verdicts(loser))
                for loser in losers
            ],
            shadowed_by=shadowed_by,
            listed={
                agent: entries[copy.real].listed
                for agent, entries in self._budgeted.items()
                if copy.real in entries
            },
            other_copy=tuple(
                agent
                for agent, verdict in verdicts.items()
                if verdict not in LOADED and name in self._offered_names[agent] and not shadowed_by
            ),
        )

    def _state(self, copy: Copy) -> tuple[State | None, bool]:
        """The state, and whether only the project's lack of trust keeps the skill off."""
        if self.choices is None:
            return None, False
        name, project_skill = copy.choice_name, self.snapshot.is_project_skill(copy)
        state = self.choices.state(name, project_skill=project_skill)
        if state.enabled or self.choices.trusted:
            return state, False
        return state, self.choices.withheld(name, project_skill=project_skill)

    def _verdicts(self, copy: Copy) -> dict[str, Verdict]:
        return {view.agent.id: view.verdict(copy.real) for view in self.snapshot.views}

"""`list`: the catalog or one agent's view, with a row for each copy."""

import math
import os
from collections import Counter
from collections.abc import Callable, Collection, Iterable, Iterator, Mapping, Sequence
from itertools import chain
from pathlib import Path
from typing import TYPE_CHECKING, Any, NamedTuple

from skillctl.agents import choice_ids
from skillctl.agents.shared.copies import AgentCopy, Copy
from skillctl.agents.shared.places import Holds, Layer, Place
from skillctl.agents.shared.plugins import Plugin
from skillctl.agents.shared.profile import Profile
from skillctl.agents.shared.verdict import LOADED, OFFERED, Verdict
from skillctl.catalog.budget import Listed, ListingCost, listing_cost, replacing_built_ins
from skillctl.catalog.identical import is_identical
from skillctl.catalog.names import is_glob, name_filter
from skillctl.catalog.sent_twice import SentTwice, sent_twice
from skillctl.catalog.severity import graded_findings
from skillctl.catalog.snapshot import LockedSkill, Snapshot
from skillctl.catalog.views import View
from skillctl.doctor.linter import Linter
from skillctl.env import Env
from skillctl.errors import SkillctlError
from skillctl.install.other_installers import files_to_adopt
from skillctl.settingsfile.files import load_settings
from skillctl.shell import Hint, skillctl_command
from skillctl.skillfile import SKILL_FILE
from skillctl.skillfile.finding import Finding
from skillctl.skillfile.skill import Skill
from skillctl.state.lock import EVERY_AGENT, ForAgents
from skillctl.state.scopes import LASTING, Choices, Scope, State, scope_file

if TYPE_CHECKING:
    from skillctl.catalog.licences import Licence

_MOST_TO_TRY = 10
"""`list` tries a tidy for at most this many repeated skills, since that reads their files."""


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
    """Whether it would be on if the project were trusted."""
    agents: Mapping[str, Verdict]
    findings: Sequence[Finding]
    shadows: Sequence[ShadowedCopy]
    shadowed_by: str | None
    listed: Mapping[str, Listed]
    """What is left of its entry, for each agent that offers it and has a budget."""
    other_copy: tuple[str, ...]
    """The agents that offer another copy of its name in place of this one."""
    plugin: str | None
    """The name of the plugin that it is part of, if the agent puts that before the skill's."""

    agent_states: Mapping[str, State]
    """The agents for which a choice of their own decides, each with the state that it gives."""

    @property
    def installed_for(self) -> ForAgents:
        return self.managed.locked.agents if self.managed else EVERY_AGENT

    @property
    def is_off(self) -> bool:
        return bool(self.state and self.state.scope and not self.state.enabled)

    def is_off_for(self, agent: str) -> bool:
        """Whether a choice or a limit keeps the skill from this agent in particular."""
        own = self.agent_states.get(agent)
        return (own is not None and not own.enabled) or not self.installed_for.includes([agent])

    def findings_here(self) -> list[Finding]:
        """Its findings, without those that only concern agents that the user does not have."""
        if self.skill.skipped or not self.agents:
            return list(self.findings)
        return [
            finding for finding in self.findings if not finding.agents or self.affected_by(finding)
        ]

    def affected_by(self, finding: Finding) -> list[str]:
        """The user's agents that a finding names. A flaw affects only one that reads the file."""
        having = [agent for agent in finding.agents if agent in self.agents]
        skipping = [agent for agent in having if self.agents[agent] is Verdict.SKIPPED]
        return skipping if finding.flaws else having


class PluginRow(NamedTuple):
    """One agent's plugin, with the skills that the agent loads from it."""

    agent: Profile
    path: Path
    record: Plugin | None
    """None if only the folder of its skills is known."""
    skills: Sequence[SkillRow]


class BuiltInRow(NamedTuple):
    name: str
    verdict: Verdict
    tokens: int
    """What it costs while it is on."""


class SkillList(NamedTuple):
    env: Env
    agent: Profile | None
    """Whose view this is; None for the catalog."""
    views: Sequence[View]
    totals: Mapping[str, ListingCost | None]
    """Each agent's total, whatever the pattern."""
    looked_in: Sequence[Path]
    pattern: str | None
    skills: list[SkillRow]
    shadowed: list[SkillRow]
    skipped: list[SkillRow]
    problems: Sequence[SkillctlError]
    untrusted: Sequence[SkillRow] = ()
    unseen: Sequence[SkillRow] = ()
    """The skills that lie in the agent's folders but that it skips, such as past a cap."""
    missing: Sequence[LockedSkill] = ()
    findings: Sequence[Finding] = ()
    """The findings that belong to no skill."""
    plugins: Sequence[PluginRow] = ()
    packages: Sequence[SkillRow] = ()
    """The skills of a monorepo's packages, which are not in the catalog."""
    built_in: Sequence[BuiltInRow] = ()
    sent_twice: Mapping[str, Sequence[SentTwice]] = {}
    """The skills that each agent sends twice."""
    outside_catalog: Mapping[str, Sequence[AgentCopy]] = {}
    """Per agent, the skills that it loads and that have no row."""
    described: Sequence[str] = ()
    """Where no name matches the pattern: the skills whose descriptions do."""
    to_tidy: Mapping[Scope, int] = {}
    """How many skills have several copies, in each scope where `tidy` would merge some."""
    to_adopt: Sequence[tuple[Scope, Path]] = ()
    """Other installers' files, none of whose skills the scope's lock has."""

    def usable(self) -> list[SkillRow]:
        """The catalog's or the agent's skills, then the packages' and the plugins'.

        A plugin's skill that several agents have, each in its own cache, is here once.
        """
        if self.agent:
            return self.skills
        rows = {row.real: row for row in (*self.skills, *self.packages)}
        taken = {row.real for row in (*self.shadowed, *self.skipped)} | rows.keys()
        for row in (row for plugin in self.plugins for row in plugin.skills):
            if row.real not in taken:
                taken.add(row.real)
                rows.setdefault(row.name if row.plugin else row.real, row)
        return list(rows.values())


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
    wanted, copies = _filter(snapshot, pattern, sets), catalog.copies()
    rows = [
        maker.row(copy, by_real.get(copy.real) or skip_reasons(snapshot, copy))
        for copy in copies
        if wanted(copy.skill.name)
    ]
    known = {copy.real for copy in copies}

    def row_of(copy: AgentCopy) -> SkillRow:
        return maker.row(copy, graded_findings(copy.skill, snapshot.targets))

    loaded = {view.agent.id: _loaded(view, wanted) for view in snapshot.views}
    plugins = [
        plugin
        for view in snapshot.views
        for plugin in _plugin_rows(view, loaded[view.agent.id], row_of)
    ]
    packages: dict[str, SkillRow] = {}
    for copy in (copy for own in loaded.values() for copy in own if copy.real not in known):
        if copy.real not in packages and _is_packages_place(snapshot.env, copy.place):
            packages[copy.real] = row_of(copy)
    further = {row.real for plugin in plugins for row in plugin.skills} | packages.keys()
    every = (copy for view in snapshot.views for copy in view.copies.values())
    with_rows = (c for c in every if c.from_plugin or _is_packages_place(snapshot.env, c.place))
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
        plugins=plugins,
        packages=list(packages.values()),
        sent_twice=_sent_twice(snapshot.views, wanted),
        outside_catalog={
            agent: [copy for copy in own if copy.real not in known and copy.real not in further]
            for agent, own in loaded.items()
        },
        described=(
            () if rows or further else _described([*catalog.winners.values(), *with_rows], pattern)
        ),
        to_adopt=[] if pattern or sets else list(_to_adopt(snapshot.env, maker.managed.values())),
    )


def _to_adopt(env: Env, managed: Collection[LockedSkill]) -> Iterator[tuple[Scope, Path]]:
    for scope, project in ((Scope.PROJECT, env.project), (Scope.GLOBAL, None)):
        if project or scope is Scope.GLOBAL:
            lock = {skill.name: skill.locked for skill in managed if skill.scope is scope}
            yield from ((scope, file) for file in files_to_adopt(env, project, lock))


def list_agent_view(
    snapshot: Snapshot, pattern: str | None = None, sets: Sequence[str] = ()
) -> SkillList:
    """What the snapshot's one agent finds, under its own names and descriptions."""
    (view,) = snapshot.views
    maker, wanted = RowMaker(snapshot), _filter(snapshot, pattern, sets)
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
    row_at = {row.real: row for row in rows[Verdict.ON]}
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
        plugins=list(_plugin_rows(view, _loaded(view, wanted), lambda copy: row_at[copy.real])),
        built_in=[row for row in _built_in_rows(view) if wanted(row.name)],
        sent_twice=_sent_twice(snapshot.views, wanted),
        described=() if any(rows.values()) else _described(view.copies.values(), pattern),
    )


def _loaded(view: View, wanted: Callable[[str], bool]) -> list[AgentCopy]:
    return [copy for copy in view.copies.values() if copy.verdict in LOADED and wanted(copy.name)]


def _plugin_rows(
    view: View, loaded: Sequence[AgentCopy], row_of: Callable[[AgentCopy], SkillRow]
) -> Iterator[PluginRow]:
    by_place: dict[Place, list[SkillRow]] = {}
    for copy in (copy for copy in loaded if copy.from_plugin):
        by_place.setdefault(copy.place, []).append(row_of(copy))
    for plugin in view.plugins:
        places = plugin.places if plugin.enabled else ()
        rows = [row for place in places for row in by_place.pop(place, ())]
        yield PluginRow(view.agent, plugin.root, plugin, rows)
    for place, rows in by_place.items():
        yield PluginRow(view.agent, place.path, None, rows)


def _is_packages_place(env: Env, place: Place) -> bool:
    """Whether a place is a package's, such as `packages/web/.claude/skills`.

    It is not if the agent is started in that package.
    """
    if place.layer is not Layer.PROJECT or place.holds is not Holds.SKILLS:
        return False
    package = place.path.parent.parent
    return env.project in package.parents and not env.cwd.is_relative_to(package)


def _built_in_rows(view: View) -> list[BuiltInRow]:
    if not (built_ins := view.agent.built_ins):
        return []
    try:
        skills = built_ins.skills(view.env, load_settings)
    except SkillctlError:
        return []  # The view's problems name the damaged settings file.
    replaced = dict.fromkeys(replacing_built_ins(view), Verdict.SHADOWED)
    return [
        BuiltInRow(name, replaced.get(name, Verdict.ON) if enabled else Verdict.OFF, tokens)
        for name, enabled, tokens in skills
    ]


def _sent_twice(views: Sequence[View], wanted: Callable[[str], bool]) -> dict[str, list[SentTwice]]:
    return {
        view.agent.id: [
            pair for pair in sent_twice(view) if wanted(pair.kept.name) or wanted(pair.spare.name)
        ]
        for view in views
    }


def read_licences(found: SkillList) -> "dict[str, Licence]":
    """Each row's licence, by real folder. Only JSON has them, since each folder must be read."""
    from skillctl.catalog.licences import licence_in_folder

    parts = found.skills, found.shadowed, found.skipped, found.untrusted, found.unseen
    rows = chain(*parts, found.packages, *(plugin.skills for plugin in found.plugins))
    return {
        row.real: licence_in_folder(
            row.skill, row.real, row.managed.locked.source_licence if row.managed else None
        )
        for row in rows
    }


def with_tidy_advice(snapshot: Snapshot, found: SkillList) -> SkillList:
    """Fill in `to_tidy`. This runs git, but only if a skill has several copies in one scope."""
    copies = Counter((row.scope, row.name) for row in (*found.skills, *found.shadowed))
    # The copies that a teammate's `add --copy` has committed stand in for links.
    as_links = {
        row.name
        for row in found.skills
        if row.managed and all(shadow.identical for shadow in row.shadows)
    }
    repeated = [key for key, count in copies.items() if count > 1 and key[1] not in as_links]
    counts = {}
    for layer, scope in ((Layer.PROJECT, Scope.PROJECT), (Layer.USER, Scope.GLOBAL)):
        if names := sorted(name for where, name in repeated if where == layer):
            from skillctl.operations.tidy import would_merge  # Slow to load.

            tried = names[:: math.ceil(len(names) / _MOST_TO_TRY)]
            if would_merge(snapshot, scope, tried):
                counts[scope] = len(names)
    return found._replace(to_tidy=counts)


def _described(copies: Iterable[Copy], pattern: str | None) -> list[str]:
    """The skills whose descriptions match the pattern. Those with the most matches come first."""
    if not pattern:
        return []
    matches = name_filter(f"*{pattern}*" if is_glob(pattern) else pattern)
    found = (copy for copy in copies if matches(copy.skill.description) and not copy.skill.skipped)
    word = pattern.strip("*").casefold()
    ranked = sorted(found, key=lambda copy: -copy.skill.description.casefold().count(word))
    return list(dict.fromkeys(copy.choice_name for copy in ranked))


def _filter(snapshot: Snapshot, pattern: str | None, sets: Sequence[str]) -> Callable[[str], bool]:
    members = list(snapshot.config.members(sets))
    if pattern:
        from skillctl.install.by_source import names_from_source  # A plain `list` does not need it.

        members += names_from_source(snapshot.env, pattern)
    return name_filter(pattern, members)


def _asked_for(pattern: str | None, sets: Sequence[str]) -> str | None:
    return " or ".join(filter(None, (pattern, *(f"the set {name}" for name in sets)))) or None


def skip_reasons(snapshot: Snapshot, copy: Copy) -> Sequence[Finding]:
    """Why a skill is skipped, which is shown even if the config ignores those rules."""
    return graded_findings(copy.skill, snapshot.targets) if copy.skill.skipped else ()


def _mistyped_choices(snapshot: Snapshot) -> Iterator[SkillctlError]:
    """Choices that miss a skill only by case, spaces or punctuation, as a hand-typed one may."""
    by_name = snapshot.choices.by_name
    if not (unknown := by_name.keys() - snapshot.catalog.winners.keys()):
        return
    of_agents = (copy.choice_name for view in snapshot.views for copy in view.copies.values())
    names = {*snapshot.catalog.winners, *of_agents}
    by_letters = {_letters(name): name for name in sorted(names)}
    for typed in sorted(unknown - names):
        for key, enabled in by_name[typed].items():
            if key.scope in LASTING and (name := by_letters.get(_letters(typed))):
                file = snapshot.env.shorten(scope_file(snapshot.env, key.scope))
                choice = "on" if enabled else "off"
                message = f'"{typed}" under "{choice}" in {file} matches no skill'
                sync = skillctl_command("sync", flags=[f"--{key.scope}"])
                hint = Hint(f'write "{name}" there, then run ', sync)
                yield SkillctlError("unknown-skill", message, hint)


def _letters(name: str) -> str:
    return "".join(filter(str.isalnum, name)).casefold()


class RowMaker:
    """Makes the rows.

    A damaged scope file or lock leaves its column unknown, and is added to `problems`.
    """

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
            view.agent.id: {
                copy.choice_name for copy in view.copies.values() if copy.verdict in OFFERED
            }
            for view in snapshot.views
        }
        is_for_one = snapshot.named_agents and len(snapshot.agents) == 1
        self._ids_of_named = choice_ids(snapshot.agents[0]) if is_for_one else frozenset()
        self.choices: Choices | None = None
        self.managed: Mapping[str, LockedSkill] = {}
        try:
            self.choices = snapshot.choices
            self.problems += _mistyped_choices(snapshot)
        except SkillctlError as error:
            self.problems.append(error)
        try:
            self.managed = snapshot.managed
        except SkillctlError as error:
            self.problems.append(error)

    def row(self, copy: Copy, findings: Sequence[Finding], losers: Sequence[Copy] = ()) -> SkillRow:
        """A copy's row. For an agent's copy, `losers` are the copies that it shadows."""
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
        reals = {view.agent.id: view.real_of(copy) for view in self.snapshot.views}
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
                agent: entries[reals[agent]].listed
                for agent, entries in self._budgeted.items()
                if reals[agent] in entries
            },
            other_copy=tuple(
                agent
                for agent, verdict in verdicts.items()
                if verdict not in LOADED and name in self._offered_names[agent] and not shadowed_by
            ),
            plugin=copy.place.namespace or None,
            agent_states=self._agent_states(copy),
        )

    def _state(self, copy: Copy) -> tuple[State | None, bool]:
        """The state, and whether only the project's lack of trust keeps the skill off."""
        if self.choices is None:
            return None, False
        name, project_skill = copy.choice_name, self.snapshot.is_project_skill(copy)
        ids = self._ids_of_named
        state = self.choices.state(name, ids, project_skill=project_skill)
        if state.enabled or self.choices.trusted:
            return state, False
        return state, self.choices.withheld(name, ids, project_skill=project_skill)

    def _agent_states(self, copy: Copy) -> dict[str, State]:
        choices, name = self.choices, copy.choice_name
        if choices is None or name not in choices.by_name:
            return {}
        own = self.snapshot.is_project_skill(copy)
        agents = sorted({key.agent for key in choices.about(name) if key.agent})
        deciding = {agent: choices.deciding(name, [agent], project_skill=own) for agent in agents}
        return {
            agent: State(choices.made[key], key.scope)
            for agent, key in deciding.items()
            if key and key.agent
        }

    def _verdicts(self, copy: Copy) -> dict[str, Verdict]:
        return {view.agent.id: view.verdict(view.real_of(copy)) for view in self.snapshot.views}

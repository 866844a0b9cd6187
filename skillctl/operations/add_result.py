"""The result of `add`: a summary of each skill, what the listings cost, and the warnings."""

from collections.abc import Iterator, Mapping, Sequence
from dataclasses import dataclass, field, replace
from typing import NamedTuple

from skillctl.agents import AGENTS
from skillctl.agents.shared.verdict import LOADED, Reason, Verdict
from skillctl.catalog.budget import ListingCost, fit_command, listing_cost
from skillctl.catalog.capabilities import Capabilities
from skillctl.catalog.licences import Licence
from skillctl.catalog.reasons import explain
from skillctl.catalog.severity import graded_findings
from skillctl.catalog.snapshot import Snapshot
from skillctl.catalog.views import View
from skillctl.doctor.linter import Linter
from skillctl.doctor.rule import merge_problems
from skillctl.doctor.rules.files import size_problems, skill_size
from skillctl.doctor.settings import load_settings
from skillctl.errors import SkillctlError
from skillctl.install.new_skills import add_command
from skillctl.install.report import (
    Condition,
    InstallResult,
)
from skillctl.shell import Hint
from skillctl.skillfile import SKILL_FILE
from skillctl.skillfile.finding import Finding
from skillctl.skillfile.skill import Skill
from skillctl.sources import Source
from skillctl.sources.manifests import Plugin
from skillctl.sources.needs import NeedFinder
from skillctl.sources.selection import SelectedSkill, Selection
from skillctl.state.scopes import NewChoices
from skillctl.state.target import Target
from skillctl.words import first_few

_MISSING = "missing-skill"


@dataclass(frozen=True)
class AddedSkill:
    """What one added skill holds, and who loads it. A dry run cannot know who would."""

    skill: Skill
    capabilities: Capabilities
    licence: Licence
    needs: Sequence[str]
    findings: Sequence[Finding]
    reasons: Mapping[str, Reason] = field(default_factory=dict)
    """Why each agent loads it or not, by the agent's id."""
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


class PluginParts(NamedTuple):
    """What the added skills' plugins hold, since a skill may rely on the rest of them."""

    larger: Sequence[Plugin]
    """The plugins that have more than skills."""
    dependent: Sequence[str]
    """The skills that use their plugin's files."""
    to_install: Sequence[str]
    """The ids of the plugins that are worth installing whole."""


@dataclass(frozen=True, kw_only=True)
class AddResult(InstallResult):
    source: Source
    selection: Selection
    summaries: Mapping[str, AddedSkill]
    """The summary of each skill, by name."""
    totals: Sequence[ListingCostChange]
    missing: Mapping[str, Sequence[str]]
    """Each needed skill that the scope lacks, with those that need it."""
    missing_in_source: Sequence[str]
    beside_plugins: NewChoices
    """The offs that keep a skill from an agent that has it from a plugin."""
    duplicates: Sequence[SkillctlError]
    """Warnings about the skills that an agent has from a plugin too."""
    shown: Mapping[str, AddedSkill] | None = None
    """The summaries that the user saw before agreeing, if there was a question."""

    @property
    def was_asked(self) -> bool:
        return self.shown is not None

    @property
    def errors(self) -> list[SkillctlError]:
        return [*self.selection.failures(str(self.source)), *super().errors]

    @property
    def warnings_to_ask_with(self) -> list[SkillctlError]:
        """The warnings for the question.

        The user has just declined the source's needed skills, so those are left out.
        """
        found = [*self.selection.warnings, *_absent_need_warnings(self), *_budget_warnings(self)]
        return [*found, *self.duplicates]

    @property
    def closing_warnings(self) -> list[SkillctlError]:
        found = [*self.selection.warnings, *_need_warnings(self), *_budget_warnings(self)]
        return [*found, *self.duplicates, *filter(None, [self.source.address_warning])]

    @property
    def unseen_warnings(self) -> list[SkillctlError]:
        asked_with = (*self.selection.warnings, *_budget_warnings(self)) if self.was_asked else ()
        seen = {warning.message for warning in asked_with}
        return [warning for warning in self.closing_warnings if warning.message not in seen]

    def has_from_plugin(self, agent: str, name: str) -> bool:
        own = self.summaries[name].skill.name
        return any((key.name, key.agent) == (own, agent) for key in self.beside_plugins)

    def met_needs(self, name: str) -> list[str]:
        """The needs that are met.

        A missing one is left to the closing warning, which has a command.
        """
        return [need for need in self.summaries[name].needs if need not in self.missing]

    def findings_to_show(self, name: str) -> list[Finding]:
        """A skill's findings, except those in a closing warning or in the question."""
        seen = {finding.message for finding in self.shown[name].findings} if self.shown else set()
        findings = (
            finding for finding in self.summaries[name].findings if finding.message not in seen
        )
        return [finding for finding in findings if not (finding.rule == _MISSING and self.missing)]

    @property
    def plugin_parts(self) -> PluginParts:
        skills = [chosen.found for chosen in self.selection.selected]
        dependent = [found for found in skills if found.uses_plugin_files]
        plugins = {found.plugin for found in skills if found.plugin}
        larger = sorted(plugin for plugin in plugins if plugin.other_parts)
        wanted = sorted({found.plugin for found in dependent if found.plugin}) or larger[:1]
        ids = [f"{plugin.name}@{plugin.marketplace}" for plugin in wanted if plugin.marketplace]
        return PluginParts(larger, [found.name for found in dependent], ids)


def summarise(
    snapshot: Snapshot, target: Target, chosen: SelectedSkill, finder: NeedFinder
) -> AddedSkill:
    """What is known of a skill before it is written."""
    found, contents = chosen
    file = str(target.folder / found.name / SKILL_FILE)
    findings = [
        replace(finding, path=file) for finding in graded_findings(found.skill, snapshot.targets)
    ]
    sizes = {path: contents.tree.size(real) for path, real in contents.files.items()}
    is_root = bool(contents.tree.commit) and not found.path
    for problem in size_problems(file, sizes, is_root=is_root):
        if skill_size.id not in load_settings(snapshot).ignored_at(file):
            findings.append(merge_problems(skill_size, [problem]))
    capabilities = contents.capabilities(found.skill)
    licence = contents.licence(found.skill)
    return AddedSkill(found.skill, capabilities, licence, finder.needs_of(found), findings)


def reported_views(snapshot: Snapshot) -> Sequence[View]:
    """The views to report on. An agent that `--agent` leaves out may still load a skill."""
    if snapshot.named_agents:
        return list(map(snapshot.view, snapshot.every_agent))
    return snapshot.views


def listing_cost_changes(before: Sequence[View], after: Sequence[View]) -> list[ListingCostChange]:
    earlier = {view.agent.id: listing_cost(view) for view in before}
    pairs = ((view.agent.id, earlier.get(view.agent.id), listing_cost(view)) for view in after)
    return [ListingCostChange(agent, old, new) for agent, old, new in pairs if old and new]


def as_installed(
    snapshot: Snapshot, result: InstallResult, summaries: Mapping[str, AddedSkill]
) -> Iterator[tuple[str, AddedSkill]]:
    linter, views = Linter(snapshot), reported_views(snapshot)
    for report in result.skills:
        if report.status is Condition.FAILED:
            yield report.name, summaries[report.name]
            continue
        path = str(result.target.folder / report.name)
        real = snapshot.cache.real(path)
        skill = snapshot.cache.skill(path, real)
        # An agent that was given a copy loads that, and a skill does not shadow its own copies.
        own = [real, *(snapshot.cache.real(str(link)) for link in report.link_paths)]
        reasons = {}
        for view in views:
            loaded = next((place for place in own if view.verdict(place) in LOADED), real)
            reasons[view.agent.id] = explain(view, path, loaded)
        summary = replace(
            summaries[report.name], skill=skill, findings=linter.check_skill(skill), reasons=reasons
        )

        winner = snapshot.catalog.winners.get(skill.name)
        if winner and winner.real not in own:
            yield report.name, replace(summary, shadowed_by=winner.path)
        else:
            losers = snapshot.catalog.shadowed.get(skill.name, ())
            shadows = tuple(copy.path for copy in losers if copy.real not in own)
            yield report.name, replace(summary, shadows=shadows)


def _budget_warnings(result: AddResult) -> Iterator[SkillctlError]:
    for agent, _, cost in (total for total in result.totals if total.passes_budget):
        verb = "would be" if result.dry_run else "is"
        message = f"{agent} {verb} past its budget ({cost.demand}): {cost.listing.overflow}"
        fit = fit_command(AGENTS[agent])
        hint = Hint("take fewer skills, or make room with ", fit) if fit else "take fewer skills"
        yield SkillctlError("over-budget", message, hint)


def _need_warnings(result: AddResult) -> Iterator[SkillctlError]:
    if names := result.missing_in_source:
        hint = Hint(add_command(result.target, result.source, names, "--with-needed"))
        yield SkillctlError(_MISSING, f"needed, but not installed: {_needs(result, names)}", hint)
    yield from _absent_need_warnings(result)


def _absent_need_warnings(result: AddResult) -> Iterator[SkillctlError]:
    if absent := [name for name in result.missing if name not in result.missing_in_source]:
        yield SkillctlError(_MISSING, f"needed, but not in this source: {_needs(result, absent)}")


def _needs(result: AddResult, names: Sequence[str]) -> str:
    by_users: dict[str, list[str]] = {}
    for name in names:
        by_users.setdefault(first_few(result.missing[name], 2), []).append(name)
    return "; ".join(f"{', '.join(needed)} (for {users})" for users, needed in by_users.items())

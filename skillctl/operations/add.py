"""`add` and `add --list`."""

import os
from collections.abc import Callable, Container, Iterator, Mapping, Sequence
from contextlib import suppress
from dataclasses import dataclass, field, replace
from functools import partial
from typing import NamedTuple

from skillctl.agents import AGENTS, choice_ids
from skillctl.agents.shared.profile import Profile
from skillctl.agents.shared.verdict import LOADED, Reason, Verdict
from skillctl.catalog.budget import ListingCost, fit_command, listing_cost
from skillctl.catalog.capabilities import Capabilities
from skillctl.catalog.licences import Licence
from skillctl.catalog.reasons import explain
from skillctl.catalog.severity import graded_findings
from skillctl.catalog.snapshot import Snapshot
from skillctl.catalog.views import View
from skillctl.changes.preview import planned_views
from skillctl.changes.steps import NewFolder, Plan
from skillctl.config import EVERY_SKILL
from skillctl.doctor.linter import Linter
from skillctl.doctor.rule import merge_problems
from skillctl.doctor.rules.files import size_problems, skill_size
from skillctl.doctor.settings import load_settings
from skillctl.env import Env
from skillctl.errors import USAGE, SkillctlError, from_os_error
from skillctl.files.edits import (
    lost_execute_bits,
)
from skillctl.files.ignored import ignored_among
from skillctl.install.agent_links import LinkOptions, with_links
from skillctl.install.editable import link_report, require_folder
from skillctl.install.fetch import FetchedSkill, fetch_skill
from skillctl.install.follows import (
    Followed,
    arrived,
    config_plan,
    follow_of,
    keeping_arrived,
    new_table,
    read_follows,
    wanting,
)
from skillctl.install.installed import Installed
from skillctl.install.new_skills import add_command
from skillctl.install.patches.merge import with_locked_patch
from skillctl.install.planning import placing, with_execute_bits
from skillctl.install.plugin_duplicates import duplicate_warnings, off_beside_plugins
from skillctl.install.private import (
    in_the_way,
    in_the_way_error,
    new_folder,
    private_remarks,
)
from skillctl.install.report import (
    Action,
    Condition,
    InstallResult,
    SkillReport,
    no_change,
)
from skillctl.operations.installing import (
    Ask,
    InstallOptions,
    keeping_choices,
    prepare,
    run_install,
)
from skillctl.shell import Hint
from skillctl.skillfile import SKILL_FILE
from skillctl.skillfile.finding import Finding
from skillctl.skillfile.renaming import require_name
from skillctl.skillfile.skill import Skill
from skillctl.sources import Fetcher, Source, SourceTree, open_typed, parse_source
from skillctl.sources.contents import FileRemark, SkillContents, prefetch_all
from skillctl.sources.index import FoundSkill, SourceIndex, read_index
from skillctl.sources.manifests import Plugin
from skillctl.sources.needs import NeedFinder
from skillctl.sources.selection import SelectedSkill, Selection, renamed, select
from skillctl.state.lock import EVERY_AGENT, NO_AGENT, ForAgents, LockEntry
from skillctl.state.scopes import NewChoices, Scope, load_choices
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


@dataclass(frozen=True)
class SourceListing:
    """The skills that a source offers."""

    env: Env
    source: Source
    commit: str | None
    selection: Selection
    needs: Mapping[str, Sequence[str]]
    version: str | None = None

    @property
    def errors(self) -> list[SkillctlError]:
        return self.selection.failures(str(self.source))


class AddRequest(NamedTuple):
    address: str
    patterns: Sequence[str] = ()
    ref: str | None = None
    with_needed: bool = False
    link: bool = False
    """Link each skill's folder in place of copying it."""
    all_agents: bool = False
    """Give the skills to every agent, even those that were installed for only some."""
    exclude: Sequence[str] = ()
    new_name: str | None = None
    """Install the one selected skill under this name."""
    take_all: bool = False
    """Take every skill that the source publishes, with no question which."""
    follow: bool = False
    """Write a `[[follow]]` table, so that `update` takes and drops skills as the source does."""


class AddQuestions(NamedTuple):
    """What a person at a terminal is asked, in this order."""

    pick: Callable[[Sequence[SelectedSkill]], list[SelectedSkill]]
    take_needed: Callable[[Mapping[str, Sequence[str]]], bool]
    agree: Callable[[AddResult], None]
    """Gets the result of a dry run, and raises unless they agree."""


def add_skills(
    snapshot: Snapshot,
    request: AddRequest,
    options: InstallOptions,
    *,
    fetcher: Fetcher,
    ask: Ask,
    questions: AddQuestions | None = None,
) -> AddResult:
    """Install the skills that the patterns match, or all.

    Without `questions` it only asks before it replaces something.
    """
    env = snapshot.env
    source = parse_source(env, request.address, request.ref)
    if request.link:
        require_folder(source)
    if request.new_name is not None:
        require_name(request.new_name)
    snapshot.validate()
    usual_scope = Scope.PROJECT if source.is_for_projects else Scope.GLOBAL
    target = Target(env, options.scope or usual_scope)
    prepare(target, options)
    # A damaged file stops the command here, before the download.
    lock = target.read_lock()
    load_settings(snapshot)
    load_choices(env)
    earlier = _followed_already(snapshot, target, source, request)
    if earlier and source.ref is None and request.ref is None:
        source = source.at_ref(earlier.source.ref)
    if earlier and not (request.patterns or source.skill or source.path):
        table = earlier.table
        patterns = () if EVERY_SKILL in table.skills else table.skills
        request = request._replace(patterns=patterns, exclude=(*table.exclude, *request.exclude))

    with open_typed(source, fetcher.for_scope(target)) as tree:
        address = tree.source.recorded_address(target.project)
        locked = {entry.path for entry in lock.values() if entry.source == address}
        index, selection = _select(tree, request, locked, to_take=True)
        finder = NeedFinder(index, _installed_names(snapshot, target))
        offered = [found for found, _ in selection.selected]
        selection = _ask_for_selection(selection, finder, questions, request)
        followed = earlier
        if request.follow:
            followed = _to_follow(
                snapshot, target, tree.source, request, earlier, offered, selection
            )
        fetched = fetch_selected(target, tree, selection)
        before, missing = _views(snapshot), finder.missing(selection)
        summaries = {
            chosen.found.name: summarise(snapshot, target, chosen, finder)
            for chosen in selection.selected
        }
        from_source = partial(
            AddResult,
            source=tree.source,
            selection=selection,
            missing=missing,
            missing_in_source=finder.in_source(missing),
        )

        def kept_off(reports: Sequence[SkillReport]) -> NewChoices:
            skills = {name: summary.skill for name, summary in summaries.items()}
            return {} if options.no_agents else off_beside_plugins(snapshot, reports, skills)

        def compared(result: InstallResult, after: Sequence[View]) -> AddResult:
            made = kept_off(result.skills)
            return from_source(
                **result.fields,
                summaries=summaries,
                beside_plugins=made,
                totals=_total_changes(before, after),
                duplicates=list(duplicate_warnings(before, after, made)),
            )

        def planned(result: InstallResult) -> AddResult:
            agents = [view.agent for view in before]
            return compared(result, planned_views(snapshot, result.plan, agents))

        def edit_config(installed: Installed, reports: Sequence[SkillReport]) -> Plan:
            if not (request.follow and followed and (added := arrived(reports))):
                return keeping_arrived(installed, reports)
            # Installed skills stay in the table unless excluded. One that a pattern matched needs
            # no name.
            own = followed.skills_in(installed.lock) if not earlier else {}
            kept = {n: entry for n, entry in own.items() if not followed.excludes(n, entry)} | added
            matched = {found.path or "." for found in offered} if not earlier else ()
            more = {name: entry for name, entry in kept.items() if entry.path not in matched}
            return config_plan(target, [(earlier and earlier.table, wanting(followed, more))])

        run = partial(
            run_install,
            target,
            lambda installed: plan_add(
                snapshot, installed, fetched, request, options.links(snapshot), followed
            ),
            keeping_choices(snapshot, target, options, made=kept_off, trust=True),
            options,
            edit_config=edit_config,
        )
        if questions:
            result = run(lambda planning: questions.agree(planned(planning)), _writes)
        else:
            result = run(ask)
        _note_wider_skills(snapshot, result, options)
        if options.dry_run:
            return planned(result)
    now = snapshot.refreshed()
    return replace(
        compared(result, _views(now)),
        summaries=dict(as_installed(now, result, summaries)),
        shown=summaries if questions and _writes(result) else None,
    )


def _followed_already(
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


def _to_follow(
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


def _words(patterns: Sequence[str]) -> list[str]:
    return [word.strip() for pattern in patterns for word in pattern.split(",") if word.strip()]


def _note_wider_skills(snapshot: Snapshot, result: InstallResult, options: InstallOptions) -> None:
    """`--agent` does not take a skill from the agents that already have it."""
    names = [report.name for report in result.skills if report.after and report.agents.only is None]
    if names and snapshot.named_agents:
        message = f"{first_few(names)} had been added for other agents too, who lose nothing"
        remove = result.target.command("remove", names[0], "--agent", "ID")
        options.notify("note", message, Hint(remove, " takes it from one"))


def list_source(snapshot: Snapshot, request: AddRequest, fetcher: Fetcher) -> SourceListing:
    source = parse_source(snapshot.env, request.address, request.ref)
    snapshot.validate()
    with open_typed(source, fetcher._replace(only_lists=True)) as tree:
        index, selection = _select(tree, request, to_take=False)
        finder = NeedFinder(index, installed=())
        selection = _ask_for_selection(selection, finder, None, request)
        needs = {found.name: finder.needs_of(found) for found, _ in selection.selected}
        return SourceListing(snapshot.env, tree.source, tree.commit, selection, needs, tree.version)


def _select(
    tree: SourceTree, request: AddRequest, locked: Container[str] = (), *, to_take: bool
) -> tuple[SourceIndex, Selection]:
    named = [tree.source.skill, *request.patterns] if tree.source.skill else request.patterns
    index = read_index(tree, tree.source.path, to_take=to_take and not named)
    return index, select(index, named, locked, exclude=request.exclude)


def _ask_for_selection(
    selection: Selection, finder: NeedFinder, questions: AddQuestions | None, request: AddRequest
) -> Selection:
    """Narrow the selection to what the user picks, then widen it by what that needs."""
    if questions and not (selection.named or request.take_all) and len(selection.selected) > 1:
        selection = replace(selection, selected=questions.pick(selection.selected))
    if request.new_name:
        selection = renamed(selection, request.new_name)
    with_needed = request.with_needed
    if questions and not with_needed:
        missing = finder.missing(selection)
        if in_source := {
            name: missing[name] for name in finder.in_source(missing.keys() - selection.excluded)
        }:
            with_needed = questions.take_needed(in_source)
    return finder.with_needed(selection) if with_needed else selection


def _installed_names(snapshot: Snapshot, target: Target) -> set[str]:
    """The names of the scope's own skills.

    A teammate lacks your global skills, and your other projects lack this project's.
    """
    return {
        name
        for copy in snapshot.catalog.copies()
        if snapshot.is_project_skill(copy) == bool(target.project) and not copy.skill.skipped
        for name in (copy.skill.name, os.path.basename(copy.path))
    }


def _writes(result: InstallResult) -> bool:
    return any(report.writes for report in result.skills)


def fetch_selected(target: Target, tree: SourceTree, selection: Selection) -> list[FetchedSkill]:
    """Fetch and hash the selected skills. One that cannot be taken moves to `left_out`."""
    prefetch_all(tree, (chosen.contents for chosen in selection.selected))
    fetched = []
    for chosen in list(selection.selected):
        found, contents = chosen
        try:
            fetched.append(fetch_skill(target, found.name, contents))
        except (SkillctlError, PermissionError) as error:
            selection.selected.remove(chosen)
            selection.leave(found, from_os_error(error))
    return fetched


def plan_add(
    snapshot: Snapshot,
    installed: Installed,
    fetched: Sequence[FetchedSkill],
    request: AddRequest,
    link_options: LinkOptions,
    followed: Followed | None = None,
) -> list[SkillReport]:
    lock, plan_one = installed.lock, _as_link if request.link else _as_copy
    named = snapshot.agents if snapshot.named_agents else ()
    reports = []
    for new in fetched:
        report = plan_one(installed, new, before := lock.get(new.name))
        agents = EVERY_AGENT if request.all_agents else _agents_after(before, new.locked, named)
        if followed:
            agents = followed.agents_for(None if named or request.all_agents else before)
        if report.status is Condition.UNCHANGED and agents != report.agents:
            report = replace(report, status=Action.RECORDED)
        is_failed = report.status is Condition.FAILED
        reports.append(report if is_failed else replace(report, new_agents=agents))
    return with_links(installed, reports, link_options)


def _agents_after(before: LockEntry | None, new: LockEntry, named: Sequence[Profile]) -> ForAgents:
    """The agents that a skill will be for.

    Adding it again adds the named agents, and drops none.
    """
    agents = before.agents if before else EVERY_AGENT
    if named and not (before and before.source == new.source):
        agents = NO_AGENT
    for agent in named:
        agents = agents.adding(agent.id, choice_ids(agent))
    return agents


def _as_link(installed: Installed, new: FetchedSkill, before: LockEntry | None) -> SkillReport:
    """Plan a linked skill. Its entry records no files, since they are meant to change."""
    after = LockEntry(new.locked.source, None, None, new.locked.path, {}, is_link=True)
    return link_report(installed, new.name, before, after)


def _as_copy(installed: Installed, new: FetchedSkill, before: LockEntry | None) -> SkillReport:
    target = installed.target
    if before and before.patch and not before.unpatched.changes_to(new.locked):
        with suppress(SkillctlError):  # A patch that cannot be used is dropped, as the plan says.
            new = with_locked_patch(target, new, before)
    name, contents, after = new.name, new.contents, new.locked
    destination = target.folder / name
    remarks = (*contents.remarks, *(_never_committed(contents) if target.project else ()))
    report = SkillReport(name, Action.INSTALLED, before, after, remarks=remarks)
    if not installed.is_present(name):
        return placing(installed, report, NewFolder(), contents.as_files())
    old = installed.skill(name, before) if before else None
    edits = old.local_edits if old else None
    is_same = before is not None and not before.changes_to(after)
    # Differing hashes may be a fix of line ends, which a comparison with the disk would miss.
    is_new_release = before and not edits and not is_same
    if is_new_release or installed.skill(name, after).edits:
        folder = NewFolder()
        # Private files may hold secrets, so they are carried over only within one source.
        if old and old.version.source == after.source:
            if displaced := in_the_way(old, after):
                return no_change(name, Condition.FAILED, before, in_the_way_error(name, displaced))
            folder = new_folder(old, after.files)
            remarks += private_remarks(old, after, ())
        elif old:
            reason = "yours is private and goes to the trash, since this is another source"
            remarks += tuple(FileRemark(path, reason) for path in old.private)
        report = replace(report, status=Action.REPLACED, edits=edits, remarks=remarks)
        return placing(installed, report, folder, contents.as_files())
    report = with_execute_bits(target, report, lost_execute_bits(destination, after.skill_files))
    if before and is_same and before.has_origin_of(after):
        status = Action.REPAIRED if report.sets_execute_bits else Condition.UNCHANGED
        return replace(report, status=status, after=before)
    return replace(report, status=Action.RECORDED)


def _never_committed(contents: SkillContents) -> list[FileRemark]:
    """A remark if the skill's own `.gitignore` names its files, which a clone would then lack."""
    ignored = sorted(ignored_among(None, contents.files, contents.read_if_present))
    reason = f"its own .gitignore names {first_few(ignored, 3)}, which a clone gets from sync"
    return [FileRemark(".", reason)] if ignored else []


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


def _views(snapshot: Snapshot) -> Sequence[View]:
    """The views to report on. An agent that `--agent` leaves out may still load a skill."""
    if snapshot.named_agents:
        return list(map(snapshot.view, snapshot.every_agent))
    return snapshot.views


def _total_changes(before: Sequence[View], after: Sequence[View]) -> list[ListingCostChange]:
    earlier = {view.agent.id: listing_cost(view) for view in before}
    pairs = ((view.agent.id, earlier.get(view.agent.id), listing_cost(view)) for view in after)
    return [ListingCostChange(agent, old, new) for agent, old, new in pairs if old and new]


def as_installed(
    snapshot: Snapshot, result: InstallResult, summaries: Mapping[str, AddedSkill]
) -> Iterator[tuple[str, AddedSkill]]:
    linter, views = Linter(snapshot), _views(snapshot)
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

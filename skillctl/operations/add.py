"""`add` and `add --list`: open the source, select its skills, and run the plan."""

import os
from collections.abc import Callable, Container, Mapping, Sequence
from dataclasses import dataclass, replace
from functools import partial
from typing import NamedTuple

from skillctl.catalog.snapshot import Snapshot
from skillctl.catalog.views import View
from skillctl.changes.preview import planned_views
from skillctl.changes.steps import Plan
from skillctl.doctor.settings import load_settings
from skillctl.env import Env
from skillctl.errors import SkillctlError
from skillctl.install.adding import AddRequest, fetch_selected, plan_add
from skillctl.install.editable import require_folder
from skillctl.install.follows import (
    arrived,
    keeping_arrived,
)
from skillctl.install.installed import Installed
from skillctl.install.plugin_duplicates import duplicate_warnings, off_beside_plugins
from skillctl.install.report import (
    InstallResult,
    SkillReport,
)
from skillctl.operations.add_follow import as_followed, follow_plan, followed_already, to_follow
from skillctl.operations.add_result import (
    AddResult,
    as_installed,
    listing_cost_changes,
    reported_views,
    summarise,
)
from skillctl.operations.installing import (
    Ask,
    InstallOptions,
    keeping_choices,
    prepare,
    run_install,
)
from skillctl.shell import Hint
from skillctl.skillfile.renaming import require_name
from skillctl.sources import Fetcher, Source, SourceTree, open_typed, parse_source
from skillctl.sources.index import SourceIndex, read_index
from skillctl.sources.needs import NeedFinder
from skillctl.sources.selection import SelectedSkill, Selection, renamed, select
from skillctl.state.scopes import NewChoices, Scope, load_choices
from skillctl.state.target import Target
from skillctl.words import first_few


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
    earlier = followed_already(snapshot, target, source, request)
    if earlier:
        source, request = as_followed(earlier, source, request)

    with open_typed(source, fetcher.for_scope(target)) as tree:
        address = tree.source.recorded_address(target.project)
        locked = {entry.path for entry in lock.values() if entry.source == address}
        index, selection = _select(tree, request, locked, to_take=True)
        finder = NeedFinder(index, _installed_names(snapshot, target))
        offered = [found for found, _ in selection.selected]
        selection = _ask_for_selection(selection, finder, questions, request)
        followed = earlier
        if request.follow:
            followed = to_follow(
                snapshot, target, tree.source, request, earlier, offered, selection
            )
        fetched = fetch_selected(target, tree, selection)
        before, missing = reported_views(snapshot), finder.missing(selection)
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
                totals=listing_cost_changes(before, after),
                duplicates=list(duplicate_warnings(before, after, made)),
            )

        def planned(result: InstallResult) -> AddResult:
            agents = [view.agent for view in before]
            return compared(result, planned_views(snapshot, result.plan, agents))

        def edit_config(installed: Installed, reports: Sequence[SkillReport]) -> Plan:
            if request.follow and followed and (added := arrived(reports)):
                return follow_plan(installed, followed, earlier, offered, added)
            return keeping_arrived(installed, reports)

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
        compared(result, reported_views(now)),
        summaries=dict(as_installed(now, result, summaries)),
        shown=summaries if questions and _writes(result) else None,
    )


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

"""`add` and `add --list`."""

import os
from collections.abc import Callable, Container, Mapping, Sequence
from dataclasses import dataclass, replace
from typing import NamedTuple

from skillctl.catalog.snapshot import Snapshot
from skillctl.doctor.settings import load_settings
from skillctl.env import Env
from skillctl.errors import SkillctlError
from skillctl.install.add import fetch_selected, plan_add
from skillctl.install.linked import require_folder
from skillctl.install.needs import NeedFinder
from skillctl.install.offer import Offer, read_offer
from skillctl.install.plan import Plan
from skillctl.install.selection import SelectedSkill, Selection, select
from skillctl.install.sources import Fetcher, Source, SourceTree, open_typed, parse_source
from skillctl.install.target import InstallTarget
from skillctl.operations.add_summary import (
    AddedSkill,
    ListingCostChange,
    as_installed,
    current_totals,
    planned_totals,
    summarise,
    total_changes,
)
from skillctl.operations.installing import (
    Ask,
    InstallOptions,
    InstallResult,
    apply_choices,
    carry_out,
    keep_renamed_off,
    names_that_are_off,
    prepare,
)
from skillctl.state.scopes import Scope, trust_project


@dataclass(frozen=True, kw_only=True)
class AddResult(InstallResult):
    source: Source
    selection: Selection
    summaries: Mapping[str, AddedSkill]
    """By name."""
    totals: Sequence[ListingCostChange]
    missing: Mapping[str, Sequence[str]]
    """Each needed skill that the scope lacks, with those that need it."""
    missing_on_offer: Sequence[str]
    was_asked: bool = False
    """Whether the user has already seen what it would do, and agreed."""

    @property
    def errors(self) -> list[SkillctlError]:
        return [*self.selection.failures(str(self.source)), *super().errors]


@dataclass(frozen=True)
class SourceListing:
    """The skills that a source offers."""

    env: Env
    source: Source
    commit: str | None
    selection: Selection
    needs: Mapping[str, Sequence[str]]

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
    snapshot.validate()
    target = InstallTarget(env, options.scope or Scope.GLOBAL)
    prepare(target, options)
    # A damaged file stops the command here, before the download.
    lock = target.read_lock()
    load_settings(snapshot)
    off = names_that_are_off(target, lock)

    with open_typed(source, fetcher) as tree:
        address = tree.source.recorded_address(target.project)
        locked = {entry.path for entry in lock.values() if entry.source == address}
        offer, selection = _select(tree, request.patterns, locked, to_take=True)
        finder = NeedFinder(offer, _installed_names(snapshot, target))
        selection = _settle(selection, finder, questions, with_needed=request.with_needed)
        fetched = fetch_selected(target, tree, selection)
        result = _without_plan(snapshot, target, selection, finder)
        before = current_totals(snapshot)

        def make_plan() -> Plan:
            return plan_add(target, fetched, options.links(snapshot), link=request.link)

        def planned(plan: Plan) -> AddResult:
            after = planned_totals(snapshot, plan, fetched)
            return replace(result, plan=plan, totals=total_changes(before, after))

        if questions:
            agree = questions.agree
            plan = carry_out(target, make_plan, options, lambda it: agree(planned(it)), _writes)
        else:
            plan = carry_out(target, make_plan, options, ask)
        if options.dry_run:
            return planned(plan)

    if target.project and plan.changes:
        trust_project(env)
    choices = apply_choices(snapshot, plan, options)
    choices += keep_renamed_off(snapshot, plan, off, options)
    snapshot = snapshot.refreshed()
    return replace(
        result,
        plan=plan,
        dry_run=False,
        choices=choices,
        summaries=dict(as_installed(snapshot, plan, result.summaries)),
        totals=total_changes(before, current_totals(snapshot)),
        was_asked=bool(questions) and _writes(plan),
    )


def list_source(snapshot: Snapshot, request: AddRequest, fetcher: Fetcher) -> SourceListing:
    source = parse_source(snapshot.env, request.address, request.ref)
    snapshot.validate()
    with open_typed(source, fetcher) as tree:
        offer, selection = _select(tree, request.patterns, to_take=False)
        finder = NeedFinder(offer, installed=())
        selection = _settle(selection, finder, None, with_needed=request.with_needed)
        needs = {found.name: finder.needs_of(found) for found, _ in selection.selected}
        return SourceListing(snapshot.env, tree.source, tree.commit, selection, needs)


def _select(
    tree: SourceTree, patterns: Sequence[str], locked: Container[str] = (), *, to_take: bool
) -> tuple[Offer, Selection]:
    named = [tree.source.skill, *patterns] if tree.source.skill else patterns
    offer = read_offer(tree, tree.source.path, to_take=to_take and not named)
    return offer, select(offer, named, locked)


def _settle(
    selection: Selection, finder: NeedFinder, questions: AddQuestions | None, *, with_needed: bool
) -> Selection:
    """Narrow the selection to what the user picks, then widen it by what that needs."""
    if questions and not selection.named and len(selection.selected) > 1:
        selection = replace(selection, selected=questions.pick(selection.selected))
    if questions and not with_needed:
        missing = finder.missing(selection)
        if on_offer := {name: missing[name] for name in finder.on_offer(missing)}:
            with_needed = questions.take_needed(on_offer)
    return finder.with_needed(selection) if with_needed else selection


def _without_plan(
    snapshot: Snapshot, target: InstallTarget, selection: Selection, finder: NeedFinder
) -> AddResult:
    """All of the result that is read from the source."""
    missing = finder.missing(selection)
    return AddResult(
        Plan(target, ()),
        dry_run=True,
        source=finder.offer.tree.source,
        selection=selection,
        summaries={
            chosen.found.name: summarise(snapshot, target, chosen, finder)
            for chosen in selection.selected
        },
        totals=(),
        missing=missing,
        missing_on_offer=finder.on_offer(missing),
    )


def _installed_names(snapshot: Snapshot, target: InstallTarget) -> set[str]:
    """Only the scope's own count: a teammate lacks your skills, and your other projects these."""
    return {
        name
        for copy in snapshot.catalog.copies()
        if snapshot.is_project_skill(copy) == bool(target.project) and not copy.skill.skipped
        for name in (copy.skill.name, os.path.basename(copy.path))
    }


def _writes(plan: Plan) -> bool:
    return any(change.write for change in plan.changes)

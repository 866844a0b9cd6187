"""`restore`: bringing skills back from the trash, and listing it."""

import os
from collections.abc import Iterable, Sequence
from contextlib import suppress
from dataclasses import dataclass, replace
from pathlib import Path
from typing import NamedTuple

from skillctl.agents import choice_ids
from skillctl.catalog.snapshot import Snapshot
from skillctl.changes.history import past_changes
from skillctl.changes.steps import InTrash, LockStep, PlaceStep, of_kind
from skillctl.changes.trash import TrashItem, read_trash, single_file_folders
from skillctl.env import Env, git_root
from skillctl.errors import SkillctlError, did_you_mean
from skillctl.files.walk import fingerprint, read_error
from skillctl.fs import is_inside, is_link, is_real_folder
from skillctl.install.agent_links import LinkOptions, with_links
from skillctl.install.follows import keeping_arrived
from skillctl.install.installed import Installed
from skillctl.install.lookup import matching_folders
from skillctl.install.patches.file import find_patch
from skillctl.install.planning import linked_folder, placing, with_patch
from skillctl.install.private import private_in_trash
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
    open_scope_with_names,
    run_install,
)
from skillctl.shell import Hint, skillctl_command
from skillctl.sources.contents import FileRemark
from skillctl.state.lock import EVERY_AGENT, ForAgents, LockEntry, parse_entry
from skillctl.state.projects import place_of
from skillctl.state.scopes import ChoiceKey, NewChoices, Scope, load_choices
from skillctl.state.stand_ins import StandIn
from skillctl.state.target import Target, targets_here


class LimitedSkill(NamedTuple):
    """A skill that `remove --agent` took from some agents, and `restore` can give back."""

    name: str
    scope: Scope
    had: ForAgents


@dataclass(frozen=True)
class TrashListing:
    env: Env
    items: list[TrashItem]
    elsewhere: int
    """How many more items came from other projects or scopes."""
    file_folders: list[Path]
    """Where the trash has single files, which `restore` does not bring back."""
    limited: list[LimitedSkill]


def restore_skills(
    snapshot: Snapshot, pattern: str, options: InstallOptions, ask: Ask
) -> InstallResult:
    """Bring skills back from the trash as they were. It asks before it replaces anything."""
    target = open_scope_with_names(snapshot, [pattern], options, restorable_names)
    items: dict[Path, TrashItem] = {}

    def plan_skills(installed: Installed) -> list[SkillReport]:
        items.clear()
        taken = _taken_from_agents(target)
        names = matching_folders(pattern, list(taken))
        if not names or matching_folders(pattern, trashed_names(target)):
            found = _items_named(target, pattern)
            items.update((item.folder, item) for item in found if item.name not in names)
        given_back = [
            _given_back(snapshot, installed, name, taken[name], options) for name in names
        ]
        return [*plan_restore(snapshot, installed, items.values(), options), *given_back]

    def lost_choices(reports: Sequence[SkillReport]) -> NewChoices:
        """A choice that the scope has made since then stays."""
        held = load_choices(snapshot.env)
        failed = {report.name for report in reports if report.status is Condition.FAILED}
        restored = [item for item in items.values() if item.name not in failed]
        lost: list[tuple[str, str | None, bool]] = [
            (item.choice[0], None, item.choice[1]) for item in restored if item.choice
        ]
        lost += (choice for item in restored for choice in item.agent_choices)
        made: dict[ChoiceKey, bool | None] = {
            ChoiceKey(target.scope, name, agent): enabled
            for name, agent, enabled in lost
            if not held.about(name, target.scope)
        }
        for name, agent in (off for item in restored for off in item.global_offs):
            if (key := ChoiceKey(Scope.GLOBAL, name, agent)) not in held.made:
                made[key] = False
        return made

    choose = keeping_choices(snapshot, target, options, made=lost_choices)
    return run_install(target, plan_skills, choose, options, ask, edit_config=keeping_arrived)


def list_trash(snapshot: Snapshot, scope: Scope | None) -> TrashListing:
    snapshot.validate()
    env = snapshot.env
    targets = [Target(env, scope)] if scope else targets_here(env)
    everything = read_trash(env)
    items = [item for item in everything if any(map(item.is_from, targets))]
    limited: list[LimitedSkill] = []
    for target in targets:
        with suppress(SkillctlError):  # A damaged lock must not block the trash.
            taken = sorted(_taken_from_agents(target).items())
            limited += (LimitedSkill(name, target.scope, had) for name, had in taken)
    return TrashListing(env, items, len(everything) - len(items), single_file_folders(env), limited)


def trashed_names(target: Target) -> list[str]:
    return sorted(item.label for item in read_trash(target.env) if item.is_from(target))


def restorable_names(target: Target) -> list[str]:
    return sorted({*trashed_names(target), *_taken_from_agents(target)})


def _taken_from_agents(target: Target) -> dict[str, ForAgents]:
    """Who had each skill before `remove --agent`, unless a copy has gone to the trash since.

    Such a removal puts nothing in the trash, so the history is its record.
    """
    limited = {
        n: entry.agents for n, entry in target.read_lock().items() if entry.agents != EVERY_AGENT
    }
    taken = {}
    for past in past_changes([target]):
        if not limited:
            break
        try:
            steps = change.steps_made if (change := past.read()) else []
        except SkillctlError:
            break  # A damaged entry may outdate the older ones, but must not block the trash.
        for moved in of_kind(steps, PlaceStep):
            if isinstance(moved.before, InTrash) and not moved.is_extra:
                limited.pop(moved.skill, None)
        for step in of_kind(steps, LockStep):
            if step.skill in limited and step.before:
                had = parse_entry(step.skill, step.before, step.path).agents
                if limited[step.skill].joined(had) != limited[step.skill]:
                    taken[step.skill] = had
                    del limited[step.skill]
    return taken


def _given_back(
    snapshot: Snapshot, installed: Installed, name: str, had: ForAgents, options: InstallOptions
) -> SkillReport:
    """Plan to give a skill back to the agents that had it, or only to the named ones."""
    locked = installed.lock[name]
    agents = locked.agents if snapshot.named_agents else locked.agents.joined(had)
    for agent in snapshot.agents if snapshot.named_agents else ():
        if had.includes(ids := choice_ids(agent)):
            agents = agents.adding(agent.id, ids)
    if agents == locked.agents:
        return no_change(name, Condition.UNCHANGED, locked)
    report = SkillReport(name, Action.RESTORED, locked, locked, new_agents=agents)
    return with_links(installed, [report], options.links(snapshot))[0]


def plan_restore(
    snapshot: Snapshot, installed: Installed, items: Iterable[TrashItem], options: InstallOptions
) -> list[SkillReport]:
    """Plan to restore items.

    A skill gets the links that it had, unless the options say otherwise.
    """
    lock = installed.lock
    is_told = snapshot.named_agents or options.no_agents
    by_links: dict[tuple[tuple[str, bool], ...] | None, list[SkillReport]] = {}
    for item in items:
        had = None if is_told or item.links is None else tuple(item.links.items())
        by_links.setdefault(had, []).append(_restoration(installed, item, lock.get(item.name)))
    reports = []
    for had, alike in by_links.items():
        links = options.links(snapshot)
        if had is not None:
            agents = [agent for agent in snapshot.known_agents.values() if agent.id in dict(had)]
            links = LinkOptions(agents, options.copy, [agent for agent, is_copy in had if is_copy])
        reports += with_links(installed, alike, links)
    return sorted(reports, key=lambda report: report.name)


def _restoration(installed: Installed, item: TrashItem, before: LockEntry | None) -> SkillReport:
    target = installed.target
    if error := read_error(item.files):
        return no_change(item.name, Condition.FAILED, before, error)
    path = item.place(target.env)
    private = private_in_trash(item, path)
    copy = _as_stand_in(target, item, path)
    coming = InTrash(item=item.folder, record=dict(item.record), ignored=private, stand_in=copy)
    report = SkillReport(item.name, Action.RESTORED, None, None)
    if item.path:
        is_link_to_skill = bool(installed.stand_ins.at(path)) or (
            is_link(path) and is_inside(path, target.folder)
        )
        return placing(installed, replace(report, path=path), coming, over_link=is_link_to_skill)
    edits = (
        installed.skill(item.name, before).local_edits if before and os.path.lexists(path) else None
    )
    report = placing(
        installed, replace(report, before=before, after=item.locked, edits=edits), coming
    )
    if not (item.locked and item.locked.patch):
        return report
    if (patch := find_patch(target, item.name, item.locked.patch)) is not None:
        return with_patch(target, report, patch)
    remark = FileRemark(".", "its patch file is not in the trash, so it now counts as edited")
    return replace(report, after=item.locked.unpatched, remarks=(remark,))


def _as_stand_in(target: Target, item: TrashItem, place: Path) -> StandIn | None:
    """The record of a copy that had the place of `add --link`'s link."""
    if not (item.locked and item.locked.is_link and is_real_folder(item.files)):
        return None
    as_made = None if item.edited else fingerprint(item.files)
    return StandIn(linked_folder(target, item.locked), as_made, bool(git_root(place.parent)))


def _items_named(target: Target, typed: str) -> list[TrashItem]:
    """The copy with that label, or the newest of each skill that a name or glob stands for."""
    items = {item.label: item for item in read_trash(target.env) if item.is_from(target)}
    newest = sorted(item.name for item in items.values() if item.age_rank == 1)
    if labels := [typed] if typed in items else matching_folders(typed, newest):
        return [items[label] for label in labels]
    if (other := target.other) and matching_folders(typed, trashed_names(other)):
        message = f"the trash has only the {typed} that was installed {other.scope.where}"
        raise SkillctlError("unknown-skill", message, f"use --{other.scope}")
    for item in read_trash(target.env):
        if item.name == typed and item.project:
            place = place_of(target.env, item.project)
            which = "another project" if place else "no longer there"
            message = f"the trash has {typed} only from {place or item.project}, which is {which}"
            raise SkillctlError("unknown-skill", message, f"its files are in {item.files}")
    hint = did_you_mean(typed, newest) or Hint(skillctl_command("restore"), " lists the trash")
    raise SkillctlError("unknown-skill", f"the trash has no skill named {typed}", hint)

"""`remove`: moving skills into the trash."""

from collections.abc import Callable, Iterator, Mapping, Sequence
from dataclasses import replace
from functools import partial
from pathlib import Path
from typing import NamedTuple

from skillctl.agents import choice_ids
from skillctl.agents.shared.copies import Copy
from skillctl.catalog.names import looks_like_path, unknown_skill
from skillctl.catalog.snapshot import Snapshot
from skillctl.choices.left_on import way_to_turn_off
from skillctl.errors import SkillctlError
from skillctl.fs import identity, place_identity
from skillctl.install.agent_links import LinkOptions, link_folders, with_links
from skillctl.install.follows import (
    leaving_removed,
    read_follows,
    with_followed_names,
)
from skillctl.install.installed import Installed
from skillctl.install.inventory import copies_meant, owner_of, take_inventory
from skillctl.install.lookup import change_name, folders_meant, names_among
from skillctl.install.planning import placing, with_trash_details
from skillctl.install.plugin_duplicates import global_offs_for
from skillctl.install.report import (
    Action,
    AgentLink,
    Condition,
    InstallResult,
    LinkStatus,
    SkillReport,
    no_change,
)
from skillctl.operations.installing import (
    InstallOptions,
    keeping_choices,
    open_scope_with_names,
    run_install,
)
from skillctl.shell import Hint, skillctl_command
from skillctl.sources import Source
from skillctl.state.lock import ForAgents
from skillctl.state.scopes import ChoiceKey, NewChoices, Scope, load_choices
from skillctl.state.target import Target, targets_here


class _Removal(NamedTuple):
    target: Target
    names: Mapping[str, str]
    """The skills whose choices are dropped, by folder; by path outside the shared folder."""
    plan_skills: Callable[[Installed], list[SkillReport]]


def remove_skills(
    snapshot: Snapshot,
    patterns: Sequence[str],
    options: InstallOptions,
    *,
    force: bool = False,
) -> InstallResult:
    """Trash the skills, and drop their choices.

    If agents were named, a skill is taken from those alone, unless no other would be left.
    A followed skill is excluded from its table, and a followed source loses its table.
    """
    find = _forced_removal if force else _managed_removal
    sources: list[Source] = []
    for holder in (
        [Target(snapshot.env, options.scope)] if options.scope else targets_here(snapshot.env)
    ):
        named, words = with_followed_names(Installed(holder), read_follows(holder), patterns)
        if named:
            sources = [followed.source for followed in named]
            patterns, options = words, replace(options, scope=holder.scope)
            break
    target, names, plan_removal = find(snapshot, patterns, options)

    if snapshot.named_agents:
        sources = []
        plan_removal = partial(_for_named_agents, snapshot, plan_removal)

    def name_of(report: SkillReport) -> str | None:
        return names.get(str(report.path or report.name))

    def beside_plugins(report: SkillReport) -> list[ChoiceKey]:
        """The global offs that `add --project` made for agents with the skill in a plugin."""
        if not (target.project and report.status is Action.REMOVED and (name := name_of(report))):
            return []
        return list(global_offs_for(snapshot, name, report.place(target)))

    def plan_skills(installed: Installed) -> Iterator[SkillReport]:
        choices = load_choices(snapshot.env)
        for report in plan_removal(installed):
            name = name_of(report) or ""
            held = {key.agent: on for key, on in choices.about(name, target.scope).items()}
            choice = (name, held.pop(None)) if None in held else None
            own = tuple((name, agent, on) for agent, on in held.items() if agent)
            offs = tuple((key.name, key.agent) for key in beside_plugins(report))
            yield with_trash_details(report, choice=choice, agent_choices=own, global_offs=offs)

    def dropped(reports: Sequence[SkillReport]) -> NewChoices:
        """The choices to drop.

        A name keeps its choice if a skill of that name could not be removed.
        """
        staying = {name_of(report) for report in reports if report.status is not Action.REMOVED}
        choices = load_choices(snapshot.env)
        keys = [
            key
            for name in names.values()
            for key in (ChoiceKey(target.scope, name), *choices.about(name, target.scope))
        ]
        keys += (key for report in reports for key in beside_plugins(report))
        return {key: None for key in keys if key.name not in staying}

    choose = keeping_choices(snapshot, target, options, made=dropped)
    edit_config = partial(leaving_removed, sources=sources)
    return run_install(target, plan_skills, choose, options, edit_config=edit_config)


def _for_named_agents(
    snapshot: Snapshot, plan_removal: Callable[[Installed], list[SkillReport]], installed: Installed
) -> list[SkillReport]:
    """Plan to take skills from the named agents. Only a skill in the lock can have such a limit."""
    target = installed.target
    # An agent that was reading a named agent's links needs its own.
    folders = {
        folder
        for agent, folder in link_folders(target, snapshot.agents)
        if agent in snapshot.agents
    }
    readers = [
        agent
        for agent in snapshot.every_agent
        if any(place.path in folders for place in agent.places(target.env))
    ]
    reports, follows = [], read_follows(target)
    for removal in plan_removal(installed):
        if (locked := removal.before) is None:
            raise _not_for_some_agents(snapshot, target, removal)
        left = locked.agents
        for agent in snapshot.agents:
            left = left.removing(agent.id, choice_ids(agent))
        if left == locked.agents:
            reports.append(no_change(removal.name, Condition.UNCHANGED, locked))
        elif left.only is not None and set(left.only) <= set(left.without):
            reports.append(removal)
        else:
            if left.only and any(
                followed.agents and followed.holds(locked) for followed in follows
            ):
                # The `[[follow]]` table sets `only`, so use `without`, or `update` would give the
                # skill back.
                taken = set(locked.agents.only or ()).difference(left.only)
                left = ForAgents(locked.agents.only, tuple(sorted({*left.without, *taken})))
            limited = SkillReport(removal.name, Action.LIMITED, locked, locked, new_agents=left)
            reports += with_links(installed, [limited], LinkOptions(readers))
    return reports


def _not_for_some_agents(snapshot: Snapshot, target: Target, removal: SkillReport) -> SkillctlError:
    place = removal.place(target)
    flags = [word for agent in snapshot.agents for word in ("--agent", agent.id)]
    off = target.command("off", target.skill_name(str(place)), *flags)
    message = f"{place} is not in the lock, so it cannot be removed for only some agents"
    return SkillctlError("not-managed", message, Hint(off, " turns it off for them"))


def _managed_removal(
    snapshot: Snapshot, patterns: Sequence[str], options: InstallOptions
) -> _Removal:
    target = open_scope_with_names(snapshot, patterns, options, removable_names)

    def folders_matching(installed: Installed, words: Sequence[str]) -> list[str]:
        return names_among(snapshot, target, words, _removable(installed))

    try:
        folders = folders_matching(Installed(target), patterns)
    except SkillctlError as error:
        raise _pointing_to_force(snapshot, target, patterns, options.scope) or error from None
    names = {folder: target.skill_name(folder) for folder in folders}
    # The folders are looked up again, since another command may have removed one by then.
    return _Removal(target, names, lambda now: plan_remove(now, folders_matching(now, folders)))


def _forced_removal(
    snapshot: Snapshot, patterns: Sequence[str], options: InstallOptions
) -> _Removal:
    def words_matched(target: Target) -> list[str]:
        """The scope's removable names, and each word that stands for any copy in the scope."""
        inventory = take_inventory(snapshot, target)
        found = [word for word in patterns if copies_meant(inventory, snapshot.env, word)]
        return [*removable_names(target), *found]

    def plan_skills(installed: Installed) -> list[SkillReport]:
        return plan_forced_remove(snapshot.refreshed(), installed, patterns)

    target = open_scope_with_names(snapshot, patterns, options, words_matched)
    reports, inventory = plan_skills(Installed(target)), take_inventory(snapshot, target)
    going = {place_identity(report.place(target)) for report in reports}
    going.update(place_identity(link.path) for report in reports for link in report.links)
    # A name keeps its choice while any copy of it is left.
    staying = {
        name
        for name, same in inventory.items()
        if any(
            going.isdisjoint((place_identity(Path(copy.path)), identity(copy.real)))
            for copy in same.copies
        )
    }
    folders = [str(report.path or report.name) for report in reports]
    names = {
        folder: name for folder in folders if (name := target.skill_name(folder)) not in staying
    }
    return _Removal(target, names, plan_skills)


def _pointing_to_force(
    snapshot: Snapshot, target: Target, patterns: Sequence[str], scope: Scope | None
) -> SkillctlError | None:
    """The error for the first word that stands only for skills that skillctl did not install."""
    env = snapshot.env
    holders = [target] if scope else targets_here(env)
    managed = {holder.scope: removable_names(holder) for holder in holders}
    for word in patterns:
        if any(folders_meant(holder, word, managed[holder.scope]) for holder in holders):
            continue
        for holder in holders:
            if copies := copies_meant(take_inventory(snapshot, holder), env, word):
                return _needs_force(snapshot, holder, word, copies)
    return None


def _needs_force(
    snapshot: Snapshot, target: Target, typed: str, copies: Sequence[Copy]
) -> SkillctlError:
    first, force = copies[0], target.command("remove", typed, "--force")
    if looks_like_path(typed) and (managed := snapshot.managed.get(first.real)):
        whole = Target(snapshot.env, managed.scope).command("remove", managed.name)
        message = f"{first.path} is only a link to the installed {managed.name}"
        hint = Hint(whole, " removes the skill, and ", force, " only this link")
        return SkillctlError("not-managed", message, hint)
    more = f" and {len(copies) - 1:,} more were" if copies[1:] else " was"
    which = "them" if copies[1:] else "it"
    hint = Hint(force, f" moves {which} to the trash")
    if not looks_like_path(typed):
        hint = Hint(hint, "; ", target.command("off", typed), f" only turns {which} off")
    return SkillctlError("not-managed", f"{first.path}{more} not installed by skillctl", hint)


def removable_names(target: Target) -> list[str]:
    return _removable(Installed(target))


def _removable(installed: Installed) -> list[str]:
    return [*installed.lock, *installed.unlocked_names]


def plan_remove(installed: Installed, names: Sequence[str]) -> list[SkillReport]:
    lock, reports = installed.lock, []
    for name in names:
        locked, present = lock.get(name), installed.is_present(name)
        edits = installed.skill(name, locked).local_edits if locked and present else None
        report = SkillReport(name, Action.REMOVED, locked, None, edits=edits)
        reports.append(placing(installed, report, None))
    return with_links(installed, reports, LinkOptions())


def plan_forced_remove(
    snapshot: Snapshot, installed: Installed, typed: Sequence[str]
) -> list[SkillReport]:
    """Every copy that the words stand for, whoever installed it, with the links that lead to it."""
    target = installed.target
    inventory, known = take_inventory(snapshot, target), _removable(installed)
    managed: set[str] = set()
    copies: dict[Path, Copy] = {}
    for word in typed:
        found = copies_meant(inventory, target.env, word)
        # Where `pdf/` is a copy in the current folder, it does not also stand for the name.
        folders = [] if found and looks_like_path(word) else folders_meant(target, word, known)
        if not (folders or found):
            raise _cannot_force(snapshot, target, word)
        managed.update(folders)
        copies |= {Path(copy.path): copy for copy in found}
    chosen = set(map(place_identity, copies))
    managed.update(name for name in known if place_identity(target.folder / name) in chosen)
    reports = plan_remove(installed, sorted(managed))
    # The lock's skills take their own links and copies along.
    covered = {place_identity(target.folder / name) for name in managed}
    covered.update(
        place_identity(link.path) for c in reports for link in c.links if not link.reason
    )
    for path, copy in copies.items():
        goes_with_its_folder = copy.path != copy.real and Path(copy.real) in copies
        if goes_with_its_folder or place_identity(path) in covered:
            continue
        links = [
            AgentLink(owner_of(snapshot, link.place), Path(link.path), LinkStatus.REMOVED)
            for link in inventory[copy.skill.name].links
            if link.real == copy.path
        ]
        removal = SkillReport(change_name(path), Action.REMOVED, None, None, path=path)
        reports.append(placing(installed, replace(removal, links=tuple(links)), None))
    return reports


def _cannot_force(snapshot: Snapshot, target: Target, typed: str) -> SkillctlError:
    env = snapshot.env
    if (other := target.other) and copies_meant(take_inventory(snapshot, other), env, typed):
        message = f"{typed} is installed {other.scope.where}, not {target.scope.where}"
        return SkillctlError(
            "unknown-skill", message, Hint(other.command("remove", typed, "--force"))
        )
    path = env.expand(typed, env.cwd)
    for copy in (copy for view in snapshot.views for copy in view.copies.values()):
        if typed in (copy.name, copy.choice_name) or copy.path == str(path):
            message = f"{copy.path} is no skill folder of your own, so it is left alone"
            hint = way_to_turn_off(snapshot, copy.choice_name)
            return SkillctlError("not-managed", message, hint)
    if looks_like_path(typed):
        message = f"{path} is not a skill in one of the agents' skills folders"
        return SkillctlError(
            "not-found",
            message,
            Hint(skillctl_command("list", flags=["--all"]), " shows every copy"),
        )
    return unknown_skill(typed, snapshot.catalog.winners)

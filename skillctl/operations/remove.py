"""`remove` and `restore`: moving skills into the trash, and out of it."""

from collections.abc import Callable, Iterable, Mapping, Sequence
from dataclasses import dataclass
from pathlib import Path
from typing import NamedTuple

from skillctl.agents.shared.copies import Copy
from skillctl.catalog.names import looks_like_path
from skillctl.catalog.snapshot import Snapshot
from skillctl.choices import ChoiceReport, forget
from skillctl.env import Env
from skillctl.errors import SkillctlError
from skillctl.fs import identity, place_identity
from skillctl.install.inventory import copies_meant, take_inventory
from skillctl.install.plan import Plan, Status
from skillctl.install.recovery import forgetting, names_gone
from skillctl.install.remove import (
    plan_forced_remove,
    plan_remove,
    plan_restore,
    removable_names,
    trashed_names,
)
from skillctl.install.target import (
    InstallTarget,
    names_among,
    targets_here,
)
from skillctl.install.trash import TrashItem, read_trash
from skillctl.operations.installing import (
    Ask,
    InstallOptions,
    InstallResult,
    apply_choices,
    carry_out,
    open_scope_with_names,
)
from skillctl.shell import Hint, skillctl_command
from skillctl.state.scopes import Scope, load_choices


@dataclass(frozen=True)
class TrashListing:
    env: Env
    items: list[TrashItem]
    elsewhere: int
    """How many more items came from other projects or scopes."""


class _Removal(NamedTuple):
    target: InstallTarget
    names: Mapping[str, str]
    """The skills whose choices go with them, by folder; one outside the shared place by path."""
    make_plan: Callable[[], Plan]


def remove_skills(
    snapshot: Snapshot,
    patterns: Sequence[str],
    options: InstallOptions,
    ask: Ask,
    *,
    force: bool = False,
) -> InstallResult:
    """Trash the skills, then drop their choices: no skill is ever in place without its `off`.

    It asks only if agents were named, since it cannot remove a skill for some agents alone.
    """
    find = _forced_removal if force else _managed_removal
    target, names, make_plan = find(snapshot, patterns, options)
    agents = not options.no_agents

    def drop_choices(names: Iterable[str], *, dry_run: bool) -> ChoiceReport:
        return forget(snapshot.refreshed(), names, target.scope, agents=agents, dry_run=dry_run)

    # Trying it first finds a damaged state file while the skills are still in place.
    dropped = drop_choices(names.values(), dry_run=True)
    has_choice = {choice.name for choice in dropped.skills}
    to_drop = {folder: name for folder, name in names.items() if name in has_choice}
    if snapshot.named_agents:
        flags = [word for agent in snapshot.named_agents for word in ("--agent", agent)]
        which = dict.fromkeys(names.values()) or patterns
        off = skillctl_command("off", *which, flags=[*flags, f"--{target.scope}"])
        message = "remove takes a skill from every agent, whatever --agent names"
        hint = Hint(off, " only turns it off; after a removal, restore it first")
        options.notify("warning", message, hint)
        if options.may_ask:
            ask(make_plan())

    if to_drop and not options.dry_run:
        # If the process is killed between the two steps, the next command drops the choices.
        with forgetting(snapshot, target, to_drop, agents=agents):
            plan = carry_out(target, make_plan, options)
            dropped = drop_choices(names_gone(target, to_drop), dry_run=False)
    else:
        plan = carry_out(target, make_plan, options)
    if options.dry_run and (failed := plan.having(Status.FAILED)):
        staying = {to_drop.get(str(change.path or change.name)) for change in failed}
        dropped = drop_choices((it for it in to_drop.values() if it not in staying), dry_run=True)
    return InstallResult(plan, options.dry_run, [dropped])


def _managed_removal(
    snapshot: Snapshot, patterns: Sequence[str], options: InstallOptions
) -> _Removal:
    target = open_scope_with_names(snapshot, patterns, options, removable_names)

    def folders_matching(words: Sequence[str]) -> list[str]:
        return names_among(snapshot, target, words, removable_names(target))

    try:
        folders = folders_matching(patterns)
    except SkillctlError as error:
        raise _pointing_to_force(snapshot, target, patterns, options.scope) or error from None
    names = {folder: target.skill_name(folder) for folder in folders}
    # The folders are looked up again, since another command may have removed one by then.
    return _Removal(target, names, lambda: plan_remove(target, folders_matching(folders)))


def _forced_removal(
    snapshot: Snapshot, patterns: Sequence[str], options: InstallOptions
) -> _Removal:
    def words_matched(target: InstallTarget) -> list[str]:
        """A word that stands for any copy in the scope counts as one of the scope's names."""
        inventory = take_inventory(snapshot, target)
        found = [word for word in patterns if copies_meant(inventory, snapshot.env, word)]
        return [*removable_names(target), *found]

    def make_plan() -> Plan:
        return plan_forced_remove(snapshot.refreshed(), target, patterns)

    target = open_scope_with_names(snapshot, patterns, options, words_matched)
    plan, inventory = make_plan(), take_inventory(snapshot, target)
    going = {place_identity(change.place(target)) for change in plan.changes}
    going.update(place_identity(link.path) for change in plan.changes for link in change.links)
    # A name keeps its choice while any copy of it is left.
    staying = {
        name
        for name, same in inventory.items()
        if any(
            going.isdisjoint((place_identity(Path(it.path)), identity(it.real)))
            for it in same.copies
        )
    }
    folders = [str(change.path or change.name) for change in plan.changes]
    names = {it: name for it in folders if (name := target.skill_name(it)) not in staying}
    return _Removal(target, names, make_plan)


def _pointing_to_force(
    snapshot: Snapshot, target: InstallTarget, patterns: Sequence[str], scope: Scope | None
) -> SkillctlError | None:
    """The refusal of the first word that stands only for skills that skillctl did not install."""
    env = snapshot.env
    holders = [target] if scope else targets_here(env)
    managed = {it.scope: removable_names(it) for it in holders}
    for word in patterns:
        if any(it.folders_meant(word, managed[it.scope]) for it in holders):
            continue
        for holder in holders:
            if copies := copies_meant(take_inventory(snapshot, holder), env, word):
                return _needs_force(snapshot, holder, word, copies)
    return None


def _needs_force(
    snapshot: Snapshot, target: InstallTarget, typed: str, copies: Sequence[Copy]
) -> SkillctlError:
    first, force = copies[0], target.command("remove", typed, "--force")
    if looks_like_path(typed) and (managed := snapshot.managed.get(first.real)):
        whole = InstallTarget(snapshot.env, managed.scope).command("remove", managed.name)
        message = f"{first.path} is only a link to the installed {managed.name}"
        hint = Hint(whole, " removes the skill, and ", force, " only this link")
        return SkillctlError("not-managed", message, hint)
    more = f" and {len(copies) - 1:,} more are" if copies[1:] else " is"
    which = "them" if copies[1:] else "it"
    hint = Hint(force, f" moves {which} to the trash")
    if not looks_like_path(typed):
        hint = Hint(hint, "; ", target.command("off", typed), f" only turns {which} off")
    return SkillctlError("not-managed", f"{first.path}{more} not managed by skillctl", hint)


def restore_skills(
    snapshot: Snapshot, pattern: str, options: InstallOptions, ask: Ask
) -> InstallResult:
    """Bring skills back from the trash. It asks before it replaces anything."""
    target = open_scope_with_names(snapshot, [pattern], options, trashed_names)
    load_choices(snapshot.env)  # A damaged state file stops the command before anything changes.
    plan = carry_out(
        target, lambda: plan_restore(target, pattern, options.links(snapshot)), options, ask
    )
    return InstallResult(plan, options.dry_run, apply_choices(snapshot, plan, options))


def list_trash(snapshot: Snapshot, scope: Scope | None) -> TrashListing:
    snapshot.validate()
    env = snapshot.env
    targets = [InstallTarget(env, scope)] if scope else targets_here(env)
    everything = read_trash(env)
    items = [item for item in everything if any(map(item.is_from, targets))]
    return TrashListing(env, items, elsewhere=len(everything) - len(items))

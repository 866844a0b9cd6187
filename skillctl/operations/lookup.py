"""Find the skill that a user means by a name or a path."""

import os
from collections.abc import Iterable
from dataclasses import replace
from pathlib import Path

from skillctl.agents import choice_ids
from skillctl.agents.shared.copies import AgentCopy, Copy
from skillctl.agents.shared.places import Holds, Layer, Place
from skillctl.agents.shared.verdict import ENABLED, Reason
from skillctl.catalog.catalog import MergedCatalog
from skillctl.catalog.identical import is_identical
from skillctl.catalog.names import known_form, unknown_skill
from skillctl.catalog.reasons import explain
from skillctl.catalog.snapshot import Snapshot
from skillctl.catalog.views import View
from skillctl.errors import SkillctlError
from skillctl.files.spelling import forms_of
from skillctl.shell import Hint, skillctl_command
from skillctl.skillfile import SKILL_FILE


def find_skill(snapshot: Snapshot, name_or_path: str) -> Copy:
    """Try a name in the catalog, a path, an agent's name for a skill, then a folder's name."""
    catalog = snapshot.catalog
    name = known_form(name_or_path, catalog.winners)
    for copy in (catalog.winners.get(name), *catalog.skipped):
        if copy and copy.skill.name == name:
            return copy
    path = snapshot.env.expand(name_or_path, snapshot.env.cwd)
    folder = path.parent if path.name == SKILL_FILE else path
    if os.path.lexists(folder / SKILL_FILE):
        return copy_at(snapshot, folder)
    if agent_copy := agent_copy_named(snapshot.views, name_or_path):
        return catalog_copy(snapshot, agent_copy.real) or agent_copy
    for copy in catalog.copies():
        if os.path.basename(copy.path) in forms_of(name_or_path):
            return copy
    if "/" in name_or_path or os.sep in name_or_path:
        hint = "give a skill's name, its folder or its SKILL.md"
        raise SkillctlError("not-found", f"there is no {SKILL_FILE} at {path}", hint)
    raise _no_such_name(snapshot, name_or_path)


def copy_at(snapshot: Snapshot, folder: Path) -> Copy:
    """The skill in a folder, which may lie outside the catalog."""
    path, real = str(folder), snapshot.cache.real(str(folder))
    if known := catalog_copy(snapshot, real):
        return known
    copy = Copy(snapshot.cache.skill(path, real), path, real, Place(folder, Layer.DIR))
    original = catalog_copy(snapshot, snapshot.cache.original(real))
    # A stand-in that differs from its skill is shown as it is.
    return original if original and is_identical(original, copy) else copy


def catalog_copy(snapshot: Snapshot, real: str) -> Copy | None:
    return next((copy for copy in snapshot.catalog.copies() if copy.real == real), None)


def _no_such_name(snapshot: Snapshot, name: str) -> SkillctlError:
    for managed in snapshot.managed.values():
        if managed.name == name:
            message = f"{name} is in the lock, but its folder is missing: {managed.path}"
            return SkillctlError(
                "missing",
                message,
                Hint("run ", skillctl_command("sync", flags=[f"--{managed.scope}"])),
            )
    agents_names = (copy.name for view in snapshot.views for copy in view.copies.values())
    return unknown_skill(name, [*snapshot.catalog.winners, *agents_names])


def agent_copy_named(views: Iterable[View], name: str) -> AgentCopy | None:
    """An agent's copy by name, even a nested one, a parent folder's or a plugin's."""
    everything = (copy for view in views for copy in view.copies.values())
    return next((copy for copy in everything if name in (copy.name, copy.choice_name)), None)


def listed_skill(snapshot: Snapshot, name: str) -> Copy:
    """The skill that `list` shows under a name, which may be a plugin's or a package's."""
    catalog = snapshot.catalog
    return catalog.winners.get(name) or agent_copy_named(snapshot.views, name) or catalog.find(name)


def reasons_for(snapshot: Snapshot, copy: Copy) -> dict[str, Reason]:
    """Each agent's verdict on a skill, explained."""
    reasons = {}
    for view in snapshot.views:
        reason = explain(view, copy.path, view.real_of(copy), copy.skill.name)
        reason = _with_own_choice(snapshot, view, copy, reason)
        reasons[view.agent.id] = _with_limit(snapshot, view, copy, reason)
    return reasons


def _with_own_choice(snapshot: Snapshot, view: View, copy: Copy, reason: Reason) -> Reason:
    """If the `off` is for one agent, name that agent in the remedy.

    A plain `on` changes the others too.
    """
    own = view.copies.get(view.real_of(copy))
    if not (own and own.block and own.block.lifted_by) or own.reason:
        return reason
    try:
        key = snapshot.choices.deciding(
            own.choice_name, choice_ids(view.agent), project_skill=snapshot.is_project_skill(own)
        )
    except SkillctlError:  # The caller names a damaged choices file.
        return reason
    if not (key and key.agent) or snapshot.choices.made[key]:
        return reason
    flags = ("--agent", key.agent, own.block.lifted_by)
    remedy = Hint(skillctl_command("on", own.choice_name, flags=flags))
    return Reason(reason.verdict, reason.why, remedy)


def _with_limit(snapshot: Snapshot, view: View, copy: Copy, reason: Reason) -> Reason:
    """If the skill is installed only for other agents, say so.

    Neither `on` nor a link would help.
    """
    try:
        managed = snapshot.managed.get(copy.real)
    except SkillctlError:  # The caller names a damaged lock.
        return reason
    if not managed or managed.locked.agents.includes(choice_ids(view.agent)):
        return reason
    from skillctl.choices.limits import not_installed_error
    from skillctl.state.target import Target

    why = f"the skill is installed for {managed.locked.agents}"
    if reason.verdict in ENABLED:
        sync = skillctl_command("sync", flags=[f"--{managed.scope}"])
        remedy = Hint(sync, " keeps it from the skill") if view.agent.switch else None
        return Reason(reason.verdict, f"{reason.why}, although {why}", remedy)
    error = not_installed_error(Target(snapshot.env, managed.scope), managed.name, view.agent)
    return Reason(reason.verdict, why, error.hint)


def catalog_holding(snapshot: Snapshot, name: str) -> MergedCatalog:
    """The catalog; or, if only an agent has a skill by this name, a catalog of that one."""
    catalog = snapshot.catalog
    copy = None if name in catalog.winners else agent_copy_named(snapshot.views, name)
    if copy is None:
        return catalog
    if copy.place.holds is Holds.COMMANDS:
        message = f"{name} is an agent's one-file command, {copy.path}, and not a skill's folder"
        hint = Hint(skillctl_command("show", name, flags=("--body",)), " prints it")
        raise SkillctlError("unknown-skill", message, hint)
    renamed = replace(copy, skill=replace(copy.skill, name=name))
    return MergedCatalog((), {name: renamed}, {}, ())

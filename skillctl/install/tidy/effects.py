"""What each agent would load after a tidy, beside what it loads now."""

import os
from collections.abc import Collection, Iterator, Mapping, Sequence
from dataclasses import replace
from enum import IntEnum
from typing import NamedTuple

from skillctl.agents.shared.copies import AgentCopy, Copy
from skillctl.agents.shared.places import Layer
from skillctl.agents.shared.profile import Profile
from skillctl.agents.shared.verdict import ENABLED, Verdict
from skillctl.catalog.budget import ListingCost, listing_cost, offered_copies
from skillctl.catalog.planned import PlannedCache
from skillctl.catalog.reasons import explain
from skillctl.catalog.sent_twice import newly_sent_twice, off_command
from skillctl.catalog.snapshot import Snapshot
from skillctl.catalog.views import View, resolve_view
from skillctl.env import Env
from skillctl.install.tidy.merges import MergedCopies, MergeObstacle
from skillctl.shell import Hint, skillctl_command
from skillctl.state.projects import keys_here, place_of
from skillctl.state.scopes import Scope
from skillctl.state.settings_edits import read_edit_records
from skillctl.words import listed


class AgentLoad(NamedTuple):
    """How many skills an agent offers its model, and its total."""

    skills: int
    cost: ListingCost | None


class _Reach(IntEnum):
    """How far a copy gets with an agent."""

    NOWHERE = 0
    WAITING = 1
    """Behind another copy, or until the project is trusted."""
    OFF = 2
    USABLE = 3


def agent_load(view: View) -> AgentLoad:
    cost = listing_cost(view)
    return AgentLoad(len(offered_copies(view, cost)), cost)


def view_after(
    snapshot: Snapshot, before: View, merges: Mapping[str, MergedCopies], copies: Collection[str]
) -> View:
    """An agent's view after the merges. `copies` has the links that can only be made as copies."""
    entries: dict[str, str | None] = {}
    contents, stand_ins = {}, {}
    for merge in merges.values():
        links = [path for path in merge.links if path not in copies]
        # A setting that names a path goes on applying if a link there leads to the kept copy.
        blocked = (path for path in links if (old := before.copies.get(path)) and old.block)
        real = next(blocked, merge.destination)
        entries |= {copy.path: None for copy in merge.vacated}
        entries |= dict.fromkeys((merge.destination, *links), real)
        contents[real] = merge.keeper.real
        for path in (path for path in merge.links if path in copies):
            entries[path], contents[path], stand_ins[path] = path, merge.keeper.real, real
    cache = PlannedCache(snapshot.cache, entries, contents, stand_ins)
    return resolve_view(before.agent, snapshot.env, cache)


def is_chosen_off(snapshot: Snapshot, copy: Copy, scope: Scope, agent: Profile) -> bool:
    state = snapshot.state(copy, agent)
    return state.enabled is False and state.scope in (scope, Scope.GLOBAL)


def with_choices(
    snapshot: Snapshot, view: View, names: Mapping[str, MergedCopies], scope: Scope
) -> View:
    """The view once its agent has been told which of these skills are off."""

    def chosen(copy: AgentCopy) -> AgentCopy:
        is_off = copy.choice_name in names and is_chosen_off(snapshot, copy, scope, view.agent)
        return replace(copy, verdict=Verdict.OFF) if is_off else copy

    copies = {real: chosen(copy) for real, copy in view.copies.items()}
    return replace(view, copies=copies) if view.agent.switch else view


def regressions(
    before: View, after: View, merges: Mapping[str, MergedCopies]
) -> Iterator[MergeObstacle]:
    """Each skill that the agent would lose, list twice, or offer although it was off."""
    title, now = before.agent.title, _by_name(after)
    for key, old in _by_name(before).items():
        new, best = now.get(key, []), max(old, key=_reach)
        was, will_be = _reach(best), max(map(_reach, new), default=_Reach.NOWHERE)
        hint = None
        if will_be < was:
            verb, rest = "would lose", ""
            if new:
                reason = explain(after, new[0].path, new[0].real)
                rest, hint = f": {reason.why}", reason.remedy
        elif was is _Reach.OFF and will_be is _Reach.USABLE:
            verb, rest = "has", " off, and would turn it on"
        elif _count_offered(new) > max(_count_offered(old), 1):
            verb, rest = "would list", " twice"
        else:
            continue
        for name in _causes(best, merges):
            which = "it" if name == best.choice_name else best.name
            yield MergeObstacle(name, f"{title} {verb} {which}{rest}", hint, link=best.real)


def gains_while_off(
    before: View, after: View, off: Mapping[str, Scope | None]
) -> Iterator[MergeObstacle]:
    """Each skill that is off, and would newly reach an agent that has no setting for that."""
    if not before.agent.switch:
        for name in sorted(_newly_offered(before, after).intersection(off)):
            reset = skillctl_command("reset", name, flags=[f"--{off[name]}"])
            hint = Hint(reset, " lets every agent offer it")
            yield MergeObstacle(
                name, f"it is off, and {before.agent.title} cannot be told so", hint
            )


def plugin_duplicates(before: View, after: View, names: Collection[str]) -> Iterator[MergeObstacle]:
    """Each skill that would newly reach an agent that has it from a plugin."""
    for pair in newly_sent_twice(before, after):
        if (name := pair.spare.choice_name) in names:
            why = f"{before.agent.title} has it from a plugin too, and would send it twice"
            hint = Hint("to prevent that, first run ", off_command(after, [pair]))
            yield MergeObstacle(name, why, pair.remedy or hint, risk="sent-twice")


def manual_skills_offered(
    before: Sequence[View], after: Sequence[View], names: Collection[str], scope: Scope
) -> Iterator[MergeObstacle]:
    """Each manual-only skill that a model could invoke after the tidy.

    Agents mark these differently.
    """
    copies = [copy for view in before for copy in view.copies.values()]
    manual = {
        copy.choice_name for copy in copies if copy.verdict is Verdict.MANUAL and not copy.block
    }
    manual = manual.intersection(names).difference(*map(_enabled_names, before))
    gains = {
        new.agent.title: _newly_offered(old, new) for old, new in zip(before, after, strict=True)
    }
    for name in sorted(manual):
        if titles := [title for title, gained in gains.items() if name in gained]:
            why = f"only you can invoke it, but the model in {listed(titles)} could after a tidy"
            command = skillctl_command("off", name, flags=[f"--{scope}"])
            hint = Hint("to prevent that, first run ", command)
            yield MergeObstacle(name, why, hint, risk="no-longer-manual")


def off_in_other_projects(env: Env, names: Collection[str]) -> Iterator[MergeObstacle]:
    """Each skill that is off in another project, whose settings a tidy would leave out of date."""
    off = {
        (entry.name, entry.project)
        for record in read_edit_records(env, of_all_projects=True)
        for entry in record.entries
        if entry.project and entry.name in names and not (entry.enabled or entry.edit.shared)
    }
    for name, key in sorted(off):
        if (project := place_of(env, key)) and not keys_here(env, {key}):
            why = (
                f"it is off in the project {env.shorten(project)}, and a tidy may turn it on there"
            )
            command = skillctl_command("off", name, flags=["--project"], folder=project)
            hint = Hint("after the tidy, run ", command)
            yield MergeObstacle(name, why, hint, risk="off-elsewhere")


def _enabled_names(view: View) -> set[str]:
    return {copy.choice_name for copy in view.copies.values() if copy.verdict in ENABLED}


def _newly_offered(before: View, after: View) -> set[str]:
    return _enabled_names(after) - _enabled_names(before)


def _causes(copy: AgentCopy, merges: Mapping[str, MergedCopies]) -> list[str]:
    """The merges that may affect a copy. If none plainly does, as past a cap, any move may."""
    if copy.choice_name in merges:
        return [copy.choice_name]
    near = [
        name
        for name, merge in merges.items()
        if os.path.basename(merge.destination) == copy.path_name
        or any(copy.real.startswith(folder.real + os.sep) for folder in merge.same.folders)
    ]
    return near or [name for name, merge in merges.items() if merge.moves] or list(merges)


def _by_name(view: View) -> dict[tuple[str, Layer], list[AgentCopy]]:
    """The copies by name and layer. The user's copy is kept apart, as other projects need it."""
    copies: dict[tuple[str, Layer], list[AgentCopy]] = {}
    for copy in view.copies.values():
        layer = copy.place.layer
        # Started in the home folder, an agent reads the user's folders as a project's.
        if layer is Layer.PROJECT and not view.env.project:
            layer = Layer.USER
        copies.setdefault((copy.choice_name, layer), []).append(copy)
    return copies


def _reach(copy: AgentCopy) -> _Reach:
    if copy.block or copy.verdict is Verdict.OFF:
        return _Reach.OFF
    if copy.verdict in ENABLED or copy.verdict is Verdict.MANUAL:
        return _Reach.USABLE
    is_waiting = copy.verdict in (Verdict.SHADOWED, Verdict.UNTRUSTED)
    return _Reach.WAITING if is_waiting else _Reach.NOWHERE


def _count_offered(copies: list[AgentCopy]) -> int:
    return sum(copy.verdict is Verdict.ON for copy in copies)

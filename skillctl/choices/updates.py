"""Work out which choices a command sets or drops, and have them planned.

Every change of a choice, from the command line, the ui or the library, starts here.
"""

from collections.abc import Callable, Collection, Iterable, Iterator, Mapping, Set

from skillctl.agents import choice_ids
from skillctl.agents.shared.profile import Profile
from skillctl.catalog.snapshot import Snapshot
from skillctl.changes.apply import RunOptions, run_plan
from skillctl.changes.recovery import recover
from skillctl.choices.left_on import left_on
from skillctl.choices.limits import (
    LimitChange,
)
from skillctl.choices.lookup import SkillLookup, select_skills
from skillctl.choices.plan import Planner
from skillctl.choices.report import (
    ChoiceReport,
)
from skillctl.choices.toggles import is_toggle
from skillctl.errors import USAGE, SkillctlError
from skillctl.state.scopes import (
    ChoiceKey,
    Choices,
    NewChoices,
    Scope,
)
from skillctl.state.target import Target, targets_here


def make_choice(
    snapshot: Snapshot, decide: Callable[[], ChoiceReport], options: RunOptions
) -> ChoiceReport:
    """Apply the choice that `decide` plans. A dry run only plans it."""
    if not options.dry_run:
        recover(snapshot.env, options.notify)
        snapshot.catalog.copies()  # The scan is slow, so it is done before others have to wait.
    report, _ = run_plan(snapshot.env, decide, options)
    return report._replace(dry_run=options.dry_run)


def choose(
    snapshot: Snapshot,
    names: Iterable[str],
    enabled: bool | None,
    scope: Scope | None = None,
    *,
    only: bool = False,
    agents: bool = True,
) -> ChoiceReport:
    """Plan to turn skills on or off, or with None to drop their choice. Names may be globs.

    With no `scope`, each goes to its `default_scope`. An `on` for the project also trusts it.
    With `only`, every other skill that the scope reaches goes off.
    If the snapshot names agents, the choice is for them alone. Otherwise it is for every agent,
    and replaces the agents' own choices for that skill in that scope.
    A plugin's skill that no agent can turn off is left on. That raises if it was named, or if
    nothing else is chosen.
    An unknown name or a damaged state file raises. An agent's damaged file does not: see
    `ChoiceReport.errors`.
    """
    # Raise for a damaged lock, which may hide that a skill is not for every agent.
    if enabled is not False:
        for target in targets_here(snapshot.env):
            target.read_lock()
    whose = snapshot.agents if snapshot.named_agents else [None]
    typed = tuple(names)
    report = _choose(snapshot, dict.fromkeys(whose, typed), enabled, scope, only, agents)
    for entry in report.left_on:
        if not report.skills or set(typed).intersection(entry.names):
            raise SkillctlError("cannot-switch", entry.message, entry.remedy)
    return report


def choose_per_agent(
    snapshot: Snapshot,
    names: Mapping[Profile, Iterable[str]],
    enabled: bool | None,
    scope: Scope | None = None,
    *,
    agents: bool = True,
) -> ChoiceReport:
    """Like `choose`, with different names for each of the snapshot's agents, in one plan."""
    return _choose(
        snapshot, {agent: list(own) for agent, own in names.items()}, enabled, scope, False, agents
    )


def _choose(
    snapshot: Snapshot,
    names: Mapping[Profile | None, Collection[str]],
    enabled: bool | None,
    scope: Scope | None,
    only: bool,
    agents: bool,
) -> ChoiceReport:
    scope = scope or (Scope.CONVERSATION if snapshot.conversation else None)
    _check_scope(snapshot, scope)
    planner = Planner(snapshot)
    updates: dict[ChoiceKey, bool | None] = {}
    replaced: dict[ChoiceKey, None] = {}
    for agent, patterns in names.items():
        chosen = dict.fromkeys(_with_scopes(planner, patterns, scope, enabled is None), enabled)
        if enabled and agent:
            planner.require_installed(agent, set(patterns).intersection(k.name for k in chosen))
        if only:
            chosen = _with_others_off(planner.lookup, chosen)
        for key, choice in chosen.items():
            updates[key._replace(agent=agent.id if agent else None)] = choice
            for old in planner.choices.about(key.name, key.scope):
                if agent is None or old.agent in choice_ids(agent):
                    replaced[old] = None
    going_off = [key for key, choice in updates.items() if choice is False]
    stuck = left_on(planner.lookup, going_off) if agents else []
    unreached = {(entry.scope, name) for entry in stuck for name in entry.names}
    updates = {key: on for key, on in updates.items() if key[:2] not in unreached}
    replaced = {key: None for key in replaced if key[:2] not in unreached}
    in_project = any(key.scope is Scope.PROJECT for key in updates)
    target = Target(snapshot.env, Scope.PROJECT if in_project else Scope.GLOBAL)
    if agents:
        updates |= _on_despite_global_off(planner.choices.changed(replaced, trust=False), updates)
    trust = enabled is True and in_project
    report = planner.report(target, updates, agents=agents, trust=trust, replaced=replaced)
    return report._replace(left_on=stuck)


def _with_scopes(
    planner: Planner, patterns: Iterable[str], scope: Scope | None, is_reset: bool
) -> Iterator[ChoiceKey]:
    """The skills that the patterns mean, each with the scope that its choice goes to."""
    snapshot, lookup = planner.snapshot, planner.lookup
    # A choice outlives its skill, and can still be reset: in the narrowest scope that has it.
    resettable: dict[str, Scope] = {}
    if is_reset:
        for each in [scope] if scope else reversed(list(planner.names)):
            resettable |= dict.fromkeys(planner.names[each], each)
    for name in select_skills(snapshot.catalog, lookup, patterns, also=resettable):
        if scope:
            where = scope
        elif lookup.exists(name):
            where = default_scope(snapshot, project_skill=lookup.is_project_skill(name))
        else:
            where = resettable[name]
        if where is Scope.CONVERSATION and is_toggle(name):
            message = f"{name} can be switched only in an agent's settings, not in a conversation"
            raise SkillctlError(USAGE, message, "give --global or --project")
        yield ChoiceKey(where, name)


def _on_despite_global_off(choices: Choices, updates: NewChoices) -> NewChoices:
    """The project's `on` choices for skills that go off globally.

    Its settings must lift the new block.
    """
    going_off = (key for key, on in updates.items() if key.scope is Scope.GLOBAL and on is False)
    return {
        key: True
        for off in (going_off if choices.trusted else ())
        for key, enabled in choices.about(off.name, Scope.PROJECT).items()
        if enabled and (None in (key.agent, off.agent) or key.agent == off.agent)
    }


def _with_others_off(lookup: SkillLookup, updates: NewChoices) -> dict[ChoiceKey, bool | None]:
    """The updates, and an `off` for every other skill, all in the narrowest scope among them."""
    scope = min((key.scope for key in updates), key=list(Scope).index)
    chosen = {key.name: enabled for key, enabled in updates.items()}
    others = {*lookup.snapshot.catalog.winners, *lookup.choice_names.values()} - chosen.keys()
    if scope is Scope.GLOBAL:
        others = {name for name in others if not lookup.is_project_skill(name)}
    chosen |= dict.fromkeys(sorted(others), False)
    return {ChoiceKey(scope, name): enabled for name, enabled in chosen.items()}


def default_scope(snapshot: Snapshot, *, project_skill: bool) -> Scope:
    """Where a choice with no scope goes: to the conversation, else to where its skill lives."""
    if snapshot.conversation:
        return Scope.CONVERSATION
    return Scope.PROJECT if project_skill else Scope.GLOBAL


def reapply(
    snapshot: Snapshot,
    target: Target,
    names: Mapping[Scope, Set[str] | None],
    made: NewChoices,
    *,
    trust: bool,
    agents: bool,
    limits: LimitChange,
    earlier: Snapshot,
) -> ChoiceReport:
    """Plan to give the agents the choices that the scopes hold, along with those in `made`.

    `names` has the skills for each scope, or None for all. If a scope has lost a choice, its edits
    are taken back. With all of the global scope, so are the edits of projects that are gone. An
    untrusted project's `on` list is skipped, unless `trust` is set.

    `snapshot` has the skills as the command leaves them, and `earlier` as it found them.
    """
    snapshot.validate()
    planner = Planner(snapshot, limits, earlier)
    choices = planner.choices
    updates: dict[ChoiceKey, bool | None] = {}
    for scope, wanted in names.items() if agents else ():
        known = planner.names[scope]
        skips_on = scope is Scope.PROJECT and not (trust or choices.trusted)
        for name in sorted(known if wanted is None else known & wanted):
            held = {ChoiceKey(scope, name): None, **choices.about(name, scope)}
            updates |= {key: on for key, on in held.items() if not (on and skips_on)}
    for key, enabled in made.items():
        if enabled is not None or key.name in planner.names[key.scope]:
            updates[key] = enabled
    clears = agents and names.get(Scope.GLOBAL, set()) is None
    report = planner.report(target, updates, agents=agents, trust=trust, clears_gone=clears)
    own = {(chosen.scope, chosen.name) for chosen in report.skills if chosen.for_agents}
    # A skill that only has choices for some agents is not also reported as having none.
    skills = [
        chosen
        for chosen in report.skills
        if (chosen.scope, chosen.name) not in own
        or chosen.choice != "reset"
        or chosen.changed
        or any(outcome.files or outcome.error for outcome in chosen.outcomes)
    ]
    return report._replace(skills=skills, trusted_now=False)


def _check_scope(snapshot: Snapshot, scope: Scope | None) -> None:
    if scope is Scope.PROJECT:
        snapshot.env.require_project()
    if scope is Scope.CONVERSATION and not snapshot.conversation:
        raise SkillctlError(USAGE, "no conversation is set", "name one with --conversation")
    snapshot.validate()

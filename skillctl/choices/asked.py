"""What the choices and the locks' limits together ask of one agent's settings."""

from collections.abc import Collection, Iterable
from typing import NamedTuple

from skillctl.agents import AGENTS, choice_ids
from skillctl.agents.shared.profile import Profile
from skillctl.choices.limits import LimitLookup, Limits, keeps_from
from skillctl.choices.lookup import SkillLookup
from skillctl.choices.switches import ChoiceUpdates, SomeCopies
from skillctl.state.scopes import LASTING, ChoiceKey, Choices, Scope


class Asked(NamedTuple):
    updates: ChoiceUpdates
    only: SomeCopies


class Wishes(NamedTuple):
    """The choices and the limits at one moment, with the skills that are on the disk then."""

    choices: Choices
    limits: Limits
    skills: SkillLookup
    limited: LimitLookup

    def kept_from(self, agent: Profile) -> dict[tuple[Scope, str], frozenset[str]]:
        """The real folders of the copies that an agent sees, and that are not installed for it."""
        return {
            key: copies.reals
            for key, copies in self.limited.copies(agent).items()
            if keeps_from(self.limits, copies.skill, agent)
        }

    def asked_of(self, agent: Profile, keys: Iterable[tuple[Scope, str]]) -> Asked:
        """What to set in an agent's settings. No choice turns on a copy that is not installed for
        it.

        The global scope comes first, since a project's settings build on the user's.
        """
        kept = self.kept_from(agent)
        updates: dict[Scope, dict[str, bool | None]] = {scope: {} for scope in LASTING}
        only: dict[tuple[Scope, str], frozenset[str]] = {}
        for scope, name in keys:
            enabled = self._choice(agent, scope, name)
            barred = frozenset[str]().union(*(kept.get((each, name), ()) for each in LASTING))
            if (scope, name) in kept and enabled is not False:
                enabled, only[scope, name] = False, kept[scope, name]
            elif enabled and barred:
                copies = (view.by_choice_name.get(name, ()) for view in self.skills.views(agent))
                if others := frozenset(copy.real for each in copies for copy in each) - barred:
                    only[scope, name] = others
                else:
                    enabled = None
            updates[scope][name] = enabled
        return Asked({scope: names for scope, names in updates.items() if names}, only)

    def _choice(self, agent: Profile, scope: Scope, name: str) -> bool | None:
        ids = choice_ids(agent)
        enabled = self.choices.in_scope(scope, name, ids)
        other = AGENTS.get(agent.inherits_project_settings_of or "")
        if enabled is not None or other is None or scope is not Scope.PROJECT:
            return enabled
        # A block that is meant for the other agent alone must be lifted for this one.
        is_off_there = (scope, name) in self.kept_from(other)
        is_off_there |= self.choices.in_scope(scope, name, choice_ids(other)) is False
        is_off_here = self.choices.in_scope(Scope.GLOBAL, name, ids) is False
        return True if is_off_there and not is_off_here else None


def keys_for(agent: Profile, keys: Collection[ChoiceKey]) -> dict[tuple[Scope, str], ChoiceKey]:
    """The choices that apply to an agent: for each skill its own, else the one for every agent."""
    ids, other = choice_ids(agent), AGENTS.get(agent.inherits_project_settings_of or "")
    inherited = choice_ids(other) if other else frozenset()
    weakest_first = (
        *(key for key in keys if key.agent in inherited and key.scope is Scope.PROJECT),
        *(key for key in keys if key.agent is None),
        *(key for key in keys if key.agent in ids),
        *(key for key in keys if key.agent == agent.id),
    )
    return {(key.scope, key.name): key for key in weakest_first}

"""on, off and reset, from the command line and from the ui.

The library makes choices too, so all that it shares, such as trusting a project on `on`, is in
`skillctl.choices`.
"""

from collections.abc import Sequence
from dataclasses import dataclass
from functools import partial

from skillctl.agents import choice_ids
from skillctl.catalog.snapshot import Snapshot
from skillctl.changes.apply import RunOptions
from skillctl.choices import ChoiceReport, choose, default_scope, make_choice
from skillctl.choices.toggles import PLUGIN
from skillctl.errors import USAGE, SkillctlError
from skillctl.install.by_source import names_from_source
from skillctl.install.plugin_duplicates import duplicate_warnings
from skillctl.operations.lookup import listed_skill
from skillctl.state.scopes import ChoiceKey, Scope


@dataclass(frozen=True, kw_only=True)
class ChoiceOptions(RunOptions):
    scope: Scope | None = None
    agents: bool = True
    """Whether to write the agents' settings too."""


def choose_skills(
    snapshot: Snapshot,
    names: Sequence[str],
    sets: Sequence[str],
    options: ChoiceOptions,
    *,
    enabled: bool | None,
    only: bool = False,
    plugins: Sequence[str] = (),
) -> ChoiceReport:
    skills = [name for word in names for name in _skills_meant(snapshot, word)]
    words = [*skills, *snapshot.config.members(sets), *(PLUGIN + name for name in plugins)]
    if not words:
        hint = "give skills' names, a glob such as 'pdf*', --set NAME or --plugin NAME"
        raise SkillctlError(USAGE, "no skill was named", hint)
    decide = partial(
        choose, snapshot, words, enabled, options.scope, only=only, agents=options.agents
    )
    try:
        report = make_choice(snapshot, decide, options)
    except SkillctlError as error:
        if error.code != "unknown-skill" or names:
            raise
        # The unknown name came from a set, so say which.
        which = f"the set {sets[0]}" if len(sets) == 1 else "one of the sets"
        message = f"{error.message}, which {which} lists"
        raise SkillctlError(error.code, message, error.hint) from None
    # A plugin that comes back may bring skills that were adopted or added meanwhile.
    for warning in duplicate_warnings(snapshot.views, report.views, {}) if plugins else ():
        options.notify("warning", warning.message, warning.hint)
    return report


def _skills_meant(snapshot: Snapshot, word: str) -> list[str]:
    """A source stands for its skills, unless a skill has that name."""
    names = names_from_source(snapshot.env, word)
    return names if names and word not in snapshot.catalog.winners else [word]


def held_choice(snapshot: Snapshot, scope: Scope, name: str) -> bool | None:
    """A scope's choice for every agent, or the one that all the named agents have as their own."""
    whose = [agent.id for agent in snapshot.agents] if snapshot.named_agents else [None]
    held = {snapshot.choices.made.get(ChoiceKey(scope, name, agent)) for agent in whose}
    return held.pop() if len(held) == 1 else None


def toggle_choice(
    shown: Snapshot, name: str, scope: Scope | None, *, enabled: bool, agents: bool
) -> ChoiceReport:
    """Turn a skill on or off, or drop that choice if the scope already holds it.

    The decision is based on what the user was shown, whatever another process has done since.
    """
    snapshot = shown.refreshed()
    copy = listed_skill(snapshot, name)
    scope = scope or default_scope(snapshot, project_skill=snapshot.is_project_skill(copy))
    held = held_choice(shown, scope, name)
    if held and scope is Scope.PROJECT and not shown.choices.trusted:
        held = None  # A cloned project's `on` counts for nothing until the user repeats it.
    wanted = None if held is enabled else enabled
    decide = partial(choose, snapshot, [name], wanted, scope, agents=agents)
    return make_choice(snapshot, decide, RunOptions(command=["ui"]))


def switch_skill(shown: Snapshot, name: str, *, agents: bool) -> ChoiceReport:
    """Turn a skill off, or back on: by dropping the choice if that is enough."""
    copy, choices = listed_skill(shown, name), shown.choices
    ids = choice_ids(shown.agents[0]) if shown.named_agents else frozenset()
    state = choices.state(name, ids, project_skill=shown.is_project_skill(copy))
    if state.scope is None or state.enabled:
        scope = default_scope(shown, project_skill=shown.is_project_skill(copy))
        scope = min(scope, state.scope or scope, key=choices.scopes.index)
        return toggle_choice(shown, name, scope, enabled=False, agents=agents)
    offs = [key for key, on in choices.about(name).items() if not on and key.agent in (None, *ids)]
    is_only_off = len(offs) == 1 and held_choice(shown, state.scope, name) is False
    return toggle_choice(shown, name, state.scope, enabled=not is_only_off, agents=agents)

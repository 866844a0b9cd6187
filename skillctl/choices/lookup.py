"""Find the skills that a choice is about: in the catalog, and in what each agent sees."""

from collections.abc import Collection, Iterable
from dataclasses import replace
from functools import cached_property

from skillctl.agents.shared.profile import Profile
from skillctl.agents.shared.verdict import Verdict
from skillctl.catalog.catalog import MergedCatalog
from skillctl.catalog.names import is_glob, match_names, unknown_skill
from skillctl.catalog.snapshot import Snapshot
from skillctl.catalog.views import View, resolve_view
from skillctl.choices.toggles import (
    BUILT_IN,
    PLUGIN,
    is_project_plugin,
    is_toggle,
    needs_agent,
    plugins_named,
    select_plugins,
    toggled_by,
)
from skillctl.env import Env
from skillctl.errors import SkillctlError
from skillctl.shell import Hint, skillctl_command


class SkillLookup:
    """The catalog's skills, and those that only some agent has: nested, or in a plugin."""

    def __init__(self, snapshot: Snapshot) -> None:
        self.snapshot = snapshot
        self._views: dict[str, list[View]] = {}

    def views(self, agent: Profile) -> list[View]:
        """The views from here and from the root, since some agents read only where they start."""
        if agent.id not in self._views:
            self._views[agent.id] = _views_here_and_at_root(self.snapshot, agent)
        return self._views[agent.id]

    @property
    def views_here(self) -> list[View]:
        return [self.views(agent)[0] for agent in self.snapshot.agents]

    def is_in_disabled_plugin(self, name: str) -> bool:
        """Whether the name is a disabled plugin's skill. Such a skill is in no view."""
        plugins = (plugin for view in self.views_here for plugin in view.plugins)
        return any(name.startswith(f"{plugin.name}:") for plugin in plugins if not plugin.enabled)

    def exists(self, name: str) -> bool:
        if is_toggle(name) and any(toggled_by(view, name) for view in self.views_here):
            return True
        return name in self.snapshot.catalog.winners or self.choice_names.get(name) == name

    def is_project_skill(self, name: str) -> bool:
        if winner := self.snapshot.catalog.winners.get(name):
            return self.snapshot.is_project_skill(winner)
        if name.startswith(PLUGIN):
            return any(
                is_project_plugin(view, plugin)
                for view in self.views_here
                for plugin in plugins_named(view, name.removeprefix(PLUGIN))
            )
        copies = (copy for view in self._all_views() for copy in view.by_choice_name.get(name, ()))
        return any(map(self.snapshot.is_project_skill, copies))

    @cached_property
    def choice_names(self) -> dict[str, str]:
        """Each name that an agent shows, with the name under which its choice is kept."""
        copies = [
            copy
            for view in self._all_views()
            for copy in view.copies.values()
            if copy.verdict is not Verdict.SKIPPED
        ]
        aliases = {copy.name: copy.choice_name for copy in copies}
        return aliases | {copy.choice_name: copy.choice_name for copy in copies}

    def inner_names(self, typed: str) -> list[str]:
        """What `OUTER/GLOB` means: the skills inside OUTER that the glob matches."""
        outer, _, pattern = typed.rpartition("/")
        inner = (copy for view in self._all_views() for copy in view.inner_copies.get(outer, ()))
        return sorted(match_names(pattern, {copy.choice_name for copy in inner}))

    def _all_views(self) -> list[View]:
        return [view for agent in self.snapshot.agents for view in self.views(agent)]


def select_skills(
    catalog: MergedCatalog, lookup: SkillLookup, patterns: Iterable[str], also: Collection[str]
) -> list[str]:
    """The skills that names or globs mean. `also` holds names whose skill may be gone.

    A glob never means a plugin or a built-in skill, unless it starts with `plugin/`.
    """
    selected, gone = [], [name for name in also if not is_toggle(name)]
    for typed in patterns:
        if BUILT_IN + typed in also:
            selected.append(BUILT_IN + typed)
            if not (typed in also or lookup.exists(typed)):
                continue
        if typed in catalog.winners or typed in also:
            selected.append(typed)
            continue
        known = lookup.choice_names | {name: name for name in (*catalog.winners, *gone)}
        if typed not in known and any(copy.skill.name == typed for copy in catalog.skipped):
            catalog.find(typed)  # Raises with the reason, even if the name looks like a glob.
        if found := match_names(typed, known):
            selected += sorted({known[name] for name in found})
        elif inner := lookup.inner_names(typed):
            selected += inner
        elif typed.startswith(PLUGIN):
            selected += select_plugins(lookup.views_here, typed.removeprefix(PLUGIN), also)
        elif lookup.exists(built_in := BUILT_IN + typed.removeprefix(BUILT_IN)):
            if not lookup.snapshot.named_agents:
                raise needs_agent(lookup.views_here, built_in)
            selected.append(built_in)
        elif is_glob(typed):
            hint = Hint(skillctl_command("list"), " shows every name")
            raise SkillctlError("unknown-skill", f"no skill matches {typed}", hint)
        else:
            raise unknown_skill(typed, known)
    return list(dict.fromkeys(selected))


def _views_here_and_at_root(snapshot: Snapshot, agent: Profile) -> list[View]:
    env = snapshot.env
    here = next((view for view in snapshot.views if view.agent is agent), None)
    here = here or snapshot.view(agent)
    if not env.project or env.cwd == env.project:
        return [here]
    root = replace(env, cwd=env.project)
    if _covers(here, root):
        return [here, replace(here, env=root)]
    return [here, resolve_view(agent, root, snapshot.cache)]


def _covers(view: View, env: Env) -> bool:
    """Whether a view holds all that its agent would find if it were started in `env.cwd`."""
    try:
        places = (*view.agent.all_places(env), *view.agent.plugins(env))
    except SkillctlError:
        return False
    read = {place.path for place in view.places}
    return all(place.path in read for place in places if not place.disabled_by)

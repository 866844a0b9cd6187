"""Choices about a whole plugin or a built-in skill.

They are kept beside the choices about skills, as `plugin/NAME` and `built-in/NAME`. A skill's name
is that of a folder, so it has no slash.
"""

from collections.abc import Collection, Iterator, Sequence
from contextlib import suppress
from typing import NamedTuple

from skillctl.agents.shared.plugins import Plugin
from skillctl.agents.shared.switch import PlanToggle
from skillctl.catalog.names import match_names
from skillctl.catalog.views import View
from skillctl.errors import SkillctlError, did_you_mean
from skillctl.settingsfile.files import Load, load_settings
from skillctl.shell import Hint, skillctl_command
from skillctl.words import listed

PLUGIN = "plugin/"
BUILT_IN = "built-in/"


class Toggled(NamedTuple):
    """One agent's plugin or built-in skill."""

    key: str
    """What the agent's settings call it."""
    enabled: bool
    plan: PlanToggle
    plugin: Plugin | None = None


def is_toggle(name: str) -> bool:
    return name.startswith((PLUGIN, BUILT_IN))


def kind_and_name(name: str) -> tuple[str, str]:
    """The kind is `skill`, `plugin` or `built-in`."""
    kind, _, own = name.partition("/")
    return (kind, own) if is_toggle(name) else ("skill", name)


def toggled_by(view: View, name: str, load: Load = load_settings) -> list[Toggled]:
    """What a choice switches in one agent. `load` is the one with which the view was resolved."""
    agent = view.agent
    if name.startswith(PLUGIN) and agent.plugin_manager:
        plugins = plugins_named(view, name.removeprefix(PLUGIN))
        return [
            Toggled(plugin.id, plugin.enabled, agent.plugin_manager.plan, plugin)
            for plugin in plugins
        ]
    if name.startswith(BUILT_IN) and agent.built_ins:
        with suppress(SkillctlError):  # A damaged file is among the view's problems.
            skills = agent.built_ins.skills(view.env, load)
            named = (skill for skill in skills if BUILT_IN + skill.name == name)
            return [Toggled(skill.name, skill.enabled, agent.built_ins.plan) for skill in named]
    return []


def plugins_named(view: View, name: str) -> list[Plugin]:
    return [plugin for plugin in view.plugins if name in _spellings(plugin)]


def is_project_plugin(view: View, plugin: Plugin) -> bool:
    """Whether it is the project's settings that turn it on or off."""
    file, project = plugin.decided_by, view.env.project
    if not (file and project) or file.is_relative_to(view.agent.user_folder(view.env)):
        return False
    return file.is_relative_to(project)


def plugin_choice(views: Sequence[View], plugin: Plugin) -> str:
    """The name for a choice about a plugin.

    It is the plugin's name, which holds on other machines, or its id if an agent has two of that
    name.
    """
    is_shared = any(len(plugins_named(view, plugin.name)) > 1 for view in views)
    return PLUGIN + (plugin.id if is_shared else plugin.name)


def select_plugins(views: Sequence[View], pattern: str, also: Collection[str] = ()) -> list[str]:
    """The choices that a plugin's name, its id or a glob means. `also` may name removed plugins."""
    for view in views:
        if len(same_name := plugins_named(view, pattern)) > 1 and PLUGIN + pattern not in also:
            ids = listed(plugin.id for plugin in same_name)
            message = f"{view.agent.title} has {len(same_name)} plugins named {pattern}: {ids}"
            raise SkillctlError("ambiguous-plugin", message, "give one of those in full")
    known = {name.removeprefix(PLUGIN): [name] for name in also if name.startswith(PLUGIN)}
    for plugin in (plugin for view in views for plugin in view.plugins):
        for spelling in _spellings(plugin):
            known.setdefault(spelling, []).append(plugin_choice(views, plugin))
    if found := match_names(pattern, known):
        return sorted({name for spelling in found for name in known[spelling]})
    if problem := next((problem for view in views for problem in view.problems), None):
        raise problem
    names = sorted(name for name in known if "@" not in name)
    hint = did_you_mean(pattern, names) or (f"there is {listed(names)}" if names else None)
    whose = f"{views[0].agent.title} has no" if len(views) == 1 else "no agent here has a"
    raise SkillctlError("unknown-plugin", f"{whose} plugin {pattern}", hint)


def needs_agent(views: Sequence[View], name: str) -> SkillctlError:
    """The error for a choice about a built-in skill that does not name its agent."""
    owner = next(view.agent for view in views if toggled_by(view, name))
    message = (
        f"you have no skill {name.removeprefix(BUILT_IN)}, but {owner.title} has a built-in one"
    )
    shows = skillctl_command("list", flags=("--agent", owner.id, "--all"))
    hint = Hint(f"add --agent {owner.id} to switch that; ", shows, " shows them all")
    return SkillctlError("unknown-skill", message, hint)


def _spellings(plugin: Plugin) -> Iterator[str]:
    yield from dict.fromkeys((plugin.name, plugin.id, plugin.id.partition("@")[0]))

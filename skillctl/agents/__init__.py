"""Every known agent, and which of them count here.

Each module or folder beside `shared/` holds everything about one agent, and ends in its `PROFILE`.
`folder_only.py` has those of which only the folders are known.
"""

import os
from collections.abc import Iterable, Mapping
from functools import cache
from importlib import import_module
from pathlib import Path

from skillctl.agents import folder_only
from skillctl.agents.shared.places import SHARED_FOLDER
from skillctl.agents.shared.profile import Evidence, Profile
from skillctl.config import Config
from skillctl.env import Env
from skillctl.errors import USAGE, SkillctlError, did_you_mean

# One line for each agent's module, in the order in which agents are shown.
_MODULES = (
    "claude_code",
    "codex",
    "gemini",
    "opencode",
    "opencode2",
    "copilot",
    "pi",
    "openclaw",
    "cline",
    "qwen",
    "cursor",
    "goose",
    "codeaf",
    "cogitator",
    "amp",
    "droid",
    "kilo",
    "kimi",
    "hermes",
)

_PROFILES: list[Profile] = [import_module(f"skillctl.agents.{name}").PROFILE for name in _MODULES]
AGENTS = {agent.id: agent for agent in _PROFILES}
"""The agents with a full profile. `known_agents` has all that a user may have."""

VERIFIED = tuple(agent for agent in AGENTS.values() if agent.evidence is Evidence.RAN)
"""The agents whose behaviour was seen by running them."""

DEFAULT_TARGETS = tuple(agent for agent in AGENTS.values() if agent.default_target)

BUNDLE_FOLDERS = frozenset(name for agent in AGENTS.values() for name in agent.bundle_folders)

# Whose folder wins a name in the catalog. Users rely on this order, so it never changes: an agent
# that is not named here comes after these.
_CATALOG_ORDER = (
    "codeaf",
    SHARED_FOLDER,
    "cogitator",
    "claude-code",
    "codex",
    "cursor",
    "gemini",
    "opencode",
    "goose",
    "copilot",
)


def known_agents(config: Config) -> dict[str, Profile]:
    """Every agent, by id. One that the config declares may replace a folder-only one."""
    known = AGENTS | folder_only.PROFILES
    for id_, declared in config.declared.items():
        if id_ in AGENTS or id_ in map(short_name, AGENTS):
            message = (
                f"{declared.file}: [agent.{id_}] names an agent that skillctl has a profile of"
            )
            raise SkillctlError("bad-config", message, "take it out, or give it another id")
        known[id_] = folder_only.declared_profile(id_, declared)
    return known


def short_name(id_: str) -> str:
    """Any agent's label in tables."""
    return AGENTS[id_].short if id_ in AGENTS else id_


@cache
def choice_ids(agent: Profile) -> frozenset[str]:
    """The ids that stand for an agent in a choices file or a lock.

    Agents that share their settings cannot be switched apart, so they have the same ids.
    """
    sharing = [other for other in AGENTS.values() if other.settings_id == agent.settings_id]
    return frozenset(id_ for each in (agent, *sharing) for id_ in (each.id, each.short))


def catalog_agents(env: Env, config: Config) -> list[Profile]:
    """The agents whose folders the catalog reads. Folder-only agents join once detected."""
    known = known_agents(config).values()
    return [agent for agent in known if agent.id in AGENTS or is_detected(agent, env)]


def project_folders(agents: Iterable[Profile] = AGENTS.values()) -> list[str]:
    """The catalog's folders in a project or a workspace, strongest first."""
    return _in_catalog_order({agent.id: agent.project_folders for agent in agents})


def home_folders() -> list[str]:
    """The catalog's fixed folders in the home folder, strongest first."""
    return _in_catalog_order({agent.id: agent.home_folders for agent in AGENTS.values()})


def _in_catalog_order(by_agent: Mapping[str, Iterable[str]]) -> list[str]:
    folders = {SHARED_FOLDER: [SHARED_FOLDER], **by_agent}
    owners = (*_CATALOG_ORDER, *by_agent)
    return list(dict.fromkeys(folder for owner in owners for folder in folders[owner]))


def folder_owner(agents: Iterable[Profile], env: Env, folder: Path) -> str:
    """The id of the agent whose own skills folder this is; empty for a shared one."""
    for agent in agents:
        is_users = folder.is_relative_to(agent.user_folder(env))
        if is_users or any(map(folder.match, agent.project_folders)):
            return agent.id
    return ""


def is_detected(agent: Profile, env: Env) -> bool:
    markers = [env.project / marker for marker in agent.project_markers] if env.project else []
    has_folder = any(os.path.isdir(path) for path in (agent.user_folder(env), *markers))
    return has_folder and agent.is_installed(env)


def active_agents(env: Env, config: Config, named: Iterable[str] = ()) -> tuple[Profile, ...]:
    """The agents to work with: those named, else those configured, else those detected."""
    chosen = _chosen(config, named)
    if chosen is None:
        return tuple(agent for agent in known_agents(config).values() if is_detected(agent, env))
    return chosen


def target_agents(config: Config, named: Iterable[str] = ()) -> tuple[Profile, ...]:
    """The agents whose skipping a skill is an error. This does not depend on the machine."""
    chosen = _chosen(config, named)
    return DEFAULT_TARGETS if chosen is None else chosen


def _chosen(config: Config, named: Iterable[str]) -> tuple[Profile, ...] | None:
    if ids := list(named):
        return _look_up(config, ids, USAGE, "")
    if config.agents is not None:
        return _look_up(config, config.agents, "bad-config", f"{config.agents_file}: ")
    return None


def _look_up(config: Config, ids: Iterable[str], code: str, where: str) -> tuple[Profile, ...]:
    known = known_agents(config)
    # Tables print the short label, so people type it.
    labels = {agent.short: agent for agent in known.values()} | known
    found = set()
    for typed in ids:
        if typed.lower() not in labels:
            hint = did_you_mean(typed, known) or f"the agents are {', '.join(known)}"
            raise SkillctlError(code, f"{where}unknown agent {typed}", hint)
        found.add(labels[typed.lower()])
    return tuple(agent for agent in known.values() if agent in found)

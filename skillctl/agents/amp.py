"""Amp. Its server writes the model's prompt, and no setting turns one skill off."""

import os
from collections.abc import Iterator
from pathlib import Path

from skillctl.agents.shared.copies import AgentCopy
from skillctl.agents.shared.parsing import (
    NO_FRONTMATTER,
    NO_NAME,
    REFUSED_BY_YAML_2,
    Parser,
    refuse_padded_name,
)
from skillctl.agents.shared.places import Layer, Place, named_by, parents_to_git_root, under
from skillctl.agents.shared.profile import Clash, Evidence, Profile, RootFile, Walk
from skillctl.agents.shared.program import Program
from skillctl.agents.shared.repairs import yaml_2
from skillctl.agents.shared.verdict import EMPTY_DESCRIPTION, Reason, Verdict
from skillctl.env import Env
from skillctl.settingsfile import jsonc
from skillctl.settingsfile.files import Settings
from skillctl.skillfile.entries import ValueKind
from skillctl.skillfile.finding import Flaw
from skillctl.skillfile.skill import Skill

_NAMES = ("settings.json", "settings.jsonc")
_NOT_SEARCHED = tuple(map(Path, ("/", "/home", "/Users")))


def _home(env: Env) -> Path:
    return env.folder("XDG_CONFIG_HOME", ".config") / "amp"


def _settings(env: Env) -> Settings:
    """The user's settings, overridden by those of the nearest `.amp` in the project."""
    moved = named_by(env, "AMP_SETTINGS_FILE")
    user = [moved] if moved else [_home(env) / name for name in _NAMES]
    project = [base / ".amp" / name for base in parents_to_git_root(env) for name in _NAMES]
    settings: Settings = {}
    for paths in (user, project):
        if path := next(filter(os.path.exists, paths), None):
            settings |= jsonc.read_object(path)
    return settings


def _places(env: Env) -> Iterator[Place]:
    """The user's come first. Its folders in `~/.config` do not follow XDG_CONFIG_HOME."""
    settings = _settings(env)
    bases = [base for base in (env.cwd, *env.cwd.parents) if base not in _NOT_SEARCHED]

    def if_set(setting: str) -> str | None:
        return setting if settings.get(setting) else None

    no_shared = if_set("amp.skills.disableGlobalAgentsSkills")
    no_claude = if_set("amp.skills.disableClaudeCodeSkills")
    yield Place(env.home / ".config/agents/skills", Layer.USER, disabled_by=no_shared)
    yield Place(env.home / ".agents/skills", Layer.USER, disabled_by=no_shared)
    yield Place(env.home / ".config/amp/skills", Layer.USER)
    yield from under(bases, Layer.PROJECT, ".agents/skills")
    yield from under(bases, Layer.PROJECT, ".claude/skills", disabled_by=no_claude)
    yield Place(env.home / ".claude/skills", Layer.USER, disabled_by=no_claude)
    yield Place(env.home / ".claude/plugins/cache", Layer.PLUGIN, disabled_by=no_claude)
    for paths in jsonc.strings([settings.get("amp.skills.path")]):
        for path in filter(None, map(str.strip, paths.split(os.pathsep))):
            yield Place(env.expand(path, env.cwd), Layer.CONFIGURED)


def _own_rules(copy: AgentCopy) -> Reason | None:
    skill = copy.parsed
    if _is_truthy(skill, "isolatedContext"):
        return Reason(Verdict.SKIPPED, "it leaves out a skill with isolatedContext", "remove that")
    if not _is_truthy(skill, "description"):
        return EMPTY_DESCRIPTION
    return refuse_padded_name(skill)


def _is_truthy(skill: Skill, key: str) -> bool:
    """Whether a field is truthy in JavaScript."""
    entry = skill.entries.get(key)
    if not entry or entry.kind is ValueKind.NULL:
        return False
    if entry.kind in (ValueKind.BOOLEAN, ValueKind.NUMBER):
        return str(entry.value).lower() not in ("false", "0")
    return entry.value != ""


PROFILE = Profile(
    id="amp",
    title="Amp",
    evidence=Evidence.RAN,
    version="0.0.1790142911",
    program=Program("amp", "@ampcode/cli"),
    user_folder=_home,
    project_markers=(".amp",),
    project_folders=(),
    all_places=_places,
    walk=Walk(
        depth=5,
        inside_skills=True,
        skips=frozenset({"node_modules", ".git"}),
        root_file=RootFile.LOADED,
        any_case=True,
    ),
    parser=Parser(
        drops=REFUSED_BY_YAML_2
        | NO_FRONTMATTER
        | NO_NAME
        | {Flaw.UTF16, Flaw.DESCRIPTION_MISSING, Flaw.DESCRIPTION_NULL}
        | {Flaw.NAME_LONG, Flaw.NAME_CHARACTERS, Flaw.NAME_HYPHENS}
        # A name that is not text stops its whole listing.
        | {Flaw.NAME_NOT_STRING, Flaw.NAME_COLLECTION},
        dialect=yaml_2,
    ),
    clash=Clash.FIRST_PLACE_WINS,
    own_rules=lambda env: _own_rules,
)

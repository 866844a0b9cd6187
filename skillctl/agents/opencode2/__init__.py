"""OpenCode 2. It shares OpenCode 1's folders and settings, but knows a skill by its folder."""

import os
import re
from collections.abc import Iterator
from dataclasses import replace
from functools import cache, partial
from pathlib import Path

from skillctl import fs
from skillctl.agents import opencode
from skillctl.agents.opencode import config
from skillctl.agents.opencode.permissions import ConfigFiles, permission_switch
from skillctl.agents.opencode.rules import (
    ACTIONS,
    NameRule,
    Permission,
    SettingsByFile,
    covers_skills,
    first_agent,
    for_skills,
    merge,
    unknown_levels,
)
from skillctl.agents.opencode.versions import SECOND, has_second
from skillctl.agents.shared.copies import AgentCopy, Block
from skillctl.agents.shared.naming import BY_FOLDER
from skillctl.agents.shared.places import Layer, Place, children, is_path, named_by, under
from skillctl.agents.shared.profile import (
    Evidence,
    Listing,
    LooseFiles,
    ManualOnly,
    Profile,
    RootFile,
    Walk,
)
from skillctl.agents.shared.switch import Blocks, CannotApply, Switch, SwitchEdit, SwitchRequest
from skillctl.env import Env
from skillctl.patterns import lazy_regex
from skillctl.settingsfile import jsonc
from skillctl.settingsfile.files import (
    IgnoredFile,
    Load,
    Settings,
    SettingsFile,
    faulty_files,
    load_settings,
    or_nothing,
)
from skillctl.skillfile import SKILL_FILE
from skillctl.skillfile.finding import Flaw
from skillctl.skillfile.skill import Skill

# Settings


def _home(env: Env) -> Path:
    return named_by(env, "OPENCODE_CONFIG_DIR") or config.home(env)


def _bases(env: Env) -> list[Path]:
    """The start folder and all its parents, nearest first. It does not stop at the git root."""
    variables = ("OPENCODE_DISABLE_PROJECT_CONFIG", "OPENCODE_CONFIG_PROJECT_DISABLE")
    return [] if config.first_set(env, *variables) else [env.cwd, *env.cwd.parents]


def _config_files(env: Env) -> ConfigFiles:
    bases = _bases(env)[::-1]
    folders = [*bases, *(base / ".opencode" for base in bases)]
    user = [_home(env) / name for name in config.CONFIG_NAMES]
    return ConfigFiles(
        env,
        paths=[
            *user,
            *config.added_by(env, "OPENCODE_CONFIG"),
            *(folder / name for folder in folders for name in config.CONFIG_NAMES),
        ],
        imposed=lambda: {
            **config.in_variable(env, "OPENCODE_CONFIG_CONTENT"),
            **config.in_system_files(env, "opencode", config.CONFIG_NAMES),
        },
        user=user,
        project=config.PROJECT_FILES,
        user_folders=(_home(env),),
        schema=config.SCHEMA,
        read_file=or_nothing,
        rules=_joined_rules,
        merges=False,
    )


def _ignored_rules(file: SettingsFile, settings: Settings) -> Iterator[IgnoredFile]:
    for tool, _ in unknown_levels(settings):
        if covers_skills(tool):
            why = config.describe_level(tool)
            yield IgnoredFile(file.path, f"OpenCode 2 ignores a rule in {file.path}: {why}")


def _joined_rules(loaded: SettingsByFile) -> Iterator[NameRule]:
    """Every file's rules in turn, and after them those of the agent that a session starts in."""
    for file, settings in loaded.items():
        yield from _rules_in(file, settings, "")
    agent = first_agent(loaded, "build")
    for file, settings in loaded.items():
        key = "agents" if jsonc.table(settings, "agents", agent) else "agent"
        yield from _rules_in(file, jsonc.table(settings, key, agent), f"{key}.{agent}.")


def _rules_in(file: SettingsFile, settings: Settings, prefix: str) -> Iterator[NameRule]:
    for key in ("tools", "permission"):
        rules = for_skills(merge({file: {key: settings.get(key)}}, prefix))
        yield from ((name, level) for name, level in rules if level.action in ACTIONS)
    for rule in jsonc.items(settings, "permissions"):
        match rule:
            case {"action": str(tool), "resource": str(name), "effect": effect}:
                if effect in ACTIONS and covers_skills(tool):
                    yield name, Permission(effect, file, f"{prefix}permissions")


# Skills


def _places(env: Env) -> Iterator[Place]:
    loaded = _config_files(env).load(load_settings).values()
    paths = [path for settings in loaded for path in jsonc.strings(opencode.listed_paths(settings))]
    for path in reversed(dict.fromkeys(paths)):
        yield Place(env.expand(path, env.cwd), Layer.CONFIGURED)
    bases = _bases(env)
    for base in bases:
        layer = Layer.USER if base == env.home else Layer.PROJECT
        yield from (Place(base / ".opencode" / name, layer) for name in opencode.OWN_FOLDERS)
    yield from (Place(_home(env) / name, Layer.USER) for name in opencode.OWN_FOLDERS)
    for folder, variable in opencode.shared_folders(env, "OPENCODE").items():
        yield from under(bases, Layer.PROJECT, folder, disabled_by=variable)
        yield Place(env.home / folder, Layer.USER, disabled_by=variable)


def _file_path(path: str) -> str:
    return path if path.endswith(".md") else f"{path}{os.sep}{SKILL_FILE}"


def _is_manual(skill: Skill) -> bool:
    """`opencode/autoinvoke` outranks `disable-model-invocation`."""
    automatic = _boolean(skill.metadata.get("opencode/autoinvoke"))
    if automatic is None:
        return bool(_boolean(skill.fields.get("disable-model-invocation")))
    return not automatic


def _boolean(value: object) -> bool | None:
    word = str(value).strip().lower()
    if word in ("true", "yes", "on", "1"):
        return True
    return False if word in ("false", "no", "off", "0") else None


# Its switch. A skill that is linked under several names is off only if all of them are.

_PERMISSIONS = permission_switch(_config_files)


def _ids_by_file(env: Env) -> dict[str, list[str]]:
    """The names under which each real SKILL.md lies directly in the skills folders."""
    winners: dict[str, Path] = {}
    for place in PROFILE.places(env):
        for folder in children(place.path) if is_path(str(place.path)) else ():
            if not folder.name.startswith("."):
                winners.setdefault(folder.name, folder)
    ids: dict[str, list[str]] = {}
    real_paths = fs.RealPaths()
    for name, folder in winners.items():
        ids.setdefault(os.path.join(real_paths.of(str(folder)), SKILL_FILE), []).append(name)
    return ids


def _under_each_id(skill: AgentCopy, ids: dict[str, list[str]]) -> list[AgentCopy]:
    names = dict.fromkeys((skill.name, *ids.get(skill.real_file, ())))
    return [skill if name == skill.name else replace(skill, name=name) for name in names]


def _read_blocks(env: Env, load: Load) -> Blocks | None:
    if not (blocks := _PERMISSIONS.read(env, load)):
        return None
    ids = cache(partial(_ids_by_file, env))

    def block(skill: AgentCopy) -> Block | None:
        found = blocks(skill)
        return found if found and all(map(blocks, _under_each_id(skill, ids()))) else None

    return block


def _plan(env: Env, request: SwitchRequest) -> Iterator[SwitchEdit | CannotApply]:
    ids = _ids_by_file(env)
    skills = {each: skill for skill in request.skills for each in _under_each_id(skill, ids)}
    for step in _PERMISSIONS.plan(env, request._replace(skills=list(skills))):
        yield step._replace(skill=skills[step.skill])


_FIRST = opencode.PROFILE.parser

PROFILE = Profile(
    id="opencode2",
    title="OpenCode 2",
    evidence=Evidence.RAN,
    version="2.2.5",
    program=SECOND,
    user_folder=_home,
    project_markers=(".opencode",),
    is_installed=has_second,
    project_folders=(".opencode/skills",),
    all_places=_places,
    walk=Walk(
        depth=6,
        dot_folders=False,
        skips=frozenset({"node_modules", "venv", "__pycache__"}),
        root_file=RootFile.HIDES_SIBLINGS,
        loose_files=LooseFiles.AT_THE_TOP,
        order=_file_path,
        last_wins=True,
    ),
    parser=_FIRST._replace(
        drops=_FIRST.drops - {Flaw.NAME_MISSING, Flaw.UTF16} | {Flaw.NAME_NULL},
        # Any text that does not open with a fence is a skill without frontmatter.
        fences=lazy_regex(rf"{_FIRST.fences.pattern}|(?!---(?!-).*\n)(?=.)", re.S),
        prevents_repair=frozenset(),
        reads_utf16=False,
    ),
    naming=BY_FOLDER,
    needs_description=True,
    manual_only=ManualOnly(_is_manual, "disable-model-invocation or opencode/autoinvoke"),
    listing=lambda env: Listing(
        "  <skill>\n    <id>{name}</id>\n    <name>{name}</name>\n"
        "    <description>{description}</description>\n  </skill>\n"
    ),
    switch=Switch(_read_blocks, _plan),
    shares_settings_with=opencode.PROFILE.id,
    ignored_settings=lambda env: faulty_files(_config_files(env).files, _ignored_rules),
    records=f"{__name__}.records",
)

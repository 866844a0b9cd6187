"""Claude Code's switch, `skillOverrides`: a level for each folder name, by the strongest file."""

import os
from collections.abc import Iterable, Iterator
from fnmatch import fnmatchcase

from skillctl.agents.claude_code import built_in
from skillctl.agents.claude_code.reading import awaited_paths, is_user_invocable
from skillctl.agents.claude_code.scopes import plan_scope
from skillctl.agents.claude_code.settings import (
    bundle_disabled_by,
    config_folder,
    in_force,
    project_files,
    read_settings,
    settings_files,
    user_file,
)
from skillctl.agents.shared.copies import AgentCopy, Block
from skillctl.agents.shared.plugins import ways_to_switch
from skillctl.agents.shared.switch import (
    Blocks,
    CannotApply,
    Obstacle,
    SwitchEdit,
    SwitchRequest,
    Toggle,
    ToggleEdit,
    scope_flag,
)
from skillctl.agents.shared.verdict import Verdict
from skillctl.env import Env
from skillctl.settingsfile import jsonc
from skillctl.settingsfile.edits import SettingsEdit
from skillctl.settingsfile.files import Load, Settings, SettingsFile
from skillctl.skillfile import SKILL_FILE

SETTING = "skillOverrides"
_HIDDEN = "user-invocable-only"
BLOCKING = ("off", _HIDDEN)

_Levels = dict[SettingsFile, Settings]
_Planned = dict[tuple[tuple[SettingsFile, bool], ...], list[SettingsFile | Obstacle]]
"""One request's plans so far, by what the files say of a skill. Most skills share one."""


def read_blocks(env: Env, load: Load) -> Blocks | None:
    files = settings_files(env)
    levels = _read_levels(files, load)
    denying = next((file for file in files if denies_skills(in_force(file, load))), None)
    user = user_file(env)

    def block(skill: AgentCopy) -> Block | None:
        hidden = Verdict.MANUAL if is_user_invocable(skill.parsed) else Verdict.OFF
        having = (file for file in reversed(files) if skill.path_name in levels[file])
        file = None if skill.from_plugin else next(having, None)
        if file and (level := levels[file][skill.path_name]) in BLOCKING:
            flag = scope_flag(project=file.in_project) if file.in_project or file == user else None
            return Block(Verdict.OFF if level == "off" else hidden, file.path, SETTING, flag)
        return Block(hidden, denying.path, "permissions.deny", None) if denying else None

    return block if denying or any(levels.values()) else None


def denies_skills(settings: Settings) -> bool:
    """Whether the whole Skill tool is denied.

    A rule such as `Skill(pdf)` leaves the listing alone.
    """
    rules = jsonc.strings(settings, "permissions", "deny")
    return any(fnmatchcase("Skill", rule.removesuffix("(*)")) for rule in rules)


def plan_choice(env: Env, request: SwitchRequest) -> Iterator[SwitchEdit | CannotApply]:
    user, here = user_file(env), settings_files(env)
    in_scope = project_files(env) if request.for_project else [user]
    levels = _read_levels([*here, *in_scope], request.load)
    original = _read_levels([user, *in_scope], request.load_original)
    planned: _Planned = {}
    for skill in request.skills:
        if obstacle := _obstacle(env, request, skill):
            yield obstacle
            continue
        toggle = Toggle(skill.path_name, request.enabled, request.for_project, request.load)
        for step in _plan_level(env, toggle, levels, original, planned):
            yield (
                SwitchEdit(skill, *step)
                if isinstance(step, ToggleEdit)
                else CannotApply(skill, *step)
            )


def plan_built_in(env: Env, toggle: Toggle) -> Iterator[ToggleEdit | Obstacle]:
    levels = _read_levels([*settings_files(env), *project_files(env)], toggle.load)
    yield from _plan_level(env, toggle, levels, {}, {})
    if toggle.enabled and (setting := removed_by(env, toggle.load).get(toggle.name)):
        yield Obstacle(f"{setting} overrides it", "change that setting", contradicts=True)


def removed_by(env: Env, load: Load) -> dict[str, str]:
    """The built-in skills that something other than an override hides, each with that setting."""
    settings = read_settings(env, load)
    if any(denies_skills(in_force(file, load)) for file in settings_files(env)):
        return dict.fromkeys(built_in.LISTED, "permissions.deny")
    removed = {"workflow-authoring": "disableWorkflows"} if settings.get("disableWorkflows") else {}
    bundled = built_in.LISTED.keys() - {"plugin-authoring"}  # That one is from a built-in plugin.
    if setting := bundle_disabled_by(env, settings):
        removed |= dict.fromkeys(bundled, setting)
    return removed


def _plan_level(
    env: Env, toggle: Toggle, levels: _Levels, original: _Levels, planned: _Planned
) -> Iterator[ToggleEdit | Obstacle]:
    key = toggle.name
    level = _users_level(original, key) if toggle.enabled else _HIDDEN
    says = {file: levels[file][key] not in BLOCKING for file in levels if key in levels[file]}
    if (case := tuple(says.items())) not in planned:
        planned[case] = list(plan_scope(env, toggle, SETTING, says))
    for step in planned[case]:
        if isinstance(step, Obstacle):
            yield step
        else:
            yield ToggleEdit(step, SettingsEdit((SETTING,), key, levels[step].get(key), level))


def _obstacle(env: Env, request: SwitchRequest, skill: AgentCopy) -> CannotApply | None:
    if skill.from_plugin:
        why = "its setting does not apply to a plugin's skills"
        plugin = skill.place.namespace or ""
        ways = ways_to_switch(plugin, "claude-code", for_project=request.for_project)
        return CannotApply(skill, why, None if request.enabled else ways)
    if request.enabled or skill.path_name not in built_in.SKILLS:
        return None
    if _replaces_built_in(env, request, skill):
        return None
    why = f"its setting would also hide the built-in skill {skill.path_name}"
    return CannotApply(skill, why, "rename the skill's folder")


def _replaces_built_in(env: Env, request: SwitchRequest, skill: AgentCopy) -> bool:
    """Whether the built-in skill is gone anyway, everywhere that the choice reaches."""
    key, folders = skill.path_name, [config_folder(env)]
    if request.for_project and not built_in.is_reserved(key, in_project=True):
        folders.append(env.require_project() / ".claude")
    paths = (f"skills/{key}/{SKILL_FILE}", f"commands/{key}.md")
    exists = any(os.path.isfile(folder / path) for folder in folders for path in paths)
    return exists and not awaited_paths(skill.parsed) and not skill.parsed.manual_only


def _read_levels(files: Iterable[SettingsFile], load: Load) -> _Levels:
    return {file: jsonc.table(in_force(file, load), SETTING) for file in files}


def _users_level(original: _Levels, key: str) -> str:
    """The level that the user's own settings give a skill once it is unblocked."""
    given = (levels.get(key) for levels in reversed(original.values()))
    return next((level for level in given if level and level not in BLOCKING), "on")

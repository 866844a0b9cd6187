"""Claude Code's switch, `skillOverrides`: a level for each folder name, by the strongest file."""

import os
from collections.abc import Iterable, Iterator, Sequence
from fnmatch import fnmatchcase

from skillctl.agents.claude_code import built_in
from skillctl.agents.claude_code.reading import awaited_paths, is_user_invocable
from skillctl.agents.claude_code.settings import (
    LOCAL,
    SHARED,
    config_folder,
    folder_file,
    in_force,
    project_files,
    settings_files,
    user_file,
)
from skillctl.agents.shared.copies import AgentCopy, Block
from skillctl.agents.shared.places import main_checkout
from skillctl.agents.shared.switch import (
    Blocks,
    CannotApply,
    SwitchEdit,
    SwitchRequest,
    overridden,
    scope_flag,
)
from skillctl.agents.shared.verdict import Verdict
from skillctl.env import Env
from skillctl.settingsfile import jsonc
from skillctl.settingsfile.edits import SettingsEdit
from skillctl.settingsfile.files import Load, Settings, SettingsFile
from skillctl.shell import Command, Hint
from skillctl.skillfile import SKILL_FILE

SETTING = "skillOverrides"
_HIDDEN = "user-invocable-only"
BLOCKING = ("off", _HIDDEN)

_Levels = dict[SettingsFile, Settings]


def read_blocks(env: Env, load: Load) -> Blocks | None:
    files = settings_files(env)
    levels = _read_levels(files, load)
    denying = next((file for file in files if denies_skills(in_force(file, load))), None)
    user = user_file(env)

    def block(skill: AgentCopy) -> Block | None:
        hidden = Verdict.MANUAL if is_user_invocable(skill.parsed) else Verdict.OFF
        file = None if skill.from_plugin else _strongest(levels, files, skill.path_name)
        if file and (level := levels[file][skill.path_name]) in BLOCKING:
            flag = scope_flag(project=file.in_project) if file.in_project or file == user else None
            return Block(Verdict.OFF if level == "off" else hidden, file.path, SETTING, flag)
        return Block(hidden, denying.path, "permissions.deny", None) if denying else None

    return block if denying or any(levels.values()) else None


def denies_skills(settings: Settings) -> bool:
    """A rule for one skill, such as `Skill(pdf)`, leaves it in the listing."""
    rules = jsonc.strings(settings, "permissions", "deny")
    return any(fnmatchcase("Skill", rule.removesuffix("(*)")) for rule in rules)


def plan_choice(env: Env, request: SwitchRequest) -> Iterator[SwitchEdit | CannotApply]:
    user, here = user_file(env), settings_files(env)
    in_scope = project_files(env) if request.for_project else [user]
    levels = _read_levels([*here, *in_scope], request.load)
    original = _read_levels([user, *in_scope], request.load_original)
    main = main_checkout(env) if request.for_project else None
    outside_git = request.for_project and not env.repo
    for skill in request.skills:
        if obstacle := _obstacle(env, request, skill):
            yield obstacle
            continue
        key = skill.path_name
        level = _users_level(original, key) if request.enabled else _HIDDEN
        after = {file: {key: levels[file][key]} for file in levels if key in levels[file]}
        for file in _files_to_edit(env, request, after, key):
            yield SwitchEdit(
                skill, file, SettingsEdit((SETTING,), key, levels[file].get(key), level)
            )
            after[file] = {key: level}
        if main:
            below = [user, folder_file(env, main, LOCAL)]
            if _is_blocked(after, below, key) == request.enabled:
                why = "in a subfolder of this worktree it reads the main checkout's settings"
                yield CannotApply(skill, why, f"repeat this in {env.shorten(main)}", elsewhere=True)
        last = _strongest(after, here, key)
        if last and _is_blocked(after, here, key) == request.enabled:
            yield overridden(env, skill, SETTING, last.path)
        if outside_git and _is_blocked(after, [user], key) == request.enabled:
            why = "outside a git repository, this holds only when it is started in this folder"
            remedy = Hint("run ", Command("git", "init"), ", then repeat this")
            yield CannotApply(skill, why, remedy, elsewhere=True)


def _obstacle(env: Env, request: SwitchRequest, skill: AgentCopy) -> CannotApply | None:
    if skill.from_plugin:
        why = "its setting does not apply to a plugin's skills"
        return CannotApply(skill, why, "disable the whole plugin, with /plugin")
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
    return exists and not awaited_paths(skill.parsed)


def _files_to_edit(
    env: Env, request: SwitchRequest, levels: _Levels, key: str
) -> list[SettingsFile]:
    """Those of the scope that say the opposite, or say nothing and let the opposite through."""
    user = user_file(env)

    def contradicts(*files: SettingsFile) -> bool:
        return _is_blocked(levels, files, key) == request.enabled

    if not request.for_project:
        return [user] if contradicts(user) else []
    shared, local = project_files(env)
    # A project's off stands by itself, so that it outlasts the user's.
    inherited = [user] if request.enabled else []
    files = [shared] if contradicts(*inherited, shared) else []
    # The shared file reaches the team, but only the local one is read from subfolders.
    reaches_subfolders = env.repo and not main_checkout(env)
    if request.enabled and reaches_subfolders and env.cwd != env.project:
        inherited += [folder_file(env, env.cwd, name) for name in (SHARED, LOCAL)]
    if (reaches_subfolders or local in levels) and contradicts(*inherited, local):
        files.append(local)
    return files


def _read_levels(files: Iterable[SettingsFile], load: Load) -> _Levels:
    return {file: jsonc.table(in_force(file, load), SETTING) for file in files}


def _strongest(levels: _Levels, files: Sequence[SettingsFile], key: str) -> SettingsFile | None:
    return next((file for file in reversed(files) if key in levels.get(file, ())), None)


def _is_blocked(levels: _Levels, files: Sequence[SettingsFile], key: str) -> bool:
    file = _strongest(levels, files, key)
    return file is not None and levels[file][key] in BLOCKING


def _users_level(original: _Levels, key: str) -> str:
    """The level that the user's own settings give a skill once it is unblocked."""
    given = (levels.get(key) for levels in reversed(original.values()))
    return next((level for level in given if level and level not in BLOCKING), "on")

"""The switch of both OpenCodes and of Kilo: `permission.skill`, in several files."""

import os
from collections.abc import Callable, Iterable, Iterator, Sequence
from copy import deepcopy
from functools import partial
from pathlib import Path
from typing import NamedTuple

from skillctl.agents.opencode.rules import (
    DENY,
    NameRule,
    Permission,
    SettingsByFile,
    SkillRules,
    for_skills,
    merge,
)
from skillctl.agents.shared.copies import AgentCopy, Block
from skillctl.agents.shared.switch import (
    Blocks,
    CannotApply,
    Switch,
    SwitchEdit,
    SwitchRequest,
    overridden,
    scope_flag,
)
from skillctl.agents.shared.verdict import Verdict
from skillctl.env import Env
from skillctl.patterns import lazy_regex
from skillctl.settingsfile import jsonc
from skillctl.settingsfile.edits import SettingsEdit, apply_edit
from skillctl.settingsfile.files import Load, Settings, SettingsFile, Syntax

_SETTING = "permission"
_LIST = "permissions"
# Wildcards, and what OpenCode expands or drops. Its patterns have no way to escape them.
_NOT_LITERAL = lazy_regex(r"[*?]|\{(?:env|file):|^(?:~(?:/|$)|\$HOME|__proto__$)")
# Where a rule can go, least change first: the tool's key, and whether to move the name to its end.
# "skill*" also matches the tool, and as a new key it comes after every rule that is in the way.
_POSITIONS = (("skill", False), ("skill", True), ("skill*", False), ("skill*", True))


class ConfigFiles(NamedTuple):
    """Where one of these agents keeps its settings, and how it combines their rules."""

    env: Env
    paths: Sequence[Path]
    """The user's and the project's, weakest first."""
    imposed: Callable[[], SettingsByFile]
    """Reads what variables and the administrator set, which outranks the paths."""
    user: Sequence[Path]
    """The files that may take the user's choices: the last one that exists, else the first."""
    project: Sequence[Path]
    """The files that may take a project's choices, relative to its root."""
    user_folders: Sequence[Path]
    schema: str
    read_file: Callable[[Load, SettingsFile], Settings]
    """What the agent takes from a file."""
    rules: Callable[[SettingsByFile], Iterable[NameRule]]
    merges: bool = True
    """An object of patterns replaces the single level that a weaker file gives the tool."""

    @property
    def files(self) -> list[SettingsFile]:
        root = self.env.project
        return [
            self._file(
                path,
                in_project=bool(root and path.is_relative_to(root))
                and path.parent not in self.user_folders,
            )
            for path in dict.fromkeys(self.paths)
        ]

    def file_to_edit(self, *, for_project: bool) -> SettingsFile:
        paths = self.user
        if for_project:
            paths = [self.env.require_project() / path for path in self.project]
        path = next((path for path in reversed(paths) if os.path.lexists(path)), paths[0])
        return self._file(path, in_project=for_project)

    def load(self, load: Load, up_to: SettingsFile | None = None) -> SettingsByFile:
        """All the settings, or only those that are no stronger than the folder of one file."""
        files = self.files
        if up_to:
            last = max(i for i, file in enumerate(files) if file.path.parent == up_to.path.parent)
            return {file: self.read_file(load, file) for file in files[: last + 1]}
        return {**{file: self.read_file(load, file) for file in files}, **self.imposed()}

    def _file(self, path: Path, *, in_project: bool) -> SettingsFile:
        # The agent adds this line to a file that lacks it, and `reset` could then not delete it.
        seed = f'{{\n  "$schema": "{self.schema}"\n}}\n'
        return SettingsFile(path, Syntax.JSONC, in_project, seed)


def permission_switch(config_files: Callable[[Env], ConfigFiles]) -> Switch:
    return Switch(
        lambda env, load: _read_blocks(config_files(env), load),
        lambda env, request: plan_choice(config_files(env), request),
    )


def _read_blocks(config: ConfigFiles, load: Load) -> Blocks | None:
    rules, files = SkillRules(config.rules(config.load(load))), set(config.files)

    def block(skill: AgentCopy) -> Block | None:
        rule = rules.deciding(skill.name)
        if not rule or rule.action != DENY:
            return None
        out_of_reach = rule.file not in files or rule.setting.startswith("agent")
        flag = None if out_of_reach else scope_flag(project=rule.file.in_project)
        return Block(Verdict.OFF, rule.file.path, rule.setting, flag)

    return block if rules else None


def plan_choice(config: ConfigFiles, request: SwitchRequest) -> Iterator[SwitchEdit | CannotApply]:
    target = config.file_to_edit(for_project=request.for_project)
    if target not in config.files:  # As with OPENCODE_DISABLE_PROJECT_CONFIG.
        why = "it reads no project settings here"
        yield from (CannotApply(skill, why, "use --global") for skill in request.skills)
        return
    loaded = config.load(request.load, target)
    original = SkillRules(config.rules(config.load(request.load_original, target)))
    wanted = {}
    for skill in _pending(config, loaded, request):
        if _NOT_LITERAL.search(skill.name):
            why = "its settings would read this name as a pattern"
            yield CannotApply(skill, why, "rename the skill")
        else:
            wanted[skill] = _users_action(original, skill.name) if request.enabled else DENY
    edits = _winning_edits(config, loaded, target, wanted)
    yield from edits
    rules = SkillRules(config.rules(_after_edits(config.load(request.load), target, edits)))
    for skill in request.skills:
        rule = rules.deciding(skill.name)
        if rule and (rule.action == DENY) == request.enabled:
            yield overridden(config.env, skill, rule.setting, rule.file.path)


def _pending(
    config: ConfigFiles, loaded: SettingsByFile, request: SwitchRequest
) -> Iterator[AgentCopy]:
    """One skill for each name that the scope does not yet decide as asked."""
    rules = SkillRules(config.rules(loaded))
    # If the user denies the whole tool, a project's rule would repeat that for every teammate.
    by_name = not isinstance(merge(loaded).get("skill"), Permission)
    for skill in {skill.name: skill for skill in request.skills}.values():
        rule = rules.deciding(skill.name)
        if not rule or rule.action != DENY:
            if not request.enabled:
                yield skill
        # A project's off is written even under the user's, to outlast it and to reach teammates.
        elif request.enabled or (request.for_project and by_name and not rule.file.in_project):
            yield skill


def _users_action(original: SkillRules, name: str) -> str:
    """What the user's rules give a skill once its blocks are lifted."""
    return next((r.action for r in reversed(original.matching(name)) if r.action != DENY), "allow")


def _winning_edits(
    config: ConfigFiles, loaded: SettingsByFile, target: SettingsFile, wanted: dict[AgentCopy, str]
) -> list[SwitchEdit]:
    """Give each name its action, in the first way for which a trial shows that the rule wins."""
    placed: list[SwitchEdit] = []
    for write_rule in _ways_to_write(config, loaded, target):
        tried = [
            SwitchEdit(skill, target, edit)
            for skill, action in wanted.items()
            for edit in write_rule(skill.name, action)
        ]
        rules = SkillRules(config.rules(_after_edits(loaded, target, [*placed, *tried])))
        wanted = {s: action for s, action in wanted.items() if rules.action(s.name) != action}
        placed += [edit for edit in tried if edit.skill not in wanted]
        if not wanted:
            break
    return placed


def _ways_to_write(
    config: ConfigFiles, loaded: SettingsByFile, target: SettingsFile
) -> Iterator[Callable[[str, str], list[SettingsEdit]]]:
    """Each makes the edits for a name and an action."""
    inherited = loaded if config.merges else {target: {_SETTING: loaded[target].get(_SETTING)}}
    for tool, move in _POSITIONS:
        # A project's file is shared, so it must not get a copy of the user's own level.
        level = merge(loaded).get(tool)
        is_users = isinstance(level, Permission) and not level.file.in_project
        if target.in_project and is_users and _level_edit(loaded, target, tool):
            continue
        to_patterns = _to_patterns(inherited, target, tool)
        present = jsonc.member(loaded[target], _SETTING, tool)
        yield partial(_rule_edits, to_patterns, tool, present, move=move)
    # OpenCode 1 refuses to start on OpenCode 2's list, so it is never added to a file.
    if isinstance(loaded[target].get(_LIST), list):
        yield _list_edits


def _rule_edits(
    first: list[SettingsEdit], tool: str, present: object, name: str, action: str, *, move: bool
) -> list[SettingsEdit]:
    keys, old = (_SETTING, tool), jsonc.member(present, name)
    if move and old is not None:
        return [*first, SettingsEdit(keys, name, old, None), SettingsEdit(keys, name, None, action)]
    return [*first, SettingsEdit(keys, name, old, action)] if old != action else first


def _list_edits(name: str, action: str) -> list[SettingsEdit]:
    rule = {"action": "skill", "resource": name, "effect": action}
    return [SettingsEdit((_LIST,), None, None, rule)]


def _to_patterns(loaded: SettingsByFile, target: SettingsFile, tool: str) -> list[SettingsEdit]:
    """Turn a single level into patterns, so that every other skill keeps that level."""
    edits = []
    if isinstance(whole := loaded[target].get(_SETTING), str):
        edits.append(SettingsEdit((), _SETTING, whole, {"*": whole}, shared=True))
    if edit := _level_edit(loaded, target, tool):
        edits.append(edit)
    return edits


def _level_edit(loaded: SettingsByFile, target: SettingsFile, tool: str) -> SettingsEdit | None:
    """Repeat a tool's single level as `*`, since an object replaces even an inherited level."""
    merged = merge(loaded)
    if not isinstance(level := merged.get(tool), Permission):
        return None
    old = jsonc.member(loaded[target], _SETTING, tool)
    if old is None and level.action == "allow" and not any(for_skills({**merged, tool: {}})):
        return None  # That is the default.
    return SettingsEdit((_SETTING,), tool, old, {"*": level.action}, shared=True)


def _after_edits(
    loaded: SettingsByFile, target: SettingsFile, edits: list[SwitchEdit]
) -> SettingsByFile:
    settings = deepcopy(loaded[target])
    for step in edits:
        apply_edit(target.path, settings, step.edit)
    return {**loaded, target: settings}

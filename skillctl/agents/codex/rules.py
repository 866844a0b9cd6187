"""Codex's switch, `[[skills.config]]`: rules by name or by path, where the last match decides.

Codex reads them from the user's file alone, so a project's choice is a path rule there.
"""

import os
from collections.abc import Iterator
from typing import Any, NamedTuple

from skillctl import fs
from skillctl.agents.codex.listing import BUILT_IN, built_in_tokens
from skillctl.agents.codex.settings import (
    built_in_folder,
    config_file,
    config_files,
    deciding_file,
    merged,
)
from skillctl.agents.shared.copies import AgentCopy, Block
from skillctl.agents.shared.profile import (
    BuiltInSkill,
)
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
from skillctl.settingsfile.files import Load, SettingsFile
from skillctl.skillfile import SKILL_FILE

_KEYS = ("skills", "config")
_SETTING = ".".join(_KEYS)


class _ConfigRule(NamedTuple):
    order: int
    enabled: bool
    table: dict[str, Any]


class _ConfigRules(NamedTuple):
    """The last rule for each name, and for each path, both real and as it is written."""

    by_name: dict[str, _ConfigRule]
    by_path: dict[str, _ConfigRule]

    def matching(self, name: str, *files: str) -> list[_ConfigRule]:
        """The rules that match a skill, weakest first."""
        found = (self.by_name.get(name), *map(self.by_path.get, files))
        return sorted(rule for rule in found if rule)


def read_blocks(env: Env, load: Load) -> Blocks | None:
    file = config_file(env)
    rules, hidden = _read_rules(env, file, load), _listing_block(env, load)

    def block(skill: AgentCopy) -> Block | None:
        # A link that is only planned is not on the disk, so the path as written counts too.
        matching = rules.matching(skill.name, skill.real_file, os.path.join(skill.path, SKILL_FILE))
        if not _is_off(matching):
            return hidden
        project = "path" in matching[-1].table and _in_project(env, skill)
        return Block(Verdict.OFF, file.path, _SETTING, scope_flag(project=project))

    return block if hidden or any(rules) else None


def plan_choice(env: Env, request: SwitchRequest) -> Iterator[SwitchEdit | CannotApply]:
    file = config_file(env)
    rules, hidden = _read_rules(env, file, request.load), _listing_block(env, request.load)
    planned = set()
    for skill in request.skills:
        if request.enabled and hidden:
            why = f"{hidden.setting} in {env.shorten(hidden.file)} keeps every skill from its model"
            yield CannotApply(skill, why, "change it there")
        in_project = _in_project(env, skill)
        if request.for_project and not in_project:
            why = "it has no project setting for a skill from outside the project"
            yield CannotApply(skill, why, "use --global")
            continue
        matching = rules.matching(skill.name, skill.real_file)
        if in_project and not request.for_project and request.enabled:
            # A path rule for the project's own skill is the project's choice, and stays.
            edits = _edits_by_name(rules.matching(skill.name, ""), skill.name, enabled=True)
        elif request.for_project or request.spares_others or skill.name in BUILT_IN:
            # A name rule would also hit the built-in skill.
            edits = _edits_by_path(matching, skill.real_file, enabled=request.enabled)
        else:
            matching = rules.matching(skill.name, "") if in_project else matching
            edits = _edits_by_name(matching, skill.name, enabled=request.enabled)
        for edit in edits:
            if repr(edit) not in planned:  # One name rule serves every copy.
                planned.add(repr(edit))
                yield SwitchEdit(skill, file, edit)


def _in_project(env: Env, skill: AgentCopy) -> bool:
    # Whether a skill lies in the project. Both paths are real already.
    return env.project is not None and skill.real_file.startswith(os.path.join(env.project, ""))


def _listing_block(env: Env, load: Load) -> Block | None:
    """The setting with which Codex sends no listing, so that only a person can name a skill."""
    return _block_by(env, load, ("skills", "include_instructions"), Verdict.MANUAL)


def _block_by(env: Env, load: Load, keys: tuple[str, ...], verdict: Verdict) -> Block | None:
    file = deciding_file(config_files(env), load, *keys)
    is_false = file and jsonc.member(load(file), *keys) is False
    return Block(verdict, file.path, ".".join(keys), None) if file and is_false else None


def _read_rules(env: Env, file: SettingsFile, load: Load) -> _ConfigRules:
    tables = jsonc.member(load(file), *_KEYS) or []
    if not isinstance(tables, list):
        raise fs.damaged(file.path, f"{_SETTING} is not a list", f"write it as [[{_SETTING}]]")
    rules, real_paths = _ConfigRules({}, {}), fs.RealPaths()
    for order, table in enumerate(tables):
        if not isinstance(enabled := jsonc.member(table, "enabled"), bool):
            why = f"entry {order + 1} of {_SETTING} needs enabled = true or false"
            raise fs.damaged(file.path, why, "Codex does not start until it has one")
        name, path, rule = table.get("name"), table.get("path"), _ConfigRule(order, enabled, table)
        if isinstance(name, str) and path is None:
            rules.by_name[name.strip()] = rule
        elif isinstance(path, str) and name is None and "\0" not in path:
            written = str(env.expand(path, file.path.parent))
            rules.by_path[written] = rules.by_path[real_paths.of(written)] = rule
    return rules


def _is_off(matching: list[_ConfigRule]) -> bool:
    return bool(matching) and not matching[-1].enabled


def _edits_by_name(matching: list[_ConfigRule], name: str, *, enabled: bool) -> list[SettingsEdit]:
    if _is_off(matching):
        return [_flip(matching[-1])] if enabled else []
    if enabled:
        return []
    return [SettingsEdit(_KEYS, None, None, {"name": name, "enabled": False})]


def _edits_by_path(matching: list[_ConfigRule], file: str, *, enabled: bool) -> list[SettingsEdit]:
    if enabled and not _is_off(matching):
        return []
    if matching and "path" in matching[-1].table:
        return [] if matching[-1].enabled == enabled else [_flip(matching[-1])]
    return [SettingsEdit(_KEYS, None, None, {"path": file, "enabled": enabled})]


def _flip(rule: _ConfigRule) -> SettingsEdit:
    return SettingsEdit(_KEYS, None, rule.table, {**rule.table, "enabled": not rule.enabled})


# Built-in skills


def built_in_skills(env: Env, load: Load) -> list[BuiltInSkill]:
    config = merged(config_files(env), load)
    rules = _read_rules(env, config_file(env), load)
    # It unpacks them in its skills folder, which a broken link or a file keeps it from making.
    folder = built_in_folder(env).parent
    has_folder = os.path.isdir(folder) or not os.path.lexists(folder)
    listed = has_folder and not _bundle_block(env, load) and not _listing_block(env, load)
    return [
        BuiltInSkill(name, listed and not _is_off(_built_in_rules(env, rules, name)), tokens)
        for name, tokens in built_in_tokens(config).items()
    ]


def plan_built_in(env: Env, toggle: Toggle) -> Iterator[ToggleEdit | Obstacle]:
    if toggle.for_project:
        yield Obstacle("it has no project setting for a built-in skill", "use --global")
        return
    file = config_file(env)
    matching = _built_in_rules(env, _read_rules(env, file, toggle.load), toggle.name)
    for edit in _edits_by_name(matching, toggle.name, enabled=toggle.enabled):
        yield ToggleEdit(file, edit)
    block = _bundle_block(env, toggle.load) or _listing_block(env, toggle.load)
    if toggle.enabled and block:
        why = f"{block.setting} in {env.shorten(block.file)} overrides it"
        yield Obstacle(why, "change it there", contradicts=True)


def _built_in_rules(env: Env, rules: _ConfigRules, name: str) -> list[_ConfigRule]:
    return rules.matching(name, str(fs.real_path(built_in_folder(env) / name / SKILL_FILE)))


def _bundle_block(env: Env, load: Load) -> Block | None:
    return _block_by(env, load, ("skills", "bundled", "enabled"), Verdict.OFF)

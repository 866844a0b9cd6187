"""Hermes's `config.yaml`: where it is, its further skills folders, and `skills.disabled`."""

from collections.abc import Iterator
from contextlib import suppress
from pathlib import Path
from string import Template
from typing import Any

from skillctl import fs
from skillctl.agents.shared import system
from skillctl.agents.shared.copies import AgentCopy, Block
from skillctl.agents.shared.switch import (
    Blocks,
    CannotApply,
    Switch,
    SwitchEdit,
    SwitchRequest,
    scope_flag,
)
from skillctl.agents.shared.verdict import Verdict
from skillctl.env import Env
from skillctl.errors import SkillctlError
from skillctl.patterns import lazy_regex
from skillctl.settingsfile import jsonc
from skillctl.settingsfile.edits import SettingsEdit
from skillctl.settingsfile.files import (
    IgnoredFile,
    Load,
    SettingsFile,
    Syntax,
    faulty_files,
    load_settings,
    or_nothing,
)

_KEYS = ("skills", "disabled")
_SETTING = ".".join(_KEYS)
_PROFILE_NAME = lazy_regex(r"[a-z0-9][a-z0-9_-]{0,63}")


def home(env: Env) -> Path:
    """The folder of the profile that `hermes profile use` chose, else of the default one."""
    root = env.folder("HERMES_HOME", ".hermes")
    if system.is_windows() and not env.variables.get("HERMES_HOME"):
        root = env.folder("LOCALAPPDATA", "AppData/Local") / "hermes"
    with suppress(SkillctlError):
        name = (fs.read_text(root / "active_profile") or "").strip().lower()
        if name != "default" and _PROFILE_NAME.fullmatch(name):
            return root / "profiles" / name
    return root


def _file(env: Env) -> SettingsFile:
    return SettingsFile(home(env) / "config.yaml", Syntax.YAML)


def ignored_settings(env: Env) -> Iterator[IgnoredFile]:
    return faulty_files([_file(env)], lambda file, settings: ())


def external_folders(env: Env) -> Iterator[Path]:
    file = _file(env)
    listed = jsonc.member(or_nothing(load_settings, file), "skills", "external_dirs")
    for path in filter(None, map(str.strip, jsonc.one_or_more(listed))):
        yield env.expand(Template(path).safe_substitute(env.variables), file.path.parent)


def _disabled(written: object) -> dict[str, list[Any]]:
    """Each name in the setting, with the items that spell it. A single name needs no list."""
    names: dict[str, list[Any]] = {}
    for item in [written] if isinstance(written, str) else jsonc.items(written):
        names.setdefault(str(item).strip(), []).append(item)
    return names


def _known_as(skill: AgentCopy) -> list[str]:
    """An item of the setting matches a skill's name, and also its folder."""
    return [skill.name, skill.path_name]


def _read_blocks(env: Env, load: Load) -> Blocks | None:
    file = _file(env)
    names = _disabled(jsonc.member(or_nothing(load, file), *_KEYS)).keys()
    block = Block(Verdict.OFF, file.path, _SETTING, scope_flag(project=False))
    return (lambda skill: None if names.isdisjoint(_known_as(skill)) else block) if names else None


def _plan_choice(env: Env, request: SwitchRequest) -> Iterator[SwitchEdit | CannotApply]:
    file = _file(env)
    written = jsonc.member(or_nothing(request.load, file), *_KEYS)
    names = _disabled(written)
    for skill in request.skills:
        is_off = not names.keys().isdisjoint(_known_as(skill))
        if request.for_project:
            if is_off or not request.enabled:
                yield CannotApply(skill, "it has no project settings", "use --global")
        elif not request.enabled:
            if not is_off:
                names[skill.name] = [skill.name]
                yield SwitchEdit(skill, file, SettingsEdit(_KEYS, None, None, skill.name))
        else:
            for item in (item for name in _known_as(skill) for item in names.pop(name, ())):
                keys, key = (_KEYS[:1], _KEYS[1]) if isinstance(written, str) else (_KEYS, None)
                yield SwitchEdit(skill, file, SettingsEdit(keys, key, item, None))


SWITCH = Switch(_read_blocks, _plan_choice)

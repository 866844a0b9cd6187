"""Kilo, a fork of OpenCode 1 with folders of its own and a fixed order among them."""

import json
import os
from collections.abc import Iterator
from functools import cache, partial
from pathlib import Path

from skillctl import fs
from skillctl.agents import opencode
from skillctl.agents.opencode import config
from skillctl.agents.opencode.permissions import ConfigFiles, permission_switch, plan_choice
from skillctl.agents.opencode.rules import merged_rules, unknown_levels
from skillctl.agents.shared.copies import AgentCopy
from skillctl.agents.shared.places import Layer, Place, parents_to_git_root
from skillctl.agents.shared.profile import Clash, Evidence, OwnRules, Profile
from skillctl.agents.shared.program import Program
from skillctl.agents.shared.repairs import rewrite_values_with_colons
from skillctl.agents.shared.switch import CannotApply, SwitchEdit, SwitchRequest
from skillctl.agents.shared.verdict import Reason, Verdict
from skillctl.env import Env
from skillctl.errors import SkillctlError
from skillctl.settingsfile.edits import SettingsEdit
from skillctl.settingsfile.files import (
    IgnoredFile,
    Load,
    Settings,
    SettingsFile,
    load_settings,
    or_nothing,
)

# Each of these lists is weakest first.
_OWN = (".kilocode", ".kilo")
_NAMES = ("kilo.json", "kilo.jsonc")
_USER_NAMES = ("config.json", *_NAMES, *config.CONFIG_NAMES)
_NAMES_IN_OWN = ("kilo.jsonc", "kilo.json", "opencode.jsonc", "opencode.json")

# Settings


def _home(env: Env) -> Path:
    return env.folder("XDG_CONFIG_HOME", ".config") / "kilo"


def _bases(env: Env) -> list[Path]:
    """The folders whose `kilo.json` and `.kilo` count, nearest first."""
    disabled = config.first_set(env, "KILO_DISABLE_PROJECT_CONFIG")
    return [] if disabled else parents_to_git_root(env, outside_git=True)


def _own_folders(env: Env) -> dict[Path, Layer]:
    """Weakest first: a farther folder outranks a nearer one, and the user's outrank them all."""
    users = [*(env.home / name for name in _OWN), *config.added_by(env, "KILO_CONFIG_DIR")]
    projects = [base / name for base in _bases(env) for name in _OWN]
    return dict.fromkeys(projects, Layer.PROJECT) | dict.fromkeys(users, Layer.USER)


def _config_files(env: Env) -> ConfigFiles:
    bases = _bases(env)[::-1]
    return ConfigFiles(
        env,
        paths=[
            *(_home(env) / name for name in _USER_NAMES),
            *config.added_by(env, "KILO_CONFIG"),
            *(base / name for base in bases for name in _NAMES),
            *(base / name for base in bases for name in config.CONFIG_NAMES),
            *(folder / name for folder in _own_folders(env) for name in _NAMES_IN_OWN),
        ],
        imposed=lambda: {
            **config.in_variable(env, "KILO_CONFIG_CONTENT"),
            **config.in_system_files(env, "kilo", _NAMES_IN_OWN),
            **config.in_variable(env, "KILO_PERMISSION", "permission"),
        },
        user=[_home(env) / name for name in _USER_NAMES[1:]],
        # A project's opencode.json counts too, but is left to OpenCode's switch.
        project=[*map(Path, _NAMES), *(Path(".kilo", name) for name in _NAMES_IN_OWN[:2])],
        user_folders=(_home(env), *(env.home / name for name in _OWN)),
        schema="https://app.kilo.ai/config.json",
        read_file=_read_or_nothing,
        rules=partial(merged_rules, usual_agent="code"),
    )


def _read(load: Load, file: SettingsFile) -> Settings:
    settings = load(file)
    for tool, level in unknown_levels(settings):
        if level is not None:
            raise fs.damaged(file.path, config.describe_level(tool))
    return settings


def _read_or_nothing(load: Load, file: SettingsFile) -> Settings:
    return or_nothing(partial(_read, load), file)


def _ignored_settings(env: Env) -> Iterator[IgnoredFile]:
    for file in _config_files(env).files:
        try:
            _read(load_settings, file)
        except SkillctlError as error:
            yield IgnoredFile(file.path, f"{error.message}; Kilo ignores the file")


def _plan(env: Env, request: SwitchRequest) -> Iterator[SwitchEdit | CannotApply]:
    """On its first start, Kilo takes settings without `permission.bash` for an older release's.

    It then allows every shell command. An empty object prevents that, and sets no rule.
    """
    config_files = _config_files(env)
    if request.enabled and request.for_project and _has_opencodes_rules(config_files, request.load):
        config_files = config_files._replace(project=[Path(".kilo", name) for name in _NAMES[::-1]])
    steps = list(plan_choice(config_files, request))
    yield from steps
    first = next((step for step in steps if isinstance(step, SwitchEdit)), None)
    if not first or request.for_project or os.path.exists(_home(env) / ".bash-permission-migrated"):
        return
    users = [file for file in config_files.files if file.path.parent == _home(env)]
    if all(_read_or_nothing(request.load, file).keys() <= {"$schema"} for file in users):
        yield first._replace(edit=SettingsEdit(("permission",), "bash", None, {}, shared=True))


def _has_opencodes_rules(config_files: ConfigFiles, load: Load) -> bool:
    """A project's opencode.json outranks its kilo.json. Only the files in `.kilo` outrank both."""
    files = (file for file in config_files.files if file.path.name in config.CONFIG_NAMES)
    return any(file.in_project and "permission" in _read_or_nothing(load, file) for file in files)


# Skills


def _places(env: Env) -> Iterator[Place]:
    for path in reversed(opencode.configured_paths(_config_files(env))):
        yield Place(env.expand(path, env.cwd), Layer.CONFIGURED, dot_folders=False)
    for folder, layer in reversed({_home(env): Layer.USER, **_own_folders(env)}.items()):
        yield from (Place(folder / name, layer, dot_folders=False) for name in opencode.OWN_FOLDERS)
    folders = opencode.shared_folders(env, "KILO", "KILO_DISABLE_EXTERNAL_SKILLS")
    bases = [(base, Layer.PROJECT) for base in reversed(parents_to_git_root(env))]
    for base, layer in (*bases, (env.home, Layer.USER)):
        for name, variable in folders.items():
            yield Place(base / name, layer, disabled_by=variable)


def _own_rules(env: Env) -> OwnRules:
    """What the project supplies must really lie inside it. So must what a relative path names."""
    root = env.repo or env.cwd
    relative = {
        env.expand(path, env.cwd)
        for path in opencode.configured_paths(_config_files(env))
        if not os.path.isabs(path) and not path.startswith("~")
    }
    refusal = Reason(
        Verdict.UNSEEN,
        "it reads no project skill whose file really lies outside the project",
        "put a real copy in the project",
    )

    @cache
    def is_confined(place: Place) -> bool:
        is_projects = place.layer is Layer.PROJECT and place.path.is_relative_to(root)
        return is_projects or place.path in relative

    def rules(copy: AgentCopy) -> Reason | None:
        return refusal if is_confined(copy.place) and not copy.lies_in(root) else None

    return rules


def _quote_values_with_colons(header: str) -> str:
    return rewrite_values_with_colons(
        header, lambda value: json.dumps(value.rstrip(), ensure_ascii=False)
    )


PROFILE = Profile(
    id="kilo",
    title="Kilo",
    evidence=Evidence.RAN,
    version="7.7.9",
    program=Program("kilo", "@kilocode/cli"),
    user_folder=_home,
    project_markers=_OWN,
    project_folders=(".kilo/skills", ".kilocode/skills"),
    all_places=_places,
    walk=opencode.PROFILE.walk,
    parser=opencode.PROFILE.parser._replace(repair=_quote_values_with_colons),
    clash=Clash.FIRST_PLACE_WINS,
    own_rules=_own_rules,
    needs_description=True,
    listing=opencode.PROFILE.listing,
    inherits_project_settings_of="opencode",
    switch=permission_switch(_config_files)._replace(plan=_plan),
    ignored_settings=_ignored_settings,
)

"""Gemini CLI."""

import os
import re
from collections.abc import Iterator
from fnmatch import fnmatchcase
from pathlib import Path

from skillctl import fs
from skillctl.agents.shared import system
from skillctl.agents.shared.copies import Block
from skillctl.agents.shared.parsing import NOT_TEXT, Parser, written_name
from skillctl.agents.shared.places import (
    Layer,
    Place,
    children,
    is_path,
    project_root,
    under,
)
from skillctl.agents.shared.profile import (
    XML_ENTRY,
    Evidence,
    Listing,
    Profile,
    RootFile,
    TrustGate,
    Walk,
)
from skillctl.agents.shared.program import Program
from skillctl.agents.shared.repairs import js_yaml, pick_name_and_description
from skillctl.agents.shared.switch import (
    Blocks,
    CannotApply,
    NameLists,
    Switch,
    SwitchEdit,
    SwitchRequest,
)
from skillctl.agents.shared.verdict import Verdict
from skillctl.env import Env
from skillctl.patterns import lazy_regex
from skillctl.settingsfile import jsonc
from skillctl.settingsfile.files import IgnoredFile, Load, Settings, SettingsFile, Syntax
from skillctl.skillfile.finding import Flaw

# Its home folder, trusted folders and extensions


def _system_folder() -> Path:
    return system.admin_folder(
        linux="/etc/gemini-cli",
        macos="/Library/Application Support/GeminiCli",
        windows="C:/ProgramData/gemini-cli",
    )


def _home(env: Env) -> Path:
    """The folder that holds `.gemini` and `.agents`."""
    return env.folder("GEMINI_CLI_HOME", "")


def _workspace(env: Env) -> list[Path]:
    """The start folder, unless that is its home. The user's home counts once its own is moved."""
    return [] if env.cwd == _home(env) else [env.cwd]


def _system_files(env: Env) -> tuple[SettingsFile, SettingsFile]:
    """An administrator's defaults, which are the weakest, and settings, which are the strongest."""
    named = env.variables.get("GEMINI_CLI_SYSTEM_SETTINGS_PATH")
    settings = env.cwd / named if named else _system_folder() / "settings.json"
    named = env.variables.get("GEMINI_CLI_SYSTEM_DEFAULTS_PATH")
    defaults = env.cwd / named if named else settings.parent / "system-defaults.json"
    syntax = Syntax.JSON_WITH_COMMENTS
    return SettingsFile(defaults, syntax), SettingsFile(settings, syntax)


def _by_strength(env: Env, *own: SettingsFile) -> list[SettingsFile]:
    """Some of the user's or the project's files, between the administrator's that it reads."""
    defaults, strongest = ([] if _is_exposed(file.path) else [file] for file in _system_files(env))
    return [*defaults, *own, *strongest]


def _is_exposed(path: Path) -> bool:
    """Whether anyone but root could change a file. Gemini's check on Windows is not copied here."""
    if system.is_windows() or not os.path.exists(path):
        return False
    real = path.resolve()
    statuses = map(os.stat, (real, *real.parents))
    return any(status.st_uid != 0 or status.st_mode & 0o022 for status in statuses)


def _ignored_files(env: Env) -> Iterator[IgnoredFile]:
    for file in _system_files(env):
        if _is_exposed(file.path):
            message = f"Gemini CLI ignores {file.path}, since not only root can change it"
            yield IgnoredFile(file.path, message, "let only root write to it and the folders above")


def _is_trusted(env: Env) -> bool:
    forced = env.variables.get("GEMINI_CLI_TRUST_WORKSPACE")
    if forced == "false" or env.variables.get("GEMINI_RESTRICTED_MODE") == "true":
        return False
    files = _by_strength(env, _settings_file(_home(env), in_project=False))
    settings = jsonc.merged(jsonc.read_object(file.path) for file in files)
    if forced == "true" or jsonc.member(settings, "security", "folderTrust", "enabled") is False:
        return True
    named = env.variables.get("GEMINI_CLI_TRUSTED_FOLDERS_PATH")
    file = env.cwd / named if named else _home(env) / ".gemini" / "trustedFolders.json"
    return trust_rule(env, file) is True


def trust_rule(env: Env, file: Path) -> bool | None:
    """What the longest rule that covers the start folder says; None if there is none."""
    covering = [
        (len(path), level != "DO_NOT_TRUST")
        for path, level in jsonc.read_object(file).items()
        if is_path(path) and env.cwd.is_relative_to(_covered(Path(path), level))
    ]
    return max(covering)[1] if covering else None


def _covered(path: Path, level: object) -> Path:
    return fs.real_path(path.parent if level == "TRUST_PARENT" else path)


def _extension_places(env: Env) -> Iterator[Place]:
    """Of two extensions with a skill of one name, the one whose folder sorts last wins."""
    enabled = list(extensions(env, _home(env) / ".gemini", "gemini-extension.json"))
    for _, folder in reversed(enabled):
        yield Place(folder / "skills", Layer.PLUGIN)


def extensions(env: Env, own_folder: Path, manifest: str) -> Iterator[tuple[str, Path]]:
    """The name and folder of each extension that is enabled here."""
    folder = own_folder / "extensions"
    enablement = jsonc.read_object(folder / "extension-enablement.json")
    for extension in map(_linked_to, children(folder)):
        name = jsonc.read_manifest(extension / manifest).get("name")
        if isinstance(name, str) and _extension_is_enabled(
            jsonc.member(enablement, name, "overrides"), env
        ):
            yield name, extension


def _linked_to(extension: Path) -> Path:
    """`gemini extensions link` leaves only a record of where the extension is."""
    record = jsonc.read_manifest(extension / ".gemini-extension-install.json")
    source = record.get("source") if record.get("type") == "link" else None
    return extension / source if isinstance(source, str) else extension


def _extension_is_enabled(overrides: object, env: Env) -> bool:
    """Each override is a pattern of folders, with `!` to disable. The last match decides."""
    here = f"/{env.cwd.as_posix().strip('/')}/"
    matches = [rule for rule in jsonc.strings(overrides) if fnmatchcase(here, rule.lstrip("!"))]
    return not (matches and matches[-1].startswith("!"))


# Finding and parsing skills

_UNSAFE = lazy_regex(r'[:\\/<>*?"|]')
_ABSENT = frozenset({Flaw.NAME_MISSING, Flaw.DESCRIPTION_MISSING})
_PARSER = Parser(
    drops=_ABSENT,
    fences=lazy_regex(r"---[ \t]*\r?\n(.*?)\r?\n---[ \t]*(?:\r?\n|\Z)", re.S),
    dialect=js_yaml,
    repair=pick_name_and_description,
    repairs=_ABSENT
    | NOT_TEXT
    | {Flaw.YAML_SYNTAX, Flaw.NOT_A_MAP, Flaw.DUPLICATE_KEY, Flaw.UNKNOWN_TAG},
    name_of=lambda skill: _UNSAFE.sub("-", written_name(skill)),
)


def _places(env: Env) -> Iterator[Place]:
    yield from under(_workspace(env), Layer.PROJECT, ".agents/skills", ".gemini/skills")
    yield from under([_home(env)], Layer.USER, ".agents/skills", ".gemini/skills")


# The switch is `skills.disabled`, which ignores case. `skills.enabled` can turn all skills off.

_VARIABLE = lazy_regex(r"\$[\w{]", re.ASCII)


def _read_blocks(env: Env, load: Load) -> Blocks | None:
    lists = _disabled_lists(env, load)
    for file in lists.here:
        load(file)  # A damaged file stops Gemini, even if it is untrusted.
    if all_off := _turns_all_off(env, lists):
        block = Block(Verdict.OFF, all_off.path, "skills.enabled", None)
        return lambda skill: block
    return lists.read()


def _plan_choice(env: Env, request: SwitchRequest) -> Iterator[SwitchEdit | CannotApply]:
    lists = _disabled_lists(env, request.load)
    all_off = _turns_all_off(env, lists)
    literal = []
    for skill in request.skills:
        if request.enabled and all_off:
            why = f"skills.enabled in {env.shorten(all_off.path)} turns every skill off"
            yield CannotApply(skill, why, "change it there")
        if not request.enabled and _VARIABLE.search(skill.name):
            why = "its settings would read the $ in this name as a variable"
            yield CannotApply(skill, why, "rename the skill")
        else:
            literal.append(skill)
    yield from lists.plan(request._replace(skills=literal))


def _disabled_lists(env: Env, load: Load) -> NameLists:
    return NameLists(
        ("skills", "disabled"),
        load,
        user=_settings_file(_home(env), in_project=False),
        project=[_settings_file(folder, in_project=True) for folder in project_root(env)],
        here=[_settings_file(folder, in_project=True) for folder in _workspace(env)],
        trusted=_is_trusted(env),
        fold=str.lower,
        managed=_by_strength(env),
        file_in=lambda folder: _settings_file(folder, in_project=True),
    )


def _settings_file(folder: Path, *, in_project: bool) -> SettingsFile:
    return SettingsFile(folder / ".gemini" / "settings.json", Syntax.JSON_WITH_COMMENTS, in_project)


def _turns_all_off(env: Env, lists: NameLists) -> SettingsFile | None:
    deciding = None
    for file in _by_strength(env, lists.user, *lists.honoured):
        enabled = jsonc.member(_load_valid(file, lists.load), "skills", "enabled")
        if isinstance(enabled, bool):
            deciding = None if enabled else file
    return deciding


def _load_valid(file: SettingsFile, load: Load) -> Settings:
    settings = load(file)
    names = jsonc.member(settings, "skills", "disabled")
    if isinstance(names, list) and names != jsonc.strings(names):
        why = "skills.disabled must be a list of strings"
        raise fs.damaged(file.path, why, "Gemini CLI does not start until it is")
    return settings


PROFILE = Profile(
    id="gemini",
    title="Gemini CLI",
    evidence=Evidence.RAN,
    version="0.72.0",
    program=Program("gemini", "@google/gemini-cli"),
    default_target=True,
    user_folder=lambda env: _home(env) / ".gemini",
    project_markers=(".gemini",),
    project_folders=(".gemini/skills",),
    home_folders=(".gemini/skills",),
    all_places=_places,
    parser=_PARSER,
    plugins=_extension_places,
    walk=Walk(dot_folders=False, skips=frozenset({"node_modules"}), root_file=RootFile.LOADED),
    trust=TrustGate(_is_trusted, "start gemini in this folder and trust it"),
    listing=lambda env: Listing(XML_ENTRY),
    switch=Switch(_read_blocks, _plan_choice),
    ignored_settings=_ignored_files,
    records=f"{__name__}.records",
)

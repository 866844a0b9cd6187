"""Codex."""

import os
import re
import sys
from collections.abc import Iterable, Iterator
from contextlib import suppress
from pathlib import Path
from typing import Any, NamedTuple

from skillctl import fs
from skillctl.agents.codex.listing import listing
from skillctl.agents.shared.copies import AgentCopy, Block
from skillctl.agents.shared.naming import Naming
from skillctl.agents.shared.parsing import NO_DESCRIPTION, NO_FRONTMATTER, Parser
from skillctl.agents.shared.places import Layer, Place, main_checkout, under
from skillctl.agents.shared.profile import (
    Clash,
    Evidence,
    Listing,
    ManualOnly,
    Profile,
    RootFile,
    Walk,
)
from skillctl.agents.shared.program import Program
from skillctl.agents.shared.repairs import quote_risky_values
from skillctl.agents.shared.schema import COUNT, FLAG, TEXT, TEXTS, Schema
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
from skillctl.settingsfile import jsonc
from skillctl.settingsfile.edits import SettingsEdit
from skillctl.settingsfile.files import Load, Settings, SettingsFile, Syntax, load_settings
from skillctl.skillfile.finding import Flaw
from skillctl.skillfile.skill import Skill

# Its settings

_UNIX_SYSTEM_FOLDER = Path("/etc/codex")
_SCHEMA = Schema(
    {
        FLAG: "skills.include_instructions features.omit_skill_descriptions",
        COUNT: "skills.max_context_tokens",
        TEXT: "model",
        TEXTS: "project_root_markers",
    }
)


def _home(env: Env) -> Path:
    return env.folder("CODEX_HOME", ".codex")


def _system_folder(env: Env) -> Path:
    if sys.platform == "win32":
        return Path(env.variables.get("PROGRAMDATA", "C:/ProgramData"), "OpenAI", "Codex")
    return _UNIX_SYSTEM_FOLDER


def _config_file(env: Env) -> SettingsFile:
    """The user's config, which alone holds rules for single skills."""
    return SettingsFile(_home(env) / "config.toml", Syntax.TOML)


def _machine_files(env: Env) -> list[SettingsFile]:
    return [SettingsFile(_system_folder(env) / "config.toml", Syntax.TOML), _config_file(env)]


def _config_files(env: Env) -> list[SettingsFile]:
    """Weakest first: the system's, the user's, then those of the project's trusted folders."""
    files, bases = _machine_files(env), _project_bases(env)
    projects = _merged(files).get("projects")
    for base in reversed(bases):
        covering = (base, bases[-1], main_checkout(env) or env.repo)
        levels = (jsonc.member(projects, str(folder), "trust_level") for folder in covering)
        if next(filter(None, levels), None) == "trusted" and base / ".codex" != _home(env):
            files.append(SettingsFile(base / ".codex/config.toml", Syntax.TOML, in_project=True))
    return files


def _merged(files: Iterable[SettingsFile]) -> Settings:
    return jsonc.merged(_load_valid(file, load_settings) for file in files)


def _load_valid(file: SettingsFile, load: Load) -> Settings:
    settings = load(file)
    if fault := _SCHEMA.first_fault(settings):
        raise fs.damaged(file.path, fault, "Codex does not start until that is put right")
    return settings


# Finding, parsing and listing skills

_MALFORMED = frozenset({Flaw.YAML_SYNTAX, Flaw.NAME_COLLECTION, Flaw.DESCRIPTION_COLLECTION})
_PARSER = Parser(
    drops=NO_FRONTMATTER
    | NO_DESCRIPTION
    | _MALFORMED
    | {Flaw.BOM, Flaw.UTF16, Flaw.NOT_UTF8, Flaw.BARE_CR}
    | {Flaw.DUPLICATE_CORE_KEY, Flaw.NAME_LONG, Flaw.METADATA_NOT_MAP, Flaw.SHORT_DESCRIPTION_TYPE},
    fences=re.compile(r"[^\S\n]*---[^\S\n]*\n(.*?)^[^\S\n]*---[^\S\n]*$", re.S | re.M),
    repair=quote_risky_values,
    repairs=_MALFORMED,
    name_of=lambda skill: " ".join(skill.name.split()),
)


def _places(env: Env) -> Iterator[Place]:
    yield from under(_project_bases(env), Layer.PROJECT, ".codex/skills", ".agents/skills")
    yield Place(_home(env) / "skills", Layer.USER)
    yield Place(env.home / ".agents/skills", Layer.USER)
    yield Place(_system_folder(env) / "skills", Layer.SYSTEM)


def _project_bases(env: Env) -> list[Path]:
    """From the start folder up to the nearest with one of the `project_root_markers`."""
    markers = [".git"]
    with suppress(SkillctlError):  # Reading the on/off rules reports a damaged file.
        markers = _merged(_machine_files(env)).get("project_root_markers", markers)
    chain = [env.cwd, *env.cwd.parents]
    marked = (n for n, base in enumerate(chain) if any(os.path.exists(base / m) for m in markers))
    return chain[: next(marked, 0) + 1]


def _listing(env: Env) -> Listing:
    return listing(_merged(_config_files(env)), _places(env), str(_home(env) / "skills/.system"))


def _sidecar_forbids(skill: Skill) -> bool:
    sidecar = os.path.join(skill.folder, "agents", "openai.yaml")
    if not os.path.isfile(sidecar):
        return False
    import yaml  # Slow to load, and few skills need it.

    try:
        policy = yaml.load(Path(sidecar).read_bytes(), yaml.CBaseLoader)["policy"]
        return bool(re.fullmatch("false|False|FALSE", policy["allow_implicit_invocation"]))
    except (OSError, yaml.YAMLError, LookupError, TypeError, RecursionError):
        return False  # Codex ignores a broken sidecar.


# The switch is `[[skills.config]]`: rules by name or by path, where the last match decides.
# Codex reads them from the user's file alone, so a project's choice is a path rule there.

_KEYS = ("skills", "config")
_SETTING = ".".join(_KEYS)
_LISTING_KEYS = ("skills", "include_instructions")


class _ConfigRule(NamedTuple):
    order: int
    enabled: bool
    table: dict[str, Any]


class _ConfigRules(NamedTuple):
    """The last rule for each name, and for each real path."""

    by_name: dict[str, _ConfigRule]
    by_path: dict[str, _ConfigRule]

    def matching(self, skill: AgentCopy) -> list[_ConfigRule]:
        """Weakest first."""
        found = (self.by_name.get(skill.name), self.by_path.get(skill.real_file))
        return sorted(rule for rule in found if rule)


def _read_blocks(env: Env, load: Load) -> Blocks | None:
    file = _config_file(env)
    rules, hidden = _read_rules(env, file, load), _listing_block(env, load)

    def block(skill: AgentCopy) -> Block | None:
        matching = rules.matching(skill)
        if not _is_off(matching):
            return hidden
        project = "path" in matching[-1].table and _in_project(env, skill)
        return Block(Verdict.OFF, file.path, _SETTING, scope_flag(project=project))

    return block if hidden or any(rules) else None


def _plan_choice(env: Env, request: SwitchRequest) -> Iterator[SwitchEdit | CannotApply]:
    file = _config_file(env)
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
        if request.for_project:
            edits = _edits_for_project(rules, skill, enabled=request.enabled)
        else:
            # A path rule for the project's own skill is the project's choice, and stays.
            global_rules = _ConfigRules(rules.by_name, {}) if in_project else rules
            edits = _edits_for_user(global_rules, skill, enabled=request.enabled)
        for edit in edits:
            if repr(edit) not in planned:  # One name rule serves every copy.
                planned.add(repr(edit))
                yield SwitchEdit(skill, file, edit)


def _in_project(env: Env, skill: AgentCopy) -> bool:
    # Both are real paths already.
    return env.project is not None and skill.real_file.startswith(os.path.join(env.project, ""))


def _listing_block(env: Env, load: Load) -> Block | None:
    """The setting with which Codex sends no listing, so that only a person can name a skill."""
    block = None
    for file in _config_files(env):
        if (included := jsonc.member(_load_valid(file, load), *_LISTING_KEYS)) is not None:
            hidden = Block(Verdict.MANUAL, file.path, ".".join(_LISTING_KEYS), None)
            block = None if included else hidden
    return block


def _read_rules(env: Env, file: SettingsFile, load: Load) -> _ConfigRules:
    tables = jsonc.member(load(file), *_KEYS) or []
    if not isinstance(tables, list):
        raise fs.damaged(file.path, f"{_SETTING} is not a list", f"write it as [[{_SETTING}]]")
    rules = _ConfigRules({}, {})
    for order, table in enumerate(tables):
        if not isinstance(enabled := jsonc.member(table, "enabled"), bool):
            why = f"entry {order + 1} of {_SETTING} needs enabled = true or false"
            raise fs.damaged(file.path, why, "Codex does not start until it has one")
        name, path, rule = table.get("name"), table.get("path"), _ConfigRule(order, enabled, table)
        if isinstance(name, str) and path is None:
            rules.by_name[name.strip()] = rule
        elif isinstance(path, str) and name is None and "\0" not in path:
            rules.by_path[str(fs.real_path(env.expand(path, file.path.parent)))] = rule
    return rules


def _is_off(matching: list[_ConfigRule]) -> bool:
    return bool(matching) and not matching[-1].enabled


def _edits_for_user(rules: _ConfigRules, skill: AgentCopy, *, enabled: bool) -> list[SettingsEdit]:
    matching = rules.matching(skill)
    if _is_off(matching):
        return [_flip(matching[-1])] if enabled else []
    if enabled:
        return []
    return [SettingsEdit(_KEYS, None, None, {"name": skill.name, "enabled": False})]


def _edits_for_project(
    rules: _ConfigRules, skill: AgentCopy, *, enabled: bool
) -> list[SettingsEdit]:
    matching = rules.matching(skill)
    if enabled and not _is_off(matching):
        return []
    if matching and "path" in matching[-1].table:
        return [] if matching[-1].enabled == enabled else [_flip(matching[-1])]
    return [SettingsEdit(_KEYS, None, None, {"path": skill.real_file, "enabled": enabled})]


def _flip(rule: _ConfigRule) -> SettingsEdit:
    return SettingsEdit(_KEYS, None, rule.table, {**rule.table, "enabled": not rule.enabled})


PROFILE = Profile(
    id="codex",
    title="Codex",
    evidence=Evidence.RAN,
    version="0.177.3",
    program=Program("codex", "@openai/codex"),
    default_target=True,
    user_folder=_home,
    project_markers=(".codex",),
    project_folders=(".codex/skills",),
    home_folders=(".codex/skills",),
    all_places=_places,
    parser=_PARSER,
    naming=Naming(
        manifests=tuple(f".{kind}-plugin/plugin.json" for kind in ("codex", "claude", "cursor"))
    ),
    walk=Walk(
        depth=6,
        inside_skills=True,
        dot_folders=False,
        linked_file=False,
        root_file=RootFile.LOADED,
        max_folders=2000,
    ),
    clash=Clash.LOADS_ALL,
    manual_only=ManualOnly(_sidecar_forbids, "allow_implicit_invocation in agents/openai.yaml"),
    listing=_listing,
    bundle_folders=(".system",),
    switch=Switch(_read_blocks, _plan_choice),
    records=f"{__name__}.records",
)

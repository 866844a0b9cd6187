"""Kimi Code."""

import os
import re
from collections.abc import Iterator
from pathlib import Path
from typing import Any

from skillctl import fs
from skillctl.agents.shared.copies import AgentCopy, Block
from skillctl.agents.shared.naming import Naming
from skillctl.agents.shared.parsing import (
    NO_DESCRIPTION,
    NO_FRONTMATTER,
    NO_NAME,
    NOT_TEXT,
    Parser,
    is_true,
)
from skillctl.agents.shared.places import Holds, Layer, Place, is_path
from skillctl.agents.shared.profile import (
    Commands,
    Evidence,
    Listing,
    ManualOnly,
    Profile,
    Walk,
)
from skillctl.agents.shared.program import Program
from skillctl.agents.shared.repairs import js_yaml
from skillctl.agents.shared.switch import (
    Blocks,
    CannotApply,
    Switch,
    SwitchEdit,
    SwitchRequest,
    scope_flag,
)
from skillctl.agents.shared.verdict import Reason, Verdict
from skillctl.env import Env
from skillctl.patterns import lazy_regex
from skillctl.settingsfile import jsonc
from skillctl.settingsfile.edits import SettingsEdit
from skillctl.settingsfile.files import (
    IgnoredFile,
    Load,
    Settings,
    SettingsFile,
    Syntax,
    faulty_files,
    load_settings,
    or_nothing,
)
from skillctl.skillfile import SKILL_FILE
from skillctl.skillfile.entries import ValueKind
from skillctl.skillfile.finding import Flaw
from skillctl.skillfile.skill import Skill


def _home(env: Env) -> Path:
    return env.folder("KIMI_CODE_HOME", ".kimi-code")


def _config_file(env: Env) -> SettingsFile:
    return SettingsFile(_home(env) / "config.toml", Syntax.TOML)


# Finding and parsing skills

_FENCES = lazy_regex(r"[^\S\n]*---[^\S\n]*\n(.*?)^[^\S\n]*---[^\S\n]*$", re.S | re.M)
_MALFORMED = frozenset(
    {Flaw.YAML_SYNTAX, Flaw.DUPLICATE_KEY, Flaw.UNKNOWN_TAG, Flaw.NOT_A_MAP, Flaw.UNCLOSED}
)


def _dialect(header: str) -> str:
    """Its js-yaml refuses a key that is indented with a tab, as libyaml does."""
    return header if re.search(r"^\t+[\w-]+:\s", header, re.M) else js_yaml(header)


_PARSER = Parser(
    drops=_MALFORMED
    | NO_FRONTMATTER
    | NO_NAME
    | NO_DESCRIPTION
    | NOT_TEXT
    | {Flaw.NAME_NULL, Flaw.DATE_FOR_TEXT, Flaw.UTF16, Flaw.BARE_CR},
    fences=_FENCES,
    dialect=_dialect,
)


def _loose_name(skill: Skill) -> str:
    is_unnamed = skill.flaws & (NO_NAME | NO_FRONTMATTER | {Flaw.NAME_NULL})
    return skill.file_name.removesuffix(".md") if is_unnamed else skill.name


_LOOSE_PARSER = Parser(
    drops=_MALFORMED,
    fences=lazy_regex(f"(?:{_FENCES.pattern})?", _FENCES.flags),
    dialect=_dialect,
    name_of=_loose_name,
    summarise=lambda body: body.strip().partition("\n")[0].strip() or "No description provided.",
    summarises=NO_DESCRIPTION,
)
_MANUAL_KEYS = ("disable-model-invocation", "disable_model_invocation", "disableModelInvocation")


def _places(env: Env) -> Iterator[Place]:
    root = env.repo or env.cwd
    extra = jsonc.strings(or_nothing(load_settings, _config_file(env)), "extra_skill_dirs")
    for layer, folders in (
        (Layer.PROJECT, [root / ".kimi-code/skills", root / ".agents/skills"]),
        (Layer.USER, [_home(env) / "skills", env.home / ".agents/skills"]),
        (Layer.CONFIGURED, [env.expand(path, root) for path in extra]),
    ):
        for folder in folders:
            yield Place(folder, layer)
            yield Place(folder, layer, holds=Holds.COMMANDS)


def _own_verdict(copy: AgentCopy) -> Reason | None:
    path = Path(copy.path)
    if copy.place.holds is Holds.COMMANDS:
        if path.name == SKILL_FILE or os.path.isfile(path.with_suffix("") / SKILL_FILE):
            why = "it passes over a loose SKILL.md, and a file that is named like a skill's folder"
            return Reason(Verdict.UNSEEN, why, "rename the file")
    else:
        for name in path.relative_to(copy.place.path).parts[:-1]:
            if name.startswith(".") or name == "node_modules":
                return Reason(Verdict.UNSEEN, f"it does not search {name}", "move it out of there")
    entry = copy.parsed.entries.get("type")
    kind = str(entry.value).strip() if entry else "prompt"
    if kind in ("flow", "reference"):
        why = f"its model is not told of a skill of type {kind}"
        return Reason(Verdict.MANUAL, why, "remove type")
    if kind not in ("prompt", "inline") or (entry and entry.kind is not ValueKind.TEXT):
        why = "its type is not prompt, inline, flow or reference"
        return Reason(Verdict.SKIPPED, why, "remove type")
    return None


class _InAnyCase(Naming):
    """Names that differ only in case clash. A skill that is off leaves its name to the next."""

    def claim(self, copy: AgentCopy, blocks: Blocks | None) -> str | None:
        claim = super().claim(copy, blocks)
        return None if claim is None or (blocks and blocks(copy)) else claim.lower()


# The switch is `[[skills.config]]` in the user's file: rules by name or by path, where the last
# match decides. A project has no such file, so its choice is a path rule.

_KEYS = ("skills", "config")
_SETTING = ".".join(_KEYS)

_Rule = dict[str, Any]


def _is_valid(rule: object) -> bool:
    selectors = [value for key, value in jsonc.table(rule).items() if key in ("name", "path")]
    selects = len(selectors) == 1 and isinstance(selectors[0], str) and selectors[0] != ""
    return selects and isinstance(jsonc.member(rule, "enabled"), bool)


def _faults(file: SettingsFile, settings: Settings) -> Iterator[IgnoredFile]:
    rules = jsonc.member(settings, *_KEYS)
    if rules is not None and not (isinstance(rules, list) and all(map(_is_valid, rules))):
        message = f"Kimi Code ignores all of {_SETTING} in {file.path}: an entry is not valid"
        hint = "give each entry a name or a path, and enabled = true or false"
        yield IgnoredFile(file.path, message, hint)


class _Rules:
    """The user's rules. One that is not valid voids them all."""

    def __init__(self, env: Env, load: Load) -> None:
        self.file = _config_file(env)
        rules: list[_Rule] = jsonc.items(or_nothing(load, self.file), *_KEYS)
        self._last: dict[tuple[str, str], tuple[int, _Rule]] = {}
        real_paths = fs.RealPaths()
        for order, rule in enumerate(rules if all(map(_is_valid, rules)) else ()):
            if "name" in rule:
                self._last["name", rule["name"].lower()] = order, rule
            elif is_path(rule["path"]):
                self._last["path", real_paths.of(os.path.join(env.cwd, rule["path"]))] = order, rule

    def deciding(self, skill: AgentCopy, *, by_path: bool = True) -> _Rule:
        """The last rule that matches; an empty one if none does."""
        if not self._last:
            return {}
        keys = [("name", skill.name.lower())]
        if by_path:
            keys.append(("path", skill.resolved_file))
        return max((self._last[key] for key in keys if key in self._last), default=(0, {}))[1]


def _in_project(env: Env, skill: AgentCopy) -> bool:
    return env.project is not None and skill.lies_in(env.project)


def _read_blocks(env: Env, load: Load) -> Blocks:
    rules = _Rules(env, load)

    def block(skill: AgentCopy) -> Block | None:
        if (rule := rules.deciding(skill)).get("enabled", True):
            return None
        flag = scope_flag(project="path" in rule and _in_project(env, skill))
        return Block(Verdict.OFF, rules.file.path, _SETTING, flag)

    return block


def _plan_choice(env: Env, request: SwitchRequest) -> Iterator[SwitchEdit | CannotApply]:
    rules, planned = _Rules(env, request.load), set()
    for skill in request.skills:
        in_project = _in_project(env, skill)
        if request.for_project and not in_project:
            why = "it has no project setting for a skill from outside the project"
            yield CannotApply(skill, why, "use --global")
            continue
        # A path rule for the project's own skill is the project's choice, and stays.
        rule = rules.deciding(skill, by_path=request.for_project or not in_project)
        edit = _edit(skill, rule, request)
        if edit and repr(edit) not in planned:  # One name rule serves every copy.
            planned.add(repr(edit))
            yield SwitchEdit(skill, rules.file, edit)


def _edit(skill: AgentCopy, rule: _Rule, request: SwitchRequest) -> SettingsEdit | None:
    enabled = request.enabled
    is_in_scope = "path" in rule if request.for_project else bool(rule)
    # A project's `off` gets a rule of its own, so that it stays when a global one is dropped.
    if rule.get("enabled", True) is enabled and (enabled or is_in_scope):
        return None
    if is_in_scope and (enabled or request.for_project):
        return SettingsEdit(_KEYS, None, rule, {**rule, "enabled": enabled})
    by_path = request.for_project or request.spares_others
    selector = {"path": skill.real_file} if by_path else {"name": skill.name}
    return SettingsEdit(_KEYS, None, None, {**selector, "enabled": enabled})


PROFILE = Profile(
    id="kimi",
    title="Kimi Code",
    evidence=Evidence.RAN,
    version="2.11.1",
    program=Program("kimi", "@moonshot-ai/kimi-code"),
    user_folder=_home,
    project_markers=(".kimi-code",),
    project_folders=(".kimi-code/skills",),
    all_places=_places,
    # It takes the skills of one folder before it enters the other folders there.
    walk=Walk(depth=9, order=lambda path: (Path(path).parent.parts, path)),
    parser=_PARSER,
    own_keys=frozenset(_MANUAL_KEYS[1:]),
    commands=Commands(_LOOSE_PARSER),
    naming=_InAnyCase(),
    own_rules=lambda env: _own_verdict,
    manual_only=ManualOnly(lambda skill: any(is_true(skill, key) for key in _MANUAL_KEYS)),
    listing=lambda env: Listing("- {name}: {description}\n", description_chars=250),
    switch=Switch(_read_blocks, _plan_choice),
    ignored_settings=lambda env: faulty_files([_config_file(env)], _faults),
    substitutes_arguments=True,
)

"""pi's switch: the `skills` list of a settings file.

A plain entry adds a file or a folder. `!pattern` turns matching skills off, `+path` turns one on
again, and `-path` turns one off for good. A file's rules reach only the skills of its own scope
and those that it adds, so a project must add a user's skill before it can switch it.
"""

import os
from collections.abc import Collection, Iterable, Iterator, Mapping, Sequence
from fnmatch import fnmatchcase
from pathlib import Path
from typing import NamedTuple

from skillctl.agents.pi import settings
from skillctl.agents.shared.copies import AgentCopy, Block
from skillctl.agents.shared.places import Layer, is_path, project_root
from skillctl.agents.shared.switch import (
    UNTRUSTED,
    Blocks,
    CannotApply,
    SwitchEdit,
    SwitchRequest,
    overridden,
    scope_flag,
)
from skillctl.agents.shared.verdict import Verdict
from skillctl.env import Env
from skillctl.fs import relative_path
from skillctl.patterns import lazy_regex
from skillctl.settingsfile import jsonc
from skillctl.settingsfile.edits import SettingsEdit
from skillctl.settingsfile.files import Load, SettingsFile, load_settings, or_nothing
from skillctl.skillfile import SKILL_FILE

_KEYS = ("skills",)
_RULE = lazy_regex(r"^[!+-]|[*?]")


class _Rules(NamedTuple):
    """A list's rules by kind, so that a skill is not compared with every other skill's rule."""

    by_path: Mapping[str, Sequence[str]]
    """The `+` and `-` rules as they are written, by the path that they name."""
    exclusions: Sequence[str]
    picks: Sequence[str]
    """The patterns with no sign. If there are any, a skill must match one."""


def _sort_rules(env: Env, rules: Iterable[str]) -> _Rules:
    def expand(text: str) -> str:
        return env.home.as_posix() + text[1:] if text.startswith("~/") else text

    by_path: dict[str, list[str]] = {}
    exclusions, picks = [], []
    for rule in filter(None, rules):
        if rule[0] in "+-":
            by_path.setdefault(expand(rule[1:].removeprefix("./")), []).append(rule)
        elif rule[0] == "!":
            exclusions.append(expand(rule[1:]))
        else:
            picks.append(expand(rule))
    return _Rules(by_path, exclusions, picks)


class SkillsList(NamedTuple):
    """The `skills` list of one file."""

    file: SettingsFile
    paths: Collection[Path]
    """What it adds, in order."""
    rules: _Rules


class _SkillRules:
    """The rules that reach one skill, and how they can spell it."""

    def __init__(self, file: SettingsFile, base: Path, skill: str, rules: _Rules) -> None:
        """`file` has the rules, a relative path starts at `base`, and `skill` is a skill's file."""
        self.file, self._rules = file, rules
        folder, name = os.path.split(skill)
        self._paths = [skill, folder] if name == SKILL_FILE else [skill]
        relative = [relative_path(path, base) for path in self._paths]
        self._spellings = [path.replace(os.sep, "/") for path in (*self._paths, *relative)]

    def exact(self, sign: str) -> list[str]:
        named = (rule for path in self._spellings for rule in self._rules.by_path.get(path, ()))
        return [rule for rule in named if rule[0] == sign]

    def is_excluded(self) -> bool:
        """By a pattern, or by matching none of the patterns that pick some skills."""
        picks = self._rules.picks
        unpicked = bool(picks) and not any(map(self._matches, picks))
        return unpicked or any(map(self._matches, self._rules.exclusions))

    def is_off(self) -> bool:
        return bool(self.exact("-") or (self.is_excluded() and not self.exact("+")))

    def spelling(self, home: Path, *, relative: bool) -> str:
        """A way to name the skill that also holds on a colleague's machine."""
        if relative:
            return self._spellings[-1]
        path = Path(self._paths[-1])
        in_home = path.is_relative_to(home)
        return f"~/{path.relative_to(home).as_posix()}" if in_home else path.as_posix()

    def _matches(self, pattern: str) -> bool:
        names = (*self._spellings, *map(os.path.basename, self._paths))
        return any(_glob_matches(pattern.split("/"), name.split("/")) for name in names)


def _glob_matches(pattern: list[str], steps: list[str]) -> bool:
    """`**` stands for any number of steps. No wildcard matches a leading dot."""
    if not pattern or not steps:
        return not pattern and not steps
    hidden = steps[0].startswith(".") and not pattern[0].startswith(".")
    if pattern[0] == "**":
        goes_on = not hidden and (
            len(steps) == len(pattern) == 1 or _glob_matches(pattern, steps[1:])
        )
        return goes_on or _glob_matches(pattern[1:], steps)
    return (
        not hidden and fnmatchcase(steps[0], pattern[0]) and _glob_matches(pattern[1:], steps[1:])
    )


def skill_file(path: str) -> str:
    """The file of the skill at a path, which is the path itself for a loose one."""
    return path if path.endswith(".md") and os.path.isfile(path) else os.path.join(path, SKILL_FILE)


def read_list(env: Env, file: SettingsFile, load: Load = load_settings) -> SkillsList:
    entries = [e for e in jsonc.strings(or_nothing(load, file), *_KEYS) if e and is_path(e)]
    paths = [env.expand(e.strip(), file.path.parent) for e in entries if not _RULE.search(e)]
    return SkillsList(file, dict.fromkeys(paths), _sort_rules(env, filter(_RULE.search, entries)))


def _rules_once_added(listed: SkillsList, path: str) -> _SkillRules:
    return _SkillRules(listed.file, listed.file.path.parent, path, listed.rules)


def _deciding(env: Env, lists: Sequence[SkillsList], skill: AgentCopy) -> _SkillRules | None:
    """A file that adds the skill decides before one in whose scope it lies."""
    path = skill_file(skill.path)
    for listed in lists:
        if listed.paths and any(
            place in listed.paths for place in (Path(path), *Path(path).parents)
        ):
            return _rules_once_added(listed, path)
    for listed in lists:
        if listed.file.in_project:
            folders = [skill.place.path] if skill.place.layer is Layer.PROJECT else []
        else:
            folders = list(filter(Path(path).is_relative_to, settings.user_folders(env)))
        if folders:
            signed = listed.rules._replace(picks=())
            return _SkillRules(listed.file, folders[0].parent, path, signed)
    return None


def read_blocks(env: Env, load: Load) -> Blocks | None:
    lists = [read_list(env, file, load) for file in settings.honoured_files(env)]
    filtered = [
        (package, _sort_rules(env, package.patterns))
        for package in settings.packages(env)
        if package.patterns is not None
    ]

    def off(file: SettingsFile, setting: str) -> Block:
        return Block(Verdict.OFF, file.path, setting, scope_flag(project=file.in_project))

    def block(skill: AgentCopy) -> Block | None:
        if rules := _deciding(env, lists, skill):
            return off(rules.file, "skills") if rules.is_off() else None
        path = skill_file(skill.path)
        for (folder, file, patterns), wanted in filtered:
            if Path(path).is_relative_to(folder) and (
                not patterns or _SkillRules(file, folder, path, wanted).is_off()
            ):
                return off(file, "packages")
        return None

    return block if filtered or any(any(listed.rules) for listed in lists) else None


def plan_choice(env: Env, request: SwitchRequest) -> Iterator[SwitchEdit | CannotApply]:
    load = request.load
    user = read_list(env, settings.user_file(env), load)
    project = [read_list(env, settings.project_file(root), load) for root in project_root(env)]
    here = [read_list(env, file, load) for file in settings.project_files(env)]
    blocks, trusted = read_blocks(env, load), settings.is_trusted(env)
    planned = set()
    for skill in request.skills:
        target = user
        if request.for_project:
            target = here[0] if here and _is_in_package(env, skill) else project[0]
        if request.for_project and not trusted:
            yield CannotApply(skill, *UNTRUSTED)
        if not request.for_project and (stronger := _deciding(env, project, skill)):
            if _is_in_project(env, skill):
                why = "the user's rules do not reach a project's skill"
                yield CannotApply(skill, why, "use --project")
                continue
            yield overridden(env, skill, "skills", stronger.file.path)
        is_on = request.enabled and not (blocks and blocks(skill))
        if is_on and not _deciding(env, [target], skill):
            continue
        for edit in _edits(env, target, skill, enabled=request.enabled):
            if (target.file, edit) not in planned:  # A relative path can serve two copies.
                planned.add((target.file, edit))
                yield SwitchEdit(skill, target.file, edit)


def _is_in_package(env: Env, skill: AgentCopy) -> bool:
    """pi finds such a skill only when started below the root, and then reads no root settings."""
    owner = skill.place.path.parent.parent
    return skill.place.layer is Layer.PROJECT and env.project in owner.parents


def _is_in_project(env: Env, skill: AgentCopy) -> bool:
    return skill.place.layer is Layer.PROJECT or any(
        map(Path(skill.path).is_relative_to, project_root(env))
    )


def _edits(
    env: Env, target: SkillsList, skill: AgentCopy, *, enabled: bool
) -> Iterator[SettingsEdit]:
    reaching = _deciding(env, [target], skill)
    rules = reaching or _rules_once_added(target, skill_file(skill.path))
    relative = target.file.in_project and _is_in_project(env, skill)
    spelling = rules.spelling(env.home, relative=relative)
    if not reaching:
        yield SettingsEdit(_KEYS, None, None, spelling)
    forced_off = rules.exact("-")
    if enabled:
        yield from (SettingsEdit(_KEYS, None, rule, None) for rule in forced_off)
        if rules.is_excluded() and not rules.exact("+"):
            yield SettingsEdit(_KEYS, None, None, f"+{spelling}")
    elif not forced_off:
        yield SettingsEdit(_KEYS, None, None, f"-{spelling}")

"""Which permission rule decides a skill, in both OpenCodes and in Kilo. The last match wins."""

import re
from collections.abc import Iterable, Iterator, Mapping
from typing import NamedTuple

from skillctl.settingsfile import jsonc
from skillctl.settingsfile.files import Settings, SettingsFile

DENY = "deny"
ACTIONS = ("allow", "ask", DENY)

SettingsByFile = Mapping[SettingsFile, Settings]
"""What each file holds, weakest first."""


class Permission(NamedTuple):
    """`allow`, `ask` or `deny`, and the setting that says so."""

    action: str
    file: SettingsFile
    setting: str = "permission"


Permissions = dict[str, Permission | dict[str, Permission]]
"""By tool pattern: one level, or a level per name pattern."""

NameRule = tuple[str, Permission]
"""A pattern of skills' names, and its level."""


class SkillRules:
    """The rules that apply to the skill tool, weakest first."""

    def __init__(self, rules: Iterable[NameRule]) -> None:
        self._literal: dict[str, list[tuple[int, Permission]]] = {}
        self._wild: list[tuple[int, Permission, re.Pattern[str]]] = []
        for order, (pattern, level) in enumerate(rules):
            if "*" in pattern or "?" in pattern:
                self._wild.append((order, level, _compile(pattern)))
            else:
                self._literal.setdefault(pattern, []).append((order, level))

    def __bool__(self) -> bool:
        return bool(self._literal or self._wild)

    def matching(self, name: str) -> list[Permission]:
        """Weakest first."""
        wild = [(order, level) for order, level, pattern in self._wild if pattern.fullmatch(name)]
        return [level for _, level in sorted([*wild, *self._literal.get(name, ())])]

    def deciding(self, name: str) -> Permission | None:
        matching = self.matching(name)
        return matching[-1] if matching else None

    def action(self, name: str) -> str:
        rule = self.deciding(name)
        return rule.action if rule else "allow"


def merged_rules(loaded: SettingsByFile, usual_agent: str) -> Iterator[NameRule]:
    """The files are merged into one. The rules of the agent that a session starts in come last."""
    yield from for_skills(merge(loaded))
    agent = first_agent(loaded, usual_agent)
    sections = {file: jsonc.table(settings, "agent", agent) for file, settings in loaded.items()}
    yield from for_skills(merge(sections, f"agent.{agent}."))


def first_agent(loaded: SettingsByFile, usual: str) -> str:
    named = [settings.get("default_agent") for settings in loaded.values()]
    return [usual, *jsonc.strings(named)][-1]


def merge(loaded: SettingsByFile, prefix: str = "") -> Permissions:
    """A key keeps its first position and takes its last value. The older `tools` is weakest."""
    merged: Permissions = {}
    for file, settings in loaded.items():
        for tool, allowed in jsonc.table(settings, "tools").items():
            merged[tool] = Permission("allow" if allowed else DENY, file, f"{prefix}tools")
    setting = f"{prefix}permission"
    for file, settings in loaded.items():
        for tool, rule in by_tool(settings).items():
            if isinstance(rule, str):
                merged[tool] = Permission(rule, file, setting)
            else:
                levels = {
                    key: Permission(str(level), file, setting)
                    for key, level in jsonc.table(rule).items()
                }
                merged[tool] = jsonc.table(merged, tool) | levels
    return merged


def by_tool(settings: Settings) -> Settings:
    permission = settings.get("permission")
    return {"*": permission} if isinstance(permission, str) else jsonc.table(permission)


def unknown_levels(settings: Settings) -> Iterator[tuple[str, object]]:
    """Each tool that `permission` gives something other than an action, with that value."""
    for tool, rule in by_tool(settings).items():
        levels = rule.values() if isinstance(rule, dict) else [rule]
        yield from ((tool, level) for level in levels if level not in ACTIONS)


def for_skills(permissions: Permissions) -> Iterator[NameRule]:
    for tool, rule in permissions.items():
        if covers_skills(tool):
            levels = rule if isinstance(rule, dict) else {"*": rule}
            # A JavaScript object lists its whole-number keys first.
            yield from sorted(levels.items(), key=lambda item: not _is_index(item[0]))


def covers_skills(tool: str) -> bool:
    return bool(_compile(tool).fullmatch("skill"))


def _is_index(key: str) -> bool:
    return bool(re.fullmatch("0|[1-9][0-9]{0,9}", key)) and int(key) < 2**32 - 1


def _compile(pattern: str) -> re.Pattern[str]:
    """`*` and `?` are the only wildcards, and a final " *" also matches nothing."""
    stem, suffix = (pattern[:-2], "( .*)?") if pattern.endswith(" *") else (pattern, "")
    first, *parts = (re.escape(part).replace(r"\?", ".") for part in stem.split("*"))
    # Atomic groups keep a pattern of many stars from backtracking for ever.
    middle = "".join(f"(?>.*?{part})" for part in parts[:-1])
    return re.compile(f"{first}{middle}{f'.*{parts[-1]}' if parts else ''}{suffix}", re.S)

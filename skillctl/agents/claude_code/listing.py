"""What Claude Code tells its model about skills, and the room that the model's window gives."""

import re
import time
import unicodedata
from collections.abc import Iterator, Mapping
from typing import NamedTuple

from skillctl.agents.claude_code import built_in
from skillctl.agents.claude_code.overrides import BLOCKING, SETTING, removed_by
from skillctl.agents.claude_code.reading import field_text
from skillctl.agents.claude_code.settings import (
    is_set,
    read_settings,
    read_state,
    variables,
)
from skillctl.agents.shared.overflow import describe_those_that_fit
from skillctl.agents.shared.profile import BuiltInEntry, BuiltInSkill, ContextWindow, Listing
from skillctl.env import Env
from skillctl.patterns import lazy_regex
from skillctl.settingsfile import jsonc
from skillctl.settingsfile.files import Load, Settings, load_settings
from skillctl.skillfile.skill import Skill

_SHORT_WINDOW, _LONG_WINDOW = 200_000, 1_000_000
_FAMILIES = {"default": "opus", "best": "opus", "opusplan": "sonnet"}
_OLDER_MODEL = lazy_regex(r"claude-(?:3|(?:sonnet|haiku)-4|opus-4-[56])")
_INVISIBLE = "[\x00-\x1f\x7f-\x9f\xad\u200b-\u200f\u2028-\u202e\u2060-\u206f\ufe00-\ufe0f\ufeff]+"
_SYMBOL = "[\xa9\xae\u203c-\u2b55\U0001f000-\U0001faff]"
_STYLE = "[\ufe0f\U0001f3fb-\U0001f3ff]"
_COMPOSED_EMOJI = f"{_SYMBOL}(?:{_STYLE}|\u200d{_SYMBOL})+|[0-9#*]\ufe0f\u20e3"
"""Several characters that are drawn as one picture."""
_WEEK_SECONDS = 7 * 24 * 60 * 60


def listing(env: Env) -> Listing:
    settings = read_settings(env)
    environment = variables(env, settings)
    levels = jsonc.table(settings, SETTING)
    window, characters_per_token = _model(settings, environment)
    fixed = _count(environment, "SLASH_COMMAND_TOOL_CHAR_BUDGET")
    fraction = jsonc.positive(settings.get("skillListingBudgetFraction")) or 0.01
    scores = _usage_scores(env)
    return Listing(
        "- {name}: {description}\n",
        name_entry="- {name}\n",
        renamed="{folder} ({name})",
        appended=_when_to_use,
        escape=lambda description: _cut(_escape(description), _description_chars(settings)),
        description_chars=_description_chars(settings),
        name_only=frozenset(name for name, level in levels.items() if level == "name-only"),
        built_in=tuple(_built_in_entries(env, settings, load_settings)),
        budget=fixed or max(int(window.tokens * characters_per_token * fraction), 1),
        window=None if fixed else window,
        overflow="the least used skills lose their descriptions",
        measure=_columns,
        last_line_end=False,
        count_tokens=lambda text: round((len(text) - text.count("\n")) / characters_per_token),
        fit=describe_those_that_fit,
        rank=lambda entry: (-scores.get(entry.folder, 0), entry.place, entry.folder.lower()),
    )


def _columns(text: str) -> int:
    """The width that Claude Code measures: 2 for a Chinese character, 0 for a combining mark."""
    if text.isascii():
        return len(text)
    return sum(
        2 if unicodedata.east_asian_width(char) in "WF" else 1
        for char in re.sub(_COMPOSED_EMOJI, "  ", text)
        if unicodedata.category(char) not in ("Mn", "Me")
    )


def _description_chars(settings: Settings) -> int:
    return int(jsonc.positive(settings.get("skillListingMaxDescChars")) or 1536)


def _escape(description: str) -> str:
    pattern = _INVISIBLE if description.isascii() else f"(?P<emoji>{_COMPOSED_EMOJI})|{_INVISIBLE}"
    visible = re.sub(pattern, lambda found: found[0] if found.lastgroup else " ", description)
    return visible.replace("<", "&lt;").replace(">", "&gt;")


def _cut(description: str, most: int) -> str:
    """Cut a description as Claude Code does, counting UTF-16 code units."""
    units = description.encode("utf-16-le", "surrogatepass")
    if len(units) <= 2 * most:
        return description
    return units[: 2 * max(most - 1, 0)].decode("utf-16-le", "replace") + "…"


def _when_to_use(skill: Skill) -> str:
    entry = skill.entries.get("when_to_use")
    return field_text(entry) if entry and entry.value else ""


class _Model(NamedTuple):
    window: ContextWindow
    characters_per_token: int
    """What Claude Code assumes, for its budget and for its report on the context."""


def _model(settings: Settings, environment: Mapping[str, str]) -> _Model:
    chosen = environment.get("ANTHROPIC_MODEL") or str(settings.get("model") or "default")
    family = chosen.lower().removesuffix("[1m]")
    family = _FAMILIES.get(family, family)
    model = environment.get(f"ANTHROPIC_DEFAULT_{family.upper()}_MODEL") or chosen
    is_older = bool(_OLDER_MODEL.search(model.lower()))
    is_claude = "claude" in model.lower() or family in ("opus", "sonnet", "haiku", "fable")

    tokens = _SHORT_WINDOW if is_older and "[1m]" not in f"{chosen}{model}" else _LONG_WINDOW
    if is_set(environment, "CLAUDE_CODE_DISABLE_1M_CONTEXT"):
        tokens = _SHORT_WINDOW
    if not is_claude:
        tokens = _count(environment, "CLAUDE_CODE_MAX_CONTEXT_TOKENS") or tokens
    window = ContextWindow(tokens, None if model == "default" else model)
    return _Model(window, 4 if is_older else 3)


def built_in_skills(env: Env, load: Load) -> list[BuiltInSkill]:
    settings = read_settings(env, load)
    characters_per_token = _model(settings, variables(env, settings)).characters_per_token
    listed = {entry.name: entry.characters for entry in _built_in_entries(env, settings, load)}
    return [
        BuiltInSkill(
            name, name in listed, round((listed.get(name, size) - 1) / characters_per_token)
        )
        for name, size in built_in.LISTED.items()
    ]


def _built_in_entries(env: Env, settings: Settings, load: Load) -> Iterator[BuiltInEntry]:
    removed = removed_by(env, load)
    for name, uncut in built_in.LISTED.items():
        characters = min(uncut, len(f"- {name}: \n") + _description_chars(settings))
        # A line break takes no room, and the cut replaces the last character that it leaves.
        breaks = built_in.LINE_BREAKS.get(name, ())
        characters -= sum(offset < _description_chars(settings) - 1 for offset in breaks)
        level, name_alone = jsonc.table(settings, SETTING).get(name), len(f"- {name}\n")
        if name in removed or level in BLOCKING:
            continue
        if level == "name-only":
            yield BuiltInEntry(name, name_alone, name_alone)
        else:
            least = name_alone if name in built_in.LISTED_COMMANDS else characters
            yield BuiltInEntry(name, characters, least)


def _usage_scores(env: Env) -> dict[str, float]:
    """Each skill's score. Its uses count half for each week since the last, down to a tenth."""
    scores = {}
    for name, usage in jsonc.table(read_state(env), "skillUsage").items():
        if uses := jsonc.positive(jsonc.member(usage, "usageCount")):
            last = (jsonc.positive(usage.get("lastUsedAt")) or 0) / 1000
            weeks = max(time.time() - last, 0) / _WEEK_SECONDS
            scores[name] = uses * max(0.5**weeks, 0.1)
    return scores


def _count(environment: Mapping[str, str], variable: str) -> int:
    text = environment.get(variable, "").strip()
    return int(text) if re.fullmatch("[0-9]{1,15}", text) else 0

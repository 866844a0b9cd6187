"""What Claude Code tells its model about skills, and the room that the model's window gives."""

import re
import time
import unicodedata
from collections.abc import Iterator, Mapping

from skillctl.agents.claude_code import built_in
from skillctl.agents.claude_code.overrides import BLOCKING, SETTING, denies_skills
from skillctl.agents.claude_code.settings import (
    in_force,
    read_settings,
    read_state,
    settings_files,
    variables,
)
from skillctl.agents.shared.overflow import describe_those_that_fit
from skillctl.agents.shared.profile import BuiltInEntry, ContextWindow, Listing
from skillctl.env import Env
from skillctl.settingsfile import jsonc
from skillctl.settingsfile.files import Settings

_SHORT_WINDOW, _LONG_WINDOW = 200_000, 1_000_000
_FAMILIES = {"default": "opus", "best": "opus", "opusplan": "sonnet"}
_OLDER_MODEL = re.compile(r"claude-(?:3|(?:sonnet|haiku)-4|opus-4-[56])")
_INVISIBLE = re.compile(
    "[\x00-\x1f\x7f-\x9f\xad\u200b-\u200f\u2028-\u202e\u2060-\u206f\ufe00-\ufe0f\ufeff]+"
)
_WEEK_SECONDS = 7 * 24 * 60 * 60


def listing(env: Env) -> Listing:
    settings = read_settings(env)
    environment = variables(env, settings)
    levels = jsonc.table(settings, SETTING)
    denied = any(denies_skills(in_force(file)) for file in settings_files(env))
    budget, window = _budget(settings, environment)
    scores = _usage_scores(env)
    return Listing(
        "- {name}: {description}\n",
        name_entry="- {name}\n",
        renamed="{folder} ({name})",
        appended_field="when_to_use",
        escape=_escape,
        description_chars=_description_chars(settings),
        name_only=frozenset(name for name, level in levels.items() if level == "name-only"),
        built_in=() if denied else tuple(_built_in_entries(settings, environment)),
        budget=budget,
        window=window,
        overflow="the least used skills lose their descriptions",
        measure=_columns,
        fit=describe_those_that_fit,
        rank=lambda entry: (-scores.get(entry.folder, 0), entry.place, entry.folder.lower()),
    )


def _columns(text: str) -> int:
    """It measures as a terminal does, so a Chinese character counts twice."""
    if text.isascii():
        return len(text)
    return len(text) + sum(unicodedata.east_asian_width(char) in "WF" for char in text)


def _description_chars(settings: Settings) -> int:
    return int(jsonc.positive(settings.get("skillListingMaxDescChars")) or 1536)


def _escape(description: str) -> str:
    return _INVISIBLE.sub(" ", description).replace("<", "&lt;").replace(">", "&gt;")


def _budget(settings: Settings, environment: Mapping[str, str]) -> tuple[int, ContextWindow | None]:
    if fixed := _count(environment, "SLASH_COMMAND_TOOL_CHAR_BUDGET"):
        return fixed, None
    chosen = environment.get("ANTHROPIC_MODEL") or str(settings.get("model") or "default")
    family = chosen.lower().removesuffix("[1m]")
    family = _FAMILIES.get(family, family)
    model = environment.get(f"ANTHROPIC_DEFAULT_{family.upper()}_MODEL") or chosen
    is_older = bool(_OLDER_MODEL.search(model.lower()))
    is_claude = "claude" in model.lower() or family in ("opus", "sonnet", "haiku", "fable")

    tokens = _SHORT_WINDOW if is_older and "[1m]" not in f"{chosen}{model}" else _LONG_WINDOW
    if _is_set(environment, "CLAUDE_CODE_DISABLE_1M_CONTEXT"):
        tokens = _SHORT_WINDOW
    if not is_claude:
        tokens = _count(environment, "CLAUDE_CODE_MAX_CONTEXT_TOKENS") or tokens
    fraction = jsonc.positive(settings.get("skillListingBudgetFraction")) or 0.01
    characters_per_token = 4 if is_older else 3
    window = ContextWindow(tokens, None if model == "default" else model)
    return max(int(tokens * characters_per_token * fraction), 1), window


def _built_in_entries(settings: Settings, environment: Mapping[str, str]) -> Iterator[BuiltInEntry]:
    sizes = built_in.LISTED_SKILLS | built_in.LISTED_COMMANDS
    if settings.get("disableWorkflows"):
        del sizes["workflow-authoring"]
    no_bundle = _is_set(environment, "CLAUDE_CODE_DISABLE_BUNDLED_SKILLS")
    if no_bundle or settings.get("disableBundledSkills"):
        sizes = {"plugin-authoring": sizes["plugin-authoring"]}  # It comes from a built-in plugin.
    for name, uncut in sizes.items():
        characters = min(uncut, len(f"- {name}: \n") + _description_chars(settings))
        level, name_alone = jsonc.table(settings, SETTING).get(name), len(f"- {name}\n")
        if level == "name-only":
            yield BuiltInEntry(name, name_alone, name_alone)
        elif level not in BLOCKING:
            least = name_alone if name in built_in.LISTED_COMMANDS else characters
            yield BuiltInEntry(name, characters, least)


def _usage_scores(env: Env) -> dict[str, float]:
    """A skill's uses count half for each week since the last, down to a tenth."""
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


def _is_set(environment: Mapping[str, str], variable: str) -> bool:
    return environment.get(variable, "").strip().lower() in ("1", "true", "yes", "on")

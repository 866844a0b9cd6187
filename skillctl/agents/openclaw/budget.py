"""OpenClaw's listing, and what it does past its budget."""

import html
import os
from collections.abc import Sequence
from functools import partial

from skillctl.agents.openclaw.config import limit, read_config
from skillctl.agents.shared.overflow import EntrySize, shorten_evenly
from skillctl.agents.shared.profile import XML_ENTRY, BuiltInEntry, Listing
from skillctl.env import Env
from skillctl.settingsfile import jsonc

_DESCRIPTION = "    <description>{description}</description>\n"
_TAGS = len(_DESCRIPTION.format(description=""))
_SHORTEST, _LONGEST = _TAGS + 4, _TAGS + 220
"""The room that a description may take once the listing is past its budget."""
_HEADING = 480
_PUNCTUATION = str.maketrans(" _-./", "\1\2\3\4\5")

# The built-in skills on a bare Linux machine; more join as their programs are installed.
_BUILT_IN = """
    add-model-provider browser-automation canvas clawhub cloud-image-bake configure-channel
    control-ui diagnose-gateway diagram-maker healthcheck meme-maker node-connect
    node-inspect-debugger notion python-debugpy skill-creator spike taskflow taskflow-inbox-triage
    tmux visualize weather
"""
# The built-in skills' mean sizes, since each entry holds OpenClaw's install path.
_BUILT_IN_FULL, _BUILT_IN_LEAST = 293, 150


def alphabetical(text: str) -> tuple[str, str]:
    """Like JavaScript's localeCompare: punctuation before digits, and case only to break a tie."""
    return text.lower().translate(_PUNCTUATION), text.swapcase()


def listing(env: Env) -> Listing:
    config = read_config(env)
    most = limit(config, "maxSkillsInPrompt", 150)
    return Listing(
        XML_ENTRY,
        name_entry=XML_ENTRY.replace(_DESCRIPTION, ""),
        escape=html.escape,
        budget=max(limit(config, "maxSkillsPromptChars", 18_000) - _HEADING, 1),
        max_entries=most,
        measure=lambda entry: len(entry.replace(f">{env.home}{os.sep}", ">~/")),
        built_in=[
            BuiltInEntry(name, _BUILT_IN_FULL, _BUILT_IN_LEAST)
            for name in _BUILT_IN.split()
            if jsonc.member(config, "skills", "entries", name, "enabled") is not False
        ],
        overflow="all descriptions shrink, then go, and then the last skills by name drop out",
        fit=partial(_fit, most=most),
        rank=lambda entry: alphabetical(entry.name),
    )


def _fit(entries: Sequence[EntrySize], budget: int, *, most: int) -> list[int]:
    kept = list(entries[:most])
    if sum(entry.full for entry in kept) > budget:
        kept = [entry._replace(full=min(entry.full, entry.least + _LONGEST)) for entry in kept]
    while kept and sum(entry.least for entry in kept) > budget:
        kept.pop()
    rooms = shorten_evenly(kept, budget)
    if any(room < min(e.full, e.least + _SHORTEST) for e, room in zip(kept, rooms, strict=True)):
        rooms = [entry.least for entry in kept]
    return rooms + [0] * (len(entries) - len(kept))

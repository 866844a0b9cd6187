"""What Codex tells its model about skills, and the room that it gives them."""

import os
from collections.abc import Iterable, Sequence
from pathlib import Path

from skillctl.agents.shared.overflow import EntrySize, shorten_evenly
from skillctl.agents.shared.places import Holds, Layer, Place
from skillctl.agents.shared.profile import BuiltInEntry, ContextWindow, Listing
from skillctl.settingsfile import jsonc
from skillctl.settingsfile.files import Settings
from skillctl.skillfile.tokens import estimate_tokens

_WINDOW = ContextWindow(272_000)
_BYTES_PER_TOKEN = 4
_NAME_ENTRY = "- {name}: (file: r1/{below})\n"
BUILT_IN = {"imagegen": 612, "openai-docs": 672, "skill-creator": 160, "skill-installer": 284}
"""The room that each takes with its description."""
_LAYERS = (Layer.SYSTEM, Layer.PROJECT, Layer.USER)
"""A plugin's skills rank with the user's."""


def listing(
    config: Settings, places: Iterable[Place], built_in_folder: Path, built_in_names: Sequence[str]
) -> Listing:
    described = _sends_descriptions(config)
    chosen = jsonc.positive(jsonc.member(config, "skills", "max_context_tokens"))
    tokens = min(int(chosen), 10_000) if chosen else _WINDOW.tokens * 2 // 100
    roots = [built_in_folder] if built_in_names else []
    roots += (
        place.path.parent if place.holds is Holds.ONE_SKILL else place.path
        for place in places
        if not place.disabled_by and _holds_anything(place.path)
    )
    table = _table_of_roots(dict.fromkeys(roots))
    built_in = [BuiltInEntry("", table, table), *(_built_in(config, n) for n in built_in_names)]
    return Listing(
        "- {name}: {description} (file: r1/{below})\n" if described else _NAME_ENTRY,
        name_entry=_NAME_ENTRY,
        description_chars=1024,
        built_in=built_in,
        budget=tokens * _BYTES_PER_TOKEN,
        window=None if chosen else _WINDOW,
        measure=_measure,
        count_tokens=_count_tokens,
        overflow=("descriptions shrink, then " if described else "")
        + "skills drop out of the catalog without a note, the user's first",
        rank=_rank,
        fit=shorten_evenly,
    )


def _holds_anything(folder: Path) -> bool:
    """A root with no skills gets no line. The built-in ones, in `.system`, have their own root."""
    try:
        return any(not name.startswith(".") for name in os.listdir(folder))
    except OSError:
        return False


def built_in_tokens(config: Settings) -> dict[str, int]:
    return {
        name: _count_tokens(_name_alone(name)) + (full - least) // _BYTES_PER_TOKEN
        for name, full, least in (_built_in(config, name) for name in BUILT_IN)
    }


def _count_tokens(entries: str) -> int:
    """Paths and hyphenated names take more tokens than the prose that the estimate is made for."""
    return estimate_tokens(entries) + (3 * entries.count("\n") + entries.count("-")) // 2


def _name_alone(name: str) -> str:
    return _NAME_ENTRY.format(name=name, below=f"{name}/SKILL.md")


def _built_in(config: Settings, name: str) -> BuiltInEntry:
    least = _measure(_name_alone(name))
    return BuiltInEntry(name, BUILT_IN[name] if _sends_descriptions(config) else least, least)


def _sends_descriptions(config: Settings) -> bool:
    return jsonc.member(config, "features", "omit_skill_descriptions") is False


def _measure(text: str) -> int:
    """It rounds each entry up to whole tokens."""
    return -(-len(text.encode(errors="replace")) // _BYTES_PER_TOKEN) * _BYTES_PER_TOKEN


def _table_of_roots(roots: Iterable[Path]) -> int:
    """The room that the table of r0, r1 and so on takes, less the preamble that it replaces."""
    return max(_measure("".join(f"- `r1` = `{root}`\n" for root in roots)) - 144, 0)


def _rank(entry: EntrySize) -> tuple[int, str]:
    return _LAYERS.index(entry.layer if entry.layer in _LAYERS else Layer.USER), entry.name

"""The paths that skills and settings spell out, which must still lead somewhere after a tidy."""

import os
import re
from collections.abc import Iterator, Mapping
from pathlib import Path

from skillctl import fs
from skillctl.agents.shared.copies import Copy
from skillctl.agents.shared.places import Place
from skillctl.catalog.resources import walk_files
from skillctl.install.edits import read_regular
from skillctl.install.inventory import Inventory
from skillctl.install.tidy.merges import MergedCopies, MergeObstacle
from skillctl.skillfile import SKILL_FILE

_SETTINGS_FILES = ("*.json", "*.jsonc", "*.toml")
_SIBLING = re.compile(r"(?<![\w./])\.\./([\w-][\w.-]*)")


def names_own_path(keeper: Copy, old: Copy) -> bool:
    """Whether any file or link of the kept copy names the place of the old one."""
    pattern, ending = _spellings(old), os.fsencode(os.path.basename(old.path))
    for _, entry in walk_files(keeper.real):
        path = Path(entry)
        data = os.fsencode(path.readlink()) if path.is_symlink() else read_regular(path) or b""
        if ending in data and pattern.search(data.decode(errors="replace")):
            return True
    return False


def is_named_in(settings: str, old: Copy) -> bool:
    """Whether an agent's settings name a file in the copy, as for a hook.

    A setting that names SKILL.md is about the skill, and shows in the agent's view.
    """
    inside = rf"{_spellings(old).pattern}[/\\]+(?![/\\]|SKILL\.md)[\w.]"
    return os.path.basename(old.path) in settings and bool(re.search(inside, settings))


def settings_beside(place: Place) -> str:
    """The text of the settings files in the folder that holds a skills folder."""
    files = (file for pattern in _SETTINGS_FILES for file in place.path.parent.glob(pattern))
    return b"\n".join(read_regular(it.resolve()) or b"" for it in files).decode(errors="replace")


def broken_mentions(
    inventory: Inventory, merges: Mapping[str, MergedCopies]
) -> Iterator[MergeObstacle]:
    """Where one skill's SKILL.md would no longer find another folder."""
    emptied = {
        copy.path: copy
        for merge in merges.values()
        for copy in merge.vacated
        if copy.path not in merge.links
    }
    for name, same in inventory.items():
        merge = merges.get(name)
        for copy in [merge.keeper] if merge else same.folders:
            folder = os.path.dirname(merge.destination if merge else copy.path)
            siblings = {os.path.join(folder, it) for it in _SIBLING.findall(copy.skill.text)}
            for path, old in emptied.items():
                if path in siblings or _points_into(copy, old):
                    yield MergeObstacle(old.skill.name, f"{name} points into it", link=path)
    yield from _lost_neighbours(merges)
    yield from _lost_link_targets(inventory, merges)


def _lost_link_targets(
    inventory: Inventory, merges: Mapping[str, MergedCopies]
) -> Iterator[MergeObstacle]:
    """A SKILL.md may be a link to a file that a spare copy has, and the kept one lacks."""
    for name, same in inventory.items():
        files = (Path(copy.path, SKILL_FILE) for copy in same.folders)
        for file in (fs.real_path(it) for it in files if it.is_symlink()):
            for other, merge in merges.items():
                holders = (it.path for it in merge.same.folders if file.is_relative_to(it.path))
                paths = (Path(merge.keeper.path, file.relative_to(it)) for it in holders)
                if other != name and not all(path.exists() for path in paths):
                    yield MergeObstacle(
                        other, f"{name} is a link to a file that the kept copy lacks"
                    )


def _lost_neighbours(merges: Mapping[str, MergedCopies]) -> Iterator[MergeObstacle]:
    destinations = {merge.destination for merge in merges.values()}
    for name, merge in merges.items():
        for sibling in _SIBLING.findall(merge.keeper.skill.text):
            new = os.path.join(os.path.dirname(merge.destination), sibling)
            was_there = any(Path(copy.path).with_name(sibling).exists() for copy in merge.vacated)
            if was_there and new not in destinations and not os.path.exists(new):
                yield MergeObstacle(name, f"it points to ../{sibling}, which stays where it is")


def _points_into(copy: Copy, old: Copy) -> bool:
    text, file = copy.skill.text, os.path.join(copy.path, SKILL_FILE)
    if copy.skill.name == old.skill.name:
        return False
    if os.path.basename(old.path) in text and _spellings(old).search(text):
        return True
    return os.path.islink(file) and fs.is_inside(file, old.path)


def _spellings(copy: Copy) -> re.Pattern[str]:
    """Such as `.codex/skills/pdf` and `$CODEX_HOME/skills/pdf`, with either kind of slash."""
    place = copy.place.path
    steps = (place.name, *Path(copy.path).relative_to(fs.real_path(place)).parts)
    start = rf"(?:{re.escape(place.parent.name)}|\$\{{?\w+)[}}\"']*"
    return re.compile(r"[/\\]+".join([start, *map(re.escape, steps)]) + r"(?![\w-])")

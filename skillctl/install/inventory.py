"""The skills in one scope's folders, whoever put them there, with every copy and link."""

import os
from collections.abc import Iterator, Mapping
from dataclasses import dataclass, field
from pathlib import Path

from skillctl import fs
from skillctl.agents import folder_owner
from skillctl.agents.shared.copies import Copy
from skillctl.agents.shared.places import Layer, Place
from skillctl.catalog.names import looks_like_path, match_names
from skillctl.catalog.snapshot import Snapshot
from skillctl.env import Env
from skillctl.install.lookup import skill_place
from skillctl.state.target import Target


@dataclass(frozen=True)
class CopiesOfName:
    """All that goes by one name. In each `path`, only the last component can be a link.

    A second mount of a folder is among the `links`, since it has no files of its own. So is
    a copy that stands in for a link.
    """

    name: str
    folders: list[Copy] = field(default_factory=list)
    links: list[Copy] = field(default_factory=list)

    @property
    def copies(self) -> list[Copy]:
        return [*self.folders, *self.links]

    @property
    def outward_links(self) -> list[Copy]:
        """The links that lead to none of the `folders`."""
        own = {copy.real for copy in self.folders}
        return [link for link in self.links if link.real not in own]


Inventory = Mapping[str, CopiesOfName]


def take_inventory(snapshot: Snapshot, target: Target) -> Inventory:
    """A scope's skills by name, except those that an agent manages or that are nested."""
    found: dict[str, CopiesOfName] = {}
    # The agents' own bundles lie in dot folders, or in one that the agent's search skips.
    skips = {name for agent in snapshot.known_agents.values() for name in agent.walk.skips}
    for folder, place in _places(snapshot, target).items():
        for found_copy in _copies_below(snapshot, folder, place, skips):
            copy = _as_link(snapshot, target, found_copy)
            same = found.setdefault(copy.skill.name, CopiesOfName(copy.skill.name))
            (same.folders if copy.path == copy.real else same.links).append(copy)
    return dict(sorted(found.items()))


def _as_link(snapshot: Snapshot, target: Target, copy: Copy) -> Copy:
    """Treat a stand-in as a link, unless it is edited and `tidy` could keep those edits."""
    cache = snapshot.cache
    original = cache.stand_ins.get(copy.real)
    if original is None or not cache.folder(original).has_skill:
        return copy
    is_unedited = any(copies.is_unedited(Path(copy.real)) for copies in snapshot.stand_ins)
    if is_unedited or not fs.is_same(os.path.dirname(original), target.folder):
        return Copy(cache.skill(original, original), copy.path, original, copy.place)
    return copy


def names_matching(inventory: Inventory, typed: str) -> list[str]:
    """The names that a name, a glob or a folder's name stands for."""
    return match_names(typed, inventory) or [
        name
        for name, same in inventory.items()
        if any(os.path.basename(copy.path) == typed for copy in same.copies)
    ]


def copy_at(inventory: Inventory, path: Path) -> Copy | None:
    """The folder or link at a path, which may also be that of its SKILL.md."""
    place = skill_place(path)
    copies = {copy.path: copy for same in inventory.values() for copy in same.copies}
    wanted = fs.place_identity(place)
    respelled = (copy for copy in copies.values() if fs.place_identity(Path(copy.path)) == wanted)
    return copies.get(str(place)) or next(respelled, None)


def copies_meant(inventory: Inventory, env: Env, typed: str) -> list[Copy]:
    """The one copy at a path, or all those of the names that a word stands for."""
    if looks_like_path(typed) and typed not in inventory:
        copy = copy_at(inventory, env.expand(typed, env.cwd))
        return [copy] if copy else []
    return [copy for name in names_matching(inventory, typed) for copy in inventory[name].copies]


def owner_of(snapshot: Snapshot, place: Place) -> str:
    """The id of the agent whose own folder a place is; empty for a shared one."""
    return folder_owner(snapshot.known_agents.values(), snapshot.env, place.path)


def _places(snapshot: Snapshot, target: Target) -> dict[str, Place]:
    """A scope's places, by real folder. A place that leads out of the project is left out."""
    layer = Layer.PROJECT if target.project else Layer.USER
    places: dict[fs.Identity, Place] = {}
    for place in snapshot.catalog.places:
        if place.layer is layer and target.can_hold_skills(place.path):
            places.setdefault(fs.identity(place.path), place)
    return {str(fs.real_path(place.path)): place for place in places.values()}


def _copies_below(snapshot: Snapshot, root: str, place: Place, skips: set[str]) -> Iterator[Copy]:
    cache, ahead = snapshot.cache, [root]
    for parent in ahead:
        for name, real in cache.folder(parent).subfolders:
            path = os.path.join(parent, name)
            if name.startswith(".") or name in skips:
                continue
            if cache.folder(real).has_skill:
                yield Copy(cache.skill(path, real), path, real, place)
            elif path == real:
                ahead.append(path)

"""Which of the skills here a record means."""

import os
from pathlib import Path

from skillctl import fs
from skillctl.agents import project_folders
from skillctl.agents.shared.records import Damage, Use
from skillctl.catalog.snapshot import Snapshot
from skillctl.catalog.views import View
from skillctl.skillfile import SKILL_FILE


class SkillNames:
    """Maps the name or path in an agent's records to the name that choices use.

    A path that no longer holds a skill is matched by name. So a skill keeps its uses when it is
    moved, when its plugin is updated, and in another checkout of its project.
    """

    def __init__(self, snapshot: Snapshot, view: View) -> None:
        # Weakest first, so that the agent's own strongest copy overrides the others.
        own = list(view.copies.values())[::-1]
        copies = [*reversed(snapshot.catalog.copies()), *own]
        self._by_identity = {fs.identity(copy.real): copy.choice_name for copy in copies}
        self._by_folder = {os.path.basename(copy.path): copy.choice_name for copy in copies}
        # An agent keeps each version of a plugin in a folder of its own, side by side.
        self._in_any_version = {
            (plugin.root.parent, Path(copy.path).relative_to(plugin.root)): copy.choice_name
            for copy in own
            if (plugin := view.plugin_of(copy)) and plugin.root.name == plugin.version
        }
        self._by_name = {
            **self._by_folder,
            **{copy.choice_name: copy.choice_name for copy in copies},
            **{copy.path_name: copy.choice_name for copy in own},
            **{copy.name: copy.choice_name for copy in own},
        }

    def used_in(self, use: Use) -> str | None:
        if use.path is None:
            return self._by_name.get(use.name or "")
        folder = use.path.parent if use.path.name == SKILL_FILE else use.path
        if name := self._by_identity.get(fs.identity(folder)):
            return name
        for version in folder.parents if self._in_any_version else ():
            if name := self._in_any_version.get((version.parent, folder.relative_to(version))):
                return name
        if use.name:
            return self._by_name.get(use.name)
        is_skill = use.path.name == SKILL_FILE and _may_be_installed(folder)
        return self._by_folder.get(folder.name) if is_skill else None

    def named_in(self, damage: Damage) -> set[str]:
        text = damage.text.decode(errors="replace")
        return {name for spelling, name in self._by_name.items() if spelling in text}


def _may_be_installed(folder: Path) -> bool:
    """False for a folder that no agent loads from, such as one in a skill's own repository."""
    return not os.path.exists(folder) or any(map(folder.parent.match, project_folders()))

"""What the selected skills need, and taking that along from the same source."""

from collections.abc import Collection, Container
from dataclasses import dataclass, replace
from functools import cached_property

from skillctl.files.paths import join
from skillctl.skillfile import SKILL_FILE
from skillctl.skillfile.needs import find_needs
from skillctl.sources.base import FileType, SourceTree
from skillctl.sources.index import FoundSkill, SourceIndex, read_index
from skillctl.sources.selection import Selection, select


@dataclass(frozen=True)
class NeedFinder:
    index: SourceIndex
    installed: Container[str]
    """The names that the scope already has."""

    def needs_of(self, found: FoundSkill) -> list[str]:
        names = (need.name for need in find_needs(found.skill, self._names))
        return sorted({self._names.get(name, name) for name in names} - {found.name})

    def missing(self, selection: Selection) -> dict[str, list[str]]:
        """Each needed skill that is neither selected nor installed, with those that need it."""
        taken = {chosen.found.name for chosen in selection.selected}
        taken |= {
            path.rpartition("/")[2] for chosen in selection.selected for path in chosen.nested
        }
        missing: dict[str, list[str]] = {}
        for found, _ in selection.selected:
            for name in self.needs_of(found):
                if name not in taken and name not in self.installed:
                    missing.setdefault(name, []).append(found.name)
        return dict(sorted(missing.items()))

    def in_source(self, names: Collection[str]) -> list[str]:
        """The names that the source has a skill for."""
        return [
            name
            for name in sorted(names)
            if any(found.name == name for found in self._whole.by_name.get(name, ()))
        ]

    def with_needed(self, selection: Selection) -> Selection:
        """The selection with all that it needs from the source, and all that those need."""
        tried = set(selection.excluded)
        while names := self.in_source(self.missing(selection).keys() - tried):
            tried.update(names)
            more = select(self._whole, names)
            paths = {chosen.found.path for chosen in more.selected}
            selection = replace(
                selection,
                selected=sorted(
                    selection.selected + more.selected, key=lambda chosen: chosen.found.name
                ),
                left_out=[skill for skill in selection.left_out if skill.path not in paths]
                + more.left_out,
            )
        return selection

    @cached_property
    def _whole(self) -> SourceIndex:
        """The index of the whole source.

        A needed skill may lie outside the folder that was named.
        """
        return read_index(self.index.tree) if self.index.tree.source.path else self.index

    @cached_property
    def _names(self) -> dict[str, str]:
        """The name to install by, for each name or folder that may stand for a skill."""
        skills = self.index.skills
        return {
            **{name: name for name in _skills_beside(self.index.tree)},
            **{found.path.rpartition("/")[2]: found.name for found in skills},
            **{found.name: found.name for found in skills},
        }


def _skills_beside(tree: SourceTree) -> list[str]:
    """If the address names one folder of a source, the skills' folders that share its parent."""
    if not tree.source.path:
        return []
    parent = tree.find(tree.source.path.rpartition("/")[0], FileType.FOLDER) or ""
    return [
        name
        for name, file_type in tree.children(parent).items()
        if file_type is FileType.FOLDER and SKILL_FILE in tree.children(join(parent, name))
    ]

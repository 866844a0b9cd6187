"""The merged catalog: the first skill seen under a name wins."""

import os
from collections.abc import Callable, Container, Iterator, Mapping, Sequence
from dataclasses import dataclass, field
from functools import cached_property
from typing import TYPE_CHECKING

from skillctl.agents import DEFAULT_TARGETS
from skillctl.agents.shared.copies import Copy
from skillctl.agents.shared.places import Layer, Place
from skillctl.agents.shared.profile import Profile
from skillctl.catalog.names import known_form, unknown_skill
from skillctl.catalog.scan import ScanCache
from skillctl.catalog.severity import graded_findings
from skillctl.errors import SkillctlError, access_hint
from skillctl.files.source_files import NO_SOURCE, SourceFiles
from skillctl.local_git import forget_repositories
from skillctl.skillfile import SKILL_FILE
from skillctl.skillfile.finding import Finding
from skillctl.skillfile.reader import read_skill, unread
from skillctl.skillfile.skill import Skill

if TYPE_CHECKING:
    from skillctl.catalog.resources import Resource


@dataclass(frozen=True, eq=False, repr=False)
class MergedCatalog:
    """Every skill found, by name. Bodies and files are read from the disk when asked for."""

    places: Sequence[Place]
    winners: Mapping[str, Copy]
    shadowed: Mapping[str, Sequence[Copy]]
    skipped: Sequence[Copy]
    targets: Sequence[Profile] = DEFAULT_TARGETS
    cache: ScanCache = field(default_factory=ScanCache)
    """What was read to build the catalog. The views share it, so they agree on a skill's path."""
    source_of: Callable[[Copy], SourceFiles] = field(default=lambda copy: NO_SOURCE)

    @cached_property
    def skills(self) -> tuple[Skill, ...]:
        """The usable skills, in order of precedence."""
        return tuple(copy.skill for copy in self.winners.values())

    @cached_property
    def findings(self) -> tuple[Finding, ...]:
        """What reading found in every SKILL.md, shadowed and skipped ones too."""
        return tuple(f for copy in self.copies() for f in graded_findings(copy.skill, self.targets))

    def body(self, name: str) -> str:
        """A skill's instructions, without its frontmatter."""
        copy = self._find_readable(name)
        skill = read_skill(copy.skill.origin)
        if skill.skipped:
            raise _unusable(skill)
        return skill.body

    def files(self, name: str) -> list[str]:
        """The relative paths of a skill's resources, sorted."""
        return [resource.path for resource in self.resources(self._find_readable(name))]

    def read_file(self, name: str, path: str) -> str:
        """One resource as text. A private file is refused, and so is a path out of the skill."""
        from skillctl.catalog.resources import read_resource  # `list` reads no resource.

        copy = self._find_readable(name)
        forget_repositories()  # A program may keep its catalog for a long time.
        source = self.source_of(copy)
        return read_resource(copy.path, path, source, follow_links=not copy.in_workspace)

    def resources(self, copy: Copy) -> "list[Resource]":
        from skillctl.catalog.resources import list_resources

        return list_resources(
            copy.path,
            self.source_of(copy),
            follow_links=not copy.in_workspace,
            skill_file=copy.skill.file_name,
        )

    def copies(self) -> list[Copy]:
        losers = (copy for copies in self.shadowed.values() for copy in copies)
        return [*self.winners.values(), *losers, *self.skipped]

    def find(self, name: str) -> Copy:
        """The copy that wins a name, or an error that says why there is none."""
        if copy := self.winners.get(known_form(name, self.winners)):
            return copy
        for copy in self.skipped:
            if copy.skill.name == name:
                raise _unusable(copy.skill)
        raise unknown_skill(name, self.winners)

    def _find_readable(self, name: str) -> Copy:
        """Like `find`, but a workspace's skill must not have become a link since the scan."""
        copy = self.find(name)
        if copy.in_workspace:
            from skillctl.catalog.resources import require_no_link

            require_no_link(copy.skill.origin)
        return copy


def build_catalog(
    cache: ScanCache, places: Sequence[Place], targets: Sequence[Profile] = DEFAULT_TARGETS
) -> MergedCatalog:
    winners: dict[str, Copy] = {}
    shadowed: dict[str, list[Copy]] = {}
    skipped: list[Copy] = []
    found: dict[str, Copy] = {}
    for place in places:
        for copy in _scan(cache, place, found):
            found.setdefault(copy.real, copy)
    for real, copy in found.items():
        if (original := cache.original(real)) != real and original in found:
            continue
        if copy.skill.skipped:
            skipped.append(copy)
        elif winners.setdefault(copy.skill.name, copy) is not copy:
            shadowed.setdefault(copy.skill.name, []).append(copy)
    return MergedCatalog(places, winners, shadowed, skipped, targets, cache)


def _scan(cache: ScanCache, place: Place, seen: Container[str]) -> Iterator[Copy]:
    """The skills directly inside a place, leaving out real folders that were `seen` already."""
    path, in_workspace = str(place.path), place.layer is Layer.WORKSPACE
    real = cache.real(path)
    if in_workspace and os.path.realpath(path) != path:
        if os.path.isdir(path):
            yield _refused_link(path, place)
        return
    folder = cache.folder(real)
    if folder.error or (place.layer is Layer.DIR and folder.has_skill):
        children = [(path, real)]
    else:
        children = [(f"{path}{os.sep}{name}", target) for name, target in folder.subfolders]
    for child, target in children:
        if in_workspace and os.path.basename(child) in folder.links:
            yield _refused_link(child, place)
        elif target not in seen and (copy := _copy_in(cache, child, target, place)):
            yield copy


def _copy_in(cache: ScanCache, path: str, real: str, place: Place) -> Copy | None:
    folder = cache.folder(real)
    if folder.error:
        return Copy(unread(path, folder.error, access_hint()), path, real, place)
    if not folder.has_skill:
        return None
    if place.layer is Layer.WORKSPACE and folder.skill_file in folder.links:
        return _refused_link(path, place)
    return Copy(cache.skill(path, real), path, real, place)


def _refused_link(path: str, place: Place) -> Copy:
    why = "it is behind a link, and no link is followed in a workspace"
    skill = unread(os.path.join(path, SKILL_FILE), why, "replace the link with a copy")
    return Copy(skill, path, path, place)


def _unusable(skill: Skill) -> SkillctlError:
    cause = graded_findings(skill, ())[0]
    return SkillctlError("skipped-skill", f"{skill.origin} is skipped: {cause.message}", cause.hint)

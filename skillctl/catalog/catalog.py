"""The merged catalog: the first skill seen under a name wins."""

from collections.abc import Iterable, Mapping, Sequence
from dataclasses import dataclass
from fnmatch import fnmatchcase
from functools import cached_property

from skillctl.agents.profile import Profile
from skillctl.agents.registry import VERIFIED
from skillctl.catalog import resources
from skillctl.catalog.disk import Disk
from skillctl.catalog.roots import Root
from skillctl.catalog.scan import Copy, scan
from skillctl.catalog.severity import graded_findings
from skillctl.errors import SkillctlError, did_you_mean
from skillctl.skillfile.finding import Finding
from skillctl.skillfile.reader import read_skill
from skillctl.skillfile.skill import Skill


@dataclass(frozen=True, eq=False, repr=False)
class Catalog:
    """Every skill found, by name. Bodies and files are read from the disk when asked for."""

    roots: Sequence[Root]
    winners: Mapping[str, Copy]
    shadowed: Mapping[str, Sequence[Copy]]
    skipped: Sequence[Copy]
    targets: Sequence[Profile] = VERIFIED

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
        copy = self._checked(name)
        skill = read_skill(copy.skill.origin)
        if skill.skipped:
            raise _unusable(skill)
        return skill.body

    def files(self, name: str) -> list[str]:
        """The relative paths of a skill's resources, sorted."""
        return [resource.path for resource in self.resources(self._checked(name))]

    def read_file(self, name: str, path: str) -> str:
        """One resource as text. A path that leads out of the skill's folder is refused."""
        copy = self._checked(name)
        return resources.read_resource(copy.path, path, follow_links=not copy.root.workspace)

    def resources(self, copy: Copy) -> list[resources.Resource]:
        return resources.list_resources(copy.path, follow_links=not copy.root.workspace)

    def copies(self) -> list[Copy]:
        losers = (copy for copies in self.shadowed.values() for copy in copies)
        return [*self.winners.values(), *losers, *self.skipped]

    def find(self, name: str) -> Copy:
        """The copy that wins a name, or an error that says why there is none."""
        if copy := self.winners.get(name):
            return copy
        for copy in self.skipped:
            if copy.skill.name == name:
                raise _unusable(copy.skill)
        raise unknown_skill(name, self.winners)

    def _checked(self, name: str) -> Copy:
        copy = self.find(name)
        if copy.root.workspace:
            resources.require_no_link(copy.skill.origin)
        return copy


def build_catalog(
    disk: Disk, roots: Sequence[Root], targets: Sequence[Profile] = VERIFIED
) -> Catalog:
    winners: dict[str, Copy] = {}
    shadowed: dict[str, list[Copy]] = {}
    skipped: list[Copy] = []
    seen: set[str] = set()
    for root in roots:
        for copy in scan(disk, root, seen):
            if copy.real in seen:
                continue
            seen.add(copy.real)
            if copy.skill.skipped:
                skipped.append(copy)
            elif winners.setdefault(copy.skill.name, copy) is not copy:
                shadowed.setdefault(copy.skill.name, []).append(copy)
    return Catalog(roots, winners, shadowed, skipped, targets)


def same_text(one: Skill, other: Skill) -> bool:
    """Whether two SKILL.md files are equal, line ends aside."""
    return one.data == other.data or one.text == other.text


def is_glob(typed: str) -> bool:
    return any(mark in typed for mark in "*?[")


def match_names(pattern: str, names: Iterable[str]) -> list[str]:
    """The name itself if it is there, else every name that the glob matches."""
    names = list(names)
    return [pattern] if pattern in names else [n for n in names if fnmatchcase(n, pattern)]


def unknown_skill(name: str, known: Iterable[str]) -> SkillctlError:
    hint = did_you_mean(name, known) or "skillctl list shows every name"
    return SkillctlError("unknown-skill", f"no skill is named {name or repr(name)}", hint)


def _unusable(skill: Skill) -> SkillctlError:
    cause = graded_findings(skill, ())[0]
    return SkillctlError("skipped-skill", f"{skill.origin} is skipped: {cause.message}", cause.hint)

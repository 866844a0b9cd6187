"""What becomes of the copies of one name: which is kept, where, and which places get a link."""

import os
from collections.abc import Collection, Mapping, Sequence
from dataclasses import dataclass, replace
from pathlib import Path
from typing import NamedTuple, Self

from skillctl import fs
from skillctl.agents.shared.copies import Copy
from skillctl.catalog.identical import is_identical
from skillctl.catalog.scan import holds_fixtures
from skillctl.changes import steps
from skillctl.files.walk import read_error, walk_files
from skillctl.install.installed import Installed
from skillctl.install.inventory import CopiesOfName
from skillctl.install.lookup import change_name
from skillctl.install.planning import placing, with_spares
from skillctl.install.report import (
    Action,
    AgentLink,
    Condition,
    LinkStatus,
    SkillReport,
)
from skillctl.skillfile import SKILL_FILE
from skillctl.state.lock import LockEntry
from skillctl.state.target import Target


@dataclass(frozen=True)
class MergedCopies:
    """One name's copies, made one."""

    same: CopiesOfName
    keeper: Copy
    destination: str
    links: Mapping[str, str]
    """The places that are to lead to the destination, each with the agent whose folder it is."""

    @property
    def moves(self) -> bool:
        return self.keeper.path != self.destination

    @property
    def vacated(self) -> list[Copy]:
        """The folders that go: the spare copies, and the keeper's if it moves."""
        return [copy for copy in self.same.folders if copy.path != self.destination]

    def with_link(self, path: str, agent: str) -> Self:
        return replace(self, links={**self.links, path: agent})

    def report(
        self, installed: Installed, locked: LockEntry | None, owners: Mapping[str, str]
    ) -> SkillReport:
        """The merge as a report with its steps. `owners` has the agent for each copy's path."""
        spares = tuple(Path(copy.path) for copy in self.vacated if copy is not self.keeper)
        links = [
            AgentLink(agent, Path(path), LinkStatus.LINKED) for path, agent in self.links.items()
        ]
        source, destination = self.keeper.path, Path(self.destination)
        if self.moves and source not in self.links:
            links.append(AgentLink(owners[source], Path(source), LinkStatus.REMOVED))
        status = Action.TIDIED if self.moves or spares or links else Condition.UNCHANGED
        name = change_name(destination)
        report = SkillReport(name, status, locked, locked, links=tuple(links), path=destination)
        if self.moves:
            report = placing(installed, report, steps.Copy(Path(source)), over_link=True)
        return with_spares(installed.target, report, spares)


class MergeObstacle(NamedTuple):
    """Why a merge cannot be made as it stands."""

    name: str
    why: str
    hint: str | None = None
    link: str | None = None
    """An old place at which a link may remove the obstacle."""
    risk: str | None = None
    """If naming the skill overrides the obstacle: the code of the warning that it then becomes."""


def versions_of(same: CopiesOfName) -> list[list[Copy]]:
    """Its folders, with the identical ones together."""
    versions: list[list[Copy]] = []
    for copy in same.folders:
        if version := next((group for group in versions if is_identical(group[0], copy)), None):
            version.append(copy)
        else:
            versions.append([copy])
    return versions


def destination_for(target: Target, same: CopiesOfName, managed: Collection[str]) -> str:
    """The skill's folder in the shared place: one that it has there, else one named like a copy."""
    shared = target.real_folder

    def preference(path: Path) -> tuple[bool, ...]:
        is_shared = path.parent == shared
        return not is_shared, not (is_shared and path.name in managed), path.name != same.name

    return str(shared / min((Path(copy.path) for copy in same.folders), key=preference).name)


def best_of(version: Sequence[Copy], destination: str) -> Copy:
    """The copy to keep among identical ones: one that need not move, else a git checkout."""
    return min(version, key=lambda copy: (copy.path != destination, not _is_checkout(copy)))


def why_only_if_named(same: CopiesOfName, destination: str) -> str | None:
    """Why a skill is moved only if the user names it: it is more than a loose copy."""
    for copy in (copy for copy in same.folders if copy.path != destination):
        # A `.git` that is a file marks a submodule, which naming the skill does not move either.
        if any(os.path.isdir(os.path.join(folder, ".git")) for folder in folders_up_to_place(copy)):
            return "it is in a git checkout"
        if holds_skills(copy):
            return "it holds other skills"
    if all(len(folders_up_to_place(copy)) > 2 for copy in same.folders):
        return "it is sorted into a subfolder"
    return None


def why_immovable(copy: Copy) -> str | None:
    """What would break or fail if this copy moved."""
    if error := read_error(Path(copy.path)):
        return error.message
    for path, entry in walk_files(copy.path):
        if not fs.is_link(entry):
            continue
        if path == SKILL_FILE and not fs.is_inside(entry, copy.path):
            return "its SKILL.md is a link to another folder"
        text = fs.link_text(entry)
        from_top = os.path.normpath(os.path.join(os.path.dirname(path), text))
        if from_top.startswith(os.pardir + os.sep) or from_top == os.pardir:
            return f"its link {path} would lead nowhere after a move"
    return None


def holds_skills(copy: Copy) -> bool:
    """Whether a copy holds other skills, apart from test data."""
    paths = (path for path, _ in walk_files(copy.real))
    inner = (path.split("/") for path in paths if path.endswith(f"/{SKILL_FILE}"))
    return any(not any(map(holds_fixtures, ["", *steps], steps)) for steps in inner)


def _is_checkout(copy: Copy) -> bool:
    return any(
        os.path.lexists(os.path.join(folder, ".git")) for folder in folders_up_to_place(copy)
    )


def folders_up_to_place(copy: Copy) -> list[str]:
    """Its own folder, and each one above it up to the skills folder."""
    folders, place = [copy.path], fs.identity(copy.place.path)
    while fs.identity(folders[-1]) != place and os.path.basename(folders[-1]):
        folders.append(os.path.dirname(folders[-1]))
    return folders

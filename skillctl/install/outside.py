"""The sources on this machine, but outside a project, from which a command would take files."""

from collections.abc import Callable, Iterable, Sequence
from dataclasses import dataclass
from urllib.request import url2pathname

from skillctl import fs
from skillctl.install.installed import Installed
from skillctl.install.planning import linked_folder
from skillctl.install.report import InstallResult, SkillReport
from skillctl.sources import recorded_source
from skillctl.words import listed


@dataclass(frozen=True)
class OutsideSources:
    folders: Sequence[str]
    """Folders and archives."""
    repositories: Sequence[str]
    """The repositories that a `file:` URL names."""

    @property
    def stops_a_script(self) -> bool:
        """Whether a run without a terminal must stop.

        A `file:` URL alone does not stop it, since the lock's hashes are checked.
        """
        return bool(self.folders)

    @property
    def message(self) -> str:
        sources = listed([*self.folders, *self.repositories])
        return f"skillctl would bring files into the project from outside it: {sources}"


def unseen_outside_sources(installed: Installed, reports: Iterable[SkillReport]) -> set[str]:
    """The skills from a source outside the project that this machine has not installed from yet.

    A clone's lock or config may name any folder, so its files are not shown without consent.
    """
    known = {version.source for version in installed.last_versions.values()}
    return {
        report.name
        for report in reports
        if report.upstream and report.after and report.after.source not in known
        if outside_sources(InstallResult(installed.target, [report]), lambda report: True)
    }


def outside_sources(
    result: InstallResult, takes_files: Callable[[SkillReport], bool] = lambda report: report.writes
) -> OutsideSources | None:
    target = result.target
    if (project := target.project) is None:
        return None
    entries = [report.after for report in result.skills if takes_files(report) and report.after]
    paths = {
        locked.source: recorded_source(locked, project, at_commit=True).path_read(target.env)
        for locked in entries
    }
    for locked in entries:
        if locked.is_link:
            folder = linked_folder(target, locked)
            paths.pop(locked.source, None)
            paths[str(folder)] = folder
    folders = sorted(
        name for name, path in paths.items() if path and not fs.is_inside(path, project)
    )
    repositories = sorted(
        url
        for url in {locked.source for locked in entries}
        if url.startswith("file://")
        and not fs.is_inside(url2pathname(url.removeprefix("file://")), project)
    )
    return OutsideSources(folders, repositories) if folders or repositories else None

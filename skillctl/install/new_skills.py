"""What is new in what `update` has fetched: capabilities, licences, skills and releases."""

import os
from collections.abc import Iterable, Iterator, Sequence
from contextlib import closing, suppress
from typing import NamedTuple

from skillctl.catalog.capabilities import Capabilities, capabilities_on_disk
from skillctl.catalog.licences import LicenceChange, licence_change, licence_on_disk
from skillctl.catalog.resources import list_resources
from skillctl.errors import SkillctlError
from skillctl.install.fetch import FetchedSkill, FetchResults
from skillctl.install.installed import Installed
from skillctl.install.report import SkillReport
from skillctl.shell import Command
from skillctl.skillfile import SKILL_FILE
from skillctl.skillfile.reader import parse_bytes, read_skill
from skillctl.sources import Fetcher, Source, SourceTree
from skillctl.sources.index import find_skills, read_index, read_source_skill, skill_folders
from skillctl.sources.selection import select
from skillctl.state.target import Target

_MOST_NAMED = 3


class NewSkills(NamedTuple):
    """Skills that one source offers and the scope lacks."""

    source: Source
    names: list[str]
    is_gain: bool
    """Whether the skills are newer than the locked commits. False for a source with no commits."""
    command: Command
    """The command that adds the first of them."""


class NewerRelease(NamedTuple):
    """A release that some skills of one source cannot get, because of their pin or range."""

    source: Source
    tag: str
    names: list[str]
    command: Command
    """The command that moves them to the release."""


def newer_releases(target: Target, results: FetchResults, followed: set[str]) -> list[NewerRelease]:
    """The newer releases of the fetched sources. `followed` skills move only with their source."""
    by_tree: dict[SourceTree, list[str]] = {}
    for name, result in results.items():
        if isinstance(result, FetchedSkill):
            by_tree.setdefault(result.contents.tree, []).append(name)
    found = []
    for tree, names in by_tree.items():
        # This is only a remark, so a failure here must not stop the update.
        with suppress(SkillctlError, OSError):
            if tag := tree.newer_release():
                by_name = len(names) <= _MOST_NAMED and followed.isdisjoint(names)
                words = names if by_name else [tree.source.address_to_repeat]
                command = target.command("update", *words, "--latest")
                found.append(NewerRelease(tree.source, tag, names, command))
    return found


def add_command(target: Target, source: Source, names: Sequence[str], *flags: str) -> Command:
    """A command that adds skills of a source to the scope."""
    skills = (word for name in names for word in ("--skill", name))
    ref = ("--ref", source.ref) if source.ref else ()
    return target.command("add", source.address_to_repeat, *ref, *skills, *flags)


def new_capabilities(
    target: Target, reports: Iterable[SkillReport], results: FetchResults
) -> dict[str, Capabilities]:
    """What each changed skill could do after the update that its files on the disk cannot."""
    found = {}
    for report in reports:
        if report.upstream and isinstance(new := results[report.name], FetchedSkill):
            folder, contents = str(target.folder / report.name), new.contents
            gained = contents.capabilities(read_source_skill(contents.tree, contents.path))
            if any(gained):
                old = read_skill(os.path.join(folder, SKILL_FILE))
                resources = list_resources(folder, new.locked.source_files)
                gained = gained.beyond(capabilities_on_disk(old, folder, resources))
            found[report.name] = gained
    return found


def changed_licences(
    target: Target, reports: Iterable[SkillReport], results: FetchResults
) -> dict[str, LicenceChange]:
    """The licences that the update changes. A skill that is not on the disk is skipped."""
    found = {}
    for report in reports:
        new = results.get(report.name)
        if not (report.upstream and report.before and isinstance(new, FetchedSkill)):
            continue
        folder = str(target.folder / report.name)
        if (old := read_skill(os.path.join(folder, SKILL_FILE))).data:
            resources = list_resources(folder, report.before.source_files)
            before = licence_on_disk(old, folder, resources, report.before.source_licence)
            after = new.contents.licence(parse_bytes(new.contents.read(SKILL_FILE), SKILL_FILE))
            if change := licence_change(before, after):
                found[report.name] = change
    return found


def new_skills(
    installed: Installed, results: FetchResults, fetcher: Fetcher
) -> Iterator[NewSkills]:
    """The skills that each source has gained.

    One that it had at a locked commit was declined, and is not named again.
    """
    lock = installed.lock
    by_tree: dict[SourceTree, list[FetchedSkill]] = {}
    for result in results.values():
        if isinstance(result, FetchedSkill) and result.name in lock:
            by_tree.setdefault(result.contents.tree, []).append(result)
    quiet = fetcher._replace(progress=lambda message: None)
    for tree, fetched in by_tree.items():
        commits = {commit for new in fetched if (commit := lock[new.name].commit)}
        if tree.commit in commits:
            continue
        # This is only a remark, so a failure here must not stop the update.
        with suppress(SkillctlError, OSError), closing(tree):
            names = _further_names(tree, {new.contents.path for new in fetched}, commits, quiet)
            if names := [
                name for name in names if not os.path.lexists(installed.target.folder / name)
            ]:
                command = add_command(installed.target, tree.source, names[:1])
                yield NewSkills(tree.source, names, is_gain=bool(commits), command=command)


def _further_names(
    tree: SourceTree, taken: set[str], commits: set[str], fetcher: Fetcher
) -> list[str]:
    if tree.downloads_to_search:  # A site's index names its skills.
        return sorted(tree.children("").keys() - taken)
    folders = skill_folders(tree) - taken
    known: set[str] = set()
    for commit in sorted(commits):
        if folders:
            with tree.source.with_ref(commit).open(fetcher) as old:
                folders -= skill_folders(old)
                if folders:  # A skill that has only moved is not new.
                    known.update(found.name for found in find_skills(old))
    offered = select(read_index(tree)).selected if folders else []
    return [found.name for found, _ in offered if found.path in folders and found.name not in known]

"""`adopt`: skills that another installer or a person put in place become managed ones."""

import os
from collections.abc import Callable, Iterator, Mapping, Sequence
from contextlib import ExitStack, closing
from dataclasses import dataclass, replace
from fnmatch import fnmatchcase
from pathlib import Path
from typing import NamedTuple

from skillctl import fs
from skillctl.agents.shared.copies import Copy
from skillctl.agents.shared.places import Layer
from skillctl.catalog.names import unknown_skill
from skillctl.catalog.snapshot import Snapshot
from skillctl.changes.steps import FileStep, of_kind
from skillctl.errors import SkillctlError, from_os_error
from skillctl.files.paths import skill_folder
from skillctl.files.spelling import composed
from skillctl.install.adoption import adopting, installing
from skillctl.install.agent_links import with_links
from skillctl.install.copy_versions import GONE, NO_MATCH, Match, Wanted, find_versions
from skillctl.install.foreign_copies import ForeignCopy
from skillctl.install.installed import Installed
from skillctl.install.lookup import matching_folders
from skillctl.install.other_installers import ForeignOrigin, Record, foreign_files, gh_origin
from skillctl.install.outside import OutsideSources, outside_sources
from skillctl.install.report import Condition, InstallResult, SkillReport, no_change
from skillctl.operations.installing import (
    InstallOptions,
    keeping_choices,
    open_nearest,
    run_install,
)
from skillctl.shell import Hint
from skillctl.skillfile import SKILL_FILE
from skillctl.skillfile.names import folder_name
from skillctl.sources import Fetcher, Source, SourceTree, open_typed, parse_source
from skillctl.sources.index import find_skills, read_index
from skillctl.sources.releases import parse_release
from skillctl.sources.selection import select
from skillctl.sources.site import SiteSource
from skillctl.state import syntax
from skillctl.state.lock import LockEntry
from skillctl.state.target import Target
from skillctl.words import plural


@dataclass(frozen=True, kw_only=True)
class Adoption(InstallResult):
    problems: Sequence[SkillctlError]
    """The files that could not be read, and the sources that could not say what they hold."""

    @property
    def errors(self) -> list[SkillctlError]:
        return [*self.problems, *super().errors]


class AdoptQuestion(NamedTuple):
    result: InstallResult
    outside: OutsideSources | None
    moved: list[Path]
    """The copies that leave an agent's own folder."""


def adopt_skills(
    snapshot: Snapshot,
    patterns: Sequence[str],
    options: InstallOptions,
    fetcher: Fetcher,
    ask: Callable[[AdoptQuestion], None],
    *,
    source: str | None = None,
) -> Adoption:
    """Lock each skill at the version that it came from, with the user's edits as a patch.

    The other installers' records say where the skills came from, unless `source` does.
    """
    target = open_nearest(snapshot, options)
    with ExitStack() as open_sources:
        search = _Search(snapshot, target, patterns, fetcher.for_scope(target), open_sources)
        if source is None:
            search.follow_records()
        else:
            search.match_copies(parse_source(target.env, source))
        search.require_named()

        def plan_skills(installed: Installed) -> list[SkillReport]:
            reports = [_report(installed, name, *search.found[name]) for name in search.names]
            return _with_further_links(installed, reports, snapshot, options)

        def question(result: InstallResult) -> AdoptQuestion | None:
            outside = _outside(result, search.found) if source is None else None
            moved = [path for report in result.skills for path in report.spares]
            return AdoptQuestion(result, outside, moved) if outside or moved else None

        def ask_about(result: InstallResult) -> None:
            if asked := question(result):
                ask(asked)

        choose = keeping_choices(snapshot, target, options, only_changed=True)
        result = run_install(target, plan_skills, choose, options, ask_about, question)
    return Adoption(**result.fields, problems=search.problems)


class _Found(NamedTuple):
    match: Match | SkillctlError | None
    """None for a skill that the lock already has."""
    copies: Sequence[Path] = ()
    tool: str | None = None


class _Search:
    """Finds each skill's version, before the scope is locked. A source is opened once."""

    def __init__(
        self,
        snapshot: Snapshot,
        target: Target,
        patterns: Sequence[str],
        fetcher: Fetcher,
        open_sources: ExitStack,
    ) -> None:
        self._target, self._patterns, self._fetcher = target, patterns, fetcher
        self._open_sources, self._lock = open_sources, target.read_lock()
        self._copies = _copies_by_folder(snapshot, target)
        self._trees: dict[Source, SourceTree | SkillctlError] = {}
        self.problems: list[SkillctlError] = []
        self.found: dict[str, _Found] = {
            name: _Found(None) for name in self._lock if patterns and self._is_meant(name)
        }

    @property
    def names(self) -> list[str]:
        return sorted(self.found)

    def follow_records(self) -> None:
        by_source: dict[Source, dict[str, ForeignOrigin]] = {}
        for name, origin in self._origins().items():
            if name in self._lock:
                self.found[name] = _Found(None)
                continue
            try:
                source = _source_of(self._target, origin, name)
                path = origin.path or source.path or None
                by_source.setdefault(_whole(source), {})[name] = origin._replace(path=path)
            except SkillctlError as error:
                self.found[name] = _Found(error)
        for source, origins in by_source.items():
            self._match(source, origins)

    def match_copies(self, source: Source) -> None:
        """Match the copies with a source.

        A copy that the source never had is skipped, unless it is named.
        """
        tree = self._open(source)
        if isinstance(tree, SkillctlError):
            raise tree
        origin = ForeignOrigin("", str(source), None, tree.source.path or None)
        names = [
            name
            for name in self._copies
            if name not in self._lock and self._is_meant(name) and source.skill in (None, name)
        ]
        if tree.source.path and not self._patterns:
            there = {found.name for found in find_skills(tree, tree.source.path)}
            names = [name for name in names if folder_name(name) in there]
        if names:
            self._match(source, dict.fromkeys(filter(syntax.is_folder_name, names), origin))
        for name, (match, *_) in list(self.found.items()):
            if (
                isinstance(match, SkillctlError)
                and match.code == GONE
                and name not in self._patterns
            ):
                del self.found[name]

    def require_named(self) -> None:
        for word in self._patterns:
            if matching_folders(word, self.names):
                continue
            if self.problems:
                raise self.problems[0]
            if names := matching_folders(word, list(self._copies)):
                command = self._target.command("adopt", names[0], "--from", "SOURCE")
                message = f"nothing says where {self._copies[names[0]][0].path} came from"
                raise SkillctlError("no-record", message, Hint("name its source with ", command))
            raise unknown_skill(word, [*self._copies, *self._lock])

    def _is_meant(self, name: str) -> bool:
        return not self._patterns or any(matching_folders(word, [name]) for word in self._patterns)

    def _origins(self) -> dict[str, ForeignOrigin]:
        """Each skill's origin, by folder.

        The first record of a skill counts, and gh's comes first.
        """
        origins = {
            name: origin
            for name, copies in self._copies.items()
            if (origin := gh_origin(copies[0].skill))
        }
        files = foreign_files(self._target.env, self._target.project)
        self.problems += [file.problem for file in files if file.problem]
        folders = {folder_name(name): name for name in (*self._copies, *self._lock)}
        for record in (record for file in files for record in file.records):
            for name, origin in self._skills_of(record):
                is_known = name in self._copies or name in self._lock
                plain = folder_name(name) if syntax.is_folder_name(name) else ""
                origins.setdefault(name if is_known else folders.get(plain, plain or name), origin)
        return {name: origin for name, origin in origins.items() if self._is_meant(name)}

    def _skills_of(self, record: Record) -> Iterator[tuple[str, ForeignOrigin]]:
        origin = record.origin
        if record.name is not None:
            yield record.name, origin
            return
        try:
            source = _source_of(self._target, origin, "some skills")
            if isinstance(tree := self._open(_whole(source)), SkillctlError):
                raise tree
            with closing(tree):
                start = skill_folder(origin.path or source.path or tree.source.path)
                selection = select(read_index(tree, start), [source.skill] if source.skill else [])
        except (SkillctlError, OSError) as error:
            self.problems.append(from_os_error(error))
            return
        for found, _ in selection.selected:
            if not any(fnmatchcase(found.name, pattern) for pattern in record.exclude):
                yield found.name, origin._replace(path=found.path or ".")

    def _open(self, source: Source) -> SourceTree | SkillctlError:
        if source not in self._trees:
            try:
                opened = open_typed(source, self._fetcher)
                self._trees[source] = self._open_sources.enter_context(opened)
            except (SkillctlError, OSError) as error:
                self._trees[source] = from_os_error(error)
        return self._trees[source]

    def _match(self, source: Source, origins: Mapping[str, ForeignOrigin]) -> None:
        tree = self._open(source)
        has_lost_ref = isinstance(tree, SkillctlError) and tree.code == "unknown-ref"
        if has_lost_ref and not any(origin.follows_ref for origin in origins.values()):
            tree = self._open(replace(source, ref=None))
        copies = {name: [Path(c.path) for c in self._copies.get(name, ())] for name in origins}
        wanted = {
            name: Wanted(
                origin.path,
                origin.version,
                ForeignCopy(copies[name][0], origin.tool or None) if copies[name] else None,
            )
            for name, origin in origins.items()
        }
        matches: Mapping[str, Match | SkillctlError]
        try:
            if isinstance(tree, SkillctlError):
                raise tree
            self._fetcher.progress(f"Finding the version of {plural(len(wanted), 'skill')}")
            with closing(tree):
                matches = find_versions(self._target, tree, wanted)
        except (SkillctlError, OSError) as error:
            matches = dict.fromkeys(origins, from_os_error(error))
        for name, match in matches.items():
            origin = origins[name]
            found = _with_recorded_ref(match, origin) if isinstance(match, Match) else match
            self.found[name] = _Found(found, copies[name], origin.tool or None)


def _copies_by_folder(snapshot: Snapshot, target: Target) -> dict[str, list[Copy]]:
    """The scope's skills that are real folders. A copy in the shared folder hides any others."""
    layer = Layer.PROJECT if target.project else Layer.USER
    found: dict[str, dict[str, Copy]] = {}
    for copy in snapshot.catalog.copies():
        if copy.place.layer is not layer or not os.path.isfile(Path(copy.real, SKILL_FILE)):
            continue
        # The catalog may have reached it through a link, which a cloned project can aim anywhere.
        is_linked = fs.is_link(copy.path)
        places = (place.path for place in snapshot.catalog.places if place.layer is layer)
        if is_linked and not any(fs.is_same(Path(copy.real).parent, path) for path in places):
            continue
        if target.project is None or fs.is_inside(copy.real, target.project):
            real = replace(copy, path=copy.real) if is_linked else copy
            found.setdefault(_name_to_lock(Path(real.path)), {})[copy.real] = real
    return {
        name: [copy for copy in copies.values() if _is_in_place(target, Path(copy.path))]
        or list(copies.values())
        for name, copies in found.items()
    }


def _name_to_lock(folder: Path) -> str:
    """A folder's name for the lock: the composed form that git commits, if the disk takes it."""
    name = composed(folder.name)
    return name if fs.is_same(folder, folder.with_name(name)) else folder.name


def _is_in_place(target: Target, folder: Path) -> bool:
    return fs.is_same(folder.parent, target.folder)


def _source_of(target: Target, origin: ForeignOrigin, name: str) -> Source:
    """The source in a record. A record may come with a clone, so every part is checked."""
    address = origin.source
    is_place = syntax.is_git_url(address) or os.path.isabs(address)
    is_usable = (
        (syntax.is_package(address) if address.startswith("npm:") else is_place)
        and (origin.path in (None, ".") or syntax.is_contained(origin.path or ""))
        and syntax.is_folder_name(name)
    )
    hint = Hint("install it anew with ", target.command("add", "SOURCE"))
    message = f"the record of {name} by {origin.tool} names no usable source"
    if not is_usable:
        raise SkillctlError("bad-source", message, hint)
    if origin.is_site:
        return SiteSource.from_typed(target.env, address) or SiteSource(address.rstrip("/"))
    try:
        source = parse_source(target.env, address, origin.ref)
    except SkillctlError as error:
        if error.code == "not-found":
            raise
        raise SkillctlError("bad-source", f"{message}: {error.message}", hint) from None
    if not origin.tag:
        return source
    # The tag says which series of releases a range follows.
    return source.as_locked(LockEntry(address, origin.ref, None, ".", {}, tag=origin.tag))


def _with_recorded_ref(match: Match, origin: ForeignOrigin) -> Match:
    locked = match.skill.locked
    if not origin.follows_ref:
        locked = replace(locked, ref=None)
    elif locked.commit == origin.version and parse_release(origin.tag) and not locked.tag:
        locked = replace(locked, tag=origin.tag if syntax.is_range(locked.ref or "") else None)
    return match._replace(skill=match.skill._replace(locked=locked))


def _whole(source: Source) -> Source:
    return replace(source, path="", skill=None)


def _report(
    installed: Installed,
    name: str,
    match: Match | SkillctlError | None,
    copies: Sequence[Path],
    tool: str | None,
) -> SkillReport:
    if name in installed.lock:
        return no_change(name, Condition.UNCHANGED, installed.lock[name])
    try:
        if isinstance(match, SkillctlError):
            raise match
        if match is None or not all(map(fs.is_real_folder, copies)):
            message = f"{name} changed while its source was being fetched"
            raise SkillctlError("changed-meanwhile", message, "try again")
        if not copies:
            return installing(installed, match.skill)
        spares = () if _is_in_place(installed.target, copies[0]) else copies
        return adopting(installed, match.skill, ForeignCopy(copies[0], tool), spares)
    except (SkillctlError, OSError) as error:
        why = from_os_error(error)
        is_left = why.code in (NO_MATCH, "elsewhere", "in-the-way")
        return no_change(name, Condition.LEFT_ALONE if is_left else Condition.FAILED, None, why)


def _with_further_links(
    installed: Installed, reports: list[SkillReport], snapshot: Snapshot, options: InstallOptions
) -> list[SkillReport]:
    """The links that `add` would make, beside those that take the place of a moved copy."""
    new = [report for report in reports if report.after and not report.before]
    linked = {}
    for report in with_links(installed, new, options.links(snapshot)):
        first = {link.path: link for link in reversed(report.links)}
        linked[report.name] = replace(report, links=tuple(reversed(first.values())))
    return [linked.get(report.name, report) for report in reports]


def _outside(result: InstallResult, found: Mapping[str, _Found]) -> OutsideSources | None:
    """The outside sources that bring text into the project, also by a patch or a missing file."""

    def takes_files(report: SkillReport) -> bool:
        return report.writes or bool(of_kind(report.plan.steps, FileStep))

    def is_unchecked(report: SkillReport) -> bool:
        match = found[report.name].match
        return takes_files(report) and not (isinstance(match, Match) and match.is_recorded)

    if not (outside := outside_sources(result, takes_files)):
        return None
    # With no hash to decide, a repository on this machine is as much a risk as a folder.
    unchecked = outside_sources(result, is_unchecked)
    risky = unchecked.repositories if unchecked else ()
    others = [url for url in outside.repositories if url not in risky]
    return replace(outside, folders=[*outside.folders, *risky], repositories=others)

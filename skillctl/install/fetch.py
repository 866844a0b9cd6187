"""Fetching and hashing skills: those selected in one source, or those that records point to."""

from collections.abc import Container, Iterator, Mapping
from contextlib import ExitStack, closing, contextmanager
from dataclasses import replace
from pathlib import Path
from typing import NamedTuple

from skillctl import fs
from skillctl.changes.preview import temporary_skill
from skillctl.env import Env
from skillctl.errors import SkillctlError, from_os_error
from skillctl.files.paths import join, skill_folder, steps_to
from skillctl.files.spelling import folded
from skillctl.install.installed import Installed
from skillctl.install.patches.git import Conflict
from skillctl.install.report import Condition, Status
from skillctl.shell import Hint
from skillctl.skillfile import SKILL_FILE
from skillctl.skillfile.names import folder_name
from skillctl.sources import Fetcher, Source, SourceTree, open_typed, parse_source, recorded_source
from skillctl.sources.base import REGULAR, FileType
from skillctl.sources.contents import (
    Renaming,
    SkillContents,
    list_contents,
    prefetch_all,
    root_licences,
)
from skillctl.sources.index import SourceIndex, find_skills, read_index, read_source_skill
from skillctl.sources.large_files import fetch_large_files
from skillctl.sources.selection import select
from skillctl.state.lock import LockEntry
from skillctl.state.target import Target


class RecordedOrigin(NamedTuple):
    """Where a record says that a skill came from."""

    source: Source
    path: str | None
    fallback: Source | None = None
    """Where to look if the source no longer has that ref."""
    hashes: frozenset[str] = frozenset()
    """The files' hashes, if one exact version is wanted."""
    source_name: str | None = None
    """Its name in the source, if it is installed under another."""


class FetchedSkill(NamedTuple):
    name: str
    contents: SkillContents
    locked: LockEntry
    patch: bytes | None = None
    """Its new patch file, after a merge."""
    conflicts: tuple[Conflict, ...] = ()
    """Why its patch did not merge. Until these are resolved, its files are the source's."""
    resolution: str | None = None
    """How the conflicts were resolved."""


class FetchFailure(NamedTuple):
    status: Status
    why: SkillctlError


FetchResults = Mapping[str, FetchedSkill | FetchFailure]


def locked_location(target: Target, locked: LockEntry) -> RecordedOrigin:
    """Where to fetch a locked skill: at its commit.

    After a rewritten history, the ref's tip is used if it has the locked bytes.
    """
    return RecordedOrigin(
        recorded_source(locked, target.base, at_commit=True),
        locked.path,
        fallback=recorded_source(replace(locked, ref=locked.tag or locked.ref), target.base),
        hashes=frozenset(locked.unpatched.files.values()),
        source_name=locked.source_name,
    )


def fetch_skill(
    target: Target, name: str, contents: SkillContents, hashes: Container[str] = ()
) -> FetchedSkill:
    """Read a skill's files, and hash them for its entry in the target's lock."""

    def locked_files() -> Mapping[str, str]:
        locked = target.read_lock().get(name)
        return locked.unpatched.files if locked else {}

    _require_no_overlap(target, name, contents)
    _require_own_folder(target, name)
    has_accents = not all(map(str.isascii, contents.files))
    if has_accents and (locked := target.read_lock().get(name)):
        contents.match_lock(locked)
    contents.check_names_for_windows(name)
    fetch_large_files(contents, locked_files, keep=hashes)
    address = contents.tree.source.recorded_address(target.project)
    return FetchedSkill(name, contents, contents.lock_entry(address))


@contextmanager
def fetch_all(
    target: Target, fetcher: Fetcher, locations: Mapping[str, RecordedOrigin]
) -> Iterator[FetchResults]:
    """Each skill by name, readable until the block ends. One bad source stops no other."""
    results: dict[str, FetchedSkill | FetchFailure] = {}
    fetcher = fetcher.for_scope(target)
    with ExitStack() as open_sources:

        def fetch(wanted: Mapping[str, RecordedOrigin]) -> None:
            for source in dict.fromkeys(location.source for location in wanted.values()):
                its_own = {
                    name: origin for name, origin in wanted.items() if origin.source == source
                }
                try:
                    # Closed at once, or a long lock would keep a git running for each source.
                    with closing(open_sources.enter_context(source.open(fetcher))) as tree:
                        results.update(fetch_from(target, tree, its_own))
                except (SkillctlError, OSError) as error:
                    failure = FetchFailure(Condition.UNKNOWN, from_os_error(error))
                    results.update(dict.fromkeys(its_own, failure))

        fetch(locations)
        second_tries = {
            name: location._replace(source=location.fallback, fallback=None)
            for name, location in locations.items()
            if location.fallback and _lost_its_ref(results[name])
        }
        fetch(second_tries)
        yield results


def listed_private_files(new: FetchedSkill, locked: LockEntry) -> list[str]:
    """The private files that an older lock lists. They are left out unless they are asked for."""
    private = new.contents.private
    return [path for path in locked.unpatched.files if private.intersection(steps_to(path))]


def with_listed_private_files(new: FetchedSkill, locked: LockEntry) -> FetchedSkill:
    if not (listed := listed_private_files(new, locked)):
        return new
    found = list_contents(new.contents.tree, new.contents.path, wanted=listed)
    found.renaming = new.contents.renaming
    found.match_lock(locked)
    return FetchedSkill(new.name, found, found.lock_entry(locked.source))


def require_same_lock(installed: Installed, skills: Mapping[str, LockEntry]) -> None:
    """Raise if the lock has changed.

    Sources are fetched without the mutex, so another command may have run meanwhile.
    """
    lock = installed.lock
    if any(lock.get(name) != locked for name, locked in skills.items()):
        message = f"{installed.target.lock_file} changed while its sources were being fetched"
        raise SkillctlError("changed-meanwhile", message, "nothing was done; try again")


def _lost_its_ref(result: FetchedSkill | FetchFailure) -> bool:
    return isinstance(result, FetchFailure) and result.why.code == "unknown-ref"


def fetch_from(
    target: Target, tree: SourceTree, locations: Mapping[str, RecordedOrigin]
) -> FetchResults:
    paths = (location.path for location in locations.values())
    folders = [skill_folder(path) for path in paths if path is not None]
    tree.prefetch_search(folders, root_licences(tree), whole=True)
    located: dict[str, SkillContents | FetchFailure] = {}
    for name in locations:
        try:
            located[name] = _locate(target, tree, name, locations[name])
        except PermissionError as error:
            located[name] = FetchFailure(Condition.FAILED, from_os_error(error))
    prefetch_all(
        tree, (contents for contents in located.values() if isinstance(contents, SkillContents))
    )
    results: dict[str, FetchedSkill | FetchFailure] = {}
    for name, contents in located.items():
        try:
            if isinstance(contents, FetchFailure):
                results[name] = contents
            else:
                if source_name := locations[name].source_name:
                    contents.renaming = Renaming(source_name, name)
                results[name] = fetch_skill(target, name, contents, locations[name].hashes)
        except (SkillctlError, OSError) as error:
            results[name] = FetchFailure(Condition.FAILED, from_os_error(error))
    return results


def _locate(
    target: Target, tree: SourceTree, name: str, origin: RecordedOrigin
) -> SkillContents | FetchFailure:
    """The skill at its recorded path; if it has left that, wherever its name now is."""
    path = origin.path
    if path is not None and (failure := tree.download_failure(path)):
        return FetchFailure(Condition.UNKNOWN, failure)
    folder = None if path is None else tree.find(path, FileType.FOLDER)
    if folder is not None and not tree.find(join(folder, SKILL_FILE), *REGULAR):
        folder = None
    skill = None if folder is None else read_source_skill(tree, folder)
    wanted = folder_name(origin.source_name or name)
    may_have_moved = skill is None or not (skill.skipped or folder_name(skill.name) == wanted)
    if may_have_moved and (moved := _locate_by_name(tree, wanted)):
        return moved
    if folder is None or skill is None:
        hint = Hint(target.command("remove", name), " drops it")
        why = SkillctlError("gone", f"{tree.source} no longer has {name}", hint)
        return FetchFailure(Condition.GONE, why)
    if skill.skipped:
        message = f"its SKILL.md in {tree.source} does not load: {skill.findings[0].message}"
        why = SkillctlError("skipped-skill", message, "tell its author")
        return FetchFailure(Condition.FAILED, why)
    try:
        return list_contents(tree, folder)
    except SkillctlError as error:
        return FetchFailure(Condition.FAILED, error)


def _locate_by_name(tree: SourceTree, name: str) -> SkillContents | FetchFailure | None:
    """Find a skill by its name. Manifests are ignored, so an unlisted skill stays installed."""
    skills = [found for found in find_skills(tree) if found.name == name and not found.held_back]
    if not skills:
        return None
    selection = select(SourceIndex(tree, skills), [name])
    if selection.selected:
        return selection.selected[0].contents
    return FetchFailure(Condition.FAILED, selection.left_out[0].why)


def _require_own_folder(target: Target, name: str) -> None:
    """Refuse a name whose folder clashes on a disk that ignores case.

    Of `Notes` and `notes`, `notes` is installed.
    """
    lock = target.lock_file
    if name == folded(name) or not lock.with_name(lock.name.upper()).exists():
        return
    for other in target.read_lock():
        if other != name and folded(other) == folded(name):
            message = f"{name} and {other} would share one folder, since this disk ignores case"
            hint = "add one of them under another name, with --as"
            raise SkillctlError("unsafe-path", message, hint)


def _require_no_overlap(target: Target, name: str, contents: SkillContents) -> None:
    """Refuse a folder that would be copied into itself, or be trashed to make room for its copy."""
    if (root := contents.tree.source.local_path) is None:
        return
    folder, destination = root / contents.path, target.real_folder / name
    if fs.is_inside(folder, destination) and not fs.is_link(destination):
        message = f"its folder is the place that it would be installed in, {destination}"
        raise SkillctlError("bad-source", message, "agents already read it there")
    if fs.is_inside(destination.parent, folder):
        message = f"its folder, {folder}, contains the place that it would be installed in"
        raise SkillctlError("bad-source", message, "install it globally, or in another project")


@contextmanager
def preview(
    env: Env, source: str, name: str, ref: str | None, fetcher: Fetcher
) -> Iterator[tuple[Path, LockEntry]]:
    """A temporary folder with what `add` would install, and what the lock would record."""
    with open_typed(parse_source(env, source, ref), fetcher) as tree:
        selection = select(read_index(tree, tree.source.path), [name])
        if not selection.selected:
            raise selection.left_out[0].why
        if len(selection.selected) > 1:
            hint = f"name one, such as {selection.selected[0].found.name}"
            raise SkillctlError("ambiguous", f"{name} matches several skills", hint)
        found, contents = selection.selected[0]
        fetch_large_files(contents)
        locked = contents.lock_entry(str(tree.source))
        with temporary_skill(found.name, contents.as_files()) as folder:
            yield folder, locked

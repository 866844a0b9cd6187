"""Which version of its source a copy was made from: by a recorded hash, else the closest one."""

import hashlib
from collections import Counter
from collections.abc import Callable, Iterable, Mapping, Sequence
from dataclasses import replace
from functools import cache
from typing import NamedTuple

from skillctl import limits
from skillctl.errors import SkillctlError, from_os_error
from skillctl.files.content import FileContent
from skillctl.files.edits import edits_of
from skillctl.files.line_ends import with_lf
from skillctl.files.paths import is_below, join, skill_folder
from skillctl.install.fetch import (
    FetchedSkill,
    FetchFailure,
    RecordedOrigin,
    fetch_from,
    fetch_skill,
)
from skillctl.install.foreign_copies import ForeignCopy, npx_hash
from skillctl.install.patches.merge import with_changed_files
from skillctl.shell import Hint
from skillctl.skillfile import SKILL_FILE
from skillctl.skillfile.names import folder_name
from skillctl.sources import SourceTree
from skillctl.sources.base import REGULAR
from skillctl.sources.contents import FileRemark, list_contents
from skillctl.sources.git import GitTree
from skillctl.sources.git_history import FolderVersion, History
from skillctl.sources.index import SourceIndex, find_skills
from skillctl.sources.selection import select
from skillctl.state.target import Target

GONE = "gone"
NO_MATCH = "no-match"


class Wanted(NamedTuple):
    """A skill to find in one source."""

    path: str | None
    version: str | None
    """As in `ForeignOrigin`."""
    copy: ForeignCopy | None
    """None if the disk lacks the skill."""


class Match(NamedTuple):
    skill: FetchedSkill
    is_recorded: bool
    """Whether it is the version that the other installer recorded."""


Matches = Mapping[str, Match | SkillctlError]


def find_versions(target: Target, tree: SourceTree, wanted: Mapping[str, Wanted]) -> Matches:
    """Each skill at the version that its copy came from. One with no copy may get the newest."""
    if isinstance(tree, GitTree):
        found = _in_history(target, tree, wanted)
    else:
        found = _in_only_version(target, tree, wanted)
    return {
        name: _checked(target, name, wanted[name], match) if isinstance(match, Match) else match
        for name, match in found.items()
    }


def _checked(target: Target, name: str, wanted: Wanted, match: Match) -> Match | SkillctlError:
    contents, copy = match.skill.contents, wanted.copy
    if copy and not match.is_recorded:
        original = contents.read(SKILL_FILE)
        if not _is_close(original, copy.skill_file(original)):
            why = f"is close to no version of it in {contents.tree.source}"
            return _no_match(target, name, contents.tree, why)
    elif wanted.version and not match.is_recorded:
        why = "its source lacks the recorded version, so this is the newest"
        contents.remarks.append(FileRemark(".", why))
    return match


def _no_match(target: Target, name: str, tree: SourceTree, why: str) -> SkillctlError:
    add = target.command("add", tree.source.address_to_repeat, "--skill", name)
    hint = Hint(add, " takes the source's version, and moves yours to the trash")
    return SkillctlError(NO_MATCH, f"{name} {why}, so it is left alone", hint)


def _is_close(original: bytes, copy: bytes) -> bool:
    """Whether the copy has over half of the original's lines, not counting fences and name."""
    lines = _lines(original)
    for line in [line for line in lines if line == b"---" or line.startswith(b"name:")]:
        del lines[line]
    return 2 * (lines & _lines(copy)).total() > lines.total()


def _lines(data: bytes) -> Counter[bytes]:
    return Counter(filter(None, map(bytes.strip, data.splitlines())))


def _in_only_version(target: Target, tree: SourceTree, wanted: Mapping[str, Wanted]) -> Matches:
    """Match against the only version of a folder, an archive, a site or a package."""
    locations = {name: RecordedOrigin(tree.source, skill.path) for name, skill in wanted.items()}
    return {
        name: _failure(tree, name, result.why)
        if isinstance(result, FetchFailure)
        else _without_history(target, result, wanted[name])
        for name, result in fetch_from(target, tree, locations).items()
    }


def _without_history(target: Target, new: FetchedSkill, wanted: Wanted) -> Match | SkillctlError:
    contents, copy, recorded = new.contents, wanted.copy, wanted.version
    files = {path: contents.read(path) for path in contents.files}
    skipped = {path: data for path, data in files.items() if copy and copy.was_left_out(path)}
    taken = {path: data for path, data in files.items() if path not in skipped}
    if is_recorded := recorded in (npx_hash(files), npx_hash(taken)):
        return Match(new, is_recorded)
    if not (copy and recorded):
        return Match(new, is_recorded=False)
    edits = edits_of(copy.on_disk, new.locked.skill_files).without(skipped.keys())
    if not edits:
        return Match(new, is_recorded=True)
    old = {p: data for p, data in copy.files.items() if p in files or p in edits.added}
    if recorded not in (npx_hash(old), npx_hash(old | skipped)):
        why = f"is edited, and {contents.tree.source} has changed since it was installed"
        return _no_match(target, new.name, contents.tree, why)
    # The source has moved on, and the unedited copy is all that is left of the version.
    version = {path: FileContent(data, path in contents.executable) for path, data in old.items()}
    older = contents.with_files(version, taken)
    locked = with_changed_files(replace(new.locked, version=None), taken, version)
    return Match(FetchedSkill(new.name, older, locked), is_recorded=True)


def _failure(tree: SourceTree, name: str, why: SkillctlError | None = None) -> SkillctlError:
    if why and why.code != GONE:
        return why
    hint = "take it out of the other installer's file, or name the skills to adopt"
    return SkillctlError(GONE, f"{tree.source} has no skill {name}", hint)


def _in_history(target: Target, tip: GitTree, wanted: Mapping[str, Wanted]) -> Matches:
    paths = _paths_at_tip(tip, wanted)
    folders = {name: {name, *(path.rpartition("/")[2] for path in paths[name])} for name in wanted}
    history = History(tip, set().union(*folders.values()))
    by_folder: dict[str, list[tuple[int, FolderVersion]]] = {}
    for age, version in enumerate(history.versions):
        by_folder.setdefault(version.path.rpartition("/")[2], []).append((age, version))
    candidates = {name: _candidates(by_folder, folders[name], paths[name]) for name in wanted}
    chosen = _choose(
        history, {name: wanted[name] for name in wanted if candidates[name]}, candidates
    )
    history.prefetch(blob for version, _ in chosen.values() for blob in version.blobs.values())
    commits = history.commits_with(version for version, _ in chosen.values())
    found: dict[str, Match | SkillctlError] = {name: _failure(tip, name) for name in wanted}
    for name, (version, is_recorded) in chosen.items():
        copy = wanted[name].copy
        if copy and not (history.is_whole or is_recorded or _same_files(copy, [version])):
            why = f"may be older than the commits that {tip.source} can still give"
            found[name] = _no_match(target, name, tip, why)
            continue
        commit = wanted[name].version or ""
        tree = history.tree_at(commit if history.is_at(commit, version) else commits[version])
        try:
            found[name] = Match(
                fetch_skill(target, name, list_contents(tree, version.path)), is_recorded
            )
        except (SkillctlError, OSError) as error:
            found[name] = from_os_error(error)
    return found


def _paths_at_tip(tip: GitTree, wanted: Mapping[str, Wanted]) -> dict[str, list[str]]:
    """Where each skill may be, the likeliest place first: as recorded, then as `add` finds it."""
    index, paths = None, {}
    for name, skill in wanted.items():
        recorded = [] if skill.path is None else [skill_folder(skill.path)]
        if recorded and (file := tip.find(join(recorded[0], SKILL_FILE), *REGULAR)):
            # The folder, or its SKILL.md alone, may be a link.
            paths[name] = [tip.resolve(recorded[0])[0], file.rpartition("/")[0]]
            continue
        index, plain = index or SourceIndex(tip, find_skills(tip)), folder_name(name)
        named = [found for found in index.by_name.get(plain, ()) if found.name == plain]
        below = [found for found in named if any(is_below(found.path, top) for top in recorded)]
        selection = select(replace(index, skills=below or named), ["*"])
        likeliest = [chosen.found.path for chosen in selection.selected]
        paths[name] = [*recorded, *likeliest, *(found.path for found in below or named)]
    return paths


def _candidates(
    by_folder: Mapping[str, list[tuple[int, FolderVersion]]], names: set[str], paths: Sequence[str]
) -> list[FolderVersion]:
    """The versions that a copy may come from: those at the likeliest path first, oldest first."""
    rank = {path: paths.index(path) for path in paths}
    named = (
        version
        for _, version in sorted(candidate for n in names for candidate in by_folder.get(n, ()))
    )
    return sorted(named, key=lambda version: rank.get(version.path, len(paths)))


def _choose(
    history: History, wanted: Mapping[str, Wanted], candidates: Mapping[str, list[FolderVersion]]
) -> dict[str, tuple[FolderVersion, bool]]:
    """Each skill's version, and whether it is the recorded one.

    Git's ids decide most skills. Only for the others are the files of every version fetched.
    """
    at_tip = set(history.versions_at(history.tip.commit))
    chosen, likeliest = {}, {}
    for name, (_, recorded, copy) in wanted.items():
        by_id = (
            v for v in candidates[name] if v.tree_id == recorded or history.is_at(recorded or "", v)
        )
        if version := next(by_id, None):
            chosen[name] = version, True
        elif copy:
            same = _same_files(copy, candidates[name])
            likeliest[name] = next((v for v in same if v in at_tip), same[-1] if same else None)
        else:
            likeliest[name] = next((v for v in candidates[name] if v in at_tip), None)

    @cache
    def read(blob_id: str) -> bytes:
        return history.read(blob_id, limits.SKILL_BYTES)

    def is_recorded(name: str, version: FolderVersion) -> bool:
        files = {path: read(blob_id) for path, blob_id in version.blobs.items()}
        return npx_hash(files) == wanted[name].version

    history.prefetch(_blobs(filter(None, likeliest.values())))
    for name, version in likeliest.items():
        if version and (not wanted[name].version or is_recorded(name, version)):
            chosen[name] = version, bool(wanted[name].version)
    rest = [name for name in wanted if name not in chosen]
    history.prefetch(_blobs(version for name in rest for version in candidates[name]))
    for name in rest:
        read.cache_clear()
        copy = wanted[name].copy
        hashed = candidates[name] if wanted[name].version else ()
        if version := next((v for v in hashed if is_recorded(name, v)), None):
            chosen[name] = version, True
        elif version := likeliest[name]:
            chosen[name] = version, False
        elif copy:
            chosen[name] = _closest(copy, candidates[name], read), False
    return chosen


def _blobs(versions: Iterable[FolderVersion]) -> set[str]:
    return {blob_id for version in versions for blob_id in version.blobs.values()}


def _same_files(copy: ForeignCopy, versions: Sequence[FolderVersion]) -> list[FolderVersion]:
    """The versions that have just the copy's files, judged by git's ids alone."""
    algorithm = "sha1" if len(versions[0].tree_id) == 40 else "sha256"

    def blob_id(data: bytes) -> str:
        content = b"blob %d\0%b" % (len(data), data)
        return hashlib.new(algorithm, content, usedforsecurity=False).hexdigest()

    ids = {path: {blob_id(data), blob_id(with_lf(data))} for path, data in copy.files.items()}
    return [
        version
        for version in versions
        if ids.keys() <= version.blobs.keys()
        and all(
            blob in ids.get(path, ()) or copy.was_left_out(path)
            for path, blob in version.blobs.items()
        )
    ]


def _closest(
    copy: ForeignCopy, versions: Sequence[FolderVersion], read: Callable[[str], bytes]
) -> FolderVersion:
    """The version from which the fewest lines differ.

    A tie goes to the older version. With the newer one, the patch would silently undo the source's
    change. With the older one, `update` shows a conflict.
    """
    ours = {path: _lines(data) for path, data in copy.files.items()}

    @cache
    def lines_apart(path: str, blob_id: str | None) -> int:
        original = read(blob_id) if blob_id else b""
        theirs = _lines(original)
        own = _lines(copy.skill_file(original)) if path == SKILL_FILE else ours.get(path, Counter())
        is_on_one_side = (blob_id is None) != (path not in ours)
        return (own - theirs).total() + (theirs - own).total() + is_on_one_side

    def distance(version: FolderVersion) -> int:
        paths = (p for p in ours.keys() | version.blobs.keys() if not copy.was_left_out(p))
        return sum(lines_apart(path, version.blobs.get(path)) for path in paths)

    return min(versions, key=distance)

"""Checking a lock against its sources, since a change can edit a skill and its hash together."""

from collections.abc import Iterator, Mapping
from contextlib import closing

from skillctl.errors import SkillctlError, from_os_error
from skillctl.files.content import digest
from skillctl.files.line_ends import with_crlf, with_lf
from skillctl.install.fetch import (
    FetchedSkill,
    FetchFailure,
    FetchResults,
    fetch_all,
    fetch_from,
    locked_location,
    with_listed_private_files,
)
from skillctl.install.foreign_copies import ForeignCopy
from skillctl.install.patches.file import read_patch
from skillctl.install.patches.git import apply_patch
from skillctl.install.patches.merge import with_locked_patch
from skillctl.shell import Hint
from skillctl.skillfile import SKILL_FILE
from skillctl.sources import Fetcher, kind_of
from skillctl.sources.git import GitSource
from skillctl.sources.git_refs import RefHistory
from skillctl.sources.git_repository import scratch_repository
from skillctl.state.lock import LockEntry
from skillctl.state.target import Target
from skillctl.words import first_few

Problems = Iterator[tuple[str, SkillctlError]]


def verify_lock(
    target: Target, entries: Mapping[str, LockEntry], fetcher: Fetcher
) -> dict[str, SkillctlError]:
    """Why an entry is not what its source has, by name. A link records no files to verify."""
    by_repository: dict[str, dict[str, LockEntry]] = {}
    others = {}
    for name, locked in entries.items():
        if kind_of(locked) is GitSource:
            by_repository.setdefault(locked.address, {})[name] = locked
        elif not locked.is_link:
            others[name] = locked_location(target, locked)
    with fetch_all(target, fetcher, others) as results:
        problems = dict(_mismatches(target, entries, results))
    for address, own in by_repository.items():
        try:
            problems |= _in_repository(target, GitSource(address), own, fetcher.for_scope(target))
        except (SkillctlError, OSError) as error:
            problems |= dict.fromkeys(own, from_os_error(error))
    return problems


def _in_repository(
    target: Target, source: GitSource, entries: Mapping[str, LockEntry], fetcher: Fetcher
) -> Problems:
    with scratch_repository(source, fetcher) as repository:
        history = RefHistory(source, repository, entries.values())
        by_commit: dict[str, list[str]] = {}
        for name, locked in entries.items():
            try:
                if why := history.why_not_on_ref(locked):
                    raise SkillctlError("not-on-ref", f"{name}: {why}", _hint(target, name))
                by_commit.setdefault(str(locked.commit), []).append(name)
            except SkillctlError as error:
                yield name, error
        for commit, names in by_commit.items():
            origins = {name: locked_location(target, entries[name]) for name in names}
            with closing(history.tree_at(commit)) as tree:
                yield from _mismatches(target, entries, fetch_from(target, tree, origins))


def _mismatches(
    target: Target, entries: Mapping[str, LockEntry], results: FetchResults
) -> Problems:
    for name, result in results.items():
        if isinstance(result, FetchFailure):
            yield name, result.why
            continue
        locked = entries[name]
        try:
            paths = _differing(target, locked, with_listed_private_files(result, locked))
        except (SkillctlError, OSError) as error:
            yield name, from_os_error(error)
            continue
        if paths:
            # A lock may name any folder on this machine, so the message shows only the lock's
            # paths.
            known = sorted(paths.intersection(locked.files) if locked.is_from_disk else paths)
            at = f" at {locked.commit[:7]}" if locked.commit else ""
            which = first_few(known) or "the list of files"
            message = f"the lock's record of {name} differs from {locked.source}{at} in {which}"
            mismatch = SkillctlError("hash-mismatch", message, _hint(target, name))
            yield name, result.contents.tree.other_version_error() or mismatch


def _differing(target: Target, locked: LockEntry, new: FetchedSkill) -> set[str]:
    """The paths for which the entry has a hash or a mode that the source and patch do not give."""
    source = locked.unpatched
    paths = {*source.changes_to(new.locked).paths, *_unfounded_hashes(target, source, new)}
    if locked.commit and locked.source_licence not in (None, new.locked.source_licence):
        paths.add("its licence")
    if paths or not locked.patch:
        return paths
    original = {p: file for p, file in new.contents.as_files().items() if p in locked.patched_paths}
    patched = with_locked_patch(target, new, locked)
    applied = apply_patch(read_patch(target, new.name, locked.patch), original)
    paths = {p for p, file in applied.items() if file.is_executable != (p in locked.executable)}
    return paths.union(_unfounded_hashes(target, locked, patched))


def _unfounded_hashes(target: Target, locked: LockEntry, new: FetchedSkill) -> Iterator[str]:
    """The paths whose hash under `equivalent` is no form of the file.

    A comparison trusts those hashes.
    """
    for path, other in locked.equivalent.items():
        data = new.contents.read_if_present(path)
        forms = [] if data is None else [data, with_lf(data), with_crlf(with_lf(data))]
        hashes = set(map(digest, forms))
        is_form = other in hashes or (
            path == SKILL_FILE and data is not None and _is_harmless(target, new.name, other, data)
        )
        if not (is_form and locked.files.get(path) in hashes):
            yield path


def _is_harmless(target: Target, name: str, sha256: str, original: bytes) -> bool:
    """Whether a hash is that of SKILL.md as `gh skill` rewrites it, or is not that of the copy."""
    copy = ForeignCopy(target.folder / name, None)
    on_disk = copy.files.get(SKILL_FILE, b"")
    is_used = sha256 in (digest(on_disk), digest(with_lf(on_disk)))
    return not is_used or with_lf(copy.skill_file(original)) == with_lf(original)


def _hint(target: Target, name: str) -> Hint:
    update = target.command("update", name, "--force")
    return Hint("find out what changed its entry; ", update, " locks what the source has")

"""Where skills are installed from. Each kind of source is one module, and one entry in `_KINDS`."""

import re
from collections.abc import Iterator
from contextlib import ExitStack, contextmanager
from pathlib import Path

from skillctl.env import Env
from skillctl.errors import USAGE, SkillctlError
from skillctl.sources.archive import ArchiveSource
from skillctl.sources.base import FORMS, Fetcher, Source, SourceTree, git_timeout
from skillctl.sources.folder import FolderSource
from skillctl.sources.git import GIT_HOSTS, GitSource
from skillctl.sources.git_repository import GitFailed
from skillctl.sources.site import WELL_KNOWN, NoIndex, SiteSource
from skillctl.sources.unpack import NotAnArchive
from skillctl.state import syntax
from skillctl.state.lock import LockEntry
from skillctl.web import urls
from skillctl.web.credentials import is_malformed, require_whole

__all__ = [
    "Fetcher",
    "Source",
    "SourceTree",
    "git_timeout",
    "is_same_source",
    "kind_of",
    "open_typed",
    "parse_source",
    "recorded_source",
]

# Tried in order, so a path that exists wins over owner/repo. Git takes all that is left.
_KINDS: tuple[type[Source], ...] = (SiteSource, ArchiveSource, FolderSource, GitSource)

_SURELY_GIT = re.compile(rf"\A\w+://(?:[^/]*@)?(?:{GIT_HOSTS})/|\.git\Z|/_git/")
_ANSWERED_GIT = re.compile(r"repository 'http.*' not found|not valid|returned error|redirect")


def parse_source(env: Env, typed: str, ref: str | None = None) -> Source:
    """The source that a person typed, with the value of `--ref`."""
    typed = typed.strip()
    if not typed:
        raise SkillctlError(USAGE, "the source is empty", FORMS)
    require_whole(typed)
    if is_malformed(typed):
        # Where its password ends cannot be known, so none of it is repeated.
        hint = "percent-encode any / # ? or space in its password, or use a credential helper"
        raise SkillctlError("bad-source", "the source is not a well-formed URL", hint)
    source = next(parsed for kind in _KINDS if (parsed := kind.from_typed(env, typed)))
    if ref is not None and source.ref not in (None, ref):
        raise SkillctlError(USAGE, f"the address has another ref than --ref {ref}", "give one")
    if ref is None and source.ref is not None and not syntax.is_ref(source.ref):
        raise SkillctlError(USAGE, "the address names no valid ref", "give a branch, tag or commit")
    return source.at_ref(source.ref if ref is None else ref)


@contextmanager
def open_typed(source: Source, fetcher: Fetcher) -> Iterator[SourceTree]:
    """Open a typed source. Only a server can tell a repository from a site, or from a `.skill`."""
    with ExitStack() as opened:
        try:
            tree = opened.enter_context(source.open(fetcher))
        except SkillctlError as first:
            if not (other := _other_reading(source, first)):
                raise
            try:
                tree = opened.enter_context(other.open(fetcher))
            except SkillctlError as second:
                raise _likelier(first, second, other) from None
        yield tree


def _other_reading(source: Source, error: SkillctlError) -> Source | None:
    """What else the address may be, now that its server has said that it is not this."""
    if isinstance(source, ArchiveSource):
        is_other = isinstance(error, NotAnArchive) or error.code in ("not-found", "no-access")
        return source.as_repository if is_other else None
    is_plain = source == GitSource(source.address) and not _SURELY_GIT.search(source.address)
    is_other = error.code in ("no-git", "no-access", "empty-source") or (
        isinstance(error, GitFailed) and bool(_ANSWERED_GIT.search(error.stderr))
    )
    return (
        SiteSource(source.address)
        if is_plain and is_other and urls.is_allowed(source.address)
        else None
    )


def _likelier(first: SkillctlError, second: SkillctlError, other: Source) -> SkillctlError:
    """An address with a path was more likely meant as a repository, and one without as a site."""
    if not isinstance(other, SiteSource):
        return first
    has_path = other.address.count("/") > 2
    if not (has_path and isinstance(second, NoIndex)):
        return second
    return SkillctlError(
        first.code, f"{first.message}; it has no index of skills either", first.hint
    )


def kind_of(locked: LockEntry) -> type[Source]:
    return next(kind for kind in _KINDS if kind.recognizes(locked))


def recorded_source(locked: LockEntry, base: Path, *, at_commit: bool = False) -> Source:
    """The source that a lock names, at its ref or its commit. A relative path starts at `base`."""
    ref = (at_commit and locked.commit) or locked.ref
    return kind_of(locked).from_record(locked.address, ref, base)


def is_same_source(typed: Source, recorded: Source) -> bool:
    """Whether they are one place, at whatever ref. A site stands for its index."""
    spellings = {str(typed), typed.local_path.as_uri() if typed.local_path else str(typed)}
    addresses = {str(recorded), str(recorded).partition(WELL_KNOWN)[0]}
    return bool(
        {spelling.removesuffix(".git") for spelling in spellings}
        & {address.removesuffix(".git") for address in addresses}
    )

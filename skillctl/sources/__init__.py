"""Where skills are installed from. Each kind of source is one module, and one entry in `_KINDS`."""

import re
from collections.abc import Iterator
from contextlib import ExitStack, contextmanager, suppress
from pathlib import Path

from skillctl.env import Env
from skillctl.errors import USAGE, SkillctlError
from skillctl.shell import Hint
from skillctl.sources.archive import ArchiveSource, is_digest
from skillctl.sources.base import FORMS, Fetcher, Source, SourceTree, git_timeout
from skillctl.sources.folder import FolderSource
from skillctl.sources.git import SURELY_GIT, GitSource, looks_pinned, repository_key
from skillctl.sources.git_repository import GitFailed
from skillctl.sources.package import PackageSource
from skillctl.sources.policy import POLICY, Policy
from skillctl.sources.site import WELL_KNOWN, NoIndex, SiteSource
from skillctl.sources.unpack import NotAnArchive, UnusableArchive
from skillctl.state import syntax
from skillctl.state.lock import LockEntry
from skillctl.state.target import Target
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
    "require_allowed_entry",
]

# Tried in order, so a path that exists wins over owner/repo. Git takes all that is left.
_KINDS: tuple[type[Source], ...] = (
    PackageSource,
    SiteSource,
    ArchiveSource,
    FolderSource,
    GitSource,
)

_ANSWERED_GIT = re.compile(r"repository 'http.*' not found|not valid|returned error|redirect")


def parse_source(env: Env, typed: str, ref: str | None = None) -> Source:
    """The source that a person typed, with the value of `--ref`."""
    typed = typed.strip()
    if not typed:
        raise SkillctlError(USAGE, "the source is empty", FORMS)
    require_whole(typed)
    if is_malformed(typed):
        # The end of the password is not known, so the message shows none of the address.
        hint = "percent-encode any / # ? or space in its password, or use a credential helper"
        raise SkillctlError("bad-source", "the source is not a well-formed URL", hint)
    source = next(parsed for kind in _KINDS if (parsed := kind.from_typed(env, typed)))
    if ref is not None and source.ref not in (None, ref):
        raise SkillctlError(USAGE, f"the address has another ref than --ref {ref}", "give one")
    if ref is None and source.ref is not None and not syntax.is_ref_or_range(source.ref):
        raise SkillctlError(USAGE, "the address names no valid ref", "give a branch, tag or commit")
    if is_digest(ref) and source == GitSource(source.address) and urls.is_allowed(source.address):
        source = ArchiveSource(source.address)
    return source.at_ref(source.ref if ref is None else ref)


@contextmanager
def open_typed(source: Source, fetcher: Fetcher) -> Iterator[SourceTree]:
    """Open a typed source. Only a server can tell a repository from an archive or a site."""
    with ExitStack() as opened:
        try:
            tree = opened.enter_context(source.open(fetcher))
        except SkillctlError as error:
            tree = _open_otherwise(source, error, fetcher, opened)
        yield tree


def _open_otherwise(
    source: Source, first: SkillctlError, fetcher: Fetcher, opened: ExitStack
) -> SourceTree:
    """After a source failed to open, try the other kinds of source that its address may be."""
    if isinstance(source, ArchiveSource) and source.as_repository and _is_no_archive(first):
        with suppress(SkillctlError):
            return opened.enter_context(source.as_repository.open(fetcher))
    if not _may_be_no_repository(source, first):
        raise first
    has_path = source.address.count("/") > 2
    # An archive goes first, since a site's index is also looked for at the server's root.
    if has_path:
        try:
            return opened.enter_context(ArchiveSource(source.address).open(fetcher))
        except SkillctlError as error:
            if isinstance(error, UnusableArchive) or error.code == POLICY:
                raise
    try:
        return opened.enter_context(SiteSource(source.address).open(fetcher))
    except NoIndex:
        if not has_path:
            raise
    # An address with a path was more likely meant as a repository.
    message = f"{first.message}; it is no archive, and has no index of skills either"
    raise SkillctlError(first.code, message, first.hint)


def _is_no_archive(error: SkillctlError) -> bool:
    return isinstance(error, NotAnArchive) or error.code in ("not-found", "no-access")


def _may_be_no_repository(source: Source, error: SkillctlError) -> bool:
    is_plain = source == GitSource(source.address) and not SURELY_GIT.search(source.address)
    is_other = error.code in ("no-git", "no-access", "empty-source") or (
        isinstance(error, GitFailed) and bool(_ANSWERED_GIT.search(error.stderr))
    )
    return is_plain and is_other and urls.is_allowed(source.address)


def kind_of(locked: LockEntry) -> type[Source]:
    return next(kind for kind in _KINDS if kind.recognizes(locked))


def recorded_source(locked: LockEntry, base: Path, *, at_commit: bool = False) -> Source:
    """The source that a lock names, at its ref or its commit. A relative path starts at `base`."""
    if at_commit and locked.is_package:
        return PackageSource.at_locked_version(locked)
    ref = (at_commit and locked.commit) or locked.ref
    return kind_of(locked).from_record(locked.address, ref, base).as_locked(locked)


def require_allowed_entry(policy: Policy, target: Target, name: str, locked: LockEntry) -> None:
    """Raise if the policy refuses a lock entry. Nothing is fetched."""
    source = recorded_source(locked, target.base)
    if locked.is_link:
        source = FolderSource.from_record(f"{locked.source}/{locked.path}", None, target.base)
    if isinstance(source, GitSource):
        policy.require_address(source.address)
        is_pinned = locked.ref and looks_pinned(locked.ref, locked.commit or "")
        if not (locked.ref_kind == "tag" if locked.ref_kind else is_pinned):
            ref = f"{locked.ref}, and not at a known tag" if locked.ref else "its default branch"
            if locked.ref_kind == "branch":
                ref = f"the branch {locked.ref}"
            update = target.command("update", name, "--ref", "REF")
            hint = Hint(update, " moves it to a tag, a range or a commit")
            policy.require_pin(f"{name} is locked at {ref}", hint)
    else:
        policy.require_source(source)


def is_same_source(typed: Source, recorded: Source) -> bool:
    """Whether two sources are the same place, whatever the ref or transport.

    A site counts as its index.
    """
    spellings = {str(typed), syntax.file_url(typed.local_path) if typed.local_path else str(typed)}
    addresses = {str(recorded), str(recorded).partition(WELL_KNOWN)[0]}
    keys = set(map(repository_key, spellings))
    return typed.includes(recorded) or not keys.isdisjoint(map(repository_key, addresses))

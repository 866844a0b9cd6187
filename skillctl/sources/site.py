"""A site's `.well-known` index as a source, in both versions of the discovery draft."""

import json
import re
from collections.abc import Iterable, Iterator, Mapping
from concurrent.futures import ThreadPoolExecutor
from contextlib import contextmanager
from dataclasses import replace
from hashlib import sha256
from pathlib import Path
from typing import Any, NamedTuple
from urllib.parse import quote, urlsplit

from skillctl import limits
from skillctl.env import Env
from skillctl.errors import SkillctlError
from skillctl.skillfile import SKILL_FILE
from skillctl.sources.archive import ArchiveTree
from skillctl.sources.base import BrokenPath, Fetcher, FileType, Source, SourceTree, Unpinned
from skillctl.sources.unpack import (
    Entries,
    Entry,
    require_no_clash,
    require_size,
    safe_path,
    too_large,
    unpack,
    without_wrapper,
)
from skillctl.state import syntax
from skillctl.state.lock import LockEntry
from skillctl.web import urls
from skillctl.web.credentials import public_url

WELL_KNOWN = "/.well-known/"
_INDEXES = (f"{WELL_KNOWN}agent-skills/index.json", f"{WELL_KNOWN}skills/index.json")
_SCHEMA = "https://schemas.agentskills.io/discovery/0.2.0/schema.json"
_IN_INDEX = re.compile(
    r"(?P<folder>.*/\.well-known/(?:agent-)?skills)"
    r"(?:/index\.json|/(?P<skill>[\w-]+)(?:/SKILL\.md)?)?/?"
)
_DIGEST = re.compile(r"sha256:([0-9a-f]{64})")
_AT_ONCE = 8
_TELL_OWNER = "tell the site's owner"


class NoIndex(SkillctlError):
    """The server answered, and has no index of skills."""


class SiteIndex(NamedTuple):
    url: str
    """Where any redirects ended, which is where its relative addresses start."""
    entries: Mapping[str, Mapping[str, Any]]
    """The entries, by the skill's name."""
    has_digests: bool
    """Whether it is of version 0.2.0."""


class SiteSource(Source):
    """A site. Once it is opened, its address is that of its index."""

    @classmethod
    def from_typed(cls, env: Env, typed: str) -> Source | None:
        """The address of an index or of a skill in it. A bare site is tried after git."""
        url, mark, query = typed.partition("#")[0].partition("?")
        found = _IN_INDEX.fullmatch(url)
        if not (found and url.startswith(("http://", "https://")) and syntax.is_git_url(url)):
            return None
        return cls(f"{found['folder']}/index.json{mark}{query}", skill=found["skill"])

    @classmethod
    def recognizes(cls, locked: LockEntry) -> bool:
        is_url = not syntax.is_folder_path(locked.source)
        return locked.is_download and is_url and _is_index(locked.source)

    @classmethod
    def from_record(cls, recorded: str, ref: str | None, base: Path) -> Source:
        return cls(recorded)

    @contextmanager
    def _open(self, fetcher: Fetcher) -> Iterator[SourceTree]:
        misses = []
        for url in self._index_urls(fetcher):
            try:
                index = _read_index(url, fetcher)
            except NoIndex as error:
                misses.append(error)
            else:
                yield SiteTree(replace(self, address=url), index, fetcher)
                return
        why = next((miss for miss in misses if miss.code != "not-found"), misses[0])
        raise NoIndex(why.code, f"found no index of skills: {why.message}", why.hint)

    def why_unpinned(self, env: Env) -> Unpinned | None:
        hint = "add the skill's own download, with --ref sha256=DIGEST"
        return Unpinned(f"{self} is a site, and has no versions", hint)

    def with_ref(self, ref: str) -> Source:
        message = f"{self} is a site's index, so it has no ref {ref}"
        raise SkillctlError("bad-source", message, "leave the ref out")

    def _index_urls(self, fetcher: Fetcher) -> list[str]:
        """The indexes to try: below the address's path, then at the site's root if the policy
        allows.
        """
        if _is_index(self.address):
            return [self.address]
        parts = urlsplit(self.address)
        paths = (base + index for index in _INDEXES for base in (parts.path.rstrip("/"), ""))
        nearest_first = sorted(dict.fromkeys(paths), key=lambda path: path in _INDEXES)
        every = [parts._replace(path=path).geturl() for path in nearest_first]
        return list(filter(fetcher.policy.allows, every)) or every


def _is_index(url: str) -> bool:
    return url.partition("?")[0].endswith(_INDEXES)


def _read_index(url: str, fetcher: Fetcher) -> SiteIndex:
    shown = public_url(url)
    try:
        reply = fetcher.download(url, limits.INDEX_BYTES, announce=True)
        document = json.loads(reply.data)
    except SkillctlError as error:
        if error.code not in ("not-found", "no-access"):  # A bucket may hide a 404 as a 403.
            raise
        raise NoIndex(error.code, error.message, error.hint) from None
    except (ValueError, RecursionError):
        raise NoIndex("bad-reply", f"{shown} is not JSON", "check the address") from None
    fields = document if isinstance(document, dict) else {}
    if fields.get("$schema", _SCHEMA) != _SCHEMA:
        message = f"{shown} is of a version that skillctl does not know: {fields['$schema']}"
        raise SkillctlError("newer-version", message, "upgrade skillctl")
    if not isinstance(skills := fields.get("skills"), list):
        raise NoIndex("bad-reply", f'{shown} has no list of "skills"', "check the address")
    if len(skills) > limits.INDEX_SKILLS:
        raise too_large(shown, f"{limits.INDEX_SKILLS:,} skills")
    return SiteIndex(reply.url, _by_name(skills, shown), has_digests="$schema" in fields)


def _by_name(skills: list[Any], shown: str) -> dict[str, Mapping[str, Any]]:
    entries: dict[str, Mapping[str, Any]] = {}
    for number, entry in enumerate(skills, 1):
        name = entry.get("name") if isinstance(entry, dict) else None
        if not isinstance(name, str) or not syntax.is_folder_name(name) or name in entries:
            message = f"skill {number} of {shown} has no usable name of its own"
            raise SkillctlError("bad-reply", message, _TELL_OWNER)
        entries[name] = entry
    return entries


class SiteTree(SourceTree):
    """A folder for each skill of an index, which is downloaded whole when first needed."""

    downloads_to_search = True

    def __init__(self, source: Source, index: SiteIndex, fetcher: Fetcher) -> None:
        self.source = source
        self._index, self._fetcher = index, fetcher
        self._skills: dict[str, ArchiveTree] = {}
        self._failures: dict[str, SkillctlError] = {}
        self._sizes: list[int] = []

    def children(self, folder: str) -> Mapping[str, FileType]:
        if not folder:
            return dict.fromkeys(self._index.entries, FileType.FOLDER)
        skill, inside = self._locate(folder)
        return skill.children(inside)

    def link_target(self, path: str) -> str:
        skill, inside = self._locate(path)
        try:
            skill.resolve(inside)
        except BrokenPath:
            return "/"  # Another skill of the site is not covered by this one's digest.
        return skill.link_target(inside)

    def read(self, path: str) -> bytes:
        skill, inside = self._locate(path)
        return skill.read(inside)

    def download_digest(self, folder: str) -> str:
        skill, inside = self._locate(folder)
        return skill.download_digest(inside)

    def download_failure(self, folder: str) -> SkillctlError | None:
        return self._failures.get(folder.partition("/")[0])

    def prefetch_search(
        self, folders: Iterable[str], paths: Iterable[str] = (), *, whole: bool = False
    ) -> None:
        tops = {folder.partition("/")[0] for folder in folders}
        self._download([name for name in self._index.entries if tops & {"", name}])

    def _locate(self, path: str) -> tuple[ArchiveTree, str]:
        name, _, inside = path.partition("/")
        if name not in self._skills:
            self._download([name])
        return self._skills[name], inside

    def _download(self, names: Iterable[str]) -> None:
        missing = [name for name in names if name not in self._skills]
        pool = ThreadPoolExecutor(_AT_ONCE)
        try:
            self._skills.update(zip(missing, pool.map(self._download_one, missing), strict=True))
        finally:
            pool.shutdown(wait=False, cancel_futures=True)  # Ctrl-C must not wait for a server.

    def _download_one(self, name: str) -> ArchiveTree:
        """A skill that fails keeps an empty SKILL.md, so that it is found and reported."""
        # Each thread checks the limit, since downloads would pile up behind a slow one.
        require_size(sum(self._sizes), str(self.source))
        fetch = _fetch_checked if self._index.has_digests else _fetch_listed
        try:
            files, digest = fetch(self._index, name, self._fetcher)
            if SKILL_FILE not in files:
                raise SkillctlError("bad-reply", f"it has no {SKILL_FILE} at its root", _TELL_OWNER)
        except SkillctlError as error:
            self._failures[name] = error
            files, digest = {SKILL_FILE: Entry(FileType.FILE, b"")}, ""
        self._sizes.append(sum(len(file.data) for file in files.values()))
        require_size(sum(self._sizes), str(self.source))
        return ArchiveTree(self.source, files, digest)


def _fetch_checked(index: SiteIndex, name: str, fetcher: Fetcher) -> tuple[Entries, str]:
    """Version 0.2.0: one download, a SKILL.md or an archive, which must have the listed digest."""
    kind, link, digest = map(index.entries[name].get, ("type", "url", "digest"))
    if kind not in ("skill-md", "archive"):
        raise SkillctlError("other-source", f"skillctl does not know its type, {kind}")
    if not (isinstance(link, str) and (wanted := _DIGEST.fullmatch(str(digest)))):
        raise SkillctlError("bad-reply", "its entry lacks a url or a SHA-256 digest", _TELL_OWNER)
    url = urls.follow(index.url, link)
    data, shown = fetcher.download(url).data, public_url(url)
    if sha256(data).hexdigest() != wanted[1]:
        message = f"{shown} does not match the digest in the index"
        raise SkillctlError("hash-mismatch", message, f"try again later, or {_TELL_OWNER}")
    if kind == "skill-md":
        return {SKILL_FILE: Entry(FileType.FILE, data)}, wanted[1]
    return without_wrapper(unpack(data, shown))[1], wanted[1]


def _fetch_listed(index: SiteIndex, name: str, fetcher: Fetcher) -> tuple[Entries, str]:
    """Version 0.1.0: each file beside the index. The digest is that of their `sha256sum` lines."""
    listed, label = index.entries[name].get("files"), f"the entry for {name}"
    if not isinstance(listed, list) or not all(isinstance(path, str) for path in listed):
        raise SkillctlError("bad-reply", 'its entry has no list of "files"', _TELL_OWNER)
    if len(listed) > limits.SKILL_FILES:
        raise too_large(label, f"{limits.SKILL_FILES:,} files")
    paths = sorted({safe_path(path, label) for path in listed})
    require_no_clash(paths, label)
    files, lines, size = {}, sha256(), 0
    for path in paths:
        link = quote(f"{name}/{path}", errors="replace")
        data = fetcher.download(urls.follow(index.url, link)).data
        require_size(size := size + len(data), label)
        files[path] = Entry(FileType.FILE, data)
        lines.update(f"{sha256(data).hexdigest()}  {path}\n".encode(errors="replace"))
    return files, lines.hexdigest()

"""A git repository as a source: the ways to type one, and one commit as a tree of files."""

import re
from collections.abc import Iterable, Iterator, Mapping
from contextlib import contextmanager
from dataclasses import dataclass, field, replace
from functools import cached_property
from itertools import islice
from urllib.parse import parse_qsl, unquote

from skillctl import limits
from skillctl.env import Env
from skillctl.errors import SkillctlError
from skillctl.files.paths import is_below, join, skill_folder, steps_to
from skillctl.fs import decode_name
from skillctl.skillfile import SKILL_FILE
from skillctl.sources import releases
from skillctl.sources.base import (
    FORMS,
    REGULAR,
    Fetcher,
    FileType,
    Source,
    SourceTree,
    Unpinned,
)
from skillctl.sources.git_repository import (
    GIT_HOSTS,
    HEADS,
    MAYBE_COMMIT,
    TAGS,
    GitFailed,
    ScratchRepository,
    scratch_repository,
)
from skillctl.state import syntax
from skillctl.state.lock import LockEntry, RefKind
from skillctl.web.credentials import (
    has_private_parameter,
    public_url,
    public_word,
)

SURELY_GIT = re.compile(rf"\A\w+://(?:[^/]*@)?(?:{GIT_HOSTS})/|\.git/?\Z|/_git/")
PIN_HINT = (
    "give a tag, a range or a commit: --ref v1.2.0 for add or update, "
    "--from SOURCE#v1.2.0 for adopt"
)
NAME_REF_AND_FOLDER = "name a branch with --ref and a folder with --skill"

_SHORTHAND = re.compile(
    r"(?P<repo>[A-Za-z0-9][\w-]*/[\w.-]+)(?:/(?P<path>[^@]*))?(?:@(?P<skill>.+))?"
)
_HOST_PREFIX = re.compile(r"(github|gitlab):(?=[\w.-]+/)")
_BARE_HOST = re.compile(r"(?:[\w-]+\.)+[a-z]{2,}/[^/]+/.")
# GitLab's form goes first: its groups nest, and one of them may be called "tree".
_WEB_PAGES = (
    re.compile(r"(https?://.+?)/-/(?:tree|blob|raw)/(.+)"),
    re.compile(r"(https://(?:[^/]*@)?bitbucket\.org/[^/]+/[^/]+)/src(?:/|\Z)(.*)"),
    # Gitea and Forgejo say what kind of ref follows.
    re.compile(
        r"(https?://(?!github\.com/)[^/]+/[^/]+/[^/]+)/(?:src|raw)/(?:branch|tag|commit)/(.+)"
    ),
    re.compile(r"(https?://(?!gist\.)[^/]+/[^/]+/[^/]+)/(?:tree|blob|raw)/(.+)"),
)
_GITHUB_RAW = re.compile(r"\A(https://(?:[^/]*@)?)raw\.githubusercontent\.com(/[^/]+/[^/]+)/")
# Other tools take owner/repo@ref. A version or a commit's id is no skill's name.
_AT_VERSION = re.compile(r"(?!file:)(.*[^/]/[^/@][^@]*)@(v?\d+\.\d[\w.+-]*|[0-9a-f]{40})")
_AZURE_REPOSITORY = re.compile(r"https?://.+/_git/[^/]+/?")
# Azure DevOps starts a version with two letters for its kind. A commit needs no prefix.
_AZURE_VERSIONS = {"GB": "refs/heads/", "GT": "refs/tags/", "GC": ""}
# These change only how a repository's page looks.
_VIEW_PARAMETER = re.compile(r"_a|anchor|line(?:[A-Z]\w*)?|plain|ref_type|tab|utm_\w+")
_TYPE_OF_MODE = {
    "040000": FileType.FOLDER,
    "100755": FileType.EXECUTABLE,
    "120000": FileType.LINK,
    "160000": FileType.SUBMODULE,
}
_REMOTE = re.compile(
    r"(?P<scheme>(?:https?|ssh|git)://)?(?:[^/]*@)?(?P<host>[\w.-]{2,})"
    r"(?(scheme)(?P<port>:\d+)?/|:(?!//))(?P<path>.*)"
)
_LONGEST_LINK = 4096
_CACHE_BYTES = 64 * 1024 * 1024


@dataclass(frozen=True)
class GitSource(Source):
    ref_and_path: str | None = None
    """The end of a web page's URL. A ref may hold slashes, so only the server can split it."""
    ref_and_skill: str | None = field(default=None, compare=False)
    """What followed `#`, if that was split at `@`. The server may have a tag such as kit@1.2."""
    ref_prefix: str = ""
    """`refs/heads/` or `refs/tags/`, if the address says which of the two its ref is."""
    series: str | None = None
    """The series of releases that its range has followed so far."""
    is_named_latest: bool = False
    """Whether its ref is a branch or a tag that is called `latest`."""
    moves_to_latest: bool = False
    locked_ref: str | None = None
    """The ref under which a lock records the commit that `ref` is. HEAD is the default branch."""
    ref_kind: RefKind | None = field(default=None, compare=False)
    """Whether the ref is a branch or a tag, if its name suggests the other kind."""

    @classmethod
    def from_typed(cls, env: Env, typed: str) -> Source:
        """`owner/repo[/path][@skill]`, a git URL or a web page's; all but a page take `#ref`."""
        text, _, fragment = _without_abbreviation(typed).partition("#")
        text, _, query = text.partition("?")
        hides_ref = bool(fragment) and not text.startswith("file:")
        if not (fragment or is_web_page(text)) and (versioned := _AT_VERSION.fullmatch(text)):
            text, fragment = versioned.groups()
        if short := _SHORTHAND.fullmatch(text):
            url = f"https://github.com/{short['repo']}"
            path = skill_folder(short["path"] or "")
            source = cls(url, None, path, short["skill"], hides_ref="=" in fragment)
            return source._with_query(query) if query else source._with_fragment(fragment)
        if not syntax.is_git_url(text) or _lacks_scheme(text):
            message = f"{public_word(typed)} is not a folder here, nor a git URL"
            raise SkillctlError("bad-source", message, FORMS)
        if has_private_parameter(text):
            raise _unknown_parameter(text)
        if not text.startswith(("http://", "https://")):
            text = public_url(text)  # No other transport takes a password, and ssh would print it.
        if page := _web_page(text):
            return cls(page[1], ref_and_path=unquote(page[2]).strip("/") or None)
        source = cls(text.rstrip("/"), hides_ref=hides_ref)
        # Only a browser adds a query, and then the fragment is a place on its page.
        return source._with_query(query) if query else source._with_fragment(fragment)

    @classmethod
    def recognizes(cls, locked: LockEntry) -> bool:
        return True

    @contextmanager
    def _open(self, fetcher: Fetcher) -> Iterator[SourceTree]:
        with scratch_repository(self, fetcher) as repository:
            if self.ref_and_skill and self.ref_and_skill in repository.ref_names():
                yield GitTree(replace(self, ref=self.ref_and_skill, skill=None), repository)
            elif self.ref_prefix:
                yield GitTree(self._with_exact_ref(repository), repository)
            else:
                yield GitTree(self._split_ref_and_path(repository), repository)

    def why_unpinned(self, env: Env) -> Unpinned | None:
        ref = self.locked_ref or self.ref
        if not (ref or self.ref_and_path) or ref == "HEAD":
            return Unpinned(f"{self} is taken from its default branch", PIN_HINT)
        if ref and f"{self.ref_prefix}{ref}".startswith(HEADS):
            return on_branch(self, ref)
        return None

    def standing_for(self, ref: str | None) -> Source:
        return replace(self, locked_ref=ref or "HEAD")

    def with_ref(self, ref: str) -> Source:
        hides_ref = self.hides_ref and ref == self.ref
        return replace(
            self,
            ref=None if ref == "HEAD" else ref,
            hides_ref=hides_ref,
            is_named_latest=False,
            ref_kind=None,
        )

    def as_locked(self, locked: LockEntry) -> Source:
        if release := releases.parse_release(locked.tag or locked.ref):
            return replace(self, series=release.series)
        return replace(self, is_named_latest=self.ref == syntax.LATEST)

    def covers(self, folder: str) -> bool:
        """Whether a folder may be meant.

        Offline, the ref in a page's address may end at any slash.
        """
        parts = (self.ref_and_path or "").split("/")
        paths = [skill_folder("/".join(parts[cut:])) for cut in range(1, len(parts))]
        return any(is_below(folder, path) for path in [*filter(None, paths)] or [self.path])

    def at_latest(self) -> Source:
        return replace(self, moves_to_latest=True)

    def _with_query(self, query: str) -> Source:
        """Apply a URL's query.

        An unknown parameter may name a branch or a folder, so it is refused.
        """
        source = replace(self, hides_ref=False)
        is_azure = _AZURE_REPOSITORY.fullmatch(self.address)
        for name, value in parse_qsl(query, keep_blank_values=True):
            is_azure_value = is_azure and not re.search("=|://", value)
            prefix = _AZURE_VERSIONS.get(value[:2])
            if is_azure_value and name == "path":
                source = replace(source, path=skill_folder(value))
            elif is_azure_value and name == "version" and prefix is not None:
                source = replace(source, ref=value[2:], ref_prefix=prefix)
            elif not _VIEW_PARAMETER.fullmatch(name):
                raise _unknown_parameter(self.address)
        return source

    def _with_exact_ref(self, repository: ScratchRepository) -> "GitSource":
        """The source with its ref spelled in full, if a branch and a tag share the short name."""
        full = f"{self.ref_prefix}{self.ref}"
        other_kind = {f"refs/heads/{self.ref}", f"refs/tags/{self.ref}"} - {full}
        is_ambiguous = not other_kind.isdisjoint(repository.refs())
        return replace(
            self,
            ref=full if is_ambiguous else self.ref,
            ref_prefix="",
            is_named_latest=self.ref == syntax.LATEST,
        )

    def _with_fragment(self, fragment: str) -> Source:
        """`#ref`, `#ref@skill` or `#@skill`, as `npx skills` reads them."""
        ref, _, skill = map(unquote, fragment.partition("@"))
        if self.skill or not skill:
            return replace(self, ref=unquote(fragment) or None)
        return replace(self, ref=ref or None, skill=skill, ref_and_skill=unquote(fragment))

    def _split_ref_and_path(self, repository: ScratchRepository) -> "GitSource":
        """Split `ref_and_path` after the longest branch or tag that it starts with."""
        if not self.ref_and_path:
            return self
        parts = re.sub(r"^refs/(heads|tags)/", "", self.ref_and_path).split("/")
        names = set(repository.ref_names()) if len(parts) > 1 else set()
        cut = next((n for n in range(len(parts), 0, -1) if "/".join(parts[:n]) in names), 1)
        source = replace(self, ref_and_path=None, path=skill_folder("/".join(parts[cut:])))
        if self.ref:
            return source
        ref = source.at_ref("/".join(parts[:cut])).ref
        return replace(source, ref=ref, is_named_latest=ref == syntax.LATEST)


def on_branch(source: Source, ref: str) -> Unpinned:
    return Unpinned(f"{ref} is a branch of {source}", PIN_HINT)


def looks_pinned(ref: str, commit: str) -> bool:
    """Whether a ref's name is that of a tag, a range or the commit."""
    is_release = syntax.is_range(ref) or releases.parse_release(ref)
    is_tag = ref.startswith(TAGS) or (bool(is_release) and not ref.startswith(HEADS))
    return is_tag or names_commit(ref, commit)


def names_commit(ref: str, commit: str) -> bool:
    return bool(MAYBE_COMMIT.fullmatch(ref)) and commit.startswith(ref.lower())


def repository_key(url: str) -> str:
    """Text that is equal for a repository's https, ssh and scp-style addresses."""
    if not (found := _REMOTE.fullmatch(url)):
        return url.removesuffix(".git")
    host = found["host"].lower().removeprefix("www.")
    # Two web servers may share a host, but ssh has a port of its own.
    port = found["port"] if url.startswith("http") and found["port"] not in (":80", ":443") else ""
    key = f"{host}{port or ''}/{found['path'].strip('/').removesuffix('.git')}"
    return key.lower() if re.fullmatch(GIT_HOSTS, host) else key


def is_web_page(url: str) -> bool:
    """Whether it shows a file or a folder of a repository."""
    return bool(_web_page(url))


def has_download_query(url: str) -> bool:
    """Whether a URL looks like a download: it has a parameter that no repository takes, and no
    other sign of a repository.
    """
    text, _, query = url.partition("?")
    names = (name for name, _ in parse_qsl(query, keep_blank_values=True))
    is_repository = SURELY_GIT.search(text) or is_web_page(text)
    return not is_repository and not all(map(_VIEW_PARAMETER.fullmatch, names))


def _web_page(url: str) -> re.Match[str] | None:
    """The repository's address, and the ref and path that follow it."""
    url = _GITHUB_RAW.sub(r"\1github.com\2/raw/", url)
    return next(filter(None, (form.fullmatch(url) for form in _WEB_PAGES)), None)


def _without_abbreviation(typed: str) -> str:
    """Spell out `github:owner/repo`, `gitlab:group/repo` and a URL that has no scheme."""
    if prefix := _HOST_PREFIX.match(typed):
        rest = typed[prefix.end() :]
        return rest if prefix[1] == "github" else f"https://gitlab.com/{rest}"
    return f"https://{typed}" if _BARE_HOST.match(typed) else typed


def _lacks_scheme(url: str) -> bool:
    """git would read `user:password@host/path` as the ssh host `user`, and print the rest."""
    return bool(re.match(r"[^/:@]+:[^/]*@[\w.-]+[:/]", url))


def _unknown_parameter(url: str) -> SkillctlError:
    message = f"the address of {public_url(url)} has a parameter that skillctl does not understand"
    hint = f"leave it out, and {NAME_REF_AND_FOLDER}"
    return SkillctlError("bad-source", message, hint)


class GitTree(SourceTree):
    """One commit. Its file names are fetched at once, and a file's contents when first needed."""

    commit: str

    def __init__(
        self, source: Source, repository: ScratchRepository, commit: str | None = None
    ) -> None:
        """`commit` is one that the repository already has, in place of the source's ref."""
        self.source = source
        self.repository = repository
        self.commit = commit or self._fetch_commit()
        self._folders: dict[str, dict[str, FileType]] = {"": {}}
        self._blob_ids: dict[str, str] = {}
        self._links: list[str] = []
        self._submodules: dict[str, str] = {}
        for mode, blob_id, path in repository.list_files(self.commit):
            self._add(path, _TYPE_OF_MODE.get(mode, FileType.FILE), blob_id)
        self._fetched_sizes = repository.object_sizes()
        # A file is read to hash it and again to write it.
        self._cache: dict[str, bytes] = {}
        self._cache_room = _CACHE_BYTES

    def children(self, folder: str) -> Mapping[str, FileType]:
        return self._folders.get(folder, {})

    def link_target(self, path: str) -> str:
        if self._blob_ids[path] not in self._fetched_sizes:
            self.prefetch(self._links)  # One link tends to lead to another.
        return decode_name(self.read(path)) if self.size(path) <= _LONGEST_LINK else "/"

    def size(self, path: str) -> int:
        self.prefetch([path])
        return self._fetched_sizes[self._blob_ids[path]]

    def read(self, path: str) -> bytes:
        blob_id = self._blob_ids[path]
        if blob_id in self._cache:
            return self._cache[blob_id]
        data = self.repository.read_blob(blob_id, self.size(path))
        if len(data) <= self._cache_room:
            self._cache[blob_id] = data
            self._cache_room -= len(data)
        return data

    def content_id(self, path: str) -> str:
        return self._blob_ids[path]

    def newer_release(self) -> str | None:
        return self._newer.tag if self._newer else None

    def as_locked(self, entry: LockEntry) -> LockEntry:
        assert isinstance(self.source, GitSource)
        return replace(entry, ref_kind=self.source.ref_kind)

    def submodule_commit(self, path: str) -> str | None:
        return self._submodules.get(path)

    def large_file(self, pointer: bytes) -> bytes:
        return self.repository.fetch_large_file(pointer)

    def repository_url(self) -> str:
        return str(self.source)

    def prefetch(self, paths: Iterable[str]) -> None:
        wanted = (self._blob_ids[path] for path in paths)
        if missing := {blob_id for blob_id in wanted if blob_id not in self._fetched_sizes}:
            self.repository.fetch_blobs(sorted(missing), self.commit)
            self._fetched_sizes = self.repository.object_sizes()
            if not missing <= self._fetched_sizes.keys():
                raise GitFailed(self.source, "the server held back some of the files")

    def prefetch_search(
        self, folders: Iterable[str], paths: Iterable[str] = (), *, whole: bool = False
    ) -> None:
        folders = set(folders)

        def is_searched(path: str) -> bool:
            return not folders.isdisjoint(("", *steps_to(path)))

        skills = [f for f, names in self._folders.items() if SKILL_FILE in names and is_searched(f)]
        named = [*(join(folder, SKILL_FILE) for folder in skills), *paths]
        wanted = [*filter(is_searched, self._links), *(p for p in named if p in self._blob_ids)]
        if whole:
            # Fetching the files now saves a request. A skill past the limit will be refused, so its
            # files are not fetched.
            files = self._files_below(folders.intersection(skills))
            if len(first := list(islice(files, limits.SKILL_FILES + 1))) <= limits.SKILL_FILES:
                wanted += first
        self.prefetch(wanted)

    def close(self) -> None:
        self.repository.close()

    @cached_property
    def _refs(self) -> list[str]:
        return self.repository.refs()

    @cached_property
    def _tags(self) -> list[str]:
        return [ref.removeprefix(TAGS) for ref in self._refs if ref.startswith(TAGS)]

    @cached_property
    def _newer(self) -> releases.Release | None:
        """A newer release, if the current ref is a tag.

        A branch may be named like a release too.
        """
        current = releases.parse_release((self.tag or self.source.ref or "").removeprefix(TAGS))
        if current is None or current.tag not in self._tags:
            return None
        return releases.newer_release(current, self._tags)

    def _fetch_commit(self) -> str:
        source = self.source
        assert isinstance(source, GitSource)
        self.tag = self._tag_in_range(source)
        if source.moves_to_latest and (newer := self._newer):
            ref = releases.range_from(newer, str(source.ref)) if self.tag else newer.tag
            self.source, self.tag = source.with_ref(ref), self.tag and newer.tag
            self._newer = None
        ref = TAGS + self.tag if self.tag else self.source.ref or "HEAD"
        policy, named = self.repository.policy, source.locked_ref or ref
        if policy.wants_pins and (named == "HEAD" or HEADS + named in self._refs):
            policy.require_pin(*on_branch(source, named))
        commit = self.repository.fetch_commit(ref)
        kind = self.repository.fetched_kind if named == ref else None
        if policy.wants_pins and named.removeprefix(TAGS) in self._tags:
            kind = "tag"
        # git takes other names too, such as pull/1/head.
        if not (kind == "tag" or names_commit(named, commit) or syntax.is_range(named)):
            policy.require_pin(f"{named} is no tag or commit of {source}", PIN_HINT)
        if named != "HEAD" and kind == ("branch" if looks_pinned(named, commit) else "tag"):
            assert isinstance(self.source, GitSource)
            self.source = replace(self.source, ref_kind=kind)
        return commit

    def _tag_in_range(self, source: GitSource) -> str | None:
        if source.is_named_latest or not (source.ref and syntax.is_range(source.ref)):
            return None
        is_a_name = not {f"refs/heads/{source.ref}", TAGS + source.ref}.isdisjoint(self._refs)
        if source.ref == syntax.LATEST and is_a_name and not releases.has_releases(self._tags):
            return None
        return releases.release_in_range(str(source), source.ref, self._tags, source.series).tag

    def _files_below(self, folders: Iterable[str]) -> Iterator[str]:
        ahead = list(folders)
        while ahead:
            folder = ahead.pop()
            for name, file_type in self.children(folder).items():
                if file_type is FileType.FOLDER:
                    ahead.append(join(folder, name))
                elif file_type in REGULAR:
                    yield join(folder, name)

    def _add(self, path: str, file_type: FileType, blob_id: str) -> None:
        folder, _, name = path.rpartition("/")
        while folder not in self._folders:  # A forged name with slashes in it.
            folder, _, above = folder.rpartition("/")
            name = f"{above}/{name}"
        if file_type is FileType.FOLDER:
            self._folders.setdefault(path, {})
        if name.lower() != ".git":
            self._folders[folder][name] = file_type
        if file_type is FileType.SUBMODULE:
            self._submodules[path] = blob_id
        elif file_type is not FileType.FOLDER:
            self._blob_ids[path] = blob_id
        if file_type is FileType.LINK:
            self._links.append(path)

"""The lock: where each managed skill came from, and the exact files it had."""

from collections.abc import Callable, Collection, Mapping
from dataclasses import dataclass, field, replace
from functools import cache
from pathlib import Path
from typing import TYPE_CHECKING, Any, Literal, NamedTuple

from skillctl import fs
from skillctl.env import Env
from skillctl.files.source_files import SourceFiles
from skillctl.files.system_files import is_system_file
from skillctl.gitignore import folders_above
from skillctl.state import syntax
from skillctl.state.document import document_bytes, read_document
from skillctl.state.scopes import Scope
from skillctl.web.credentials import has_private_parameter, marked_as_shortened, public_url
from skillctl.words import listed

if TYPE_CHECKING:  # Loaded where it is used, because `list` compares no files.
    from skillctl.files.compare import Edits, RecordedFiles

VERSION = 2
"""A lock is written as version 1 unless a reader of version 1 would misread an entry."""

RefKind = Literal["branch", "tag"]


class Patch(NamedTuple):
    """A skill's recorded edits: the hash of the patch file, and the source's files without them."""

    sha256: str
    files: Mapping[str, str]
    executable: tuple[str, ...]
    equivalent: Mapping[str, str]


class LicenceFile(NamedTuple):
    path: str
    name: str
    """Such as "MIT"."""
    sha256: str
    """The hash of the licence's words, without the copyright lines."""


class ForAgents(NamedTuple):
    """The agents that a skill is installed for."""

    only: tuple[str, ...] | None = None
    """None for every agent, including those that a machine gets later."""
    without: tuple[str, ...] = ()

    def includes(self, ids: Collection[str]) -> bool:
        """Whether it is for the agent that these ids stand for."""
        is_named = self.only is None or any(id_ in ids for id_ in self.only)
        return is_named and not any(id_ in ids for id_ in self.without)

    def adding(self, agent: str, ids: Collection[str]) -> "ForAgents":
        only = None if self.only is None else tuple(sorted({*self.only, agent}))
        return ForAgents(only, tuple(id_ for id_ in self.without if id_ not in ids))

    def removing(self, agent: str, ids: Collection[str]) -> "ForAgents":
        if not self.includes(ids):
            return self
        if self.only is None:
            return ForAgents(None, tuple(sorted({*self.without, agent})))
        return ForAgents(tuple(id_ for id_ in self.only if id_ not in ids), self.without)

    def joined(self, other: "ForAgents") -> "ForAgents":
        """The agents that either includes."""
        named = {*(self.only or ()), *(other.only or ()), *self.without, *other.without}
        included = {id_ for id_ in named if self.includes([id_]) or other.includes([id_])}
        if self.only is None or other.only is None:
            return ForAgents(None, tuple(sorted(named - included)))
        return ForAgents(tuple(sorted(included)))

    def __str__(self) -> str:
        if self.only is None:
            return f"every agent but {listed(self.without)}" if self.without else "every agent"
        agents = [id_ for id_ in self.only if id_ not in self.without]
        return f"{listed(agents)} only" if agents else "no agent"


EVERY_AGENT = ForAgents()
NO_AGENT = ForAgents(only=())


@dataclass(frozen=True)
class LockEntry:
    """One installed skill, as its lock records it. Its files are those with any patch applied."""

    source: str
    """A URL without credentials, or a path: absolute, or relative to the project."""
    ref: str | None
    commit: str | None
    path: str
    """The skill's folder in the source; "." is its root."""
    files: Mapping[str, str]
    """SHA-256 by relative path."""
    executable: tuple[str, ...] = ()
    equivalent: Mapping[str, str] = field(default_factory=dict)
    """The SHA-256 of each file's other accepted form, such as a CRLF file's LF form."""
    sha256: str | None = None
    """The hash of the archive or the download that the files came in."""
    patch: Patch | None = None
    is_link: bool = False
    """Whether its place holds a link to the source's folder. It then has no `files`."""
    is_shortened: bool = False
    """Whether `source` lacks a parameter that was typed, and so may name another download."""
    agents: ForAgents = EVERY_AGENT
    tag: str | None = None
    """The release that `ref` gave, if that is `latest` or a range."""
    source_name: str | None = None
    """Its name in the source, after `add --as`. `files` then has the renamed SKILL.md."""
    version: str | None = None
    """The version of the package that the files came from."""
    source_licence: LicenceFile | None = None
    """The licence file at the source's root, for a skill that has none of its own."""
    ref_kind: RefKind | None = None
    """Set only if the ref's name misleads: a branch such as v1.2, or a tag such as stable."""

    @property
    def address(self) -> str:
        """The source, to fetch or to put in a command.

        A shortened one is marked, and will be refused.
        """
        return marked_as_shortened(self.source) if self.is_shortened else self.source

    @property
    def is_download(self) -> bool:
        """Whether it is from an archive or a site. A repository's address may look the same."""
        return bool(self.sha256) and not self.commit

    @property
    def is_package(self) -> bool:
        return syntax.is_package(self.source)

    @property
    def is_from_disk(self) -> bool:
        """Whether its source is a folder, an archive or a package on this machine."""
        return syntax.is_folder_path(self.source) or self.is_package

    @property
    def has_exact_files(self) -> bool:
        """Whether every machine gets the same bytes. A folder may have a checkout's line ends."""
        return self.is_download or not self.is_from_disk

    @property
    def unpatched(self) -> "LockEntry":
        """The skill as its source has it."""
        return self if self.patch is None else self._with_files(self.patch, None)

    @property
    def source_files(self) -> SourceFiles:
        """What `private_files` needs to know. A source on this disk may be unpublished."""
        source = self.unpatched
        published = {} if self.is_from_disk else source.files
        hashes = {path: {sha, source.equivalent.get(path, sha)} for path, sha in published.items()}
        paths = self.files.keys() | source.files.keys()
        return SourceFiles(paths.union(*map(folders_above, paths)), hashes)

    @property
    def skill_files(self) -> "RecordedFiles":
        """The entry's files, to compare with a folder or with another entry."""
        from skillctl.files.compare import RecordedFiles

        return RecordedFiles(
            self.files,
            self.equivalent,
            frozenset(self.executable),
            self.source_files,
            is_link=self.is_link,
        )

    def changes_to(self, new: "LockEntry", *, execute_bits: bool = True) -> "Edits":
        """The files that differ. For a folder source, line ends and generated files are ignored."""
        from skillctl.files.compare import Counts, compare

        is_exact = self.has_exact_files and new.has_exact_files
        counts = Counts(line_ends=is_exact, generated=is_exact, execute_bits=execute_bits)
        return compare(self.skill_files, new.skill_files, counts)

    def has_origin_of(self, other: "LockEntry") -> bool:
        """Whether the origins agree apart from the commit, which alone is no reason to write the
        lock.
        """
        places = {
            (one.address.removesuffix(".git"), one.ref, one.tag, one.path, one.source_name)
            for one in (self, other)
        }
        return len(places) == 1 and (self.version, self.ref_kind) == (other.version, other.ref_kind)

    @property
    def patched_paths(self) -> list[str]:
        """The files that its patch adds, deletes or changes, if only in the execute bit."""
        differing = self.differing_paths(self.unpatched)
        return sorted(path for path in differing if not is_system_file(path))

    def differing_paths(self, other: "LockEntry") -> set[str]:
        """The files that differ from another version, if only in line ends or the execute bit."""
        paths = {path for path, _ in self.files.items() ^ other.files.items()}
        return paths | (set(self.executable) ^ set(other.executable))

    def with_files_of(self, other: "LockEntry") -> "LockEntry":
        """This origin, with the files and the patch of another entry."""
        return self._with_files(other, other.patch)

    def _with_files(self, other: "LockEntry | Patch", patch: Patch | None) -> "LockEntry":
        return replace(
            self,
            files=other.files,
            executable=other.executable,
            equivalent=other.equivalent,
            patch=patch,
        )


def lock_file(env: Env, scope: Scope) -> Path:
    if scope is Scope.PROJECT:
        return env.require_project() / ".skillctl" / "lock.json"
    return env.config_dir / "lock.json"


def patch_file(env: Env, scope: Scope, name: str) -> Path:
    return lock_file(env, scope).with_name("patches") / f"{name}.patch"


def install_folder(env: Env, scope: Scope) -> Path:
    """Where a scope's managed skills live: the folder that most agents read."""
    return (env.require_project() if scope is Scope.PROJECT else env.home) / ".agents" / "skills"


def read_lock(env: Env, scope: Scope) -> dict[str, LockEntry]:
    """A scope's managed skills, by the name of their folder."""
    return read_entries(lock_file(env, scope), home_in_lock(env, scope))


def home_in_lock(env: Env, scope: Scope) -> Path | None:
    """What `~` stands for. A project's lock may come from a stranger, and cannot name it."""
    return None if scope is Scope.PROJECT else env.home


def has_lock(env: Env, scope: Scope) -> bool:
    """Whether there is a lock with a `skills` object, even an empty one."""
    return "skills" in read_document(lock_file(env, scope), VERSION)


def read_entries(path: Path, home: Path | None = None) -> dict[str, LockEntry]:
    skills = _respelled(_skills(read_document(path, VERSION), path), with_home, home)
    return {name: parse_entry(name, fields, path) for name, fields in skills.items()}


def lock_bytes(
    path: Path, entries: Mapping[str, Mapping[str, Any] | None], home: Path | None = None
) -> bytes | None:
    """The lock's new bytes, or None if nothing changes.

    An entry of None is removed. The other entries stay, and so does every unknown key.
    """
    from skillctl.state.lock_format import KEYS

    document = read_document(path, VERSION)
    before = _respelled(_skills(document, path), with_home, home)
    skills = {name: _without_credentials(fields) for name, fields in before.items()}
    for name, entry in entries.items():
        if entry is None:
            skills.pop(name, None)
        else:
            old = before.get(name, {})
            skills[name] = {**entry} | {key: old[key] for key in old if key not in KEYS}
    if skills == before:
        return None
    stored = (fields for fields in skills.values() if isinstance(fields, dict))
    portable = _respelled(skills, with_tilde, home)
    is_newer = portable != skills or any(map(_needs_version_2, stored))
    document = {**document, "skills": dict(sorted(portable.items()))}
    return document_bytes(document, VERSION if is_newer else 1)


def _needs_version_2(fields: Mapping[str, Any]) -> bool:
    ref, source = fields.get("ref"), str(fields.get("source"))
    is_limited = fields.get("agents") is not None or fields.get("without_agents")
    is_range = fields.get("tag") or (ref != syntax.LATEST and syntax.is_range(str(ref)))
    # A reader of version 1 would drop the download's pin, or take the one file for an archive.
    is_new_download = fields.get("sha256") and (
        ref or source.partition("?")[0].endswith("/SKILL.md")
    )
    is_new_source = is_new_download or syntax.is_package(source)
    return bool(is_limited or is_range or is_new_source or fields.get("source_name"))


def entry_json(entry: LockEntry) -> dict[str, Any]:
    fields: dict[str, Any] = {
        "source": entry.source,
        "ref": entry.ref,
        "commit": entry.commit,
        "path": entry.path,
        # The source's files. The patched ones are under "patch".
        **_files_json(entry.unpatched),
    }
    if entry.tag:
        fields["tag"] = entry.tag
    if entry.ref and entry.ref_kind:
        fields["ref_kind"] = entry.ref_kind
    if entry.source_name:
        fields["source_name"] = entry.source_name
    if entry.sha256:
        fields["sha256"] = entry.sha256
    if entry.version:
        fields["version"] = entry.version
    if entry.source_licence:
        fields["source_license"] = entry.source_licence._asdict()
    if entry.patch:
        fields["patch"] = {"sha256": entry.patch.sha256, **_files_json(entry)}
    if entry.is_link:
        fields["link"] = True
    if entry.is_shortened:
        fields["shortened"] = True
    if entry.agents.only is not None:
        fields["agents"] = list(entry.agents.only)
    if entry.agents.without:
        fields["without_agents"] = list(entry.agents.without)
    return fields


def parse_entry(name: str, fields: Any, path: Path) -> LockEntry:
    """One entry of the file at `path`."""
    from skillctl.state.lock_format import checked_entry

    stored = checked_entry(name, fields, path)
    source, was_shortened = _public_source(stored.source)
    only = None if stored.agents is None else tuple(sorted(set(stored.agents)))
    licence = stored.source_license
    entry = LockEntry(
        source,
        stored.ref,
        stored.commit,
        stored.path,
        stored.files,
        tuple(sorted(stored.executable)),
        stored.equivalent,
        sha256=stored.sha256,
        version=stored.version,
        is_link=bool(stored.link),
        is_shortened=was_shortened or bool(stored.shortened),
        agents=ForAgents(only, tuple(sorted(set(stored.without_agents)))),
        tag=stored.tag,
        ref_kind=stored.ref_kind,
        source_name=stored.source_name,
        source_licence=LicenceFile(licence.path, licence.name, licence.sha256) if licence else None,
    )
    if (patched := stored.patch) is None:
        return entry
    return replace(
        entry,
        files=patched.files,
        executable=tuple(sorted(patched.executable)),
        equivalent=patched.equivalent,
        patch=Patch(patched.sha256, entry.files, entry.executable, entry.equivalent),
    )


def with_tilde(source: str, home: Path) -> str:
    """The source with `~` for the home folder, so that the lock works for any user name."""
    for whole, short in _home_spellings(home):
        if source.startswith(whole):
            return short + source.removeprefix(whole)
    return source


def with_home(source: str, home: Path) -> str:
    for whole, short in _home_spellings(home):
        if source.startswith(short):
            return whole + source.removeprefix(short)
    return source


@cache
def _home_spellings(home: Path) -> list[tuple[str, str]]:
    path, url = (text.removesuffix("/") for text in (home.as_posix(), home.as_uri()))
    return [(f"{path}/", "~/"), (f"{url}/", "file://~/")]


def _respelled(
    skills: dict[str, Any], spell: Callable[[str, Path], str], home: Path | None
) -> dict[str, Any]:
    """Apply `spell` to each source. Only the stored file has `~`; in memory, paths are absolute."""
    return {
        name: fields | {"source": spell(fields["source"], home)}
        if home and isinstance(fields, dict) and isinstance(fields.get("source"), str)
        else fields
        for name, fields in skills.items()
    }


@cache
def _public_source(source: str) -> tuple[str, bool]:
    """The source without credentials, and whether it lost a parameter.

    Cached, since many entries share one source.
    """
    if syntax.is_folder_path(source) or (public := public_url(source)) == source:
        return source, False
    return public, has_private_parameter(source)


def _without_credentials(fields: Any) -> Any:
    """Strip credentials that an edit by hand or an older release has left in an entry."""
    source = fields.get("source") if isinstance(fields, dict) else None
    if not isinstance(source, str):
        return fields
    public, was_shortened = _public_source(source)
    return fields | {"source": public} | ({"shortened": True} if was_shortened else {})


def _files_json(entry: LockEntry) -> dict[str, Any]:
    fields: dict[str, Any] = {"files": dict(sorted(entry.files.items()))}
    if entry.executable:
        fields["executable"] = sorted(entry.executable)
    if entry.equivalent:
        fields["equivalent"] = dict(sorted(entry.equivalent.items()))
    return fields


def _skills(document: Mapping[str, Any], path: Path) -> dict[str, Any]:
    # No command writes a blank lock, so it has lost its entries.
    if not document and (text := fs.read_text(path)) is not None and not text.strip():
        raise fs.damaged(path, "it is blank", "get it back from git or a backup, or delete it")
    skills = document.get("skills", {})
    if not isinstance(skills, dict):
        raise fs.damaged(path, '"skills" must be an object')
    return skills

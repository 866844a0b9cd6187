"""The lock: where each managed skill came from, and the exact files it had."""

import re
from collections.abc import Callable, Mapping
from dataclasses import dataclass, field, replace
from pathlib import Path
from typing import TYPE_CHECKING, Any, NamedTuple

from skillctl import fs
from skillctl.env import Env
from skillctl.gitignore import folders_above
from skillctl.state import syntax
from skillctl.state.document import document_bytes, read_document
from skillctl.state.scopes import Scope
from skillctl.web.credentials import has_private_parameter, marked_as_shortened, public_url

if TYPE_CHECKING:
    from skillctl.files.private import SourceFiles

VERSION = 1

_SHA256 = re.compile(r"[0-9a-f]{64}")


class Patch(NamedTuple):
    """A skill's recorded edits: the hash of the patch file, and the source's files without them."""

    sha256: str
    files: Mapping[str, str]
    executable: tuple[str, ...]
    equivalent: Mapping[str, str]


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
    """The SHA-256 of another form of a file that is no edit, such as a CRLF file's LF form."""
    sha256: str | None = None
    """Of the archive, or of the download from a site, that the files came in."""
    patch: Patch | None = None
    is_link: bool = False
    """Whether its place holds a link to the source's folder. It then has no `files`."""
    is_shortened: bool = False
    """Whether `source` lacks a parameter that was typed, and so may name another download."""

    @property
    def address(self) -> str:
        """Its source, to fetch or to put in a command. One that is shortened will be refused."""
        return marked_as_shortened(self.source) if self.is_shortened else self.source

    @property
    def is_download(self) -> bool:
        """Whether it is from an archive or a site. A repository's address may look the same."""
        return bool(self.sha256) and not self.commit

    @property
    def has_exact_files(self) -> bool:
        """Whether every machine gets the same bytes. A folder may have a checkout's line ends."""
        return self.is_download or not syntax.is_folder_path(self.source)

    @property
    def unpatched(self) -> "LockEntry":
        """The skill as its source has it."""
        return self if self.patch is None else self._with_files(self.patch, None)

    @property
    def source_files(self) -> "SourceFiles":
        """What `private_files` needs to know. A folder or archive on this disk is not published."""
        from skillctl.files.private import SourceFiles  # `list` does not need it.

        source = self.unpatched
        published = {} if syntax.is_folder_path(self.source) else source.files
        hashes = {path: {sha, source.equivalent.get(path, sha)} for path, sha in published.items()}
        paths = self.files.keys() | source.files.keys()
        return SourceFiles(paths.union(*map(folders_above, paths)), hashes)

    @property
    def patched_paths(self) -> list[str]:
        """The files that its patch adds, deletes or changes, if only in the execute bit."""
        source = self.unpatched
        differing = {path for path, _ in self.files.items() ^ source.files.items()}
        return sorted(differing | (set(self.executable) ^ set(source.executable)))

    def with_files_of(self, other: "LockEntry") -> "LockEntry":
        """This origin, with the files and the patch of another entry."""
        return self._with_files(other, other.patch)

    def _with_files(self, it: "LockEntry | Patch", patch: Patch | None) -> "LockEntry":
        return replace(
            self, files=it.files, executable=it.executable, equivalent=it.equivalent, patch=patch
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
    return read_entries(lock_file(env, scope))


def read_entries(path: Path) -> dict[str, LockEntry]:
    skills = _skills(read_document(path, VERSION), path)
    return {name: parse_entry(name, fields, path) for name, fields in skills.items()}


def lock_bytes(path: Path, entries: Mapping[str, Mapping[str, Any] | None]) -> bytes | None:
    """The file with these entries set, or with None dropped. None if it already is so.

    The other entries stay, and so does every unknown key.
    """
    document = read_document(path, VERSION)
    before = _skills(document, path)
    skills = {name: _without_credentials(fields) for name, fields in before.items()}
    for name, entry in entries.items():
        if entry is None:
            skills.pop(name, None)
        else:
            old = before.get(name, {})
            skills[name] = {**entry} | {key: old[key] for key in old if key not in _CHECKS}
    if skills == before:
        return None
    return document_bytes({**document, "skills": dict(sorted(skills.items()))}, VERSION)


def entry_json(entry: LockEntry) -> dict[str, Any]:
    fields: dict[str, Any] = {
        "source": entry.source,
        "ref": entry.ref,
        "commit": entry.commit,
        "path": entry.path,
        # The source's, so that a release without patches sees edits, and keeps them.
        **_files_json(entry.unpatched),
    }
    if entry.sha256:
        fields["sha256"] = entry.sha256
    if entry.patch:
        fields["patch"] = {"sha256": entry.patch.sha256, **_files_json(entry)}
    if entry.is_link:
        fields["link"] = True
    if entry.is_shortened:
        fields["shortened"] = True
    return fields


def parse_entry(name: str, fields: Any, path: Path) -> LockEntry:
    """One entry of the file at `path`. Each field is checked: a lock may come from a stranger."""
    if not syntax.is_folder_name(name):
        raise fs.damaged(path, f'"{name}" is not the name of a skill\'s folder')
    if not isinstance(fields, dict):
        raise fs.damaged(path, f"the entry for {name} must be an object")
    fields = {"executable": [], "equivalent": {}} | fields
    for key, (passes, wanted) in _CHECKS.items():
        if not passes(fields.get(key)):
            raise fs.damaged(path, f'"{key}" of {name} must be {wanted}')
    if fields.get("link") and (fields.get("patch") or not syntax.is_folder_path(fields["source"])):
        raise fs.damaged(path, f"the link {name} must have a folder as its source, and no patch")
    fields = _without_credentials(fields)
    entry = LockEntry(
        fields["source"],
        fields.get("ref"),
        fields.get("commit"),
        fields["path"],
        fields["files"],
        tuple(sorted(fields["executable"])),
        fields["equivalent"],
        sha256=fields.get("sha256"),
        is_link=bool(fields.get("link")),
        is_shortened=bool(fields.get("shortened")),
    )
    if (patched := fields.get("patch")) is None:
        return entry
    return replace(
        entry,
        files=patched["files"],
        executable=tuple(sorted(patched.get("executable", ()))),
        equivalent=patched.get("equivalent", {}),
        patch=Patch(patched["sha256"], entry.files, entry.executable, entry.equivalent),
    )


def _without_credentials(fields: Any) -> Any:
    """An entry may have got one from a person, or from an older release."""
    source = fields.get("source") if isinstance(fields, dict) else None
    if not isinstance(source, str) or syntax.is_folder_path(source):
        return fields
    if (public := public_url(source)) == source:
        return fields
    shortened = {"shortened": True} if has_private_parameter(source) else {}
    return fields | {"source": public} | shortened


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


def _is_source(value: Any) -> bool:
    return isinstance(value, str) and (syntax.is_folder_path(value) or syntax.is_git_url(value))


def _is_flag(value: Any) -> bool:
    return value is None or isinstance(value, bool)


def _is_ref(value: Any) -> bool:
    return value is None or (isinstance(value, str) and syntax.is_ref(value))


def _is_commit(value: Any) -> bool:
    return value is None or (isinstance(value, str) and syntax.is_commit(value))


def _is_sha256(value: Any) -> bool:
    return value is None or (isinstance(value, str) and bool(_SHA256.fullmatch(value)))


def _is_subfolder(value: Any) -> bool:
    return value == "." or _are_paths([value])


def _are_paths(value: Any) -> bool:
    if not isinstance(value, list) or not all(isinstance(path, str) for path in value):
        return False
    # One search over them all, because every `list` reads the lock.
    return not value or syntax.is_contained("/".join(value))


def _are_hashes(value: Any) -> bool:
    return (
        isinstance(value, dict)
        and _are_paths(list(value))
        and all(isinstance(digest, str) and _SHA256.fullmatch(digest) for digest in value.values())
    )


def _is_patch(value: Any) -> bool:
    return value is None or (
        isinstance(value, dict)
        and _are_hashes({"patch": value.get("sha256")})
        and _are_hashes(value.get("files"))
        and _are_paths(value.get("executable", []))
        and _are_hashes(value.get("equivalent", {}))
    )


# For each field of an entry: its test, and what the error says that it must be.
_HASHES = (_are_hashes, "a map from paths inside the skill to SHA-256 hashes")
_CHECKS: dict[str, tuple[Callable[[Any], bool], str]] = {
    "source": (_is_source, "a git URL, or a folder's path that is absolute or starts with ./"),
    "ref": (_is_ref, "a branch, a tag, a commit or null"),
    "commit": (_is_commit, "a full commit id or null"),
    "sha256": (_is_sha256, "a SHA-256 hash or null"),
    "path": (_is_subfolder, "a path inside the source"),
    "files": _HASHES,
    "executable": (_are_paths, "a list of paths inside the skill"),
    "equivalent": _HASHES,
    "patch": (_is_patch, "the patch's hash, with the hashes of the patched files"),
    "link": (_is_flag, "true or false"),
    "shortened": (_is_flag, "true or false"),
}

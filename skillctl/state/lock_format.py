"""A lock's entry as it is stored. Each field is checked, because a lock may come from a stranger.

It is apart from `lock` so that `list` loads msgspec only where there is an entry to read.
"""

import re
from collections.abc import Collection, Iterator
from functools import cache
from pathlib import Path
from typing import Annotated, Any, Literal

import msgspec

from skillctl import fs
from skillctl.files.system_files import DOWNLOAD_MARK
from skillctl.state import syntax
from skillctl.state.records import as_record

Sha256 = Annotated[str, msgspec.Meta(pattern=r"\A[0-9a-f]{64}\Z")]

_HASHES = "a map from paths inside the skill to SHA-256 hashes"
KEYS = {
    "source": "a git URL, a package, or a folder's path that is absolute or starts with ./",
    "ref": "a branch, a tag, a commit, a range or null",
    "tag": "a tag or null",
    "ref_kind": "branch, tag or null",
    "commit": "a full commit id or null",
    "sha256": "a SHA-256 hash or null",
    "version": "a package's version or null",
    "path": "a path inside the source",
    "source_name": "the name of a skill's folder",
    "source_license": "the path, the name and the hash of a licence file",
    "files": _HASHES,
    "executable": "a list of paths inside the skill",
    "equivalent": _HASHES,
    "patch": "the patch's hash, with the hashes of the patched files",
    "link": "true or false",
    "shortened": "true or false",
    "agents": "a list of agents' ids",
    "without_agents": "a list of agents' ids",
}
"""Each key of an entry, with what an error says that it must be."""


class StoredFiles(msgspec.Struct, kw_only=True):
    files: dict[str, Sha256]
    executable: list[str] = []
    equivalent: dict[str, Sha256] = {}

    def unsafe_keys(self) -> Iterator[str]:
        """The keys whose values have the right type, but must not reach git or the disk."""
        for key in StoredFiles.__struct_fields__:
            if not _are_contained(getattr(self, key)):
                yield key


class StoredPatch(StoredFiles):
    sha256: Sha256


class StoredLicence(msgspec.Struct):
    path: str
    name: str
    sha256: Sha256


class StoredEntry(StoredFiles):
    source: str
    path: str
    ref: str | None = None
    tag: str | None = None
    ref_kind: Literal["branch", "tag"] | None = None
    commit: str | None = None
    source_name: str | None = None
    source_license: StoredLicence | None = None
    sha256: Sha256 | None = None
    version: str | None = None
    patch: StoredPatch | None = None
    link: bool | None = None
    shortened: bool | None = None
    agents: tuple[str, ...] | None = None
    without_agents: tuple[str, ...] = ()

    def unsafe_keys(self) -> Iterator[str]:
        yield from _unsafe_in_origin(self.source, self.ref, self.tag, self.commit)
        if self.version is not None and not syntax.is_package_version(self.version):
            yield "version"
        if self.path != "." and not syntax.is_contained(self.path):
            yield "path"
        if self.source_name is not None and not syntax.is_folder_name(self.source_name):
            yield "source_name"
        yield from super().unsafe_keys()
        if self.patch and any(self.patch.unsafe_keys()):
            yield "patch"


def checked_entry(name: str, fields: Any, file: Path) -> StoredEntry:
    if not syntax.is_folder_name(name):
        raise fs.damaged(file, f'"{name}" is not the name of a skill\'s folder')
    if not isinstance(fields, dict):
        raise fs.damaged(file, f"the entry for {name} must be an object")
    try:
        entry = as_record(fields, StoredEntry)
        wrong = next(entry.unsafe_keys(), None)
    except msgspec.ValidationError as error:
        # It ends with "missing required field `path`", or with a place such as `$.files[...]`.
        if not (named := re.findall(r"`(?:\$\.)?(\w+)", str(error))):
            raise fs.damaged(file, f"in the entry for {name}, {error}") from None
        wrong = named[-1]
    if wrong:
        raise fs.damaged(file, f'"{wrong}" of {name} must be {KEYS[wrong]}')
    if entry.link and (entry.patch or not syntax.is_folder_path(entry.source)):
        raise fs.damaged(file, f"the link {name} must have a folder as its source, and no patch")
    return entry


@cache
def _unsafe_in_origin(
    source: str, ref: str | None, tag: str | None, commit: str | None
) -> tuple[str, ...]:
    """The keys of an origin that have unsafe values.

    Cached, since many entries share one origin.
    """
    is_safe = {
        "source": syntax.is_folder_path(source) or syntax.is_git_url(source),
        "ref": ref is None or syntax.is_ref_or_range(ref),
        "tag": tag is None or syntax.is_ref(tag),
        "commit": commit is None or syntax.is_commit(commit),
    }
    return tuple(key for key in is_safe if not is_safe[key])


def _are_contained(paths: Collection[str]) -> bool:
    # A download's mark is never installed, so its colon must not stop Windows.
    names = (path.removesuffix(DOWNLOAD_MARK) for path in paths)
    # One search over them all, because every `list` reads the lock.
    return not paths or syntax.is_contained("/".join(names))

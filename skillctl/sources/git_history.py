"""Every version that some skills' folders have had in a repository, read from one `git log`."""

from collections import Counter
from collections.abc import Collection, Iterable, Iterator, Mapping
from dataclasses import dataclass, field
from typing import NamedTuple

from skillctl.files.paths import join, steps_to
from skillctl.files.spelling import composed
from skillctl.files.system_files import is_system_file
from skillctl.skillfile import SKILL_FILE
from skillctl.sources.git import GitTree

_FOLDER = "040000"


@dataclass(frozen=True)
class FolderVersion:
    path: str
    tree_id: str
    blobs: Mapping[str, str] = field(compare=False)
    """The id of each regular file, by the path that it is installed at."""


class _Change(NamedTuple):
    path: str
    old_mode: str
    mode: str
    old_id: str
    id: str


class History:
    """The commits that lead to a tree's. Only the names of files are fetched at first."""

    def __init__(self, tip: GitTree, folder_names: Collection[str]) -> None:
        """Read the history of the folders with these names. "" stands for the root."""
        self.tip, self._repository = tip, tip.repository
        self.is_whole = self._repository.fetch_history(tip.commit)
        self._sizes = self._repository.object_sizes()
        self._trees = {tip.commit: tip}
        self._versions: dict[tuple[str, str], FolderVersion] = {}
        self._folders_at: dict[str, Mapping[str, FolderVersion]] = {}
        log = self._repository.log(tip.commit, () if "" in folder_names else folder_names)
        for commit, root_id, parent, changes in _commits(log):
            old = self._folders_at.get(parent, {})
            ids = _changed_folders(changes, folder_names)
            if "" in folder_names:
                ids[""] = root_id
            self._folders_at[commit] = self._after(old, ids, changes) if ids else old

    @property
    def versions(self) -> list[FolderVersion]:
        """The folder versions that hold a skill, oldest first."""
        return [version for version in self._versions.values() if SKILL_FILE in version.blobs]

    def versions_at(self, commit: str) -> Collection[FolderVersion]:
        return self._folders_at.get(commit, {}).values()

    def is_at(self, commit: str, version: FolderVersion) -> bool:
        return self._folders_at.get(commit, {}).get(version.path) == version

    def commits_with(self, versions: Iterable[FolderVersion]) -> dict[FolderVersion, str]:
        """A commit for each version: the tip if possible, else one that many versions share.

        Each further commit in a lock costs `sync` and `update` a fetch.
        """
        chosen = dict.fromkeys(self.versions_at(self.tip.commit), self.tip.commit)
        having = {
            version: [
                commit
                for commit, folders in self._folders_at.items()
                if folders.get(version.path) is version
            ]
            for version in versions
            if version not in chosen
        }
        age = {commit: number for number, commit in enumerate(self._folders_at)}
        while having:
            counts = Counter(commit for commits in having.values() for commit in commits)
            *_, best = max((count, age[commit], commit) for commit, count in counts.items())
            chosen |= {version: best for version, commits in having.items() if best in commits}
            having = {version: having[version] for version in having if version not in chosen}
        return chosen

    def tree_at(self, commit: str) -> GitTree:
        if commit not in self._trees:
            self._trees[commit] = GitTree(self.tip.source, self._repository, commit)
        return self._trees[commit]

    def prefetch(self, blob_ids: Iterable[str]) -> None:
        """Get files that are about to be read, in one request."""
        if missing := set(blob_ids) - self._sizes.keys():
            self._repository.fetch_blobs(sorted(missing), self.tip.commit)
            self._sizes = self._repository.object_sizes()

    def read(self, blob_id: str, most_bytes: int) -> bytes:
        """A prefetched file's bytes. Empty if the file is too large, or the server held it back."""
        size = self._sizes.get(blob_id)
        is_readable = size is not None and size <= most_bytes
        return self._repository.read_blob(blob_id, size or 0) if is_readable else b""

    def _after(
        self, old: Mapping[str, FolderVersion], ids: Mapping[str, str], changes: list[_Change]
    ) -> dict[str, FolderVersion]:
        """The folders after a commit, from those of its first parent."""
        folders = {path: version for path, version in old.items() if path not in ids}
        inside: dict[str, list[_Change]] = {path: [] for path in ids}
        for change in changes:
            for above in ("", *steps_to(change.path)[:-1]):
                if above in inside:
                    inside[above].append(change)
        for path, tree_id in ids.items():
            if tree_id and (path, tree_id) not in self._versions:
                blobs, prefix = dict(old[path].blobs if path in old else {}), join(path, "")
                for change in inside[path]:
                    file = composed(change.path.removeprefix(prefix))
                    if change.mode.startswith("100") and not is_system_file(file):
                        blobs[file] = change.id
                    elif change.old_mode.startswith("100"):
                        blobs.pop(file, None)
                self._versions[path, tree_id] = FolderVersion(path, tree_id, blobs)
            if tree_id:
                folders[path] = self._versions[path, tree_id]
        return folders


def _changed_folders(changes: Iterable[_Change], names: Collection[str]) -> dict[str, str]:
    """The new tree id of each changed folder, by path; "" for a deleted folder."""
    return {
        change.path: change.id if change.mode == _FOLDER else ""
        for change in changes
        if _FOLDER in (change.old_mode, change.mode) and change.path.rpartition("/")[2] in names
    }


def _commits(log: str) -> Iterator[tuple[str, str, str, list[_Change]]]:
    """Each commit's id, its root tree's id, its first parent's id, and its changes."""
    commits: list[tuple[str, list[_Change]]] = []
    words = iter(log.split("\0"))
    for word in filter(None, map(str.strip, words)):
        if word.startswith(":"):
            commits[-1][1].append(_Change(next(words), *word[1:].split(" ")[:4]))
        else:
            commits.append((word, []))
    for heading, changes in commits:
        commit, root_id, parent, *_ = (*heading.split(" "), "")
        yield commit, root_id, parent, changes

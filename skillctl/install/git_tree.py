"""A commit as a tree of files, whose contents arrive when they are wanted."""

import os
from collections.abc import Iterable, Iterator, Mapping
from itertools import islice

from skillctl.errors import SkillctlError
from skillctl.install import limits
from skillctl.install.blobs import Blob, Blobs
from skillctl.install.git import pipes
from skillctl.install.remote import Remote
from skillctl.install.tree import REGULAR, Kind, Tree, is_below, join
from skillctl.skillfile import SKILL_FILE

_KINDS = {
    "040000": Kind.FOLDER,
    "100755": Kind.EXECUTABLE,
    "120000": Kind.LINK,
    "160000": Kind.SUBMODULE,
}
_LONGEST_LINK = 4096


class GitTree(Tree):
    def __init__(self, remote: Remote) -> None:
        self.source, self.commit = remote.source, remote.commit
        self._remote = remote
        self._folders: dict[str, dict[str, Kind]] = {"": {}}
        self._ids: dict[str, str] = {}
        self._links: list[str] = []
        self._blobs = Blobs(remote.git)
        self._sizes = remote.sizes(meanwhile=[self._list])

    def close(self) -> None:
        self._blobs.close()

    def children(self, folder: str) -> Mapping[str, Kind]:
        return self._folders.get(folder, {})

    def link_target(self, path: str) -> str:
        self._fetch(self._links if self._ids[path] not in self._sizes else ())
        return os.fsdecode(self.read(path)) if self.size(path) <= _LONGEST_LINK else "/"

    def size(self, path: str) -> int:
        if self._ids[path] not in self._sizes:
            self._fetch([path])
        return self._sizes[self._ids[path]]

    def identity(self, path: str) -> str:
        return self._ids[path]

    def read(self, path: str) -> bytes:
        return self._blobs.read(self._blob(path))

    def expect(self, paths: Iterable[str]) -> None:
        paths = list(paths)
        self._fetch(paths)
        self._blobs.expect(map(self._blob, paths))

    def expect_search(
        self, folders: Iterable[str], paths: Iterable[str] = (), *, whole: bool = False
    ) -> None:
        folders = set(folders)

        def is_searched(path: str) -> bool:
            return any(is_below(path, folder) for folder in folders)

        skills = [f for f, names in self._folders.items() if SKILL_FILE in names and is_searched(f)]
        named = (*(join(folder, SKILL_FILE) for folder in skills), *paths)
        wanted = [*filter(is_searched, self._links), *filter(self._ids.__contains__, named)]
        # A whole skill's files come along, which saves a request, unless they pass the limit.
        taken = [folder for folder in skills if whole and folder in folders]
        rest = list(islice(self._files_below(taken), limits.SKILL_FILES + 1))
        self.expect([*wanted, *(sorted(rest) if len(rest) <= limits.SKILL_FILES else ())])

    def _files_below(self, folders: Iterable[str]) -> Iterator[str]:
        ahead = list(folders)
        while ahead:
            folder = ahead.pop()
            for name, kind in self.children(folder).items():
                if kind is Kind.FOLDER:
                    ahead.append(join(folder, name))
                elif kind in REGULAR:
                    yield join(folder, name)

    def _blob(self, path: str) -> Blob:
        return Blob(self._ids[path], self.size(path))

    def _fetch(self, paths: Iterable[str]) -> None:
        missing = {blob for path in paths if (blob := self._ids[path]) not in self._sizes}
        if not missing:
            return
        self.close()
        self._remote.fetch_blobs(sorted(missing))
        self._sizes = self._remote.sizes()
        if not missing <= self._sizes.keys():
            raise self._remote.git.failure(b"the server held back some of the files")

    def _list(self) -> None:
        for record in self._listing().split("\0")[:-1]:
            self._enter(record)

    def _listing(self) -> str:
        with self._remote.git.start("ls-tree", "-r", "-t", "-z", self._remote.commit) as process:
            _, out, err = pipes(process)
            # A few nested objects can stand for billions of files.
            listing = out.read(limits.LISTING_BYTES + 1)
            if len(listing) > limits.LISTING_BYTES:
                most = f"{limits.LISTING_BYTES >> 20} MiB"
                message = f"the file names in {self.source} pass the limit of {most}"
                raise SkillctlError("limit", message, "add the skill from a folder instead")
            said = err.read()
            if process.wait():
                raise self._remote.git.failure(said)
        return os.fsdecode(listing)

    def _enter(self, record: str) -> None:
        details, _, path = record.partition("\t")
        mode, _, blob = details.split(" ")
        folder, _, name = path.rpartition("/")
        while folder not in self._folders:  # A forged name with slashes in it.
            folder, _, above = folder.rpartition("/")
            name = f"{above}/{name}"
        kind = _KINDS.get(mode, Kind.FILE)
        if kind is Kind.FOLDER:
            self._folders.setdefault(path, {})
        if name.lower() != ".git":
            self._folders[folder][name] = kind
        if kind not in (Kind.FOLDER, Kind.SUBMODULE):
            self._ids[path] = blob
        if kind is Kind.LINK:
            self._links.append(path)

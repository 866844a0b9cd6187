"""The project as a commit of all its work would have it, in a temporary folder."""

import stat
import tempfile
from collections.abc import Iterable, Iterator
from contextlib import contextmanager, suppress
from functools import cache, cached_property
from pathlib import Path

from skillctl import fs
from skillctl.catalog.revision import (
    EXECUTABLE,
    LINK,
    SUBMODULE,
    CommittedFile,
    Revision,
    ask_offline,
    committed_link,
)
from skillctl.catalog.snapshot import Snapshot
from skillctl.files.walk import is_generated

_PLAIN = "100644"
_ON_DISK = ""
"""Used in place of an object's id, for a file that is read from the disk."""


class WorkingTree(Revision):
    """The tracked files as the disk has them, and the untracked ones that git does not ignore."""

    @cached_property
    def files(self) -> dict[str, CommittedFile]:
        others = ask_offline(self._top, "ls-files", "-z", "--others", "--exclude-standard")
        paths = (path for path in others.split("\0")[:-1] if not is_generated(path))
        known = {path: CommittedFile(_PLAIN, _ON_DISK) for path in paths}
        found = {}
        for record in ask_offline(self._top, "ls-files", "-z", "--stage", "-t").split("\0")[:-1]:
            details, _, path = record.partition("\t")
            tag, mode, id_, _ = details.split(" ")
            known[path] = CommittedFile(mode, id_)
            if tag == "S" or mode == SUBMODULE:  # A sparse checkout has left it out.
                found[path] = known[path]
        is_real = cache(lambda folder: fs.real_path(folder) == folder)
        for path, file in known.items():
            with suppress(OSError):
                if is_real((self._top / path).parent) and (now := self._mode(path, file.mode)):
                    found[path] = CommittedFile(now, _ON_DISK)
        return found

    def read(self, paths: Iterable[str]) -> Iterator[tuple[str, bytes]]:
        stored = []
        for path in paths:
            if self.files[path].id != _ON_DISK:
                stored.append(path)
            elif (file := self._top / path).is_symlink():
                yield path, committed_link(file)
            else:
                yield path, file.read_bytes()
        yield from super().read(stored)

    def _mode(self, path: str, recorded: str) -> str | None:
        """The mode that git would record. None for what is neither a file nor a link."""
        mode = (self._top / path).lstat().st_mode
        if not stat.S_ISREG(mode):
            return LINK if stat.S_ISLNK(mode) else None
        if not self._keeps_modes or (recorded == LINK and not self._checks_out_links):
            return recorded
        return EXECUTABLE if mode & stat.S_IXUSR else _PLAIN

    @cached_property
    def _keeps_modes(self) -> bool:
        setting = ("config", "--type=bool", "--default=true", "core.fileMode")
        return ask_offline(self._top, *setting).strip() == "true"


@contextmanager
def working_tree(now: Snapshot, base: Revision) -> Iterator[WorkingTree]:
    with tempfile.TemporaryDirectory(prefix="skillctl-", ignore_cleanup_errors=True) as scratch:
        root = Path(scratch).resolve() / base.root.name
        root.mkdir()
        yield WorkingTree(now, base.commit, root)

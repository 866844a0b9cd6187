"""Asking a server for as little as it allows: one commit's names, then only the wanted files."""

import re
import tempfile
from collections.abc import Sequence
from dataclasses import replace

from skillctl.errors import SkillctlError, did_you_mean
from skillctl.install.folders import delete_folder
from skillctl.install.git import REMOTE, Git, GitFailed, Jobs
from skillctl.install.source import Source, at_ref, skill_folder

_MAYBE_COMMIT = re.compile(r"[0-9a-fA-F]{7,64}")
_NO_SUCH_REF = re.compile(r"couldn't find remote ref|not our ref|unadvertised object|Cannot obtain")
_OTHER_HASH = re.compile(r"mismatched algorithms|'s object format|bad revision '[0-9a-f]{64}'")
_EVERY_REF = ("+refs/heads/*:refs/heads/*", "+refs/tags/*:refs/tags/*")
_NAMES_ONLY = "--filter=blob:none"


class Remote:
    """One commit of a source, fetched into a scratch repository."""

    def __init__(self, git: Git, meanwhile: Jobs = ()) -> None:
        self.git = git
        self._meanwhile = iter(meanwhile)
        self._hash = "sha1"  # Named, because the user's git may have another default.
        self._create()
        self.source = self._split_page(git.source) if git.source.page else git.source
        ref = self.source.ref or "HEAD"
        try:
            self.commit = self._fetch_commit(ref, _NAMES_ONLY)
        except GitFailed as error:
            if not _OTHER_HASH.search(error.said):
                raise
            self._hash = "sha256"
            self._start_again()
            self.commit = self._fetch_commit(ref, _NAMES_ONLY)

    def sizes(self, meanwhile: Jobs = ()) -> dict[str, int]:
        """The size of every object that has arrived, by id."""
        fields = "--batch-check=%(objectname) %(objectsize)"
        command = ("cat-file", fields, "--batch-all-objects", "--unordered", "--buffer")
        words = self.git.run(*command, meanwhile=meanwhile).split()
        return dict(zip(words[::2], map(int, words[1::2]), strict=True))

    def fetch_blobs(self, ids: Sequence[str]) -> None:
        try:
            # Negotiating would tell the server that we have the commit, and so all of its files.
            silent = ("-c", "fetch.negotiationAlgorithm=noop")
            # To write FETCH_HEAD, git would unpack every file once more.
            options = (_NAMES_ONLY, "--no-write-fetch-head", "--stdin")
            with tempfile.TemporaryFile() as wanted:
                wanted.write("".join(f"{blob}\n" for blob in ids).encode())
                wanted.seek(0)
                self.git.run(*silent, *_fetch(*options), stdin=wanted, meanwhile=self._meanwhile)
        except GitFailed as error:
            if not _NO_SUCH_REF.search(error.said):
                raise
            # This server filters, but hands out no single files.
            self._start_again()
            self._fetch_commit(self.commit)

    def _create(self) -> None:
        self.git.run("init", "--quiet", "--bare", "--template=", f"--object-format={self._hash}")

    def _start_again(self) -> None:
        """Forget all, for in a partial repository git would go on asking for single objects."""
        delete_folder(self.git.folder)
        self.git.folder.mkdir(mode=0o700)
        self._create()

    def _fetch_commit(self, ref: str, *options: str, shallow: bool = True) -> str:
        try:
            depth = ["--depth=1"] if shallow else []
            self.git.run(*_fetch(*depth, *options), ref, meanwhile=self._meanwhile)
            return self._commit_of("FETCH_HEAD")
        except GitFailed as error:
            if shallow and "does not support shallow" in error.said:  # A server of plain files.
                self._start_again()
                return self._fetch_commit(ref, shallow=False)
            if not _NO_SUCH_REF.search(error.said):
                raise
        if _MAYBE_COMMIT.fullmatch(ref):
            # A short id, or a server that hands out only its tips: the history has to come.
            # It comes unfiltered, since this may be a server of plain files too.
            self._start_again()
            self.git.run(*_fetch(), *_EVERY_REF)
            if any(found.startswith(ref.lower()) for found in self.sizes()):
                return self._commit_of(ref)
        raise self._unknown_ref(ref, self._ref_names())

    def _commit_of(self, name: str) -> str:
        return self.git.run("rev-parse", "--verify", f"{name}^{{commit}}").strip()

    def _ref_names(self) -> list[str]:
        listing = self.git.run("ls-remote", "--heads", "--tags", "--refs", REMOTE)
        return [line.split("/", 2)[2] for line in listing.splitlines()]

    def _split_page(self, source: Source) -> Source:
        """Cut `REF/path` after the longest branch or tag that it starts with."""
        parts = re.sub(r"^refs/(heads|tags)/", "", source.page or "").split("/")
        names = set(self._ref_names()) if len(parts) > 1 else set()
        cut = next((n for n in range(len(parts), 0, -1) if "/".join(parts[:n]) in names), 1)
        split = replace(source, page=None, path=skill_folder("/".join(parts[cut:])))
        return split if source.ref else at_ref(split, "/".join(parts[:cut]))

    def _unknown_ref(self, ref: str, names: Sequence[str]) -> SkillctlError:
        source = self.git.source
        if not names:
            hint = "check the address, and that its commits were pushed"
            return SkillctlError("empty-source", f"{source} is an empty repository", hint)
        hint = did_you_mean(ref, names) or f"its refs include {', '.join(names[:5])}"
        what = "default branch" if ref == "HEAD" else f"branch, tag or commit {ref}"
        return SkillctlError("unknown-ref", f"{source} has no {what}", hint)


def _fetch(*options: str) -> tuple[str, ...]:
    return ("fetch", "--quiet", "--no-tags", "--no-recurse-submodules", *options, "--", REMOTE)

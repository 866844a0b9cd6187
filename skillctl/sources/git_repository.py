"""A temporary git repository that asks a server for as little as it allows."""

import os
import re
import subprocess
import tempfile
from collections.abc import Collection, Iterable, Iterator, Mapping, Sequence
from contextlib import ExitStack, closing, contextmanager, suppress
from pathlib import Path

from skillctl import limits
from skillctl.errors import SkillctlError, did_you_mean
from skillctl.files.walk import read_regular
from skillctl.fs import decode_name
from skillctl.git import (
    GitError,
    GitTimeout,
    Mode,
    cause_in,
    fetching,
    git_program,
    run_git,
    running_git,
)
from skillctl.local_git import settings_for_folder
from skillctl.shell import Command, Hint
from skillctl.sources.base import Fetcher, Source
from skillctl.sources.policy import POLICY
from skillctl.state.lock import RefKind
from skillctl.web.credentials import public_text, require_whole

GIT_HOSTS = r"(?:www\.)?(?:github\.com|gitlab\.com|bitbucket\.org|codeberg\.org)"
"""A pattern for the hosts where HOST/OWNER/NAME is always a repository."""
HEADS, TAGS = "refs/heads/", "refs/tags/"

_HTTPS = re.compile(r"https://(?:www\.)?([\w.-]+)/([\w.-]+(?:/[\w.-]+)+?)(?:\.git)?")
_SSH_SECONDS = 15.0
_REMOTE = "skillctl-source"
_FETCHED = "refs/fetched/"
_SHA256_DIGITS = 64
_MOST_PATHSPECS = 100
"""git matches every file against every pathspec, and a command line has a greatest length."""
_NAMES_ONLY = "--filter=blob:none"
_EVERY_REF = ("+refs/heads/*:refs/heads/*", "+refs/tags/*:refs/tags/*")
MAYBE_COMMIT = re.compile(r"[0-9a-fA-F]{7,64}")
_NO_SUCH_REF = re.compile(r"couldn't find remote ref|not our ref|unadvertised object|Cannot obtain")
_LOST_OBJECTS = re.compile(r"pack-objects died|repository corruption")
_OTHER_HASH = re.compile(r"mismatched algorithms|'s object format|bad revision '[0-9a-f]{64}'")
_REDIRECTED = re.compile(r"returned error: 30[1278]")
_OTHER_OWNER = re.compile(r"dubious ownership in repository at '(.+)'")
_DENIED = re.compile(
    r"could not read (Username|Password)|Authentication failed|Permission denied \(|"
    r"returned error: 40[13]|Host key verification failed"
)
# A host also says this of a private repository, if the login may not see it.
_NOT_FOUND = re.compile(r"repository ('.*' )?not found|project .* could not be found", re.I)


class GitFailed(SkillctlError):
    """git ran and refused. `stderr` is its own text, without credentials."""

    def __init__(self, source: Source, stderr: str, unread_settings: Sequence[str] = ()) -> None:
        self.stderr = stderr = public_text(stderr)
        cause = cause_in(stderr)
        files = ", ".join(unread_settings)
        aside = files and f"; git reads {files} only in a repository that matches its includeIf"
        code, hint = "unreachable", f"check the address and the network{aside}"
        if "Host key verification failed" in stderr:
            code, hint = "no-access", "connect to the host once with ssh, and check its key"
        elif _DENIED.search(stderr):
            code, cause = "no-access", f"it is private, or does not exist ({cause})"
            hint = _login_hint(source, aside)
        elif _NOT_FOUND.search(stderr):
            hint = _login_hint(source, aside)
        elif repository := _OTHER_OWNER.search(stderr):
            trust = Command("git", "config", "--global", "--add", "safe.directory", repository[1])
            code, hint = "no-access", Hint("another user owns it; if you trust them, run ", trust)
        elif re.search(r"No space left|File too large|quota exceeded", stderr):
            code, hint = "io", f"free some space in {tempfile.gettempdir()}"
        super().__init__(code, f"cannot fetch {source}: {cause}", hint)


class _Redirected(GitFailed):
    def __init__(self, source: Source, stderr: str, rule: str) -> None:
        super().__init__(source, stderr)
        self.code, self.hint = POLICY, "give the address that the repository has moved to"
        self.message = f"{source} redirects, and git follows no redirect under {rule}"


@contextmanager
def scratch_repository(source: Source, fetcher: Fetcher) -> Iterator["ScratchRepository"]:
    require_whole(source.address)
    fetcher.progress(f"Fetching {source}")
    with (
        tempfile.TemporaryDirectory(prefix="skillctl-", ignore_cleanup_errors=True) as scratch,
        closing(ScratchRepository(scratch, source, fetcher)) as repository,
    ):
        yield repository


class ScratchRepository:
    """A bare repository below `scratch`. With no checkout, no filter runs and no byte changes."""

    def __init__(self, scratch: str, source: Source, fetcher: Fetcher) -> None:
        self._scratch, self._source, self._fetcher = scratch, source, fetcher
        _require_git(source)
        self.policy = fetcher.policy
        self.policy.require_address(source.address)
        self._hash = "sha1"  # Named, because the user's git may have another default.
        # Settings under `includeIf` apply to a clone in the current folder, but git would not apply
        # them to a temporary one.
        self._folder_settings = settings_for_folder(os.curdir)
        self._running = ExitStack()
        self._history_tip: str | None = None
        self._refspecs = ""
        self.fetched_kind: RefKind | None = None
        """Whether the ref that `fetch_commit` got is a branch or a tag."""
        self._reader: subprocess.Popen[bytes] | None = None
        self._url = source.address
        # If an ssh key may work, it is tried before anyone is asked for a password.
        self._ssh_url = _as_ssh(source.address, hosts=GIT_HOSTS)
        self._start_empty()

    def fetch_commit(self, ref: str) -> str:
        """Fetch a ref's commit, without its files if the server can do that. Returns its id."""
        try:
            return self._fetch_ref(ref, _NAMES_ONLY)
        except GitFailed as error:
            if not _OTHER_HASH.search(error.stderr):
                raise
        self._hash = "sha256"
        self._start_empty()
        return self._fetch_ref(ref, _NAMES_ONLY)

    def _kind_in_fetch_head(self) -> RefKind | None:
        note = read_regular(Path(self._folder, "FETCH_HEAD")) or b""
        kinds: dict[bytes, RefKind] = {b"tag": "tag", b"branch": "branch"}
        return kinds.get(note.split(b"\t", 2)[-1].partition(b" '")[0])

    def fetch_refs(self, tips: Mapping[str, str]) -> None:
        """Fetch these refs with all their history, and without files if the server can do that."""
        if any(len(commit) == _SHA256_DIGITS for commit in tips.values()):
            self._hash = "sha256"
            self._start_empty()
        self._refspecs = "".join(f"+{ref}:{_FETCHED}{ref}\n" for ref in tips)
        self._run(*_fetch_command(_NAMES_ONLY, "--stdin"), stdin=self._refspecs)

    def commits_before(self, refs: Iterable[str]) -> set[str]:
        """The commits in the history of refs that `fetch_refs` got."""
        names = "".join(f"{_FETCHED}{ref}\n" for ref in refs)
        return set(self._run("rev-list", "--stdin", stdin=names).split())

    def fetch_history(self, commit: str) -> bool:
        """Fetch the commits before a fetched one, without their files if the server can do that.

        Returns whether all came. A server that has lost old objects gives what it still can.
        """
        self.close()
        self._history_tip = commit
        shallow = os.path.join(self._folder, "shallow")
        for depth in ("--unshallow", "--deepen=256", "--deepen=32", "--deepen=4", "--deepen=1"):
            try:
                while os.path.exists(shallow) and (before := Path(shallow).read_bytes()):
                    self._run(*_fetch_command(depth, _NAMES_ONLY), commit)
                    if os.path.exists(shallow) and Path(shallow).read_bytes() == before:
                        return False  # The server's own copy is shallow.
            except GitFailed as error:
                if not _LOST_OBJECTS.search(error.stderr):
                    raise
        return not os.path.exists(shallow)

    def fetch_blobs(self, blob_ids: Sequence[str], commit: str) -> None:
        self.close()
        # Negotiating would tell the server that we have the commit, and so all of its files.
        no_negotiation = ("-c", "fetch.negotiationAlgorithm=noop")
        command = _fetch_command(_NAMES_ONLY, "--no-write-fetch-head", "--stdin")
        try:
            self._run(*no_negotiation, *command, stdin="".join(f"{id_}\n" for id_ in blob_ids))
        except GitFailed as error:
            if not _NO_SUCH_REF.search(error.stderr):
                raise
            # This server filters, but hands out no single files.
            self._start_empty()
            if self._refspecs:
                self._run(*_fetch_command("--stdin"), stdin=self._refspecs)
            else:
                self._fetch_ref(self._history_tip or commit, shallow=not self._history_tip)

    def fetch_large_file(self, pointer: bytes) -> bytes:
        """Fetch a Git LFS file.

        With no checkout there is no `.lfsconfig`, so git-lfs asks the source's own server.
        """
        try:
            return self._output("lfs", "smudge", stdin=pointer)
        except GitFailed as error:
            if "'lfs' is not a git command" in error.stderr:
                raise SkillctlError("no-git", "git-lfs is not installed", "install it") from None
            raise

    def refs(self) -> list[str]:
        """The server's branches and tags, as refs/heads/NAME and refs/tags/NAME."""
        listing = self._run("ls-remote", "--heads", "--tags", "--refs", _REMOTE)
        return [line.partition("\t")[2] for line in listing.splitlines()]

    def tips(self) -> dict[str, str]:
        """The commit of HEAD and of each branch and tag on the server, by the ref's full name."""
        listing = self._run("ls-remote", _REMOTE, "HEAD", f"{HEADS}*", f"{TAGS}*")
        # An annotated tag's commit follows its own id, as NAME^{}.
        lines = (line.removesuffix("^{}").partition("\t") for line in listing.splitlines())
        return {ref: id_ for id_, _, ref in lines if ref == "HEAD" or ref.startswith((HEADS, TAGS))}

    def ref_names(self) -> list[str]:
        return [ref.split("/", 2)[2] for ref in self.refs()]

    def list_files(self, commit: str) -> Iterator[tuple[str, str, str]]:
        """The mode, id and path of everything in a commit, each folder before its contents."""
        for record in self._listing("ls-tree", "-r", "-t", "-z", commit).split("\0")[:-1]:
            details, _, path = record.partition("\t")
            mode, _, object_id = details.split(" ")
            yield mode, object_id, path

    def log(self, commit: str, folder_names: Collection[str]) -> str:
        """Each commit, oldest first, with at least what it changes in the folders of these names.

        With no names it lists every change.
        Every option is spelled out, since the user's settings could change its default.
        """
        order = ("--topo-order", "--reverse", "--full-history", "--sparse", "--no-follow")
        changes = ("--raw", "-t", "--root", "--diff-merges=first-parent", "--no-renames")
        form = ("-z", "--format=%H %T %P", "--no-abbrev", "--no-color", "--no-show-signature")
        names = sorted(folder_names) if len(folder_names) <= _MOST_PATHSPECS else ()
        escaped = (re.sub(r"[*?[\\]", r"\\\g<0>", name) for name in names)
        paths = (f":(glob)**/{name}/**" for name in escaped)
        return self._listing("log", *order, *changes, *form, commit, "--", *paths)

    def object_sizes(self) -> dict[str, int]:
        """The size of every object that has been fetched, by id."""
        fields = "--batch-check=%(objectname) %(objectsize)"
        listing = self._run("cat-file", fields, "--batch-all-objects", "--unordered", "--buffer")
        return {id_: int(size) for id_, size in map(str.split, listing.splitlines())}

    def read_blob(self, blob_id: str, size: int) -> bytes:
        # Read a fetched file through `git cat-file`. GitPython's own reader refuses SHA-256 ids.
        if self._reader is None:
            reader = running_git(self._mode, self._folder, "cat-file", "--batch")
            self._reader = self._running.enter_context(reader)
        requests, replies = self._reader.stdin, self._reader.stdout
        assert requests and replies  # noqa: PT018
        with suppress(OSError):  # git has died, which the missing reply shows.
            requests.write(f"{blob_id}\n".encode())
            requests.flush()
        if replies.readline() == f"{blob_id} blob {size}\n".encode():
            data = replies.read(size)
            if replies.read(1) == b"\n":
                return data
        self.close()  # So that the next file is not read from the middle of this one.
        raise GitFailed(self._source, f"its object {blob_id} is damaged")

    def close(self) -> None:
        """End the git that `read_blob` keeps running."""
        self._reader = None
        with suppress(OSError):  # Its pipe may be broken, which Windows reports as EINVAL.
            self._running.close()

    def _start_empty(self) -> None:
        """Move to a new repository. In a partial one, git would go on asking for single objects."""
        self._folder = tempfile.mkdtemp(dir=self._scratch)
        self._run("init", "--quiet", "--bare", "--template=", f"--object-format={self._hash}")

    @property
    def _mode(self) -> Mode:
        interactive = self._fetcher.interactive and not self._ssh_url
        return self._mode_for(self._url, self._fetcher.timeout, interactive=interactive)

    def _mode_for(self, url: str, seconds: float, *, interactive: bool) -> Mode:
        return fetching(
            self._folder,
            *(f"include.path={file}" for file, applies in self._folder_settings.items() if applies),
            # The URL is a setting of each run only, so that its password never reaches the disk.
            f"remote.{_REMOTE}.url={url}",
            # git cannot be told which redirects the policy would allow.
            *(["http.followRedirects=false"] if self.policy.sources_rule else []),
            seconds=seconds,
            interactive=interactive,
        )

    def _finds_another_login(self) -> bool:
        """Whether to retry after a refusal over https: with ssh if that works, or else letting git
        ask for a password.
        """
        url, self._ssh_url = self._ssh_url, None
        if url is None:
            return False
        mode = self._mode_for(url, min(self._fetcher.timeout, _SSH_SECONDS), interactive=False)
        try:
            run_git(mode, self._folder, "ls-remote", _REMOTE, "HEAD")
        except GitError:
            return self._fetcher.interactive
        self._url = url
        return True

    def _fetch_ref(self, ref: str, *options: str, shallow: bool = True) -> str:
        try:
            depth = ["--depth=1"] if shallow else []
            self._run(*_fetch_command(*depth, *options), ref)
            self.fetched_kind = self._kind_in_fetch_head()
            return self._commit_id("FETCH_HEAD")
        except GitFailed as error:
            if shallow and "does not support shallow" in error.stderr:  # A server of plain files.
                self._start_empty()
                return self._fetch_ref(ref, shallow=False)
            if not _NO_SUCH_REF.search(error.stderr):
                raise
        if MAYBE_COMMIT.fullmatch(ref):
            # The id is short, or the server hands out only its tips, so fetch the whole history. No
            # filter is used, since a server of plain files supports none.
            self._start_empty()
            self._run(*_fetch_command(), *_EVERY_REF)
            if any(object_id.startswith(ref.lower()) for object_id in self.object_sizes()):
                return self._commit_id(ref)
        raise _unknown_ref(self._source, ref, self.ref_names())

    def _listing(self, *args: str) -> str:
        with running_git(self._mode, self._folder, *args) as process:
            assert process.stdout and process.stderr  # noqa: PT018
            # A few nested objects can stand for billions of files.
            listing = process.stdout.read(limits.LISTING_BYTES + 1)
            if len(listing) > limits.LISTING_BYTES:
                most = f"{limits.LISTING_BYTES >> 20} MiB"
                message = f"the file names in {self._source} pass the limit of {most}"
                raise SkillctlError("limit", message, "add the skill from a folder instead")
            stderr = process.stderr.read()
            if process.wait():
                raise GitFailed(self._source, stderr.decode(errors="replace"))
        return decode_name(listing)

    def _commit_id(self, name: str) -> str:
        return self._run("rev-parse", "--verify", f"{name}^{{commit}}").strip()

    def _run(self, *args: str, stdin: str = "") -> str:
        return decode_name(self._output(*args, stdin=stdin.encode()))

    def _output(self, *args: str, stdin: bytes) -> bytes:
        try:
            return run_git(self._mode, self._folder, *args, stdin=stdin)
        except GitTimeout:
            message = (
                f"cannot fetch {self._source}: git passed the limit of {self._mode.seconds:g} s"
            )
            hint = "try again, or allow more seconds with SKILLCTL_GIT_TIMEOUT"
            raise SkillctlError("timeout", message, hint) from None
        except GitError as error:
            is_refused = _DENIED.search(error.stderr) or _NOT_FOUND.search(error.stderr)
            if is_refused and self._finds_another_login():
                return self._output(*args, stdin=stdin)
            if (rule := self.policy.sources_rule) and _REDIRECTED.search(error.stderr):
                if not self._url.endswith(".git"):
                    self._url += ".git"  # GitLab redirects only to add this.
                    with suppress(GitFailed):
                        return self._output(*args, stdin=stdin)
                raise _Redirected(self._source, error.stderr, rule) from None
            unread = [file for file, applies in self._folder_settings.items() if not applies]
            raise GitFailed(self._source, error.stderr, unread) from None


def _as_ssh(url: str, hosts: str = ".*") -> str | None:
    """The usual ssh address of a repository whose https address has no login or port."""
    found = _HTTPS.fullmatch(url)
    return f"git@{found[1]}:{found[2]}.git" if found and re.fullmatch(hosts, found[1]) else None


def _login_hint(source: Source, aside: str) -> str:
    advice = "check the address; for a private one, set up a git credential helper or ssh key"
    if ssh_url := _as_ssh(source.address):
        advice = (
            "check the address; for a private one, set up a git credential helper, "
            f"or add {ssh_url} with an ssh key"
        )
    return advice + aside


def _require_git(source: Source) -> None:
    if not git_program():
        message = f"git is needed to fetch {source}"
        raise SkillctlError("no-git", message, "install git and put it on PATH")


def _fetch_command(*options: str) -> tuple[str, ...]:
    return ("fetch", "--quiet", "--no-tags", "--no-recurse-submodules", *options, "--", _REMOTE)


def _unknown_ref(source: Source, ref: str, names: Sequence[str]) -> SkillctlError:
    if not names:
        hint = "check the address, and that its commits were pushed"
        return SkillctlError("empty-source", f"{source} is an empty repository", hint)
    hint = did_you_mean(ref, names) or f"its refs include {', '.join(names[:5])}"
    what = "default branch" if ref == "HEAD" else f"branch, tag or commit {ref}"
    if source.hides_ref and ref != "HEAD":
        what = "branch, tag or commit of the name after #"
    return SkillctlError("unknown-ref", f"{source} has no {what}", hint)

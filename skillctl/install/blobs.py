"""The contents of a scratch repository's files, which git unpacks ahead of the reads."""

import sys
from collections import OrderedDict, deque
from collections.abc import Iterable
from contextlib import ExitStack, suppress
from itertools import cycle
from subprocess import Popen
from typing import NamedTuple

from skillctl.install.git import Git, pipes

_KEPT_BYTES = 64 * 1024 * 1024
_PIPE_BYTES = 1024 * 1024
_AHEAD = 48
"""Requests that git has at a time. They fit the smallest pipe, so sending never blocks."""


class Blob(NamedTuple):
    id: str
    size: int


class Blobs:
    """Each file is read twice, to plan and to write, so contents are kept while there is room."""

    def __init__(self, git: Git) -> None:
        self._git = git
        # Unpacking takes git twice as long as hashing takes skillctl.
        self._unpackers = (_Unpacker(git), _Unpacker(git))
        self._turns = cycle(self._unpackers)
        self._coming: OrderedDict[Blob, _Unpacker] = OrderedDict()
        self._to_keep: set[Blob] = set()
        self._kept: dict[Blob, bytes] = {}
        self._room = _KEPT_BYTES

    def expect(self, blobs: Iterable[Blob]) -> None:
        for blob in blobs:
            if blob not in self._to_keep and blob.size <= self._room:
                self._room -= blob.size
                self._to_keep.add(blob)
                self._order(blob)

    def read(self, blob: Blob) -> bytes:
        self.expect([blob])
        if blob in self._kept:
            return self._kept[blob]
        if blob not in self._coming:
            self._order(blob)
        while True:
            # The oldest first, or one git would stand still behind its full pipe.
            arrived, data = next(iter(self._coming.values())).receive()
            del self._coming[arrived]
            if data is not None and arrived in self._to_keep:
                self._kept[arrived] = data
            if arrived == blob:
                break
        if data is None:
            raise self._git.failure(f"its object {blob.id} is damaged".encode())
        return data

    def close(self) -> None:
        """End git. A later read starts it again."""
        for unpacker in self._unpackers:
            unpacker.close()

    def _order(self, blob: Blob) -> None:
        self._coming[blob] = next(self._turns)
        self._coming[blob].order(blob)


class _Unpacker:
    """One git, which answers in the order of the requests."""

    def __init__(self, git: Git) -> None:
        self._git = git
        self._running = ExitStack()
        self._process: Popen[bytes] | None = None
        self._unsent: deque[Blob] = deque()
        self._sent: deque[Blob] = deque()

    def order(self, blob: Blob) -> None:
        self._unsent.append(blob)
        self._send()

    def receive(self) -> tuple[Blob, bytes | None]:
        """The next blob in line. A damaged one has no contents, and stops no other."""
        _, answers, _ = pipes(self._send())
        blob = self._sent.popleft()
        if answers.readline() == f"{blob.id} blob {blob.size}\n".encode():
            data = answers.read(blob.size)
            if answers.read(1) == b"\n":
                return blob, data
        self.close()
        return blob, None

    def close(self) -> None:
        self._running.close()
        self._process = None
        self._unsent.extendleft(reversed(self._sent))
        self._sent.clear()

    def _send(self) -> "Popen[bytes]":
        if self._process is None:
            self._process = self._running.enter_context(self._git.start("cat-file", "--batch"))
            _widen(pipes(self._process)[1].fileno())
        requests, _, _ = pipes(self._process)
        with suppress(BrokenPipeError):  # git has died, which its missing answer will show.
            while self._unsent and len(self._sent) < _AHEAD:
                self._sent.append(self._unsent.popleft())
                requests.write(f"{self._sent[-1].id}\n".encode())
            requests.flush()
        return self._process


def _widen(pipe: int) -> None:
    """Let git get further ahead, if the system allows it."""
    if sys.platform == "linux":
        import fcntl

        with suppress(OSError):
            fcntl.fcntl(pipe, fcntl.F_SETPIPE_SZ, _PIPE_BYTES)

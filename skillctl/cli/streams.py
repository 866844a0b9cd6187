"""The three standard streams, made to behave alike on every system."""

import errno
import io
import os
import sys
from typing import TYPE_CHECKING, TextIO

if TYPE_CHECKING:
    from _typeshed import ReadableBuffer


def prepare_streams() -> None:
    """Output is UTF-8 with LF line ends, whatever the locale."""
    # Python makes a closed stream None. These two are optional, so empty ones replace them.
    sys.stdin = sys.stdin or io.StringIO()
    sys.stderr = sys.stderr or open(os.devnull, "w", encoding="utf-8")  # noqa: SIM115
    for stream in (sys.stdout, sys.stderr):
        if isinstance(stream, io.TextIOWrapper):
            stream.reconfigure(encoding="utf-8", errors="backslashreplace", newline="\n")


def replace_redirected_streams() -> None:
    """Give the process streams on which Windows reports NUL and closed pipes as POSIX does."""
    sys.stdin, sys.stdout, sys.stderr = map(_replaced, (sys.stdin, sys.stdout, sys.stderr))


def _replaced(stream: TextIO) -> TextIO:
    buffer = getattr(stream, "buffer", None)
    # On Windows, a console has a class of its own.
    if not isinstance(getattr(buffer, "raw", buffer), io.FileIO):
        return stream
    raw = _Redirected(stream.fileno(), "w" if stream.writable() else "r", closefd=False)
    if stream.writable():
        return io.TextIOWrapper(io.BufferedWriter(raw), "utf-8", line_buffering=True)
    return io.TextIOWrapper(io.BufferedReader(raw), "utf-8")


class _Redirected(io.FileIO):
    """A pipe, a file or NUL."""

    def isatty(self) -> bool:
        """Never a terminal, although Windows says that NUL is one."""
        return False

    def write(self, data: "ReadableBuffer", /) -> int:
        try:
            return super().write(data)
        except OSError as error:
            if error.errno == errno.EINVAL:  # Windows' answer once the pipe's reader has gone.
                raise BrokenPipeError(errno.EPIPE, os.strerror(errno.EPIPE)) from None
            raise

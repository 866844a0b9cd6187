"""Share a long list of jobs with other processes, one for each spare core.

This process goes through the list from its start, and the workers from its end. It never waits for
a worker: what none has delivered, it does itself. So a worker that starts late, fails or is killed
changes neither the results nor the first error.

`multiprocessing` is not used. On Windows and macOS its workers import from the current folder,
which may be a stranger's repository.
"""

import gc
import os
import pickle
import subprocess
import sys
import threading
from collections.abc import Callable, Iterator, Sequence
from contextlib import ExitStack, contextmanager, suppress
from typing import Any, TypeVar

T = TypeVar("T")
R = TypeVar("R")

JOBS_PER_WORKER = 200
"""A worker takes about as long to start as 200 small skills take to check."""
_MOST_WORKERS = 7
_BATCH = 8
_PROGRAM = f"import sys; sys.path[:] = sys.argv[1:]; from {__name__} import serve; serve()"


@contextmanager
def shared_map(job: Callable[[T], R], items: Sequence[T]) -> Iterator[Iterator[R]]:
    """The same results as `map`. The job, the items and the results must be fit to pickle."""
    count = min(len(items) // JOBS_PER_WORKER, spare_cores(), _MOST_WORKERS)
    done: dict[int, R] = {}
    with ExitStack() as stack:
        if count:
            work = pickle.dumps((job, items))
            for number in range(count):
                share = pickle.dumps(range(len(items) - 1 - number, -1, -count))
                with suppress(OSError):  # The system may allow no further process.
                    stack.enter_context(_worker(work + share, done))
        yield (done.pop(n) if n in done else job(item) for n, item in enumerate(items))


def spare_cores() -> int:
    if sys.platform == "linux":  # A container may be allowed few of the machine's cores.
        return len(os.sched_getaffinity(0)) - 1
    return (os.cpu_count() or 1) - 1


@contextmanager
def _worker(request: bytes, done: dict[int, Any]) -> Iterator[None]:
    """A process whose results arrive in `done` until the block ends."""
    command = [sys.executable, "-I", f"-Xutf8={sys.flags.utf8_mode}", "-c", _PROGRAM, *sys.path]
    pipe = subprocess.PIPE
    process = subprocess.Popen(command, stdin=pipe, stdout=pipe, stderr=subprocess.DEVNULL)
    try:
        threading.Thread(target=_exchange, args=(process, request, done), daemon=True).start()
        yield
    finally:
        process.kill()
        process.wait()


def _exchange(process: "subprocess.Popen[bytes]", request: bytes, done: dict[int, Any]) -> None:
    assert process.stdin
    assert process.stdout
    with suppress(Exception), process.stdout:  # A worker that is killed leaves half a message.
        with process.stdin:
            process.stdin.write(request)
        while True:
            done.update(pickle.load(process.stdout))


def serve() -> None:
    """A worker's program. If the process that started it is gone, its next write ends it."""
    gc.set_threshold(1_000_000)  # As in the main program.
    job, items = pickle.load(sys.stdin.buffer)
    share = pickle.load(sys.stdin.buffer)
    for start in range(0, len(share), _BATCH):
        results = {n: job(items[n]) for n in share[start : start + _BATCH]}
        sys.stdout.buffer.write(pickle.dumps(results))
        sys.stdout.buffer.flush()

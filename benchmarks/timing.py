"""Run whole processes in turn, so that a drift in the machine's speed hits them all alike."""

import os
import shutil
import statistics
import subprocess
import sys
import tempfile
import time
from collections.abc import Callable, Mapping, Sequence
from dataclasses import dataclass, field
from pathlib import Path

SKILLCTL = str(Path(sys.executable).with_name("skillctl"))
QUIET = {
    "GH_TELEMETRY": "0",
    "GH_NO_UPDATE_NOTIFIER": "1",
    "AGNIX_TELEMETRY": "0",
    "DISABLE_TELEMETRY": "1",
    "DO_NOT_TRACK": "1",
    "NO_UPDATE_NOTIFIER": "1",
}


@dataclass(frozen=True)
class Job:
    command: Sequence[str]
    cwd: Path
    variables: Mapping[str, str] = field(default_factory=dict)
    prepare: Callable[[], object] | None = None
    """Runs before each timed run, off the clock."""
    exit_codes: tuple[int, ...] = (0,)


@dataclass(frozen=True)
class Timing:
    seconds: float
    megabytes: float
    cpu_seconds: float


def peer(name: str) -> str | None:
    found = shutil.which(name, path=str(Path(sys.executable).parent)) or shutil.which(name)
    if not found:
        print(f"{name} is not on PATH, so there is no ratio to it", file=sys.stderr)
    return found


def measure(jobs: Mapping[str, Job], home: Path, rounds: int) -> dict[str, Timing]:
    """Each job's median times and highest peak memory, after a round that warms caches."""
    runs = [{name: run(job, home) for name, job in jobs.items()} for _ in range(rounds + 1)][1:]
    return {name: median_of([timings[name] for timings in runs]) for name in jobs}


def median_of(runs: Sequence[Timing]) -> Timing:
    return Timing(
        statistics.median(one.seconds for one in runs),
        max(one.megabytes for one in runs),
        statistics.median(one.cpu_seconds for one in runs),
    )


def run(job: Job, home: Path) -> Timing:
    if job.prepare:
        job.prepare()
    variables = {"HOME": str(home), "PATH": os.environ["PATH"], **QUIET, **job.variables}
    with tempfile.TemporaryFile() as output:
        streams = {"stdin": subprocess.DEVNULL, "stdout": output, "stderr": output}
        start = time.perf_counter()
        process = subprocess.Popen(job.command, cwd=job.cwd, env=variables, **streams)
        _, status, usage = os.wait4(process.pid, 0)
        seconds = time.perf_counter() - start
        process.returncode = os.waitstatus_to_exitcode(status)
        if process.returncode not in job.exit_codes:
            output.seek(0)
            sys.exit(f"{' '.join(job.command)[:200]} failed:\n{output.read().decode()[-2000:]}")
    # Linux counts this in KiB, macOS in bytes.
    megabytes = usage.ru_maxrss * (1 if sys.platform == "darwin" else 1024) / 1e6
    return Timing(seconds, megabytes, usage.ru_utime + usage.ru_stime)


def print_table(timings: Mapping[str, Timing], title: str, beside: str) -> None:
    """A Markdown table, with each time also as a ratio to that of the job named `beside`."""
    print(f"\n| {title} | Seconds | × {beside} | CPU seconds | Peak MB |\n|---|---|---|---|---|")
    for name, timing in timings.items():
        ratio = f"{timing.seconds / timings[beside].seconds:.2f}" if beside in timings else "–"
        used = f"{timing.cpu_seconds:.3f} | {timing.megabytes:.0f}"
        print(f"| {name} | {timing.seconds:.3f} | {ratio} | {used} |", flush=True)

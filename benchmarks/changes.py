"""Time each change to many skills beside its `undo`, and beside another release."""

import argparse
import shutil
import subprocess
import tempfile
from collections.abc import Mapping
from pathlib import Path

from benchmarks.generate import make_project, make_repository, skill_name, write_skill
from benchmarks.timing import SKILLCTL, Job, Timing, measure, run

CHANGES = ("add", "remove", "update", "tidy", "on --only", "off")


def commit(repository: Path) -> None:
    git = ["git", "-C", str(repository), "-c", "user.name=x", "-c", "user.email=x@example.com"]
    subprocess.run([*git, "add", "--all"], check=True)
    subprocess.run([*git, "-c", "gc.auto=0", "commit", "--quiet", "-m", "Skills"], check=True)


def set_up(change: str, program: str, scratch: Path, count: int) -> Job:
    """A project that `program` itself has set up. Each run of the job starts from a fresh copy."""
    live, saved, source = scratch / "live", scratch / "saved", scratch / "source"
    project, home = make_project(live / "project", live / "home", 0), live / "home"

    def job(*words: str) -> Job:
        return Job([program, *words], project, {"HOME": str(home)}, prepare=start_again)

    def start_again() -> None:
        if saved.exists():
            shutil.rmtree(live)
            shutil.copytree(saved, live, symlinks=True)

    add = job("add", source.as_uri(), "--project", "--yes")
    if change == "tidy":
        for number in range(count):
            write_skill(project / ".claude/skills", number)
            write_skill(project / ".gemini/skills", number)
    else:
        commit(make_repository(source, "skills", count))
        if change != "add":
            run(add, home)
    if change == "update":
        for file in source.glob("skills/*/SKILL.md"):
            file.write_bytes(file.read_bytes() + b"One more line.\n")
        commit(source)
    shutil.copytree(live, saved, symlinks=True)
    return {
        "add": add,
        "remove": job("remove", "*", "--yes"),
        "update": job("update", "--yes"),
        "tidy": job("tidy", "--project", "--yes"),
        "on --only": job("on", "--only", skill_name(0)),
        "off": job("off", skill_name(0)),
    }[change]


def time_change(change: str, count: int, rounds: int, release: str | None) -> dict[str, Timing]:
    with tempfile.TemporaryDirectory() as folder:
        scratch = Path(folder).resolve()
        ours = set_up(change, SKILLCTL, scratch / "ours", count)
        jobs = {"change": ours, "undo": Job([SKILLCTL, "undo", "--yes"], ours.cwd, ours.variables)}
        if release:
            jobs["release"] = set_up(change, release, scratch / "release", count)
        return measure(jobs, scratch, rounds)


def print_row(title: str, timings: Mapping[str, Timing]) -> None:
    times = (timings.get(name) for name in ("change", "undo", "release"))
    cells = (f"{time.cpu_seconds:.2f} ({time.seconds:.2f})" if time else "–" for time in times)
    print(f"| `{title}` | {' | '.join(cells)} |", flush=True)


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--only", nargs="*", choices=CHANGES, default=CHANGES, metavar="CHANGE")
    parser.add_argument("--skills", type=int, default=1000, metavar="N")
    parser.add_argument("--rounds", type=int, default=3)
    parser.add_argument("--release", metavar="PROGRAM", help="another skillctl to time beside it")
    options = parser.parse_args()
    print("\n| CPU seconds (wall) | The change | Its `undo` | Other release |\n|---|---|---|---|")
    for change in options.only:
        print_row(change, time_change(change, options.skills, options.rounds, options.release))


if __name__ == "__main__":
    main()

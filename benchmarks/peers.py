"""Time `list`, `doctor` and `add` beside the programs that people would otherwise use."""

import argparse
import shutil
import tempfile
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path

from benchmarks.generate import make_project, make_repository
from benchmarks.timing import SKILLCTL, Job, Timing, measure, peer


@contextmanager
def scratch_folder() -> Iterator[Path]:
    with tempfile.TemporaryDirectory() as folder:
        Path(folder, "home").mkdir()
        yield Path(folder).resolve()


def time_list(count: int, rounds: int) -> dict[str, Timing]:
    with scratch_folder() as scratch:
        project = make_project(scratch / "project", scratch / "home", count)
        jobs = {"skillctl": Job([SKILLCTL, "list"], project)}
        if gh := peer("gh"):
            jobs["`gh skill list`"] = Job([gh, "skill", "list"], project)
        return measure(jobs, scratch / "home", rounds)


def time_doctor(skills: int | Path, rounds: int) -> dict[str, Timing]:
    with scratch_folder() as scratch:
        is_real = isinstance(skills, Path)
        tree = skills if is_real else make_repository(scratch / "tree", "skills", skills)
        jobs = {"skillctl": Job([SKILLCTL, "doctor"], tree, exit_codes=(0, 1))}
        if agnix := peer("agnix"):
            jobs["agnix"] = Job([agnix, "--max-files", "0", "."], tree, exit_codes=(0, 1))
        return measure(jobs, scratch / "home", rounds)


def time_add(checkout: Path, rounds: int) -> dict[str, Timing]:
    # Over file://, git really transfers a local repository instead of linking to it.
    # openskills takes an address for a git URL only if it ends in .git.
    url = (checkout / ".git").resolve().as_uri()
    with scratch_folder() as scratch:
        home = scratch / "home"

        def fresh_home() -> None:
            shutil.rmtree(home)
            (home / ".claude").mkdir(parents=True)

        jobs = {"skillctl": Job([SKILLCTL, "add", url], home, prepare=fresh_home)}
        for title, name, *words in (
            ("openskills", "openskills", "install", url, "--yes", "--global"),
            ("`npx skills`", "skills", "add", url, "--yes", "--global", "--agent", "codex"),
        ):
            if program := peer(name):
                jobs[title] = Job([program, *words], home, prepare=fresh_home)
        return measure(jobs, home, rounds)


def print_rows(title: str, timings: dict[str, Timing]) -> None:
    ours = timings.pop("skillctl").seconds
    for name, theirs in timings.items():
        times = f"{ours:.2f} | {name} | {theirs.seconds:.2f} | {ours / theirs.seconds:.2f}"
        print(f"| {title} | {times} |", flush=True)
    if not timings:
        print(f"| {title} | {ours:.2f} | – | – | – |", flush=True)


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    sizes = {"type": int, "nargs": "*", "metavar": "N"}
    checkouts = {"type": Path, "nargs": "*", "default": [], "metavar": "CHECKOUT"}
    parser.add_argument("--list", default=[20, 1000], help="list N generated skills", **sizes)
    parser.add_argument("--doctor", default=[1000], help="check N generated skills", **sizes)
    parser.add_argument("--check", help="check these repositories too", **checkouts)
    parser.add_argument("--add", help="install these repositories", **checkouts)
    parser.add_argument("--rounds", type=int, default=11)
    options = parser.parse_args()
    print("| Seconds | skillctl | Peer | Its time | Ratio |\n|---|---:|---|---:|---:|")
    for count in options.list:
        print_rows(f"`list`, {count:,} skills", time_list(count, options.rounds))
    for count in options.doctor:
        print_rows(f"`doctor`, {count:,} skills", time_doctor(count, options.rounds))
    for checkout in options.check:
        print_rows(f"`doctor`, {checkout.name}", time_doctor(checkout.resolve(), options.rounds))
    for checkout in options.add:
        print_rows(f"`add`, {checkout.name}", time_add(checkout, options.rounds))


if __name__ == "__main__":
    main()

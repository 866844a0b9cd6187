"""Time every command at several sizes, with every agent detected and half of the skills off.

One round takes a new project through all the commands, each in the state that the one before it
left. A command that fails ends the benchmark.
"""

import argparse
import json
import shutil
import subprocess
import sys
import tempfile
from collections.abc import Iterator
from pathlib import Path

from benchmarks.generate import commit, detect_every_agent, make_repository
from benchmarks.timing import SKILLCTL, Job, Timing, median_of, run

Timings = dict[str, Timing]
FINDS_FAULTS = (0, 1)
"""The exit codes of a command that may object to a real skill, or to an outdated one."""


class Project:
    """A new project, its home folder and a git source, in which the commands are timed."""

    def __init__(self, scratch: Path, skills: int | Path) -> None:
        self.home, self.source = scratch / "home", scratch / "source"
        self.root = make_repository(scratch / "project", "", 0)
        if isinstance(skills, Path):
            subprocess.run(["git", "clone", "--quiet", skills, self.source], check=True)
        else:
            commit(make_repository(self.source, "skills", skills))
        detect_every_agent(self.home, self.root)

    def job(self, *words: str | Path, exit_codes: tuple[int, ...] = (0,)) -> Job:
        return Job([SKILLCTL, *map(str, words)], self.root, exit_codes=exit_codes)

    def client(self, *words: str) -> Job:
        return Job([sys.executable, str(Path(__file__).with_name("clients.py")), *words], self.root)

    def locked(self) -> dict[str, dict[str, str]]:
        return json.loads((self.root / ".skillctl/lock.json").read_bytes())["skills"]


def append_line(skill: Path) -> None:
    with (skill / "SKILL.md").open("ab") as file:
        file.write(b"\nOne more line.\n")


def reading(project: Project, name: str) -> Iterator[tuple[str, Job]]:
    job = project.job
    yield "list", job("list")
    yield "list --json", job("list", "--json")
    yield "show", job("show", name)
    yield "search", job("search", "write", "a", "report")
    yield "agents", job("agents")
    yield "usage", job("usage")
    yield "doctor", job("doctor", exit_codes=FINDS_FAULTS)
    yield "prompt", job("prompt")
    yield "use", job("use", name)
    words = {"COMP_WORDS": f"skillctl show {name[0]}", "COMP_CWORD": "2"}
    yield "Tab", Job([SKILLCTL], project.root, {"_SKILLCTL_COMPLETE": "complete_bash", **words})
    for client in ("serve", "ui", "library"):
        yield client, project.client(client, name)
    yield "sync --check", job("sync", "--check")
    yield "sync --check --verify", job("sync", "--check", "--verify")


def editing(project: Project, name: str) -> Iterator[tuple[str, Job]]:
    job, folder = project.job, project.root / ".agents/skills" / name
    commit(project.root)
    append_line(folder)
    yield "diff", job("diff", exit_codes=FINDS_FAULTS)
    yield "diff --base", job("diff", "--base", "HEAD")
    yield "doctor --base", job("doctor", "--base", "HEAD", exit_codes=FINDS_FAULTS)
    yield "patch", job("patch", name)
    yield "new", job("new", "one-more", "--project")
    # A real skill may break the specification, and `pack` would refuse it.
    yield "pack", job("pack", folder.with_name("one-more"), "--output", project.home / "packed.zip")


def switching(project: Project, name: str) -> Iterator[tuple[str, Job]]:
    job = project.job
    yield "off", job("off", name)
    yield "on", job("on", name)
    yield "reset", job("reset", name)
    yield "on --only", job("on", "--only", name)
    yield "undo of on --only", job("undo", "--yes")
    yield "off --to-fit --dry-run", job("off", "--to-fit", "--dry-run", exit_codes=FINDS_FAULTS)


def installing(project: Project, names: list[str]) -> Iterator[tuple[str, Job]]:
    """Each of these changes every skill."""
    job, folder = project.job, project.root / ".agents/skills"
    locked = project.locked()
    for name in names[1:]:
        append_line(project.source / locked[name]["path"])
    commit(project.source)
    yield "update --check", job("update", "--check", exit_codes=FINDS_FAULTS)
    yield "update", job("update", "--yes")
    yield "undo of update", job("undo", "--yes")
    shutil.rmtree(folder)
    yield "sync", job("sync", "--yes")
    yield "remove", job("remove", "*", "--yes")
    yield "restore", job("restore", "*", "--yes")
    shutil.rmtree(project.root / ".skillctl")
    shutil.copytree(folder, project.root / ".gemini/skills")
    yield "tidy", job("tidy", "--project", "--yes")
    yield "adopt", job("adopt", "--from", project.source.as_uri(), "--project", "--yes")


def every_command(project: Project) -> Iterator[tuple[str, Job]]:
    source = project.source.as_uri()
    yield "add --list", project.job("add", source, "--list")
    yield "add", project.job("add", source, "--project", "--yes", exit_codes=FINDS_FAULTS)
    names = sorted(project.locked())
    yield "off, half", project.job("off", *names[1::2])
    for commands in (reading, editing, switching):
        yield from commands(project, names[0])
    yield from installing(project, names)


def one_round(skills: int | Path, last: str | None) -> Timings:
    timings = {}
    with tempfile.TemporaryDirectory() as scratch:
        project = Project(Path(scratch).resolve(), skills)
        for title, job in every_command(project):
            timings[title] = run(job, project.home)
            print(skills, title, timings[title], file=sys.stderr)
            if title == last:
                break
    return timings


def time_all(skills: int | Path, rounds: int, last: str | None) -> Timings:
    runs = [one_round(skills, last) for _ in range(rounds)]
    return {title: median_of([timings[title] for timings in runs]) for title in runs[0]}


def growth(title: str, by_count: dict[int, Timings]) -> str:
    """The time and the memory for the most skills, as multiples of those for the next most."""
    *_, few, many = (timings[title] for timings in by_count.values())
    return f"{many.seconds / few.seconds:.1f}, {many.megabytes / few.megabytes:.1f}"


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--skills", type=int, nargs="*", default=[20, 1000, 10_000], metavar="N")
    parser.add_argument("--real", type=Path, nargs="*", default=[], metavar="CHECKOUT")
    parser.add_argument("--rounds", type=int, default=3)
    parser.add_argument("--until", metavar="COMMAND", help="end each round after this row")
    options = parser.parse_args()
    by_count = {count: time_all(count, options.rounds, options.until) for count in options.skills}
    columns = {f"{count:,}": timings for count, timings in by_count.items()}
    for checkout in options.real:
        columns[checkout.name] = time_all(checkout.resolve(), options.rounds, options.until)
    heads = [*columns, *(["Growth: time, memory"] if len(by_count) > 1 else [])]
    print(f"| Seconds (peak MB) | {' | '.join(heads)} |\n|---|{'---:|' * len(heads)}")
    for title in next(iter(columns.values())):
        cells = [f"{t[title].seconds:.2f} ({t[title].megabytes:.0f})" for t in columns.values()]
        cells += [growth(title, by_count)] if len(by_count) > 1 else []
        print(f"| `{title}` | {' | '.join(cells)} |")


if __name__ == "__main__":
    main()

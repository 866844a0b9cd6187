"""Time `doctor --base` beside a whole run, with one skill of many changed."""

import argparse
import subprocess
import tempfile
from collections.abc import Callable
from functools import partial
from pathlib import Path

from benchmarks.generate import make_project, make_repository, skill_name
from benchmarks.timing import SKILLCTL, Job, measure, print_table

EDITS: dict[str, Callable[[str], str]] = {
    "a line added": lambda text: text + "Then stop.\n",
    "a broken link added": lambda text: text + "Read [this](references/missing.md).\n",
    "the description changed": lambda text: text.replace("Use when", "Use only when"),
}


def commit_all(project: Path) -> None:
    git = ["git", "-c", "user.name=bench", "-c", "user.email=bench@example.invalid"]
    for command in (["add", "--all"], ["commit", "--quiet", "--message=skills"]):
        subprocess.run([*git, "-c", "gc.auto=0", *command], cwd=project, check=True)


def compare(title: str, project: Path, skills: str, home: Path, rounds: int) -> None:
    commit_all(project)
    file = project / skills / skill_name(0) / "SKILL.md"
    text = file.read_text(encoding="utf-8")
    jobs = {"doctor": Job([SKILLCTL, "doctor"], project)}
    for name, edit in EDITS.items():
        write = partial(file.write_text, edit(text), encoding="utf-8")
        jobs[f"--base, {name}"] = Job([SKILLCTL, "doctor", "--base", "HEAD"], project, {}, write)
    print_table(measure(jobs, home, rounds), title, "doctor")


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--skills", type=int, default=1000, metavar="N")
    parser.add_argument("--rounds", type=int, default=9)
    options = parser.parse_args()
    with tempfile.TemporaryDirectory() as temporary:
        scratch, count = Path(temporary).resolve(), options.skills
        (home := scratch / "home").mkdir()
        published = make_repository(scratch / "published", "skills", count)
        compare(f"{count:,} published skills", published, "skills", home, options.rounds)
        installed = make_project(scratch / "installed", home, count)
        compare(f"{count:,} installed skills", installed, ".agents/skills", home, options.rounds)


if __name__ == "__main__":
    main()

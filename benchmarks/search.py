"""Measure `search`: how it ranks on a repository's own questions, and its time beside `list`."""

import argparse
import json
import tempfile
from collections.abc import Iterator
from pathlib import Path

from benchmarks.generate import make_project
from benchmarks.timing import SKILLCTL, Job, measure
from skillctl.search.ranking import Ranking, SkillText
from skillctl.skillfile.reader import read_skill

REQUEST = "build a chart from the report table and check the release summary"


def questions(checkout: Path, names: set[str]) -> Iterator[tuple[str, str]]:
    """Each question with its expected skill, unless it gives that name away."""
    for file in sorted(checkout.glob("skills/*/evals/evals.json")):
        document = json.loads(file.read_bytes())
        if isinstance(document, dict):
            document = document.get("evals") or document.get("cases", [])
        for case in document:
            question = case.get("question") or case.get("prompt")
            expected = case.get("expected_skill")
            if question and expected in names and expected not in question.lower():
                yield question, expected


def print_accuracy(checkout: Path) -> None:
    skills = [read_skill(str(file)) for file in sorted(checkout.glob("skills/*/SKILL.md"))]
    with Ranking(
        [SkillText(skill.name, skill.description, skill.body) for skill in skills]
    ) as ranking:
        answers = [
            (expected, [skills[position].name for position, _ in ranking.closest(question, 5)])
            for question, expected in questions(checkout, {skill.name for skill in skills})
        ]
    first = sum(expected in names[:1] for expected, names in answers) / len(answers)
    five = sum(expected in names for expected, names in answers) / len(answers)
    print(f"{len(skills)} skills, {len(answers)} questions: {first:.1%} first, {five:.1%} in five")


def print_times(count: int, rounds: int) -> None:
    with tempfile.TemporaryDirectory() as scratch:
        home = Path(scratch).resolve() / "home"
        project = make_project(home.parent / "project", home, count)
        jobs = {
            "list": Job([SKILLCTL, "list"], project),
            "search": Job([SKILLCTL, "search", REQUEST], project),
        }
        listing, search = (timing.cpu_seconds for timing in measure(jobs, home, rounds).values())
    print(f"{count:,} skills: search takes {search:.2f} s of CPU, {search / listing:.2f} × list")


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("checkout", type=Path, nargs="?", help="a clone of NVIDIA/skills")
    parser.add_argument("--skills", type=int, default=1000)
    parser.add_argument("--rounds", type=int, default=11)
    options = parser.parse_args()
    if options.checkout:
        print_accuracy(options.checkout)
    if options.rounds:
        print_times(options.skills, options.rounds)


if __name__ == "__main__":
    main()

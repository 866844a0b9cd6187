"""Measure `search`: how it ranks on a repository's own questions."""

import argparse
import json
from collections.abc import Iterator
from pathlib import Path

from skillctl.search.ranking import Ranking, SkillText
from skillctl.skillfile.reader import read_skill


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


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("checkout", type=Path, help="a clone of NVIDIA/skills")
    print_accuracy(parser.parse_args().checkout)


if __name__ == "__main__":
    main()

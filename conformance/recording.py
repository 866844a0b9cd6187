"""A real program's answers to its scenarios, kept for the ordinary tests to replay."""

import hashlib
import json
from collections.abc import Collection, Mapping
from functools import cache
from pathlib import Path
from typing import NamedTuple

from conformance.driver import Driver, Listing, Loaded
from conformance.scenario import Scenario

FOLDER = Path(__file__).parent / "recorded"


class Answer(NamedTuple):
    fingerprint: str
    listing: Listing
    installed: Mapping[str, str] = {}
    """The files that the scenario's commands wrote, with `$ROOT` for the sandbox."""


def fingerprint(driver: Driver, scenario: Scenario, written: Mapping[str, str]) -> str:
    """Changes with all that the program was shown, the settings that `off` wrote included."""
    variables = {**driver.variables, **scenario.variables}
    steps = scenario.commands, scenario.after_commands, scenario.touches, scenario.headless
    shown = (
        *(sorted(scenario.tree(driver).items()), scenario.start, variables, dict(written)),
        *filter(None, (*steps, sorted(scenario.built_in))),
    )
    return hashlib.sha256(ascii((driver.version, shown)).encode()).hexdigest()[:12]


@cache
def load(agent: str) -> Mapping[str, Answer]:
    """By scenario."""
    file = FOLDER / f"{agent}.jsonl"
    answers = {}
    for row in map(json.loads, file.read_bytes().splitlines() if file.exists() else ()):
        if isinstance(row, dict):
            answer = answers[row["scenario"]] = Answer(
                row["fingerprint"], {}, row.get("installed", {})
            )
        else:
            answer.listing[row[0]] = Loaded(*row[1:])
    return answers


def save(agent: str, answers: Mapping[str, Answer], scenarios: Collection[str]) -> None:
    """Add the answers, and drop those whose scenario is gone: a heading, then a line a skill."""
    rows: list[object] = []
    for name, answer in sorted({**load(agent), **answers}.items()):
        if name in scenarios:
            installed = {"installed": answer.installed} if answer.installed else {}
            rows.append({"scenario": name, "fingerprint": answer.fingerprint, **installed})
            rows.extend([path, *skill] for path, skill in sorted(answer.listing.items()))
    (FOLDER / f"{agent}.jsonl").write_bytes("".join(json.dumps(r) + "\n" for r in rows).encode())
    load.cache_clear()

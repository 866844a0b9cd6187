"""Put one setup before skillctl and a program, before and after `off`."""

import json
import re
import shutil
import sys
from collections import Counter
from collections.abc import Callable, Iterator, Mapping
from pathlib import Path
from typing import Any, NamedTuple

from conformance import check, recording
from conformance.driver import Driver
from conformance.sandbox import Sandbox, temporary_root
from conformance.scenario import Off
from conformance.setups import offers
from conformance.setups.generate import driver_for, generate
from conformance.setups.layout import Dice
from conformance.setups.offers import Offer

RECORDED = recording.FOLDER / "setups.jsonl"


class Answers(NamedTuple):
    """What the real program did with one setup."""

    fingerprint: str
    """Changes with all that the program was shown, the settings that `off` wrote included."""
    installed: Mapping[str, str]
    before: list[Offer]
    after: list[Offer]


class Outcome(NamedTuple):
    off: Off
    answers: Answers
    problems: list[str]


def ask(seed: int, root: Path, modules: Path) -> Outcome:
    """Build the setup in `root`, and compare with the program that is installed in `modules`."""
    driver, scenario = driver_for(seed), generate(seed)
    box = scenario.build(driver, root)
    installed = check.run_commands(driver, scenario, box, modules)

    def request() -> list[Offer]:
        # A program writes files of its own, which a replay would lack. They are taken back.
        with temporary_root() as spare:
            shutil.copytree(root, spare / "root", symlinks=True)
            try:
                return sorted(offers.READERS[driver.id].read(box, modules))
            finally:
                shutil.rmtree(root)
                shutil.move(spare / "root", root)

    return _compare(seed, box, installed, request, _skillctl)


def replay(seed: int, box: Sandbox, answers: Answers, skillctl: check.Skillctl) -> Outcome:
    """The same with recorded answers, in a sandbox where the setup is built."""
    box.build(answers.installed)
    requests = iter((answers.before, answers.after))
    return _compare(seed, box, answers.installed, lambda: next(requests), skillctl)


def _compare(
    seed: int,
    box: Sandbox,
    installed: Mapping[str, str],
    request: Callable[[], list[Offer]],
    skillctl: check.Skillctl,
) -> Outcome:
    driver = driver_for(seed)
    agent = f"--agent={driver.id}"
    before = request()
    listed = skillctl(box, "list", agent)
    problems = list(_differences("before off", driver, box, listed, before))
    off, files = _choose_off(seed, box, listed, before), check.read_files(box)
    report = skillctl(box, "off", off.name, f"--{off.scope}", agent)
    written = check.written_since(box, files)
    after = request()
    problems += _differences("after off", driver, box, skillctl(box, "list", agent), after)
    if error := report.get("error"):
        # It may refuse a plugin's skill, and it must leave a damaged settings file alone.
        may_refuse = ":" in off.name or listed.get("warnings") or off.name not in _names(before)
        if written or not may_refuse:
            problems.append(f"off failed: {error['message']}")
    else:
        by_chance = offers.sent_by_chance(driver.id, listed) - {off.name}
        names = (_names(offered) - by_chance for offered in (before, after))
        problems += _off_problems(driver, off, report, *names)
    shown = recording.fingerprint(driver, generate(seed), written)
    return Outcome(off, Answers(shown, installed, before, after), problems)


def _choose_off(seed: int, box: Sandbox, listed: Any, offered: list[Offer]) -> Off:
    """A skill that `list` shows and that the program really offers, if there is any."""
    dice = Dice(f"off {seed}")
    shown = {skill["name"] for skill in listed.get("skills", ())}
    names = sorted(shown & _names(offered)) or [dice.name()]
    in_project = box.start != "home" and dice.chance(50)
    return Off(dice.choice(names), "project" if in_project else "global")


def _differences(
    when: str, driver: Driver, box: Sandbox, report: Any, real: list[Offer]
) -> Iterator[str]:
    if "error" in report:
        yield f"{when}, list failed: {report['error']['message']}"
        return
    sent, expected = Counter(real), Counter(offers.predicted(driver.id, box, report, real))
    yield from (f"{when}, offered but not predicted: {offer}" for offer in sent - expected)
    yield from (f"{when}, predicted but not offered: {offer}" for offer in expected - sent)


def _off_problems(
    driver: Driver, off: Off, report: Any, before: set[str], after: set[str]
) -> Iterator[str]:
    """`off` hides the skill or says why it cannot, and it names any other skill that it costs."""
    results = [skill["agents"].get(driver.id, {}) for skill in report["skills"]]
    if off.name in after and not any(result.get("reason") for result in results):
        yield f"{off.name} is still offered, and off gave no reason: {results}"
    reasons = " ".join(result.get("reason") or "" for result in results)
    named = {off.name, *(skill["name"] for skill in report["skills"])}
    named |= set(re.split(r"[,;]? ", reasons))
    yield from (f"off also hid {name}" for name in sorted(before - after - named))
    yield from (f"off brought in {name}" for name in sorted(after - before - named))


def _names(offered: list[Offer]) -> set[str]:
    return {offer.name for offer in offered}


def _skillctl(box: Sandbox, *arguments: str) -> Any:
    """A command that fails prints JSON too."""
    command = [sys.executable, "-m", "skillctl", *arguments, "--json"]
    return json.loads(box.run(["sh", "-c", '"$@" || [ $? = 1 ]', "sh", *command], {}))


def load() -> dict[int, Answers]:
    rows = map(json.loads, RECORDED.read_bytes().splitlines())
    return {
        row["seed"]: Answers(
            row["fingerprint"],
            row["installed"],
            *([Offer(*offer) for offer in row[when]] for when in ("before", "after")),
        )
        for row in rows
    }


def save(answers: Mapping[int, Answers]) -> None:
    rows = ({"seed": seed, **answer._asdict()} for seed, answer in sorted(answers.items()))
    RECORDED.write_bytes("".join(json.dumps(row) + "\n" for row in rows).encode())

"""Put one scenario before skillctl and an agent, whose answer may be live or recorded."""

import re
from collections.abc import Callable, Iterator, Mapping
from dataclasses import dataclass
from pathlib import Path
from typing import Any

from conformance import product
from conformance.driver import BUILT_IN, Driver, Listing
from conformance.recording import Answer, fingerprint
from conformance.sandbox import Sandbox, temporary_root
from conformance.scenario import Scenario

Skillctl = Callable[..., Any]
"""Given a sandbox and arguments, runs skillctl there and returns its JSON."""

_TIME = re.compile(r"\d{4}-\d\d-\d\dT[\d:.]+")


@dataclass(frozen=True)
class Trial:
    """A scenario that is ready for the agent: built, with its commands and its `off` done."""

    driver: Driver
    scenario: Scenario
    box: Sandbox
    before: Mapping[str, bytes]
    written: Mapping[str, str]
    """The agent's settings files that `off` wrote, with `$ROOT` for the sandbox."""
    off_report: Any

    @property
    def fingerprint(self) -> str:
        return fingerprint(self.driver, self.scenario, self.written)


def run_commands(driver: Driver, scenario: Scenario, box: Sandbox, modules: Path) -> dict[str, str]:
    """Run the scenario's commands, and return the files that replay them."""
    if not scenario.commands:
        return {}
    assert driver.run
    for command in scenario.commands:
        driver.run(box, modules, [box.expand(word) for word in command.split()])
    files = sorted(p for glob in driver.installed_files for p in box.root.glob(glob) if p.is_file())
    texts = {file.relative_to(box.root).as_posix(): file.read_text("utf-8") for file in files}
    return {
        path: box.contract(_TIME.sub("2026-01-01T00:00:00", text)) for path, text in texts.items()
    }


def prepare(
    driver: Driver, scenario: Scenario, box: Sandbox, skillctl: Skillctl = product.skillctl
) -> Trial:
    box.build(scenario.after_commands)
    if not (off := scenario.off):
        return Trial(driver, scenario, box, {}, {}, None)
    before = read_files(box)
    report = skillctl(box, "off", off.name, f"--{off.scope}", f"--agent={driver.id}")
    return Trial(driver, scenario, box, before, written_since(box, before), report)


def written_since(box: Sandbox, before: Mapping[str, bytes]) -> dict[str, str]:
    return {
        path: box.contract(data.decode())
        for path, data in sorted(read_files(box).items())
        if before.get(path) != data
    }


def answer(driver: Driver, scenario: Scenario, modules: Path) -> Answer:
    """Ask the program that is installed in `modules`."""
    with temporary_root() as root:
        box = scenario.build(driver, root)
        installed = run_commands(driver, scenario, box, modules)
        trial = prepare(driver, scenario, box)
        return Answer(trial.fingerprint, driver.ask(box, modules), installed)


def problems(
    trial: Trial, ask: Callable[[], Listing], skillctl: Skillctl = product.skillctl
) -> Iterator[str]:
    # skillctl goes first, since the real programs write files of their own.
    report = skillctl(trial.box, "list", "--agent", trial.driver.id)
    real = ask()
    found = product.differences(trial.driver, trial.box, report, real)
    known = trial.scenario.known_differences
    yield from (f"{path}: {how}" for path, how in found.items() if path not in known)
    yield from (f"{path} differs no more" for path in known if path not in found)
    for name, expected in trial.scenario.built_in.items():
        if (BUILT_IN + name in real) != expected:
            yield f"the built-in {name} is {'not ' * expected}offered"
    if trial.scenario.off:
        yield from _off_problems(trial, real)
        yield from _reset_problems(trial, skillctl)


def _off_problems(trial: Trial, real: Listing) -> Iterator[str]:
    """The skill is hidden and its neighbour is not; with no setting, `off` must say so."""
    off = trial.scenario.off
    assert off
    offered = {s.name for path, s in real.items() if s.enabled and not path.startswith(BUILT_IN)}
    if not any(name.rpartition(":")[2] == "neighbour" for name in offered):
        yield "after off, the skill's neighbour is not offered"
    if off.scope in trial.driver.off_scopes:
        if off.name in offered:
            yield f"after off, {off.name} is still offered"
        return
    if trial.written:
        yield f"there is no setting, yet off wrote {', '.join(trial.written)}"
    result = trial.off_report["skills"][0]["agents"][trial.driver.id]
    if result["verdict"] != "on" or not result["reason"]:
        yield f"there is no setting, yet off reported {result}"


def _reset_problems(trial: Trial, skillctl: Skillctl) -> Iterator[str]:
    off = trial.scenario.off
    assert off
    skillctl(trial.box, "reset", off.name, f"--{off.scope}", f"--agent={trial.driver.id}")
    for path in trial.written:
        file = trial.box.root / path
        after = file.read_bytes() if file.exists() else None
        if after != trial.before.get(path):
            yield f"after reset, {path} holds {after!r}, not {trial.before.get(path)!r}"


def read_files(box: Sandbox) -> dict[str, bytes]:
    """Every file but skillctl's own."""
    paths = (path for path in box.root.rglob("*") if path.is_file())
    named = ((path.relative_to(box.root).as_posix(), path) for path in paths)
    return {name: path.read_bytes() for name, path in named if "skillctl" not in name}

"""Compare skillctl with the real agent programs (Linux only)."""

import argparse
import sys
from collections.abc import Sequence
from functools import partial
from pathlib import Path

from conformance import check, corpus, install, latest, per_agent, recording, usage
from conformance.driver import Driver
from conformance.drivers import DRIVERS
from conformance.sandbox import ProgramError, temporary_root
from conformance.scenario import Scenario
from conformance.scenarios import scenarios_for
from conformance.setups import command as setups


def main() -> int:
    parser = _parser()
    options = parser.parse_args()
    drivers = [DRIVERS[agent] for agent in options.agent or DRIVERS]
    if options.command == "corpus":
        return not corpus.compare(options.folder, drivers, options.cache, offered=options.offered)
    if options.command == "random":
        agents = [driver.id for driver in drivers]
        return not setups.run(options.seeds, agents, keep=options.keep, record=options.record)
    if options.command == "usage":
        return _check_usage(drivers)
    if options.command == "per-agent":
        return _check_per_agent(drivers)
    known = {name for driver in drivers for name in scenarios_for(driver)}
    if unknown := [name for name in options.names if name not in known]:
        parser.error(f"no scenario {unknown[0]}; there are {', '.join(sorted(known))}")
    failed = False
    for driver in drivers:
        own = scenarios_for(driver)
        if chosen := [own[name] for name in options.names or own if name in own]:
            failed |= options.run(driver, chosen)
    return failed


def _parser() -> argparse.ArgumentParser:
    parser = argparse.ArgumentParser("python -m conformance", description=__doc__)
    shared = argparse.ArgumentParser(add_help=False)
    shared.add_argument("--agent", action="append", choices=DRIVERS, help="all, if not given")
    commands = parser.add_subparsers(dest="command", required=True)
    for name, run, summary in (
        ("check", _check, "put scenarios before the real programs and skillctl, and compare"),
        ("record", _record, "keep the real programs' answers for the tests to replay"),
        ("latest", latest.report, "ask the newest releases, and print what has changed"),
    ):
        command = commands.add_parser(name, parents=[shared], help=summary)
        command.add_argument("names", nargs="*", metavar="SCENARIO")
        command.set_defaults(run=run)
    summary = "have the real programs use skills, and compare skillctl's counts"
    commands.add_parser("usage", parents=[shared], help=summary)
    summary = "give skills to some agents only, and ask the real programs after each command"
    commands.add_parser("per-agent", parents=[shared], help=summary)
    summary = "compare on whole setups that are made from seeds, before and after off"
    command = commands.add_parser("random", parents=[shared], help=summary)
    command.add_argument("--seeds", type=setups.seed_range, default="0..99", metavar="FIRST..LAST")
    command.add_argument("--keep", type=Path, metavar="FOLDER", help="leave each setup in it")
    command.add_argument("--record", action="store_true", help="keep the answers for the tests")
    summary = "measure agreement on a folder of SKILL.md files"
    command = commands.add_parser("corpus", parents=[shared], help=summary)
    command.add_argument("folder", type=Path)
    command.add_argument("--cache", type=Path, help="a folder that keeps the programs' answers")
    command.add_argument(
        "--offered", action="store_true", help="also compare whether the model is told of a skill"
    )
    return parser


def _check(driver: Driver, scenarios: Sequence[Scenario]) -> bool:
    modules = install.pinned(driver)
    failed = False
    for scenario in scenarios:
        with temporary_root() as root:
            box = scenario.build(driver, root)
            ask = partial(driver.ask, box, modules)
            try:
                check.run_commands(driver, scenario, box, modules)
                problems = list(check.problems(check.prepare(driver, scenario, box), ask))
            except ProgramError as error:
                problems = [str(error)]
        failed |= bool(problems)
        heading = f"{'FAIL' if problems else 'ok  '} {driver.id} {scenario.name}"
        print(heading, *problems, sep="\n     ", flush=True)
    return failed


def _check_usage(drivers: Sequence[Driver]) -> bool:
    failed = False
    for driver in filter(usage.is_checked, drivers):
        problems = usage.problems(driver, install.pinned(driver))
        failed |= bool(problems)
        heading = f"{'FAIL' if problems else 'ok  '} {driver.id} usage"
        print(heading, *problems, sep="\n     ", flush=True)
    return failed


def _check_per_agent(drivers: Sequence[Driver]) -> bool:
    failed = False
    for heading, problems in per_agent.check(drivers):
        failed |= bool(problems)
        print(f"{'FAIL' if problems else 'ok  '} {heading}", *problems, sep="\n     ", flush=True)
    return failed


def _record(driver: Driver, scenarios: Sequence[Scenario]) -> bool:
    modules = install.pinned(driver)
    failed = False
    for scenario in scenarios:
        try:
            answer = check.answer(driver, scenario, modules)
        except ProgramError as error:
            failed = True
            print(f"FAIL {driver.id} {scenario.name}: {error}", flush=True)
        else:
            recording.save(driver.id, {scenario.name: answer}, scenarios_for(driver))
            print(f"ok   {driver.id} {scenario.name}", flush=True)
    return failed


if __name__ == "__main__":
    try:
        sys.exit(main())
    except ProgramError as error:
        sys.exit(str(error))

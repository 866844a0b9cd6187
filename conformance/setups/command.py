"""`python -m conformance random`: run a range of seeds, and print a summary."""

import time
from collections import defaultdict
from collections.abc import Collection
from contextlib import nullcontext
from pathlib import Path
from typing import NamedTuple

from conformance import install
from conformance.sandbox import ProgramError, temporary_root
from conformance.setups import compare
from conformance.setups.generate import driver_for, generate


class _Run(NamedTuple):
    seed: int
    agrees: bool
    seconds: float


def seed_range(text: str) -> range:
    """`7` is one seed, and `0..99` is a hundred."""
    first, _, last = text.partition("..")
    if not (seeds := range(int(first), int(last or first) + 1)):
        raise ValueError(text)
    return seeds


def run(seeds: range, agents: Collection[str], *, keep: Path | None, record: bool) -> bool:
    """Whether every setup agrees. One in which a program gives no answer does not."""
    runs: dict[str, list[_Run]] = defaultdict(list)
    answers = compare.load() if record else {}
    for seed in seeds:
        if (driver := driver_for(seed)).id not in agents:
            continue
        modules, started = install.pinned(driver), time.monotonic()
        heading = f"{seed} {driver.id} in {generate(seed).start}"
        with nullcontext(_new_folder(keep, seed)) if keep else temporary_root() as root:
            try:
                off, answers[seed], problems = compare.ask(seed, root, modules)
            except ProgramError as error:
                problems = [str(error)]
            else:
                before, after = len(answers[seed].before), len(answers[seed].after)
                heading += f": {before} offered, {after} after off {off.name} --{off.scope}"
        runs[driver.id].append(_Run(seed, not problems, time.monotonic() - started))
        print(f"{'FAIL' if problems else 'ok  '} {heading}", *problems, sep="\n     ", flush=True)
    if record:
        compare.save(answers)
    return _summarise(runs)


def _new_folder(parent: Path, seed: int) -> Path:
    folder = parent.resolve() / str(seed)
    if folder.exists():
        raise ProgramError(f"{folder} exists; give --keep another folder")
    folder.mkdir(parents=True)
    return folder


def _summarise(runs: dict[str, list[_Run]]) -> bool:
    everything = sorted(run for own in runs.values() for run in own)
    if not everything:
        raise ProgramError("none of these seeds is for one of these agents")
    print()
    for agent, own in {**runs, "all": everything}.items():
        agreed, seconds = sum(run.agrees for run in own), sum(run.seconds for run in own)
        share = f"{agreed} of {len(own)} agree ({agreed / len(own):.1%})"
        print(f"{agent:12} {share}, {seconds / len(own):.1f} s a setup")
    if failed := [run.seed for run in everything if not run.agrees]:
        print("\nSeeds that disagree:", *failed)
        print(f"To look at one: python -m conformance random --seeds {failed[0]} --keep FOLDER")
    return not failed

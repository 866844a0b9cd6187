"""Replay a sample of the random setups; `python -m conformance random` asks the real programs."""

from collections import Counter

import pytest

from conformance.setups import compare
from conformance.setups.generate import AGENTS, driver_for, generate

pytestmark = pytest.mark.slow

RECORDED = compare.load()
SAMPLES = range(1, 1 + len(AGENTS))
"""For each agent, a setup in which `off` hides a skill."""


@pytest.fixture
def replay(cli, tmp_path, enter):
    def skillctl(box, *arguments):
        return cli("-C", box.cwd, *arguments, "--json").json

    def run(seed, answers):
        box = enter(generate(seed), driver_for(seed), tmp_path / "setup")
        return compare.replay(seed, box, answers, skillctl)

    return run


@pytest.mark.parametrize("seed", RECORDED)
def test_skillctl_agrees_before_and_after_off(seed, replay):
    outcome = replay(seed, RECORDED[seed])

    stale = f"run `python -m conformance random --record --seeds {seed}`"
    assert outcome.answers.fingerprint == RECORDED[seed].fingerprint, stale
    assert outcome.problems == []


def test_the_sample_has_several_setups_for_each_agent():
    counts = Counter(driver_for(seed).id for seed in RECORDED)
    assert min(counts[agent] for agent in AGENTS) >= 6


@pytest.mark.parametrize("seed", SAMPLES)
def test_a_skill_that_survives_off_is_a_disagreement(seed, replay):
    answers = RECORDED[seed]
    assert answers.after != answers.before

    problems = "\n".join(replay(seed, answers._replace(after=answers.before)).problems)

    assert "after off, offered but not predicted" in problems
    assert "is still offered, and off gave no reason" in problems


@pytest.mark.parametrize("seed", SAMPLES)
def test_another_copy_of_the_same_name_is_a_disagreement(seed, replay):
    first, *rest = RECORDED[seed].before
    other = first._replace(path="other") if first.path else first._replace(description="Other.")

    problems = replay(seed, RECORDED[seed]._replace(before=[other, *rest])).problems

    assert f"before off, offered but not predicted: {other}" in problems
    assert f"before off, predicted but not offered: {first}" in problems


def test_a_skill_that_goes_with_another_is_a_disagreement(replay):
    answers = RECORDED[SAMPLES[0]]
    lost, *rest = answers.after

    problems = replay(SAMPLES[0], answers._replace(after=rest)).problems

    assert f"off also hid {lost.name}" in problems

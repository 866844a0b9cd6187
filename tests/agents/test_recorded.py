"""Replay what the real programs answered; `make conformance` asks them again."""

import pytest

from conformance import check, latest, recording
from conformance.driver import Loaded
from conformance.drivers import DRIVERS
from conformance.scenarios import scenarios_for
from skillctl.agents import VERIFIED

pytestmark = pytest.mark.slow

RUN = list(DRIVERS.values())
CASES = [
    pytest.param(driver, scenario, id=f"{driver.id}-{name}")
    for driver in RUN
    for name, scenario in scenarios_for(driver).items()
]


@pytest.mark.parametrize(("driver", "scenario"), CASES)
def test_skillctl_agrees_with_the_real_program(driver, scenario, cli, tmp_path, enter):
    def skillctl(box, *arguments):
        return cli("-C", box.cwd, *arguments, "--json").json

    box = enter(scenario, driver, tmp_path)
    answer = recording.load(driver.id)[scenario.name]
    box.build(answer.installed)
    trial = check.prepare(driver, scenario, box, skillctl)

    stale = f"run `python -m conformance record --agent {driver.id} {scenario.name}`"
    assert answer.fingerprint == trial.fingerprint, stale
    assert list(check.problems(trial, lambda: answer.listing, skillctl)) == []


@pytest.mark.parametrize("driver", RUN, ids=lambda driver: driver.id)
def test_every_recording_has_a_scenario(driver):
    assert set(recording.load(driver.id)) == set(scenarios_for(driver))


def test_profiles_name_the_versions_that_were_recorded():
    releases = {driver.id: driver.version.partition("-")[0] for driver in RUN}
    assert {agent.id: agent.version for agent in VERIFIED} == releases


def test_a_new_release_is_reported_by_what_differs():
    same, gone = Loaded("same", "Plots.", True), Loaded("gone", "Draws.", True)
    recorded = {"a": same, "b": gone, "c": same}
    now = {"a": same, "c": same._replace(enabled=False)}
    assert list(latest.changes(recorded, now)) == [
        "b: was offered as 'gone' ('Draws.'), is now not loaded",
        "c: was offered as 'same' ('Plots.'), is now hidden as 'same' ('Plots.')",
    ]

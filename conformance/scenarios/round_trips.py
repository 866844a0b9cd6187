"""After `skillctl off` the program must hide the skill, and `reset` must restore every byte."""

from collections.abc import Iterator

from conformance.driver import Driver
from conformance.scenario import Off, Scenario, skills

OFF_IN_A_PACKAGE = Scenario(
    "off-in-a-package",
    skills("project/packages/web/.agents/skills", "target", "neighbour"),
    "project/packages/web",
    off=Off("target", "project"),
)
"""For the agents that read a project's settings only in the folder that they are started in."""


def scenarios(driver: Driver) -> Iterator[Scenario]:
    for scope, holder in (("global", "home"), ("project", "project")):
        pair = skills(f"{holder}/{driver.folder}", "target", "neighbour")
        yield Scenario(f"off-{scope}", pair, off=Off("target", scope))
        if driver.settings:
            files = {**pair, **driver.settings}
            yield Scenario(f"off-{scope}-with-settings", files, off=Off("target", scope))

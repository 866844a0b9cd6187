"""Run skillctl in a sandbox, and compare its answer with a real program's."""

import json
import sys
from typing import Any

from conformance.driver import BUILT_IN, SHORTENED, Driver, Listing, Loaded
from conformance.sandbox import Sandbox


def skillctl(box: Sandbox, *arguments: str) -> Any:
    return json.loads(box.run([sys.executable, "-m", "skillctl", *arguments, "--json"], {}))


def predict(driver: Driver, box: Sandbox) -> Listing:
    return _as_listing(driver, box, skillctl(box, "list", "--agent", driver.id)["skills"])


def differences(driver: Driver, box: Sandbox, report: Any, real: Listing) -> dict[str, str]:
    """Where the output of `list --agent ID --json` departs from the real listing, by path."""
    real = {path: skill for path, skill in real.items() if not path.startswith(BUILT_IN)}
    names = {skill.name.lower() for skill in real.values()}

    def lost_the_race(skill: Any) -> bool:
        picked = box.key(skill["path"], skill["name"]) in real
        is_rival = skill["agents"][driver.id] == "ambiguous" and skill["name"].lower() in names
        return is_rival and not picked

    predicted = _as_listing(driver, box, [s for s in report["skills"] if not lost_the_race(s)])
    return {
        path: f"really {real.get(path)}, predicted {predicted.get(path)}"
        for path in sorted({*real, *predicted})
        if real.get(path) != predicted.get(path)
    }


def _as_listing(driver: Driver, box: Sandbox, skills: list[Any]) -> Listing:
    met = {"conditional": "on"} if box.touches else {}
    verdicts = (met.get(verdict := skill["agents"][driver.id], verdict) for skill in skills)
    return {
        box.key(skill["path"], skill["name"]): _as_loaded(driver, skill, verdict)
        for skill, verdict in zip(skills, verdicts, strict=True)
        if verdict not in driver.left_out
    }


def _as_loaded(driver: Driver, skill: Any, verdict: str) -> Loaded:
    listed = skill["listed"].get(driver.id) if driver.sees_budget else "full"
    description = {"name-only": "", "shortened": SHORTENED}.get(listed, skill["description"])
    offered = verdict in ("on", "ambiguous") and listed != "dropped"
    return Loaded.of(skill["name"], description[: driver.description_chars], offered)

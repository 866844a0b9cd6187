"""What `list` reports: the catalog, or one agent's own view."""

import os
from collections import Counter
from collections.abc import Callable, Iterable, Mapping, Sequence
from fnmatch import fnmatchcase
from pathlib import Path
from typing import Any, NamedTuple

from skillctl.agents.profile import Profile
from skillctl.agents.verdict import LOADED, Verdict
from skillctl.catalog.catalog import is_glob
from skillctl.catalog.scan import Copy
from skillctl.catalog.severity import graded_findings
from skillctl.catalog.survey import Managed, Survey
from skillctl.catalog.views import Sighting, View
from skillctl.cli.inspection.rows import Row, RowMaker, row_json
from skillctl.cli.output import error_json, finding_json
from skillctl.doctor.engine import CatalogFindings, check_catalog
from skillctl.env import Env
from skillctl.errors import SkillctlError
from skillctl.skillfile import SKILL_FILE
from skillctl.skillfile.finding import Finding

ORDERS: dict[str, Callable[[Row], Any]] = {
    "name": lambda row: row.name.casefold(),
    "size": lambda row: (-row.skill.size, row.name),
    "tokens": lambda row: (-sum(row.skill.tokens), row.name),
}


class Inventory(NamedTuple):
    env: Env
    agent: Profile | None
    """Whose own view this is; None for the catalog."""
    views: Sequence[View]
    looked_in: Sequence[Path]
    pattern: str | None
    skills: list[Row]
    shadowed: list[Row]
    skipped: list[Row]
    problems: Sequence[SkillctlError]
    untrusted: Sequence[Row] = ()
    missing: Sequence[Managed] = ()
    findings: Sequence[Finding] = ()
    """Those that belong to no skill."""
    beyond: Mapping[str, int] = {}
    """Per agent, how many skills it loads that are not in the catalog."""


def catalog_inventory(survey: Survey, pattern: str | None) -> Inventory:
    catalog, maker = survey.catalog, RowMaker(survey, survey.views)
    wanted, checked = name_filter(pattern), check_catalog(survey)
    skills: list[Row] = []
    shadowed: list[Row] = []
    skipped: list[Row] = []
    copies = catalog.copies()
    for copy in copies:
        if wanted(copy.skill.name):
            row = maker.of_copy(copy, _findings(survey, checked, copy))
            (skipped if row.skill.skipped else shadowed if row.shadowed_by else skills).append(row)
    known = {copy.real for copy in copies}
    return Inventory(
        survey.env,
        None,
        survey.views,
        [root.path for root in catalog.roots],
        pattern,
        skills,
        shadowed,
        skipped,
        maker.problems,
        missing=[
            managed
            for real, managed in maker.managed.items()
            if real not in known and wanted(managed.name) and _is_missing(managed)
        ],
        findings=[] if pattern else checked.loose,
        beyond=Counter(
            view.agent.id
            for view in survey.views
            for real in view.sightings.keys() - known
            if view.sightings[real].verdict in LOADED
        ),
    )


def agent_inventory(survey: Survey, pattern: str | None) -> Inventory:
    (view,) = survey.views
    maker, wanted = RowMaker(survey, survey.views), name_filter(pattern)
    checked, known = check_catalog(survey), {copy.real for copy in survey.catalog.copies()}
    losers: dict[str | None, list[Sighting]] = {}
    for seen in view.sightings.values():
        if seen.verdict is Verdict.SHADOWED:
            losers.setdefault(seen.rival, []).append(seen)
    rows: dict[Verdict, list[Row]] = {verdict: [] for verdict in Verdict}
    for seen in view.sightings.values():
        if wanted(seen.name):
            findings = _findings(survey, checked, seen, in_catalog=seen.real in known)
            row = maker.of_sighting(seen, findings, losers.get(seen.path, ()))
            rows[Verdict.ON if seen.verdict in LOADED else seen.verdict].append(row)
    return Inventory(
        survey.env,
        view.agent,
        survey.views,
        [place.path for place in view.places],
        pattern,
        rows[Verdict.ON],
        rows[Verdict.SHADOWED],
        rows[Verdict.SKIPPED],
        maker.problems,
        untrusted=rows[Verdict.UNTRUSTED],
    )


def _findings(
    survey: Survey, checked: CatalogFindings, copy: Copy | Sighting, *, in_catalog: bool = True
) -> Sequence[Finding]:
    found = checked.by_real.get(copy.real, ())
    # A skip keeps its reason even where the config ignores the rule.
    if not found and (copy.skill.skipped or not in_catalog):
        return graded_findings(copy.skill, survey.targets)
    return found


def name_filter(pattern: str | None) -> Callable[[str], bool]:
    """A glob matches a whole name and anything else a part of one, in either case."""
    word = (pattern or "").casefold()
    if is_glob(word):
        return lambda name: fnmatchcase(name.casefold(), word)
    return lambda name: word in name.casefold()


def _is_missing(managed: Managed) -> bool:
    return not os.path.lexists(os.path.join(managed.path, SKILL_FILE))


def inventory_json(inventory: Inventory, order: str) -> dict[str, Any]:
    def rows(found: Iterable[Row]) -> list[dict[str, Any]]:
        return [row_json(row) for row in sorted(found, key=ORDERS[order])]

    project = inventory.env.project
    return {
        "project": project and str(project),
        "agent": inventory.agent and inventory.agent.id,
        "skills": rows(inventory.skills),
        "skipped": rows(inventory.skipped),
        "shadowed": rows(inventory.shadowed),
        "untrusted": rows(inventory.untrusted),
        "withheld": sorted(row.name for row in inventory.skills if row.withheld),
        "missing": [
            {"name": managed.name, "path": managed.path, "scope": managed.scope}
            for managed in inventory.missing
        ],
        "findings": [finding_json(finding) for finding in inventory.findings],
        "warnings": [error_json(problem) for problem in inventory.problems],
    }

"""From what was typed to the skills that it means, and to where each one lives."""

from collections.abc import Collection, Iterable
from functools import cached_property

from skillctl.agents.places import Layer
from skillctl.agents.verdict import Verdict
from skillctl.catalog.catalog import is_glob, match_names, unknown_skill
from skillctl.catalog.outliers import name_of
from skillctl.choices.sights import Sights
from skillctl.errors import SkillctlError


class Names:
    """The catalog's skills, and those that only some agent has: nested, or in a plugin."""

    def __init__(self, sights: Sights) -> None:
        self._sights = sights
        self._survey = sights.survey

    def select(self, patterns: Iterable[str], also: Collection[str] = ()) -> list[str]:
        """The skills that names or globs mean. `also` holds names whose skill may be gone."""
        return list(dict.fromkeys(name for typed in patterns for name in self._match(typed, also)))

    def exists(self, name: str) -> bool:
        return name in self._survey.catalog.winners or self._spellings.get(name) == name

    def is_project_skill(self, name: str) -> bool:
        if copy := self._survey.catalog.winners.get(name):
            return self._survey.is_project_skill(copy)
        copies = (s for vantage in self._sights.all() for s in vantage.copies.get(name, ()))
        return any(sighting.place.layer is Layer.PROJECT for sighting in copies)

    def _match(self, typed: str, also: Collection[str]) -> list[str]:
        catalog = self._survey.catalog
        if typed in catalog.winners or typed in also:
            return [typed]
        known = self._spellings | {name: name for name in (*catalog.winners, *also)}
        # A skipped skill with a glob-like name must not stand for other skills.
        if typed not in known and any(copy.skill.name == typed for copy in catalog.skipped):
            catalog.find(typed)
        if found := match_names(typed, known):
            return sorted({known[name] for name in found})
        if is_glob(typed):
            hint = "skillctl list shows every name"
            raise SkillctlError("unknown-skill", f"no skill matches {typed}", hint)
        raise unknown_skill(typed, known)

    @cached_property
    def _spellings(self) -> dict[str, str]:
        """Each name that an agent shows, with the name that the choice is kept under."""
        sightings = [
            sighting
            for vantage in self._sights.all()
            for sighting in vantage.view.sightings.values()
            if sighting.verdict is not Verdict.SKIPPED
        ]
        aliases = {sighting.name: name_of(sighting) for sighting in sightings}
        return aliases | {name: name for name in map(name_of, sightings)}

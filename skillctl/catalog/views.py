"""One resolver for every agent: which copies it finds, and what it does with each."""

import os
from collections.abc import Callable, Iterator, Mapping, Sequence
from functools import partial
from typing import NamedTuple, TypeVar

from skillctl.agents.parsing import Reading, read_as
from skillctl.agents.places import Holds, Layer, Place, is_path
from skillctl.agents.profile import Clash, Identity, Profile, RootFile, Walk
from skillctl.agents.settings.switch import Block, Subject
from skillctl.agents.verdict import Verdict
from skillctl.catalog.catalog import same_text
from skillctl.catalog.disk import Disk
from skillctl.catalog.namespaces import Namespaces
from skillctl.catalog.walk import walk, walk_commands
from skillctl.env import Env
from skillctl.errors import SkillctlError
from skillctl.skillfile import SKILL_FILE
from skillctl.skillfile.finding import Flaw
from skillctl.skillfile.skill import Skill

T = TypeVar("T")


class Sighting(NamedTuple):
    """One copy of a skill, as one agent has it."""

    skill: Skill
    path: str
    """Its folder as the agent reaches it; for a command, its file."""
    real: str
    place: Place
    name: str
    reading: Reading
    verdict: Verdict
    block: Block | None = None
    """The setting behind an `off` or `manual` verdict."""
    rival: str | None = None
    """The other folder behind a `shadowed` or `ambiguous` verdict."""

    @property
    def description(self) -> str:
        return self.reading.description


class View(NamedTuple):
    agent: Profile
    places: Sequence[Place]
    sightings: Mapping[str, Sighting]
    """By real folder, strongest first."""
    problems: Sequence[SkillctlError]
    """Files of the agent that could not be read, which leave its verdicts uncertain."""

    def verdict(self, real: str) -> Verdict:
        sighting = self.sightings.get(real)
        return sighting.verdict if sighting else Verdict.UNSEEN


def resolve_view(agent: Profile, env: Env, disk: Disk) -> View:
    problems: dict[str, SkillctlError] = {}

    def attempt(read: Callable[[], T], fallback: T) -> T:
        try:
            return read()
        except SkillctlError as error:
            problems[error.message] = error
            return fallback

    places: list[Place] = []
    attempt(lambda: places.extend(agent.places(env)), None)
    attempt(lambda: places.extend(agent.plugins(env)), None)
    places = _without_repeats([place for place in places if is_path(str(place.path))])
    gate, switch = agent.trust, agent.switch
    trusted = attempt(lambda: gate.passes(env), False) if gate else True
    blocks = attempt(lambda: switch.read(env), None) if switch else None

    namespaces = Namespaces(disk, agent.manifests)
    found: list[Sighting] = []
    for place in places:
        gated = place.layer is Layer.PROJECT and not trusted
        attempt(partial(found.extend, _sight(agent, place, disk, namespaces, gated=gated)), None)
    sightings = _settle_clashes(agent, found)
    if blocks or agent.manual_only or agent.needs_description:
        for real, sighting in sightings.items():
            if sighting.verdict in (Verdict.ON, Verdict.AMBIGUOUS):
                sightings[real] = _switched(agent, sighting, blocks)
    return View(agent, places, sightings, list(problems.values()))


def subject_of(sighting: Sighting) -> Subject:
    from_plugin = sighting.place.layer is Layer.PLUGIN
    if sighting.place.holds is Holds.COMMANDS:
        return Subject(sighting.name, sighting.name, sighting.real, from_plugin)
    file = f"{sighting.real}{os.sep}{SKILL_FILE}"
    return Subject(sighting.name, sighting.path.rpartition(os.sep)[2], file, from_plugin)


def _without_repeats(places: list[Place]) -> list[Place]:
    """A climb can reach the home folder, whose folders stay the user's."""
    users = {place.path for place in places if place.layer is Layer.USER}
    return [p for p in dict.fromkeys(places) if p.layer is not Layer.PROJECT or p.path not in users]


def _sight(
    agent: Profile, place: Place, disk: Disk, namespaces: Namespaces, *, gated: bool
) -> Iterator[Sighting]:
    for skill, path, real, own_name, reading in _read(agent, place, disk):
        namespace = place.namespace or namespaces.of(real)
        name = f"{namespace}:{own_name}" if namespace else own_name
        verdict = Verdict.SKIPPED if reading.dropped_for else Verdict.ON
        yield Sighting(
            skill, path, real, place, name, reading, Verdict.UNTRUSTED if gated else verdict
        )


def _read(
    agent: Profile, place: Place, disk: Disk
) -> Iterator[tuple[Skill, str, str, str, Reading]]:
    """Each skill in a place, with its path, its real path, its name there and how it reads."""
    root = str(place.path)
    if place.holds is not Holds.COMMANDS:
        for path, folder_name, real in walk(disk, root, _rules(agent, place)):
            skill = disk.skill(path, real)
            reading = read_as(agent.parser, skill)
            name = folder_name if agent.listed_by is Identity.FOLDER else reading.name
            yield skill, path, real, name, reading
    elif commands := agent.commands:
        for path, file_name, real in walk_commands(disk, root, nested=commands.nested):
            skill = disk.command(path, real)
            reading = read_as(commands.parser, skill)
            yield skill, path, real, file_name if commands.named_by_file else reading.name, reading


def _rules(agent: Profile, place: Place) -> Walk:
    if place.holds is Holds.ONE_SKILL:
        return Walk(depth=0, root_file=RootFile.LOADED)
    return agent.walk if place.dot_folders else agent.walk._replace(dot_folders=False)


def _settle_clashes(agent: Profile, found: list[Sighting]) -> dict[str, Sighting]:
    sightings: dict[str, Sighting] = {}
    holders: dict[str, Sighting] = {}
    for sighting in found:
        earlier = sightings.get(sighting.real)
        if earlier and earlier.verdict is not Verdict.UNTRUSTED:
            continue
        sightings[sighting.real] = sighting
        if sighting.verdict is not Verdict.ON or agent.clash is Clash.LOADS_ALL:
            continue
        holder = holders.setdefault(_clash_key(agent, sighting), sighting)
        if holder is sighting:
            continue
        verdict = Verdict.SHADOWED
        if agent.clash is Clash.UNPREDICTABLE and not same_text(holder.skill, sighting.skill):
            verdict = Verdict.AMBIGUOUS
            sightings[holder.real] = holder._replace(verdict=verdict, rival=sighting.path)
        sightings[sighting.real] = sighting._replace(verdict=verdict, rival=holder.path)
    return sightings


def _clash_key(agent: Profile, sighting: Sighting) -> str:
    place = sighting.place
    if agent.clash_by is agent.listed_by or place.namespace or place.holds is Holds.COMMANDS:
        return sighting.name
    by_folder = agent.clash_by is Identity.FOLDER
    return sighting.path.rpartition(os.sep)[2] if by_folder else sighting.reading.name


def _switched(
    agent: Profile, sighting: Sighting, blocks: Callable[[Subject], Block | None] | None
) -> Sighting:
    if blocks and (block := blocks(subject_of(sighting))):
        return sighting._replace(verdict=block.verdict, block=block)
    parsed = sighting.reading.parsed
    undescribed = agent.needs_description and Flaw.DESCRIPTION_MISSING in parsed.flaws
    if undescribed or (agent.manual_only and agent.manual_only.applies(parsed)):
        return sighting._replace(verdict=Verdict.MANUAL)
    return sighting

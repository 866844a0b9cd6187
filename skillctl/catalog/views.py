"""One resolver for every agent: which copies it finds, and what it does with each."""

import os
from collections.abc import Iterable, Iterator, Mapping, Sequence
from contextlib import contextmanager
from dataclasses import dataclass, replace
from functools import cached_property

from skillctl.agents.shared.copies import AgentCopy, Copy
from skillctl.agents.shared.parsing import read_as
from skillctl.agents.shared.places import Holds, Layer, Place, is_path
from skillctl.agents.shared.plugins import Plugin
from skillctl.agents.shared.profile import Clash, OwnRules, Profile
from skillctl.agents.shared.switch import Blocks
from skillctl.agents.shared.verdict import ENABLED, LOADED, OFFERED, Reason, Verdict
from skillctl.catalog.identical import is_identical
from skillctl.catalog.scan import FoundPath, ScanCache, walk, walk_commands
from skillctl.env import Env
from skillctl.errors import SkillctlError
from skillctl.settingsfile.files import IgnoredFile, Load, load_settings
from skillctl.skillfile import SKILL_FILE
from skillctl.skillfile.finding import Flaw


@dataclass(frozen=True)
class View:
    """The copies that one agent finds, each with its verdict."""

    agent: Profile
    env: Env
    """Its `cwd` is the folder in which the agent is started."""
    places: Sequence[Place]
    copies: Mapping[str, AgentCopy]
    """By real folder, strongest first."""
    problems: Sequence[SkillctlError]
    """Files of the agent that could not be read, which leave its verdicts uncertain."""
    ignored: Sequence[IgnoredFile]
    disabled_places: Sequence[Place]
    """The places that a setting keeps the agent from reading."""
    plugins: Sequence[Plugin] = ()
    """Its plugins, enabled or not. Empty unless the agent has a `plugin_manager`."""

    @property
    def warnings(self) -> list[SkillctlError]:
        return [*self.problems, *self.ignored]

    @cached_property
    def by_choice_name(self) -> dict[str, list[AgentCopy]]:
        copies: dict[str, list[AgentCopy]] = {}
        for copy in self.copies.values():
            copies.setdefault(copy.choice_name, []).append(copy)
        return copies

    @cached_property
    def loaded_by_name(self) -> dict[str, AgentCopy]:
        """The first copy that the agent loads under each of its names."""
        return {
            copy.name: copy
            for copy in reversed(list(self.copies.values()))
            if copy.verdict in LOADED
        }

    @cached_property
    def inner_copies(self) -> dict[str, list[AgentCopy]]:
        """The skills that lie inside another's folder, by the outer one's name."""
        by_path = {copy.path: copy for copy in self.copies.values()}
        inner: dict[str, list[AgentCopy]] = {}
        for path, copy in by_path.items():
            while len(path := path.rpartition(os.sep)[0]) > len(str(copy.place.path)):
                if outer := by_path.get(path):
                    inner.setdefault(outer.choice_name, []).append(copy)
        return inner

    def plugin_of(self, copy: AgentCopy) -> Plugin | None:
        return next((plugin for plugin in self.plugins if copy.place in plugin.places), None)

    def real_of(self, copy: Copy) -> str:
        """A skill's real folder for this agent, which keeps its own copy of each plugin."""
        if copy.real in self.copies or not copy.place.namespace:
            return copy.real
        same = (own.real for own in self.by_choice_name.get(copy.choice_name, ()))
        return next(same, copy.real)

    def verdict(self, real: str) -> Verdict:
        copy = self.copies.get(real)
        return copy.verdict if copy else Verdict.UNSEEN

    def offered(self) -> list[AgentCopy]:
        """The copies that its model is told of. Ambiguous copies of a name count once."""
        names, copies = set(), []
        for copy in self.copies.values():
            if copy.verdict in OFFERED and not (copy.rival and copy.name in names):
                names.add(copy.name)
                copies.append(copy)
        return copies


def resolve_view(agent: Profile, env: Env, cache: ScanCache, load: Load = load_settings) -> View:
    """Resolve an agent's view. `load` reads its settings, so a plan can pass in unsaved edits."""
    problems: dict[str, SkillctlError] = {}
    places: list[Place] = []
    plugins: list[Plugin] = []

    def plugin_places(env: Env) -> Iterable[Place]:
        if not (manager := agent.plugin_manager):
            return agent.plugins(env)
        plugins.extend(manager.installed(env, load))
        return manager.places_in(plugins)

    for find_places in (agent.all_places, agent.package_places, plugin_places):
        with _collect_errors(problems):
            places.extend(find_places(env))
    disabled = [place for place in places if place.disabled_by]
    places = _without_repeats([p for p in places if not p.disabled_by and is_path(str(p.path))])

    trusted, blocks, rules = False, None, None
    with _collect_errors(problems):
        trusted = agent.trust is None or agent.trust.passes(env)
    with _collect_errors(problems):
        blocks = agent.switch.read(env, load) if agent.switch else None
    with _collect_errors(problems):
        rules = agent.own_rules(env) if agent.own_rules else None

    found: list[AgentCopy] = []
    for place in places:
        with _collect_errors(problems):
            if (there := cache.copies.get((agent, place))) is None:
                there = cache.copies[agent, place] = list(_copies_at(place, agent, cache))
            here = _within_cap((_first_verdict(c, rules, trusted=trusted) for c in there), env)
            found += reversed(list(here)) if agent.walk_rules(place).last_wins else here
    if agent.once_per_file:
        found = list(_once_per_file(found, agent, cache))
    copies = agent.naming.rename(_resolve_clashes(agent, found, blocks), env)
    copies = {real: _apply_settings(agent, copy, blocks) for real, copy in copies.items()}
    copies = _as_their_originals(copies, cache) if cache.stand_ins else copies
    ignored = list(agent.ignored_settings(env))
    ignored += [plugin.fault for plugin in plugins if plugin.enabled and plugin.fault]
    return View(agent, env, places, copies, list(problems.values()), ignored, disabled, plugins)


@contextmanager
def _collect_errors(problems: dict[str, SkillctlError]) -> Iterator[None]:
    """Record each distinct error in `problems`, and go on with what was read so far."""
    try:
        yield
    except SkillctlError as error:
        problems[error.message] = error


def _without_repeats(places: list[Place]) -> list[Place]:
    """Each place once.

    A user's place that a search of parent folders also finds stays the user's.
    """
    users = {place.path for place in places if place.layer is Layer.USER}
    return [p for p in dict.fromkeys(places) if p.layer is not Layer.PROJECT or p.path not in users]


def _copies_at(place: Place, agent: Profile, cache: ScanCache) -> Iterator[AgentCopy]:
    """What the agent finds in one place, and whether it can parse it."""
    found: Iterable[FoundPath]
    if place.holds is not Holds.COMMANDS:
        found = walk(cache, str(place.path), agent.walk_rules(place))
        read, parser = cache.skill, agent.parser
    elif agent.commands:
        found = walk_commands(cache, str(place.path), agent.commands)
        read, parser = cache.command, agent.commands.parser
    else:
        return
    for path, found_as, real, is_loose_file, file_name in found:
        if file_name != SKILL_FILE and file_name != cache.folder(real).skill_file:
            skill = cache.loose_file(os.path.join(path, file_name), os.path.join(real, file_name))
        else:
            skill = cache.loose_file(path, real) if is_loose_file else read(path, real)
        reading = read_as(parser, skill)
        if is_loose_file and Flaw.NO_FRONTMATTER in reading.dropped_for:
            continue  # A README, say, which nobody meant as a skill.
        plugin = place.namespace or cache.plugin_name(real, agent.naming.manifests)
        name, path_name = agent.naming.names(place, plugin, found_as, reading)
        verdict = Verdict.SKIPPED if reading.dropped_for else Verdict.ON
        yield AgentCopy(skill, path, real, place, name, path_name, reading, verdict)


def _first_verdict(copy: AgentCopy, rules: OwnRules | None, *, trusted: bool) -> AgentCopy:
    """The verdict before name clashes and the switch are considered."""
    if copy.place.layer is Layer.PROJECT and not trusted:
        return replace(copy, verdict=Verdict.UNTRUSTED)
    if rules and copy.verdict is Verdict.ON and (reason := rules(copy)):
        return replace(copy, verdict=reason.verdict, reason=reason)
    return copy


def _within_cap(copies: Iterable[AgentCopy], env: Env) -> Iterator[AgentCopy]:
    """One place's copies. Those past the place's `max_skills` are marked unseen."""
    loaded = 0
    for copy in copies:
        if loaded == copy.place.max_skills:
            why = f"it loads only {loaded:,} skills from {env.shorten(copy.place.path)}"
            reason = Reason(Verdict.UNSEEN, why, "keep fewer skills there")
            yield replace(copy, verdict=reason.verdict, reason=reason)
        else:
            loaded += copy.verdict in LOADED
            yield copy


def _once_per_file(
    found: Iterable[AgentCopy], agent: Profile, cache: ScanCache
) -> Iterator[AgentCopy]:
    firsts: dict[str, AgentCopy] = {}
    for copy in found:
        file = f"{copy.real}{os.sep}{SKILL_FILE}"
        is_link = SKILL_FILE in cache.folder(copy.real).links
        first = firsts.setdefault(cache.real(file) if is_link else file, copy)
        if first is not copy and agent.naming.loads_again(first, copy):
            # Copies are kept by real folder, so this one needs another spelling of its folder.
            yield replace(copy, real=os.path.join(copy.real, os.curdir))
        elif first.real != copy.real and copy.verdict in LOADED:
            yield replace(copy, verdict=Verdict.SHADOWED, rival=first.path, reason=None)
        else:
            yield copy


def _resolve_clashes(
    agent: Profile, found: list[AgentCopy], blocks: Blocks | None
) -> dict[str, AgentCopy]:
    """One copy for each real folder, with a verdict for those that share a name."""
    copies: dict[str, AgentCopy] = {}
    winners: dict[str, AgentCopy] = {}
    for copy in found:
        earlier = copies.get(copy.real)
        # A folder that is reached twice counts once, by the first way that the agent takes.
        if earlier and earlier.verdict not in (Verdict.UNTRUSTED, Verdict.UNSEEN):
            continue
        copies[copy.real] = copy
        claim = agent.naming.claim(copy, blocks)
        if claim is None or agent.clash is Clash.LOADS_ALL:
            continue
        winner = winners.setdefault(claim, copy)
        if winner is copy or copy.verdict is Verdict.SKIPPED:
            continue
        verdict = Verdict.SHADOWED
        is_race = agent.clash is Clash.UNPREDICTABLE or (
            agent.clash is Clash.FIRST_PLACE_WINS and winner.place == copy.place
        )
        if is_race and not is_identical(winner, copy):
            verdict = Verdict.AMBIGUOUS
            copies[winner.real] = replace(winner, verdict=verdict, rival=copy.path)
        copies[copy.real] = replace(copy, verdict=verdict, rival=winner.path, reason=None)
    return copies


def _as_their_originals(copies: dict[str, AgentCopy], cache: ScanCache) -> dict[str, AgentCopy]:
    """A copy that stands in for a link counts as the link would, unless the agent loads both."""
    merged: dict[str, AgentCopy] = {}
    for copy in copies.values():
        real = cache.original(copy.real)
        if (first := merged.get(real)) is None:
            merged[real] = replace(copy, real=real)
        elif first.rival == copy.path:  # They differ, and it takes either.
            verdict = Verdict.ON if first.verdict is Verdict.AMBIGUOUS else first.verdict
            merged[real] = replace(first, verdict=verdict, rival=None)
        elif copy.verdict in LOADED:
            original, stand_in = (first, copy) if copy.real != real else (copy, first)
            own = cache.real(stand_in.path)
            merged |= {real: original, own: replace(stand_in, real=own)}
    return merged


def _apply_settings(agent: Profile, copy: AgentCopy, blocks: Blocks | None) -> AgentCopy:
    """Keep a copy from the model if a setting, or the skill itself, says so."""
    if copy.verdict not in ENABLED and copy.verdict is not Verdict.MANUAL:
        return copy
    if blocks and (block := blocks(copy)):
        return replace(copy, verdict=block.verdict, block=block, reason=None)
    if copy.reason:
        return copy
    parsed = copy.parsed
    undescribed = agent.needs_description and Flaw.DESCRIPTION_MISSING in parsed.flaws
    if undescribed or (agent.manual_only and agent.manual_only.applies(parsed)):
        return replace(copy, verdict=Verdict.MANUAL)
    return copy

"""Faults that no single skill has."""

import os
from collections.abc import Collection, Iterable, Iterator, Mapping, Sequence
from contextlib import suppress
from pathlib import Path
from typing import TYPE_CHECKING, NamedTuple

from skillctl import fs
from skillctl.agents.shared.copies import Copy
from skillctl.agents.shared.places import Holds, Layer
from skillctl.agents.shared.verdict import LOADED, Verdict
from skillctl.catalog import sent_twice as twice
from skillctl.catalog.budget import fit_command, listing_cost
from skillctl.catalog.identical import is_identical
from skillctl.catalog.snapshot import Snapshot
from skillctl.config import config_file
from skillctl.doctor.rule import Problem, Rule, ids, rule, rules_in
from skillctl.env import Env
from skillctl.errors import FileError, SkillctlError
from skillctl.shell import Hint, skillctl_command
from skillctl.skillfile import SKILL_FILE
from skillctl.skillfile.finding import Severity
from skillctl.skillfile.skill import Skill
from skillctl.state.lock import EVERY_AGENT, lock_file, read_entries
from skillctl.state.scopes import LASTING, Scope, read_scope, scope_file
from skillctl.words import listed

if TYPE_CHECKING:
    from skillctl.choices import ChoiceDrift


class CheckedSkills(NamedTuple):
    snapshot: Snapshot
    skills: Mapping[str, Skill]
    """By real folder."""
    scopes: Collection[Scope]
    """The scopes that were checked as a whole."""
    state_files: Collection[Path]


def state_files(env: Env, scopes: Collection[Scope], typed: Iterable[str]) -> list[Path]:
    """The locks, files of choices and configs of whole scopes, and those that a path names."""
    named = {fs.identity(env.expand(path, env.cwd)) for path in typed}
    return [
        file
        for scope in LASTING
        if env.project or scope is Scope.GLOBAL
        for file in (
            lock_file(env, scope),
            scope_file(env, scope),
            config_file(env, env.project if scope is Scope.PROJECT else None),
        )
        if scope in scopes or fs.identity(file) in named
    ]


@rule(Severity.WARNING, effect="affects")
def shadowed(checked: CheckedSkills) -> Iterator[Problem]:
    """Two skills in the skills folders have one name and differ.

    Agents disagree on which counts: Claude Code prefers the user's copy, Gemini and Copilot the
    project's, Codex lists both, and OpenCode takes either. The finding says what each detected or
    named agent does. Identical copies, and one folder reached by two paths, are fine.
    """
    snapshot = checked.snapshot
    for name, copies in _copies_by_name(snapshot).items():
        own = next((copy for copy in reversed(copies) if copy.real in checked.skills), None)
        others = [copy for copy in copies if own and not is_identical(copy, own)]
        if not (own and others):
            continue
        places = " and ".join(snapshot.env.shorten(copy.path) for copy in others)
        choices = _who_loads(snapshot, [copy for copy in copies if copy not in others], others)
        told = "".join(f"; {what} {', '.join(agents)}" for what, agents in choices.items())
        yield Problem(
            os.path.join(own.path, SKILL_FILE),
            f"a different skill is also named {name}, at {places}{told}",
            "remove or rename one of them, or replace it with a link to the other",
            agents=tuple(agent for agents in choices.values() for agent in agents),
            others=tuple(os.path.join(copy.path, SKILL_FILE) for copy in others),
        )


def _copies_by_name(snapshot: Snapshot) -> dict[str, list[Copy]]:
    """The catalog's copies, strongest first, then the copies that only some agent finds."""
    by_real: dict[str, Copy] = {copy.real: copy for copy in snapshot.catalog.copies()}
    for view in snapshot.views:
        for seen in view.copies.values():
            own_folder = seen.place.layer in (Layer.PROJECT, Layer.USER, Layer.CONFIGURED)
            if own_folder and seen.place.holds is Holds.SKILLS and seen.name == seen.skill.name:
                by_real.setdefault(seen.real, seen)
    by_name: dict[str, list[Copy]] = {}
    for copy in by_real.values():
        if not copy.skill.skipped and snapshot.cache.original(copy.real) == copy.real:
            by_name.setdefault(copy.skill.name, []).append(copy)
    return {name: copies for name, copies in by_name.items() if len(copies) > 1}


def _who_loads(snapshot: Snapshot, same: list[Copy], others: list[Copy]) -> dict[str, list[str]]:
    """The agents, by what they make of the clash."""
    choices: dict[str, list[str]] = {}
    for view in snapshot.views:
        this, that = (
            [c for c in part if view.verdict(c.real) in LOADED] for part in (same, others)
        )
        if any(view.verdict(copy.real) is Verdict.AMBIGUOUS for copy in this + that):
            what = "either is loaded by"
        elif this:
            what = "both are loaded by" if that else "this one is loaded by"
        elif that:
            which = "that one" if len(others) == 1 else snapshot.env.shorten(that[0].path)
            what = f"{which} is loaded by"
        else:
            continue
        choices.setdefault(what, []).append(view.agent.id)
    return choices


@rule(Severity.WARNING, effect="affects")
def sent_twice(checked: CheckedSkills) -> Iterator[Problem]:
    """An agent has a plugin's skill a second time, from a skills folder or another plugin.

    The agent calls the plugin's copy `plugin:name`, so neither copy shadows the other. Both
    descriptions go with every request, and both take room in its budget. Copies count as one skill
    if they have the same name, and also the same body or mostly the same description.

    Only agents that are detected or named count. Two plugins are compared only when your own skills
    are checked, as with `--global`.
    """
    env = checked.snapshot.env
    for view in checked.snapshot.views:
        for pair in twice.sent_twice(view):
            kept, spare, remedy = pair
            in_plugins = spare.from_plugin and Scope.GLOBAL in checked.scopes
            if in_plugins or spare.real in checked.skills:
                plugin = view.plugin_of(kept)
                source = f"the plugin {plugin.id}" if plugin else env.shorten(kept.path)
                yield Problem(
                    spare.skill.origin,
                    f"{view.agent.id} sends this skill twice: as {spare.name}, "
                    f"and as {kept.name} from {source}",
                    remedy or Hint(twice.off_command(view, [pair])),
                    agents=(view.agent.id,),
                )


@rule(Severity.WARNING)
def stale_copy(checked: CheckedSkills) -> Iterator[Problem]:
    """A copy that stands in for a link differs from its skill.

    An agent gets such a copy with `--copy`, or where no link can be made, as on Windows. The agent
    reads the copy, so it misses each edit of the skill until `skillctl sync` copies it again. A
    copy that was itself edited is never overwritten, and the finding says how to keep the edits.
    """
    snapshot = checked.snapshot
    for copies in snapshot.stand_ins:
        for path, copy in copies.present():
            reals = snapshot.cache.original(str(path)), snapshot.cache.real(str(copy.of)), str(path)
            skill = next(filter(None, map(checked.skills.get, reals)), None)
            with suppress(SkillctlError):  # `damaged-file` names a lock that cannot be read.
                if skill and (flaw := copies.flaw(path)):
                    yield Problem(skill.origin, *flaw)


@rule(Severity.ERROR)
def refused_skill(checked: CheckedSkills) -> Iterator[Problem]:
    """A target agent finds a well-formed skill and will not load it.

    Claude Code reads no file over 1,000,000 bytes. It reserves the name `anthropic-skills` and, in
    a project, `claude-api` and `workflow-authoring`.
    """
    snapshot = checked.snapshot
    for agent in (agent for agent in snapshot.targets if agent.own_rules):
        for copy in snapshot.view(agent).copies.values():
            own = copy.real in checked.skills and copy.place.layer in (Layer.PROJECT, Layer.USER)
            if own and copy.reason and copy.verdict is Verdict.SKIPPED:
                message = f"{agent.id} does not load this skill: {copy.reason.why}"
                file = checked.skills[copy.real].origin  # The agent may have it from a copy.
                yield Problem(file, message, copy.reason.remedy, agents=(agent.id,))


@rule(Severity.WARNING, effect="affects")
def catalog_budget(checked: CheckedSkills) -> Iterator[Problem]:
    """The descriptions together pass the room that an agent gives them.

    An agent sends its list of skills with every request. Past its budget it shortens the list
    without a word, so the model stops choosing some skills. Shorten the largest descriptions, or
    let `skillctl off --to-fit` choose skills to turn off. `skillctl agents` shows each budget.

    Only agents that are detected or named count, and only when no PATH narrows the run.
    """
    snapshot = checked.snapshot
    for view in snapshot.views if checked.scopes else ():
        cost = listing_cost(view)
        own = [seen for seen in view.copies.values() if seen.real in checked.skills]
        if not (cost and cost.demand and cost.over_budget and own):
            continue
        needed, room, unit = cost.demand
        fit = fit_command(view.agent)
        by_size = sorted(cost.entries.values(), key=lambda entry: -len(entry.wanted))
        largest = ", ".join(f"{entry.copy.name} ({len(entry.wanted):,})" for entry in by_size[:3])
        yield Problem(
            str(own[0].place.path),
            f"{view.agent.id}'s list of skills takes {needed:,} {unit} "
            f"and has room for {room:,}, so {cost.listing.overflow}; "
            f"the largest are {largest}",
            Hint("shorten descriptions, or ", *(("run ", fit) if fit else ("remove skills",))),
            agents=(view.agent.id,),
        )


@rule(Severity.ERROR)
def damaged_file(checked: CheckedSkills) -> Iterator[Problem]:
    """The lock, the file of choices or a config's `[policy]` cannot be read.

    The usual cause is a merge conflict. Commands that need the file stop until it is repaired,
    so teammates cannot `skillctl sync`.

    With a PATH, as in the pre-commit hook, only a file that is named is checked.
    """
    for file in checked.state_files:
        try:
            if file.name == "lock.json":
                read_entries(file)
            elif file.name != "config.toml":
                read_scope(file)
            elif os.path.lexists(file):
                from skillctl.sources.policy import check_policy  # Slow to load.

                check_policy(checked.snapshot.env, file)
        except SkillctlError as error:
            message = error.short_message if isinstance(error, FileError) else error.message
            yield Problem(str(file), message, error.hint)


@rule(Severity.NOTE, effect="affects")
def state_drift(checked: CheckedSkills) -> Iterator[Problem]:
    """A choice names no skill, or an agent's own setting contradicts it.

    The first happens when a skill is deleted or renamed by hand; `skillctl reset` drops the
    choice. The second happens when someone edits the agent's settings, or installs the agent
    later; `skillctl sync` applies the choices again. A project that is deleted, such as a
    worktree, can leave rules in the user's settings; `skillctl sync --global` takes them out.

    This is checked only when no PATH narrows the run.
    """
    snapshot = checked.snapshot
    if Scope.GLOBAL in checked.scopes:
        yield from _left_behind(snapshot.env)
    for scope in checked.scopes:
        file = scope_file(snapshot.env, scope)
        if not (os.path.lexists(file) or _has_limits(snapshot)):
            continue
        from skillctl.choices import drift  # It loads tomlkit, which most runs do not need.

        try:
            found = drift(snapshot, scope)
        except SkillctlError as error:
            if not any(damaged_file.check(checked)):
                yield Problem(str(file), error.message, error.hint)
            continue
        orphans = [each for each in found if not each.agent]
        hint = Hint(
            skillctl_command("reset", *(orphan.name for orphan in orphans), flags=[f"--{scope}"])
        )
        yield from (Problem(str(file), each.message, hint, brief=each.name) for each in orphans)
        alike: dict[tuple[str, str | None], list[ChoiceDrift]] = {}
        for each in found:
            if each.agent:
                alike.setdefault((each.name, each.hint), []).append(each)
        yield from map(_contradicted, alike.values())


def _has_limits(snapshot: Snapshot) -> bool:
    """Whether a skill is installed for only some agents."""
    with suppress(SkillctlError):  # `damaged-file` names a lock that cannot be read.
        return any(skill.locked.agents != EVERY_AGENT for skill in snapshot.managed.values())
    return False


def _left_behind(env: Env) -> Iterator[Problem]:
    if not os.path.isdir(env.state_dir / "undo"):
        return
    from skillctl.state.settings_edits import left_behind

    with suppress(SkillctlError):  # A command that needs a damaged record names it.
        for project, record, names in left_behind(env):
            message = f"it keeps rules for {', '.join(names)} from {project}, which is gone"
            yield Problem(
                str(record.file.path),
                message,
                Hint(skillctl_command("sync", flags=["--global"])),
                agents=(record.agent,),
            )


def _contradicted(drifts: "Sequence[ChoiceDrift]") -> Problem:
    """One sentence for all the agents that contradict one choice."""
    first, agents = drifts[0], [each.agent for each in drifts if each.agent]
    if first.choice == "off" and len(agents) > 1:
        facts = f"{listed(agent.id for agent in agents)} still offer it to their models"
    else:
        facts = ", and ".join(each.fact for each in drifts)
    state = f"for {first.installed_for}" if first.installed_for else f"turned {first.choice}"
    brief = f"{first.name} ({state})"
    message = first._replace(fact=facts).message
    return Problem(str(first.file), message, first.hint, agents=ids(agents), brief=brief)


RULES: tuple[Rule[CheckedSkills], ...] = rules_in(globals())

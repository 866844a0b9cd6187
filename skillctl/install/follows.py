"""The sources that a scope follows: what each `[[follow]]` table wants, and changing the tables.

The config is the wish, and the lock the result. Nothing here reaches a source.
"""

import codecs
from collections.abc import Collection, Iterable, Iterator, Mapping, Sequence
from copy import deepcopy
from dataclasses import replace
from fnmatch import fnmatchcase
from pathlib import Path
from typing import Any, NamedTuple

from skillctl import fs
from skillctl.agents import target_agents
from skillctl.catalog.names import is_glob
from skillctl.changes.preflight import require_writable_file
from skillctl.changes.steps import Plan
from skillctl.config import EVERY_SKILL, Follow, config_file, load_config
from skillctl.errors import SkillctlError
from skillctl.files.paths import is_below, skill_folder
from skillctl.files.walk import read_regular
from skillctl.install.installed import Installed
from skillctl.install.lookup import matching_folders
from skillctl.install.report import Action, Condition, SkillReport
from skillctl.settingsfile.files import SettingsFile, Syntax, parse_settings, rewrite_settings
from skillctl.shell import Hint
from skillctl.sources import Source, is_same_source, parse_source, recorded_source
from skillctl.sources.folder import FolderSource
from skillctl.state.lock import ForAgents, LockEntry, with_home, with_tilde
from skillctl.state.target import Target
from skillctl.words import first_few


class Followed(NamedTuple):
    """A table, with its source and its agents looked up."""

    target: Target
    table: Follow
    source: Source
    agents: tuple[str, ...] | None

    def holds(self, locked: LockEntry) -> bool:
        """Whether the table covers this skill.

        It never covers a skill that `add --link` installed.
        """
        return (
            not locked.is_link
            and is_same_source(self.source, recorded_source(locked, self.target.base))
            and is_below(locked.path, self.source.path)
        )

    def is_of(self, source: Source) -> bool:
        """Whether an overlapping source is the table's own, and not a part or a superset."""
        return self.source.includes(source) == source.includes(self.source)

    def skills_in(self, lock: Mapping[str, LockEntry]) -> dict[str, LockEntry]:
        return {name: locked for name, locked in lock.items() if self.holds(locked)}

    def agents_for(self, locked: LockEntry | None) -> ForAgents:
        """The agents for a skill: the table's, without any that `remove --agent` took away."""
        return ForAgents(self.agents, locked.agents.without if locked else ())

    def names(self, name: str, locked: LockEntry) -> bool:
        """Whether `skills` matches the skill. A match by a plugin's name cannot be seen offline."""
        return any(_matches(pattern, name, locked) for pattern in self.table.skills)

    def excludes(self, name: str, locked: LockEntry) -> bool:
        """Whether `exclude` matches the skill. Its own name in `skills` wins over a glob there."""
        name, table = locked.source_name or name, self.table
        return name in table.exclude or (
            name not in table.skills
            and any(
                fnmatchcase(locked.path if "/" in pattern else name, pattern)
                for pattern in table.exclude
            )
        )


TableChange = tuple[Follow | None, Follow | None]
"""A table before and after. None stands for no table."""


def follows_file(target: Target) -> Path:
    return config_file(target.env, target.project)


def read_follows(target: Target) -> list[Followed]:
    config = load_config(target.env)
    tables = config.project_follows if target.project else config.user_follows
    follows: list[Followed] = []
    for table in tables:
        try:
            named = target_agents(config, table.agents) if table.agents else ()
            agents = tuple(sorted(agent.id for agent in named)) or None
            followed = Followed(target, table, _source_of(target, table), agents)
        except SkillctlError as error:
            message = f"{follows_file(target)}: in [[follow]], {error.message}"
            raise SkillctlError("bad-config", message, error.hint) from None
        if follow_of(follows, followed.source):
            message = f"{follows_file(target)}: {followed.source} is followed twice"
            raise SkillctlError("bad-config", message, "make the two tables one")
        follows.append(followed)
    return follows


def _source_of(target: Target, table: Follow) -> Source:
    address = table.source if target.project else with_home(table.source, target.env.home)
    try:
        return parse_source(replace(target.env, cwd=target.base), address, table.ref)
    except SkillctlError as error:
        if error.code != "not-found":
            raise
        # A folder that is away, as on a disk that is not mounted, is only unreachable.
        return FolderSource.from_record(address, None, target.base)


def follow_of(follows: Iterable[Followed], source: Source) -> Followed | None:
    """The table whose source overlaps with this one."""
    return next(
        (
            followed
            for followed in follows
            if is_same_source(source, followed.source) or is_same_source(followed.source, source)
        ),
        None,
    )


def _follow_named(installed: Installed, follows: Sequence[Followed], word: str) -> Followed | None:
    """The followed source that a word stands for as a whole, unless it stands for a skill."""
    target = installed.target
    if not follows or matching_folders(word, list(installed.lock)):
        return None
    try:
        source = parse_source(target.env, word)
    except SkillctlError:
        source = FolderSource.from_record(
            str(target.env.expand(word, target.env.cwd)), None, Path()
        )
    followed = follow_of(follows, source)
    is_whole = followed and not source.skill and source.path in ("", followed.source.path)
    return followed if followed and is_whole and followed.is_of(source) else None


def with_followed_names(
    installed: Installed, follows: Sequence[Followed], words: Sequence[str]
) -> tuple[list[Followed], list[str]]:
    """The followed sources among the words, and the words with each replaced by its skills."""
    named, names = [], []
    for word in words:
        if (followed := _follow_named(installed, follows, word)) is None:
            names.append(word)
        elif followed not in named:
            named.append(followed)
            names += followed.skills_in(installed.lock)
    return named, names


def new_table(target: Target, source: Source) -> Follow:
    address = source.recorded_address(target.project)
    return Follow(address if target.project else with_tilde(address, target.env.home))


def disagreements(installed: Installed) -> Iterator[SkillctlError]:
    """Where the lock is not as the tables want it, as far as that shows without the sources."""
    target = installed.target
    hint = Hint(target.command("update"), " brings the lock in line")
    for followed in read_follows(target):
        where = f"{target.env.shorten(follows_file(target))} follows {followed.source}"
        for fact in _differences(followed, followed.skills_in(installed.lock)):
            yield SkillctlError("not-as-followed", f"{where}, but {fact}", hint)


def _differences(followed: Followed, skills: Mapping[str, LockEntry]) -> Iterator[str]:
    table = followed.table
    unmet = [
        pattern
        for pattern in table.skills
        if not any(_matches(pattern, name, locked) for name, locked in skills.items())
        and not (is_glob(pattern) or pattern in table.exclude)
    ]
    unnamed = [name for name, locked in skills.items() if not followed.names(name, locked)]
    unwanted = [name for name, locked in skills.items() if followed.excludes(name, locked)]
    # If there are both, the unmet pattern may be the name of those skills' plugin.
    if unnamed and not unmet:
        unwanted += unnamed
    elif unmet and not unnamed and not (table.exclude and not skills):
        yield f"the lock lacks {first_few(unmet)}"
    elif not skills and not table.exclude and EVERY_SKILL in table.skills:
        yield "the lock has none of its skills"
    if unwanted:
        yield f"not {first_few(sorted(set(unwanted)))}, which the lock has"
    # Only its server can tell where the ref in a page's address ends.
    ref = followed.source.ref
    if (table.ref or not ref) and (moved := [n for n in skills if skills[n].ref != ref]):
        yield f"the lock does not have {first_few(moved)} at {ref or 'the default branch'}"
    if limited := [name for name in skills if skills[name].agents.only != followed.agents]:
        yield f"the lock has {first_few(limited)} for other agents"


def _matches(pattern: str, name: str, locked: LockEntry) -> bool:
    folder = skill_folder(pattern)
    return (
        fnmatchcase(locked.source_name or name, pattern)
        or fnmatchcase(locked.path, folder or ".")
        or locked.path.endswith(f"/{pattern}")
        or bool(folder and is_below(locked.path, folder))
    )


def wanting(followed: Followed, skills: Mapping[str, LockEntry]) -> Follow:
    """The table, changed so that `update` keeps these skills."""
    for name, locked in skills.items():
        own, table = locked.source_name or name, followed.table
        table = table._replace(
            exclude=tuple(pattern for pattern in table.exclude if pattern != own)
        )
        followed = followed._replace(table=table)
        if followed.excludes(name, locked) or not followed.names(name, locked):
            followed = followed._replace(table=table._replace(skills=(*table.skills, own)))
    return followed.table


def arrived(reports: Iterable[SkillReport]) -> dict[str, LockEntry]:
    return {
        report.name: report.after
        for report in reports
        if report.after and report.status is not Condition.FAILED
    }


def keeping_arrived(installed: Installed, reports: Sequence[SkillReport]) -> Plan:
    """Plan to add new or restored skills to the tables, or the next `update` would trash them."""
    changes = [
        (followed.table, wanting(followed, followed.skills_in(arrived(reports))))
        for followed in read_follows(installed.target)
    ]
    return config_plan(installed.target, changes)


def leaving_removed(
    installed: Installed, reports: Sequence[SkillReport], sources: Collection[Source]
) -> Plan:
    """Plan to exclude the removed skills, and to drop the tables of the removed `sources`."""
    removed = {
        report.name: report.before
        for report in reports
        if report.before and report.status is Action.REMOVED
    }
    changes: list[TableChange] = []
    for followed in read_follows(installed.target):
        table = followed.table
        names = (entry.source_name or name for name, entry in followed.skills_in(removed).items())
        after = table._replace(exclude=tuple(dict.fromkeys((*table.exclude, *names))))
        changes.append((table, None if followed.source in sources else after))
    return config_plan(installed.target, changes)


def config_plan(target: Target, changes: Iterable[TableChange]) -> Plan:
    """The step that changes the tables, and keeps the rest of the file with its comments."""
    if not (changes := [(old, new) for old, new in changes if old != new]):
        return Plan()
    path = follows_file(target)
    if target.project:
        fs.require_inside(path, target.project)
    require_writable_file(path)
    file, text = SettingsFile(path, Syntax.TOML), fs.read_text(path) or ""
    settings = deepcopy(parse_settings(file, text))
    tables = {table["source"]: table for table in settings.get("follow", [])}
    for old, new in changes:
        if new:
            _source_of(target, new)  # A new ref may contradict one in the address.
            tables[new.source] = _fields(new, written=tables.get(new.source, {}))
        elif old:
            tables.pop(old.source, None)
    settings["follow"] = list(tables.values())
    real = fs.real_path(path)
    before = read_regular(real)
    mark = codecs.BOM_UTF8 if (before or b"").startswith(codecs.BOM_UTF8) else b""
    label = next(table.source for table in changes[0] if table)
    return Plan.writing(label, real, before, mark + rewrite_settings(file, text, settings).encode())


def _fields(table: Follow, written: Mapping[str, Any]) -> dict[str, Any]:
    """A table's fields to write. A default is left out, unless the file already has it."""
    fields = {
        key: list(value) if isinstance(value, tuple) else value
        for key, value in table._asdict().items()
        if value is not None and (key in written or value != Follow._field_defaults.get(key))
    }
    return {key: fields[key] for key in (*written, *fields) if key in fields}

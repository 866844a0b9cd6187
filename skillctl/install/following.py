"""Bringing the lock in line with a followed source: which skills come, stay and go."""

from collections.abc import Container, Iterator
from contextlib import ExitStack, closing
from dataclasses import dataclass, field

from skillctl.catalog.names import is_glob
from skillctl.changes.steps import NewFolder
from skillctl.config import EVERY_SKILL
from skillctl.errors import SkillctlError, from_os_error
from skillctl.files.compare import Edits
from skillctl.install.fetch import (
    FetchedSkill,
    FetchFailure,
    FetchResults,
    RecordedOrigin,
    fetch_from,
)
from skillctl.install.follows import Followed, follows_file
from skillctl.install.installed import Installed
from skillctl.install.planning import placing
from skillctl.install.private import trashed_remarks
from skillctl.install.report import Action, Condition, SkillReport, no_change
from skillctl.shell import Hint
from skillctl.sources import Fetcher, Source, SourceTree, open_typed
from skillctl.sources.contents import FileRemark
from skillctl.sources.index import FoundSkill, read_index
from skillctl.sources.selection import Selection, select


@dataclass
class FollowedState:
    """What a followed source has now."""

    followed: Followed
    fetched: dict[str, FetchedSkill | FetchFailure] = field(default_factory=dict)
    """The skills that stay, and the new ones."""
    new: list[str] = field(default_factory=list)
    going: dict[str, Condition] = field(default_factory=dict)
    """The skills to remove, each with its status in case it must be kept: `gone` or `edited`."""
    problems: list[SkillctlError] = field(default_factory=list)
    """The problems that belong to no skill."""
    opened: Source | None = None
    """The source at the ref that it was read at. None if it could not be read."""


def fetch_followed(
    installed: Installed,
    followed: Followed,
    source: Source,
    fetcher: Fetcher,
    stack: ExitStack,
    claimed: Container[str],
) -> FollowedState:
    """Fetch a followed source. Its skills are readable until `stack` closes.

    If the source fails, no skill is removed. `claimed` has the names that other sources bring in
    the same update.
    """
    own = followed.skills_in(installed.lock)
    try:
        with closing(stack.enter_context(open_typed(source, fetcher))) as tree:
            origins = {
                name: RecordedOrigin(
                    tree.source, tree.path_of(entry), source_name=entry.source_name
                )
                for name, entry in own.items()
            }
            present = fetch_from(installed.target, tree, origins)
            return _compare(installed, followed, present, tree, claimed)
    except (SkillctlError, OSError) as error:
        failure = FetchFailure(Condition.UNKNOWN, from_os_error(error))
        problems = [] if own else [failure.why]
        return FollowedState(followed, dict.fromkeys(own, failure), problems=problems)


def _compare(
    installed: Installed,
    followed: Followed,
    present: FetchResults,
    tree: SourceTree,
    claimed: Container[str],
) -> FollowedState:
    target, table = installed.target, followed.table
    own = followed.skills_in(installed.lock)
    paths = {
        name: skill.contents.path
        for name, skill in present.items()
        if isinstance(skill, FetchedSkill)
    }
    index, taken = read_index(tree, tree.source.path), set(paths.values())

    patterns = [tree.source.skill] if tree.source.skill else table.skills
    named = [pattern for pattern in patterns if pattern != EVERY_SKILL]
    selections = [select(index, named, taken, exclude=table.exclude)] if named else []
    if EVERY_SKILL in patterns:
        selections.append(select(index, (), taken, exclude=table.exclude))
    excluded = {name for selection in selections for name in selection.excluded}
    if insisted := sorted(excluded.intersection(named).difference(table.exclude)):
        selections.append(select(index, insisted, taken))
        excluded.difference_update(insisted)
    wanted = {found.path: found for selection in selections for found, _ in selection.selected}
    if not (wanted or paths or any(map(_is_installable, index.skills))):
        remove = target.command("remove", tree.source.address_to_repeat)
        hint = Hint("check its ref; ", remove, " stops following it")
        message = f"{tree.source} offers no skill at all, so nothing of it is removed"
        raise SkillctlError("no-skills", message, hint)

    state = FollowedState(followed, problems=list(_unmet(followed, selections)), opened=tree.source)
    matched = {*wanted, *(left.path for selection in selections for left in selection.left_out)}
    for name, locked in own.items():
        result = present[name]
        if isinstance(result, FetchFailure) and result.status is Condition.GONE:
            state.going[name] = Condition.GONE
        elif (
            (locked.source_name or name) in excluded
            or followed.excludes(name, locked)
            or (name in paths and paths[name] not in matched and not followed.names(name, locked))
        ):
            state.going[name] = Condition.EDITED
        else:
            state.fetched[name] = result
    links = {name for name, locked in installed.lock.items() if locked.is_link}
    known = {*own, *links, *(locked.source_name for locked in own.values())}
    new = {
        found.name: RecordedOrigin(tree.source, path)
        for path, found in wanted.items()
        if path not in taken and found.name not in known
    }
    for name in [name for name in new if name in installed.lock or name in claimed]:
        state.problems.append(_name_taken(followed, name))
        del new[name]
    state.new += sorted(new)
    state.fetched.update(fetch_from(target, tree, new) if new else {})
    return state


def _is_installable(found: FoundSkill) -> bool:
    return not (found.held_back or found.skill.skipped)


def _unmet(followed: Followed, selections: list[Selection]) -> Iterator[SkillctlError]:
    """An error for each skill that the table names and cannot get. A glob may match nothing."""
    target = followed.target
    hint = f"change its [[follow]] table in {target.env.shorten(follows_file(target))}"
    for name, path, why, asked in (left for selection in selections for left in selection.left_out):
        if asked and name not in followed.table.exclude and not is_glob(name):
            message = f"{name} is left out: {why.message}" if path else why.message
            yield SkillctlError(why.code, message, hint)


def _name_taken(followed: Followed, name: str) -> SkillctlError:
    source = followed.source
    add = followed.target.command("add", source.address_to_repeat, "--skill", name, "--as", "NAME")
    message = f"{source} offers {name}, but another skill has that name here"
    hint = Hint(f"add {name} to exclude in its [[follow]] table, or run ", add)
    return SkillctlError("name-taken", message, hint)


def plan_new(installed: Installed, followed: Followed, new: FetchedSkill) -> SkillReport:
    """Plan to install a new skill.

    It never replaces anything, since a table may come with a clone, and a source may pick any name.
    """
    name, after = new.name, new.locked
    is_present = installed.is_present(name)
    if name in installed.lock or (is_present and installed.skill(name, after).edits):
        return no_change(name, Condition.FAILED, None, _name_taken(followed, name))
    report = SkillReport(
        name,
        Action.RECORDED if is_present else Action.INSTALLED,
        None,
        after,
        upstream=Edits(added=tuple(sorted(after.files))),
        remarks=tuple(new.contents.remarks),
        new_agents=followed.agents_for(None),
    )
    if is_present:
        return report
    return placing(installed, report, NewFolder(), new.contents.as_files())


def plan_going(installed: Installed, name: str, if_kept: Condition, *, force: bool) -> SkillReport:
    """Plan to remove a skill, unless it is edited. A patched skill counts as edited."""
    target, locked = installed.target, installed.lock[name]
    edits = installed.skill(name, locked).local_edits if installed.is_present(name) else None
    if force or not (edits or locked.patch):
        remarks = trashed_remarks(installed.skill(name, locked))
        report = SkillReport(name, Action.REMOVED, locked, None, edits=edits, remarks=remarks)
        return placing(installed, report, None)
    if if_kept is Condition.GONE:
        remark = FileRemark(".", "it has your edits, so it is not removed")
        return SkillReport(name, if_kept, locked, locked, edits=edits, remarks=(remark,))
    message = f"{name} is no longer followed, but has your edits, so it is kept"
    hint = Hint(target.command("remove", name), " moves it to the trash")
    return no_change(name, if_kept, locked, SkillctlError("edited", message, hint), edits)

"""`undo`: taking back the newest change as a whole, and listing the history."""

import os
import stat
from collections.abc import Callable, Sequence
from dataclasses import dataclass, replace
from functools import cache, cached_property
from pathlib import Path
from typing import Any, NamedTuple

import msgspec

from skillctl import fs
from skillctl.changes import trash, values
from skillctl.changes.apply import RunOptions, run_plan
from skillctl.changes.history import Change, kept_folder, past_changes
from skillctl.changes.preflight import Preflight
from skillctl.changes.recovery import has_unfinished_change, recover
from skillctl.changes.settings import after_step, settings_step
from skillctl.changes.steps import (
    ChoiceStep,
    Copy,
    FileStep,
    InTrash,
    Link,
    LockStep,
    ModeStep,
    NewFolder,
    Placed,
    PlaceStep,
    Plan,
    SettingsStep,
    Step,
    StoredEntry,
    TrustStep,
    inverted,
    link_at,
    of_kind,
    paths_of,
)
from skillctl.env import Env
from skillctl.errors import SkillctlError
from skillctl.files.content import Files
from skillctl.files.ignored import IGNORE_FILE
from skillctl.files.walk import fingerprint
from skillctl.shell import Hint, skillctl_command
from skillctl.state.lock import LockEntry, entry_json
from skillctl.state.scopes import read_scope
from skillctl.state.stand_ins import StandIn
from skillctl.state.target import Target, targets_here
from skillctl.words import first_few


class HistoryEntry(NamedTuple):
    target: Target
    change: Change


class History(NamedTuple):
    env: Env
    entries: Sequence[HistoryEntry]
    """Newest first."""
    warnings: Sequence[SkillctlError]
    is_first_next: bool
    """Whether `undo` takes back the first entry. A damaged or unfinished change may be newer."""


class Obstacle(NamedTuple):
    """Why a step cannot be taken back as it was made."""

    path: Path
    why: str


@dataclass(frozen=True)
class UndoResult:
    target: Target
    change: Change
    plan: Plan
    obstacles: Sequence[Obstacle]
    """The obstacles that `--force` overrode."""
    dry_run: bool = True
    was_asked: bool = False


def list_history(env: Env) -> History:
    entries: list[HistoryEntry] = []
    warnings = [_unfinished()] if has_unfinished_change(env) else []
    is_first_next = False
    for past in past_changes(targets_here(env)):
        try:
            if change := past.read():
                entries.append(HistoryEntry(past.target, change))
                is_first_next |= not warnings
        except SkillctlError as error:
            warnings.append(error)
    return History(env, entries, warnings, is_first_next)


def undo(
    env: Env, options: RunOptions, ask: Callable[[UndoResult], None], *, force: bool
) -> UndoResult:
    """Take back the newest change of this project or of the global scope."""
    if has_unfinished_change(env):
        if options.dry_run:
            raise _unfinished()  # The real run would finish that change, and then take it back.
        _finish_killed_change(env, options)
    result, _ = run_plan(env, lambda: _decide(env, force=force), options, ask)
    return replace(result, dry_run=options.dry_run, was_asked=options.may_ask)


def _finish_killed_change(env: Env, options: RunOptions) -> None:
    """Finish a killed change.

    If that was an `undo`, stop: the user means that change, not the one before.
    """
    newest = past_changes(targets_here(env))[:1]
    recover(env, options.notify)
    if not all(past.file.exists() for past in newest):
        message = "an undo that was cut short is now finished, so nothing more was undone"
        hint = Hint(skillctl_command("undo", flags=["--list"]), " shows what is left to take back")
        raise SkillctlError("busy", message, hint)


def _unfinished() -> SkillctlError:
    message = "a command was cut short or is still running, and is not yet in the history"
    hint = Hint(skillctl_command("undo"), " finishes it, and asks before it takes anything back")
    return SkillctlError("busy", message, hint)


def _decide(env: Env, *, force: bool) -> UndoResult:
    newest = next(iter(past_changes(targets_here(env))), None)
    if newest is None or (change := newest.read()) is None:
        where = "this project or your global skills" if env.project else "your global skills"
        hint = Hint(skillctl_command("restore"), " lists the trash")
        raise SkillctlError("no-history", f"the last 30 days have no change to {where}", hint)
    planner = _Planner(newest.target, change)
    plan = planner.plan()
    if planner.obstacles and not force:
        facts = dict.fromkeys(f"{env.shorten(path)} {why}" for path, why in planner.obstacles)
        forced = skillctl_command("undo", flags=["--force"])
        hint = Hint(forced, " takes back all that it can, and what it displaces goes to the trash")
        raise SkillctlError("changed-since", f"nothing was undone: {first_few(list(facts))}", hint)
    preflight = Preflight(newest.target)
    if error := next(filter(None, (preflight.obstacle(step, plan) for step in plan.steps)), None):
        raise error
    return UndoResult(newest.target, change, plan, planner.obstacles)


class _Planner:
    """Inverts a change's steps, each from what is there now, and notes what is in the way."""

    def __init__(self, target: Target, change: Change) -> None:
        self._target, self._change = target, change
        self._kept = kept_folder(target, change.id)
        self._contents: dict[Path, Files | bytes | None] = {}
        self._lost_skills: set[str] = set()
        """The skills whose files cannot come back.

        They keep their links, entries and switches too.
        """
        self._read_scope = cache(read_scope)
        self.obstacles: list[Obstacle] = []

    def plan(self) -> Plan:
        made = self._change.steps_made[::-1]
        for step in made:
            if isinstance(step, PlaceStep | FileStep) and (why := self._why_lost(step)):
                self.obstacles.append(Obstacle(step.path, why))
                self._lost_skills.add(step.skill)
        steps = [inverse for step in made if (inverse := self._inverse(step))]
        for text in () if self._lost_skills else self._change.texts:
            is_as_left = values.digest_of(text.path) == text.after
            if is_as_left and values.is_kept(self._kept, text.before):
                self._contents[text.path] = values.kept_bytes(self._kept, text.before)
        return Plan(tuple(steps), self._contents, self._change.id, tuple(self._change.new_folders))

    def _why_lost(self, made: PlaceStep | FileStep) -> str | None:
        if isinstance(made, PlaceStep):
            if fs.real_path(made.path.parent) != made.path.parent:
                return "is now behind a link"
            if not _can_come_back(made.before):
                return "had files that are no longer in the trash"
        elif (present := values.digest_of(made.path)) != made.before:
            if present != made.after and fs.is_link(made.path):
                return "is now a link"
            if not values.is_kept(self._kept, made.before):
                return "had a version that is no longer in the trash"
        return None

    def _inverse(self, made: Step) -> Step | None:
        if isinstance(made, SettingsStep):
            return self._settings(inverted(made))
        if isinstance(made, TrustStep):
            return inverted(made)
        if made.skill in self._lost_skills:
            return None
        if isinstance(made, PlaceStep):
            return self._place(made)
        if isinstance(made, FileStep):
            return self._file(inverted(made))
        if isinstance(made, LockStep):
            return self._from(self._entry(made.skill), inverted(made), f"entry for {made.skill}")
        if isinstance(made, ChoiceStep):
            present = self._read_scope(made.path).get((made.skill, made.agent))
            return self._from(present, inverted(made), f"choice for {made.skill}")
        if isinstance(made, ModeStep):
            if not made.path.is_file():
                return None
            return self._from(stat.S_IMODE(made.path.stat().st_mode), inverted(made), "mode")
        return inverted(made)

    def _from(self, present: Any, step: LockStep | ChoiceStep | ModeStep, what: str) -> Step:
        if present not in (step.before, step.after):
            self.obstacles.append(Obstacle(step.path, f"has had its {what} changed since"))
        return msgspec.structs.replace(step, before=present)

    def _place(self, made: PlaceStep) -> Step | None:
        path, is_there = made.path, os.path.lexists(made.path)
        if self._holds_only_later_steps(made):
            emptied = Copy(stand_in=StandIn(path, made.written))
            return PlaceStep(made.skill, path, emptied, made.before, is_extra=True)
        is_as_left = is_there == bool(made.after) and (
            not is_there or fingerprint(path) == made.written
        )
        if not is_as_left:
            why = "has changed since" if is_there else "has gone since"
            self.obstacles.append(Obstacle(path, why))
        before = self._going(made, is_as_left=is_as_left) if is_there else None
        if not (before or made.before):
            return None
        return PlaceStep(made.skill, path, before, _coming(made.before), made.is_extra)

    def _holds_only_later_steps(self, made: PlaceStep) -> bool:
        """Whether the step made an agent's folder that holds only this change's own steps."""
        if not (made.is_extra and isinstance(made.after, NewFolder) and made.path.is_dir()):
            return False
        return set(made.path.iterdir()) <= {made.path / IGNORE_FILE, *paths_of(self._change.steps)}

    def _going(self, made: PlaceStep, *, is_as_left: bool) -> Placed:
        """What becomes of what is at the place now."""
        after = made.after
        if isinstance(after, Link):
            if (is_as_left or made.is_extra) and (link := link_at(made.path)):
                return link
            if is_as_left:
                return after
        if is_as_left and isinstance(after, Copy):
            copy = after.stand_in
            return Copy(
                is_agents=after.is_agents, stand_in=copy and copy._replace(as_made=made.written)
            )
        if is_as_left and isinstance(after, InTrash) and not _can_come_back(after):
            return after  # The same item again, which an earlier change may need.
        locked = None if made.is_extra else self._entry(made.skill)
        is_own_place = made.path.parent == self._target.real_folder
        return InTrash("replaced" if made.before else "removed", locked if is_own_place else None)

    def _file(self, step: FileStep) -> Step | None:
        if (present := values.digest_of(step.path)) == step.after:
            return None
        if is_changed := present != step.before:
            self.obstacles.append(Obstacle(step.path, "has changed since"))
        self._contents[step.path] = values.kept_bytes(self._kept, step.after)
        return msgspec.structs.replace(step, before=present, to_trash=step.to_trash or is_changed)

    def _settings(self, step: SettingsStep) -> Step | None:
        """Undo skillctl's own values in a settings file. A value that was changed since stays."""
        try:
            present = values.present_settings(self._target.env, step)
            after, names = after_step(step, present, except_for=self._lost_skills)
        except SkillctlError as error:
            self.obstacles.append(Obstacle(step.path, f"cannot be edited ({error.message})"))
            return None
        if names:
            why = f"has had its value for {first_few(list(dict.fromkeys(names)))} changed since"
            self.obstacles.append(Obstacle(step.path, why))
        return settings_step(present, after, step.unrecorded) if after != present else None

    def _entry(self, name: str) -> StoredEntry | None:
        return entry_json(self._lock[name]) if name in self._lock else None

    @cached_property
    def _lock(self) -> dict[str, LockEntry]:
        has_entries = of_kind(self._change.steps, LockStep) or self._change.stages
        return self._target.read_lock() if has_entries else {}


def _can_come_back(side: Placed | None) -> bool:
    if isinstance(side, InTrash):
        return bool(side.item and os.path.lexists(trash.files_of(side.item)))
    return not isinstance(side, Copy) or bool(side.of and os.path.lexists(side.of))


def _coming(side: Placed | None) -> Placed | None:
    if isinstance(side, InTrash) and side.item:
        return InTrash(
            locked=side.locked,
            item=side.item,
            ignored=trash.ignored_in(side.item),
            stand_in=side.stand_in,
        )
    return side

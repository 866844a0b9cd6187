"""Applying a plan, all of it or none of it."""

import os
import tempfile
from collections.abc import Callable, Iterator, Mapping, Sequence
from contextlib import contextmanager
from dataclasses import dataclass, field, replace
from functools import cache, partial
from pathlib import Path
from typing import NamedTuple, Protocol, TypeVar

import msgspec

from skillctl import fs
from skillctl.changes import disk, history, machine_records, preflight, staging, trash, values
from skillctl.changes.history import Change
from skillctl.changes.journal import Journal, Phase
from skillctl.changes.linking import until_links_work
from skillctl.changes.recovery import Notify, exclusive, finish_journal
from skillctl.changes.steps import (
    Copy,
    FileStep,
    InTrash,
    LockStep,
    PlaceStep,
    Plan,
    Step,
    TrustStep,
    of_kind,
    paths_of,
    skills_of,
)
from skillctl.env import Env
from skillctl.errors import SkillctlError
from skillctl.files.content import digest
from skillctl.files.walk import fingerprint
from skillctl.state.lock import LockEntry, parse_entry
from skillctl.state.scopes import Scope
from skillctl.state.target import Target

MANY_SKILLS = 5


@dataclass(frozen=True, kw_only=True)
class RunOptions:
    """The options that every changing command takes."""

    command: Sequence[str]
    """The words that were typed, without credentials, for the history."""
    notify: Notify = field(default=lambda severity, message, hint: None)
    yes: bool = False
    dry_run: bool = False
    ask_about_many: Callable[[Plan], None] | None = None
    """Asks about a plan that changes many skills, and raises unless the user agrees."""

    @property
    def may_ask(self) -> bool:
        return not (self.yes or self.dry_run)

    def question_about(self, plan: Plan) -> Callable[[], None] | None:
        """The question about many skills, if one is due.

        For a command with no question of its own.
        """
        if self.ask_about_many and self.may_ask and changes_many(plan):
            return partial(self.ask_about_many, plan)
        return None


def changes_many(plan: Plan) -> bool:
    return len(skills_of(plan.steps)) >= MANY_SKILLS


class Decision(Protocol):
    """What a command has decided: a plan, and whatever it reports about that."""

    @property
    def target(self) -> Target:
        """The scope whose history gets the change."""

    @property
    def plan(self) -> Plan: ...


class Applied(NamedTuple):
    """How applying a plan went. After a dry run it is empty."""

    warnings: Sequence[SkillctlError] = ()
    """Warnings about what went to the trash unplanned, and what could not be cleaned up."""
    failures: Mapping[Path, SkillctlError] = {}
    """The files whose mode could not be set."""


D = TypeVar("D", bound=Decision)


def run_plan(
    env: Env,
    decide: Callable[[], D],
    options: RunOptions,
    ask: Callable[[D], None] | None = None,
    needs_consent: Callable[[D], object] = lambda decision: True,
) -> tuple[D, Applied]:
    """Decide on a plan and apply it, asking first if it needs consent or changes many skills.

    A dry run only decides. Other commands wait while this one runs, except during a question. After
    the answer the plan is made again. It must be the plan that the user agreed to, and displace the
    same files.
    """
    return until_links_work(lambda: _run_once(env, decide, options, ask, needs_consent))


def _run_once(
    env: Env,
    decide: Callable[[], D],
    options: RunOptions,
    ask: Callable[[D], None] | None,
    needs_consent: Callable[[D], object],
) -> tuple[D, Applied]:
    if options.dry_run:
        decision = decide()
        preflight.check_plan(decision.target, decision.plan)
        return decision, Applied()
    with exclusive(env, options.notify):
        decision = decide()
        question = options.question_about(decision.plan)
        if ask and options.may_ask and needs_consent(decision):
            question = partial(ask, decision)
        if question is None:
            return decision, _apply(decision.target, decision.plan, options)
        agreed = decision.plan, _displaced(decision.plan)
    question()
    with exclusive(env, options.notify):
        decision = decide()
        if (decision.plan, _displaced(decision.plan)) != agreed:
            message = f"{decision.target.folder} changed while the question was open"
            raise SkillctlError("changed-meanwhile", message, "nothing was done; try again")
        return decision, _apply(decision.target, decision.plan, options)


def _displaced(plan: Plan) -> list[str]:
    return [fingerprint(step.path) for step in of_kind(plan.steps, PlaceStep) if step.before]


def write_loose_files(env: Env, plan: Plan, options: RunOptions) -> Applied:
    """Apply a plan that writes files and sets modes, wherever they are, and touches no scope."""
    if options.dry_run or not plan.steps:
        return Applied()
    if question := options.question_about(plan):
        question()  # A file that changes meanwhile is not overwritten.
    with _with_writable_folders(env, options.notify) as env, exclusive(env, options.notify):
        return _apply(target_of_files(env, plan), plan, options)


def target_of_files(env: Env, plan: Plan) -> Target:
    """The scope whose history gets a plan for loose files."""
    paths = paths_of(plan.steps)
    is_projects = env.project and all(path.is_relative_to(env.project) for path in paths)
    return Target(env, Scope.PROJECT if is_projects else Scope.GLOBAL)


@contextmanager
def _with_writable_folders(env: Env, notify: Notify) -> Iterator[Env]:
    """Use a temporary state folder if the real one is read-only, as in many containers."""
    own = (fs.nearest_existing(folder) for folder in (env.state_dir, env.data_dir))
    if all(folder.is_dir() and os.access(folder, os.W_OK) for folder in own):
        yield env
        return
    notify("note", f"{env.shorten(env.state_dir)} is read-only, so this cannot be undone", None)
    with tempfile.TemporaryDirectory(prefix="skillctl-") as scratch:
        yield replace(env, state_dir=Path(scratch), data_dir=Path(scratch), project=None)


def _apply(target: Target, plan: Plan, options: RunOptions) -> Applied:
    if not (plan.steps or plan.undoes):
        return Applied()
    preflight.check_plan(target, plan)
    finish_journal(target)  # A journal that cannot be finished stops every change to its scope.
    journal = Journal(target, _change_for(target, plan, options.command))
    try:
        machine_records.register(target, plan.steps)
        journal.save()
        _stage(journal, plan)
        journal.enter(Phase.SWAPPING)
        journal.swap()
        journal.enter(Phase.DONE)
    except BaseException:
        # Read the phase from the disk, which is right even after Ctrl-C.
        if left := Journal.left_at(target):
            left.roll_back()
        raise
    journal.clean_up()
    journal.end()
    if journal.change.stages:
        trash.expire(target.env)
    for warning in journal.warnings:
        options.notify("warning", warning.message, warning.hint)
    return Applied(journal.warnings, journal.failures)


def _change_for(target: Target, plan: Plan, command: Sequence[str]) -> Change:
    """The plan as a `Change`, with a path chosen for everything that it stages or displaces."""
    id_ = history.new_id(target.env)
    kept = history.kept_folder(target, id_)

    def with_destination(number: int, step: Step) -> Step:
        if not isinstance(step, PlaceStep):
            return step
        before = step.before
        if isinstance(before, InTrash) and before.item is None:
            before = msgspec.structs.replace(before, item=trash.new_item(target.env, step.skill))
        elif isinstance(before, Copy):
            before = msgspec.structs.replace(before, of=kept / str(number))
        return msgspec.structs.replace(step, before=before)

    steps = [with_destination(number, step) for number, step in enumerate(plan.steps)]
    folders = {fs.real_path(folder) for folder in {path.parent for path in paths_of(steps)}}
    if of_kind(steps, TrustStep):
        folders.add(target.lock_file.parent)  # A project without git gets its id there.
    parents = {parent for folder in folders for parent in (folder, *folder.parents)}
    return Change(
        id_,
        list(command),
        steps,
        stages=staging.stages_for(target, of_kind(steps, PlaceStep)),
        new_folders=[*(path for path in parents if not os.path.lexists(path)), *plan.prunes],
        undoes=plan.undoes,
    )


def _stage(journal: Journal, plan: Plan) -> None:
    """Write aside every new folder, and both versions of every file. Then save the journal."""
    change, kept = journal.change, history.kept_folder(journal.target, journal.change.id)

    def keep(data: bytes | None) -> str | None:
        if data is not None:
            disk.keep_bytes(kept / digest(data), data)
        return None if data is None else digest(data)

    def present(path: Path) -> bytes | None:
        return path.read_bytes() if path.is_file() else None

    @cache
    def lock_after() -> dict[str, LockEntry | None]:
        steps = of_kind(change.steps, LockStep)
        new = {s.skill: parse_entry(s.skill, s.after, s.path) if s.after else None for s in steps}
        return {**journal.target.read_lock(), **new}

    staged = iter(staging.stage(journal.moves, plan, lambda name: lock_after().get(name)))
    change.steps = [next(staged) if isinstance(step, PlaceStep) else step for step in change.steps]
    for step in of_kind(change.steps, FileStep):
        keep(present(step.path))
        keep(plan.file_bytes(step.path))
    for path, new_bytes in values.documents(journal.target, change.steps).items():
        data = plan.file_bytes(path) if path in plan.contents else new_bytes() or present(path)
        change.texts.append(FileStep("", path, keep(present(path)), keep(data)))
    journal.save()

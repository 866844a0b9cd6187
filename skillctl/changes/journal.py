"""The record of a change in progress, from which any later process can finish it.

The journal is the plan's steps. Its file's name is its phase, so moving on is a rename, which needs
no free space:

    staging    New folders are being written aside. To recover, delete them.
    swapping   They are whole. To recover, repeat the steps: each one looks at the disk first.
    done       The steps are made. To recover, repeat the clean-up.

When all is done, the same file joins the history.
"""

import os
from collections.abc import Iterator, Sequence
from contextlib import contextmanager, suppress
from dataclasses import dataclass, field
from enum import StrEnum
from functools import cached_property
from pathlib import Path
from typing import Self

from skillctl import fs
from skillctl.changes import disk, history, machine_records, trash, values
from skillctl.changes.history import Change
from skillctl.changes.moves import Move, put_in_place
from skillctl.changes.safekeeping import Safekeeper
from skillctl.changes.steps import (
    ChoiceStep,
    FileStep,
    InTrash,
    LockStep,
    ModeStep,
    PlaceStep,
    SettingsStep,
    Step,
    TrustStep,
    inverted,
    of_kind,
)
from skillctl.errors import SkillctlError, from_os_error
from skillctl.files.walk import fingerprint
from skillctl.state.target import Target

_SWITCHES = (ChoiceStep, TrustStep, SettingsStep)


class Phase(StrEnum):
    STAGING = "staging"
    SWAPPING = "swapping"
    DONE = "done"


def journal_file(target: Target, phase: Phase) -> Path:
    return target.state_dir / f"journal-{phase}.json"


@dataclass
class Journal:
    """One change, while it is being made."""

    target: Target
    change: Change
    phase: Phase = Phase.STAGING
    warnings: list[SkillctlError] = field(default_factory=list)
    failures: dict[Path, SkillctlError] = field(default_factory=dict)
    """The files whose mode could not be set. That stops no other step."""
    should_retry: bool = False
    """Whether some cleaning up failed that may work next time, as on a full disk."""

    @classmethod
    def left_at(cls, target: Target) -> Self | None:
        """The journal of a command that was killed."""
        for phase in Phase:
            if change := history.read_change(target, journal_file(target, phase)):
                return cls(target, change, phase)
        return None

    @property
    def file(self) -> Path:
        return journal_file(self.target, self.phase)

    @property
    def moves(self) -> list[Move]:
        return list(map(Move, of_kind(self.change.steps, PlaceStep), self.change.stages))

    def save(self) -> None:
        disk.write_atomic(self.file, history.change_bytes(self.target, self.change))

    def enter(self, phase: Phase) -> None:
        disk.rename(self.file, journal_file(self.target, phase))
        self.phase = phase

    def swap(self) -> None:
        """Make every step. The lock comes last."""
        first, last = self._around_moves()
        self._write(first, self.change.texts)
        for move in self.moves:
            self._swap(move)
        self._write(last, self.change.texts)

    def recover(self) -> None:
        """Finish a killed command's change.

        It is never rolled back, since a new folder may have been edited since.
        """
        values.delete_temporaries(self.target, self.change.steps)
        if self.phase is Phase.SWAPPING:
            self._resume_swap()
            self.enter(Phase.DONE)
        self.clean_up()
        # A recovery is tried only once, since the next change needs the journal's file.
        self.should_retry = False
        self.end()

    def roll_back(self) -> None:
        """Take back a change that failed or was interrupted, unless it is already done."""
        if self.phase is Phase.SWAPPING:
            first, last = self._around_moves()
            self._take_back(last)
            for move in reversed(self.moves):
                if move.installs and move.has_arrived:
                    self._keeper.copy_unless_spare(move, move.target)
                    disk.rename(move.target, move.new)
                self._keeper.give_back(move)
            self._take_back(first)
            self.enter(Phase.STAGING)
        self.recover()

    def clean_up(self) -> None:
        """Clear up after a change that is done, or was never made. A failure is only a warning."""
        moves, is_done = self.moves, self.phase is Phase.DONE
        can_be_undone = is_done and not self.change.undoes
        if is_done:
            self._set_modes()
            with self._warning_for(self.target.state_dir):
                machine_records.note(self.target, self.change)
            for item in self._restored_items:
                with self._warning_for(trash.discarded(item)):
                    self._keeper.delete_restored_item(item)
        for staging in sorted({move.staging for move in moves}):
            with self._warning_for(staging):
                for move in moves:
                    if move.staging == staging:
                        self._keeper.trash_leftovers(move, keep_for_undo=can_be_undone)
                disk.delete_folder(staging)
        if not can_be_undone:
            machine_records.unregister(self.target, self.change.new_folders)
        for folder in sorted(self.change.new_folders, reverse=True):
            with suppress(OSError):
                os.rmdir(folder)

    def end(self) -> None:
        if self.should_retry:
            return
        with self._warning_for(self.file):
            if self.phase is Phase.DONE:
                history.record(self.target, self.change, self.file)
            else:
                history.discard(self.target, self.change.id, self.file)

    def _around_moves(self) -> tuple[list[Step], list[Step]]:
        """The steps to write before the folders move, and those to write after.

        A skill must never be in place without its `off`. So the switches are written before a skill
        arrives, and after a skill leaves.
        """
        steps = self.change.steps
        switches: list[Step] = [step for step in steps if isinstance(step, _SWITCHES)]
        files: list[Step] = [*of_kind(steps, FileStep), *of_kind(steps, LockStep)]
        if any(move.installs for move in self.moves):
            return switches, files
        return [], [*switches, *files]

    def _write(self, steps: Sequence[Step], texts: Sequence[FileStep]) -> None:
        values.write(self.target, steps, texts, history.kept_folder(self.target, self.change.id))

    def _take_back(self, steps: Sequence[Step]) -> None:
        """Undo the steps. A file that someone else has changed is left alone."""
        texts = [inverted(text) for text in self.change.texts]
        self._write_what_can_be([inverted(step) for step in reversed(steps)], texts)

    def _swap(self, move: Move) -> None:
        if move.displaces and not move.has_left and os.path.lexists(move.target):
            self._keeper.take_away(move)
        if move.installs:
            put_in_place(move)

    def _resume_swap(self) -> None:
        """Repeat the steps.

        If a skill's move can no longer be made, its links, patch and lock entry are given up too.
        """
        change, skills = self.change, set[str]()
        first, last = self._around_moves()
        given_up = self._write_what_can_be(first, change.texts)
        for move in self.moves:
            if move.name in skills:
                given_up.append(move.step)
            elif not self._resume(move):
                self._warn_given_up(move.target)
                given_up.append(move.step)
                if not move.step.is_extra:
                    skills.add(move.name)
        if skills:
            # The switches after the moves drop choices, which a skill that stays still needs.
            given_up += (step for step in last if isinstance(step, _SWITCHES))
            given_up += (
                step
                for step in change.steps
                if not isinstance(step, (PlaceStep, *_SWITCHES)) and step.skill in skills
            )
        ids = set(map(id, given_up))
        rest = [step for step in last if id(step) not in ids]
        ids.update(map(id, self._write_what_can_be(rest, () if skills else change.texts)))
        if ids:
            change.given_up = [n for n, step in enumerate(change.steps) if id(step) in ids]
            self.save()

    def _write_what_can_be(self, steps: Sequence[Step], texts: Sequence[FileStep]) -> list[Step]:
        """Write the steps, and return those given up because a file has changed or is read-only."""
        given_up: list[Step] = []
        for step in steps:
            if isinstance(step, FileStep | SettingsStep):
                try:
                    self._write([step], ())
                except (SkillctlError, PermissionError) as error:
                    self.warnings.append(from_os_error(error))
                    given_up.append(step)
        rest = [step for step in steps if not isinstance(step, FileStep | SettingsStep)]
        self._write(rest, texts)
        return given_up

    def _warn_given_up(self, place: Path) -> None:
        message = f"the change to {place} could not be finished, and was given up"
        self.warnings.append(SkillctlError("changed-meanwhile", message, "try it again"))

    def _resume(self, move: Move) -> bool:
        """Finish a move and return True, or else undo the part that was made."""
        if fs.real_path(move.folder) != move.folder:  # A link has taken the folder's place.
            return False
        if self._can_finish(move):
            with suppress(OSError, SkillctlError):
                if os.path.lexists(move.new) or not move.installs:
                    self._swap(move)
                return True
        self._keeper.give_back(move)
        return False

    def _can_finish(self, move: Move) -> bool:
        """Whether the move's staged files still exist, and nothing new is at its place."""
        is_taken = os.path.lexists(move.target)
        if not move.installs:
            return not is_taken or (os.path.isdir(move.staging) and not move.has_left)
        if os.path.lexists(move.new):
            is_someone_elses = move.has_left or not move.displaces
            return not (is_taken and is_someone_elses)
        return move.has_arrived or (is_taken and fingerprint(move.target) == move.step.written)

    def _set_modes(self) -> None:
        for step in of_kind(self.change.steps_made, ModeStep):
            try:
                values.set_mode(step)
            except OSError as error:
                self.failures[step.path] = from_os_error(error)

    @contextmanager
    def _warning_for(self, leftover: Path) -> Iterator[None]:
        try:
            yield
        except (OSError, SkillctlError) as error:
            self.should_retry |= not isinstance(error, PermissionError)
            why = from_os_error(error)
            if leftover == self.target.state_dir:
                self.warnings.append(why)
            else:
                message = f"{leftover} is left over: {why.message}"
                self.warnings.append(SkillctlError("io", message, "look into it, then delete it"))

    @property
    def _restored_items(self) -> list[Path]:
        sides = (step.after for step in of_kind(self.change.steps, PlaceStep))
        return [side.item for side in sides if isinstance(side, InTrash) and side.item]

    @cached_property
    def _keeper(self) -> Safekeeper:
        return Safekeeper(self.target, self.moves, self.change.steps, self.warnings)

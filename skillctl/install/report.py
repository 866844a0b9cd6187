"""What an install command found about each skill, what it does, and why not."""

from collections.abc import Sequence
from dataclasses import dataclass, field, fields
from enum import StrEnum
from functools import cached_property
from pathlib import Path
from typing import Any, NamedTuple

from skillctl.changes.steps import InTrash, ModeStep, PlaceStep, Plan, of_kind, stand_in_of
from skillctl.choices import ChoiceDrift, ChoiceReport
from skillctl.errors import SkillctlError
from skillctl.files.compare import Edits
from skillctl.install.patches.git import Conflict
from skillctl.sources.contents import FileRemark
from skillctl.state.lock import EVERY_AGENT, ForAgents, LockEntry
from skillctl.state.target import Target


class Action(StrEnum):
    """What a command does to a skill."""

    INSTALLED = "installed"
    REPLACED = "replaced"
    RECORDED = "recorded"
    """The files were already right; only the lock changes."""
    UPDATED = "updated"
    REPAIRED = "repaired"
    """Lost execute bits are set again."""
    REMOVED = "removed"
    LIMITED = "limited"
    """It stays, and is taken from some agents."""
    RESTORED = "restored"
    ADOPTED = "adopted"
    CREATED = "created"
    """It is new and the user's own, so no lock records it."""
    PATCHED = "patched"
    UNPATCHED = "unpatched"
    TIDIED = "tidied"


class Condition(StrEnum):
    """What a command found about a skill that it leaves as it is."""

    UNCHANGED = "unchanged"
    CONFLICT = "conflict"
    """Its patch and its source's new version cannot be merged."""
    LINKED = "linked"
    """It is a link to its source, so there is nothing to update."""
    OUTDATED = "outdated"
    MISSING = "missing"
    EDITED = "edited"
    STALE = "stale"
    """It is unedited, but the lock has moved to another version."""
    UNLOCKED = "unlocked"
    """It is unedited, but the lock no longer has it."""
    DRIFTED = "drifted"
    """The files are right, but an execute bit or a link is missing."""
    GONE = "gone"
    """The source no longer has it."""
    UNKNOWN = "unknown"
    """The source could not be reached."""
    DIFFERS = "differs"
    """Its copies differ, and none was picked."""
    LEFT_ALONE = "left-alone"
    FAILED = "failed"


Status = Action | Condition


class LinkStatus(StrEnum):
    LINKED = "linked"
    COPIED = "copied"
    UNCHANGED = "unchanged"
    REMOVED = "removed"
    MISSING = "missing"
    STALE = "stale"
    BLOCKED = "blocked"


MOVED_LINKS = (LinkStatus.LINKED, LinkStatus.COPIED, LinkStatus.REMOVED)
"""The statuses that change the disk."""


class AgentLink(NamedTuple):
    """A skill's link or copy in the folder of an agent that does not read the shared one."""

    agent: str
    path: Path
    status: LinkStatus
    reason: str | None = None
    is_junction: bool = False
    was_copy: bool = False
    """Whether it is a copy that is taken away."""


@dataclass(frozen=True)
class SkillReport:
    """What is said about one skill, and the part of the plan that concerns it."""

    name: str
    status: Status
    before: LockEntry | None
    after: LockEntry | None
    """Its entry in the lock, before and after."""
    plan: Plan = field(default_factory=Plan)
    edits: Edits | None = None
    """How what is at its place differs from the lock."""
    upstream: Edits | None = None
    """How the source differs from the lock."""
    conflicts: tuple[Conflict, ...] = ()
    links: tuple[AgentLink, ...] = ()
    remarks: tuple[FileRemark, ...] = ()
    problem: SkillctlError | None = None
    """Why the command could not do its job for this skill."""
    path: Path | None = None
    """Its place, if that is not its folder in the scope's skills folder."""
    new_agents: ForAgents | None = None
    """The agents that it is to be for, if the command is about that."""

    @property
    def agents(self) -> ForAgents:
        """The agents that it will be for. A new version is for the same ones as the old."""
        locked = self.before or self.after
        return self.new_agents or (locked.agents if locked else EVERY_AGENT)

    @property
    def own_step(self) -> PlaceStep | None:
        """The step that changes its own place."""
        steps = of_kind(self.plan.steps, PlaceStep)
        return next((step for step in steps if not step.is_extra), None)

    @property
    def writes(self) -> bool:
        """Whether something new is put at its place."""
        return bool((step := self.own_step) and step.after)

    @property
    def copies_its_folder(self) -> bool:
        """Whether `add --link` puts a copy at its place, because no link can be made there."""
        return bool((step := self.own_step) and stand_in_of(step.after))

    @property
    def trashes(self) -> bool:
        """Whether what is at its place goes to the trash."""
        return bool((step := self.own_step) and isinstance(step.before, InTrash))

    @property
    def spares(self) -> list[Path]:
        """Its other copies that go to the trash."""
        steps = of_kind(self.plan.steps, PlaceStep)
        return [s.path for s in steps if isinstance(s.before, InTrash) and s.before.spare_of]

    @property
    def sets_execute_bits(self) -> bool:
        return bool(of_kind(self.plan.steps, ModeStep))

    @property
    def records_patch(self) -> bool:
        """Whether the user's edits become its patch."""
        has_patch = bool(self.after and self.after.patch)
        return has_patch and self.status in (Action.PATCHED, Action.ADOPTED)

    @property
    def drops_patch(self) -> bool:
        return bool(self.before and self.before.patch and not (self.after and self.after.patch))

    @property
    def link_paths(self) -> list[Path]:
        """The paths of its links and copies, except the blocked ones."""
        return [link.path for link in self.links if link.status is not LinkStatus.BLOCKED]

    def place(self, target: Target) -> Path:
        return self.path or target.folder / self.name


@dataclass(frozen=True)
class InstallResult:
    """What a command did to the skills of one scope, or with `dry_run` would do."""

    target: Target
    skills: Sequence[SkillReport]
    dry_run: bool = True
    choices: ChoiceReport | None = None
    """The choices that are given to the agents, made or dropped along with the skills."""
    drifts: Sequence[ChoiceDrift] = ()
    """Where `sync --check` found an agent's settings at odds with the choices."""
    warnings: Sequence[SkillctlError] = ()
    """What went to the trash unplanned, and what could not be cleaned up."""
    to_adopt: Sequence[Path] = ()
    """For `sync`: other installers' files, none of whose skills the lock has."""
    config_plan: Plan = field(default_factory=Plan)
    """The change to the scope's `[[follow]]` tables."""
    follow_problems: Sequence[SkillctlError] = ()
    """The problems with a followed source as a whole."""

    @cached_property
    def plan(self) -> Plan:
        plans = [*(report.plan for report in self.skills), self.config_plan]
        return Plan.joined([*plans, self.choices.plan] if self.choices else plans)

    @property
    def fields(self) -> dict[str, Any]:
        """The fields by name, to build a subclass from."""
        return {each.name: getattr(self, each.name) for each in fields(InstallResult)}

    def having(self, *statuses: Status) -> list[SkillReport]:
        return [report for report in self.skills if report.status in statuses]

    @property
    def errors(self) -> list[SkillctlError]:
        problems = [report.problem for report in self.skills if report.problem]
        problems += self.follow_problems
        drifts = [SkillctlError("drift", drift.message, drift.hint) for drift in self.drifts]
        return [*problems, *(self.choices.errors if self.choices else ()), *drifts]


def no_change(
    name: str,
    status: Status,
    locked: LockEntry | None,
    problem: SkillctlError | None = None,
    edits: Edits | None = None,
) -> SkillReport:
    """A skill that is left as it is."""
    return SkillReport(name, status, locked, locked, edits=edits, problem=problem)

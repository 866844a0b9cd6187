"""A plan and its steps: what a command is about to change, as plain data.

Every step has a `before` and an `after`, so swapping the two gives the step that takes it back.
Steps are stored in the journal and the history, so they hold no file's contents.
"""

from collections.abc import Iterable, Mapping
from dataclasses import dataclass, field
from functools import cached_property
from pathlib import Path
from typing import Any, Self, TypeVar

from msgspec import Struct
from msgspec.structs import replace

from skillctl import fs
from skillctl.files.content import Files, digest
from skillctl.settingsfile.edits import SettingsEdit
from skillctl.settingsfile.splices import TextPatch
from skillctl.state.settings_edits import EditRecord
from skillctl.state.stand_ins import StandIn

StoredEntry = dict[str, Any]
"""A lock's entry, as the lock's JSON has it."""


class _Record(Struct, frozen=True, omit_defaults=True, tag_field="kind"):
    pass


class Link(_Record, frozen=True, tag="link"):
    text: str
    is_junction: bool = False
    is_stub: bool = False
    """Whether it is a plain file with that text, which git checks out where it makes no links."""


class NewFolder(_Record, frozen=True, tag="new"):
    """A folder with the files in the plan's `contents`."""

    carried: tuple[str, ...] = ()
    """The user's files that are copied over, unchanged, from the folder that it replaces."""
    closed: tuple[str, ...] = ()
    """The new files that only their owner may read."""
    ignored: tuple[str, ...] = ()
    """The private files that git must ignore there. A rule is added for any that git would not."""


class Copy(_Record, frozen=True, tag="copy"):
    """A folder whose files are elsewhere too, so that it needs no place in the trash."""

    of: Path | None = None
    """For an `after`, the folder to copy. For a `before`, where it is kept for `undo`."""
    is_agents: bool = False
    """How an older history marks a `stand_in`, with no details."""
    hides_private: bool = False
    """Whether git must ignore the private files in it."""
    stand_in: StandIn | None = None
    """Its record, if it stands in for a link."""


class InTrash(_Record, frozen=True, tag="trash"):
    """As a `before`, whatever is there goes to the trash. As an `after`, it comes from there."""

    reason: str = "replaced"
    locked: StoredEntry | None = None
    choice: tuple[str, bool] | None = None
    """The skill's name and the choice that is dropped with it."""
    agent_choices: tuple[tuple[str, str, bool], ...] = ()
    """The dropped choices for one agent: the skill's name, the agent and the choice."""
    global_offs: tuple[tuple[str, str], ...] = ()
    """The global offs that are dropped with a project's skill: its name, and the agent."""
    links: dict[str, bool] | None = None
    """The agents whose links go with it, each with whether that was a copy."""
    spare_of: Path | None = None
    """The copy of the skill that stays, if this one goes as a spare."""
    ignored: tuple[str, ...] = ()
    """The private files that git must ignore there, as in `NewFolder`."""
    item: Path | None = None
    """Its folder in the trash. A new item is named when the plan is applied."""
    record: dict[str, Any] | None = None
    """The record of an existing item, so that `undo` can put the item back as it was."""
    stand_in: StandIn | None = None
    """Its record, if it stands in for a link."""


Placed = Link | NewFolder | Copy | InTrash
"""What lies at a place."""


class PlaceStep(_Record, frozen=True, tag="place"):
    """Put a folder or a link at a place, or take it away."""

    skill: str
    path: Path
    """A real path, so that no link can redirect a recovery."""
    before: Placed | None
    after: Placed | None
    is_extra: bool = False
    """Whether it is an agent's link or a further copy, and not the skill itself."""
    written: str | None = None
    """The fingerprint of what was put there, by which `undo` sees a later change."""


class FileStep(_Record, frozen=True, tag="file"):
    """Write or delete one file. Each side is the SHA-256 of its bytes."""

    skill: str
    path: Path
    before: str | None
    after: str | None
    to_trash: bool = False
    """Whether the replaced file goes to the trash, and is not only kept for `undo`."""
    is_patch: bool = False


class ModeStep(_Record, frozen=True, tag="mode"):
    skill: str
    path: Path
    before: int
    after: int


class LockStep(_Record, frozen=True, tag="lock"):
    skill: str
    path: Path
    before: StoredEntry | None
    after: StoredEntry | None


class InstalledStep(_Record, frozen=True, tag="installed"):
    """Note which version of a skill this machine has. A user never sees this record."""

    skill: str
    before: StoredEntry | None
    after: StoredEntry | None


class ChoiceStep(_Record, frozen=True, tag="choice"):
    skill: str
    path: Path
    before: bool | None
    after: bool | None
    agent: str | None = None
    """None if the choice is for every agent."""


class TrustStep(_Record, frozen=True, tag="trust"):
    """Let this project switch skills on."""

    before: bool
    after: bool


class SettingsState(Struct, frozen=True):
    """An agent's settings file on one side of a step."""

    record: EditRecord
    """The edits that skillctl has made in it."""
    exists: bool
    to_other_side: TextPatch


class SettingsStep(_Record, frozen=True, tag="settings"):
    """Set values in an agent's settings file: the values in which the two records differ."""

    path: Path
    before: SettingsState
    after: SettingsState
    unrecorded: tuple[SettingsEdit, ...] = ()
    """Further edits, which `reset` does not take back."""


Step = (
    PlaceStep
    | FileStep
    | ModeStep
    | LockStep
    | InstalledStep
    | ChoiceStep
    | TrustStep
    | SettingsStep
)
Contents = Mapping[Path, Files | bytes | None]
S = TypeVar("S", bound=Step)


@dataclass(frozen=True)
class Plan:
    """All that a command changes. Two plans are equal if they have the same steps."""

    steps: tuple[Step, ...] = ()
    contents: Contents = field(default_factory=dict, compare=False)
    """By path, the files of each new folder and the bytes of each file."""
    undoes: str | None = None
    """The id of the change that it takes back."""
    prunes: tuple[Path, ...] = ()
    """Folders that go if the steps leave them empty."""

    @classmethod
    def writing(
        cls,
        skill: str,
        path: Path,
        before: bytes | None,
        after: bytes | None,
        *,
        is_patch: bool = False,
    ) -> Self:
        """The plan for one file. A patch that is replaced goes to the trash."""
        if before == after:
            return cls()
        old, new = (None if data is None else digest(data) for data in (before, after))
        step = FileStep(skill, path, old, new, to_trash=is_patch, is_patch=is_patch)
        return cls((step,), {path: after})

    @classmethod
    def joined(cls, plans: Iterable["Plan"]) -> Self:
        steps: list[Step] = []
        contents: dict[Path, Files | bytes | None] = {}
        for plan in plans:
            steps += plan.steps
            contents.update(plan.contents)
        return cls(tuple(steps), contents)

    def __add__(self, other: "Plan") -> Self:
        return self.joined((self, other))

    @cached_property
    def places(self) -> frozenset[Path]:
        """Where a folder or a link comes or goes."""
        return frozenset(step.path for step in of_kind(self.steps, PlaceStep))

    def file_bytes(self, path: Path) -> bytes | None:
        data = self.contents[path]
        assert not isinstance(data, Mapping)
        return data


def of_kind(steps: Iterable[Step], kind: type[S]) -> list[S]:
    return [step for step in steps if isinstance(step, kind)]


def link_at(path: Path) -> Link | None:
    """The link or junction that is there."""
    return Link(fs.link_text(path), fs.is_junction(path)) if fs.is_link(path) else None


def stand_in_of(side: Placed | None) -> StandIn | None:
    return side.stand_in if isinstance(side, Copy | InTrash) else None


def paths_of(steps: Iterable[Step]) -> list[Path]:
    return [step.path for step in steps if not isinstance(step, InstalledStep | TrustStep)]


def visible(steps: Iterable[Step]) -> list[Step]:
    """The steps without those that only keep skillctl's own records up to date."""
    return [
        step
        for step in steps
        if not isinstance(step, InstalledStep)
        and not (isinstance(step, SettingsStep) and not _changes_text(step))
    ]


def skills_of(steps: Iterable[Step]) -> list[str]:
    """The names of the skills that the steps change, in order."""
    names: list[str] = []
    for step in visible(steps):
        if isinstance(step, SettingsStep):
            old, new = step.before.record, step.after.record
            names += (entry.name for entry in (*old.lacking_in(new), *new.lacking_in(old)))
        elif not isinstance(step, TrustStep):
            names.append(step.skill)
    return list(dict.fromkeys(names))


def inverted(step: S) -> S:
    """The step that takes this one back."""
    fields: dict[str, Any] = {"before": step.after, "after": step.before}
    if isinstance(step, SettingsStep):
        fields["unrecorded"] = tuple(edit.inverted() for edit in reversed(step.unrecorded))
    return replace(step, **fields)


def _changes_text(step: SettingsStep) -> bool:
    return step.before.exists != step.after.exists or bool(step.before.to_other_side.splices)

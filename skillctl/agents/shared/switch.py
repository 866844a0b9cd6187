"""What every agent's on/off setting has in common."""

from collections.abc import Callable, Iterable, Iterator, Sequence
from functools import cache
from pathlib import Path
from typing import NamedTuple

from skillctl.agents.shared.copies import AgentCopy, Block
from skillctl.agents.shared.places import Layer
from skillctl.agents.shared.verdict import Verdict
from skillctl.env import Env
from skillctl.settingsfile import jsonc
from skillctl.settingsfile.edits import SettingsEdit
from skillctl.settingsfile.files import Load, SettingsFile, load_settings


def scope_flag(*, project: bool) -> str:
    return "--project" if project else "--global"


Blocks = Callable[[AgentCopy], Block | None]
"""Looks up the setting that blocks a skill."""


class SwitchRequest(NamedTuple):
    """A choice about some skills, for an agent's settings to carry out."""

    skills: Sequence[AgentCopy]
    enabled: bool
    for_project: bool
    """Otherwise it is for all of the user's projects."""
    load: Load
    load_original: Load
    """The settings without skillctl's edits, which are the user's own rules."""
    spares_others: bool = False
    """Other skills of the same name are to stay as they are, if the agent can tell them apart."""


class SwitchEdit(NamedTuple):
    """One edit of one file, on behalf of one skill."""

    skill: AgentCopy
    file: SettingsFile
    edit: SettingsEdit


class CannotApply(NamedTuple):
    """Why a choice will not take effect."""

    skill: AgentCopy
    why: str
    remedy: str | None = None
    contradicts: bool = False
    """A setting says otherwise, as opposed to there being no setting that could say it."""
    elsewhere: bool = False
    """The choice may hold here, but not wherever the agent is started."""


class Switch(NamedTuple):
    """An agent's own setting that turns a skill off. A damaged file raises `SkillctlError`."""

    read: Callable[[Env, Load], Blocks | None]
    """Read the settings once. None if they block nothing."""
    plan: Callable[[Env, SwitchRequest], Iterable[SwitchEdit | CannotApply]]
    """The edits that a choice still needs, and what stands in its way. Changes nothing."""
    project_rules_in_user_file: bool = False
    """Whether a project's choice goes in the user's file, as a rule for that project's path."""


class Toggle(NamedTuple):
    """A choice about a whole plugin or a built-in skill, neither of which is a copy."""

    name: str
    """The plugin's id, or the built-in skill's name."""
    enabled: bool
    for_project: bool
    load: Load = load_settings


class ToggleEdit(NamedTuple):
    file: SettingsFile
    edit: SettingsEdit


class Obstacle(NamedTuple):
    """Why a toggle will not take effect. The fields are those of `CannotApply`."""

    why: str
    remedy: str | None = None
    contradicts: bool = False
    elsewhere: bool = False


PlanToggle = Callable[[Env, Toggle], Iterable[ToggleEdit | Obstacle]]
"""The edits that a toggle still needs, and what stands in its way. Changes nothing."""


def overridden(env: Env, skill: AgentCopy, setting: str, file: Path) -> CannotApply:
    """For a choice that a stronger file, which it may not edit, contradicts."""
    why = f"{setting} in {env.shorten(file)} overrides it"
    return CannotApply(skill, why, contradicts=True)


UNTRUSTED = (
    "it ignores an untrusted project's settings",
    "start it in this folder and trust it",
)


class NameLists(NamedTuple):
    """A common switch: several files list disabled names, and a name in any of them is off."""

    keys: tuple[str, ...]
    load: Load
    """What the agent takes from a file."""
    user: SettingsFile
    project: Sequence[SettingsFile]
    """The first takes new names."""
    here: Sequence[SettingsFile]
    """The project files that the agent reads from the start folder, if it trusts that."""
    trusted: bool = True
    fold: Callable[[str], str] = str
    """What the agent does to two names before it compares them."""
    managed: Sequence[SettingsFile] = ()
    """An administrator's files, which no choice edits."""
    file_in: Callable[[Path], SettingsFile] | None = None
    """For an agent that reads only the folder it is started in: the settings file of a folder."""

    @property
    def honoured(self) -> Sequence[SettingsFile]:
        return self.here if self.trusted else ()

    def read(self) -> Blocks | None:
        blocks: dict[str, Block] = {}
        for file in (*self.honoured, self.user, *self.managed):
            flag = None if file in self.managed else scope_flag(project=file.in_project)
            block = Block(Verdict.OFF, file.path, ".".join(self.keys), flag)
            blocks |= dict.fromkeys(self._names(file), block)
        return (lambda skill: blocks.get(self.fold(skill.name))) if blocks else None

    def plan(self, request: SwitchRequest) -> Iterator[SwitchEdit | CannotApply]:
        names = cache(self._names)
        for skill in request.skills:
            name = self.fold(skill.name)
            in_scope = self._project_files(skill) if request.for_project else [self.user]
            if request.enabled:
                for file in in_scope:
                    for spelling in names(file).pop(name, ()):
                        yield SwitchEdit(skill, file, SettingsEdit(self.keys, None, spelling, None))
                if name in names(self.user):
                    yield CannotApply(
                        skill, "a project cannot undo the user setting", "use --global"
                    )
                continue
            if name not in names(file := in_scope[0]):
                names(file)[name] = [skill.name]
                yield SwitchEdit(skill, file, SettingsEdit(self.keys, None, None, skill.name))
            if request.for_project and not self.trusted:
                yield CannotApply(skill, *UNTRUSTED)

    def _project_files(self, skill: AgentCopy) -> Sequence[SettingsFile]:
        """A package's own skill is read only there, and so are the settings beside it."""
        if self.file_in and skill.place.layer is Layer.PROJECT:
            beside = self.file_in(skill.place.path.parent.parent)
            if beside in self.here:
                return [beside]
        return self.project

    def _names(self, file: SettingsFile) -> dict[str, list[str]]:
        """Each folded name in a file, with its spellings there."""
        names: dict[str, list[str]] = {}
        for spelling in jsonc.strings(self.load(file), *self.keys):
            names.setdefault(self.fold(spelling), []).append(spelling)
        return names


def name_lists_switch(lists: Callable[[Env, Load], NameLists]) -> Switch:
    """For an agent that has nothing else that turns a skill off."""
    return Switch(
        lambda env, load: lists(env, load).read(),
        lambda env, request: lists(env, request.load).plan(request),
    )

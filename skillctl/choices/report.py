"""What a choice did, or with `dry_run` would do."""

from collections.abc import Sequence
from pathlib import Path
from typing import Literal, NamedTuple

from skillctl.agents.shared.profile import Profile
from skillctl.agents.shared.verdict import Verdict
from skillctl.catalog.views import View
from skillctl.changes.steps import Plan
from skillctl.errors import SkillctlError
from skillctl.settingsfile.edits import SettingsEdit
from skillctl.settingsfile.files import Syntax
from skillctl.settingsfile.hunks import hunks
from skillctl.state.lock import ForAgents
from skillctl.state.scopes import Scope, State
from skillctl.state.settings_edits import GoneProjectEdits
from skillctl.state.target import Target
from skillctl.words import first_few

BLOCKED = (Verdict.OFF, Verdict.MANUAL)
"""The verdicts with which an agent honours `off`."""

Choice = Literal["on", "off", "reset"]

ENABLED_BY: dict[str, bool | None] = {"on": True, "off": False, "reset": None}
"""Each choice as a scope holds it."""
CHOICE_OF: dict[bool | None, Choice] = {True: "on", False: "off", None: "reset"}


class AgentResult(NamedTuple):
    """What one agent now does with one skill."""

    agent: Profile
    verdict: Verdict | None
    """None if the agent's files could not be read."""
    files: tuple[Path, ...] = ()
    """The settings files that changed for this skill."""
    why: str | None = None
    """Why the verdict is not simply what was chosen."""
    remedy: str | None = None
    error: SkillctlError | None = None
    parts: tuple[str, ...] = ()
    """For a plugin, what it holds beside skills."""


class LeftOn(NamedTuple):
    """A plugin's skills that an `off` cannot reach, and why not in one agent."""

    names: tuple[str, ...]
    scope: Scope
    agent: str
    why: str
    remedy: str | None

    @property
    def message(self) -> str:
        stay = "stay" if self.names[1:] else "stays"
        return f"{first_few(self.names)} {stay} on in {self.agent}: {self.why}"


class ChoiceResult(NamedTuple):
    """What became of one skill's choice in one scope."""

    name: str
    choice: Choice
    scope: Scope
    file: Path
    """The scope's file."""
    changed: bool
    """Whether that file held something else for the skill."""
    state: State
    """The state that every scope together gives it now."""
    withheld: bool
    """Whether it would be on, if the project were trusted."""
    outcomes: tuple[AgentResult, ...]
    for_agents: tuple[str, ...] = ()
    """The agents that it is for. Empty if it is for every agent."""
    state_is_own: bool = False
    """Whether `state` comes from a choice for these agents alone."""

    @property
    def overridden_by(self) -> Scope | None:
        """A narrower scope whose choice counts instead."""
        scopes, deciding = list(Scope), self.state.scope
        narrower = deciding and scopes.index(deciding) < scopes.index(self.scope)
        return deciding if narrower and CHOICE_OF[self.state.enabled] != self.choice else None


class LimitResult(NamedTuple):
    """What the agents do with a skill that is, or was, installed for only some of them."""

    name: str
    scope: Scope
    agents: ForAgents
    outcomes: tuple[AgentResult, ...]
    """The results of the excluded agents that see the skill, and of any whose settings changed."""
    not_kept: tuple[tuple[str, int], ...]
    """The excluded agents that still offer it, each with the tokens that it costs per request."""


class SettingsChange(NamedTuple):
    """An agent's settings file before and after; None where there is no file."""

    agent: Profile
    path: Path
    before: str | None
    after: str | None
    syntax: Syntax
    edits: Sequence[SettingsEdit]

    def diff(self) -> list[str]:
        """Unified hunks with only what skillctl changes, because settings files hold secrets."""
        return hunks(self.before or "", self.after or "", self.syntax, self.edits)


class ChoiceReport(NamedTuple):
    """All that one `on`, `off` or `reset` did."""

    target: Target
    """The scope whose history gets it."""
    plan: Plan
    skills: Sequence[ChoiceResult] = ()
    changes: Sequence[SettingsChange] = ()
    dry_run: bool = True
    trusted_now: bool = False
    """Whether this choice is what lets the project switch skills on."""
    views: Sequence[View] = ()
    """What each agent whose settings were planned for now sees from the current folder."""
    cleared: Sequence[GoneProjectEdits] = ()
    not_cleared: Sequence[SkillctlError] = ()
    left_on: Sequence[LeftOn] = ()
    limits: Sequence[LimitResult] = ()

    @property
    def errors(self) -> list[SkillctlError]:
        """What kept an agent's settings from being read or written. Any error means exit code 1."""
        outcomes = [skill.outcomes for skill in self.skills]
        outcomes += [limit.outcomes for limit in self.limits]
        found = (outcome.error for each in outcomes for outcome in each if outcome.error)
        return list({error.message: error for error in (*found, *self.not_cleared)}.values())

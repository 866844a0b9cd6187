"""The on and off lists of each scope, trusted projects, and the state that they give a skill."""

from collections.abc import Collection, Iterator, Mapping, Sequence
from dataclasses import dataclass, replace
from enum import StrEnum
from functools import cached_property
from pathlib import Path
from typing import Any, NamedTuple, Self

from skillctl import fs
from skillctl.env import Env
from skillctl.state.document import document_bytes, read_document, string_list
from skillctl.state.projects import keys_here, this_project

_VERSION = 2
"""Version 1 has no choices for one agent. A file without any is still written as version 1."""
_TRUST_VERSION = 1


class Scope(StrEnum):
    """Narrowest first."""

    CONVERSATION = "conversation"
    PROJECT = "project"
    GLOBAL = "global"

    @property
    def where(self) -> str:
        """Such as "in this project", for a message."""
        return "globally" if self is Scope.GLOBAL else f"in this {self}"


LASTING: tuple[Scope, ...] = (Scope.GLOBAL, Scope.PROJECT)
"""The scopes that reach the agents' own settings, none of which knows of conversations."""


class State(NamedTuple):
    """Whether a model may invoke a skill, and the scope that says so (None: unset)."""

    enabled: bool
    scope: Scope | None


UNSET = State(False, None)


class ChoiceKey(NamedTuple):
    """What one choice is about."""

    scope: Scope
    name: str
    agent: str | None = None
    """None if it is for every agent."""


NewChoices = Mapping[ChoiceKey, bool | None]
"""True for on, False for off, None to drop the choice."""


@dataclass(frozen=True)
class Choices:
    """Every choice that applies here.

    Where a method takes `ids`, they are one agent's `choice_ids`. Without them, only the choices
    for every agent count.
    """

    scopes: Sequence[Scope]
    """Narrowest first."""
    made: Mapping[ChoiceKey, bool]
    """True is on."""
    trusted: bool
    """Whether the user has let this project switch skills on."""

    @cached_property
    def by_name(self) -> dict[str, dict[ChoiceKey, bool]]:
        found: dict[str, dict[ChoiceKey, bool]] = {}
        for key, enabled in self.made.items():
            found.setdefault(key.name, {})[key] = enabled
        return found

    def about(self, name: str, scope: Scope | None = None) -> dict[ChoiceKey, bool]:
        """A skill's choices, both those for every agent and those for one."""
        made = self.by_name.get(name, {})
        return {key: enabled for key, enabled in made.items() if scope in (None, key.scope)}

    def deciding(
        self, name: str, ids: Collection[str] = (), *, project_skill: bool
    ) -> ChoiceKey | None:
        """The strongest choice, leaving out any `on` that waits for the project to be trusted."""
        for key in self._strongest_first(name, ids):
            if not (self.made[key] and self._needs_trust(key.scope, project_skill)):
                return key
        return None

    def state(self, name: str, ids: Collection[str] = (), *, project_skill: bool) -> State:
        key = self.deciding(name, ids, project_skill=project_skill)
        return State(self.made[key], key.scope) if key else UNSET

    def withheld(self, name: str, ids: Collection[str] = (), *, project_skill: bool) -> bool:
        """Whether the skill would be on, if the project were trusted."""
        key = next(self._strongest_first(name, ids), None)
        is_on = key is not None and self.made[key]
        return is_on and not self.state(name, ids, project_skill=project_skill).enabled

    def in_scope(self, scope: Scope, name: str, ids: Collection[str]) -> bool | None:
        """What one scope asks of an agent's settings."""
        for key in self._strongest_first(name, ids):
            if key.scope is scope and not (self.made[key] and self._needs_trust(scope, False)):
                return self.made[key]
        return None

    def changed(self, updates: NewChoices, *, trust: bool) -> Self:
        merged = {**self.made, **updates}
        made = {key: enabled for key, enabled in merged.items() if enabled is not None}
        return replace(self, made=made, trusted=self.trusted or trust)

    def _strongest_first(self, name: str, ids: Collection[str]) -> Iterator[ChoiceKey]:
        """Narrowest scope first.

        Within a scope, a choice for one agent wins, and then `off` wins.
        """
        if made := self.by_name.get(name):
            keys = (key for key in made if key.agent is None or key.agent in ids)
            yield from sorted(
                keys, key=lambda k: (self.scopes.index(k.scope), not k.agent, made[k])
            )

    def _needs_trust(self, scope: Scope, project_skill: bool) -> bool:
        """Whether an `on` in this scope waits until the project is trusted."""
        # The global scope too, or a cloned project could borrow the name of a skill that is on.
        return not self.trusted and (
            scope is Scope.PROJECT or (scope is Scope.GLOBAL and project_skill)
        )


def scope_file(env: Env, scope: Scope, conversation: str | None = None) -> Path:
    if scope is Scope.GLOBAL:
        return env.config_dir / "skills.json"
    if scope is Scope.PROJECT:
        return env.require_project() / ".skillctl" / "skills.json"
    from hashlib import sha256  # Loads OpenSSL, which `list` does not need.

    # An id is any text, so its digest names the file.
    digest = sha256((conversation or "").encode(errors="surrogateescape")).hexdigest()
    return env.state_dir / "conversations" / f"{digest[:32]}.json"


def read_scope(path: Path) -> dict[tuple[str, str | None], bool]:
    """A scope file's choices, by skill and agent. A name that is in both lists is off."""
    document = read_document(path, _VERSION)
    agents = document.get("agents", {})
    if not isinstance(agents, dict) or not all(
        isinstance(lists, dict) for lists in agents.values()
    ):
        raise fs.damaged(path, '"agents" must hold an object for each agent')
    return {
        (name, agent): key == "on"
        for agent, lists in {None: document, **agents}.items()
        for key in ("on", "off")
        for name in string_list(lists, key, path)
    }


def scope_bytes(path: Path, made: Mapping[tuple[str, str | None], bool | None]) -> bytes | None:
    """The scope file's new bytes, or None if nothing changes. A choice of None is removed."""
    before = read_scope(path)
    choices = {key: enabled for key, enabled in {**before, **made}.items() if enabled is not None}
    if choices == before:
        return None

    def lists(agent: str | None) -> dict[str, Any]:
        own = {name: enabled for (name, whose), enabled in choices.items() if whose == agent}
        on = sorted(name for name, enabled in own.items() if enabled)
        return {"on": on, "off": sorted(own.keys() - on)}

    document = read_document(path, _VERSION) | lists(None)
    earlier = document.pop("agents", {})
    if agents := sorted({agent for _, agent in choices if agent is not None}):
        document["agents"] = {agent: earlier.get(agent, {}) | lists(agent) for agent in agents}
    return document_bytes(document, _VERSION if agents else 1)


def scopes_in_force(env: Env, conversation: str | None) -> list[Scope]:
    present = {Scope.CONVERSATION: conversation, Scope.PROJECT: env.project, Scope.GLOBAL: True}
    return [scope for scope in Scope if present[scope]]


def load_choices(env: Env, conversation: str | None = None) -> Choices:
    scopes = scopes_in_force(env, conversation)
    made = {
        ChoiceKey(scope, name, agent): enabled
        for scope in scopes
        for (name, agent), enabled in read_scope(scope_file(env, scope, conversation)).items()
    }
    return Choices(scopes, made, is_trusted(env))


def trust_file(env: Env) -> Path:
    return env.state_dir / "trusted.json"


def is_trusted(env: Env) -> bool:
    """Whether the user has let this project switch skills on, on this machine."""
    path = trust_file(env)
    keys = string_list(read_document(path, _TRUST_VERSION), "projects", path)
    return bool(keys_here(env, set(keys)))


def trust_bytes(env: Env, *, trusted: bool) -> bytes:
    """The file of trusted projects, with or without this one."""
    path = trust_file(env)
    document = read_document(path, _TRUST_VERSION)
    keys = set(string_list(document, "projects", path))
    keys = keys | {this_project(env).key} if trusted else keys - keys_here(env, keys)
    return document_bytes({**document, "projects": sorted(keys)}, _TRUST_VERSION)

"""The on and off lists of each scope, trusted projects, and the state that they give a skill."""

from collections.abc import Mapping
from dataclasses import dataclass, replace
from enum import StrEnum
from pathlib import Path
from typing import NamedTuple, Self

from skillctl.env import Env
from skillctl.state.document import document_bytes, read_document, string_list
from skillctl.state.projects import keys_here, this_project

_VERSION = 1
_TRUST_VERSION = 1


class Scope(StrEnum):
    """Narrowest first."""

    CONVERSATION = "conversation"
    PROJECT = "project"
    GLOBAL = "global"


LASTING: tuple[Scope, ...] = (Scope.GLOBAL, Scope.PROJECT)
"""The scopes that reach the agents' own settings, none of which knows of conversations."""


class State(NamedTuple):
    """Whether a model may invoke a skill, and the scope that says so (None: unset)."""

    enabled: bool
    scope: Scope | None


UNSET = State(False, None)


@dataclass(frozen=True)
class Choices:
    """Every choice that applies here."""

    by_scope: Mapping[Scope, Mapping[str, bool]]
    """Narrowest scope first; True is on."""
    trusted: bool
    """Whether the user has let this project switch skills on."""

    def state(self, name: str, *, project_skill: bool) -> State:
        for scope, choices in self.by_scope.items():
            enabled = choices.get(name)
            if enabled is not None and not (enabled and self._needs_trust(scope, project_skill)):
                return State(enabled, scope)
        return UNSET

    def withheld(self, name: str, *, project_skill: bool) -> bool:
        """Whether the skill would be on, if the project were trusted."""
        for choices in self.by_scope.values():
            if name in choices:
                return choices[name] and not self.state(name, project_skill=project_skill).enabled
        return False

    def changed(self, updates: Mapping[Scope, Mapping[str, bool | None]], *, trust: bool) -> Self:
        """With these choices made; None drops one."""
        merged = {scope: {**c, **updates.get(scope, {})} for scope, c in self.by_scope.items()}
        by_scope = {
            scope: {name: enabled for name, enabled in choices.items() if enabled is not None}
            for scope, choices in merged.items()
        }
        return replace(self, by_scope=by_scope, trusted=self.trusted or trust)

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


def read_scope(path: Path) -> dict[str, bool]:
    """A scope file's choices. A name that is in both lists is off."""
    document = read_document(path, _VERSION)
    on, off = (string_list(document, key, path) for key in ("on", "off"))
    return dict.fromkeys(on, True) | dict.fromkeys(off, False)


def scope_bytes(path: Path, made: Mapping[str, bool | None]) -> bytes | None:
    """The file with these choices made, or with None dropped. None if it already is so."""
    before = read_scope(path)
    choices = {
        name: enabled for name, enabled in (before | dict(made)).items() if enabled is not None
    }
    if choices == before:
        return None
    on = sorted(name for name, enabled in choices.items() if enabled)
    off = sorted(name for name, enabled in choices.items() if not enabled)
    return document_bytes({**read_document(path, _VERSION), "on": on, "off": off}, _VERSION)


def scopes_in_force(env: Env, conversation: str | None) -> list[Scope]:
    present = {Scope.CONVERSATION: conversation, Scope.PROJECT: env.project, Scope.GLOBAL: True}
    return [scope for scope in Scope if present[scope]]


def load_choices(env: Env, conversation: str | None = None) -> Choices:
    scopes = scopes_in_force(env, conversation)
    by_scope = {scope: read_scope(scope_file(env, scope, conversation)) for scope in scopes}
    return Choices(by_scope, is_trusted(env))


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

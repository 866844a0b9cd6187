"""What a skill's manifest says must be on the machine before OpenClaw offers it."""

import os
import re
import shutil
from collections.abc import Iterator
from typing import Any, NamedTuple, Self

from skillctl import fs
from skillctl.agents.openclaw.config import home
from skillctl.agents.shared import system
from skillctl.agents.shared.places import is_path
from skillctl.agents.shared.verdict import Reason, Verdict
from skillctl.env import Env
from skillctl.patterns import lazy_regex
from skillctl.settingsfile import jsonc
from skillctl.settingsfile.files import Settings

_ASSIGNED = lazy_regex(r"^\s*(?:export\s+)?(\w+)[ \t]*=[ \t]*['\"]?[^\s'\"#]", re.M)
# From the home folder, unless absolute.
_ADDED_TO_PATH = (
    *("/usr/bin", "/bin", "/usr/local/bin", "/opt/homebrew/bin", "/home/linuxbrew/.linuxbrew/bin"),
    *(".local/bin", ".npm-global/bin", ".local/share/pnpm", ".bun/bin", ".yarn/bin"),
)
_ON_BY_DEFAULT = ("browser.enabled", "browser.evaluateEnabled")


class Machine(NamedTuple):
    """What OpenClaw would find here. Of a variable, only the name is kept."""

    config: Settings
    variables: set[str]
    search_path: str

    @classmethod
    def read(cls, env: Env, config: Settings) -> Self:
        tables = (env.variables, config.get("env"), jsonc.member(config, "env", "vars"))
        variables = {name for table in tables for name in _set_names(table)}
        variables.update(_ASSIGNED.findall(fs.read_text(home(env) / ".env") or ""))
        folders = [env.variables.get("PATH", ""), *(str(env.home / f) for f in _ADDED_TO_PATH)]
        return cls(config, variables, os.pathsep.join(filter(None, folders)))

    def has_program(self, name: str) -> bool:
        return is_path(name) and shutil.which(name, path=self.search_path) is not None

    def has_setting(self, keys: str) -> bool:
        value = jsonc.member(self.config, *keys.split("."))
        if value is None:
            return keys in _ON_BY_DEFAULT
        return bool(value.strip()) if isinstance(value, str) else value not in (False, 0)


def unmet(machine: Machine, manifest: dict[str, Any], key: str) -> Reason | None:
    """`key` is the skill's in `skills.entries`."""
    systems = _names(manifest.get("os"))
    if systems and system.NAME not in systems:
        return Reason(Verdict.CONDITIONAL, f"it is only for {' and '.join(systems)}")
    # A manifest that is written as YAML arrives with every value as text.
    if manifest.get("always") in (True, "true"):
        return None
    if missing := list(_missing(machine, manifest, key)):
        why = f"it needs {' and '.join(missing)}"
        return Reason(Verdict.CONDITIONAL, why, "provide that where OpenClaw runs")
    return None


def _missing(machine: Machine, manifest: dict[str, Any], key: str) -> Iterator[str]:
    def required(kind: str) -> list[str]:
        return _names(jsonc.member(manifest, "requires", kind))

    yield from (f"the program {name}" for name in required("bins") if not machine.has_program(name))
    if (programs := required("anyBins")) and not any(map(machine.has_program, programs)):
        yield f"the program {' or '.join(programs)}"
    entry = jsonc.member(machine.config, "skills", "entries", key)
    given = {*machine.variables, *_set_names(jsonc.member(entry, "env"))}
    if jsonc.member(entry, "apiKey"):
        given.add(str(manifest.get("primaryEnv")))
    yield from (f"the variable {name}" for name in required("env") if name not in given)
    yield from (
        f"the setting {keys}" for keys in required("config") if not machine.has_setting(keys)
    )


def _set_names(table: object) -> list[str]:
    items = jsonc.table(table).items()
    return [name for name, value in items if isinstance(value, str) and value.strip()]


def _names(value: object) -> list[str]:
    """A list, or one text with commas."""
    items = value.split(",") if isinstance(value, str) else jsonc.items(value)
    return [name for item in items if (name := str(item).strip())]

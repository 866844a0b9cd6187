"""Optional settings: the project's config.toml over the user's, and each one's policy."""

import os
import re
from collections.abc import Collection, Iterable, Mapping
from pathlib import Path
from typing import Any, NamedTuple

from skillctl import fs
from skillctl.env import Env
from skillctl.errors import FileError, SkillctlError, did_you_mean

_KEYS = ["agents", "agent", "dirs", "doctor", "follow", "policy", "sets", "sources"]
_SYSTEM_KEYS = ["policy"]


class ConfigTable(NamedTuple):
    """A TOML table that knows its file, so that a bad key or value is named with its place."""

    file: Path
    values: Mapping[str, Any]
    prefix: str = ""

    def error(self, message: str, hint: str | None = None) -> SkillctlError:
        return FileError("bad-config", self.file, f": {message}", hint=hint)

    def allow_only(self, keys: Collection[str]) -> None:
        for key in self.values:
            if key not in keys:
                hint = did_you_mean(key, keys) or f"the keys are {', '.join(keys)}"
                raise self.error(f"unknown key {self.prefix}{key}", hint)

    def strings(self, key: str) -> tuple[str, ...]:
        value = self.values.get(key, [])
        if not isinstance(value, list) or not all(isinstance(item, str) for item in value):
            raise self.error(
                f"{self.prefix}{key} must be a list of strings", f'write it as {key} = ["…"]'
            )
        return tuple(value)

    def paths(self, key: str) -> tuple[str, ...]:
        if any("\0" in path for path in self.strings(key)):
            raise self.error(f"a path in {self.prefix}{key} holds a NUL character", "take it out")
        return self.strings(key)

    def table(self, key: str) -> "ConfigTable":
        value = self.values.get(key, {})
        name = f"{self.prefix}{key}"
        if not isinstance(value, dict):
            raise self.error(f"{name} must be a table", f"write it as [{name}]")
        return ConfigTable(self.file, value, f"{name}.")


class DeclaredAgent(NamedTuple):
    """An `[agent.ID]` table: skills folders as they were written, strongest first."""

    file: Path
    project: tuple[str, ...]
    user: tuple[str, ...]


class ConfiguredSource(NamedTuple):
    """An item of `sources`, which `search --online` looks in."""

    address: str
    project: Path | None
    """The project whose config names it; None for the user's."""


EVERY_SKILL = "*"


class Follow(NamedTuple):
    """A `[[follow]]` table, as it is written."""

    source: str
    ref: str | None = None
    skills: tuple[str, ...] = (EVERY_SKILL,)
    exclude: tuple[str, ...] = ()
    agents: tuple[str, ...] | None = None


class PolicyTable(NamedTuple):
    """A `[policy]` table. None stands for a rule that it does not set."""

    file: Path
    sources: tuple[str, ...] | None
    pinned: bool
    own: tuple[str, ...] | None


class Config(NamedTuple):
    """Both config files, merged."""

    agents: tuple[str, ...] | None = None
    """The agents to work with, in place of those detected."""
    agents_file: Path | None = None
    """The file that names them, for error messages."""
    declared: Mapping[str, DeclaredAgent] = {}
    project_dirs: tuple[Path, ...] = ()
    user_dirs: tuple[Path, ...] = ()
    doctor: tuple[ConfigTable, ...] = ()
    """The `[doctor]` tables, the user's first."""
    sets: Mapping[str, tuple[str, ...]] = {}
    """Names and globs. A project's set replaces the user's of the same name."""
    sources: tuple[ConfiguredSource, ...] = ()
    project_follows: tuple[Follow, ...] = ()
    user_follows: tuple[Follow, ...] = ()

    def members(self, sets: Iterable[str]) -> list[str]:
        """The names and globs that these sets stand for."""
        found: list[str] = []
        for name in sets:
            if name not in self.sets:
                hint = did_you_mean(name, self.sets) or (
                    f"the sets are {', '.join(self.sets)}"
                    if self.sets
                    else 'define it in .skillctl/config.toml: [sets], then NAME = ["pdf", "doc*"]'
                )
                raise SkillctlError("unknown-set", f"no set is named {name or repr(name)}", hint)
            if not self.sets[name]:
                raise SkillctlError("bad-config", f"the set {name} is empty", "add names to it")
            found += self.sets[name]
        return found


def config_file(env: Env, project: Path | None) -> Path:
    """The project's config file, or the user's if `project` is None."""
    return (project / ".skillctl" if project else env.config_dir) / "config.toml"


def load_config(env: Env) -> Config:
    config = _overlay(Config(), env, config_file(env, None), project=None)
    if env.project:
        config = _overlay(config, env, config_file(env, env.project), env.project)
    return config


def load_policy_tables(env: Env, *, with_project: bool) -> list[PolicyTable]:
    """The policy of each config.

    It is read apart from the other settings, so that a bad policy stops only the commands that it
    governs.
    """
    files = {folder / "config.toml": _SYSTEM_KEYS for folder in env.system_config_dirs}
    files[config_file(env, None)] = _KEYS
    if with_project and env.project:
        files[config_file(env, env.project)] = _KEYS
    return [table for file, keys in files.items() if (table := read_policy_table(file, keys))]


def read_policy_table(file: Path, keys: Collection[str] = _KEYS) -> PolicyTable | None:
    """A config's policy; None if there is no such file."""
    if config := _read(file, keys):
        return _policy(config.table("policy"))
    if os.path.lexists(file):
        raise fs.damaged(file, "it is a link that leads nowhere")
    return None


def _policy(table: ConfigTable) -> PolicyTable:
    table.allow_only(("sources", "pinned", "own"))
    if not isinstance(pinned := table.values.get("pinned", False), bool):
        raise table.error("policy.pinned must be true or false", "write it as pinned = true")
    sources, own = (table.paths(key) if key in table.values else None for key in ("sources", "own"))
    return PolicyTable(table.file, sources, pinned, own)


def _read(file: Path, keys: Collection[str]) -> ConfigTable | None:
    if (text := fs.read_text(file)) is None:
        return None
    import tomllib

    try:
        table = ConfigTable(file, tomllib.loads(text))
    except (ValueError, RecursionError) as error:
        raise fs.damaged(file, f"it is not valid TOML: {error}") from None
    table.allow_only(keys)
    return table


def _overlay(config: Config, env: Env, file: Path, project: Path | None) -> Config:
    if (table := _read(file, _KEYS)) is None:
        return config
    if "agents" in table.values:
        config = config._replace(agents=table.strings("agents"), agents_file=file)
    config = config._replace(doctor=(*config.doctor, table.table("doctor")))
    sources = (ConfiguredSource(address, project) for address in table.paths("sources"))
    config = config._replace(sources=(*config.sources, *sources))
    sets = table.table("sets")
    config = config._replace(
        sets={**config.sets, **{key: sets.strings(key) for key in sets.values}}
    )
    if isinstance(table.values.get("agent"), str | list):
        raise table.error("agent must hold [agent.ID] tables", "did you mean agents?")
    declared = dict(config.declared)
    for id_ in table.table("agent").values:
        declared[id_] = _declared_agent(table, id_, declared.get(id_), project)
    config = config._replace(declared=declared)
    dirs = tuple(env.expand(path, project or env.home) for path in table.paths("dirs"))
    follows = _follows(table, project)
    if project is None:
        return config._replace(user_dirs=dirs, user_follows=follows)
    for path in dirs:
        if not fs.is_inside(path, project):
            raise table.error(
                f"dirs names {path}, which is outside the project",
                f"use --dir, or list it in {env.config_dir / 'config.toml'}",
            )
    return config._replace(project_dirs=dirs, project_follows=follows)


def _follows(config: ConfigTable, project: Path | None) -> tuple[Follow, ...]:
    tables = config.values.get("follow", [])
    if not isinstance(tables, list) or not all(isinstance(table, dict) for table in tables):
        raise config.error("follow must be a list of tables", "write each as [[follow]]")
    return tuple(_follow(ConfigTable(config.file, table, "follow."), project) for table in tables)


def _follow(table: ConfigTable, project: Path | None) -> Follow:
    table.allow_only(Follow._fields)
    source, ref = table.values.get("source"), table.values.get("ref")
    if not (isinstance(source, str) and source.strip() and source.isprintable()):
        raise table.error("a [[follow]] table names no source", 'add source = "owner/repo"')
    if not isinstance(ref, str | None):
        raise table.error("follow.ref must be a string", 'write it as ref = "^1.2"')
    if project and source.strip().startswith("~"):
        hint = "a project's paths start at its root"
        raise table.error("only the user's config may follow a path that starts with ~", hint)
    lists = {key: table.paths(key) for key in ("skills", "exclude", "agents")}
    for key in ("skills", "agents"):
        if key in table.values and not lists[key]:
            raise table.error(f"follow.{key} is empty", f"leave it out for all {key}")
    skills = lists["skills"] or (EVERY_SKILL,)
    return Follow(source, ref, skills, lists["exclude"], lists["agents"] or None)


def _declared_agent(
    config: ConfigTable, id_: str, users: DeclaredAgent | None, project: Path | None
) -> DeclaredAgent:
    """Read an `[agent.ID]` table.

    Links are made in its folders, so a project's config may name only folders in the project.
    """
    if not re.fullmatch("[a-z][a-z0-9-]*", id_):
        raise config.error(f"{id_} is not an agent's id", "use lowercase letters, digits and -")
    table = config.table("agent").table(id_)
    table.allow_only(("project", "user"))
    own, user = table.paths("project"), table.paths("user")
    if not (own or user):
        raise table.error(f"[agent.{id_}] names no folder", f'add project = [".{id_}/skills"]')
    if project and user:
        message = f"only the user's config may set {table.prefix}user"
        raise table.error(message, "move that line there; a project's paths stay inside it")
    for path in own:
        if not _stays_inside(path) or (project and not fs.is_inside(project / path, project)):
            message = f"{table.prefix}project names {path!r}, not a folder inside the project"
            raise table.error(message, f"start it at the project's root, as in .{id_}/skills")
    for path in (*own, *user):
        if any(folder.match(".agents/skills") for folder in Path(os.path.normpath(path)).parents):
            message = f"[agent.{id_}] names {path}, inside .agents/skills"
            raise table.error(message, "name a folder that holds skills, not a skill")
    return DeclaredAgent(table.file, own, users.user if users else user)


def _stays_inside(path: str) -> bool:
    parts = {part.lower() for part in Path(path).parts}
    return bool(parts) and not (Path(path).anchor or path[0] == "~" or parts & {"..", ".git"})

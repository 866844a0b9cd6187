"""The `[doctor]` tables of the config, joined with what was typed."""

import os
from collections.abc import Iterable, Sequence
from glob import escape
from pathlib import PurePath
from typing import NamedTuple

from skillctl.catalog.snapshot import Snapshot
from skillctl.config import ConfigTable
from skillctl.doctor.rules import all_rules, find_rule
from skillctl.doctor.rules.spec import RULES as SPEC_RULES
from skillctl.env import Env
from skillctl.errors import SkillctlError
from skillctl.gitignore import Rule, is_ignored, spanning_rule

_PER_PATH = "per-path-ignores"


class DoctorSettings(NamedTuple):
    ignore: frozenset[str] = frozenset()
    exclude: tuple[Rule, ...] = ()
    per_path: tuple[tuple[list[Rule], frozenset[str]], ...] = ()
    strict: bool = False
    spec: bool = False
    """Whether all that breaks the specification is an error."""

    def excludes(self, path: str) -> bool:
        return _covers(self.exclude, path)

    def ignored_at(self, path: str) -> frozenset[str]:
        return self.ignore.union(*(ids for paths, ids in self.per_path if _covers(paths, path)))


def load_settings(
    snapshot: Snapshot,
    ignore: Sequence[str] = (),
    *,
    only: Sequence[str] = (),
    strict: bool = False,
    spec: bool = False,
) -> DoctorSettings:
    """The lists of both files add up; the project's `strict` overrides the user's.

    A rule in `only` runs even if the config ignores it.
    """
    env = snapshot.env
    ignored = set() if spec else {rule.id for rule in SPEC_RULES}
    exclude: list[Rule] = []
    per_path: list[tuple[list[Rule], frozenset[str]]] = []
    configured = False
    for table in snapshot.config.doctor:
        table.allow_only(("ignore", "exclude", "strict", _PER_PATH))
        ignored |= _rule_ids(table, "ignore")
        exclude += _absolute(env, table.strings("exclude"))
        paths = table.table(_PER_PATH)
        for key in paths.values:
            per_path.append((_absolute(env, [key]), _rule_ids(paths, key)))
        configured = table.values.get("strict", configured)
        if not isinstance(configured, bool):
            raise table.error("doctor.strict must be true or false", "write it without quotes")
    if wanted := _typed_ids(only):
        ignored = all_rules().keys() - wanted
    ignored |= _typed_ids(ignore)
    return DoctorSettings(
        frozenset(ignored), tuple(exclude), tuple(per_path), strict or configured, spec
    )


def _typed_ids(typed: Sequence[str]) -> set[str]:
    words = (word.strip() for words in typed for word in words.split(","))
    return {find_rule(word).id for word in words if word}


def _rule_ids(table: ConfigTable, key: str) -> frozenset[str]:
    words = table.strings(key)
    try:
        return frozenset(find_rule(word).id for word in words)
    except SkillctlError as error:
        raise table.error(f"{error.message} in {table.prefix}{key}", error.hint) from None


def _absolute(env: Env, patterns: Iterable[str]) -> list[Rule]:
    """Rules for whole paths. As in .gitignore, a pattern with no inner slash matches any depth."""
    project, home = (escape(base.as_posix()) for base in (env.project or env.home, env.home))
    globs = []
    for typed in patterns:
        pattern = PurePath(typed).as_posix()
        if pattern.startswith("~/"):
            globs.append(f"{home}{pattern[1:]}")
        elif "/" in typed.removeprefix("**/").rstrip("/") and not pattern.startswith("**/"):
            globs.append(f"{project}/{pattern.lstrip('/')}")
            if os.path.isabs(typed):
                globs.append(pattern)
        else:
            globs += (f"{base}/**/{pattern}" for base in (project, f"{home}/.*/skills"))
    return list(map(spanning_rule, globs))


def _covers(rules: Sequence[Rule], path: str) -> bool:
    return bool(rules) and is_ignored(rules, path.replace(os.sep, "/"))

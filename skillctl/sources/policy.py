"""What the `[policy]` tables allow. Every table must agree, so none can widen another."""

from collections.abc import Sequence
from fnmatch import fnmatchcase
from pathlib import Path
from typing import TYPE_CHECKING

from skillctl.config import PolicyTable, load_policy_tables, read_policy_table
from skillctl.env import Env
from skillctl.errors import FileError, SkillctlError
from skillctl.sources.addresses import Address, parse_pattern, readings
from skillctl.state import syntax
from skillctl.web.credentials import public_url, public_word
from skillctl.words import first_few

if TYPE_CHECKING:
    from skillctl.sources.base import Source

POLICY = "policy"
_ANY_SOURCE = "*"
_MOST_SHOWN = 8


class Policy:
    """Each `require_` method raises the error `policy`, which names the rule and its file."""

    def __init__(self, env: Env, *, with_project: bool, with_pins: bool = True) -> None:
        """Raises if a table cannot be read or understood."""
        self.env = env
        self._tables = load_policy_tables(env, with_project=with_project)
        self._pinning = [table for table in self._tables if table.pinned and with_pins]
        self._limits = [
            (table, patterns)
            for table in self._tables
            if (patterns := _patterns(env, table)) is not None
        ]

    @property
    def wants_pins(self) -> bool:
        return bool(self._pinning)

    @property
    def limits_sources(self) -> bool:
        return bool(self._limits or self._pinning)

    @property
    def limits_own(self) -> bool:
        return any(table.own is not None for table in self._tables)

    def allows(self, address: str) -> bool:
        return self._refusing(address) is None

    def require_address(self, address: str) -> None:
        """Refuse a URL, a package or an absolute path that `policy.sources` does not allow."""
        if table := self._refusing(address):
            is_path = syntax.is_folder_path(address)
            shown = self.env.shorten(address) if is_path else public_url(address)
            message = f"{shown} is not among {self._rule('sources', table.file)}"
            raise SkillctlError(POLICY, message, _allowed(table.sources or ()))

    def require_source(self, source: "Source") -> None:
        """Refuse a source for any reason that is known without asking its server."""
        self.require_address(source.address)
        if self.wants_pins and (unpinned := source.why_unpinned(self.env)):
            self.require_pin(*unpinned)

    def require_pin(self, fact: str, hint: str) -> None:
        """Refuse a source that is not pinned, if any table wants it to be."""
        if self._pinning:
            message = f"{fact}, which {self._rule('pinned', self._pinning[0].file)} forbids"
            raise SkillctlError(POLICY, message, hint)

    def require_own(self, folder: Path) -> None:
        """Refuse a project's skill that has no lock entry, unless `policy.own` names it."""
        for table in self._tables:
            if table.own is not None and not any(
                fnmatchcase(folder.name, pattern) for pattern in table.own
            ):
                rule = self._rule("own", table.file)
                message = f"{self.env.shorten(folder)} has no lock entry, and is not among {rule}"
                hint = f"{_allowed(table.own)}; any other skill must be added from a source"
                raise SkillctlError(POLICY, message, hint)

    @property
    def sources_rule(self) -> str | None:
        """The name and file of a rule that limits the sources, if there is one."""
        return self._rule("sources", self._limits[0][0].file) if self._limits else None

    def _refusing(self, address: str) -> PolicyTable | None:
        for table, patterns in self._limits:
            places = readings(address)
            if not (
                places
                and all(any(pattern.covers(place) for pattern in patterns) for place in places)
            ):
                return table
        return None

    def _rule(self, key: str, file: Path) -> str:
        return f"policy.{key} in {self.env.shorten(file)}"


def check_policy(env: Env, file: Path) -> None:
    """Raise the error that an install would, if this config's policy cannot be understood."""
    if table := read_policy_table(file):
        _patterns(env, table)


def _patterns(env: Env, table: PolicyTable) -> list[Address] | None:
    """The table's source patterns; None if it allows every source."""
    patterns = []
    for text in table.sources or ():
        if pattern := parse_pattern(env, text):
            patterns.append(pattern)
        elif text != _ANY_SOURCE:
            message = f': "{public_word(text)}" in policy.sources is no address'
            hint = 'write it as "owner/repo", "example.com/team/*", "./folder" or "npm:NAME"'
            raise FileError("bad-config", table.file, message, hint=hint)
    return None if table.sources is None or _ANY_SOURCE in table.sources else patterns


def _allowed(patterns: Sequence[str]) -> str:
    shown = first_few(list(map(public_word, patterns)), _MOST_SHOWN)
    return f"it allows {shown}" if patterns else "that list is empty"

"""A parsed SKILL.md."""

import os
from codecs import BOM_UTF8
from dataclasses import dataclass, field
from functools import cached_property
from typing import NamedTuple

from skillctl.patterns import lazy_regex
from skillctl.skillfile.entries import FrontmatterEntry, Value, ValueKind
from skillctl.skillfile.finding import Finding, Flaw
from skillctl.skillfile.frontmatter import Frontmatter
from skillctl.skillfile.tokens import estimate_tokens

# A tool's name, with spaces and commas allowed inside its parentheses.
_TOOL = lazy_regex(r"(?:[^\s,(]++|\((?:[^()]++|\([^()]*+\)?)*+\)?)+")


class Tokens(NamedTuple):
    """Estimated cost: `catalog` on every request, `body` when the skill is used."""

    catalog: int
    body: int


@dataclass(frozen=True, eq=False)
class Skill:
    """One SKILL.md as read. A broken file is a `skipped` skill whose findings say why."""

    name: str
    description: str
    origin: str
    """The path of the SKILL.md, or whatever else names where its text came from."""
    findings: tuple[Finding, ...]
    data: bytes = field(repr=False)
    frontmatter: Frontmatter = field(repr=False)
    flaws: frozenset[Flaw] = field(default=frozenset(), repr=False)

    @property
    def skipped(self) -> bool:
        return not self.description

    @property
    def folder(self) -> str:
        return os.path.dirname(self.origin)

    @property
    def file_name(self) -> str:
        """SKILL.md, except for a one-file skill and for an agent that takes any case."""
        return os.path.basename(self.origin)

    @property
    def size(self) -> int:
        """The size of SKILL.md, in bytes."""
        return len(self.data)

    @property
    def text(self) -> str:
        """The whole file, with LF line ends and no byte-order mark."""
        return normalise(self.data.removeprefix(BOM_UTF8).decode(errors="replace"))

    @property
    def body(self) -> str:
        """The instructions: everything after the frontmatter."""
        return self.text[self.frontmatter.body_start :]

    @cached_property
    def tokens(self) -> Tokens:
        entry = f"{self.name}: {self.description}"
        return Tokens(catalog=estimate_tokens(entry), body=estimate_tokens(self.body))

    @property
    def entries(self) -> dict[str, FrontmatterEntry]:
        return self.frontmatter.entries or {}

    @property
    def fields(self) -> dict[str, Value]:
        """The whole frontmatter, with every scalar as the text that was written."""
        return {key: entry.value for key, entry in self.entries.items()}

    @property
    def license(self) -> str | None:
        return self._string("license")

    @property
    def compatibility(self) -> str | None:
        return self._string("compatibility")

    @property
    def metadata(self) -> dict[str, str]:
        entry = self.entries.get("metadata")
        if not entry or not isinstance(entry.value, dict):
            return {}
        return {key: value for key, value in entry.value.items() if isinstance(value, str)}

    @property
    def allowed_tools(self) -> tuple[str, ...]:
        """The tools that the skill expects. skillctl shows them and approves nothing."""
        entry = self.entries.get("allowed-tools")
        if not entry:
            return ()
        if isinstance(entry.value, list):
            return tuple(tool.strip() for tool in entry.value if isinstance(tool, str) and tool)
        if entry.kind in (ValueKind.TEXT, ValueKind.BROKEN):
            return tuple(_TOOL.findall(str(entry.value)))
        return ()

    @property
    def manual_only(self) -> bool:
        """Whether `disable-model-invocation` asks that only a person invoke it."""
        return self.flag("disable-model-invocation")

    def flag(self, key: str) -> bool:
        """Whether a field says yes."""
        return (self._string(key) or "").strip().lower() in ("true", "yes", "on", "1")

    def _string(self, key: str) -> str | None:
        entry = self.entries.get(key)
        if entry and isinstance(entry.value, str) and entry.kind is not ValueKind.NULL:
            return entry.value
        return None


def normalise(text: str) -> str:
    return text.replace("\r\n", "\n").replace("\r", "\n") if "\r" in text else text

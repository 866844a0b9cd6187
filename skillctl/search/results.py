"""What a search finds."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass, field

from skillctl.agents.shared.copies import Copy
from skillctl.errors import SkillctlError
from skillctl.search.visibility import Visibility


@dataclass(frozen=True)
class SearchHit:
    name: str
    description: str | None
    """None for a hit in the public index, which has no descriptions."""
    words: Sequence[str] | None = None
    """The query's words that are in its name or description; None if skillctl did not rank it."""
    source: str | None = None
    installs: int | None = None
    add: Sequence[str] | None = None
    """The arguments for `add`, unless it is installed."""
    copy: Copy | None = None
    """The installed skill."""
    agents: Mapping[str, Visibility] = field(default_factory=dict)


@dataclass
class SearchResult:
    query: str
    hits: list[SearchHit] = field(default_factory=list)
    warnings: list[SkillctlError] = field(default_factory=list)
    errors: list[SkillctlError] = field(default_factory=list)
    """An error for each source or index that could not be searched."""

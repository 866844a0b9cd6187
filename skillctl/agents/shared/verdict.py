"""What an agent does with one copy of a skill."""

from collections.abc import Iterable
from enum import StrEnum
from typing import NamedTuple


class Verdict(StrEnum):
    ON = "on"
    CONDITIONAL = "conditional"
    """It is offered once a file matches its `paths`, or once its requirements are met."""
    MANUAL = "manual"
    """Only a person can invoke it."""
    OFF = "off"
    AMBIGUOUS = "ambiguous"
    """The agent picks between copies unpredictably."""
    SHADOWED = "shadowed"
    SKIPPED = "skipped"
    UNTRUSTED = "untrusted"
    UNSEEN = "unseen"


LOADED = frozenset(
    {Verdict.ON, Verdict.CONDITIONAL, Verdict.MANUAL, Verdict.OFF, Verdict.AMBIGUOUS}
)
"""The agent knows the skill."""

OFFERED = frozenset({Verdict.ON, Verdict.AMBIGUOUS})
"""The agent tells its model about the skill."""

ENABLED = OFFERED | {Verdict.CONDITIONAL}
"""Nothing keeps the skill from the model for good, so `off` has work to do."""


class Setting(str):
    """A reason that only names an agent's setting and its file."""

    __slots__ = ()


class Reason(NamedTuple):
    """A verdict, explained."""

    verdict: Verdict
    why: str
    remedy: str | None = None


EMPTY_DESCRIPTION = Reason(Verdict.SKIPPED, "the description is empty", "say what the skill does")


def too_large(most_bytes: int) -> Reason:
    why = f"it reads no file over {most_bytes:,} bytes"
    return Reason(Verdict.SKIPPED, why, "move long material into files beside it")


def waits_for(patterns: Iterable[str]) -> Reason:
    """For a skill with `paths` in its frontmatter."""
    why = f"it waits until a file that matches {', '.join(patterns)} is touched"
    return Reason(Verdict.CONDITIONAL, why, "remove paths to have it offered from the start")

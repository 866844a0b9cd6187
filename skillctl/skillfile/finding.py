"""What is wrong with a skill, where, and what to do about it."""

from dataclasses import dataclass, field
from enum import Enum, StrEnum, auto


class Severity(StrEnum):
    ERROR = "error"
    WARNING = "warning"
    NOTE = "note"


class Flaw(Enum):
    """A fault, told apart as finely as the agents' parsers tell it apart.

    A rule covers a kind of fault; a profile lists the flaws that make its agent drop a file.
    """

    UNREADABLE = auto()
    PAST_LIMIT = auto()
    OVER_256_KIB = auto()
    UTF16 = auto()
    NOT_UTF8 = auto()
    BOM = auto()
    BARE_CR = auto()

    NO_FRONTMATTER = auto()
    LATE_FRONTMATTER = auto()
    UNCLOSED = auto()
    NOT_A_MAP = auto()
    INNER_DASHES = auto()
    SPACED_FENCE = auto()
    YAML_SYNTAX = auto()
    UNINDENTED_LINE = auto()
    DUPLICATE_KEY = auto()
    DUPLICATE_CORE_KEY = auto()
    UNKNOWN_TAG = auto()

    NAME_MISSING = auto()
    NAME_NULL = auto()
    NAME_EMPTY = auto()
    NAME_NOT_STRING = auto()
    NAME_COLLECTION = auto()
    NAME_LONG = auto()
    NAME_SYMBOLS = auto()
    NAME_SLASH = auto()
    NAME_NOT_ONE_WORD = auto()
    NAME_CHARACTERS = auto()
    NAME_HYPHENS = auto()

    DESCRIPTION_MISSING = auto()
    DESCRIPTION_NULL = auto()
    DESCRIPTION_EMPTY = auto()
    DESCRIPTION_NOT_STRING = auto()
    DESCRIPTION_COLLECTION = auto()
    DESCRIPTION_LONG = auto()
    DESCRIPTION_LONG_IN_UTF16 = auto()

    DATE_FOR_TEXT = auto()
    METADATA_NOT_MAP = auto()
    SHORT_DESCRIPTION_TYPE = auto()
    TOOLS_TYPE = auto()
    HINT_TYPE = auto()
    FLAG_TYPE = auto()


@dataclass(frozen=True, slots=True)
class Finding:
    """One cause, at one place. Lines and columns count from 1; None means the whole path."""

    rule: str
    severity: Severity
    path: str
    line: int | None
    column: int | None
    message: str
    hint: str | None = None
    agents: tuple[str, ...] = ()
    """Ids of the agents that this affects."""
    fixable: bool = False
    flaws: frozenset[Flaw] = frozenset()
    upstream: bool = False
    """Whether the finding is in an installed skill's text as its source published it."""
    identity: str = field(default="", repr=False)
    """The text that `key` hashes. If it is empty, `key` hashes the rule and the path."""

    @property
    def key(self) -> str:
        """An id that stays the same when lines move, and on another machine."""
        from hashlib import sha256  # Loads OpenSSL, which `list` does not need.

        text = self.identity or f"{self.rule}\0{self.path}"
        return sha256(text.encode(errors="backslashreplace")).hexdigest()[:32]


def position(text: str, offset: int) -> tuple[int, int]:
    """The line and column of an offset."""
    return text.count("\n", 0, offset) + 1, offset - text.rfind("\n", 0, offset)


class Reporter:
    """Collects the findings of one file, turning offsets in its text into positions."""

    def __init__(self, path: str, text: str) -> None:
        self.path = path
        self.text = text
        self.findings: list[Finding] = []
        self.flaws: frozenset[Flaw] = frozenset()
        """The findings' flaws, and any others that matter only to some agent's parser."""

    def add(
        self, rule: str, severity: Severity, at: int | None, message: str, hint: str, *flaws: Flaw
    ) -> None:
        line, column = (None, None) if at is None else position(self.text, at)
        self.flaws = self.flaws.union(flaws)
        self.findings.append(
            Finding(rule, severity, self.path, line, column, message, hint, flaws=frozenset(flaws))
        )

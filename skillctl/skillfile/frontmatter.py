"""Find the frontmatter between its fences, and read its entries."""

import re
import unicodedata
from typing import NamedTuple

from skillctl.patterns import lazy_regex
from skillctl.skillfile import limits
from skillctl.skillfile.entries import FrontmatterEntry, plain_entries
from skillctl.skillfile.finding import Flaw, Reporter, Severity, position

_OPENING = lazy_regex(r"---[ \t]*(?:\n|\Z)")
_CLOSING = lazy_regex(r"\n---[ \t]*(?:\n|\Z)")
_LOOKALIKE = lazy_regex(r"^[-\u2010-\u2015]{1,3}(?:[^\S\n]|\u200b){0,8}$", re.M)
_LATE_OPENING = lazy_regex(
    r"^[ \t\ufeff\u200b]*(---)[ \t]*\n(?:(?!---).*\n){0,40}?[ \t]*(?:name|description):", re.M
)


class Frontmatter(NamedTuple):
    """`text[start:end]` lies between the fences.

    `entries` is None if the frontmatter is unusable.
    """

    entries: dict[str, FrontmatterEntry] | None
    start: int = 0
    end: int = 0
    body_start: int = 0
    lines: int = 0
    """The number of lines before the body, both fences included."""


def read_frontmatter(text: str, report: Reporter) -> Frontmatter:
    opening = _OPENING.match(text)
    if not opening:
        _report_absence(text, report)
        return Frontmatter(None)
    start = opening.end()
    closing = _CLOSING.search(text, start - 1)
    if not closing:
        unclosed = 0, "the frontmatter is never closed", "end it with a line that holds only ---"
        offset, message, hint = _lookalike_fence(text, start) or unclosed
        report.add("frontmatter-missing", Severity.ERROR, offset, message, hint, Flaw.UNCLOSED)
        return Frontmatter(None, start, len(text), len(text))
    end = closing.start() + 1
    if text.find("---", start, end) >= 0:
        report.flaws |= {Flaw.INNER_DASHES}
    if opening[0] != "---\n" or closing[0].strip("\n") != "---":
        report.flaws |= {Flaw.SPACED_FENCE}
    entries = read_between(start, end, report)
    return Frontmatter(entries, start, end, closing.end(), text.count("\n", 0, end) + 1)


def read_between(start: int, end: int, report: Reporter) -> dict[str, FrontmatterEntry] | None:
    """The entries of `report.text[start:end]`, or None if it is no mapping or is past a limit."""
    if len(report.text[start:end].encode()) > limits.FRONTMATTER_BYTES:
        limit = f"{limits.FRONTMATTER_BYTES // 1024} KiB"
        message = f"the frontmatter is larger than the limit of {limit}"
        hint = "move long text into the body"
        report.add("limit", Severity.ERROR, 0, message, hint, Flaw.PAST_LIMIT)
        return None
    entries = plain_entries(report.text, start, end)
    if entries is None:
        from skillctl.skillfile.yaml_entries import read_entries

        return read_entries(start, end, report)
    return entries


def _report_absence(text: str, report: Reporter) -> None:
    if "\0" in text[:2]:
        message = "the file starts with a NUL byte, as UTF-16 does, so it is not UTF-8 text"
        report.add("encoding", Severity.ERROR, 0, message, "save it as UTF-8", Flaw.NO_FRONTMATTER)
        return
    late = _LATE_OPENING.search(text, 0, limits.FRONTMATTER_BYTES)
    # Far down or after a code fence, such a block is an example in the body.
    if late and "```" not in text[: late.start()] and text.count("\n", 0, late.start()) < 40:
        fence = late.start(1)
        line, column = position(text, fence)
        where = f"on line {line}" if line > 1 else f"in column {column}"
        message = f"the frontmatter starts {where} and must start on line 1, column 1"
        hint, flaw = "move what stands before it below the closing ---", Flaw.LATE_FRONTMATTER
        report.add("frontmatter-position", Severity.ERROR, fence, message, hint, flaw)
        return
    offset, message, hint = _lookalike_fence(text.partition("\n")[0], 0) or (
        0,
        "there is no frontmatter" if text.strip() else "the file is empty",
        "start the file with name: and description: between two lines that hold only ---",
    )
    report.add("frontmatter-missing", Severity.ERROR, offset, message, hint, Flaw.NO_FRONTMATTER)


def _lookalike_fence(text: str, start: int) -> tuple[int, str, str] | None:
    """Find a line that would be a fence if a word processor had not changed a character."""
    for line in _LOOKALIKE.finditer(text, start, limits.FRONTMATTER_BYTES):
        for column, char in enumerate(line[0]):
            if not char.isascii():
                what = unicodedata.name(char, "control character").lower()
                message = f"this line is no fence: it holds U+{ord(char):04X} ({what})"
                return line.start() + column, message, "type it again, as three hyphens"
    return None

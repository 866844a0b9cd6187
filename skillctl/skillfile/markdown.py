"""Which parts of a Markdown text are prose, code or a comment.

A model reads the source and not the page, so a tag such as `<example>` hides no code block here.
"""

from bisect import bisect_right
from collections.abc import Iterator
from functools import lru_cache
from typing import Any, Literal

from skillctl.patterns import lazy_regex

Region = Literal["prose", "code span", "code block", "comment"]

# "%" means nothing in Markdown. It stands in for links and entities, which only slow the parser.
_AS_PLAIN_TEXT = bytes.maketrans(b"?[]&", b"%%%%")
_TAG_START = lazy_regex("<(?!!--)")


def region_at(text: str, body_start: int, offset: int) -> Region:
    regions, at = _regions(text, body_start), offset - body_start
    index = bisect_right(regions, at, key=lambda region: region[0])
    return regions[index - 1][2] if index and at < regions[index - 1][1] else "prose"


def code_blocks(text: str) -> Iterator[str]:
    """The code in each block, also in one that is commented out."""
    lines: list[str] | None = None
    for event, span in _events(text.replace("<", "%")):
        match event:
            case {"Start": {"CodeBlock": _}}:
                lines = []
            case {"Text": _} if lines is not None:
                lines.append(text[span["start"] : span["end"]])
            case {"End": "CodeBlock"}:
                yield "".join(lines or ())
                lines = None


@lru_cache(maxsize=1)
def _regions(text: str, body_start: int) -> list[tuple[int, int, Region]]:
    """The start and end of everything in the body that is not prose, in order."""
    regions: list[tuple[int, int, Region]] = []
    for event, span in _events(_TAG_START.sub("%", text[body_start:])):
        # A `match` statement would take longer than the parser.
        if "Code" in event:
            regions.append((span["start"], span["end"], "code span"))
        elif "Start" in event and "CodeBlock" in event["Start"]:
            regions.append((span["start"], span["end"], "code block"))
        elif "Start" in event and event["Start"] == "HtmlBlock":
            regions.append((span["start"], span["end"], "comment"))
    return regions


def _events(text: str) -> Iterator[tuple[Any, Any]]:
    """The parser counts in bytes, so it is given one byte for each character."""
    from pyromark import events_with_range  # `list` reads no Markdown.

    return events_with_range(text.encode("ascii", "replace").translate(_AS_PLAIN_TEXT).decode())

"""Whether a place in a body is prose, code or a comment.

Parsing is slow, so a rule asks only to confirm a problem that it has already found.
"""

import re
from bisect import bisect_right
from functools import cache, lru_cache
from typing import TYPE_CHECKING, Literal

if TYPE_CHECKING:
    from markdown_it import MarkdownIt

_TICKS = re.compile(r"`+|\n[ \t]*\n")
_BLOCK_OPENERS = ("```", "~~~", "    ", "\t", "<!--")
"""Text before the first of these holds no code block or comment, and needs no parser."""
PARSED_LINES = 10_000
"""A list item takes 40 microseconds to parse. Blocks past this many lines count as prose."""

Region = Literal["prose", "code span", "code block", "comment"]


def region_at(text: str, body_start: int, offset: int) -> Region:
    plain_end, regions = _plain_start_of_body(text, body_start)
    if offset >= plain_end:
        regions = _parsed_regions(text, body_start)
    index = bisect_right(regions, offset, key=lambda region: region[0])
    return regions[index - 1][2] if index and offset < regions[index - 1][1] else "prose"


@lru_cache(maxsize=1)
def _plain_start_of_body(text: str, start: int) -> tuple[int, list[tuple[int, int, Region]]]:
    """The end of the paragraphs that need no parser (-1 if none), and their code spans."""
    openers = [at for opener in _BLOCK_OPENERS if (at := text.find(opener, start)) >= 0]
    end = text.rfind("\n\n", start, min(openers)) if openers else len(text)
    return end, _code_spans(text, start, end)


@lru_cache(maxsize=1)
def _parsed_regions(text: str, body_start: int) -> list[tuple[int, int, Region]]:
    """The start and end of everything that is not prose, in order."""
    body, done = text[body_start:], body_start
    starts = [done, *(done + end.end() for end in re.finditer("\n", body)), len(text)]
    regions = []
    for token in _parser().parse(text[body_start : starts[: PARSED_LINES + 1][-1]]):
        is_comment = token.type == "html_block" and token.content.lstrip().startswith("<!--")
        if token.map and (is_comment or token.type in ("fence", "code_block")):
            start, end = (starts[line] for line in token.map)
            regions += _code_spans(text, done, start)
            regions.append((start, end, "comment" if is_comment else "code block"))
            done = end
    return regions + _code_spans(text, done, len(text))


@cache
def _parser() -> "MarkdownIt":
    from markdown_it import MarkdownIt

    # The parser's inline rules take most of the time, and more than linear time on some input.
    return MarkdownIt("commonmark").disable(["inline", "text_join", "reference", "lheading"])


def _code_spans(text: str, start: int, end: int) -> list[tuple[int, int, Region]]:
    """Pair each run of backticks with the next one of its length in the paragraph."""
    runs = [run.span() for run in _TICKS.finditer(text, start, end)]
    closers: dict[int, int] = {}
    later: dict[int, int] = {}
    for index, (first, last) in reversed(list(enumerate(runs))):
        if text[first] == "\n":
            later = {}
            continue
        if last - first in later:
            closers[index] = later[last - first]
        later[last - first] = index
    spans: list[tuple[int, int, Region]] = []
    done = -1
    for index in sorted(closers):
        if index > done:
            done = closers[index]
            spans.append((runs[index][0], runs[done][1], "code span"))
    return spans

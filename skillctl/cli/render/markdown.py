"""Other people's text in Markdown."""

import re

from skillctl.cli.render.text import one_line, safe

_TICKS = re.compile("`+")
_MOST_TICKS = 8
"""GitHub's parser gives up on a code span with a very long run of backticks."""


def code_span(text: str) -> str:
    """Text as a code span, the only place where GitHub links no URL, `#123`, commit or mention.

    The span must not stand in a table, where a `|` would end its cell.
    """
    text = safe(one_line(text)) or " "
    text = re.sub(f"(`{{{_MOST_TICKS}}})`+", r"\1…", text)
    fence = "`" * (max(map(len, _TICKS.findall(text)), default=0) + 1)
    return f"{fence} {text} {fence}" if len(fence) > 1 else f"`{text}`"

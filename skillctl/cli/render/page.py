"""The one way that text reaches a person.

A page takes plain strings and styles, never markup, and escapes control characters. It hands Rich
finished segments, because Rich's `Table` needs a hundred times as long for a large catalog.
"""

import re
import shutil
import sys
from collections.abc import Iterable, Iterator, Sequence
from typing import Self, TextIO

from skillctl.cli.render.hints import spelled
from skillctl.cli.render.text import defuse, safe, width
from skillctl.shell import Command, Hint, commands_in, parts_of

Span = str | Command | tuple[str | Command, str]
"""Text or a command, alone or with a Rich style."""

Styled = tuple[str, str]

DIFF_STYLES = {"+": "green", "-": "red", "@": "cyan", " ": ""}

_WORD = re.compile(r" *[^ ]+| +")


class Page:
    """Collects lines, and prints them on leaving its `with` block."""

    def __init__(self, stream: TextIO | None = None) -> None:
        self.stream = stream or sys.stdout
        self.width = max(shutil.get_terminal_size().columns, 40)
        self.lines: list[list[Styled]] = []

    def __enter__(self) -> Self:
        return self

    def __exit__(self, error: object, *_: object) -> None:
        if error is None:
            self.flush()

    def line(self, *spans: Span) -> None:
        """One line, however long."""
        self.lines.append(inert(spans))

    def gap(self) -> None:
        """A blank line, unless the page is empty or already ends in one."""
        if self.lines and self.lines[-1]:
            self.lines.append([])

    def wrapped(self, *spans: Span, lead: Sequence[Span] = (), hang: int | None = None) -> None:
        """Text after `lead`, wrapped between words, so that a path stays whole.

        Later lines are indented by `hang`, or by as much as the lead is wide.
        """
        line = inert(lead)
        used = start = span_width(line)  # Columns filled, and where this line's text began.
        indent = used if hang is None else hang
        text = inert(spans)
        if used + span_width(text) <= self.width:
            self.lines.append(line + text)
            return
        for word in _words(text):
            size = span_width(word)
            if used + size > self.width and used > start:
                self.lines.append(line)
                line, used, start = [(" " * indent, "")], indent, indent
                word[0] = (word[0][0].lstrip(" "), word[0][1])
                size = span_width(word)
            line += word
            used += size
        self.lines.append(line)

    def hint(self, text: str, indent: str = "") -> None:
        self.wrapped((Hint("hint: ", text), "dim"), lead=[indent])

    def advice(self, fact: str, command: Command | None) -> None:
        """A fact and the command that deals with it, which stays on one line to be copied."""
        if commands_in(fact)[1:]:
            self.pasteable(fact, ("", ""))
            return
        if command is None:
            self.wrapped(fact, hang=2)
            return
        self.wrapped(Hint(fact, ":"), hang=2)
        if span_width(self.lines[-1]) + width(spelled(command)) < self.width:
            self.lines[-1] += inert([" ", (command, "cyan")])
        else:
            self.line("  ", (command, "cyan"))

    def pasteable(self, hint: str, lead: Styled) -> None:
        """A hint in which no command is wrapped. Several commands each get a line."""
        if not commands_in(hint)[1:]:
            self.line(lead, hint)
            return
        indent = " " * (width(lead[0]) or 2)
        text, start = "", lead
        for part in parts_of(hint):
            if isinstance(part, Command):
                self.wrapped(text.strip(), lead=[start], hang=len(indent))
                self.line(indent, (part, "cyan"))
                text, start = "", (indent, "")
            else:
                text += part
        if text:
            self.wrapped(text.strip(), lead=[indent])

    def table(
        self,
        rows: Iterable[Sequence[Span] | str],
        *,
        titles: Sequence[str] = (),
        right: Iterable[int] = (),
    ) -> None:
        """Aligned columns, of which the last wraps. `right` numbers those aligned right.

        A row that is a string is a heading. A title may have two lines.
        """
        lines = ([title.rpartition("\n")[n] for title in titles] for n in (0, 2))
        rows = [*([(title, "bold") for title in line] for line in lines if any(line)), *rows]
        cells = [row if isinstance(row, str) else inert(row) for row in rows]
        columns = zip(*(row for row in cells if not isinstance(row, str)), strict=True)
        sizes = [max(width(text) for text, _ in column) for column in columns]
        right = set(right)
        for row in cells:
            if isinstance(row, str):
                self.gap()
                self.wrapped((row, "dim"))
                continue
            padded = [
                (pad(text, sizes[n], right=n in right), style)
                for n, (text, style) in enumerate(row)
            ]
            lead = [span for cell in padded[:-1] for span in (cell, "  ")]
            self.wrapped(padded[-1] if len(row) - 1 in right else row[-1], lead=lead)

    def flush(self) -> None:
        lines, self.lines = self.lines, []
        if self.stream.isatty():
            self._print_styled(lines)
        else:
            plain = ["".join([text for text, _ in line]).rstrip() + "\n" for line in lines]
            self.stream.write(defuse("".join(plain)))
        self.stream.flush()

    def _print_styled(self, lines: list[list[Styled]]) -> None:
        from rich.console import Console
        from rich.segment import Segment, Segments
        from rich.style import Style

        segments = []
        for line in lines:
            for text, style in line:
                parsed = Style.parse(style) if style else None
                segments.append(Segment(defuse(text), parsed))
            segments.append(Segment.line())
        Console(file=self.stream).print(Segments(segments), crop=False)


def draw_diff(page: Page, lines: Iterable[str]) -> None:
    """A unified diff, in colour."""
    page.gap()
    for line in lines:
        is_header = line.startswith(("--- ", "+++ "))
        page.line((line, "bold" if is_header else DIFF_STYLES.get(line[:1], "bold")))


def inert(spans: Iterable[Span]) -> list[Styled]:
    """Each span with a style, and with its control characters escaped."""
    styled = (span if isinstance(span, tuple) else (span, "") for span in spans)
    return [(safe(spelled(text)), style) for text, style in styled]


def span_width(spans: Iterable[Styled]) -> int:
    return sum(width(text) for text, _ in spans)


def pad(text: str, size: int, *, right: bool = False) -> str:
    fill = " " * (size - width(text))
    return fill + text if right else text + fill


def _words(spans: list[Styled]) -> Iterator[list[Styled]]:
    """Each word with the spaces before it. A word may change style part way."""
    word: list[Styled] = []
    for text, style in spans:
        for piece in _WORD.findall(text):
            if piece.startswith(" ") and word and word[-1][0].strip():
                yield word
                word = []
            word.append((piece, style))
    if word:
        yield word

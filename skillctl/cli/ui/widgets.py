"""The widgets. They paint a `Page`'s lines, so that no skill's text is parsed as markup."""

from bisect import bisect_right
from collections.abc import Callable, Iterable, Sequence
from itertools import accumulate
from typing import ClassVar

from rich.segment import Segment
from rich.style import Style
from textual import events
from textual.binding import Binding, BindingType
from textual.geometry import Region, Size
from textual.message import Message
from textual.scroll_view import ScrollView
from textual.strip import Strip

from skillctl.cli.render.page import Page, Styled
from skillctl.cli.ui.drawing import ScreenData, TableLayout
from skillctl.operations.list_skills import SkillRow
from skillctl.words import plural

Draw = Callable[[Page], None]


def _fitted(line: Iterable[Styled], width: int, base: Style) -> Strip:
    """Exactly `width` cells. An ellipsis ends a line that does not fit."""
    whole = _styled(line, base)
    if whole.cell_length > width:
        return Strip.join([whole.crop(0, width - 1), Strip([Segment("…", base)])])
    return whole.extend_cell_length(width, base)


def _styled(line: Iterable[Styled], base: Style) -> Strip:
    return Strip([Segment(text, base + Style.parse(style or "none")) for text, style in line])


class PageView(ScrollView):
    """Shows what a function draws on a page, wrapped anew whenever the width changes."""

    def __init__(self, draw: Draw | None = None, *, id: str, focus: bool = False) -> None:
        super().__init__(id=id)
        self.can_focus = focus
        self._draw = draw
        self._strips: list[Strip] = []

    def show(self, draw: Draw) -> None:
        self._draw = draw
        self.on_resize()
        self.scroll_home(animate=False, immediate=True)

    def on_resize(self) -> None:
        page = Page()
        # One cell is kept for the scroll bar, so that its coming and going rewraps nothing.
        page.width = max(self.size.width - 1, 10)
        if self._draw:
            self._draw(page)
        self._strips = []
        for line in page.lines:
            whole = _styled(line, Style())
            starts = range(0, max(whole.cell_length, 1), page.width)
            self._strips += [whole.crop(start, start + page.width) for start in starts]
        self.virtual_size = Size(page.width, len(self._strips))
        self.refresh()

    def render_line(self, y: int) -> Strip:
        number = y + self.scroll_offset.y
        line = self._strips[number] if number < len(self._strips) else Strip([])
        return line.extend_cell_length(self.size.width, Style()).apply_style(self.rich_style)


class FilterLine(PageView):
    """The filter's text.

    Textual's `Input` takes the focus a moment after it is asked to. The first letters of a filter
    typed quickly would reach the table instead, where `p` and `g` change a choice.
    """

    def __init__(self) -> None:
        super().__init__(self._draw_text, id="filter")
        self.text = ""
        self.editing = False
        self._matches = 0

    def set(self, text: str, *, editing: bool) -> None:
        self.text, self.editing = text, editing
        self.on_resize()

    def count(self, matches: int) -> None:
        self._matches = matches
        self.on_resize()

    def edited(self, key: events.Key) -> str | None:
        """The text after a key, or None if the key is not for the filter."""
        if not self.editing:
            return None
        if key.is_printable:
            return f"{self.text}{key.character}"
        return {"backspace": self.text[:-1], "ctrl+u": ""}.get(key.key)

    def _draw_text(self, page: Page) -> None:
        if self.editing or self.text:
            cursor = (" ", "reverse" if self.editing else "")
            remark = f"  {plural(self._matches, 'match', 'matches')} · esc clears"
            page.line(("  / ", "cyan"), self.text, cursor, (remark, "dim"))


class SkillTable(ScrollView, can_focus=True):
    """The skills, with a cursor. Only the visible lines are painted, so length hardly matters."""

    BINDINGS: ClassVar[list[BindingType]] = [
        Binding("up,k", "move(-1)", show=False),
        Binding("down,j", "move(1)", show=False),
        Binding("pageup", "page(-1)", show=False),
        Binding("pagedown", "page(1)", show=False),
        Binding("home", "jump(False)", show=False),
        Binding("end", "jump(True)", show=False),
    ]

    class CursorMoved(Message):
        """The user put the cursor on another skill."""

    def __init__(self, data: ScreenData) -> None:
        super().__init__()
        self._data = data
        self._rows: Sequence[SkillRow] = ()
        self._cursor = 0
        self._heading: list[list[Styled]] = []
        self._lines: list[list[Styled]] = []
        self._starts = [0]
        """Each row's first line, and then the number of lines."""

    @property
    def current(self) -> SkillRow | None:
        return self._rows[self._cursor] if self._rows else None

    def show(self, data: ScreenData, rows: Sequence[SkillRow], *, keep_place: bool) -> None:
        name = self.current.name if self.current and keep_place else None
        self._data, self._rows = data, rows
        self._cursor = next((n for n, row in enumerate(rows) if row.name == name), 0)
        self.on_resize()

    def on_resize(self) -> None:
        layout = TableLayout(self._data, self.size.width - 1)
        blocks = [layout.lines(row) for row in self._rows]
        self._heading = layout.heading()
        self._lines = [line for block in blocks for line in block]
        self._starts = [0, *accumulate(map(len, blocks))]
        self.virtual_size = Size(0, len(self._heading) + len(self._lines))
        self.call_after_refresh(self._reveal)
        self.refresh()

    def render_line(self, y: int) -> Strip:
        width, number = self.scrollable_content_region.width, self._line_at(y)
        if y < len(self._heading):
            return _fitted(self._heading[y], width, self.rich_style)
        if number >= len(self._lines):
            return _fitted([], width, self.rich_style)
        line = self._lines[number]
        if number != self._starts[self._cursor]:
            return _fitted(line, width, self.rich_style)
        # The cursor's line is plain, since reversing would turn each coloured word into a block.
        return _fitted(
            [(text, "") for text, _ in line], width, self.rich_style + Style(reverse=True)
        )

    def action_move(self, rows: int) -> None:
        cursor = max(min(self._cursor + rows, len(self._rows) - 1), 0)
        if cursor != self._cursor:
            self._cursor = cursor
            self._reveal()
            self.refresh()
            self.post_message(self.CursorMoved())

    def action_page(self, direction: int) -> None:
        visible = self.size.height - len(self._heading)
        self._move_to_line(self._starts[self._cursor] + direction * visible)

    def action_jump(self, to_end: bool) -> None:
        self._move_to_line(len(self._lines) if to_end else 0)

    def on_click(self, event: events.Click) -> None:
        if (offset := event.get_content_offset(self)) and offset.y >= len(self._heading):
            self._move_to_line(self._line_at(offset.y))

    def _line_at(self, y: int) -> int:
        return y - len(self._heading) + self.scroll_offset.y

    def _move_to_line(self, number: int) -> None:
        self.action_move(bisect_right(self._starts, number) - 1 - self._cursor)

    def _reveal(self) -> None:
        if self._rows:
            first, end = self._starts[self._cursor : self._cursor + 2]
            # The heading covers the top lines.
            region = Region(0, first, 1, end - first + len(self._heading))
            self.scroll_to_region(region, animate=False, immediate=True)

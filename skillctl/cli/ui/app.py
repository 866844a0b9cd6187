"""The screens, their keys, and the order in which changes are made."""

import asyncio
import signal
from collections.abc import Callable, Sequence
from dataclasses import replace
from functools import partial
from itertools import cycle
from typing import ClassVar

from textual import events, on, work
from textual.app import App, ComposeResult
from textual.binding import Binding, BindingType
from textual.containers import Container
from textual.screen import Screen
from textual.widgets import Footer

from skillctl.catalog.snapshot import Snapshot
from skillctl.choices import ChoiceReport
from skillctl.cli.ui import drawing
from skillctl.cli.ui.drawing import ScreenData
from skillctl.cli.ui.widgets import Draw, FilterLine, PageView, SkillTable
from skillctl.errors import SkillctlError, from_os_error
from skillctl.operations.choose import switch_skill, toggle_choice
from skillctl.operations.list_skills import ORDERS
from skillctl.operations.lookup import listed_skill
from skillctl.operations.show import describe
from skillctl.state.scopes import Scope


class SkillsApp(App[None]):
    TITLE = "skillctl"
    CSS_PATH = "app.tcss"
    AUTO_FOCUS = "SkillTable, PageScreen PageView"
    ENABLE_COMMAND_PALETTE = False
    HORIZONTAL_BREAKPOINTS = [(0, "-narrow"), (130, "-wide")]  # noqa: RUF012
    BINDINGS: ClassVar[list[BindingType]] = [
        Binding("enter", "view", "open", key_display="enter"),
        Binding("space", "switch", "on/off"),
        Binding("o", "choose(True)", show=False),
        Binding("p", "choose(False, 'project')", show=False),
        Binding("g", "choose(False, 'global')", show=False),
        Binding("P", "choose(True, 'project')", show=False),
        Binding("G", "choose(True, 'global')", show=False),
        Binding("a", "next_agent", "agent"),
        Binding("slash", "filter", "filter"),
        Binding("v", "view", show=False),
        Binding("s", "sort", "sort"),
        Binding("r", "reload", show=False),
        Binding("enter", "keep_filter", "keep the filter", key_display="enter"),
        Binding("escape", "clear_filter", show=False),
        Binding("question_mark", "help", "help"),
        Binding("q", "quit", "quit"),
        Binding("ctrl+c", "interrupt", show=False, priority=True),
    ]

    def __init__(self, snapshot: Snapshot, *, touch_agents: bool) -> None:
        super().__init__()
        self.theme = "ansi-dark"
        self._data = ScreenData.read(snapshot)
        self._touch_agents = touch_agents
        self._orders = cycle(ORDERS)
        self._order = next(self._orders)
        alone = [[agent.id] for agent in snapshot.agents]
        self._next_agents = cycle([*alone, snapshot.named_agents])
        self._changing = asyncio.Lock()
        self._total = PageView(id="total")
        self._table = SkillTable(self._data)
        self._detail = PageView(id="detail", focus=True)
        self._filter = FilterLine()

    def compose(self) -> ComposeResult:
        yield self._total
        yield self._filter
        yield Container(self._table, self._detail)
        yield Footer()

    def on_mount(self) -> None:
        self._show_rows(keep_place=False)

    def check_action(self, action: str, parameters: tuple[object, ...]) -> bool:
        if isinstance(self.screen, PageScreen):
            return action == "interrupt"
        if self._filter.editing:
            return action in ("keep_filter", "clear_filter", "interrupt")
        return action != "keep_filter"

    def action_choose(self, enabled: bool, scope: str | None = None) -> None:
        if row := self._table.current:
            self._reload(
                partial(
                    toggle_choice,
                    name=row.name,
                    scope=Scope(scope) if scope else None,
                    enabled=enabled,
                    agents=self._touch_agents,
                )
            )

    def action_switch(self) -> None:
        if row := self._table.current:
            self._reload(partial(switch_skill, name=row.name, agents=self._touch_agents))

    def action_next_agent(self) -> None:
        self._reload(agents=next(self._next_agents))

    def action_reload(self) -> None:
        self._reload()

    def action_sort(self) -> None:
        self._order = next(self._orders)
        self._show_rows(keep_place=False)

    def action_view(self) -> None:
        if row := self._table.current:
            snapshot = self._data.snapshot
            try:
                detail = describe(snapshot, listed_skill(snapshot, row.name))
            except SkillctlError as error:
                self.notify(ascii(error.message)[1:-1], severity="error", markup=False)
                return
            self.push_screen(PageScreen(partial(drawing.draw_whole_skill, detail=detail)))

    def action_help(self) -> None:
        self.push_screen(PageScreen(drawing.draw_help))

    def action_filter(self) -> None:
        self._set_filter(self._filter.text, editing=True)

    def action_keep_filter(self) -> None:
        self._set_filter(self._filter.text, editing=False)

    def action_clear_filter(self) -> None:
        self._set_filter("", editing=False)

    async def action_quit(self, code: int = 0) -> None:
        await self.workers.wait_for_complete()
        self.exit(return_code=code)

    async def action_interrupt(self) -> None:
        await self.action_quit(128 + signal.SIGINT)

    def on_key(self, event: events.Key) -> None:
        if (text := self._filter.edited(event)) is not None:
            event.prevent_default()
            self._set_filter(text, editing=True)

    def on_paste(self, event: events.Paste) -> None:
        if self._filter.editing:
            self._set_filter(self._filter.text + event.text.strip(), editing=True)

    def _set_filter(self, text: str, *, editing: bool) -> None:
        changed = text != self._filter.text
        self._filter.set(text, editing=editing)
        self.refresh_bindings()
        if changed:
            self._show_rows(keep_place=not text)

    @on(SkillTable.CursorMoved)
    def _show_detail(self) -> None:
        if row := self._table.current:
            self._detail.show(partial(drawing.draw_skill, data=self._data, row=row))
        else:
            self._detail.show(partial(drawing.draw_empty, data=self._data))

    def _show_rows(self, *, keep_place: bool) -> None:
        data, order = self._data, self._order
        rows = data.rows(self._filter.text, order)
        self._total.show(partial(drawing.draw_total, data=data, order=order))
        self._filter.count(len(rows))
        self._table.show(data, rows, keep_place=keep_place)
        self._show_detail()

    @work()
    async def _reload(
        self,
        change: Callable[[Snapshot], ChoiceReport] | None = None,
        agents: Sequence[str] | None = None,
    ) -> None:
        """Make a change, if there is one, and read everything again, for `agents` if given.

        Both run off the screen's thread, in the order in which the keys were pressed.
        """
        async with self._changing:
            snapshot = self._data.snapshot
            if agents is not None:
                snapshot = replace(snapshot, named_agents=agents)
            outcome: Draw | None = None
            try:
                if change:
                    report = await asyncio.to_thread(change, snapshot)
                    outcome = partial(drawing.draw_choice, env=snapshot.env, report=report)
                self._data = await asyncio.to_thread(ScreenData.read, snapshot)
            except (SkillctlError, OSError) as error:
                outcome = partial(drawing.draw_error, error=from_os_error(error))
            self._show_rows(keep_place=True)
            if outcome:
                self._detail.show(outcome)


class PageScreen(Screen[None]):
    """One page on the whole screen."""

    BINDINGS: ClassVar[list[BindingType]] = [Binding("escape,q,v,question_mark", "dismiss", "back")]

    def __init__(self, draw: Draw) -> None:
        super().__init__()
        self._draw = draw

    def compose(self) -> ComposeResult:
        yield PageView(self._draw, id="reader", focus=True)
        yield Footer()

"""What the screen shows, and its words: the table's lines, the total and the detail pane."""

import os
from dataclasses import dataclass
from functools import cached_property
from typing import Self

from rich.cells import chop_cells

from skillctl.catalog.names import name_filter
from skillctl.catalog.snapshot import Snapshot
from skillctl.choices import ChoiceReport
from skillctl.cli.render import labels
from skillctl.cli.render.choices import draw_report
from skillctl.cli.render.page import Page, Styled, pad
from skillctl.cli.render.show import draw_detail
from skillctl.cli.render.skill_table import Columns, row_notes
from skillctl.cli.render.text import one_line, safe, width
from skillctl.env import Env
from skillctl.errors import SkillctlError
from skillctl.operations.list_skills import ORDERS, SkillList, SkillRow, list_catalog
from skillctl.operations.lookup import listed_skill, reasons_for
from skillctl.operations.show import SkillDetail
from skillctl.shell import Hint, skillctl_command
from skillctl.state.scopes import Choices

_STATE_SIZE = len("State  ")
_KEYS = {
    "enter, v": "Open the skill, with its instructions",
    "space": "Turn it off or back on: in the conversation if one is set, else where it lives",
    "o": "Turn it on, in the same place",
    "p, g": "Turn it off in the project, or globally",
    "P, G": "Turn it on in the project, or globally",
    "a": "Switch skills for one agent alone; again for the next agent, and at last for all",
    "/": "Filter by name and description; esc clears the filter",
    "s": "Sort by name, by size or by tokens",
    "r": "Read the disk again",
    "arrows, j, k": "Move; tab goes to the pane, to scroll it",
    "q": "Quit; every change is saved as it is made",
}
_SORTED_BY = {
    "size": "by size of SKILL.md",
    "tokens": "by all tokens",
    "catalog": "by tokens in every request",
}


@dataclass(frozen=True)
class ScreenData:
    """Every skill and choice, as read at one moment."""

    snapshot: Snapshot
    listed: SkillList
    choices: Choices

    @classmethod
    def read(cls, snapshot: Snapshot) -> Self:
        fresh = snapshot.refreshed()
        return cls(fresh, list_catalog(fresh, None), fresh.choices)

    @cached_property
    def skills(self) -> list[SkillRow]:
        """One row for each name, since a choice is about a name."""
        by_name: dict[str, SkillRow] = {}
        for row in self.listed.usable():
            by_name.setdefault(row.name, row)
        return list(by_name.values())

    def rows(self, query: str, order: str) -> list[SkillRow]:
        """The skills whose name or description matches every word; matching names lead."""
        tests = [name_filter(word) for word in query.split()]
        by_name: list[SkillRow] = []
        by_description: list[SkillRow] = []
        rows = sorted(self.skills, key=ORDERS[order])
        if order == "name":
            rows.sort(key=lambda row: row.plugin or "")
        for row in rows:
            if all(test(row.name) for test in tests):
                by_name.append(row)
            elif all(test(row.name) or test(row.description) for test in tests):
                by_description.append(row)
        return by_name + by_description


class TableLayout:
    """Lays out the rows for one width. A name that is too long takes lines of its own."""

    def __init__(self, data: ScreenData, room: int) -> None:
        self._columns = Columns(data.listed, data.skills, room - _STATE_SIZE)
        self._indent = " " * (2 + _STATE_SIZE)
        self._name_room = max(room - len(self._indent), self._columns.name_size)
        self._is_for_all = not data.snapshot.named_agents

    def heading(self) -> list[list[Styled]]:
        upper, lower = self._columns.titles()
        return [[(self._indent + upper, "bold")], [(f"  State  {lower}", "bold")]]

    def lines(self, row: SkillRow) -> list[list[Styled]]:
        name, size = safe(row.name), self._columns.name_size
        word, colour = self._state(row)
        style = "dim" if row.is_off else ""
        lines = [[(f"  {pad(word, _STATE_SIZE)}", colour)]]
        if width(name) <= size:
            lines[0].append((pad(name, size), style))
        else:
            first, *rest = chop_cells(name, self._name_room)
            lines[0].append((first, style))
            lines += [[(self._indent + part, style)] for part in rest]
            lines.append([(self._indent + " " * size, "")])
        loaders, loaders_style = self._columns.last(row)
        lines[-1] += [(self._columns.costs(row), style), (safe(loaders), loaders_style)]
        notes = [safe(f"{label} {text}") for _, (label, _), text in labels.counted_findings(row)]
        return [*lines, [(f"{self._indent}  {' · '.join(notes)}", "dim")]] if notes else lines

    def _state(self, row: SkillRow) -> Styled:
        """A skill is on until it is turned off."""
        own_states = row.agent_states.values() if self._is_for_all else ()
        if any(state.enabled == row.is_off for state in own_states):
            return "mixed", "yellow"
        return ("off", "yellow") if row.is_off else ("on", "green")


def draw_total(page: Page, data: ScreenData, order: str) -> None:
    """How many skills there are, and each agent's total."""
    skipped = len(data.listed.skipped)
    chosen_for = [agent.id for agent in data.snapshot.agents if data.snapshot.named_agents]
    others = len({copy.real for copies in data.listed.outside_catalog.values() for copy in copies})
    page.wrapped(
        (labels.count_label(data.skills), "bold"),
        (f" · switching for {', '.join(chosen_for)} only" if chosen_for else "", "cyan"),
        (f" · {_SORTED_BY[order]}" if order in _SORTED_BY else "", "cyan"),
        (f" · {skipped:,} skipped" if skipped else "", "dim"),
        (f" · {others:,} more in list --agent" if others else "", "dim"),
        lead=["  "],
    )
    if totals := labels.totals_label(data.listed.totals):
        page.wrapped(totals, lead=["  "])
    if hooks := labels.start_hooks_label(data.listed):
        page.wrapped((hooks, "dim"), lead=["  "])


def draw_help(page: Page) -> None:
    page.line(("Keys", "bold"))
    page.table([[(f"  {keys}", "cyan"), does] for keys, does in _KEYS.items()])
    page.gap()
    page.wrapped("Press o, p, g, P or G a second time to take it back.")
    page.wrapped('"mixed" means that the skill is on for some agents and off for others.')


def draw_whole_skill(page: Page, detail: SkillDetail) -> None:
    """What `show` prints, and then the instructions."""
    draw_detail(page, detail)
    page.gap()
    page.line(("Instructions", "bold"))
    for line in detail.row.skill.body.strip("\n").split("\n"):
        page.wrapped(line)


def draw_skill(page: Page, data: ScreenData, row: SkillRow) -> None:
    env = data.snapshot.env
    folder = env.shorten(os.path.dirname(row.path))
    folder = labels.plugin_headings(data.listed).get(row.plugin or "", folder)
    page.wrapped((row.name, "bold"), (f"  in {folder}", "dim"))
    if (state := labels.state_in_full(row, data.choices.about(row.name)))[0]:
        page.wrapped(state)
    reasons = reasons_for(data.snapshot, listed_skill(data.snapshot, row.name))
    page.table(
        list(labels.reason_rows(reasons, row.listed)) or [[("No agent was detected here.", "dim")]]
    )
    for problem in data.listed.problems:
        page.wrapped(("warning: ", "yellow"), problem.message, hang=2)
    page.gap()
    page.wrapped(one_line(row.description))
    page.gap()
    for note in row_notes(env, row):
        page.wrapped(*note, hang=2)


def draw_empty(page: Page, data: ScreenData) -> None:
    if data.skills:
        page.wrapped("No skill matches the filter.")
    else:
        page.wrapped(
            "No skills found. ", (Hint(skillctl_command("list"), " says how to get some."), "dim")
        )


def draw_choice(page: Page, env: Env, report: ChoiceReport) -> None:
    draw_report(page, env, report)
    for error in report.errors:
        draw_error(page, error)


def draw_error(page: Page, error: SkillctlError) -> None:
    page.wrapped(("error: ", "bold red"), error.message, hang=2)
    if error.hint:
        page.wrapped(("hint: ", "cyan"), error.hint, hang=2)

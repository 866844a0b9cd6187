"""What the screen shows, and its words: the table's lines, the total and the detail pane."""

import os
from collections.abc import Sequence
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
from skillctl.cli.render.text import byte_size, one_line, safe, token_count, width
from skillctl.env import Env
from skillctl.errors import SkillctlError
from skillctl.operations.choose import held_choice
from skillctl.operations.list_skills import ORDERS, SkillList, SkillRow, list_catalog
from skillctl.operations.lookup import listed_skill, reasons_for
from skillctl.operations.show import SkillDetail
from skillctl.shell import Hint, skillctl_command
from skillctl.state.scopes import ChoiceKey, Scope

_NUMBERS = "  {:>6}  {:>7}  {:>4}"
_NARROWEST_NAME = 12
_NARROWEST_NOTE = 16
_KEYS = {
    "enter, space": "Turn the skill off: in the conversation if one is set, else where it lives",
    "o": "Turn it on, in the same scope",
    "p, g": "Turn it off in the project, or globally",
    "P, G": "Turn it on in the project, or globally",
    "a": "Choose for one agent alone; again for the next agent, and at last for all",
    "/": "Filter by name and description; esc clears the filter",
    "v": "View the skill, with its instructions",
    "s": "Sort by name, size, tokens or catalog",
    "r": "Read the disk again",
    "arrows, j, k": "Move; tab goes to the pane, to scroll it",
    "q": "Quit; every change is saved as it is made",
}


@dataclass(frozen=True)
class ScreenData:
    """Every skill and choice, as read at one moment."""

    snapshot: Snapshot
    listed: SkillList
    scopes: Sequence[Scope]
    """Those in force, narrowest first."""

    @classmethod
    def read(cls, snapshot: Snapshot) -> Self:
        fresh = snapshot.refreshed()
        return cls(fresh, list_catalog(fresh, None), fresh.choices.scopes)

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
        self._data = data
        fixed = 2 + sum(len(scope) + 2 for scope in data.scopes) + len(_NUMBERS.format(*"   "))
        longest = max((width(safe(row.name)) for row in data.skills), default=0)
        self._name_size = max(min(longest, room - fixed), _NARROWEST_NAME)
        self._name_room = max(room - 2, self._name_size)
        self._note_room = room - fixed - self._name_size - 2

    def heading(self) -> list[Styled]:
        scopes = "".join(f"  {scope.title()}" for scope in self._data.scopes)
        numbers = _NUMBERS.format("Size", "Catalog", "Body")
        return [(f"  {pad('Skill', self._name_size)}{scopes}{numbers}", "bold")]

    def lines(self, row: SkillRow) -> list[list[Styled]]:
        name = safe(row.name)
        lines = [[(f"{labels.managed_mark(row.managed):2}", "cyan")]]
        style = "dim" if row.is_off else "bold" if row.state and row.state.enabled else ""
        if width(name) <= self._name_size:
            lines[0].append((pad(name, self._name_size), style))
        else:
            first, *rest = chop_cells(name, self._name_room)
            lines[0].append((first, style))
            lines += [[(f"  {part}", style)] for part in rest]
            lines.append([(" " * (2 + self._name_size), "")])
        tokens = map(token_count, row.skill.tokens)
        lines[-1] += [self._choice(row, scope) for scope in self._data.scopes]
        lines[-1].append((_NUMBERS.format(byte_size(row.skill.size), *tokens), ""))
        notes = [safe(f"{label} {text}") for _, (label, _), text in labels.counted_findings(row)]
        if notes and width(together := " · ".join(notes)) > self._note_room:
            return [*lines, [(f"    {together}", "dim")]]
        if (tools := row.skill.allowed_tools) and self._note_room >= _NARROWEST_NOTE:
            notes.append(safe(f"tools: {', '.join(tools)}"))
        lines[-1].append((f"  {' · '.join(notes)}" if notes else "", "dim"))
        return lines

    def _choice(self, row: SkillRow, scope: Scope) -> Styled:
        """A choice that is overridden, or not trusted, stands in brackets."""
        snapshot = self._data.snapshot
        choice = held_choice(snapshot, scope, row.name)
        held = snapshot.choices.about(row.name, scope)
        is_own = choice is not None
        if snapshot.named_agents and not is_own:
            choice = held.get(ChoiceKey(scope, row.name))
        word, style = "on" if choice else "off", "dim"
        if choice is None:
            word = labels.NOBODY
        elif is_own and row.state and row.state.scope is scope:
            style = labels.state_label(row.state)[1]
        else:
            word = f"({word})"
        if not snapshot.named_agents and any(key.agent for key in held):
            word = "some" if choice is None else f"{word}*"
        return f"  {pad(word, len(scope))}", style


def draw_total(page: Page, data: ScreenData, order: str) -> None:
    """How many skills there are, and each agent's total."""
    skipped = len(data.listed.skipped)
    chosen_for = [agent.id for agent in data.snapshot.agents if data.snapshot.named_agents]
    others = len({it.real for copies in data.listed.outside_catalog.values() for it in copies})
    page.wrapped(
        (labels.count_label(data.skills), "bold"),
        (f" · choosing for {', '.join(chosen_for)}" if chosen_for else "", "cyan"),
        labels.totals_label(data.listed.totals),
        (f" · by {order}" if order != "name" else "", "cyan"),
        (f" · {skipped:,} skipped" if skipped else "", "dim"),
        (f" · {others:,} more in list --agent" if others else "", "dim"),
        lead=["  "],
    )
    if hooks := labels.start_hooks_label(data.listed):
        page.wrapped((hooks, "dim"), lead=["  "])


def draw_help(page: Page) -> None:
    page.line(("Keys", "bold"))
    page.table([[(f"  {keys}", "cyan"), does] for keys, does in _KEYS.items()])
    page.gap()
    page.wrapped("The same key again drops the choice, so that each agent applies its default.")
    page.wrapped("A choice in brackets is overridden, or its project is not trusted yet.")
    page.wrapped("For one agent, a choice that was made for every agent is in brackets too.")
    page.wrapped('A star, or "some", means that some agents have a choice of their own.')
    page.wrapped("Catalog and Body are estimated tokens: per request, and when the skill is used.")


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
    page.wrapped((row.name, "bold"), "  ", labels.state_with_trust(row), (f"  in {folder}", "dim"))
    reasons = reasons_for(data.snapshot, listed_skill(data.snapshot, row.name))
    page.table(
        list(labels.reason_rows(reasons, row.listed)) or [[("No agent was detected here.", "dim")]]
    )
    for problem in data.listed.problems:
        page.wrapped(("warning: ", "yellow"), problem.message, hang=2)
    page.gap()
    page.wrapped(one_line(row.description))
    page.gap()
    if tools := row.skill.allowed_tools:
        page.wrapped(("tools: ", "dim"), ", ".join(tools), hang=2)
    for shadow in row.shadows:
        page.wrapped(("shadows ", "dim"), labels.shadow_label(env, shadow), hang=2)
    for _, label, text in labels.counted_findings(row):
        page.wrapped(label, f" {text}", hang=2)


def draw_empty(page: Page, data: ScreenData) -> None:
    if data.skills:
        page.wrapped("No skill matches the filter.")
    else:
        page.wrapped(
            "No skills found. ", (Hint(skillctl_command("list"), " says where it looked."), "dim")
        )


def draw_choice(page: Page, env: Env, report: ChoiceReport) -> None:
    draw_report(page, env, report)
    for error in report.errors:
        draw_error(page, error)


def draw_error(page: Page, error: SkillctlError) -> None:
    page.wrapped(("error: ", "bold red"), error.message, hang=2)
    if error.hint:
        page.wrapped(("hint: ", "cyan"), error.hint, hang=2)

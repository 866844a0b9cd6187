"""The table of `list`, whose lines `ui` shares. Turning a skill off moves no column."""

import os
from collections.abc import Iterator, Sequence
from itertools import groupby

from skillctl.agents.shared.places import Layer
from skillctl.agents.shared.verdict import Verdict
from skillctl.cli.render import labels
from skillctl.cli.render.page import Page, Span, Styled, pad
from skillctl.cli.render.text import byte_size, safe, token_count, width
from skillctl.env import Env
from skillctl.operations.list_skills import ORDERS, SkillList, SkillRow
from skillctl.state.lock import LockEntry
from skillctl.state.syntax import without_file_scheme

_NARROWEST_NAME = 16
"""Wide enough for the title "every request", which reaches into the names' column."""
_LAST_COLUMN = len("turned off globally")
_LAYERS: dict[str, str] = {
    Layer.DIR: "Added folder",
    Layer.PROJECT: "This project",
    Layer.USER: "Global (all your projects)",
    Layer.WORKSPACE: "Workspace",
}


class Columns:
    """A name, its costs, and a last column of words. No name is cut."""

    def __init__(
        self, found: SkillList, rows: Sequence[SkillRow], room: int, *, sizes: bool = False
    ) -> None:
        self._found, self._sizes = found, sizes
        fixed = 2 + len(self._numbers("", "", ""))
        longest = max((width(safe(row.name)) for row in rows), default=0)
        self.name_size = max(min(longest, room - fixed - _LAST_COLUMN), _NARROWEST_NAME)
        every_agent = ", ".join(view.agent.id for view in found.views)
        self._brief = len(every_agent) > room - fixed - self.name_size

    def titles(self) -> list[str]:
        agent, size = self._found.agent, self.name_size
        last = f"In {agent.id}" if agent else "Loaded by" if self._found.views else ""
        upper = self._numbers("Tokens in", "Tokens", "Size of")
        lower = self._numbers("every request", "when used", "SKILL.md")
        end = size + len(self._numbers("", "", ""))
        return [upper.rjust(end).rstrip(), f"Skill{lower.rjust(end - len('Skill'))}{last}".rstrip()]

    def costs(self, row: SkillRow) -> str:
        catalog, body = map(token_count, row.skill.tokens)
        return self._numbers(catalog, body, byte_size(row.skill.size))

    def last(self, row: SkillRow) -> Styled:
        if agent := self._found.agent:
            return labels.verdict_with_cut(row, agent.id)
        # An agent may load a plugin's command that skillctl could not use as a skill.
        if row.skill.skipped and row.scope != Layer.PLUGIN:
            return labels.verdict_label(Verdict.SKIPPED)
        return labels.who_loads(row, brief=self._brief)

    def _numbers(self, catalog: str, body: str, size: str) -> str:
        return f"  {catalog:>4}  {body:>9}  " + (f"{size:>8}  " if self._sizes else "")


def draw_table(
    page: Page, found: SkillList, rows: Sequence[SkillRow], order: str, *, notes: bool
) -> None:
    """Draw the rows. When they are sorted by name, they are grouped by folder or plugin."""
    columns = Columns(found, rows, page.width, sizes=order == "size")
    for title in columns.titles():
        page.line("  ", (title, "bold"))
    rows = sorted(rows, key=ORDERS[order])
    for heading, group in _groups(found, rows) if order == "name" else [("", rows)]:
        if heading:
            page.wrapped((heading, "cyan"), hang=4)
        for row in group:
            name = safe(row.name)
            if width(name) > columns.name_size:
                page.line("  ", (name, "bold"))
                name = ""
            lead: list[Span] = ["  ", (pad(name, columns.name_size), "bold"), columns.costs(row)]
            page.wrapped(columns.last(row), lead=lead)
            for note in row_notes(found.env, row) if notes else ():
                page.wrapped(*note, lead=["    "], hang=6)


def _groups(found: SkillList, rows: Sequence[SkillRow]) -> Iterator[tuple[str, list[SkillRow]]]:
    """The project's skills come before the global ones, and the plugins' last."""
    plugins, layers = labels.plugin_headings(found), list(_LAYERS)

    def place(row: SkillRow) -> tuple[int, str]:
        if row.plugin:
            return len(layers), plugins.get(row.plugin, f"plugin {row.plugin}")
        folder = found.env.shorten(row.path.rpartition(os.sep)[0])
        if row.scope not in _LAYERS:
            return len(layers), f"{row.scope} in {folder.removesuffix(f'{os.sep}skills')}"
        source = f", {_origin(found.env, row.managed.locked)}" if row.managed else ""
        return layers.index(row.scope), f"{_LAYERS[row.scope]}: {folder}{source}"

    placed = sorted(((place(row), row) for row in rows), key=lambda pair: pair[0])
    for (_, heading), pairs in groupby(placed, lambda pair: pair[0]):
        yield heading[0].upper() + heading[1:], [row for _, row in pairs]


def _origin(env: Env, entry: LockEntry) -> str:
    """Such as "installed from owner/repository at v2". Only a ref that was asked for is shown."""
    source = env.shorten(without_file_scheme(entry.source))
    source = source.removeprefix("https://").removeprefix("github.com/").removesuffix(".git")
    if ref := labels.ref_with_tag(entry.ref, entry.tag):
        source += f" at {ref[:7] if labels.is_pinned(entry.ref, entry.commit) else ref}"
    how = "linked to" if entry.is_link else "installed from"
    return f"{how} {source}{', then patched' if entry.patch else ''}"


def row_notes(env: Env, row: SkillRow) -> Iterator[list[Span]]:
    if tools := row.skill.allowed_tools:
        yield [(f"{labels.TOOLS}: {', '.join(tools)}", "dim")]
    for shadow in row.shadows:
        yield [labels.shadow_label(env, shadow)]
    if row.shadowed_by:
        yield [(f"hidden by {env.shorten(row.shadowed_by)}", "dim")]
    for _, label, text in labels.counted_findings(row):
        yield [label, (f" {text}", "dim")]

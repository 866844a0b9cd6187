"""The table of `list`. Short of room it drops words, a column and spacing, but cuts no name."""

import os
from collections.abc import Iterator, Sequence
from itertools import groupby
from typing import NamedTuple

from skillctl.agents.shared.places import Layer
from skillctl.agents.shared.verdict import Verdict
from skillctl.catalog.budget import Listed
from skillctl.cli.render import labels
from skillctl.cli.render.page import Page, Span, Styled, pad
from skillctl.cli.render.text import byte_size, safe, token_count, width
from skillctl.env import Env
from skillctl.operations.list_skills import SkillList, SkillRow
from skillctl.state.lock import LockEntry
from skillctl.state.syntax import without_file_scheme

_RIGHT = ("Size", "Catalog", "Body")
_NARROWEST_NAME = 16
_SKILLS = f"{os.sep}skills"


class TableColumn(NamedTuple):
    title: str
    cells: list[Styled]
    size: int


def _column(title: str, cells: list[Styled]) -> TableColumn:
    return TableColumn(title, cells, max(map(width, {title, *(text for text, _ in cells)})))


def draw_table(
    page: Page, found: SkillList, rows: Sequence[SkillRow], *, may_group: bool, notes: bool
) -> None:
    """Where the Where and Source columns have no room, they become headings if `may_group`.

    A plugin's skills then always stand under a heading, after the other skills.
    """
    env, plugins = found.env, labels.plugin_headings(found)
    folders = [env.shorten(row.path.rpartition(os.sep)[0]) for row in rows]
    sources = [_source(env, row.managed.locked) if row.managed else "" for row in rows]
    may_group = may_group or len(set(zip(folders, sources, strict=True))) == 1
    in_plugin = [row.scope == Layer.PLUGIN for row in rows]
    plugins_place = "" if may_group else "plugin"  # The path of a cache is long, and says little.
    places = [
        (plugins_place if is_plugins else safe(folder.removesuffix(_SKILLS)), "dim")
        for folder, is_plugins in zip(folders, in_plugin, strict=True)
    ]
    origins = [_column("Where", places)] if any(text for text, _ in places) else []
    if any(sources):
        origins.append(_column("Source", [(safe(source), "dim") for source in sources]))
    columns, gap = _layout(found, rows, origins, page.width, may_group=may_group)

    _draw_cells(page, columns, gap, "", [(column.title, "bold") for column in columns])
    headings = [""] * len(rows)
    has_origins = bool(origins) and columns[-1] is origins[-1]
    for n, row in enumerate(rows if may_group else ()):
        if row.plugin:
            headings[n] = plugins.get(row.plugin, f"plugin {row.plugin}")
        elif in_plugin[n]:
            headings[n] = f"plugin in {folders[n].removesuffix(_SKILLS)}"
        elif not has_origins:
            headings[n] = f"in {folders[n]}" + (sources[n] and f", from {sources[n]}")
    order = sorted(range(len(rows)), key=headings.__getitem__)
    for heading, numbers in groupby(order, headings.__getitem__):
        if heading:
            page.wrapped((heading, "dim"), hang=3)
        for n in numbers:
            mark = labels.managed_mark(rows[n].managed)
            _draw_cells(page, columns, gap, mark, [column.cells[n] for column in columns])
            for note in _notes(found, rows[n]) if notes else ():
                page.wrapped(*note, lead=["    "], hang=6)


def _source(env: Env, entry: LockEntry) -> str:
    """Such as "owner/repository at v2". Only a ref that was asked for is shown."""
    source = env.shorten(without_file_scheme(entry.source))
    source = source.removeprefix("https://").removeprefix("github.com/")
    is_pinned = labels.is_pinned(entry.ref, entry.commit)
    ref = labels.ref_with_tag(entry.ref, entry.tag)
    pin = ref and f" at {ref[:7] if is_pinned else ref}"
    return source.removesuffix(".git") + (pin or "")


def _layout(
    found: SkillList,
    rows: Sequence[SkillRow],
    origins: list[TableColumn],
    room: int,
    *,
    may_group: bool,
) -> tuple[list[TableColumn], int]:
    """The roomiest columns and gap that fit."""
    base, where = _columns(found, rows), origins[:1]
    full, brief = (base + _agent_columns(found, rows, brief=b) for b in (False, True))
    layouts = [(full + origins, 2), (brief + origins, 2)]
    if may_group:
        layouts += [(full, 2), (brief, 2)]
    else:
        layouts.append((brief + where, 2))
        layouts.append((_narrowed(brief + where, 0, _NARROWEST_NAME, room), 1))
    for columns, gap in layouts:
        if _width(columns, gap) <= room:
            return columns, gap
    # A few long cells in the last column wrap before the names lose their room.
    last = sorted(width(text) for text, _ in brief[-1].cells)
    tight = _narrowed(brief, -1, max(last[len(last) * 4 // 5], len(brief[-1].title)), room)
    tight = _narrowed(tight, 0, _NARROWEST_NAME, room)
    return _narrowed(tight, -1, len(tight[-1].title), room), 1


def _columns(found: SkillList, rows: Sequence[SkillRow]) -> list[TableColumn]:
    columns = [_column("Skill", [(safe(row.name), "bold") for row in rows])]
    states = [] if found.agent else [_state(row) for row in rows]
    if any(text for text, _ in states):
        columns.append(_column("State", states))
    return [
        *columns,
        _column("Size", [(byte_size(row.skill.size), "") for row in rows]),
        _column("Catalog", [(token_count(row.skill.tokens.catalog), "") for row in rows]),
        _column("Body", [(token_count(row.skill.tokens.body), "") for row in rows]),
    ]


def _state(row: SkillRow) -> Styled:
    # An agent may load a plugin's command that skillctl could not use as a skill.
    if (row.skill.skipped and row.scope != Layer.PLUGIN) or row.shadowed_by:
        return labels.verdict_label(Verdict.SHADOWED if row.shadowed_by else Verdict.SKIPPED)
    if row.state and row.state.scope is None and not row.differs_by_agent:
        return "", ""
    return labels.state_for_agents(row)


def _agent_columns(found: SkillList, rows: Sequence[SkillRow], *, brief: bool) -> list[TableColumn]:
    if agent := found.agent:
        columns = [_column("Verdict", [labels.verdict_label(row.agents[agent.id]) for row in rows])]
        if any(row.listed.get(agent.id, Listed.FULL) is not Listed.FULL for row in rows):
            listed = (row.listed.get(agent.id) for row in rows)
            cells = [labels.listed_label(it) if it else ("", "") for it in listed]
            columns.append(_column("Listed", cells))
        return columns
    if not found.views:
        return []
    cells = [(labels.loaded_by(row.agents, row.other_copy, brief=brief), "") for row in rows]
    return [_column("Loaded by", cells)]


def _width(columns: Sequence[TableColumn], gap: int) -> int:
    return 2 + sum(column.size + gap for column in columns) - gap


def _narrowed(columns: list[TableColumn], n: int, least: int, room: int) -> list[TableColumn]:
    """Take what is lacking from one column. A cell that is then too wide gets a second line."""
    size, narrowed = columns[n].size, list(columns)
    wanted = size - max(_width(columns, 1) - room, 0)
    narrowed[n] = columns[n]._replace(size=max(wanted, min(least, size)))
    return narrowed


def _draw_cells(
    page: Page, columns: list[TableColumn], gap: int, mark: str, cells: list[Styled]
) -> None:
    line: list[Styled] = [(f"{mark:2}", "cyan")]
    if width(cells[0][0]) > columns[0].size:
        page.lines.append([*line, cells[0]])
        line, cells = [("  ", "")], [("", ""), *cells[1:]]
    for column, (text, style) in zip(columns, cells, strict=True):
        line.append((pad(text, column.size, right=column.title in _RIGHT) + " " * gap, style))
    last, style = cells[-1]
    if width(last) > columns[-1].size:
        page.wrapped(cells[-1], lead=line[:-1])
    else:
        page.lines.append([*line[:-1], (line[-1][0].rstrip(), style)])


def _notes(found: SkillList, row: SkillRow) -> Iterator[list[Span]]:
    if tools := row.skill.allowed_tools:
        yield [(f"tools: {', '.join(tools)}", "dim")]
    for shadow in row.shadows:
        text, style = labels.shadow_label(found.env, shadow)
        yield [(f"shadows {text}", style)]
    if row.shadowed_by:
        yield [(f"shadowed by {found.env.shorten(row.shadowed_by)}", "dim")]
    for _, label, text in labels.counted_findings(row):
        yield [label, (f" {text}", "dim")]

"""Choosing among a source's skills on a terminal. Only this module loads questionary."""

from collections.abc import Sequence
from typing import cast

import questionary
from prompt_toolkit.filters import Condition
from prompt_toolkit.key_binding import KeyBindings, KeyPressEvent
from questionary.prompts.common import InquirerControl

from skillctl.cli.output import declined
from skillctl.cli.render.page import pad
from skillctl.cli.render.text import one_line, safe, width
from skillctl.sources.selection import SelectedSkill

_KEYS = "Type to filter · Space marks · Ctrl-A marks all shown · Enter · Esc"
_NO_MATCH = "   No skill matches the filter."
_WIDEST_NAME = 36


def pick_skills(skills: Sequence[SelectedSkill]) -> list[SelectedSkill]:
    """The skills that the user marks, or with none marked, the one under the pointer."""
    question = questionary.checkbox(
        f"Which of the {len(skills):,} skills?",
        [questionary.Choice(title, n) for n, title in enumerate(_titles(skills))],
        instruction=f"\n  {_KEYS}",
        use_search_filter=True,
        use_jk_keys=False,
        erase_when_done=True,
    )
    application = question.application
    controls = application.layout.find_all_controls()
    rows = next(control for control in controls if isinstance(control, InquirerControl))
    draw_rows = rows.text
    rows.text = lambda: draw_rows if _matching(rows) else _NO_MATCH
    _add_keys(cast(KeyBindings, application.key_bindings), rows)
    names = [chosen.found.name for chosen in skills]
    application.key_processor.after_key_press += lambda _: _put_names_first(rows, names)
    try:
        picked = question.unsafe_ask()
    except EOFError:
        picked = []
    if not picked:
        raise declined()
    return [skills[n] for n in sorted(picked)]


def _titles(skills: Sequence[SelectedSkill]) -> list[str]:
    """The filter searches a whole title, so the window's edge cuts the description, not this."""
    names = [safe(chosen.found.name) for chosen in skills]
    size = min(max(map(width, names)), _WIDEST_NAME)
    has_plugins = len({chosen.found.plugin for chosen in skills}) > 1
    titles = []
    for name, (found, _) in zip(names, skills, strict=True):
        plugin = f"{found.plugin.name}: " if has_plugins and found.plugin else ""
        titles.append(f"{pad(name, size)}  {safe(one_line(plugin + found.skill.description))}")
    return titles


def _matching(rows: InquirerControl) -> list[int]:
    """The rows that match the filter. When there is none, questionary falls back on all."""
    values = [choice.value for choice in rows.filtered_choices]
    return [] if rows.search_filter and not rows.found_in_search else values


def _put_names_first(rows: InquirerControl, names: Sequence[str]) -> None:
    """Above the rows that only a description matches, so that Enter takes what was typed."""
    typed = (rows.search_filter or "").lower()

    def rank(choice: questionary.Choice) -> tuple[bool, bool, int]:
        number = cast(int, choice.value)
        return names[number] != typed, typed not in names[number], number

    rows.choices.sort(key=rank)


def _add_keys(keys: KeyBindings, rows: InquirerControl) -> None:
    """questionary has no Escape, and its keys for marking many rows ignore the filter."""
    keys.remove("tab")

    @keys.add("escape", eager=True)
    def cancel(event: KeyPressEvent) -> None:
        event.app.exit(result=[])

    @keys.add("c-a", eager=True)
    def mark_all_shown(_: KeyPressEvent) -> None:
        marked, values = set(rows.selected_options), set(_matching(rows))
        rows.selected_options = list(marked - values if values <= marked else marked | values)

    @keys.add("space", eager=True, filter=Condition(lambda: not _matching(rows)))
    def mark_nothing(_: KeyPressEvent) -> None:
        """questionary would mark a row that does not match."""

    @keys.add("enter", eager=True)
    def accept(event: KeyPressEvent) -> None:
        if rows.selected_options or _matching(rows):
            event.app.exit(result=rows.selected_options or [rows.get_pointed_at().value])

    @keys.add("<any>")
    def filter_by_other_letters(event: KeyPressEvent) -> None:
        if not event.data.isascii() and event.data.isprintable():
            rows.add_search_character(event.data)  # type: ignore[arg-type]

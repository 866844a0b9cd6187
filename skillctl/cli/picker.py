"""Choosing among a source's skills on a terminal. Only this module loads questionary."""

import textwrap
from collections.abc import Callable, Iterator, Sequence
from typing import cast

import questionary
from prompt_toolkit.filters import Condition
from prompt_toolkit.formatted_text import StyleAndTextTuples
from prompt_toolkit.key_binding import KeyBindings, KeyPressEvent
from prompt_toolkit.layout import FormattedTextControl, HSplit, Window
from questionary.prompts.common import InquirerControl

from skillctl.cli.output import declined
from skillctl.cli.render.page import Page, Styled, pad
from skillctl.cli.render.text import cut_between_words, one_line, safe, token_count, width
from skillctl.sources.selection import SelectedSkill

_INSTRUCTION = """
  Type to filter · Space marks · Ctrl-A marks all · Enter goes on · Esc quits
  The numbers are estimated tokens: in every request / when used"""
_NO_MATCH = "   No skill matches the filter."
_WIDEST_NAME = 40
_POINTER_AND_MARK = 5
"""The columns that questionary puts before a row."""
_ABOUT_LINES = 3


def pick_skills(skills: Sequence[SelectedSkill]) -> list[SelectedSkill]:
    """The skills that the user marks, or with none marked, the one under the pointer."""
    columns = Page().width - 1
    # The filter searches a choice's whole title, so each is drawn as a shorter row.
    titles = [f"{safe(chosen.found.name)}  {_about(chosen)}" for chosen in skills]
    row_of = dict(zip(titles, _rows(skills, columns - _POINTER_AND_MARK), strict=True))
    question = questionary.checkbox(
        f"Which of the {len(skills):,} skills?",
        [questionary.Choice(title, n) for n, title in enumerate(titles)],
        instruction=_INSTRUCTION,
        use_search_filter=True,
        use_jk_keys=False,
        erase_when_done=True,
    )
    application = question.application
    controls = application.layout.find_all_controls()
    rows = next(control for control in controls if isinstance(control, InquirerControl))
    draw_titles = cast(Callable[[], list[Styled]], rows.text)

    def draw_rows() -> str | StyleAndTextTuples:
        if not _matching(rows):
            return _NO_MATCH
        return [(style, row_of.get(text, text)) for style, text in draw_titles()]

    def draw_about() -> str:
        if not _matching(rows):
            return ""
        about = _about(skills[cast(int, rows.get_pointed_at().value)])
        return "\n" + "\n".join(
            textwrap.wrap(about, columns, max_lines=_ABOUT_LINES, placeholder=" …")
        )

    rows.text = draw_rows
    about = Window(FormattedTextControl(draw_about), height=_ABOUT_LINES + 1)
    cast(HSplit, application.layout.container).children.insert(2, about)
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


def _about(chosen: SelectedSkill) -> str:
    found = chosen.found
    plugin = f"Plugin {found.plugin.name}: " if found.plugin else ""
    return safe(one_line(plugin + found.skill.description))


def _rows(skills: Sequence[SelectedSkill], columns: int) -> Iterator[str]:
    """A name, its cost, and as many whole words of its description as fit."""
    names = [safe(chosen.found.name) for chosen in skills]
    size = min(max(map(width, names)), _WIDEST_NAME)
    for name, (found, _) in zip(names, skills, strict=True):
        listing, body = map(token_count, found.skill.tokens)
        row = f"{pad(name, size)} {listing:>4} / {body:<4}  "
        text, room = safe(one_line(found.skill.description)), max(columns - width(row), 2)
        yield row + cut_between_words(text, room)


def _matching(rows: InquirerControl) -> list[int]:
    """The rows that match the filter. When there is none, questionary falls back on all."""
    values = [choice.value for choice in rows.filtered_choices]
    return [] if rows.search_filter and not rows.found_in_search else values


def _put_names_first(rows: InquirerControl, names: Sequence[str]) -> None:
    """Sort rows whose name matches above the others, so that Enter takes what was typed."""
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

"""Unified diffs, in colour."""

from collections.abc import Mapping, Sequence

from skillctl.cli.render.page import Page

DIFF_STYLES = {"+": "green", "-": "red", "@": "cyan", " ": ""}


def draw_diffs(page: Page, diffs: Mapping[str, Sequence[str]]) -> None:
    for lines in diffs.values():
        page.gap()
        for line in lines:
            is_header = line.startswith(("--- ", "+++ "))
            page.line((line, "bold" if is_header else DIFF_STYLES.get(line[:1], "bold")))

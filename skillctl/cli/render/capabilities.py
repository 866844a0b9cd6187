"""What a skill can do, and its licence: the lines that `show`, `add` and `update` share."""

from collections import Counter
from collections.abc import Iterator, Sequence
from typing import Any

from skillctl.catalog.capabilities import Capabilities
from skillctl.catalog.licences import Licence, LicenceChange
from skillctl.cli.render.page import Page
from skillctl.cli.render.text import one_line

_MOST_SCRIPTS = 4


def draw_capabilities(page: Page, capabilities: Capabilities, indent: str = "  ") -> None:
    for label, text, style in _lines(capabilities):
        page.wrapped((text, style), lead=[indent, (f"{label}: ", "dim")], hang=len(indent) + 2)


def licence_file_json(licence: Licence) -> dict[str, Any] | None:
    if (file := licence.file) is None:
        return None
    return {"path": file.path, "name": file.name, "in_source_root": licence.is_sources}


def licence_change_json(change: LicenceChange | None) -> dict[str, str] | None:
    return change and {"before": str(change.before), "after": str(change.after)}


def licence_change_words(change: LicenceChange) -> str:
    before, after = (one_line(str(licence)) for licence in change)
    return f"{after}: its text has changed" if before == after else f"{before} → {after}"


def _lines(capabilities: Capabilities) -> Iterator[tuple[str, str, str]]:
    """What runs without being asked for is never cut short, and stands out."""
    if capabilities.tools:
        yield "tools", ", ".join(capabilities.tools), ""
    for hook in capabilities.hooks:
        yield "hook", one_line(hook.replace("\n", "; ")), "yellow"
    for command in capabilities.commands:
        yield "runs when loaded", command, "yellow"
    for download in capabilities.downloads:
        yield "downloads and runs", download, "yellow"
    if capabilities.scripts:
        yield "scripts", _scripts(capabilities.scripts), ""
    if capabilities.hosts:
        yield "web addresses", ", ".join(capabilities.hosts), ""


def _scripts(paths: Sequence[str]) -> str:
    """A few by name; many by the folder that holds them."""
    if len(paths) <= _MOST_SCRIPTS:
        return ", ".join(paths)
    tops = Counter(f"{path.partition('/')[0]}/" if "/" in path else "its folder" for path in paths)
    return ", ".join(f"{count} in {top}" for top, count in tops.most_common())

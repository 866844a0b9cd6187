"""What a skill can do, and its licence: the lines that `show`, `add` and `update` share."""

import re
from collections import Counter
from collections.abc import Iterator, Sequence
from typing import Any

from skillctl.catalog.capabilities import Capabilities
from skillctl.catalog.licences import Licence, LicenceChange
from skillctl.cli.render.labels import TOOLS
from skillctl.cli.render.page import Page
from skillctl.cli.render.text import one_line

_MOST_SCRIPTS = 4
_EXAMPLE_HOST = re.compile(r"(?:.+\.)?example(?:\.(?:com|net|org))?")
"""Reserved for documentation, so these are named last."""


def draw_capabilities(page: Page, capabilities: Capabilities, indent: str = "  ") -> None:
    for label, text, style in _lines(capabilities):
        page.wrapped((text, style), lead=[indent, (f"{label}: ", "dim")], hang=len(indent) + 2)


def licence_words(licence: Licence) -> str:
    """The `license` field and the licence file as one statement."""
    declared, file = licence.declared, licence.file
    if not (declared and file) or declared == file.name:
        return one_line(str(licence))
    if file.path in declared and not licence.is_sources:
        return one_line(f"{declared} ({file.name})" if licence.is_well_known else declared)
    return one_line(f"{declared}; its licence file says {licence.file_label}")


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
    """The label, text and style of each line. What runs by itself is never cut, and stands out."""
    if capabilities.tools:
        yield TOOLS, ", ".join(capabilities.tools), ""
    for hook in capabilities.hooks:
        yield "hook", one_line(hook.replace("\n", "; ")), "yellow"
    for command in capabilities.commands:
        yield "runs each time the skill is used", command, "yellow"
    for download in capabilities.downloads:
        yield "tells the agent or a script to download and run", download, "yellow"
    if capabilities.scripts:
        yield "scripts", _scripts(capabilities.scripts), ""
    if capabilities.hosts:
        hosts = sorted(capabilities.hosts, key=lambda host: bool(_EXAMPLE_HOST.fullmatch(host)))
        yield "mentions web addresses", ", ".join(hosts), ""


def _scripts(paths: Sequence[str]) -> str:
    """The scripts by name if there are few, and otherwise a count for each folder."""
    if len(paths) <= _MOST_SCRIPTS:
        return ", ".join(paths)
    tops = Counter(f"{path.partition('/')[0]}/" if "/" in path else "its folder" for path in paths)
    return ", ".join(f"{count} in {top}" for top, count in tops.most_common())

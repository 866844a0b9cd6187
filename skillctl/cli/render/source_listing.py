"""`add --list`, and what any `add` leaves in its source."""

import posixpath
from collections.abc import Sequence
from typing import Any

from skillctl.cli.output import error_json, print_result, print_warnings
from skillctl.cli.render.installing import origin
from skillctl.cli.render.page import Page
from skillctl.cli.render.text import token_count, two_lines
from skillctl.operations.add import SourceListing
from skillctl.skillfile.skill import Skill
from skillctl.sources.manifests import NestedSource
from skillctl.sources.selection import LeftOutSkill, SelectedSkill, Selection
from skillctl.words import first_few, plural

_MOST_DESCRIBED = 30
_MOST_LEFT_OUT = 20
_MOST_OTHER_SOURCES = 8


def print_listing(listing: SourceListing, *, as_json: bool) -> None:
    page, skills = Page(), listing.selection.selected
    if skills:
        at = listing.version or listing.source.ref
        where = origin(listing.env, str(listing.source), at, listing.commit)
        page.wrapped((plural(len(skills), "skill"), "bold"), f" in {where}")
    if len(skills) > _MOST_DESCRIBED:
        _draw_names(page, skills)
    else:
        for chosen in skills:
            _draw_described(page, chosen)
    draw_left_out(page, listing.selection)
    print_warnings(listing.selection.warnings)
    print_result(page, _listing_json(listing), listing.errors, as_json=as_json)


def _listing_json(listing: SourceListing) -> dict[str, Any]:
    skills = [
        {
            "name": chosen.found.name,
            "source_path": chosen.found.path or ".",
            **skill_json(chosen.found.skill),
            "files": len(chosen.contents.files),
            "nested": chosen.nested,
            "plugin": chosen.found.plugin and chosen.found.plugin.name,
            "needs": listing.needs[chosen.found.name],
        }
        for chosen in listing.selection.selected
    ]
    return {
        "source": str(listing.source),
        "ref": listing.source.ref,
        "commit": listing.commit,
        "version": listing.version,
        "skills": skills,
        "left_out": left_out_json(listing.selection),
        "warnings": [error_json(warning) for warning in listing.selection.warnings],
    }


def skill_json(skill: Skill) -> dict[str, Any]:
    return {
        "description": skill.description,
        "bytes": skill.size,
        "tokens": skill.tokens._asdict(),
        "allowed_tools": skill.allowed_tools,
    }


def _draw_described(page: Page, chosen: SelectedSkill) -> None:
    found, contents = chosen
    tokens = found.skill.tokens.body
    cost = f"about {token_count(tokens)} {'token' if tokens == 1 else 'tokens'} when used"
    parent, _, folder = found.path.rpartition("/")
    place = f"in {parent}/" if parent and folder == found.name else found.path or "."
    facts = f"{plural(len(contents.files), 'file')} · {cost} · {place}"
    description = two_lines(found.skill.description, page.width)
    page.gap()
    page.wrapped((facts, "dim"), lead=[(found.name, "bold"), "  "], hang=2)
    page.wrapped(description, lead=["  "])
    if chosen.nested:
        page.wrapped((f"nested skills: {', '.join(chosen.nested)}", "dim"), lead=["  "], hang=4)


def _draw_names(page: Page, skills: Sequence[SelectedSkill]) -> None:
    """Draw the names, grouped by plugin or else by folder."""
    groups: dict[str, list[str]] = {}
    for found, _ in skills:
        group = found.plugin.name if found.plugin else f"{posixpath.dirname(found.path) or '.'}/"
        groups.setdefault(group, []).append(found.name)
    page.gap()
    for group, names in sorted(groups.items()):
        page.wrapped(", ".join(names), lead=[(f"{group}: ", "bold")], hang=2)
    page.gap()
    page.hint("for descriptions, add --skill with a name, pattern, plugin or folder")


def draw_left_out(page: Page, selection: Selection) -> None:
    # Draw the skills that are left out. One that was named is reported as an error instead.
    refused = selection.refused
    items = [item for item in selection.left_out if item not in refused]
    by_reason: dict[str, list[LeftOutSkill]] = {}
    for item in items:
        by_reason.setdefault(item.why.message, []).append(item)
    if items or selection.elsewhere:
        page.gap()
        page.line(("Left out", "bold"))
    for reason, alike in by_reason.items():
        _draw_alike(page, reason, alike)
    if any(item.why.code in ("held-back", "duplicate-name") for item in items):
        page.hint("--skill NAME or --skill PATH installs one of these", "  ")
    _draw_nested_sources(page, selection.elsewhere)


def _draw_alike(page: Page, reason: str, items: Sequence[LeftOutSkill]) -> None:
    if len(items) == 1:
        page.wrapped(f"{items[0].path}: ", (reason, "dim"), lead=["  "], hang=4)
        return
    paths = first_few([str(item.path) for item in items], _MOST_LEFT_OUT)
    page.wrapped((reason, "dim"), f" ×{len(items):,}", lead=["  "], hang=4)
    page.wrapped(paths, lead=["    "])


def _draw_nested_sources(page: Page, others: Sequence[NestedSource]) -> None:
    for other in others[:_MOST_OTHER_SOURCES]:
        page.wrapped(f"{other.path or other.name}: ", (other.what, "dim"), lead=["  "], hang=4)
        if other.command:
            page.line("    ", other.command)
    if rest := others[_MOST_OTHER_SOURCES:]:
        names = first_few([other.name for other in rest], _MOST_LEFT_OUT)
        page.wrapped(f"{len(rest):,} more in other sources: {names}", lead=["  "], hang=4)
        page.hint("--skill NAME gives the command for one, and --json for all", "  ")


def left_out_json(selection: Selection) -> list[dict[str, Any]]:
    skills = [
        {"name": item.name, "source_path": item.path, **error_json(item.why)}
        for item in selection.left_out
    ]
    return skills + [
        {
            "name": skill.name,
            "source_path": skill.path,
            **error_json(skill.why),
            "add": skill.add or None,
        }
        for skill in selection.elsewhere
    ]

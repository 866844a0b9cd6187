"""The result of `restore`, and the list of the trash."""

from typing import Any

from skillctl.changes.trash import TrashItem, trash_folder
from skillctl.cli.output import print_result
from skillctl.cli.render.installing import (
    draw_choices,
    draw_plan,
    origin_json,
    print_install,
    result_json,
    version,
)
from skillctl.cli.render.page import Page, Span
from skillctl.env import Env
from skillctl.install.report import InstallResult
from skillctl.operations.restore import TrashListing
from skillctl.shell import Hint, skillctl_command


def print_restoration(result: InstallResult, *, as_json: bool) -> None:
    page = Page()
    draw_plan(page, result, dry_run=result.dry_run)
    draw_choices(page, result)
    print_install(page, result_json(result), result, as_json=as_json)


def print_trash(trash: TrashListing, *, as_json: bool) -> None:
    page, folder = Page(), trash_folder(trash.env)
    if trash.items:
        _draw_items(page, trash)
        page.gap()
        if any(item.label != item.name for item in trash.items):
            page.wrapped(("NAME@2 is the second newest copy of a skill, and so on.", "dim"))
        page.advice("To bring one back", skillctl_command("restore", "NAME"))
    elif trash.elsewhere:
        page.line("The trash has nothing from here.")
    else:
        page.line("The trash has no skills." if trash.file_folders else "The trash is empty.")
    if trash.items or trash.elsewhere:
        more = f", with {trash.elsewhere} more from elsewhere" if trash.elsewhere else ""
        page.wrapped((f"The trash is in {trash.env.shorten(folder)}{more}.", "dim"))
    for file_folder in trash.file_folders:
        page.wrapped((f"Single files are kept in {trash.env.shorten(file_folder)}.", "dim"))
    if trash.limited:
        page.gap()
        page.line("Removed for some agents only:")
    for skill in trash.limited:
        command = skillctl_command("restore", skill.name, flags=[f"--{skill.scope}"])
        page.wrapped(Hint(f"{skill.name} was for {skill.had}: ", command))
    data = {
        "folder": str(folder),
        "trash": [_item_json(trash.env, item) for item in trash.items],
        "limited": [{"name": skill.name, "scope": skill.scope} for skill in trash.limited],
    }
    print_result(page, data, as_json=as_json)


def _draw_items(page: Page, trash: TrashListing) -> None:
    """Draw the items. Those with the same folder, time and expiry share a heading."""
    groups: dict[str, list[list[Span]]] = {}
    for item in trash.items:
        folder = trash.env.shorten(item.place(trash.env).parent)
        kept = f"until {item.expires.astimezone():%Y-%m-%d}" if item.expires else "for good"
        heading = f"From {folder} on {item.at.astimezone():%Y-%m-%d %H:%M}, kept {kept}"
        groups.setdefault(heading, []).append([f"  {item.label}", _item_version(item)])
    for heading, rows in groups.items():
        page.gap()
        page.wrapped((heading, "bold"), hang=4)
        page.table(rows)


def _item_version(item: TrashItem) -> Span:
    if item.edited:
        return "edited", "yellow"
    if item.locked is None:
        return "not installed by skillctl", "yellow"
    if item.locked.is_link:
        return "a link"
    if item.locked.patch:
        return "patched", "yellow"
    number = version(item.locked.version, item.locked.commit or item.locked.sha256)
    return f"version {number}" if number else "installed from a folder"


def _item_json(env: Env, item: TrashItem) -> dict[str, Any]:
    return {
        "name": item.name,
        "label": item.label,
        "scope": "project" if item.project else "global",
        "path": str(item.files),
        "original_path": str(item.place(env)),
        "reason": item.reason,
        "edited": item.edited,
        "trashed_at": item.at.isoformat(timespec="seconds"),
        "expires_at": item.expires.isoformat(timespec="seconds") if item.expires else None,
        "origin": origin_json(item.locked),
    }

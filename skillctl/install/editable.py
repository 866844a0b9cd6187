"""Skills that `add --link` installed: a link to the author's folder lies in the skill's place."""

import os
from dataclasses import replace

from skillctl import fs
from skillctl.catalog.stand_ins import Freshness
from skillctl.changes.linking import Way
from skillctl.changes.steps import Link
from skillctl.errors import USAGE, SkillctlError
from skillctl.install.installed import Installed
from skillctl.install.planning import leading_to, link_or_stand_in, linked_folder, placing
from skillctl.install.report import (
    Action,
    Condition,
    SkillReport,
    no_change,
)
from skillctl.shell import Hint
from skillctl.skillfile import SKILL_FILE
from skillctl.sources import Source
from skillctl.state.lock import LockEntry
from skillctl.state.target import Target


def require_folder(source: Source) -> None:
    if not (source.local_path and source.local_path.is_dir()):
        message = f"--link needs a folder on this machine, with no ref; {source} is not one"
        raise SkillctlError(USAGE, message, "clone or unpack it, and give that folder")


def link_report(
    installed: Installed, name: str, before: LockEntry | None, after: LockEntry
) -> SkillReport:
    """Make the link, or the copy that stands in for it, unless it is there."""
    target = installed.target
    place, folder = target.real_folder / name, linked_folder(target, after)
    report = SkillReport(
        name, Condition.UNCHANGED if before == after else Action.RECORDED, before, after
    )
    is_its_link = fs.is_link(place) and fs.is_same(place, folder)
    if is_its_link and not installed.ways.has_exposed_junction(place):
        return report
    copies = installed.stand_ins
    is_its_copy = bool((copy := copies.at(place)) and fs.is_same(copy.of, folder))
    is_fresh = is_its_copy and copies.freshness(place) is Freshness.FRESH
    if is_fresh and installed.ways.at(place) is Way.COPY:
        return report
    # Inside a project the link is relative, so that it works in a clone and after a move.
    inner = target.project and fs.path_inside(folder, target.project)
    text = os.path.relpath(target.base / inner, target.real_folder) if inner else folder
    new = leading_to(installed, place, folder, str(text))
    old = link_or_stand_in(installed, place)
    if (is_its_copy or is_its_link) and old:
        return placing(installed, replace(report, status=Action.UPDATED), new, over_link=True)
    is_stub = isinstance(old, Link) and old.is_stub
    status = Action.REPLACED if os.path.lexists(place) and not is_stub else Action.INSTALLED
    edits = copies.differences(place) if is_its_copy else None
    return placing(installed, replace(report, status=status, edits=edits), new, over_link=is_stub)


def lost_folder(target: Target, name: str, locked: LockEntry) -> SkillReport | None:
    """The report of a link whose folder has gone."""
    folder = linked_folder(target, locked)
    if os.path.isfile(folder / SKILL_FILE):
        return None
    fact = f"has no {SKILL_FILE}" if folder.is_dir() else "has gone"
    message = f"{name} is a link to {target.env.shorten(folder)}, which {fact}"
    hint = Hint(
        "put it back, or add it again from where it is; ",
        target.command("remove", name),
        " drops it",
    )
    return no_change(name, Condition.GONE, locked, SkillctlError("gone", message, hint))

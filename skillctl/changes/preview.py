"""What the agents would find after a plan, so that the same plan can set their switches."""

import os
import tempfile
from collections.abc import Iterable, Iterator
from contextlib import contextmanager
from pathlib import Path

from skillctl import fs
from skillctl.agents.shared.profile import Profile
from skillctl.catalog.planned import PlannedCache
from skillctl.catalog.snapshot import Snapshot
from skillctl.catalog.views import View, resolve_view
from skillctl.changes.settings import SettingsText, after_step
from skillctl.changes.staging import write_files, write_folder
from skillctl.changes.steps import Copy, Link, PlaceStep, Plan, SettingsStep, of_kind, stand_in_of
from skillctl.files.content import Files
from skillctl.settingsfile.files import (
    Load,
    Settings,
    SettingsFile,
    parse_settings,
    read_settings_text,
)


@contextmanager
def previewed(snapshot: Snapshot, plan: Plan) -> Iterator[Snapshot]:
    """The snapshot as it will be after a plan.

    New folders are written whole to a temporary folder, since the files beside a SKILL.md count
    too.
    """
    if not (steps := of_kind(plan.steps, PlaceStep)):
        yield snapshot
        return
    entries: dict[str, str | None] = {}
    contents: dict[str, str] = {}
    written: dict[Path, Path] = {}
    stand_ins: dict[str, str] = {}
    with tempfile.TemporaryDirectory(prefix="skillctl-") as scratch:
        for number, step in enumerate(steps):
            path, after = str(step.path), step.after
            entries[path] = None if after is None or isinstance(after, Link) else path
            if copy := stand_in_of(after):
                stand_ins[path] = str(copy.of)
            if isinstance(after, Copy) and after.of and after.of.name == step.path.name:
                contents[path] = contents.get(str(after.of), str(after.of))
            elif entries[path]:
                folder = Path(scratch, str(number), step.path.name)
                folder.parent.mkdir()
                write_folder(step, folder, plan.contents, written)
                contents[path], written[step.path] = str(folder), folder
        for step in steps:
            if isinstance(step.after, Link):
                leads_to = os.path.normpath(step.path.parent / step.after.text)
                entries[str(step.path)] = entries.get(leads_to) or snapshot.cache.real(leads_to)
        yield snapshot.seeing(PlannedCache(snapshot.cache, entries, contents, stand_ins))


@contextmanager
def temporary_skill(name: str, files: Files) -> Iterator[Path]:
    """A folder with a skill that is not installed, to be read like any other."""
    with tempfile.TemporaryDirectory(prefix="skillctl-") as scratch:
        write_files(files, folder := Path(scratch).resolve() / name)
        yield folder


def planned_views(snapshot: Snapshot, plan: Plan, agents: Iterable[Profile]) -> list[View]:
    """The agents' views with the plan's skills in place, and its edits in their settings."""
    with previewed(snapshot.refreshed(), plan) as after:
        load = planned_settings(plan)
        return [resolve_view(agent, after.env, after.cache, load) for agent in agents]


def planned_settings(plan: Plan) -> Load:
    """Reads an agent's settings file as the plan leaves it."""
    steps = of_kind(plan.steps, SettingsStep)

    def load(file: SettingsFile) -> Settings:
        text = read_settings_text(file)
        for step in (step for step in steps if fs.is_same(step.path, file.path)):
            (text, _), _ = after_step(step, SettingsText(text, step.before.record))
        return parse_settings(file, text or "")

    return load

"""`adopt`: another installer's skills enter the lock, and no file of theirs changes."""

import os
from collections.abc import Mapping, Sequence
from dataclasses import replace
from functools import partial
from typing import NamedTuple

from skillctl import fs
from skillctl.agents.shared.copies import Copy
from skillctl.agents.shared.places import Layer
from skillctl.catalog.names import unknown_skill
from skillctl.catalog.snapshot import Snapshot
from skillctl.errors import SkillctlError
from skillctl.files.content import digest
from skillctl.files.line_ends import with_lf
from skillctl.install.fetch import (
    FetchedSkill,
    FetchFailure,
    FetchResults,
    RecordedOrigin,
    fetch_all,
)
from skillctl.install.installed import Installed
from skillctl.install.lookup import matching_folders
from skillctl.install.other_installers import (
    GH,
    NPX,
    ForeignOrigin,
    npx_records,
    origin_among,
    without_gh_record,
)
from skillctl.install.report import (
    Action,
    Condition,
    InstallResult,
    SkillReport,
    no_change,
)
from skillctl.operations.installing import (
    InstallOptions,
    open_nearest,
    run_install,
)
from skillctl.shell import Hint, skillctl_command
from skillctl.skillfile import SKILL_FILE
from skillctl.skillfile.reader import parse_bytes
from skillctl.sources import Fetcher, Source, recorded_source
from skillctl.sources.contents import FileRemark
from skillctl.state import syntax
from skillctl.state.lock import LockEntry
from skillctl.state.target import Target


def adopt_skills(
    snapshot: Snapshot, patterns: Sequence[str], options: InstallOptions, fetcher: Fetcher
) -> InstallResult:
    """Record in the lock the skills that another installer put in place."""
    target = open_nearest(snapshot, options)
    candidates = find_candidates(snapshot, target, patterns)
    with fetch_all(target, fetcher, locations_to_adopt(target, candidates)) as fetched:
        plan_skills = partial(plan_adopt, candidates=candidates, results=fetched)
        return run_install(target, plan_skills, lambda installed, skills: None, options)


class ForeignSkill(NamedTuple):
    """A skill that another installer has a record of."""

    copy: Copy
    origin: ForeignOrigin
    obstacle: SkillctlError | None
    """Why it cannot be adopted."""


def find_candidates(
    snapshot: Snapshot, target: Target, typed: Sequence[str]
) -> dict[str, ForeignSkill]:
    """The scope's skills that another installer has a record of, by folder."""
    layer = Layer.PROJECT if target.project else Layer.USER
    records = npx_records(target.env, layer)
    copies = [copy for copy in snapshot.catalog.copies() if copy.place.layer is layer]
    skills: dict[str, ForeignSkill] = {}
    # Of several copies of one install, the one in the shared folder comes last and counts.
    for copy in sorted(copies, key=lambda copy: _is_in_place(target, copy)):
        if origin := origin_among(target.env, copy, records):
            skills[os.path.basename(copy.path)] = ForeignSkill(
                copy, origin, _obstacle(target, copy, origin)
            )
    names = set() if typed else set(skills)
    for word in typed:
        if not (matches := matching_folders(word, [*skills, *target.read_lock()])):
            raise _no_record(word, copies, list(skills))
        names.update(name for name in matches if name in skills)
    return {name: skills[name] for name in sorted(names)}


def locations_to_adopt(
    target: Target, candidates: Mapping[str, ForeignSkill]
) -> dict[str, RecordedOrigin]:
    lock = target.read_lock()
    return {
        name: RecordedOrigin(
            _source(target, origin),
            origin.path,
            fallback=None if origin.follows_ref else _source(target, origin._replace(ref=None)),
        )
        for name, (_, origin, obstacle) in candidates.items()
        if not obstacle and name not in lock
    }


def plan_adopt(
    installed: Installed, candidates: Mapping[str, ForeignSkill], results: FetchResults
) -> list[SkillReport]:
    lock = installed.lock
    reports = []
    for name, candidate in candidates.items():
        if name in lock:
            reports.append(no_change(name, Condition.UNCHANGED, lock[name]))
        elif name not in results:
            reports.append(no_change(name, Condition.FAILED, None, candidate.obstacle))
        else:
            reports.append(_adopted(installed, name, candidate, results[name]))
    return reports


def _adopted(
    installed: Installed, name: str, candidate: ForeignSkill, result: FetchedSkill | FetchFailure
) -> SkillReport:
    copy, origin, _ = candidate
    remarks: tuple[FileRemark, ...] = ()
    if isinstance(result, FetchFailure):
        # With no hashes every file counts as an edit, so none is replaced without --force.
        source = _source(installed.target, origin)
        locked = LockEntry(
            source.recorded_address(installed.target.project),
            source.ref,
            None,
            origin.path or ".",
            {},
            is_shortened=source.is_shortened,
        )
        remarks = (FileRemark(".", f"not compared with its source: {result.why.message}"),)
    else:
        locked = result.locked
        original = parse_bytes(result.contents.read(SKILL_FILE), copy.skill.origin)
        if origin.tool == GH and without_gh_record(copy.skill) == without_gh_record(original):
            rewritten = {SKILL_FILE: digest(with_lf(copy.skill.data))}
            locked = replace(locked, equivalent={**locked.equivalent, **rewritten})
    if not origin.follows_ref:
        locked = replace(locked, ref=None)
    edits = installed.skill(name, locked).edits
    return SkillReport(name, Action.ADOPTED, None, locked, edits=edits, remarks=remarks)


def _source(target: Target, origin: ForeignOrigin) -> Source:
    return recorded_source(LockEntry(origin.source, origin.ref, None, ".", {}), target.base)


def _is_in_place(target: Target, copy: Copy) -> bool:
    return fs.identity(copy.real) == fs.place_identity(target.folder / os.path.basename(copy.path))


def _obstacle(target: Target, copy: Copy, origin: ForeignOrigin) -> SkillctlError | None:
    name = os.path.basename(copy.path)
    is_usable = (
        (syntax.is_git_url(origin.source) or syntax.is_folder_path(origin.source))
        and (origin.ref is None or syntax.is_ref(origin.ref))
        and (origin.path in (None, ".") or syntax.is_contained(origin.path or ""))
        and syntax.is_folder_name(name)
    )
    if not is_usable:
        message = f"the record of {name} by {origin.tool} names no git repository or folder"
        return SkillctlError(
            "bad-source", message, Hint("install it anew with ", target.command("add", "SOURCE"))
        )
    if not _is_in_place(target, copy):
        message = (
            f"{copy.path} is not in {target.env.shorten(target.folder)}, where managed skills live"
        )
        command = target.command("add", origin.source, "--skill", name)
        return SkillctlError(
            "elsewhere", message, Hint(f"remove it with {origin.tool}, then run ", command)
        )
    return None


def _no_record(name: str, copies: Sequence[Copy], known: Sequence[str]) -> SkillctlError:
    for copy in copies:
        if name in (copy.skill.name, os.path.basename(copy.path)):
            message = f"neither {NPX} nor {GH} has a record of {copy.path}"
            return SkillctlError(
                "no-record",
                message,
                Hint(skillctl_command("add", "SOURCE"), " installs it from its source"),
            )
    return unknown_skill(name, known)

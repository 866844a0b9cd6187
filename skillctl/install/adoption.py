"""The steps that make a copy, or a skill that the disk lacks, a managed skill at one version."""

import os
from collections.abc import Sequence
from dataclasses import replace
from pathlib import Path

from skillctl import fs
from skillctl.changes.steps import NewFolder, Plan
from skillctl.errors import SkillctlError
from skillctl.files.compare import Edits, FolderFiles
from skillctl.files.content import FileContent, Files, digest
from skillctl.files.edits import edits_of, has_same_files, lost_execute_bits, private_in
from skillctl.files.line_ends import with_ends_like, with_lf
from skillctl.files.private import private_files
from skillctl.files.spelling import respelled
from skillctl.files.walk import is_generated
from skillctl.install.agent_links import link_folders
from skillctl.install.fetch import FetchedSkill
from skillctl.install.foreign_copies import ForeignCopy
from skillctl.install.installed import Installed
from skillctl.install.patches.merge import private_among, record_patch
from skillctl.install.patches.own_edits import generated_among
from skillctl.install.planning import placing, with_execute_bits, with_patch, with_spares
from skillctl.install.report import Action, AgentLink, LinkStatus, SkillReport
from skillctl.shell import Hint
from skillctl.skillfile import SKILL_FILE
from skillctl.state.target import Target


def installing(installed: Installed, new: FetchedSkill) -> SkillReport:
    """Plan to install a skill that has no copy.

    The other installer's link to its source is replaced.
    """
    place = installed.target.folder / new.name
    if os.path.lexists(place) and not _is_link_to_source(place, new):
        where = installed.target.env.shorten(place)
        message = f"{where} is a link or holds no skill, so it is left alone"
        raise SkillctlError("in-the-way", message, "move it away, and adopt again")
    remarks = tuple(new.contents.remarks)
    report = SkillReport(new.name, Action.INSTALLED, None, new.locked, remarks=remarks)
    return placing(installed, report, NewFolder(), new.contents.as_files(), over_link=True)


def adopting(
    installed: Installed, new: FetchedSkill, copy: ForeignCopy, spares: Sequence[Path]
) -> SkillReport:
    """Plan to adopt a copy. Its edits become a patch, and it gets any files that its installer left
    out.

    `spares` is empty for a copy at the skill's place. Otherwise it has each copy in an agent's
    folder.
    """
    target, name, source = installed.target, new.name, new.contents.as_files()
    edits = edits_of(copy.on_disk, new.locked.skill_files)
    ignored = () if spares else installed.skill(name, new.locked).not_committed(edits.deleted)
    lacking = {p: source[p] for p in edits.deleted if copy.was_left_out(p) or p in ignored}
    report = _with_edits(target, new, copy, edits.without(lacking.keys()))
    if spares:
        return _moving(installed, report, copy, lacking, spares)
    after, folder = report.after, target.real_folder / name
    assert after
    added = (
        Plan.writing(name, fs.require_inside(folder / path, folder), None, file.data)
        for path, file in lacking.items()
    )
    report = replace(report, plan=Plan.joined([report.plan, *added]))
    return with_execute_bits(target, report, lost_execute_bits(folder, after.skill_files))


def _is_link_to_source(place: Path, new: FetchedSkill) -> bool:
    if not fs.is_link(place):
        return False
    folder = new.contents.tree.on_disk(new.contents.path)
    is_in_package = new.locked.is_package and "node_modules" in Path(os.readlink(place)).parts
    return is_in_package or not place.exists() or bool(folder and fs.is_same(place, folder))


def _with_edits(target: Target, new: FetchedSkill, copy: ForeignCopy, edits: Edits) -> SkillReport:
    locked, source = new.locked, new.contents.as_files()
    original = {path: source[path] for path in edits.paths if path in source}
    edited = {path: _as_edited(copy, path, original) for path in copy.files.keys() & edits.paths}
    edits = edits.without({path for path in edited if edited[path] == original.get(path)})
    after, patch = locked, None
    if _fits_in_patch(new, copy, edits, original, edited):
        after, patch = record_patch(locked, original, edited, edits.paths)
    on_disk = with_lf(copy.files.get(SKILL_FILE, b""))
    is_accounted_for = SKILL_FILE in edited and (patch or SKILL_FILE not in edits.paths)
    if is_accounted_for and on_disk != with_lf(edited[SKILL_FILE].data):
        after = replace(after, equivalent={**after.equivalent, SKILL_FILE: digest(on_disk)})
    report = SkillReport(new.name, Action.ADOPTED, None, after, edits=edits)
    return with_patch(target, report, patch)


def _as_edited(copy: ForeignCopy, path: str, original: Files) -> FileContent:
    """A copy's file with the source's line ends and execute bit, which an installer may have
    changed.
    """
    if (old := original.get(path)) is None:
        return FileContent(copy.files[path], copy.on_disk.file(path).is_executable)
    data = copy.skill_file(old.data) if path == SKILL_FILE else copy.files[path]
    return old if data == old.data else old._replace(data=with_ends_like(with_lf(data), old.data))


def _fits_in_patch(
    new: FetchedSkill, copy: ForeignCopy, edits: Edits, original: Files, edited: Files
) -> bool:
    """Whether a patch can hold the edits. If not, they stay as edits, and `patch` says why."""
    return not (
        {*edits.changed, *edits.added} - edited.keys()
        or generated_among(edits.added)
        or private_files(copy.folder, edits.changed, new.locked.source_files)
        or private_among(new.locked, edits.paths, original, edited)
    )


def _moving(
    installed: Installed,
    report: SkillReport,
    copy: ForeignCopy,
    lacking: Files,
    spares: Sequence[Path],
) -> SkillReport:
    """Plan to move a copy to the shared folder. An agent that does not read that gets a link."""
    target, after = installed.target, report.after
    assert after
    agents = {fs.identity(folder): agent.id for agent, folder in link_folders(target, ())}
    linked = {path: agents[at] for path in spares if (at := fs.identity(path.parent)) in agents}
    if why := _why_not_moved(target, report.name, copy, spares, set(spares) - linked.keys()):
        tidy = target.command("tidy", report.name)
        message = f"{target.env.shorten(copy.folder)} is left alone, since {why}"
        raise SkillctlError("elsewhere", message, Hint("run ", tidy, ", and adopt again"))
    files = {
        path: FileContent(data, path in after.executable or copy.on_disk.file(path).is_executable)
        for path, data in copy.files.items()
    }
    found = respelled(private_in(copy.on_disk, after.skill_files), like=files).values()
    private = tuple(path for path in found if path in files)
    folder = NewFolder(closed=private, ignored=private)
    report = placing(installed, report, folder, {**files, **lacking}, over_link=True)
    links = tuple(AgentLink(agent, path, LinkStatus.LINKED) for path, agent in linked.items())
    return replace(with_spares(target, report, spares), links=links)


def _why_not_moved(
    target: Target, name: str, copy: ForeignCopy, spares: Sequence[Path], unlinked: set[Path]
) -> str | None:
    place = target.folder / name
    if os.path.lexists(place) and not (fs.is_link(place) and fs.is_same(place, copy.folder)):
        return f"something else is at {target.env.shorten(place)}"
    for spare in spares:
        target.check_skills_folder(spare.parent)
        if spare != copy.folder and not has_same_files(FolderFiles(spare), copy.on_disk):
            return f"it differs from {target.env.shorten(spare)}"
    if os.path.lexists(copy.folder / ".git"):
        return "it is a git repository of its own"
    unread = set(respelled(copy.on_disk.paths).values()) - copy.files.keys()
    if odd := [path for path in sorted(unread) if not is_generated(path)]:
        return f"its {odd[0]} is not a readable, regular file"
    for old_place in ("/".join(path.parts[-3:]) for path in sorted(unlinked)):
        if any(os.fsencode(old_place) in data for data in copy.files.values()):
            return f"it refers to its own place, {old_place}"
    return None

"""What the user has changed in a skill since the version that their copy was made from."""

from collections.abc import Collection, Iterable, Mapping
from contextlib import suppress
from pathlib import Path
from typing import NamedTuple

from skillctl.errors import SkillctlError
from skillctl.files.compare import WHOLE, Edits
from skillctl.files.content import FileContent, Files, digest
from skillctl.files.line_ends import CRLF, converted_by_git, style_of, with_ends_like, with_lf
from skillctl.files.paths import steps_to
from skillctl.files.private import is_skill_file, private_files
from skillctl.files.spelling import forms_of, on_disk
from skillctl.files.walk import is_executable, is_generated, is_made_by_tool, read_regular
from skillctl.install.installed import InstalledSkill
from skillctl.install.patches.merge_base import force_hint, version_files
from skillctl.local_git import recorded_executables
from skillctl.shell import Hint
from skillctl.skillfile import SKILL_FILE
from skillctl.sources import Fetcher
from skillctl.state.lock import LockEntry


class OwnEdits(NamedTuple):
    edits: Edits
    files: Files
    """The changed and the added files, if they are readable, regular files."""


def own_edits(skill: InstalledSkill, fetcher: Fetcher) -> OwnEdits:
    """The skill's edits, including execute bits and the line ends that git did not make."""
    folder, base, edits = skill.folder, skill.version, skill.edits
    others = {path for path in base.files if not is_generated(path)}.difference(edits.paths)
    others -= private_files(folder, others, base.source_files).keys()
    present = {*edits.changed, *edits.added, *others}
    executable = _executables(folder, present, base)
    read = {path: read_regular(on_disk(folder, path)) for path in present}
    own = {path: data for path, data in read.items() if data is not None}
    differing = {path: data for path, data in own.items() if digest(data) != base.files.get(path)}
    converted = _converted(folder, differing, base)
    for path, data in differing.items():
        if path in converted:
            # Without the version's own line ends, the disk's are the best that is known.
            with suppress(SkillctlError):
                model = version_files(skill.target, skill.name, base, [path], fetcher).get(path)
                own[path] = with_ends_like(with_lf(data), model.data if model else b"")
    changed = {path for path in others if (path in executable) != (path in base.executable)}
    changed |= others.intersection(differing) - converted
    # A clone that has not been synced never had the files that git ignores.
    never_here = () if skill.last_version else skill.not_committed(edits.deleted)
    deleted = tuple(path for path in edits.deleted if path not in never_here)
    edits = Edits(tuple(sorted(changed.union(edits.changed))), edits.added, deleted)
    paths = own.keys() & edits.paths
    return OwnEdits(edits, {path: FileContent(own[path], path in executable) for path in paths})


def require_own_files(skill: InstalledSkill) -> None:
    """Refuse a skill whose folder cannot be taken for some version and the user's edits."""
    target, name = skill.target, skill.name
    sync = Hint(target.command("sync"), " installs the locked version")
    if skill.version.is_link:
        message = f"{name} is a link to its source, so it has no edits of its own"
        raise SkillctlError("cannot-patch", message, "edit it where it is")
    if not skill.is_present:
        raise SkillctlError("missing", f"{name} is not on the disk", sync)
    if skill.is_behind_lock:
        raise SkillctlError("stale", f"{name} is unedited, and the lock has moved on", sync)
    if skill.edits.changed == (WHOLE,):
        message = f"a link or a file has taken the place of {name}'s folder"
        raise SkillctlError("cannot-patch", message, force_hint(target, name))


def edit_hint(skill: InstalledSkill, edits: Edits) -> Hint:
    """The hint on what to do with an edited skill."""
    target, name = skill.target, skill.name
    if edits.changed == (WHOLE,):
        return force_hint(target, name)
    for path in filter(is_skill_file, edits.added):
        if generated_among([path]):
            return Hint(f"move {name}/{path} away, since a patch cannot hold it")
    keep = Hint(target.command("patch", name), " keeps the edits")
    if skill.lacks_pulled_change:
        keep = Hint(keep, ", and merges in the lock's newer changes")
    return Hint(keep, "; ", force_hint(target, name))


def generated_among(paths: Iterable[str]) -> str | None:
    """The first file or folder on these paths that a tool has made."""
    steps = (step for path in paths for step in steps_to(path))
    return next((step for step in steps if is_made_by_tool(step.rpartition("/")[2])), None)


def _converted(folder: Path, differing: Mapping[str, bytes], base: LockEntry) -> set[str]:
    """The files whose line ends are a checkout's, and say nothing about what the user meant."""
    converted = converted_by_git(folder, differing)
    # The checkout may be another git's, as when Windows and Linux share a folder.
    if style_of(differing.get(SKILL_FILE, b"")) == CRLF and SKILL_FILE not in base.equivalent:
        converted.update(path for path, data in differing.items() if style_of(data) == CRLF)
    return converted


def _executables(folder: Path, paths: Collection[str], base: LockEntry) -> set[str]:
    """The executable files.

    Where the disk keeps no execute bits, the lock and git's index are used.
    """
    if (recorded := recorded_executables(folder)) is not None:
        return {path for path in paths if forms_of(path) & recorded or path in base.executable}
    return {path for path in paths if is_executable(on_disk(folder, path))}

"""What a scope already has against the policy, found offline."""

from collections.abc import Iterator
from dataclasses import replace
from pathlib import Path

from skillctl import fs
from skillctl.catalog.snapshot import Snapshot
from skillctl.changes.permission import where_agents_look
from skillctl.errors import SkillctlError
from skillctl.files.compare import FolderFiles
from skillctl.files.edits import edits_of
from skillctl.install.installed import Installed
from skillctl.local_git import ask_git
from skillctl.skillfile import SKILL_FILE
from skillctl.sources import require_allowed_entry
from skillctl.sources.policy import Policy


def refused_entries(installed: Installed, policy: Policy) -> dict[str, SkillctlError]:
    refused = {}
    for name, locked in installed.lock.items() if policy.limits_sources else ():
        try:
            require_allowed_entry(policy, installed.target, name, locked)
        except SkillctlError as error:
            refused[name] = error
    return refused


def refused_own_skills(
    snapshot: Snapshot, installed: Installed, policy: Policy
) -> Iterator[SkillctlError]:
    if installed.target.project and policy.limits_own:
        for folder in _unlocked_folders(snapshot, installed, installed.target.project):
            try:
                policy.require_own(folder)
            except SkillctlError as error:
                yield error


def _unlocked_folders(snapshot: Snapshot, installed: Installed, project: Path) -> Iterator[Path]:
    """The project's skill folders with no lock entry, once each.

    A link to a locked skill counts as that skill.
    """
    target, lock, stand_ins = installed.target, installed.lock, installed.stand_ins
    at_root = replace(snapshot, env=replace(snapshot.env, cwd=project))
    copies = (
        Path(copy.path) for copy in at_root.catalog.copies() if at_root.is_project_skill(copy)
    )
    listing = ("ls-files", "-z", "--cached", "--others", "--exclude-standard", f"*/{SKILL_FILE}")
    nested = ((project / file).parent for file in ask_git(project, *listing))
    folders = {*copies, *where_agents_look(snapshot.env, nested)}

    def original(folder: Path) -> Path:
        copy = stand_ins.at(folder)
        return fs.real_path(copy.of if copy and copy.of.is_dir() else folder)

    def is_link(folder: Path) -> bool:
        return fs.is_link(folder) or bool(stand_ins.at(folder))

    known = {original(target.folder / name) for name in lock}
    known.update(copy for real in list(known) for copy in stand_ins.copies_of(real))
    # A real folder goes before the links to it, and a skill before those inside it.
    for folder in sorted(folders, key=lambda folder: (is_link(folder), folder)):
        real, locked = original(folder), lock.get(folder.name)
        if not known.isdisjoint((real, *real.parents)) or not (folder / SKILL_FILE).is_file():
            continue
        known.update((real, *stand_ins.copies_of(real)))
        # An agent's copy may have come with the clone, and is then in no record here.
        if not locked or edits_of(FolderFiles(folder), locked.skill_files):
            yield folder

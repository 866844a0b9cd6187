"""The skills directly inside one root of the catalog."""

import os
from collections.abc import Container, Iterator
from typing import NamedTuple

from skillctl.catalog.disk import Disk
from skillctl.catalog.roots import Root, RootKind
from skillctl.skillfile import SKILL_FILE
from skillctl.skillfile.reader import unread
from skillctl.skillfile.skill import Skill


class Copy(NamedTuple):
    """A skill at one place."""

    skill: Skill
    path: str
    """Its folder, as reached."""
    real: str
    root: Root


def scan(disk: Disk, root: Root, seen: Container[str]) -> Iterator[Copy]:
    """Its copies, but for those in a real folder that was `seen` already."""
    path = str(root.path)
    real = disk.real(path)
    if root.workspace and real != path:
        if os.path.isdir(path):
            yield _refused_link(path, root)
        return
    folder = disk.folder(real)
    if folder.error or (root.kind is RootKind.DIR and folder.has_skill):
        children = [(path, real)]
    else:
        children = [(f"{path}{os.sep}{name}", target) for name, target in folder.subfolders]
    for child, target in children:
        if root.workspace and target != child:
            yield _refused_link(child, root)
        elif target not in seen and (copy := _copy(disk, child, target, root)):
            yield copy


def _copy(disk: Disk, path: str, real: str, root: Root) -> Copy | None:
    folder = disk.folder(real)
    if folder.error:
        return Copy(unread(path, folder.error, "check its permissions"), path, real, root)
    if not folder.has_skill:
        return None
    if root.workspace and SKILL_FILE in folder.links:
        return _refused_link(path, root)
    return Copy(disk.skill(path, real), path, real, root)


def _refused_link(path: str, root: Root) -> Copy:
    why = "it is behind a link, and no link is followed in a workspace"
    skill = unread(os.path.join(path, SKILL_FILE), why, "replace the link with a copy")
    return Copy(skill, path, path, root)

"""What was meant as a skill but lies where agents do not look, and the command that moves it."""

import os
import re
from collections.abc import Iterator
from pathlib import Path

from skillctl import fs
from skillctl.agents.shared.places import Layer, Place
from skillctl.agents.shared.profile import LooseFiles, Profile
from skillctl.doctor.folders import FolderContext
from skillctl.doctor.rule import Problem, ids
from skillctl.patterns import lazy_regex
from skillctl.shell import Command, Hint, and_then, skillctl_command
from skillctl.skillfile import SKILL_FILE
from skillctl.skillfile.reader import read_skill

_ALMOST_SKILL_FILE = lazy_regex(r"skills?(?: ?\(\d+\)| copy)?(?:\.(?:md|markdown|mdx|txt))*", re.I)
_OTHER_FORMAT = lazy_regex(r"skill\.(?:jsonc?|ya?ml|toml)", re.I)
_ABOUT_THE_FOLDER = lazy_regex(r"(?:readme|index|agents|claude|skills?|_.*|.*template.*)\.md", re.I)


def in_wrong_folder(context: FolderContext) -> Iterator[Problem]:
    """A whole skill beside a skills folder, or in one whose name is misspelt."""
    root, snapshot = context.folders.meant_for(context.path), context.snapshot
    if not root or not context.listing.has_skill:
        return
    target = os.path.join(root, os.path.basename(context.path))
    # A link or a setting may lead an agent here.
    if os.path.lexists(target) or any(context.real in view.copies for view in snapshot.views):
        return
    if context.real in dict(snapshot.cache.folder(snapshot.cache.real(root)).subfolders).values():
        return
    right, wrong = map(snapshot.env.shorten, (root, os.path.dirname(context.path)))
    yield Problem(
        os.path.join(context.path, SKILL_FILE),
        f"agents look for skills in {right}, not in {wrong}",
        _move(context, context.path, target),
    )


def loose_in_skills_folder(context: FolderContext) -> Iterator[Problem]:
    """A Markdown file or an archive where a skill's folder should be."""
    for name in context.listing.files:
        path, (stem, ending) = os.path.join(context.path, name), os.path.splitext(name)
        if name.startswith(".") or ending.lower() not in (".md", ".skill", ".zip"):
            continue
        target = os.path.join(context.path, stem, SKILL_FILE)
        if os.path.lexists(target) or not os.path.isfile(path):
            continue
        if ending.lower() != ".md":
            yield from _packed(context, path)
        elif not _ABOUT_THE_FOLDER.fullmatch(name) and "description" in read_skill(path).entries:
            message = f"{name} is a loose file, and a skill is a folder with a {SKILL_FILE}"
            if agents := _not_reading(context, LooseFiles.AT_THE_TOP):
                yield Problem(path, message, _move(context, path, target), agents=ids(agents))


def under_wrong_name(context: FolderContext) -> Iterator[Problem]:
    """The main file of a folder in a skills folder, when it is not called SKILL.md."""
    listing, cache = context.listing, context.snapshot.cache
    if SKILL_FILE.lower() in map(str.lower, listing.files):
        return
    if any(cache.folder(real).has_skill for _, real in listing.subfolders):
        return
    for name in sorted(listing.files):
        path = os.path.join(context.path, name)
        if _is_main_file(path) and (agents := _not_reading(context, LooseFiles.IN_SUBFOLDERS)):
            hint = _move(context, path, os.path.join(context.path, SKILL_FILE))
            message = f"the file is called {name}, and agents look for {SKILL_FILE}"
            yield Problem(path, message, hint, agents=ids(agents))
            return
    for name in sorted(filter(_OTHER_FORMAT.fullmatch, listing.files))[:1]:
        if not os.path.basename(context.path).startswith((".", "_")):
            message = f"the folder has a {name} and no {SKILL_FILE}, which is what agents read"
            hint = f"write a {SKILL_FILE} beside it, with name and description in its frontmatter"
            path = os.path.join(context.path, name)
            yield Problem(path, message, hint, agents=ids(context.readers))


def _is_main_file(path: str) -> bool:
    folder, name = os.path.basename(os.path.dirname(path)), os.path.basename(path)
    if folder.startswith((".", "_")) or not os.path.isfile(path):
        return False
    if _ALMOST_SKILL_FILE.fullmatch(name):
        return True
    if not name.endswith(".md") or "description" not in (fields := read_skill(path).fields):
        return False
    return folder in (fields.get("name"), name.removesuffix(".md"))


def _packed(context: FolderContext, path: str) -> Iterator[Problem]:
    import zipfile  # `list` runs this rule too, and seldom meets an archive.

    try:
        with zipfile.ZipFile(path) as archive:
            files = [Path(name) for name in archive.namelist() if Path(name).name == SKILL_FILE]
    except (OSError, ValueError, NotImplementedError, zipfile.BadZipFile):
        return
    names = {file.parent.name or Path(path).stem for file in files}
    snapshot = context.snapshot
    if names and not names & {*dict(context.listing.subfolders), *snapshot.catalog.winners}:
        env = snapshot.env
        scope = (
            "--project" if env.project and fs.goes_through(Path(path), env.project) else "--global"
        )
        command = skillctl_command("add", env.shorten(path), flags=[scope])
        yield Problem(
            path, "no agent opens an archive to find a skill", Hint("install it: ", command)
        )


def _not_reading(context: FolderContext, where: LooseFiles) -> list[Profile]:
    """The folder's agents that ignore a Markdown file there: those in use, else the targets."""
    snapshot, place = context.snapshot, Place(Path(context.root or ""), Layer.PROJECT)
    in_use = [agent for agent in context.readers if agent in snapshot.agents]
    agents = in_use or [agent for agent in context.readers if agent in snapshot.targets]
    return [agent for agent in agents if agent.walk_rules(place).loose_files is not where]


def _move(context: FolderContext, path: str, target: str) -> str:
    shorten, folder = context.snapshot.env.shorten, os.path.dirname(target)
    move = Command("mv", Path(shorten(path)), Path(shorten(target)))
    make = () if os.path.isdir(folder) else (Command("mkdir", Path(shorten(folder))), and_then())
    return Hint("move it: ", *make, move)

"""What is wrong with a plugin's or a marketplace's manifest, which is read as `add` reads it."""

import os
import posixpath
import re
from collections.abc import Iterable, Iterator, Mapping
from pathlib import Path

from skillctl.catalog.scan import ScanCache, holds_fixtures
from skillctl.doctor.folders import FolderContext, SkillsFolders
from skillctl.doctor.rule import Problem
from skillctl.files.paths import is_below, join, steps_to
from skillctl.files.walk import is_made_by_tool
from skillctl.patterns import lazy_regex
from skillctl.skillfile import SKILL_FILE
from skillctl.skillfile.finding import position
from skillctl.sources.base import REGULAR, FileType
from skillctl.sources.folder import FolderSource, FolderTree
from skillctl.sources.manifests import (
    MANIFEST_FILES,
    MARKETPLACES,
    ManifestFile,
    Plugin,
    read_manifest_file,
    read_manifests,
)

# A folder whose name says that its skills are not meant to be published.
_SET_ASIDE = lazy_regex(
    r"[._].*|(?:skills?-)?(?:deprecated|archived?|drafts?|wip|in-progress|experimental|internal|private"
    r"|personal|misc|legacy|old|templates?|examples?)",
    re.I,
)


class _ListedTree(FolderTree):
    """A folder source that lists no folder a second time, and does not ask git for modes."""

    def __init__(self, root: str, cache: ScanCache) -> None:
        self.source, self._root, self._listed = FolderSource(root), Path(root), {}
        self._cache = cache

    def children(self, folder: str) -> Mapping[str, FileType]:
        if folder not in self._listed:
            listing = self._cache.folder(self.real(folder))
            self._listed[folder] = {
                **dict.fromkeys(listing.files, FileType.FILE),
                **dict.fromkeys(dict(listing.subfolders), FileType.FOLDER),
                **dict.fromkeys(listing.links, FileType.LINK),
            }
        return self._listed[folder]

    def read(self, path: str) -> bytes:
        return super().read(path) if os.path.isfile(self.real(path)) else b""

    def real(self, path: str) -> str:
        return os.path.normpath(self._root / path)


def manifest_problems(context: FolderContext, name: str) -> Iterator[Problem]:
    """Check a manifest in the context's folder. Another program's file may have the same name."""
    path, real = os.path.join(context.path, name), Path(context.real, name).as_posix()
    kind = next((file for file in MANIFEST_FILES if real.endswith(f"/{file}")), None)
    if kind is None:
        return
    owner = os.path.normpath(real.removesuffix(kind))
    # A link may lead anywhere in the repository.
    top = str(context.folders.git.repository(owner) or owner)
    tree = _ListedTree(top, context.snapshot.cache)
    start = Path(owner).relative_to(top).as_posix() if owner != top else ""
    manifest = read_manifest_file(tree, start, kind)
    if manifest.fault:
        hint = "correct it; until then, the plugins that it describes cannot be installed"
        yield Problem(path, f"{name} {manifest.fault}", hint, manifest.fault_at)
    for written in manifest.absent:
        offset = manifest.text.find(f'"{written}"')
        yield Problem(
            path,
            f"{name} lists {written}, and there is no such folder",
            "correct the path, or take it out",
            position(manifest.text, offset) if offset >= 0 else (None, None),
            brief=written,
        )
    if not manifest.fault and _says_what_is_published(tree, start, kind, manifest):
        for skill in _unpublished(context.folders, tree, start):
            folder = posixpath.relpath(skill, start or ".")
            hint = 'list it, or give it internal: "true" under metadata in its frontmatter'
            yield Problem(path, f"{name} does not publish the skill {folder}", hint, brief=folder)


def _says_what_is_published(tree: _ListedTree, start: str, kind: str, own: ManifestFile) -> bool:
    """The first manifest with a list of skills does, else the first with a list of plugins.

    The plugin of a marketplace further up is checked with that marketplace.
    """
    if not (own.lists_skills or kind in MARKETPLACES):
        return False
    markets = (f"{up.as_posix()}/{file}" for up in Path(start).parents for file in MARKETPLACES)
    if kind not in MARKETPLACES and any(tree.find(file, *REGULAR) for file in markets):
        return False
    files = {
        file: own if file == kind else read_manifest_file(tree, start, file)
        for file in MANIFEST_FILES
        if tree.find(join(start, file), *REGULAR)
    }
    if any(file.fault for file in files.values()):
        return False
    return kind == next((name for name in files if files[name].lists_skills), next(iter(files), ""))


def _unpublished(folders: SkillsFolders, tree: _ListedTree, start: str) -> list[str]:
    """The skills that lie beside the published ones, or in a plugin beside the listed ones."""
    plugins, remote, _ = read_manifests(tree, start)
    beside = set(_skills_in(tree, _neighbourhood(tree, start, plugins)))
    listed = {folder for plugin in plugins for folder in plugin.folders}
    published = {skill for skill in beside if not listed.isdisjoint(("", *steps_to(skill)))}
    # A copy of a published skill is not missed, even if the original is in a dot-folder.
    originals = {*published, *_skills_in(tree, listed)}
    names = {*map(posixpath.basename, originals), *(plugin.name for plugin in remote)}

    def is_meant_for_others(skill: str) -> bool:
        real = tree.real(skill)
        if posixpath.basename(skill) in names or folders.around(real):
            return False
        metadata = folders.snapshot.cache.skill(real, real).metadata
        is_internal = metadata.get("internal", "").lower() == "true"
        return not (is_internal or folders.git.ignores(real, SKILL_FILE))

    # If no skill is published, `add` offers them all, so none is left out.
    return sorted(filter(is_meant_for_others, beside - published)) if published else []


def _neighbourhood(tree: _ListedTree, start: str, plugins: Iterable[Plugin]) -> set[str]:
    folders = set()
    for plugin in plugins:
        folders.add(join(plugin.root, "skills"))
        skills = (path for path in plugin.folders if path != start and _is_skill(tree, path))
        folders.update(map(posixpath.dirname, skills))
        if plugin.root != start:
            folders.add(posixpath.dirname(plugin.root))
    # The top of a source holds much else, so only the skills and plugins right in it count.
    if start in folders:
        folders.remove(start)
        for name in tree.children(start):
            path = join(start, name)
            is_plugin = tree.find(join(path, ".claude-plugin"), FileType.FOLDER)
            if (is_plugin or _is_skill(tree, path)) and not _SET_ASIDE.fullmatch(name):
                folders.add(path if _is_skill(tree, path) else join(path, "skills"))
    return {
        folder
        for folder in folders
        if is_below(folder, start) and not _SET_ASIDE.fullmatch(posixpath.basename(folder))
    }


def _is_skill(tree: _ListedTree, folder: str) -> bool:
    return tree.find(join(folder, SKILL_FILE), *REGULAR) is not None


def _skills_in(tree: _ListedTree, folders: Iterable[str]) -> Iterator[str]:
    """The outermost skills at or below the folders, but for those that are set aside."""
    found = (tree.find(folder, FileType.FOLDER) for folder in folders)
    ahead = [folder for folder in found if folder is not None]
    for folder in ahead:
        children = tree.children(folder)
        if SKILL_FILE in children:
            yield folder
            continue
        for name, file_type in children.items():
            is_other = is_made_by_tool(name) or _SET_ASIDE.fullmatch(name)
            is_fixture = holds_fixtures(posixpath.basename(folder), name)
            if file_type is FileType.FOLDER and not (is_other or is_fixture):
                ahead.append(join(folder, name))

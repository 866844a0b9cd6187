"""What a source says about itself: the plugins that it publishes, and the sources it points to.

A manifest is a stranger's file, and one that cannot be understood only gets a warning.
"""

import configparser
import json
import os
import posixpath
import re
from collections.abc import Iterator, Mapping
from contextlib import suppress
from typing import Any, NamedTuple

from skillctl.errors import SkillctlError
from skillctl.files.paths import is_below, join, steps_to
from skillctl.settingsfile.jsonc import table
from skillctl.shell import Command, Hint, skillctl_command
from skillctl.skillfile import SKILL_FILE
from skillctl.skillfile.limits import FILE_BYTES
from skillctl.sources.archive import is_digest
from skillctl.sources.base import REGULAR, FileType, SourceTree
from skillctl.state import syntax
from skillctl.web.credentials import url_to_repeat
from skillctl.words import first_few

_CLAUDE_MARKETPLACE = ".claude-plugin/marketplace.json"
MARKETPLACES = (
    _CLAUDE_MARKETPLACE,
    ".agents/plugins/marketplace.json",
    ".cursor-plugin/marketplace.json",
)
# Other programs have a plugin.json too, so only its schema marks one of Agent Plugins.
_PORTABLE_FILE = "plugin.json"
_PORTABLE_SCHEMA = "https://agent-plugins.org/schemas/"
_PLUGIN_FOLDERS = (".claude-plugin", ".codex-plugin", ".cursor-plugin")
_PLUGIN_FILES = tuple(f"{folder}/plugin.json" for folder in _PLUGIN_FOLDERS)
MANIFEST_FILES = (*MARKETPLACES, *_PLUGIN_FILES, _PORTABLE_FILE)
_SUBMODULES = ".gitmodules"
_OTHER_PARTS = {
    "agents": "agents",
    "commands": "commands",
    "hooks": "hooks",
    ".mcp.json": "MCP servers",
    "mcp.json": "MCP servers",
}

_GITHUB = re.compile(r"(?:https://github\.com/)?([A-Za-z0-9][\w-]*/[\w.-]+?)(?:\.git)?/?")
_HOST = re.compile(r"\w+://[^/]*|[^/:]+:")
_NOT_FETCHED = {
    "command": "a plugin made by running a command, which skillctl never does",
    "npm": "a plugin from npm, which skillctl does not download",
}

_Json = Mapping[str, Any]


class Plugin(NamedTuple):
    """A plugin whose files are in the source."""

    name: str
    root: str
    folders: tuple[str, ...]
    """The skills at or below these are the ones that it publishes."""
    marketplace: str
    """The name of the marketplace that lists it, if any."""
    other_parts: tuple[str, ...]
    """What it holds besides skills, such as "hooks"."""
    absent: tuple[str, ...]
    """The paths in its list of skills at which there is no folder."""


class NestedSource(NamedTuple):
    """A submodule or a remote plugin. It may hold skills, and is never fetched unasked."""

    name: str
    path: str | None
    """A submodule's folder."""
    what: str
    add: tuple[str, ...] = ()
    """The arguments for `add`; none if it cannot be added."""

    @property
    def command(self) -> Command | None:
        return skillctl_command("add", self.add[0], flags=self.add[1:]) if self.add else None

    @property
    def why(self) -> SkillctlError:
        """Why it is left out."""
        hint = Hint(self.command) if self.command else None
        return SkillctlError("other-source", f"{self.name} is {self.what}", hint)


class ManifestFile(NamedTuple):
    """One manifest, taken alone."""

    text: str
    fault: str = ""
    """Why no program can use it. It follows the file's name in a sentence."""
    fault_at: tuple[int | None, int | None] = (None, None)
    absent: tuple[str, ...] = ()
    """The paths of plugins and skills, as written, at which there is no folder."""
    lists_skills: bool = False


def manifest_files(start: str) -> list[str]:
    """The files that `read_manifests` and `read_submodules` begin with."""
    return [_SUBMODULES, *(join(start, file) for file in MANIFEST_FILES)]


def read_manifests(
    tree: SourceTree, start: str
) -> tuple[list[Plugin], list[NestedSource], list[SkillctlError]]:
    """The local and remote plugins of the marketplace at `start`, or the plugin that is there.

    The warnings say what keeps the manifests from telling which skills are published.
    """
    faults: list[str] = []
    name, marketplace = _read_marketplace(tree, start, faults)
    local, remote = _listed_plugins(tree, start, marketplace, [])
    files = {root: _plugin_files(tree, root) for root in (start, *(root for root, _ in local))}
    tree.prefetch(file for pair in files.values() for file in pair if file)
    manifests = {root: _read_plugin(tree, *pair, faults) for root, pair in files.items()}

    plugins = [
        _plugin(tree, root, entry, manifests[root] or {}, name, is_whole=root == start)
        for root, entry in local
    ]
    if (own := manifests[start]) is not None and all(plugin.root != start for plugin in plugins):
        plugins.append(_plugin(tree, start, {}, own, "", is_whole=True))
    if absent := [f"{path} of {plugin.name}" for plugin in plugins for path in plugin.absent]:
        faults.append(f"a manifest lists what is not there: {first_few(absent, 3)}")
    hint = "add may take more than its author meant; --skill names the ones you want"
    return plugins, remote, [SkillctlError("bad-manifest", fault, hint) for fault in faults]


def read_manifest_file(tree: SourceTree, start: str, file: str) -> ManifestFile:
    """One of the `MANIFEST_FILES` of the folder `start`."""
    text = _read(tree, join(start, file))
    if file == _PORTABLE_FILE and _PORTABLE_SCHEMA not in text:
        return ManifestFile(text)
    try:
        fields = json.loads(text)
    except json.JSONDecodeError as error:
        return ManifestFile(text, f"is not JSON: {error.msg}", (error.lineno, error.colno))
    except (ValueError, RecursionError):
        return ManifestFile(text, "is not JSON that can be read")
    if not isinstance(fields, dict):
        return ManifestFile(text, "is not a JSON object")
    absent: list[str] = []
    listing: list[tuple[str, _Json]] = [(start, fields)]
    if file in MARKETPLACES:
        if not isinstance(entries := fields.get("plugins"), list):
            return ManifestFile(text, 'has no list called "plugins"')
        for entry in map(table, entries):
            if not isinstance(entry.get("source"), str | dict):
                return ManifestFile(text, f'gives {_text(entry, "name") or "a plugin"} no "source"')
        listing, _ = _listed_plugins(tree, start, fields, absent)
    skills = [(root, path) for root, entry in listing for path in _listed_skills(entry)]
    for root, path in skills:
        # Generators name the usual folder even in a plugin that has only agents or commands.
        is_routine = _clean(path) == "skills" and tree.children(root).keys() & _OTHER_PARTS
        if _listed_folder(tree, root, path) is None and not is_routine:
            absent.append(path)
    return ManifestFile(text, absent=tuple(absent), lists_skills=bool(skills))


def is_in_plugin(tree: SourceTree, path: str) -> bool:
    """Whether a folder above it is a plugin or a marketplace."""
    folders = ("", *steps_to(path)[:-1])
    return any(
        tree.children(folder).keys() & _PLUGIN_FOLDERS
        or _is_portable(tree, tree.find(join(folder, _PORTABLE_FILE), *REGULAR))
        for folder in folders
    )


def read_submodules(tree: SourceTree) -> Iterator[NestedSource]:
    parser = configparser.ConfigParser(strict=False, interpolation=None, allow_no_value=True)
    try:
        # Indented lines would be taken to continue the value above.
        parser.read_file(map(str.strip, _read(tree, _SUBMODULES).splitlines()))
    except configparser.Error:
        return
    for section in parser.values():
        path, url, ref = ((section.get(key) or "").strip('"') for key in ("path", "url", "branch"))
        # An archive has nothing at a submodule's path.
        if path and (
            tree.find(path, FileType.SUBMODULE, FileType.FOLDER) or tree.download_digest(path)
        ):
            if url.startswith(("./", "../")):
                url = _beside(base, url) if (base := tree.repository_url()) else ""
            add = _add_arguments(url, ref=tree.submodule_commit(path) or ref)
            yield NestedSource(posixpath.basename(path), path, "a git submodule", add)


def _read_marketplace(tree: SourceTree, start: str, faults: list[str]) -> tuple[str, _Json]:
    """The name and fields of the first marketplace that lists a plugin.

    The name is empty unless Claude Code would find the marketplace. A source with several lists the
    same skills in each, often as builds that differ.
    """
    for file in MARKETPLACES:
        marketplace = _read_json(tree, tree.find(join(start, file), *REGULAR), faults)
        if marketplace.get("plugins"):
            is_found = join(start, file) == _CLAUDE_MARKETPLACE
            return _text(marketplace, "name") if is_found else "", marketplace
    return "", {}


def _listed_plugins(
    tree: SourceTree, start: str, marketplace: _Json, absent: list[str]
) -> tuple[list[tuple[str, _Json]], list[NestedSource]]:
    """The folder and the entry of each plugin that is in the source, then the remote ones.

    A plugin's path at which there is no folder is added to `absent`.
    """
    base = _text(table(marketplace.get("metadata")), "pluginRoot")
    local: list[tuple[str, _Json]] = []
    remote = []
    for entry in map(table, _as_list(marketplace.get("plugins"))):
        if _text(table(entry.get("policy")), "installation") == "NOT_AVAILABLE":
            continue
        source = _plugin_source(entry.get("source"))
        if isinstance(source, dict):
            remote.append(_remote_plugin(entry, source))
        elif isinstance(source, str):
            path = source if source.startswith(".") else join(base, source)
            if (root := tree.find(join(start, path), FileType.FOLDER)) is not None:
                local.append((root, entry))
            else:
                absent.append(_text(table(entry.get("source")), "path") or source)
    return local, remote


def _plugin_source(source: object) -> object:
    """A plugin's source in Claude Code's form: a path if it is local, and otherwise an object."""
    if isinstance(source, str):
        return {"source": "url", "url": source} if syntax.is_git_url(source) else source
    kind, url, path = (_text(table(source), key) for key in ("source", "url", "path"))
    return f"./{path}" if kind == "local" or url in (".", "./") else source


def _plugin(
    tree: SourceTree, root: str, entry: _Json, manifest: _Json, marketplace: str, *, is_whole: bool
) -> Plugin:
    """`is_whole` says that the plugin is the whole source, and not a folder in it."""
    if entry.get("strict") is False:  # The marketplace's entry then stands alone.
        manifest = {}
    is_portable = _text(manifest, "$schema").startswith(_PORTABLE_SCHEMA)
    found = {
        path: _listed_folder(tree, root, path)
        for path in (*_listed_skills(entry), *_listed_skills(manifest))
    }
    folders = [folder for folder in found.values() if folder is not None]
    absent = tuple(path for path, folder in found.items() if folder is None)
    usual = join(root, "skills")
    # A list adds to the usual folder, unless it picks among the skills of a whole source.
    is_choice = _listed_skills(entry) or any(is_below(folder, usual) for folder in folders)
    if not folders:
        folders = _skills_right_in(tree, usual) if is_portable else [root, usual]
    elif not (is_whole and is_choice):
        folders.append(usual)
    held = (label for name, label in _OTHER_PARTS.items() if name in tree.children(root))
    parts = tuple(dict.fromkeys(held))
    name = _text(entry, "name") or _text(manifest, "name") or posixpath.basename(root)
    linked = [real for folder in folders for real in _where_links_lead(tree, folder)]
    return Plugin(name, root, (*folders, *linked), marketplace, parts, absent)


def _listed_folder(tree: SourceTree, root: str, path: str) -> str | None:
    return tree.find(join(root, path).removesuffix("/SKILL.md"), FileType.FOLDER)


def _skills_right_in(tree: SourceTree, folder: str) -> list[str]:
    real = tree.find(folder, FileType.FOLDER)
    paths = [join(real, name) for name in tree.children(real)] if real is not None else []
    return [path for path in paths if tree.find(join(path, SKILL_FILE), *FileType)]


def _where_links_lead(tree: SourceTree, folder: str) -> Iterator[str]:
    """The real folders of a folder and of its links.

    A plugin may link to skills that lie elsewhere.
    """
    if real := tree.find(folder, FileType.FOLDER):
        yield real
        for name, file_type in tree.children(real).items():
            if file_type is FileType.LINK and (to := tree.find(join(real, name), FileType.FOLDER)):
                yield to


def _remote_plugin(entry: _Json, source: _Json) -> NestedSource:
    name, kind = _text(entry, "name") or "a plugin", _text(source, "source")
    if kind in _NOT_FETCHED:
        return NestedSource(name, None, _NOT_FETCHED[kind])
    ref = _text(source, "sha") or _text(source, "ref")
    if kind == "archive" and "sha256" in source:
        ref = f"sha256={_text(source, 'sha256').lower()}"
        if not is_digest(ref):
            return NestedSource(name, None, "a plugin whose sha256 is not 64 hex digits")
    add = _add_arguments(
        _text(source, "repo") or _text(source, "url"),
        ref=ref,
        path=_clean(_text(source, "path")),
        skills=tuple(filter(None, map(_clean, _listed_skills(entry)))),
    )
    what = "a plugin in another source" if add else "a plugin whose source is not understood"
    return NestedSource(name, None, what, add)


def _add_arguments(
    url: str, *, ref: str, path: str = "", skills: tuple[str, ...] = ()
) -> tuple[str, ...]:
    url = url_to_repeat(url) if syntax.is_git_url(url) else url
    if github := _GITHUB.fullmatch(url):
        # Only this short form can hold a path.
        words, wanted = [posixpath.join(github[1], path).rstrip("/")], list(skills)
    elif syntax.is_git_url(url) or (os.path.isabs(url) and url.isprintable()):
        words, wanted = [url], [join(path, skill) for skill in skills] or list(filter(None, [path]))
    else:
        return ()
    if syntax.is_ref(ref):
        words += ["--ref", ref]
    return (*words, *(word for folder in wanted for word in ("--skill", f"./{folder}")))


def _beside(address: str, relative: str) -> str:
    """Resolve a submodule's relative URL against its repository's address, as git does."""
    if os.path.isabs(address):
        return os.path.normpath(os.path.join(address, relative))
    host = found[0] if (found := _HOST.match(address)) else ""
    return host + posixpath.normpath(posixpath.join(address.removeprefix(host), relative))


def _plugin_files(tree: SourceTree, root: str) -> tuple[str | None, str | None]:
    """One agent's own manifest, and the file that may be a portable one."""
    own = (tree.find(join(root, file), *REGULAR) for file in _PLUGIN_FILES)
    return next(filter(None, own), None), tree.find(join(root, _PORTABLE_FILE), *REGULAR)


def _read_plugin(
    tree: SourceTree, own: str | None, portable: str | None, faults: list[str]
) -> _Json | None:
    """A plugin's manifest.

    An agent's own wins if it lists skills, which the portable one cannot.
    """
    manifest = _read_json(tree, own, faults) if own else None
    if _listed_skills(manifest or {}) or not _is_portable(tree, portable):
        return manifest
    fields = _read_json(tree, portable, faults)
    return {key: fields.get(key) for key in ("$schema", "name")}


def _is_portable(tree: SourceTree, file: str | None) -> bool:
    return bool(file and _PORTABLE_SCHEMA in _read(tree, file))


def _listed_skills(manifest: _Json) -> list[str]:
    return [path for path in _as_list(manifest.get("skills")) if isinstance(path, str)]


def _clean(path: str) -> str:
    return posixpath.normpath(f"/{path}").lstrip("/")


def _read(tree: SourceTree, path: str) -> str:
    with suppress(PermissionError):
        if (real := tree.find(path, *REGULAR)) and tree.size(real) <= FILE_BYTES:
            return tree.read(real).decode("utf-8-sig", errors="replace")
    return ""


def _read_json(tree: SourceTree, file: str | None, faults: list[str]) -> _Json:
    """A file's object.

    Empty if there is no file, or if it is not JSON; that is added to `faults`.
    """
    try:
        return table(json.loads(_read(tree, file))) if file else {}
    except (ValueError, RecursionError) as error:
        faults.append(f"{file} is ignored, as it is not JSON: {error}")
        return {}


def _as_list(value: object) -> list[object]:
    return value if isinstance(value, list) else [value]


def _text(fields: _Json, key: str) -> str:
    return value if isinstance(value := fields.get(key), str) else ""

"""What other installers have recorded about skills. Their records are only ever read.

`list` reads them too, so this module loads no source and nothing else that is slow.
"""

import os
import re
from collections.abc import Callable, Iterable, Iterator, Mapping
from pathlib import Path
from typing import Any, NamedTuple

from skillctl import fs
from skillctl.agents.shared.copies import AgentCopy, Copy
from skillctl.agents.shared.places import Layer
from skillctl.env import Env
from skillctl.errors import SkillctlError
from skillctl.files.paths import skill_folder
from skillctl.patterns import lazy_regex
from skillctl.settingsfile.files import SettingsFile, Syntax, load_settings
from skillctl.settingsfile.jsonc import items, strings, table
from skillctl.skillfile.names import folder_name
from skillctl.skillfile.skill import Skill
from skillctl.state import syntax
from skillctl.state.lock import LockEntry
from skillctl.web.credentials import public_word, url_to_repeat

NPX = "npx skills"
GH = "gh skill"
APM = "apm"
DOTAGENTS = "dotagents"

_APM_LOCK = "apm.lock.yaml"
_HOSTS = {"github": "https://github.com", "gitlab": "https://gitlab.com"}
_SHORTHAND = lazy_regex(
    r"(?:(?P<prefix>github|gitlab):|(?P<host>[\w-]+(?:\.[\w-]+)+)/)?"
    r"(?P<repository>[A-Za-z0-9][\w-]*/[\w.-]+)(?:/(?P<path>.+))?"
)
_AFTER_AT = lazy_regex(r"(.+/[^@]+)@([^:@]+)")
_DEPLOYED_SKILL = lazy_regex(r"(?:\A|/)skills/([^/]+)")


class ForeignOrigin(NamedTuple):
    """Where another installer says that a skill came from. None of it has been checked."""

    tool: str
    source: str
    """A URL without credentials, a folder, a package, or whatever else the tool wrote."""
    ref: str | None
    path: str | None
    """The skill's folder in the source, or one above it; "." is the source's root."""
    follows_ref: bool = True
    """Whether updates keep to `ref`. If not, it only says which release was installed."""
    version: str | None = None
    """What was installed: a commit, git's id for the folder, or `npx skills`' hash of it."""
    tag: str | None = None
    """The release that `ref` gave, if that is a range."""
    is_site: bool = False


class Record(NamedTuple):
    """One skill that another installer names, or the skills of one source."""

    origin: ForeignOrigin
    name: str | None
    """The skill's folder. Without one, only the source can say which skills are meant."""
    exclude: tuple[str, ...] = ()


class ForeignFile(NamedTuple):
    path: Path
    records: list[Record]
    problem: SkillctlError | None = None
    """Why it could not be read."""


def foreign_files(env: Env, project: Path | None) -> list[ForeignFile]:
    """The other installers' files in a project, or with None the user's.

    A lock comes before its manifest.
    """
    files: list[ForeignFile] = []
    for path, file_syntax, read in _known_files(env, project):
        # apm's lock says which of its manifest's packages hold skills, and at which commit.
        is_covered = read is _apm_manifest and any(
            file.path.name == _APM_LOCK and not file.problem for file in files
        )
        if is_covered or not os.path.lexists(path):
            continue
        try:
            if project:
                fs.require_inside(path, project)
            document = load_settings(SettingsFile(path, file_syntax))
            base = project or (path.parent if path.suffix != ".json" else env.home)
            records = [_with_full_path(env, base, record) for record in read(document)]
        except SkillctlError as error:
            files.append(ForeignFile(path, [], error))
        else:
            files.append(ForeignFile(path, records))
    return files


def files_to_adopt(env: Env, project: Path | None, lock: Mapping[str, LockEntry]) -> list[Path]:
    """The files that name skills, none of which is in the lock.

    If one is, the others may have been removed on purpose.
    """
    sources = {locked.source.removesuffix(".git") for locked in lock.values()}

    def is_locked(record: Record) -> bool:
        if record.name is not None:
            return record.name in lock or folder_name(record.name) in lock
        source = record.origin.source
        return source.removesuffix(".git") in sources or bool(lock and os.path.isabs(source))

    files = foreign_files(env, project)
    return [file.path for file in files if file.records and not any(map(is_locked, file.records))]


def foreign_origin(env: Env, copy: Copy) -> ForeignOrigin | None:
    """Where another installer says that this copy came from."""
    layer, files = copy.place.layer, []
    # Other installers write only to the catalog's folders.
    if layer in (Layer.PROJECT, Layer.USER) and not isinstance(copy, AgentCopy):
        files = foreign_files(env, env.project if layer is Layer.PROJECT else None)
    records = (record for file in files for record in file.records if is_about(record, copy))
    return gh_origin(copy.skill) or next((record.origin for record in records), None)


def is_about(record: Record, copy: Copy) -> bool:
    """Whether a record is about a copy. The names are compared as folder names."""
    return folder_name(record.name or "") == folder_name(os.path.basename(copy.path)) != ""


def gh_origin(skill: Skill) -> ForeignOrigin | None:
    """The origin that `gh skill` has recorded in the skill's own frontmatter."""
    metadata = skill.metadata
    if repository := metadata.get("github-repo"):
        pin, installed = metadata.get("github-pinned"), metadata.get("github-ref", "")
        origin = _origin(GH, repository, pin or installed, metadata.get("github-path"))
        # gh records the release that it chose, and moves on from it unless it is pinned.
        follows_ref = bool(pin) or installed.startswith("refs/heads/")
        return origin._replace(follows_ref=follows_ref, version=metadata.get("github-tree-sha"))
    folder = metadata.get("local-path")
    return _origin(GH, folder, None, ".") if folder else None


_Reader = Callable[[dict[str, Any]], Iterable[Record]]


def _known_files(env: Env, project: Path | None) -> list[tuple[Path, Syntax, _Reader]]:
    if project:
        npx_lock, apm, dotagents = project / "skills-lock.json", project, project
    else:
        apm, dotagents = env.home / ".apm", env.home / ".agents"
        state = env.variables.get("XDG_STATE_HOME")
        npx_lock = (Path(state, "skills") if state else dotagents) / ".skill-lock.json"
    files: list[tuple[Path, Syntax, _Reader]] = [
        (npx_lock, Syntax.JSON, _npx_lock),
        (apm / _APM_LOCK, Syntax.YAML, _apm_lock),
        (apm / "apm.yml", Syntax.YAML, _apm_manifest),
        (dotagents / "agents.toml", Syntax.TOML, _agents_toml),
    ]
    return [*files, (project / "package.json", Syntax.JSON, _package_json)] if project else files


def _npx_lock(document: dict[str, Any]) -> Iterator[Record]:
    # Read the lock of `npx skills`. Another tool's file of the same name has other fields.
    for name, entry in table(document, "skills").items():
        fields = _texts(entry)
        source, kind = fields.get("sourceUrl") or fields.get("source"), fields.get("sourceType")
        if not source or not kind:
            continue
        path = fields.get("skillPath")
        if kind == "well-known":
            source, path = fields.get("sourceBaseUrl") or source, None
        elif kind == "node_modules":
            source, path = f"npm:{source}", None
        elif kind == "local":
            source = _as_folder(source)
        elif kind in _HOSTS and not syntax.is_git_url(source):
            source = f"{_HOSTS[kind]}/{source}"
        origin = _origin(NPX, source, fields.get("ref") or fields.get("pinnedRef"), path)
        version = fields.get("skillFolderHash") or fields.get("computedHash")
        yield Record(origin._replace(version=version, is_site=kind == "well-known"), name)


def _apm_lock(document: dict[str, Any]) -> Iterator[Record]:
    for entry in items(document, "dependencies"):
        fields = _texts(entry)
        if folder := fields.get("local_path"):
            source = _as_folder(folder)
        elif (source := fields.get("repo_url", "")) and not syntax.is_git_url(source):
            source = f"https://{fields.get('host', 'github.com')}/{source}"
        ref = fields.get("constraint") or fields.get("resolved_ref")
        origin = _origin(APM, source, ref, fields.get("virtual_path"))
        origin = origin._replace(
            version=fields.get("resolved_commit"), tag=fields.get("resolved_tag")
        )
        # A package may hold only prompts or instructions.
        if deployed := [*strings(entry, "deployed_files"), *table(entry, "deployed_file_hashes")]:
            found = (_DEPLOYED_SKILL.search(str(path)) for path in deployed)
            names = dict.fromkeys(skill[1] for skill in found if skill)
            yield from (Record(origin, name) for name in names)
        elif source:
            yield from _named(origin, strings(entry, "skill_subset"))


def _apm_manifest(document: dict[str, Any]) -> Iterator[Record]:
    for key in ("dependencies", "devDependencies"):
        for entry in items(document, key, "apm"):
            fields = {"git": entry} if isinstance(entry, str) else _texts(entry)
            if "git" in fields:
                source, _, ref = fields["git"].partition("#")
                origin = _origin(APM, source, fields.get("ref") or ref, fields.get("path"))
                yield from _named(origin, strings(entry, "skills"))
            elif "path" in fields:
                origin = _origin(APM, _as_folder(fields["path"]), None, None)
                yield from _named(origin, strings(entry, "skills"))


def _agents_toml(document: dict[str, Any]) -> Iterator[Record]:
    for entry in items(document, "skills"):
        fields = _texts(entry)
        if not (source := fields.get("source")) or not (name := fields.get("name")):
            continue
        ref = fields.get("ref")
        if source.startswith("path:"):
            source = _as_folder(source.removeprefix("path:"))
        elif at_ref := _AFTER_AT.fullmatch(source := re.sub(r"\Agit:(?!//)", "", source)):
            source, ref = at_ref[1], ref or at_ref[2]
        origin = _origin(DOTAGENTS, source, ref, fields.get("path"))
        yield Record(origin, None if name == "*" else name, tuple(strings(entry, "exclude")))


def _package_json(document: dict[str, Any]) -> Iterator[Record]:
    for entry in items(document, "skills"):
        fields = {"source": entry} if isinstance(entry, str) else _texts(entry)
        if not (text := fields.get("source")):
            continue
        source, _, fragment = text.partition("#")
        ref, _, skill = fragment.partition("@")
        if not source.startswith("npm:") and (at_skill := _AFTER_AT.fullmatch(source)):
            source, skill = at_skill.groups()
        origin = _origin(NPX, source, fields.get("ref") or ref, None)
        yield from _named(origin, [*strings(entry, "skills"), *filter(None, [skill])])


def _named(origin: ForeignOrigin, names: list[str]) -> list[Record]:
    """No name, or `*`, stands for all of the source's skills."""
    if not names or "*" in names:
        return [Record(origin, None)]
    return [Record(origin, name) for name in names]


def _texts(entry: object) -> dict[str, str]:
    return {key: value for key, value in table(entry).items() if isinstance(value, str)}


def _as_folder(path: str) -> str:
    return path if syntax.is_folder_path(path) or path.startswith("~/") else f"./{path}"


def _with_full_path(env: Env, base: Path, record: Record) -> Record:
    source = record.origin.source
    if not (syntax.is_folder_path(source) or source.startswith("~/")):
        return record
    return record._replace(origin=record.origin._replace(source=str(env.expand(source, base))))


def _origin(tool: str, source: str, ref: str | None, path: str | None) -> ForeignOrigin:
    if short := _SHORTHAND.fullmatch(source):
        host = f"https://{short['host']}" if short["host"] else _HOSTS[short["prefix"] or "github"]
        source, path = f"{host}/{short['repository']}", path or short["path"]
    if path is not None:
        path = skill_folder(path) or "."
    if syntax.is_git_url(source) and not source.startswith("npm:"):
        source = url_to_repeat(source)
    elif not syntax.is_folder_path(source):
        source = public_word(source)
    return ForeignOrigin(tool, source, re.sub(r"^refs/(heads|tags)/", "", ref or "") or None, path)

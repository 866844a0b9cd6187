"""The origins that `npx skills` and `gh skill` record. Their records are only ever read."""

import json
import os
import re
from pathlib import Path
from typing import Any, NamedTuple

from skillctl import fs
from skillctl.agents.shared.copies import AgentCopy, Copy
from skillctl.agents.shared.places import Layer
from skillctl.env import Env
from skillctl.errors import SkillctlError
from skillctl.skillfile.names import folder_name
from skillctl.skillfile.skill import Skill
from skillctl.sources.base import skill_folder
from skillctl.state import syntax
from skillctl.web.credentials import public_word, url_to_repeat

NPX = "npx skills"
GH = "gh skill"

_GH_KEY = re.compile(r"github-|local-path$")
_HOSTS = {"github": "https://github.com", "gitlab": "https://gitlab.com"}


class ForeignOrigin(NamedTuple):
    """Where another installer says that a skill came from."""

    tool: str
    source: str
    """A git URL without credentials, a folder, or whatever else the tool wrote."""
    ref: str | None
    path: str | None
    """The skill's folder in the source, where that is recorded; "." is its root."""
    follows_ref: bool = True
    """Whether updates keep to `ref`. If not, it only says which release was installed."""


def foreign_origin(env: Env, copy: Copy) -> ForeignOrigin | None:
    """Where another installer says that this copy came from."""
    try:
        # npx installs only where the catalog looks.
        records = {} if isinstance(copy, AgentCopy) else npx_records(env, copy.place.layer)
    except SkillctlError:
        records = {}
    return origin_among(env, copy, records)


def origin_among(env: Env, copy: Copy, records: dict[str, Any]) -> ForeignOrigin | None:
    """As `foreign_origin`, with `npx_records` read once for many copies."""
    return _from_metadata(copy.skill) or _recorded_by_npx(env, copy, records)


def npx_records(env: Env, layer: Layer) -> dict[str, Any]:
    """The entries of a scope's record, by name."""
    if layer is Layer.PROJECT:
        file = env.require_project() / "skills-lock.json"
    elif layer is not Layer.USER:
        return {}
    elif state := env.variables.get("XDG_STATE_HOME"):
        file = Path(state, "skills", ".skill-lock.json")
    else:
        file = env.home / ".agents" / ".skill-lock.json"
    try:
        document = json.loads(fs.read_text(file) or "{}")
    except (ValueError, RecursionError) as error:
        raise fs.damaged(file, f"it is not valid JSON: {error}") from None
    # Another tool writes a skills-lock.json of a different shape.
    skills = document.get("skills") if isinstance(document, dict) else None
    return skills if isinstance(skills, dict) else {}


def _recorded_by_npx(env: Env, copy: Copy, records: dict[str, Any]) -> ForeignOrigin | None:
    folder = os.path.basename(copy.path)
    entry = records.get(folder)
    if entry is None and folder_name(copy.skill.name) == folder_name(folder):
        entry = records.get(copy.skill.name)
    if not isinstance(entry, dict):
        return None
    fields = {key: value for key, value in entry.items() if isinstance(value, str)}
    source, kind = fields.get("sourceUrl") or fields.get("source"), fields.get("sourceType")
    if not source or not kind:
        return None
    if kind == "local":
        base = env.project if env.project and copy.place.layer is Layer.PROJECT else env.home
        source = str(env.expand(source, base))
    elif kind in _HOSTS and not syntax.is_git_url(source):
        source = f"{_HOSTS[kind]}/{source}"
    ref = fields.get("ref") or fields.get("pinnedRef")
    return _origin(NPX, source, ref, fields.get("skillPath"))


def without_gh_record(skill: Skill) -> tuple[dict[str, Any], str]:
    """A skill's fields and body, apart from what `gh skill` adds when it rewrites the file."""
    fields: dict[str, Any] = skill.fields
    metadata = fields.pop("metadata", None) or {}
    if isinstance(metadata, dict):
        metadata = {key: value for key, value in metadata.items() if not _GH_KEY.match(key)}
    return {**fields, "metadata": metadata}, skill.body.strip()


def _from_metadata(skill: Skill) -> ForeignOrigin | None:
    metadata = skill.metadata
    if repository := metadata.get("github-repo"):
        pin, installed = metadata.get("github-pinned"), metadata.get("github-ref", "")
        origin = _origin(GH, repository, pin or installed, metadata.get("github-path"))
        # gh records the release that it chose, and moves on from it unless it is pinned.
        return origin._replace(follows_ref=bool(pin) or installed.startswith("refs/heads/"))
    folder = metadata.get("local-path")
    return _origin(GH, folder, None, ".") if folder else None


def _origin(tool: str, source: str, ref: str | None, path: str | None) -> ForeignOrigin:
    ref = re.sub(r"^refs/(heads|tags)/", "", ref or "") or None
    folder = None if path is None else skill_folder(path) or "."
    address = url_to_repeat(source) if syntax.is_git_url(source) else public_word(source)
    return ForeignOrigin(tool, address, ref, folder)

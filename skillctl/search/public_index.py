"""Asking the public index. It is undocumented, so nothing in a reply is taken on trust."""

import json
import re
from typing import Any, NamedTuple
from urllib.parse import urlencode

from skillctl.env import Env
from skillctl.errors import SkillctlError
from skillctl.web.credentials import public_url
from skillctl.web.download import download

_BASE = "https://skills.sh"
_MOST_BYTES = 4 * 1024 * 1024
_MOST_SECONDS = 15.0
_REPOSITORY = re.compile(r"[A-Za-z0-9][\w-]*/(?!\.+\Z)[\w.-]+", re.ASCII)
_PLAIN_NAME = re.compile(r"\w[\w .:-]*")
_WITHOUT_IT = "try again later, or search a source with --from SOURCE"


class IndexedSkill(NamedTuple):
    """The index knows no description, path or commit."""

    name: str
    repository: str
    """On GitHub, as owner/repo."""
    installs: int | None


class IndexReply(NamedTuple):
    skills: list[IndexedSkill]
    """In the index's own order."""
    warnings: list[SkillctlError]


def search_index(env: Env, query: str, limit: int, seconds: float) -> IndexReply:
    base = (env.variables.get("SKILLCTL_SEARCH_URL", "").strip() or _BASE).rstrip("/")
    url = f"{base}/api/search?{urlencode({'q': query, 'limit': limit}, errors='replace')}"
    try:
        reply = download(url, most_bytes=_MOST_BYTES, seconds=min(seconds, _MOST_SECONDS))
    except SkillctlError as error:
        hint = _WITHOUT_IT if error.code in ("not-found", "no-access") else error.hint
        raise SkillctlError(error.code, f"the search failed: {error.message}", hint) from None
    entries = _entries(reply.data)
    skills = [skill for entry in entries or () if (skill := _usable(entry))]
    if entries is None or (entries and not skills):
        message = f"the search failed: {public_url(url)} gave no list of skills that can be added"
        raise SkillctlError("bad-reply", message, _WITHOUT_IT)
    if len(skills) == len(entries):
        return IndexReply(skills, [])
    message = (
        f"left out {len(entries) - len(skills):,} of the index's results, "
        "for want of a usable name or GitHub repository"
    )
    return IndexReply(skills, [SkillctlError("bad-reply", message)])


def _entries(data: bytes) -> list[Any] | None:
    try:
        entries = json.loads(data)["skills"]
    except (ValueError, LookupError, TypeError, RecursionError):
        return None
    return entries if isinstance(entries, list) else None


def _usable(entry: Any) -> IndexedSkill | None:
    """The entry, if its name and source are safe in a command: not an option, a path or a glob."""
    if not isinstance(entry, dict):
        return None
    source, installs = entry.get("source"), entry.get("installs")
    texts = [entry[key] for key in ("name", "skillId", "id") if isinstance(entry.get(key), str)]
    names = (text.removeprefix(f"{source}/") for text in texts)
    name = next(filter(_PLAIN_NAME.fullmatch, names), None)
    if not (name and isinstance(source, str) and _REPOSITORY.fullmatch(source)):
        return None
    return IndexedSkill(name, source, installs if type(installs) is int else None)

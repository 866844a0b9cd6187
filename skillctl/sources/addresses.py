"""Whether a policy's pattern covers an address, in whichever way either is spelled."""

import os
import re
from collections.abc import Iterable
from pathlib import Path
from typing import NamedTuple
from urllib.parse import unquote

from skillctl import fs
from skillctl.env import Env
from skillctl.state import syntax

_HOST = r"(?P<host>[\w.*-]+|\[[0-9a-f:.]+\])"
# git decodes an ssh address before it splits it, so an odd login could hide another host.
_SSH_LOGIN = r"(?:[\w.+~-]+@)?"
_URLS = [
    re.compile(form, re.ASCII | re.I)
    for form in (
        rf"https?://(?:[^/?#\\]*@)?{_HOST}(?::0*(?P<port>\d*))?(?P<path>/[^?#]*|)(?:[?#].*)?",
        rf"(?:ssh|git)://{_SSH_LOGIN}{_HOST}(?::\d*)?(?P<path>/.*|)",
        rf"{_SSH_LOGIN}{_HOST}:(?!//)(?P<path>.+)",
    )
]
_GITHUB = re.compile(
    r"\A(?:(?:codeload|ssh)\.github\.com|raw\.githubusercontent\.com|api\.github\.com/repos)/"
)
_PACKAGE = re.compile(r"(npm|pypi):([\w@./*-]+)", re.I)
_STARTS_WITH_HOST = re.compile(r"(?:[\w*-]*\.[\w.*-]+|localhost|\[.*\])(?::\d+)?(?:/|\Z)")
_SHORTHAND = re.compile(r"[\w*-]+/[\w./*-]+")
_ABBREVIATIONS = {"github": "github.com", "gitlab": "gitlab.com"}


class Address(NamedTuple):
    kind: str
    """`server`, `path`, `npm` or `pypi`."""
    parts: tuple[str, ...]
    """A server's host comes first. In a pattern, `*` stands for any text within one part."""
    port: str = ""

    def covers(self, other: "Address") -> bool:
        """Whether this pattern covers an address: any path below it, and any port unless it names
        one.
        """
        if self.kind != other.kind or self.port not in ("", other.port):
            return False
        patterns = (".*".join(map(re.escape, part.split("*"))) for part in self.parts)
        return len(self.parts) <= len(other.parts) and all(map(re.fullmatch, patterns, other.parts))


def readings(address: str) -> list[Address]:
    """Each place that a source's address may lead to. Empty if that cannot be known."""
    if syntax.is_folder_path(address):
        return [_on_disk(fs.real_path(address))]
    if address.startswith("file://"):
        return [_on_disk(fs.real_path(_path_of_url(address)))]
    if package := _PACKAGE.fullmatch(address):
        return [_package(*package.groups())]
    return _on_server(address)


def parse_pattern(env: Env, text: str) -> Address | None:
    """An item of `policy.sources`; None if it is no address. A relative path is the project's."""
    if text.startswith("file://"):
        text = _path_of_url(text)
    if syntax.is_folder_path(text) or text.startswith("~"):
        path = env.expand(text, env.project or env.config_dir)
        fixed = next(folder for folder in (path, *path.parents) if "*" not in str(folder))
        return _on_disk(fs.real_path(fixed) / path.relative_to(fixed))
    if package := _PACKAGE.fullmatch(text):
        return _package(*package.groups())
    prefix, _, rest = text.partition(":")
    if prefix in _ABBREVIATIONS:
        text = f"https://{_ABBREVIATIONS[prefix]}/{rest}"
    elif _STARTS_WITH_HOST.match(text):
        text = f"https://{text}"
    elif _SHORTHAND.fullmatch(text):
        text = f"https://github.com/{text}"
    # A site's index stands for the site, whose downloads lie beside it.
    found = [] if re.search(r"[\s?#]", text) else _on_server(text.partition("/.well-known/")[0])
    return found[0] if found else None


def _on_disk(path: Path) -> Address:
    return Address("path", tuple(map(os.path.normcase, path.parts)))


def _path_of_url(url: str) -> str:
    from urllib.request import url2pathname  # Slow to load.

    return url2pathname(url.removeprefix("file://").removeprefix("localhost"))


def _package(kind: str, name: str) -> Address:
    kind = kind.lower()
    name = re.sub(r"[-_.]+", "-", name) if kind == "pypi" else name
    return Address(kind, tuple(name.lower().split("/")))


def _on_server(url: str) -> list[Address]:
    """Servers differ on an escaped slash or dot, so the path is read strictly and loosely."""
    if not (found := next(filter(None, (form.fullmatch(url) for form in _URLS)), None)):
        return []
    host = found["host"].lower().removesuffix(".").removeprefix("www.")
    port = found.groupdict().get("port") or ""
    strict = map(unquote, _without_dots(found["path"].split("/")))
    loose = _without_dots(filter(None, re.split(r"(?:;[^/\\]*)?[/\\]", _decoded(found["path"]))))

    def address(path: Iterable[str]) -> Address:
        text = "/".join([host, *(part.replace("/", "%2f") for part in path if part)])
        # Only ASCII is folded, or the Kelvin sign would pass for a k.
        text = re.sub("[A-Z]", lambda letter: letter[0].lower(), text)
        first, *rest = _GITHUB.sub("github.com/", text).split("/")
        parts = (first, *(part.removesuffix(".git") for part in rest))
        return Address("server", parts, "" if port in ("80", "443") else port)

    return [address(strict), address(loose)]


def _decoded(path: str) -> str:
    while (plain := unquote(path)) != path:
        path = plain
    return path


def _without_dots(parts: Iterable[str]) -> list[str]:
    kept: list[str] = []
    for part in parts:
        if part == "..":
            del kept[-1:]
        elif part != ".":
            kept.append(part)
    return kept

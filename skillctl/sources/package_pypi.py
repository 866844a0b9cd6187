"""The packages in a project's Python environment, read from their metadata alone."""

import csv
import json
import os
import re
from base64 import urlsafe_b64encode
from collections.abc import Iterator
from contextlib import suppress
from functools import cached_property
from hashlib import sha256
from importlib.metadata import Distribution, distributions
from pathlib import Path
from typing import Any
from urllib.parse import urlsplit
from urllib.request import url2pathname

from packaging.requirements import InvalidRequirement, Requirement
from packaging.utils import canonicalize_name

from skillctl import fs, limits
from skillctl.settingsfile.files import SettingsFile, Syntax, load_settings
from skillctl.settingsfile.jsonc import member, strings, table
from skillctl.shell import command_line
from skillctl.skillfile import SKILL_FILE
from skillctl.sources.package import Ecosystem, Package, skills_in, version_in
from skillctl.state import syntax
from skillctl.words import listed

_MANIFEST = "pyproject.toml"
_SKILL = re.compile(rf"((?:.+/)?\.agents/skills/[^/]+)/{re.escape(SKILL_FILE)}")
_SITE_PACKAGES = ("lib/*/site-packages", "lib64/*/site-packages", "Lib/site-packages")
_ADD_BY_LOCK_FILE = {"uv.lock": "uv add", "poetry.lock": "poetry add", "pdm.lock": "pdm add"}


class PythonPackages(Ecosystem):
    manifests = f"{_MANIFEST} or requirements*.txt"
    skill_places = "PACKAGE/.agents/skills/"

    @cached_property
    def _members(self) -> list[Path]:
        """The folders whose dependencies are the project's."""
        own = _pyproject(self.project)
        workspace = table(own, "tool", "uv", "workspace")
        patterns = strings(workspace, "members") + [f"!{p}" for p in strings(workspace, "exclude")]
        # A project with no manifest at its root keeps its code in a folder such as `backend`.
        members = self.workspaces(patterns if own else ["*"], _MANIFEST)
        return [self.project, *members, *self.folders_here()]

    @cached_property
    def _environments(self) -> list[Path]:
        """The project's environments, else the active one, which may belong to another project."""

        def named(*variables: str) -> list[Path]:
            values = filter(None, map(self.env.variables.get, variables))
            return [self.env.expand(value, self.project) for value in values]

        def first_of(*folders: Path) -> list[Path]:
            return [folder for folder in folders if _site_packages(folder)][:1]

        main = first_of(
            *named("UV_PROJECT_ENVIRONMENT"), self.project / ".venv", self.project / "venv"
        )
        folders = [*self._members, *self.workspaces(["*"], ".venv")]
        inner = [
            environment
            for folder in folders
            if folder != self.project
            for environment in first_of(folder / ".venv", folder / "venv")
        ]
        active = [] if main else first_of(*named("VIRTUAL_ENV", "CONDA_PREFIX"))
        return list(dict.fromkeys([*main, *inner, *active]))

    def installed(self, name: str) -> Iterator[Package]:
        for site in (site for folder in self._environments for site in _site_packages(folder)):
            for found in distributions(name=name, path=[str(site)]):
                try:
                    if found.read_text("METADATA"):  # A broken uninstall leaves an empty folder.
                        yield _package(name, found, site)
                except (ValueError, csv.Error) as error:
                    why = f"the metadata of {name} is damaged: {error}"
                    raise fs.damaged(site, why, f"install {name} again") from None

    def dependencies(self) -> set[str]:
        names: set[str] = set()
        for line in (line for folder in self._members for line in _requirements(folder)):
            with suppress(InvalidRequirement):  # An option, a path or a URL names no package.
                names.add(canonicalize_name(Requirement(line).name))
        return names

    def where(self) -> str:
        if not self._environments:
            return "here: the project has no .venv, and no environment is active"
        return f"in {listed([self.env.shorten(folder) for folder in self._environments])}"

    def install_hint(self, name: str, version: str | None) -> str:
        adds = (add for file, add in _ADD_BY_LOCK_FILE.items() if (self.project / file).exists())
        wanted = command_line(f"{name}=={version}" if version else name)
        return f"install the project's dependencies, or run `{next(adds, 'pip install')} {wanted}`"


def _site_packages(environment: Path) -> list[Path]:
    found = (site for pattern in _SITE_PACKAGES for site in sorted(environment.glob(pattern)))
    return list(dict.fromkeys(map(fs.real_path, found)))


def _package(name: str, found: Distribution, site: Path) -> Package:
    # Read RECORD directly, since `Distribution.files` would look at every file on the disk.
    rows = csv.reader((found.read_text("RECORD") or "").splitlines())
    files = {row[0]: row[1] for row in rows if row[1:] and ".agents/skills/" in row[0]}
    paths = (skill[1] for file in files if (skill := _SKILL.fullmatch(file)))
    skills = skills_in(site, filter(syntax.is_contained, paths))
    checkout = _editable_folder(found)
    for root in (checkout / "src", checkout) if checkout else ():
        skills = skills or skills_in(root, _skills_of_modules(root))
    linked = frozenset(site / file for file in files if _is_link_to(site / file, files[file]))
    return Package(name, version_in(found.metadata.json.get("version")), skills, checkout, linked)


def _is_link_to(path: Path, recorded_hash: str) -> bool:
    """Whether a link leads to a file with the recorded hash. uv can install each file as a link."""
    if not (os.path.islink(path) and os.path.isfile(path)):
        return False
    if path.stat().st_size > limits.SKILL_BYTES:
        return False
    digest = urlsafe_b64encode(sha256(path.read_bytes()).digest()).decode().rstrip("=")
    return recorded_hash == f"sha256={digest}"


def _editable_folder(found: Distribution) -> Path | None:
    origin = json.loads(found.read_text("direct_url.json") or "{}")
    url = member(origin, "url")
    if member(origin, "dir_info", "editable") and isinstance(url, str) and url.startswith("file:"):
        return Path(url2pathname(urlsplit(url).path))
    return None


def _skills_of_modules(root: Path) -> Iterator[str]:
    """The skills inside a checkout's modules.

    Its own `.agents/skills` is not part of the package.
    """
    for modules in ("*", "*/*"):
        for folder in root.glob(f"{modules}/.agents/skills/*"):
            path = folder.relative_to(root)
            if all(part.isidentifier() for part in path.parts[:-3]):
                yield path.as_posix()


def _pyproject(folder: Path) -> dict[str, Any]:
    return load_settings(SettingsFile(folder / _MANIFEST, Syntax.TOML))


def _requirements(folder: Path) -> Iterator[str]:
    document = _pyproject(folder)
    yield from strings(document, "project", "dependencies")
    yield from strings(document, "tool", "uv", "dev-dependencies")
    extras = table(document, "project", "optional-dependencies")
    for groups in (extras, table(document, "dependency-groups")):
        for group in groups:
            yield from strings(groups, group)
    poetry = table(document, "tool", "poetry")
    for section in (poetry, *table(poetry, "group").values()):
        yield from table(section, "dependencies").keys() - {"python"}
    # Beside a list of direct dependencies, a requirements.txt is compiled and names all the others.
    if not (strings(document, "project", "dependencies") or table(poetry, "dependencies")):
        files = sorted(folder.glob("requirements*.in")) or sorted(folder.glob("requirements*.txt"))
        for file in filter(os.path.isfile, files):
            for line in (fs.read_text(file) or "").splitlines():
                yield re.split(r"\s[#\\]|\s--", line)[0].strip()

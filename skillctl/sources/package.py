"""A package that the project has installed, as a source. Nothing is downloaded, imported or run."""

import os
import re
from abc import ABC, abstractmethod
from collections.abc import Iterable, Iterator, Mapping
from contextlib import contextmanager
from dataclasses import dataclass, replace
from pathlib import Path
from typing import ClassVar, NamedTuple

from skillctl import fs
from skillctl.env import Env
from skillctl.errors import USAGE, SkillctlError
from skillctl.files.paths import is_below, join, steps_to
from skillctl.files.walk import is_generated
from skillctl.shell import Hint, skillctl_command
from skillctl.skillfile import SKILL_FILE
from skillctl.sources.base import Fetcher, FileType, Source, SourceTree, Unpinned
from skillctl.sources.folder import type_on_disk
from skillctl.state import syntax
from skillctl.state.lock import LockEntry
from skillctl.web.credentials import public_word

EVERY = "*"
"""In place of a name, it stands for all the project's direct dependencies."""


class Package(NamedTuple):
    """One installed package."""

    name: str
    version: str | None
    skills: Mapping[str, Path]
    """The real folder of each skill, by its path in the package."""
    checkout: Path | None
    """The package's folder if it is a working copy, as with an editable install or a workspace."""
    linked_files: frozenset[Path] = frozenset()
    """Its own files that an installer made as links into a cache."""


class Ecosystem(ABC):
    """How one language's tools install packages for a project."""

    manifests: ClassVar[str]
    """The files that name dependencies, for a message."""
    skill_places: ClassVar[str]
    """Where a package keeps skills, for a message."""

    def __init__(self, env: Env) -> None:
        self.env = env
        self.project = env.require_project()

    @abstractmethod
    def installed(self, name: str) -> Iterator[Package]:
        """Each copy of a package, the project's main one first."""

    @abstractmethod
    def dependencies(self) -> set[str]:
        """The names of the direct dependencies of the project and of its workspaces."""

    @abstractmethod
    def where(self) -> str:
        """Where packages were looked for, as words that follow "is not installed"."""

    @abstractmethod
    def install_hint(self, name: str, version: str | None) -> str: ...

    def absent_error(self, name: str, version: str | None = None) -> SkillctlError:
        wanted = f"{name} {version}" if version else name
        message = f"the package {wanted} is not installed {self.where()}"
        return SkillctlError("package-not-installed", message, self.install_hint(name, version))

    def workspaces(self, patterns: Iterable[str], manifest: str) -> list[Path]:
        """The project's folders that have a manifest and match. A leading `!` takes folders out."""
        found: set[Path] = set()
        for pattern in patterns:
            inner = re.sub(r"\A!?(?:\./)?|/\Z", "", pattern)
            if not syntax.is_contained(inner) or re.search(r"[^/]\*\*|\*\*[^/]|:", inner):
                continue
            folders = {file.parent for file in self.project.glob(f"{inner}/{manifest}")}
            found = found - folders if pattern.startswith("!") else found | folders
        return sorted(
            folder
            for folder in found
            if "node_modules" not in folder.relative_to(self.project).parts
        )

    def folders_here(self) -> list[Path]:
        """The project's root, and each folder from there down to the current one."""
        folders = reversed([self.env.cwd, *self.env.cwd.parents])
        return [folder for folder in folders if folder.is_relative_to(self.project)]


def skills_in(root: Path, paths: Iterable[str]) -> dict[str, Path]:
    """The real folders of the paths that are skills and do not lead out of the package."""
    root = fs.real_path(root)
    folders = {path: fs.real_path(root / path) for path in sorted(paths)}
    return {
        path: folder
        for path, folder in folders.items()
        if folder.is_relative_to(root) and os.path.lexists(folder / SKILL_FILE)
    }


def version_in(value: object) -> str | None:
    """The value if it is a version. A package in a workspace may have none."""
    return value if isinstance(value, str) and syntax.is_package_version(value) else None


@dataclass(frozen=True)
class PackageSource(Source):
    version: str | None = None
    """The locked version, where that one is wanted."""

    is_for_projects: ClassVar[bool] = True

    @classmethod
    def from_typed(cls, env: Env, typed: str) -> Source | None:
        """`pypi:NAME` or `npm:NAME`."""
        prefix, colon, name = typed.partition(":")
        prefix = prefix.lower()
        if not colon or prefix not in ("pypi", "npm") or os.path.exists(env.cwd / typed):
            return None
        if name == EVERY or syntax.is_package(f"{prefix}:{name}"):
            return cls(_address(prefix, name))
        plain = prefix + colon + re.split(r"(?<=.)[@=<>~!#\[ ]", name)[0]
        hint = f"give {prefix}:NAME; for an ssh host called {prefix}, give ssh://{prefix}/PATH"
        if syntax.is_package(plain):
            hint = f"give {plain}, which takes the installed version; --skill picks a skill"
        raise SkillctlError("bad-source", f"{public_word(typed)} is not a package's name", hint)

    @classmethod
    def recognizes(cls, locked: LockEntry) -> bool:
        return locked.is_package

    @classmethod
    def from_record(cls, recorded: str, ref: str | None, base: Path) -> Source:
        return cls(_address(*recorded.split(":", 1)))

    @classmethod
    def at_locked_version(cls, locked: LockEntry) -> Source:
        return cls(_address(*locked.source.split(":", 1)), version=locked.version)

    def recorded_address(self, project: Path | None) -> str:
        if project is None:
            message = f"{self} is read from a project's packages, so it cannot be a global source"
            raise SkillctlError(USAGE, message, "use --project")
        return self.address

    def why_unpinned(self, env: Env) -> Unpinned | None:
        return None  # The project's package manager pins its version.

    def with_ref(self, ref: str) -> Source:
        hint = "leave the ref out; install the version that you want, and update follows it"
        raise SkillctlError("bad-source", f"{self} is a package, so it has no ref {ref}", hint)

    def includes(self, other: Source) -> bool:
        is_alike = isinstance(other, PackageSource) and other.prefix == self.prefix
        return is_alike and self.package == EVERY

    @contextmanager
    def _open(self, fetcher: Fetcher) -> Iterator[SourceTree]:
        ecosystem = self._ecosystem(fetcher.env)
        if self.package == EVERY:
            yield self._direct_dependencies(ecosystem)
            return
        yield PackageTree(self, ecosystem, {"": self._installed(ecosystem)})

    def path_read(self, env: Env) -> Path | None:
        return self._installed(self._ecosystem(env)).checkout

    def _installed(self, ecosystem: Ecosystem) -> Package:
        if copies := list(ecosystem.installed(self.package)):
            locked = (copy for copy in copies if self.version and copy.version == self.version)
            return next(locked, copies[0])
        raise ecosystem.absent_error(self.package, self.version)

    def _direct_dependencies(self, ecosystem: Ecosystem) -> "PackageTree":
        if not (names := sorted(ecosystem.dependencies())):
            message = f"this project names no dependency in {ecosystem.manifests}"
            raise SkillctlError("not-found", message, f"name a package, as {self.prefix}:NAME")
        found = {name: one for name in names if (one := next(ecosystem.installed(name), None))}
        if not found:
            message = f"none of this project's dependencies is installed {ecosystem.where()}"
            raise SkillctlError("package-not-installed", message, "install them, and try again")
        return PackageTree(self, ecosystem, found, absent=set(names) - found.keys())

    def _ecosystem(self, env: Env) -> Ecosystem:
        # The ecosystem for the prefix. It is imported late, since PyPI's needs slow libraries.
        if env.project is None:
            message = f"{self} is read from a project's packages, and there is no project here"
            raise SkillctlError("no-project", message, "run this inside the project")
        if self.prefix == "npm":
            from skillctl.sources.package_npm import NodePackages

            return NodePackages(env)
        from skillctl.sources.package_pypi import PythonPackages

        return PythonPackages(env)

    @property
    def prefix(self) -> str:
        return self.address.partition(":")[0]

    @property
    def package(self) -> str:
        return self.address.partition(":")[2]


def _address(prefix: str, name: str) -> str:
    if prefix == "pypi":
        from packaging.utils import canonicalize_name

        name = canonicalize_name(name)
    return f"{prefix}:{name}"


class PackageTree(SourceTree):
    """The skills of packages, and none of their other files.

    One package lies at the root. Several lie each in a folder with the package's name.
    """

    noun = "the package's skills"
    source: PackageSource

    def __init__(
        self,
        source: PackageSource,
        ecosystem: Ecosystem,
        packages: Mapping[str, Package],
        absent: Iterable[str] = (),
    ) -> None:
        self.source = source
        self._ecosystem = ecosystem
        self._packages = packages
        self._absent = absent
        self._skills = {
            join(root, path) if path else root: folder
            for root, package in packages.items()
            for path, folder in package.skills.items()
        }
        self._listed: dict[str, Mapping[str, FileType]] = {}
        self.version = packages[""].version if "" in packages else None

    @property
    def may_hold_private_files(self) -> bool:
        return True

    def children(self, folder: str) -> Mapping[str, FileType]:
        if folder not in self._listed:
            self._listed[folder] = self._list(folder)
        return self._listed[folder]

    def _list(self, folder: str) -> dict[str, FileType]:
        if not any(is_below(folder, skill) for skill in self._skills):
            steps = (step.rpartition("/") for skill in self._skills for step in steps_to(skill))
            return {name: FileType.FOLDER for parent, _, name in steps if parent == folder}
        linked = self._package_of(folder)[1].linked_files
        with os.scandir(self._file(folder)) as entries:
            return {
                entry.name: type_on_disk(entry, follow=Path(entry.path) in linked)
                for entry in entries
                # An installer adds dependencies and bytecode, which differ between machines.
                if entry.name not in (".git", "node_modules") and not is_generated(entry.name)
            }

    def link_target(self, path: str) -> str:
        target = fs.real_path(self._file(path))
        for skill, folder in self._skills.items():
            if target.is_relative_to(folder):
                return "../" * path.count("/") + join(skill, target.relative_to(folder).as_posix())
        return "/"

    def size(self, path: str) -> int:
        return self._file(path).stat().st_size

    def read(self, path: str) -> bytes:
        return self._file(path).read_bytes()

    def on_disk(self, folder: str) -> Path | None:
        return self._skills.get(folder)

    def working_copy(self, folder: str) -> Path | None:
        """None unless the package is a checkout: the project's ignore rules do not apply to what a
        package has published.
        """
        is_own = folder in self._skills and self._package_of(folder)[1].checkout
        return self.on_disk(folder) if is_own else None

    def as_locked(self, entry: LockEntry) -> LockEntry:
        root, package = self._package_of(entry.path)
        source = f"{self.source.prefix}:{package.name}"
        return replace(
            entry, source=source, path=_inside(entry.path, root), version=package.version
        )

    def path_of(self, locked: LockEntry) -> str:
        if self.source.package != EVERY:
            return locked.path
        return f"{locked.source.partition(':')[2]}/{locked.path}".removesuffix("/.")

    def download_failure(self, folder: str) -> SkillctlError | None:
        """The error if a skill's package is absent or at another version.

        Without it, the skill would count as removed.
        """
        if absent := next((name for name in self._absent if is_below(folder, name)), None):
            return self._ecosystem.absent_error(absent)
        return (
            None
            if self.find(folder, FileType.FOLDER) is not None and self._skills
            else self.other_version_error()
        )

    def other_version_error(self) -> SkillctlError | None:
        name, locked = self.source.package, self.source.version
        if locked in (None, self.version):
            return None
        message = f"the lock has {name} {locked}, but {self.version or 'another'} is installed"
        update = skillctl_command("update", self.source.address, flags=("--project",))
        install = self._ecosystem.install_hint(name, locked)
        hint = Hint(install, "; or ", update, " follows the installed version")
        return SkillctlError("package-version", message, hint)

    @property
    def no_skills_hint(self) -> str:
        return f"a package keeps its skills in {self._ecosystem.skill_places}"

    def _package_of(self, path: str) -> tuple[str, Package]:
        return next(item for item in self._packages.items() if is_below(path, item[0]))

    def _file(self, path: str) -> Path:
        skill = next(skill for skill in self._skills if is_below(path, skill))
        return self._skills[skill] / _inside(path, skill)


def _inside(path: str, folder: str) -> str:
    return path.removeprefix(folder).lstrip("/") or "."

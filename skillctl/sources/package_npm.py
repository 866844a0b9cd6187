"""The packages in a project's `node_modules`, as npm, pnpm, Yarn and Bun lay them out."""

import os
from collections.abc import Iterator
from functools import cached_property
from pathlib import Path

from skillctl import fs
from skillctl.settingsfile.files import SettingsFile, Syntax, load_settings
from skillctl.settingsfile.jsonc import read_object, strings, table
from skillctl.sources.package import Ecosystem, Package, skills_in, version_in
from skillctl.state import syntax

_MANIFEST = "package.json"
_SKILL_FOLDERS = ("skills", "dist/skills", ".agents/skills")
_DEPENDENCY_KEYS = ("dependencies", "devDependencies", "optionalDependencies")
_ADD_BY_LOCK_FILE = {"pnpm-lock.yaml": "pnpm add", "yarn.lock": "yarn add", "bun.lock": "bun add"}


class NodePackages(Ecosystem):
    manifests = _MANIFEST
    skill_places = "its root, skills/, dist/skills/ or .agents/skills/"

    @cached_property
    def _members(self) -> list[Path]:
        """The folders whose dependencies are the project's."""
        own = read_object(self.project / _MANIFEST)
        pnpm = load_settings(SettingsFile(self.project / "pnpm-workspace.yaml", Syntax.YAML))
        patterns = [
            *strings(own, "workspaces"),
            *strings(own, "workspaces", "packages"),
            *strings(pnpm, "packages"),
        ]
        # A project with no manifest at its root keeps its code in a folder such as `frontend`.
        members = self.workspaces(patterns if own or pnpm else ["*"], _MANIFEST)
        return [self.project, *members, *self.folders_here()]

    @cached_property
    def _modules(self) -> list[Path]:
        folders = dict.fromkeys([*self._members, *self.workspaces(["*"], _MANIFEST)])
        return [path for folder in folders if os.path.isdir(path := folder / "node_modules")]

    def installed(self, name: str) -> Iterator[Package]:
        for modules in self._modules:
            # pnpm, workspaces and `npm link` put a link here.
            root = fs.real_path(modules / name)
            if not os.path.isfile(root / _MANIFEST):
                continue
            version = version_in(read_object(root / _MANIFEST).get("version"))
            checkout = None if "node_modules" in root.parts[-3:] else root
            skills = (skill for folder in _SKILL_FOLDERS for skill in root.glob(f"{folder}/*"))
            paths = (skill.relative_to(root).as_posix() for skill in skills)
            yield Package(name, version, skills_in(root, ["", *paths]), checkout)

    def dependencies(self) -> set[str]:
        manifests = [read_object(folder / _MANIFEST) for folder in self._members]
        names = {name for one in manifests for key in _DEPENDENCY_KEYS for name in table(one, key)}
        return {name for name in names if syntax.is_package(f"npm:{name}")}

    def where(self) -> str:
        return "in this project's node_modules"

    def install_hint(self, name: str, version: str | None) -> str:
        if os.path.exists(self.project / ".pnp.cjs"):
            return "Yarn's Plug'n'Play makes no node_modules; set nodeLinker: node-modules"
        adds = (add for file, add in _ADD_BY_LOCK_FILE.items() if (self.project / file).exists())
        wanted = f"{name}@{version}" if version else name
        return f"install the project's dependencies, or run `{next(adds, 'npm install')} {wanted}`"

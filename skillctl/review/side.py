"""One side of a review: the project's files, as a fresh clone would have them."""

import os
import shutil
from collections.abc import Iterator, Mapping
from contextlib import ExitStack
from dataclasses import dataclass, field, replace
from functools import cached_property
from itertools import pairwise
from pathlib import Path

from skillctl import fs
from skillctl.catalog.revision import LINK, SUBMODULE, Revision
from skillctl.catalog.scan import holds_fixtures
from skillctl.changes.preview import temporary_skill
from skillctl.config import Config, config_file, load_config, read_policy_table
from skillctl.env import Env
from skillctl.errors import SkillctlError, from_os_error
from skillctl.files.content import FileContent, digest
from skillctl.files.line_ends import with_lf
from skillctl.files.paths import is_below
from skillctl.files.walk import read_regular
from skillctl.install.fetch import FetchedSkill, FetchFailure, fetch_all, locked_location
from skillctl.install.patches.merge import with_locked_patch
from skillctl.skillfile import SKILL_FILE
from skillctl.sources import Fetcher, recorded_source
from skillctl.sources.contents import SkillContents
from skillctl.state.lock import LockEntry
from skillctl.state.scopes import Choices, Scope, load_choices
from skillctl.state.target import Target

_STAND_IN = "---\nname: {name}\ndescription: Its text is not known.\n---\nUnknown.\n"
_OUTSIDE = "its source is a folder or a file outside the project"


@dataclass(frozen=True)
class OnlyLocked:
    """A skill that the lock has and git does not."""

    folder: Path
    """Where an agent's view reads it from."""
    contents: SkillContents | None = None
    """None unless it was fetched."""
    is_stand_in: bool = False
    """Whether the folder holds only its name, which is enough to tell who would load it."""
    why_unknown: str | None = None


@dataclass
class Side:
    revision: Revision
    real_env: Env
    stack: ExitStack
    """It keeps the sources and the temporary folders open."""
    is_base: bool
    only_locked: dict[str, OnlyLocked] = field(default_factory=dict)
    not_counted: set[str] = field(default_factory=set)
    """The locked skills that its totals leave out, besides the stand-ins."""
    problems: list[str] = field(default_factory=list)

    @property
    def root(self) -> Path:
        return self.revision.root

    @cached_property
    def env(self) -> Env:
        """A machine with an empty home folder, so that every reviewer gets the same answer."""
        home = self.root / ".git" / "home"
        env = replace(self.revision.snapshot().env, home=home, variables={})
        self._fill_stubs_of_files()
        return replace(env, config_dir=home, state_dir=home, data_dir=home)

    def _fill_stubs_of_files(self) -> None:
        revision = self.revision
        for stub in revision.stubs:
            if os.path.isfile(real := revision.real(stub)):
                shutil.copy(real, stub)

    @cached_property
    def target(self) -> Target:
        return Target(self.env, Scope.PROJECT)

    @cached_property
    def lock(self) -> Mapping[str, LockEntry]:
        try:
            return self.target.read_lock()
        except SkillctlError as error:
            self._note_damage(error)
            return {}

    @cached_property
    def config(self) -> Config:
        try:
            return load_config(self.env)
        except SkillctlError as error:
            self._note_damage(error)
            return Config()

    @cached_property
    def policy(self) -> dict[str, bool | list[str]]:
        """The rules that the project's own `[policy]` sets."""
        try:
            table = read_policy_table(config_file(self.env, self.env.project))
        except SkillctlError as error:
            self._note_damage(error)
            return {}
        if table is None:
            return {}
        lists = {"sources": table.sources, "own": table.own}
        rules = {key: sorted(set(words)) for key, words in lists.items() if words is not None}
        return {**rules, "pinned": True} if table.pinned else {**rules}

    @cached_property
    def choices(self) -> Choices:
        try:
            return load_choices(self.env)
        except SkillctlError as error:
            self._note_damage(error)
            return Choices((), {}, trusted=False)

    def _note_damage(self, error: SkillctlError) -> None:
        """A change that repairs a damaged file must still get its review."""
        if not self.is_base:
            raise SkillctlError(error.code, self.public(error.message), error.hint)
        self.note(error.message)

    def note(self, problem: str) -> None:
        self.problems.append(self.public(problem))

    def public(self, message: str) -> str:
        """The message without the paths of this machine."""
        env = self.real_env
        for folder, short in ((self.root, "."), (env.require_project(), "."), (env.home, "~")):
            if folder != folder.parent:
                message = message.replace(str(folder), short)
        return message

    def relative(self, real: str | Path) -> str:
        return "/".join(Path(real).relative_to(self.root).parts)

    def committed_skills(self) -> Iterator[str]:
        """The folders with a SKILL.md, but for test data and other people's packages."""
        for folder in self.revision.skill_folders:
            names = folder.split("/")[:-2]
            is_data = any(holds_fixtures(*pair) for pair in pairwise(["", *names]))
            is_skill = os.path.isfile(self.root / folder / SKILL_FILE)
            if is_skill and not is_data and "node_modules" not in names:
                yield folder.removesuffix("/")

    def unreadable(self) -> dict[str, str]:
        """The submodules and dead links among the skills, each with what it points to."""
        files, real = self.revision.files, self.revision.real
        near = [
            path
            for path in files
            if files[path].mode in (LINK, SUBMODULE) and "skill" in path.lower()
        ]
        links = (path for path in near if not os.path.exists(real(self.root / path)))
        found = {path: digest(text) for path, text in self.revision.read(links)}
        installed = {real(self.target.folder) / name for name in self.lock}
        return {
            path: found.get(path, files[path].id)
            for path in near
            if files[path].mode == SUBMODULE
            or (path in found and real(self.root / path) not in installed)
        }

    def place(self, name: str) -> Path:
        """The real folder of a locked skill."""
        locked = self.lock[name]
        if locked.is_link:
            folder = Path(os.path.normpath(self.root / locked.source / locked.path))
            real = self.revision.real(folder)
            if folder.is_relative_to(self.root) and os.path.isfile(real / SKILL_FILE):
                return real
        return self.revision.real(self.target.folder / name)

    @cached_property
    def uncommitted(self) -> frozenset[str]:
        """The locked skills whose files git does not have."""
        return frozenset(n for n in self.lock if not os.path.isfile(self.place(n) / SKILL_FILE))

    def patch_id(self, name: str) -> str | None:
        data = read_regular(self.target.patch_file(name))
        return None if data is None else digest(with_lf(data))

    def take_from_disk(self, name: str) -> None:
        """A skill that the change leaves alone counts if it is installed, and is never fetched."""
        locked, env = self.lock[name], self.real_env
        folder = Target(env, Scope.PROJECT).real_folder / name
        is_here = fs.is_inside(folder, env.require_project())
        data = read_regular(folder / SKILL_FILE) if is_here else None
        hashes = (locked.files.get(SKILL_FILE), locked.equivalent.get(SKILL_FILE))
        if data is not None and (digest(data) in hashes or digest(with_lf(data)) in hashes):
            self.only_locked[name] = OnlyLocked(folder)
        else:
            self.stand_in(name)

    def stand_in(self, name: str, why_unknown: str | None = None) -> None:
        file = FileContent(_STAND_IN.format(name=name).encode(errors="replace"))
        folder = self.stack.enter_context(temporary_skill(name, {SKILL_FILE: file}))
        why = why_unknown and self.public(why_unknown)
        self.only_locked[name] = OnlyLocked(folder, is_stand_in=True, why_unknown=why)

    def fetch(self, names: set[str], fetcher: Fetcher) -> None:
        """Get each skill at its locked commit. One that cannot be had is unknown."""
        remote, local = {}, {}
        for name in sorted(names & self.uncommitted):
            locked = self.lock[name]
            try:
                self._require_no_outside_source(locked)
                location = locked_location(self.target, locked)
            except SkillctlError as error:
                self.stand_in(name, error.message)
                continue
            if path := location.source.local_path:
                inner = self.relative(path)
                self.revision.write(it for it in self.revision.files if is_below(it, inner))
                local[name] = location
            else:
                remote[name] = location
        # A folder of the project is read as this side has it.
        here = replace(self.real_env, cwd=self.root, repo=self.root, project=self.root)
        for locations, way in ((remote, fetcher), (local, fetcher._replace(env=here))):
            results = self.stack.enter_context(fetch_all(self.target, way, locations))
            for name, result in results.items():
                try:
                    contents = self._as_locked(result, self.lock[name])
                    folder = self.stack.enter_context(temporary_skill(name, contents.as_files()))
                    self.only_locked[name] = OnlyLocked(folder, contents)
                except (SkillctlError, OSError) as error:
                    self.stand_in(name, from_os_error(error).message)

    def _require_no_outside_source(self, locked: LockEntry) -> None:
        """A lock may come from a stranger, and the review may be published."""
        path = recorded_source(locked, self.root, at_commit=True).path_read(self.real_env)
        project = self.real_env.require_project() if locked.is_package else self.root
        if path and not fs.is_inside(path, project):
            raise SkillctlError("outside-project", _OUTSIDE)

    def _as_locked(self, result: FetchedSkill | FetchFailure, locked: LockEntry) -> SkillContents:
        """Only the bytes that the lock names are shown, since `sync` would install no others."""
        if isinstance(result, FetchFailure):
            raise result.why
        differing = locked.unpatched.changes_to(result.locked, execute_bits=False).paths
        if not all(any(is_below(it, top) for top in result.contents.private) for it in differing):
            message = "the files in its source do not match the hashes in the lock"
            raise SkillctlError("hash-mismatch", message)
        if locked.patch:
            result = with_locked_patch(self.target, result, locked)
        executable = {*result.contents.executable, *locked.executable}
        return replace(result.contents, executable=executable)

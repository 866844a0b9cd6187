"""A scope as a place to install in: what may be written there, and which skills it manages."""

import os
import re
import unicodedata
from collections.abc import Callable, Sequence
from dataclasses import dataclass
from functools import cached_property
from hashlib import sha256
from pathlib import Path

from skillctl import fs
from skillctl.catalog.names import is_glob, looks_like_path, match_names
from skillctl.catalog.snapshot import Snapshot
from skillctl.env import Env
from skillctl.errors import SkillctlError, did_you_mean
from skillctl.shell import Command, Hint, skillctl_command
from skillctl.skillfile import SKILL_FILE
from skillctl.skillfile import limits as file_limits
from skillctl.skillfile.reader import read_skill
from skillctl.state.lock import LockEntry, install_folder, lock_file, patch_file, read_lock
from skillctl.state.projects import ProjectMove, pending_move, remember_project
from skillctl.state.scopes import Scope
from skillctl.state.syntax import is_folder_name

_WINDOWS_DEVICE = re.compile(r"con|prn|aux|nul|com\d|lpt\d")
_UNFINISHED = "unfinished-"


@dataclass(frozen=True)
class InstallTarget:
    env: Env
    scope: Scope

    @property
    def project(self) -> Path | None:
        return self.env.require_project() if self.scope is Scope.PROJECT else None

    @property
    def base(self) -> Path:
        """Where the relative paths in its lock start."""
        return self.project or self.env.home

    @cached_property
    def folder(self) -> Path:
        return install_folder(self.env, self.scope)

    @property
    def real_folder(self) -> Path:
        return fs.real_path(self.folder)

    @property
    def lock_file(self) -> Path:
        return lock_file(self.env, self.scope)

    def patch_file(self, name: str) -> Path:
        return patch_file(self.env, self.scope, name)

    @property
    def other(self) -> "InstallTarget | None":
        """The other scope that applies here. Outside a project there is none."""
        return next((it for it in targets_here(self.env) if it.scope is not self.scope), None)

    @cached_property
    def state_dir(self) -> Path:
        """For its mutex and journal, which a cloned project must not be able to supply."""
        return state_folder(self.env, self.project)

    @cached_property
    def pending_move(self) -> ProjectMove | None:
        return pending_move(self.env) if self.project else None

    def remember(self) -> None:
        """Note how its project looks now, to know it again after a move."""
        if self.project:
            remember_project(self.env)

    def record_file(self, name: str) -> Path:
        """After a move it lies under the project's old path, until a changing command has run."""
        old = self.pending_move and state_folder(self.env, self.pending_move.old) / name
        return old if old and old.exists() else self.state_dir / name

    @property
    def mutex_file(self) -> Path:
        return self.state_dir / "mutex"

    def unfinished_file(self, name: str) -> Path:
        """A record of work in progress. It outlives its command only if that is killed."""
        return self.state_dir / f"{_UNFINISHED}{name}.json"

    def staging_parent(self, folder: Path) -> Path:
        """Beside a skills folder, where no agent looks, unless no rename can cross from there."""
        is_mount = not fs.is_same_mount(folder.parent, folder)
        return folder if is_mount or folder == self.project else folder.parent

    def read_lock(self) -> dict[str, LockEntry]:
        return read_lock(self.env, self.scope)

    def skill_name(self, folder: str) -> str:
        """Choices go by the name that a skill gives itself, which may not be its folder's."""
        return read_skill(str(self.folder / folder / SKILL_FILE)).name

    def folders_meant(self, typed: str, known: list[str]) -> list[str]:
        """The known folder at a path, or else those that a name or a glob stands for."""
        if looks_like_path(typed):
            place = skill_place(self.env.expand(typed, self.env.cwd))
            if fs.is_same(place.parent, self.folder):
                if place.name in known:
                    return [place.name]
                wanted = fs.name_on_disk(self.folder, place.name)
                if found := [it for it in known if fs.name_on_disk(self.folder, it) == wanted]:
                    return found
        if (found := matching_folders(typed, known)) or os.path.lexists(self.folder / typed):
            return found
        return [folder for folder in known if self._own_names.get(folder) == typed]

    @cached_property
    def _own_names(self) -> dict[str, str]:
        """A patch or an update may rename a skill, and `list` then shows that name."""
        return {folder: self.skill_name(folder) for folder in self.read_lock()}

    def command(self, verb: str, name: str | None = None, *flags: str) -> Command:
        """A command for a hint. It names the scope, since the other may have the same skill."""
        names = [name] if name else []
        return skillctl_command(verb, *names, flags=(*flags, f"--{self.scope}"))

    def check(self) -> None:
        """Refuse to go on if a link would carry a write out of the project."""
        self.check_skills_folder(self.folder)
        self._check_path(self.lock_file)

    def check_skills_folder(self, folder: Path) -> None:
        real = fs.real_path(folder)
        self._check_path(folder)
        self._check_path(real.parent)  # Staging happens there.
        blocker = fs.nearest_existing(real)
        if not os.path.isdir(blocker):
            raise SkillctlError("io", f"{blocker} is not a folder", "move it away")

    def can_hold_skills(self, folder: Path) -> bool:
        try:
            self.check_skills_folder(folder)
        except SkillctlError:
            return False
        return True

    def _check_path(self, path: Path) -> None:
        if self.project:
            fs.require_inside(path, self.project)


def targets_here(env: Env) -> list[InstallTarget]:
    """The project, if there is one, then the global scope."""
    scopes = (Scope.PROJECT, Scope.GLOBAL) if env.project else (Scope.GLOBAL,)
    return [InstallTarget(env, scope) for scope in scopes]


def nearest_target(env: Env, scope: Scope | None) -> InstallTarget:
    """The scope that was asked for, else the project when inside one."""
    return InstallTarget(env, scope) if scope else targets_here(env)[0]


def any_unfinished(env: Env) -> bool:
    """Whether any scope has a record of work in progress."""
    return any(_installs_folder(env).glob(f"*/{_UNFINISHED}*"))


def state_folder(env: Env, project: Path | None) -> Path:
    key = sha256(os.fsencode(project)).hexdigest()[:32] if project else "global"
    return _installs_folder(env) / key


def _installs_folder(env: Env) -> Path:
    return env.state_dir / "installs"


def folder_name(name: str) -> str:
    """One path component for a skill's name, safe on every system; "" if nothing is left."""
    words = re.findall(r"\w+", unicodedata.normalize("NFKC", name).lower())
    # 240 bytes: file systems count those, not characters.
    short = "-".join(words)[: file_limits.NAME_CHARS].encode()[:240].decode(errors="ignore")
    return f"{short}-skill" if _WINDOWS_DEVICE.fullmatch(short) else short.strip("-")


def change_name(folder: Path) -> str:
    """What a plan and the trash call a folder that anyone may have named."""
    return folder.name if is_folder_name(folder.name) else folder_name(folder.name) or "skill"


def skill_place(path: Path) -> Path:
    """The folder or link that a path to a skill, or to its SKILL.md, stands for."""
    return fs.real_place(path.parent if path.name == SKILL_FILE else path)


def matching_folders(typed: str, names: list[str]) -> list[str]:
    """The installed folders that a folder's name, a glob or a skill's own name stands for."""
    if found := match_names(typed, names):
        return found
    is_plain = not is_glob(typed) and not typed.startswith((".", "/", "~"))
    return [name for name in names if is_plain and name == folder_name(typed)]


def managed_named(
    snapshot: Snapshot, target: InstallTarget, typed: Sequence[str]
) -> dict[str, LockEntry]:
    """The lock's entries that the names or globs stand for; with none, every entry."""
    lock = target.read_lock()
    names = names_among(snapshot, target, typed, list(lock)) if typed else sorted(lock)
    return {name: lock[name] for name in names}


def names_among(
    snapshot: Snapshot, target: InstallTarget, typed: Sequence[str], known: list[str]
) -> list[str]:
    """The known folders that the typed words stand for. Each word must match one."""
    names: set[str] = set()
    exact = set(known)
    for word in typed:
        if not (found := [word] if word in exact else target.folders_meant(word, known)):
            raise _not_managed(snapshot, target, word)
        names.update(found)
    return sorted(names)


def target_holding(
    env: Env,
    typed: Sequence[str],
    scope: Scope | None,
    names_at: Callable[[InstallTarget], list[str]],
) -> InstallTarget:
    """The scope that was asked for, else the one that has these names."""
    if scope:
        return InstallTarget(env, scope)
    targets = targets_here(env)
    known = {target.scope: names_at(target) for target in targets}
    holders = [
        it for it in targets if any(it.folders_meant(word, known[it.scope]) for word in typed)
    ]
    if len(holders) > 1:
        message = f"both this project and the global scope have {' or '.join(typed)}"
        raise SkillctlError("ambiguous-scope", message, "pick one with --project or --global")
    return (holders or targets)[0]


def _not_managed(snapshot: Snapshot, target: InstallTarget, name: str) -> SkillctlError:
    if (other := target.other) and other.folders_meant(name, list(other.read_lock())):
        message = f"{name} is installed in the {other.scope} scope, not the {target.scope} one"
        return SkillctlError("not-managed", message, f"use --{other.scope}")
    paths = [it.path for it in snapshot.catalog.copies() if match_names(name, [it.skill.name])]
    if "/" not in name and not name.startswith(".") and name and (target.folder / name).exists():
        paths.append(str(target.folder / name))
    if paths:
        message = f"{paths[0]} is not managed by skillctl, which leaves it alone"
        hint: str = Hint(skillctl_command("off", name), " turns it off")
        return SkillctlError("not-managed", message, hint)
    known = (skill.name for skill in snapshot.managed.values())
    hint = did_you_mean(name, known) or Hint(
        skillctl_command("list"), " marks the skills that it installed"
    )
    return SkillctlError("unknown-skill", f"no installed skill is named {name}", hint)

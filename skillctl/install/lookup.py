"""Which installed skills a typed name, glob, path or source stands for."""

import os
from collections.abc import Callable, Sequence
from pathlib import Path

from skillctl import fs
from skillctl.catalog.names import is_glob, looks_like_path, match_names
from skillctl.catalog.snapshot import Snapshot
from skillctl.env import Env
from skillctl.errors import SkillctlError, did_you_mean
from skillctl.install.by_source import folders_from_source
from skillctl.install.installed import Installed
from skillctl.shell import Hint, skillctl_command
from skillctl.skillfile import SKILL_FILE
from skillctl.skillfile.names import folder_name
from skillctl.state.lock import LockEntry
from skillctl.state.scopes import Scope
from skillctl.state.syntax import is_folder_name
from skillctl.state.target import Target, targets_here


def change_name(folder: Path) -> str:
    """The name for a folder in a plan and in the trash, made safe if its own name is not."""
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
    snapshot: Snapshot, installed: Installed, typed: Sequence[str]
) -> dict[str, LockEntry]:
    """The lock's entries that the names or globs stand for; with none, every entry."""
    lock = installed.lock
    names = names_among(snapshot, installed.target, typed, list(lock)) if typed else sorted(lock)
    return {name: lock[name] for name in names}


def names_among(
    snapshot: Snapshot, target: Target, typed: Sequence[str], known: list[str]
) -> list[str]:
    """The known folders that the typed words stand for. Each word must match one."""
    names: set[str] = set()
    exact = set(known)
    for word in typed:
        if not (found := [word] if word in exact else folders_meant(target, word, known)):
            raise _not_managed(snapshot, target, word)
        names.update(found)
    return sorted(names)


def target_holding(
    env: Env,
    typed: Sequence[str],
    scope: Scope | None,
    names_at: Callable[[Target], list[str]],
) -> Target:
    """The scope that was asked for, else the one that has these names."""
    if scope:
        return Target(env, scope)
    targets = targets_here(env)
    known = {target.scope: names_at(target) for target in targets}
    holders = [
        target
        for target in targets
        if any(folders_meant(target, word, known[target.scope]) for word in typed)
    ]
    if len(holders) > 1:
        message = f"{' or '.join(typed)} is installed both in this project and globally"
        raise SkillctlError("ambiguous-scope", message, "pick one with --project or --global")
    return (holders or targets)[0]


def _not_managed(snapshot: Snapshot, target: Target, name: str) -> SkillctlError:
    if (other := target.other) and folders_meant(other, name, list(other.read_lock())):
        message = f"{name} is installed {other.scope.where}, not {target.scope.where}"
        if folders_from_source(other, name):
            message = f"skills from {name} are installed only {other.scope.where}"
        return SkillctlError("not-managed", message, f"use --{other.scope}")
    paths = [
        copy.path for copy in snapshot.catalog.copies() if match_names(name, [copy.skill.name])
    ]
    if "/" not in name and not name.startswith(".") and name and (target.folder / name).exists():
        paths.append(str(target.folder / name))
    if paths:
        message = f"{paths[0]} was not installed by skillctl, which leaves it alone"
        hint: str = Hint(skillctl_command("off", name), " turns it off")
        return SkillctlError("not-managed", message, hint)
    known = (skill.name for skill in snapshot.managed.values())
    hint = did_you_mean(name, known) or Hint(
        skillctl_command("list"), " marks the skills that it installed"
    )
    fact = "is named, or comes from," if looks_like_path(name) else "is named"
    return SkillctlError("unknown-skill", f"no installed skill {fact} {name}", hint)


def folders_meant(target: Target, typed: str, known: list[str]) -> list[str]:
    """The known folder at a path, or else those that a name, a glob or a source stands for."""
    if looks_like_path(typed):
        place = skill_place(target.env.expand(typed, target.env.cwd))
        if fs.is_same(place.parent, target.folder):
            if place.name in known:
                return [place.name]
            wanted = fs.name_on_disk(target.folder, place.name)
            if found := [
                folder for folder in known if fs.name_on_disk(target.folder, folder) == wanted
            ]:
                return found
    found = matching_folders(typed, known)
    if found or (is_folder_name(typed) and os.path.lexists(target.folder / typed)):
        return found
    if found := [folder for folder in known if target.own_names.get(folder) == typed]:
        return found
    return [folder for folder in folders_from_source(target, typed) if folder in known]

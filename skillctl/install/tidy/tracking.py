"""What git has of each skill before and after a tidy, and the private files that could suffer."""

import filecmp
import os
import shutil
import tempfile
from collections.abc import Callable, Collection, Iterator, Mapping
from contextlib import suppress
from functools import cache, cached_property
from itertools import filterfalse
from pathlib import Path
from typing import NamedTuple

from skillctl.agents.shared.copies import Copy
from skillctl.env import Env, git_root
from skillctl.errors import SkillctlError
from skillctl.files.ignored import IGNORE_FILE
from skillctl.files.private import private_files
from skillctl.files.walk import TOOL_FOLDERS, is_generated, walk_files
from skillctl.gitignore import folders_above
from skillctl.install.tidy.merges import MergedCopies, MergeObstacle, folders_up_to_place
from skillctl.local_git import ask_git, repository_at, tracked_paths
from skillctl.skillfile import SKILL_FILE

_ALWAYS_IGNORED = ".skillctl-probe"
_EMPTY_INDEX_BYTES = 90
"""An index of this size or less has no room for an entry."""


class _Standing(NamedTuple):
    """Where a path stands with git."""

    repository: Path | None
    is_committed: bool = False
    """Whether it is tracked, or `git add` would take it."""


class GitCheck:
    """Asks git a few questions per repository, and then checks any of the given merges."""

    def __init__(
        self,
        env: Env,
        merges: Mapping[str, MergedCopies],
        stand_ins: Collection[str],
        will_be_copy: Callable[[str], bool],
    ) -> None:
        self._env, self._merges = env, merges
        self._stand_ins, self._will_be_copy = stand_ins, will_be_copy
        self._root = cache(lambda folder: git_root(Path(folder)))
        self._files = cache(_files_in)
        self._refusals: dict[Path, SkillctlError] = {}

    def obstacles(self, merges: Mapping[str, MergedCopies]) -> Iterator[MergeObstacle]:
        for name, merge in merges.items():
            try:
                if merge.vacated or merge.links:
                    yield from self._obstacles(merge)
            except SkillctlError as error:
                yield MergeObstacle(name, error.message, error.hint)

    def _obstacles(self, merge: MergedCopies) -> Iterator[MergeObstacle]:
        name, shorten = merge.same.name, self._env.shorten
        # A stand-in's files only go back to where they were copied from.
        is_returning = merge.keeper.path in self._stand_ins
        changed = {} if is_returning else self._changed_files(merge)
        crossing = None if is_returning else self._crossing(merge, changed)
        for copy in merge.same.folders:
            if (merge.moves or copy is not merge.keeper) and self._is_submodule(copy):
                yield MergeObstacle(name, "a git submodule or worktree would break")
            if copy is not merge.keeper:
                yield from self._private_files_lost(copy, merge.keeper)
        exposed = [path for path, standing in changed.items() if standing.is_committed]
        if private := sorted(private_files(Path(merge.keeper.path), exposed)):
            why = f"git would commit its private file {private[0]}"
            place = shorten(os.path.dirname(merge.destination))
            yield MergeObstacle(name, why, f"have git ignore that file in {place} too")
        if crossing:
            yield crossing

    def _crossing(
        self, merge: MergedCopies, changed: Mapping[str, _Standing]
    ) -> MergeObstacle | None:
        name, shorten = merge.same.name, self._env.shorten
        new, place = self._after(merge.destination), shorten(os.path.dirname(merge.destination))
        for copy in merge.same.folders:
            old = self._now(copy.path)
            # A spare copy that git does not have can go without git noticing.
            if old == new or not (old.is_committed or copy is merge.keeper):
                continue
            if old.repository == new.repository:
                was, will = ("has", "ignores") if old.is_committed else ("ignores", "would commit")
                why = f"git {was} it in {shorten(os.path.dirname(copy.path))}, but {will} {place}"
                return MergeObstacle(name, why, risk="changes-tracking")
            if old.repository:
                why = f"it would leave the git repository {shorten(old.repository)}"
                return MergeObstacle(name, why, risk="leaves-repository")
            why = f"it would enter the git repository {shorten(new.repository or place)}"
            return MergeObstacle(name, why, risk="enters-repository")
        for path, standing in changed.items():
            why = (
                f"git would {'commit' if standing.is_committed else 'ignore'} its {path} in {place}"
            )
            return MergeObstacle(name, why, risk="changes-tracking")
        for link in filterfalse(self._will_be_copy, merge.links):
            standing, folder = self._link(link), shorten(os.path.dirname(link))
            if standing.is_committed and standing != new:
                why = f"git would commit its link in {folder}, but not its folder in {place}"
                return MergeObstacle(name, why, risk="changes-tracking")
            if not standing.is_committed and self._is_tracked(link, SKILL_FILE):
                why = f"git has it in {folder}, but would ignore the link that replaces it"
                return MergeObstacle(name, why, risk="changes-tracking")
        return None

    def _changed_files(self, merge: MergedCopies) -> dict[str, _Standing]:
        """The files that git would start or stop committing, each with its new standing."""
        if not merge.moves or os.path.lexists(os.path.join(merge.keeper.path, ".git")):
            return {}
        changed = {}
        for path in self._files(merge.keeper.path):
            old, new = self._now(merge.keeper.path, path), self._after(merge.destination, path)
            if old != new and (old.is_committed or new.is_committed):
                changed[path] = new
        return changed

    def _private_files_lost(self, spare: Copy, keeper: Copy) -> Iterator[MergeObstacle]:
        name, kept = spare.skill.name, set(self._files(keeper.path))
        differing = [
            path
            for path in self._files(spare.path)
            if path != SKILL_FILE and TOOL_FOLDERS.isdisjoint(path.split("/"))
            if path not in kept or _differ(Path(spare.path, path), Path(keeper.path, path))
        ]
        for path in private_files(Path(spare.path), differing) if differing else ():
            file = self._env.shorten(Path(spare.path, path))
            if path in kept:
                why = f"the private file {file} differs from the kept copy's"
                yield MergeObstacle(name, why, risk="private-file-differs")
            else:
                why = f"the kept copy lacks the private file {file}"
                yield MergeObstacle(name, why, "copy that file over, or keep the copy that has it")

    def _is_submodule(self, copy: Copy) -> bool:
        """Whether a copy is in or holds a submodule or worktree, which only git can move."""
        inner = {name for path in self._files(copy.path) for name in folders_above(path)}
        return any(
            os.path.isfile(git) or self._is_tracked(folder)
            for folder in (*folders_up_to_place(copy), *(_join(copy.path, name) for name in inner))
            if os.path.lexists(git := os.path.join(folder, ".git"))
        )

    def _now(self, folder: str, file: str = SKILL_FILE) -> _Standing:
        return self._standing(folder, file, self._ignored_now)

    def _after(self, folder: str, file: str = SKILL_FILE) -> _Standing:
        return self._standing(folder, file, self._ignored_after)

    def _link(self, path: str) -> _Standing:
        return self._standing(path, "", self._ignored_after)

    def _standing(self, folder: str, file: str, ignored: Collection[str]) -> _Standing:
        for repository, tracked in self._dotfiles.items():
            if not tracked:
                raise _no_answer(repository)
            if _join(folder, file) in tracked:
                return _Standing(repository, is_committed=True)
        if (top := self._root(os.path.dirname(folder))) is None:
            return _Standing(None)
        return _Standing(top, self._is_tracked(folder, file) or _join(folder, file) not in ignored)

    def _is_tracked(self, folder: str, file: str = "") -> bool:
        parent = os.path.dirname(folder)
        if (top := self._root(parent)) is None:
            return False
        if top in self._refusals:
            raise self._refusals[top]
        try:
            tracked = tracked_paths(repository_at(top), _below(top, parent))
        except SkillctlError as error:
            self._refusals[top] = error
            raise
        return _below(top, _join(folder, file)) in tracked

    @cached_property
    def _ignored_now(self) -> set[str]:
        folders: dict[str, str] = {}
        for merge in self._merges.values():
            if merge.vacated or merge.links:
                folders |= {copy.path: copy.path for copy in merge.same.folders}
        return self._ignored(folders, ())

    @cached_property
    def _ignored_after(self) -> set[str]:
        merges = [merge for merge in self._merges.values() if merge.vacated or merge.links]
        links = [copy.path for merge in merges for copy in merge.vacated]
        links += (path for merge in merges for path in merge.links)
        return self._ignored({merge.destination: merge.keeper.path for merge in merges}, links)

    def _ignored(self, skills: Mapping[str, str], links: Collection[str]) -> set[str]:
        """What git would ignore, with each skill's files taken from the folder that it maps to."""
        paths: dict[Path, list[str]] = {}
        rules: dict[Path, dict[str, str]] = {}
        for folder, source in (*skills.items(), *((link, "") for link in links)):
            if top := self._root(os.path.dirname(folder)):
                files = self._files(source) if source else [""]
                paths.setdefault(top, []).extend(_below(top, _join(folder, name)) for name in files)
                known = rules.setdefault(top, {})
                for above in ("", *folders_above(_below(top, folder))):
                    known[above + IGNORE_FILE] = os.path.join(top, above, IGNORE_FILE)
                for name in (name for name in files if os.path.basename(name) == IGNORE_FILE):
                    known[_below(top, _join(folder, name))] = os.path.join(source, name)
        ignored: set[str] = set()
        for top, asked in paths.items():
            try:
                ignored.update(_join(str(top), path) for path in _ask(top, asked, rules[top]))
            except SkillctlError as error:
                self._refusals[top] = error
        return ignored

    @cached_property
    def _dotfiles(self) -> dict[Path, set[str]]:
        """The files of each bare repository that has the home folder as its work tree."""
        home, files = self._env.home, {}
        for repository in (*home.glob("*"), home / ".local/share/yadm/repo.git"):
            if repository.name != ".git" and _has_entries(repository / "index"):
                where = (f"--git-dir={repository}", f"--work-tree={home}")
                tracked = ask_git(home, *where, "ls-files", "-z")
                files[repository] = {_join(str(home), path) for path in tracked}
        return files


def _ask(top: Path, paths: Collection[str], rules: Mapping[str, str]) -> list[str]:
    """The ignored ones among `paths`, if the only ignore files in the work tree were `rules`.

    Git is given a scratch work tree. In the real one, it would refuse a path behind a link, take a
    future link for the folder that is there, and miss the rules that move with a skill.
    """
    if not repository_at(top).has_index:
        raise _no_answer(top)
    with tempfile.TemporaryDirectory(prefix="skillctl-") as scratch:
        for path, source in rules.items():
            if os.path.isfile(source) and not os.path.islink(source):
                Path(scratch, path).parent.mkdir(parents=True, exist_ok=True)
                shutil.copyfile(source, Path(scratch, path))
        # With one path that is always ignored, an empty answer can only be a failure.
        with Path(scratch, IGNORE_FILE).open("a", encoding="utf-8") as file:
            file.write(f"\n/{_ALWAYS_IGNORED}\n")
        stdin = b"".join(os.fsencode(f"./{path}\0") for path in (*paths, _ALWAYS_IGNORED))
        where = (f"--git-dir={top / '.git'}", "--work-tree=.")
        found = ask_git(scratch, *where, "check-ignore", "--no-index", "-z", "--stdin", stdin=stdin)
    if not found:
        raise _no_answer(top)
    return [path.removeprefix("./") for path in found]


def _no_answer(repository: Path) -> SkillctlError:
    message = f"git cannot say what it tracks in {repository}"
    return SkillctlError("git", message, "get git to work in that repository, then try again")


def _has_entries(index: Path) -> bool:
    with suppress(OSError):
        is_git = (index.parent / "HEAD").is_file() and (index.parent / "objects").is_dir()
        return is_git and index.stat().st_size > _EMPTY_INDEX_BYTES
    return False


def _differ(one: Path, other: Path) -> bool:
    with suppress(OSError):
        return not (one.samefile(other) or filecmp.cmp(one, other, shallow=False))
    return True


def _files_in(folder: str) -> list[str]:
    return sorted(path for path, _ in walk_files(folder) if not is_generated(path))


def _join(folder: str, path: str) -> str:
    return os.path.normpath(os.path.join(folder, path))


def _below(top: Path, path: str) -> str:
    return path[len(os.path.join(top, "")) :].replace(os.sep, "/")

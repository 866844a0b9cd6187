"""One skill's files in a source: listed with links expanded and paths checked, hashed, written."""

import sys
from collections.abc import Collection, Iterable, Iterator, Mapping
from dataclasses import dataclass, field, replace
from typing import NamedTuple

from skillctl import limits
from skillctl.catalog.capabilities import Capabilities, find_capabilities
from skillctl.catalog.licences import Licence, find_licence, licence_file, licence_paths
from skillctl.errors import SkillctlError
from skillctl.files.content import FileContent, Files, digest
from skillctl.files.line_ends import with_lf
from skillctl.files.paths import is_below, join, steps_to
from skillctl.files.private import Why, private_files
from skillctl.files.source_files import NO_SOURCE, SourceFiles
from skillctl.files.spelling import composed, folded, respelled
from skillctl.files.system_files import is_system_file
from skillctl.files.walk import is_generated
from skillctl.skillfile import SKILL_FILE
from skillctl.skillfile.renaming import with_name
from skillctl.skillfile.skill import Skill
from skillctl.sources.base import REGULAR, BrokenPath, FileType, SourceTree
from skillctl.state.lock import LicenceFile, LockEntry
from skillctl.state.syntax import is_contained, is_portable

_NOT_COPIED = {FileType.SUBMODULE: "a submodule", FileType.SPECIAL: "not a regular file"}
_ASK_AUTHOR = "ask the skill's author to change it"


class FileRemark(NamedTuple):
    """Something about one of a skill's paths that the user should know."""

    path: str
    reason: str


class Renaming(NamedTuple):
    source_name: str
    name: str


@dataclass
class SkillContents:
    """The files that installing the source's folder `path` would write."""

    tree: SourceTree
    path: str
    files: dict[str, str] = field(default_factory=dict)
    """For each path in the skill, the path in the source that has its bytes."""
    executable: set[str] = field(default_factory=set)
    remarks: list[FileRemark] = field(default_factory=list)
    left_out: dict[str, str] = field(default_factory=dict)
    """Why each path that the source has is not among the files."""
    private: set[str] = field(default_factory=set)
    """The private files and folders that it has, whether left out or wanted."""
    patched: Files = field(default_factory=dict)
    """The files whose bytes are not the source's."""
    large_files: dict[str, bytes] = field(default_factory=dict)
    """The content of the files that the source has only as Git LFS pointers."""
    renaming: Renaming | None = None
    """Set by `add --as`. Agents read a skill's name in its SKILL.md, so that file is changed."""

    def read(self, path: str) -> bytes:
        if path in self.patched:
            return self.patched[path].data
        if path in self.large_files:
            return self.large_files[path]
        data = self.tree.read(self.files[path])
        return with_name(data, self.renaming.name) if self.renaming and path == SKILL_FILE else data

    def read_if_present(self, path: str) -> bytes | None:
        return self.read(path) if path in self.files else None

    def leave_out(self, path: str, why: str) -> None:
        self.left_out[path] = why
        self.remarks.append(FileRemark(path, f"left out: {why}"))

    def respell(self, like: Iterable[str] = ()) -> None:
        """Give each file its Unicode form among `like`, or else the composed one."""
        spelled = respelled(self.files, like)
        self.files = {spelled[path]: real for path, real in self.files.items()}
        self.executable = {spelled[path] for path in self.executable}
        self.large_files = {spelled[path]: data for path, data in self.large_files.items()}

    def match_lock(self, locked: LockEntry) -> None:
        """Spell the files' names in the Unicode form that the lock and its patch use."""
        self.respell(like={*locked.files, *locked.unpatched.files})

    def with_files(self, patched: Files, replaced: Collection[str]) -> "SkillContents":
        """The same skill, with `patched` in the place of the `replaced` files."""
        files = {path: real for path, real in self.files.items() if path not in replaced}
        files |= {path: join(self.path, path) for path in patched}
        check_paths(files)
        executable = self.executable.difference(replaced, patched)
        executable.update(path for path, file in patched.items() if file.is_executable)
        return replace(self, files=files, executable=executable, patched=patched)

    def capabilities(self, skill: Skill) -> Capabilities:
        files = {path: path in self.executable for path in self.files}
        return find_capabilities(skill, files, self.read, read_start=self.read)

    def licence(self, skill: Skill) -> Licence:
        return find_licence(skill, self.files, self.read, self._source_licence())

    def _source_licence(self) -> LicenceFile | None:
        if licence_paths(self.files):
            return None
        return licence_file(root_licences(self.tree), self.tree.read)

    def content_ids(self) -> frozenset[tuple[str, str]]:
        """A value that is equal for two skills with the same files."""
        return frozenset((path, self.tree.content_id(real)) for path, real in self.files.items())

    def check_names_for_windows(self, folder_name: str) -> None:
        """Refuse, on Windows, a name that it cannot hold. Elsewhere that is only a remark."""
        for path in (folder_name, *self.files):
            if is_portable(path):
                continue
            if sys.platform == "win32":
                raise SkillctlError("unsafe-path", f"Windows cannot hold {path}", _ASK_AUTHOR)
            self.remarks.append(FileRemark(path, "a name that Windows cannot hold"))

    def lock_entry(self, address: str) -> LockEntry:
        """Read and hash every file."""
        tree = self.tree
        tree.prefetch(self.files.values())
        require_size(sum(map(tree.size, self.files.values())))
        hashes, equivalent = {}, {}
        for path in self.files:
            data = self.read(path)
            hashes[path] = digest(data)
            if len(plain := with_lf(data)) != len(data):
                equivalent[path] = digest(plain)
        executable = tuple(sorted(self.executable))
        entry = LockEntry(
            address,
            tree.source.ref,
            tree.commit,
            self.path or ".",
            hashes,
            executable,
            equivalent,
            sha256=tree.download_digest(self.path),
            is_shortened=tree.source.is_shortened,
            tag=tree.tag,
            source_name=self.renaming.source_name if self.renaming else None,
            source_licence=self._source_licence(),
        )
        return tree.as_locked(entry)

    def as_files(self) -> Files:
        """The files as a mapping. Each file is read only when it is asked for."""
        return _LazyFiles(self)


class _LazyFiles(Mapping[str, FileContent]):
    def __init__(self, contents: SkillContents) -> None:
        self._contents = contents

    def __getitem__(self, path: str) -> FileContent:
        return FileContent(self._contents.read(path), path in self._contents.executable)

    def __contains__(self, path: object) -> bool:
        return path in self._contents.files

    def __iter__(self) -> Iterator[str]:
        return iter(self._contents.files)

    def __len__(self) -> int:
        return len(self._contents.files)


def list_contents(
    tree: SourceTree, path: str, wanted: Collection[str] = (), source: SourceFiles = NO_SOURCE
) -> SkillContents:
    """List the skill in the source's folder `path`, reading no file but links.

    From a source on this machine, private files are left out unless `wanted`.
    """
    if path:
        _require_contained(path)
    contents = SkillContents(tree, path)
    seen: dict[str, str] = {}
    # Each item is a path in the skill, and the source's folders that were entered to reach it.
    ahead: list[tuple[str, tuple[str, ...]]] = [("", (path,))]
    while ahead:
        folder, entered = ahead.pop()
        children = tree.children(entered[-1])
        private = _private_in(
            tree, path, {join(entered[-1], n): kind for n, kind in children.items()}, source
        )
        for name in sorted(children):
            file_type = children[name]
            in_skill, in_source = join(folder, name), join(entered[-1], name)
            if is_system_file(in_skill + ("/" if file_type is FileType.FOLDER else "")):
                continue
            _require_contained(in_skill)
            _require_no_case_clash(in_skill, seen)
            why = private.get(in_source)
            if file_type is FileType.LINK:
                try:
                    in_source, file_type = _follow(tree, in_source, entered)
                except BrokenPath as how:
                    contents.leave_out(in_skill, f"a link that {how}")
                    continue
                why = why or _private_in(tree, path, {in_source: file_type}, source).get(in_source)
            if why:
                contents.private.add(in_skill)
            if why and not any(is_below(composed(file), composed(in_skill)) for file in wanted):
                if not is_generated(name):
                    contents.leave_out(in_skill, str(why))
            elif file_type is FileType.FOLDER:
                ahead.append((in_skill, (*entered, in_source)))
            elif file_type in REGULAR:
                contents.files[in_skill] = in_source
                if file_type is FileType.EXECUTABLE:
                    contents.executable.add(in_skill)
            else:
                contents.leave_out(in_skill, _NOT_COPIED[file_type])
        if len(entered) > limits.DEPTH:
            raise _too_large(f"{limits.DEPTH} levels of folders")
        if max(len(contents.files), len(seen) - len(contents.files)) > limits.SKILL_FILES:
            raise _too_large(f"{limits.SKILL_FILES:,} files")
    contents.respell()
    return contents


def _private_in(
    tree: SourceTree, skill: str, types: Mapping[str, FileType], source: SourceFiles
) -> dict[str, Why]:
    """The private paths among `types`, by path in the source.

    If a link leads out of the skill, the rules apply from the source's root.
    """
    if not tree.may_hold_private_files:
        return {}
    root = skill if all(is_below(path, skill) for path in types) else ""

    def read(path: str) -> bytes | None:
        file = tree.find(join(root, path), *REGULAR)
        return None if file is None else tree.read(file)

    paths = {
        path.removeprefix(join(root, "")) + ("/" if file_type is FileType.FOLDER else ""): path
        for path, file_type in types.items()
    }
    folder = tree.working_copy(root)
    found = private_files(folder, paths, source, read=None if folder else read)
    return {paths[path]: why for path, why in found.items()}


def check_paths(files: Collection[str]) -> None:
    """Refuse a set of files that could not be written in one skill's folder on every system."""
    if len(files) > limits.SKILL_FILES:
        raise _too_large(f"{limits.SKILL_FILES:,} files")
    seen: dict[str, str] = {}
    for path in files:
        if not is_contained(path):
            raise SkillctlError("unsafe-path", f"the path {path} is not safe to write")
        if path.count("/") >= limits.DEPTH:
            raise _too_large(f"{limits.DEPTH} levels of folders")
        _require_no_case_clash(path, seen)
        for folder in steps_to(path)[:-1]:
            _require_no_case_clash(folder, seen)
            if folder in files:
                raise SkillctlError("unsafe-path", f"{folder} would be a file and a folder")


def require_size(total_bytes: int) -> None:
    if total_bytes > limits.SKILL_BYTES:
        raise _too_large(f"{limits.SKILL_BYTES >> 20} MiB")


def prefetch_all(tree: SourceTree, skills: Iterable[SkillContents]) -> None:
    """Get the files of several skills in one request."""
    if paths := [path for contents in skills for path in contents.files.values()]:
        tree.prefetch([*paths, *root_licences(tree)])


def root_licences(tree: SourceTree) -> list[str]:
    """The licence files at a source's root. A link is left out: it may lead to a private file."""
    return licence_paths(name for name, kind in tree.children("").items() if kind in REGULAR)


def _follow(tree: SourceTree, link: str, entered: Iterable[str]) -> tuple[str, FileType]:
    real, file_type = tree.resolve(link)
    if file_type is FileType.FOLDER and any(is_below(folder, real) for folder in entered):
        raise BrokenPath("loops")
    return real, file_type


def _require_contained(path: str) -> None:
    if not is_contained(path):
        raise SkillctlError("unsafe-path", f"the path {path} is not safe to write", _ASK_AUTHOR)


def _require_no_case_clash(path: str, seen: dict[str, str]) -> None:
    other = seen.setdefault(folded(path), path)
    if other != path:
        message = f"{other} and {path} differ only in case, so they clash on macOS and Windows"
        if composed(other) == composed(path):
            message = f"there are two Unicode forms of the name {path}, which clash on macOS"
        raise SkillctlError("unsafe-path", message, _ASK_AUTHOR)


def _too_large(limit: str) -> SkillctlError:
    hint = "a skill takes everything below its SKILL.md; give it a folder of its own"
    return SkillctlError("limit", f"it passes the limit of {limit} for one skill", hint)

"""Git LFS: a repository holds only a pointer to a large file, and the content is fetched apart."""

import re
from collections.abc import Callable, Container, Mapping

from skillctl.errors import SkillctlError
from skillctl.files.content import digest
from skillctl.sources.contents import FileRemark, SkillContents, require_size

_LONGEST_POINTER = 1024
_POINTER = re.compile(
    rb"version https://git-lfs\.github\.com/spec/v1\s+(?:ext-.*\s+)*"
    rb"oid sha256:(?P<sha256>\w+)\s+size (?P<size>\d+)\s*"
)


def fetch_large_files(
    contents: SkillContents,
    locked_files: Callable[[], Mapping[str, str]] = dict,
    keep: Container[str] = (),
) -> None:
    """Replace each pointer by its content, unless the pointer's own hash is in `keep`.

    A file that cannot be fetched stays a pointer, with a remark. If the lock has something else for
    that path, this raises instead, since a pointer must not replace a working file.
    """
    tree = contents.tree
    tree.prefetch(contents.files.values())
    small = (path for path, real in contents.files.items() if tree.size(real) <= _LONGEST_POINTER)
    pointers = {path: match for path in small if (match := _POINTER.fullmatch(contents.read(path)))}
    room_taken = sum(map(tree.size, contents.files.values()))
    for path, pointer in pointers.items():
        try:
            if (pointer_hash := digest(pointer[0])) in keep:
                raise SkillctlError("outdated", "the lock records the pointer")
            require_size(room_taken := room_taken + int(pointer["size"]))
            data = tree.large_file(pointer[0])
            if digest(data).encode() != pointer["sha256"]:
                raise SkillctlError("hash-mismatch", "git-lfs did not give the file that it names")
            contents.large_files[path] = data
        except SkillctlError as error:
            if locked_files().get(path, pointer_hash) != pointer_hash:
                message = f"{path} is kept in Git LFS: {error.message}"
                raise SkillctlError(error.code, message, error.hint) from None
            reason = f"a Git LFS pointer, copied without its content: {error.message}"
            contents.remarks.append(FileRemark(path, reason))

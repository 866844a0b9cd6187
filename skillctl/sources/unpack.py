"""Reading a zip or a gzipped tar into memory. One unsafe entry refuses the whole archive."""

import gzip
import io
import posixpath
import re
import stat
import tarfile
import unicodedata
import zipfile
import zlib
from collections.abc import Callable, Iterator, Sequence, Set
from functools import partial
from itertools import islice
from typing import NamedTuple

from skillctl import limits
from skillctl.errors import SkillctlError
from skillctl.files.content import FileContent, Files
from skillctl.files.paths import join, steps_to
from skillctl.skillfile import SKILL_FILE
from skillctl.sources.base import REGULAR, FileType

_LEFT_BY_TOOLS = {".git", "__MACOSX", ".DS_Store", "Thumbs.db", "desktop.ini"}
_APPLE_DOUBLE = b"\x00\x05\x16\x07"
_ZIP_ENTRY = b"PK\x01\x02"
# A name in another code page than the zip format's own turns into box-drawing characters.
_MISREAD = re.compile("[\u2500-\u259f]")
_ESCAPES = re.compile(r"\A(?:/|[A-Za-z]:)|(?:\A|/)\.\.(?:/|\Z)|\0")
_DAMAGE = (
    zipfile.BadZipFile,
    tarfile.TarError,
    zlib.error,
    EOFError,
    NotImplementedError,
    OSError,
    OverflowError,
    RecursionError,
    ValueError,
)
_ZIP_TYPES = {0: FileType.FILE, stat.S_IFREG: FileType.FILE, stat.S_IFLNK: FileType.LINK}
_EXTENDED_HEADERS = (
    tarfile.GNUTYPE_LONGLINK,
    tarfile.GNUTYPE_LONGNAME,
    tarfile.SOLARIS_XHDTYPE,
    tarfile.XGLTYPE,
    tarfile.XHDTYPE,
)
_DIGITS_AS_ZERO = bytes.maketrans(b"123456789", b"0" * 9)
_UNPACK_IT = "unpack it yourself, and add the folder"
_PACK_AGAIN = "ask its author to pack it again"


class NotAnArchive(SkillctlError):
    """The bytes are something else, such as a web page."""


class _Member(NamedTuple):
    name: str
    file_type: FileType
    size: int
    read: Callable[[], bytes]
    """Its contents, or a link's target."""


def unpack(data: bytes, label: str) -> Files:
    """The archive's files, without those that only Finder, Explorer or git put there."""
    # By content, since servers and people give archives the wrong type and ending.
    if not data.startswith((b"PK", b"\x1f\x8b")):
        hint = "check that it is the archive itself, and not a page about it"
        raise NotAnArchive("bad-source", f"{label} is not a zip or a .tar.gz", hint)
    list_members = _zip_members if data.startswith(b"PK") else _tar_members
    try:
        members = list(islice(list_members(data, label), limits.ARCHIVE_FILES + 1))
        _require_within_limits(members, label)
        kept = list(_kept_files(members, label))
        require_no_clash([path for path, _ in kept], label)
        files = {
            path: FileContent(member.read(), member.file_type is FileType.EXECUTABLE)
            for path, member in kept
        }
    except _DAMAGE as error:
        hint = f"fetch it again, or {_PACK_AGAIN}"
        raise SkillctlError("bad-source", f"{label} is damaged: {error}", hint) from None
    return {path: file for path, file in files.items() if not _is_apple_double(path, file)}


def without_wrapper(files: Files) -> tuple[str, Files]:
    """The name of the one folder that holds everything, if any, and the files from there down."""
    wrapper = next(iter(files), "").partition("/")[0]
    # A folder such as .claude says what its skills are, so it is part of their paths.
    if wrapper.startswith(".") or not all(path.startswith(f"{wrapper}/") for path in files):
        return "", files
    return wrapper, {path.partition("/")[2]: file for path, file in files.items()}


def safe_path(name: str, label: str) -> str:
    """An entry's name as a plain relative path. Some Windows programs write backslashes."""
    _require_short(name, label)
    path = name.replace("\\", "/")
    if _ESCAPES.search(path):
        raise SkillctlError("unsafe-path", f"{name} in {label} leads out of it", _PACK_AGAIN)
    if path.count("/") > limits.DEPTH:
        raise too_large(label, f"{limits.DEPTH} levels of folders")
    return posixpath.normpath(path)


def require_no_clash(paths: Sequence[str], label: str) -> None:
    """Refuse a file that comes twice or is also a folder, and names that differ only in case."""
    seen: dict[str, str] = {}
    characters = 0
    for file in paths:
        path, spelled = file, file
        while path:
            key = unicodedata.normalize("NFC", path).casefold()
            if key in seen and (path == file or seen[key] != spelled):
                message = f"{seen[key]} and {spelled} in {label} would take the same place"
                raise SkillctlError("unsafe-path", message, _PACK_AGAIN)
            if key in seen:
                break  # The folders above it have been checked.
            seen[key] = spelled
            # A few deep paths can stand for millions of folders.
            if len(seen) > 2 * limits.ARCHIVE_FILES:
                raise too_large(label, f"{2 * limits.ARCHIVE_FILES:,} files and folders")
            if (characters := characters + len(path)) > limits.NAME_CHARACTERS:
                raise too_large(label, f"{limits.NAME_CHARACTERS >> 20} MiB of file names")
            path = posixpath.dirname(path)
            spelled = f"{path}/"


def too_large(label: str, limit: str) -> SkillctlError:
    hint = "ask its author for a smaller one, or for a git repository"
    return SkillctlError("limit", f"{label} passes the limit of {limit}", hint)


def require_size(size: int, label: str) -> None:
    if size > limits.UNPACKED_BYTES:
        raise too_large(label, f"{limits.UNPACKED_BYTES >> 20} MiB once unpacked")


def _require_short(name: str, label: str) -> None:
    if len(name) > limits.PATH_CHARACTERS:
        raise too_large(label, f"{limits.PATH_CHARACTERS:,} characters for a path")


def _require_within_limits(members: Sequence[_Member], label: str) -> None:
    if len(members) > limits.ARCHIVE_FILES:
        raise too_large(label, f"{limits.ARCHIVE_FILES:,} files")
    require_size(sum(abs(member.size) for member in members), label)


def _kept_files(members: Sequence[_Member], label: str) -> Iterator[tuple[str, _Member]]:
    named = [(safe_path(member.name, label), member) for member in members if member.name != "/"]
    files = {path for path, member in named if member.file_type in REGULAR}
    for path, member in named:
        if member.file_type is FileType.FOLDER or _LEFT_BY_TOOLS.intersection(path.split("/")):
            continue
        if member.file_type is FileType.LINK and _is_unneeded_link(path, member, files):
            continue
        if member.file_type not in REGULAR:
            what = "a link" if member.file_type is FileType.LINK else "not a regular file"
            hint = "unpack it yourself and add the folder, or add its git repository"
            raise SkillctlError("unsafe-path", f"{path} in {label} is {what}", hint)
        yield path, member


def _is_unneeded_link(path: str, link: _Member, files: Set[str]) -> bool:
    """One that is part of no skill, and leads to a file of the archive.

    Many a repository links AGENTS.md to CLAUDE.md, and its download would otherwise be refused.
    """
    folder, name = posixpath.split(path)
    if name == SKILL_FILE or link.size > limits.PATH_CHARACTERS:
        return False
    if any(join(above, SKILL_FILE) in files for above in ("", *steps_to(folder))):
        return False
    return posixpath.normpath(posixpath.join(folder, link.read().decode(errors="replace"))) in files


def _is_apple_double(path: str, file: FileContent) -> bool:
    """macOS's tar keeps a file's attributes beside it, in `._NAME`."""
    return posixpath.basename(path).startswith("._") and file.data.startswith(_APPLE_DOUBLE)


def _zip_members(data: bytes, label: str) -> Iterator[_Member]:
    # ZipFile reads every entry first, which for a million takes seconds and a gigabyte.
    if data.count(_ZIP_ENTRY) > limits.ARCHIVE_FILES:
        raise too_large(label, f"{limits.ARCHIVE_FILES:,} files")
    try:
        # Finder writes names in UTF-8 without saying so.
        archive = zipfile.ZipFile(io.BytesIO(data), metadata_encoding="utf-8")
    except UnicodeDecodeError:
        archive = zipfile.ZipFile(io.BytesIO(data))
        if any(map(_MISREAD.search, archive.namelist())):
            message = f"{label} does not say how its file names are encoded"
            raise SkillctlError("bad-source", message, _UNPACK_IT) from None

    def read(info: zipfile.ZipInfo) -> bytes:
        with archive.open(info) as file:
            return file.read(info.file_size + 1)  # Unbounded, a false size could fill the memory.

    for info in archive.infolist():
        if info.flag_bits & 1:
            raise SkillctlError("bad-source", f"{label} needs a password", _UNPACK_IT)
        if info.compress_type not in (zipfile.ZIP_STORED, zipfile.ZIP_DEFLATED):
            message = f"{label} is compressed by another method than deflate"
            raise SkillctlError("bad-source", message, _UNPACK_IT)
        yield _Member(info.filename, _zip_type(info), info.file_size, partial(read, info))


def _zip_type(info: zipfile.ZipInfo) -> FileType:
    mode = info.external_attr >> 16
    if info.filename.endswith(("/", "\\")) or stat.S_ISDIR(mode):
        return FileType.FOLDER
    file_type = _ZIP_TYPES.get(stat.S_IFMT(mode), FileType.SPECIAL)
    return FileType.EXECUTABLE if file_type is FileType.FILE and mode & stat.S_IXUSR else file_type


def _tar_members(data: bytes, label: str) -> Iterator[_Member]:
    # All at once, which also bounds the headers and checks the checksum at the end.
    plain = gzip.GzipFile(fileobj=io.BytesIO(data)).read(limits.UNPACKED_BYTES + 1)
    require_size(len(plain), label)
    archive = tarfile.TarFile(
        fileobj=io.BytesIO(plain), encoding="utf-8", tarinfo=_checked_headers(plain, label)
    )

    def read(info: tarfile.TarInfo) -> bytes:
        file = archive.extractfile(info) if info.isreg() else None
        return file.read() if file else info.linkname.encode(errors="replace")

    for info in archive:
        _require_short(info.name, label)
        _require_short(info.linkname, label)
        if len(info.pax_headers) > limits.HEADER_FIELDS:
            raise too_large(label, f"{limits.HEADER_FIELDS} header fields for a file")
        info.pax_headers = {}  # Each entry has its own copy of the archive's global fields.
        yield _Member(info.name, _tar_type(info), info.size, partial(read, info))


def _checked_headers(plain: bytes, label: str) -> type[tarfile.TarInfo]:
    """An entry type that checks an extended header first, since tarfile parses one of any size."""
    total = 0

    class CheckedInfo(tarfile.TarInfo):
        def _proc_member(self, archive: tarfile.TarFile) -> tarfile.TarInfo:
            """The method that tarfile's source tells a subclass to override."""
            nonlocal total
            header = b""
            if self.type in _EXTENDED_HEADERS:
                if not 0 <= self.size <= limits.HEADER_BYTES:
                    raise too_large(label, f"{limits.HEADER_BYTES >> 10} KiB for a header")
                if (total := total + self.size) > limits.ALL_HEADER_BYTES:
                    raise too_large(label, f"{limits.ALL_HEADER_BYTES >> 20} MiB of headers")
                start = self.offset + tarfile.BLOCKSIZE
                header = plain[start : start + self.size + -self.size % tarfile.BLOCKSIZE]
            # The map of a sparse file has no size to check.
            if self.type == tarfile.GNUTYPE_SPARSE or b" GNU.sparse." in header:
                raise SkillctlError("bad-source", f"{label} has a sparse file", _UNPACK_IT)
            # Some releases of Python take quadratic time over a run of digits.
            if b"0" * 256 in header.translate(_DIGITS_AS_ZERO):
                raise too_large(label, "255 digits for a number in a header")
            return super()._proc_member(archive)  # type: ignore[misc, no-any-return]

    return CheckedInfo


def _tar_type(info: tarfile.TarInfo) -> FileType:
    if info.isreg():
        return FileType.EXECUTABLE if info.mode & stat.S_IXUSR else FileType.FILE
    if info.isdir():
        return FileType.FOLDER
    return FileType.LINK if info.issym() or info.islnk() else FileType.SPECIAL

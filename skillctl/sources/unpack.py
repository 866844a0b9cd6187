"""Reading a zip or a gzipped tar into memory. A path that escapes refuses the whole archive."""

import gzip
import io
import posixpath
import re
import stat
import struct
import tarfile
import zipfile
import zlib
from collections.abc import Callable, Iterator, Mapping, Sequence
from functools import partial
from itertools import islice
from typing import NamedTuple

from skillctl import limits
from skillctl.errors import SkillctlError
from skillctl.files.system_files import is_system_file
from skillctl.sources.base import REGULAR, FileType

_ZIP_ENTRY = b"PK\x01\x02"
_UTF8_FLAG = 1 << 11
_UNICODE_PATH_FIELD = 0x7075
_ACCENTED = bytes([*range(0x80, 0x9B), *range(0xA0, 0xA6)]).decode("cp437")
# If a name in another code page is read as the zip format's cp437, it shows symbols or runs of
# accents.
_MISREAD = re.compile(
    rf"[^ -~{_ACCENTED}]|[{_ACCENTED}](?:[@\[\\\]^`{{|}}~]|[A-Z]?[{_ACCENTED}])"
    rf"|(?<![A-Za-z])[{_ACCENTED}](?![A-Za-z]{{2}})"
)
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


class UnusableArchive(SkillctlError):
    """The bytes are an archive, but one that is damaged or refused."""


class Entry(NamedTuple):
    file_type: FileType
    data: bytes
    """A file's contents, or a link's target."""


Entries = Mapping[str, Entry]
"""By path. A folder has no entry."""


class _Member(NamedTuple):
    name: str
    file_type: FileType
    size: int
    read: Callable[[], bytes]


def unpack(data: bytes, label: str) -> Entries:
    """What the archive holds, without the files that only Finder, Explorer or git put there."""
    # Judge by content, since servers and people give archives the wrong type and ending.
    if not data.startswith((b"PK", b"\x1f\x8b")):
        hint = "check that it is the archive itself, and not a page about it"
        raise NotAnArchive("bad-source", f"{label} is not a zip or a .tar.gz", hint)
    list_members = _zip_members if data.startswith(b"PK") else _tar_members
    try:
        members = list(islice(list_members(data, label), limits.ARCHIVE_FILES + 1))
        _require_within_limits(members, label)
        kept = list(_kept_members(members, label))
        require_no_clash([path for path, _ in kept], label)
        entries = {path: Entry(member.file_type, member.read()) for path, member in kept}
    except _DAMAGE as error:
        hint = f"fetch it again, or {_PACK_AGAIN}"
        raise UnusableArchive("bad-source", f"{label} is damaged: {error}", hint) from None
    except SkillctlError as error:
        raise UnusableArchive(error.code, error.message, error.hint) from None
    return entries


def without_wrapper(entries: Entries) -> tuple[str, Entries]:
    """The name of the one folder that holds everything, if any, and the entries from there down."""
    wrapper = next(iter(entries), "").partition("/")[0]
    # A folder such as .claude says what its skills are, so it is part of their paths.
    if wrapper.startswith(".") or not all(path.startswith(f"{wrapper}/") for path in entries):
        return "", entries
    return wrapper, {path.partition("/")[2]: entry for path, entry in entries.items()}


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
    """Refuse a file that comes twice, or is also a folder."""
    seen: dict[str, str] = {}
    characters = 0
    for file in paths:
        path, spelled = file, file
        while path:
            if path in seen and (path == file or seen[path] != spelled):
                message = f"{seen[path]} and {spelled} in {label} would take the same place"
                raise SkillctlError("unsafe-path", message, _PACK_AGAIN)
            if path in seen:
                break  # The folders above it have been checked.
            seen[path] = spelled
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


def _kept_members(members: Sequence[_Member], label: str) -> Iterator[tuple[str, _Member]]:
    named = [(safe_path(member.name, label), member) for member in members if member.name != "/"]
    for path, member in named:
        is_left_by_tools = ".git" in path.split("/") or is_system_file(path)
        if member.file_type is not FileType.FOLDER and not is_left_by_tools:
            yield path, member


def _zip_members(data: bytes, label: str) -> Iterator[_Member]:
    # ZipFile reads every entry first, which for a million takes seconds and a gigabyte.
    if data.count(_ZIP_ENTRY) > limits.ARCHIVE_FILES:
        raise too_large(label, f"{limits.ARCHIVE_FILES:,} files")
    archive = zipfile.ZipFile(io.BytesIO(data))

    def read(info: zipfile.ZipInfo) -> bytes:
        with archive.open(info) as file:
            return file.read(info.file_size + 1)  # Unbounded, a false size could fill the memory.

    for info in archive.infolist():
        if info.flag_bits & 1:
            raise SkillctlError("bad-source", f"{label} needs a password", _UNPACK_IT)
        if info.compress_type not in (zipfile.ZIP_STORED, zipfile.ZIP_DEFLATED):
            message = f"{label} is compressed by another method than deflate"
            raise SkillctlError("bad-source", message, _UNPACK_IT)
        name = _zip_name(info, label)
        yield _Member(name, _zip_type(name, info), info.file_size, partial(read, info))


def _zip_name(info: zipfile.ZipInfo, label: str) -> str:
    name = info.orig_filename
    if info.flag_bits & _UTF8_FLAG:
        return name
    stored = name.encode("cp437")
    try:
        # Finder writes names in UTF-8 without saying so.
        return (_unicode_path(info.extra, stored) or stored).decode()
    except UnicodeDecodeError:
        if not _MISREAD.search(name):
            return name
    message = f"{label} does not say how its file names are encoded, and they are not UTF-8"
    raise SkillctlError("bad-source", message, _UNPACK_IT)


def _unicode_path(extra: bytes, stored: bytes) -> bytes | None:
    """An entry's UTF-8 name from its extra field, if the checksum there fits the stored name."""
    start = struct.pack("<BL", 1, zlib.crc32(stored))
    at = 0
    while at + 4 <= len(extra):
        kind, size = struct.unpack_from("<HH", extra, at)
        value = extra[at + 4 : (at := at + 4 + size)]
        if kind == _UNICODE_PATH_FIELD and value.startswith(start):
            return value.removeprefix(start)
    return None


def _zip_type(name: str, info: zipfile.ZipInfo) -> FileType:
    mode = info.external_attr >> 16
    if name.endswith(("/", "\\")) or stat.S_ISDIR(mode):
        return FileType.FOLDER
    file_type = _ZIP_TYPES.get(stat.S_IFMT(mode), FileType.SPECIAL)
    return FileType.EXECUTABLE if file_type is FileType.FILE and mode & stat.S_IXUSR else file_type


def _tar_members(data: bytes, label: str) -> Iterator[_Member]:
    # Unpack all at once, which also bounds the headers and checks the checksum at the end.
    plain = gzip.GzipFile(fileobj=io.BytesIO(data)).read(limits.UNPACKED_BYTES + 1)
    require_size(len(plain), label)
    archive = tarfile.TarFile(
        fileobj=io.BytesIO(plain), encoding="utf-8", tarinfo=_checked_headers(plain, label)
    )

    def read(info: tarfile.TarInfo) -> bytes:
        file = archive.extractfile(info) if info.isreg() else None
        return file.read() if file else info.linkname.encode(errors="replace")

    files: dict[str, _Member] = {}
    for info in archive:
        _require_short(info.name, label)
        _require_short(info.linkname, label)
        if len(info.pax_headers) > limits.HEADER_FIELDS:
            raise too_large(label, f"{limits.HEADER_FIELDS} header fields for a file")
        info.pax_headers = {}  # Each entry has its own copy of the archive's global fields.
        member = _Member(info.name, _tar_type(info), info.size, partial(read, info))
        # A hard link is another name for a file that came before it.
        if info.islnk() and (first := files.get(posixpath.normpath(info.linkname))):
            member = first._replace(name=info.name)
        if member.file_type in REGULAR:
            files[posixpath.normpath(info.name)] = member
        yield member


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
    return FileType.LINK if info.issym() else FileType.SPECIAL

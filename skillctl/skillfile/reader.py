"""From a file or its bytes to a `Skill`. Nothing here raises for a bad skill."""

import codecs
import os
import stat
from dataclasses import replace

from skillctl.errors import access_hint
from skillctl.patterns import lazy_regex
from skillctl.skillfile import SKILL_FILE, limits
from skillctl.skillfile.fields import check_description, check_name, check_optional
from skillctl.skillfile.finding import Finding, Flaw, Reporter, Severity
from skillctl.skillfile.frontmatter import Frontmatter, read_between, read_frontmatter
from skillctl.skillfile.skill import Skill, normalise

# Without O_NONBLOCK, opening a FIFO waits for a writer forever.
_OPEN_FLAGS = os.O_RDONLY | getattr(os, "O_NONBLOCK", 0) | getattr(os, "O_BINARY", 0)
_OPTIONAL_IN_COMMAND = {Flaw.NO_FRONTMATTER, Flaw.NAME_MISSING, Flaw.DESCRIPTION_MISSING}
# Two letters of ASCII in UTF-16, or the line end that Windows PowerShell puts after any text.
_UTF16_TEXT = lazy_regex(rb"[\t\n\r -~]\0[\t\n\r -~]\0")
_TURNS_TO_UTF16 = "the file turns from UTF-8 to UTF-16 here"
UTF16_HINT = (
    "delete that text, and type it again in an editor; Windows PowerShell's > and >> write UTF-16"
)


def utf16_start(data: bytes) -> int | None:
    """Where a file's first line of UTF-16 starts. Its NUL bytes are valid UTF-8 too."""
    found = _UTF16_TEXT.search(data) if b"\0" in data else None
    return data.rfind(b"\n", 0, found.start()) + 1 if found else None


def read_skill(path: str) -> Skill:
    try:
        descriptor = os.open(path, _OPEN_FLAGS)
        try:
            status = os.fstat(descriptor)
            if not stat.S_ISREG(status.st_mode):
                return unread(path, "it is not a regular file", "replace it with a text file")
            data = os.read(descriptor, min(status.st_size, limits.FILE_BYTES) + 1)
        finally:
            os.close(descriptor)
    except OSError as error:
        return unread(path, str(error.strerror), f"{access_hint()}, and where it leads")
    return parse_bytes(data, path)


def read_command(path: str) -> Skill:
    """An agent's one-file command, which needs no frontmatter and may have any name."""
    skill = read_skill(path)
    findings = tuple(finding for finding in skill.findings if not _allowed_in_command(finding))
    first_line = skill.body.strip().partition("\n")[0].lstrip("# ")
    return replace(skill, description=skill.description or first_line, findings=findings)


def _allowed_in_command(finding: Finding) -> bool:
    if finding.flaws:
        return finding.flaws <= _OPTIONAL_IN_COMMAND
    return finding.rule == "name-mismatch"


def unread(origin: str, why: str, hint: str) -> Skill:
    """A skill whose file could not be opened."""
    return _without_text(origin, f"the file cannot be read: {why}", hint, Flaw.UNREADABLE)


def parse_bytes(data: bytes, origin: str) -> Skill:
    if len(data) > limits.FILE_BYTES:
        message = f"the file is larger than the limit of {limits.FILE_BYTES >> 20} MiB"
        hint = "move long material into files beside it"
        return _without_text(origin, message, hint, Flaw.PAST_LIMIT)
    try:
        raw = data.removeprefix(codecs.BOM_UTF8).decode()
    except UnicodeDecodeError as error:
        return _not_utf8(data, origin, error)
    report = Reporter(origin, normalise(raw))
    if len(data) > 256 * 1024:
        report.flaws |= {Flaw.OVER_256_KIB}
    if data.startswith(codecs.BOM_UTF8):
        message, hint = "the file starts with a byte-order mark", "save it as UTF-8 without BOM"
        report.add("bom", Severity.WARNING, 0, message, hint, Flaw.BOM)
    if "\r" in raw and "\n" not in raw:
        message, hint = "the lines end in a bare carriage return", "save it with LF line ends"
        report.add("encoding", Severity.WARNING, 0, message, hint, Flaw.BARE_CR)
    if start := utf16_start(data):
        at = len(normalise(data[:start].decode("utf-8-sig")))
        report.add("encoding", Severity.ERROR, at, _TURNS_TO_UTF16, UTF16_HINT)
    return _checked(data, read_frontmatter(report.text, report), report)


def parse_header(header: str, origin: str) -> Skill:
    """Parse text that is already known to be frontmatter, whatever fences it holds."""
    report = Reporter(origin, normalise(header) + "\n")
    end = len(report.text)
    entries = read_between(0, end, report)
    return _checked(report.text.encode(), Frontmatter(entries, 0, end, end), report)


def _checked(data: bytes, frontmatter: Frontmatter, report: Reporter) -> Skill:
    origin = report.path
    folder, file = os.path.split(origin)
    is_skill_file = file.lower() == SKILL_FILE.lower()
    name = os.path.basename(folder) if is_skill_file else file.removesuffix(".md")
    description = ""
    if (entries := frontmatter.entries) is not None:
        name = check_name(entries.get("name"), name, report)
        description = check_description(entries.get("description"), report)
        check_optional(entries, report)
    return Skill(name, description, origin, tuple(report.findings), data, frontmatter, report.flaws)


def _without_text(origin: str, message: str, hint: str, flaw: Flaw) -> Skill:
    report = Reporter(origin, "")
    report.add("limit", Severity.ERROR, None, message, hint, flaw)
    return _checked(b"", Frontmatter(None), report)


def _not_utf8(data: bytes, origin: str, error: UnicodeDecodeError) -> Skill:
    report = Reporter(origin, normalise(error.object[: error.start].decode()))
    message = f"the file is not UTF-8: byte 0x{error.object[error.start]:02X} is invalid here"
    hint, flaw = "save it as UTF-8", Flaw.NOT_UTF8
    if data.startswith((codecs.BOM_UTF16_LE, codecs.BOM_UTF16_BE)):
        message, flaw = "the file is UTF-16, not UTF-8", Flaw.UTF16
    elif utf16_start(data):
        message, hint = _TURNS_TO_UTF16, UTF16_HINT
    report.add("encoding", Severity.ERROR, len(report.text), message, hint, flaw)
    return _checked(data, Frontmatter(None), report)

"""Check the format's fields, and those whose type makes an agent drop a skill."""

import re

from skillctl.patterns import lazy_regex
from skillctl.skillfile import limits
from skillctl.skillfile.entries import FrontmatterEntry, ValueKind, plain_kind
from skillctl.skillfile.finding import Flaw, Reporter, Severity

WELL_FORMED_NAME = lazy_regex(r"[a-z0-9]+(?:-[a-z0-9]+)*")
_TOLERATED_NAME = lazy_regex(r"[A-Za-z0-9][A-Za-z0-9 ._:-]*")
_ONE_WORD = lazy_regex(r"[\w:.-]+")
_DATE = lazy_regex(r"\d{4}-\d\d-\d\d", re.ASCII)
_COLLECTIONS = (ValueKind.LIST, ValueKind.MAP)
_SCALARS = (ValueKind.TEXT, ValueKind.NULL, ValueKind.NUMBER, ValueKind.BOOLEAN)
_QUOTE = "put the value in quotes"
_FLAG = ((ValueKind.BOOLEAN,), "true or false", "write true or false, unquoted", (Flaw.FLAG_TYPE,))

# Per optional field: the kinds it may have, their name, the remedy, and the flaws otherwise.
_TYPES: dict[str, tuple[tuple[ValueKind, ...], str, str, tuple[Flaw, ...]]] = {
    "license": (_SCALARS, "text", "write it as one string", ()),
    "compatibility": (_SCALARS, "text", "write it as one string", ()),
    "metadata": (
        (ValueKind.MAP, ValueKind.NULL),
        "a map",
        "put indented key: value lines under it",
        (Flaw.METADATA_NOT_MAP,),
    ),
    "allowed-tools": (
        (ValueKind.TEXT, ValueKind.LIST),
        "text or a list",
        "name the tools, or delete the line",
        (Flaw.TOOLS_TYPE,),
    ),
    "argument-hint": ((ValueKind.TEXT, ValueKind.NULL), "text", _QUOTE, (Flaw.HINT_TYPE,)),
    "disable-model-invocation": _FLAG,
    "user-invocable": _FLAG,
}


def check_name(entry: FrontmatterEntry | None, folder: str, report: Reporter) -> str:
    """The skill's name: as written, else its folder's."""
    if entry and entry.kind in _COLLECTIONS:
        _report_collection(entry, report, Severity.WARNING, Flaw.NAME_COLLECTION)
        return folder
    name = str(entry.value).strip() if entry and entry.kind is not ValueKind.NULL else ""
    if not entry or not name:
        _report_no_name(entry, folder, report)
        return folder
    if not _check_is_text(entry, report, Flaw.NAME_NOT_STRING):
        return name
    if len(name) > limits.NAME_CHARS or not WELL_FORMED_NAME.fullmatch(name):
        _report_name_format(name, entry, report)
    elif name != folder:
        message = f"the name {name} differs from its folder, {folder}"
        hint = "rename one of them; agents disagree on which counts"
        report.add("name-mismatch", Severity.WARNING, entry.value_start, message, hint)
    return name


def _report_no_name(entry: FrontmatterEntry | None, folder: str, report: Reporter) -> None:
    flaws = [Flaw.NAME_MISSING]
    if entry is None:
        flaws += _name_flaws(folder)  # Agents that fall back on the folder check its name too.
    elif entry.kind is ValueKind.NULL:
        flaws.append(Flaw.NAME_NULL)
    else:
        flaws = [Flaw.NAME_EMPTY]
    offset, hint = entry.start if entry else 0, f"add name: {folder}"
    report.add("name-missing", Severity.WARNING, offset, "there is no name", hint, *flaws)


def _name_flaws(name: str) -> list[Flaw]:
    present = {
        Flaw.NAME_LONG: len(name) > limits.NAME_CHARS,
        Flaw.NAME_SYMBOLS: not _TOLERATED_NAME.fullmatch(name),
        Flaw.NAME_SLASH: "/" in name,
        Flaw.NAME_NOT_ONE_WORD: not _ONE_WORD.fullmatch(name),
        Flaw.NAME_CHARACTERS: bool(re.search("[^a-z0-9-]", name)),
        Flaw.NAME_HYPHENS: "--" in f"-{name}-",
    }
    return [flaw for flaw in present if present[flaw]]


def _report_name_format(name: str, entry: FrontmatterEntry, report: Reporter) -> None:
    flaws = _name_flaws(name)
    if Flaw.NAME_LONG in flaws:
        message = f"the name has {len(name)} characters; the limit is {limits.NAME_CHARS}"
    else:
        message = f'the name "{name}" is not lowercase letters, digits and single hyphens'
    hint = f"use up to {limits.NAME_CHARS} of a-z, 0-9 and -, and name the folder the same"
    report.add("name-format", Severity.WARNING, entry.value_start, message, hint, *flaws)


def check_description(entry: FrontmatterEntry | None, report: Reporter) -> str:
    """The skill's description, or "" if it has none that can be used."""
    if entry and entry.kind in _COLLECTIONS:
        _report_collection(entry, report, Severity.ERROR, Flaw.DESCRIPTION_COLLECTION)
        return ""
    description = str(entry.value).strip() if entry and entry.kind is not ValueKind.NULL else ""
    if not entry or not description:
        _report_no_description(entry, report)
    elif _check_is_text(entry, report, Flaw.DESCRIPTION_NOT_STRING):
        _check_length(description, entry, report)
    return description


def _check_length(description: str, entry: FrontmatterEntry, report: Reporter) -> None:
    length, counted = len(description), "characters"
    flaws = [Flaw.DESCRIPTION_LONG_IN_UTF16]
    if length > limits.DESCRIPTION_CHARS:
        flaws.append(Flaw.DESCRIPTION_LONG)
    else:
        length = len(description.encode("utf-16-le")) // 2
        counted = "characters where an emoji counts as two"
    if length > limits.DESCRIPTION_CHARS:
        limit = f"the limit is {limits.DESCRIPTION_CHARS:,}"
        message = f"the description has {length:,} {counted}; {limit}"
        hint = "say only what the skill does and when to use it; move the rest into the body"
        report.add("description-length", Severity.WARNING, entry.value_start, message, hint, *flaws)


def _check_is_text(entry: FrontmatterEntry, report: Reporter, flaw: Flaw) -> bool:
    """Report a number or a boolean as `flaw`, and a date, which older parsers know."""
    if entry.kind in (ValueKind.NUMBER, ValueKind.BOOLEAN):
        message = f"{entry.key} is {entry.kind} and must be text"
    elif _DATE.fullmatch(report.text, entry.value_start, entry.end):
        message, flaw = f"{entry.key} is a date and must be text", Flaw.DATE_FOR_TEXT
    else:
        return True
    report.add("field-type", Severity.WARNING, entry.value_start, message, _QUOTE, flaw)
    return False


def _report_no_description(entry: FrontmatterEntry | None, report: Reporter) -> None:
    message, flaw = "there is no description", Flaw.DESCRIPTION_MISSING
    hint = "add description: with what the skill does and when to use it"
    if entry:
        message = "the description is empty"
        flaw = Flaw.DESCRIPTION_NULL if entry.kind is ValueKind.NULL else Flaw.DESCRIPTION_EMPTY
        hint = "say what the skill does and when to use it"
        if report.text[entry.end : entry.end + 80].lstrip(" \t").startswith("#"):
            message, hint = "the description is empty, because # starts a YAML comment", _QUOTE
    offset = entry.start if entry else 0
    report.add("description-missing", Severity.ERROR, offset, message, hint, flaw)


def check_optional(entries: dict[str, FrontmatterEntry], report: Reporter) -> None:
    for key, entry in entries.items():
        if key not in _TYPES or entry.kind is ValueKind.BROKEN:
            continue
        kinds, wanted, hint, flaws = _TYPES[key]
        if entry.kind not in kinds:
            offset = entry.start if entry.kind is ValueKind.NULL else entry.value_start
            message = f"{key} is {entry.kind} and must be {wanted}"
            report.add("field-type", Severity.WARNING, offset, message, hint, *flaws)
        elif key == "compatibility":
            _check_compatibility(entry, report)
        elif key == "metadata":
            _check_metadata(entry, report)
        elif key == "allowed-tools" and isinstance(entry.value, list):
            _check_tools(entry, report)


def _check_compatibility(entry: FrontmatterEntry, report: Reporter) -> None:
    size, limit = len(str(entry.value).strip()), limits.COMPATIBILITY_CHARS
    if size > limit:
        message = f"compatibility has {size:,} characters; the limit is {limit}"
        hint = "move the details into the body"
        report.add("compatibility-length", Severity.WARNING, entry.value_start, message, hint)


def _check_metadata(entry: FrontmatterEntry, report: Reporter) -> None:
    if not isinstance(entry.value, dict):
        if entry.value:
            message, hint = f"metadata is {entry.value} and must be a map", "delete the line"
            flaw = Flaw.METADATA_NOT_MAP
            report.add("field-type", Severity.WARNING, entry.value_start, message, hint, flaw)
    elif odd := [name for name, value in entry.value.items() if not isinstance(value, str)]:
        message = f"metadata holds more than text under {', '.join(odd)}"
        hint = "the format allows only strings there; strict readers refuse the rest"
        flaws = [Flaw.SHORT_DESCRIPTION_TYPE] if "short-description" in odd else []
        report.add("metadata-value", Severity.NOTE, entry.start, message, hint, *flaws)


def _check_tools(entry: FrontmatterEntry, report: Reporter) -> None:
    if any(
        not isinstance(tool, str) or plain_kind(tool) is not ValueKind.TEXT for tool in entry.value
    ):
        message = "allowed-tools has an item that is not text"
        hint = "name one tool in each item, in quotes if it holds a colon"
        report.add("field-type", Severity.WARNING, entry.start, message, hint, Flaw.TOOLS_TYPE)


def _report_collection(
    entry: FrontmatterEntry, report: Reporter, severity: Severity, flaw: Flaw
) -> None:
    message = f"{entry.key} is {entry.kind} and must be text"
    report.add("field-type", severity, entry.value_start, message, _QUOTE, flaw)

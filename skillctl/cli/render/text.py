"""Words and numbers for a terminal, where a skill's text must stay text."""

import re

SEVERITY_STYLES = {"error": "bold red", "warning": "bold yellow", "note": "bold blue"}

# Controls, line separators, bidi marks and overrides, invisible tags and lone surrogates.
_UNSAFE = re.compile(
    "[\x00-\x1f\x7f-\x9f\u061c\u200e\u200f\u2028-\u202e\u2066-\u2069\ud800-\udfff"
    "\U000e0000-\U000e007f]"
)
# CI runners obey lines that start with "::", and "##[" or "##vso[" anywhere.
_CI_COMMAND = re.compile(r"^[^\S\n]*:(?=:)|##(?=\[|vso\[)", re.M)


def safe(text: str) -> str:
    """One line in which anything that a terminal would act on is spelled out."""
    if text.isprintable():
        return text
    return _UNSAFE.sub(lambda found: ascii(found[0])[1:-1], text.expandtabs(4))


def defuse(output: str) -> str:
    """Break CI commands in finished output, with a backslash."""
    return _CI_COMMAND.sub(r"\g<0>\\", output) if "::" in output or "##" in output else output


def width(text: str) -> int:
    """The columns that it fills in a terminal."""
    if text.isascii():
        return len(text)
    from rich.cells import cell_len

    return cell_len(text)


def one_line(text: str) -> str:
    return " ".join(text.split())


def fitted(text: str, room: int) -> str:
    """As much of its start as fits in so many columns."""
    text = text[:room]
    while width(text) > room:
        text = text[:-1]
    return text


def cut(text: str, room: int) -> str:
    """At most so many columns and characters, with an ellipsis for the rest."""
    return text if fitted(text, room) == text else f"{fitted(text, room - 1)}…"


def cut_between_words(text: str, room: int) -> str:
    """At most so many columns, with an ellipsis for the words that do not fit."""
    if fitted(text, room) == text:
        return text
    kept = fitted(text, room - 1)
    return f"{kept.rpartition(' ')[0] or kept[:-1]} …"


def two_lines(text: str, columns: int) -> str:
    """As much of a description as fills two lines."""
    return cut_between_words(one_line(text), 2 * columns - 23)


def byte_size(size: int) -> str:
    if size < 1000:
        return f"{size} B"
    amount, unit = (size / 1024, "KB") if size < 1000 * 1023 else (size / 1024**2, "MB")
    return f"{_rounded(amount)} {unit}"


def token_count(tokens: int) -> str:
    if tokens < 1000:
        return str(tokens)
    return f"{_rounded(tokens / 1e3)}k" if tokens < 999_500 else f"{_rounded(tokens / 1e6)}M"


def _rounded(amount: float) -> str:
    return f"{amount:.1f}" if amount < 9.95 else f"{amount:.0f}"

"""Characters that hide text from a person, in a skill's text and in the files beside it."""

import re
import unicodedata
from collections.abc import Iterator

from skillctl.patterns import lazy_regex

# The kinds of file that a person would review.
_TEXT_FILE = lazy_regex(
    r"(?<!\.min)\.(?:mdx?|markdown|txt|rst|py|(?:ba)?sh|ps1|m?js|ts|rb|ya?ml|toml)\Z", re.I
)
# These may hold any character for good reason, except tag characters.
_DATA_FILE = lazy_regex(r"\.(?:json[cl]?|html?|[ct]sv|xml|svg|tmpl|j2|jinja2?|[jt]sx|cjs)\Z", re.I)
_TAGS = "invisible tag characters"

_HARMLESS_ASCII = bytes(byte for byte in range(128) if byte not in b"\x08\x1b")
# Searching for one class of characters is far quicker than for the alternatives below.
_SUSPECT = lazy_regex(
    "[\x08\x1b\x9b\u200b-\u200d\u202a-\u202e\u2060-\u2068\ufe00-\ufeff\U0001f3f4-\U000e01ef]"
)
_HIDDEN = lazy_regex(
    "(?P<flag>\U0001f3f4[\U000e0061-\U000e007a\U000e0030-\U000e0039]{3,7}\U000e007f)"
    "|(?P<tags>[\U000e0000-\U000e007f]+)"
    "|(?P<override>[\u202d\u202e])"
    "|(?P<direction>[\u202a\u202b\u2066-\u2068])"
    "|(?P<escape>[\x1b\x9b\x08](?:\\[[0-9;?]{0,20}[A-Za-z])?)"
    "|(?P<run>[\u200b-\u200d\u2060-\u2064\ufeff\ufe00-\ufe0f\U000e0100-\U000e01ef]{8,})"
)
_CONCEALS = lazy_regex(r"[\x1b\x9b]\[(?:\d+;)?8m")
_RIGHT_TO_LEFT = lazy_regex("[\u0590-\u08ff\ufb1d-\ufdff\ufe70-\ufefc]")


def hidden_in(text: str, *, controls: bool = True) -> Iterator[tuple[int, str]]:
    """The offset and description of each hidden character.

    Without `controls`, a terminal escape counts only if it hides text.
    """
    if not _may_hide(text.encode(errors="replace")):
        return
    done = 0
    for suspect in _SUSPECT.finditer(text):
        start = suspect.start()
        if start < done or not (found := _HIDDEN.match(text, start)):
            continue
        done, kind, written = found.end(), found.lastgroup, found[0]
        if kind == "tags":
            spelled = "".join(chr(ord(tag) - 0xE0000) for tag in written[:200])
            yield start, f'{_TAGS} that spell "{spelled}"'
        elif kind == "escape" and (controls or _CONCEALS.fullmatch(written)):
            yield start, f"the terminal escape {ascii(written)[1:-1]}"
        elif kind == "run":
            yield start, f"{len(written):,} zero-width characters in a row"
        elif kind == "override" or (
            kind == "direction"
            and not _RIGHT_TO_LEFT.search(text, max(start - 200, 0), start + 200)
        ):
            yield start, f"U+{ord(written):04X} ({unicodedata.name(written).lower()})"


def hidden_in_file(path: str, data: bytes) -> Iterator[tuple[tuple[int, int], str]]:
    """For a file beside SKILL.md: the line and column, and what is there."""
    is_data = _DATA_FILE.search(path)
    if not (is_data or _TEXT_FILE.search(path)) or not _may_hide(data):
        return
    text, line, counted = data.decode("utf-8-sig", errors="replace"), 1, 0
    # A script may print in colour, and a page may quote what one printed.
    for offset, what in hidden_in(text, controls=False):
        if not is_data or what.startswith(_TAGS):
            line, counted = line + text.count("\n", counted, offset), offset
            yield (line, offset - text.rfind("\n", 0, offset)), what


def _may_hide(data: bytes) -> bool:
    """A quick test on the unusual characters alone. Most text has only a few of them."""
    return bool(_SUSPECT.search(data.translate(None, _HARMLESS_ASCII).decode(errors="replace")))

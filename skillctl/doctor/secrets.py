"""Tokens and private keys in a file, and text with those blotted out."""

import re
import string
from collections.abc import Iterator, Sequence
from itertools import pairwise
from typing import NamedTuple

from skillctl.files.keys import find_key
from skillctl.patterns import lazy_regex

# Each has a prefix that only its issuer uses. Keys that are meant to be public are left out.
_TOKENS = {
    "a GitHub token": r"gh[pousr]_([A-Za-z0-9]{36,})",
    "a fine-grained GitHub token": r"github_pat_(\w{50,})",
    "a GitLab token": r"glpat-([\w-]{20,})",
    # A signed URL names its key, and holds no secret of it.
    "an AWS access key": r"(?<!Credential=)(?<![?&;]AWSAccessKeyId=)AKIA([A-Z0-9]{16})",
    "an Anthropic key": r"sk-ant-[a-z]+\d\d-([\w-]{40,})",
    "an OpenAI key": r"sk-(?:proj-|svcacct-|admin-|(?=\w{20}T3BlbkFJ))([\w-]{40,})",
    "an OpenRouter key": r"sk-or-v1-([0-9a-f]{64})",
    "a Slack token": r"xox[abpr]-(?:\d{8,}-)+([A-Za-z0-9]{24,})",
    "a Stripe key": r"[sr]k_live_([A-Za-z0-9]{24,})",
    "an npm token": r"npm_([A-Za-z0-9]{36})",
    "a PyPI token": r"pypi-AgE([\w-]{50,})",
    "a Hugging Face token": r"hf_([A-Za-z0-9]{34})",
}
_TOKEN = lazy_regex(rf"(?<![\w+-])(?:{'|'.join(_TOKENS.values())})(?![\w+])".encode())
_MADE_UP = lazy_regex(
    rb"example|sample|your|dummy|placeholder|redacted|replace|notreal|(.)\1{5}|abc123", re.I
)
_ONLY_WORDS = bytes(
    ord("a" if chr(byte) in string.ascii_letters + string.digits else " ") for byte in range(256)
)
_LONG_WORD = b"a" * 20
_KEY_END = lazy_regex(rb"-----END|\.\.\.|\xe2\x80\xa6|```|\Z")
_SETTING = lazy_regex(rb"^[ \t]*(?:export +)?([\w.-]+)[ \t]*[=:][ \t]*[\"']?([^\s\"'#]+)", re.M)
_SECRET_NAME = lazy_regex(rb"(?:key|token|secret|pass(?:word|wd)?|pwd|credentials?)\Z", re.I)
_LEFT_TO_FILL_IN = lazy_regex(rb"[<$\[{]|.*(?:your|xxx|\.\.\.|change.?me|placeholder)", re.I)
_WORD = lazy_regex(r"[A-Za-z0-9+/_-]{8,}")
_PIECE = 8
"""A word that shares this many characters with a secret is blotted out."""


class Secret(NamedTuple):
    what: str
    start: int
    """An offset in bytes."""
    value: bytes


def find_secrets(data: bytes) -> list[Secret]:
    """The keys and tokens in a file, except placeholders and shortened examples."""
    return [*_keys(data), *_tokens(data)]


def _keys(data: bytes) -> Iterator[Secret]:
    at = 0
    while (key := find_key(data, at)) and (end := _KEY_END.search(data, key.end())):
        is_shortened = end[0] in (b"...", "…".encode()) and end.start() - key.end() < 200
        value = data[key.start() : end.start()]
        # An example in a page is often typed as `a1b2c3d4`.
        is_typed = key.start() > 0 and 3 * _counting_up(value[::2]) > len(value) // 2 > 100
        if not (is_shortened or is_typed):
            yield Secret("a private key", key.start(), value)
        at = end.end()


def _tokens(data: bytes) -> Iterator[Secret]:
    kinds = list(_TOKENS)
    for start, end in _lines_that_may_hold_one(data):
        for found in _TOKEN.finditer(data, start, end):
            kind = found.lastindex or 1
            if not _is_made_up(found[kind]):
                yield Secret(kinds[kind - 1], found.start(), found[kind])


def _lines_that_may_hold_one(data: bytes) -> list[tuple[int, int]]:
    """The spans of the lines that are worth searching with the slow pattern.

    Every token but GitLab's has 20 letters and digits in a row.
    """
    lines = set()
    for text, wanted in ((data.translate(_ONLY_WORDS), _LONG_WORD), (data, b"glpat-")):
        end = 0
        while (at := text.find(wanted, end)) >= 0:
            end = data.find(b"\n", at) + 1 or len(data)
            lines.add((data.rfind(b"\n", 0, at) + 1, end))
    return sorted(lines)


def _is_made_up(value: bytes) -> bool:
    """Whether a value looks made up, or mostly counts up as `1234567890abcdef` does."""
    return bool(_MADE_UP.search(value)) or 2 * _counting_up(value) > len(value)


def _counting_up(value: bytes) -> int:
    return sum(second - first == 1 for first, second in pairwise(value.lower()))


def has_private_setting(name: str, data: bytes) -> bool:
    """Whether an environment file holds a private value.

    The name does not tell, since files such as `build.env` also hold shared settings.
    """
    is_personal = name.lower() == ".env" or name.lower().endswith(".local")
    return any(
        (is_personal or _SECRET_NAME.search(key)) and not _LEFT_TO_FILL_IN.match(value)
        for key, value in _SETTING.findall(data)
    )


def blotted(text: str, secrets: Sequence[Secret]) -> str:
    """The text with stars for each secret, and for a part of one that a quotation has cut off."""
    if not secrets:
        return text
    values = (secret.value.decode("latin-1") for secret in secrets)
    words = (word for value in values for word in _WORD.findall(value) if "-----" not in word)
    known = {piece for word in words for piece in _pieces(word)}
    result = _WORD.sub(
        lambda word: word[0] if known.isdisjoint(_pieces(word[0])) else "*" * len(word[0]), text
    )
    return text if result == text else result  # An unchanged hint keeps its commands.


def _pieces(word: str) -> Iterator[str]:
    return (word[at : at + _PIECE] for at in range(len(word) - _PIECE + 1))

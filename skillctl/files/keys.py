"""Private keys in a file's bytes."""

import re

from skillctl.patterns import lazy_regex

# A key's first line alone is no key: documents and scanners quote it.
_KEY_START = rb"-----BEGIN [A-Z0-9 ]{0,20}PRIVATE KEY(?: BLOCK)?-----"
_BREAK = rb"""(?:[\s"',]|\\[nr])"""
_PRIVATE_KEY = lazy_regex(
    rb"\A\s*+%s|%s%s*+(?:[\w-]++: [^\n\\]*+%s++){0,5}[A-Za-z0-9+/=]{16,}+(?!\.)"
    % (_KEY_START, _KEY_START, _BREAK, _BREAK)
    + rb"|\APuTTY-User-Key-File-|AGE-SECRET-KEY-1[0-9A-Z]{58}"
)
_PEM_FILE = lazy_regex(
    rb"(?:\s*+-----BEGIN [A-Z0-9 ]++-----\s++(?:[\w-]++: \S++\s++)*+"
    rb"(?:[A-Za-z0-9+/=]++\r?\n)++-----END [A-Z0-9 ]++-----)++\s*+"
)
_KEY_WORDS = (b"PRIVATE KEY", b"AGE-SECRET-KEY")


def find_key(data: bytes, start: int = 0) -> re.Match[bytes] | None:
    """The beginning of the next private key."""
    may_hold_one = data.startswith(b"PuTTY") or any(
        data.find(word, start) >= 0 for word in _KEY_WORDS
    )
    return _PRIVATE_KEY.search(data, start) if may_hold_one else None


def is_key_file(data: bytes) -> bool:
    """Whether it holds keys and certificates, and nothing else."""
    return bool(_PEM_FILE.fullmatch(data))

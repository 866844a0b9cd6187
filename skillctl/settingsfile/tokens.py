"""Cut a settings file's text into tokens, so that a string or a comment is never taken apart."""

import re
from collections import Counter

_REST = r"""|\r?\n|[ \t]+|[^][{},:="'#/\s]+|."""
_JSON = re.compile(r"""//[^\r\n]*|/\*.*?\*/|"(?:[^"\\]|\\.)*+"|'(?:[^'\\]|\\.)*+'""" + _REST, re.S)
_TOML = re.compile(
    r"""#[^\r\n]*|"{3}(?:[^\\]|\\.)*?"{3,5}|'{3}.*?'{3,5}|"(?:[^"\\]|\\.)*+"|'[^']*+'""" + _REST,
    re.S,
)


def split_tokens(text: str, *, toml: bool) -> list[str]:
    """Joined, they give the text again. Any kind of JSON is `toml=False`."""
    return (_TOML if toml else _JSON).findall(text)


def is_word(token: str) -> bool:
    """Whether it is a key, a value or a comment, and not space or punctuation."""
    return bool(token.strip()) and token not in "[]{},:="


def is_comment(token: str) -> bool:
    return token.startswith(("#", "//", "/*"))


def count_comments(text: str, *, toml: bool) -> Counter[str]:
    return Counter(token.rstrip() for token in split_tokens(text, toml=toml) if is_comment(token))

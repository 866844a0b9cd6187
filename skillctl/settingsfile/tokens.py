"""Cut a settings file's text into tokens, so that a string or a comment is never taken apart."""

import re
from collections import Counter

from skillctl.settingsfile.files import Syntax

_REST = r"""|\r?\n|[ \t]+|[^][{},:="'#/\s]+|."""
_JSON = re.compile(r"""//[^\r\n]*|/\*.*?\*/|"(?:[^"\\]|\\.)*+"|'(?:[^'\\]|\\.)*+'""" + _REST, re.S)
_TOML = re.compile(
    r"""#[^\r\n]*|"{3}(?:[^\\]|\\.)*?"{3,5}|'{3}.*?'{3,5}|"(?:[^"\\]|\\.)*+"|'[^']*+'""" + _REST,
    re.S,
)
# Quotes and # are ordinary characters inside a YAML word, as in `it's` or `a#b`.
_YAML = re.compile(
    r"""(?<!\S)#[^\r\n]*|"(?:[^"\\\n]|\\[^\n])*+"|'(?:[^'\n]|'')*+'"""
    r"""|\r?\n|[ \t]+|[^][{},:\s]+|.""",
    re.S,
)


def split_tokens(text: str, syntax: Syntax) -> list[str]:
    """The text's tokens. Joined, they give the text again."""
    return {Syntax.TOML: _TOML, Syntax.YAML: _YAML}.get(syntax, _JSON).findall(text)


def is_word(token: str) -> bool:
    """Whether it is a key, a value or a comment, and not space or punctuation."""
    return bool(token.strip()) and token not in "[]{},:="


def is_comment(token: str) -> bool:
    return token.startswith(("#", "//", "/*"))


def count_comments(text: str, syntax: Syntax) -> Counter[str]:
    return Counter(token.rstrip() for token in split_tokens(text, syntax) if is_comment(token))

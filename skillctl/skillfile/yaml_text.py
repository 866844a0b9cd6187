"""Writing a value into a frontmatter."""

import json

from skillctl.patterns import lazy_regex

_PLAIN = lazy_regex(r"[^\W\d_](?:[\w ,.'()/-]*[\w.)])?")
# Older YAML parsers take most of these for booleans too.
_NOT_TEXT = ("true", "false", "null", "yes", "no", "on", "off", "y", "n")
# Some agents end the frontmatter at any three hyphens. YAML forbids the rest, or breaks the line.
_ESCAPED = lazy_regex("(?<=--)-|[\x7f-\x9f\u2028\u2029\ufeff\ufffe\uffff\ud800-\udfff]")


def yaml_text(text: str) -> str:
    """A value on one line that every agent's parser reads as this text."""
    if _PLAIN.fullmatch(text) and "---" not in text and text.lower() not in _NOT_TEXT:
        return text
    quoted = json.dumps(text, ensure_ascii=False)
    return _ESCAPED.sub(lambda found: f"\\u{ord(found[0]):04x}", quoted)

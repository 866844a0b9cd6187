"""How agents rewrite frontmatter that is not valid YAML, and what they accept that is not."""

import json
import re
from collections.abc import Callable, Iterator
from itertools import takewhile

from skillctl.patterns import lazy_regex
from skillctl.skillfile.finding import Flaw
from skillctl.skillfile.reader import parse_header

_KEY_AND_VALUE = lazy_regex(r"(?P<key>(?P<indent> *+)[^:]++:\s+)(?P<value>[^\s#].*)")
_COMMENT = lazy_regex(r"\s#.*")
_TOP_LEVEL = lazy_regex(r"^([A-Za-z_][A-Za-z0-9_]*)[ \t]*:[ \t]*([^\s\"'].*)$", re.M)
_WANTED_KEY = lazy_regex(r"([ \t]*)(name|description)[ \t]*:(.*)", re.I)
_ANY_KEY = lazy_regex(r"([ \t]*)[\w-]+[ \t]*:", re.A)
_IN_QUOTES = lazy_regex(r"""\A(["'])(.*)\1\Z""", re.S)
_SURROGATES = lazy_regex(r"\\\\|((?:\\u[dD][89a-fA-F][0-9a-fA-F]{2})+)")
_LEADING_TAB = lazy_regex(r"^( *)\t[ \t]*", re.M)
_TAB_AFTER_INDENT = lazy_regex(r"^( +)\t[ \t]*", re.M)
_CONTROL = lazy_regex("[\x00-\x08\x0b\x0c\x0e-\x1f]")
_QUOTED_VALUE = lazy_regex(r""":[ \t]+(?:"(?:[^"\\]|\\.)*+"|'[^']*')""")
_CLOSED_VALUE = lazy_regex(
    r"""^([\w-]+: +(?:"(?:[^"\\\n]|\\.)*+"|'(?:[^'\n]|'')*+'|\[[^][\n]*+\])) *+(?=[^\s#,])""",
    re.M,
)
_UNPRINTABLE = lazy_regex("[\x7f-\x9f\ufffe\uffff]")


def js_yaml(header: str) -> str:
    """Rewrite what the JavaScript library js-yaml lets pass, so that libyaml reads the same."""
    header = join_surrogates(header)
    header = _LEADING_TAB.sub(r"\1", header)
    header = re.sub("[\x85\u2028\u2029]", " ", header)
    return _QUOTED_VALUE.sub(lambda value: _UNPRINTABLE.sub("\ufffd", value[0]), header)


def js_yaml_3(header: str) -> str:
    """Version 3 also takes what follows a closed quote or bracket for the next key."""
    return _CLOSED_VALUE.sub(r"\1\n", js_yaml(header))


def yaml_2(header: str) -> str:
    """Rewrite what the JavaScript library `yaml` lets pass, so that libyaml reads the same."""
    header = join_surrogates(header)
    header = re.sub("[\x85\u2028\u2029]", " ", header)
    header = _TAB_AFTER_INDENT.sub(r"\1", header)
    return _CONTROL.sub("\ufffd", _UNPRINTABLE.sub("\ufffd", header))


def join_surrogates(header: str) -> str:
    """Write out the characters that are escaped as two halves, as JSON does it."""
    return _SURROGATES.sub(_character, header)


def _character(escape: re.Match[str]) -> str:
    if not escape[1]:
        return escape[0]
    return str(json.loads(f'"{escape[1]}"')).encode(errors="replace").decode()


def quote_risky_values(header: str) -> str:
    """Quote one-line values that hold ": ", or open with an indicator and do not parse."""
    lines = []
    block_indent = None
    for line in header.split("\n"):
        if block_indent is not None and line[: block_indent + 1].strip(" "):
            block_indent = None
        if block_indent is None and (entry := _KEY_AND_VALUE.fullmatch(line)):
            value = _COMMENT.sub("", entry["value"]).rstrip()
            if value[0] in "|>":
                block_indent = len(entry["indent"])
            elif _is_risky(value):
                lines.append(entry["key"] + "'" + value.replace("'", "''") + "'")
                continue
        lines.append(line)
    return "\n".join(lines)


def _is_risky(value: str) -> bool:
    if value[0] in "'\"":
        return False
    return bool(re.search(r":\s", value)) or (value[0] in "[{@`" and not parses(f"key: {value}"))


def parses(header: str) -> bool:
    return Flaw.YAML_SYNTAX not in parse_header(header, "").flaws


def block_values_with_colons(header: str) -> str:
    """Turn top-level values that hold a colon into block scalars."""
    return rewrite_values_with_colons(header, lambda value: f"|-\n  {value}")


def rewrite_values_with_colons(header: str, rewrite: Callable[[str], str]) -> str:
    return _TOP_LEVEL.sub(
        lambda line: f"{line[1]}: {rewrite(line[2])}" if ":" in line[2] else line[0], header
    )


def pick_name_and_description(header: str) -> str:
    """Give up on YAML, and take the last line with each key, in any case and at any depth."""
    values = {key: _IN_QUOTES.sub(r"\2", text) for key, text in _picked(header.split("\n"))}
    return "\n".join(f"{key}: {json.dumps(value)}" for key, value in values.items())


def _picked(lines: list[str]) -> Iterator[tuple[str, str]]:
    for number, line in enumerate(lines):
        if found := _WANTED_KEY.match(line):
            indent, key, value = len(found[1]), found[2].lower(), found[3].strip()
            if key == "description":
                first = "" if re.fullmatch(r"[>|][-+]?", value) else value
                value = " ".join([first, *_continuation(lines[number + 1 :], indent)]).strip()
            yield key, value


def _continuation(lines: list[str], indent: int) -> Iterator[str]:
    def continues(line: str) -> bool:
        key = _ANY_KEY.match(line)
        sibling = key is not None and len(key[1]) <= indent
        return line.strip()[:1] not in ("", "#") and not sibling and not _WANTED_KEY.match(line)

    return map(str.strip, takewhile(continues, lines))

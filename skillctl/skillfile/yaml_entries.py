"""Read frontmatter with PyYAML, entry by entry when it fails as a whole."""

import json
import re
from collections.abc import Iterator
from contextlib import suppress
from itertools import pairwise

import yaml

from skillctl.skillfile import limits
from skillctl.skillfile.entries import FrontmatterEntry, Value, ValueKind, plain_kind
from skillctl.skillfile.finding import Flaw, Reporter, Severity, position

_KEY_LINE = re.compile(r"""^(?:[\w.$][\w.$-]*|"[^"\n]*"|'[^'\n]*')[ \t]*:(?=\s)""", re.M)
_CORE_TAG = re.compile(r"tag:yaml\.org,2002:(str|map|seq|int|float|bool|null|timestamp|binary|set)")
_MID_SENTENCE = re.compile(r"[\w,]\n[a-z]")
_CORE_KEYS = ("name", "description", "metadata")
_BLOCK_HEADER = re.compile(r"[|>][-+0-9]{0,2}[ \t]*\n")
_KEY = re.compile(r"([^\s:][^\n:]*?)[ \t]*:(?=\s)\s*")
_UNINDENTED = re.compile(r"\n(?![\s#]|\Z)")
_TAB_INDENT = re.compile(r"\n *(\t)")
_QUOTE = "put the whole value in quotes"


class _PastLimitError(Exception):
    """The frontmatter is too deep or has too many nodes. The text names the limit."""


def read_entries(start: int, end: int, report: Reporter) -> dict[str, FrontmatterEntry] | None:
    """The entries of `report.text[start:end]`, or None if it is no mapping or is past a limit."""
    reader = _YamlReader(report)
    try:
        entries = reader.read(start, end)
        return None if entries is None else reader.by_key(entries, top=True)
    except _PastLimitError as limit:
        message = f"the frontmatter is past the limit of {limit}"
        report.add("limit", Severity.ERROR, 0, message, "simplify it", Flaw.PAST_LIMIT)
        return None


class _YamlReader:
    """Turns PyYAML's nodes into entries, and counts them against the limits."""

    def __init__(self, report: Reporter) -> None:
        self.text = report.text
        self.report = report
        self.nodes = 0
        self.offset = 0
        """Where the piece last given to PyYAML starts in the text."""
        self.reported: set[int] = set()

    def read(self, start: int, end: int) -> list[FrontmatterEntry] | None:
        try:
            root = self.compose(start, end)
        except yaml.YAMLError as error:
            if _KEY_LINE.search(self.text, start, end):
                return self.read_each(start, end, error)
            self.report_syntax(start, end, error, Severity.ERROR)
            return None
        if root is None:
            return []
        if isinstance(root, yaml.MappingNode):
            entries = list(self.entries(root, 1))
            self.report_wrapped_description(entries)
            return entries
        message = "the frontmatter is not a mapping of keys to values"
        hint = "write each field as key: value, with a space after the colon"
        at = self.start_of(root)
        self.report.add("frontmatter-missing", Severity.ERROR, at, message, hint, Flaw.NOT_A_MAP)
        return None

    def read_each(self, start: int, end: int, error: yaml.YAMLError) -> list[FrontmatterEntry]:
        """Parse each top-level entry alone, so that one bad value costs no other."""
        cuts = {start, end, *(key.start() for key in _KEY_LINE.finditer(self.text, start, end))}
        entries: list[FrontmatterEntry] = []
        reported = False
        for first, last in pairwise(sorted(cuts)):
            try:
                node = self.compose(first, last)
            except yaml.YAMLError as own:
                if key := _KEY_LINE.match(self.text, first):
                    entries.append(_keep_as_text(self.text, first, key.end(), last))
                # An alias fails alone although its anchor, in an earlier entry, is sound.
                if "undefined alias" not in str(own) or ": &" not in self.text[start:first]:
                    self.report_syntax(first, last, own, Severity.WARNING)
                    reported = True
            else:
                if isinstance(node, yaml.MappingNode):
                    entries += self.entries(node, 1)
                elif node is not None:
                    self.report_syntax(first, last, None, Severity.WARNING)
                    reported = True
        if not reported:
            self.report_syntax(start, end, error, Severity.WARNING)
        return entries

    def compose(self, start: int, end: int) -> yaml.Node | None:
        self.offset = start
        try:
            # The base loader leaves scalars as text, so `no` and `1.10` stay as written.
            node: yaml.Node | None = yaml.compose(self.text[start:end], yaml.CBaseLoader)
        except (RecursionError, yaml.YAMLError) as error:
            # Far past the limit, PyYAML gives up by itself.
            problem = getattr(error, "problem", "")
            if isinstance(error, RecursionError) or "nesting depth" in problem:
                raise _PastLimitError(f"{limits.FRONTMATTER_DEPTH} levels") from None
            raise
        return node

    def entries(self, node: yaml.MappingNode, depth: int) -> Iterator[FrontmatterEntry]:
        for key, value in node.value:
            name = self.value(key, depth)
            start = self.start_of(key)
            if not node.flow_style and value.end_mark.line > key.start_mark.line:
                self.report_unindented_line(key, value)
            yield FrontmatterEntry(
                name if isinstance(name, str) else self.text[start : self.end_of(key)],
                self.value(value, depth),
                self.kind(value),
                start,
                self.start_of(value),
                self.end_of(value),
            )

    def value(self, node: yaml.Node, depth: int) -> Value:
        self.nodes += 1
        if self.nodes > limits.FRONTMATTER_NODES:
            raise _PastLimitError(f"{limits.FRONTMATTER_NODES:,} nodes, with aliases expanded")
        if not _CORE_TAG.fullmatch(node.tag):
            message = f"YAML reads {node.tag} as a tag, not as part of the value"
            hint = "remove the tag, or quote the value"
            self.report_once("unknown-tag", self.start_of(node), message, hint, Flaw.UNKNOWN_TAG)
        if isinstance(node, yaml.ScalarNode):
            return str(node.value)
        if depth >= limits.FRONTMATTER_DEPTH:
            raise _PastLimitError(f"{limits.FRONTMATTER_DEPTH} levels")
        if isinstance(node, yaml.MappingNode):
            nested = self.by_key(list(self.entries(node, depth + 1)), top=False)
            return {key: entry.value for key, entry in nested.items()}
        return [self.value(item, depth + 1) for item in node.value]

    def kind(self, node: yaml.Node) -> ValueKind:
        if not isinstance(node, yaml.ScalarNode):
            return ValueKind.MAP if isinstance(node, yaml.MappingNode) else ValueKind.LIST
        if node.style or self.text.startswith("!!str", self.start_of(node)):
            return ValueKind.TEXT
        return plain_kind(node.value)

    def by_key(self, entries: list[FrontmatterEntry], *, top: bool) -> dict[str, FrontmatterEntry]:
        """The last entry under each key, as PyYAML has it."""
        found: dict[str, FrontmatterEntry] = {}
        for entry in entries:
            if earlier := found.get(entry.key):
                first, second = (position(self.text, e.start)[0] for e in (earlier, entry))
                where = f"line {first}" if first == second else f"lines {first} and {second}"
                message = f"{entry.key} is set twice, on {where}"
                flaws = [Flaw.DUPLICATE_KEY]
                if top and entry.key in _CORE_KEYS:
                    flaws.append(Flaw.DUPLICATE_CORE_KEY)
                self.report_once("duplicate-key", entry.start, message, "keep one of them", *flaws)
            found[entry.key] = entry
        return found

    def report_wrapped_description(self, entries: list[FrontmatterEntry]) -> None:
        """Valid YAML can still cut a sentence, if its unindented second line holds a colon."""
        for entry, after in pairwise(entries):
            adjacent = entry.key == "description" and self.text[entry.end : after.start] == "\n"
            if adjacent and _MID_SENTENCE.match(self.text, entry.end - 1) and " " in after.key:
                message = "description continues on a line that is not indented, and is cut there"
                hint = "indent the continuation, and put the whole value in quotes"
                self.report_once("yaml-syntax", after.start, message, hint)

    def report_unindented_line(self, key: yaml.Node, value: yaml.Node) -> None:
        """YAML wants each line of a quoted or bracketed value indented; libyaml lets it pass."""
        if isinstance(value, yaml.ScalarNode):
            is_block, allowed = value.style in ("|", ">"), ""
        else:
            is_block, allowed = not getattr(value, "flow_style", False), r"\]}#"
        pattern = re.compile(rf"\n {{0,{key.start_mark.column}}}(?:\t\s*?)?([^\s{allowed}])")
        line = (
            None
            if is_block
            else pattern.search(self.text, self.start_of(value), self.end_of(value))
        )
        if line:
            message = f"{key.value} continues on a line that is not indented with spaces"
            hint = "indent the continuation"
            self.report_once("yaml-syntax", line.start(1), message, hint, Flaw.UNINDENTED_LINE)

    def report_once(self, rule: str, offset: int, message: str, hint: str, *flaws: Flaw) -> None:
        # Report at most once for an offset, since an alias leads to the same node again.
        if offset not in self.reported:
            self.reported.add(offset)
            self.report.add(rule, Severity.WARNING, offset, message, hint, *flaws)

    def report_syntax(
        self, start: int, end: int, error: yaml.YAMLError | None, severity: Severity
    ) -> None:
        offset, message, hint = _diagnose(self.text[start:end], error)
        self.report.add("yaml-syntax", severity, start + offset, message, hint, Flaw.YAML_SYNTAX)

    def start_of(self, node: yaml.Node) -> int:
        return self.offset + int(node.start_mark.index)

    def end_of(self, node: yaml.Node) -> int:
        return self.offset + int(node.end_mark.index)


def _keep_as_text(text: str, start: int, after_colon: int, end: int) -> FrontmatterEntry:
    """An entry that is not valid YAML, with the text that its author meant."""
    key = text[start : after_colon - 1].strip().strip("\"'")
    lines = text[after_colon:end].split("\n")
    # Blank lines and comments before the next key are no part of the value.
    while len(lines) > 1 and (not lines[-1].strip() or lines[-1].startswith("#")):
        lines.pop()
    source = "\n".join(lines).rstrip()
    value_start = after_colon + len(source) - len(source.lstrip())
    value, value_end = _as_text(source.lstrip()), after_colon + len(source)
    return FrontmatterEntry(key, value, ValueKind.BROKEN, start, value_start, value_end)


def _as_text(source: str) -> str:
    if header := _BLOCK_HEADER.match(source):
        source = source[header.end() :]
    text = " ".join(filter(None, (line.strip() for line in source.split("\n"))))
    if text.startswith('"'):
        # Tools that write JSON strings escape an emoji as two surrogates, which YAML forbids.
        with suppress(ValueError):
            return str(json.loads(text)).encode(errors="replace").decode()
    return text


def _diagnose(source: str, error: yaml.YAMLError | None) -> tuple[int, str, str]:
    """The offset in `source`, message and hint for its YAML error.

    PyYAML reports where it gave up, which is often a line after the cause.
    """
    if isinstance(error, yaml.reader.ReaderError):
        offset = len(source.encode()[: error.position].decode(errors="ignore"))
        return offset, "YAML allows no control character here", "delete it"
    head = _KEY.match(source)
    if not head or not isinstance(error, yaml.MarkedYAMLError) or not error.problem_mark:
        stray = len(source) - len(source.lstrip())
        return stray, "this line is not a key: value pair", "give it a key, or start it with #"
    problem, stopped = str(error.problem), min(error.problem_mark.index, len(source.rstrip()))
    key, value = head[1], head.end()
    first = source[value : value + 1]
    line_end = source.find("\n", value)
    wrapped = _UNINDENTED.search(source, value)
    if (tab := _TAB_INDENT.search(source)) and tab.start() <= stopped <= tab.end():
        return tab.start(1), f"{key} is indented with a tab", "indent with spaces"
    if "escape" in problem or "hexdecimal" in problem:
        offset = max(source.rfind("\\", 0, stopped + 1), 0)
        hint = "write the character itself, or double the backslash"
        return offset, f"{key} holds a backslash escape that YAML does not allow", hint
    if first in ("[", "{") or (first in tuple("`@%*&!|>,") and stopped <= line_end):
        return value, f"{key} starts with {first}, which YAML reads as syntax", _QUOTE
    if first in ("'", '"'):
        if "end of stream" in problem:
            return value, f"the quote that opens {key} is never closed", "close the quote"
        message = f"{key} goes on after its closing quote"
        return stopped, message, f"{_QUOTE}, and escape the quotes inside it"
    if wrapped and wrapped.end() <= stopped and not source.startswith("- ", value):
        message = f"{key} continues on a line that is not indented"
        return wrapped.end(), message, "indent the continuation"
    if source.startswith(":", stopped):
        what = '": "' if source.startswith(": ", stopped) else '":" at a line end'
        return stopped, f"unquoted {what} in {key}", _QUOTE
    return stopped, f"{key} is not valid YAML: {problem}", "check its indentation and quotes"

"""Finding the paths in a text, as prose, settings and the common script languages spell them."""

import re
from collections.abc import Collection, Iterator
from dataclasses import dataclass
from typing import NamedTuple

_SEPARATOR = re.compile(r"""["']\)?\s*[,/+]\s*["']/?|["']?(?:/|\\(?! ))[/\\]*["']?""")
_RELATIVE = re.compile(r"\.\./(?<![\w.]\.\./)((?:\.\./)*)([\w.@+/-]+)")
_RELATIVE_IMPORT = re.compile(r"from \.(\.+)(?:(\w+)[\w.]* import| import (\w+))")
_PARENT = re.compile(r"(\$\{?\w+\}?|%\w+%|[\w.-]+)/\Z")
_LONGEST_PATH = 300

_OWN_FILE = r"__file__|__FILE__|__filename|import\.meta\.(?:url|filename)|BASH_SOURCE|\$\{?0\b"
_OWN_FILE += r"|PSCommandPath|MyInvocation|argv\[0\]"
_OWN_FOLDER = r"__dirname|__dir__|import\.meta\.dir(?:name)?|PSScriptRoot|%~dp0|\$\{0%/\*\}"
_SKILL_FOLDER = r"CLAUDE_SKILL_DIR|\{baseDir\}"
_CURRENT_FOLDER = re.compile(r"\b(?:cd|pushd|chdir|sys\.path)\b")
_STARTS = (_OWN_FILE, _OWN_FOLDER, _SKILL_FOLDER, _CURRENT_FOLDER.pattern)
_ANY_START = re.compile("|".join(_STARTS))
_TOKEN = re.compile(
    rf"(?P<folder>{_OWN_FOLDER})|(?P<file>{_OWN_FILE})|(?P<skill>{_SKILL_FOLDER})"
    r"|(?P<call>dirname\b|Split-Path\b|URL\((?=\s*[\"']\.))"
    r"|(?P<step>\.(?:[pP]arent|with_name)\b|pardir\b|%/\*\}|(?<![\w.])\.\.(?![\w.])"
    r"|\.parents\[(?P<index>\d{1,2})\])"
    r"|(?P<word>[A-Za-z_]\w*)"
)
_CONTINUED_LINE = re.compile(r"(?<=[(,\\])\s*\n\s*|\n[ \t]*(?=[.)/])(?!\.\.?/|//)")
_ASSIGNED = re.compile(r"\s*(?:\w+ +)?\$?(\w+)\s*(?::[\w. ]+)?=(?!=)")
_NAME_AFTER = re.compile(r"""[)}\s]*(?:["']?/\s*["']?|["']?[,(]\s*["']/?)([\w.@+-][\w.@+/-]*)""")
_NAME = re.compile(r"""(?:["'/]|\b(?:import|from|cd|source|\w*sh|python3?|node) )([\w-][\w.-]*)""")


class UpwardPath(NamedTuple):
    """A path that goes up from the folder of the file that holds it."""

    levels: int
    rest: str
    """Where it then goes down to; empty if the text does not say."""
    is_computed: bool = False
    """Whether a script computes it from its own location.

    Any other path may also start at the skill's folder.
    """


class NamedPath(NamedTuple):
    """A path through a skills folder, such as `.codex/skills/pdf/run.sh`."""

    parent: str
    """The skills folder's parent: its name, "$" for a variable, or empty if there is none."""
    folder: str
    rest: str
    """The text that follows, which may run on past the path's end."""


def with_slashes(text: str) -> str:
    """The text with `a\\b`, `"a", "b"` and `"a" / "b"` all spelled as `a/b`."""
    return _SEPARATOR.sub("/", text).replace("\\ ", " ")


def named_paths(text: str, folders: Collection[str]) -> Iterator[NamedPath]:
    """The paths through a folder with one of these names."""
    if not (present := [folder for folder in folders if folder in text]):
        return
    text = with_slashes(text)
    for folder in present:
        for found in re.finditer(rf"{re.escape(folder)}/", text):
            start, end = found.span()
            before = _PARENT.search(text, max(start - 80, 0), start)
            parent = before[1] if before else ""
            parent = "$" if parent.startswith(("$", "%")) else parent.removeprefix("./")
            yield NamedPath(
                "" if parent == "." else parent, folder, text[end : end + _LONGEST_PATH]
            )


def upward_paths(text: str, depth: int, *, is_script: bool) -> Iterator[UpwardPath]:
    """The upward paths in a file that lies `depth` folders below its skill's folder."""
    if ".." in text:
        for more, rest in _RELATIVE.findall(with_slashes(text)):
            if rest := rest.rstrip("./"):
                yield UpwardPath(1 + more.count("/"), rest)
        for dots, module, name in _RELATIVE_IMPORT.findall(text) if is_script else ():
            yield UpwardPath(len(dots), module or name, is_computed=True)
    if _ANY_START.search(text) if is_script else re.search(_SKILL_FOLDER, text):
        yield from _computed_paths(text, depth, is_script=is_script)


def names_in(text: str) -> frozenset[str]:
    """The words that a script may put after a folder that it has worked out."""
    names = _NAME.findall(text)
    return frozenset(names).union(name.partition(".")[0] for name in names)


@dataclass
class _Expression:
    levels: int
    """How many folders above the file's folder it is; -1 for the file itself."""
    end: int


def _computed_paths(text: str, depth: int, *, is_script: bool) -> Iterator[UpwardPath]:
    """Count the steps up in each statement, and follow them through variables."""
    variables: dict[str, int] = {}
    starts = {"file": -1, "folder": 0, "skill": depth} if is_script else {"skill": depth}
    for line in re.split(r"[\n;]", _CONTINUED_LINE.sub(" ", text) if is_script else text):
        assigned = _ASSIGNED.match(line)
        statement = with_slashes(line[assigned.end() if assigned else 0 :])
        expressions = _expressions(statement, starts, variables, is_script=is_script)
        for expression in expressions:
            name = _NAME_AFTER.match(statement, expression.end)
            rest = name[1].rstrip("./") if name else ""
            if expression.levels > 0:
                yield UpwardPath(expression.levels, rest, is_computed=True)
            if assigned and not rest:
                variables[assigned[1]] = expression.levels


def _expressions(
    statement: str, starts: dict[str, int], variables: dict[str, int], *, is_script: bool
) -> list[_Expression]:
    """The path expressions in a statement.

    A call such as `dirname` applies to the expression after it, and `.parent` to the one before.
    """
    found: list[_Expression] = []
    calls, loose = 0, _Expression(0, 0)
    for token in _TOKEN.finditer(statement):
        kind = token.lastgroup or ""
        if kind == "call":
            calls += 1
        elif kind == "step":
            last = found[-1] if found else loose
            last.levels, last.end = last.levels + 1 + int(token["index"] or 0), token.end()
        elif (start := starts.get(kind, variables.get(token[0]))) is not None:
            # In `new URL("../x", import.meta.url)` the steps come first.
            found.append(_Expression(start + calls + (0 if found else loose.levels), token.end()))
            calls = 0
    is_from_here = is_script and ".." in statement and _CURRENT_FOLDER.search(statement)
    return found or ([loose] if is_from_here else [])

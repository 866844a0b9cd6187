"""What a skill can do besides being read. These are facts from its files, never a verdict."""

import json
import re
from collections.abc import Callable, Iterable, Iterator, Mapping
from contextlib import suppress
from functools import partial
from pathlib import Path
from typing import NamedTuple

from skillctl.catalog.downloads import downloads_in
from skillctl.catalog.resources import Resource
from skillctl.patterns import lazy_regex
from skillctl.skillfile import SKILL_FILE
from skillctl.skillfile.markdown import code_blocks
from skillctl.skillfile.reader import parse_bytes
from skillctl.skillfile.skill import Skill

_SHELL_ENDINGS = (".sh", ".bash", ".zsh", ".fish", ".command", ".ps1", ".bat", ".cmd", ".vbs")
_SCRIPT_ENDINGS = (
    *_SHELL_ENDINGS,
    *(".psm1", ".py", ".js", ".mjs", ".cjs", ".ts", ".mts", ".cts", ".rb", ".pl", ".php"),
)
_PLUGIN_HOOKS = "hooks/hooks.json"

_FIRST_LINE = lazy_regex(rb"#!(?!\[)")  # A Rust file may start with #![
_INLINE_COMMAND = lazy_regex(r"!(?<!\S!)`([^`\n]+)`")
_FENCED_COMMAND = lazy_regex(r"```![ \t]*\n(.*?)(?:^[ \t>]*```|\Z)", re.M | re.S)

_HOST = r"(?:[\w-]{1,63}\.){1,10}[\w-]{1,63}|localhost"
# These patterns run on every script. One that starts with fixed characters is much faster.
_IN_URL = lazy_regex(
    rf"://(?:[^\s/@'\"]{{1,200}}@)?({_HOST}|\[[0-9a-f:]+\])|@(?<=git@)({_HOST}):", re.I
)
_CLIENT = "|".join(rf"{name}(?<!\w{name})" for name in ("curl", "wget", "ssh", "scp", "nc"))
# Without a scheme, only a common ending tells a host from a file's name.
_AFTER_CLIENT = lazy_regex(
    rf"(?:{_CLIENT})\b[^\n|;&]{{0,200}}?[\s'\"@]"
    r"((?:[\w-]{1,63}\.){1,10}(?:com|net|org|io|dev|ai|app|example)|\d+(?:\.\d+){3})(?![\w.-])"
)
_BYTE = r"(?:25[0-5]|2[0-4]\d|1?\d?\d)"
_DOTTED_NUMBERS = lazy_regex(r"\.\d+\.\d+\.\d")
# An address that stands alone. `==1.2.3.4` is a version.
_BARE_ADDRESS = lazy_regex(rf"""[\s'"`(=@](?<![=<>~]=)({_BYTE}(?:\.{_BYTE}){{3}})(?![\w-]|\.\w)""")
_QUOTED_NAME = lazy_regex(
    r"""['"]((?:[a-z\d-]{1,63}\.){1,10}(?:com|net|org|io|dev|ai|example)|localhost)"""
    r"""(?::\d+)?['"/]"""
)


class Capabilities(NamedTuple):
    tools: tuple[str, ...] = ()
    """Its `allowed-tools`."""
    hooks: tuple[str, ...] = ()
    """Each as its event and what it runs, such as "PreToolUse(Bash): ./check.sh"."""
    commands: tuple[str, ...] = ()
    """The commands that run as the skill loads."""
    scripts: tuple[str, ...] = ()
    hosts: tuple[str, ...] = ()
    """The hosts named in its scripts, commands, hooks, downloads and code blocks."""
    downloads: tuple[str, ...] = ()
    """The commands that download a program and run it, without their credentials."""

    def beyond(self, old: "Capabilities") -> "Capabilities":
        """What is here and not in `old`."""
        pairs = zip(self, old, strict=True)
        return Capabilities(*(tuple(item for item in now if item not in was) for now, was in pairs))


def find_capabilities(
    outer: Skill,
    files: Mapping[str, bool],
    read: Callable[[str], bytes],
    read_start: Callable[[str], bytes],
) -> Capabilities:
    """`files` says for each path in the skill whether it is executable. Nested skills count too."""
    nested = [parse_bytes(read(path), path) for path in files if path.endswith(f"/{SKILL_FILE}")]
    skills = [outer, *nested]
    hooks = [hook for skill in skills for hook in _hooks(skill.fields.get("hooks"))]
    if _PLUGIN_HOOKS in files:
        # No agent runs the hooks of a malformed file.
        with suppress(ValueError, LookupError, TypeError, RecursionError):
            hooks += _hooks(json.loads(read(_PLUGIN_HOOKS))["hooks"])
    commands = [command for skill in skills for _, command in load_time_commands(skill)]
    scripts = sorted(path for path in files if files[path] or _is_script(path, read_start))
    code = [*hooks, *commands, *(as_text(read(path)) for path in scripts)]
    # An agent follows a skill's other pages as it does the body.
    pages = [path for path in files if path.lower().endswith(".md") and path != SKILL_FILE]
    prose = [outer.body, *(as_text(read(path)) for path in pages)]
    downloads = _distinct(found for text in (*prose, *code) for found in downloads_in(text))
    blocks = [block for text in prose if any(hosts_in([text])) for block in code_blocks(text)]
    return Capabilities(
        tools=_distinct(tool for skill in skills for tool in skill.allowed_tools),
        hooks=_distinct(hooks),
        commands=_distinct(commands),
        scripts=tuple(scripts),
        hosts=tuple(sorted(set(hosts_in([*code, *downloads, *blocks])))),
        downloads=downloads,
    )


def capabilities_on_disk(skill: Skill, folder: str, resources: Iterable[Resource]) -> Capabilities:
    def read(path: str, size: int = -1) -> bytes:
        try:
            with Path(folder, path).open("rb") as stream:
                return stream.read(size)
        except OSError:
            return b""  # It is still listed, by its name or its execute bit.

    files = {resource.path: resource.executable for resource in resources}
    return find_capabilities(skill, files, read, read_start=partial(read, size=3))


def load_time_commands(skill: Skill) -> Iterator[tuple[int, str]]:
    """Each command that runs as the skill loads, on one line, after its offset in the text."""
    if b"!" not in skill.data:
        return
    text = skill.text
    for pattern in (_INLINE_COMMAND, _FENCED_COMMAND):
        for found in pattern.finditer(text, skill.frontmatter.body_start):
            yield found.start(), "; ".join(filter(None, map(str.strip, found[1].split("\n"))))


def _hooks(events: object) -> Iterator[str]:
    if isinstance(events, dict):
        for event, handlers in events.items():
            yield from _handlers(event, handlers)
    elif events:
        yield from _handlers("hook", events)


def _handlers(event: str, value: object) -> Iterator[str]:
    """Describe each handler. An unknown shape is shown as JSON, since hiding it would mislead."""
    if isinstance(value, list):
        for item in value:
            yield from _handlers(event, item)
    elif isinstance(value, dict):
        when = f"{event}({value['matcher']})" if value.get("matcher") else event
        if "hooks" in value:
            yield from _handlers(when, value["hooks"])
        elif "command" in value:
            arguments = f" {json.dumps(value['args'])}" if "args" in value else ""
            yield f"{when}: {str(value['command']).strip()}{arguments}"
        else:
            yield f"{when}: {json.dumps(value, ensure_ascii=False)}"
    elif value:
        yield f"{event}: {value}"


def _is_script(path: str, read_start: Callable[[str], bytes]) -> bool:
    return path.lower().endswith(_SCRIPT_ENDINGS) or bool(_FIRST_LINE.match(read_start(path)))


def as_text(data: bytes) -> str:
    """Empty for a binary file. Windows PowerShell saves scripts as UTF-16."""
    if data.startswith((b"\xff\xfe", b"\xfe\xff")):
        return data.decode("utf-16", errors="replace")
    return "" if b"\0" in data else data.decode(errors="replace")


def hosts_in(texts: Iterable[str]) -> Iterator[str]:
    for text in texts:
        yield from ((found[1] or found[2]).lower() for found in _IN_URL.finditer(text))
        yield from (host.lower() for host in _AFTER_CLIENT.findall(text))
        yield from _QUOTED_NAME.findall(text)
        if _DOTTED_NUMBERS.search(text):
            yield from _BARE_ADDRESS.findall(text)


def _distinct(items: Iterable[str]) -> tuple[str, ...]:
    return tuple(dict.fromkeys(items))

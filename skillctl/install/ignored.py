"""The files in a skill's folder that are not for sharing, such as a `.env`."""

from collections.abc import Callable, Iterable
from fnmatch import fnmatchcase
from pathlib import Path

from skillctl.catalog.resources import is_generated
from skillctl.files.ignored import ignored_among as by_rules

TOOL_FOLDERS = frozenset(
    {".venv", "venv", ".tox", ".hypothesis", ".mypy_cache", ".pytest_cache", ".ruff_cache"}
)
"""The tools that make these put a `.gitignore` in them, which names everything."""
_GENERATED = (*TOOL_FOLDERS, "node_modules", "*.pyc")
_EXAMPLES = (".example", ".sample", ".template")


def ignored_among(
    folder: Path, paths: Iterable[str], read: Callable[[Path], bytes | None]
) -> set[str]:
    """By git's rules: the nearest file decides, and an ignored folder takes all below it."""

    return by_rules(None, paths, lambda path: read(folder / path))


def why_not_shared(path: str, *, is_ignored: bool = False) -> str | None:
    """What keeps a file or a folder out of a pack or a patch."""
    name = path.rpartition("/")[2]
    if is_generated(name) or any(fnmatchcase(name, pattern) for pattern in _GENERATED):
        return "it is generated"
    if is_ignored:
        return "git ignores it"
    if f"{name}.".startswith((".env.", ".envrc.")) and not name.endswith(_EXAMPLES):
        return "it may hold secrets"
    return None

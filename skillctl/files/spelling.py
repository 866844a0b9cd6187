"""One name, whatever its Unicode form.

macOS may store `é` as `e` and an accent, while git there commits it as one character. So a file can
have one spelling on the disk, and another in a lock or a source.
"""

import os
import unicodedata
from collections.abc import Collection, Iterable
from contextlib import suppress
from pathlib import Path

from skillctl import fs
from skillctl.files.paths import join, steps_to


def composed(name: str) -> str:
    """The form that keyboards type, and that skillctl gives to a new name."""
    return unicodedata.normalize("NFC", name)


def forms_of(name: str) -> set[str]:
    return {name, composed(name), unicodedata.normalize("NFD", name)}


def folded(name: str) -> str:
    """A key that is equal for two names that macOS treats as the same."""
    return composed(composed(name).casefold())


def respelled(paths: Collection[str], like: Iterable[str] = ()) -> dict[str, str]:
    """For each path, its spelling among `like`, or else its composed form.

    Two paths that differ only in their Unicode form are kept apart.
    """
    spelled = {path: path for path in paths}
    if not (accented := sorted(path for path in paths if not path.isascii())):
        return spelled
    known = {step for path in like if not path.isascii() for step in steps_to(path)}
    spellings = {composed(step): step for step in sorted(known)}
    taken = set(paths)
    for path in (path for path in accented if path not in known):
        new = ""
        for name in path.split("/"):
            new = join(new, composed(name))
            new = spellings.get(composed(new), new)
        if new not in taken:
            taken.add(new)
            spelled[path] = new
    return spelled


def on_disk(folder: fs.StrPath, path: str) -> Path:
    """Where a relative path is in a folder, even if the disk has another form of it."""
    place = Path(folder, path)
    if path.isascii() or os.path.lexists(place):
        return place
    place = Path(folder)
    for name in path.split("/"):
        listed: list[str] = []
        if not os.path.lexists(place / name):
            with suppress(OSError, ValueError):
                listed = [other for other in os.listdir(place) if composed(other) == composed(name)]
        place /= min(listed, default=name)
    return place

"""Changes to parsed settings: as data that can be stored and reversed, and found by comparing."""

from collections.abc import Iterator, Sequence
from copy import deepcopy
from operator import indexOf
from pathlib import Path
from typing import Any, NamedTuple

from skillctl import fs
from skillctl.differences import differing_runs
from skillctl.settingsfile import jsonc


class SettingsEdit(NamedTuple):
    """Put `new` where `old` is. None stands for nothing, so an edit can also add or remove."""

    container: tuple[str, ...]
    """The keys that lead to an object or a list."""
    key: str | None
    """The member of that object; None for an item of a list."""
    old: Any
    new: Any
    position: int | None = None
    """Where an addition goes, if not last."""
    shared: bool = False
    """Whether it only adds the empty container for other edits.

    It is undone with the last of them.
    """

    def inverted(self) -> "SettingsEdit":
        return self._replace(old=self.new, new=self.old)

    def holds_new(self, settings: dict[str, Any]) -> bool:
        """Whether the settings are as this edit leaves them."""
        if self.new is not None:
            return is_made(settings, self)
        if self.key is None:
            return not is_made(settings, self.inverted())
        return jsonc.member(settings, *self.container, self.key) is None


def apply_edit(path: Path, settings: dict[str, Any], edit: SettingsEdit) -> list[SettingsEdit]:
    """Make an edit, unless `old` is not there. Returns the edits made, for `revert_edit`."""
    done = []
    holder: Any = settings
    for depth, key in enumerate(edit.container, 1):
        kind = list if edit.key is None and depth == len(edit.container) else dict
        if holder.get(key) is None:
            holder[key] = kind()
            done.append(SettingsEdit(edit.container[: depth - 1], key, None, kind(), shared=True))
        holder = holder[key]
        if not isinstance(holder, kind):
            what = "a list" if kind is list else "an object"
            raise fs.damaged(path, f"{'.'.join(edit.container[:depth])} is not {what}")
    if edit.new is None and _holds(holder, edit.key, edit.old):
        position = list(holder).index(edit.key) if edit.key else _last_index(holder, edit.old)
        edit = edit._replace(position=position)
    return [*done, edit] if _swap(holder, edit) else done


def revert_edit(settings: dict[str, Any], edit: SettingsEdit) -> bool:
    """Take an edit back, unless someone has changed its value since."""
    holder = jsonc.member(settings, *edit.container)
    if not isinstance(holder, list if edit.key is None else dict):
        return False
    if edit.new is None and _holds(holder, edit.key, edit.old):
        return False
    return _swap(holder, edit.inverted())


def is_made(settings: dict[str, Any], edit: SettingsEdit) -> bool:
    """Whether the settings hold the value that an edit puts there."""
    holder = jsonc.member(settings, *edit.container)
    fits = isinstance(holder, list if edit.key is None else dict)
    return fits and edit.new is not None and _holds(holder, edit.key, edit.new)


def remove_addition(settings: dict[str, Any], edit: SettingsEdit) -> bool:
    """Take back an addition, and with it the list or objects that it leaves empty."""
    if not revert_edit(settings, edit):
        return False
    keys = list(edit.container)
    while keys and not jsonc.member(settings, *keys):
        key = keys.pop()
        del jsonc.member(settings, *keys)[key]
    return True


def align(old: Sequence[str], new: Sequence[str]) -> Iterator[tuple[range, range, bool]]:
    """Runs of indices into `old` and `new`, in order, and whether the two runs are equal."""
    # With `new` first, of two swapped items the one that now comes later counts as moved.
    old_start = new_start = 0
    for now, was in differing_runs(new, old):
        if was.start > old_start:
            yield range(old_start, was.start), range(new_start, now.start), True
        yield was, now, False
        old_start, new_start = was.stop, now.stop
    if old_start < len(old):
        yield range(old_start, len(old)), range(new_start, len(new)), True


def _swap(holder: Any, edit: SettingsEdit) -> bool:
    if not _holds(holder, edit.key, edit.old):
        return False
    new = deepcopy(edit.new)
    if edit.key is None and edit.old is None:
        holder.insert(len(holder) if edit.position is None else edit.position, new)
    elif edit.key is None:
        index = _last_index(holder, edit.old)
        holder[index : index + 1] = [] if new is None else [new]
    elif new is None:
        del holder[edit.key]
    else:
        later = [] if edit.position is None else list(holder)[edit.position :]
        holder[edit.key] = new
        for key in later:
            holder[key] = holder.pop(key)
    return True


def _holds(holder: Any, key: str | None, value: Any) -> bool:
    if key is None:
        return value is None or value in reversed(holder)
    return bool(holder.get(key) == value)


def _last_index(items: list[Any], item: Any) -> int:
    return len(items) - 1 - indexOf(reversed(items), item)

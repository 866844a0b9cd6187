"""Read one agent's records, and keep only how often each skill was used."""

from collections import Counter
from collections.abc import Callable, Hashable, Iterable
from dataclasses import dataclass, field
from datetime import datetime
from importlib import import_module
from pathlib import Path

from skillctl.agents.shared.records import (
    BAD_SHAPE,
    Asker,
    Conversation,
    Damage,
    RecordReader,
    UnreadableRecord,
    Use,
)
from skillctl.catalog.snapshot import Snapshot
from skillctl.catalog.views import View
from skillctl.errors import SkillctlError, from_os_error
from skillctl.usage.names import SkillNames
from skillctl.usage.window import Window

Progress = Callable[[list[Path], str], Iterable[Path]]
"""Takes files and a label, and yields the files one by one while it shows progress."""


@dataclass
class History:
    """What one agent's records say."""

    view: View
    conversations: int = 0
    oldest: datetime | None = None
    """`oldest` and `conversations` cover all the records, also those before the window."""
    has_recent: bool = False
    """Whether a conversation began, or used a skill, within the window.

    The time of a file does not show this: a backup is restored, and a database is opened."""
    uses: dict[str, Counter[Asker | None]] = field(default_factory=dict)
    last_used: dict[str, datetime] = field(default_factory=dict)
    unreadable: dict[Path, str] = field(default_factory=dict)
    """The files that could not be read at all, each with the reason."""
    damaged: dict[Path, set[str]] = field(default_factory=dict)
    """The files with parts that cannot be read, each with the skills that those parts name."""

    @property
    def has_records(self) -> bool:
        return bool(self.conversations or self.uses or self.unreadable or self.damaged)

    def may_hide(self, name: str) -> bool:
        """Whether a use of the skill may lie in what could not be read."""
        return bool(self.unreadable) or any(name in names for names in self.damaged.values())


def read_history(snapshot: Snapshot, view: View, window: Window, progress: Progress) -> History:
    """Count one agent's uses. A record that cannot be read is noted, and the rest are read."""
    agent, history = view.agent, History(view)
    if agent.records is None:
        return history
    reader: RecordReader = import_module(agent.records).READER
    try:
        files = list(dict.fromkeys(reader.find(snapshot.env)))
    except (OSError, SkillctlError) as error:
        history.unreadable[agent.user_folder(snapshot.env)] = from_os_error(error).message
        return history
    tally = _Tally(history, SkillNames(snapshot, view), window)
    for file in progress(files, agent.title) if files else ():
        recent = True
        try:
            recent = window.has_time(reader.last_written(file))
            if not file.is_file():  # Reading a pipe would never end.
                raise UnreadableRecord("not a file")
            if file.stat().st_size:
                for conversation in reader.read(file):
                    tally.add(file, conversation, with_uses=recent)
            elif recent:  # Just created, or cut off before any use.
                history.damaged[file] = set()
        except (UnreadableRecord, OSError, SkillctlError, *BAD_SHAPE) as error:
            if recent:
                history.unreadable[file] = _reason(error)
    return history


@dataclass(frozen=True)
class _Tally:
    history: History
    names: SkillNames
    window: Window
    keys: set[Hashable] = field(default_factory=set)

    def add(self, file: Path, conversation: Conversation, *, with_uses: bool) -> None:
        history = self.history
        if not self.window.has_folder(conversation.folder):
            return
        history.has_recent |= with_uses and self.window.has_time(conversation.started.timestamp())
        if not conversation.nested:
            history.conversations += 1
            history.oldest = min(conversation.started, history.oldest or conversation.started)
        for use in conversation.uses if with_uses else ():
            if isinstance(use, Damage):
                history.damaged.setdefault(file, set()).update(self.names.named_in(use))
            elif self._counts(use):
                history.has_recent = True
                if name := self.names.used_in(use):
                    history.uses.setdefault(name, Counter())[use.by] += 1
                    history.last_used[name] = max(use.time, history.last_used.get(name, use.time))

    def _counts(self, use: Use) -> bool:
        is_copy = use.key is not None and use.key in self.keys
        self.keys.add(use.key)
        return not is_copy and self.window.has_time(use.time.timestamp())


def _reason(error: Exception) -> str:
    """Why a record is unreadable. The error's own text is not used, as it may quote the record."""
    if isinstance(error, UnreadableRecord):
        return str(error)
    if isinstance(error, OSError):
        return (error.strerror or "unreadable").lower()
    return "unknown shape"

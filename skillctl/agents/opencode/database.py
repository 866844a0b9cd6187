"""The SQLite database that both versions of OpenCode keep their conversations in."""

import json
import sqlite3
from collections.abc import Callable, Container, Iterable, Iterator
from contextlib import closing, contextmanager
from pathlib import Path

from skillctl.agents.opencode.config import data_folder
from skillctl.agents.shared.records import (
    BAD_SHAPE,
    Conversation,
    Damage,
    UnreadableRecord,
    Use,
    epoch_time,
)
from skillctl.env import Env

_LOCK_WAIT_SECONDS = 1
_NOT_CLOSED = "not closed properly; start OpenCode once"
_WAL_FORMAT = b"\x02\x02"
"""Bytes 18 and 19 of a database that has a write-ahead log."""


def find_database(env: Env) -> Iterator[Path]:
    file = data_folder(env) / (env.variables.get("OPENCODE_DB") or "opencode.db")
    if file.exists():
        yield file


def last_written(file: Path) -> float:
    """What is new may still be in the log beside it."""
    return max(path.stat().st_mtime for path in (file, Path(f"{file}-wal")) if path.exists())


@contextmanager
def read_only(file: Path) -> Iterator[sqlite3.Connection]:
    """Open it so that nothing is written to it or created beside it.

    Even a read-only connection would create a missing log, and write to the log's index.
    """
    file = file.resolve()
    with file.open("rb") as stream:
        has_no_log = stream.read(20)[18:] == _WAL_FORMAT and not Path(f"{file}-wal").exists()
    # On Windows, SQLite would create a missing index.
    if Path(f"{file}-wal").exists() and not Path(f"{file}-shm").exists():
        raise UnreadableRecord(_NOT_CLOSED)
    address = f"{file.as_uri()}?mode=ro&{'immutable' if has_no_log else 'readonly_shm'}=1"
    before = file.stat().st_mtime_ns
    try:
        with closing(sqlite3.connect(address, timeout=_LOCK_WAIT_SECONDS, uri=True)) as database:
            yield database
    except sqlite3.Error as error:
        raise _unreadable(error) from None
    # An immutable connection takes no lock, so OpenCode may have started meanwhile.
    if has_no_log and file.stat().st_mtime_ns != before:
        raise UnreadableRecord("being written")


def _unreadable(error: sqlite3.Error) -> UnreadableRecord:
    code = getattr(error, "sqlite_errorname", "")
    if code.startswith(("SQLITE_BUSY", "SQLITE_LOCKED")):
        return UnreadableRecord("locked")
    if code.startswith(("SQLITE_CANTOPEN", "SQLITE_READONLY")):
        return UnreadableRecord(_NOT_CLOSED)
    return UnreadableRecord("damaged or unknown shape")


def tables(database: sqlite3.Connection) -> set[str]:
    """The two versions share a file, each with a table of conversations of its own."""
    names = {name for (name,) in database.execute("SELECT name FROM sqlite_master")}
    if not names & {"session", "session_v2"}:
        raise UnreadableRecord("unknown shape")
    return names


def conversations(
    database: sqlite3.Connection,
    table: str,
    uses: Callable[[str], Iterable[Use | Damage]],
    copied: Container[str] = (),
) -> Iterator[Conversation]:
    cursor = database.cursor()
    cursor.row_factory = sqlite3.Row
    for row in map(dict, cursor.execute(f"SELECT * FROM {table} ORDER BY time_created")):
        started = epoch_time(row["time_created"])
        nested = bool(row.get("parent_id")) or row["id"] in copied
        yield Conversation(started, Path(row["directory"]), uses(row["id"]), nested)


def scan(
    database: sqlite3.Connection, query: str, parse: Callable[..., Iterable[Use]], session: str
) -> Iterator[Use | Damage]:
    """What `parse` finds in each row. The first column is JSON, as bytes, and is passed parsed."""
    try:
        for text, *columns in database.execute(query, [session]):
            try:
                yield from parse(json.loads(text), *columns)
            except BAD_SHAPE:
                yield Damage(text or b"")
    except sqlite3.Error as error:
        raise _unreadable(error) from None

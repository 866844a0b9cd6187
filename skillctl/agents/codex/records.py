"""Codex's rollout files. A person's `$name` adds a message, and the model reads the file."""

import re
from collections.abc import Iterator
from pathlib import Path
from typing import Any
from urllib.parse import urlsplit
from urllib.request import url2pathname

from skillctl.agents.codex import PROFILE
from skillctl.agents.shared.file_reads import (
    FileEdit,
    files_printed,
    path_from,
    starts_part_way,
    without_edited,
)
from skillctl.agents.shared.records import (
    Asker,
    Conversation,
    Damage,
    RecordReader,
    Use,
    iso_time,
    text_of,
)
from skillctl.agents.shared.transcripts import files_below, header_row, scan
from skillctl.env import Env

_MARKER = b"SKILL.md"
_INSTRUCTIONS = re.compile(r"<skill>\s*<name>(.*)</name>\s*<path>(.*)</path>")


def _find(env: Env) -> Iterator[Path]:
    for folder in ("sessions", "archived_sessions"):
        yield from files_below(PROFILE.user_folder(env) / folder, "rollout-*")


def _read(file: Path) -> Iterator[Conversation]:
    header = header_row(file, "session_meta")
    about = header["payload"]
    folder = Path(about["cwd"])
    uses = without_edited(_uses(file, folder, has_events=about.get("history_mode") == "paginated"))
    yield Conversation(iso_time(header["timestamp"]), folder, uses)


def _uses(file: Path, folder: Path, *, has_events: bool) -> Iterator[Use | FileEdit | Damage]:
    """A tool call's shape depends on the model, so only the event that follows it is counted."""
    calls = []

    def parse(row: Any) -> Iterator[Use | FileEdit]:
        nonlocal has_events
        match row["payload"]:
            case {"type": "message", "role": "user", "content": content}:
                if found := _INSTRUCTIONS.match(text_of(content)):
                    time = iso_time(row["timestamp"])
                    yield Use(time, Asker.PERSON, found[1], Path(found[2]), key=(found[2], time))
            case {"type": "item_completed", "item": {"type": "CommandExecution"} as item}:
                has_events, time = True, iso_time(row["timestamp"])
                for path in _files_read(item):
                    yield Use(time, Asker.MODEL, path=path, key=(item.get("id"), path, time))
            case {"type": "item_completed", "item": {"type": "FileChange", "changes": changes}}:
                yield from (FileEdit(path_from(folder, path)) for path in changes)
            case {"type": "function_call" | "custom_tool_call" | "local_shell_call"} as call:
                if not has_events:
                    calls.append(Damage(ascii(call).encode()))

    yield from scan(file, [_MARKER], parse)
    # An older release kept no events, so what came of a call on a SKILL.md is unknown.
    if not has_events:
        yield from calls


def _files_read(item: Any) -> set[Path]:
    # A command that prints the skill and then fails at its next step has still printed it.
    if item["status"] != "completed" and "description:" not in item.get("aggregated_output", ""):
        return set()
    folder = Path(url2pathname(urlsplit(item["cwd"]).path))
    # Codex marks the reads that it recognises, but none in a command of several steps.
    reads = (step for step in item.get("parsed_cmd") or () if step["type"] == "read")
    command = item["command"][-1]
    marked = (read["path"] for read in reads if not starts_part_way(read.get("cmd", command)))
    return {*(path_from(folder, path) for path in marked), *files_printed(command, folder)}


READER = RecordReader(_find, _read)

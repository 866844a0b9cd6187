"""pi's session files. A person's `/skill:name` adds a message, and the model reads the file."""

import re
from collections.abc import Iterator
from pathlib import Path
from typing import Any

from skillctl.agents.pi import settings
from skillctl.agents.shared.file_reads import FileEdit, files_printed, path_from, without_edited
from skillctl.agents.shared.places import is_path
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
from skillctl.settingsfile import jsonc
from skillctl.settingsfile.files import load_settings, or_nothing

_INSTRUCTIONS = re.compile(r'<skill name="(.*?)" location="(.*)">')


def _find(env: Env) -> Iterator[Path]:
    """What was kept before a setting moved the folder is still in the usual one."""
    files = settings.honoured_files(env)
    moved = [or_nothing(load_settings, file).get("sessionDir") for file in files]
    moved.append(env.variables.get("PI_CODING_AGENT_SESSION_DIR"))
    folders = [env.expand(path, env.cwd) for path in jsonc.strings(moved) if path and is_path(path)]
    for folder in (settings.home(env) / "sessions", *folders):
        yield from files_below(folder, "*.jsonl*")


def _read(file: Path) -> Iterator[Conversation]:
    header = header_row(file, "session")
    folder = Path(header["cwd"])
    yield Conversation(iso_time(header["timestamp"]), folder, without_edited(_uses(file, folder)))


def _uses(file: Path, folder: Path) -> Iterator[Use | FileEdit | Damage]:
    """A fork copies entries with their ids and times."""
    markers = {b'"toolCall"', b"<skill name="}
    reads: dict[str, list[Use]] = {}

    def parse(row: Any) -> Iterator[Use | FileEdit]:
        if row["type"] != "message":
            return
        message, time = row["message"], iso_time(row["timestamp"])
        if message["role"] == "user":
            if found := _INSTRUCTIONS.match(text_of(message["content"])):
                yield Use(time, Asker.PERSON, found[1], Path(found[2]), key=(row["id"], time))
        elif message["role"] == "assistant":
            for call in (part for part in message["content"] if part["type"] == "toolCall"):
                if call["name"] in ("edit", "write") and "path" in call["arguments"]:
                    yield FileEdit(path_from(folder, call["arguments"]["path"]))
                for path in _files_read(call, folder):
                    use = Use(time, Asker.MODEL, path=path, key=(call["id"], path, time))
                    reads.setdefault(call["id"], []).append(use)
                    markers.add(call["id"].encode())  # To find the line with its outcome.
        elif message["role"] == "toolResult" and message["toolCallId"] in reads:
            markers.discard(message["toolCallId"].encode())
            uses = reads.pop(message["toolCallId"])
            yield from () if message.get("isError") else uses

    yield from scan(file, markers, parse)
    for uses in reads.values():
        yield from uses


def _files_read(call: Any, folder: Path) -> Iterator[Path]:
    match call:
        case {"name": "read", "arguments": {"path": str(path)} as arguments}:
            if path.endswith(".md") and arguments.get("offset") in (None, 0, 1):
                yield path_from(folder, path)
        case {"name": "bash", "arguments": {"command": str(command)}} if ".md" in command:
            yield from files_printed(command, folder)


READER = RecordReader(_find, _read)

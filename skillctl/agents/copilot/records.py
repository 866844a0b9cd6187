"""Copilot CLI's event logs, which have an event for each use of a skill."""

from collections.abc import Iterator
from pathlib import Path
from typing import Any

from skillctl.agents.copilot import PROFILE
from skillctl.agents.shared.records import Asker, Conversation, RecordReader, Use, iso_time
from skillctl.agents.shared.transcripts import files_below, header_row, scan
from skillctl.env import Env

_TRIGGERS = {"agent-invoked": Asker.MODEL, "user-invoked": Asker.PERSON}


def _find(env: Env) -> Iterator[Path]:
    return files_below(PROFILE.user_folder(env) / "session-state", "events.jsonl*")


def _read(file: Path) -> Iterator[Conversation]:
    header = header_row(file, "session.start")
    folder = header["data"].get("context", {}).get("cwd")
    uses = scan(file, [b'"skill.invoked'], _parse)
    yield Conversation(iso_time(header["timestamp"]), folder and Path(folder), uses)


def _parse(row: Any) -> Iterator[Use]:
    # It writes the second kind for a text that it has sent before, even as another skill's.
    if row["type"] in ("skill.invoked", "skill.invoked_ref"):
        skill, time = row["data"], iso_time(row["timestamp"])
        by, path = _TRIGGERS.get(skill.get("trigger")), skill.get("path")
        key = (row.get("id"), skill["name"], time)
        yield Use(time, by, skill["name"], Path(path) if path else None, key)


READER = RecordReader(_find, _read)

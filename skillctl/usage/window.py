"""Which part of the records counts."""

import re
from datetime import UTC, datetime, timedelta
from pathlib import Path
from typing import NamedTuple

from skillctl import fs
from skillctl.errors import USAGE, SkillctlError

_UNITS = {"h": "hours", "d": "days", "w": "weeks"}


class Window(NamedTuple):
    since: datetime | None = None
    project: Path | None = None
    """Only conversations that were held in this folder or below it."""

    def has_time(self, timestamp: float) -> bool:
        return self.since is None or timestamp >= self.since.timestamp()

    def has_folder(self, folder: Path | None) -> bool:
        """Whether a conversation's folder is in the window. An unknown folder counts as inside."""
        if self.project is None or folder is None:
            return True
        return fs.is_inside(folder, self.project)


def parse_since(typed: str) -> datetime:
    """A span back from now, such as `30d`; or a date, which starts at local midnight."""
    now, text = datetime.now(UTC).replace(microsecond=0), typed.strip()
    hint = "give hours, days or weeks (12h, 30d, 8w), or a date (2026-01-31)"
    try:
        if span := re.fullmatch(r"(\d+) ?([hdw])", text.lower()):
            since = now - timedelta(**{_UNITS[span[2]]: int(span[1])})
        else:
            since = datetime.fromisoformat(text).astimezone(UTC)
    except (ValueError, OverflowError, OSError):
        raise SkillctlError(USAGE, f"--since {typed!r} is no span or date", hint) from None
    if since > now:
        raise SkillctlError(USAGE, f"--since {text} is in the future", hint)
    return since

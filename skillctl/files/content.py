"""Files held in memory."""

from collections.abc import Mapping
from hashlib import sha256
from typing import NamedTuple


class FileContent(NamedTuple):
    data: bytes
    is_executable: bool = False


Files = Mapping[str, FileContent]
"""Files held in memory, by relative path."""


def digest(data: bytes) -> str:
    return sha256(data).hexdigest()

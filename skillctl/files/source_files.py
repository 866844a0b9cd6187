"""What an installed skill's source has. It decides which of the skill's files are private."""

from collections.abc import Collection, Mapping
from typing import NamedTuple


class SourceFiles(NamedTuple):
    """What is known of an installed skill's source. `LockEntry.source_files` gives it."""

    paths: Collection[str] = ()
    """The files that the source has, those that its patch adds, and their folders."""
    published: Mapping[str, Collection[str]] = {}
    """The SHA-256 hashes of what a remote source published. Empty for a local folder or archive."""


NO_SOURCE = SourceFiles()

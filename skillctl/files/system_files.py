"""The files that macOS and Windows leave in folders. They are never part of a skill."""

from skillctl.patterns import lazy_regex

DOWNLOAD_MARK = ":Zone.Identifier"
"""Windows' note of where a file came from. Copied to WSL, it is a file beside that one."""

_SYSTEM_FILE = lazy_regex(
    r"(?:\A|/)(?:"
    r"(?:__MACOSX|\.AppleDouble)/"  # Folders of attributes, from Finder's zips and file servers.
    r"|(?:__MACOSX|\.AppleDouble|\.DS_Store|\.localized|Icon\r"
    r"|\._[^/]*"  # A file's attributes, on a disk or in an archive that cannot hold them.
    r"|(?i:(?:eh)?thumbs\.db|desktop\.ini))\Z"
    r")"
    r"|[:\uf03a]Zone\.Identifier\Z"  # Windows shows the colon as U+F03A.
)


def is_system_file(path: str) -> bool:
    """Whether a name, or a relative path with forward slashes, is a system file."""
    return bool(_SYSTEM_FILE.search(path))

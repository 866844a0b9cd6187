"""The folder that a skill's name gives."""

import re
import unicodedata

from skillctl.patterns import lazy_regex
from skillctl.skillfile import limits as file_limits

_WINDOWS_DEVICE = lazy_regex(r"con|prn|aux|nul|com\d|lpt\d")


def folder_name(name: str) -> str:
    """One path component for a skill's name, safe on every system; "" if nothing is left."""
    words = re.findall(r"\w+", unicodedata.normalize("NFKC", name).lower())
    # File systems limit a name's bytes, not its characters.
    short = "-".join(words)[: file_limits.NAME_CHARS].encode()[:240].decode(errors="ignore")
    return f"{short}-skill" if _WINDOWS_DEVICE.fullmatch(short) else short.strip("-")

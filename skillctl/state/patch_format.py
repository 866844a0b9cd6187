"""The format of a patch file.

It is a patch in git's format, between texts with LF line ends. Lines that git takes for comments
follow it. `# line ends of` gives the ends of a file in which they change or are mixed. Where the
source has no history, `# original:` holds the source's version of each file that the patch changes.
"""

import json
import re
import zlib
from base64 import b64decode, b64encode
from codecs import BOM_UTF8
from collections.abc import Iterable, Iterator
from contextlib import suppress
from itertools import chain, groupby, repeat

from skillctl import limits
from skillctl.files.content import Files, digest
from skillctl.files.line_ends import MIXED, ends_of, style_of, with_lf

_ORIGINAL = b"# original: "


def patch_digest(data: bytes) -> str:
    return digest(as_written(data))


def with_line_ends(patch: bytes, before: Files, after: Files) -> bytes:
    """Adds lines such as `# line ends of "run.sh": 3 lf, 1 crlf`."""
    for path, file in sorted(after.items()):
        style = style_of(file.data)
        if style == MIXED or (path in before and style != style_of(before[path].data)):
            runs = groupby(ends_of(file.data))
            counts = (f"{len(list(run))} {'crlf' if is_crlf else 'lf'}" for is_crlf, run in runs)
            patch += _line_ends_label(path) + (", ".join(counts) or "0 lf").encode() + b"\n"
    return patch


def line_ends_in(patch: bytes, path: str) -> Iterator[bool] | None:
    """Whether each line of a file ends in CRLF, if the patch says.

    The last value repeats forever.
    """
    found = re.search(b"^%s(.*)" % re.escape(_line_ends_label(path)), patch, re.M)
    if not (found and (runs := re.findall(rb"(\d{1,9}) (cr)?lf", found[1]))):
        return None
    counted = (bool(cr) for count, cr in runs for _ in range(int(count)))
    return chain(counted, repeat(bool(runs[-1][1])))


def with_originals(patch: bytes, originals: Iterable[bytes]) -> bytes:
    return patch + b"".join(
        _ORIGINAL + b64encode(zlib.compress(data)) + b"\n" for data in originals
    )


def originals_in(patch: bytes) -> Iterator[bytes]:
    room = limits.SKILL_BYTES
    for line in patch.split(b"\n"):
        if line.startswith(_ORIGINAL) and room > 0:
            with suppress(ValueError, zlib.error):
                data = zlib.decompressobj().decompress(b64decode(line[len(_ORIGINAL) :]), room)
                room -= len(data)
                yield data


def _line_ends_label(path: str) -> bytes:
    return f"# line ends of {json.dumps(path)}: ".encode()


def as_written(data: bytes) -> bytes:
    return with_lf(data.removeprefix(BOM_UTF8))

"""The URLs, refs and paths that may stand in a lock, and so reach git or the disk."""

import re
import sys
from pathlib import PurePath
from urllib.parse import unquote

from skillctl.patterns import lazy_regex

_HOST = r"(?:[^\s/@:-][^\s/]*@)?(?:\w[\w.-]*|\[[0-9A-Fa-f:.]+\])"
_GIT_URL = lazy_regex(
    rf"(?:(?:https?|ssh|git)://{_HOST}(?::\d*)?(?:/|\Z)"
    r"|file://(?:localhost)?/"
    # scp style. One letter would be a drive, and "::" would pick a remote helper.
    rf"|(?![A-Za-z]:){_HOST}:(?![:-]|//)(?=.))"
    r"[^\x00-\x1f\x7f]*"
)
_REF = lazy_regex(r"(?![-+/.])(?!.*(?:\.\.|//|@\{))[^\x00-\x20\x7f~^:?*\[\\]+(?<![/.])")
LATEST = "latest"
_RANGE = lazy_regex(r"(?:(?P<series>[^:]+):)?(?:latest|[~^<>=][0-9A-Za-z~^<>=.,*+| -]{1,200})")
_COMMIT = lazy_regex(r"[0-9a-f]{40}(?:[0-9a-f]{24})?")
_NPM_WORD = r"[A-Za-z0-9][A-Za-z0-9._-]*"
_PACKAGE = lazy_regex(
    rf"npm:(?:@{_NPM_WORD}/_*)?{_NPM_WORD}|pypi:[A-Za-z0-9](?:[A-Za-z0-9._-]*[A-Za-z0-9])?"
)
_PACKAGE_VERSION = lazy_regex(r"[A-Za-z0-9][A-Za-z0-9.+!_-]{0,255}")
# A backslash counts as a separator everywhere, so that no path escapes on a teammate's Windows.
_ESCAPES = lazy_regex(r"(?:\A|[/\\])(?:\.{0,2}|\.git[. ]*|git~1)(?:[/\\]|\Z)|\0", re.I)
_ESCAPES_ON_WINDOWS = lazy_regex(r"[\\:]|[. ](?:/|\Z)")
_NO_NAME_ON_WINDOWS = lazy_regex(
    r'[\x00-\x1f\ud800-\udfff<>:"\\|?*]|[. ](?:/|\Z)'
    r"|(?:\A|/)(?:aux|con|conin\$|conout\$|nul|prn|(?:com|lpt)[1-9¹²³]) *(?:[./]|\Z)",
    re.I,
)


def is_git_url(text: str) -> bool:
    """Whether it is an https, http, ssh, git, file or scp-style URL with nothing option-like."""
    return bool(_GIT_URL.fullmatch(text))


def file_url(path: PurePath) -> str:
    """A repository's path as a URL. git wants a network share in the path, not as the host."""
    return re.sub(r"\Afile://(?!/)", "file:////", path.as_uri())


def without_file_scheme(address: str) -> str:
    """The path that a `file:` URL names. Any other address stays as it is."""
    found = re.match(r"file://(?:localhost)?(?:/(?=[A-Za-z]:/))?", address)
    return unquote(address[found.end() :]) if found else address


def is_folder_path(text: str) -> bool:
    """Whether it is spelled as only a folder can be: absolute, or starting with a dot."""
    return "\0" not in text and bool(re.match(r"\.\.?(?:/|\Z)|[/\\]|[A-Za-z]:[/\\]", text))


def is_package(text: str) -> bool:
    """Whether it is `pypi:NAME` or `npm:NAME`, which git would take for a path on an ssh host."""
    return bool(_PACKAGE.fullmatch(text))


def is_package_version(text: str) -> bool:
    return bool(_PACKAGE_VERSION.fullmatch(text))


def is_ref(text: str) -> bool:
    """Whether git would read it as one branch, tag or commit: not as an option or a refspec."""
    return bool(_REF.fullmatch(text))


def is_range(text: str) -> bool:
    """Whether it asks for a release: `latest`, `^1.2` or `kit:>=1.2,<2`. git never gets it."""
    found = _RANGE.fullmatch(text)
    return found is not None and (not found["series"] or is_ref(found["series"]))


def is_ref_or_range(text: str) -> bool:
    return is_ref(text) or is_range(text)


def is_commit(text: str) -> bool:
    return bool(_COMMIT.fullmatch(text))


def is_contained(path: str) -> bool:
    """Whether a relative path stays below its folder and out of any `.git`."""
    if sys.platform == "win32" and _ESCAPES_ON_WINDOWS.search(path):
        return False
    return not _ESCAPES.search(path)


def is_portable(path: str) -> bool:
    """Whether Windows can hold it too: it has no device's name, and no character such as `?`."""
    return not _NO_NAME_ON_WINDOWS.search(path)


def is_folder_name(name: str) -> bool:
    """Whether it is one visible path component."""
    return name.isprintable() and not re.search(r"\A\.|[/\\:]", name) and is_contained(name)

"""Downloads: https, or plain http to this machine, within a limit of time and of size."""

import base64
import string
import time
import urllib.request
from contextlib import closing
from dataclasses import dataclass, field
from http.client import HTTPException, HTTPResponse, IncompleteRead
from urllib.parse import quote, unquote, urlsplit

from skillctl.errors import SkillctlError
from skillctl.web.credentials import public_url, require_whole
from skillctl.web.urls import follow, is_allowed, is_local, without_login

_SILENT_SECONDS = 30.0
_MOST_REDIRECTS = 10
_REDIRECTS = (301, 302, 303, 307, 308)
_CHECK_NETWORK = "check the address and the network"
_NEEDS_LOGIN = (
    "no-access",
    "if it needs a password or token, give that in the address: none is ever stored",
)
_REFUSALS = {
    401: _NEEDS_LOGIN,
    403: _NEEDS_LOGIN,
    404: ("not-found", "check the address"),
    410: ("not-found", "check the address"),
    429: ("rate-limited", "wait a minute, then try again"),
}


@dataclass(frozen=True)
class Download:
    url: str = field(repr=False)
    """Where any redirects ended, credentials included."""
    data: bytes = field(repr=False)


def download(url: str, *, most_bytes: int, seconds: float) -> Download:
    """A user and password in the URL are sent to its own server, and to no other."""
    require_whole(url)
    shown, deadline = public_url(url), time.monotonic() + seconds
    silence = min(seconds, _SILENT_SECONDS)
    if not is_allowed(url):
        hint = "give an https address; plain http is only for this machine"
        raise SkillctlError("bad-source", f"skillctl does not download {shown}", hint)
    try:
        for _ in range(_MOST_REDIRECTS + 1):
            with closing(_request(url, silence)) as reply:
                location = reply.headers.get("Location")
                if reply.status not in _REDIRECTS or not location:
                    _require_success(reply, shown)
                    return Download(url, _read(reply, shown, most_bytes, deadline))
            url = follow(url, location)
    except (OSError, HTTPException, ValueError) as error:
        raise _failure(error, shown) from None
    raise SkillctlError("unreachable", f"{shown} redirects without end", _CHECK_NETWORK)


def _request(url: str, timeout: float) -> HTTPResponse:
    # Python's usual opener would follow redirects unchecked, and read file: and ftp: too.
    opener = urllib.request.OpenerDirector()
    parts = urlsplit(url)
    opener.add_handler(urllib.request.ProxyHandler({} if is_local(url) else None))
    opener.add_handler(
        urllib.request.HTTPSHandler() if parts.scheme == "https" else urllib.request.HTTPHandler()
    )
    headers = {"User-Agent": "skillctl"}
    if parts.username:
        login = unquote(f"{parts.username}:{parts.password or ''}").encode()
        headers["Authorization"] = f"Basic {base64.b64encode(login).decode()}"
    address = quote(without_login(parts).geturl(), safe=string.punctuation)
    reply: HTTPResponse = opener.open(urllib.request.Request(address, None, headers), None, timeout)
    return reply


def _require_success(reply: HTTPResponse, shown: str) -> None:
    if reply.status != 200:
        code, hint = _REFUSALS.get(reply.status, ("unreachable", "try again later"))
        raise SkillctlError(code, f"{shown} answered {reply.status} {reply.reason}".strip(), hint)


def _read(reply: HTTPResponse, shown: str, most_bytes: int, deadline: float) -> bytes:
    data = bytearray()
    while len(data) + (reply.length or 0) <= most_bytes:
        if time.monotonic() > deadline:
            raise TimeoutError
        if chunk := reply.read1(1 << 16):
            data += chunk
        elif reply.length:
            raise IncompleteRead(b"")
        else:
            return bytes(data)
    message = f"{shown} passes the limit of {most_bytes >> 20} MiB for a download"
    raise SkillctlError("limit", message, "check the address")


def _failure(error: Exception, shown: str) -> SkillctlError:
    cause = getattr(error, "reason", error)
    if isinstance(cause, TimeoutError):
        return SkillctlError("timeout", f"{shown} took too long to answer", _CHECK_NETWORK)
    # The text of any other error may repeat the address, with its credentials.
    why = "the reply was cut short, or is not HTTP"
    if isinstance(cause, OSError):
        why = cause.strerror or str(cause)
    return SkillctlError("unreachable", f"cannot fetch {shown}: {why}", _CHECK_NETWORK)

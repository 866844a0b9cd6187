"""Downloads: https, or plain http to this machine, within a limit of time and of size."""

import math
import netrc
import os
import ssl
import threading
import time
from collections.abc import Callable, Iterable
from concurrent.futures import Future
from contextlib import suppress
from dataclasses import dataclass, field
from email.utils import mktime_tz, parsedate_tz
from itertools import chain
from urllib.parse import unquote, urlsplit
from urllib.request import getproxies, proxy_bypass

import httpx2

from skillctl.errors import SkillctlError
from skillctl.web.credentials import public_url, require_whole
from skillctl.web.urls import follow, is_allowed, is_local, without_login

_SILENT_SECONDS = 30.0
_MOST_REDIRECTS = 10
_PAUSES = (0.5, 1.0)
"""The seconds before each retry, unless the server asks for more."""
_LONGEST_PAUSE = 30.0
_BUSY = (429, 502, 503, 504)
_HEADERS = {"User-Agent": "skillctl", "Accept-Encoding": "gzip"}
_CHECK_NETWORK = "check the address and the network"
_CHECK_PROXY = "check HTTPS_PROXY, ALL_PROXY and NO_PROXY"
_NEEDS_LOGIN = (
    "no-access",
    "if it needs a password or token, give that in the address or in ~/.netrc",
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


class _TryAgain(Exception):
    """A failure that may be temporary."""

    def __init__(self, error: SkillctlError, seconds: float = 0) -> None:
        self.error, self.seconds = error, seconds


def download(
    url: str, *, most_bytes: int, seconds: float, check: Callable[[str], None] = lambda url: None
) -> Download:
    """Download a URL. A user and password in it are sent only to its own server.

    `check` gets the URL and each redirect before the request, and raises to refuse one.
    """
    require_whole(url)
    shown = public_url(url)
    if not is_allowed(url):
        hint = "give an https address; plain http is only for this machine"
        raise SkillctlError("bad-source", f"skillctl does not download {shown}", hint)
    transfer = _Transfer(shown, most_bytes, time.monotonic() + seconds, check)
    result: Future[Download] = Future()

    def run() -> None:
        try:
            result.set_result(transfer.with_retries(url))
        except Exception as error:
            result.set_exception(error)

    # The client's timeout is per read, so a server that sends byte by byte could outlast it. A
    # thread gives one deadline for the whole download.
    threading.Thread(target=run, daemon=True).start()
    try:
        return result.result(seconds)
    except TimeoutError:
        raise _too_slow(shown) from None


@dataclass(frozen=True)
class _Transfer:
    shown: str
    most_bytes: int
    deadline: float
    check: Callable[[str], None]

    def with_retries(self, url: str) -> Download:
        pauses = iter(_PAUSES)
        while True:
            try:
                return self._with_redirects(url)
            except _TryAgain as failed:
                pause = max(next(pauses, math.inf), failed.seconds)
                if pause > min(_LONGEST_PAUSE, self.deadline - time.monotonic()):
                    raise failed.error from None
                time.sleep(pause)

    def _with_redirects(self, url: str) -> Download:
        try:
            for _ in range(_MOST_REDIRECTS + 1):
                self.check(url)
                address = without_login(urlsplit(url)).geturl()
                with self._client(url) as client, client.stream("GET", address) as reply:
                    if not reply.has_redirect_location:
                        self._require_success(reply)
                        return Download(url, self._body(reply))
                url = follow(url, reply.headers["Location"])
        except (httpx2.ReadError, httpx2.WriteError, httpx2.RemoteProtocolError) as error:
            raise _TryAgain(_failure(error, self.shown)) from None
        except (httpx2.HTTPError, httpx2.InvalidURL, OSError, ValueError) as error:
            raise _failure(error, self.shown) from None
        raise SkillctlError("unreachable", f"{self.shown} redirects without end", _CHECK_NETWORK)

    def _client(self, url: str) -> httpx2.Client:
        """A new client for each address, so that no login or cookie follows a redirect."""
        # Plain http has no use for the trust store, which is slow to load.
        is_plain = urlsplit(url).scheme == "http"
        trust = ssl.SSLContext(ssl.PROTOCOL_TLS_CLIENT) if is_plain else True
        return httpx2.Client(
            transport=httpx2.HTTPTransport(verify=trust, proxy=_proxy_for(url)),
            auth=_login_for(url),
            headers=_HEADERS,
            timeout=min(self._seconds_left(), _SILENT_SECONDS),
        )

    def _require_success(self, reply: httpx2.Response) -> None:
        if reply.status_code == 200:
            return
        code, hint = _REFUSALS.get(reply.status_code, ("unreachable", "try again later"))
        message = f"{self.shown} answered {reply.status_code} {reply.reason_phrase}".strip()
        if reply.status_code not in _BUSY:
            raise SkillctlError(code, message, hint)
        if (seconds := _seconds_to_wait(reply)) > 1:
            hint = f"it asks for a wait of {seconds:,.0f} seconds; try again then"
        raise _TryAgain(SkillctlError(code, message, hint), seconds)

    def _body(self, reply: httpx2.Response) -> bytes:
        self._require_size(int(reply.headers.get("Content-Length", 0)))
        sent = self._joined(reply.iter_raw())
        encoding = reply.headers.get("Content-Encoding", "").lower().removeprefix("x-")
        if encoding in ("br", "compress", "zstd"):
            message = f"{self.shown} came compressed as {encoding}, which was not asked for"
            raise SkillctlError("bad-reply", message, "tell the site's owner")
        if encoding not in ("gzip", "deflate"):
            return sent
        encoded = httpx2.Response(200, headers={"Content-Encoding": encoding}, content=[sent])
        chunks = encoded.iter_bytes()
        first = next(chunks, b"")
        # Some servers report a .tar.gz's own compression as the encoding. Keep it compressed, since
        # its digest is that of the .tar.gz.
        is_tar = encoding == "gzip" and first[257:262] == b"ustar"
        return sent if is_tar else self._joined(chain([first], chunks))

    def _joined(self, chunks: Iterable[bytes]) -> bytes:
        data = bytearray()
        for chunk in chunks:
            data += chunk
            self._require_size(len(data))
            self._seconds_left()
        return bytes(data)

    def _require_size(self, size: int) -> None:
        if size > self.most_bytes:
            message = f"{self.shown} passes the limit of {self.most_bytes >> 20} MiB for a download"
            raise SkillctlError("limit", message, "check the address")

    def _seconds_left(self) -> float:
        if (seconds := self.deadline - time.monotonic()) <= 0:
            raise _too_slow(self.shown)
        return seconds


def _proxy_for(url: str) -> httpx2.Proxy | None:
    """The proxy for a URL.

    The client's own lookup would fail on any unusable variable, even one that does not apply.
    """
    proxies = getproxies()
    proxy = proxies.get("https") or proxies.get("all")
    if not proxy or is_local(url) or proxy_bypass(without_login(urlsplit(url)).netloc):
        return None
    try:
        return httpx2.Proxy(proxy if "://" in proxy else f"http://{proxy}")
    except (httpx2.InvalidURL, ValueError):
        message = "the proxy's address is no http, https or socks5 URL"
        raise SkillctlError("unreachable", message, _CHECK_PROXY) from None


def _login_for(url: str) -> tuple[str, str] | None:
    """The user and password from the URL, or else from the host's entry in `.netrc`."""
    parts = urlsplit(url)
    if parts.username:
        return unquote(parts.username), unquote(parts.password or "")
    named = os.environ.get("NETRC")
    for file in [named] if named else ["~/.netrc", "~/_netrc"]:
        with suppress(OSError, ValueError, netrc.NetrcParseError):
            hosts = netrc.netrc(os.path.expanduser(file)).hosts
            # The `default` entry would go to any server that a lock or a redirect names.
            entry = hosts.get(parts.hostname or "") if parts.hostname != "default" else None
            return (entry[0], entry[2]) if entry and entry[2] else None
    return None


def _seconds_to_wait(reply: httpx2.Response) -> float:
    """`Retry-After` is a number of seconds or a date."""
    value = reply.headers.get("Retry-After", "").strip()
    with suppress(ValueError, OverflowError):
        date = parsedate_tz(value)
        return mktime_tz(date) - time.time() if date else float(int(value))
    return 0


def _too_slow(shown: str) -> SkillctlError:
    return SkillctlError("timeout", f"{shown} took too long to answer", _CHECK_NETWORK)


def _failure(error: Exception, shown: str) -> SkillctlError:
    if isinstance(error, httpx2.TimeoutException):
        return _too_slow(shown)
    cause: BaseException | None = error
    while cause and not isinstance(cause, OSError):
        cause = cause.__cause__ or cause.__context__
    # The text of any other error may repeat the address, with its credentials.
    why, hint = "the reply was cut short, or is not HTTP", _CHECK_NETWORK
    if isinstance(cause, ssl.SSLCertVerificationError):
        why = f"its certificate is not trusted ({getattr(cause, 'verify_message', cause)})"
        hint = "add your company's CA to the system's trust store, or name it in SSL_CERT_FILE"
    elif isinstance(error, httpx2.ProxyError):
        why, hint = f"the proxy refused ({error})", _CHECK_PROXY
    elif isinstance(error, httpx2.DecodingError):
        why = "the compressed reply is damaged"
    elif isinstance(error, httpx2.InvalidURL | ValueError):
        why = "the address is not a well-formed URL"
    elif isinstance(cause, OSError):
        why = cause.strerror or str(cause)
    return SkillctlError("unreachable", f"cannot fetch {shown}: {why}", hint)

"""Which addresses may be downloaded."""

import ipaddress
from urllib.parse import SplitResult, urljoin, urlsplit

from skillctl.errors import SkillctlError
from skillctl.web.credentials import public_url


def follow(page: str, link: str) -> str:
    """Where a redirect or a link on a page leads. Only this machine may point to this machine."""
    try:
        url = urljoin(page, link)
    except ValueError:
        url = ""
    if not is_allowed(url) or (is_local(url) and not is_local(page)):
        target = public_url(url) or "a malformed address"
        message = f"{public_url(page)} points to {target}, which is not followed"
        hint = "its owner must give an https address that is not on your own machine"
        raise SkillctlError("bad-source", message, hint)
    old, new = urlsplit(page), urlsplit(url)
    is_same_server = (old.scheme, old.hostname, old.port) == (new.scheme, new.hostname, new.port)
    return new._replace(netloc=old.netloc).geturl() if is_same_server and old.username else url


def is_allowed(url: str) -> bool:
    if not (parts := _split(url)) or not parts.hostname:
        return False
    return parts.scheme == "https" or (parts.scheme == "http" and is_local(url))


def _split(url: str) -> SplitResult | None:
    try:
        parts = urlsplit(url)
        return parts if url and parts.port != 0 else None
    except ValueError:
        return None


def without_login(parts: SplitResult) -> SplitResult:
    return parts._replace(netloc=parts.netloc.rpartition("@")[2], fragment="")


def is_local(url: str) -> bool:
    host = urlsplit(url).hostname or ""
    try:
        return ipaddress.ip_address(host).is_loopback
    except ValueError:
        return host == "localhost"

"""The part of an address that may be printed and stored. Any other part may be a credential."""

import re
from typing import NamedTuple
from urllib.parse import unquote

from skillctl.errors import SkillctlError
from skillctl.patterns import lazy_regex

# These pick a build or a format. Any other parameter may be a token or a signature.
_PUBLIC_PARAMETERS = {
    *("arch", "branch", "channel", "commit", "edition", "flavor", "lang", "locale", "os"),
    *("platform", "ref", "ref_type", "release", "rev", "revision", "sha", "tag", "v", "variant"),
    *("version", "dl", "download", "format", "path", "raw"),
}
_SCHEME = r"[A-Za-z][A-Za-z0-9+.-]{0,30}://"
_URL = lazy_regex(
    rf"(?P<scheme>{_SCHEME}|(?i:https?):/)?(?:(?P<login>[^/?#]*)@)?(?P<host>[^/?#;]*)"
    r"(?P<path>[^?#]*)(?:\?(?P<query>[^#]*))?(?:#.*)?",
    re.S,
)
_HOST_AND_PORT = lazy_regex(r"(?:\[[^]]*\]|[^:]*)(?::\d*)?")
_WITHOUT_SCHEME = lazy_regex(
    r"https?:/"
    r"|(?:[^\s/]*@)?(?:(?:[\w-]+\.)+[a-z]{2,}|localhost|\d+(?:\.\d+){3})(?::\d+)?/"
    r"|[^\s/:@]+:[^\s/]*@[\w.-]+[:/]"  # user:password@host/path
    r"|[\w.-]+@[\w.-]+:"  # user@host:path
    r"|[\w.:-]+/[^\s?]*\?[^\s=]*=",  # owner/repo?name=value
    re.I,
)
_PATH_PARAMETER = lazy_regex(r";[^/=]*=[^/]*")
# A scoped npm package, which would otherwise look like a login with an empty password.
_SCOPED_PACKAGE = lazy_regex(r"npm:@[\w.-]+/[\w.@^~-]+", re.I)
_LEFT_OUT = "..."


class _Shortened(NamedTuple):
    url: str
    lost_parameter: bool


def public_url(url: str) -> str:
    """The URL without its login, its fragment and any parameter that may be a credential."""
    return _shorten(url).url


def has_private_parameter(url: str) -> bool:
    """Whether `public_url` may name another download than the URL does."""
    return _shorten(url).lost_parameter


def public_word(word: str) -> str:
    """A typed word without credentials.

    A URL in it, even a malformed one, runs to the word's end.
    """
    if _WITHOUT_SCHEME.match(word):
        return public_url(word)
    if found := re.search(_SCHEME, word):
        return word[: found.start()] + public_url(word[found.start() :])
    return word


def public_text(text: str) -> str:
    """Another program's output, without the credentials in its URLs."""
    return re.sub(rf"{_SCHEME}\S*[^\s':]", lambda url: public_url(url[0]), text)


def marked_as_shortened(public: str) -> str:
    """The address with a mark for its lost parameters, so that `require_whole` refuses it."""
    return f"{public}{'&' if '?' in public else '?'}{_LEFT_OUT}"


def url_to_repeat(url: str) -> str:
    """The URL for a printed command.

    If it lost a parameter it is marked, so that the command fails rather than fetch other files.
    """
    public, lost_parameter = _shorten(url)
    return marked_as_shortened(public) if lost_parameter else public


def require_whole(url: str) -> None:
    if url.endswith((f"?{_LEFT_OUT}", f"&{_LEFT_OUT}")):
        message = f"{public_url(url)} lacks a parameter that was left out, as it may be a secret"
        hint = "without it the server may send other files; add the skill from its whole address"
        raise SkillctlError("address-shortened", message, hint)


def is_malformed(url: str) -> bool:
    """Whether a / ? or # in the password would make part of the login look like the host."""
    parts = _URL.fullmatch(url)
    assert parts  # Every part is optional.
    host = parts["host"]
    if not parts["scheme"]:
        return False
    if not _HOST_AND_PORT.fullmatch(host):
        return True
    is_plain_word = not re.search(r"[.\[]|\Alocalhost\b", host)
    may_have_password = ":" in url[parts.end("scheme") : parts.end("host")]
    return is_plain_word and may_have_password and "@" in url[parts.end("host") :]


def _shorten(url: str) -> _Shortened:
    parts = _URL.fullmatch(url)
    assert parts  # Every part is optional.
    scheme = parts["scheme"] or ""
    if (scheme == "file://" and not parts["login"]) or _SCOPED_PACKAGE.fullmatch(url):
        return _Shortened(url, lost_parameter=False)
    if is_malformed(url):
        return _Shortened(scheme + _LEFT_OUT, lost_parameter=False)
    # ssh needs its user, which is no secret.
    is_ssh = "ssh" in scheme.lower() if scheme else not _HOST_AND_PORT.fullmatch(parts["host"])
    user = f"{parts['login'].partition(':')[0]}@" if is_ssh and parts["login"] else ""
    path = _PATH_PARAMETER.sub("", parts["path"])
    query = parts["query"] or ""
    parameters = [parameter for parameter in re.split("[&;]", query) if parameter]
    public = list(filter(_is_public, parameters))
    if public != parameters:
        query = "&".join(public)
    lost = [name for name in parameters if not (_is_public(name) or name.startswith("utm_"))]
    shown = f"{scheme}{user}{parts['host']}{path}{'?' if query else ''}{query}"
    return _Shortened(shown, bool(lost) or path != parts["path"])


def _is_public(parameter: str) -> bool:
    name, _, value = parameter.partition("=")
    # A value may hold another parameter, or another address.
    return name in _PUBLIC_PARAMETERS and not re.search("=|://", unquote(value))

"""Commands that download a program and run it, as they are spelled in a text."""

import re
from collections.abc import Iterator

from skillctl.patterns import lazy_regex
from skillctl.web.credentials import public_url

_LONGEST_QUOTE = 300
_NEARBY = 1000
"""How many characters after a download are searched for the command that runs its file."""

_CLIENT = (
    r"(?<![\w.-])(?:curl|wget|iwr|irm|Invoke-WebRequest|Invoke-RestMethod)"
    r"(?:\.exe)?(?=[ \t]+[^\s|])"
    r"|(?:\(New-Object [\w.]+\))?\.Download(?:String|File)\("
)
_SHELL = r"(?:(?:ba|z|da|k|a|fi|c|tc)?sh|\$\{?SHELL\}?|pwsh|powershell)"
_INTERPRETER = rf"(?:{_SHELL}|python[\d.]*|node|perl|ruby|php|(?:deno|bun|uv) run|osascript)"
_WRAPPERS = r"(?:(?:sudo|doas|(?:/usr/bin/)?env|exec|-u \w+|-\w+|\w+=\S{0,200}) +){0,8}"
_PROGRAM = rf"(?:[\w/]{{0,40}}/)?{_INTERPRETER}(?:\.exe)?(?![\w-]|\.\w)"
_EVALUATE = r"(?:iex|Invoke-Expression)\b"
_QUOTED = r"""(?:'[^'\n]{0,500}'|"[^"\n]{0,500}")"""
_WORDS = rf"""(?:{_QUOTED}|[^\n;&|`]|(?<=\S)&(?=\w)|(?<=>)&){{0,500}}+"""
"""The rest of one command."""
# With a script or with code among its arguments, an interpreter takes the download for data.
_RUNS_INPUT = (
    r"(?= +(?:-(?-i:[a-zA-Z]*s)\b|--?(?![\w-]| *<<)|/dev/stdin|-Command +-))"
    r"|(?! +(?:-\w* +)*(?:<<|-(?-i:[a-zA-Z]?[cemprE])\b +\S|--eval|[\w./$~{}\"-]+\.\w{1,3}\b))"
)
_PIPED = (
    rf"(?:{_CLIENT}){_WORDS}(?:\|(?!\|){_WORDS}){{0,4}}?\|&? *{_WRAPPERS}"
    rf"(?:{_EVALUATE}|(?:source|\.) /dev/stdin|{_PROGRAM}(?:{_RUNS_INPUT}))"
    r"""(?: +-[^\n;&|`"']{0,200})?"""
)
_SUBSTITUTED = (
    rf"(?<![\w.-])(?:{_PROGRAM}|eval|source|\.(?= +<))(?: +-[\w-]*){{0,4}} +"
    rf"""(?:<* *["']?[$<]\(|"?`(?=[^`\n]*`(?:"|$)))\s*(?:[\w/]*/)?(?:{_CLIENT})"""
    r"""[^\n)`]{0,500}[)`]?["']?"""
)
_EVALUATED = (
    rf"(?:\b{_EVALUATE}|\[scriptblock\]::Create)[ (\"$&{{]{{1,10}}(?:{_CLIENT})[^\n;`]{{0,500}}"
    r"|(?<![\w.])(?:exec|eval) ?\([^\n;]{0,80}?"
    r"\b(?:urlopen|(?:requests|httpx|axios|HTTP)\.get|fetch|URI\.open)\([^\n;`]{0,500}"
    r"|\b(?:deno|uv) run(?: +-\S{1,80}){0,8} +https?://[^\s`]{1,500}"
)
_AT_ONCE = lazy_regex(f"{_SUBSTITUTED}|{_EVALUATED}|{_PIPED}", re.I | re.M)
_DOWNLOAD = lazy_regex(rf"(?:{_CLIENT}){_WORDS}", re.I)
_SAVED_AS = lazy_regex(
    r"""(?:\s(?:-[a-z]*o|--output(?:-document)?|-OutFile)[ =]+|\s> *"""
    r"""|\.DownloadFile\([^,]{1,500},\s*(?=["'$]))"""
    r"""["']?(?!-)((?:\$\([^)]{1,40}\)|[^\s"'()])+)""",
    re.I,
)
_KEEPS_NAME = lazy_regex(r"^wget|\s(?:-[a-zA-Z]*O\b|--remote-name)")
_MAY_DOWNLOAD = lazy_regex(
    rb"curl|wget|iwr|irm |invoke-|\.download|exec ?\(|eval ?\(|deno run|uv run"
)
_CONTINUED = lazy_regex(r"[ \t](?:\\|`)\n[ \t]*|\\\n|(?:(?<=\|)|(?<=&&))[ \t]*\n[ \t]*+(?!\|)")

_URL = lazy_regex(r"""\b[a-z]{2,10}://(?:[^\s/]*@)?[^\s"'|)`]*""", re.I)
_VALUE = rf"""(?:{_QUOTED}|@\{{[^}}]*\}}|[^\s|;&)]+)"""
_SECRET_NAME = r"[\w-]{0,40}(?:token|key|secret|passw|auth|bearer|credential)[\w-]{0,40}"
_SECRET = lazy_regex(
    r"((?<![\w-])(?:-[a-zA-Z]{0,6}[HuUbdF] +|-[Hu](?=\S*[:\"'])"
    r"|(?i:--?(?:headers?|(?:proxy-)?user|cookie|data[\w-]*|body|form|json)[ =]+"
    rf"|--?{_SECRET_NAME}[ =]+|{_SECRET_NAME}=|(?:headers|auth) ?[=:] ?(?=[{{(]))))"
    rf"(?:\{{[^}}]*\}}|\([^)]*\)|(?!\w+://|-){_VALUE})"
)
_LOGIN = lazy_regex(r"(?<![^\s\"'])[\w.%-]+:[^\s/@]+@(?=[\w-]+\.)")


def downloads_in(text: str) -> Iterator[str]:
    """Each command on one line, without its credentials."""
    if not _MAY_DOWNLOAD.search(_lowered(text)):
        return
    text = _CONTINUED.sub(" ", text.replace("\r\n", "\n"))
    passages = _passages(text)
    commands = [found[0] for span in passages for found in _AT_ONCE.finditer(text, *span)]
    if commands:
        passages = _passages(text := _AT_ONCE.sub("", text))
    for command in (*commands, *_saved_and_run(text, passages)):
        quote = without_credentials(" ".join(command.split()))
        half = _LONGEST_QUOTE // 2
        yield quote if len(quote) <= _LONGEST_QUOTE else f"{quote[:half]} ... {quote[-half:]}"


def _passages(text: str) -> list[tuple[int, int]]:
    """The start and end of each run of lines that may name a download.

    The patterns are too slow to try on a whole text. Each run starts a line early, since
    `sh -c "$(` may stand above its `curl`.
    """
    lowered = _lowered(text)
    passages: list[tuple[int, int]] = []
    end = 0
    while word := _MAY_DOWNLOAD.search(lowered, end):
        above = text[end : text.rfind("\n", end, word.start()) + 1].rstrip()
        start = passages.pop()[0] if passages and not above else end + above.rfind("\n") + 1
        end = text.find("\n", word.end()) + 1 or len(text)
        passages.append((start, end))
    return passages


def _lowered(text: str) -> bytes:
    """Unlike `str.lower`, it keeps every offset."""
    return text.encode("ascii", "replace").lower()


def without_credentials(command: str) -> str:
    """A command without the logins, headers and parameters that may be secret."""
    command = _URL.sub(lambda url: public_url(url[0]), command)
    return _SECRET.sub(_hidden, _LOGIN.sub("", command))


def _hidden(option: re.Match[str]) -> str:
    """Hide an option's value, unless it is a file to send or a command to run: a reader must see
    those.
    """
    value = option[0].removeprefix(option[1])
    return option[0] if re.match(r"""["']?(?:@(?!\{)|\$\(|`)""", value) else f"{option[1]}..."


def _saved_and_run(text: str, passages: list[tuple[int, int]]) -> Iterator[str]:
    """A download to a file, with the command that runs that file."""
    for download in (found for span in passages for found in _DOWNLOAD.finditer(text, *span)):
        paths = _SAVED_AS.findall(download[0])
        if _KEEPS_NAME.search(download[0]):
            paths += re.findall(r"://[^\s\"']+", download[0])
        names = {re.split(r"[/\\]", path.partition("?")[0])[-1] for path in paths} - {"", "null"}
        if not names:
            continue
        file = rf"(?:{'|'.join(map(re.escape, sorted(names)))})[\"']?(?![\w./-])"
        runs = lazy_regex(
            rf"(?:^|[;&|`])[ \t$]*?({_WRAPPERS}(?:(?:{_PROGRAM}|source|Start-Process|\.)"
            rf"(?: +-\w+(?: Bypass)?)* +[\"']?(?:\S*[/\\])?|[\"']?[.~$/]\S*?(?<=[/\\])){file})",
            re.I | re.M,
        )
        if run := runs.search(text, download.end(), download.end() + _NEARBY):
            yield f"{download[0].strip()}; {run[1]}"

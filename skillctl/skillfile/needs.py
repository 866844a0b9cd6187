"""The other skills that a skill needs: it points into their folders, or names them as required."""

import re
from bisect import bisect_right
from collections.abc import Container, Iterator
from functools import lru_cache
from typing import NamedTuple

from skillctl.patterns import lazy_regex
from skillctl.skillfile import SKILL_FILE
from skillctl.skillfile.entries import Value
from skillctl.skillfile.skill import Skill

_NAME = r"[a-z0-9][a-z0-9_-]{0,63}+"
_FOLDER = r"\w[\w-]{0,63}+"
_PLUGIN = r"[a-z][a-z0-9-]{0,63}+:"

_SIBLING = lazy_regex(rf"\.\./(?<!\.\./\.\./)({_FOLDER})/(?=[\w.])")
_FAR_SKILL = lazy_regex(rf"\.\./(?:[\w-]{{1,64}}/){{0,3}}({_NAME})/{re.escape(SKILL_FILE)}")
_IN_SKILLS_FOLDER = lazy_regex(
    rf"(?:PLUGIN_ROOT\}}?|\.[a-z]{{2,20}}|\.\.)/skills/({_FOLDER})/(?=\w)"
)

_FENCED = lazy_regex(r"^[ \t]*(```|~~~).*?(?:^[ \t]*\1|\Z)", re.M | re.S)
# A label such as "REQUIRED SUB-SKILL:", with the rest of its line or else the list below it.
_LABELLED = lazy_regex(
    r"\b(?P<label>required(?: [\w-]+){0,2} (?:sub-?)?skills?|required background|prerequisites?"
    r"(?: skills?)?|skill dependencies)(?:[*_: ]*+\n+(?P<list>(?:[ \t]*[-*] .*\n?)+)|[*_]*:.*)",
    re.I,
)
_MARKED_NAME = lazy_regex(
    rf"(?<![\w/:.-])(?:(?P<plugin>{_PLUGIN})|(?<=[`*\[])/?|(?<= )/|(?<=[Uu]se )(?!the |an? ))"
    rf"(?P<name>{_NAME})(?![/:]|\.\w)"
)
_SENTENCE = lazy_regex(
    r"\b(?i:(?P<firm>requires|depends on|must (?:first )?(?:use|load|invoke|read|install))"
    rf"|run|invoke|load) (?:the |an? )?(?P<mark>[`*]*+/?)(?:{_PLUGIN})?(?P<name>{_NAME})"
    r"[`*]*+(?P<noun> (?:sub-?)?skill\b)?"
)
_OPTIONAL = lazy_regex(r"\b(?:optional(?:ly)?|if (?:available|installed)|instead)\b", re.I)
_NEGATED = lazy_regex(r"(?:\b(?:not?|never|no longer)|n't) \Z", re.I)

_SENTENCE_END = lazy_regex(r"[.!?]\s|。|\n[ \t>]*(?:\n|[-*|#]|\d+\.)")
_ONLY_RELATED = lazy_regex(r"related|see also|further reading|next steps", re.I)
_NEEDS_HEADING = lazy_regex(r"[#\s]*(?:prerequisites?|required|dependencies)\b", re.I)
_FIRMLY = r"\b(?:first|always|must|prerequisites?|required)\W+"
_READ = r"(?:read|load|follow)"
_INSISTED_ON = lazy_regex(
    rf"(?:(?:\A[\W\d]*|{_FIRMLY}|\bbefore\b[^,]{{0,60}},\W+){_READ}"
    r"|\b(?:requires|depends on|prerequisites?))\W+(?:(?:the )?[\w-]+\W+)?\Z"
    # Words may lie between a firm order and its link. The Chinese says "must" or "first", "read".
    rf"|(?:\bmust (?:first )?{_READ}\b|(?:\bmust |必须|务必|先)[^,，]{{0,12}}读)"
    r"[^,;，；]{0,40}\Z",
    re.I,
)
_CONDITIONAL = lazy_regex(
    r"\b(?:if|when|unless|see|for (?:more|details))\b|如果|若|如需|详见|参见", re.I
)
_DENIED = lazy_regex(r"\b(?:not|never)\b\W+(?:\w+\W+)?(?:read|load|follow)|无需|不必|不要", re.I)
_LINK_TEXT = lazy_regex(r"(?<=\[)[^][]*(?:\]\(<?)?\Z")
_BULLET = r"[ \t>]*(?:[-*]|\d+\.) "
_LIST_INTRO = lazy_regex(rf"^(.*)[:：][*_ \r]*\n\s*?(?:{_BULLET}.*\n)*{_BULLET}[*`\[]*\Z", re.M)

_REQUIRING_KEY = lazy_regex(r"require[sd]|depend(?:s|encies)|prerequisites", re.I)
_LISTED_NAME = lazy_regex(rf"(?P<plugin>{_PLUGIN})?(?P<name>{_NAME})")


class Need(NamedTuple):
    name: str
    offset: int
    """The offset of the mention in `Skill.text`; 0 for the frontmatter."""
    certain: bool
    """Whether the text shows that a skill is meant. `../b/notes.md` may lead to any folder."""


def find_needs(skill: Skill, known: Container[str] = ()) -> list[Need]:
    """Each skill that this one needs, once.

    An uncertain need counts only if its name is `known`.
    """
    text, start = skill.text, skill.frontmatter.body_start
    needs: dict[str, Need] = {}
    in_body = (*_in_paths(text, start, known), *_in_prose(text, start, known))
    for need in (*_in_fields(skill.fields), *in_body):
        if need.name != skill.name and (need.certain or need.name in known):
            needs.setdefault(need.name, need)
    return sorted(needs.values())


def _in_fields(value: Value, keys: str = "") -> Iterator[Need]:
    """Lists under keys such as `requires` or `metadata.openclaw.requires.skills`."""
    if isinstance(value, dict):
        for key, inner in value.items():
            yield from _in_fields(inner, f"{keys}.{key}")
    elif isinstance(value, list):
        for item in value:
            yield from _in_fields(item, keys)
    elif isinstance(value, str) and _REQUIRING_KEY.search(keys):
        last_key = keys.rpartition(".")[2]
        for word in value.split(","):
            if found := _LISTED_NAME.fullmatch(word.strip()):
                certain = last_key.lower().endswith("skills") or found["plugin"] == "skill:"
                if certain or _REQUIRING_KEY.match(last_key):
                    yield Need(found["name"], 0, certain)


def _in_paths(text: str, start: int, known: Container[str]) -> Iterator[Need]:
    for pattern in (_FAR_SKILL, _SIBLING, _IN_SKILLS_FOLDER) if known else (_FAR_SKILL,):
        for found in pattern.finditer(text, start):
            if not _is_cross_reference(text, found):
                yield Need(found[1], found.start(), certain=pattern is _FAR_SKILL)


def _is_cross_reference(text: str, path: re.Match[str]) -> bool:
    """Whether a path only points to further reading.

    A link to a SKILL.md does, unless the text requires it.
    """
    at = text.rfind("\n#", max(path.start() - 5000, 0), path.start())
    heading = text[at + 1 : at + 100].partition("\n")[0] if at >= 0 else ""
    if _ONLY_RELATED.search(heading):
        return True
    if not text.startswith(f"/{SKILL_FILE}", path.end(1)):
        return False
    lead = _LINK_TEXT.sub("", text[max(path.start() - 300, 0) : path.start()])
    # An item of a list continues the sentence that introduces the list.
    intro = _LIST_INTRO.search(lead)
    before = _SENTENCE_END.split(f"{intro[1]} " if intro else lead)[-1]
    after = _SENTENCE_END.split(text[path.end() : path.end() + 200])[0]
    if _CONDITIONAL.search(before) or _DENIED.search(before) or _OPTIONAL.search(before + after):
        return True
    return not (_NEEDS_HEADING.match(heading) or _INSISTED_ON.search(before))


def _in_prose(text: str, start: int, known: Container[str]) -> Iterator[Need]:
    lower = text.encode("ascii", "replace").lower()  # One byte for each character.

    def matches(pattern: re.Pattern[str], *first_words: bytes) -> Iterator[re.Match[str]]:
        """Finding the words first is ten times as quick as a search that ignores case."""
        offsets = (match.start() for word in first_words for match in re.finditer(word, lower))
        return filter(None, (pattern.match(text, at) for at in sorted(offsets) if at >= start))

    for found in matches(_LABELLED, b"required", b"prerequisite", b"skill dependencies"):
        if (needs := list(_after_label(text, found))) and _is_meant(text, found):
            yield from needs
    weak_words = (b"run ", b"invoke ", b"load ") if known else ()
    for found in matches(_SENTENCE, b"requires ", b"depends on ", b"must ", *weak_words):
        if (found["noun"] or found["mark"].endswith("/")) and _is_meant(text, found):
            is_name = found["mark"] or "-" in found["name"]
            yield Need(found["name"], found.start(), all((found["firm"], found["noun"], is_name)))


def _after_label(text: str, labelled: re.Match[str]) -> Iterator[Need]:
    label = labelled["label"].lower()
    for n, found in enumerate(_MARKED_NAME.finditer(text, labelled.end("label"), labelled.end())):
        # A prerequisite may be a program, and so may any word in backticks after the first.
        is_first_skill = n == 0 and "skill" in label and not labelled["list"]
        is_plugin_skill = bool(found["plugin"]) and label.startswith("required")
        yield Need(found["name"], found.start(), is_first_skill or is_plugin_skill)


def _is_meant(text: str, found: re.Match[str]) -> bool:
    """Whether the words are not an example, not denied and not called optional."""
    before = text[max(found.start() - 200, 0) : found.start()].rpartition("\n")[2]
    after = text[found.start() : found.start() + 200].partition("\n")[0]
    sentence = before.rpartition(". ")[2] + after.partition(". ")[0]
    if before.count("`") % 2 or _NEGATED.search(before) or _OPTIONAL.search(sentence):
        return False
    blocks = _code_blocks(text)
    index = bisect_right(blocks, found.start(), key=lambda block: block[0])
    return not (index and found.start() < blocks[index - 1][1])


@lru_cache(maxsize=1)
def _code_blocks(text: str) -> list[tuple[int, int]]:
    return [block.span() for block in _FENCED.finditer(text)]

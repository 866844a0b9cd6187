"""Faults of encoding, fences and YAML. The reader finds them; these add causes and fixes."""

import os
import re
from collections.abc import Iterator
from functools import reduce

from skillctl.doctor.fixes import TEXT_KEYS, fix_entry, needless_repeats, parses
from skillctl.doctor.folders import stub_problem
from skillctl.doctor.linted_skill import LintedSkill
from skillctl.doctor.rule import Problem, Rule, TextEdit, insert, rule, rules_in
from skillctl.fs import link_text
from skillctl.patterns import lazy_regex
from skillctl.skillfile.entries import FrontmatterEntry, ValueKind
from skillctl.skillfile.finding import Severity

_TEXT_AFTER_FENCE = lazy_regex(r"\n---(?=[ \t]*[^-\s])")
_MISTYPED_KEY = lazy_regex(
    r"^(?:(?P<indent> +)(?P<inner>name|description): "
    r"|(?P<key>[a-z][\w-]*)(?:(?P<glued>:(?![ \t\n]|//))|(?P<other>\uff1a| ?=)))",
    re.M | re.ASCII,
)
_STRAY_LINE = lazy_regex(r"\n(?=[^\s#])")
_CONFLICT = lazy_regex(r"^<{7}(?: |$)", re.M)
_WRAPPED = lazy_regex(r"(?:```|~~~).*\n---[ \t]*\n")
_MISCOUNTED_FENCE = lazy_regex(r"(?:--|-{4,})[ \t]*\n[\w-]+: ")
_HASH_ABOVE_MORE = lazy_regex(r"[ \t](#).*\n[ \t]+[^\s#]")


@rule(Severity.ERROR)
def encoding(subject: LintedSkill) -> Iterator[Problem]:
    """The file is not UTF-8, or its lines end in a bare carriage return.

    Windows PowerShell's `>` writes UTF-16, and older editors write Windows-1252. Most agents drop
    such a file. Save it as UTF-8, with LF or CRLF line ends. If `>>` has appended UTF-16 to a
    UTF-8 file, delete that part and type it again in an editor.
    """
    return subject.reported("encoding")


@rule(Severity.ERROR, fix="removes the mark")
def bom(subject: LintedSkill) -> Iterator[Problem]:
    """The file starts with a byte-order mark.

    The three bytes are invisible in an editor, but they stand before the opening `---`, so some
    agents find no frontmatter. Save the file as "UTF-8", not as "UTF-8 with BOM".
    """
    for problem in subject.reported("bom"):
        yield problem._replace(edits=(TextEdit(-1, 0),))


@rule(Severity.ERROR, fix="breaks the line after a closing `---` that has text behind it")
def frontmatter_missing(subject: LintedSkill) -> Iterator[Problem]:
    """The frontmatter is absent, is never closed, or is not a mapping.

    A skill starts with its fields between two lines that hold only three hyphens:

        ---
        name: demo
        description: Plots CSV files. Use when the user asks for a chart.
        ---
    """
    for problem in subject.reported("frontmatter-missing"):
        yield _why_absent(subject, problem) or _true_cause(subject, problem) or problem


@rule(Severity.ERROR, fix="moves what stands above it to just below it")
def frontmatter_position(subject: LintedSkill) -> Iterator[Problem]:
    """Something stands before the frontmatter.

    Agents look for `---` on line 1 only. A blank line, a title or a generator's comment above it
    makes the fields part of the body.
    """
    text = subject.text
    for problem in subject.reported("frontmatter-position"):
        fence = subject.offset(problem)
        closing = re.compile(r"\n---[ \t]*(\n|\Z)").search(text, fence)
        above = text[:fence].rstrip(" \t\n\ufeff\u200b").lstrip("\n")
        if closing is None:
            yield problem
        else:
            moved = f"{above}\n" if closing[1] else f"\n{above}"
            below = (insert(closing.end(), moved),) if above else ()
            yield problem._replace(edits=(TextEdit(0, fence), *below))


@rule(Severity.ERROR, fix="quotes, escapes or indents the value")
def yaml_syntax(subject: LintedSkill) -> Iterator[Problem]:
    """The frontmatter is not valid YAML.

    The usual causes are an unquoted `: `, a value that opens with a bracket, a backtick or a
    quoted phrase, and a line that was wrapped without an indent:

        description: Use when: a chart is wanted.
        argument-hint: [file] [format]

    skillctl still reads the text. Each agent has a repair of its own or none, so the finding
    names those that give up. Put the value in quotes.

    There is no fix where the meaning is in doubt: a list with a slip in it, a quote that is never
    closed, a line that could be a field of its own, or the markers of a merge conflict.
    """
    if conflict := _merge_conflict(subject):
        yield conflict
        return
    for problem in subject.reported("yaml-syntax"):
        entry = subject.entry_at(problem)
        fixable = problem._replace(edits=fix_entry(subject.text, entry) if entry else ())
        yield _true_cause(subject, fixable) or fixable


@rule(Severity.ERROR, fix="removes the repeat, if the values are equal")
def duplicate_key(subject: LintedSkill) -> Iterator[Problem]:
    """A key is set twice in one mapping.

    YAML forbids that at any depth. Some agents take the last value, and others drop the skill.
    """
    repeats = needless_repeats(subject.text, subject.skill.frontmatter)
    for problem in subject.reported("duplicate-key"):
        yield problem._replace(edits=repeats.get(subject.offset(problem), ()))


@rule(Severity.ERROR)
def unknown_tag(subject: LintedSkill) -> Iterator[Problem]:
    """A value starts with `!`, which YAML reads as a tag.

    `owner: !team x` has the value `x`, and a strict parser refuses the whole file. Remove the
    tag, or put the value in quotes if the `!` belongs to it.
    """
    return subject.reported("unknown-tag")


@rule(Severity.ERROR)
def limit(subject: LintedSkill) -> Iterator[Problem]:
    """The file cannot be read, or is past one of skillctl's limits.

    SKILL.md must be a readable, regular file of up to 2 MiB. Its frontmatter may have 64 KiB,
    32 levels and 10,000 nodes with aliases expanded.
    """
    path = subject.skill.origin
    for problem in subject.reported("limit"):
        if not subject.in_workspace and os.path.islink(path) and not os.path.exists(path):
            message = f"the file is a link to {link_text(path)}, which is not there"
            yield problem._replace(message=message, hint="restore that file, or delete the link")
        else:
            yield problem


def _merge_conflict(subject: LintedSkill) -> Problem | None:
    """Git's markers in the frontmatter, which break the YAML and repeat its keys."""
    header = subject.skill.frontmatter
    marker = _CONFLICT.search(subject.text, header.start, header.end)
    effects = [*subject.reported("yaml-syntax"), *subject.reported("duplicate-key")]
    if not (marker and effects):
        return None
    message = "the frontmatter holds a merge conflict"
    problem = subject.problem(marker.start(), message, "keep one side, and delete the markers")
    return reduce(Problem.causing, effects, problem._replace(severity=effects[0].severity))


def _why_absent(subject: LintedSkill, problem: Problem) -> Problem | None:
    """What stands where the frontmatter should open, if that explains its absence."""
    if _WRAPPED.match(subject.text):
        message = "the frontmatter is inside a code fence"
        hint = "delete this line, and the line that closes the code fence"
    elif _MISCOUNTED_FENCE.match(subject.text):
        message = "this line is no fence: a fence has exactly three hyphens"
        hint = "write --- above and below the fields"
    elif stub := stub_problem(subject.skill.origin):
        return problem._replace(message=stub.message, hint=stub.hint)
    else:
        return None
    return problem._replace(message=message, hint=hint)


def _true_cause(subject: LintedSkill, problem: Problem) -> Problem | None:
    """The typo behind a syntax error, which the reader may report elsewhere or several times."""
    header, entry = subject.skill.frontmatter, subject.entry_at(problem)
    if entry and entry.kind is not ValueKind.BROKEN:
        entry = None
    start, end = (entry.start, entry.end) if entry else subject.line_around(subject.offset(problem))
    if header.entries is None:
        end = header.end
    if fence := _TEXT_AFTER_FENCE.search(subject.text, header.start, end):
        return problem._replace(
            message="the frontmatter is never closed here, because text follows the ---",
            hint="start a new line after the ---",
            at=subject.position(fence.end()),
            edits=(insert(fence.end(), "\n"),),
        )
    if header.entries is None:
        return None
    cause = _mistyped_key(subject, problem, entry, start, end)
    if cause or not entry:
        return cause
    return _stray_line(subject, problem, entry) or _hash_in_text(subject, problem, entry)


def _mistyped_key(
    subject: LintedSkill, problem: Problem, entry: FrontmatterEntry | None, start: int, end: int
) -> Problem | None:
    """A field that YAML takes for more of the value above it, so that it is also missing."""
    typos = _MISTYPED_KEY.finditer(subject.text, start, end)
    typo = next((t for t in typos if (t["key"] or t["inner"]) not in subject.skill.entries), None)
    if typo is None or (typo["indent"] and not (entry and entry.key in ("name", "description"))):
        return None
    key = typo["key"] or typo["inner"]
    if typo["indent"]:
        message, hint = f"{key} is indented, so it is not a field", "remove the indent"
    elif typo["glued"]:
        message, hint = f"no ordinary space follows {key}:", "type one after the colon"
    else:
        message, hint = f"no ordinary colon follows {key}", f'write it as "{key}: value"'
    at = subject.position(typo.end("key") if typo["key"] else typo.start())
    cause = problem._replace(message=message, hint=hint, at=at, edits=())
    effects = list(subject.reported(f"{key}-missing"))
    if entry and entry.key == "name":
        effects += subject.reported("name-format")
    return reduce(Problem.causing, effects, cause)


def _stray_line(subject: LintedSkill, problem: Problem, entry: FrontmatterEntry) -> Problem | None:
    """A line of text below a valid `[list]` or `{map}`."""
    text = subject.text
    if text[entry.value_start : entry.value_start + 1] not in ("[", "{"):
        return None
    stray = _STRAY_LINE.search(text, entry.value_start, entry.end)
    if not stray or not parses(text[entry.start : stray.start()]):
        return None
    message, hint = "this line is not a key: value pair", "give it a key, or start it with #"
    return problem._replace(message=message, hint=hint, at=subject.position(stray.end()), edits=())


def _hash_in_text(
    subject: LintedSkill, problem: Problem, entry: FrontmatterEntry
) -> Problem | None:
    """A ` #` that ends unquoted text, which makes the text's next line a syntax error."""
    if entry.key not in TEXT_KEYS or not subject.text[entry.value_start].isalnum():
        return None
    comment = _HASH_ABOVE_MORE.search(subject.text, entry.value_start, entry.end)
    if not comment or subject.offset(problem) != comment.end() - 1:
        return None
    message = f"# starts a comment in the middle of {entry.key}"
    hint = "put the whole value in quotes"
    return problem._replace(message=message, hint=hint, at=subject.position(comment.start(1)))


RULES: tuple[Rule[LintedSkill], ...] = rules_in(globals())

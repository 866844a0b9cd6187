"""The instructions themselves."""

from collections.abc import Iterator
from pathlib import Path

from skillctl.agents import AGENTS
from skillctl.catalog.capabilities import load_time_commands
from skillctl.doctor.hidden import hidden_in
from skillctl.doctor.linted_skill import LintedSkill
from skillctl.doctor.rule import Problem, Rule, rule, rules_in
from skillctl.files.private import private_files
from skillctl.patterns import lazy_regex
from skillctl.skillfile.entries import Value
from skillctl.skillfile.finding import Severity

_SUBSTITUTES_ARGUMENTS = tuple(a.id for a in AGENTS.values() if a.substitutes_arguments)
_RUNS_COMMANDS = tuple(a.id for a in AGENTS.values() if a.runs_commands)
_BODY_TOKENS = 5000
_BODY_LINES = 500

_PLACEHOLDER = lazy_regex(r"\$(?<!(?<!\\)\\\$)(\d+)([.,]\d+|[kKMB]\b|/\w| (?:per|each|an?)\b)?")


@rule(Severity.NOTE)
def body_size(subject: LintedSkill) -> Iterator[Problem]:
    """The body has more than 5,000 tokens or 500 lines.

    All of it enters the context each time the skill is used. Move what is needed only now and
    then into files beside SKILL.md, and link to them. The token count is an estimate.
    """
    start = subject.skill.frontmatter.body_start
    lines = subject.text.count("\n", start, -1) + 1
    if lines <= _BODY_LINES and subject.skill.size <= _BODY_TOKENS:
        return  # No token is shorter than a byte.
    tokens = subject.skill.tokens.body
    if lines > _BODY_LINES or tokens > _BODY_TOKENS:
        yield Problem(
            subject.skill.origin,
            f"the body has {lines:,} line{'s' * (lines > 1)} and about {tokens:,} tokens",
            f"keep it within {_BODY_LINES} lines and {_BODY_TOKENS:,} tokens: "
            "move details into files beside it",
        )


@rule(Severity.NOTE, effect="affects")
def argument_placeholder(subject: LintedSkill) -> Iterator[Problem]:
    r"""A `$` before a digit will be replaced by an argument.

    Claude Code puts the words of an invocation in place of `$0`, `$1` and so on, even in a price
    or a shell snippet. Write `\$1.50` to keep it.

    Amounts of money are always reported. A bare `$1` is reported in code only, and only if the
    skill shows no sign of taking arguments.
    """
    text, entries = subject.text, subject.skill.entries
    takes_arguments = "argument-hint" in entries or "arguments" in entries or "$ARGUMENTS" in text
    for found in _PLACEHOLDER.finditer(text, subject.skill.frontmatter.body_start):
        start = found.start()
        is_amount = found[2] or found[1][1:] or text.endswith(("cost ", "costs "), 0, start)
        in_code = not is_amount and subject.region(start) == "code block"
        if is_amount or (in_code and not takes_arguments):
            yield subject.problem(
                start,
                f"{' or '.join(_SUBSTITUTES_ARGUMENTS)} puts an argument in place of ${found[1]}",
                f"write \\${found[1]} to keep it",
                agents=_SUBSTITUTES_ARGUMENTS,
                brief=f"${found[1]}",
            )


@rule(Severity.NOTE, effect="run by")
def load_time_command(subject: LintedSkill) -> Iterator[Problem]:
    """The body runs a command each time the skill is used.

    Claude Code runs `` !`command` `` at a line start or after a space, and any fence opened with
    `!`, before the model sees the text. That holds inside examples too. Other agents show the
    text as it stands. skillctl never runs it.
    """
    for offset, text in load_time_commands(subject.skill):
        command = f"`{text}`" if len(text) <= 200 else f"`{text[:200]}…`"
        yield subject.problem(
            offset,
            f"each time the skill is used, {' or '.join(_RUNS_COMMANDS)} runs {command}",
            "if it should not run, delete the ! before the command",
            agents=_RUNS_COMMANDS,
            brief=command,
        )


@rule(Severity.WARNING)
def hidden_text(subject: LintedSkill) -> Iterator[Problem]:
    """A skill's text or script holds characters that hide text from a person, or disguise it.

    These are bidirectional overrides, Unicode tag characters, long runs of zero-width characters
    and terminal escapes, also when a YAML escape such as `"\\e"` spells them. A model reads what a
    reviewer does not see. Emoji, flags and ordinary right-to-left text pass.
    """
    hint = "delete it, and find out how it got there"
    # In the frontmatter, a control character is also what breaks the YAML.
    syntax = {problem.at: problem for problem in subject.reported("yaml-syntax")}
    for offset, what in hidden_in(subject.text):
        problem = subject.problem(offset, f"the file holds {what}", hint, brief=what)
        yield problem.causing(syntax[problem.at]) if problem.at in syntax else problem
    for entry in subject.skill.entries.values():
        written = subject.text[entry.start : entry.end]
        if "\\" in written and not any(hidden_in(written)):
            for _, what in hidden_in(_flat(entry.value)):
                message = f"{entry.key} holds {what}"
                yield subject.problem(entry.value_start, message, hint, brief=what)
    if hidden := subject.contents.hidden:
        paths = {spot.path for spot in hidden}
        private = private_files(Path(subject.real), paths, subject.source_files)
        for path, at, what in (spot for spot in hidden if spot.path not in private):
            yield Problem(subject.file(path), f"{path} holds {what}", hint, at, brief=what)


def _flat(value: Value) -> str:
    if isinstance(value, str):
        return value
    return " ".join(map(_flat, value.values() if isinstance(value, dict) else value))


RULES: tuple[Rule[LintedSkill], ...] = rules_in(globals())

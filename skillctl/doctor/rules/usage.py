"""Frontmatter that reads without a fault, but does not do what its author meant."""

import re
from collections import Counter
from collections.abc import Iterator
from difflib import SequenceMatcher
from functools import lru_cache

from skillctl.agents import AGENTS
from skillctl.doctor.fixes import remark_start
from skillctl.doctor.linted_skill import LintedSkill
from skillctl.doctor.rule import Problem, Rule, TextEdit, ids, rule, rules_in
from skillctl.shell import Hint, skillctl_command
from skillctl.skillfile.entries import FrontmatterEntry, ValueKind
from skillctl.skillfile.finding import Severity
from skillctl.skillfile.reader import parse_header
from skillctl.skillfile.template import PLACEHOLDER

_PROSE_KEYS = ("description", "when_to_use", "argument-hint", "compatibility")
_KNOWN_KEYS = (
    "name",
    *_PROSE_KEYS,
    "license",
    "metadata",
    "allowed-tools",
    "disallowed-tools",
    "disable-model-invocation",
    "user-invocable",
)


@rule(Severity.WARNING)
def comment_truncation(subject: LintedSkill) -> Iterator[Problem]:
    """An unquoted ` #` cuts a value short.

    It starts a YAML comment, so every agent reads this description as "Posts a chart to":

        description: Posts a chart to #reports on request.

    Put the value in quotes. A remark that is set off by two spaces, or follows a full stop, is
    taken to be meant as a comment.
    """
    data = subject.skill.data
    if data.find(b"#", 0, data.find(b"\n---")) < 0:  # This spares most files their decoding.
        return
    text = subject.text
    for key in _PROSE_KEYS:
        entry = subject.skill.entries.get(key)
        if not entry or entry.kind is not ValueKind.TEXT or text[entry.value_start] in "\"'|>":
            continue
        tail = text[entry.end - 1 : subject.line_around(entry.end)[1]]
        if "#" in tail[1:] and remark_start(tail) != 1:
            kept = " ".join(str(entry.value).split())
            kept = kept if len(kept) <= 60 else f"…{kept[-60:]}"
            message = f'# starts a comment, so {key} is only "{kept}"'
            offset = entry.end + tail[1:].index("#")
            yield subject.problem(offset, message, "put the whole value in quotes")


@rule(Severity.WARNING, fix="renames the key, if it has one reading and its value suits that")
def key_typo(subject: LintedSkill) -> Iterator[Problem]:
    """A key is a misspelling of one that agents read.

    Keys are exact, so `disable_model_invocation`, `allowedTools` and `Name` do nothing. Where that
    leaves the skill without a name or a description, this is the one finding, and is an error
    like the missing field. Other unknown keys are fine.
    """
    entries = subject.skill.entries
    typos = {key: _readings(key) for key in entries if key not in _KNOWN_KEYS and _readings(key)}
    for key, (meant, *other_readings) in typos.items():
        readers = subject.folders.readers(subject.skills_folder) if subject.skills_folder else []
        if meant in entries or (readers and all(key in agent.own_keys for agent in readers)):
            continue
        message = f"{key} is not read; the key is spelled {meant}"
        problem = subject.problem(entries[key].start, message, f"rename it to {meant}")
        is_alone = sum(meant in readings for readings in typos.values()) == 1
        is_read = any(
            key in agent.own_keys and agent in subject.snapshot.agents for agent in readers
        )
        if is_alone and _is_one_slip(key, meant) and not (other_readings or is_read):
            problem = problem._replace(edits=_rename(subject.text, entries[key], meant))
        for missing in subject.reported(f"{meant}-missing"):
            problem = problem.causing(missing)
        yield problem


def _rename(text: str, entry: FrontmatterEntry, key: str) -> tuple[TextEdit, ...]:
    """No edit if agents that now pass over the value would drop the skill for it."""
    end = entry.start + len(entry.key)
    findings = parse_header(key + text[end : entry.end], "").findings
    if text[entry.start : end] != entry.key or any(
        finding.rule == "field-type" for finding in findings
    ):
        return ()
    return (TextEdit(entry.start, end, key),)


@lru_cache(maxsize=1024)
def _readings(key: str) -> tuple[str, ...]:
    """The known keys that it may be a misspelling of."""
    typed, readings = _letters(key), []
    for known in _KNOWN_KEYS:
        letters = _letters(known)
        # A key with a different start is a different word, such as `enable` for `disable`.
        if abs(len(typed) - len(letters)) > 1 or not set(typed[:2]) & set(letters[:2]):
            continue
        swapped = sorted(typed) == sorted(letters) and typed[0] == letters[0]
        near = len(letters) > 6 and SequenceMatcher(None, typed, letters).ratio() > 0.85
        if swapped or near:
            readings.append(known)
    return tuple(readings)


def _is_one_slip(key: str, known: str) -> bool:
    """One wrong letter, or the right ones out of order. More may be a key of another meaning."""
    typed, letters = Counter(_letters(key)), Counter(_letters(known))
    return max((typed - letters).total(), (letters - typed).total()) <= 1


def _letters(key: str) -> str:
    return key.lower().replace("-", "").replace("_", "").replace(" ", "")


@rule(Severity.NOTE)
def description_markup(subject: LintedSkill) -> Iterator[Problem]:
    """The description holds something like an XML tag.

    claude.ai refuses to upload such a skill. Write `FILE` or "a file" in place of `<file>`.
    """
    description = subject.skill.description
    if "<" in description and (tag := re.search(r"</?[^\W\d][^<>]{0,80}>", description)):
        entry = subject.skill.entries["description"]
        offset = max(subject.text.find(tag[0], entry.value_start, entry.end), entry.value_start)
        message = f"the description holds {tag[0]}, so claude.ai refuses to upload the skill"
        yield subject.problem(offset, message, "leave out the angle brackets")


@rule(Severity.NOTE, effect="ignored by")
def manual_only_ignored(subject: LintedSkill) -> Iterator[Problem]:
    """Some agents ignore `disable-model-invocation`.

    Their models can still invoke the skill by themselves. Codex has its own switch, in
    `agents/openai.yaml` beside SKILL.md, and the note goes away once that is set:

        policy:
          allow_implicit_invocation: false

    For the rest, `skillctl off` uses the agent's settings where it has any.
    """
    skill = subject.skill
    if not skill.manual_only or subject.in_workspace:  # A policy file may lie behind a link.
        return
    ignoring = [a for a in AGENTS.values() if not (a.manual_only and a.manual_only.applies(skill))]
    remedies = [f"{a.id} reads {a.manual_only.setting}" for a in ignoring if a.manual_only]
    if remedies and any(agent in subject.snapshot.targets for agent in ignoring):
        yield subject.problem(
            skill.entries["disable-model-invocation"].start,
            "some agents ignore disable-model-invocation, and let the model invoke this skill",
            "; ".join(remedies),
            agents=ids(ignoring),
        )


@rule(Severity.NOTE, effect="affects")
def builtin_name(subject: LintedSkill) -> Iterator[Problem]:
    """The name is also a built-in command of Claude Code.

    Typing `/context` may then run the command and not the skill. `skillctl use` still reaches it.
    The list of commands is from Claude Code's documentation of August 2026.
    """
    name = subject.skill.name
    for agent in AGENTS.values():
        if name in agent.built_in_commands and not subject.skill.skipped:
            entry = subject.skill.entries.get("name")
            yield subject.problem(
                entry.value_start if entry else 0,
                f"/{name} is also a built-in command of {agent.id}",
                Hint("rename the skill, or reach it with ", skillctl_command("use", name)),
                agents=(agent.id,),
            )


@rule(Severity.WARNING)
def template_description(subject: LintedSkill) -> Iterator[Problem]:
    """The description is still the one that `skillctl new` wrote.

    A model chooses a skill by its description, so it will never choose this one.
    """
    if subject.skill.description == PLACEHOLDER:
        yield subject.problem(
            subject.skill.entries["description"].value_start,
            "the description is still the template's",
            "say what the skill does, and when an agent should use it",
        )


RULES: tuple[Rule[LintedSkill], ...] = rules_in(globals())

"""A rule is one documented function that yields problems, which then become findings."""

from collections.abc import Callable, Iterable, Mapping, Sequence
from inspect import cleandoc
from typing import Any, Generic, NamedTuple, TypeVar

from skillctl.agents import AGENTS
from skillctl.agents.shared.profile import Profile
from skillctl.skillfile.finding import Finding, Severity
from skillctl.words import first_few

T = TypeVar("T")

MOST_NAMED = 5


class TextEdit(NamedTuple):
    """Put `text` in place of `skill.text[start:end]`. A byte-order mark stands at -1."""

    start: int
    end: int
    text: str = ""


def insert(offset: int, text: str) -> TextEdit:
    return TextEdit(offset, offset, text)


class Problem(NamedTuple):
    """One occurrence of a rule's fault. Those in one file merge into one finding."""

    path: str
    message: str
    hint: str | None
    at: tuple[int | None, int | None] = (None, None)
    """The line and column."""
    agents: tuple[str, ...] = ()
    severity: Severity | None = None
    """If set, it replaces the rule's severity."""
    brief: str | None = None
    """A short form of the message, for the list after "also" in a merged finding."""
    edits: tuple[TextEdit, ...] = ()
    script: str | None = None
    """The file that `--fix` rewrites, or without `rewrite` makes executable."""
    rewrite: tuple[bytes, bytes] | None = None
    """The script's bytes before and after the fix."""
    source: Finding | None = None
    """The reader's finding that this passes on."""
    explains: tuple[Finding, ...] = ()
    """Findings of the reader that are only effects of this, and so are left out."""
    others: tuple[str, ...] = ()
    """The SKILL.md files that share the fault, when any one of them could stand for it."""

    def causing(self, effect: "Problem") -> "Problem":
        """Make this the cause of a problem that the reader found, and as severe as either."""
        is_error = Severity.ERROR in (self.severity, effect.severity)
        return self._replace(
            agents=self.agents + effect.agents,
            severity=Severity.ERROR if is_error else self.severity,
            source=self.source or effect.source,
            explains=(*self.explains, effect.source) if effect.source else self.explains,
        )


class Rule(NamedTuple, Generic[T]):
    """The function's name is the rule's id, and its docstring is the rule's manual."""

    id: str
    check: Callable[[T], Iterable[Problem]]
    severity: Severity
    """The usual severity. A finding is an error whenever a target agent skips the skill."""
    effect: str
    """The words that introduce a finding's agents."""
    fix: str
    """What `--fix` does, if anything."""

    @property
    def manual(self) -> str:
        """Markdown. Its first line is the summary."""
        return cleandoc(self.check.__doc__ or self.id)

    @property
    def summary(self) -> str:
        return self.manual.partition("\n")[0]


def rule(
    severity: Severity, *, effect: str = "skipped by", fix: str = ""
) -> Callable[[Callable[[T], Iterable[Problem]]], Rule[T]]:
    return lambda check: Rule(check.__name__.replace("_", "-"), check, severity, effect, fix)


def rules_in(namespace: Mapping[str, object]) -> tuple[Rule[T], ...]:
    """A module's rules, in the order written."""
    return tuple(value for value in namespace.values() if isinstance(value, Rule))


def ids(agents: Iterable[Profile]) -> tuple[str, ...]:
    return tuple(agent.id for agent in agents)


def merge_problems(
    rule: Rule[Any], problems: Sequence[Problem], *, fixable: bool = False, identity: str = ""
) -> Finding:
    """One finding for a rule's problems in a file, placed at the first of the most severe."""
    ranks = list(Severity)
    first, *others = sorted(
        problems, key=lambda p: (ranks.index(p.severity or rule.severity), p.at[0] or 0)
    )
    affected = {agent for problem in problems for agent in problem.agents}
    return Finding(
        rule.id,
        first.severity or rule.severity,
        first.path,
        *first.at,
        first.message + _also(first, others),
        first.hint,
        (*(agent for agent in AGENTS if agent in affected), *sorted(affected - AGENTS.keys())),
        fixable,
        frozenset(flaw for p in problems if p.source for flaw in p.source.flaws),
        identity=identity,
    )


def _also(first: Problem, others: Sequence[Problem]) -> str:
    """The end of a merged message: the other problems, or the lines where this one repeats."""
    lines: dict[str, int | None] = {}
    for problem in others:
        lines.setdefault(problem.brief or problem.message, problem.at[0])
    lines.pop(first.brief or first.message, None)
    if lines:
        here = (None, first.at[0])
        named = [text if at in here else f"{text} (line {at})" for text, at in lines.items()]
        return f"; also {first_few(named, MOST_NAMED)}"
    again = [str(line) for line in dict.fromkeys(p.at[0] for p in others) if line != first.at[0]]
    noun = "lines" if again[1:] else "line"
    return f"; also on {noun} {first_few(again, MOST_NAMED)}" if again else ""

"""Skills that a model cannot tell apart."""

import os
from collections import Counter, defaultdict
from collections.abc import Iterator, Sequence
from itertools import chain, pairwise
from typing import NamedTuple

from skillctl.agents.shared.verdict import OFFERED
from skillctl.doctor.rule import MOST_NAMED, Problem, Rule, rule, rules_in
from skillctl.doctor.rules.catalog import CheckedSkills
from skillctl.patterns import lazy_regex
from skillctl.skillfile.finding import Severity, position
from skillctl.skillfile.skill import Skill
from skillctl.words import first_few

_ALIKE = 2 / 3
"""The share of their word pairs that two descriptions must have in common."""
_ALIKE_IN_A_SERIES = 0.85
"""That share, for skills that are written from one template and each name their own subject."""
_MOST_PER_PAIR = 10
"""How many descriptions one word pair leads to. The limit keeps the time linear."""
# Chinese and Japanese put no space between words, so there each character counts as one.
_WORD = lazy_regex(r"[^\W\u2e80-\u9fff]+|\w")


class _Described(NamedTuple):
    skill: Skill
    is_checked: bool
    offered_in: set[str]
    """The agents that offer it; or, if none finds it, the folder that holds it."""
    pairs: frozenset[str]


@rule(Severity.NOTE)
def description_overlap(checked: CheckedSkills) -> Iterator[Problem]:
    """Skills that are offered together have nearly the same description.

    A model chooses by the description, so it may take either. Near means that two in three pairs of
    neighbouring words are shared; or 85%, if a word from a skill's name sets its description apart.
    Skills are offered together if a detected or named agent offers both or, where none finds them,
    if they lie in one folder.
    """
    for first, *others in _groups(_described(checked)):
        if others and first.is_checked:
            skill = first.skill
            names = first_few(list(dict.fromkeys(other.skill.name for other in others)), MOST_NAMED)
            yield Problem(
                skill.origin,
                f"the description is nearly the same as that of {names}",
                "say in each what sets it apart, or turn one off",
                position(skill.text, skill.entries["description"].value_start),
                others=tuple(other.skill.origin for other in others),
            )


def _described(checked: CheckedSkills) -> list[_Described]:
    """Every skill that an agent is offered, the checked ones first."""
    skills, views = dict(checked.skills), checked.snapshot.views
    offered_in: dict[str, set[str]] = defaultdict(set)
    for view in views:
        for real, copy in view.copies.items():
            if copy.verdict in OFFERED:
                skills.setdefault(real, copy.skill)
                offered_in[real].add(view.agent.id)
    for real, skill in checked.skills.items():
        if not (skill.manual_only or any(real in view.copies for view in views)):
            offered_in[real].add(os.path.dirname(skill.folder))
    described = [
        _Described(skill, real in checked.skills, offered_in[real], _word_pairs(skill.description))
        for real, skill in skills.items()
        if real in offered_in and not skill.skipped
    ]
    return sorted(described, key=lambda entry: (not entry.is_checked, entry.skill.origin))


def _words(text: str) -> list[str]:
    return _WORD.findall(text.casefold())


def _word_pairs(text: str) -> frozenset[str]:
    return frozenset(map(" ".join, pairwise(["", *_words(text), ""])))


def _groups(described: Sequence[_Described]) -> list[list[_Described]]:
    """Each skill joins the first group whose first member it is like, or starts one.

    Near copies cannot differ in all of their rarest pairs, so only those are looked up.
    """
    counts = Counter(chain.from_iterable(each.pairs for each in described))
    groups: list[list[_Described]] = []
    by_pair: dict[str, list[int]] = defaultdict(list)
    for each in described:
        may_differ = len(each.pairs) - int(_ALIKE * len(each.pairs))
        rarest = sorted(sorted(each.pairs), key=counts.__getitem__)[: may_differ + 1]
        near = sorted({number for pair in rarest for number in by_pair[pair][-_MOST_PER_PAIR:]})
        if group := next((groups[n] for n in near if _overlap(groups[n][0], each)), None):
            group.append(each)
        else:
            for pair in rarest:
                by_pair[pair].append(len(groups))
            groups.append([each])
    return groups


def _overlap(one: _Described, other: _Described) -> bool:
    """Whether two descriptions are too alike. Copies of one skill are left to `shadowed`."""
    if one.skill.name == other.skill.name or one.offered_in.isdisjoint(other.offered_in):
        return False
    shared = len(one.pairs & other.pairs)
    share = shared / (len(one.pairs) + len(other.pairs) - shared)
    return share >= _ALIKE_IN_A_SERIES or (
        share >= _ALIKE and not _is_series(one.skill, other.skill)
    )


def _is_series(one: Skill, other: Skill) -> bool:
    """Whether the descriptions differ in a word of the names, as in aws-costs and azure-costs."""
    differing = set(_words(one.description)).symmetric_difference(_words(other.description))
    return not differing.isdisjoint(_words(f"{one.name} {other.name}"))


RULES: tuple[Rule[CheckedSkills], ...] = rules_in(globals())

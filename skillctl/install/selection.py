"""Which of a source's skills are taken, and why each of the others is not."""

from collections.abc import Sequence
from dataclasses import dataclass, field
from fnmatch import fnmatchcase
from typing import NamedTuple

from skillctl.catalog.severity import graded_findings
from skillctl.errors import SkillctlError, did_you_mean, from_os_error
from skillctl.install.bundle import Bundle, collect
from skillctl.install.offers import Offer
from skillctl.install.source import skill_folder
from skillctl.install.tree import Tree, is_below, join
from skillctl.skillfile import SKILL_FILE


class LeftOut(NamedTuple):
    name: str
    path: str | None
    """Its folder in the source; None for a name that matches nothing."""
    why: SkillctlError
    asked: bool
    """Whether the user named it and did not get it."""


class Pick(NamedTuple):
    offer: Offer
    bundle: Bundle

    @property
    def nested(self) -> list[str]:
        """The folders of the skills that travel inside it."""
        ending = f"/{SKILL_FILE}"
        return sorted(
            path.removesuffix(ending) for path in self.bundle.files if path.endswith(ending)
        )


@dataclass
class Selection:
    named: bool
    picks: list[Pick] = field(default_factory=list)
    left_out: list[LeftOut] = field(default_factory=list)

    def leave(self, offer: Offer, why: SkillctlError, *, fault: bool = True) -> None:
        self.left_out.append(LeftOut(offer.name, offer.path or ".", why, fault and self.named))

    @property
    def refused(self) -> list[LeftOut]:
        """The skills that were asked for by name, or the only one there was."""
        is_only = not self.picks and len(self.left_out) == 1
        return [item for item in self.left_out if item.asked or is_only]

    def failures(self, source: str) -> list[SkillctlError]:
        """The errors to end with: something named is missing, or nothing can be taken."""
        errors = [
            SkillctlError(why.code, f"{name} is left out: {why.message}", why.hint) if path else why
            for name, path, why, _ in self.refused
        ]
        if errors or self.picks:
            return errors
        if self.left_out:
            message = f"every skill in {source} is left out"
            return [SkillctlError("no-skills", message, self.left_out[0].why.hint)]
        hint = "a skill is a folder with a SKILL.md; check the path and the ref"
        return [SkillctlError("no-skills", f"there is no skill in {source}", hint)]


def select(tree: Tree, offers: Sequence[Offer], patterns: Sequence[str] = ()) -> Selection:
    """Every skill meant for installing, or those that a name, glob or path matches."""
    selection = Selection(named=bool(patterns))
    wanted = _named(tree, offers, patterns, selection) if patterns else _usual(offers, selection)
    by_name: dict[str, list[Pick]] = {}
    for offer in wanted:
        try:
            if offer.skill.skipped:
                cause = graded_findings(offer.skill, ())[0]
                raise SkillctlError("skipped-skill", cause.message, cause.hint)
            pick = Pick(offer, collect(tree, offer.path))
            by_name.setdefault(offer.name, []).append(pick)
        except (SkillctlError, PermissionError) as error:
            selection.leave(offer, from_os_error(error))
    for _, rivals in sorted(by_name.items()):
        _settle(rivals, selection)
    return selection


def _usual(offers: Sequence[Offer], selection: Selection) -> list[Offer]:
    wanted: list[Offer] = []
    carriers: list[str] = []
    for offer in offers:
        if offer.nested and any(is_below(offer.path, parent) for parent in carriers):
            continue
        if offer.held_back:
            hint = f"name it with --skill {offer.name}"
            selection.leave(offer, SkillctlError("held-back", offer.held_back, hint))
        else:
            wanted.append(offer)
        if not offer.skill.skipped:  # A broken SKILL.md must not hide the skills below it.
            carriers.append(offer.path)
    return wanted


def _named(
    tree: Tree, offers: Sequence[Offer], patterns: Sequence[str], selection: Selection
) -> list[Offer]:
    wanted: dict[str, Offer] = {}
    for pattern in patterns:
        found = _matches(offers, pattern, tree.source.path)
        usual = [offer for offer in found if not (offer.held_back or offer.nested)]
        wanted |= {offer.path: offer for offer in usual or found}
        if not found:
            names = (offer.name for offer in offers)
            hint = did_you_mean(pattern, names) or "add --list shows what it offers"
            why = SkillctlError("unknown-skill", f"{tree.source} has no skill {pattern}", hint)
            selection.left_out.append(LeftOut(pattern, None, why, asked=True))
    return list(wanted.values())


def _matches(offers: Sequence[Offer], pattern: str, start: str) -> list[Offer]:
    """By the first reading that finds any: a name, a path, a folder's name, a glob."""
    paths = (skill_folder(pattern), join(start, skill_folder(pattern)))
    return (
        [offer for offer in offers if pattern in (offer.name, offer.skill.name)]
        or [offer for offer in offers if pattern and offer.path in paths]
        or [offer for offer in offers if offer.path.endswith(f"/{pattern}")]
        or [o for o in offers if fnmatchcase(o.name, pattern) or fnmatchcase(o.path, paths[0])]
    )


def _settle(rivals: list[Pick], selection: Selection) -> None:
    """Choose among skills of one name: equal ones are one, and an agent's own copy gives way."""
    rivals.sort(key=lambda pick: (pick.offer.in_agent_folder, pick.offer.path.count("/")))
    best = rivals[0]
    peers = [pick for pick in rivals if pick.offer.in_agent_folder == best.offer.in_agent_folder]
    if len(peers) > 1 and len({pick.bundle.identity() for pick in peers}) > 1:
        for offer, _ in rivals:
            message = f"{len(rivals)} skills are named {offer.name}, and they differ"
            hint = f"pick one by its path, such as --skill ./{offer.path}"
            selection.leave(offer, SkillctlError("duplicate-name", message, hint))
        return
    selection.picks.append(best)
    for offer, _ in rivals[1:]:
        message = f"{best.offer.path or '.'} has the same name and is taken instead"
        hint = f"pick this one with --skill ./{offer.path}"
        selection.leave(offer, SkillctlError("duplicate-name", message, hint), fault=False)
